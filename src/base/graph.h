// Directed graphs: depth-first order and dominators.
#ifndef LW_BASE_GRAPH_H
#define LW_BASE_GRAPH_H

#include "base/arena.h"

typedef struct lw_tree {
    lw_ids order;     // the vertices that the root reaches, in reverse postorder
    uint32_t *rank;   // each vertex's position in `order`; LW_NONE if it is unreachable
    uint32_t *parent; // the immediate dominator; LW_NONE for the root
    uint32_t *enter;  // each vertex's position in a preorder walk of the dominator tree
    uint32_t *size;   // the number of vertices in each vertex's subtree
} lw_tree;

/// The dominator tree of the graph in which vertex v has edges to `successors[v]`.
lw_tree lw_dominator_tree(lw_arena *arena, const lw_ids *successors, uint32_t count, uint32_t root);

/// A vertex dominates itself. False if either is unreachable.
static inline bool lw_dominates(const lw_tree *tree, uint32_t above, uint32_t below)
{
    return tree->rank[below] != LW_NONE &&
           tree->enter[below] - tree->enter[above] < tree->size[above];
}

#endif
