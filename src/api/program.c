// The command `profile`, for a whole CUDA program.

#include "api/commands.h"

#include "api/jobs.h"
#include "runtime/program.h"
#include "toolchain/program.h"

#include <string.h>

// The words before `--` are what the program is built from, and those after it its arguments.
static bool read_build(lw_call *call, const lw_strings *words, lw_cuda_program *program)
{
    const char *first_file = NULL;
    uint32_t i = 0;
    for (; i < words->count && !lw_equal(words->items[i], "--"); i++) {
        const char *word = words->items[i];
        lw_part_kind kind = lw_part_kind_of(word);
        if (kind == LW_PART_UNKNOWN)
            return LW_FAIL(
                &call->problem, LW_BAD_USAGE,
                "a program is built from CUDA, C++, C, object files and libraries, and %s "
                "is none of those; one that is built already goes after the `--`",
                word);
        if (!first_file && kind != LW_PART_LIBRARY_NAME && kind != LW_PART_LIBRARY_FOLDER)
            first_file = word;
        LW_PUSH(&call->arena, program->parts, word);
    }
    if (!first_file)
        return LW_FAIL(&call->problem, LW_BAD_USAGE,
                       "there is no source to build the program from");
    LW_PUSH(&call->arena, program->words, first_file);
    while (++i < words->count)
        LW_PUSH(&call->arena, program->words, words->items[i]);
    return true;
}

static bool check_usage(lw_call *call, const lw_cuda_program *program)
{
    const lw_options *o = &call->options;
    const char *path = program->words.items[0];
    lw_problem *problem = &call->problem;
    if (o->grid[0] || o->block[0] || o->cluster[0] || (o->tensor_maps && *o->tensor_maps) ||
        o->shared_bytes || call->settings.arguments.count || (o->symbols && *o->symbols) ||
        (o->saves && *o->saves))
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "a program sets up its own launches; to change or save one with --grid, "
                       "--block, --shared, --arg, --symbol or --save, replay it from a --capture");
    if (!program->parts.count && !strchr(path, '/') && !lw_find_program(&call->arena, path) &&
        lw_file_info_of(path).executable)
        return LW_FAIL(problem, LW_BAD_USAGE, "`%s` is not on PATH; for the one here, write ./%s",
                       path, path);
    if (!program->parts.count && lw_language_is(lw_language_of(path), "cuda"))
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "to build the program first, name its source before the `--`");
    return !o->capture || lw_check_capture_folder(&call->arena, o->capture, problem);
}

typedef struct program_task {
    lw_cuda_program *program;
    lw_program_run ending;
} program_task;

static void run_program(lw_job_run *run, lw_compiler_pool *compilers, void *data)
{
    program_task *task = data;
    task->program->input = run->input;
    lw_note_file(&run->notes, run->input.real_path);
    task->ending = lw_run_program(task->program, compilers, run->result, &run->notes);
    lw_configure_run_findings(run);
}

// What was assumed is about the whole program, whether or not it launched anything.
static void report_ending(lw_call *call, lw_job_run *run, const lw_program_run *ending)
{
    lw_report *report = call->report;
    report->program = *ending;
    report->program.command = lw_strdup(&report->arena, ending->command);
    report->program.captured = lw_strdup(&report->arena, ending->captured);
    for (uint32_t i = 0; ending->command && i < run->notes.assumptions.count; i++)
        lw_add_remark(&report->arena, &report->assumptions, NULL, run->notes.assumptions.items[i]);
    run->notes.assumptions = (lw_strings){0};
}

static bool profile_program(lw_call *call, const lw_strings *words, bool built,
                            void (*ready)(const char *library, const char *socket))
{
    const lw_options *o = &call->options;
    lw_cuda_program program = {.card = call->settings.card.name ? &call->settings.card : NULL,
                               .settings = lw_begin_profile(call),
                               .kernel = o->entry,
                               .launch_skip = o->launch_skip,
                               .launch_count = o->launch_count,
                               .capture = o->capture,
                               .output_to_stderr = o->output_to_stderr,
                               .ready = ready};
    if (!built)
        program.words = *words;
    if ((built && !read_build(call, words, &program)) || !check_usage(call, &program) ||
        !lw_plan_program(&call->plan, program.words.items[0], &program.parts, &call->problem))
        return false;
    program_task task = {.program = &program};
    lw_job_run *runs = lw_run_plan(call, run_program, &task);
    // A program that was stopped has its launches so far to show.
    if (call->problem.status == LW_CANCELLED && task.ending.stopped)
        call->problem = (lw_problem){.arena = &call->arena};
    if (call->problem.status != LW_OK)
        return false;
    report_ending(call, runs, &task.ending);
    lw_gather_notes(call, runs);
    return lw_gather_report(call, runs, &(lw_baseline_choice){0});
}

lw_status lw_profile_program(const char *const *words, int built, const lw_options *options,
                             lw_report **report, lw_error **error)
{
    lw_call call;
    lw_strings list;
    if (lw_call_begin(&call, options) && lw_call_words(&call, words, &list))
        profile_program(&call, &list, built, NULL);
    return lw_call_end(&call, report, error);
}

lw_status lw_profile_attached(void (*ready)(const char *library, const char *socket),
                              const lw_options *options, lw_report **report, lw_error **error)
{
    lw_call call;
    lw_strings name;
    if (lw_call_begin(&call, options) &&
        lw_call_words(&call, (const char *[]){"<python>", NULL}, &name))
        profile_program(&call, &name, false, ready);
    return lw_call_end(&call, report, error);
}
