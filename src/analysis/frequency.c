// A block's frequency is the product of three things: the trips of the loops around it, the odds
// that the branches above it lead to it, and the share of a group's waves that have a lane in it.
// The odds are propagated as in Wu and Larus, "Static Branch Frequency and Program Profile
// Analysis".
//
// Trips come from running a loop's counters for the first thread of the first group, with a
// stand-in for each size that is not known. That tells a loop over a whole row from one that stages
// a tile.

#include "analysis/frequency.h"

#include "analysis/trip_counts.h"

#include <math.h>

enum {
    STAND_IN = 1027,      // it leaves a remainder for the loop that follows an unrolled one
    MOST_TRIPS = 2048,    // trips that are run; a longer loop counts as this long
    GUESSED_TRIPS = 8,    // of a loop that the data ends
    FEWEST_STOOD_IN = 4,  // two unknown bounds get one stand-in, which would make no trips at all
    MOST_LOOP_NODES = 48, // nodes that a loop's test may depend on within the loop
    MOST_STEPS = 8 * 1000 * 1000, // nodes that are evaluated for all of an entry point's loops
};

// A size may as well be a filter's width as a row's length, so trips that rest on the stand-in are
// raised to this power: 1027 become 64, and 32 become 8.
static const double STAND_IN_DAMPING = 0.6;
// The share of the waves that run a tail. It is one wave for each row, or for the whole grid.
static const double TAIL_SHARE = 1.0 / 256;
static const double MOST_RUNS = 1e100;

// A scale from the best to the worst. A node is known only as well as the worst of its sources.
typedef enum certainty {
    EXACT,
    STOOD_IN,
    UNKNOWN
} certainty;

typedef struct typical_value {
    uint64_t bits;
    certainty certainty;
} typical_value;

typedef struct estimator {
    lw_arena *arena;
    lw_facts *facts;
    const lw_lanes *lanes;
    typical_value *values; // by node; in a loop, that of its first iteration
    uint64_t steps;        // nodes evaluated so far
    double damping;        // 0 makes a loop whose trips are not known count as one trip
} estimator;

static typical_value compute(const estimator *e, uint32_t node)
{
    const lw_ssa *ssa = e->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    const uint32_t *sources = lw_sources(ssa, node);
    uint64_t bits[3] = {0};
    typical_value result = {0};
    for (uint32_t i = 0; i < n->source_count; i++) {
        bits[i] = e->values[sources[i]].bits;
        result.certainty = LW_MAX(result.certainty, e->values[sources[i]].certainty);
    }
    if (result.certainty != UNKNOWN &&
        !lw_evaluate(n->opcode, n->width, lw_node_at(ssa, sources[0])->width, bits, &result.bits))
        result.certainty = UNKNOWN;
    return result;
}

static typical_value first_value(const estimator *e, uint32_t node)
{
    const lw_ssa *ssa = e->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    const lw_form *form = &e->lanes->forms[node];
    if (form->evaluated && !form->modulus && n->width)
        return (typical_value){lw_truncate((uint64_t)form->base, n->width), EXACT};
    if (lw_opcodes[n->opcode].alu)
        return compute(e, node);
    if ((n->opcode == LW_OP_PHI || n->opcode == LW_OP_LEAVE) && n->source_count) {
        uint32_t source = lw_sources(ssa, node)[0];
        for (uint32_t i = 1; source >= node && i < n->source_count; i++)
            source = lw_sources(ssa, node)[i];
        if (source < node)
            return (typical_value){e->values[source].bits,
                                   LW_MAX(e->values[source].certainty, STOOD_IN)};
    }
    uint32_t axis = 0, load = lw_node_load(ssa, node, &(uint32_t){0});
    lw_origin origin = lw_node_origin(ssa, node, &axis);
    if (origin == LW_ORIGIN_GRID_SIZE && axis < 3 && e->facts->grid[axis])
        return (typical_value){e->facts->grid[axis], EXACT};
    if (origin == LW_ORIGIN_GROUP_ID || origin == LW_ORIGIN_GLOBAL_ID)
        return (typical_value){0, EXACT};
    if (origin == LW_ORIGIN_GRID_SIZE ||
        (load != LW_NONE && lw_node_space(ssa, load) == LW_SPACE_CONSTANT))
        return (typical_value){lw_truncate(STAND_IN, n->width), STOOD_IN};
    return (typical_value){0, UNKNOWN};
}

