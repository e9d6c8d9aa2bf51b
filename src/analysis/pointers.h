// Takes a machine address apart. It is a plain sum, with no handle or subscripts to say what it is.
#ifndef LW_ANALYSIS_POINTERS_H
#define LW_ANALYSIS_POINTERS_H

#include "analysis/ssa/ssa.h"

/// The kernel's parameter that a LOAD, STORE or ATOMIC starts from, or NULL.
const lw_field *lw_base_parameter(const lw_ssa *ssa, uint32_t access);
/// How far an access moves in each iteration of its loop. False if that is not a constant.
bool lw_address_step(const lw_ssa *ssa, uint32_t access, int64_t *step);

#endif
