// A wave never holds threads of two groups, so a group that is not a whole number of waves leaves
// lanes that are empty in every instruction. So does a long stretch of code that only one thread of
// the group runs. See docs/rules/partial-warp.md.

#include "rules/rule.h"

#include "analysis/chains.h"
#include "analysis/frequency.h"
#include "analysis/pointers.h"
#include "analysis/ranges.h"

// The shares of a group's lanes that are empty.
static const double NOTED = 0.25, WARNED = 0.5;
// The share of the time from which one thread's work is noted.
static const double SOLO_NOTED = 0.15;

enum {
    SOLO_LOADS = 16,  // with fewer, a reduction across the lanes gains nothing
    FEW_GROUPS = 256, // a grid this small has an SM, or a scheduler of one, for each of its groups
};

static uint32_t lanes_taken(const lw_lanes *lanes)
{
    return (lanes->count + lanes->wave - 1) / lanes->wave * lanes->wave;
}

// The wave size that suits the group best, since a driver is free to choose it.
static const lw_lanes *fullest(const lw_facts *facts)
{
    const lw_lanes *best = &facts->scenarios[0].lanes;
    for (uint32_t i = 1; i < facts->scenario_count; i++)
        if (lanes_taken(&facts->scenarios[i].lanes) < lanes_taken(best))
            best = &facts->scenarios[i].lanes;
    return best;
}

// Whether the node counts on from the thread's id in fixed steps. A second group would then only
// repeat the work of the first.
static bool counts_from_id(const lw_ssa *ssa, uint32_t node, uint32_t id)
{
    const uint32_t *sources = lw_sources(ssa, node);
    if (lw_node_at(ssa, node)->opcode != LW_OP_PHI || lw_node_at(ssa, node)->source_count != 2 ||
        lw_node_root(ssa, LW_MIN(sources[0], sources[1])) != id)
        return false;
    uint32_t next = lw_node_root(ssa, LW_MAX(sources[0], sources[1]));
    uint64_t step = 0;
    return lw_node_at(ssa, next)->opcode == LW_OP_IADD &&
           lw_node_root(ssa, lw_sources(ssa, next)[0]) == node &&
           lw_node_constant(ssa, lw_sources(ssa, next)[1], &step) && step == 1;
}

// Whether the node takes the id as an index into an array that one group covers.
static bool indexes_short_array(const lw_facts *facts, uint32_t node, uint32_t id)
{
    const lw_ssa *ssa = facts->ssa;
    if (lw_node_at(ssa, node)->opcode != LW_OP_ELEMENT ||
        lw_node_root(ssa, lw_sources(ssa, node)[1]) != id)
        return false;
    // An array of one element is how older shaders declare one of any length.
    uint32_t length = lw_node_op(ssa, node)->array.length;
    return length > 1 && length <= facts->scenarios[0].lanes.shape[0];
}

// Whether only a few groups get to `block`, as after `if (id < 128)`. An index that would be out of
// bounds beyond the first group shows the same for the blocks that `bounded` dominates.
static bool is_for_few_groups(const lw_facts *facts, uint32_t id, uint32_t block, uint32_t bounded)
{
    const lw_lanes *lanes = &facts->scenarios[0].lanes;
    uint32_t axis = 0;
    return lw_node_origin(facts->ssa, id, &axis) == LW_ORIGIN_GLOBAL_ID && !axis &&
           lanes->count == lanes->shape[0] &&
           ((bounded != LW_NONE && lw_dominates(&facts->ssa->tree, bounded, block)) ||
            lw_range_at(facts, id, block).high < (int64_t)FEW_GROUPS * lanes->count);
}

// A read of the group's id that chooses some data to work on, or LW_NONE. Code without one is
// meant to run as one group, or very few.
static uint32_t find_use_of_group_id(lw_lint *lint)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t *ids = lw_new_ids(lint->arena, ssa->nodes.count), axis = 0, bounded = LW_NONE;
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        lw_origin origin = lw_node_origin(ssa, node, &axis);
        if (origin == LW_ORIGIN_GROUP_ID || origin == LW_ORIGIN_GLOBAL_ID)
            ids[node] = node;
        for (uint32_t i = 0; i < n->source_count; i++) {
            uint32_t source = lw_sources(ssa, node)[i], id = ids[source];
            if (id == LW_NONE || counts_from_id(ssa, node, id))
                continue;
            ids[node] = id;
            if (indexes_short_array(lint->facts, node, id))
                bounded = n->block;
            if (lw_takes_handle(n->opcode) &&
                lw_verdict_at(lint->facts, source, n->block, LW_DRAW) != LW_UNIFORM &&
                !is_for_few_groups(lint->facts, id, n->block, bounded))
                return id;
        }
    }
    return LW_NONE;
}

