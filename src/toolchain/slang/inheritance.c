// Replaces the base of a structure that has semantics with copies of the base's members.

#include "toolchain/slang/site.h"

// The one definition of a structure, placed at its name. Its token is LW_NONE if there is not one.
static site find_structure(const site *from, const char *name)
{
    site found = *from;
    uint32_t count = 0;
    for (uint32_t copy = 0; copy < from->request->source_set->copies.count; copy++) {
        site s = in_copy(from, copy);
        lw_ids uses = lw_uses_of(s.source, name);
        for (uint32_t i = 0; i < uses.count; i++) {
            s.token = uses.items[i];
            if (is(&s, s.token - 1, "struct class") && is(&s, s.token + 1, "{ :") && !count++)
                found = s;
        }
    }
    found.token = count == 1 ? found.token : LW_NONE;
    return found;
}

// Writes the members of a structure, its inherited ones first, and lists it and its ancestors.
// Fails if there is a method, whose lines would move.
static bool write_members(const site *from, const char *name, lw_text *members, lw_strings *bases)
{
    enum {
        MOST_ANCESTORS = 16
    };
    site s = find_structure(from, name);
    if (s.token == LW_NONE || bases->count == MOST_ANCESTORS)
        return false;
    LW_PUSH(s.arena, *bases, name);
    uint32_t open = s.token + (is(&s, s.token + 1, ":") ? 3 : 1);
    if (!is(&s, open, "{") ||
        (open > s.token + 1 && !write_members(&s, spelling(&s, open - 1), members, bases)))
        return false;
    for (uint32_t i = open + 1; !is(&s, i, "}"); i++) {
        const lw_token *t = lw_token_at(s.source, i), *before = lw_token_at(s.source, i - 1);
        if (is(&s, i, "{ include define undef") || t->kind == LW_TOKEN_END)
            return false;
        if (t->offset > before->offset + before->size)
            lw_text_char(members, t->starts_line ? '\n' : ' ');
        lw_text_put(members, edited(&s, i));
    }
    lw_text_char(members, '\n');
    return true;
}

// Whether the declarations include `name : SEMANTIC`.
static bool has_semantic(const site *s, uint32_t open, uint32_t close, const char *inherited)
{
    for (uint32_t i = open; i < close; i++)
        if (is(s, i, ":") && is(s, i + 2, "; ,"))
            return true;
    return strchr(inherited, ':');
}

// Slang crashes on a stage's input or output that inherits. The structure gets its bases' members
// instead. They come first in it, so it converts to a base by taking its first bytes.
static void flatten_structure(const site *s)
{
    uint32_t open = s->token + 3, close = lw_token_partner(s->source, open);
    lw_text members = {.arena = s->arena}, conversions = {.arena = s->arena};
    lw_strings bases = {0};
    if (close == LW_NONE || !is(s, close + 1, ";") || lw_token_at(s->source, open)->in_directive ||
        !write_members(s, spelling(s, open - 1), &members, &bases) ||
        !has_semantic(s, open, close, lw_text_string(&members)))
        return;
    for (uint32_t i = 0; i < bases.count; i++)
        lw_text_printf(&conversions,
                       " extension %s { __implicit_conversion(%u) __init(%s derived) "
                       "{ this = reinterpret<%s>(derived); } }",
                       bases.items[i], 100 + i, spelling(s, s->token), bases.items[i]);
    replace(s, open - 2, "");
    replace(s, open - 1, "");
    replace(s, open, lw_format(s->arena, "{\n%s", lw_text_string(&members)));
    replace(s, close + 1, lw_format(s->arena, ";%s", lw_text_string(&conversions)));
}

void lw_flatten_structures(const site *error)
{
    for (uint32_t copy = 0; copy < error->request->source_set->copies.count; copy++) {
        site s = in_copy(error, copy);
        for (s.token = 1; s.token < s.source->tokens.count; s.token++)
            if (is(&s, s.token + 1, ":") && is(&s, s.token - 1, "struct class") &&
                is(&s, s.token + 3, "{"))
                flatten_structure(&s);
    }
}
