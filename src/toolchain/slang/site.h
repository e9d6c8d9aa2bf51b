// What the repairs in this folder share: the place of one of Slang's errors, and ways to read and
// edit the tokens around it.
#ifndef LW_TOOLCHAIN_SLANG_SITE_H
#define LW_TOOLCHAIN_SLANG_SITE_H

#include "toolchain/compile.h"

#include <string.h>

/// One error, and the place in the sources that it names.
typedef struct site {
    lw_arena *arena;
    const lw_compile_request *request;
    lw_slang_repairs *repairs;
    const char *message;
    const char
        *cast_message;   // the error that follows if this one is about a cast's operand, or NULL
    uint32_t cast_token; // the type in that cast
    const lw_source *source;
    uint32_t copy, token;
} site;

static inline site in_copy(const site *s, uint32_t copy)
{
    site moved = *s;
    moved.copy = copy;
    moved.source = s->request->source_set->copies.items[copy].file->source;
    return moved;
}

static inline bool is(const site *s, uint32_t token, const char *words)
{
    return lw_token_is_one_of(s->source, token, words);
}

static inline const char *spelling(const site *s, uint32_t token)
{
    return lw_token_text(s->arena, s->source, token);
}

// The token's text with the edits so far.
static inline const char *edited(const site *s, uint32_t token)
{
    const char *text = lw_edit_of(&s->repairs->edits, s->copy, token);
    return text ? text : spelling(s, token);
}

static inline void replace(const site *s, uint32_t token, const char *text)
{
    lw_edit_token(s->arena, &s->repairs->edits, s->copy, token, text);
}

// Directives among the tokens stay.
static inline void erase(const site *s, uint32_t first, uint32_t last)
{
    for (uint32_t i = first; i <= last; i++)
        if (lw_token_at(s->source, i)->in_directive == lw_token_at(s->source, first)->in_directive)
            replace(s, i, "");
}

// Returns false if the token has that prefix already.
static inline bool prefix_once(const site *s, uint32_t token, const char *prefix)
{
    if (strstr(edited(s, token), prefix))
        return false;
    replace(s, token, lw_format(s->arena, "%s%s", prefix, edited(s, token)));
    return true;
}

static inline void declare(const site *s, const char *declaration)
{
    lw_edit_prelude(s->arena, &s->repairs->edits, declaration);
}

// The first name in quotes in the message. It is right even where a macro made the name.
static inline const char *quoted_name(const site *s)
{
    const char *quote = strchr(s->message, '\'');
    return quote ? lw_strndup(s->arena, quote + 1, strcspn(quote + 1, "'")) : "";
}

// The `{` of the innermost block around a token, or LW_NONE.
static inline uint32_t enclosing_brace(const site *s, uint32_t token)
{
    for (uint32_t depth = 0; token != LW_NONE && token--;) {
        depth += is(s, token, "}");
        if (is(s, token, "{") && depth-- == 0)
            return token;
    }
    return LW_NONE;
}

// The first token of the statement or declaration that has `token` outside any parentheses.
static inline uint32_t statement_start(const site *s, uint32_t token)
{
    uint32_t start = token;
    for (uint32_t i = token - 1; i != LW_NONE && !is(s, i, "; { }"); i--) {
        if (lw_token_at(s->source, i)->in_directive)
            break;
        if (is(s, i, ")") && lw_token_partner(s->source, i) != LW_NONE)
            i = lw_token_partner(s->source, i);
        start = i;
    }
    return start;
}

// The bracket that pairs with one at `token`, or `token` itself if there is none.
static inline uint32_t across_brackets(const site *s, uint32_t token)
{
    uint32_t partner = lw_token_partner(s->source, token);
    return partner == LW_NONE ? token : partner;
}

static inline bool is_macro(const site *s, uint32_t token)
{
    for (uint32_t copy = 0; copy < s->request->source_set->copies.count; copy++) {
        const lw_source *source = in_copy(s, copy).source;
        lw_ids uses = lw_uses_of(source, spelling(s, token));
        for (uint32_t i = 0; i < uses.count; i++)
            if (lw_token_is_directive(source, uses.items[i] - 2, "define"))
                return true;
    }
    return false;
}

// inheritance.c
void lw_flatten_structures(const site *error);

// truncation.c
void lw_truncate_value(const site *s);
void lw_truncate_operands(const site *s);

#endif
