// A run from its options to its report, and the threads that do its jobs.

#include "driver/run.h"

#include "driver/capture.h"
#include "driver/card_file.h"
#include "driver/outputs.h"
#include "driver/page.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_TIMEOUT = 120,
    DEFAULT_CACHE_MEGABYTES = 512
};

static lw_strings strings_of(lw_arena *arena, const char *const *list)
{
    lw_strings strings = {0};
    for (; list && *list; list++)
        LW_PUSH(arena, strings, *list);
    return strings;
}

// A card from a file leaves its architecture as the target.
static bool find_card(lw_run *run, lw_problem *problem)
{
    lw_options *o = &run->options;
    const lw_figure_info *clock = &lw_figures[LW_FIGURE_clock_mhz];
    if (o->clock_mhz && (o->clock_mhz < clock->least || o->clock_mhz > clock->most))
        return LW_FAIL(problem, LW_BAD_USAGE, "the clock should be from %g to %g MHz", clock->least,
                       clock->most);
    if (!o->target || lw_card_named(o->target, &run->card) ||
        !lw_ends_with_folded(o->target, ".json"))
        return true;
    if (!lw_card_read(&run->arena, o->target, &run->card, problem))
        return false;
    o->target = lw_format(&run->arena, "sm_%g", run->card.architecture);
    return true;
}

bool lw_run_check(lw_run *run, lw_problem *problem)
{
    const lw_options *o = &run->options;
    lw_argument ignored;
    if (o->wave && !lw_is_wave_size(o->wave))
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "the wave size should be 4, 8, 16, 32, 64 or 128, not %u", o->wave);
    if ((double)o->block[0] * o->block[1] * o->block[2] > LW_MOST_LANES)
        return LW_FAIL(problem, LW_BAD_USAGE, "a group can have at most %d threads", LW_MOST_LANES);
    if ((double)o->grid[0] * o->grid[1] * o->grid[2] > 0x1p62)
        return LW_FAIL(problem, LW_BAD_USAGE, "a grid can have at most 2^62 blocks");
    if (!o->compare[0] != !o->compare[1])
        return LW_FAIL(problem, LW_BAD_USAGE, "a comparison needs two names");
    if (!lw_severity_name(o->level))
        return LW_FAIL(problem, LW_BAD_USAGE, "the level is not a severity");
    for (uint32_t i = 0; i < run->arguments.count; i++)
        if (!lw_argument_parse(&run->arena, run->arguments.items[i], &ignored, problem))
            return false;
    if (o->config && !o->no_config)
        run->forced_config = lw_config_read(&run->arena, o->config, problem);
    return problem->status == LW_OK && find_card(run, problem) &&
           lw_target_vendor(o->target, &run->vendor, problem) &&
           lw_recipe_check(&run->arena, &run->recipe, problem);
}

bool lw_run_open(lw_run *run, const lw_options *options, lw_problem *problem)
{
    *run = (lw_run){.perform = lw_job_load,
                    .visit = lw_analyse_unit,
                    .files = lw_files_new(),
                    .lock = lw_lock_new(),
                    .report = lw_must(calloc(1, sizeof(lw_report)))};
    run->job_ids.arena = run->visited_folders.arena = run->config_ids.arena = run->tool_ids.arena =
        &run->arena;
    if (options && options->size < sizeof options->size)
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "the options have no size; start them with LW_OPTIONS_INIT");
    // A program built against an earlier header has a shorter struct.
    if (options)
        memcpy(&run->options, options, LW_MIN(options->size, sizeof run->options));

    lw_report *report = run->report;
    const char *here = lw_file_real_path(&report->arena, "."),
               *workspace = lw_environment(&run->arena, "GITHUB_WORKSPACE"),
               *repository = workspace ? lw_file_real_path(&report->arena, workspace) : NULL;
    report->folder = here ? here : "/";
    report->repository = repository ? repository : report->folder;

    lw_options *o = &run->options;
    o->level = run->report->level = o->level ? o->level : LW_SEVERITY_NOTE;
    for (int axis = 1; axis < 3; axis++)
        o->block[axis] = o->block[0] ? LW_MAX(o->block[axis], 1) : 0;
    o->timeout_seconds = o->timeout_seconds ? o->timeout_seconds : DEFAULT_TIMEOUT;
    o->cache_megabytes = o->cache_megabytes ? o->cache_megabytes : DEFAULT_CACHE_MEGABYTES;
    o->cache_dir = o->no_cache ? NULL : lw_cache_folder(&run->arena, o->cache_dir);
    run->root = lw_project_root(&run->arena, report->folder);
    if (here)
        lw_files_allow_quoting(run->files, run->root);
    for (const char *const *folder = o->include_dirs; folder && *folder; folder++)
        lw_files_allow_quoting(run->files, *folder);
    run->arguments = strings_of(&run->arena, o->arguments);
    run->recipe = (lw_recipe){
        .entry = o->entry,
        .profile = o->profile,
        .defines = strings_of(&run->arena, o->defines),
        .include_dirs = strings_of(&run->arena, o->include_dirs),
        .compiler = o->compiler,
        .hlsl_version = o->hlsl_version,
        .target_env = o->target_env,
        .enable_16bit_types = o->enable_16bit_types,
        .nvcc_options = strings_of(&run->arena, o->nvcc_options),
    };
    return lw_run_check(run, problem);
}

