// Value range analysis.
#ifndef LW_ANALYSIS_RANGES_H
#define LW_ANALYSIS_RANGES_H

#include "analysis/facts.h"

/// An interval that includes both its ends.
typedef struct lw_range {
    int64_t low, high;
} lw_range;

/// Bounds on an integer in `block`, over all lanes and groups.
lw_range lw_range_at(const lw_facts *facts, uint32_t node, uint32_t block);

#endif
