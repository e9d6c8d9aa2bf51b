// Lists, in order, the operations that some lanes of a group are certain to run. The rules whose
// findings are errors need this, since the masks of lanes.h only say which lanes may get somewhere.
//
// Certainty can rest on an assumption: that a condition which the whole group shares goes one way,
// or that the group is within a bound such as `id < n`. Each assumption is made under an earlier
// one, so they form a tree, and two steps can be had together if one's is an ancestor of the
// other's.
#ifndef LW_ANALYSIS_CERTAIN_STEPS_H
#define LW_ANALYSIS_CERTAIN_STEPS_H

#include "analysis/iteration_point.h"

typedef enum lw_step_kind {
    LW_STEP_ACCESS,     // to shared memory, or to a private array at a run-time index
    LW_STEP_COLLECTIVE, // a shuffle or a vote whose mask is known, and is not full
    LW_STEP_FENCE,
    LW_STEP_MAY_ORDER, // something that may order the steps before it and after it, in any lanes
} lw_step_kind;

typedef struct lw_certain_step {
    lw_step_kind kind;
    uint32_t node;
    uint32_t assumption;      // 0 for none
    const lw_mask *lanes;     // not empty; NULL for LW_STEP_MAY_ORDER
    lw_iteration_point point; // where its operands are to be evaluated
} lw_certain_step;

typedef struct lw_assumption {
    uint32_t parent;
    bool is_of_bounds; // it and all its ancestors only assume that the group is within bounds
} lw_assumption;

typedef struct lw_certain_steps {
    LW_VEC(lw_certain_step) steps; // long code and long loops are cut short
    LW_VEC(lw_assumption) assumptions;
} lw_certain_steps;

/// The steps in one of the facts' scenarios. They are found once, and kept in the facts.
const lw_certain_steps *lw_find_certain_steps(lw_facts *facts, uint32_t scenario);
bool lw_assumptions_agree(const lw_certain_steps *steps, uint32_t a, uint32_t b);
/// Whether a node's value is known in each lane at a step. If so, it gives the form.
bool lw_exact_form_at(const lw_certain_step *step, uint32_t node, lw_form *form);
/// The same for the offset of an access to shared memory.
bool lw_exact_offset_at(const lw_certain_step *step, lw_form *form);

#endif
