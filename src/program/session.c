// `profile -- PROGRAM`: builds the program if need be, starts it with the stand-in runtime, and
// gives each of its processes a device.

#include "program/device.h"

#include "driver/capture.h"
#include "toolchain/program.h"

#include <inttypes.h>
#include <string.h>

typedef LW_VEC(lw_device *) devices;

static void close_device(lw_host *host, lw_device *d)
{
    lw_device_reset(d);
    lw_shared_pages_close(&d->pages);
    lw_host_hang_up(host, d->connection);
    lw_arena_free(&d->arena);
}

static void serve(lw_arena *arena, lw_session *s, lw_host *host, devices *all, int connection)
{
    uint32_t i = 0;
    while (i < all->count && all->items[i]->connection != connection)
        i++;
    if (i == all->count)
        LW_PUSH(arena, *all,
                lw_copy(arena, &(lw_device){.session = s, .connection = connection}, 1,
                        sizeof(lw_device)));
    if (lw_device_serve(all->items[i]))
        return;
    close_device(host, all->items[i]);
    all->items[i] = LW_POP(*all);
}

static void host_program(lw_arena *arena, lw_session *s, lw_host *host)
{
    const lw_options *o = &s->run->options;
    lw_program_run *program = &s->run->report->program;
    devices all = {0};
    lw_outcome outcome;
    bool cancelled = false;
    while (!lw_host_ended(host, cancelled, &outcome)) {
        int connection = lw_host_wait(host);
        if (connection >= 0)
            serve(arena, s, host, &all, connection);
        cancelled = o->progress && o->progress(o->progress_data, 0, 1);
    }
    for (uint32_t i = 0; i < all.count; i++)
        close_device(host, all.items[i]);
    program->stopped =
        cancelled || s->stops || (o->progress && o->progress(o->progress_data, 0, 1));
    *(outcome.ending == LW_KILLED && !program->stopped ? &program->signal : &program->status) =
        outcome.code;
}

static void explain_silence(lw_session *s, lw_problem *problem)
{
    const lw_options *o = &s->run->options;
    const lw_program_run *program = &s->run->report->program;
    if (s->job->failures.count || program->stopped || program->measured)
        return;
    if (!s->card.name)
        lw_problem_set(problem, LW_BAD_INPUT, "the program made no call to the CUDA runtime");
    else if (!s->matched && s->others.count)
        lw_problem_set(problem, LW_BAD_USAGE, "%s",
                       lw_replace(problem->arena,
                                  lw_explain_passed_over(&(lw_loader){
                                      .run = s->run, .job = s->job, .passed_over = s->others}),
                                  "it has", "it launched"));
    else if (s->matched)
        lw_problem_set(problem, LW_BAD_USAGE,
                       "--launch-skip %u left nothing to measure: %" PRIu64 " launch%s matched",
                       o->launch_skip, s->matched, s->matched == 1 ? "" : "es");
    else if (program->launches || o->capture)
        lw_problem_set(problem, LW_BAD_INPUT,
                       program->launches
                           ? "nothing was measured, since every launch came after cudaProfilerStop"
                           : "the program launched no kernel to capture");
}

// `folder` gets the program.
static const char *build(lw_session *s, const char *runtime, const char *folder,
                         lw_problem *problem)
{
    lw_arena *arena = problem->arena;
    lw_loader l = lw_device_loader(&(lw_device){.session = s}, problem);
    lw_tool nvcc;
    if (!lw_settle_target(&l) || !lw_need_tool(s->run, LW_NVCC, &nvcc, problem))
        return NULL;
    const char *name = lw_path_name(s->job->recipe.path),
               *path = lw_format(arena, "%s/%.*s", folder,
                                 (int)LW_MAX(strlen(name) - strlen(lw_path_suffix(name)), 1), name);
    lw_cuda_order order = {&nvcc, &s->job->recipe, lw_architecture_name(&l), LW_WHOLE_PROGRAM};
    do {
        *problem = (lw_problem){.arena = arena};
        if (lw_build_program(arena, s->workshop, s->run->files, &order, &s->run->sources, runtime,
                             path, problem))
            return path;
    } while ((order.architecture = lw_nearest_architecture(&l, order.architecture, problem)));
    problem->file = problem->file ? lw_shown_path(arena, s->job, problem->file) : NULL;
    return NULL;
}

