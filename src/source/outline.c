// Finds declarations by matching braces. Uses go by names alone: overloads count as one function,
// and a type's methods count as used wherever the type is.

#include "source/outline.h"

#include <string.h>

enum {
    GLOBALS = 0 // the symbol that stands for the initial values of global variables
};

bool lw_token_is_any_case(const lw_source *source, uint32_t token, const char *word)
{
    return lw_token_at(source, token)->size == strlen(word) &&
           lw_token_starts_any_case(source, token, word);
}

static uint32_t look_up(const lw_outline *o, const lw_map *map, uint32_t token)
{
    const lw_token *t = lw_token_at(o->source, token);
    return lw_map_get(map, o->source->text + t->offset, t->size);
}

static uint32_t semantic_at(const lw_source *source, uint32_t token)
{
    if (lw_token_starts_any_case(source, token, "SV_Target") ||
        lw_token_starts_any_case(source, token, "SV_Depth") ||
        lw_token_is_any_case(source, token, "SV_Coverage") ||
        lw_token_is_any_case(source, token, "SV_StencilRef"))
        return LW_SEMANTIC_TARGET;
    if (lw_token_is_any_case(source, token, "SV_Position") ||
        lw_token_is_any_case(source, token, "SV_Position0"))
        return LW_SEMANTIC_POSITION;
    if (lw_token_is_any_case(source, token, "SV_VertexID"))
        return LW_SEMANTIC_VERTEX_ID;
    if (lw_token_starts_any_case(source, token, "SV_Group") ||
        lw_token_is_any_case(source, token, "SV_DispatchThreadID"))
        return LW_SEMANTIC_THREAD_ID;
    return 0;
}

uint32_t lw_semantics_in(const lw_outline *o, uint32_t first, uint32_t end)
{
    const lw_source *source = o->source;
    uint32_t found = 0;
    // Slang's `where T : IThing` has a colon too.
    for (uint32_t i = first; i < end && !lw_token_is(source, i, "where"); i++) {
        if (lw_token_at(source, i)->kind != LW_TOKEN_WORD)
            continue;
        if (lw_token_is(source, i - 1, ":") && !lw_token_is(source, i - 2, ":") &&
            !lw_token_is(source, i + 1, "("))
            found |= LW_SEMANTIC_ANY | LW_SEMANTIC_WRITTEN | semantic_at(source, i);
        else if (look_up(o, &o->structs, i) != LW_NONE)
            found |= look_up(o, &o->structs, i);
    }
    return found;
}

// Adds the tokens from `first` to `end` to what a symbol uses.
static void add_range(lw_outline *o, uint32_t symbol, uint32_t first, uint32_t end)
{
    LW_PUSH(o->arena, o->symbols.items[symbol].ranges, first);
    LW_PUSH(o->arena, o->symbols.items[symbol].ranges, end);
}

// The same for the symbol of a name, which is made if it is new. Returns the symbol.
static uint32_t define(lw_outline *o, lw_map *ids, uint32_t name, uint32_t first, uint32_t end)
{
    uint32_t id =
        lw_map_intern_string(ids, lw_token_text(o->arena, o->source, name), o->symbols.count);
    if (id == o->symbols.count)
        LW_PUSH(o->arena, o->symbols, (lw_symbol){0});
    add_range(o, id, first, end);
    return id;
}

static bool has_entry_attribute(const lw_source *source, uint32_t first, uint32_t end)
{
    for (uint32_t i = first; i < end; i++)
        if (lw_token_is(source, i, "[") && lw_token_is(source, i + 2, "(") &&
            (lw_token_is_any_case(source, i + 1, "shader") ||
             lw_token_is_any_case(source, i + 1, "numthreads")))
            return true;
    return false;
}

// The name before the parameters at `open`, past any generic ones as in `name<T>(...)`.
static uint32_t name_before(const lw_source *source, uint32_t start, uint32_t open)
{
    uint32_t at = open - 1;
    for (uint32_t depth = 0; at > start && (depth || lw_token_is(source, at, ">")); at--) {
        depth += lw_token_is(source, at, ">");
        depth -= lw_token_is(source, at, "<");
    }
    return at;
}

