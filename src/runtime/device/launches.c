// Runs a program's launches. Every block is executed, unless a launch repeats an earlier one
// (repeats.h). The cycle model times the first launch of each kernel and shape, and for the
// program's events, those with other numbers as arguments. Later ones take that time in proportion
// to their instructions, and by how much of their data earlier launches have left in L2.

#include "runtime/device/device.h"

#include "base/integer.h"
#include "gpu/memory.h"
#include "launch/capture.h"
#include "toolchain/program.h"

#include <inttypes.h>
#include <string.h>

static const double NOTABLE_SPREAD = 1.1; // a ratio of most to fewest instructions worth a note

enum {
    MOST_TIMES = 32, // launches of one group that are modelled, since a step counter never repeats
};

typedef struct launch_state {
    lw_device *device;
    lw_session *session;
    lw_loaded_kernel *kernel;
    lw_problem *problem;
    lw_launch_request request;
    lw_device_state state;
    lw_launch launch;
    lw_launch_group *group;
    uint64_t values; // as in lw_launch_time
    bool measured, is_replayed;
    double modelled_ns; // the time that the cycle model gave this very launch, or 0
    lw_executed outcome;
} launch_state;

static bool is_untouched(const lw_variable *v, const uint8_t *bytes)
{
    for (uint64_t i = 0; i < v->size; i++)
        if (bytes[i] != (v->initial.size ? (uint8_t)v->initial.data[i] : 0))
            return false;
    return true;
}

static bool make_state(launch_state *l, lw_bytes payload)
{
    lw_arena *arena = l->problem->arena;
    const lw_loaded_cubin *owner = l->kernel->owner;
    const lw_parameters *parameters = &l->kernel->resources->parameters;
    lw_device_state *s = &l->state;
    size_t at = sizeof l->request;
    for (uint32_t i = 0; i < parameters->count && at <= payload.size;
         at += parameters->items[i++].size)
        LW_PUSH(arena, s->parameters, (lw_bytes){payload.data + at, parameters->items[i].size});
    if (at != payload.size)
        return LW_FAIL(l->problem, LW_BAD_INPUT, "the program sent a malformed launch");
    memcpy(&l->request, payload.data, sizeof l->request);
    memcpy(s->grid, l->request.grid, sizeof s->grid);
    memcpy(s->block, l->request.block, sizeof s->block);
    memcpy(s->cluster, l->request.cluster, sizeof s->cluster);
    s->shared = l->request.shared;
    s->cooperative = l->request.cooperative;
    s->stack_limit = (uint32_t)LW_MIN(l->request.stack_limit, LW_LARGEST_STACK);
    s->textures = l->device->textures;
    if (owner->cubin.uses_heap && !lw_device_open_heap(l->device, l->request.heap_limit))
        return LW_FAIL(l->problem, LW_UNSUPPORTED,
                       "there is no memory for the heap of %" PRIu64
                       " MiB that the program asks for",
                       l->request.heap_limit >> 20);
    lw_device_list_memory(arena, l->device, s);
    for (uint32_t i = 0; i < owner->cubin.variables.count; i++) {
        const lw_variable *v = &owner->cubin.variables.items[i];
        lw_placed_variable placed = {v->name, v->symbol,
                                     lw_find_allocation(s, owner->addresses[i], 0), false};
        if (placed.allocation != LW_NONE)
            LW_PUSH(arena, s->variables, placed);
    }
    static const lw_arguments none;
    l->launch = (lw_launch){
        .dynamic_shared = s->shared, .arguments = &none, .state = s, .runs_in_place = true};
    memcpy(l->launch.grid, s->grid, sizeof s->grid);
    memcpy(l->launch.block, s->block, sizeof s->block);
    memcpy(l->launch.cluster, s->cluster, sizeof s->cluster);
    return true;
}

