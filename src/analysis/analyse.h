// Runs the analyses on one entry point.
#ifndef LW_ANALYSIS_ANALYSE_H
#define LW_ANALYSIS_ANALYSE_H

#include "analysis/facts.h"

/// What the user knows of how the shader runs. Zero means "not given".
typedef struct lw_launch_info {
    uint32_t waves;    // the wave sizes that it may get, added up: 32 + 64 unless given
    uint32_t block[3]; // for the axes that the shader leaves open
    const lw_arguments *arguments;
} lw_launch_info;

/// NULL if the entry point cannot be analysed. Everything lives in `arena`.
lw_facts *lw_facts_find(lw_arena *arena, const lw_module *module, const lw_entry *entry,
                        const lw_launch_info *launch, lw_problem *problem);

/// The facts at the `which`th of several wave sizes alone, or NULL if there is no such size.
lw_facts *lw_facts_at_wave_size(lw_facts *facts, uint32_t which);
/// The facts if a wave holds several instances, patches or hit objects, as hardware is free to do.
lw_facts *lw_facts_with_mixed_instances(lw_facts *facts);

#endif
