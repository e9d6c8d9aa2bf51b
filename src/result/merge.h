// Joins the results of many jobs into one report.
#ifndef LW_RESULT_MERGE_H
#define LW_RESULT_MERGE_H

#include "result/result.h"

/// What came of one input with one set of options, or of a whole run that was saved.
typedef struct lw_job_result {
    lw_arena arena;    // holds all the rest
    uint32_t analysed; // entry points
    uint32_t permutations;
    lw_verdict_counts verdicts;
    lw_findings findings;
    lw_kernels kernels;
    lw_annotations annotations;
    lw_profiles profiles;
    lw_stats_list stats;
    lw_errors failures;
    lw_remarks skipped, assumptions;
    lw_source_uses uses; // for a job, its input comes first
    lw_coverage_record coverage;

    // Only for a run that was saved
    lw_severity level;    // below which its findings were only counted
    lw_strings inputs;    // the paths that it was given
    lw_strings baselines; // that it applied
} lw_job_result;

typedef LW_VEC(lw_job_result) lw_job_results;

/// The baselines to use. With neither field set, every finding is new.
typedef struct lw_baseline_choice {
    lw_strings applied;
    const char *written; // in which to accept all the findings, in place of applying any
} lw_baseline_choice;

/// Adds the results to the report, which takes over the arenas of some. It fails only over a
/// baseline.
bool lw_merge_into_report(lw_report *report, lw_job_results *results,
                          const lw_baseline_choice *baselines, lw_problem *problem);

#endif
