// Scopes are not followed. A name has the type of its nearest declaration before the use, or else
// of its last declaration in another file.

#include "source/arithmetic.h"

#include "source/definitions.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_TOKENS = 400, // of one line that are looked at
    MOST_USES = 100,   // of one name that are searched for its declaration
    DEEPEST_MACRO = 3,
};

static const char DOUBLE_TYPES[] = "double double2 double3 double4 float64_t dvec2 dvec3 dvec4 "
                                   "dmat2 dmat3 dmat4 f64vec2 f64vec3 f64vec4";
static const char MATH_CONSTANTS[] =
    "M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_E M_LN2 M_LN10 "
    "M_LOG2E M_LOG10E M_SQRT2 M_SQRT1_2 CUDART_PI DBL_EPSILON DBL_MIN";
static const char MATH_FUNCTIONS[] =
    "pow sqrt rsqrt cbrt exp exp2 exp10 log log2 log10 sin cos tan "
    "atan atan2 tanh fabs fmin fmax fmod floor ceil round";

static bool is_kind(const lw_source *source, uint32_t token, lw_token_kind kind)
{
    return lw_token_at(source, token)->kind == kind;
}

// The last token of the operand that starts at `token`, with its members, subscripts and calls.
static uint32_t end_of_operand(const lw_source *source, uint32_t token, uint32_t last)
{
    uint32_t next = lw_token_skip_group(source, token);
    if (lw_token_is(source, token, "(") && is_kind(source, next, LW_TOKEN_WORD))
        next++; // the group was a cast
    while (next <= last) {
        if (lw_token_is_one_of(source, next, "( ["))
            next = lw_token_skip_group(source, next);
        else if (lw_token_is(source, next, "."))
            next += 2;
        else if ((lw_token_is(source, next, "-") && lw_token_is(source, next + 1, ">")) ||
                 (lw_token_is(source, next, ":") && lw_token_is(source, next + 1, ":")))
            next += 3;
        else
            break;
    }
    return LW_MIN(next - 1, last);
}

lw_divide lw_find_divide(const lw_source *source, uint32_t line)
{
    lw_span span = lw_find_line(source, line);
    lw_divide found = {0};
    for (uint32_t i = span.first; span.source && i < span.last && i - span.first < MOST_TOKENS;
         i++) {
        uint32_t operand = i + 1 + lw_token_is(source, i + 1, "=");
        if (!lw_token_is_one_of(source, i, "/ %") || operand > span.last ||
            is_kind(source, operand, LW_TOKEN_NUMBER))
            continue;
        lw_span divisor = {source, operand, end_of_operand(source, operand, span.last)};
        if (!found.whole.source)
            found = (lw_divide){{source, i, divisor.last}, divisor};
        else if (!lw_spans_match(found.divisor, divisor))
            return (lw_divide){0};
    }
    return found;
}

bool lw_line_divides(const lw_source *source, uint32_t line)
{
    lw_span span = lw_find_line(source, line);
    for (uint32_t i = span.first; span.source && i < span.last && i - span.first < MOST_TOKENS; i++)
        if (lw_token_is(source, i, "/"))
            return true;
    return false;
}

typedef struct finder {
    lw_arena *arena;
    const lw_promotion_search *search;
} finder;

static bool are_adjacent(const lw_source *source, uint32_t token)
{
    const lw_token *t = lw_token_at(source, token);
    return t->offset + t->size == lw_token_at(source, token + 1)->offset;
}

// The whole of the number at a token, if it is a double. The tokens split `.5` and `1e-6`.
static lw_span double_literal(const finder *f, const lw_source *source, uint32_t token)
{
    if (!is_kind(source, token, LW_TOKEN_NUMBER))
        return (lw_span){0};
    lw_span span = {source, token, token};
    span.first -= lw_token_is(source, token - 1, ".") && are_adjacent(source, token - 1);
    const char *text = lw_span_text(f->arena, span);
    if (lw_starts_with_any_case(text, "0x"))
        return (lw_span){0};
    if (lw_ends_with_any_case(text, "e")) {
        span.last = LW_MIN(token + 2, source->tokens.count - 1);
        text = lw_span_text(f->arena, span);
    }
    char end = text[strlen(text) - 1];
    bool is_double = lw_ends_with_any_case(text, "l") || lw_ends_with_any_case(text, "lf") ||
                     (f->search->bare_is_double && (end == '.' || isdigit((unsigned char)end)));
    return is_double && strpbrk(text, ".eE") ? span : (lw_span){0};
}

// What the macros, typedefs and constants of a name stand for.
static lw_spans definitions_of(const finder *f, const char *name)
{
    lw_spans found = {0};
    for (uint32_t i = 0; i < f->search->sources.count; i++)
        lw_find_definitions(f->arena, f->search->sources.items[i], name, &found);
    return found;
}

static bool is_double_type(const finder *f, const lw_source *source, uint32_t token)
{
    if (!is_kind(source, token, LW_TOKEN_WORD) || lw_token_is_one_of(source, token, DOUBLE_TYPES))
        return is_kind(source, token, LW_TOKEN_WORD);
    lw_spans meanings = definitions_of(f, lw_token_text(f->arena, source, token));
    for (uint32_t i = 0; i < meanings.count; i++)
        if (!lw_token_is_one_of(meanings.items[i].source, meanings.items[i].last, DOUBLE_TYPES))
            return false;
    return meanings.count;
}