// The `(` of the parameters, if the tokens from `start` to `body` declare a function; or LW_NONE.
static uint32_t find_parameters(const lw_source *source, uint32_t start, uint32_t body)
{
    uint32_t angles = 0;
    for (uint32_t i = start; i < body; i++) {
        if (lw_token_at(source, i)->in_directive)
            continue;
        angles += lw_token_is(source, i, "<");
        angles -= angles && lw_token_is(source, i, ">");
        if (lw_token_is(source, i, "[")) {
            i = LW_MIN(lw_token_partner(source, i), body);
        } else if (!angles && lw_token_is_one_of(source, i, "= cbuffer tbuffer")) {
            return LW_NONE;
        } else if (lw_token_is(source, i, "(")) {
            // An unexpanded macro before the return type looks like a function too, so the
            // parameters must be followed by the body, a semantic, `where`, or the `-` of `->`.
            uint32_t close = LW_MIN(lw_token_partner(source, i), body);
            if (i > start && close < body &&
                (close + 1 == body || lw_token_is_one_of(source, close + 1, ": where -")))
                return i;
            i = close;
        }
    }
    return LW_NONE;
}

static void note_type(lw_outline *o, uint32_t name, uint32_t body, uint32_t end)
{
    const lw_source *source = o->source;
    uint32_t found = 0;
    for (uint32_t i = name + 1; i < body; i++) // its bases
        found |= look_up(o, &o->structs, i) == LW_NONE ? 0 : look_up(o, &o->structs, i);
    for (uint32_t first = body + 1, i = first; i < end; i++) {
        if (lw_token_is(source, i, "{")) {
            uint32_t open =
                has_entry_attribute(source, first, i) ? find_parameters(source, first, i) : LW_NONE;
            if (open != LW_NONE)
                LW_PUSH(o->arena, o->marked_methods, name_before(source, first, open));
            i = LW_MIN(lw_token_partner(source, i), end);
        } else if (lw_token_is(source, i, ";")) {
            found |= lw_semantics_in(o, first, i);
        } else {
            continue;
        }
        first = i + 1;
    }
    // In `typedef struct { ... } Name;` and `struct { ... } variable;`, a name follows the brace.
    const uint32_t names[] = {name, end + 1};
    for (size_t i = 0; i < LW_COUNT(names); i++) {
        if (lw_token_at(source, names[i])->kind != LW_TOKEN_WORD ||
            (i && !lw_token_is(source, end + 2, ";")))
            continue;
        lw_map_intern_string(&o->structs, lw_token_text(o->arena, source, names[i]),
                             found & ~(uint32_t)LW_SEMANTIC_WRITTEN);
        define(o, &o->type_ids, names[i], name, end);
    }
}

static uint32_t find_keyword(const lw_source *source, uint32_t start, uint32_t body,
                             const char *words)
{
    for (uint32_t i = start; i < body; i++)
        if (!lw_token_at(source, i)->in_directive && lw_token_is_one_of(source, i, words) &&
            !lw_token_is_one_of(source, i - 1, "< ,"))
            return i;
    return LW_NONE;
}

// The prefix inside `namespace a::b` or Slang's `namespace a.b`.
static const char *inner_prefix(const lw_outline *o, const char *outer, uint32_t first,
                                uint32_t body)
{
    enum {
        LONGEST_PREFIX = 1024
    };
    lw_text prefix = {.arena = o->arena};
    if (strlen(outer) > LONGEST_PREFIX)
        return outer;
    lw_text_put(&prefix, outer);
    for (uint32_t i = first; i < body; i++)
        if (lw_token_at(o->source, i)->kind == LW_TOKEN_WORD &&
            !lw_token_at(o->source, i)->in_directive)
            lw_text_printf(&prefix, "%s::", lw_token_text(o->arena, o->source, i));
    return lw_text_string(&prefix);
}

// A declaration runs from `start` to a `{` at `body`. Returns whether to look inside it.
static bool note_declaration(lw_outline *o, lw_strings *prefixes, uint32_t start, uint32_t body,
                             uint32_t end)
{
    const lw_source *source = o->source;
    uint32_t space = find_keyword(source, start, body, "namespace"),
             open = find_parameters(source, start, body),
             type = find_keyword(source, start, body, "struct class interface extension");
    if (space != LW_NONE) {
        const char *prefix = inner_prefix(o, LW_LAST(*prefixes), space + 1, body);
        LW_PUSH(o->arena, *prefixes, prefix);
        return true;
    }
    if (open != LW_NONE) {
        uint32_t name = name_before(source, start, open);
        // A method that is defined outside its structure, as in `float Light::falloff()`.
        if (lw_token_is(source, name - 1, ":") && look_up(o, &o->type_ids, name - 3) != LW_NONE)
            define(o, &o->type_ids, name - 3, start, end);
        else
            LW_PUSH(o->arena, o->functions,
                    (lw_definition){start, name, open, body, end, LW_LAST(*prefixes),
                                    define(o, &o->function_ids, name, start, end)});
    } else if (type != LW_NONE) {
        note_type(o, type + 1, body, end);
    } else if (!lw_token_starts_any_case(source, start, "technique")) {
        // Techniques are skipped, since they would make the entry points that they name look
        // called.
        add_range(o, GLOBALS, start, end);
    }
    return false;
}

