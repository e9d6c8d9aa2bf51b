// Compiles a version of the kernel, runs it on the original's data, and times it.
//
// The compiler is given copies of the source with the edits made, and never the user's files. A
// launch that is too long to run whole is timed on a sample, which differs from version to version.
// Its results are then compared in a second run, of blocks that are the same in both.

#include "tune/tuner.h"

#include "fixes/edits.h"
#include "input/choose.h"
#include "input/host_side.h"

#include <stdatomic.h>
#include <string.h>

/// A version's source, and the means to compile it.
typedef struct workspace {
    lw_arena arena;
    lw_tuner *tuner;
    lw_compiler_pool compilers;
    lw_input input;
    lw_notes notes;
    lw_profile_settings settings;
    lw_choice choice;
} workspace;

bool lw_tuner_is_stopped(void *tuner)
{
    lw_tuner *t = tuner;
    const lw_profile_settings *given = &t->request->settings;
    lw_lock_acquire(t->lock);
    if (given->progress && !t->is_stopped)
        t->is_stopped = given->progress(given->progress_data, t->done, t->total);
    bool is_stopped = t->is_stopped;
    lw_lock_release(t->lock);
    return is_stopped;
}

static void open_workspace(workspace *w, lw_tuner *t, const lw_kernel_version *version)
{
    *w = (workspace){
        .tuner = t, .input = *t->input, .notes.arena = &w->arena, .settings = t->settings};
    w->compilers =
        (lw_compiler_pool){.files = lw_files_fork(t->compilers->files),
                           .toolbox = t->compilers->toolbox,
                           .cache = t->compilers->cache,
                           .wait_limit = {t->compilers->wait_limit.seconds, lw_tuner_is_stopped, t},
                           .files_read_ids.arena = &w->arena};
    lw_strings edited = lw_edited_files(&w->arena, &version->edits);
    for (const lw_known_file *file = t->files.items; file < t->files.items + t->files.count; file++)
        if (lw_strings_contain(&edited, file->canonical_path))
            lw_files_overlay(w->compilers.files, &w->arena, file->canonical_path,
                             lw_apply_edits(&w->arena,
                                            (lw_bytes){file->source->text, file->source->size},
                                            file->canonical_path, &version->edits));
    w->input.recipe =
        lw_recipe_merge(&w->arena, &t->input->recipe,
                        &(lw_recipe){.path = t->input->recipe.path, .defines = version->defines});
}

static void close_workspace(workspace *w)
{
    lw_tuner *t = w->tuner;
    lw_lock_acquire(t->lock);
    t->compilers->runs += w->compilers.runs;
    t->compilers->cache_hits += w->compilers.cache_hits;
    t->compilers->cache_stores += w->compilers.cache_stores;
    lw_lock_release(t->lock);
    lw_files *files = w->compilers.files;
    lw_compiler_pool_close(&w->compilers);
    lw_files_free(files);
    lw_arena_free(&w->arena);
}

static bool compile(workspace *w, lw_problem *problem)
{
    return lw_load_for_launch(&w->compilers, &w->input, &w->notes, &w->choice, problem) ||
           LW_FAIL(problem, LW_BAD_INPUT, "it leaves no kernel");
}

// Binding marks the arguments that it uses, so each run needs its own marks.
static lw_launch launch_with(workspace *w, lw_launch_shape shape)
{
    lw_launch launch = w->tuner->launch;
    lw_arguments *arguments = lw_copy(&w->arena, launch.arguments, 1, sizeof *arguments);
    arguments->used = LW_NEW(&w->arena, bool, arguments->list.count + 1);
    launch.arguments = arguments;
    launch.dynamic_shared = shape.dynamic_shared;
    memcpy(launch.grid, shape.grid, sizeof launch.grid);
    memcpy(launch.block, shape.block, sizeof launch.block);
    return launch;
}

lw_key lw_hash_code(const lw_unit *unit)
{
    const lw_resources *r = unit->resources;
    uint32_t sizes[] = {r->registers, r->shared, r->stack};
    return lw_key_add(lw_key_add(lw_key_add((lw_key){0}, r->code), r->literals),
                      (lw_bytes){(const char *)sizes, sizeof sizes});
}

static bool drop(lw_candidate *c, lw_attempt_outcome outcome, const char *reason)
{
    c->outcome = outcome;
    c->reason = lw_strndup(&c->arena, reason, strcspn(reason, "\n"));
    return false;
}

