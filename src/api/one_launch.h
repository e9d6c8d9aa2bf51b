// What `profile` and `tune` share: one file, and one launch of its one kernel.
#ifndef LW_API_ONE_LAUNCH_H
#define LW_API_ONE_LAUNCH_H

#include "api/commands.h"
#include "api/jobs.h"
#include "input/choose.h"

bool lw_is_capture(lw_arena *arena, const char *folder);
/// `path` is the file whose kernel is to run in place of the captured one, or NULL. Call
/// lw_close_capture afterwards, even if this fails.
bool lw_open_replay(const char *folder, const char *path, lw_capture *capture, lw_problem *problem);

/// Plans the call's only job.
bool lw_plan_one_file(lw_call *call, const char *path);
/// From the call's options. Here and below, `capture` may be NULL.
lw_launch lw_launch_of_job(lw_arena *arena, const lw_call *call, const lw_capture *capture,
                           const lw_job_run *run);
/// False with no problem if the file has nothing to analyse.
bool lw_load_job(lw_job_run *run, lw_compiler_pool *compilers, const lw_launch *launch,
                 lw_choice *choice, lw_problem *problem);
/// Adds what the checks found to the job's result, even if the launch then failed.
void lw_keep_findings(lw_job_run *run, const lw_profiled *profiled);
/// Adds the profile to the job's result, with what loading assumed.
void lw_keep_profile(lw_job_run *run, const lw_capture *capture, lw_profiled *profiled);
/// Hands a problem, if there is one, to the job or to the call.
void lw_end_launch_job(lw_call *call, lw_job_run *run, const lw_problem *problem,
                       const char *entry);

#endif
