// Interval bounds on integers, found on demand by looking back from a use. They draw on the group's
// shape, the counters of counted loops and the comparisons that guard the use.

#include "analysis/ranges.h"

enum {
    MOST_STEPS = 200
};

typedef struct search {
    const lw_facts *facts;
    uint32_t block;
    int left;
} search;

// Wider values are followed only while they stay within 32 bits.
static const lw_range ANY = {INT32_MIN, UINT32_MAX};

static lw_range bound(search *s, uint32_t node);

static lw_range hull(lw_range a, lw_range b)
{
    return (lw_range){LW_MIN(a.low, b.low), LW_MAX(a.high, b.high)};
}

static lw_range as_unsigned(lw_range a)
{
    return a.low >= 0 ? a : (lw_range){0, UINT32_MAX};
}

static lw_range as_signed(lw_range a)
{
    return a.high <= INT32_MAX ? a : (lw_range){INT32_MIN, INT32_MAX};
}

static lw_range product(lw_range a, lw_range b)
{
    double size = (double)LW_MAX(-a.low, a.high) * (double)LW_MAX(-b.low, b.high);
    if (size > 0x1p40)
        return ANY;
    int64_t p[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    return (lw_range){LW_MIN(LW_MIN(p[0], p[1]), LW_MIN(p[2], p[3])),
                      LW_MAX(LW_MAX(p[0], p[1]), LW_MAX(p[2], p[3]))};
}

static int64_t all_bits_up_to(int64_t value)
{
    return value ? (int64_t)(UINT64_MAX >> __builtin_clzll((uint64_t)value)) : 0;
}

static lw_range of_binary(uint32_t opcode, lw_range a, lw_range b)
{
    lw_range ua = as_unsigned(a), ub = as_unsigned(b), sa = as_signed(a), sb = as_signed(b);
    bool shifts = b.low >= 0 && b.high < 32;
    switch (opcode) {
    case LW_OP_IADD:
        return (lw_range){a.low + b.low, a.high + b.high};
    case LW_OP_ISUB:
        return (lw_range){a.low - b.high, a.high - b.low};
    case LW_OP_IMUL:
        return product(a, b);
    case LW_OP_SHL:
        return shifts ? product(a, (lw_range){INT64_C(1) << b.low, INT64_C(1) << b.high}) : ANY;
    case LW_OP_SHR:
        return shifts ? (lw_range){ua.low >> b.high, ua.high >> b.low} : (lw_range){0, ua.high};
    case LW_OP_SAR:
        return shifts && b.low == b.high ? (lw_range){sa.low >> b.low, sa.high >> b.low} : ANY;
    case LW_OP_UDIV:
        return ub.low ? (lw_range){ua.low / ub.high, ua.high / ub.low} : (lw_range){0, ua.high};
    case LW_OP_SDIV:
        return sb.low > 0 && sb.low == sb.high ? (lw_range){sa.low / sb.low, sa.high / sb.low}
                                               : ANY;
    case LW_OP_UREM:
        return (lw_range){0, LW_MAX(LW_MIN(ua.high, ub.high - 1), 0)};
    case LW_OP_SREM:
    case LW_OP_SMOD:
        return sb.low > 0
                   ? (lw_range){opcode == LW_OP_SREM && sa.low < 0 ? 1 - sb.high : 0, sb.high - 1}
                   : ANY;
    case LW_OP_AND:
        return (lw_range){0, LW_MIN(ua.high, ub.high)};
    case LW_OP_OR:
    case LW_OP_XOR:
        return (lw_range){0, all_bits_up_to(LW_MAX(ua.high, ub.high))};
    case LW_OP_UMIN:
        return (lw_range){LW_MIN(ua.low, ub.low), LW_MIN(ua.high, ub.high)};
    case LW_OP_UMAX:
        return (lw_range){LW_MAX(ua.low, ub.low), LW_MAX(ua.high, ub.high)};
    case LW_OP_SMIN:
        return (lw_range){LW_MIN(sa.low, sb.low), LW_MIN(sa.high, sb.high)};
    case LW_OP_SMAX:
        return (lw_range){LW_MAX(sa.low, sb.low), LW_MAX(sa.high, sb.high)};
    default:
        return ANY;
    }
}

// The values that a node takes in every scenario, if they are exact in all.
static bool of_lanes(const search *s, uint32_t node, lw_range *range)
{
    *range = (lw_range){INT64_MAX, INT64_MIN};
    for (uint32_t v = 0; v < s->facts->scenario_count; v++) {
        const lw_lanes *lanes = &s->facts->scenarios[v].lanes;
        const lw_form *form = &lanes->forms[node];
        if (form->modulus || form->uses_spec_default ||
            (s->facts->shape_assumed && form->table != LW_ZERO_TABLE))
            return false;
        for (uint32_t lane = 0; lane < (form->table == LW_ZERO_TABLE ? 1 : lanes->count); lane++) {
            int64_t value = lw_signed((uint64_t)lw_form_at(lanes, form, lane),
                                      lw_node_at(lanes->ssa, node)->width);
            if (form->table == LW_ZERO_TABLE ||
                lw_mask_has(&lw_active_lanes(lanes, s->block)->lanes, lane))
                *range = hull(*range, (lw_range){value, value});
        }
    }
    return range->low <= range->high;
}

static lw_range of_sources(search *s, uint32_t node, uint32_t first)
{
    const lw_ssa *ssa = s->facts->ssa;
    lw_range range = {INT64_MAX, INT64_MIN};
    for (uint32_t i = first; i < lw_node_at(ssa, node)->source_count; i++)
        range = hull(range, bound(s, lw_sources(ssa, node)[i]));
    return range.low <= range.high ? range : ANY;
}

static lw_range of_phi(search *s, uint32_t node)
{
    const lw_ssa *ssa = s->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    if (lw_loop_of(ssa, n->block)->header != n->block)
        return of_sources(s, node, 0);
    // A counter that only rises. The loop's own test bounds it from above.
    lw_range range = {INT64_MAX, INT32_MAX};
    for (uint32_t i = 0; i < n->source_count; i++) {
        uint32_t source = lw_node_root(ssa, lw_sources(ssa, node)[i]);
        if (source < node)
            range.low = LW_MIN(range.low, as_signed(bound(s, source)).low);
        else if (lw_node_at(ssa, source)->opcode != LW_OP_IADD ||
                 lw_node_root(ssa, lw_sources(ssa, source)[0]) != node ||
                 bound(s, lw_sources(ssa, source)[1]).low < 0)
            return ANY;
    }
    return range.low <= range.high ? range : ANY;
}

static lw_range of_node(search *s, uint32_t node)
{
    const lw_ssa *ssa = s->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    const uint32_t *sources = lw_sources(ssa, node);
    uint32_t axis = 0;
    lw_range range = ANY;
    if (of_lanes(s, node, &range))
        return range;
    lw_origin origin = lw_node_origin(ssa, node, &axis);
    if (origin == LW_ORIGIN_GLOBAL_ID || origin == LW_ORIGIN_GROUP_ID)
        return (lw_range){0, INT32_MAX};
    switch (n->opcode) {
    case LW_OP_MOV:
    case LW_OP_MARK:
    case LW_OP_SEXT:
        return bound(s, sources[0]);
    case LW_OP_ZEXT:
        range = as_unsigned(bound(s, sources[0]));
        return (lw_range){
            0, LW_MIN(range.high,
                      (int64_t)lw_truncate(UINT32_MAX, lw_node_at(ssa, sources[0])->width))};
    case LW_OP_SELECT:
    case LW_OP_PICK:
        return of_sources(s, node, 1);
    case LW_OP_PHI:
        return of_phi(s, node);
    case LW_OP_POPC:
        return (lw_range){0, lw_node_at(ssa, sources[0])->width};
    case LW_OP_UBFE:
        range = bound(s, sources[2]);
        return range.low >= 0 && range.high < 32 ? (lw_range){0, (INT64_C(1) << range.high) - 1}
                                                 : ANY;
    default:
        if (!lw_opcodes[n->opcode].alu || n->source_count != 2)
            return ANY;
        range = bound(s, sources[0]);
        return of_binary(n->opcode, range, bound(s, sources[1]));
    }
}

static lw_range guarded(search *s, uint32_t node, lw_range range)
{
    const lw_ssa *ssa = s->facts->ssa;
    LW_EACH_CONDITION (c, s->facts->conditions[s->block]) {
        uint32_t opcode = lw_node_at(ssa, c->node)->opcode;
        if (!lw_is_integer_ordering(opcode))
            continue;
        // Read as `low < high` or `low <= high`.
        uint32_t low = lw_sources(ssa, c->node)[!c->bits],
                 high = lw_sources(ssa, c->node)[c->bits != 0];
        int64_t gap = (opcode == LW_OP_ULT || opcode == LW_OP_SLT) == (c->bits != 0);
        lw_range (*as)(lw_range) =
            opcode == LW_OP_ULT || opcode == LW_OP_ULE ? as_unsigned : as_signed;
        lw_range narrowed = as(range);
        if (lw_node_at(ssa, low)->number == lw_node_at(ssa, node)->number) {
            int64_t limit = as(bound(s, high)).high - gap;
            narrowed.high = LW_MIN(narrowed.high, limit);
        } else if (lw_node_at(ssa, high)->number == lw_node_at(ssa, node)->number) {
            int64_t limit = as(bound(s, low)).low + gap;
            narrowed.low = LW_MAX(narrowed.low, limit);
        }
        if (narrowed.low <= narrowed.high && narrowed.high - narrowed.low < range.high - range.low)
            range = narrowed;
    }
    return range;
}

static lw_range bound(search *s, uint32_t node)
{
    const lw_node *n = lw_node_at(s->facts->ssa, node);
    if (n->opcode != LW_OP_CONST && --s->left < 0)
        return ANY;
    lw_range range = of_node(s, node);
    bool wraps =
        n->width < 32 && (range.low < 0 || range.high > (int64_t)lw_truncate(UINT32_MAX, n->width));
    if (range.low < ANY.low || range.high > ANY.high || wraps)
        range = ANY;
    return range.low == range.high ? range : guarded(s, node, range);
}

lw_range lw_range_at(const lw_facts *facts, uint32_t node, uint32_t block)
{
    search s = {facts, block, MOST_STEPS};
    return bound(&s, node);
}