static void profile_program(lw_run *run, lw_job *job, lw_workshop *workshop)
{
    lw_arena arena = {0};
    lw_problem problem = {.arena = &arena};
    lw_session s = {.run = run, .job = job, .workshop = workshop, .group_ids.arena = &arena};
    lw_guest guest = {run->program,
                      lw_find_runtime(&arena),
                      {LW_RUNTIME_NAME, "libcuda.so.1"},
                      LW_SOCKET_VARIABLE,
                      run->options.output_to_stderr};
    const char *folder = NULL;
    job->language = LW_CONTAINER;
    LW_PUSH(&job->arena, job->identities, job->real_path);
    if (!guest.folder)
        lw_problem_set(
            &problem, LW_TOOL_MISSING,
            "lanewise's stand-in for the CUDA runtime is not beside it; install lanewise again");
    else if (run->sources.count && (folder = lw_folder_temporary(&arena, &problem)))
        guest.words.items[0] = build(&s, guest.folder, folder, &problem);
    lw_host *host = problem.status == LW_OK ? lw_host_start(&arena, &guest, &problem) : NULL;
    if (host) {
        host_program(&arena, &s, host);
        lw_host_close(host);
        lw_sum_up_launches(&s);
        explain_silence(&s, &problem);
    } else {
        run->report->program.command = NULL;
    }
    if (problem.status != LW_OK)
        lw_job_fail(run, job, &problem, NULL);
    if (folder)
        lw_folder_remove(&arena, folder);
    lw_arena_free(&arena);
}

static bool plan(lw_run *run, lw_problem *problem)
{
    const lw_options *o = &run->options;
    const char *path = run->program.items[0];
    lw_text command = {.arena = &run->report->arena};
    for (uint32_t i = 0; i < run->program.count; i++) {
        lw_text_put(&command, i ? " " : "");
        lw_text_shell_word(&command, run->program.items[i]);
    }
    run->report->program.command = lw_text_string(&command);
    lw_begin_profile(run);
    run->perform = profile_program;
    if (o->grid[0] || o->block[0] || o->shared_bytes || run->arguments.count ||
        (o->symbols && *o->symbols) || (o->saves && *o->saves))
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "a program sets up its own launches; to change or save one with --grid, "
                       "--block, --shared, --arg, --symbol or --save, replay it from a --capture");
    if (!run->sources.count && !strchr(path, '/') && !lw_find_program(&run->arena, path) &&
        lw_file_info_of(path).executable)
        return LW_FAIL(problem, LW_BAD_USAGE, "`%s` is not on PATH; for the one here, write ./%s",
                       path, path);
    if (!run->sources.count && lw_language_of(path) == LW_CUDA_SOURCE)
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "to build the program first, name its source before the `--`");
    return (!o->capture || lw_check_capture_folder(&run->arena, o->capture, problem)) &&
           lw_plan_one(run, path, problem);
}

static bool plan_given(lw_run *run, const lw_strings *words, lw_problem *problem)
{
    run->program = *words;
    return plan(run, problem);
}

static bool plan_built(lw_run *run, const lw_strings *words, lw_problem *problem)
{
    const char *first_file = NULL;
    uint32_t i = 0;
    for (; i < words->count && !lw_equal(words->items[i], "--"); i++) {
        const char *word = words->items[i];
        lw_part_kind kind = lw_part_kind_of(word);
        if (kind == LW_PART_UNKNOWN)
            return LW_FAIL(
                problem, LW_BAD_USAGE,
                "a program is built from CUDA, C++, C, object files and libraries, and %s "
                "is none of those; one that is built already goes after the `--`",
                word);
        if (!first_file && kind != LW_PART_LIBRARY_NAME && kind != LW_PART_LIBRARY_FOLDER)
            first_file = word;
        LW_PUSH(&run->arena, run->sources, word);
    }
    if (!first_file)
        return LW_FAIL(problem, LW_BAD_USAGE, "there is no source to build the program from");
    LW_PUSH(&run->arena, run->program, first_file);
    while (++i < words->count)
        LW_PUSH(&run->arena, run->program, words->items[i]);
    return plan(run, problem);
}

lw_status lw_profile_program(const char *const *words, int built, const lw_options *options,
                             lw_report **report, lw_error **error)
{
    return lw_plan_and_run(built ? plan_built : plan_given, words, options, report, error);
}
