// Stores replacements for tokens, and writes a source with them. A shorter replacement is padded.
// After a longer one, a #line directive and spaces put the next token back in its column.

#include "toolchain/source_edits.h"

#include <string.h>

// Restoring columns beyond this one would take quadratic space on a very long line.
enum {
    LAST_RESTORED_COLUMN = 1000
};

const char *lw_edit_of(const lw_source_edits *edits, uint32_t copy, uint32_t token)
{
    const uint32_t place[] = {copy, token};
    uint32_t id = edits->texts.count ? lw_map_get(&edits->text_ids, place, sizeof place) : LW_NONE;
    return id == LW_NONE ? NULL : edits->texts.items[id];
}

void lw_edit_token(lw_arena *arena, lw_source_edits *edits, uint32_t copy, uint32_t token,
                   const char *text)
{
    if (lw_equal(lw_edit_of(edits, copy, token), text))
        return;
    const uint32_t place[] = {copy, token};
    edits->text_ids.arena = arena;
    uint32_t id = lw_map_intern(&edits->text_ids, lw_copy(arena, place, 2, sizeof *place),
                                sizeof place, edits->texts.count);
    if (id == edits->texts.count)
        LW_PUSH(arena, edits->texts, text);
    edits->texts.items[id] = text;
    edits->key = lw_key_add(edits->key, (lw_bytes){(const char *)place, sizeof place});
    edits->key = lw_key_add_string(edits->key, text);
}

void lw_edit_prelude(lw_arena *arena, lw_source_edits *edits, const char *declaration)
{
    if (lw_strings_contain(&edits->prelude, declaration))
        return;
    LW_PUSH(arena, edits->prelude, declaration);
    edits->key = lw_key_add_string(edits->key, declaration);
}

static void count_parentheses(lw_edit_writer *writer)
{
    const lw_source *source = writer->source;
    if (lw_token_is(source, writer->next_token, "("))
        writer->open_parentheses++;
    else if (writer->open_parentheses && lw_token_is(source, writer->next_token, ")"))
        writer->open_parentheses--;
}

// The number of bytes in the token's line up to its end.
static uint32_t end_column(const lw_source *source, const lw_token *token)
{
    return token->offset + token->size - source->lines.items[token->line - 1];
}

// Parentheses may hold a macro's arguments, where no directive can go.
static bool can_restore_column(const lw_edit_writer *writer, const lw_token *token)
{
    return !token->in_directive && !writer->open_parentheses &&
           end_column(writer->source, token) <= LAST_RESTORED_COLUMN;
}

uint32_t lw_edited_token_at(const lw_source_edits *edits, const lw_source *source, uint32_t copy,
                            uint32_t line, uint32_t column)
{
    lw_edit_writer writer = {.edits = edits, .source = source, .copy = copy};
    size_t shift = 0;
    for (; line && writer.next_token < source->tokens.count; writer.next_token++) {
        const lw_token *token = lw_token_at(source, writer.next_token);
        count_parentheses(&writer);
        if (token->line < line)
            continue;
        const char *text = lw_edit_of(edits, copy, writer.next_token);
        if (text && strlen(text) > token->size)
            shift = can_restore_column(&writer, token) ? 0 : shift + strlen(text) - token->size;
        if (token->line > line || column <= end_column(source, token) + shift)
            return writer.next_token;
    }
    return source->tokens.count;
}

static void write_replacement(const lw_edit_writer *writer, const lw_token *token, const char *text,
                              lw_text *out)
{
    bool adds_lines = strchr(text, '\n'), can_restore = can_restore_column(writer, token);
    lw_text_put(out, text);
    if (!adds_lines && strlen(text) <= token->size)
        lw_text_printf(out, "%*s", (int)(token->size - strlen(text)), "");
    else if (adds_lines || can_restore)
        lw_text_printf(out, "\n#line %u\n%*s", token->line,
                       can_restore ? (int)end_column(writer->source, token) : 0, "");
}

void lw_write_edited(lw_edit_writer *writer, size_t start, size_t end, lw_text *out)
{
    const lw_source *source = writer->source;
    bool has_edits = writer->edits && writer->edits->texts.count;
    for (; has_edits && writer->next_token < source->tokens.count; writer->next_token++) {
        uint32_t i = writer->next_token;
        const lw_token *token = lw_token_at(source, i);
        if (token->offset >= end)
            break;
        count_parentheses(writer);
        const char *text = lw_edit_of(writer->edits, writer->copy, i);
        if (!text || token->offset < start)
            continue;
        lw_text_add(out, source->text + start, token->offset - start);
        write_replacement(writer, token, text, out);
        start = token->offset + token->size;
    }
    lw_text_add(out, source->text + start, end - start);
}
