// The results of the analyses of one entry point, which the rules query.
//
// An entry point is analysed once for each scenario, that is, for each wave size and group shape
// that it may run with. A value is uniform if it is uniform in every scenario, divergent if it is
// divergent in every scenario, and otherwise possibly divergent.
#ifndef LW_ANALYSIS_FACTS_H
#define LW_ANALYSIS_FACTS_H

#include "analysis/uniformity.h"

/// Whether only some lanes of a scope reach a block, and why.
typedef struct lw_control_dependence {
    lw_verdict verdict; // LW_UNIFORM if all lanes reach it or none does
    uint32_t branch;    // the block whose branch keeps the other lanes away
} lw_control_dependence;

/// A loop's trip count, and the values of its induction variables.
typedef struct lw_counted_loop {
    uint32_t trips; // 0 if the count does not follow from constants
    lw_ids phis;    // the induction variables that start at constants
    // Their values in the first LW_ITERATIONS_KEPT iterations, at [iteration * phis.count + phi].
    uint64_t *values;

    // These describe a loop such as `for (i = start; i < start + 4; i++)`, where `start` is
    // unknown.
    uint32_t induction; // the phi of `i`, or 0 if the loop is not of this kind
    uint32_t start;     // the node of its first value
    int64_t step;
} lw_counted_loop;

enum {
    LW_MOST_WAVE_SIZES = 3,
    LW_MOST_SCENARIOS = 2 * LW_MOST_WAVE_SIZES,
    LW_ITERATIONS_KEPT = 64
};

typedef struct lw_facts {
    const lw_ssa *ssa;
    lw_scenario scenarios[LW_MOST_SCENARIOS]; // those with one wave size are adjacent
    uint32_t scenario_count;
    bool shape_assumed;              // the group's shape is unknown, so usual ones were tried
    bool shape_inferred;             // those were chosen to fit the kernel's own indices
    uint32_t grid[3];                // the groups along each axis, or 0 where that is unknown
    const lw_condition **conditions; // by block: the conditions that are known to hold there
    const bool *in_tail; // by block: the tests on the way there let one lane of a wave through
    lw_tree post;        // the post-dominator tree, whose root is one past the last block
    // By scope and block. For machine code, it is not computed for LW_QUAD or LW_DRAW.
    lw_control_dependence *control[LW_SCOPE_COUNT];
    lw_counted_loop *counted; // by loop
    // By node: the most bytes that the shared array of an access in machine code can have, or 0 if
    // that is unknown. It is NULL until a rule has looked for the sizes.
    uint32_t *array_bytes;

    // Scratch space for walks over the nodes.
    uint32_t walk;     // the number of the current walk
    uint32_t *visits;  // by node: the last walk that visited it
    uint32_t *parents; // by node: the node from which a trace reached it

    // Variants of these facts, which analyse.h computes when they are first asked for.
    struct lw_facts *at_wave_size[LW_MOST_WAVE_SIZES], *with_mixed_instances;
} lw_facts;

/// The verdict of a value among the lanes that are active in `block`, over all scenarios.
lw_verdict lw_verdict_at(lw_facts *facts, uint32_t node, uint32_t block, lw_scope scope);
/// Whether any lane can reach the block.
bool lw_block_runs(const lw_facts *facts, uint32_t block);
/// Starts a walk in which no node has been visited.
void lw_facts_begin_walk(lw_facts *facts);
/// Marks a node as visited, and returns whether this is its first visit in the current walk.
bool lw_facts_visit(lw_facts *facts, uint32_t node);

#endif
