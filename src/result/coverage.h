// Which of a baseline's entries a run could have found.
#ifndef LW_RESULT_COVERAGE_H
#define LW_RESULT_COVERAGE_H

#include "base/map.h"
#include "result/result.h"

typedef struct lw_coverage {
    lw_map searches;       // the keys of those that ran to their end
    lw_map inputs;         // the identities of their inputs
    lw_map ignored;        // rules, files, and a rule in a file, whose findings were not kept
    bool has_whole_folder; // some input came from a walk or a database, with no others left out
} lw_coverage;

/// `findings` are all of the run's, whatever their level.
lw_coverage lw_find_coverage(lw_arena *arena, const lw_report *report, const lw_findings *findings);
bool lw_coverage_has(lw_arena *arena, const lw_coverage *coverage, lw_search search);
bool lw_coverage_ignores(lw_arena *arena, const lw_coverage *coverage, const char *rule,
                         const char *canonical_path);

#endif
