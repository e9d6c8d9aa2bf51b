// Divergence flows three ways: from sources to results, from a branch to the phis where its paths
// meet (sync.c), and out of a loop that lanes leave at different times. This follows Rosemann, Moll
// and Hack, "An Abstract Interpretation for SPMD Divergence on Reducible Control Flow Graphs".
//
// Everything starts uniform and only gets worse, so sweeping the nodes in order reaches a fixed
// point. Memory is taken to be free of races: lanes that read one address get one value.

#include "analysis/uniformity.h"

#include "analysis/sync.h"
#include "analysis/worklist.h"

// A branch's condition can show that a value is uniform, and so that others which were computed
// from it before the branch are too. This is the most operations that such an inference goes
// through.
enum {
    MOST_INFERENCE_DEPTH = 5
};

enum {
    QUAD = 1 << LW_QUAD,
    WAVE = 1 << LW_WAVE,
    GROUP = 1 << LW_GROUP,
    DRAW = 1 << LW_DRAW
};

static const lw_verdicts origin_verdicts[LW_ORIGIN_COUNT] = {
#define U 0x00
#define P 0x01
#define D 0x11
#define LW_ORIGIN(name, text, quad, wave, group, draw, description)                                \
    (quad) | (wave) << 1 | (group) << 2 | (draw) << 3,
#include "ir/origins.def"
#undef U
#undef P
#undef D
};

static lw_verdicts only(lw_verdicts verdicts, uint32_t scopes)
{
    return verdicts & lw_divergent_in(scopes);
}

static lw_verdicts without(lw_verdicts verdicts, uint32_t scopes)
{
    return only(verdicts, LW_ALL_SCOPES & ~scopes);
}

static bool may_be_private(const lw_ssa *ssa, uint32_t load)
{
    lw_space space = lw_node_space(ssa, load);
    for (uint32_t i = 0; space == LW_SPACE_GENERIC && i < ssa->module->objects.count; i++)
        if (ssa->module->objects.items[i].space == LW_SPACE_PRIVATE &&
            !(ssa->module->objects.items[i].flags & LW_INTERNAL))
            return true;
    return lw_space_is_private(space);
}

static lw_verdicts loaded_verdicts(const lw_scenario *scenario, uint32_t node)
{
    const lw_ssa *ssa = scenario->lanes.ssa;
    uint32_t byte = 0, component = 0, load = lw_node_load(ssa, node, &byte);
    if (load == LW_NONE)
        return 0;
    // A private variable is still in memory only if we lost track of the pointer to it.
    if (may_be_private(ssa, load))
        return LW_ALL_SCOPES;
    lw_origin origin = lw_node_origin(ssa, node, &component);
    const lw_form *form = &scenario->lanes.forms[node];
    bool is_id = lw_origin_is_thread_id(origin);
    if (is_id && (component > 2 || (form->modulus && !lw_stage_has_groups(ssa->entry->stage))))
        return LW_ALL_SCOPES;
    lw_verdicts verdicts = origin_verdicts[origin];
    if (scenario->mixes_instances && origin != LW_ORIGIN_VIEW &&
        lw_verdict_of(verdicts, LW_DRAW) == LW_DIVERGENT)
        verdicts |= lw_divergent_in(verdicts & WAVE);
    return verdicts | (lw_node_is_pure(ssa, load) ? 0 : DRAW);
}

// The part of lw_own_verdicts that is not in the node's table.
static lw_verdicts own_residual(const lw_scenario *scenario, uint32_t node)
{
    const lw_node *n = lw_node_at(scenario->lanes.ssa, node);
    if (n->opcode == LW_OP_LOAD || n->opcode == LW_OP_PART)
        return loaded_verdicts(scenario, node);
    if (n->opcode == LW_OP_WAVE_TOTAL)
        return GROUP | DRAW;
    if (lw_opcodes[n->opcode].variation == LW_VARIES_BY_LANE)
        return lw_divergent_in(LW_ALL_SCOPES);
    return lw_opcodes[n->opcode].variation == LW_VARIES_POSSIBLY ? LW_ALL_SCOPES : 0;
}

