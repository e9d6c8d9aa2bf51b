#include "api/one_launch.h"

#include <string.h>

bool lw_is_capture(lw_arena *arena, const char *folder)
{
    return folder &&
           lw_file_info_of(lw_path_join(arena, folder, LW_CAPTURE_NAME)).kind != LW_MISSING;
}

bool lw_open_replay(const char *folder, const char *path, lw_capture *capture, lw_problem *problem)
{
    const lw_language *language = path ? lw_language_of(path) : NULL;
    if (!lw_is_capture(problem->arena, folder))
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "%s is not a capture, so it should be the only file; to build and run a "
                       "program, end with `--`",
                       folder ? folder : "the first path");
    if (language && (!language->is_machine_code || language->why_not_run))
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "a capture can only be replayed on a CUDA kernel, which %s is not", path);
    return lw_open_capture(problem->arena, folder, capture, problem);
}

enum {
    MOST_FILES_LISTED = 12
};

// Triton's cache names each file after its kernel, so --kernel can choose among those of a folder.
static void keep_files_named(lw_arena *arena, lw_jobs *jobs, const char *kernel)
{
    lw_jobs named = {0};
    for (uint32_t i = 0; kernel && i < jobs->count; i++)
        if (lw_equal(lw_path_name(jobs->items[i].input.recipe.path),
                     lw_format(arena, "%s.cubin", kernel)))
            LW_PUSH(arena, named, jobs->items[i]);
    *jobs = named.count ? named : *jobs;
}

static bool check_one_job(lw_call *call, const char *path)
{
    const lw_jobs *jobs = &call->plan.jobs;
    if (jobs->count <= 1)
        return true;
    if (lw_equal(jobs->items[0].input.recipe.path, LW_LAST(*jobs).input.recipe.path))
        return LW_FAIL(&call->problem, LW_BAD_USAGE,
                       "`profile` runs one file with one set of options, and %s has %u; name the "
                       "file, and use --no-config with -D to choose a permutation",
                       path, jobs->count);
    lw_text files = {.arena = &call->arena};
    for (uint32_t i = 0; i < LW_MIN(jobs->count, MOST_FILES_LISTED); i++)
        lw_text_printf(&files, "\n%s", jobs->items[i].input.recipe.path);
    return LW_FAIL(&call->problem, LW_BAD_USAGE,
                   "`profile` runs one file with one set of options, and %s has %u; name the "
                   "file, such as:%s",
                   path, jobs->count, lw_text_string(&files));
}

bool lw_plan_one_file(lw_call *call, const char *path)
{
    call->plan.omits_variants = true;
    if (!lw_call_plan_paths(call, (const char *[]){path, NULL}))
        return false;
    keep_files_named(&call->arena, &call->plan.jobs, call->options.entry);
    return check_one_job(call, path);
}

lw_launch lw_launch_of_job(lw_arena *arena, const lw_call *call, const lw_capture *capture,
                           const lw_job_run *run)
{
    const lw_options *o = &call->options;
    const lw_input *input = &run->input;
    lw_launch launch = {.grid = {o->grid[0], o->grid[1], o->grid[2]},
                        .cluster = {o->cluster[0], o->cluster[1], o->cluster[2]},
                        .dynamic_shared = input->lowering.dynamic_shared,
                        .wave = input->wave,
                        .wave_is_given = input->wave_is_given,
                        .arguments = &run->arguments,
                        // Those of a configuration are for all its shaders.
                        .optional_arguments =
                            run->job->config ? run->job->config->arguments.count : 0,
                        .symbols = lw_strings_of(arena, o->symbols),
                        .samplers = lw_strings_of(arena, o->samplers),
                        .tensor_maps = lw_strings_of(arena, o->tensor_maps),
                        .seed = o->seed,
                        .state = capture ? &capture->state : NULL,
                        .runs_in_place = true, // a capture is read anew for each replay
                        .saves = lw_strings_of(arena, o->saves)};
    memcpy(launch.block, input->lowering.block, sizeof launch.block);
    return launch;
}

bool lw_load_job(lw_job_run *run, lw_compiler_pool *compilers, const lw_launch *launch,
                 lw_choice *choice, lw_problem *problem)
{
    run->input.lowering = lw_lowering_for(launch);
    bool is_loaded = lw_load_for_launch(compilers, &run->input, &run->notes, choice, problem);
    run->language = choice->language;
    run->no_entry = lw_strdup(&run->result->arena, choice->no_entry);
    return is_loaded;
}

void lw_keep_findings(lw_job_run *run, const lw_profiled *profiled)
{
    for (uint32_t i = 0; i < profiled->findings.count; i++)
        LW_PUSH(&run->result->arena, run->result->findings, profiled->findings.items[i]);
    lw_configure_run_findings(run);
}

void lw_keep_profile(lw_job_run *run, const lw_capture *capture, lw_profiled *profiled)
{
    lw_job_result *result = run->result;
    lw_profile *profile = &profiled->profile;
    if (capture && profile->blocks_run == profile->blocks && !profiled->executed.dealt_work)
        profile->against_capture = lw_compare_with_capture(
            &result->arena, capture, profiled->hashes, &profiled->allocations);
    if (profiled->executed.printed.size)
        profile->printed = lw_valid_utf8(&result->arena, profiled->executed.printed.data,
                                         profiled->executed.printed.size);
    lw_strings_append(&result->arena, &profile->assumptions, &run->notes.assumptions);
    run->notes.assumptions = (lw_strings){0};
    LW_PUSH(&result->arena, result->profiles, *profile);
    lw_keep_findings(run, profiled);
    result->analysed++;
}

void lw_end_launch_job(lw_call *call, lw_job_run *run, const lw_problem *problem, const char *entry)
{
    if (problem->status == LW_CANCELLED)
        lw_problem_set(&call->problem, LW_CANCELLED, "%s", problem->message);
    else if (problem->status != LW_OK)
        lw_job_fail(run, problem, entry);
}
