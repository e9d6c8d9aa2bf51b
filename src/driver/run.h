// One run of `check`: inputs become jobs, threads do them, and their results merge into a report.
#ifndef LW_DRIVER_RUN_H
#define LW_DRIVER_RUN_H

#include "driver/config.h"
#include "exec/exec.h"
#include "gpu/card.h"
#include "isa/amd/amd.h"
#include "isa/sass/sass.h"
#include "os/system.h"
#include "toolchain/compile.h"

typedef enum lw_language {
    LW_NOT_A_SHADER,
    LW_SPIRV,
    LW_TEXT_IR,
    LW_HLSL,
    LW_SLANG_SOURCE,
    LW_GLSL,
    LW_HLSL_OR_GLSL, // the suffix names a stage, and projects use those for both
    LW_OPENCL,       // this and the rest become machine code
    LW_HIP,
    LW_CODE_OBJECT, // or a binary that holds some
    LW_AMD_ASSEMBLY,
    LW_CUDA_SOURCE, // this and the rest are CUDA's
    LW_PTX,
    LW_CUBIN,
    LW_CONTAINER, // an object file, a library, an executable or a fat binary
    LW_SASS,
} lw_language;

/// What a job that reads a saved result has beyond the others.
typedef struct lw_saved {
    const char *here; // where its relative paths start
    lw_severity level;
    uint32_t permutations;
    lw_source_uses sources;
    lw_searches searches;
    lw_strings inputs, baselines, ignored;
    lw_remarks skipped, assumptions;
} lw_saved;

/// One file with one set of compiler options: a permutation.
typedef struct lw_job {
    lw_recipe recipe;
    const char *real_path;   // the recipe's, without links
    const lw_config *config; // or NULL
    bool named;              // by the user, rather than found in a folder
    bool piped;
    bool varied;          // its options are more than the command line's
    bool typed;           // they are those of a compiler's command that the user gave
    const char *database; // the compilation database that they come from, or NULL

    // What came of it, in its own arena
    lw_arena arena;
    lw_language language;
    lw_findings findings;
    lw_kernels kernels;
    lw_annotations annotations;
    lw_profiles profiles;
    lw_measures measures;
    lw_saved *saved; // or NULL
    lw_errors failures;
    lw_strings assumptions;
    lw_strings skipped;    // sentences about the parts of its file that were not analysed
    lw_strings identities; // of the files that it is made of, its own first
    const char *no_entry;  // why nothing was analysed, when that need not be a failure
    uint32_t analysed;
    lw_tally verdicts;
    bool *arguments_used;
} lw_job;

/// A module to analyse, with what is known of where it came from.
typedef struct lw_unit {
    const lw_module *module;
    const lw_bundle *bundle;     // NULL if the user compiled it
    const lw_entry_point *entry; // the only one to analyse, or NULL for all
    const lw_arguments *arguments;
    const lw_kernel *kernel; // for machine code
    bool source_is_code;     // the module's lines are those of a listing
    const lw_cubin *cubin;   // these three are for machine code; a listing has no cubin
    const lw_resources *resources;
    const lw_parameters *parameters;
    const lw_amd_census *census; // for AMD's code
} lw_unit;

typedef struct lw_run lw_run;
typedef void lw_performer(lw_run *run, lw_job *job, lw_workshop *workshop);
typedef void lw_unit_visitor(lw_arena *arena, lw_run *run, lw_job *job, const lw_unit *unit);

struct lw_run {
    lw_arena arena;
    lw_performer *perform;  // what is done with each job
    lw_unit_visitor *visit; // what is done with each module
    lw_options options;
    lw_recipe recipe; // from the options
    lw_strings arguments;
    lw_bytes input;       // that was piped in
    lw_bytes disassembly; // of that, if it is a cubin and nvdisasm need not be asked
    lw_vendor vendor;
    lw_card card; // that the target names; otherwise it has no name
    lw_report *report;
    bool only_measures;           // for a diff, which needs no findings
    bool serves_editor;           // which needs annotations as well
    lw_workshop *workshop;        // that outlasts the run, for its one thread; or NULL
    uint32_t walked, most_walked; // names in folders; the second is 0 for no limit

    LW_VEC(lw_job) jobs;
    lw_map job_ids, visited_folders, config_ids;
    LW_VEC(const lw_config *) configs; // NULL stands for none
    const lw_config *forced_config;
    lw_remarks
        left_out; // GPU source that walks gave no job, though a job may turn out to include it

    const char *root; // of the project: the git checkout, or else the working folder
    lw_files *files;
    lw_lock *lock; // for what follows, and for the arena once threads run
    LW_VEC(lw_tool) tools;
    lw_map tool_ids;
    uint32_t next_job, jobs_done, cache_stores;
    lw_strings read; // files beyond the jobs' identities: configurations, and what compilers read
    bool cancelled;

    // For `profile`, which has one job
    lw_strings candidates, signatures; // of the entry points that could be meant
    uint64_t memory;                   // the machine's
    struct lw_capture *capture;        // that is replayed, or NULL
    lw_strings program, sources; // the words that run one, and the files to build it from first
    bool keeps_lanes;            // an example for each instruction
    const char *stopped;         // how far a run got before it was cancelled
    void (*watch)(lw_dispatch *dispatch, const lw_unit *unit); // lets a test observe the run
};

