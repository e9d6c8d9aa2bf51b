// The verdicts of uniformity, and the results of the analysis for one wave size and group shape.
#ifndef LW_ANALYSIS_SCENARIO_H
#define LW_ANALYSIS_SCENARIO_H

#include "analysis/lanes.h"

typedef enum lw_verdict {
    LW_UNIFORM,
    LW_POSSIBLY_DIVERGENT,
    LW_DIVERGENT,
} lw_verdict;

/// A verdict for every scope: the low four bits say "not proven uniform" and the high four "proven
/// divergent". The worse of two is their bitwise or, and the better their bitwise and.
typedef uint8_t lw_verdicts;

static inline lw_verdicts lw_divergent_in(uint32_t scopes)
{
    return (lw_verdicts)(scopes | scopes << LW_SCOPE_COUNT);
}

static inline lw_verdict lw_verdict_of(lw_verdicts verdicts, lw_scope scope)
{
    return (lw_verdict)((verdicts >> scope & 1) + (verdicts >> (scope + LW_SCOPE_COUNT) & 1));
}

/// Verdicts that come from control flow, and the block whose branch is most to blame.
typedef struct lw_blame {
    lw_verdicts verdicts;
    uint32_t branch;
} lw_blame;

typedef struct lw_loop_blame {
    lw_blame exit;           // lanes leave in different iterations
    lw_blame merge;          // and they reach the merge block from different iterations
    lw_verdicts irreducible; // they may be at different places in an irreducible cycle
} lw_loop_blame;

typedef struct lw_scenario {
    lw_lanes lanes;
    const lw_condition **conditions; // by block
    lw_verdicts *values;             // by node, where it is computed
    lw_verdicts *residuals;          // by node, for the rest of its form
    lw_blame *joins;                 // by node, for phis and LEAVEs
    lw_loop_blame *loops;
    bool mixes_instances; // each wave is taken to hold several instances, patches or hit objects
} lw_scenario;

#endif
