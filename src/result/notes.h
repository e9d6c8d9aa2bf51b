// What the stages have to say of one input, beside their results.
#ifndef LW_RESULT_NOTES_H
#define LW_RESULT_NOTES_H

#include "base/text.h"

/// Start with `{.arena = arena}`. It keeps copies of what it is given.
typedef struct lw_notes {
    lw_arena *arena;
    lw_strings assumptions; // what was taken for granted, each said once
    lw_strings skipped;     // the parts of the input that were not analysed
    lw_strings files;       // the identities of the files that it is made of, its own first
} lw_notes;

void lw_note_assumption(lw_notes *notes, const char *text);
void lw_note_skipped(lw_notes *notes, const char *text);
void lw_note_file(lw_notes *notes, const char *canonical_path);

#endif