// A store in a loop of unknown length that maps one array to another, or LW_NONE.
static uint32_t find_serial_map(lw_lint *lint)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t tried = 0;
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        uint32_t loop = lw_block_at(ssa, n->block)->loop;
        if (n->opcode != LW_OP_STORE || lw_node_space(ssa, node) != LW_SPACE_GLOBAL ||
            loop <= tried || lint->facts->counted[loop].trips)
            continue;
        tried = loop;
        if (lw_independent_loads(lint->arena, lint->facts, loop).count)
            return node;
    }
    return LW_NONE;
}

static void add_help(lw_lint *lint, lw_finding *finding, const lw_lanes *lanes)
{
    uint32_t unit = lanes->wave;
    const char *size = lanes->shape[1] > 1 ? "8, 8, 1" : "64, 1, 1";
    if (lw_is_machine_code(lint->facts->ssa))
        lw_lint_help(
            lint, finding,
            "launch %ss of a multiple of %u threads, such as 128 or 256, and fewer of them; "
            "let the threads past the end of the data return",
            lw_lint_group(lint), unit);
    else if (lint->facts->ssa->module->flags & LW_FROM_GLSL)
        lw_lint_help(
            lint, finding,
            "use a multiple of 64 threads, as in `layout(%s) in;`, and dispatch fewer groups; "
            "let the threads past the end of the data return",
            lanes->shape[1] > 1 ? "local_size_x = 8, local_size_y = 8" : "local_size_x = 64");
    else
        lw_lint_help(lint, finding,
                     "use a multiple of 64 threads, as in `[numthreads(%s)]`, and dispatch fewer "
                     "groups; let the threads past the end of the data return",
                     size);
}

static lw_severity severity_of(const lw_lint *lint, double empty, bool serial)
{
    double groups = lw_lint_grid_size(lint);
    if (!serial && groups > 0 && groups <= FEW_GROUPS)
        return LW_SEVERITY_HINT;
    // A mesh or task shader's group also has to suit its meshlets.
    return empty >= WARNED && !serial && lint->facts->ssa->entry->stage == LW_STAGE_COMPUTE
               ? LW_SEVERITY_WARNING
               : LW_SEVERITY_NOTE;
}

static void check_size(lw_lint *lint)
{
    const lw_lanes *lanes = fullest(lint->facts);
    uint32_t taken = lanes_taken(lanes), threads = lanes->count;
    double empty = (double)(taken - threads) / taken;
    if (lint->facts->shape_assumed || empty < NOTED)
        return;
    uint32_t id = find_use_of_group_id(lint),
             loop = id == LW_NONE && threads == 1 ? find_serial_map(lint) : LW_NONE;
    if (id == LW_NONE && loop == LW_NONE)
        return;

    lw_source_site site = lw_site_of_group_size(lint);
    const char *wave = lw_lint_wave(lint), *group = lw_lint_group(lint);
    lw_finding *finding = lw_lint_report(
        lint, &site, severity_of(lint, empty, id == LW_NONE), LW_DIVERGENT,
        "a %s of %u thread%s leaves %u of %s %u lanes empty", group, threads, lw_plural(threads),
        taken - threads,
        taken == lanes->wave ? lw_format(lint->arena, "its %s's", wave)
                             : lw_format(lint->arena, "its %u %ss'", taken / lanes->wave, wave),
        taken);
    finding->label = lw_format(lint->arena, "%.0f%% of each instruction is wasted", 100 * empty);
    lw_lint_excess(lint, finding, LW_EXCESS_TIME, taken, threads);
    if (id != LW_NONE)
        lw_lint_step(lint, finding, id,
                     lw_format(lint->arena, "the work is divided between %ss by their ids", group));
    else
        lw_lint_step(lint, finding, loop, "one thread goes through a whole array");
    lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                 lw_format(lint->arena,
                           "a %s never holds threads of two %ss, and its empty lanes take as much "
                           "time and as many registers as busy ones",
                           wave, group));
    if (id == LW_NONE)
        lw_lint_help(lint, finding, "give each thread its own elements in place of the loop");
    add_help(lint, finding, lanes);
}

