// The figures of one entry point that two builds can be compared by. None of them depends on a
// line's number or a register's name.
#ifndef LW_RESULT_STATS_H
#define LW_RESULT_STATS_H

#include "result/profile.h"

typedef enum lw_metric {
#define LW_METRIC(name, ...) LW_METRIC_##name,
#include "result/metrics.def"
#define LW_COUNTER(name, ...) LW_METRIC_COUNTER_##name,
#include "gpu/counts.def"
    LW_METRICS
} lw_metric;

typedef struct lw_entry_stats {
    const char *file, *name;
    const char *signature; // the name, where there are no overloads
    const char *options;   // that set its permutation apart; may be empty
    const char *target;
    bool sampled;   // its counts are scaled up from some of its blocks
    uint64_t known; // a bit for each metric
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
/// The names, and what a kernel takes of an SM.
lw_entry_stats lw_stats_of_kernel(lw_arena *arena, const lw_kernel *kernel, bool machine_code);
/// One for each kernel, with all its launches together.
lw_stats_list lw_stats_of_launches(lw_arena *arena, const lw_profiles *profiles);

#endif
