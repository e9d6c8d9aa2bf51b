// The command `profile`, for one kernel or shader: finds the one entry point of a file, and
// launches it with the user's arguments or a capture's.

#include "api/one_launch.h"

#include "api/outputs.h"
#include "os/pages.h"

#include <string.h>

enum {
    DEFAULT_BUDGET = 500, // millions of warp instructions
};

typedef struct profiler {
    lw_call *call;
    const lw_capture *capture; // or NULL
    const lw_profile_settings *settings;
} profiler;

lw_profile_settings lw_begin_profile(lw_call *call)
{
    const lw_options *o = &call->options;
    lw_report *report = call->report;
    report->is_profile = true;
    report->with_instructions = o->instructions;
    report->lines_shown = o->lines;
    report->with_tape = o->tape || o->for_page;
    uint32_t architecture = 0;
    if (call->settings.target)
        lw_target_architecture(&call->arena, call->settings.target, &architecture);
    lw_checked_blocks checks = o->exact ? LW_CHECK_EVERY_BLOCK : LW_CHECK_SOME_BLOCKS;
    return (lw_profile_settings){
        .checks = o->no_checks ? LW_CHECK_NO_BLOCKS : checks,
        .architecture = architecture,
        .exact = o->exact,
        .counts_only = o->counts_only,
        .no_advice = o->no_advice,
        .sweep = o->sweep || o->for_page,
        .keeps_lanes = o->for_page,
        .warm = o->warm,
        .clock_mhz = o->clock_mhz,
        .budget = (uint64_t)(o->budget_millions ? o->budget_millions : DEFAULT_BUDGET) * 1000000,
        .memory = lw_memory_size(),
        .threads = call->settings.threads,
        .progress = o->progress,
        .progress_data = o->progress_data};
}

// A finding that is only possible keeps its lower severity.
void lw_configure_run_findings(lw_job_run *run)
{
    lw_job_result *result = run->result;
    const lw_config *config = run->job->config;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < result->findings.count; i++) {
        lw_finding f = result->findings.items[i];
        lw_rule_setting setting =
            config ? config->rules[lw_rule_index(f.rule)] : (lw_rule_setting){0};
        if (setting.off || (config && lw_config_matches(&result->arena, config, &config->excludes,
                                                        f.place.canonical_path)))
            continue;
        if (setting.severity != LW_SEVERITY_DEFAULT)
            f.severity = f.possible ? LW_MIN(f.severity, setting.severity) : setting.severity;
        f.input = run->input.real_path;
        result->findings.items[kept++] = f;
    }
    result->findings.count = kept;
}

static void profile_job(lw_job_run *run, lw_compiler_pool *compilers, void *data)
{
    const profiler *p = data;
    const lw_card *card = &run->settings->card;
    lw_arena arena = {0};
    lw_problem problem = {.arena = &arena};
    lw_launch launch = lw_launch_of_job(&arena, p->call, p->capture, run);
    lw_choice choice;
    lw_profiled profiled = {0};
    if (lw_load_job(run, compilers, &launch, &choice, &problem) &&
        lw_profile_entry(&run->result->arena, &choice.entry, &launch, card->name ? card : NULL,
                         p->settings, &run->notes, &profiled, &problem))
        lw_keep_profile(run, p->capture, &profiled);
    else
        lw_keep_findings(run, &profiled);
    lw_end_launch_job(p->call, run, &problem, choice.entry.name);
    lw_arena_free(&arena);
}

static bool check_options(lw_call *call)
{
    const lw_options *o = &call->options;
    if (o->capture || o->launch_skip || o->launch_count)
        return LW_FAIL(&call->problem, LW_BAD_USAGE,
                       "--capture, --launch-skip and --launch-count are for a program, as in "
                       "`lanewise profile -- ./app` or `lanewise profile app.cu --`");
    return lw_check_saves(&call->arena, o->saves, &call->problem);
}

bool lw_profile_path(lw_call *call, const char *path, const lw_capture *capture,
                     const lw_profile_settings *settings)
{
    if (!check_options(call) || !lw_plan_one_file(call, path))
        return false;
    lw_job_run *runs = lw_run_plan(call, profile_job, &(profiler){call, capture, settings});
    if (call->problem.status != LW_OK)
        return false;
    lw_gather_notes(call, runs);
    return lw_gather_report(call, runs, &(lw_baseline_choice){0});
}

static lw_status profile(const char *path, const lw_capture *capture, const lw_options *options,
                         lw_report **report, lw_error **error)
{
    lw_call call;
    if (lw_call_begin(&call, options)) {
        lw_profile_settings settings = lw_begin_profile(&call);
        settings.hashes_memory = capture;
        lw_profile_path(&call, path, capture, &settings);
    }
    return lw_call_end(&call, report, error);
}

lw_options lw_replay_options(const lw_capture *capture, const lw_options *given, bool edited)
{
    lw_options o = given ? *given : (lw_options)LW_OPTIONS_INIT;
    if (!o.grid[0])
        memcpy(o.grid, capture->state.grid, sizeof o.grid);
    if (!o.block[0])
        memcpy(o.block, capture->state.block, sizeof o.block);
    if (!o.cluster[0])
        memcpy(o.cluster, capture->state.cluster, sizeof o.cluster);
    if (!o.shared_bytes)
        o.shared_bytes = capture->state.shared;
    if (!o.target && capture->card && lw_card_named(capture->card, &(lw_card){0}))
        o.target = capture->card;
    if (!o.entry)
        o.entry = edited ? capture->name : capture->symbol;
    return o;
}

lw_status lw_profile_capture(const char *folder, const char *path, const lw_options *options,
                             lw_report **report, lw_error **error)
{
    lw_arena arena = {0};
    lw_problem problem = {.arena = &arena};
    lw_capture capture = {0};
    lw_status status;
    if (!path && !lw_is_capture(&arena, folder)) {
        status = profile(folder, NULL, options, report, error);
    } else if (lw_open_replay(folder, path, &capture, &problem)) {
        lw_options replayed = lw_replay_options(&capture, options, path);
        status = profile(path ? path : lw_path_join(&arena, folder, LW_CAPTURED_CUBIN), &capture,
                         &replayed, report, error);
    } else {
        if (report)
            *report = NULL;
        status = lw_give_error(&problem, NULL, error);
    }
    lw_close_capture(&capture);
    lw_arena_free(&arena);
    return status;
}

lw_status lw_profile_file(const char *path, const lw_options *options, lw_report **report,
                          lw_error **error)
{
    return lw_profile_capture(path, NULL, options, report, error);
}
