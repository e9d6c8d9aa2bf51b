// Replacements for tokens in the copies of a source set, which keep lines and columns.
#ifndef LW_TOOLCHAIN_SOURCE_EDITS_H
#define LW_TOOLCHAIN_SOURCE_EDITS_H

#include "source/source.h"
#include "toolchain/cache.h"

typedef struct lw_source_edits {
    lw_map text_ids;    // indices into `texts`, by a copy's index and a token
    lw_strings texts;   // the replacements
    lw_strings prelude; // declarations that go before the shader
    lw_key key;         // changes with every edit; zero if there is none
} lw_source_edits;

/// The text that replaces a token, or NULL if the token stays.
const char *lw_edit_of(const lw_source_edits *edits, uint32_t copy, uint32_t token);
void lw_edit_token(lw_arena *arena, lw_source_edits *edits, uint32_t copy, uint32_t token,
                   const char *text);
/// Adds to the prelude, unless it has that declaration already.
void lw_edit_prelude(lw_arena *arena, lw_source_edits *edits, const char *declaration);

/// The token of the source that is at a line and column of the edited copy.
uint32_t lw_edited_token_at(const lw_source_edits *edits, const lw_source *source, uint32_t copy,
                            uint32_t line, uint32_t column);

/// The state of writing one copy from start to end.
typedef struct lw_edit_writer {
    const lw_source_edits *edits;
    const lw_source *source;
    uint32_t copy;
    uint32_t next_token, open_parentheses;
} lw_edit_writer;

/// Writes the source's text between two offsets, with the edits made.
void lw_write_edited(lw_edit_writer *writer, size_t start, size_t end, lw_text *out);

#endif
