#include "profile/profile.h"

#include "analysis/loaded_bounds.h"
#include "exec/dry_run.h"
#include "launch/bind.h"
#include "os/system.h"
#include "profile/examples.h"
#include "profile/flattened.h"
#include "profile/lines.h"
#include "races/findings.h"

#include <string.h>
#include <xxhash.h>

enum {
    FEWEST_BLOCKS_SEARCHED = 16 // any sample holds about as many
};

static bool report_progress(void *data, uint64_t done, uint64_t total)
{
    const lw_profile_settings *settings = data;
    return settings->progress(settings->progress_data, (size_t)done, (size_t)total);
}

static bool bind(lw_binder *b, const lw_unit *unit, const lw_launch *launch,
                 const lw_profile_settings *settings, lw_problem *problem)
{
    if (!lw_launch_bind(b, unit, launch, settings->memory / 2, settings->threads, settings->exact,
                        problem))
        return false;
    lw_dispatch *d = &b->dispatch;
    d->budget = settings->budget;
    d->keeps_results = settings->hashes_memory || settings->keeps_writes;
    const char *portable = lw_environment(b->arena, "LANEWISE_PORTABLE");
    if (portable)
        d->vectors = lw_equal(portable, "avx2") ? LW_UP_TO_AVX2 : LW_BASELINE_VECTORS;
    d->progress = settings->progress ? report_progress : NULL;
    d->data = (void *)settings;
    return true;
}

static void describe_fault(lw_binder *b, const lw_unit *unit, const lw_fault *fault)
{
    const lw_module *module = b->unit->module;
    const lw_insn *insn = &module->insns.items[fault->insn];
    lw_location at = lw_user_code_location(module, insn->location);
    lw_text text = {.arena = b->arena};
    lw_text_printf(&text, "%s\nin %s (%u,%u,%u), thread (%u,%u,%u), at 0x%04x: %s",
                   b->problem->message, b->unit->kernel ? "block" : "group", fault->block[0],
                   fault->block[1], fault->block[2], fault->thread[0], fault->thread[1],
                   fault->thread[2], insn->address,
                   insn->display_text ? insn->display_text : "the end of a block");
    if (b->unit->kernel && !b->launch->state && !b->unit->kernel->dynamic_shared &&
        fault->kind == LW_BAD_ADDRESS && fault->space == LW_SPACE_SHARED)
        lw_text_put(&text, "\nif it has `extern __shared__` memory, --shared BYTES gives the size");
    if (fault->kind == LW_TRAP && b->launch->state && !b->launch->state->cooperative &&
        insn->location.line &&
        strstr(module->files.items[insn->location.file].path, "cooperative_groups"))
        lw_text_put(&text, "\na kernel that synchronises its grid has to be launched with "
                           "cudaLaunchCooperativeKernel");
    for (uint32_t i = 0; b->problem->status == LW_BAD_INPUT && i < b->assumptions.count; i++)
        lw_text_printf(&text, "\nassumed: %s", b->assumptions.items[i]);
    b->problem->message = lw_text_string(&text);
    b->problem->file = at.line ? unit->files.items[at.file].path : NULL;
    b->problem->line = at.line;
    b->problem->column = 0;
}

static lw_profile make_profile(lw_binder *b, const lw_executed *outcome, const lw_example *examples,
                               lw_estimator *estimator)
{
    lw_arena *arena = estimator->arena;
    const lw_dispatch *d = &b->dispatch;
    lw_profile profile = {
        .kernel = lw_kernel_copy(
            arena, b->unit->kernel ? b->unit->kernel
                                   : &(lw_kernel){.file = b->unit->path, .name = d->entry->name}),
        .machine_code = b->unit->kernel,
        .wave = d->wave,
        .blocks = (uint64_t)d->grid[0] * d->grid[1] * d->grid[2],
        .blocks_run = outcome->blocks_run,
        .certain_blocks = outcome->certain_blocks};
    memcpy(profile.grid, d->grid, sizeof profile.grid);
    memcpy(profile.block, d->block, sizeof profile.block);
    if (d->cooperative && profile.blocks > 1)
        lw_assume(b, "the blocks took turns to run, so they spent other numbers of instructions on "
                     "waiting for each other than on a GPU");
    else if (outcome->in_order && profile.blocks > 1)
        lw_assume(
            b,
            "blocks can affect each other, as through atomics, volatile loads or the heap, so "
            "they ran one at a time%s",
            profile.blocks_run < profile.blocks ? "" : ", in order");
    if (b->launch->saves.count && d->block[0] * d->block[1] * d->block[2] > d->wave)
        lw_assume(b, "each warp ran to its next barrier before another began, so a race can give "
                     "other results than a GPU's");
    if (outcome->dealt_work)
        lw_assume(b, "the blocks take their work from a counter, and each was given an even share; "
                     "with --exact, the first takes all that it can");
    if (outcome->output_truncated)
        lw_assume(b, "printf wrote over 64 MiB, and the rest was dropped, as a GPU drops what "
                     "overflows its buffer");
    lw_finish_estimates(b, estimator, outcome, &profile);
    for (uint32_t i = 0; i < b->assumptions.count; i++)
        LW_PUSH(arena, profile.assumptions, lw_strdup(arena, b->assumptions.items[i]));
    lw_place_counts(b->arena, estimator, outcome, examples, &profile);
    return profile;
}

