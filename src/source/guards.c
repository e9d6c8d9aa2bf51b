// Follows the conditional directives of a file in one pass. A condition asks for the macros that it
// tests without a `!`, and of several alternatives, for those of the first.

#include "source/guards.h"

#include <string.h>

// More than this around one place is no longer a switch, and would take quadratic time.
enum {
    MOST_MACROS = 16
};

static bool continues_directive(const lw_source *source, uint32_t token)
{
    return lw_token_at(source, token)->in_directive && !lw_token_at(source, token)->starts_line;
}

static void read_condition(lw_arena *arena, const lw_source *source, uint32_t first,
                           lw_strings *macros)
{
    bool negated = false;
    for (uint32_t i = first; continues_directive(source, i) && !lw_token_is(source, i, "|"); i++) {
        if (lw_token_is_one_of(source, i, "! &"))
            negated = lw_token_is(source, i, "!");
        if (negated || lw_token_at(source, i)->kind != LW_TOKEN_WORD ||
            lw_token_is(source, i, "defined"))
            continue;
        const char *macro = lw_token_text(arena, source, i);
        if (lw_token_is(source, i + 1, "=") && lw_token_is(source, i + 2, "=")) {
            i += 3;
            macro = lw_format(arena, "%s=%s", macro, lw_token_text(arena, source, i));
        }
        // A name such as __cplusplus is the compiler's to define.
        if (!lw_starts_with(macro, "__"))
            LW_PUSH(arena, *macros, macro);
    }
}

static void add_if_new(lw_arena *arena, const lw_strings *macros, lw_map *seen,
                       lw_macro_guards *guards)
{
    lw_text spelled = {.arena = arena};
    lw_strings own = {0};
    lw_strings_append(arena, &own, macros);
    for (uint32_t i = 0; i < own.count; i++)
        lw_text_printf(&spelled, "%s ", own.items[i]);
    if (lw_map_intern_string(seen, lw_text_string(&spelled), guards->count) == guards->count)
        LW_PUSH(arena, *guards, own);
}

lw_macro_guards lw_find_guards(lw_arena *arena, const lw_source *source, const lw_ids *tokens)
{
    lw_macro_guards guards = {0};
    lw_map seen = {.arena = arena};
    lw_strings macros = {0}; // that the open branches ask for
    lw_ids starts = {0};     // for each open branch, where its own start in `macros`
    for (uint32_t i = 0, next = 0; next < tokens->count; i++) {
        if (i == tokens->items[next]) {
            next++;
            if (macros.count && macros.count <= MOST_MACROS)
                add_if_new(arena, &macros, &seen, &guards);
        }
        if (!lw_token_at(source, i)->starts_line || !lw_token_is(source, i, "#"))
            continue;
        if (starts.count && lw_token_is_one_of(source, i + 1, "elif else endif"))
            macros.count = LW_POP(starts);
        if (lw_token_is_one_of(source, i + 1, "if ifdef ifndef elif else"))
            LW_PUSH(arena, starts, macros.count);
        if (lw_token_is_one_of(source, i + 1, "if ifdef elif"))
            read_condition(arena, source, i + 2, &macros);
    }
    return guards;
}
