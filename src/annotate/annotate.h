// Says what the machine does on each line of one entry point.
#ifndef LW_ANNOTATE_ANNOTATE_H
#define LW_ANNOTATE_ANNOTATE_H

#include "rules/rule.h"

/// The annotation lives wholly in `arena`. `lint` supplies the facts and the source files.
lw_annotation lw_annotate(lw_arena *arena, lw_lint *lint);

/// Adds the named values of each line to the annotation, with their verdicts and the reasons.
void lw_explain_values(lw_arena *arena, lw_lint *lint, lw_annotation *annotation);
/// The figures that `diff` compares. A shader's `kernel` has only its file and name.
lw_entry_stats lw_stats_of_entry(lw_arena *arena, lw_lint *lint, const lw_kernel *kernel);

#endif
