// The cycle model's part of a profile, as text.
#ifndef LW_REPORT_ESTIMATES_H
#define LW_REPORT_ESTIMATES_H

#include "report/terminal.h"

// profile.c
/// Writes a line's file and number, and then its source text if there is any.
void lw_write_line_heading(lw_terminal *t, const char *file, uint32_t line, const char *text);

// estimates.c
const char *lw_duration_text(lw_arena *arena, double ns);
/// Says what limits the launch, as a list of alternating labels and sentences. It is empty if there
/// is no timing.
lw_strings lw_describe_limits(lw_arena *arena, const lw_profile *profile);
/// One piece of advice with its line and its gain. `label` goes before its message.
void lw_write_advice(lw_terminal *t, const lw_advice *advice, const char *label);
/// The time, what limits it, and the advice.
void lw_write_estimate(lw_terminal *t, const lw_profile *profile);
void lw_write_line_stalls(lw_terminal *t, const lw_profile *profile, const lw_counted_line *line);
void lw_write_stalls(lw_terminal *t, const lw_estimates *estimates);
void lw_write_sweep(lw_terminal *t, const lw_estimates *estimates);
/// Returns a phrase such as "`LDG.E` on line 7".
const char *lw_instruction_name(lw_arena *arena, const lw_instruction_place *place);

// throughput.c
void lw_write_throughput(lw_terminal *t, const lw_estimates *estimates);

// tape.c
void lw_write_tape(lw_terminal *t, const lw_estimates *estimates, bool whole);

#endif
