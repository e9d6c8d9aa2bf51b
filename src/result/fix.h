// A fix is a change to the user's source, as data. Findings carry fixes, and `tune` tries them.
#ifndef LW_RESULT_FIX_H
#define LW_RESULT_FIX_H

#include "base/text.h"

/// Replaces part of one line. Columns count characters from 1, and equal ones insert.
typedef struct lw_text_edit {
    const char *file, *canonical_path;
    uint32_t line, column, end_column; // the end is one past the last character
    const char *text;                  // it may hold line breaks, as \n
} lw_text_edit;

typedef LW_VEC(lw_text_edit) lw_text_edits;

typedef struct lw_fix {
    const char *kind;  // its name in JSON, such as "pad"
    const char *title; // what it does, as an instruction
    lw_text_edits edits;
    bool changes_rounding;
    const char *assumes; // what only the author can confirm, as a clause; or NULL
} lw_fix;

typedef LW_VEC(lw_fix) lw_fixes;

/// Whether it can be taken without a second look.
static inline bool lw_fix_is_safe(const lw_fix *fix)
{
    return !fix->changes_rounding && !fix->assumes;
}

/// Whether two lists would change the same text in different ways.
bool lw_edits_overlap(const lw_text_edits *a, const lw_text_edits *b);
/// It leaves out the edits that `to` has already.
void lw_append_edits(lw_arena *arena, lw_text_edits *to, const lw_text_edits *from);
lw_fix lw_fix_copy(lw_arena *arena, const lw_fix *fix);
/// The title, followed by what makes it unsafe.
const char *lw_describe_fix(lw_arena *arena, const lw_fix *fix);

#endif
