#include "source/declarations.h"

#include "source/functions.h"

// A name is declared at one of its first uses, unless many functions each have one of that name.
static lw_ids first_uses(const lw_source *source, const char *word)
{
    enum {
        MOST_USES = 500
    };
    return source ? lw_uses_near(source, word, 0, source->tokens.count, 0, MOST_USES) : (lw_ids){0};
}

bool lw_declares(const lw_source *source, const char *qualifier, const char *name)
{
    lw_ids uses = first_uses(source, qualifier);
    for (uint32_t k = 0; k < uses.count; k++)
        for (uint32_t i = uses.items[k]; i < source->tokens.count && !lw_token_is(source, i, ";");
             i = lw_token_skip_group(source, i))
            if (lw_token_is(source, i, name))
                return true;
    return false;
}

bool lw_declares_pointer(const lw_source *source, const char *name)
{
    lw_ids uses = first_uses(source, name);
    for (uint32_t k = 0; k < uses.count; k++) {
        uint32_t i = uses.items[k];
        if ((lw_token_is_one_of(source, i - 1, "* & const __restrict__ __restrict auto") &&
             lw_token_is_one_of(source, i + 1, "= , ) ;")) ||
            (lw_token_is(source, i + 1, "[") && lw_token_is(source, i + 2, "]")))
            return true;
    }
    return false;
}

lw_strings lw_find_qualified(lw_arena *arena, const lw_source *source, const char *qualifier,
                             bool unused)
{
    lw_strings names = {0};
    for (uint32_t i = 0; i < source->tokens.count; i++) {
        if (!lw_token_is(source, i, qualifier))
            continue;
        uint32_t last = i;
        for (; i < source->tokens.count && !lw_token_is_one_of(source, i, "; { = : #");
             i = lw_token_skip_group(source, i))
            last = i;
        if (!lw_token_is(source, i, "{") || !lw_token_is(source, last, "(") ||
            lw_token_at(source, last - 1)->kind != LW_TOKEN_WORD)
            continue;
        const char *name = lw_token_text(arena, source, last - 1);
        if (!lw_strings_contain(&names, name) && (!unused || lw_uses_of(source, name).count == 1))
            LW_PUSH(arena, names, name);
    }
    return names;
}

const char *lw_template_parameters(lw_arena *arena, const lw_source *source, const char *name)
{
    lw_ids uses = first_uses(source, "template");
    for (uint32_t k = 0; k < uses.count; k++) {
        uint32_t open = uses.items[k] + 1, close = LW_NONE;
        int angles = 0;
        for (uint32_t i = open; i < source->tokens.count && !lw_token_is_one_of(source, i, "; {");
             i = lw_token_skip_group(source, i)) {
            angles += lw_token_is(source, i, "<") - lw_token_is(source, i, ">");
            close = !angles && close == LW_NONE ? i : close;
            if (close != LW_NONE && close > open + 1 && lw_token_is(source, i, name) &&
                lw_token_is(source, i + 1, "("))
                return lw_span_text(arena, (lw_span){source, open + 1, close - 1});
        }
    }
    return NULL;
}

static uint32_t find_definition(const lw_source *source, const char *name, uint32_t line)
{
    for (uint32_t i = lw_token_near(source, line + 1, 0); i--;) {
        if (!lw_token_is(source, i, name) || !lw_token_is(source, i + 1, "("))
            continue;
        uint32_t after = lw_token_skip_group(source, i + 1);
        if (lw_token_is(source, after + lw_token_is(source, after, "noexcept"), "{"))
            return i + 1;
    }
    return LW_NONE;
}

lw_declarations lw_find_parameters(lw_arena *arena, const lw_source *source, const char *name,
                                   uint32_t line)
{
    lw_declarations found = {0};
    uint32_t open = find_definition(source, name, line);
    lw_spans list = open == LW_NONE ? (lw_spans){0} : lw_items_in_brackets(arena, source, open);
    for (const lw_span *p = list.items; p < list.items + list.count; p++) {
        uint32_t first = p->first, word = LW_NONE;
        int angles = 0;
        for (uint32_t at = first; at <= p->last && !lw_token_is(source, at, "=");
             at = lw_token_skip_group(source, at)) {
            angles += lw_token_is(source, at, "<") - lw_token_is(source, at, ">");
            if (!angles && lw_token_at(source, at)->kind == LW_TOKEN_WORD)
                word = at;
        }
        bool named = word != LW_NONE && word > first &&
                     !lw_token_is_one_of(source, word,
                                         "int float double long char unsigned const __restrict__");
        const char *type =
            lw_span_text(arena, (lw_span){source, first, named ? word - 1 : p->last});
        LW_PUSH(arena, found,
                (lw_declared){named ? lw_token_text(arena, source, word) : NULL,
                              named && lw_token_is(source, word + 1, "[")
                                  ? lw_format(arena, "%s *", type)
                                  : type});
    }
    return found;
}
