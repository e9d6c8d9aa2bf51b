// Analyses the entry points of one job.
#ifndef LW_API_ANALYSE_H
#define LW_API_ANALYSE_H

#include "api/jobs.h"

/// Its data is the lw_products to make.
lw_job_step lw_analyse_job;

#endif
