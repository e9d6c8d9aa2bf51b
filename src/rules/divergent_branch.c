// A wave that splits N ways runs its paths in turn. Most branches that look divergent cost nothing
// worth a word, so most of this rule is about keeping quiet. See docs/rules/divergent-branch.md.

#include "rules/rule.h"

#include "analysis/branches.h"

// In the units of lw_work. nvcc starts to branch at 8 instructions on a side; the count here is of
// unoptimised operations, so it allows twice that.
enum {
    LONGEST_FLATTENED = 16,
    SUBSTANTIAL = 24
};

static void report_loop(lw_lint *lint, const lw_work *work, uint32_t block, lw_verdict verdict)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_severity severity = lw_iteration_work(ssa, work, block) >= SUBSTANTIAL &&
                                   !lw_is_waterfall_test(lint->facts, block)
                               ? LW_SEVERITY_NOTE
                               : LW_SEVERITY_HINT;
    if (lw_is_bounds_test(lint->facts, block) ||
        !lw_lint_wants(lint, lw_block_at(ssa, block)->terminator, severity, verdict))
        return;
    lw_site site = lw_site_of_branch(lint, block);
    lw_finding *finding =
        lw_lint_report(lint, &site, severity, verdict,
                       "lanes leave this loop at different times, because %s %s between them",
                       lw_lint_quote(lint, "the condition", site.part), lw_differs(verdict));
    finding->label = "the wave runs until its last lane leaves";
    finding->ways = 2;
    lw_lint_trace(lint, finding, lw_block_condition(ssa, block), LW_WAVE);
    lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                 "on every vendor, lanes that have left sit idle; how long depends on the data");
    lw_lint_help(lint, finding,
                 "give neighbouring lanes similar amounts of work, by sorting or binning it");
}

static bool would_be_flattened(const lw_fork *fork, uint32_t flags)
{
    bool brief = fork->plain;
    for (uint32_t i = 0; i < fork->paths.count; i++)
        brief &= fork->work[i] <= LONGEST_FLATTENED;
    return flags & LW_FLATTEN || (brief && !(flags & LW_DONT_FLATTEN));
}

// Whether a ternary branches is its compiler's choice, and compilers differ.
static bool is_ternary(lw_span span)
{
    if (!span.source || lw_token_is_one_of(span.source, span.first, "if switch while for"))
        return false;
    for (uint32_t i = span.first; i <= span.last; i++)
        if (lw_token_is(span.source, i, "?"))
            return true;
    return false;
}

static void report_fork(lw_lint *lint, const lw_fork *fork, lw_verdict verdict)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t block = fork->blocks.items[0], busy = 0;
    for (uint32_t i = 0; i < fork->paths.count; i++)
        busy += fork->work[i] >= SUBSTANTIAL;
    bool bounds = fork->blocks.count == 1 && lw_is_bounds_test(lint->facts, block);
    if (fork->paths.count < 2 || would_be_flattened(fork, lw_block_at(ssa, block)->flags) ||
        (bounds && busy < 2))
        return;

    lw_split split = {0};
    bool exact = busy >= 2 && lw_fork_split(lint->facts, fork, SUBSTANTIAL, &split),
         always = exact && split.busy_ways >= 2;
    lw_severity severity = always                           ? LW_SEVERITY_WARNING
                           : busy >= 2 && !exact && !bounds ? LW_SEVERITY_NOTE
                                                            : LW_SEVERITY_HINT;
    if (!lw_lint_wants(lint, lw_block_at(ssa, block)->terminator, severity, verdict))
        return;

    uint32_t ways = always ? split.ways : fork->paths.count;
    lw_site site = lw_site_of_branch(lint, block);
    if (is_ternary(site.span))
        return;
    const char *condition = lw_lint_quote(lint, "the condition", site.part);
    lw_finding *finding = lw_lint_report(
        lint, &site, severity, verdict,
        always ? "%s splits every wave %u ways, so throughput here falls to about 1/%u"
               : "%s can split a wave %u ways, and throughput then falls toward 1/%u",
        condition, ways, ways);
    finding->ways = ways;
    finding->label = busy >= 2 ? "the paths run one after another"
                               : "a real branch, with little work on all but one side";
    lw_lint_trace(lint, finding, lw_block_condition(ssa, block), LW_WAVE);
    lw_lint_cost(lint, finding, LW_EVERY_VENDOR,
                 "on every vendor, a wave runs each path that any of its lanes takes, with the "
                 "other lanes idle");
    if (severity == LW_SEVERITY_HINT)
        lw_lint_help(lint, finding, "this usually needs no change");
    else if (always)
        lw_lint_help(lint, finding,
                     "choose by wave rather than by lane, as in `(id / 64) %% %u`, or give each "
                     "path a dispatch of its own",
                     ways);
    else
        lw_lint_help(lint, finding,
                     "if neighbouring lanes often disagree, sort or bin the work so that a wave "
                     "takes one path");
    if (severity != LW_SEVERITY_HINT)
        lw_lint_help(lint, finding, "move what the paths have in common out of the branch");
}

static void check(lw_lint *lint)
{
    lw_facts *facts = lint->facts;
    const lw_ssa *ssa = facts->ssa;
    lw_work work = {0};
    bool *absorbed = LW_NEW(lint->arena, bool, ssa->blocks.count);
    for (uint32_t block = 0; block < ssa->blocks.count; block++) {
        uint32_t condition = lw_block_condition(ssa, block);
        lw_verdict verdict = condition == LW_NONE || absorbed[block]
                                 ? LW_UNIFORM
                                 : lw_verdict_at(facts, condition, block, LW_WAVE);
        if (verdict == LW_UNIFORM)
            continue;
        if (!work.own)
            work = lw_find_work(lint->arena, facts);
        if (lw_is_loop_exit(ssa, &work, block)) {
            report_loop(lint, &work, block, verdict);
            continue;
        }
        lw_fork fork = lw_fork_at(lint->arena, facts, &work, block);
        for (uint32_t i = 0; i < fork.blocks.count; i++)
            absorbed[fork.blocks.items[i]] = verdict == LW_DIVERGENT;
        report_fork(lint, &fork, verdict);
    }
}

const lw_rule lw_rule_divergent_branch = {
    .name = "divergent-branch",
    .severity = LW_SEVERITY_WARNING,
    .check_entry = check,
};