static int compare_ids(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

// The nodes of the loop that `test` depends on, in order. Returns an empty list if they are not all
// arithmetic and counters.
static lw_ids find_slice(const estimator *e, const lw_loop *loop, uint32_t test)
{
    const lw_ssa *ssa = e->facts->ssa;
    lw_ids slice = {0};
    lw_facts_begin_walk(e->facts);
    lw_facts_visit(e->facts, test);
    LW_PUSH(e->arena, slice, test);
    for (uint32_t i = 0; i < slice.count; i++) {
        const lw_node *n = lw_node_at(ssa, slice.items[i]);
        bool is_counter = n->opcode == LW_OP_PHI && n->block == loop->header;
        if (e->values[slice.items[i]].certainty == UNKNOWN || slice.count > MOST_LOOP_NODES ||
            (n->opcode == LW_OP_PHI && !is_counter))
            return (lw_ids){0};
        for (uint32_t k = 0; (is_counter || lw_opcodes[n->opcode].alu) && k < n->source_count;
             k++) {
            uint32_t source = lw_sources(ssa, slice.items[i])[k];
            if (lw_loop_contains(loop, lw_node_at(ssa, source)->block) &&
                lw_facts_visit(e->facts, source))
                LW_PUSH(e->arena, slice, source);
        }
    }
    lw_sort(slice.items, slice.count, sizeof *slice.items, compare_ids);
    return slice;
}

// Gives the slice its values for an iteration, in which each counter takes its source `from`.
static void iterate(estimator *e, const lw_ids *slice, uint32_t from)
{
    const lw_ssa *ssa = e->facts->ssa;
    typical_value counters[MOST_LOOP_NODES + 1];
    for (uint32_t i = 0; i < slice->count; i++)
        counters[i] = lw_node_at(ssa, slice->items[i])->opcode == LW_OP_PHI
                          ? e->values[lw_sources(ssa, slice->items[i])[from]]
                          : e->values[slice->items[i]];
    for (uint32_t i = 0; i < slice->count; i++)
        e->values[slice->items[i]] = lw_opcodes[lw_node_at(ssa, slice->items[i])->opcode].alu
                                         ? compute(e, slice->items[i])
                                         : counters[i];
    e->steps += slice->count;
}

static bool is_exit(const lw_ssa *ssa, uint32_t block)
{
    const lw_ids *successors = &lw_block_at(ssa, block)->successors;
    for (uint32_t i = 0; lw_block_at(ssa, block)->loop && i < successors->count; i++)
        if (lw_leaves_loop(ssa, lw_loop_of(ssa, block), successors->items[i]))
            return true;
    return false;
}

// The trips after which the test in `block` ends the loop, or 0 if that is unknown.
static double trips_by_test(estimator *e, const lw_loop *loop, uint32_t block, uint32_t back)
{
    const lw_ssa *ssa = e->facts->ssa;
    uint32_t test = lw_block_condition(ssa, block), trips = 1;
    lw_ids slice = find_slice(e, loop, test);
    if (!slice.count || e->steps > MOST_STEPS)
        return 0;
    typical_value before[MOST_LOOP_NODES + 1];
    for (uint32_t i = 0; i < slice.count; i++)
        before[i] = e->values[slice.items[i]];
    iterate(e, &slice, !back);
    for (; trips < MOST_TRIPS &&
           !lw_leaves_loop(ssa, loop, lw_block_target(ssa, block, e->values[test].bits));
         trips++)
        iterate(e, &slice, back);
    certainty known = e->values[test].certainty;
    for (uint32_t i = 0; i < slice.count; i++)
        e->values[slice.items[i]] = before[i];

    // A test at the top runs once more than the body.
    if (trips > 1 && !lw_is_machine_code(ssa))
        trips -= block != lw_block_at(ssa, loop->header)->predecessors.items[back];
    if (known == EXACT)
        return trips;
    // The stand-in has sent a loop that never ends down a path that is not for it.
    if (known == UNKNOWN || trips >= MOST_TRIPS - 1 || e->damping <= 0)
        return 0;
    return LW_MAX(pow(trips, e->damping), FEWEST_STOOD_IN);
}

static double estimate_trips(estimator *e, uint32_t id)
{
    const lw_ssa *ssa = e->facts->ssa;
    const lw_loop *loop = &ssa->loops.items[id];
    const lw_ids *entries = &lw_block_at(ssa, loop->header)->predecessors;
    if (e->facts->counted[id].trips)
        return e->facts->counted[id].trips;
    double guess = e->damping > 0 ? GUESSED_TRIPS : 1;
    if (loop->irreducible || entries->count != 2)
        return guess;
    uint32_t back = entries->items[1] >= loop->header;
    double least = 0;
    for (uint32_t b = entries->items[back]; b != LW_NONE && b >= loop->header;
         b = ssa->tree.parent[b]) {
        bool tests = lw_block_at(ssa, b)->loop == id && lw_block_condition(ssa, b) != LW_NONE &&
                     is_exit(ssa, b);
        double trips = tests ? trips_by_test(e, loop, b, back) : 0;
        if (trips > 0 && (least <= 0 || trips < least))
            least = trips;
    }
    return least > 0 ? least : guess;
}

// Whether going to `next` only skips the other paths of the branch in `block`.
static bool skips(const lw_facts *facts, uint32_t block, uint32_t next)
{
    const lw_ssa_block *b = lw_block_at(facts->ssa, next);
    return next == facts->post.parent[block] || b->predecessors.count > 1 ||
           (b->end - b->first <= 2 && b->successors.count <= 1);
}

// The odds that a wave which runs `block` goes on to `next`. A wave can take every path of a
// divergent branch, and a uniform `if` with no `else` is usually a guard that lets it through.
static double odds(const estimator *e, uint32_t block, uint32_t next)
{
    const lw_ssa *ssa = e->facts->ssa;
    const lw_ids *successors = &lw_block_at(ssa, block)->successors;
    uint32_t condition = lw_block_condition(ssa, block), paths = 0;
    if (condition == LW_NONE || is_exit(ssa, block) ||
        e->lanes->block_masks[next] != e->lanes->block_masks[block])
        return 1;
    if (lw_verdict_at(e->facts, condition, block, LW_WAVE) != LW_UNIFORM)
        return 1;
    if (successors->count > 2)
        return 1.0 / successors->count;
    for (uint32_t i = 0; i < successors->count; i++)
        paths += !skips(e->facts, block, successors->items[i]);
    return 1.0 / LW_MAX(paths, 1);
}

// The share of a group's waves that have a lane in the mask.
static double share_of_waves(const lw_lanes *lanes, const lw_mask *mask)
{
    uint32_t waves = 0, active = 0;
    for (uint32_t first = 0; first < lanes->count; first += lanes->wave, waves++) {
        bool any = false;
        for (uint32_t lane = first; !any && lane < LW_MIN(first + lanes->wave, lanes->count);
             lane++)
            any = lw_mask_has(mask, lane);
        active += any;
    }
    // Another scenario may reach what this one does not, so at least one wave is counted.
    return (double)LW_MAX(active, 1) / LW_MAX(waves, 1);
}

static double *find_frequencies(lw_arena *arena, lw_facts *facts, double damping)
{
    const lw_ssa *ssa = facts->ssa;
    const lw_lanes *lanes = &facts->scenarios[0].lanes;
    estimator e = {arena, facts, lanes, LW_NEW(arena, typical_value, ssa->nodes.count), 0, damping};
    for (uint32_t node = 0; ssa->loops.count > 1 && node < ssa->nodes.count; node++)
        e.values[node] = first_value(&e, node);

    double *runs = LW_NEW(arena, double, ssa->loops.count),
           *waves = LW_NEW(arena, double, lanes->masks.count),
           *reach = LW_NEW(arena, double, ssa->blocks.count),
           *frequencies = LW_NEW(arena, double, ssa->blocks.count);
    runs[0] = reach[0] = 1;
    for (uint32_t i = 1; i < ssa->loops.count; i++) {
        double product = runs[ssa->loops.items[i].parent] * estimate_trips(&e, i);
        runs[i] = LW_MIN(product, MOST_RUNS);
    }
    for (uint32_t i = 0; i < lanes->masks.count; i++)
        waves[i] = share_of_waves(lanes, &lanes->masks.items[i].lanes);
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        const lw_ssa_block *block = lw_block_at(ssa, b);
        if (ssa->tree.parent[b] != LW_NONE)
            reach[b] = LW_MIN(reach[b], reach[ssa->tree.parent[b]]);
        for (uint32_t i = 0; i < block->successors.count; i++)
            if (block->successors.items[i] > b)
                reach[block->successors.items[i]] +=
                    reach[b] * odds(&e, b, block->successors.items[i]);
        double share = facts->in_tail[b] ? TAIL_SHARE : waves[lanes->block_masks[b]];
        if (lw_block_runs(facts, b))
            frequencies[b] = reach[b] * runs[block->loop] * share;
    }
    return frequencies;
}

double *lw_estimate_frequencies(lw_arena *arena, lw_facts *facts)
{
    return find_frequencies(arena, facts, STAND_IN_DAMPING);
}

double *lw_known_frequencies(lw_arena *arena, lw_facts *facts)
{
    return find_frequencies(arena, facts, 0);
}

double *lw_frequencies_for_large_sizes(lw_arena *arena, lw_facts *facts)
{
    return find_frequencies(arena, facts, 1);
}