static bool has_same_results(workspace *w, lw_candidate *c, const lw_writes *original,
                             const lw_writes *edited)
{
    const char *reason = lw_compare_writes(&w->arena, original, edited, &c->version.difference);
    return !reason || drop(c, LW_ATTEMPT_DIFFERS, reason);
}

static bool compare_some_blocks(workspace *w, lw_candidate *c, const lw_unit *unit,
                                const lw_launch *launch)
{
    const lw_tuner *t = w->tuner;
    lw_problem problem = {.arena = &w->arena};
    lw_block_numbers of_original = {0}, of_edited = {0};
    lw_launch own = launch_with(w, lw_shape_of_profile(&t->profiled.profile));
    lw_unit original = *t->unit;
    original.arguments = own.arguments;
    lw_writes before, after;
    if (!lw_match_blocks(&w->arena, own.grid, launch->grid, &of_original, &of_edited) ||
        !lw_run_blocks(&original, &own, &w->settings, &of_original, &before, &problem) ||
        !lw_has_writes(&before))
        return drop(c, LW_ATTEMPT_UNCOMPARED, "a sample of its blocks proves nothing; add --exact");
    return lw_run_blocks(unit, launch, &w->settings, &of_edited, &after, &problem)
               ? has_same_results(w, c, &before, &after)
               : drop(c, LW_ATTEMPT_FAULTS, problem.message);
}

static bool has_same_output(lw_candidate *c, lw_bytes original, lw_bytes edited)
{
    return (original.size == edited.size &&
            (!original.size || !memcmp(original.data, edited.data, original.size))) ||
           drop(c, LW_ATTEMPT_DIFFERS, "it prints something else");
}

static bool has_finding(const lw_findings *findings, const char *rule)
{
    for (uint32_t i = 0; i < findings->count; i++)
        if (lw_equal(findings->items[i].rule, rule))
            return true;
    return false;
}

// A race can give the right results here, in the one order in which the warps ran.
static bool has_no_new_finding(lw_candidate *c, const lw_findings *original,
                               const lw_findings *edited)
{
    for (const lw_finding *f = edited->items; f < edited->items + edited->count; f++)
        if (!has_finding(original, f->rule))
            return drop(c, LW_ATTEMPT_FAULTS, lw_format(&c->arena, "%s: %s", f->rule, f->message));
    return true;
}

static bool run(workspace *w, lw_candidate *c, const lw_kernel_version *base)
{
    const lw_tuner *t = w->tuner;
    lw_kernel_version *version = &c->version;
    lw_problem problem = {.arena = &w->arena};
    lw_launch launch = launch_with(w, version->shape);
    lw_lowering lowering = lw_lowering_for(&launch);
    const lw_unit *unit = lw_lower(&w->arena, &w->choice.entry, &lowering, &w->notes, &problem);
    if (!unit)
        return drop(c, LW_ATTEMPT_FAULTS, problem.message);
    version->code = lw_hash_code(unit);
    if (!memcmp(&version->code, &base->code, sizeof base->code) &&
        !memcmp(&version->shape, &base->shape, sizeof base->shape)) {
        c->outcome = LW_ATTEMPT_SAME_CODE;
        c->reason = NULL;
        return true;
    }
    if (t->is_sampled && !compare_some_blocks(w, c, unit, &launch))
        return false;
    lw_profiled profiled;
    if (!lw_profile_kernel(&w->arena, unit, &launch, t->request->card, &w->settings, &profiled,
                           &problem))
        return drop(c, LW_ATTEMPT_FAULTS, problem.message);
    if (!t->is_sampled &&
        !(has_same_results(w, c, &t->profiled.writes, &profiled.writes) &&
          has_same_output(c, t->profiled.executed.printed, profiled.executed.printed)))
        return false;
    if (!has_no_new_finding(c, &t->profiled.findings, &profiled.findings))
        return false;
    if (!profiled.profile.estimates.card)
        return drop(c, LW_ATTEMPT_FAULTS, "it cannot be timed");
    version->duration_ns = profiled.profile.estimates.duration_ns;
    c->outcome = LW_ATTEMPT_TIMED;
    c->reason = NULL;
    return true;
}

