// `profile`: finds the one entry point of a file, and launches it with the user's arguments.

#include "driver/launch.h"

#include "driver/capture.h"
#include "os/pages.h"

#include <string.h>

enum {
    MOST_NAMES_LISTED = 12,
};

static bool is_runnable(const lw_job *job, const lw_unit *unit, const lw_entry *entry)
{
    return lw_entry_is_wanted(job, unit, entry) && entry->stage == LW_STAGE_COMPUTE &&
           (!unit->kernel || unit->kernel->is_kernel || !unit->cubin);
}

static const char *name_of(const lw_unit *unit, const lw_entry *entry)
{
    return unit->entry ? unit->entry->name : entry->name;
}

static void survey_unit(lw_arena *arena, lw_run *run, lw_job *job, const lw_unit *unit)
{
    (void)arena;
    for (uint32_t i = 0; i < unit->module->entries.count; i++) {
        const lw_entry *entry = &unit->module->entries.items[i];
        if (!is_runnable(job, unit, entry))
            continue;
        // Overloads differ only in their parameters. A kernel that is in several cubins is one
        // kernel.
        const char *whole = lw_strdup(&job->arena, unit->kernel ? unit->kernel->signature
                                                                : name_of(unit, entry)),
                   *name = lw_strdup(&job->arena, name_of(unit, entry));
        if (lw_strings_contain(&run->signatures, whole))
            continue;
        LW_PUSH(&job->arena, run->signatures, whole);
        name = lw_strings_contain(&run->candidates, name) ? whole : name;
        LW_PUSH(&job->arena, run->candidates, name);
    }
}

static const char *spell_signature(const lw_binder *b)
{
    const lw_parameters *parameters = b->unit->parameters;
    lw_text text = {.arena = b->arena};
    lw_text_printf(&text, "%s(", b->unit->kernel->name);
    for (uint32_t i = 0; i < parameters->count; i++) {
        const lw_parameter *p = &parameters->items[i];
        lw_text_printf(&text, "%s%s%s%s", i ? ", " : "",
                       p->type ? p->type : lw_format(b->arena, "%u bytes", p->size),
                       p->name ? " " : "", p->name ? p->name : "");
    }
    lw_text_char(&text, ')');
    return lw_text_string(&text);
}

static bool check_arguments(lw_binder *b, const lw_job *job, const char *name)
{
    const lw_arguments *arguments = b->unit->arguments;
    const char *signature =
        b->unit->kernel ? lw_format(b->arena, "\nits signature is %s", spell_signature(b)) : "";
    // Those of a configuration are for all its shaders.
    for (uint32_t i = job->config ? job->config->arguments.count : 0; i < arguments->list.count;
         i++) {
        const lw_argument *argument = &arguments->list.items[i];
        if (arguments->used[i])
            continue;
        lw_strings names = {0};
        for (uint32_t k = 0; !b->unit->kernel && k < b->buffers.count; k++)
            if (b->buffers.items[k].names.count)
                LW_PUSH(b->arena, names, b->buffers.items[k].names.items[0]);
        lw_strings_append(b->arena, &names, b->unit->kernel ? &(lw_strings){0} : &b->missing);
        return LW_FAIL(
            b->problem, LW_BAD_USAGE, "--arg %s: `%s` has no %s%s%s", argument->text, name,
            !argument->name ? "parameter or binding left for it"
                            : "parameter, binding or constant of that name that is not given twice",
            argument->name && names.count
                ? lw_suggest(b->arena, argument->name, names.items, names.count)
                : "",
            signature);
    }
    lw_text flags = {.arena = b->arena};
    for (uint32_t i = 0; i < b->missing.count; i++)
        lw_text_printf(&flags, " --arg %s=VALUE", b->missing.items[i]);
    return !b->missing.count ||
           LW_FAIL(b->problem, LW_BAD_USAGE, "`%s` needs %s that cannot be made up; add%s%s", name,
                   b->missing.count > 1 ? "values" : "a value", lw_text_string(&flags),
                   b->unit->kernel ? signature
                                   : "\na vector takes a list, as in size=640,480; `--arg "
                                     "BLOCK=auto` has a whole block of constants made up");
}

static void run_entry(const lw_unit_files *files, const lw_entry *entry)
{
    lw_run *run = files->run;
    lw_job *job = files->job;
    lw_problem problem = {.arena = files->arena};
    lw_binder b = lw_begin_launch(files, entry, &run->options, &problem);
    lw_executed outcome;
    lw_profile profile;
    b.setup = run->capture ? &run->capture->setup : NULL;
    if (!run->options.grid[0])
        lw_assume(&b, "the grid is one %s; --grid gives the real one",
                  files->unit->kernel ? "block" : "group");
    if ((files->unit->kernel ? lw_bind_kernel(&b) : lw_bind_shader(&b)) &&
        check_arguments(&b, job, entry->name) && lw_save_buffers(&b, false) &&
        lw_measure_launch(&b, files, &outcome, &profile)) {
        if (run->capture && profile.blocks_run == profile.blocks)
            profile.against_capture =
                lw_compare_with_capture(&job->arena, run->capture, b.dispatch.allocations.items);
        if (outcome.printed.size)
            profile.printed =
                lw_utf8_repair(&job->arena, outcome.printed.data, outcome.printed.size);
        lw_strings_append(&job->arena, &profile.assumptions, &job->assumptions);
        job->assumptions.count = 0;
        LW_PUSH(&job->arena, job->profiles, profile);
        job->analysed++;
    }
    lw_free_buffers(&b);
    if (problem.status == LW_CANCELLED)
        run->stopped = lw_strdup(&run->arena, problem.message);
    else if (problem.status != LW_OK)
        lw_job_fail(run, files->job, &problem, entry->name);
}

