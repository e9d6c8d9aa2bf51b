// Reads back what `--format json` printed, so that saved results merge as jobs' results do.
#ifndef LW_RESULT_SAVED_H
#define LW_RESULT_SAVED_H

#include "result/merge.h"

/// Fills in an empty result from a file that `check` saved. `folder` is where the file's relative
/// paths start. A file that cannot be read gives a result with only that failure.
void lw_read_saved_check(const char *path, const char *folder, lw_job_result *result);
/// Like lw_read_saved_check, for the result of any command. Only the statistics for a diff are
/// read.
void lw_read_saved_stats(const char *path, const char *folder, lw_job_result *result);

#endif