static lw_verdicts table_verdicts(lw_scenario *scenario, uint32_t node, uint32_t block)
{
    return lw_divergent_in(
        lw_table_differs_in(&scenario->lanes, scenario->lanes.forms[node].table, block));
}

lw_verdicts lw_own_verdicts(lw_scenario *scenario, uint32_t node)
{
    const lw_node *n = lw_node_at(scenario->lanes.ssa, node);
    bool loaded = n->opcode == LW_OP_LOAD || n->opcode == LW_OP_PART;
    return own_residual(scenario, node) | (loaded ? table_verdicts(scenario, node, n->block) : 0);
}

// The worst verdicts that `node` can have where `x == y` holds. There, x is as uniform as y. And if
// y is uniform while no two lanes have the same x, at most one lane is active.
static lw_verdicts limit_by_equality(const lw_scenario *scenario, uint32_t node, uint32_t x,
                                     uint32_t y)
{
    const lw_ssa *ssa = scenario->lanes.ssa;
    lw_verdicts limit = lw_node_at(ssa, x)->number == lw_node_at(ssa, node)->number
                            ? scenario->values[y]
                            : UINT8_MAX;
    if (scenario->lanes.tables.items[scenario->lanes.forms[x].table].distinct &&
        !only(scenario->residuals[x] | scenario->values[y], WAVE))
        limit = without(limit, QUAD | WAVE);
    return limit;
}

// Whether `node` comes from a wave-wide reduction or broadcast of something that is computed from
// the value whose value number is `number`.
static bool is_wave_result_of(const lw_ssa *ssa, uint32_t node, uint32_t number, bool across_wave,
                              int depth)
{
    const lw_node *n = lw_node_at(ssa, node = lw_node_root(ssa, node));
    if (across_wave && n->number == number)
        return true;
    across_wave |= lw_opcodes[n->opcode].variation == LW_VARIES_BY_WAVE;
    for (uint32_t i = 0; depth && n->opcode != LW_OP_PHI && i < LW_MIN(n->source_count, 2); i++)
        if (is_wave_result_of(ssa, lw_sources(ssa, node)[i], number, across_wave, depth - 1))
            return true;
    return false;
}

// Whether `x == y` might test that lanes agree on a value, or pick one lane. There are many ways to
// write that, such as `min == max`, two equal ballots, or a prefix count of zero. The value is not
// proven uniform under such a test, but it is no longer proven divergent.
static bool may_test_agreement(const lw_scenario *scenario, uint32_t number, uint32_t x, uint32_t y)
{
    const lw_ssa *ssa = scenario->lanes.ssa;
    if (lw_node_at(ssa, lw_node_root(ssa, x))->opcode == LW_OP_SCAN)
        return true;
    return !only(scenario->values[x] | scenario->values[y], WAVE) &&
           lw_node_at(ssa, y)->opcode != LW_OP_CONST && is_wave_result_of(ssa, x, number, false, 4);
}

// Whether `test` is WaveActiveAllEqual of the value numbered `number`.
static bool tests_agreement(const lw_ssa *ssa, uint32_t test, uint32_t number)
{
    test = lw_node_root(ssa, test);
    for (uint32_t i = 0; lw_node_at(ssa, test)->opcode == LW_OP_VOTE_EQUAL &&
                         i < lw_node_at(ssa, test)->source_count;
         i++)
        if (lw_node_at(ssa, lw_sources(ssa, test)[i])->number == number)
            return true;
    return false;
}

// Weakens "divergent" to "possibly divergent" in some scopes.
static lw_verdicts unproven(lw_verdicts verdicts, uint32_t scopes)
{
    return verdicts & (lw_verdicts) ~(scopes << LW_SCOPE_COUNT);
}

