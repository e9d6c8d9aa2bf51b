// Collects what loading and analysing one input has to report, besides findings and failures.
#ifndef LW_RESULT_NOTES_H
#define LW_RESULT_NOTES_H

#include "base/text.h"

/// Empty notes are `{.arena = arena}`. They keep copies of the strings that are added.
typedef struct lw_notes {
    lw_arena *arena;
    lw_strings assumptions; // what was taken for granted, each said once
    lw_strings skipped;     // the parts of the input that were not analysed
    lw_strings files;       // the canonical paths of its source files, starting with its own
} lw_notes;

void lw_note_assumption(lw_notes *notes, const char *text);
void lw_note_skipped(lw_notes *notes, const char *text);
void lw_note_file(lw_notes *notes, const char *canonical_path);

#endif
