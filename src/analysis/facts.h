// Everything that the rules may ask about one entry point.
//
// A shader is judged once for each wave size and group shape that it may run with. A value is
// uniform if it is so in all of these views, divergent if it is so in all, and otherwise possible.
#ifndef LW_ANALYSIS_FACTS_H
#define LW_ANALYSIS_FACTS_H

#include "analysis/uniformity.h"

/// What the user knows of how the shader runs. Zero means "not given".
typedef struct lw_launch_knowledge {
    uint32_t waves;    // the wave sizes that it may get, added up: 32 + 64 unless given
    uint32_t block[3]; // for the axes that the shader leaves open
    const lw_arguments *arguments;
} lw_launch_knowledge;

/// Why only some lanes of a scope reach a block.
typedef struct lw_control {
    lw_verdict verdict;
    uint32_t branch;
} lw_control;

/// A loop whose trip count follows from constants, with its counters' value in each iteration.
typedef struct lw_counted_loop {
    uint32_t trips; // 0 if not known
    lw_ids phis;
    uint64_t *values; // [iteration * phis.count + phi], for at most LW_ITERATIONS_KEPT iterations

    // For `for (i = start; i < start + 4; i++)`, whose start may be anything:
    uint32_t cursor, start; // the phi, or 0 if the loop is not of this kind, and its first value
    int64_t step;
} lw_counted_loop;

enum {
    LW_MOST_WAVE_SIZES = 3,
    LW_MOST_VIEWS = 2 * LW_MOST_WAVE_SIZES,
    LW_ITERATIONS_KEPT = 64
};

typedef struct lw_facts {
    const lw_ssa *ssa;
    lw_view views[LW_MOST_VIEWS];
    uint32_t view_count;
    bool shape_assumed;
    const lw_condition **conditions;
    lw_tree post;                        // post-dominators; the root is one past the last block
    lw_control *control[LW_SCOPE_COUNT]; // by block; machine code has only the group's
    lw_counted_loop *counted;            // by loop
    uint32_t *visits, *parents, walk;    // by node, for searches
    uint32_t
        *array_bytes; // by node: the size of the array in a machine's access, or 0; may be NULL

    // Other facts about the same entry point, which are made when they are first asked for.
    struct lw_facts *at_wave_size[LW_MOST_WAVE_SIZES], *with_mixed_instances;
} lw_facts;

/// NULL if the entry point cannot be analysed. Everything lives in `arena`.
lw_facts *lw_facts_find(lw_arena *arena, const lw_module *module, const lw_entry *entry,
                        const lw_launch_knowledge *launch, lw_problem *problem);

/// The facts at the `which`th of several wave sizes alone, or NULL if there is no such size.
lw_facts *lw_facts_at_wave_size(lw_facts *facts, uint32_t which);
/// The facts if a wave holds several instances, patches or hit objects, as hardware is free to do.
lw_facts *lw_facts_with_mixed_instances(lw_facts *facts);

/// The verdict of a value among the lanes that are active in `block`.
lw_verdict lw_verdict_at(lw_facts *facts, uint32_t node, uint32_t block, lw_scope scope);
/// Whether any lane can reach the block.
bool lw_block_runs(const lw_facts *facts, uint32_t block);
/// Starts a search over nodes, in which lw_facts_visit is true once for each.
void lw_facts_begin_walk(lw_facts *facts);
bool lw_facts_visit(lw_facts *facts, uint32_t node);

// control.c
void lw_find_control(lw_facts *facts);

// counters.c
void lw_count_loops(lw_facts *facts);
/// Whether a compiler that unrolls the loops it can count would know this value.
bool lw_known_after_unrolling(lw_facts *facts, uint32_t node);

// ranges.c
typedef struct lw_range {
    int64_t low, high;
} lw_range;

/// Bounds on an integer in `block`, over all lanes and groups.
lw_range lw_range_at(const lw_facts *facts, uint32_t node, uint32_t block);

// trace.c
/// The nodes by which divergence reaches `node`, from its source onward. A terminator among them
/// is a branch that decides the next node's value. A very long path loses its middle.
lw_ids lw_trace(lw_arena *arena, lw_facts *facts, uint32_t node, lw_scope scope);

#endif