// The worst verdicts that a value can have, given the conditions that hold in a block.
static lw_verdicts limit_by_conditions(const lw_scenario *scenario, uint32_t node, uint32_t block)
{
    const lw_ssa *ssa = scenario->lanes.ssa;
    uint32_t number = lw_node_at(ssa, node)->number, x = 0, y = 0;
    lw_verdicts limit = UINT8_MAX;
    LW_EACH_CONDITION (c, scenario->conditions[block]) {
        const lw_node *n = lw_node_at(ssa, c->node);
        if (n->number == number)
            return 0;
        if (lw_condition_equates(ssa, c, &x, &y)) {
            limit &=
                limit_by_equality(scenario, node, x, y) & limit_by_equality(scenario, node, y, x);
            if (may_test_agreement(scenario, number, x, y) ||
                may_test_agreement(scenario, number, y, x))
                limit = unproven(limit, QUAD | WAVE);
        }
        if (c->bits && (n->opcode == LW_OP_ELECT || tests_agreement(ssa, c->node, number)))
            limit = without(limit, QUAD | WAVE);
    }
    return limit;
}

// Whether `block` has fewer active lanes than `home`, or more conditions that could matter.
static bool has_more_conditions(const lw_scenario *scenario, uint32_t block, uint32_t home)
{
    if (scenario->lanes.block_masks[block] != scenario->lanes.block_masks[home])
        return true;
    uint32_t x = 0, y = 0;
    LW_EACH_CONDITION (c, scenario->conditions[block]) {
        const lw_node *n = lw_node_at(scenario->lanes.ssa, c->node);
        if (c == scenario->conditions[home])
            break;
        if (n->width > 1 || (n->opcode == LW_OP_VOTE_EQUAL && c->bits) ||
            lw_condition_equates(scenario->lanes.ssa, c, &x, &y))
            return true;
    }
    return false;
}

// The source that a phi or select must have chosen for lanes to be in `block`, or LW_NONE. This is
// how `if (find(x, out r)) use(r)` gets the `r` that goes with success.
static uint32_t chosen_source(const lw_scenario *scenario, uint32_t node, uint32_t block)
{
    const lw_ssa *ssa = scenario->lanes.ssa;
    const lw_node *n = lw_node_at(ssa, node);
    if (n->opcode != LW_OP_PHI && n->opcode != LW_OP_SELECT)
        return LW_NONE;
    uint32_t choice[3];
    bool two_way = lw_node_choice(ssa, node, choice);
    LW_EACH_CONDITION (c, scenario->conditions[block]) {
        const lw_node *flag = lw_node_at(ssa, c->node);
        if (two_way && flag->number == lw_node_at(ssa, choice[0])->number)
            return choice[c->bits ? 1 : 2];
        if (n->opcode != LW_OP_PHI || flag->opcode != LW_OP_PHI || flag->block != n->block)
            continue;
        uint32_t edge = 0, edges = 0;
        for (uint32_t i = 0; i < n->source_count; i++) {
            uint64_t bits = 0;
            if (!lw_node_constant(ssa, lw_sources(ssa, c->node)[i], &bits) || bits == c->bits) {
                edge = i;
                edges++;
            }
        }
        if (edges == 1 && lw_sources(ssa, node)[edge] < node)
            return lw_sources(ssa, node)[edge];
    }
    return LW_NONE;
}

