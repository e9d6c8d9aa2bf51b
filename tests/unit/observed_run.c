// Loads and binds a launch as `profile` does, and runs every block of it.

#include "observed_run.h"

#include "api/jobs.h"
#include "launch/bind.h"

#include <stdio.h>
#include <string.h>

static attach_observer *watch;

static void run_unit(lw_job_run *run, lw_arena *scratch, const lw_loaded *loaded,
                     const lw_unit *unit, void *data)
{
    (void)loaded;
    lw_launch *launch = data;
    lw_problem problem = {.arena = scratch};
    lw_binder b;
    lw_executed outcome;
    if (lw_launch_bind(&b, unit, launch, 1 << 30, 1, true, &problem)) {
        b.dispatch.budget = UINT32_MAX;
        b.dispatch.exact = true;
        watch(&b.dispatch, unit);
        run->result->analysed += lw_execute(scratch, &b.dispatch, &outcome, &problem);
    }
    lw_free_buffers(&b);
    if (problem.status != LW_OK)
        lw_job_fail(run, &problem, NULL);
}

static void run_job(lw_job_run *run, lw_compiler_pool *compilers, void *data)
{
    lw_launch *launch = data;
    launch->arguments = &run->arguments;
    memcpy(launch->block, run->settings->block, sizeof launch->block);
    run->input.lowering = lw_lowering_for(launch);
    lw_visit_units(run, compilers, run_unit, launch);
}

bool run_observed(int argc, char **argv, attach_observer *attach)
{
    watch = attach;
    lw_options options = LW_OPTIONS_INIT;
    lw_launch launch = {0};
    unsigned *numbers[] = {&launch.wave, &launch.grid[0], &options.block[0], &options.block[1]};
    if (argc < 7)
        return false;
    for (int i = 0; i < 4; i++)
        lw_parse_u32(argv[3 + i], numbers[i]);
    options.entry = argv[2];
    options.arguments = (const char *const *)argv + 7;

    lw_call call;
    if (lw_call_begin(&call, &options) &&
        lw_call_plan_paths(&call, (const char *[]){argv[1], NULL}))
        lw_run_plan(&call, run_job, &launch);
    const lw_job_result *result = call.results.count ? call.results.items : NULL;
    for (uint32_t i = 0; result && i < result->failures.count; i++)
        fprintf(stderr, "%s\n", result->failures.items[i].message);
    bool ran = result && result->analysed;
    lw_call_end(&call, NULL, NULL);
    return ran;
}
