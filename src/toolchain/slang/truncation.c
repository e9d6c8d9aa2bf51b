// HLSL cuts a vector down to the size that its use needs, and Slang does not. These repairs write
// the swizzle out, where Slang's message gives the sizes and the tokens give the expression. Text
// in a macro's definition is left, since the sizes may differ between its uses.

#include "toolchain/slang/site.h"

/// Reads a type such as `float` or `vector<float,3>`. Returns its number of components, or 0 for
/// any other kind of type.
static uint32_t read_size(const char **text)
{
    static const char *const scalars[] = {"float", "half", "double", "int", "uint", "bool"};
    const char *type = *text;
    size_t length = strcspn(type, "<,')[");
    if (type[length] == '<')
        length += strcspn(type + length, ">") + (strchr(type + length, '>') != NULL);
    *text += length;
    if (**text == '[')
        return 0;
    if (lw_starts_with(type, "vector<") && type[length - 2] >= '1' && type[length - 2] <= '4')
        return (uint32_t)(type[length - 2] - '0');
    for (size_t i = 0; i < LW_COUNT(scalars); i++) {
        size_t stem = strlen(scalars[i]);
        if (!lw_starts_with(type, scalars[i]))
            continue;
        if (length == stem)
            return 1;
        if (length == stem + 1 && type[stem] >= '1' && type[stem] <= '4')
            return (uint32_t)(type[stem] - '0');
    }
    return 0;
}

// The size of the type that follows a phrase in the message, or 0.
static uint32_t size_after(const char *message, const char *phrase)
{
    const char *type = strstr(message, phrase);
    if (!type)
        return 0;
    type += strlen(phrase);
    return read_size(&type);
}

// A macro may use its argument again, at full length.
static bool is_macro_argument(const site *s, uint32_t token)
{
    while (token-- && !is(s, token, "; { }")) {
        if (is(s, token, "(") && is_macro(s, token - 1))
            return true;
        token = LW_MIN(across_brackets(s, token), token);
    }
    return false;
}

static void add_swizzle(const site *s, uint32_t first, uint32_t last, uint32_t size)
{
    if (first > last || last >= s->source->tokens.count || is_macro_argument(s, first))
        return;
    for (uint32_t i = first; i <= last; i++)
        if (lw_token_at(s->source, i)->in_directive)
            return;
    const uint32_t place[] = {s->copy, first, last};
    lw_map *truncated = &s->repairs->truncated;
    truncated->arena = s->arena;
    if (lw_map_get(truncated, place, sizeof place) != LW_NONE)
        return;
    lw_map_intern(truncated, lw_copy(s->arena, place, 3, sizeof *place), sizeof place, 0);
    replace(s, first, lw_format(s->arena, "(%s", edited(s, first)));
    replace(s, last, lw_format(s->arena, "%s).%.*s", edited(s, last), (int)size, "xyzw"));
}

// Parentheses around an operand would regroup a macro in it that has none of its own.
static void cut_operand(const site *s, uint32_t first, uint32_t last, uint32_t size)
{
    for (uint32_t i = first; i <= last && i < s->source->tokens.count;
         i = LW_MAX(across_brackets(s, i), i) + 1)
        if (is_macro(s, i))
            return;
    add_swizzle(s, first, last, size);
}

// The operators that an expression may hold, by how tightly it binds.
#define UNARY "."
#define PRODUCT UNARY " * / %"
#define SUM PRODUCT " + -"
#define ANY SUM " < > ! ~ & | ^ ? :"

static bool ends_operand(const site *s, uint32_t token)
{
    return is(s, token, ") ]") || (lw_token_at(s->source, token)->kind != LW_TOKEN_MARK &&
                                   !is(s, token, "return else do"));
}

