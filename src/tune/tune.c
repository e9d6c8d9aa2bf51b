// Profiles the original kernel, searches for changes, and writes them as patches.

#include "tune/tuner.h"

#include "input/host_side.h"

static void add_file(lw_tuner *t, lw_known_file file)
{
    for (uint32_t i = 0; i < t->files.count; i++)
        if (lw_equal(t->files.items[i].canonical_path, file.canonical_path))
            return;
    if (file.source && !lw_is_toolkit_header(file.canonical_path))
        LW_PUSH(t->arena, t->files, file);
}

// A patch quotes the lines that it changes, so only files that a report may quote are edited.
static void find_editable_files(lw_tuner *t)
{
    for (uint32_t i = 0; i < t->unit->files.count; i++)
        add_file(t, t->unit->files.items[i]);
    lw_source_set sources = lw_survey_host_side(t->arena, t->compilers->files, t->input).sources;
    for (uint32_t i = 0; i < sources.copies.count; i++) {
        const lw_source_file *file = sources.copies.items[i].file;
        add_file(t, (lw_known_file){.path = lw_shown_path(t->arena, t->input, file->real_path),
                                    .canonical_path = file->real_path,
                                    .source = file->quotable ? file->source : NULL});
    }
}

static bool lower_original(lw_tuner *t, lw_notes *notes, lw_problem *problem)
{
    const lw_loaded_entry *entry = t->request->entry;
    lw_lowering lowering = lw_lowering_for(&t->launch);
    const lw_unit *bare =
        lw_lower(t->arena, entry, &lowering, &(lw_notes){.arena = t->arena}, problem);
    if (!bare)
        return false;
    t->source_launches = lw_read_source_launches(t->arena, t->compilers, entry);
    t->source_launch = lw_choose_source_launch(&t->source_launches);
    lw_complete_launch(t, bare->parameters, notes);
    lowering = lw_lowering_for(&t->launch);
    return (t->unit = lw_lower(t->arena, entry, &lowering, notes, problem));
}

static int pass_on_stop(void *tuner, size_t blocks_run, size_t blocks)
{
    (void)blocks_run;
    (void)blocks;
    return lw_tuner_is_stopped(tuner);
}

static bool profile_original(lw_tuner *t, lw_arena *arena, lw_problem *problem)
{
    const lw_profile *profile = &t->profiled.profile;
    t->settings.progress = pass_on_stop;
    t->settings.progress_data = t;
    t->settings.keeps_writes = true;
    if (!lw_profile_kernel(arena, t->unit, &t->launch, t->request->card, &t->settings, &t->profiled,
                           problem))
        return false;
    t->is_sampled = profile->blocks_run < profile->blocks;
    t->settings.exact = t->settings.keeps_writes = !t->is_sampled;
    t->settings.no_advice = true;
    t->settings.hashes_memory = false;
    if (!profile->estimates.card)
        return LW_FAIL(
            problem, LW_UNSUPPORTED,
            "the launch cannot be timed, so it cannot be tuned; `lanewise profile` says why");
    return lw_has_writes(&t->profiled.writes) ||
           LW_FAIL(problem, LW_BAD_USAGE,
                   "this launch writes nothing to global memory, so no edit could be checked; give "
                   "it the sizes and the data of a real one");
}

// Advice that the steps have outgained may have been dealt with in another way.
static void list_advice_left(lw_arena *arena, const lw_advice_list *advice, lw_tuning *tuning)
{
    double gain =
        tuning->steps.count ? 1 - LW_LAST(tuning->steps).duration_ns / tuning->duration_ns : 0;
    for (const lw_advice *a = advice->items; a < advice->items + advice->count; a++)
        if (a->gain >= gain + LW_LEAST_GAIN)
            LW_PUSH(arena, tuning->left, *a);
}

static bool tune(lw_tuner *t, lw_arena *arena, lw_notes *notes, lw_tuning *tuning,
                 lw_problem *problem)
{
    const lw_profile *original = &t->profiled.profile;
    lw_changes macros = {0};
    if (!lower_original(t, notes, problem))
        return false;
    find_editable_files(t);
    if (!lw_propose_macros(t, &macros, problem) || !profile_original(t, arena, problem))
        return false;
    *tuning = (lw_tuning){.duration_ns = original->estimates.duration_ns,
                          .shape = lw_shape_of_profile(original),
                          .compares_sample = t->is_sampled};
    lw_search_changes(t, macros, arena, tuning);
    tuning->was_stopped = t->is_stopped;
    list_advice_left(arena, &original->estimates.advice, tuning);
    lw_add_patches(t, arena, tuning, notes);
    return true;
}

bool lw_tune(lw_arena *arena, lw_compiler_pool *compilers, const lw_tune_request *request,
             lw_notes *notes, lw_profiled *original, lw_tuning *tuning, lw_problem *problem)
{
    lw_tuner t = {.arena = problem->arena,
                  .compilers = compilers,
                  .request = request,
                  .input = request->entry->loaded->input,
                  .settings = request->settings,
                  .launch = request->launch,
                  .lock = lw_lock_new()};
    t.launch.runs_in_place = false;
    bool good = tune(&t, arena, notes, tuning, problem);
    *original = t.profiled;
    lw_lock_free(t.lock);
    return good;
}
