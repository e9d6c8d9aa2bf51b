// The command `tune`.

#include "api/one_launch.h"

#include "tune/tune.h"

typedef struct tuning_task {
    lw_call *call;
    const lw_capture *capture; // or NULL
    lw_profile_settings settings;
    lw_tuning tuning;
    bool is_tuned;
} tuning_task;

static bool check_language(const lw_input *input, lw_problem *problem)
{
    const lw_language *language = lw_find_language(input, problem);
    if (!language)
        return false;
    if (input->contents.data)
        return LW_FAIL(problem, LW_BAD_USAGE, "`tune` makes a patch, so it needs a file by name");
    return lw_language_is(language, "cuda") ||
           LW_FAIL(problem, LW_UNSUPPORTED,
                   language->is_machine_code
                       ? "`tune` edits CUDA source, so give it the .cu file"
                       : "`tune` edits CUDA source, since shaders have no cycle model to time a "
                         "change; `lanewise check` says what to change in a shader");
}

static void tune_job(lw_job_run *run, lw_compiler_pool *compilers, void *data)
{
    tuning_task *task = data;
    const lw_card *card = &run->settings->card;
    lw_arena arena = {0};
    lw_problem problem = {.arena = &arena};
    lw_choice choice = {0};
    lw_tune_request request = {.entry = &choice.entry,
                               .launch = lw_launch_of_job(&arena, task->call, task->capture, run),
                               .card = card->name ? card : NULL,
                               .settings = task->settings,
                               .tries = lw_strings_of(&arena, task->call->options.tries),
                               .folder = run->settings->folder};
    lw_profiled original;
    task->is_tuned = check_language(&run->input, &problem) &&
                     lw_load_job(run, compilers, &request.launch, &choice, &problem) &&
                     lw_tune(&run->result->arena, compilers, &request, &run->notes, &original,
                             &task->tuning, &problem);
    if (task->is_tuned)
        lw_keep_profile(run, task->capture, &original);
    lw_end_launch_job(task->call, run, &problem, choice.entry.name);
    lw_arena_free(&arena);
}

static bool tune_path(lw_call *call, const char *path, const lw_capture *capture)
{
    const lw_options *o = &call->options;
    lw_strings tries = lw_strings_of(&call->arena, o->tries);
    if (o->counts_only || o->no_advice || (o->saves && *o->saves))
        return LW_FAIL(&call->problem, LW_BAD_USAGE,
                       "`tune` needs the timing and the advice, and saves no buffers");
    tuning_task task = {.call = call, .capture = capture, .settings = lw_begin_profile(call)};
    task.settings.hashes_memory = capture;
    if (!lw_check_tries(&call->arena, &tries, &call->problem) || !lw_plan_one_file(call, path))
        return false;
    lw_job_run *runs = lw_run_plan(call, tune_job, &task);
    // A search that was stopped has its steps so far to show.
    if (call->problem.status == LW_CANCELLED && task.is_tuned)
        call->problem = (lw_problem){.arena = &call->arena};
    if (call->problem.status != LW_OK)
        return false;
    if (task.is_tuned)
        call->report->tuning = lw_copy(&call->report->arena, &task.tuning, 1, sizeof task.tuning);
    lw_gather_notes(call, runs);
    return lw_gather_report(call, runs, &(lw_baseline_choice){0});
}

static lw_status tune(const char *path, const lw_capture *capture, const lw_options *options,
                      lw_report **report, lw_error **error)
{
    lw_call call;
    if (lw_call_begin(&call, options))
        tune_path(&call, path, capture);
    return lw_call_end(&call, report, error);
}

typedef struct source_search {
    lw_arena *arena;
    const char *path; // or NULL
} source_search;

static void find_kernels_file(lw_job_run *run, lw_arena *arena, const lw_loaded *loaded,
                              const lw_unit *unit, void *data)
{
    (void)run;
    (void)arena;
    (void)loaded;
    source_search *search = data;
    lw_location at = lw_first_own_location(unit->module);
    if (at.line && unit->files.items[at.file].source_for_analysis)
        search->path = lw_strdup(search->arena, unit->files.items[at.file].path);
}

static void search_job(lw_job_run *run, lw_compiler_pool *compilers, void *data)
{
    lw_visit_units(run, compilers, find_kernels_file, data);
}

// The file that the captured kernel's own lines are in.
static const char *find_source(const lw_capture *capture, const lw_options *given,
                               lw_problem *problem)
{
    lw_options options = lw_replay_options(capture, given, false);
    options.progress = NULL;
    source_search search = {problem->arena, NULL};
    lw_call call;
    if (lw_call_begin(&call, &options) &&
        lw_plan_one_file(&call, lw_path_join(problem->arena, capture->folder, LW_CAPTURED_CUBIN)))
        lw_run_plan(&call, search_job, &search);
    lw_call_end(&call, NULL, NULL);
    if (!search.path)
        lw_problem_set(problem, LW_BAD_USAGE,
                       "the source of `%s` was not found; name it after the capture",
                       capture->name);
    return search.path;
}

lw_status lw_tune_capture(const char *folder, const char *path, const lw_options *options,
                          lw_report **report, lw_error **error)
{
    lw_arena arena = {0};
    lw_problem problem = {.arena = &arena};
    lw_capture capture = {0};
    lw_status status;
    if (!path && !lw_is_capture(&arena, folder)) {
        status = tune(folder, NULL, options, report, error);
    } else if (lw_open_replay(folder, path, &capture, &problem) &&
               (path || (path = find_source(&capture, options, &problem)))) {
        lw_options replayed = lw_replay_options(&capture, options, true);
        status = tune(path, &capture, &replayed, report, error);
    } else {
        if (report)
            *report = NULL;
        status = lw_give_error(&problem, NULL, error);
    }
    lw_close_capture(&capture);
    lw_arena_free(&arena);
    return status;
}

lw_status lw_tune_file(const char *path, const lw_options *options, lw_report **report,
                       lw_error **error)
{
    return lw_tune_capture(path, NULL, options, report, error);
}

const char *lw_report_patch(const lw_report *report, int with_marked)
{
    const lw_tuning *tuning = report->tuning;
    return !tuning ? NULL : with_marked ? tuning->patch_of_all : tuning->patch;
}
