// Evaluates a boolean expression on the inputs' patterns, by precedence climbing.

#include "calculators/lop3.h"

#include <string.h>

enum {
    DEEPEST = 200
};

static const char LETTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789.";

typedef struct parser {
    lw_arena *arena;
    const char *text, *at;
    lw_formula *formula;
    lw_problem *problem;
    uint32_t depth;
} parser;

static uint32_t wrong(parser *p, const char *what)
{
    lw_problem_set(p->problem, LW_BAD_USAGE, "at character %zu of the expression: %s",
                   (size_t)(p->at - p->text) + 1, what);
    p->at += strlen(p->at);
    return 0;
}

static bool take(parser *p, const char *sign)
{
    p->at += strspn(p->at, " \t\r\n");
    // `&` is not the start of `&&`.
    if (!lw_starts_with(p->at, sign) || (strchr("&|", *sign) && p->at[strlen(sign)] == *sign))
        return false;
    p->at += strlen(sign);
    return true;
}

static uint32_t read_name(parser *p)
{
    const char *name = lw_strndup(p->arena, p->at, strspn(p->at, LETTERS));
    lw_formula *f = p->formula;
    bool constant = lw_is_one_of(name, "0 1 false true");
    uint32_t i = 0;
    if (!constant && (!*name || strchr("0123456789.", *name)))
        return wrong(p, "expected a name, 0, 1 or `(`");
    while (i < f->count && !lw_equal(f->names[i], name))
        i++;
    if (!constant && i == LW_COUNT(f->names))
        return wrong(p, lw_format(p->arena, "`%s` is a fifth input, and four is the most", name));
    p->at += strlen(name);
    if (constant)
        return strchr("1t", *name) ? UINT16_MAX : 0;
    f->names[i] = name;
    f->count = LW_MAX(f->count, i + 1);
    return lw_wide_inputs[i];
}

static uint32_t read_choice(parser *p);

static uint32_t read_operand(parser *p)
{
    uint32_t flips = 0;
    while (take(p, "~") || take(p, "!"))
        flips = ~flips;
    if (!take(p, "("))
        return read_name(p) ^ flips;
    uint32_t value = read_choice(p);
    return take(p, ")") ? value ^ flips : wrong(p, "expected `)`");
}

static uint32_t read_level(parser *p, uint32_t level)
{
    static const char *const signs[][2] = {{"||"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!="}};
    if (level == LW_COUNT(signs))
        return read_operand(p);
    uint32_t value = read_level(p, level + 1);
    for (;;) {
        const char *sign = take(p, signs[level][0]) ? signs[level][0] : signs[level][1];
        if (sign != signs[level][0] && (!sign || !take(p, sign)))
            return value;
        uint32_t right = read_level(p, level + 1);
        value = *sign == '|' ? value | right : *sign == '&' ? value & right : value ^ right;
        value = *sign == '=' ? ~value : value;
    }
}

static uint32_t read_choice(parser *p)
{
    if (++p->depth > DEEPEST)
        return wrong(p, "it nests too deeply");
    uint32_t value = read_level(p, 0);
    if (take(p, "?")) {
        uint32_t then = read_choice(p),
                 otherwise = take(p, ":") ? read_choice(p) : wrong(p, "expected `:`");
        value = (value & then) | (~value & otherwise);
    }
    p->depth--;
    return value;
}

static bool evaluate(parser p)
{
    p.formula->table = (uint16_t)read_choice(&p);
    if (p.at[strspn(p.at, " \t\r\n")])
        wrong(&p, "expected one of & | ^ && || == != ?");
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
