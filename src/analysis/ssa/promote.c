// Turns variables into SSA values, after Cytron et al., "Efficiently Computing Static Single
// Assignment Form and the Control Dependence Graph". As in Briggs's semi-pruned form, a variable
// gets phis only if some block reads it before writing it.

#include "analysis/ssa/passes.h"

typedef struct variable {
    lw_ids writers; // the blocks that write it
    uint32_t width; // 0 unless it is live across blocks
    uint32_t value; // its current node, while renaming
} variable;

// A variable's earlier value, to restore when renaming leaves the blocks that a write dominates.
typedef struct undo {
    uint32_t variable, value;
    uint32_t until; // the first position in the dominator tree that the write does not reach
} undo;

typedef struct promoter {
    lw_builder *builder;
    lw_ssa *ssa;
    lw_arena *scratch;
    variable *variables;
    lw_ids *phis; // by block: the phis that this pass added
    LW_VEC(undo) log;
} promoter;

static void find_writers(promoter *p)
{
    const lw_ssa *ssa = p->ssa;
    for (uint32_t i = 0; i < ssa->tree.order.count; i++) {
        uint32_t block = ssa->tree.order.items[i];
        LW_EACH_LISTED (ssa, block, id) {
            const lw_node *n = lw_node_at(ssa, id);
            if (n->opcode != LW_OP_GET && n->opcode != LW_OP_SET)
                continue;
            variable *v = &p->variables[n->bits];
            if (v->writers.count && LW_LAST(v->writers) == block)
                continue;
            if (n->opcode == LW_OP_GET)
                v->width = n->width;
            else
                LW_PUSH(p->scratch, v->writers, block);
        }
    }
}

static lw_ids *find_frontiers(const promoter *p)
{
    const lw_ssa *ssa = p->ssa;
    lw_ids *frontiers = LW_NEW(p->scratch, lw_ids, ssa->blocks.count);
    for (uint32_t i = 0; i < ssa->tree.order.count; i++) {
        uint32_t join = ssa->tree.order.items[i];
        const lw_ids *predecessors = &lw_block_at(ssa, join)->predecessors;
        for (uint32_t k = 0; k < predecessors->count; k++) {
            for (uint32_t b = predecessors->items[k]; b != ssa->tree.parent[join];
                 b = ssa->tree.parent[b]) {
                if (frontiers[b].count && LW_LAST(frontiers[b]) == join)
                    break;
                LW_PUSH(p->scratch, frontiers[b], join);
            }
        }
    }
    return frontiers;
}

static void add_phi(promoter *p, uint32_t block, uint32_t id)
{
    lw_ssa *ssa = p->ssa;
    lw_node phi = lw_node_like(ssa, LW_NONE, LW_OP_PHI, p->variables[id].width);
    phi.bits = id;
    phi.name = p->builder->variable_names.items[id];
    phi.block = block;
    phi.next = lw_block_at(ssa, block)->first;
    lw_block_at(ssa, block)->first =
        lw_node_add(ssa, phi, NULL, lw_block_at(ssa, block)->predecessors.count);
    LW_PUSH(p->scratch, p->phis[block], lw_block_at(ssa, block)->first);
}

static bool place_phis(promoter *p)
{
    const lw_ids *frontiers = find_frontiers(p);
    uint32_t *has_phi = lw_new_ids(p->scratch, p->ssa->blocks.count);
    for (uint32_t id = 0; id < p->builder->variable_names.count; id++) {
        lw_ids *work = &p->variables[id].writers;
        p->variables[id].value = p->builder->undefined;
        while (p->variables[id].width && work->count) {
            const lw_ids *frontier = &frontiers[LW_POP(*work)];
            for (uint32_t i = 0; i < frontier->count; i++) {
                uint32_t join = frontier->items[i];
                if (has_phi[join] == id)
                    continue;
                has_phi[join] = id;
                add_phi(p, join, id);
                LW_PUSH(p->scratch, *work, join);
            }
        }
        if (!lw_builder_within_limit(p->builder))
            return false;
    }
    return true;
}

static void assign(promoter *p, uint32_t block, uint64_t id, uint32_t value)
{
    const lw_tree *tree = &p->ssa->tree;
    LW_PUSH(p->scratch, p->log,
            (undo){(uint32_t)id, p->variables[id].value, tree->enter[block] + tree->size[block]});
    p->variables[id].value = value;
}

static void feed_successor(promoter *p, uint32_t from, uint32_t to)
{
    const lw_ids *phis = &p->phis[to];
    uint32_t edge = 0;
    while (phis->count && lw_block_at(p->ssa, to)->predecessors.items[edge] != from)
        edge++;
    for (uint32_t i = 0; i < phis->count; i++)
        lw_sources(p->ssa, phis->items[i])[edge] =
            p->variables[lw_node_at(p->ssa, phis->items[i])->bits].value;
}

static void rename_block(promoter *p, uint32_t block)
{
    lw_ssa *ssa = p->ssa;
    while (p->log.count && LW_LAST(p->log).until <= ssa->tree.enter[block]) {
        undo last = LW_POP(p->log);
        p->variables[last.variable].value = last.value;
    }
    for (uint32_t i = 0; i < p->phis[block].count; i++)
        assign(p, block, lw_node_at(ssa, p->phis[block].items[i])->bits, p->phis[block].items[i]);

    for (uint32_t id = lw_block_take_nodes(ssa, block), next = 0; id != LW_NONE; id = next) {
        const lw_node *n = lw_node_at(ssa, id);
        next = n->next;
        if (n->opcode == LW_OP_SET) {
            assign(p, block, n->bits, lw_sources(ssa, id)[0]);
            continue;
        }
        if (n->opcode == LW_OP_GET)
            lw_node_become(ssa, id, LW_OP_MOV, &p->variables[n->bits].value, 1);
        lw_node_append(ssa, block, id);
    }
    const lw_ids *successors = &lw_block_at(ssa, block)->successors;
    for (uint32_t i = 0; i < successors->count; i++)
        feed_successor(p, block, successors->items[i]);
}

bool lw_promote(lw_builder *builder)
{
    lw_ssa *ssa = builder->ssa;
    if (!builder->variable_names.count)
        return true;
    lw_arena scratch = {0};
    promoter p = {
        .builder = builder,
        .ssa = ssa,
        .scratch = &scratch,
        .variables = LW_NEW(&scratch, variable, builder->variable_names.count),
        .phis = LW_NEW(&scratch, lw_ids, ssa->blocks.count),
    };
    find_writers(&p);
    bool fits = place_phis(&p);
    uint32_t *preorder = LW_NEW(&scratch, uint32_t, ssa->tree.order.count);
    for (uint32_t i = 0; i < ssa->tree.order.count; i++)
        preorder[ssa->tree.enter[ssa->tree.order.items[i]]] = ssa->tree.order.items[i];
    for (uint32_t i = 0; fits && i < ssa->tree.order.count; i++)
        rename_block(&p, preorder[i]);
    builder->variable_names.count = 0;
    lw_arena_free(&scratch);
    return fits;
}
