// lanewise: what the lanes of a warp do on each line of a shader or kernel. See docs/library.md.
//
// Strings are UTF-8. The checks are safe to call from several threads. Nothing here prints, and
// nothing exits, except that running out of memory aborts.
#ifndef LANEWISE_H
#define LANEWISE_H

#include <lanewise/export.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lw_report lw_report;
typedef struct lw_finding lw_finding;
typedef struct lw_error lw_error;

typedef enum lw_status {
    LW_OK = 0,
    LW_BAD_INPUT = 1,    // unreadable, malformed, or rejected by its compiler
    LW_UNSUPPORTED = 2,  // valid, but uses something lanewise does not model
    LW_TOOL_MISSING = 3, // a compiler was not found
    LW_BAD_USAGE = 4,    // the options or the configuration are wrong
    LW_TOOL_FAILED = 5,  // a compiler crashed or ran out of time
    LW_CANCELLED = 6,    // the progress function asked to stop
} lw_status;

/// These are in rising order, so they may be compared.
typedef enum lw_severity {
    LW_SEVERITY_DEFAULT = 0, // only in options
    LW_SEVERITY_HINT = 1,
    LW_SEVERITY_NOTE = 2,
    LW_SEVERITY_WARNING = 3, // a cost worth acting on
    LW_SEVERITY_ERROR = 4,   // wrong results
} lw_severity;

/// Zero or NULL picks the default of every field. Lists end with NULL.
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): new fields can only go at the end
typedef struct lw_options {
    size_t size;        // set by LW_OPTIONS_INIT, to catch a mismatched header
    const char *target; // a GPU, such as "sm_90" or "amd", to compile for and give costs for

    const char *compiler; // for HLSL: "dxc" or "slang", or the path of either
    const char *entry;    // only this entry point or kernel
    const char *profile;  // such as "ps_6_6", or a stage such as "frag"
    const char *const *include_dirs;
    const char *const *defines; // "NAME" or "NAME=VALUE"
    const char *hlsl_version;   // such as "2018"
    const char *target_env;     // for GLSL, such as "vulkan1.3"
    int enable_16bit_types;

    unsigned wave;                // analyse at only this wave size
    unsigned block[3];            // the group size, where the shader leaves it open
    const char *const *arguments; // "NAME=VALUE", for constants and parameters

    // The least severity that is reported. The default is a note, of which text prints the first
    // few.
    lw_severity level;
    int possible; // also report what is only possibly divergent

    const char *config; // a lanewise.json to use instead of the nearest
    int no_config;
    const char *cache_dir;
    unsigned cache_megabytes;
    int no_cache;
    unsigned jobs;
    unsigned timeout_seconds; // the time limit for one run of a compiler

    /// Called after each input, and as a profile's blocks run, from any thread but never from two
    /// at once. Non-zero stops the run.
    int (*progress)(void *data, size_t done, size_t total);
    void *progress_data;

    const char *const *nvcc_options; // handed to nvcc as they are
    unsigned shared_bytes;           // dynamic shared memory for each block
    const void *input;               // the contents to read for the path "-"
    size_t input_size;
    int instructions;       // show each line's instructions in a text report
    const char *compare[2]; // annotate only these two entry points, side by side

    // For a profile: see docs/profile/launch.md.
    unsigned grid[3];
    const char *const *symbols, *const *samplers, *const *saves; // each "NAME=VALUE"
    int exact; // run every block, however long that takes
    unsigned seed;
    unsigned budget_millions;   // stop a block after this many million warp instructions
    unsigned lines;             // how many of the worst lines the text shows
    int counts_only, no_advice; // leave out the cycle model, or only its advice
    int tape, sweep;            // add a long issue tape, and utilisation by resident warps
    unsigned clock_mhz;

    int for_page; // gather all that LW_RENDER_HTML can show: sources, lanes, the tape and the sweep

    // For a program: see docs/profile/programs.md.
    unsigned launch_skip, launch_count; // among the launches that `entry` matches
    const char *capture;                // a folder in which to save the first measured launch
    int output_to_stderr;               // send the program's standard output to standard error

    // For a check or a merge: see docs/team/ci.md.
    const char *baseline; // overrides any baseline that a configuration names
    int no_baseline;
    const char *write_baseline;

    const char *const *empty_includes; // names that shaders read as empty if they are not found

    // For a cost: see docs/cost/estimating.md.
    const char *const *trips; // each "N" or "LINE=N", for the loops whose trips are not proven
    const char *sort;         // the column that orders the entry points

    int warm; // for a profile: time a launch as if it had just run once

    const char *const *tries; // for tuning: each "NAME=A,B,C", a macro and the values to try

    int no_checks; // for a profile: do not look for races, undefined values and wrong warp masks

    // For a profile of a kernel for sm_90 or later: see docs/profile/hopper.md.
    unsigned cluster[3];
    const char *const *tensor_maps; // each "NAME=BOX" or "NAME=BOX:SWIZZLE"
} lw_options;