static lw_verdicts verdicts_at(lw_scenario *scenario, uint32_t node, uint32_t block, int depth)
{
    const lw_ssa *ssa = scenario->lanes.ssa;
    const lw_node *n = lw_node_at(ssa, node);
    lw_verdicts verdicts =
        without(scenario->values[node], lw_active_lanes(&scenario->lanes, block)->single_lane);
    if (!verdicts)
        return verdicts;
    verdicts &= scenario->residuals[node] | table_verdicts(scenario, node, block);
    verdicts &= limit_by_conditions(scenario, node, block);
    uint32_t chosen = depth ? chosen_source(scenario, node, block) : LW_NONE;
    if (chosen != LW_NONE)
        return verdicts & verdicts_at(scenario, lw_node_root(ssa, chosen), block, depth - 1);
    if (!only(verdicts, WAVE) || !depth || n->block == block || n->source_count > 3 ||
        !lw_node_is_pure(ssa, node) || !has_more_conditions(scenario, block, n->block))
        return verdicts;
    // The value was computed before the branch, perhaps from sources that the branch shows to be
    // uniform.
    lw_verdicts inputs = lw_own_verdicts(scenario, node);
    for (uint32_t i = 0; i < n->source_count && (inputs & verdicts) != verdicts; i++)
        inputs |=
            verdicts_at(scenario, lw_node_root(ssa, lw_sources(ssa, node)[i]), block, depth - 1);
    return verdicts & inputs;
}

lw_verdicts lw_verdicts_at(lw_scenario *scenario, uint32_t node, uint32_t block)
{

    lw_verdicts copied = scenario->values[node];
    return copied ? copied & verdicts_at(scenario, lw_node_root(scenario->lanes.ssa, node), block,
                                         MOST_INFERENCE_DEPTH)
                  : 0;
}

typedef struct solver {
    lw_scenario *scenario;
    const lw_ssa *ssa;
    uint16_t *varies;      // by node: the depth of the deepest loop in which it can change
    lw_verdicts *branches; // by block: the verdicts of its branch that sync.c has been given
    lw_sync *sync;
    lw_worklist *work; // NULL in the first sweep
    lw_ids *leaves;    // by loop: the LEAVEs of the values that are computed directly in it
} solver;

// A value that changes from one iteration to the next differs between lanes that left in different
// iterations, even if it was uniform inside.
static void blame_exits(solver *s, uint32_t node)
{
    const lw_ssa *ssa = s->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    uint32_t source = lw_sources(ssa, node)[0];
    for (uint32_t id = lw_block_at(ssa, lw_node_at(ssa, source)->block)->loop;
         ssa->loops.items[id].depth > n->bits; id = ssa->loops.items[id].parent) {
        const lw_loop *loop = &ssa->loops.items[id];
        const lw_loop_blame *blame = &s->scenario->loops[id];
        uint32_t merge = lw_block_at(ssa, loop->header)->merge;
        bool by_merge = merge != LW_NONE && lw_dominates(&ssa->tree, merge, n->block);
        const lw_blame *cause = by_merge ? &blame->merge : &blame->exit;
        if (s->varies[source] >= loop->depth)
            lw_blame_add(&s->scenario->joins[node], cause->verdicts | blame->irreducible,
                         cause->branch);
    }
}

// The verdicts of a node's result, from those of its first two sources and the worst of all of
// them.
static lw_verdicts vary(const lw_node *n, const lw_verdicts sources[2], lw_verdicts all)
{
    switch (lw_opcodes[n->opcode].variation) {
    case LW_VARIES_BY_WAVE:
        return without(all, QUAD | WAVE);
    case LW_VARIES_BY_GROUP:
        return only(all, DRAW);
    case LW_VARIES_BY_QUAD:
        return without(all, QUAD);
    case LW_VARIES_AS_SHUFFLE: {
        // Lanes disagree only if the values do and they ask for different ones.
        lw_verdicts value = only(sources[0], WAVE);
        return without(sources[0], QUAD | WAVE) | (sources[1] & (lw_verdicts)(value | value >> 1));
    }
    case LW_VARIES_POSSIBLY:
        return 0;
    default:
        // An unknown distance may take a lane out of its quad.
        return n->opcode == LW_OP_SHIFT_LANES ? (lw_verdicts)(all | (all >> 1 & QUAD)) : all;
    }
}