// The token of the type, if this use of a name declares it; otherwise LW_NONE.
static uint32_t type_before(const lw_source *source, uint32_t use)
{
    uint32_t token = use - 1;
    if (lw_token_is(source, token, ",")) {
        while (use - token < MOST_USES && !lw_ends_declaration(source, token - 1) &&
               !lw_token_is(source, token - 1, "("))
            token = lw_token_is(source, token - 1, ")") ? lw_token_partner(source, token - 1)
                                                        : token - 1;
        while (lw_token_is_one_of(source, token, "const static constexpr"))
            token++;
        return lw_token_is_one_of(source, token, "double float") ? token : LW_NONE;
    }
    while (lw_token_is_one_of(source, token, "const __restrict__ restrict"))
        token--;
    if (lw_token_is_one_of(source, token, "* &"))
        return lw_token_is_one_of(source, token - 1, "double float") ? token - 1 : LW_NONE;
    return is_kind(source, token, LW_TOKEN_WORD) &&
                   !lw_token_is_one_of(source, token, "return else")
               ? token
               : LW_NONE;
}

static lw_span declared_type(const lw_source *source, const char *name, uint32_t before)
{
    lw_ids uses = lw_uses_near(source, name, 0, before, before, MOST_USES);
    for (uint32_t i = uses.count; i--;) {
        uint32_t type = type_before(source, uses.items[i]);
        if (type != LW_NONE)
            return (lw_span){source, type, type};
    }
    return (lw_span){0};
}

static bool is_double_name(const finder *f, const lw_source *source, uint32_t token, int depth);

static bool has_double(const finder *f, lw_span body, int depth)
{
    if (lw_token_is(body.source, body.first, "float") ||
        lw_token_is(body.source, body.first + 1, "float") ||
        lw_token_is(body.source, body.first + 2, "float"))
        return false; // it starts with a cast
    for (uint32_t i = body.first; i <= body.last && i - body.first < MOST_USES; i++)
        if (double_literal(f, body.source, i).source ||
            (depth && is_double_name(f, body.source, i, depth - 1)))
            return true;
    return false;
}

static bool is_double_name(const finder *f, const lw_source *source, uint32_t token, int depth)
{
    if (!is_kind(source, token, LW_TOKEN_WORD))
        return false;
    const char *name = lw_token_text(f->arena, source, token);
    lw_span type = declared_type(source, name, token);
    for (uint32_t i = 0; !type.source && i < f->search->sources.count; i++)
        type = declared_type(f->search->sources.items[i], name,
                             f->search->sources.items[i]->tokens.count);
    if (!type.source)
        return lw_is_one_of(name, MATH_CONSTANTS);
    if (!lw_token_is(type.source, type.first, "define"))
        return is_double_type(f, type.source, type.first);
    lw_spans bodies = definitions_of(f, name);
    return bodies.count && has_double(f, LW_LAST(bodies), depth);
}

static lw_promotion_kind kind_of_literal(lw_span literal)
{
    const lw_source *source = literal.source;
    uint32_t before = literal.first - 1, after = literal.last + 1;
    if (lw_token_is(source, before, "-") && lw_token_is_one_of(source, before - 1, "= ( ,"))
        before--; // it is only a sign
    if (lw_token_is_one_of(source, before - lw_token_is(source, before, "="), "+ - * /") ||
        lw_token_is_one_of(source, after, "+ - * /"))
        return LW_PROMOTION_LITERAL;
    // The compiler rounds one that is only assigned.
    bool assigned = lw_token_is(source, before, "=") &&
                    !lw_token_is_one_of(source, before - 1, "< > = !") &&
                    lw_token_is_one_of(source, after, "; ,");
    return assigned ? LW_PROMOTION_NONE : LW_PROMOTION_ARGUMENT;
}

static bool is_cast(const lw_source *source, uint32_t type)
{
    return lw_token_is_one_of(source, type + 1, "( ) >");
}

static bool is_updated(const lw_source *source, uint32_t name)
{
    return lw_token_is_one_of(source, name + 1, "+ - * /") && lw_token_is(source, name + 2, "=");
}

lw_promotion lw_promotion_at(lw_arena *arena, const lw_promotion_search *search,
                             const lw_source *source, uint32_t token)
{
    const finder *f = &(finder){arena, search};
    lw_span literal = double_literal(f, source, token), word = {source, token, token};
    if (literal.source)
        return (lw_promotion){.kind = kind_of_literal(literal), .span = literal};
    if (is_double_type(f, source, token) || lw_token_is(source, token, "auto"))
        return (lw_promotion){.declares = true, .intended = is_cast(source, token)};
    if (f->search->bare_is_double && lw_token_is_one_of(source, token, MATH_FUNCTIONS) &&
        lw_token_is(source, token + 1, "("))
        return (lw_promotion){.kind = LW_PROMOTION_CALL, .span = word};
    if (is_double_name(f, source, token, DEEPEST_MACRO))
        return (lw_promotion){.kind = LW_PROMOTION_NAME,
                              .span = word,
                              .intended =
                                  is_updated(source, token) || lw_token_is(source, token + 1, "[")};
    return (lw_promotion){0};
}

lw_promotion lw_find_promotion(lw_arena *arena, const lw_promotion_search *search,
                               const lw_source *source, uint32_t line)
{
    lw_span span = lw_find_statements(source, line);
    lw_promotion best = {0};
    bool on_line = false;
    for (uint32_t i = span.first; span.source && i <= span.last && i - span.first < MOST_TOKENS;
         i++) {
        lw_promotion here = lw_promotion_at(arena, search, source, i);
        bool is_on_line = lw_token_at(source, i)->line == line;
        if (here.kind && (is_on_line == on_line ? here.kind > best.kind : is_on_line)) {
            best.kind = here.kind;
            best.span = here.span;
            on_line = is_on_line;
        }
        best.declares |= here.declares;
        best.intended |= here.intended;
    }
    return best;
}
