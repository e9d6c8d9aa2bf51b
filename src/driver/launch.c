// One launch that has been bound: runs it, times it, and puts its counts on their lines.

#include "driver/launch.h"

#include "driver/estimates.h"
#include "driver/page.h"
#include "os/pages.h"

#include <string.h>

enum {
    DEFAULT_BUDGET = 500, // millions of warp instructions
};

static bool report_progress(void *data, uint64_t done, uint64_t total)
{
    const lw_options *options = data;
    return options->progress(options->progress_data, (size_t)done, (size_t)total);
}

static void describe_fault(lw_binder *b, const lw_unit_files *files, const lw_fault *fault)
{
    const lw_module *module = b->unit->module;
    const lw_insn *insn = &module->insns.items[fault->insn];
    lw_location at = lw_users_location(module, insn->location);
    lw_text text = {.arena = b->arena};
    lw_text_printf(&text, "%s\nin %s (%u,%u,%u), thread (%u,%u,%u), at 0x%04x: %s",
                   b->problem->message, b->unit->kernel ? "block" : "group", fault->block[0],
                   fault->block[1], fault->block[2], fault->thread[0], fault->thread[1],
                   fault->thread[2], insn->address, insn->text ? insn->text : "the end of a block");
    if (b->unit->kernel && !b->setup && !b->unit->kernel->dynamic_shared &&
        strstr(b->problem->message, "out of bounds") &&
        strstr(b->problem->message, "shared memory"))
        lw_text_put(&text, "\nif it has `extern __shared__` memory, --shared BYTES gives the size");
    if (fault->kind == LW_TRAP && b->setup && !b->setup->cooperative && insn->location.line &&
        strstr(module->files.items[insn->location.file].path, "cooperative_groups"))
        lw_text_put(&text, "\na kernel that synchronises its grid has to be launched with "
                           "cudaLaunchCooperativeKernel");
    for (uint32_t i = 0; b->problem->status == LW_BAD_INPUT && i < b->assumptions.count; i++)
        lw_text_printf(&text, "\nassumed: %s", b->assumptions.items[i]);
    b->problem->message = lw_text_string(&text);
    b->problem->file = at.line ? files->files.items[at.file].path : NULL;
    b->problem->line = at.line;
    b->problem->column = 0;
}

static int compare_lines(const void *left, const void *right)
{
    const lw_counted_line *a = left, *b = right;
    int order = !a->line != !b->line ? (a->line ? -1 : 1) : strcmp(a->file, b->file);
    return order ? order : (a->line > b->line) - (a->line < b->line);
}

// Code from the toolkit's headers counts for the line that calls it.
static void place_counts(lw_arena *arena, const lw_unit_files *files, const lw_executed *outcome,
                         const lw_example *examples, lw_estimator *estimator, lw_profile *profile)
{
    const lw_counts *counts = outcome->counts, *certain = outcome->certain_counts;
    const lw_module *module = files->unit->module;
    lw_map ids = {.arena = files->arena};
    for (uint32_t i = 0; i < module->insns.count; i++) {
        const lw_insn *insn = &module->insns.items[i];
        lw_location at = lw_users_location(module, insn->location);
        profile->counts.made_up |= counts[i].made_up;
        lw_stalls stalls = {0};
        const lw_spot *awaited = NULL;
        if (estimator->sampled) {
            const lw_timing *timing = &estimator->timing;
            lw_stalls_add(&stalls, &timing->stalls[i], 1 / timing->issued);
            awaited = timing->causes[i].lead > 0
                          ? lw_spot_of(estimator, files, timing->causes[i].insn)
                          : NULL;
        }
        if (!counts[i].of[LW_COUNT_WARP_INSTRUCTIONS] && lw_stalls_total(&stalls) == 0)
            continue;
        const lw_known_file *file = at.line ? &files->files.items[at.file] : NULL;
        uint32_t id = lw_map_intern_string(
            &ids, lw_format(files->arena, "%u %s", at.line, file ? file->identity : ""),
            profile->lines.count);
        if (id == profile->lines.count)
            LW_PUSH(arena, profile->lines,
                    (lw_counted_line){
                        .file = lw_strdup(arena, file ? file->path : profile->kernel.file),
                        .line = at.line,
                        .text = file && file->source ? lw_source_line(arena, file->source, at.line)
                                                     : NULL});
        lw_counted_line *line = &profile->lines.items[id];
        LW_PUSH(arena, line->instructions,
                (lw_counted){lw_strdup(arena, insn->text ? insn->text : "(initialisers)"),
                             insn->address, counts[i], stalls, awaited,
                             examples ? lw_example_copy(arena, &examples[i]) : (lw_example){0},
                             certain[i]});
        lw_stalls_add(&line->stalls, &stalls, 1);
        lw_counts_add(&line->counts, &counts[i]);
        lw_counts_add(&line->certain, &certain[i]);
        lw_counts_add(&profile->counts, &counts[i]);
        lw_counts_add(&profile->certain, &certain[i]);
    }
    lw_sort(profile->lines.items, profile->lines.count, sizeof *profile->lines.items,
            compare_lines);
}

