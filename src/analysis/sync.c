// Finds where lanes that a branch has split meet again, as LLVM's SyncDependenceAnalysis does.
//
// Each successor of the branch starts a label, and labels flow forward. Where two meet, lanes
// arrive by different edges, so a phi with different values on them is divergent, and a new label
// starts. If one label goes round a loop while another leaves it, lanes leave at different times,
// and each of the loop's exits starts a label of its own.
//
//     branch --> b --+
//       |        |   |
//       a ---> join  |      a meets b: phis here are divergent
//                |   |
//              later-+      join meets b: and here

#include "analysis/sync.h"

// A branch that sent some lanes straight to a join, as `if (x) break;` does.
typedef struct shortcut {
    uint32_t others; // the block that the other lanes went to
    lw_verdicts verdicts;
} shortcut;

struct lw_sync {
    lw_arena *arena;
    lw_scenario *scenario;
    const lw_ssa *ssa;
    uint32_t *labels; // by block: the label that reaches it
    uint32_t *visits; // by block: the walk that has reached it
    uint32_t walk;
    shortcut *shortcuts; // by join block: the first of a run of shortcuts to it

    // The state of the current walk
    uint32_t branch; // the block that ends in the divergent branch
    lw_verdicts verdicts;
    uint32_t waiting;      // blocks reached but not yet labelled
    uint32_t returns_to;   // the outermost header around the branch that a label has reached
    const lw_loop *opened; // the outermost loop whose exits start labels, or NULL
    lw_sync_changes changes;
};

lw_sync *lw_sync_new(lw_arena *arena, lw_scenario *scenario)
{
    const lw_ssa *ssa = scenario->lanes.ssa;
    lw_sync sync = {.arena = arena,
                    .scenario = scenario,
                    .ssa = ssa,
                    .labels = LW_NEW(arena, uint32_t, ssa->blocks.count),
                    .visits = LW_NEW(arena, uint32_t, ssa->blocks.count),
                    .shortcuts = LW_NEW(arena, shortcut, ssa->blocks.count)};
    return lw_copy(arena, &sync, 1, sizeof sync);
}

void lw_blame_add(lw_blame *blame, lw_verdicts verdicts, uint32_t branch)
{
    if ((verdicts & ~blame->verdicts) >> LW_SCOPE_COUNT || !blame->verdicts)
        blame->branch = branch;
    blame->verdicts |= verdicts;
}

// The label on an edge, or LW_NONE. A join's label is its block's number. The labels that the
// branch and the exits of a loop start are higher than any block's number.
static uint32_t label_on(const lw_sync *s, uint32_t from, uint32_t to)
{
    if (s->opened && lw_loop_contains(s->opened, from))
        return lw_loop_contains(s->opened, to) ? LW_NONE : 2 * s->ssa->blocks.count + from;
    if (from == s->branch)
        return s->ssa->blocks.count + to;
    return s->visits[from] == s->walk ? s->labels[from] : LW_NONE;
}

static bool counts(const lw_sync *s, uint32_t from, uint32_t to, bool backward)
{
    return (from >= to) == backward && label_on(s, from, to) != LW_NONE;
}

// Whether a phi gets different values from edges with different labels.
static bool chooses(const lw_sync *s, uint32_t phi, bool backward)
{
    const lw_ssa *ssa = s->ssa;
    const lw_node *n = lw_node_at(ssa, phi);
    uint32_t label = LW_NONE, number = LW_NONE;
    bool labels_differ = false, values_differ = false;
    for (uint32_t i = 0; i < n->source_count; i++) {
        uint32_t from = lw_block_at(ssa, n->block)->predecessors.items[i];
        const lw_node *value = lw_node_at(ssa, lw_node_at(ssa, lw_sources(ssa, phi)[i])->number);
        if (!counts(s, from, n->block, backward) || value->opcode == LW_OP_UNDEF)
            continue;
        labels_differ |= label != LW_NONE && label != label_on(s, from, n->block);
        values_differ |= number != LW_NONE && number != value->number;
        label = label_on(s, from, n->block);
        number = value->number;
    }
    return labels_differ && values_differ;
}

// Joins the labels on the forward, or the back, edges into `block`, and returns the block's label.
// If two labels meet, the phis that choose between them become divergent.
static uint32_t arrive(lw_sync *s, uint32_t block, bool backward)
{
    const lw_ssa_block *b = lw_block_at(s->ssa, block);
    uint32_t label = LW_NONE;
    bool meet = false;
    for (uint32_t i = 0; i < b->predecessors.count; i++) {
        if (!counts(s, b->predecessors.items[i], block, backward))
            continue;
        meet |= label != LW_NONE && label != label_on(s, b->predecessors.items[i], block);
        label = label_on(s, b->predecessors.items[i], block);
    }
    for (uint32_t node = b->first; meet && node < b->end; node++) {
        if (lw_node_at(s->ssa, node)->opcode != LW_OP_PHI ||
            !(s->verdicts & ~s->scenario->joins[node].verdicts) || !chooses(s, node, backward))
            continue;
        lw_blame_add(&s->scenario->joins[node], s->verdicts, s->branch);
        LW_PUSH(s->arena, s->changes.phis, node);
    }
    return meet ? block : label;
}