// A declaration without braces runs from `start` to a `;` at `end`.
static void note_statement(lw_outline *o, uint32_t start, uint32_t end)
{
    const lw_source *source = o->source;
    bool is_typedef = lw_token_is(source, start, "typedef"),
         is_alias = lw_token_is_one_of(source, start, "typealias using");
    uint32_t name = is_typedef ? end - 1 : start + 1, old = is_typedef ? end - 2 : end - 1;
    if ((is_typedef || is_alias) && look_up(o, &o->structs, old) != LW_NONE) {
        lw_map_intern_string(&o->structs, lw_token_text(o->arena, source, name),
                             look_up(o, &o->structs, old));
        define(o, &o->type_ids, name, start, end);
    } else if (find_keyword(source, start, end, "=") != LW_NONE) {
        add_range(o, GLOBALS, find_keyword(source, start, end, "="), end);
    }
}

lw_outline lw_outline_of(lw_arena *arena, const lw_source *source)
{
    lw_outline o = {.arena = arena,
                    .source = source,
                    .function_ids.arena = arena,
                    .type_ids.arena = arena,
                    .structs.arena = arena};
    lw_strings prefixes = {0}; // of the namespaces that are open
    LW_PUSH(arena, prefixes, "");
    LW_PUSH(arena, o.symbols, (lw_symbol){0});
    for (uint32_t start = 0, i = 0; i < source->tokens.count; i++) {
        if (lw_token_at(source, i)->in_directive) {
            start += start == i;
        } else if (lw_token_is(source, i, "{")) {
            // Looking for the end of each namespace would read nested ones again and again.
            bool opens_namespace = find_keyword(source, start, i, "namespace") != LW_NONE;
            uint32_t end =
                opens_namespace ? i : LW_MIN(lw_token_partner(source, i), source->tokens.count);
            o.unclosed |= end == source->tokens.count;
            if (!note_declaration(&o, &prefixes, start, i, end))
                i = end;
            start = i + 1;
        } else if (lw_token_is_one_of(source, i, "; }")) {
            prefixes.count -= prefixes.count > 1 && lw_token_is(source, i, "}");
            note_statement(&o, start, i);
            start = i + 1;
        }
    }
    o.unclosed |= prefixes.count > 1;
    return o;
}

// The symbol that a token uses, or LW_NONE. After a dot, a name is a member's.
static uint32_t symbol_at(const lw_outline *o, uint32_t token)
{
    const lw_source *source = o->source;
    const lw_token *t = lw_token_at(source, token);
    if (t->kind == LW_TOKEN_STRING && t->size > 2 &&
        lw_token_is_any_case(source, token - 2, "patchconstantfunc"))
        return lw_map_get(&o->function_ids, source->text + t->offset + 1, t->size - 2);
    if (t->kind != LW_TOKEN_WORD || t->in_directive || lw_token_is(source, token - 1, "."))
        return LW_NONE;
    // After another word, as in `float4 Shade(`, a name is being declared.
    bool declared = lw_token_at(source, token - 1)->kind == LW_TOKEN_WORD &&
                    !lw_token_at(source, token - 1)->in_directive &&
                    !lw_token_is_one_of(source, token - 1, "return else do no_diff try");
    uint32_t function = !declared && lw_token_is_one_of(source, token + 1, "( <")
                            ? look_up(o, &o->function_ids, token)
                            : LW_NONE;
    return function != LW_NONE ? function : look_up(o, &o->type_ids, token);
}

bool *lw_find_used(const lw_outline *o, const lw_ids *roots)
{
    bool *used = LW_NEW(o->arena, bool, o->symbols.count),
         *scanned = LW_NEW(o->arena, bool, o->symbols.count);
    lw_ids work = {0};
    LW_PUSH(o->arena, work, GLOBALS);
    for (uint32_t i = 0; i < roots->count; i++)
        LW_PUSH(o->arena, work, roots->items[i]);
    while (work.count) {
        uint32_t user = LW_POP(work);
        const lw_ids *ranges = &o->symbols.items[user].ranges;
        for (uint32_t r = 0; !scanned[user] && r < ranges->count; r += 2) {
            for (uint32_t i = ranges->items[r]; i < ranges->items[r + 1]; i++) {
                uint32_t id = symbol_at(o, i);
                if (id == LW_NONE || id == user || used[id])
                    continue;
                used[id] = true;
                LW_PUSH(o->arena, work, id);
            }
        }
        scanned[user] = true;
    }
    return used;
}
