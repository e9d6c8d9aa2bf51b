// Running one launch of a kernel or a shader.
#ifndef LW_DRIVER_LAUNCH_H
#define LW_DRIVER_LAUNCH_H

#include "driver/binder.h"

/// A binder in the problem's arena, with nothing bound yet. End with lw_free_buffers.
lw_binder lw_begin_launch(const lw_unit_files *files, const lw_entry *entry,
                          const lw_options *options, lw_problem *problem);
/// Only runs it. A fault is placed in the user's source.
bool lw_run_launch(lw_binder *b, const lw_unit_files *files, lw_executed *outcome);
/// The same, with its counts and its timing, which go in the job's arena.
bool lw_measure_launch(lw_binder *b, const lw_unit_files *files, lw_executed *outcome,
                       lw_profile *profile);

#endif
