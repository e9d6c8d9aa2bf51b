// Answers Slang's errors on valid HLSL with edits to the copies. The table at the end gives the
// repair for each of Slang's error numbers. A repair looks at the tokens where the error is, and
// does nothing unless they have the form that it knows, so a mistake in the shader stays an error.

#include "toolchain/slang/repairs.h"

#include "source/outline.h"
#include "toolchain/slang/site.h"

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

// If `name` is `base` with the size of a vector or matrix, or with none, defines it over `scalar`.
static void define_type(const site *s, const char *name, const char *base, const char *scalar)
{
    if (!lw_starts_with(name, base))
        return;
    const char *size = name + strlen(base), *type = NULL;
    if (!*size)
        type = scalar;
    else if (lw_is_one_of(size, "1 2 3 4"))
        type = lw_format(s->arena, "vector<%s, %s>", scalar, size);
    else if (strlen(size) == 3 && strchr("1234", size[0]) && size[1] == 'x' &&
             strchr("1234", size[2]))
        type = lw_format(s->arena, "matrix<%s, %c, %c>", scalar, size[0], size[2]);
    // The command line may have made the name a macro.
    if (type)
        declare(s, lw_format(s->arena, "#ifndef %s\ntypedef %s %s;\n#endif", name, type, name));
}