static const lw_loaded_entry *find_entry(launch_state *l)
{
    lw_loaded_cubin *owner = l->kernel->owner;
    // The device runtime is NVIDIA's own code, which may not be disassembled.
    for (uint32_t i = 0; !owner->entries.count && i < owner->cubin.functions.count; i++) {
        const char *symbol = owner->cubin.functions.items[i].symbol;
        if (lw_starts_with(symbol, "__cudaCDP"))
            lw_problem_set(l->problem, LW_UNSUPPORTED, LW_NO_DEVICE_RUNTIME);
        else if (lw_starts_with(symbol, "cudaCG"))
            lw_problem_set(l->problem, LW_UNSUPPORTED,
                           "the kernel synchronises its grid through NVIDIA's device runtime, and "
                           "lanewise cannot run that");
        if (l->problem->status != LW_OK)
            return NULL;
    }
    if (!owner->entries.count)
        owner->entries = lw_list_entries(&l->device->arena, owner->loaded, owner->position,
                                         l->session->notes, l->problem);
    for (uint32_t i = 0; i < owner->entries.count; i++)
        if (lw_equal(owner->entries.items[i].symbol, l->kernel->resources->symbol))
            return &owner->entries.items[i];
    lw_problem_set(l->problem, LW_TOOL_FAILED, "nvdisasm printed no code for `%s`",
                   l->kernel->name);
    return NULL;
}

// The block's shape and its shared memory become constants in the module.
static bool lower(launch_state *l)
{
    lw_loaded_kernel *k = l->kernel;
    lw_launch_request shape = {.shared = l->request.shared, .cooperative = l->request.cooperative};
    memcpy(shape.block, l->request.block, sizeof shape.block);
    memcpy(shape.cluster, l->request.cluster, sizeof shape.cluster);
    if (k->unit && !memcmp(&shape, &k->lowered_for, sizeof shape))
        return true;
    const lw_loaded_entry *entry = find_entry(l);
    lw_lowering lowering = lw_lowering_for(&l->launch);
    lw_arena_free(&k->arena);
    k->lowered_for = shape;
    k->unit = entry ? lw_lower(&k->arena, entry, &lowering, l->session->notes, l->problem) : NULL;
    return k->unit;
}

static uint64_t hash_values(const lw_device_state *state)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < state->parameters.count; i++) {
        lw_bytes parameter = state->parameters.items[i];
        for (size_t at = 0; at < parameter.size; at += sizeof(uint64_t)) {
            uint64_t word = 0;
            memcpy(&word, parameter.data + at, LW_MIN(parameter.size - at, sizeof word));
            bool is_pointer = lw_find_allocation(state, word, 0) != LW_NONE;
            hash = lw_scramble(hash + 1) ^ (is_pointer ? 0 : word);
        }
    }
    return hash;
}

static const lw_launch_time *time_with_same_values(const launch_state *l)
{
    for (uint32_t i = 0; i < l->group->times.count; i++)
        if (l->group->times.items[i].values == l->values)
            return &l->group->times.items[i];
    return NULL;
}

static void find_group(launch_state *l)
{
    lw_session *s = l->session;
    struct {
        lw_key code;
        lw_launch_request request;
    } key = {l->kernel->code, l->request};
    key.request.timed = key.request.paused = false;
    key.request.purpose = LW_FOR_RESULTS;
    key.request.heap_limit = key.request.stack_limit = 0;
    uint32_t id = lw_map_intern(&s->group_ids, &key, sizeof key, s->groups.count);
    if (id == s->groups.count)
        LW_PUSH(s->group_ids.arena, s->groups,
                (lw_launch_group){.profile = LW_NONE, .fewest = UINT64_MAX});
    l->group = &s->groups.items[id];
    l->values = hash_values(&l->state);
}

// As in Nsight Compute, --launch-skip and --launch-count count only the launches that --kernel
// matches.
static bool is_measured(const launch_state *l)
{
    lw_session *s = l->session;
    const lw_cuda_program *o = s->program;
    if (l->request.purpose == LW_FOR_TRIAL)
        return false;
    if (!l->kernel->wanted && !lw_strings_contain(&s->unmatched_kernels, l->kernel->name))
        LW_PUSH(&s->result->arena, s->unmatched_kernels,
                lw_strdup(&s->result->arena, l->kernel->name));
    if (!l->kernel->wanted || l->request.paused)
        return false;
    s->matched++;
    return s->matched > o->launch_skip &&
           (!o->launch_count || s->matched - o->launch_skip <= o->launch_count);
}