// Whether a token that is not a bracket belongs to an expression made with `operators`.
static bool continues(const site *s, uint32_t token, const char *operators)
{
    const lw_token *t = lw_token_at(s->source, token);
    if (t->kind == LW_TOKEN_END || t->in_directive)
        return false;
    if (t->kind != LW_TOKEN_MARK)
        return !is(s, token, "return else do");
    // The sign in a number such as 1e-3 is a token of its own.
    const lw_token *before = lw_token_at(s->source, token - 1);
    bool is_sign = !ends_operand(s, token - 1) || (before->kind == LW_TOKEN_NUMBER &&
                                                   strchr("eE", s->source->text[t->offset - 1]));
    if (is(s, token, "- + ! ~") && is_sign)
        return true;
    if (is(s, token, "="))
        return lw_is_one_of("<", operators) &&
               (is(s, token + 1, "=") || (is(s, token - 1, "= ! < >") && !is(s, token - 2, "< >")));
    return is(s, token, operators);
}

// The first token of the expression that reaches up to `end`, which is not part of it.
static uint32_t start_before(const site *s, uint32_t end, const char *operators)
{
    while (end && (is(s, end - 1, ") ]") || continues(s, end - 1, operators)))
        end = LW_MIN(across_brackets(s, end - 1), end - 1);
    return end;
}

// The last token of the expression that starts at `first`.
static uint32_t end_from(const site *s, uint32_t first, const char *operators)
{
    while (is(s, first, "( [") || continues(s, first, operators))
        first = LW_MAX(across_brackets(s, first), first) + 1;
    return first - 1;
}

// HLSL spreads a vector in an initialiser list over several members, and does not cut it down.
static bool is_in_initialiser_list(const site *s)
{
    uint32_t brace = enclosing_brace(s, s->token);
    while (is(s, brace - 1, "{"))
        brace--;
    return is(s, brace - 1, "= ,");
}

// A whole value is too long for the variable, parameter or result that it goes to. Slang says the
// same of the operand of a cast, but with the wrong size, which only its next message gives.
void lw_truncate_value(const site *s)
{
    uint32_t given = size_after(s->message, "got '"), type = s->cast_token;
    uint32_t wanted = s->cast_message ? size_after(s->cast_message, "'typeof(")
                                      : size_after(s->message, "of type '");
    if (!wanted || wanted >= given)
        return;
    if (s->cast_message && is(s, type - 1, "(") && is(s, type + 1, ")"))
        cut_operand(s, type + 2, end_from(s, type + 2, UNARY), wanted);
    else if (!s->cast_message && !is_in_initialiser_list(s))
        add_swizzle(s, start_before(s, s->token, ANY), end_from(s, s->token, ANY), wanted);
}

// The vectors given to an operator, or to an intrinsic that works on components, are cut down to
// the shortest of them.
void lw_truncate_operands(const site *s)
{
    enum {
        MOST_OPERANDS = 3
    };
    const char *name = quoted_name(s), *types = strstr(s->message, "of type (");
    uint32_t sizes[MOST_OPERANDS], count = 0, shortest = 4;
    if (!types)
        return;
    for (types += strlen("of type "); count < MOST_OPERANDS && strspn(types, "(, "); count++) {
        types += strspn(types, "(, ");
        if (!(sizes[count] = read_size(&types)))
            return;
        shortest = sizes[count] > 1 ? LW_MIN(shortest, sizes[count]) : shortest;
    }
    uint32_t at = s->token;
    if (lw_is_one_of(name,
                     "dot distance lerp min max clamp step smoothstep pow mad reflect fmod")) {
        for (uint32_t i = 0; i < count && is(s, at, "( ,"); i++) {
            uint32_t last = end_from(s, at + 1, ANY);
            if (sizes[i] > shortest)
                add_swizzle(s, at + 1, last, shortest);
            at = last + 1;
        }
        return;
    }
    if (count != 2 || !*name || !lw_token_is(s->source, at, lw_strndup(s->arena, name, 1)))
        return;
    bool is_sum = lw_is_one_of(name, "+ -"), is_product = lw_is_one_of(name, "* / %");
    if (lw_is_one_of(name, "+= -= *= /= %= &= |= ^=") && sizes[0] < sizes[1])
        add_swizzle(s, at + 2, end_from(s, at + 2, ANY), sizes[0]);
    else if ((is_sum || is_product) && sizes[0] > shortest)
        cut_operand(s, start_before(s, at, is_sum ? SUM : PRODUCT), at - 1, shortest);
    else if ((is_sum || is_product) && sizes[1] > shortest)
        cut_operand(s, at + 1, end_from(s, at + 1, is_sum ? PRODUCT : UNARY), shortest);
}