/// A unit with the files that its module names. Start with the first four fields set.
typedef struct lw_unit_files {
    lw_arena *arena;
    lw_run *run;
    lw_job *job;
    const lw_unit *unit;
    bool shows_toolkit;
    LW_VEC(lw_known_file) files; // the module's come first, in its order
    LW_VEC(lw_waivers) waivers;  // by file
} lw_unit_files;

// run.c
/// Checks the options and takes them in. The run is to be closed whether or not this succeeds.
bool lw_run_open(lw_run *run, const lw_options *options, lw_problem *problem);
/// The same for options that were changed since.
bool lw_run_check(lw_run *run, lw_problem *problem);
/// Lets reports quote a file or folder that the user named.
void lw_run_allow_named(lw_run *run, const char *path);
/// Does the jobs and gives up the report, or returns NULL if it was cancelled.
lw_report *lw_run_finish(lw_run *run, lw_problem *problem);
void lw_run_close(lw_run *run);
/// Asks the options' `progress`. It takes an lw_run, and is safe from several threads.
bool lw_run_is_cancelled(void *data);
/// Safe from several threads. `choice` is a name, a path or NULL.
lw_tool lw_run_tool(lw_run *run, lw_compiler compiler, const char *choice);

/// The same, where it is a failure for the tool to be missing.
bool lw_need_tool(lw_run *run, lw_compiler compiler, lw_tool *tool, lw_problem *problem);

// plan.c: these fail only for what must stop the run, such as a bad configuration
bool lw_plan_path(lw_run *run, const char *path, lw_problem *problem);
/// A file, as if it had been found in a folder.
bool lw_plan_found(lw_run *run, const char *path, lw_problem *problem);
/// One job, whatever the path is.
bool lw_plan_one(lw_run *run, const char *path, lw_problem *problem);
bool lw_plan_command(lw_run *run, const lw_strings *words, lw_problem *problem);

/// Fails the sets of shaders that match no file, in each configuration whose whole folder was
/// walked.
void lw_plan_check_sets(lw_run *run);

// left_out.c
/// Adds to the report's skipped inputs the files and functions that the finished jobs did not
/// cover.
void lw_list_left_out(lw_run *run);

// sources.c
/// The job's own file, or what was piped in.
bool lw_job_read(lw_arena *arena, const lw_run *run, const lw_job *job, lw_bytes *bytes,
                 lw_problem *problem);
/// The file that a module means by `path`, or NULL. `*shown`, unless NULL, gets its path for the
/// user.
const lw_source_file *lw_job_source(lw_arena *arena, lw_run *run, const lw_job *job,
                                    const char *path, const char **shown);
/// An absolute path from a compiler, as the user would write it.
const char *lw_shown_path(lw_arena *arena, const lw_job *job, const char *path);

// choice.c
/// Leaves the two annotations that --compare names.
void lw_keep_compared(lw_run *run, lw_arena *scratch);
bool lw_kernel_is_wanted(lw_arena *arena, const lw_run *run, const lw_job *job,
                         const lw_kernel *kernel);
/// By its symbol, or its demangled name with or without its namespace, arguments and parameters.
bool lw_kernel_matches(lw_arena *arena, const char *pattern, const lw_kernel *kernel);

// languages.c
lw_language lw_language_by_content(lw_arena *arena, const char *path, lw_bytes bytes);

lw_language lw_language_of(const char *path);
bool lw_is_header(const char *path);
/// Those of sources and of what they usually include, with their dots, between spaces.
const char *lw_source_suffixes(lw_arena *arena);

// load.c
/// Reads or compiles a job's modules and hands each to the run's visitor. Failures go into the job.
void lw_job_load(lw_run *run, lw_job *job, lw_workshop *workshop);
const char *lw_explain_no_entry(lw_arena *arena, const lw_recipe *recipe);
void lw_job_fail(lw_run *run, lw_job *job, const lw_problem *problem, const char *entry);
void lw_job_assume(lw_job *job, const char *what);
/// The command that checks this job alone.
const char *lw_job_command(lw_arena *arena, const lw_run *run, const lw_job *job,
                           const char *entry);

// unit_files.c
void lw_find_unit_files(lw_unit_files *files);

// analyse.c
lw_unit_visitor lw_analyse_unit;
bool lw_entry_is_wanted(const lw_job *job, const lw_unit *unit, const lw_entry *entry);

// profile.c
/// Makes it a run of `profile`.
void lw_begin_profile(lw_run *run);
/// `paths` are a file; or a capture, and perhaps a file with the kernel to replay it on.
bool lw_plan_profile(lw_run *run, const lw_strings *paths, lw_problem *problem);

// api.c
typedef bool lw_planner(lw_run *run, const lw_strings *words, lw_problem *problem);
lw_planner lw_plan_paths;
/// A whole call of the public interface.
lw_status lw_plan_and_run(lw_planner *plan, const char *const *words, const lw_options *options,
                          lw_report **report, lw_error **error);

// merge.c
/// It fails only over a baseline.
bool lw_merge_jobs(lw_run *run, lw_problem *problem);

// saved.c
lw_planner lw_plan_saved;
/// One side of a diff: a saved result of any kind, or else what `check` takes.
lw_planner lw_plan_measures;

#endif
