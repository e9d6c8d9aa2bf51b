// Finds the evidence for a verdict: the shortest chain from a value back to a source of divergence,
// by breadth-first search.

#include "analysis/trace.h"

enum {
    KEPT_AT_EACH_END = 32
};

typedef struct tracer {
    lw_facts *facts;
    lw_arena *arena;
    lw_scenario *scenario;
    lw_scope scope;
    lw_verdict wanted;
    lw_ids queue;
} tracer;

static bool is_bad(const tracer *t, lw_verdicts verdicts)
{
    return lw_verdict_of(verdicts, t->scope) >= t->wanted;
}

static void follow(tracer *t, uint32_t from, uint32_t to)
{
    if (!is_bad(t, t->scenario->values[to]) || !lw_facts_visit(t->facts, to))
        return;
    t->facts->parents[to] = from;
    LW_PUSH(t->arena, t->queue, to);
}

lw_ids lw_trace(lw_arena *arena, lw_facts *facts, uint32_t node, lw_scope scope)
{
    const lw_ssa *ssa = facts->ssa;
    lw_arena scratch = {0};
    tracer t = {facts, &scratch, &facts->scenarios[0], scope, LW_POSSIBLY_DIVERGENT, {0}};
    for (uint32_t i = facts->scenario_count; i--;) {
        if (!is_bad(&t, facts->scenarios[i].values[node]))
            continue;
        t.scenario = &facts->scenarios[i];
        t.wanted = lw_verdict_of(t.scenario->values[node], scope);
    }

    uint32_t source = LW_NONE;
    lw_facts_begin_walk(facts);
    follow(&t, LW_NONE, node);
    for (uint32_t next = 0; next < t.queue.count; next++) {
        source = t.queue.items[next];
        if (is_bad(&t, lw_own_verdicts(t.scenario, source)))
            break;
        const lw_node *n = lw_node_at(ssa, source);
        // A shuffle is only divergent because of its lane, so that is the thing to show.
        for (uint32_t i = n->opcode == LW_OP_SHUFFLE && scope <= LW_WAVE; i < n->source_count; i++)
            follow(&t, source, lw_sources(ssa, source)[i]);
        if (is_bad(&t, t.scenario->joins[source].verdicts))
            follow(&t, source, lw_block_at(ssa, t.scenario->joins[source].branch)->terminator);
    }
    lw_ids whole = {0}, path = {0};
    for (; source != LW_NONE; source = facts->parents[source])
        LW_PUSH(&scratch, whole, source);
    for (uint32_t i = 0; i < whole.count; i++) {
        bool decided = path.count && lw_is_terminator(lw_node_at(ssa, LW_LAST(path))->opcode);
        if (i < KEPT_AT_EACH_END || whole.count - i <= KEPT_AT_EACH_END || decided)
            LW_PUSH(arena, path, whole.items[i]);
    }
    lw_arena_free(&scratch);
    return path;
}
