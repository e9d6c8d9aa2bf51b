// When each thread takes 8 elements, the last few of an array are left to the thread for which
// `first < n` and `first + 8 > n`. Those two tests confine `first` to a window of 7 values. If the
// lanes' values are further apart than that, only one lane gets there, whatever `n` is. The one
// unsigned test `n - first < 8` makes a window too.

#include "analysis/tails.h"

#include "base/integer.h"

enum {
    MOST_TERMS = 12,
    DEEPEST_TERM = 6,
    WIDEST_WINDOW = 1 << 20,
};

// A condition that holds, read as `low < high` or `low <= high`.
typedef struct inequality {
    uint32_t low, high;
    bool strict;
    bool from_zero; // `low` is unsigned, and so cannot be negative
} inequality;

// A constant plus multiples of values that are not sums themselves.
typedef struct sum {
    uint64_t constant, factors[MOST_TERMS];
    uint32_t terms[MOST_TERMS], count; // value numbers
    bool too_long;
} sum;

static bool is_unsigned(uint32_t opcode)
{
    return opcode == LW_OP_ULT || opcode == LW_OP_ULE;
}

// Machine code compares 64 bits as the high words or, where those are equal, the low ones. Within a
// narrow window the low words tell the lanes apart, so they stand for the whole.
static bool read_inequality(const lw_ssa *ssa, const lw_condition *c, inequality *result)
{
    uint32_t compare = c->node, upper = compare;
    const uint32_t *parts = lw_sources(ssa, compare);
    if (lw_node_at(ssa, compare)->opcode == LW_OP_SELECT && lw_is_machine_code(ssa) &&
        lw_node_at(ssa, parts[0])->opcode == LW_OP_IEQ) {
        compare = lw_node_root(ssa, parts[1]);
        upper = lw_node_root(ssa, parts[2]);
    }
    uint32_t opcode = lw_node_at(ssa, compare)->opcode;
    if (!lw_is_integer_ordering(opcode) || !lw_is_integer_ordering(lw_node_at(ssa, upper)->opcode))
        return false;
    uint64_t upper_bound = 1;
    bool holds = c->bits;
    lw_node_constant(ssa, lw_sources(ssa, upper)[holds], &upper_bound);
    *result = (inequality){.low = lw_sources(ssa, compare)[!holds],
                           .high = lw_sources(ssa, compare)[holds],
                           .strict = (opcode == LW_OP_ULT || opcode == LW_OP_SLT) == holds,
                           .from_zero = is_unsigned(lw_node_at(ssa, upper)->opcode) &&
                                        (upper == compare || !upper_bound)};
    return true;
}

// Whether `node | bits` is `node + bits`, which is how compilers add to an aligned value.
static bool has_room_for(const lw_lanes *lanes, uint32_t node, uint64_t bits)
{
    const lw_form *form = &lanes->forms[node];
    uint64_t used = (uint64_t)form->base | form->modulus | lanes->tables.items[form->table].divisor;
    return bits < (used & (0 - used));
}

static void add_term(sum *s, uint32_t number, uint64_t factor)
{
    uint32_t i = 0;
    while (i < s->count && s->terms[i] != number)
        i++;
    s->too_long |= i == MOST_TERMS;
    if (s->too_long)
        return;
    s->count += i == s->count;
    s->terms[i] = number;
    s->factors[i] += factor;
}

static void add(const lw_lanes *lanes, sum *s, uint32_t node, uint64_t factor, int depth)
{
    const lw_ssa *ssa = lanes->ssa;
    const lw_node *n = lw_node_at(ssa, node = lw_node_root(ssa, node));
    const uint32_t *sources = lw_sources(ssa, node);
    uint32_t opcode = depth ? n->opcode : LW_OPCODE_COUNT;
    uint64_t right = 0;
    bool by_constant = n->source_count == 2 && lw_node_constant(ssa, sources[1], &right);
    if (n->opcode == LW_OP_CONST) {
        s->constant += factor * n->bits;
    } else if (opcode == LW_OP_IADD || opcode == LW_OP_ISUB ||
               (opcode == LW_OP_OR && by_constant && has_room_for(lanes, sources[0], right))) {
        add(lanes, s, sources[0], factor, depth - 1);
        add(lanes, s, sources[1], opcode == LW_OP_ISUB ? 0 - factor : factor, depth - 1);
    } else if (opcode == LW_OP_NOT) {
        s->constant -= factor;
        add(lanes, s, sources[0], 0 - factor, depth - 1);
    } else if (opcode == LW_OP_IMUL && by_constant) {
        add(lanes, s, sources[0], factor * right, depth - 1);
    } else if (opcode == LW_OP_SHL && by_constant && right < n->width) {
        add(lanes, s, sources[0], factor << right, depth - 1);
    } else {
        add_term(s, n->number, factor);
    }
}

