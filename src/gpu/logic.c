// From a table to an expression. One input is taken off at a time, by what the function is with
// that input at 0 and at 1 (Shannon's cofactors), and the shortest result is kept.

#include "gpu/logic.h"

uint8_t lw_logic_fix(uint8_t table, uint32_t input, bool value)
{
    uint32_t distance = 4U >> input, ones = lw_logic_inputs[input];
    uint32_t half = value ? (table & ones) >> distance : table & ~ones;
    return (uint8_t)(half | half << distance);
}

uint8_t lw_logic_invert(uint8_t table, uint32_t input)
{
    uint8_t ones = lw_logic_inputs[input];
    return (uint8_t)((lw_logic_fix(table, input, false) & ones) |
                     (lw_logic_fix(table, input, true) & ~ones));
}

static bool is_leaf(lw_term term)
{
    return term.kind == LW_TERM_CONSTANT || term.kind == LW_TERM_INPUT;
}

static lw_logic leaf(lw_term_kind kind, uint32_t value)
{
    return (lw_logic){{{(uint8_t)kind, (uint8_t)value, 0}}, 1};
}

static lw_logic negated(lw_logic logic)
{
    logic.terms[logic.count] = (lw_term){LW_TERM_NOT, (uint8_t)(logic.count - 1), 0};
    logic.count++;
    return logic;
}

// The sides go in the order of their first inputs.
static lw_logic joined(lw_term_kind kind, lw_logic left, lw_logic right)
{
    if (left.terms[0].left > right.terms[0].left)
        return joined(kind, right, left);
    uint8_t base = left.count;
    for (uint32_t i = 0; i < right.count; i++) {
        lw_term term = right.terms[i];
        if (!is_leaf(term))
            term = (lw_term){term.kind, (uint8_t)(term.left + base), (uint8_t)(term.right + base)};
        left.terms[left.count++] = term;
    }
    left.terms[left.count] =
        (lw_term){(uint8_t)kind, (uint8_t)(base - 1), (uint8_t)(left.count - 1)};
    left.count++;
    return left;
}

static void keep_shorter(lw_logic *best, lw_logic other)
{
    if (!best->count || other.count < best->count)
        *best = other;
}

// An expression in which `input` appears once, or an empty one.
static lw_logic peeled(uint32_t input, uint8_t off, uint8_t on)
{
    lw_logic x = leaf(LW_TERM_INPUT, input), best = {0};
    if (on == 0xff && !off)
        return x;
    if (off == 0xff && !on)
        return negated(x);
    if (!off || !on)
        return joined(LW_TERM_AND, on ? x : negated(x), lw_logic_of(on | off));
    if (off == 0xff || on == 0xff)
        return joined(LW_TERM_OR, on == 0xff ? x : negated(x), lw_logic_of(on & off));
    if ((on ^ off) == 0xff) {
        best = negated(joined(LW_TERM_XOR, x, lw_logic_of(on)));
        keep_shorter(&best, joined(LW_TERM_XOR, x, lw_logic_of(off)));
    }
    return best;
}

static lw_logic expanded(uint32_t input, uint8_t off, uint8_t on)
{
    lw_logic x = leaf(LW_TERM_INPUT, input), sides[] = {lw_logic_of(off), lw_logic_of(on)};
    // A side that the other contains needs no condition.
    if (off & ~on)
        sides[0] = joined(LW_TERM_AND, negated(x), sides[0]);
    if (on & ~off)
        sides[1] = joined(LW_TERM_AND, x, sides[1]);
    return joined(LW_TERM_OR, sides[1], sides[0]);
}

lw_logic lw_logic_of(uint8_t table)
{
    if (!table || table == 0xff)
        return leaf(LW_TERM_CONSTANT, table & 1);
    lw_logic best = {0};
    for (uint32_t pass = 0; pass < 2 && !best.count; pass++) {
        for (uint32_t input = 0; input < 3; input++) {
            uint8_t off = lw_logic_fix(table, input, false), on = lw_logic_fix(table, input, true);
            lw_logic found = off == on ? (lw_logic){0} : (pass ? expanded : peeled)(input, off, on);
            if (found.count)
                keep_shorter(&best, found);
        }
    }
    return best;
}

typedef struct printer {
    lw_text *out;
    const lw_logic *logic;
    const char *const *names;
    bool predicates;
} printer;

// Mixed operators always get brackets, since few readers know how C ranks them.
static void print_term(const printer *p, uint32_t id, uint32_t outer)
{
    // Each operator for bits, and then for predicates
    static const char *const signs[][2] = {[LW_TERM_NOT] = {"~", "!"},
                                           [LW_TERM_AND] = {" & ", " && "},
                                           [LW_TERM_XOR] = {" ^ ", " ^ "},
                                           [LW_TERM_OR] = {" | ", " || "}};
    static const char *const constants[2][2] = {{"0", "~0"}, {"false", "true"}};
    lw_term term = p->logic->terms[id];
    if (is_leaf(term)) {
        lw_text_put(p->out, term.kind == LW_TERM_INPUT ? p->names[term.left]
                                                       : constants[p->predicates][term.left]);
        return;
    }
    bool bracketed = term.kind != LW_TERM_NOT && term.kind != outer;
    lw_text_put(p->out, bracketed ? "(" : "");
    if (term.kind != LW_TERM_NOT)
        print_term(p, term.left, term.kind);
    lw_text_put(p->out, signs[term.kind][p->predicates]);
    print_term(p, term.kind == LW_TERM_NOT ? term.left : term.right, term.kind);
    lw_text_put(p->out, bracketed ? ")" : "");
}

void lw_logic_print(lw_text *out, const lw_logic *logic, const char *const names[3],
                    bool predicates)
{
    uint32_t last = logic->count - 1U;
    print_term(&(printer){out, logic, names, predicates}, last, logic->terms[last].kind);
}
