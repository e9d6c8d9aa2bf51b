#include "driver/editor.h"

#include "driver/run.h"

enum {
    MOST_PERMUTATIONS = 8,
    MOST_WALKED = 200000, // names in folders: a workspace may be a whole home
};

static bool open_run(lw_run *run, const lw_editor_order *order, lw_problem *problem)
{
    lw_options options = order->options;
    options.jobs = 1;
    options.no_cache = true;
    bool good = lw_run_open(run, &options, problem);
    // An editor's working folder need not be the project's, so what the user has opened counts too.
    lw_files_allow_quoting(run->files,
                           lw_project_root(&run->arena, lw_path_folder(&run->arena, order->path)));
    for (uint32_t i = 0; i < order->overlays.count; i++) {
        lw_files_allow_quoting(run->files, order->overlays.items[i].path);
        lw_files_overlay(run->files, &run->arena, order->overlays.items[i].path,
                         order->overlays.items[i].text);
    }
    return good;
}

lw_report *lw_check_for_editor(const lw_editor_order *order, lw_workshop *workshop)
{
    lw_run run;
    lw_problem problem = {.arena = &run.arena};
    lw_report *report = NULL;
    if (open_run(&run, order, &problem) && lw_plan_found(&run, order->path, &problem)) {
        lw_arena *arena = &run.report->arena;
        if (run.jobs.count > MOST_PERMUTATIONS)
            LW_PUSH(arena, run.report->skipped,
                    (lw_remark){lw_strdup(arena, order->path),
                                lw_format(arena, "all but the first %d of its %u permutations",
                                          MOST_PERMUTATIONS, run.jobs.count)});
        run.jobs.count = LW_MIN(run.jobs.count, MOST_PERMUTATIONS);
        run.workshop = workshop;
        run.serves_editor = true;
        report = lw_run_finish(&run, &problem);
    }
    if (!report && problem.status != LW_CANCELLED) {
        report = run.report;
        run.report = NULL;
        LW_PUSH(&report->arena, report->failures,
                lw_error_from(&report->arena, &problem, order->path));
    }
    lw_run_close(&run);
    return report;
}

static bool includes(lw_run *run, const lw_job *job, const char *path)
{
    lw_arena scratch = {0};
    lw_bundle bundle = {0};
    lw_language language = lw_language_of(job->recipe.path);
    bool found = false;
    if (((language >= LW_HLSL && language <= LW_HIP) || language == LW_CUDA_SOURCE) &&
        !lw_is_header(job->recipe.path))
        lw_bundle_gather(&scratch, run->files, &job->recipe, &bundle,
                         &(lw_problem){.arena = &scratch});
    for (uint32_t i = 1; i < bundle.members.count; i++)
        found |= lw_equal(bundle.members.items[i].file->real_path, path);
    lw_arena_free(&scratch);
    return found;
}

lw_strings lw_find_includers(lw_arena *arena, const lw_editor_order *order,
                             const lw_strings *folders, uint32_t most)
{
    lw_run run;
    lw_problem problem = {.arena = &run.arena};
    lw_strings found = {0};
    const lw_options *o = &order->options;
    bool open = open_run(&run, order, &problem);
    run.most_walked = MOST_WALKED;
    for (uint32_t i = 0; open && i < folders->count; i++)
        lw_plan_path(&run, folders->items[i], &problem);
    for (uint32_t i = 0; i < run.jobs.count && found.count < most &&
                         !o->progress(o->progress_data, i, run.jobs.count);
         i++) {
        const lw_job *job = &run.jobs.items[i];
        if (!lw_strings_contain(&found, job->real_path) && includes(&run, job, order->path))
            LW_PUSH(arena, found, lw_strdup(arena, job->real_path));
    }
    lw_run_close(&run);
    return found;
}

const char *lw_source_pattern(lw_arena *arena)
{
    return lw_format(arena, "**/*.{%s}",
                     lw_replace(arena, lw_source_suffixes(arena) + 1, " .", ","));
}

bool lw_is_slow_to_check(const char *path)
{
    return lw_language_of(path) >= LW_OPENCL;
}