// The first launch that gives the original's results is taken to be the one that the macros mean.
static void run_with_new_macros(workspace *w, lw_candidate *c, const lw_kernel_version *base)
{
    lw_source_launches launches =
        lw_read_source_launches(&w->arena, &w->compilers, &w->choice.entry);
    lw_source_launch seen = lw_choose_source_launch(&launches);
    lw_launch_shapes shapes = lw_guess_shapes(&w->arena, w->tuner, c->change, base->shape, &seen);
    lw_candidate likeliest = {0};
    for (uint32_t i = 0; i < shapes.count && !lw_tuner_is_stopped(w->tuner); i++) {
        c->version.shape = shapes.items[i];
        c->host_follows = !memcmp(seen.block, shapes.items[i].block, sizeof seen.block);
        if (run(w, c, base))
            return;
        likeliest = i ? likeliest : *c;
    }
    c->outcome = likeliest.outcome;
    c->reason = likeliest.reason;
}

static lw_kernel_version changed(lw_arena *arena, const lw_kernel_version *base,
                                 const lw_change *change)
{
    lw_kernel_version version = {.shape = lw_reshape(base->shape, change)};
    lw_append_edits(arena, &version.edits, &base->edits);
    lw_append_edits(arena, &version.edits, &change->fix.edits);
    lw_strings_append(arena, &version.defines, &base->defines);
    lw_strings_append(arena, &version.defines, &change->defines);
    return version;
}

typedef struct round_of_candidates {
    lw_tuner *tuner;
    const lw_kernel_version *base;
    lw_candidate *candidates;
    uint32_t count;
    _Atomic uint32_t next;
} round_of_candidates;

static void measure(const round_of_candidates *r, lw_candidate *c)
{
    lw_tuner *t = r->tuner;
    c->version = changed(&c->arena, r->base, c->change);
    c->host_follows = c->change->reshapes && c->change->fix.edits.count;
    workspace w;
    // A new shape is given to the run, so the edits of the host code need no compile of their own.
    open_workspace(&w, t, c->change->reshapes ? r->base : &c->version);
    w.settings.threads = LW_MAX(t->settings.threads / r->count, 1);
    lw_problem problem = {.arena = &w.arena};
    if (!compile(&w, &problem))
        drop(c, LW_ATTEMPT_REJECTED, problem.message);
    else if (c->change->macros.count)
        run_with_new_macros(&w, c, r->base);
    else
        run(&w, c, r->base);
    close_workspace(&w);
}

static void measure_in_turn(void *data)
{
    round_of_candidates *r = data;
    lw_tuner *t = r->tuner;
    for (uint32_t i = 0; !lw_tuner_is_stopped(t) && (i = r->next++) < r->count;) {
        lw_candidate *c = &r->candidates[i];
        measure(r, c);
        lw_lock_acquire(t->lock);
        t->done++;
        lw_lock_release(t->lock);
        // A compile or a run that was cut short says nothing of the candidate.
        if (lw_tuner_is_stopped(t) && c->outcome != LW_ATTEMPT_TIMED)
            c->outcome = LW_ATTEMPT_STOPPED;
    }
}

void lw_measure_candidates(lw_tuner *t, const lw_kernel_version *base, lw_candidate *candidates,
                           uint32_t count)
{
    t->total += count;
    lw_run_threads(LW_MIN(t->settings.threads, count), measure_in_turn,
                   &(round_of_candidates){t, base, candidates, count, 0});
}

bool lw_profile_version(lw_tuner *t, const lw_kernel_version *version, lw_profile *profile)
{
    workspace w;
    open_workspace(&w, t, version);
    w.settings.no_advice = w.settings.keeps_writes = false;
    lw_problem problem = {.arena = &w.arena};
    lw_launch launch = launch_with(&w, version->shape);
    lw_profiled profiled;
    bool good = compile(&w, &problem) &&
                lw_profile_entry(t->arena, &w.choice.entry, &launch, t->request->card, &w.settings,
                                 &w.notes, &profiled, &problem);
    if (good)
        *profile = profiled.profile;
    close_workspace(&w);
    return good;
}

static const char *host_error(lw_tuner *t, const lw_kernel_version *version)
{
    workspace w;
    open_workspace(&w, t, version);
    lw_problem problem = {.arena = &w.arena};
    lw_read_host_side(&w.arena, &w.compilers, &w.input, &(lw_host_code){0}, &problem);
    const char *error = problem.status == LW_BAD_INPUT && !lw_tuner_is_stopped(t)
                            ? lw_strndup(t->arena, problem.message, strcspn(problem.message, "\n"))
                            : NULL;
    close_workspace(&w);
    return error;
}

const char *lw_check_host_side(lw_tuner *t, const lw_kernel_version *version)
{
    const char *error = lw_tuner_is_stopped(t) ? NULL : host_error(t, version);
    return error && !host_error(t, &(lw_kernel_version){0}) ? error : NULL;
}
