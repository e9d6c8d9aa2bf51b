#include "source/shared_arrays.h"

#include "source/definitions.h"
#include "source/types.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_DECLARATION = 64, // tokens
    MOST_STEPS = 64,          // names and brackets in one constant expression
};

typedef struct evaluator {
    lw_arena *arena;
    const lw_source *source;
    int left;
} evaluator;

// Nothing if the name has several definitions, or the command line or a template may give another.
static lw_span only_definition(const evaluator *e, uint32_t token)
{
    const char *name = lw_token_text(e->arena, e->source, token);
    if (lw_may_be_overridden(e->source, name))
        return (lw_span){0};
    lw_spans found = {0};
    lw_find_definitions(e->arena, e->source, name, &found);
    return found.count == 1 ? found.items[0] : (lw_span){0};
}

static uint64_t evaluate(evaluator *e, lw_span span);

// A number, a name or a group in brackets, after which `*at` is the next token.
static uint64_t evaluate_factor(evaluator *e, uint32_t *at)
{
    uint32_t token = (*at)++;
    if (lw_token_at(e->source, token)->kind == LW_TOKEN_NUMBER)
        return strtoull(lw_token_text(e->arena, e->source, token), NULL, 0);
    if (--e->left < 0)
        return 0;
    if (lw_token_at(e->source, token)->kind == LW_TOKEN_WORD)
        return evaluate(e, only_definition(e, token));
    uint32_t close =
        lw_token_is(e->source, token, "(") ? lw_token_partner(e->source, token) : LW_NONE;
    *at = close + 1;
    return close == LW_NONE ? 0 : evaluate(e, (lw_span){e->source, token + 1, close - 1});
}

// Sums of products of positive numbers, or 0 for anything else. A macro counts as if it were in
// brackets, which can only make a size larger.
static uint64_t evaluate(evaluator *e, lw_span span)
{
    uint64_t sum = 0, product = 1;
    for (uint32_t at = span.first; span.source && at <= span.last; at++) {
        uint64_t factor = evaluate_factor(e, &at);
        if (!factor || factor > UINT32_MAX || (product *= factor) > UINT32_MAX)
            return 0;
        if (at > span.last)
            return sum + product;
        if (lw_token_is(e->source, at, "+")) {
            sum += product;
            product = 1;
        } else if (!lw_token_is(e->source, at, "*")) {
            return 0;
        }
    }
    return 0;
}

// The size of the type that the tokens spell, or 0 if it is a pointer or is not known.
static uint32_t type_bytes(const evaluator *e, lw_span type)
{
    if (type.first > type.last)
        return 0;
    if (type.first == type.last) {
        if (lw_may_be_overridden(e->source, lw_token_text(e->arena, e->source, type.first)))
            return 0;
        lw_span meaning = only_definition(e, type.first);
        if (meaning.source)
            type = meaning;
    }
    const char *spelling = lw_span_text(e->arena, type);
    lw_source_list sources = {0};
    LW_PUSH(e->arena, sources, e->source);
    lw_type_layout layout;
    if (strchr(spelling, '*') || !lw_lay_out_type(e->arena, &sources, spelling, &layout))
        return 0;
    return layout.size;
}

// `qualifier` is the token `__shared__`, and `name` is the array's name in that declaration.
static uint32_t element_bytes(const evaluator *e, uint32_t qualifier, uint32_t name)
{
    if (lw_token_is(e->source, name - 1, "*"))
        return 0;
    uint32_t first = qualifier + 1;
    while (lw_token_is_one_of(e->source, first, "__align__ alignas"))
        first = lw_token_skip_group(e->source, first + 1);
    // In `float a[8], b[8]`, the type ends before the first array.
    uint32_t end = first;
    while (!lw_token_is(e->source, end + 1, "[") && end < name)
        end++;
    return type_bytes(e, (lw_span){e->source, first, end - 1});
}

static lw_shared_array read_array(evaluator *e, uint32_t qualifier, uint32_t name)
{
    const lw_source *source = e->source;
    lw_shared_array array = {.name = name,
                             .is_static = !lw_token_is(source, name + 2, "]") &&
                                          !lw_token_is(source, qualifier - 1, "extern"),
                             .element_bytes = element_bytes(e, qualifier, name)};
    array.bytes = array.element_bytes;
    for (uint32_t open = name + 1; lw_token_is(source, open, "["); array.rank++) {
        uint32_t close = lw_token_partner(source, open);
        uint64_t length =
            close == LW_NONE ? 0 : evaluate(e, (lw_span){source, open + 1, close - 1});
        array.row_length = length > UINT32_MAX ? 0 : (uint32_t)length;
        array.bytes = (uint64_t)array.bytes * array.row_length > UINT32_MAX
                          ? 0
                          : array.bytes * array.row_length;
        open = close == LW_NONE ? LW_NONE : close + 1;
    }
    return array;
}

// The token at which the declaration that starts at `first` names this array, or LW_NONE.
static uint32_t find_array(const lw_source *source, uint32_t first, const char *name)
{
    for (uint32_t i = first; i - first < LONGEST_DECLARATION && !lw_ends_declaration(source, i);
         i++)
        if (lw_token_is(source, i, name) && lw_token_is(source, i + 1, "["))
            return i;
    return LW_NONE;
}

lw_shared_array lw_find_shared_array(const lw_source *source, const char *name, uint32_t line)
{
    lw_ids qualifiers = lw_uses_of(source, "__shared__");
    for (uint32_t k = qualifiers.count; k--;) {
        uint32_t qualifier = qualifiers.items[k],
                 array = lw_token_at(source, qualifier)->line <= line
                             ? find_array(source, qualifier, name)
                             : LW_NONE;
        if (array == LW_NONE)
            continue;
        lw_arena scratch = {0};
        lw_shared_array found =
            read_array(&(evaluator){&scratch, source, MOST_STEPS}, qualifier, array);
        lw_arena_free(&scratch);
        return found;
    }
    return (lw_shared_array){0};
}