// Whether the node is a step of a butterfly reduction, such as `max(x, neighbour's x)`. After
// enough such steps all lanes agree.
static bool is_butterfly_step(const lw_ssa *ssa, uint32_t node)
{
    const uint32_t *sources = lw_sources(ssa, node);
    const lw_node *n = lw_node_at(ssa, node);
    for (uint32_t i = 0; lw_opcodes[n->opcode].alu && n->source_count == 2 && i < 2; i++) {
        uint32_t other = lw_node_root(ssa, sources[i]);
        uint32_t opcode = lw_node_at(ssa, other)->opcode;
        if ((opcode == LW_OP_SHIFT_LANES || (opcode == LW_OP_SHUFFLE && lw_is_machine_code(ssa))) &&
            lw_node_at(ssa, lw_sources(ssa, other)[0])->number ==
                lw_node_at(ssa, sources[!i])->number)
            return true;
    }
    return false;
}

static bool update(solver *s, uint32_t node)
{
    lw_scenario *scenario = s->scenario;
    const lw_ssa *ssa = s->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    const lw_form *form = &scenario->lanes.forms[node];
    uint32_t depth = lw_loop_of(ssa, n->block)->depth;
    uint32_t varies = lw_node_is_pure(ssa, node) || n->opcode == LW_OP_LEAVE ? 0 : depth;
    lw_verdicts all = 0, residual = 0, first[2] = {0};
    for (uint32_t i = 0; i < n->source_count; i++) {
        uint32_t source = lw_sources(ssa, node)[i];
        uint32_t block =
            n->opcode == LW_OP_PHI ? lw_block_at(ssa, n->block)->predecessors.items[i] : n->block;
        if (lw_active_lanes(&scenario->lanes, block)->empty)
            continue;
        lw_verdicts whole = n->opcode == LW_OP_LEAVE ? scenario->values[source]
                                                     : lw_verdicts_at(scenario, source, block);
        if (n->opcode == LW_OP_SELECT && i == 1 &&
            tests_agreement(ssa, lw_sources(ssa, node)[0], lw_node_at(ssa, source)->number))
            whole = without(whole, QUAD | WAVE);
        lw_verdicts part = scenario->lanes.forms[source].table == LW_ZERO_TABLE
                               ? whole
                               : scenario->residuals[source];
        residual |= only(part, form->separable) | without(whole, form->separable);
        all |= whole;
        if (i < 2)
            first[i] = whole;
        // Uniformity that follows from a condition may hold only among this iteration's lanes.
        varies = LW_MAX(varies, whole != scenario->values[source] ? depth : s->varies[source]);
    }
    if (n->opcode == LW_OP_LEAVE) {
        blame_exits(s, node);
        depth = (uint32_t)n->bits;
    }
    if (n->opcode == LW_OP_PHI)
        lw_blame_add(&scenario->joins[node],
                     scenario->loops[lw_block_at(ssa, n->block)->loop].irreducible, n->block);

    lw_verdicts control = scenario->joins[node].verdicts;
    all = vary(n, first, all) | lw_own_verdicts(scenario, node) | control;
    if (form->per_quad)
        residual = origin_verdicts[LW_ORIGIN_FLAT];
    else if (form->modulus)
        residual |= own_residual(scenario, node) | control;
    else
        residual = 0;
    if (form->separable || form->per_quad)
        all &= residual | table_verdicts(scenario, node, n->block);
    // A smashed array has one value for all its elements, so this element may not be the divergent
    // one.
    if (n->opcode == LW_OP_PICK && n->flags & LW_NODE_SMASHED &&
        lw_node_at(ssa, lw_sources(ssa, node)[0])->opcode == LW_OP_CONST)
        all = unproven(all, LW_ALL_SCOPES);
    if (is_butterfly_step(ssa, node))
        all = unproven(all, QUAD | WAVE);
    // Derivatives may be coarse, one for the whole quad.
    if (n->opcode == LW_OP_DERIVATIVE)
        all = unproven(all, QUAD);
    all = without(all, lw_active_lanes(&scenario->lanes, n->block)->single_lane);

    if (lw_stage_has_groups(ssa->entry->stage) && scenario->lanes.count <= scenario->lanes.wave)
        all = without(all, GROUP) | (lw_verdicts)(only(all, WAVE) << 1);
    if (form->table == LW_ZERO_TABLE)
        residual = all;

    varies = LW_MAX(LW_MIN(varies, depth), s->varies[node]);
    bool changed = all & ~scenario->values[node] || residual & ~scenario->residuals[node] ||
                   varies != s->varies[node];
    scenario->values[node] |= all;
    scenario->residuals[node] |= residual;
    s->varies[node] = (uint16_t)varies;
    return changed;
}

