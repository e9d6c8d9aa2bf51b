// What the files that write JSON share.
#ifndef LW_REPORT_JSON_VALUES_H
#define LW_REPORT_JSON_VALUES_H

#include "base/json.h"
#include "result/result.h"

// json.c
json_t *lw_json_failure(lw_arena *arena, const lw_error *error);
json_t *lw_json_report(lw_arena *arena, const lw_report *report);

// html.c
/// Maps the text of each machine instruction in a report to its `mnemonic` and `modifiers`.
json_t *lw_json_mnemonics(lw_arena *arena, const lw_report *report);
/// `page` is a folder of src/page. The names of stalls, units and counts are added to `data`.
void lw_write_page(lw_text *out, const char *page, json_t *data);

// json_kernels.c
json_t *lw_json_kernel(lw_arena *arena, const lw_kernel *kernel);
json_t *lw_json_kernels(lw_arena *arena, const lw_kernels *kernels);
/// Adds `lines`, and `comparison` if there is one.
void lw_json_add_annotations(lw_arena *arena, json_t *root, const lw_report *report);

// json_costs.c
json_t *lw_json_cost(lw_arena *arena, const struct lw_static_cost *cost);

// json_stats.c
json_t *lw_json_stats(lw_arena *arena, const lw_entry_stats *stats);

// json_profile.c
json_t *lw_json_launches(lw_arena *arena, const lw_profiles *profiles, bool with_tape);

json_t *lw_json_program(lw_arena *arena, const lw_report *report);

// json_estimates.c
void lw_json_add_estimates(lw_arena *arena, json_t *object, const lw_estimates *estimates,
                           bool with_tape);
void lw_json_add_stalls(json_t *estimates, const lw_stalls *stalls, bool sparse);
/// The unit's name on an issue tape.
const char *lw_json_unit_name(lw_unit_kind unit);
/// An object whose fields are null if there is no instruction.
json_t *lw_json_instruction(lw_arena *arena, const lw_instruction_place *place);
json_t *lw_json_advice(lw_arena *arena, const lw_estimates *estimates);

#endif
