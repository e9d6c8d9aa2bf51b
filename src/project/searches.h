// What jobs searched for findings, so that a baseline drops only entries that they could have
// found.
#ifndef LW_PROJECT_SEARCHES_H
#define LW_PROJECT_SEARCHES_H

#include "project/job.h"
#include "result/merge.h"

/// Fills in the `coverage` of each job's result, and `found_by` in its findings.
void lw_record_searches(const lw_settings *settings, const lw_jobs *jobs, lw_job_results *results);

#endif