static bool run(lw_binder *b, lw_executed *outcome)
{
    if (lw_execute(b->arena, &b->dispatch, outcome, b->problem))
        return true;
    lw_note_made_up(b);
    if (outcome->fault.insn != LW_NONE)
        describe_fault(b, b->unit, &outcome->fault);
    return false;
}

// If the run comes to take a sample, it needs these to find the blocks that data makes long.
static void mark_loaded_loop_tests(lw_binder *b, lw_estimator *estimator)
{
    lw_dispatch *d = &b->dispatch;
    if (d->exact || !b->unit->kernel ||
        (uint64_t)d->grid[0] * d->grid[1] * d->grid[2] < FEWEST_BLOCKS_SEARCHED)
        return;
    const lw_facts *facts = lw_facts_of_launch(b, estimator);
    d->loaded_loop_tests = facts ? lw_find_loaded_loop_tests(b->arena, facts->ssa) : NULL;
}

// Blocks that race run on one thread afterwards, so that they give the same results every time.
static lw_checked_run check(lw_binder *b, const lw_profile_settings *settings)
{
    if (settings->checks == LW_CHECK_NO_BLOCKS)
        return (lw_checked_run){0};
    lw_check_limits limits = {.every_block = settings->checks == LW_CHECK_EVERY_BLOCK ||
                                             b->launch->saves.count,
                              .memory = settings->memory / 4};
    bool is_triton = b->unit->kernel && b->unit->kernel->triton_warps;
    lw_checked_run checked = lw_check_launch(b->arena, &b->dispatch, limits, is_triton);
    if (checked.blocks_race)
        b->dispatch.threads = 1;
    return checked;
}

static void keep_findings(lw_arena *arena, lw_binder *b, const lw_checked_run *checked,
                          const uint8_t *dependences, lw_profiled *profiled)
{
    const uint32_t *group = b->dispatch.entry->group;
    lw_checked_launch launch = {.unit = b->unit,
                                .dispatch = &b->dispatch,
                                .dependences = dependences,
                                .block_is_assumed = !group[0] || !group[1] || !group[2]};
    lw_strings unchecked = lw_list_unchecked(b->arena, &launch, checked);
    for (uint32_t i = 0; checked->blocks && i < unchecked.count; i++)
        lw_assume(b, "%s", unchecked.items[i]);
    profiled->findings = lw_word_checked_run(arena, &launch, checked);
    profiled->blocks_race = checked->blocks_race;
}

static bool measure(lw_arena *arena, lw_binder *b, const lw_card *card,
                    const lw_profile_settings *settings, lw_profiled *profiled)
{
    lw_executed *outcome = &profiled->executed;
    lw_estimator estimator;
    uint32_t before = b->assumptions.count;
    if (!lw_begin_estimates(arena, b, card, settings, &estimator))
        return false;
    const lw_example *examples =
        settings->keeps_lanes ? lw_find_examples(b->arena, &b->dispatch) : NULL;
    // A fault's message lists the assumptions, and those of the timing have no bearing on it.
    uint32_t after = b->assumptions.count;
    b->assumptions.count = before;
    lw_checked_run checked = check(b, settings);
    uint8_t *dependences = LW_NEW(b->arena, uint8_t, b->unit->module->insns.count);
    mark_loaded_loop_tests(b, &estimator);
    if (!run(b, outcome)) {
        // A race may be why a program's kernel faults, or why its user stopped it. And a
        // pipeline that lacks a wait often goes on to a deadlock.
        if (b->launch->state || b->unit->module->flags & LW_HAS_ASYNC_WORK)
            keep_findings(arena, b, &checked, dependences, profiled);
        return false;
    }
    b->assumptions.count = after;
    lw_run_data data = {b->made_up, outcome->touched, lw_note_made_up(b), dependences};
    if (!lw_save_buffers(b, true))
        return false;
    lw_uncount_flattened_branches(b->unit, &b->dispatch, outcome->counts);
    lw_mark_dependence(b->unit->module, b->dispatch.entry, &data, outcome->counts);
    keep_findings(arena, b, &checked, dependences, profiled);
    profiled->profile = make_profile(b, outcome, examples, &estimator);
    profiled->profile.checked =
        (lw_check_coverage){checked.blocks, checked.partial, checked.shadow_bytes};
    return true;
}

