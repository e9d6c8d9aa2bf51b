// Parses a boolean expression by precedence climbing. Evaluating it on the inputs' truth tables
// gives its own truth table.

#include "calculators/lop3.h"

#include <string.h>

enum {
    DEEPEST_NESTING = 200
};

static const char NAME_CHARACTERS[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.";

typedef struct parser {
    lw_arena *arena;
    const char *text, *at;
    lw_formula *formula;
    lw_problem *problem;
    uint32_t depth;
} parser;

static uint32_t fail_at(parser *p, const char *what)
{
    lw_problem_set(p->problem, LW_BAD_USAGE, "at character %zu of the expression: %s",
                   (size_t)(p->at - p->text) + 1, what);
    p->at += strlen(p->at);
    return 0;
}

static bool accept(parser *p, const char *token)
{
    p->at += strspn(p->at, " \t\r\n");
    // `&` is not the start of `&&`.
    if (!lw_starts_with(p->at, token) || (strchr("&|", *token) && p->at[strlen(token)] == *token))
        return false;
    p->at += strlen(token);
    return true;
}

static uint32_t read_name(parser *p)
{
    const char *name = lw_strndup(p->arena, p->at, strspn(p->at, NAME_CHARACTERS));
    lw_formula *f = p->formula;
    bool constant = lw_is_one_of(name, "0 1 false true");
    uint32_t i = 0;
    if (!constant && (!*name || strchr("0123456789.", *name)))
        return fail_at(p, "expected a name, 0, 1 or `(`");
    while (i < f->count && !lw_equal(f->names[i], name))
        i++;
    if (!constant && i == LW_COUNT(f->names))
        return fail_at(p, lw_format(p->arena, "`%s` is a fifth input, and four is the most", name));
    p->at += strlen(name);
    if (constant)
        return strchr("1t", *name) ? UINT16_MAX : 0;
    f->names[i] = name;
    f->count = LW_MAX(f->count, i + 1);
    return lw_wide_inputs[i];
}

static uint32_t read_conditional(parser *p);

static uint32_t read_operand(parser *p)
{
    uint32_t flips = 0;
    while (accept(p, "~") || accept(p, "!"))
        flips = ~flips;
    if (!accept(p, "("))
        return read_name(p) ^ flips;
    uint32_t value = read_conditional(p);
    return accept(p, ")") ? value ^ flips : fail_at(p, "expected `)`");
}

static uint32_t read_level(parser *p, uint32_t level)
{
    static const char *const operators[][2] = {{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}};
    if (level == LW_COUNT(operators))
        return read_operand(p);
    uint32_t value = read_level(p, level + 1);
    for (;;) {
        const char *token =
            accept(p, operators[level][0]) ? operators[level][0] : operators[level][1];
        if (token != operators[level][0] && (!token || !accept(p, token)))
            return value;
        uint32_t right = read_level(p, level + 1);
        if (*token == '|')
            value |= right;
        else if (*token == '&')
            value &= right;
        else
            value ^= *token == '=' ? ~right : right;
    }
}

static uint32_t read_conditional(parser *p)
{
    if (++p->depth > DEEPEST_NESTING)
        return fail_at(p, "it nests too deeply");
    uint32_t value = read_level(p, 0);
    if (accept(p, "?")) {
        uint32_t then = read_conditional(p),
                 otherwise = accept(p, ":") ? read_conditional(p) : fail_at(p, "expected `:`");
        value = (value & then) | (~value & otherwise);
    }
    p->depth--;
    return value;
}

static bool evaluate(parser p)
{
    p.formula->table = (uint16_t)read_conditional(&p);
    if (p.at[strspn(p.at, " \t\r\n")])
        fail_at(&p, "expected one of & | ^ && || == != ?");
    return p.problem->status == LW_OK;
}

bool lw_formula_parse(lw_arena *arena, const char *text, lw_formula *formula, lw_problem *problem)
{
    *formula = (lw_formula){0};
    parser p = {arena, text, text, formula, problem, 0};
    if (!evaluate(p))
        return false;
    lw_formula usual = {{"a", "b", "c", "d"}, 3, 0};
    for (uint32_t i = 0; i < formula->count; i++) {
        const char *name = formula->names[i];
        if (name[1] || !strchr("abcdABCD", *name))
            return true;
        uint32_t place = (uint32_t)((*name | 0x20) - 'a');
        if (usual.names[place][0] != *name && strchr(text, usual.names[place][0]) && *name < 'a')
            return true; // both `a` and `A`
        usual.names[place] = name;
        usual.count = LW_MAX(usual.count, place + 1);
    }
    *formula = usual;
    return evaluate(p);
}
