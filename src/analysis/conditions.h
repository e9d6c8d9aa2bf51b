// Path conditions: the results of branches that every lane in a block must have had to get there.
#ifndef LW_ANALYSIS_CONDITIONS_H
#define LW_ANALYSIS_CONDITIONS_H

#include "analysis/ssa/ssa.h"

/// The fact that `node` has the value `bits`. A block's conditions form a list, the latest first.
typedef struct lw_condition {
    uint32_t node;
    uint64_t bits;
    uint32_t block; // the first block in which it holds
    const struct lw_condition *previous;
} lw_condition;

/// Only the latest conditions are consulted, which keeps long chains of early exits linear.
enum {
    LW_CONDITIONS_CONSULTED = 48
};

#define LW_EACH_CONDITION(c, first)                                                                \
    for (int left = LW_CONDITIONS_CONSULTED; left; left = 0)                                       \
        for (const lw_condition *(c) = (first); (c) && left; (c) = (c)->previous, left--)

/// Returns the head of each block's list, which is NULL if the list is empty.
const lw_condition **lw_find_conditions(const lw_ssa *ssa);

/// Whether the condition says that two nodes are equal. If so, it gives the two.
bool lw_condition_equates(const lw_ssa *ssa, const lw_condition *condition, uint32_t *left,
                          uint32_t *right);

#endif
