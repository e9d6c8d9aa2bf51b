// Arithmetic on forms, the abstract values that lanes.h defines.
#ifndef LW_ANALYSIS_FORMS_H
#define LW_ANALYSIS_FORMS_H

#include "analysis/lanes.h"

/// The form of a value of which nothing is known.
lw_form lw_form_unknown(void);
lw_form lw_form_constant(uint64_t bits, uint32_t width);
/// Makes a form from one value for each lane. It overwrites `values`.
lw_form lw_form_from(lw_lanes *lanes, int64_t *values, uint32_t width, uint32_t modulus);
/// The transfer function: the form of an ALU or ELEMENT node, given the forms of its sources.
lw_form lw_form_apply(lw_lanes *lanes, uint32_t node, const lw_form sources[3]);
/// The join: a form that describes every value that either form does.
lw_form lw_form_merge(const lw_lanes *lanes, lw_form a, lw_form b);

#endif
