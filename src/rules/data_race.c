// A race in shared memory that follows from two addresses and the barriers between them. The races
// that only a run can find are reported by races/findings.c.

#include "rules/rule.h"

#include "analysis/shared_races.h"

// Whether the lanes of a wave may be ordered by something that the SSA view leaves out or does not
// follow, or may not need to be.
static bool waves_may_synchronise(const lw_module *module)
{
    if (module->flags & LW_LACKS_PTX)
        return true;
    for (const lw_op *op = module->ops.items; op < module->ops.items + module->ops.count; op++)
        if ((lw_is_cross_lane(op->opcode) && op->method != LW_METHOD_FIRST) ||
            op->order.execution_scope == LW_SYNC_WAVE || op->order.memory_scope == LW_SYNC_WAVE)
            return true;
    for (uint32_t i = 0; i < module->insns.count; i++)
        if (module->insns.items[i].properties & LW_INSN_SYNCS_WARP)
            return true;
    return false;
}

static const char *describe(lw_lint *lint, uint32_t node, uint32_t lane, const char *what)
{
    static const char *const verbs[LW_OPCODE_COUNT] = {
        [LW_OP_LOAD] = "reads", [LW_OP_STORE] = "writes", [LW_OP_ATOMIC] = "updates"};
    return lw_format(lint->arena, "thread %u %s %s", lane,
                     verbs[lw_node_at(lint->facts->ssa, node)->opcode], what);
}

static const char *noun_for(const lw_lint *lint, uint32_t node)
{
    static const char *const nouns[LW_OPCODE_COUNT] = {
        [LW_OP_LOAD] = "read", [LW_OP_STORE] = "write", [LW_OP_ATOMIC] = "update"};
    return nouns[lw_node_at(lint->facts->ssa, node)->opcode];
}

static void add_help(lw_lint *lint, lw_finding *finding, const lw_proven_race *race)
{
    const lw_ssa *ssa = lint->facts->ssa;
    const char *barrier =
        lw_in_language(lint, "`GroupMemoryBarrierWithGroupSync()`", "`barrier()`",
                       race->crosses_waves ? "`__syncthreads()`" : "`__syncwarp()`");
    if (race->earlier == race->later)
        lw_lint_help(lint, finding, "use an atomic, or give each thread a place of its own");
    else if (race->fence != LW_NONE)
        lw_lint_help(lint, finding, "use %s here: a fence alone makes no thread wait", barrier);
    else
        lw_lint_help(lint, finding, "put %s between the two accesses", barrier);
    if (!race->crosses_waves && !lw_is_machine_code(ssa))
        lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                     "this relies on the size of a wave, and on its lanes running in step");
}

// As in a run, the finding is at the read.
static void report(lw_lint *lint, const lw_proven_race *race, lw_severity severity,
                   const char *condition)
{
    const lw_ssa *ssa = lint->facts->ssa;
    bool is_at_earlier = lw_node_at(ssa, race->earlier)->opcode == LW_OP_LOAD;
    uint32_t own = is_at_earlier ? race->earlier : race->later,
             other = is_at_earlier ? race->later : race->earlier,
             lanes[] = {race->later_lane, race->earlier_lane};
    lw_verdict verdict = lint->facts->shape_assumed ? LW_POSSIBLY_DIVERGENT : LW_DIVERGENT;
    if (!lw_lint_wants(lint, own, severity, verdict))
        return;
    lw_source_site site = lw_site_of_access(lint, own), others = lw_site_of_access(lint, other);
    lw_finding *finding = lw_lint_report(lint, &site, severity, verdict, "%s", "");
    const char *name = lw_is_machine_code(ssa)
                           ? site.resource
                           : ssa->module->objects.items[lw_node_at(ssa, own)->object].name;
    finding->resource = name;
    finding->message = lw_format(
        lint->arena, "this %s of %s races with %s %s by another %s%s%s", noun_for(lint, own),
        name ? lw_format(lint->arena, "`%s`", name) : "shared memory",
        lw_node_at(ssa, other)->opcode == LW_OP_ATOMIC ? "an" : "a", noun_for(lint, other),
        race->crosses_waves ? "" : "lane of the ", lw_lint_wave(lint), condition);
    finding->label =
        describe(lint, own, lanes[is_at_earlier], "it, and no barrier is between them");
    LW_PUSH(lint->arena, finding->evidence,
            (lw_evidence_step){others.place,
                               describe(lint, other, lanes[!is_at_earlier], "an element")});
    if (race->fence != LW_NONE)
        LW_PUSH(lint->arena, finding->evidence,
                (lw_evidence_step){lw_site_at(lint, race->fence, (lw_span){0}).place,
                                   "this is only a fence"});
    lw_lint_cause_at(lint, finding, &others.place);
    add_help(lint, finding, race);
}

static bool crosses_waves_in(const lw_proven_races *races, const lw_proven_race *race)
{
    for (const lw_proven_race *r = races->items; r < races->items + races->count; r++)
        if (r->earlier == race->earlier && r->later == race->later)
            return r->crosses_waves;
    return false;
}

static void check(lw_lint *lint)
{
    lw_facts *facts = lint->facts;
    const lw_ssa *ssa = facts->ssa;
    if (!lw_stage_has_groups(ssa->entry->stage) || (facts->shape_assumed && !lint->possible))
        return;
    lw_proven_races races[LW_MOST_SCENARIOS] = {lw_prove_shared_races(lint->arena, facts, 0)};
    if (!races[0].count)
        return;
    for (uint32_t i = 1; i < facts->scenario_count; i++)
        races[i] = lw_prove_shared_races(lint->arena, facts, i);
    bool excuses_lanes = waves_may_synchronise(ssa->module);
    // Those between waves come first, since a line gets one finding.
    for (int crosses = 1; crosses >= !!excuses_lanes; crosses--) {
        for (const lw_proven_race *r = races[0].items; r < races[0].items + races[0].count; r++) {
            bool at_every_size = true;
            for (uint32_t i = 1; i < facts->scenario_count; i++)
                at_every_size &= crosses_waves_in(&races[i], r);
            if (r->crosses_waves != crosses)
                continue;
            if (lw_is_machine_code(ssa) || (crosses && at_every_size))
                report(lint, r, LW_SEVERITY_ERROR, "");
            else
                report(lint, r, LW_SEVERITY_WARNING,
                       crosses ? lw_format(lint->arena, ", if a wave has %u lanes",
                                           facts->scenarios[0].lanes.wave)
                               : "");
        }
    }
}

const lw_rule lw_rule_data_race = {
    .name = "data-race",
    .severity = LW_SEVERITY_ERROR,
    .check_entry = check,
};
