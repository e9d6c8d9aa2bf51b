#include "source/definitions.h"

#include "base/element.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_DEFINITION = 64, // tokens
    MOST_STEPS = 64,         // names and brackets in one constant expression
};

static bool ends_declaration(const lw_source *source, uint32_t token)
{
    return !lw_token_at(source, token)->kind || lw_token_at(source, token)->in_directive ||
           lw_token_is_one_of(source, token, "; { }");
}

// The nearest of `words` before the token in its declaration, or LW_NONE.
static uint32_t word_before(const lw_source *source, uint32_t token, const char *words)
{
    for (uint32_t i = token - 1; token - i < LONGEST_DEFINITION && !ends_declaration(source, i);
         i--)
        if (lw_token_is_one_of(source, i, words))
            return i;
    return LW_NONE;
}

static lw_span macro_body(const lw_source *source, uint32_t name)
{
    uint32_t last = name;
    while (lw_token_at(source, last + 1)->in_directive &&
           !lw_token_at(source, last + 1)->starts_line)
        last++;
    return (lw_span){last > name ? source : NULL, name + 1, last};
}

static lw_span initialiser(const lw_source *source, uint32_t name)
{
    uint32_t last = name + 1;
    while (last - name < LONGEST_DEFINITION && !ends_declaration(source, last + 1) &&
           !lw_token_is(source, last + 1, ","))
        last++;
    return (lw_span){last > name + 1 ? source : NULL, name + 2, last};
}

static lw_span definition_at(const lw_source *source, uint32_t name)
{
    if (lw_token_is_directive(source, name - 2, "define"))
        return macro_body(source, name);
    if (lw_token_is(source, name + 1, "=") && !lw_token_is(source, name + 2, "=") &&
        word_before(source, name, "using const constexpr") != LW_NONE)
        return initialiser(source, name);
    uint32_t keyword = word_before(source, name, "typedef ,");
    if (lw_token_is(source, keyword, "typedef") && keyword + 1 < name &&
        lw_token_is_one_of(source, name + 1, "; ,"))
        return (lw_span){source, keyword + 1, name - 1};
    return (lw_span){0};
}

void lw_find_definitions(lw_arena *arena, const lw_source *source, const char *name,
                         lw_spans *found)
{
    lw_ids uses = lw_uses_of(source, name);
    for (uint32_t i = 0; i < uses.count; i++) {
        lw_span definition = definition_at(source, uses.items[i]);
        if (definition.source)
            LW_PUSH(arena, *found, definition);
    }
}

typedef struct evaluator {
    lw_arena *arena;
    const lw_source *source;
    int left;
} evaluator;

// Nothing if the name has several definitions, or the command line or a template may give another.
static lw_span only_definition(const evaluator *e, uint32_t token)
{
    const char *name = lw_token_text(e->arena, e->source, token);
    lw_ids uses = lw_uses_of(e->source, name);
    for (uint32_t i = 0; i < uses.count; i++)
        if (lw_token_is_one_of(e->source, uses.items[i] - 1, "ifndef ifdef defined") ||
            lw_token_is(e->source, uses.items[i] - 2, "defined") ||
            word_before(e->source, uses.items[i], "template") != LW_NONE)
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

static uint64_t array_bytes(evaluator *e, uint32_t qualifier, uint32_t name)
{
    // In `float a[8], b[8]`, the type ends before the first array.
    uint32_t first = qualifier + 1;
    while (!lw_token_is(e->source, first + 1, "[") && first < name)
        first++;
    lw_span type = {e->source, qualifier + 1, first - 1};
    if (type.first == type.last && only_definition(e, type.first).source)
        type = only_definition(e, type.first);
    lw_element element;
    uint32_t count = 0;
    const char *spelled = type.first <= type.last ? lw_span_text(e->arena, type) : "*";
    if (strchr(spelled, '*') || lw_token_is(e->source, name - 1, "*") ||
        !lw_element_of_type(e->arena, spelled, &element, &count))
        return 0;
    uint64_t bytes = (uint64_t)element.bytes * count;
    for (uint32_t open = name + 1; bytes && lw_token_is(e->source, open, "[");) {
        uint32_t close = lw_token_partner(e->source, open);
        uint64_t length =
            close == LW_NONE ? 0 : evaluate(e, (lw_span){e->source, open + 1, close - 1});
        bytes = length > UINT32_MAX / bytes ? 0 : bytes * length;
        open = close + 1;
    }
    return bytes;
}

// The token at which the declaration that starts at `first` names this array, or LW_NONE.
static uint32_t find_array(const lw_source *source, uint32_t first, const char *name)
{
    for (uint32_t i = first; i - first < LONGEST_DEFINITION && !ends_declaration(source, i); i++)
        if (lw_token_is(source, i, name) && lw_token_is(source, i + 1, "["))
            return i;
    return LW_NONE;
}

uint32_t lw_shared_array_bytes(const lw_source *source, const char *name, uint32_t line)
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
        uint64_t bytes = array_bytes(&(evaluator){&scratch, source, MOST_STEPS}, qualifier, array);
        lw_arena_free(&scratch);
        return (uint32_t)bytes;
    }
    return 0;
}
