// Answers Slang's errors on valid HLSL with edits to the copies. The table at the end gives the
// repair for each of Slang's error numbers. A repair looks at the tokens where the error is, and
// does nothing unless they have the form that it knows, so a mistake in the shader stays an error.

#include "toolchain/slang_repairs.h"

#include <string.h>

/// One error, and the place in the sources that it names.
typedef struct site {
    lw_arena *arena;
    const lw_compile_request *request;
    lw_slang_repairs *repairs;
    const char *message;
    const lw_source *source;
    uint32_t copy, token;
} site;

static site in_copy(const site *s, uint32_t copy)
{
    site moved = *s;
    moved.copy = copy;
    moved.source = s->request->source_set->copies.items[copy].file->source;
    return moved;
}

static bool is(const site *s, uint32_t token, const char *words)
{
    return lw_token_is_one_of(s->source, token, words);
}

static const char *spelling(const site *s, uint32_t token)
{
    return lw_token_text(s->arena, s->source, token);
}

// The token's text with the edits so far.
static const char *edited(const site *s, uint32_t token)
{
    const char *text = lw_edit_of(&s->repairs->edits, s->copy, token);
    return text ? text : spelling(s, token);
}

static void replace(const site *s, uint32_t token, const char *text)
{
    lw_edit_token(s->arena, &s->repairs->edits, s->copy, token, text);
}

// Returns false if the token has that prefix already.
static bool prefix_once(const site *s, uint32_t token, const char *prefix)
{
    if (strstr(edited(s, token), prefix))
        return false;
    replace(s, token, lw_format(s->arena, "%s%s", prefix, edited(s, token)));
    return true;
}

static void declare(const site *s, const char *declaration)
{
    lw_edit_prelude(s->arena, &s->repairs->edits, declaration);
}

// The first name in quotes in the message. It is right even where a macro made the name.
static const char *quoted_name(const site *s)
{
    const char *quote = strchr(s->message, '\'');
    return quote ? lw_strndup(s->arena, quote + 1, strcspn(quote + 1, "'")) : "";
}

// The `{` of the innermost block around a token, or LW_NONE.
static uint32_t enclosing_brace(const site *s, uint32_t token)
{
    for (uint32_t depth = 0; token != LW_NONE && token--;) {
        depth += is(s, token, "}");
        if (is(s, token, "{") && depth-- == 0)
            return token;
    }
    return LW_NONE;
}

// The first token of the statement or declaration that has `token` outside any parentheses.
static uint32_t statement_start(const site *s, uint32_t token)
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

// Loop counters

// The `for` in whose first clause the token is, or LW_NONE.
static uint32_t loop_declaring(const site *s, uint32_t token)
{
    for (uint32_t i = token; i != LW_NONE && !is(s, i, "; { }"); i--)
        if (is(s, i, "for"))
            return i;
    return LW_NONE;
}

// Before HLSL 2021, a loop's counter lives on after the loop.
static void let_counter_outlive_loop(const site *s)
{
    lw_ids uses = lw_uses_of(s->source, quoted_name(s));
    for (uint32_t i = 0; i < uses.count && uses.items[i] < s->token; i++)
        s->repairs->as_old_hlsl |= loop_declaring(s, uses.items[i]) != LW_NONE;
}

// In Slang's own language, a line break after a structure's `}` ends the declaration.
static void let_name_follow_structure(const site *s)
{
    for (uint32_t i = s->token - LW_MIN(s->token, 2); i <= s->token; i++)
        s->repairs->as_old_hlsl |= is(s, i, "}") && lw_token_at(s->source, i + 1)->starts_line;
}

// Before HLSL 2021, a second counter of one name hides the first for the rest of the block. So that
// rest becomes a block of its own.
static void hide_earlier_counter(const site *s)
{
    uint32_t loop = loop_declaring(s, s->token), open = enclosing_brace(s, loop),
             close = lw_token_partner(s->source, open);
    if (close != LW_NONE && prefix_once(s, statement_start(s, loop), "{ "))
        replace(s, close, lw_format(s->arena, "}%s", edited(s, close)));
}

// Names that Slang lacks

// The minimum-precision types have 32 bits, or 16 under -enable-16bit-types.
static void define_scalar_type(const site *s)
{
    static const struct {
        const char *name, *wide, *narrow;
    } types[] = {{"min16float", "float", "float16_t"}, {"min10float", "float", "float16_t"},
                 {"min16int", "int", "int16_t"},       {"min12int", "int", "int16_t"},
                 {"min16uint", "uint", "uint16_t"},    {"dword", "uint", "uint"}};
    const char *name = quoted_name(s);
    for (size_t i = 0; i < LW_COUNT(types); i++) {
        const char *shape =
            lw_starts_with(name, types[i].name) ? name + strlen(types[i].name) : "?";
        const char *scalar =
            s->request->recipe->enable_16bit_types ? types[i].narrow : types[i].wide;
        if (!*shape)
            declare(s, lw_format(s->arena, "typedef %s %s;", scalar, name));
        else if (lw_is_one_of(shape, "1 2 3 4"))
            declare(s, lw_format(s->arena, "typedef vector<%s, %s> %s;", scalar, shape, name));
        else if (strlen(shape) == 3 && strchr("1234", shape[0]) && shape[1] == 'x' &&
                 strchr("1234", shape[2]))
            declare(s, lw_format(s->arena, "typedef matrix<%s, %c, %c> %s;", scalar, shape[0],
                                 shape[2], name));
    }
}