// A repository can hold a link to any file, and `*.vert` would name it. Build systems link to
// sources too, but those have the names of sources.
void lw_run_allow_named(lw_run *run, const char *path)
{
    const char *real = lw_file_real_path(&run->arena, path);
    if (real && (!lw_file_is_link(path) || lw_file_info_of(real).kind == LW_FOLDER ||
                 lw_equal_folded(lw_path_suffix(real), lw_path_suffix(path))))
        lw_files_allow_quoting(run->files, real);
}

lw_tool lw_run_tool(lw_run *run, lw_compiler compiler, const char *choice)
{
    const char *path = choice && !lw_is_one_of(choice, "dxc slang slangc glslang") ? choice : NULL;
    lw_lock_take(run->lock);
    uint32_t id = lw_map_intern_string(
        &run->tool_ids, path ? path : (char[]){(char)('0' + compiler), 0}, run->tools.count);
    if (id == run->tools.count)
        LW_PUSH(&run->arena, run->tools, lw_find_tool(&run->arena, compiler, path));
    lw_tool tool = run->tools.items[id];
    lw_lock_give(run->lock);
    return tool;
}

// Only under the lock.
static bool report_progress(lw_run *run)
{
    if (run->options.progress && !run->cancelled)
        run->cancelled =
            run->options.progress(run->options.progress_data, run->jobs_done, run->jobs.count);
    return run->cancelled;
}

bool lw_run_is_cancelled(void *data)
{
    lw_run *run = data;
    lw_lock_take(run->lock);
    bool cancelled = report_progress(run);
    lw_lock_give(run->lock);
    return cancelled;
}

// Reports the job just done, if any, and takes the next.
static lw_job *next_job(lw_run *run, bool finished_one)
{
    lw_lock_take(run->lock);
    run->jobs_done += finished_one;
    if (finished_one)
        report_progress(run);
    lw_job *job = run->next_job < run->jobs.count && !run->cancelled
                      ? &run->jobs.items[run->next_job++]
                      : NULL;
    lw_lock_give(run->lock);
    return job;
}

static void work(void *data)
{
    lw_run *run = data;
    lw_workshop own = {0}, *w = run->workshop ? run->workshop : &own;
    w->cache = run->options.cache_dir;
    w->patience = (lw_patience){run->options.timeout_seconds, lw_run_is_cancelled, run};
    w->read = (lw_strings){0};
    w->read_ids = (lw_map){.arena = &(lw_arena){0}};
    for (lw_job *job = next_job(run, false); job; job = next_job(run, true))
        run->perform(run, job, w);
    lw_lock_take(run->lock);
    run->report->compiler_runs += w->runs;
    run->report->cache_hits += w->hits;
    run->cache_stores += w->stores;
    if (w->unstored)
        run->report->unwritable_cache = lw_strdup(&run->report->arena, w->cache);
    lw_strings_append(&run->arena, &run->read, &w->read);
    lw_arena_adopt(&run->arena, w->read_ids.arena);
    lw_lock_give(run->lock);
    lw_workshop_close(&own);
}

static bool check_saves(lw_run *run, lw_problem *problem)
{
    lw_strings values = strings_of(&run->arena, run->options.symbols);
    lw_strings_append(&run->arena, &values, &run->arguments);
    for (uint32_t i = 0; i < run->jobs.count; i++)
        if (run->jobs.items[i].config)
            lw_strings_append(&run->arena, &values, &run->jobs.items[i].config->arguments);
    return lw_check_saves(&run->arena, run->options.saves, &values, problem);
}

lw_report *lw_run_finish(lw_run *run, lw_problem *problem)
{
    if (run->options.saves && !check_saves(run, problem))
        return NULL;
    uint32_t threads = run->options.jobs ? run->options.jobs : lw_processor_count();
    lw_run_threads(LW_MIN(threads, run->jobs.count), work, run);
    if (run->cache_stores)
        lw_cache_trim(run->options.cache_dir, (uint64_t)run->options.cache_megabytes << 20);
    if (run->stopped)
        lw_problem_set(problem, LW_CANCELLED, "%s", run->stopped);
    // A program that was stopped has its launches so far to show.
    if ((run->cancelled && !run->report->program.stopped) || run->stopped) {
        lw_problem_set(problem, LW_CANCELLED, "stopped after %u of %u inputs", run->jobs_done,
                       run->jobs.count);
        return NULL;
    }
    lw_list_left_out(run);
    if (!lw_merge_jobs(run, problem))
        return NULL;
    if (run->options.for_page)
        lw_keep_sources(run);
    lw_report *report = run->report;
    run->report = NULL;
    return report;
}

bool lw_need_tool(lw_run *run, lw_compiler compiler, lw_tool *tool, lw_problem *problem)
{
    *tool = lw_run_tool(run, compiler, NULL);
    return tool->path ||
           LW_FAIL(problem, LW_TOOL_MISSING, "%s was not found: %s (see `lanewise doctor`)",
                   tool->name, tool->missing);
}

void lw_run_close(lw_run *run)
{
    for (uint32_t i = 0; i < run->jobs.count; i++)
        lw_arena_free(&run->jobs.items[i].arena);
    if (run->capture)
        lw_close_capture(run->capture);
    lw_report_free(run->report);
    lw_files_free(run->files);
    lw_lock_free(run->lock);
    lw_arena_free(&run->arena);
}
