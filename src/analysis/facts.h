// Everything that the rules may ask about one entry point.
//
// A shader is judged once for each wave size and group shape that it may run with. A value is
// uniform if it is so in all of these scenarios, divergent if it is so in all, and otherwise
// possible.
#ifndef LW_ANALYSIS_FACTS_H
#define LW_ANALYSIS_FACTS_H

#include "analysis/uniformity.h"

/// Why only some lanes of a scope reach a block.
typedef struct lw_control_dependence {
    lw_verdict verdict;
    uint32_t branch;
} lw_control_dependence;

/// A loop whose trip count follows from constants, with its counters' value in each iteration.
typedef struct lw_counted_loop {
    uint32_t trips; // 0 if not known
    lw_ids phis;
    uint64_t *values; // [iteration * phis.count + phi], for at most LW_ITERATIONS_KEPT iterations

    // For `for (i = start; i < start + 4; i++)`, whose start may be anything:
    uint32_t induction, start; // the phi, or 0 if the loop is not of this kind, and its first value
    int64_t step;
} lw_counted_loop;

enum {
    LW_MOST_WAVE_SIZES = 3,
    LW_MOST_SCENARIOS = 2 * LW_MOST_WAVE_SIZES,
    LW_ITERATIONS_KEPT = 64
};

typedef struct lw_facts {
    const lw_ssa *ssa;
    lw_scenario scenarios[LW_MOST_SCENARIOS];
    uint32_t scenario_count;
    bool shape_assumed;
    const lw_condition **conditions;
    lw_tree post; // post-dominators; the root is one past the last block
    lw_control_dependence *control[LW_SCOPE_COUNT]; // by block; machine code has only the group's
    lw_counted_loop *counted;                       // by loop
    uint32_t *visits, *parents, walk;               // by node, for searches
    uint32_t
        *array_bytes; // by node: the size of the array in a machine's access, or 0; may be NULL

    // Other facts about the same entry point, which are made when they are first asked for.
    struct lw_facts *at_wave_size[LW_MOST_WAVE_SIZES], *with_mixed_instances;
} lw_facts;

/// The verdict of a value among the lanes that are active in `block`.
lw_verdict lw_verdict_at(lw_facts *facts, uint32_t node, uint32_t block, lw_scope scope);
/// Whether any lane can reach the block.
bool lw_block_runs(const lw_facts *facts, uint32_t block);
/// Starts a search over nodes, in which lw_facts_visit is true once for each.
void lw_facts_begin_walk(lw_facts *facts);
bool lw_facts_visit(lw_facts *facts, uint32_t node);

#endif
