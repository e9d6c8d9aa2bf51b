// What a run searched for findings, so that a baseline drops only entries that it could have found.
#ifndef LW_DRIVER_SEARCHES_H
#define LW_DRIVER_SEARCHES_H

#include "driver/run.h"

/// Fills in the report's `searches` and `ignored`, and `found_by` in the jobs' findings.
void lw_record_searches(lw_run *run, lw_arena *scratch);

#endif
