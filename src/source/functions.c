// Walks outward from a line, and reads the head of each pair of braces around it.

#include "source/functions.h"

uint32_t lw_open_brace(const lw_source *source, uint32_t token)
{
    while (token != LW_NONE && token--) {
        if (lw_token_is(source, token, "{"))
            return token;
        if (lw_token_is(source, token, "}"))
            token = lw_token_partner(source, token);
    }
    return LW_NONE;
}

// The token before the parameters of the function whose body starts at `brace`, or LW_NONE.
static uint32_t before_parameters(const lw_source *source, uint32_t brace)
{
    uint32_t close = brace - 1;
    while (lw_token_is_one_of(source, close, "const noexcept override mutable"))
        close--;
    uint32_t open = lw_token_is(source, close, ")") ? lw_token_partner(source, close) : LW_NONE;
    if (open == LW_NONE || lw_token_is_one_of(source, open - 1, "if for while switch constexpr"))
        return LW_NONE;
    return open - 1;
}

lw_enclosing_function lw_find_enclosing_function(const lw_source *source, uint32_t line)
{
    lw_enclosing_function found = {.name = LW_NONE};
    if (!source)
        return found;
    // A function may be written on one line, so the walk starts before that line's closing braces.
    uint32_t token = lw_token_near(source, line + 1, 0);
    while (token && lw_token_is_one_of(source, token - 1, "} ;"))
        token--;
    bool in_function = false;
    while ((token = lw_open_brace(source, token)) != LW_NONE) {
        uint32_t name = in_function ? LW_NONE : before_parameters(source, token);
        in_function |= name != LW_NONE;
        if (lw_token_at(source, name)->kind == LW_TOKEN_WORD)
            found.name = name;
        for (uint32_t i = token; i && !lw_ends_declaration(source, i - 1); i--)
            found.is_template |= lw_token_is(source, i - 1, "template");
    }
    return found;
}

uint32_t lw_qualifier_of(const lw_source *source, uint32_t name, const char *words)
{
    for (uint32_t token = name - 1; !lw_ends_declaration(source, token); token--)
        if (lw_token_is_one_of(source, token, words))
            return token;
    return LW_NONE;
}

lw_spans lw_items_in_brackets(lw_arena *arena, const lw_source *source, uint32_t open)
{
    lw_spans items = {0};
    uint32_t close = lw_token_partner(source, open);
    for (uint32_t first = open + 1, at = first; close != LW_NONE && first < close; first = ++at) {
        for (int angles = 0; at < close && (angles > 0 || !lw_token_is(source, at, ","));
             at = lw_token_skip_group(source, at))
            angles += lw_token_is(source, at, "<") - lw_token_is(source, at, ">");
        LW_PUSH(arena, items, (lw_span){source, first, LW_MAX(at - 1, first)});
    }
    return items;
}
