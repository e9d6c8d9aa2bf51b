// Makes edits at tokens, and applies them to text.
#ifndef LW_FIXES_EDITS_H
#define LW_FIXES_EDITS_H

#include "result/fix.h"
#include "source/spans.h"

/// Where new edits go, and the file that they are for.
typedef struct lw_editor {
    lw_arena *arena;
    const lw_known_file *file;
    lw_text_edits *edits;
} lw_editor;

/// These leave out an edit that the list has already.
void lw_insert_before(const lw_editor *e, uint32_t token, const char *text);
void lw_insert_after(const lw_editor *e, uint32_t token, const char *text);
/// The tokens from `first` to `last` must be on one line.
void lw_replace_tokens(const lw_editor *e, uint32_t first, uint32_t last, const char *text);
/// Writes `before` and `after` around an expression, and parentheses too unless it is one operand.
void lw_wrap_operand(const lw_editor *e, lw_span span, const char *before, const char *after);

/// The span exactly as it is written.
const char *lw_written_text(lw_arena *arena, lw_span span);
/// The same, in parentheses unless it is one operand.
const char *lw_operand_text(lw_arena *arena, lw_span span);
bool lw_is_on_one_line(lw_span span);

/// The canonical paths of the files that the edits change.
lw_strings lw_edited_files(lw_arena *arena, const lw_text_edits *edits);

/// The lines of a text, each with its line end.
typedef LW_VEC(lw_bytes) lw_lines;

lw_lines lw_split_lines(lw_arena *arena, lw_bytes text);
/// What each line of one file becomes. The text may be as it was saved: its byte order mark, line
/// ends and invalid bytes are kept. A line that has no edit keeps its `data`.
lw_lines lw_edit_lines(lw_arena *arena, const lw_lines *lines, const char *canonical_path,
                       const lw_text_edits *edits);
/// The same, as one text.
lw_bytes lw_apply_edits(lw_arena *arena, lw_bytes text, const char *canonical_path,
                        const lw_text_edits *edits);

#endif