static void hash_state(const lw_binder *b, lw_profiled *profiled)
{
    uint32_t count = b->launch->state->memory.count;
    uint64_t *hashes = LW_NEW(b->arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const lw_allocation *a = &b->dispatch.allocations.items[i];
        hashes[i] = XXH3_64bits(a->bytes, a->size);
        LW_PUSH(b->arena, profiled->allocations, a->name);
    }
    profiled->hashes = hashes;
}

bool lw_profile_kernel(lw_arena *arena, const lw_unit *unit, const lw_launch *launch,
                       const lw_card *card, const lw_profile_settings *settings,
                       lw_profiled *profiled, lw_problem *problem)
{
    lw_binder b;
    *profiled = (lw_profiled){.executed.fault.insn = LW_NONE};
    bool good = bind(&b, unit, launch, settings, problem);
    lw_observer watcher = {0};
    if (good && settings->keeps_writes)
        LW_PUSH(b.arena, b.dispatch.observers, watcher = lw_watch_writes(&b));
    good = good && measure(arena, &b, card, settings, profiled);
    if (good && settings->keeps_writes)
        profiled->writes = lw_copy_writes(b.arena, &b, &watcher);
    if (good && launch->state && settings->hashes_memory)
        hash_state(&b, profiled);
    lw_free_buffers(&b);
    return good;
}

bool lw_profile_entry(lw_arena *arena, const lw_loaded_entry *entry, const lw_launch *launch,
                      const lw_card *card, const lw_profile_settings *settings, lw_notes *notes,
                      lw_profiled *profiled, lw_problem *problem)
{
    lw_lowering lowering = lw_lowering_for(launch);
    const lw_unit *unit = lw_lower(problem->arena, entry, &lowering, notes, problem);
    return unit && lw_profile_kernel(arena, unit, launch, card, settings, profiled, problem);
}

bool lw_time_kernel(const lw_unit *unit, const lw_launch *launch, const lw_card *card,
                    const lw_profile_settings *settings, double *nanoseconds, lw_problem *problem)
{
    lw_binder b;
    lw_estimator estimator;
    bool good = bind(&b, unit, launch, settings, problem) &&
                lw_begin_estimates(problem->arena, &b, card, settings, &estimator);
    *nanoseconds = good ? lw_time_from_traces(&b, &estimator) : 0;
    lw_free_buffers(&b);
    return good;
}

bool lw_run_kernel(const lw_unit *unit, const lw_launch *launch,
                   const lw_profile_settings *settings, lw_executed *executed, lw_problem *problem)
{
    lw_binder b;
    *executed = (lw_executed){.fault.insn = LW_NONE};
    bool good = bind(&b, unit, launch, settings, problem) && run(&b, executed);
    lw_free_buffers(&b);
    return good;
}

static bool run_listed(lw_binder *b, const lw_block_numbers *blocks, lw_writes *writes)
{
    lw_observer watcher = lw_watch_writes(b);
    lw_dry_run *dry_run = lw_dry_run_open(&b->dispatch, &watcher, b->problem);
    if (!dry_run)
        return false;
    bool good = true;
    for (uint32_t i = 0; good && i < blocks->count; i++) {
        lw_block_length length;
        good =
            lw_dry_run_block(dry_run, blocks->items[i], b->dispatch.budget, &length, b->problem) &&
            (!length.truncated || LW_FAIL(b->problem, LW_BAD_INPUT, "a block does not finish"));
    }
    if (good)
        *writes = lw_copy_writes(b->arena, b, &watcher);
    lw_dry_run_close(dry_run);
    return good;
}

bool lw_run_blocks(const lw_unit *unit, const lw_launch *launch,
                   const lw_profile_settings *settings, const lw_block_numbers *blocks,
                   lw_writes *writes, lw_problem *problem)
{
    lw_binder b;
    bool good = bind(&b, unit, launch, settings, problem) && run_listed(&b, blocks, writes);
    lw_free_buffers(&b);
    return good;
}