// Returns whether the node changed.
static bool visit(solver *s, uint32_t node)
{
    bool changed = update(s, node);
    if (changed && s->work)
        lw_worklist_add_dependents(s->work, node);
    uint32_t b = lw_node_at(s->ssa, node)->block;
    const lw_ssa_block *block = lw_block_at(s->ssa, b);
    if (node != block->terminator || block->successors.count < 2 ||
        s->scenario->values[node] == s->branches[b])
        return changed;
    s->branches[b] = s->scenario->values[node];
    lw_sync_changes changes = lw_sync_spread(s->sync, b, s->branches[b]);
    for (uint32_t i = 0; s->work && i < changes.phis.count; i++)
        lw_worklist_add(s->work, changes.phis.items[i]);
    for (uint32_t i = 0; s->work && i < changes.loops.count; i++)
        for (uint32_t k = 0; k < s->leaves[changes.loops.items[i]].count; k++)
            lw_worklist_add(s->work, s->leaves[changes.loops.items[i]].items[k]);
    return true;
}

static bool sweep(solver *s)
{
    bool changed = false;
    for (uint32_t node = 0; node < s->ssa->nodes.count; node++)
        changed |= visit(s, node);
    return changed;
}

static lw_ids *find_leaves(lw_arena *arena, const lw_ssa *ssa)
{
    lw_ids *leaves = LW_NEW(arena, lw_ids, ssa->loops.count);
    for (uint32_t node = 0; node < ssa->nodes.count; node++)
        if (lw_node_at(ssa, node)->opcode == LW_OP_LEAVE)
            LW_PUSH(
                arena,
                leaves[lw_block_at(ssa, lw_node_at(ssa, lw_sources(ssa, node)[0])->block)->loop],
                node);
    return leaves;
}

void lw_find_uniformity(lw_scenario *scenario)
{
    const lw_ssa *ssa = scenario->lanes.ssa;
    scenario->values = LW_NEW(ssa->arena, lw_verdicts, ssa->nodes.count);
    scenario->residuals = LW_NEW(ssa->arena, lw_verdicts, ssa->nodes.count);
    scenario->joins = LW_NEW(ssa->arena, lw_blame, ssa->nodes.count);
    scenario->loops = LW_NEW(ssa->arena, lw_loop_blame, ssa->loops.count);

    lw_arena scratch = {0};
    solver s = {.scenario = scenario,
                .ssa = ssa,
                .varies = LW_NEW(&scratch, uint16_t, ssa->nodes.count),
                .branches = LW_NEW(&scratch, lw_verdicts, ssa->blocks.count)};
    s.sync = lw_sync_new(&scratch, scenario);
    if (sweep(&s) && ssa->loops.count > 1) {
        lw_worklist work = lw_worklist_new(&scratch, ssa);
        s.work = &work;
        s.leaves = find_leaves(&scratch, ssa);
        // The worklist does not track dependence on conditions, so only a full sweep can confirm
        // the fixed point.
        while (sweep(&s))
            for (uint32_t node = 0; (node = lw_worklist_take(&work)) != LW_NONE;)
                visit(&s, node);
    }
    lw_arena_free(&scratch);
}
