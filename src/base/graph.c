// Dominators by Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm".
// Nothing recurses, since a shader's graph can be tens of thousands of blocks deep.

#include "base/graph.h"

static void order_vertices(lw_arena *arena, lw_tree *tree, const lw_ids *successors, uint32_t count,
                           uint32_t root)
{
    uint32_t *tried = lw_new_ids(arena, count);
    uint32_t *stack = LW_NEW(arena, uint32_t, count);
    uint32_t *order = LW_NEW(arena, uint32_t, count);
    uint32_t depth = 0, first = count;
    stack[depth++] = root;
    tried[root] = 0;
    while (depth) {
        uint32_t v = stack[depth - 1];
        if (tried[v] == successors[v].count) {
            order[--first] = stack[--depth];
            continue;
        }
        // Last successor first, so that the reversed order follows the source.
        uint32_t next = successors[v].items[successors[v].count - ++tried[v]];
        if (tried[next] == LW_NONE) {
            tried[next] = 0;
            stack[depth++] = next;
        }
    }
    tree->order = (lw_ids){order + first, count - first, count - first};
    for (uint32_t i = 0; i < tree->order.count; i++)
        tree->rank[tree->order.items[i]] = i;
}

static uint32_t common_ancestor(const lw_tree *tree, uint32_t a, uint32_t b)
{
    while (a != b) {
        if (tree->rank[a] > tree->rank[b])
            a = tree->parent[a];
        else
            b = tree->parent[b];
    }
    return a;
}

static bool refine_parents(lw_tree *tree, const lw_ids *predecessors, uint32_t root)
{
    bool changed = false;
    for (uint32_t i = 1; i < tree->order.count; i++) {
        uint32_t v = tree->order.items[i], parent = LW_NONE;
        // Latest first: a chain of early exits then climbs the tree only once.
        for (uint32_t k = predecessors[v].count; k--;) {
            uint32_t from = predecessors[v].items[k];
            if (from == root || tree->parent[from] != LW_NONE)
                parent = parent == LW_NONE ? from : common_ancestor(tree, parent, from);
        }
        changed |= tree->parent[v] != parent;
        tree->parent[v] = parent;
    }
    return changed;
}

static void number_subtrees(lw_arena *arena, lw_tree *tree, uint32_t count)
{
    for (uint32_t i = tree->order.count; i--;) {
        uint32_t v = tree->order.items[i];
        tree->size[v]++;
        if (i)
            tree->size[tree->parent[v]] += tree->size[v];
    }
    uint32_t *placed = LW_NEW(arena, uint32_t, count);
    for (uint32_t i = 1; i < tree->order.count; i++) {
        uint32_t v = tree->order.items[i], parent = tree->parent[v];
        tree->enter[v] = tree->enter[parent] + 1 + placed[parent];
        placed[parent] += tree->size[v];
    }
}

lw_tree lw_dominator_tree(lw_arena *arena, const lw_ids *successors, uint32_t count, uint32_t root)
{
    lw_tree tree = {
        .rank = lw_new_ids(arena, count),
        .parent = lw_new_ids(arena, count),
        .enter = LW_NEW(arena, uint32_t, count),
        .size = LW_NEW(arena, uint32_t, count),
    };
    order_vertices(arena, &tree, successors, count, root);

    lw_ids *predecessors = LW_NEW(arena, lw_ids, count);
    for (uint32_t i = 0; i < tree.order.count; i++) {
        uint32_t v = tree.order.items[i];
        for (uint32_t k = 0; k < successors[v].count; k++)
            LW_PUSH(arena, predecessors[successors[v].items[k]], v);
    }
    while (refine_parents(&tree, predecessors, root))
        continue;
    number_subtrees(arena, &tree, count);
    return tree;
}