// Declarations

// Slang allows one interpolation modifier. The one that stays is the one that bears on uniformity:
// only `nointerpolation` does, and the others all give a value that varies by pixel.
static void keep_one_interpolation_modifier(const site *s)
{
    static const char modifiers[] = "linear centroid noperspective sample nointerpolation";
    uint32_t first = s->token;
    while (is(s, first - 1, modifiers) || is(s, first - 1, "in out inout const precise"))
        first--;
    if (!is(s, s->token, modifiers))
        return;
    if (!is(s, s->token, "nointerpolation"))
        replace(s, s->token, "");
    else
        for (uint32_t i = first; i < s->token; i++)
            if (is(s, i, modifiers))
                replace(s, i, "");
}

// Slang finds no entry point whose name has two declarations, so a prototype gets another name. One
// with attributes that the definition lacks is left, since those would be lost.
static void rename_prototypes(const site *error)
{
    const char *name = error->request->entry->name;
    name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    LW_VEC(site) prototypes = {0};
    bool prototype_has_attributes = false, definition_has_attributes = false;
    for (uint32_t copy = 0; copy < error->request->source_set->copies.count; copy++) {
        site s = in_copy(error, copy);
        lw_ids uses = lw_uses_of(s.source, name);
        for (uint32_t i = 0; i < uses.count; i++) {
            s.token = uses.items[i];
            uint32_t end =
                is(&s, s.token + 1, "(") ? lw_token_partner(s.source, s.token + 1) : LW_NONE;
            if (end == LW_NONE || is(&s, s.token - 1, "return else do") ||
                (lw_token_at(s.source, s.token - 1)->kind != LW_TOKEN_WORD) ||
                lw_token_at(s.source, s.token - 1)->in_directive)
                continue;
            bool has_attributes = is(&s, statement_start(&s, s.token), "[");
            if (is(&s, end + (is(&s, end + 1, ":") ? 3 : 1), ";")) {
                LW_PUSH(s.arena, prototypes, s);
                prototype_has_attributes |= has_attributes;
            } else {
                definition_has_attributes |= has_attributes;
            }
        }
    }
    if (prototype_has_attributes && !definition_has_attributes)
        return;
    for (const site *s = prototypes.items; s < prototypes.items + prototypes.count; s++)
        replace(s, s->token, lw_format(s->arena, "lanewise_prototype_%s", name));
}

// Inheritance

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

static void flatten_structures(const site *error)
{
    for (uint32_t copy = 0; copy < error->request->source_set->copies.count; copy++) {
        site s = in_copy(error, copy);
        for (s.token = 1; s.token < s.source->tokens.count; s.token++)
            if (is(&s, s.token + 1, ":") && is(&s, s.token - 1, "struct class") &&
                is(&s, s.token + 3, "{"))
                flatten_structure(&s);
    }
}

// The numbers are those of Slang's diagnostics, as in `error[E30015]`.
static const struct {
    uint32_t number;
    void (*repair)(const site *);
} repairs[] = {
    {0, flatten_structures},                  // LW_SLANG_CRASHED
    {20001, let_name_follow_structure},       // unexpected token
    {30015, let_counter_outlive_loop},        // undefined identifier
    {30015, define_scalar_type},              // undefined identifier
    {30200, hide_earlier_counter},            // conflicting declaration
    {31202, keep_one_interpolation_modifier}, // duplicate modifier
    {38000, rename_prototypes},               // no function matches the entry point's name
    {39999, let_name_follow_structure},       // declaration does not declare anything
};

bool lw_repair_for_slang(lw_arena *arena, const lw_compile_request *request, const char *output)
{
    const lw_slang_repairs before = *request->repairs;
    const lw_source_set *source_set = request->source_set;
    lw_compiler_errors errors = lw_read_errors(arena, output);
    for (const lw_compiler_error *e = errors.items; e < errors.items + errors.count; e++) {
        const lw_source_copy *copy = e->file ? lw_source_set_find(source_set, e->file) : NULL;
        site s = {
            .arena = arena, .request = request, .repairs = request->repairs, .message = e->text};
        s = in_copy(&s, copy ? (uint32_t)(copy - source_set->copies.items) : 0);
        s.token = lw_token_near(s.source, copy ? e->line : 0, e->column);
        for (size_t i = 0; e->has_number && i < LW_COUNT(repairs); i++)
            if (repairs[i].number == e->number)
                repairs[i].repair(&s);
    }
    return request->repairs->as_old_hlsl != before.as_old_hlsl ||
           memcmp(&request->repairs->edits.key, &before.edits.key, sizeof(lw_key)) != 0;
}
