// Climbs from the original in rounds. Each round tries the open changes on top of the best version
// so far, and keeps the one that gains most. Safe changes go first, so that their patch stands
// alone, and then those that ask least of the user.

#include "tune/tuner.h"

#include <string.h>

// A change that gains this much is tried again after another has been kept.
static const double PROMISING_GAIN = 0.01;
// After a step that gains this much, something else may limit the kernel, so all are tried again.
static const double LARGE_GAIN = 0.2;

typedef struct search {
    lw_tuner *tuner;
    lw_arena *arena; // the result's
    lw_tuning *tuning;
    lw_kernel_version best;
    lw_changes open;     // to try in the next round
    lw_changes resting;  // they gained nothing when they were last tried
    lw_strings subjects; // of the steps
} search;

static double gain_of(const search *s, const lw_candidate *c)
{
    return c->outcome == LW_ATTEMPT_TIMED ? 1 - c->version.duration_ns / s->best.duration_ns : 0;
}

/// How much a step asks of the user. These are in rising order.
typedef enum caution {
    SAFE,
    ROUNDS_DIFFERENTLY,
    ASSUMES,
} caution;

static caution caution_of(const lw_candidate *c)
{
    if (c->change->fix.assumes)
        return ASSUMES;
    return c->change->fix.changes_rounding || c->version.difference > 0 ? ROUNDS_DIFFERENTLY : SAFE;
}

static bool has_marked_step(const search *s)
{
    return s->tuning->steps.count && LW_LAST(s->tuning->steps).is_marked;
}

static lw_candidate *fastest(const search *s, lw_candidate *candidates, uint32_t count,
                             caution most)
{
    lw_candidate *best = NULL;
    for (lw_candidate *c = candidates; c < candidates + count; c++)
        if (gain_of(s, c) >= LW_LEAST_GAIN && caution_of(c) <= most &&
            (!best || gain_of(s, c) > gain_of(s, best)))
            best = c;
    return best;
}

// Only the device's side has been compiled so far, and the patch has to build on both.
static lw_candidate *choose(const search *s, lw_candidate *candidates, uint32_t count, caution most)
{
    for (lw_candidate *c = NULL; (c = fastest(s, candidates, count, most));) {
        c->reason = c->change->fix.edits.count ? lw_check_host_side(s->tuner, &c->version) : NULL;
        if (!c->reason)
            return c;
        c->outcome = LW_ATTEMPT_REJECTED;
    }
    return NULL;
}

static void take_step(search *s, lw_candidate *c)
{
    lw_tuning_step step = {.fix = lw_fix_copy(s->arena, &c->change->fix),
                           .is_marked = caution_of(c) != SAFE || has_marked_step(s),
                           .shape = c->version.shape,
                           .needs_launch =
                               !c->host_follows &&
                               memcmp(&c->version.shape, &s->best.shape, sizeof s->best.shape) != 0,
                           .duration_ns = c->version.duration_ns,
                           .gain = gain_of(s, c),
                           .difference = c->version.difference};
    step.fix.changes_rounding |= c->version.difference != s->best.difference;
    for (uint32_t i = 0; i < c->change->defines.count; i++)
        LW_PUSH(s->arena, step.defines, lw_strdup(s->arena, c->change->defines.items[i]));
    LW_PUSH(s->arena, s->tuning->steps, step);
    LW_PUSH(s->tuner->arena, s->subjects, c->change->subject);
    s->best = c->version;
    lw_arena_adopt(s->tuner->arena, &c->arena);
}

static void record(const search *s, const lw_candidate *c)
{
    if (c->outcome != LW_ATTEMPT_STOPPED)
        LW_PUSH(s->arena, s->tuning->attempts,
                (lw_attempt){lw_strdup(s->arena, c->change->fix.kind),
                             lw_strdup(s->arena, c->change->fix.title), s->tuning->steps.count,
                             c->outcome, lw_strdup(s->arena, c->reason), gain_of(s, c)});
}

// Of the changes with one subject, only the best so far is worth another try. A safe one is not
// put aside for one that is marked.
static bool is_outdone(const search *s, const lw_candidate *c, const lw_candidate *all,
                       uint32_t count)
{
    for (const lw_candidate *other = all; other < all + count; other++)
        if (other->outcome == LW_ATTEMPT_TIMED &&
            lw_equal(other->change->subject, c->change->subject) &&
            caution_of(other) <= caution_of(c) &&
            (gain_of(s, other) > gain_of(s, c) ||
             (gain_of(s, other) == gain_of(s, c) && other < c)))
            return true;
    return false;
}

static void keep_for_later(search *s, const lw_candidate *candidates, uint32_t count)
{
    s->open = (lw_changes){0};
    for (const lw_candidate *c = candidates; c < candidates + count; c++) {
        bool is_promising = gain_of(s, c) >= PROMISING_GAIN;
        if (c->outcome != LW_ATTEMPT_TIMED || (is_promising && is_outdone(s, c, candidates, count)))
            continue;
        lw_changes *list = is_promising ? &s->open : &s->resting;
        LW_PUSH(s->tuner->arena, *list, *c->change);
    }
}

static bool fits(const search *s, const lw_change *change)
{
    return !lw_strings_contain(&s->subjects, change->subject) &&
           !lw_edits_overlap(&change->fix.edits, &s->best.edits);
}

// Returns whether it took a step.
static bool run_round(search *s, caution most)
{
    lw_candidate *candidates = LW_NEW(s->tuner->arena, lw_candidate, s->open.count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < s->open.count; i++)
        if (fits(s, &s->open.items[i]))
            candidates[count++].change = &s->open.items[i];
    lw_measure_candidates(s->tuner, &s->best, candidates, count);
    lw_candidate *chosen = NULL;
    for (caution level = SAFE; !chosen && level <= most; level++)
        chosen = choose(s, candidates, count, level);
    for (uint32_t i = 0; i < count; i++)
        record(s, &candidates[i]);
    keep_for_later(s, candidates, count);
    if (chosen)
        take_step(s, chosen);
    while (chosen && LW_LAST(s->tuning->steps).gain >= LARGE_GAIN && s->resting.count)
        LW_PUSH(s->tuner->arena, s->open, LW_POP(s->resting));
    for (uint32_t i = 0; i < count; i++)
        lw_arena_free(&candidates[i].arena);
    return chosen;
}

// The user's macros go first, since they can change what is worth trying.
void lw_search_changes(lw_tuner *t, lw_changes macros, lw_arena *arena, lw_tuning *tuning)
{
    lw_profile profile = t->profiled.profile;
    search s = {.tuner = t,
                .arena = arena,
                .tuning = tuning,
                .best = {.shape = tuning->shape,
                         .code = lw_hash_code(t->unit),
                         .duration_ns = tuning->duration_ns},
                .open = macros};
    if (macros.count && run_round(&s, SAFE) && !lw_profile_version(t, &s.best, &profile))
        return;
    lw_changes edits = {0};
    lw_propose_edits(t, &profile, &edits);
    for (uint32_t i = 0; i < edits.count; i++) {
        lw_changes *list = edits.items[i].is_hidden ? &s.resting : &s.open;
        LW_PUSH(t->arena, *list, edits.items[i]);
    }
    while (!lw_tuner_is_stopped(t) && run_round(&s, ASSUMES))
        continue;
}
