// Running a plan's jobs: loading each one's entry points, and gathering what came of them.
#ifndef LW_API_JOBS_H
#define LW_API_JOBS_H

#include "api/call.h"

typedef struct lw_failure_clues {
    uint32_t failure; // its index in the job's result
    lw_clues clues;
} lw_failure_clues;

/// One job, while it runs and until the results are gathered. All of it is in the result's arena.
typedef struct lw_job_run {
    const lw_job *job;
    const lw_settings *settings;
    lw_files *files;
    lw_job_result *result;
    lw_input input;              // the job's, with its arguments
    lw_arguments arguments;      // which record whether the code used them
    const lw_language *language; // NULL until it is known
    lw_notes notes;
    const char *no_entry; // why nothing was analysed, when that need not be a failure
    bool lacks_macros;    // its first failure is an undefined name, which an includer may define
    /// An include that a shader's compiler lacked, and that the checked tree has. The job then
    /// stops and is run again.
    const char *needed_include;
    bool stops_at_failure; // of its first entry point that has one
    LW_VEC(lw_failure_clues) clues;
} lw_job_run;

/// What a command does with each job.
typedef void lw_job_step(lw_job_run *run, lw_compiler_pool *compilers, void *data);
/// What a command does with each entry point of a job. `arena` lasts only for that one.
typedef void lw_unit_step(lw_job_run *run, lw_arena *arena, const lw_loaded *loaded,
                          const lw_unit *unit, void *data);

// jobs.c
/// Does the step for each job of the plan. The call has a problem afterwards if it was cancelled.
lw_job_run *lw_run_plan(lw_call *call, lw_job_step *step, void *data);
/// Runs some of the jobs again, in place of their last results. False if the call was cancelled.
bool lw_rerun_jobs(lw_call *call, lw_job_run *runs, const lw_ids *jobs, lw_job_step *step,
                   void *data);
/// Loads the job's input, and does the step for each entry point. Failures go into the result.
void lw_visit_units(lw_job_run *run, lw_compiler_pool *compilers, lw_unit_step *step, void *data);
/// The same for code that is loaded already.
void lw_visit_loaded(lw_job_run *run, lw_loaded *loaded, lw_unit_step *step, void *data);
/// `entry` is the entry point that the problem is with, or NULL.
void lw_job_fail(lw_job_run *run, const lw_problem *problem, const char *entry);

// gather.c
/// Completes the results with what the jobs and the plan have to say beside their findings.
void lw_gather_notes(lw_call *call, lw_job_run *runs);
/// The real paths of the files that jobs with an entry point include. With `analysed`, a job counts
/// only if one of its entry points was analysed.
lw_map lw_list_included(lw_arena *arena, const lw_call *call, const lw_job_run *runs,
                        bool analysed);
/// Merges the call's results into its report. It fails only over a baseline.
bool lw_gather_report(lw_call *call, const lw_job_run *runs, const lw_baseline_choice *baselines);

// profile.c
/// Applies the job's configuration to the findings that its launches left in its result.
void lw_configure_run_findings(lw_job_run *run);

// guesses.c
typedef enum lw_guessing {
    LW_GUESS_FOR_A_REPORT, // only for shaders, and only what the project is seen to give them
    LW_GUESS_FOR_A_DRAFT,  // also for kernels, and on weaker evidence
} lw_guessing;

/// Gives each job that failed the macros that its errors point to, and does the step for it again.
/// False if the call was cancelled.
bool lw_guess_macros(lw_call *call, lw_job_run *runs, lw_guessing how, lw_job_step *step,
                     void *data);
/// A step that only counts the entry points that compile.
void lw_compile_job(lw_job_run *run, lw_compiler_pool *compilers, void *data);

// macro_advice.c
/// Says in each failure where the tree sets the macros that it points to, and gives it its cause.
void lw_advise_on_macros(lw_call *call, const lw_job_run *runs);

#endif
