// A descriptor index that is marked with NonUniformResourceIndex costs a loop over its distinct
// values, which a wave that agrees can skip. See docs/rules/wave-active-all-equal-precheck.md.

#include "rules/rule.h"

// These limits keep the search for a test short. Past them, the hint is given.
enum {
    INDEX_DEPTH = 5,     // operations between a tested value and the index, or the vote
    CONDITION_DEPTH = 3, // operations between a vote and the branch on it
    MOST_SOURCES = 4,    // of one operation
};

static uint32_t sources_to_follow(const lw_node *n, int depth)
{
    return depth && n->opcode != LW_OP_PHI ? LW_MIN(n->source_count, MOST_SOURCES) : 0;
}

// Visits `node` and the values that it is computed from, as far as those are not uniform.
static void visit_sources(lw_facts *facts, uint32_t node, int depth)
{
    const lw_ssa *ssa = facts->ssa;
    node = lw_node_root(ssa, node);
    const lw_node *n = lw_node_at(ssa, node);
    if (lw_verdict_at(facts, node, n->block, LW_WAVE) == LW_UNIFORM)
        return;
    lw_facts_visit(facts, n->number);
    for (uint32_t i = 0; i < sources_to_follow(n, depth); i++)
        visit_sources(facts, lw_sources(ssa, node)[i], depth - 1);
}

// Whether `node` is a value that was visited, or is computed from one.
static bool depends_on_visited(const lw_facts *facts, uint32_t node, int depth)
{
    const lw_ssa *ssa = facts->ssa;
    node = lw_node_root(ssa, node);
    const lw_node *n = lw_node_at(ssa, node);
    if (facts->visits[n->number] == facts->walk)
        return true;
    for (uint32_t i = 0; i < sources_to_follow(n, depth); i++)
        if (depends_on_visited(facts, lw_sources(ssa, node)[i], depth - 1))
            return true;
    return false;
}

static bool votes_on_visited(lw_facts *facts, uint32_t node, int depth)
{
    const lw_ssa *ssa = facts->ssa;
    node = lw_node_root(ssa, node);
    uint32_t opcode = lw_node_at(ssa, node)->opcode;
    if (opcode == LW_OP_VOTE_EQUAL || opcode == LW_OP_VOTE_ALL || opcode == LW_OP_VOTE_ANY)
        return depends_on_visited(facts, node, INDEX_DEPTH);
    for (uint32_t i = 0; depth && lw_opcodes[opcode].alu && i < lw_node_at(ssa, node)->source_count;
         i++)
        if (votes_on_visited(facts, lw_sources(ssa, node)[i], depth - 1))
            return true;
    return false;
}

// Whether the access is on one side of a wave-wide test of something that the index comes from.
static bool was_tested(lw_facts *facts, uint32_t index, uint32_t block)
{
    lw_facts_begin_walk(facts);
    visit_sources(facts, index, INDEX_DEPTH);
    LW_EACH_CONDITION (c, facts->conditions[block])
        if (votes_on_visited(facts, c->node, CONDITION_DEPTH))
            return true;
    return false;
}

static void check(lw_lint *lint, uint32_t node)
{
    const lw_ssa *ssa = lint->facts->ssa;
    lw_subscripts subscripts = lw_descriptor_subscripts(lint->facts, node);
    for (uint32_t i = 0; i < subscripts.count; i++) {
        const lw_subscript *s = &subscripts.items[i];
        // By marking the index, the author has said that it can diverge.
        if (!s->marked || s->verdict == LW_UNIFORM ||
            lw_follow_mark(lint->facts, lint->mark_rules, s, node).fate != LW_MARK_ARRIVES ||
            was_tested(lint->facts, s->index, lw_node_at(ssa, node)->block) ||
            !lw_lint_wants(lint, s->node, LW_SEVERITY_HINT, LW_DIVERGENT))
            continue;

        const char *test = lw_in_language(lint, "WaveActiveAllEqual", "subgroupAllEqual", NULL);
        lw_source_site site = lw_site_of_subscript(lint, s->node, node);
        // The message comes second, since naming the resource adds to the finding.
        lw_finding *finding = lw_lint_report(lint, &site, LW_SEVERITY_HINT, LW_DIVERGENT, "%s", "");
        finding->message = lw_format(
            lint->arena, "%s into %s has no `%s` fast path",
            lw_lint_quote(lint, "the marked index", site.part),
            lw_name_resource(lint, s->node, lw_node_op(ssa, s->node)->name, finding), test);
        finding->label = "this access loops over the distinct descriptors";
        lw_lint_trace(lint, finding, s->witness, LW_WAVE);
        lw_lint_cost(lint, finding, LW_AMD,
                     "AMD runs the access once for each distinct descriptor, and sets that loop up "
                     "even when there is one");
        lw_lint_help(lint, finding,
                     "if waves usually agree, test `%s` first and use `%s` on that side; measure "
                     "it, since the access is then compiled twice",
                     test,
                     lw_in_language(lint, "WaveReadLaneFirst", "subgroupBroadcastFirst", NULL));
    }
}

const lw_rule lw_rule_wave_active_all_equal_precheck = {
    .name = "wave-active-all-equal-precheck",
    .severity = LW_SEVERITY_HINT,
    .check_node = check,
};