static void keep_time(launch_state *l, const lw_profile *profile)
{
    const lw_estimates *e = &profile->estimates;
    lw_launch_time time = {.values = l->values};
    if (e->card) {
        double ns_per_cycle = 1000 / e->clock_mhz,
               instructions = (double)LW_MAX(profile->counts.of[LW_COUNT_WARP_INSTRUCTIONS], 1);
        l->modelled_ns = e->duration_ns;
        time.fixed_ns = e->again.launch_cycles * ns_per_cycle;
        time.cold_ns_per_instruction = e->again.cold_cycles * ns_per_cycle / instructions;
        time.warm_ns_per_instruction = e->again.warm_cycles * ns_per_cycle / instructions;
    } else if (l->request.timed) {
        lw_note_assumption(
            l->session->notes,
            lw_format(l->problem->arena,
                      "`%s` could not be timed, so the program's events count no time for it",
                      l->kernel->name));
    }
    LW_PUSH(l->session->group_ids.arena, l->group->times, time);
}

static void keep_profile(launch_state *l, lw_profiled *profiled)
{
    lw_job_result *result = l->session->result;
    lw_profile *profile = &profiled->profile;
    l->group->blocks_race = profiled->blocks_race;
    l->group->profile = result->profiles.count;
    profile->first_launch = l->session->run.launches;
    LW_PUSH(&result->arena, result->profiles, *profile);
}

static bool run_with_profile(launch_state *l, lw_profile_settings settings, bool shown,
                             bool for_events)
{
    lw_session *s = l->session;
    bool hides_time = settings.counts_only;
    settings.counts_only &= !for_events;
    settings.no_advice |= !shown || hides_time;
    settings.sweep &= shown && !hides_time;
    lw_profiled profiled;
    bool good = lw_profile_kernel(&s->result->arena, l->kernel->unit, &l->launch, &s->card,
                                  &settings, &profiled, l->problem);
    l->outcome = profiled.executed;
    for (uint32_t i = 0; i < profiled.findings.count; i++)
        LW_PUSH(&s->result->arena, s->result->findings, profiled.findings.items[i]);
    if (!good)
        return false;
    if (!settings.counts_only)
        keep_time(l, &profiled.profile);
    if (shown)
        keep_profile(l, &profiled);
    if (shown && hides_time)
        LW_LAST(s->result->profiles).estimates = (lw_estimates){0};
    return true;
}

// Runs the kernel, with the cycle model if the report or the program's events need a time. Events
// need one even when the options leave timing out of the report.
static bool run_for_results(launch_state *l)
{
    lw_session *s = l->session;
    lw_profile_settings settings = s->program->settings;
    bool shown = l->measured && l->group->profile == LW_NONE,
         is_new = !time_with_same_values(l) && l->group->times.count < MOST_TIMES,
         for_events = l->request.timed && (is_new || shown);
    // A group whose profile is of a benchmark has no time to scale yet.
    for_events |= l->measured && !shown && !settings.counts_only && !l->group->times.count;
    settings.exact = true;
    settings.checks = shown ? settings.checks : LW_CHECK_NO_BLOCKS;
    settings.threads = l->group->blocks_race ? 1 : settings.threads;
    settings.history = &l->device->l2;
    // What the heap holds is not among a launch's spans of memory.
    lw_repeats *repeats = &l->device->repeats;
    lw_repeat *repeat = l->kernel->owner->cubin.uses_heap
                            ? NULL
                            : lw_find_repeat(repeats, l->kernel->code, &l->state);
    bool is_profiled = shown || for_events;
    const lw_executed *earlier =
        repeat && !is_profiled ? lw_replay_launch(repeats, repeat, &l->state) : NULL;
    if (earlier) {
        l->outcome = *earlier;
        l->is_replayed = true;
        return true;
    }
    bool good = is_profiled ? run_with_profile(l, settings, shown, for_events)
                            : lw_run_kernel(l->kernel->unit, &l->launch, &settings, &l->outcome,
                                            l->problem);
    if (good && repeat)
        lw_record_launch(repeats, repeat, &l->state, &l->outcome,
                         l->kernel->unit->module->insns.count, settings.memory / 8);
    return good;
}

