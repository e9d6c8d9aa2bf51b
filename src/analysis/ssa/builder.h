// An SSA view under construction, and the edits that the passes share. Until lw_compact runs, each
// block's nodes form a linked list.
#ifndef LW_ANALYSIS_SSA_BUILDER_H
#define LW_ANALYSIS_SSA_BUILDER_H

#include "analysis/ssa/ssa.h"

typedef struct lw_builder {
    lw_ssa *ssa;
    const lw_arguments *arguments; // the values that the user gave to named constants, or NULL
    lw_problem *problem;
    lw_map constants;          // from a value and its width to its CONST node
    uint32_t undefined;        // the one UNDEF node
    uint32_t instance_count;   // the OBJECT nodes so far; a local variable has one for each call
    lw_strings variable_names; // by variable of GET and SET: its name in the source, or NULL
    uint32_t predicted_nodes;  // a lower bound on the nodes that inlining will make
} lw_builder;

/// Loops over the linked list of a block's nodes.
#define LW_EACH_LISTED(ssa, block, id)                                                             \
    for (uint32_t id = lw_block_at(ssa, block)->first; (id) != LW_NONE;                            \
         (id) = lw_node_at(ssa, id)->next)

/// A new node with the instruction and context of the node `like`, which may be LW_NONE.
lw_node lw_node_like(const lw_ssa *ssa, uint32_t like, lw_opcode opcode, uint32_t width);
/// Adds a node that is in no block yet, with `count` sources. They are copied, unless NULL.
uint32_t lw_node_add(lw_ssa *ssa, lw_node node, const uint32_t *sources, uint32_t count);
void lw_node_append(lw_ssa *ssa, uint32_t block, uint32_t node);
void lw_node_insert_after(lw_ssa *ssa, uint32_t before, uint32_t node);
/// Adds a node and appends it to a block.
uint32_t lw_node_emit(lw_ssa *ssa, uint32_t block, lw_node node, const uint32_t *sources,
                      uint32_t count);
/// Changes what a node computes, in place.
void lw_node_become(lw_ssa *ssa, uint32_t node, lw_opcode opcode, const uint32_t *sources,
                    uint32_t count);
/// Empties a block's list and returns what was its first node, so that it can be rebuilt.
uint32_t lw_block_take_nodes(lw_ssa *ssa, uint32_t block);
uint32_t lw_builder_constant(lw_builder *builder, uint64_t bits, uint32_t width);
/// Adds a variable for GET and SET, and returns its id.
uint32_t lw_builder_variable(lw_builder *builder, const char *name);
/// Returns false, with the problem set, once the view has passed the limit on its size.
bool lw_builder_within_limit(lw_builder *builder);
/// Recomputes the dominator tree, and forgets edges that are gone or come from unreachable blocks.
void lw_refresh_graph(lw_ssa *ssa);

#endif
