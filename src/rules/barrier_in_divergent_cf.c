// Every thread of a group has to reach the same barrier, the same number of times.
// See docs/rules/barrier-in-divergent-cf.md.

#include "rules/rule.h"

static void check(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    if (lw_node_at(ssa, node)->opcode != LW_OP_BARRIER)
        return;
    lw_control control = lint->facts->control[LW_GROUP][lw_node_at(ssa, node)->block];
    if (!lw_lint_wants(lint, node, LW_SEVERITY_ERROR, control.verdict))
        return;

    const char *condition = lw_site_of_branch(lint, control.branch).part;
    lw_site site =
        lw_site_of_call(lint, node,
                        "barrier GroupMemoryBarrierWithGroupSync DeviceMemoryBarrierWithGroupSync "
                        "AllMemoryBarrierWithGroupSync controlBarrier Barrier");
    site.part = condition;
    lw_finding *finding = lw_lint_report(
        lint, &site, LW_SEVERITY_ERROR, control.verdict,
        "only part of a group can reach this barrier, because %s %s between its threads",
        lw_lint_quote(lint, "the condition", condition), lw_differs(control.verdict));
    finding->label = "some threads do not get here";
    lw_lint_trace_branch(lint, finding, control.branch, LW_GROUP, "the group splits here");
    lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                 "the result is undefined on every vendor: the group can hang, or read shared "
                 "memory too early");
    lw_lint_help(lint, finding,
                 "keep the condition around the work, and move the barrier out to where every "
                 "thread passes");
    lw_lint_help(lint, finding,
                 "if threads return or break early, keep a flag and let the idle threads run on to "
                 "the barrier");
}

const lw_rule lw_rule_barrier_in_divergent_cf = {
    .name = "barrier-in-divergent-cf",
    .severity = LW_SEVERITY_ERROR,
    .check_node = check,
};