// A launch that is only for its time is modelled anew, from cold and on a sample of its blocks. It
// has a profile only if it is the first measured launch of its group.
static bool run_for_time(launch_state *l)
{
    lw_session *s = l->session;
    lw_profile_settings settings = s->program->settings;
    bool shown = l->measured && l->group->profile == LW_NONE;
    settings.counts_only = false;
    settings.checks = shown ? settings.checks : LW_CHECK_NO_BLOCKS;
    settings.no_advice |= !shown;
    settings.sweep &= shown;
    if (!shown && !lw_time_kernel(l->kernel->unit, &l->launch, &s->card, &settings, &l->modelled_ns,
                                  l->problem))
        return false;
    if (l->modelled_ns > 0)
        return true;
    lw_profiled profiled;
    bool good = lw_profile_kernel(shown ? &s->result->arena : l->problem->arena, l->kernel->unit,
                                  &l->launch, &s->card, &settings, &profiled, l->problem);
    l->outcome = profiled.executed;
    l->modelled_ns = good ? profiled.profile.estimates.duration_ns : 0;
    if (good && shown)
        keep_profile(l, &profiled);
    return good;
}

static bool run_and_capture(launch_state *l)
{
    lw_arena *arena = l->problem->arena;
    lw_session *s = l->session;
    if (!l->measured || !s->program->capture || s->run.captured)
        return l->request.purpose == LW_FOR_RESULTS ? run_for_results(l) : run_for_time(l);
    lw_capture c = {.folder = s->program->capture,
                    .name = l->kernel->name,
                    .symbol = l->kernel->resources->symbol,
                    .card = lw_card_named(s->card.name, &(lw_card){0}) ? s->card.name : NULL,
                    .state = l->state};
    if (!lw_begin_capture(arena, &c, l->kernel->owner->bytes, l->problem))
        return false;
    for (uint32_t i = 0; i < c.state.variables.count; i++) {
        lw_placed_variable *p = &c.state.variables.items[i];
        const lw_variable *v = l->kernel->owner->cubin.variables.items;
        while (v->symbol != p->symbol)
            v++;
        p->untouched = is_untouched(v, c.state.memory.items[p->allocation].bytes);
    }
    bool ran = run_for_results(l);
    lw_problem unsaved = {.arena = arena};
    if (lw_end_capture(arena, &c, ran, &unsaved))
        s->run.captured = c.folder;
    else
        lw_session_fail(l->session, &unsaved);
    return ran;
}

static double time_of(const launch_state *l, uint64_t instructions)
{
    if (l->modelled_ns > 0 || !l->group->times.count)
        return l->modelled_ns;
    const lw_launch_time *same = time_with_same_values(l),
                         *t = same ? same : &LW_LAST(l->group->times);
    lw_warmth warmth = lw_inherited_warmth(&l->device->l2, &l->session->card,
                                           l->kernel->unit->module, &l->outcome);
    return t->fixed_ns +
           (double)instructions * ((1 - warmth.resident) * t->cold_ns_per_instruction +
                                   warmth.resident * t->warm_ns_per_instruction);
}

// Adds a measured launch to the totals of its group. Returns the launch's time in nanoseconds.
static double add_to_totals(launch_state *l)
{
    lw_launch_group *g = l->group;
    lw_counts counts = {0};
    for (uint32_t i = 0; i < l->kernel->unit->module->insns.count; i++)
        lw_counts_add(&counts, &l->outcome.counts[i]);
    uint64_t instructions = counts.of[LW_COUNT_WARP_INSTRUCTIONS];
    double ns = time_of(l, instructions);
    lw_remember_launch(&l->device->arena, &l->device->l2, &l->session->card,
                       l->kernel->unit->module, &l->outcome);
    if (!l->measured)
        return ns;
    lw_profile *p = &l->session->result->profiles.items[g->profile];
    p->total.launches++;
    p->total.duration_ns += p->estimates.card ? ns : 0;
    lw_counts_add(&p->total.counts, &counts);
    g->fewest = LW_MIN(g->fewest, instructions);
    g->most = LW_MAX(g->most, instructions);
    l->session->run.measured++;
    return ns;
}

