// A message about one of the project's files can still hold text from another, through a macro:
// `#include KEY` or `static_assert(0, KEY)` prints what a private header defines KEY to be.

#include "toolchain/redact.h"

#include <ctype.h>
#include <string.h>

#define HIDDEN "..."

// The text of a token, without the quotes of a string.
static lw_bytes content_of(const lw_source *source, uint32_t token)
{
    const lw_token *t = lw_token_at(source, token);
    uint32_t quote = t->kind == LW_TOKEN_STRING && t->size > 2;
    return (lw_bytes){source->text + t->offset + quote, t->size - 2 * quote};
}

// The tokens of the members that are quotable, or of those that are not.
static lw_map gather_tokens(lw_arena *arena, const lw_source_set *sources, bool quotable)
{
    lw_map tokens = {.arena = arena};
    for (uint32_t id = 0; id < sources->copies.count; id++) {
        const lw_source_file *file = sources->copies.items[id].file;
        for (uint32_t i = 0; file->quotable == quotable && i < file->source->tokens.count; i++) {
            lw_bytes content = content_of(file->source, i);
            lw_map_intern(&tokens, content.data, content.size, 0);
        }
    }
    return tokens;
}

static const char *without_strings(lw_arena *arena, const lw_source *source, const lw_map *shown,
                                   const char *message)
{
    enum {
        SHORTEST = 4 // a shorter string would match parts of the compiler's own words
    };
    for (uint32_t i = 0; i < source->tokens.count; i++) {
        lw_bytes content = content_of(source, i);
        if (lw_token_at(source, i)->kind != LW_TOKEN_STRING || content.size < SHORTEST ||
            lw_map_get(shown, content.data, content.size) != LW_NONE)
            continue;
        const char *string = lw_strndup(arena, content.data, content.size);
        if (strstr(message, string))
            message = lw_replace(arena, message, string, HIDDEN);
    }
    return message;
}

static size_t word_size(const char *text)
{
    size_t size = 0;
    while (isalnum((uint8_t)text[size]) || text[size] == '_' || (uint8_t)text[size] >= 0x80 ||
           (text[size] == '.' && isdigit((uint8_t)*text)))
        size++;
    return size;
}

// Compilers put what they quote between quotation marks, so only that is searched.
static const char *without_words(lw_arena *arena, const lw_map *private, const lw_map *shown,
                                 const char *message)
{
    static const char marks[] = "'\"`";
    lw_text out = {.arena = arena};
    bool quoted = false;
    for (size_t size = 0; *message; message += size) {
        size = LW_MAX(word_size(message), 1);
        quoted ^= strchr(marks, *message) != NULL;
        if (quoted && word_size(message) && lw_map_get(private, message, size) != LW_NONE &&
            lw_map_get(shown, message, size) == LW_NONE)
            lw_text_put(&out, HIDDEN);
        else
            lw_text_add(&out, message, size);
    }
    return lw_text_string(&out);
}

const char *lw_redact(lw_arena *arena, const lw_source_set *sources, const char *message)
{
    lw_map private = gather_tokens(arena, sources, false);
    if (!private.count)
        return message;
    lw_map shown = gather_tokens(arena, sources, true);
    for (uint32_t id = 0; id < sources->copies.count; id++)
        if (!sources->copies.items[id].file->quotable)
            message =
                without_strings(arena, sources->copies.items[id].file->source, &shown, message);
    return without_words(arena, &private, &shown, message);
}
