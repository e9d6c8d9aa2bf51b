// What a run searched, which decides whether a baseline's entry that it did not find is gone.
#ifndef LW_RESULT_COVERAGE_H
#define LW_RESULT_COVERAGE_H

#include "base/map.h"
#include "result/result.h"

typedef struct lw_coverage {
    lw_map searches;       // the keys of the searches that completed
    lw_map inputs;         // the canonical paths of their inputs
    lw_map ignored;        // the rules, files, and pairs of both whose findings were not kept
    bool has_whole_folder; // the run covered a whole folder or database, leaving no input out
} lw_coverage;

/// `findings` are all of the run's, whatever their level.
lw_coverage lw_find_coverage(lw_arena *arena, const lw_report *report, const lw_findings *findings);
bool lw_coverage_has(lw_arena *arena, const lw_coverage *coverage, lw_search search);
bool lw_coverage_ignores(lw_arena *arena, const lw_coverage *coverage, const char *rule,
                         const char *canonical_path);

#endif