// Adds the amount by which `low` could rise before the inequality fails.
static void add_slack(const lw_lanes *lanes, sum *s, const inequality *test)
{
    add(lanes, s, test->high, 1, DEEPEST_TERM);
    add(lanes, s, test->low, UINT64_MAX, DEEPEST_TERM);
    s->constant -= test->strict;
}

// The sum's value if its terms cancel, or else UINT64_MAX.
static uint64_t value_of(const sum *s, uint32_t width)
{
    for (uint32_t i = 0; i < s->count; i++)
        if (lw_truncate(s->factors[i], width))
            return UINT64_MAX;
    return s->too_long ? UINT64_MAX : lw_truncate(s->constant, width);
}

// The most slack that `test` can have, given the other conditions that hold with it. Two slacks
// that add up to a constant bound each other, since neither is negative.
static uint64_t most_slack(const lw_lanes *lanes, const inequality *test, const lw_condition *all)
{
    const lw_ssa *ssa = lanes->ssa;
    uint32_t width = lw_node_at(ssa, test->low)->width;
    uint64_t most = UINT64_MAX, bound = 0;
    if (test->from_zero && lw_node_constant(ssa, test->high, &bound))
        most = bound - test->strict;
    sum own = {0};
    add_slack(lanes, &own, test);
    LW_EACH_CONDITION (c, all) {
        inequality other;
        if (!read_inequality(ssa, c, &other) || lw_node_at(ssa, other.low)->width != width)
            continue;
        sum both = own;
        add_slack(lanes, &both, &other);
        most = LW_MIN(most, value_of(&both, width));
    }
    return most;
}

// Whether a value's table gives the exact distances between the lanes of a wave.
static bool has_known_distances(const lw_scenario *scenario, uint32_t node)
{
    return lw_verdict_of(scenario->residuals[node], LW_WAVE) == LW_UNIFORM &&
           !scenario->lanes.forms[node].uses_spec_default;
}

static bool admits_one_lane(const lw_scenario *scenario, const inequality *test, uint32_t block)
{
    const lw_lanes *lanes = &scenario->lanes;
    const lw_form *low = &lanes->forms[test->low], *high = &lanes->forms[test->high];
    if (low->table == high->table || (!low->modulus && !high->modulus) ||
        !has_known_distances(scenario, test->low) || !has_known_distances(scenario, test->high))
        return false;
    uint64_t window = most_slack(lanes, test, scenario->conditions[block]);
    if (window > WIDEST_WINDOW)
        return false;
    const lw_mask *active = &lw_active_lanes(lanes, block)->lanes;
    uint32_t width = lw_node_at(lanes->ssa, test->low)->width;
    uint64_t slacks[LW_MOST_LANES];
    for (uint32_t lane = 0; lane < lanes->count; lane++) {
        slacks[lane] =
            (uint64_t)lw_form_at(lanes, high, lane) - (uint64_t)lw_form_at(lanes, low, lane);
        for (uint32_t other = lane - lane % lanes->wave; other < lane; other++)
            if (lw_mask_has(active, lane) && lw_mask_has(active, other) &&
                lw_magnitude(lw_signed(slacks[lane] - slacks[other], width)) <= window)
                return false;
    }
    return true;
}

// Whether a condition that first holds in the block closes such a window, in every scenario.
static bool starts_tail(const lw_facts *facts, uint32_t block)
{
    for (const lw_condition *c = facts->conditions[block]; c && c->block == block;
         c = c->previous) {
        inequality test;
        bool alone = read_inequality(facts->ssa, c, &test);
        for (uint32_t i = 0; alone && i < facts->scenario_count; i++)
            alone = admits_one_lane(&facts->scenarios[i], &test, block);
        if (alone)
            return true;
    }
    return false;
}

void lw_find_tails(lw_facts *facts)
{
    const lw_ssa *ssa = facts->ssa;
    bool *in_tail = LW_NEW(ssa->arena, bool, ssa->blocks.count);
    uint32_t *starts = LW_NEW(ssa->arena, uint32_t, ssa->blocks.count); // by block of a tail
    for (uint32_t i = 1; i < ssa->tree.order.count; i++) {
        uint32_t block = ssa->tree.order.items[i], above = ssa->tree.parent[block];
        // Lanes that were alone in different iterations meet after the loop.
        bool inherits = in_tail[above] && lw_loop_contains(lw_loop_of(ssa, starts[above]), block);
        starts[block] = inherits ? starts[above] : block;
        in_tail[block] = inherits || starts_tail(facts, block);
    }
    facts->in_tail = in_tail;
}
