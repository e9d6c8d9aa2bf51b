// Adds to the notes of an input, leaving out repeats.

#include "result/notes.h"

static void add_once(lw_arena *arena, lw_strings *list, const char *text)
{
    if (!lw_strings_contain(list, text))
        LW_PUSH(arena, *list, lw_strdup(arena, text));
}

void lw_note_assumption(lw_notes *notes, const char *text)
{
    add_once(notes->arena, &notes->assumptions, text);
}

void lw_note_skipped(lw_notes *notes, const char *text)
{
    add_once(notes->arena, &notes->skipped, text);
}

void lw_note_file(lw_notes *notes, const char *canonical_path)
{
    add_once(notes->arena, &notes->files, canonical_path);
}