// Adds a launch that was only timed to the totals, with the counts of any blocks that ran.
static double add_timed_launch(launch_state *l)
{
    if (!l->measured)
        return l->modelled_ns;
    lw_profile *p = &l->session->result->profiles.items[l->group->profile];
    p->total.launches++;
    p->total.duration_ns += l->modelled_ns;
    for (uint32_t i = 0; l->outcome.counts && i < l->kernel->unit->module->insns.count; i++)
        lw_counts_add(&p->total.counts, &l->outcome.counts[i]);
    l->session->run.measured++;
    return l->modelled_ns;
}

lw_bytes lw_device_launch(lw_device *d, lw_loaded_kernel *kernel, lw_bytes request,
                          lw_message *answer, lw_problem *problem)
{
    static const lw_launch_status statuses[] = {[LW_BAD_ADDRESS] = LW_ILLEGAL_ADDRESS,
                                                [LW_MISALIGNED] = LW_MISALIGNED_ADDRESS,
                                                [LW_WRONG_SPACE] = LW_INVALID_ADDRESS_SPACE,
                                                [LW_ASSERTION] = LW_ASSERTED,
                                                [LW_TRAP] = LW_LAUNCH_FAILURE};
    lw_session *s = d->session;
    launch_state l = {.device = d, .session = s, .kernel = kernel, .problem = problem};
    if (!make_state(&l, request) || !lower(&l)) {
        s->must_stop = true;
        return (lw_bytes){0};
    }
    find_group(&l);
    l.measured = is_measured(&l);
    double ns = 0;
    if (run_and_capture(&l))
        ns = l.request.purpose == LW_FOR_RESULTS ? add_to_totals(&l) : add_timed_launch(&l);
    if (!l.is_replayed)
        lw_forget_hashes(&d->repeats);
    answer->values[1] = (uint64_t)LW_MIN(ns * 1000, 0x1p63);
    uint64_t number = s->run.launches;
    s->run.launches += l.request.purpose != LW_FOR_TRIAL;
    if (problem->status != LW_OK)
        problem->message =
            lw_format(problem->arena, "%s\nin launch %" PRIu64 " of the program, of `%s`",
                      problem->message, number, kernel->name);
    answer->values[0] = problem->status == LW_BAD_INPUT ? statuses[l.outcome.fault.kind] : LW_RAN;
    if (answer->values[0] != LW_RAN) {
        lw_session_fail(s, problem);
        problem->status = LW_OK;
    }
    lw_text output = {.arena = problem->arena};
    answer->values[2] = l.outcome.printed.size;
    answer->values[3] = d->heap.bytes != NULL;
    lw_text_add(&output, l.outcome.printed.size ? l.outcome.printed.data : "",
                l.outcome.printed.size);
    lw_text_put(&output, l.outcome.fault.assertion_text ? l.outcome.fault.assertion_text : "");
    return lw_text_bytes(&output);
}

void lw_finish_launches(lw_session *s)
{
    lw_job_result *result = s->result;
    for (uint32_t i = 0; i < s->groups.count; i++) {
        const lw_launch_group *g = &s->groups.items[i];
        lw_profile *p = g->profile == LW_NONE ? NULL : &result->profiles.items[g->profile];
        if (p && p->estimates.card && (double)g->most > NOTABLE_SPREAD * (double)g->fewest)
            LW_PUSH(
                &result->arena, p->assumptions,
                lw_format(&result->arena,
                          "launches of this shape ran from %s to %s warp instructions, and their "
                          "times may be scaled from another's; model another with --launch-skip N",
                          lw_grouped(&result->arena, g->fewest),
                          lw_grouped(&result->arena, g->most)));
    }
    lw_sort_launches(&result->profiles);
    result->analysed = result->profiles.count;
}