// clang-format off
#define LW_OPTIONS_INIT {sizeof(lw_options), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, {0, 0, 0}, \
                         NULL, LW_SEVERITY_DEFAULT, 0, NULL, 0, NULL, 0, 0, 0, 0, NULL, NULL, \
                         NULL, 0, NULL, 0, 0, {NULL, NULL}, {0, 0, 0}, NULL, NULL, NULL, 0, 0, 0, 0, \
                         0, 0, 0, 0, 0, 0, 0, 0, NULL, 0, NULL, 0, NULL, NULL, NULL, NULL, 0, NULL, \
                         0, {0, 0, 0}, NULL}
// clang-format on

/// For a binding to another language: options with every default, and a way to set the commonest
/// fields by name. lw_options_set copies `size` bytes, and gives LW_BAD_USAGE unless it knows a
/// field of that name and size.
LW_API lw_options *lw_options_new(void);
LW_API lw_status lw_options_set(lw_options *options, const char *name, const void *value,
                                size_t size);
LW_API void lw_options_free(lw_options *options);

/// Analyses the file at `path`. `options` may be NULL.
///
/// Finding hazards is success: LW_OK sets `*report`. Any other status sets `*error`, unless `error`
/// is NULL. The caller frees whichever was set.
LW_API lw_status lw_check_file(const char *path, const lw_options *options, lw_report **report,
                               lw_error **error);

/// The same for files, folders and compile_commands.json databases. An input that cannot be
/// analysed does not fail the call: look at lw_report_failure_count.
LW_API lw_status lw_check_paths(const char *const *paths, const lw_options *options,
                                lw_report **report, lw_error **error);

/// The same for what a dxc, fxc, slangc, glslang, glslc, nvcc, hipcc or clang command would
/// compile. The command is read, not run.
LW_API lw_status lw_check_command(const char *const *words, const lw_options *options,
                                  lw_report **report, lw_error **error);

/// Joins reports that were saved as JSON. A path may be a folder of them, or `@` and a list's path.
LW_API lw_status lw_merge_results(const char *const *paths, const lw_options *options,
                                  lw_report **report, lw_error **error);

/// As lw_check_paths, but the report has no findings: it renders as what each line becomes.
LW_API lw_status lw_annotate_paths(const char *const *paths, const lw_options *options,
                                   lw_report **report, lw_error **error);

/// As lw_check_paths, but the report has no findings: it renders as each entry point's resources
/// and estimated cycles.
LW_API lw_status lw_cost_paths(const char *const *paths, const lw_options *options,
                               lw_report **report, lw_error **error);

/// Runs one kernel or compute shader, and reports its counts. A kernel that faults does not fail
/// the call: look at lw_report_failure_count.
LW_API lw_status lw_profile_file(const char *path, const lw_options *options, lw_report **report,
                                 lw_error **error);
/// Like lw_profile_file, for a captured launch. `path` is NULL, or a file whose kernel is run
/// instead of the captured one.
LW_API lw_status lw_profile_capture(const char *folder, const char *path, const lw_options *options,
                                    lw_report **report, lw_error **error);
/// Runs a CUDA program with this process's standard streams, and profiles its launches. If `built`
/// is 0, `words` are the program and its arguments. Otherwise the program is built first, and
/// `words` are its sources, object files, libraries, -lNAME and -LFOLDER options, then "--", then
/// its arguments.
LW_API lw_status lw_profile_program(const char *const *words, int built, const lw_options *options,
                                    lw_report **report, lw_error **error);
/// Profiles the launches that another thread of this process makes, as the Python package does.
/// `ready` gets the path of the stand-in runtime, and the socket to pass to its `lanewiseAttach`.
/// The call returns when the runtime has detached.
LW_API lw_status lw_profile_attached(void (*ready)(const char *library, const char *socket),
                                     const lw_options *options, lw_report **report,
                                     lw_error **error);
/// A program's exit status, or 128 plus the signal that ended it.
LW_API int lw_report_program_status(const lw_report *report);
/// Tries edits to a CUDA kernel, with a launch as for lw_profile_file: see docs/profile/tune.md. If
/// the progress function stops the search, the report has the best steps so far.
LW_API lw_status lw_tune_file(const char *path, const lw_options *options, lw_report **report,
                              lw_error **error);