// The minimum-precision types have 32 bits, or 16 under -enable-16bit-types.
static void define_scalar_type(const site *s)
{
    static const struct {
        const char *name, *wide, *narrow;
    } types[] = {{"min16float", "float", "float16_t"}, {"min10float", "float", "float16_t"},
                 {"min16int", "int", "int16_t"},       {"min12int", "int", "int16_t"},
                 {"min16uint", "uint", "uint16_t"},    {"dword", "uint", "uint"}};
    for (size_t i = 0; i < LW_COUNT(types); i++)
        define_type(s, quoted_name(s), types[i].name,
                    s->request->recipe->enable_16bit_types ? types[i].narrow : types[i].wide);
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

// A call or declaration of a function with the entry point's name.
typedef struct namesake {
    site site;
    bool is_definition, has_attributes, has_semantics;
} namesake;

static namesake read_namesake(site s)
{
    uint32_t end = across_brackets(&s, s.token + 1);
    bool is_declared = lw_token_at(s.source, s.token - 1)->kind == LW_TOKEN_WORD &&
                       !is(&s, s.token - 1, "return else do");
    namesake found = {.site = s, .has_semantics = is(&s, end + 1, ":")};
    found.is_definition = is_declared && !is(&s, end + (found.has_semantics ? 3 : 1), ";");
    found.has_attributes = is_declared && is(&s, statement_start(&s, s.token), "[");
    for (uint32_t i = s.token; is_declared && i < end; i++)
        found.has_semantics |= is(&s, i, ":") && !is(&s, i - 1, ":") && !is(&s, i + 1, ":");
    return found;
}

// Slang finds no entry point that has a prototype or an overload, so those get another name, with
// their calls. Nothing changes if only a prototype has attributes, since they would be lost.
static void rename_namesakes(const site *error)
{
    const char *name = error->request->entry->name;
    name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    LW_VEC(namesake) all = {0};
    bool declares_attributes = false, defines_attributes = false, defines_semantics = false;
    for (uint32_t copy = 0; copy < error->request->source_set->copies.count; copy++) {
        site s = in_copy(error, copy);
        lw_ids uses = lw_uses_of(s.source, name);
        for (uint32_t i = 0; i < uses.count; i++) {
            s.token = uses.items[i];
            if (!is(&s, s.token + 1, "("))
                continue;
            namesake n = read_namesake(s);
            LW_PUSH(s.arena, all, n);
            declares_attributes |= n.has_attributes;
            defines_attributes |= n.is_definition && n.has_attributes;
            defines_semantics |= n.is_definition && n.has_semantics;
        }
    }
    if (declares_attributes && !defines_attributes)
        return;
    for (const namesake *n = all.items; n < all.items + all.count; n++)
        if (!n->is_definition || (defines_semantics && !n->has_semantics))
            replace(&n->site, n->site.token, lw_format(error->arena, "%s_", name));
}

// Slang takes no register that has only a space. Bindings bear on no result, so it is left out.
static void drop_register(const site *s)
{
    if (is(s, s->token - 3, ":") && is(s, s->token - 2, "register") && is(s, s->token + 1, ")") &&
        lw_token_starts_any_case(s->source, s->token, "space"))
        erase(s, s->token - 3, s->token + 1);
}

// Functions

// The `(` of the parameters of the function whose body has the error, or LW_NONE.
static uint32_t enclosing_function(const site *s)
{
    for (uint32_t brace = enclosing_brace(s, s->token); brace != LW_NONE;
         brace = enclosing_brace(s, brace)) {
        uint32_t close = brace - (is(s, brace - 2, ":") ? 3 : 1),
                 open = is(s, close, ")") ? lw_token_partner(s->source, close) : LW_NONE;
        if (open != LW_NONE && lw_token_at(s->source, open - 1)->kind == LW_TOKEN_WORD &&
            !is(s, open - 1, "if for while switch") && !lw_token_at(s->source, open)->in_directive)
            return open;
    }
    return LW_NONE;
}

// In HLSL any method may write the members of its structure. Slang wants to be told.
static void let_method_write(const site *s)
{
    uint32_t open = enclosing_function(s), type = enclosing_brace(s, open);
    if (type == LW_NONE || !is(s, statement_start(s, type), "struct class"))
        return;
    uint32_t start = statement_start(s, open);
    if (!is(s, start, "static"))
        prefix_once(s, start, "[mutating] ");
}

// DXC inlines every call, so a texel offset may come through a parameter. Slang wants to be told.
static void make_parameter_constant(const site *s)
{
    uint32_t open = enclosing_function(s), close = across_brackets(s, open);
    // The error is at the argument, or at the `(` of a call whose last argument is the offset.
    uint32_t argument = is(s, s->token, "(") ? across_brackets(s, s->token) - 1 : s->token;
    for (uint32_t i = open; i < close; i++)
        if (lw_token_is(s->source, i, spelling(s, argument)) && is(s, i + 1, ", ) =") &&
            lw_token_at(s->source, i - 1)->kind == LW_TOKEN_WORD)
            prefix_once(s, i - 1, "constexpr ");
}

// Slang cannot pass SV_PrimitiveID to a patch constant function, so the function reads it itself.
static void read_primitive_id(const site *s)
{
    uint32_t first = s->token - (is(s, s->token - 2, "in const") ? 2 : 1), last = s->token + 2,
             body = last;
    while (body < s->source->tokens.count && !is(s, body, "{ ;"))
        body++;
    if (!lw_token_is_any_case(s->source, last, "SV_PrimitiveID") || !is(s, body, "{") ||
        !is(s, first - 1, "( ,"))
        return;
    const char *type = spelling(s, s->token - 1), *name = spelling(s, s->token);
    if (is(s, first - 1, ","))
        first--;
    else if (is(s, last + 1, ","))
        last++;
    erase(s, first, last);
    replace(s, body,
            lw_format(s->arena,
                      "{ %s %s = spirv_asm { result:$$uint = OpLoad builtin(PrimitiveId:uint) };",
                      type, name));
}

// Syntax that Slang cannot parse. Its errors there are erratic, so all of the text is searched.

// `unsigned int3` is `uint3`.
static void respell_unsigned(const site *s)
{
    bool has_int = is(s, s->token + 1, "int int1 int2 int3 int4");
    if (is(s, s->token - 1, "define ifdef ifndef undef"))
        return;
    replace(s, s->token, lw_format(s->arena, "u%s", has_int ? spelling(s, s->token + 1) : "int"));
    if (has_int)
        replace(s, s->token + 1, "");
}

// Slang wants `const` before the type, and not as in `uint const n`.
static void move_const(const site *s)
{
    uint32_t type = s->token - 1;
    if (lw_token_at(s->source, type)->kind != LW_TOKEN_WORD ||
        lw_token_at(s->source, type)->in_directive ||
        lw_token_at(s->source, s->token + 1)->kind != LW_TOKEN_WORD ||
        !is(s, s->token + 2, "= , ) ; [ :") || is_macro(s, type))
        return;
    prefix_once(s, type, "const ");
    replace(s, s->token, "");
}

// DXC ignores the effect framework's block of state after a sampler's name or register.
static void drop_sampler_state(const site *s)
{
    uint32_t open = s->token + 2;
    if (is(s, open, ":") && is(s, open + 1, "register"))
        open = across_brackets(s, open + 2) + 1;
    if (is(s, open, "{"))
        erase(s, open, across_brackets(s, open));
}

// DXC also ignores the effect framework's techniques and state objects.
static void drop_effect_block(const site *s)
{
    uint32_t open = s->token + (is(s, s->token + 1, "{") ? 1 : 2);
    if (is(s, open, "{") && statement_start(s, s->token) == s->token)
        erase(s, s->token, across_brackets(s, open));
}

// A generic function means the same as a template, but its body must suit every type. Slang still
// rejects one that does not, and any specialisation.
static void make_template_generic(const site *s)
{
    if (is(s, s->token + 1, "<") && !is(s, s->token + 2, ">"))
        replace(s, s->token, "__generic");
}

static void respell(const site *error)
{
    static const struct {
        const char *word;
        void (*repair)(const site *);
    } words[] = {{"unsigned", respell_unsigned},
                 {"const", move_const},
                 {"template", make_template_generic},
                 {"SamplerState", drop_sampler_state},
                 {"SamplerComparisonState", drop_sampler_state},
                 {"BlendState", drop_effect_block},
                 {"DepthStencilState", drop_effect_block},
                 {"RasterizerState", drop_effect_block},
                 {"technique", drop_effect_block},
                 {"technique10", drop_effect_block},
                 {"technique11", drop_effect_block}};
    for (uint32_t copy = 0; copy < error->request->source_set->copies.count; copy++) {
        site s = in_copy(error, copy);
        for (size_t k = 0; k < LW_COUNT(words); k++) {
            lw_ids uses = lw_uses_of(s.source, words[k].word);
            for (uint32_t i = 0; i < uses.count; i++) {
                s.token = uses.items[i];
                words[k].repair(&s);
            }
        }
    }
}

// `half`

// Whether the shader names a type that exists only under -enable-16bit-types.
static bool names_16_bit_type(const lw_source *source, uint32_t token)
{
    return lw_token_starts_any_case(source, token, "float16_t") ||
           lw_token_starts_any_case(source, token, "int16_t") ||
           lw_token_starts_any_case(source, token, "uint16_t");
}

void lw_widen_half_for_slang(lw_arena *arena, const lw_compile_request *request)
{
    const site whole = {.arena = arena, .request = request, .repairs = request->repairs};
    bool has_16_bits = request->recipe->enable_16bit_types || request->recipe->dialect == LW_SLANG;
    for (uint32_t copy = 0; !has_16_bits && copy < request->source_set->copies.count; copy++) {
        site s = in_copy(&whole, copy);
        for (uint32_t i = 0; i < s.source->tokens.count; i++) {
            const lw_token *t = lw_token_at(s.source, i);
            const char *text = s.source->text + t->offset;
            if (t->kind != LW_TOKEN_NUMBER && !strchr("hfiuFIU", *text))
                continue; // no name that matters here starts otherwise
            has_16_bits |= names_16_bit_type(s.source, i);
            if (t->kind == LW_TOKEN_NUMBER && strchr("hH", text[t->size - 1]))
                replace(&s, i, lw_format(arena, "%.*sf", (int)t->size - 1, text));
            else if (lw_starts_with(text, "half"))
                define_type(&s, spelling(&s, i), "half", "float");
            // A macro may paste the size onto the name.
            for (char size = '2'; lw_token_is(s.source, i, "half") && size <= '4'; size++)
                define_type(&s, lw_format(arena, "half%c", size), "half", "float");
        }
    }
    if (has_16_bits)
        *request->repairs = (lw_slang_repairs){0};
    request->repairs->half_is_wide = request->repairs->edits.prelude.count;
}

// Overloads for both `half` and `float`, or the shader's own type called `half`, clash with that.
static void keep_half_narrow(const site *s)
{
    if (s->repairs->half_is_wide)
        *s->repairs = (lw_slang_repairs){0};
}

static void keep_own_half(const site *s)
{
    if (lw_starts_with(quoted_name(s), "half"))
        keep_half_narrow(s);
}

// The numbers are those of Slang's diagnostics, as in `error[E30015]`.
static const struct {
    uint32_t number;
    void (*repair)(const site *);
} repairs[] = {
    {0, lw_flatten_structures},         // LW_SLANG_CRASHED
    {20001, let_name_follow_structure}, // unexpected token
    {30011, let_method_write},          // assignment to something that is not an l-value
    {30015, let_counter_outlive_loop},  // undefined identifier
    {30015, define_scalar_type},
    {30019, lw_truncate_value},    // type mismatch
    {30047, let_method_write},     // an argument must be an l-value
    {30050, let_method_write},     // a mutating method is called on an immutable value
    {30200, hide_earlier_counter}, // conflicting declaration
    {30200, keep_own_half},
    {30201, keep_half_narrow},                // a function already has a body
    {31202, keep_one_interpolation_modifier}, // duplicate modifier
    {31222, drop_register},                   // invalid register name
    {38000, rename_namesakes},                // no function matches the entry point's name
    {39999, let_name_follow_structure}, // the number of many errors, such as a missing overload
    {39999, lw_truncate_operands},
    {40012, make_parameter_constant}, // expected a compile-time constant
    {40013, make_parameter_constant}, // an argument is not a compile-time constant
    {57002, read_primitive_id},       // unknown patch constant parameter
};

bool lw_repair_for_slang(lw_arena *arena, const lw_compile_request *request, const char *output)
{
    // Each repair may read a whole file, so a round takes a bounded number of errors.
    enum {
        MOST_ERRORS = 256,
        FAILED_CAST = 33070 // "expected a function", said of the cast's type
    };
    const lw_slang_repairs before = *request->repairs;
    const lw_source_set *source_set = request->source_set;
    const site whole = {.arena = arena, .request = request, .repairs = request->repairs};
    lw_compiler_errors errors = lw_read_errors(arena, output);
    errors.count = LW_MIN(errors.count, MOST_ERRORS + 1);
    // The columns are those of the copies as they were compiled, so all are placed before any edit.
    site *sites = LW_NEW(arena, site, errors.count);
    for (uint32_t i = 0; i < errors.count; i++) {
        const lw_compiler_error *e = &errors.items[i];
        const lw_source_copy *copy = e->file ? lw_source_set_find(source_set, e->file) : NULL;
        site *s = &sites[i];
        *s = in_copy(&whole, copy ? (uint32_t)(copy - source_set->copies.items) : 0);
        s->message = e->text;
        s->token =
            lw_edited_token_at(&before.edits, s->source, s->copy, copy ? e->line : 0, e->column);
        if (i && e->number == FAILED_CAST) {
            s[-1].cast_message = e->text;
            s[-1].cast_token = s[-1].copy == s->copy ? s->token : LW_NONE;
        }
    }
    for (uint32_t i = 0; i < LW_MIN(errors.count, MOST_ERRORS); i++)
        for (size_t k = 0; errors.items[i].has_number && k < LW_COUNT(repairs); k++)
            if (repairs[k].number == errors.items[i].number &&
                request->repairs->half_is_wide == before.half_is_wide)
                repairs[k].repair(&sites[i]);
    if (errors.count)
        respell(&whole);
    return request->repairs->as_old_hlsl != before.as_old_hlsl ||
           memcmp(&request->repairs->edits.key, &before.edits.key, sizeof(lw_key)) != 0;
}
