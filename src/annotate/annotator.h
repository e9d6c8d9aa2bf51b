// The annotation of one entry point while it is being built.
#ifndef LW_ANNOTATE_ANNOTATOR_H
#define LW_ANNOTATE_ANNOTATOR_H

#include "analysis/reaching.h"
#include "rules/rule.h"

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

/// The position in `result.lines` of the line at a location, which is added if it is new.
uint32_t lw_line_id(lw_annotator *a, lw_location at);
/// Good until the next call.
lw_annotated_line *lw_line_at(lw_annotator *a, lw_location location);
/// Adds a sentence that the line does not have yet.
void lw_line_note(lw_annotator *a, lw_annotated_line *line, const char *note);

#endif