static void profile_unit(lw_arena *arena, lw_run *run, lw_job *job, const lw_unit *unit)
{
    for (uint32_t i = 0; i < unit->module->entries.count; i++) {
        lw_entry entry = unit->module->entries.items[i];
        if (!is_runnable(job, unit, &entry) || !run->candidates.count)
            continue;
        run->candidates.count = 0;
        entry.name = name_of(unit, &entry);
        entry.wave = entry.wave || !unit->entry ? entry.wave : unit->entry->wave;
        lw_unit_files files = {.arena = arena, .run = run, .job = job, .unit = unit};
        lw_find_unit_files(&files);
        run_entry(&files, &entry);
    }
}

// The input is loaded twice, so that nothing runs before the choice is known to be clear.
static void profile_job(lw_run *run, lw_job *job, lw_workshop *workshop)
{
    lw_problem problem = {.arena = &job->arena};
    run->visit = survey_unit;
    lw_job_load(run, job, workshop);
    if (job->failures.count || job->no_entry)
        return;
    lw_text names = {.arena = &job->arena};
    for (uint32_t i = 0; i < LW_MIN(run->candidates.count, MOST_NAMES_LISTED); i++)
        lw_text_printf(&names, "%s`%.100s`", i ? ", " : "", run->candidates.items[i]);
    if (job->language == LW_TEXT_IR)
        lw_problem_set(&problem, LW_UNSUPPORTED,
                       "the IR's text has no data, so it cannot be run; give its source");
    else if (!run->candidates.count)
        lw_problem_set(&problem, LW_BAD_INPUT,
                       "it has no kernel or compute shader%s, and `profile` runs nothing else",
                       job->recipe.entry ? " of that name" : "");
    else if (run->candidates.count > 1)
        lw_problem_set(&problem, LW_BAD_USAGE,
                       "there are %u to choose from, so name one with --kernel\nthey are %s%s",
                       run->candidates.count, lw_text_string(&names),
                       run->candidates.count > MOST_NAMES_LISTED ? " and more" : "");
    if (problem.status != LW_OK) {
        lw_job_fail(run, job, &problem, NULL);
        return;
    }
    run->visit = profile_unit;
    job->assumptions.count = job->identities.count = 0;
    lw_job_load(run, job, workshop);
}

// The capture gives the launch, where the options do not.
static bool plan_replay(lw_run *run, const lw_strings *paths, lw_problem *problem)
{
    lw_arena *arena = &run->arena;
    lw_options *o = &run->options;
    lw_capture *c = run->capture = LW_NEW(arena, lw_capture, 1);
    if (!lw_open_capture(arena, paths->items[0], c, problem))
        return false;
    bool edited = paths->count > 1;
    const char *path = edited ? paths->items[1] : lw_path_join(arena, c->folder, LW_CAPTURED_CUBIN);
    if (edited && lw_language_of(path) < LW_CUDA_SOURCE && lw_language_of(path) != LW_NOT_A_SHADER)
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "a capture can only be replayed on a CUDA kernel, which %s is not", path);
    if (!o->grid[0])
        memcpy(o->grid, c->setup.grid, sizeof o->grid);
    if (!o->block[0])
        memcpy(o->block, c->setup.block, sizeof o->block);
    o->shared_bytes = o->shared_bytes ? o->shared_bytes : c->setup.shared;
    o->target = o->target || !c->card || !lw_card_named(c->card, &run->card) ? o->target : c->card;
    run->recipe.entry = o->entry ? o->entry : edited ? c->name : c->symbol;
    return lw_run_check(run, problem) && lw_plan_paths(run, &(lw_strings){&path, 1, 1}, problem);
}

void lw_begin_profile(lw_run *run)
{
    run->perform = profile_job;
    run->memory = lw_memory_size();
    run->report->profiles = true;
    run->report->with_instructions = run->options.instructions;
    run->report->lines_shown = run->options.lines;
    run->keeps_lanes = run->options.for_page;
    run->options.sweep |= run->options.for_page;
    run->report->with_tape = run->options.tape || run->options.for_page;
}

bool lw_plan_profile(lw_run *run, const lw_strings *paths, lw_problem *problem)
{
    const lw_options *o = &run->options;
    bool replays =
        lw_file_info_of(lw_path_join(&run->arena, paths->items[0], LW_CAPTURE_NAME)).kind !=
        LW_MISSING;
    lw_begin_profile(run);
    if (o->capture || o->launch_skip || o->launch_count)
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "--capture, --launch-skip and --launch-count are for a program, as in "
                       "`lanewise profile -- ./app` or `lanewise profile app.cu --`");
    if (!replays && paths->count > 1)
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "%s is not a capture, so it should be the only file; to build and run a "
                       "program, end with `--`",
                       paths->items[0]);
    return (replays ? plan_replay : lw_plan_paths)(run, paths, problem) &&
           (run->jobs.count <= 1 ||
            LW_FAIL(problem, LW_BAD_USAGE,
                    "`profile` runs one file with one set of options, and %s has %u; name the "
                    "file, and use --no-config with -D to choose a permutation",
                    LW_LAST(*paths), run->jobs.count));
}
