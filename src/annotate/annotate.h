// Says what the machine does on each line of one entry point.
#ifndef LW_ANNOTATE_ANNOTATE_H
#define LW_ANNOTATE_ANNOTATE_H

#include "analysis/reaching.h"
#include "rules/rule.h"

/// All that the annotation points to is in `arena`. The lint gives the facts and the files.
lw_annotation lw_annotate(lw_arena *arena, lw_lint *lint);

/// Adds its values.
void lw_explain_values(lw_arena *arena, lw_lint *lint, lw_annotation *annotation);
/// The figures that `diff` compares. A shader's `kernel` has only its file and name.
lw_entry_stats lw_stats_of_entry(lw_arena *arena, lw_lint *lint, const lw_kernel *kernel);

// What follows is shared by the files of this folder.
typedef struct lw_annotator {
    lw_arena *arena;
    lw_lint *lint;
    const lw_ssa *ssa;
    const lw_module *module;
    lw_annotation result;
    lw_map line_ids;
    LW_VEC(lw_location) places; // of each line
    uint32_t *positions;        // of each of the module's instructions in the result, or LW_NONE
    lw_reaching **reaching;     // by instruction: that of its function
} lw_annotator;

// lines.c
/// Good until the next call.
lw_annotated_line *lw_line_at(lw_annotator *a, lw_location location);
/// Adds a sentence that the line does not have yet.
void lw_line_note(lw_annotator *a, lw_annotated_line *line, const char *note);

// control.c
void lw_annotate_control(lw_annotator *a);
// memory.c
void lw_annotate_memory(lw_annotator *a);

#endif