static lw_profile make_profile(lw_binder *b, const lw_unit_files *files, const lw_executed *outcome,
                               const lw_example *examples, lw_estimator *estimator)
{
    lw_job *job = files->job;
    const lw_dispatch *d = &b->dispatch;
    lw_profile profile = {.kernel = lw_kernel_copy(
                              &job->arena, b->unit->kernel ? b->unit->kernel
                                                           : &(lw_kernel){.file = job->recipe.path,
                                                                          .name = d->entry->name}),
                          .machine_code = b->unit->kernel,
                          .wave = d->wave,
                          .blocks = (uint64_t)d->grid[0] * d->grid[1] * d->grid[2],
                          .blocks_run = outcome->blocks_run,
                          .certain_blocks = outcome->certain_blocks};
    memcpy(profile.grid, d->grid, sizeof profile.grid);
    memcpy(profile.block, d->block, sizeof profile.block);
    if (d->together && profile.blocks > 1)
        lw_assume(b, "the blocks took turns, so the instructions that they spent in waiting for "
                     "each other are not a GPU's");
    else if (outcome->in_order && profile.blocks > 1)
        lw_assume(
            b,
            "blocks can affect each other, as through atomics, volatile loads or the heap, so "
            "they ran one at a time%s",
            profile.blocks_run < profile.blocks ? "" : ", in order");
    if (b->options->saves && *b->options->saves &&
        d->block[0] * d->block[1] * d->block[2] > d->wave)
        lw_assume(b, "each warp ran to its next barrier before another began, so a race can give "
                     "other results than a GPU's");
    if (outcome->passed_over)
        lw_assume(b, "printf wrote over 64 MiB, and the rest was dropped, as a GPU drops what "
                     "overflows its buffer");
    lw_finish_estimates(b, files, estimator, outcome, &profile);
    for (uint32_t i = 0; i < b->assumptions.count; i++)
        LW_PUSH(&job->arena, profile.assumptions, lw_strdup(&job->arena, b->assumptions.items[i]));
    place_counts(&job->arena, files, outcome, examples, estimator, &profile);
    return profile;
}

bool lw_run_launch(lw_binder *b, const lw_unit_files *files, lw_executed *outcome)
{
    if (lw_execute(b->arena, &b->dispatch, outcome, b->problem))
        return true;
    lw_note_made_up(b);
    if (outcome->fault.insn != LW_NONE)
        describe_fault(b, files, &outcome->fault);
    return false;
}

bool lw_measure_launch(lw_binder *b, const lw_unit_files *files, lw_executed *outcome,
                       lw_profile *profile)
{
    lw_estimator estimator = {0};
    uint32_t before = b->assumptions.count;
    *outcome = (lw_executed){.fault.insn = LW_NONE};
    if (!lw_begin_estimates(b, files->run, &estimator))
        return false;
    const lw_example *examples =
        files->run->keeps_lanes ? lw_find_examples(b->arena, &b->dispatch) : NULL;
    if (files->run->watch)
        files->run->watch(&b->dispatch, b->unit);
    // What the timing assumes has no bearing on a fault.
    uint32_t after = b->assumptions.count;
    b->assumptions.count = before;
    if (!lw_run_launch(b, files, outcome))
        return false;
    b->assumptions.count = after;
    lw_run_data data = {b->made_up, outcome->touched, lw_note_made_up(b)};
    if (!lw_save_buffers(b, true))
        return false;
    lw_mark_dependence(b->unit->module, b->dispatch.entry, &data, outcome->counts);
    *profile = make_profile(b, files, outcome, examples, &estimator);
    return true;
}

lw_binder lw_begin_launch(const lw_unit_files *files, const lw_entry *entry,
                          const lw_options *options, lw_problem *problem)
{
    const lw_module *module = files->unit->module;
    lw_binder b = {.arena = problem->arena,
                   .options = options,
                   .unit = files->unit,
                   .files = files,
                   .problem = problem,
                   .wave = options->wave || !files->job->config ? options->wave
                                                                : files->job->config->wave,
                   .bindings = lw_new_ids(problem->arena, module->objects.count),
                   .made_up = LW_NEW(problem->arena, lw_made_up, module->objects.count)};
    b.dispatch = (lw_dispatch){
        .module = module,
        .entry = entry,
        .grid = {LW_MAX(options->grid[0], 1), LW_MAX(options->grid[1], 1),
                 LW_MAX(options->grid[2], 1)},
        .bindings = b.bindings,
        .budget = (uint64_t)(options->budget_millions ? options->budget_millions : DEFAULT_BUDGET) *
                  1000000,
        .memory_limit = files->run->memory / 2,
        .exact = options->exact || (options->saves && *options->saves),
        .portable = lw_environment(b.arena, "LANEWISE_PORTABLE"),
        .threads = options->jobs ? options->jobs : lw_processor_count(),
        .progress = options->progress ? report_progress : NULL,
        .data = (void *)options};
    return b;
}
