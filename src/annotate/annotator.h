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
    lw_map line_ids;            // from a location to its position in `result.lines`
    LW_VEC(lw_location) places; // by that position: the line's location
    uint32_t *positions;        // by instruction: its position in `result.instructions`, or LW_NONE
    lw_reaching **reaching;     // by instruction: the reaching definitions of its function
} lw_annotator;

/// The position in `result.lines` of the line at a location, which is added if it is new.
uint32_t lw_line_id(lw_annotator *a, lw_location at);
/// The line at a location. The pointer is valid until another line is added.
lw_annotated_line *lw_line_at(lw_annotator *a, lw_location location);
/// Adds a note to a line, unless the line has it already.
void lw_line_note(lw_annotator *a, lw_annotated_line *line, const char *note);

#endif