// Sends labels along the edges of `block`, except those that stay inside the loop `except`.
static void depart(lw_sync *s, uint32_t block, const lw_loop *except)
{
    const lw_ids *successors = &lw_block_at(s->ssa, block)->successors;
    for (uint32_t i = 0; i < successors->count; i++) {
        uint32_t to = successors->items[i];
        if (except && lw_loop_contains(except, to))
            continue;
        if (to <= s->branch) {
            s->returns_to = LW_MIN(s->returns_to, to);
        } else if (to > block && s->visits[to] != s->walk) {
            s->visits[to] = s->walk;
            s->labels[to] = LW_NONE;
            s->waiting++;
        }
    }
}

// Finds whether lanes leave a loop around the branch at different times, once all its blocks have
// their labels.
static void leave_loop(lw_sync *s, uint32_t id)
{
    const lw_ssa *ssa = s->ssa;
    const lw_loop *loop = &ssa->loops.items[id];
    lw_loop_blame *blame = &s->scenario->loops[id];
    uint32_t staying = arrive(s, loop->header, true);
    if (s->returns_to == loop->header)
        s->returns_to = LW_NONE;
    if (loop->irreducible)
        blame->irreducible |= s->verdicts & LW_ALL_SCOPES;
    if (staying == LW_NONE)
        return;

    bool split = false;
    for (uint32_t from = loop->header; from < loop->end; from++) {
        const lw_ids *successors = &lw_block_at(ssa, from)->successors;
        for (uint32_t i = 0; i < successors->count; i++) {
            uint32_t to = successors->items[i], label = label_on(s, from, to);
            if (lw_loop_contains(loop, to) || label == LW_NONE || label == staying)
                continue;
            split = true;
            if (to == lw_block_at(ssa, loop->header)->merge)
                lw_blame_add(&blame->merge, s->verdicts, s->branch);
        }
    }
    if (!split)
        return;
    if (s->verdicts & ~blame->exit.verdicts)
        LW_PUSH(s->arena, s->changes.loops, id);
    lw_blame_add(&blame->exit, s->verdicts, s->branch);
    s->opened = loop;
    for (uint32_t from = loop->header; from < loop->end; from++)
        depart(s, from, loop);
}

// The join that lanes come to from `block` without meeting a branch or other lanes, or LW_NONE.
static uint32_t straight_to(const lw_ssa *ssa, uint32_t block)
{
    enum {
        LONGEST_WAY = 8
    };
    for (int left = LONGEST_WAY; left; left--) {
        const lw_ssa_block *b = lw_block_at(ssa, block);
        if (b->predecessors.count > 1)
            return block;
        if (b->successors.count != 1 || b->successors.items[0] <= block)
            break;
        block = b->successors.items[0];
    }
    return LW_NONE;
}

// In a run of shortcuts to one join, the first makes divergent all that the later ones would.
// Leaving those out keeps a loop with many `break`s linear.
static bool repeats_shortcut(lw_sync *s, uint32_t block, lw_verdicts verdicts)
{
    const lw_ssa *ssa = s->ssa;
    const lw_ssa_block *b = lw_block_at(ssa, block);
    for (uint32_t i = 0; b->successors.count == 2 && i < 2; i++) {
        uint32_t join = straight_to(ssa, b->successors.items[i]), others = b->successors.items[!i];
        if (join == LW_NONE || join <= block || lw_loop_of(ssa, block)->irreducible)
            continue;
        shortcut *first = &s->shortcuts[join];
        if (!(verdicts & ~first->verdicts) && lw_block_at(ssa, first->others)->loop == b->loop &&
            lw_dominates(&ssa->tree, first->others, block))
            return true;
        const lw_ssa_block *rest = lw_block_at(ssa, others);
        if (rest->predecessors.count == 1 && rest->loop == b->loop)
            *first = (shortcut){others, verdicts};
    }
    return false;
}

lw_sync_changes lw_sync_spread(lw_sync *s, uint32_t block, lw_verdicts verdicts)
{
    const lw_ssa *ssa = s->ssa;
    s->walk++;
    s->changes.phis.count = s->changes.loops.count = 0;
    if (repeats_shortcut(s, block, verdicts))
        return s->changes;
    s->branch = block;
    s->verdicts = verdicts;
    s->waiting = 0;
    s->returns_to = LW_NONE;
    s->opened = NULL;
    depart(s, block, NULL);

    uint32_t loop = lw_block_at(ssa, block)->loop;
    for (uint32_t at = block + 1; s->waiting || s->returns_to != LW_NONE; at++) {
        for (; loop && at == ssa->loops.items[loop].end; loop = ssa->loops.items[loop].parent)
            leave_loop(s, loop);
        if (at == ssa->blocks.count)
            break;
        if (s->visits[at] != s->walk)
            continue;
        s->labels[at] = arrive(s, at, false);
        // With one way left, every lane that is still running is here.
        if (--s->waiting == 0 && s->returns_to == LW_NONE && !lw_loop_of(ssa, at)->irreducible)
            break;
        if (lw_loop_of(ssa, at)->irreducible)
            s->scenario->loops[lw_block_at(ssa, at)->loop].irreducible |= verdicts & LW_ALL_SCOPES;
        depart(s, at, NULL);
    }
    return s->changes;
}
