// What every lane in a block is known to have found true or false on its way there.
#ifndef LW_ANALYSIS_CONDITIONS_H
#define LW_ANALYSIS_CONDITIONS_H

#include "analysis/ssa/ssa.h"

/// `node` has the value `bits`. A block's conditions form a list, the latest first.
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

/// The list for each block.
const lw_condition **lw_find_conditions(const lw_ssa *ssa);

/// Whether the condition says that two values are equal. `right` is LW_NONE for a constant.
bool lw_condition_equates(const lw_ssa *ssa, const lw_condition *condition, uint32_t *left,
                          uint32_t *right);

#endif
