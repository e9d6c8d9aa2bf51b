// Builds the program if need be, starts it with the stand-in runtime, and gives each of its
// processes a device.

#include "runtime/device/device.h"

#include "input/cuda_target.h"
#include "input/kernel_names.h"
#include "toolchain/program.h"

#include <inttypes.h>
#include <string.h>

typedef LW_VEC(lw_device *) devices;

void lw_session_fail(lw_session *s, const lw_problem *problem)
{
    lw_job_result *result = s->result;
    LW_PUSH(&result->arena, result->failures,
            lw_describe_failure(&result->arena, s->compilers->files, &s->program->input, problem));
}

static void close_device(lw_supervisor *supervisor, lw_device *d)
{
    lw_device_reset(d);
    lw_shared_pages_close(&d->pages);
    lw_supervisor_hang_up(supervisor, d->connection);
    lw_arena_free(&d->arena);
}

static void serve(lw_arena *arena, lw_session *s, lw_supervisor *supervisor, devices *all,
                  int connection)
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
    close_device(supervisor, all->items[i]);
    all->items[i] = LW_POP(*all);
}

static void supervise_program(lw_arena *arena, lw_session *s, lw_supervisor *supervisor)
{
    const lw_profile_settings *settings = &s->program->settings;
    lw_program_run *program = &s->run;
    devices all = {0};
    lw_outcome outcome;
    bool cancelled = false;
    while (!lw_supervisor_ended(supervisor, cancelled, &outcome)) {
        int connection = lw_supervisor_wait(supervisor);
        if (connection >= 0)
            serve(arena, s, supervisor, &all, connection);
        cancelled = settings->progress && settings->progress(settings->progress_data, 0, 1);
    }
    for (uint32_t i = 0; i < all.count; i++)
        close_device(supervisor, all.items[i]);
    program->stopped = cancelled || s->must_stop ||
                       (settings->progress && settings->progress(settings->progress_data, 0, 1));
    if (outcome.ending == LW_KILLED && !program->stopped)
        program->signal = outcome.code;
    else
        program->status = outcome.code;
}

static void explain_no_profile(lw_session *s, lw_problem *problem)
{
    const lw_cuda_program *o = s->program;
    const lw_program_run *program = &s->run;
    if (s->result->failures.count || program->stopped || program->measured)
        return;
    // A program that failed before its first call has said why, and keeps its status.
    if (!s->card.name && (program->status || program->signal))
        return;
    if (!s->card.name)
        lw_problem_set(problem, LW_BAD_INPUT, "the program made no call to the CUDA runtime");
    else if (!s->matched && s->unmatched_kernels.count)
        lw_problem_set(problem, LW_BAD_USAGE, "it launched no kernel named `%s`; it launched %s",
                       o->kernel, lw_list_kernel_names(problem->arena, &s->unmatched_kernels));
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

// Builds the program in `folder`. Returns its path, or NULL on failure.
static const char *build(lw_session *s, const char *runtime, const char *folder,
                         lw_problem *problem)
{
    lw_arena *arena = problem->arena;
    const lw_input *input = &s->program->input;
    lw_cuda_target target;
    lw_tool nvcc;
    if (!lw_find_cuda_target(arena, input, &target, problem) ||
        !lw_toolbox_need(s->compilers->toolbox, LW_NVCC, NULL, &nvcc, problem))
        return NULL;
    const char *name = lw_path_name(input->recipe.path),
               *path = lw_format(arena, "%s/%.*s", folder,
                                 (int)LW_MAX(strlen(name) - strlen(lw_path_suffix(name)), 1), name);
    lw_cuda_request request = {&nvcc, &input->recipe, target.name, LW_WHOLE_PROGRAM, NULL};
    do {
        *problem = (lw_problem){.arena = arena};
        if (lw_build_program(arena, s->compilers, &request, &s->program->parts, runtime, path,
                             problem))
            return path;
    } while (
        (request.architecture = lw_nearest_architecture(request.architecture, problem, s->notes)));
    problem->file = problem->file ? lw_shown_path(arena, input, problem->file) : NULL;
    return NULL;
}

static const char *spell_command(lw_arena *arena, const lw_strings *words)
{
    lw_text command = {.arena = arena};
    for (uint32_t i = 0; i < words->count; i++) {
        lw_text_put(&command, i ? " " : "");
        lw_text_shell_word(&command, words->items[i]);
    }
    return lw_text_string(&command);
}

// Every kernel has to be loaded and run, including those that are not measured.
static lw_input input_for_driver(const lw_cuda_program *program)
{
    lw_input input = program->input;
    input.recipe.entry = NULL;
    input.is_for_driver = true;
    input.was_just_built = program->parts.count;
    return input;
}

lw_program_run lw_run_program(const lw_cuda_program *program, lw_compiler_pool *compilers,
                              lw_job_result *result, lw_notes *notes)
{
    lw_arena arena = {0};
    lw_problem problem = {.arena = &arena};
    lw_session s = {.program = program,
                    .input = input_for_driver(program),
                    .result = result,
                    .notes = notes,
                    .compilers = compilers,
                    .group_ids.arena = &arena};
    lw_spawn_options spawn_options = {.folder = lw_find_runtime(&arena),
                                      .preloads = {LW_RUNTIME_NAME, "libcuda.so.1"},
                                      .variable = LW_SOCKET_VARIABLE,
                                      .python_path = "python",
                                      .output_to_stderr = program->output_to_stderr};
    const char *folder = NULL;
    if (!program->ready)
        lw_strings_append(&arena, &spawn_options.words, &program->words);
    if (!spawn_options.folder)
        lw_problem_set(
            &problem, LW_TOOL_MISSING,
            "lanewise's stand-in for the CUDA runtime is not beside it; install lanewise again");
    else if (program->parts.count && spawn_options.words.count &&
             (folder = lw_folder_temporary(&arena, &problem)))
        spawn_options.words.items[0] = build(&s, spawn_options.folder, folder, &problem);
    lw_supervisor *supervisor =
        problem.status == LW_OK ? lw_supervisor_start(&arena, &spawn_options, &problem) : NULL;
    if (supervisor) {
        s.run.command = spell_command(&result->arena, &program->words);
        s.run.is_attached = program->ready;
        if (program->ready)
            program->ready(lw_path_join(&arena, spawn_options.folder, LW_RUNTIME_NAME),
                           lw_supervisor_socket(supervisor));
        supervise_program(&arena, &s, supervisor);
        lw_supervisor_close(supervisor);
        lw_finish_launches(&s);
        explain_no_profile(&s, &problem);
    }
    if (problem.status != LW_OK)
        lw_session_fail(&s, &problem);
    if (folder)
        lw_folder_remove(&arena, folder);
    lw_arena_free(&arena);
    return s.run;
}
