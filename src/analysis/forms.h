// Arithmetic on forms, which lanes.h defines.
#ifndef LW_ANALYSIS_FORMS_H
#define LW_ANALYSIS_FORMS_H

#include "analysis/lanes.h"

lw_form lw_form_unknown(void);
lw_form lw_form_constant(uint64_t bits, uint32_t width);
/// A form from one value per lane, which are overwritten.
lw_form lw_form_from(lw_lanes *lanes, int64_t *values, uint32_t width, uint32_t modulus);
/// The form of an ALU or ELEMENT node, given those of its sources.
lw_form lw_form_apply(lw_lanes *lanes, uint32_t node, const lw_form sources[3]);
/// A form that covers both.
lw_form lw_form_merge(const lw_lanes *lanes, lw_form a, lw_form b);

#endif
