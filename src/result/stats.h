// The statistics of one entry point, by which `diff` compares two builds. None of them depends on a
// line number or a register's name.
#ifndef LW_RESULT_STATS_H
#define LW_RESULT_STATS_H

#include "result/profile.h"

typedef enum lw_metric {
#define LW_METRIC(name, ...) LW_METRIC_##name,
#include "result/metrics.def"
#define LW_COST_UNIT(name, ...) LW_METRIC_UNIT_##name,
#include "result/cost_units.def"
#define LW_COUNTER(name, ...) LW_METRIC_COUNTER_##name,
#include "gpu/counts.def"
    LW_METRICS
} lw_metric;

typedef struct lw_entry_stats {
    const char *file, *name;
    const char *signature; // tells overloads apart; the same as the name if there are none
    const char *options;   // the options that distinguish its permutation; may be empty
    const char *target;
    const char *stage; // of a shader whose figures are those of RADV's code; otherwise NULL
    const struct lw_static_cost
        *cost;      // that its estimates come from; NULL if it has none, or was saved
    bool sampled;   // its counts are scaled up from some of its blocks
    uint64_t known; // a bit for each metric that has a value
    double of[LW_METRICS];
} lw_entry_stats;

typedef LW_VEC(lw_entry_stats) lw_stats_list;

static inline bool lw_has_metric(const lw_entry_stats *stats, lw_metric metric)
{
    return stats->known >> metric & 1;
}

static inline void lw_set_metric(lw_entry_stats *stats, lw_metric metric, double value)
{
    stats->known |= UINT64_C(1) << metric;
    stats->of[metric] = value;
}

/// NULL for a count that is not compared, since it is neither good nor bad.
const char *lw_metric_name(lw_metric metric);
bool lw_more_is_better(lw_metric metric);
/// Whether a diff shows the metric's total even when it is zero on both sides.
bool lw_metric_is_shown_if_zero(lw_metric metric);
/// Whether a profile takes the metric from the blocks that ran, so that a sample only estimates it.
bool lw_metric_is_from_a_run(lw_metric metric);
bool lw_metric_is_estimated(lw_metric metric);
/// The kernel's names, and for machine code, its resources and occupancy.
lw_entry_stats lw_stats_of_kernel(lw_arena *arena, const lw_kernel *kernel, bool machine_code);
/// The statistics of each kernel, summed over all its launches.
lw_stats_list lw_stats_of_launches(lw_arena *arena, const lw_profiles *profiles);

#endif
