// The results of the uniformity analysis for one scenario, which is one wave size and one group
// shape. An entry point has several scenarios if it leaves either of those open.
#ifndef LW_ANALYSIS_SCENARIO_H
#define LW_ANALYSIS_SCENARIO_H

#include "analysis/lanes.h"

/// A scale from the best to the worst, so verdicts may be compared.
typedef enum lw_verdict {
    LW_UNIFORM,
    LW_POSSIBLY_DIVERGENT,
    LW_DIVERGENT,
} lw_verdict;

/// A verdict for every scope. The low four bits say "not proven uniform" and the high four "proven
/// divergent". The worse of two is their bitwise or, and the better their bitwise and.
typedef uint8_t lw_verdicts;

/// Divergent in a set of scopes, and uniform in the others.
static inline lw_verdicts lw_divergent_in(uint32_t scopes)
{
    return (lw_verdicts)(scopes | scopes << LW_SCOPE_COUNT);
}

static inline lw_verdict lw_verdict_of(lw_verdicts verdicts, lw_scope scope)
{
    return (lw_verdict)((verdicts >> scope & 1) + (verdicts >> (scope + LW_SCOPE_COUNT) & 1));
}

/// Divergence that comes from control flow rather than from a node's sources.
typedef struct lw_blame {
    lw_verdicts verdicts;
    uint32_t branch; // the block whose branch gave the worst of those verdicts
} lw_blame;

/// The temporal divergence of a loop.
typedef struct lw_loop_blame {
    lw_blame exit;           // lanes leave the loop in different iterations
    lw_blame merge;          // lanes reach the loop's merge block from different iterations
    lw_verdicts irreducible; // lanes may be at different places in an irreducible cycle
} lw_loop_blame;

typedef struct lw_scenario {
    lw_lanes lanes;
    const lw_condition **conditions; // by block: the conditions that are known to hold there
    lw_verdicts *values;             // by node: its verdicts in the block that computes it
    lw_verdicts *residuals;          // by node: the verdicts of its form's residual alone
    lw_blame *joins;                 // by node: what divergent branches add to a PHI or a LEAVE
    lw_loop_blame *loops;            // by loop
    bool mixes_instances; // each wave is assumed to hold several instances, patches or hit objects
    const struct lw_certain_steps *certain_steps; // NULL until lw_find_certain_steps is called
} lw_scenario;

#endif