static bool is_solo(const lw_facts *facts, uint32_t block)
{
    for (uint32_t i = 0; i < facts->scenario_count; i++)
        if (!(lw_active_lanes(&facts->scenarios[i].lanes, block)->single_lane & 1 << LW_GROUP))
            return false;
    return lw_block_runs(facts, block);
}

// What one thread does while the rest of its group has nothing to do.
typedef struct solo {
    lw_hazard hazard;
    double loads;     // the values that it reads from shared or global memory
    uint32_t hottest; // the load that runs most often
} solo;

// A loop that waits for a flag, or follows a chain, has nothing to share out.
static bool reads_array(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    int64_t step = 0;
    return n->opcode == LW_OP_LOAD &&
           (lw_node_space(ssa, node) == LW_SPACE_SHARED || lw_is_global_load(ssa, node)) &&
           (!lw_block_at(ssa, n->block)->loop || (lw_address_step(ssa, node, &step) && step));
}

static solo find_solo(lw_lint *lint)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const lw_lanes *lanes = &lint->facts->scenarios[0].lanes;
    const double *frequencies = NULL;
    double most = 0;
    solo s = {{.excess = LW_EXCESS_WORK, .cost = lanes->wave, .ideal = 2}, .hottest = LW_NONE};
    for (uint32_t b = 1; b < ssa->blocks.count; b++) {
        if (!is_solo(lint->facts, b))
            continue;
        frequencies = frequencies ? frequencies : lw_estimate_frequencies(lint->arena, lint->facts);
        // A frequency is a mean over the group's waves, of which only one is here.
        double runs = frequencies[b] * lanes_taken(lanes) / lanes->wave;
        for (uint32_t node = lw_block_at(ssa, b)->first; node < lw_block_at(ssa, b)->end; node++) {
            if (!reads_array(lint, node))
                continue;
            s.loads += runs * LW_MAX(lw_node_op(ssa, node)->result_count, 1);
            s.hottest = runs > most ? node : s.hottest;
            most = LW_MAX(most, runs);
        }
        if (ssa->tree.parent[b] != LW_NONE && !is_solo(lint->facts, ssa->tree.parent[b]))
            LW_PUSH(lint->arena, s.hazard.paths, b);
    }
    return s;
}

static void check_solo(lw_lint *lint)
{
    if (lint->facts->scenarios[0].lanes.count == 1)
        return;
    solo s = find_solo(lint);
    if (s.loads < SOLO_LOADS || lw_lint_share_of(lint, &s.hazard) < SOLO_NOTED)
        return;
    lw_source_site site = lw_site_of_access(lint, s.hottest);
    const char *group = lw_lint_group(lint);
    lw_finding *finding =
        lw_lint_report(lint, &site, LW_SEVERITY_NOTE, LW_DIVERGENT,
                       "one thread goes through %s while the rest of its %s is idle",
                       lw_lint_quote(lint, "the array", site.resource), group);
    finding->label = "only one lane is active here";
    lw_lint_excess(lint, finding, s.hazard.excess, s.hazard.cost, s.hazard.ideal);
    lw_lint_hazard(lint, finding)->paths = s.hazard.paths;
    lw_lint_step(lint, finding, s.hottest, "it reads the elements one after another");
    lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                 lw_format(lint->arena,
                           "an instruction takes as long for one lane as for a whole %s, and the "
                           "%s keeps its place on the GPU until that lane is done",
                           lw_lint_wave(lint), group));
    lw_lint_help(lint, finding,
                 "give each thread some of the elements, and combine or scan their results with %s",
                 lw_in_language(lint, "`WaveActiveSum` or `WavePrefixSum`",
                                "`subgroupAdd` or `subgroupExclusiveAdd`", "shuffles"));
}

static void check(lw_lint *lint)
{
    if (!lw_stage_has_groups(lint->facts->ssa->entry->stage) ||
        (lint->kernel && !lint->kernel->is_kernel))
        return;
    check_size(lint);
    check_solo(lint);
}

const lw_rule lw_rule_partial_warp = {
    .name = "partial-warp",
    .severity = LW_SEVERITY_WARNING,
    .check_entry = check,
    .reads_amd_code = true,
};
