// What the two rules about lane strides say alike.
#ifndef LW_RULES_STRIDES_H
#define LW_RULES_STRIDES_H

#include "analysis/footprint.h"
#include "rules/rule.h"

/// The footprints of a space, the worst first. Of the calls or unrolled copies that share a place
/// in the source, only the first is reported.
lw_footprints lw_lint_footprints(lw_lint *lint, lw_space space);
/// "lanes are 128 bytes apart in `data` (u0)", and names the resource in the finding.
const char *lw_describe_stride(lw_lint *lint, const lw_footprint *footprint, lw_finding *finding);
/// A possible finding for a stride that is a multiple of an unknown uniform. `harm` follows "may".
void lw_report_unknown_stride(lw_lint *lint, const lw_footprint *footprint, lw_severity severity,
                              const char *harm);

#endif