/// Like lw_tune_file, for a captured launch. `path` is the kernel's source, or NULL to seek it
/// where it was compiled.
LW_API lw_status lw_tune_capture(const char *folder, const char *path, const lw_options *options,
                                 lw_report **report, lw_error **error);
/// A unified diff of the steps that keep the results bit for bit, or `with_marked`, of all the
/// steps. It is empty if they edit nothing, and NULL if nothing was tuned.
LW_API const char *lw_report_patch(const lw_report *report, int with_marked);

/// One of a profile's counts, by its name in JSON, such as "global_load_sectors". It covers the
/// blocks that ran. Returns 0 if there is no such count.
LW_API int lw_report_launch_count(const lw_report *report, const char *name,
                                  unsigned long long *count);

/// One of its estimates: "cycles", "duration_ns", "issue_utilisation", or a stall reason such as
/// "long_scoreboard". Returns 0 if there is no such estimate.
LW_API int lw_report_launch_estimate(const lw_report *report, const char *name, double *estimate);

/// How many entry points were analysed. If none was, an empty report does not mean that the inputs
/// are clean.
LW_API size_t lw_report_analysed(const lw_report *report);
LW_API size_t lw_report_count(const lw_report *report);
/// The finding lives as long as its report. NULL when `index` is past the end.
LW_API const lw_finding *lw_report_finding(const lw_report *report, size_t index);
/// How many findings have at least this severity, whether or not the level hides them.
LW_API size_t lw_report_count_from(const lw_report *report, lw_severity severity);
LW_API size_t lw_report_failure_count(const lw_report *report);
/// The error lives as long as its report. NULL when `index` is past the end.
LW_API const lw_error *lw_report_failure(const lw_report *report, size_t index);

typedef enum lw_rendering {
    LW_RENDER_TEXT = 0,     // findings and the summary
    LW_RENDER_FAILURES = 1, // as text
    LW_RENDER_JSON = 2,     // everything
    LW_RENDER_HTML = 3,     // a page that stands alone; see `for_page`
    LW_RENDER_SARIF = 4,
    LW_RENDER_GITHUB = 5, // workflow commands
} lw_rendering;

/// The text lives as long as the report. Not safe on one report from two threads at once.
LW_API const char *lw_report_render(lw_report *report, lw_rendering rendering, int colour);

/// Lines and columns count from 1, columns in characters; 0 is unknown. Strings belong to the
/// owner.
typedef struct lw_position {
    const char *file;
    unsigned line, column;
} lw_position;

LW_API const char *lw_finding_rule(const lw_finding *finding);
LW_API lw_severity lw_finding_severity(const lw_finding *finding);
LW_API const char *lw_finding_message(const lw_finding *finding);
LW_API lw_position lw_finding_position(const lw_finding *finding);
/// Step `index` of the chain from the value that differs between lanes to the finding; NULL past
/// the end. `position` may be NULL.
LW_API const char *lw_finding_evidence(const lw_finding *finding, size_t index,
                                       lw_position *position);
/// Equal for the findings that one change would mend.
LW_API const char *lw_finding_cause(const lw_finding *finding);
/// The estimated share of its entry point's time that mending its cause would save. It is exactly 1
/// for a wrong result, and 0 for a note or a hint that has no estimate.
LW_API double lw_finding_weight(const lw_finding *finding);
/// Gives call number `index` of the inlined calls that lead to the finding, from the entry point
/// inward. Returns 0 past the end. `position` may be NULL.
LW_API int lw_finding_call(const lw_finding *finding, size_t index, lw_position *position);
/// Fix number `index`; NULL past the end.
LW_API const char *lw_finding_help(const lw_finding *finding, size_t index);

/// What failed, where, and what to try. Lives as long as `error`.
LW_API const char *lw_error_message(const lw_error *error);
LW_API lw_status lw_error_status(const lw_error *error);
LW_API lw_position lw_error_position(const lw_error *error);

/// Both accept NULL.
LW_API void lw_report_free(lw_report *report);
LW_API void lw_error_free(lw_error *error);

/// These strings are static. lw_rule_name returns NULL past the last rule. lw_rule_page returns
/// Markdown, or NULL for an unknown rule.
LW_API const char *lw_rule_name(size_t index);
LW_API const char *lw_rule_page(const char *name);
LW_API const char *lw_severity_name(lw_severity severity);
LW_API const char *lw_version(void);

#ifdef __cplusplus
}
#endif

#endif
