// A program's launches. Every block of each runs. The first of a kernel and shape is also modelled,
// and the rest take its time in proportion to their instructions.

#include "program/device.h"

#include "driver/capture.h"
#include "driver/launch.h"
#include "gpu/memory.h"
#include "report/estimates.h"
#include "toolchain/program.h"

#include <inttypes.h>
#include <string.h>

static const double UNLIKE = 1.1; // the most instructions of a group's launches, over the fewest

typedef struct launch {
    lw_device *device;
    lw_session *session;
    lw_loaded_kernel *kernel;
    lw_problem *problem;
    lw_launch_order order;
    lw_setup setup;
    lw_launch_group *group;
    bool measured;
    lw_executed outcome;
} launch;

static bool is_untouched(const lw_variable *v, const uint8_t *bytes)
{
    for (uint64_t i = 0; i < v->size; i++)
        if (bytes[i] != (v->initial.size ? (uint8_t)v->initial.data[i] : 0))
            return false;
    return true;
}

static bool make_setup(launch *l, lw_bytes payload)
{
    lw_arena *arena = l->problem->arena;
    const lw_loaded_cubin *home = l->kernel->home;
    const lw_parameters *parameters = &l->kernel->resources->parameters;
    lw_setup *s = &l->setup;
    size_t at = sizeof l->order;
    for (uint32_t i = 0; i < parameters->count && at <= payload.size;
         at += parameters->items[i++].size)
        LW_PUSH(arena, s->parameters, (lw_bytes){payload.data + at, parameters->items[i].size});
    if (at != payload.size)
        return LW_FAIL(l->problem, LW_BAD_INPUT, "the program sent a launch that is damaged");
    memcpy(&l->order, payload.data, sizeof l->order);
    memcpy(s->grid, l->order.grid, sizeof s->grid);
    memcpy(s->block, l->order.block, sizeof s->block);
    s->shared = l->order.shared;
    s->cooperative = l->order.cooperative;
    s->stack_limit = (uint32_t)LW_MIN(l->order.stack_limit, LW_LARGEST_STACK);
    s->textures = l->device->textures;
    if (home->cubin.uses_heap && !lw_device_open_heap(l->device, l->order.heap_limit))
        return LW_FAIL(l->problem, LW_UNSUPPORTED,
                       "there is no memory for the heap of %" PRIu64
                       " MiB that the program asks for",
                       l->order.heap_limit >> 20);
    lw_device_list_memory(arena, l->device, s);
    for (uint32_t i = 0; i < home->cubin.variables.count; i++) {
        const lw_variable *v = &home->cubin.variables.items[i];
        lw_placed placed = {v->name, v->symbol, lw_setup_find(s, home->addresses[i], 0), false};
        if (placed.allocation != LW_NONE)
            LW_PUSH(arena, s->variables, placed);
    }
    return true;
}

static const lw_section *find_section(launch *l, lw_loader *loader)
{
    lw_loaded_cubin *home = l->kernel->home;
    lw_listing listing;
    // The device runtime is NVIDIA's own code, which may not be disassembled.
    for (uint32_t i = 0; !home->listing && i < home->cubin.functions.count; i++) {
        if (lw_starts_with(home->cubin.functions.items[i].symbol, "__cudaCDP")) {
            lw_problem_set(l->problem, LW_UNSUPPORTED, LW_NO_DEVICE_RUNTIME);
            return NULL;
        }
    }
    if (!home->listing && lw_list_cubin(loader, &l->device->arena, home->bytes, NULL, &listing))
        home->listing = lw_copy(&l->device->arena, &listing, 1, sizeof listing);
    for (uint32_t i = 0; home->listing && i < home->listing->sections.count; i++)
        if (lw_equal(home->listing->sections.items[i].symbol, l->kernel->resources->symbol))
            return &home->listing->sections.items[i];
    lw_problem_set(l->problem, LW_TOOL_FAILED, "nvdisasm printed no code for `%s`",
                   l->kernel->name);
    return NULL;
}

// The block's shape and its shared memory become constants in the module.
static bool lower(launch *l)
{
    lw_loaded_kernel *k = l->kernel;
    lw_launch_order shape = {.shared = l->order.shared, .cooperative = l->order.cooperative};
    memcpy(shape.block, l->order.block, sizeof shape.block);
    if (k->files.unit && !memcmp(&shape, &k->lowered_for, sizeof shape))
        return true;
    lw_loader loader = lw_device_loader(l->device, l->problem);
    loader.setup = &l->setup;
    loader.dynamic_shared = l->setup.shared;
    const lw_section *section = find_section(l, &loader);
    lw_arena_free(&k->arena);
    k->lowered_for = shape;
    k->files = (lw_unit_files){.arena = &k->arena, .run = loader.run, .job = loader.job};
    if (section)
        k->files.unit = lw_load_kernel(&loader, &k->arena, k->home->listing, section,
                                       &k->home->cubin, k->home->cubin.architecture);
    if (k->files.unit)
        lw_find_unit_files(&k->files);
    return k->files.unit;
}

static void find_group(launch *l)
{
    lw_session *s = l->session;
    struct {
        lw_key code;
        lw_launch_order order;
    } key = {l->kernel->code, l->order};
    key.order.timed = key.order.paused = false;
    key.order.heap_limit = key.order.stack_limit = 0;
    uint32_t id = lw_map_intern(&s->group_ids, &key, sizeof key, s->groups.count);
    if (id == s->groups.count)
        LW_PUSH(s->group_ids.arena, s->groups,
                (lw_launch_group){.profile = LW_NONE, .fewest = UINT64_MAX});
    l->group = &s->groups.items[id];
}

// As in Nsight Compute, only the launches that match are counted off.
static bool is_measured(const launch *l)
{
    lw_session *s = l->session;
    const lw_options *o = &s->run->options;
    if (!l->kernel->wanted && !lw_strings_contain(&s->others, l->kernel->name))
        LW_PUSH(&s->job->arena, s->others, lw_strdup(&s->job->arena, l->kernel->name));
    if (!l->kernel->wanted || l->order.paused)
        return false;
    s->matched++;
    return s->matched > o->launch_skip &&
           (!o->launch_count || s->matched - o->launch_skip <= o->launch_count);
}

static void keep_model(launch *l, lw_profile *profile, bool shown)
{
    lw_job *job = l->session->job;
    const lw_estimates *e = &profile->estimates;
    l->group->modelled = true;
    if (e->card) {
        l->group->fixed_ns = e->launch_cycles * 1000 / e->clock_mhz;
        l->group->ns_per_instruction =
            (e->duration_ns - l->group->fixed_ns) /
            (double)LW_MAX(profile->counts.of[LW_COUNT_WARP_INSTRUCTIONS], 1);
    } else if (l->order.timed) {
        lw_job_assume(job,
                      lw_format(l->problem->arena,
                                "`%s` could not be modelled, so the events took it to need no time",
                                l->kernel->name));
    }
    if (!shown)
        return;
    l->group->profile = job->profiles.count;
    profile->first_launch = l->session->run->report->program.launches;
    LW_PUSH(&job->arena, job->profiles, *profile);
}

// The events' times come from the model, whatever the report leaves out.
static bool run(launch *l)
{
    const lw_unit_files *files = &l->kernel->files;
    lw_options options = l->session->run->options;
    bool shown = l->measured && l->group->profile == LW_NONE,
         for_events = l->order.timed && (!l->group->modelled || shown),
         hides_time = options.counts_only;
    memcpy(options.grid, l->setup.grid, sizeof options.grid);
    memcpy(options.block, l->setup.block, sizeof options.block);
    options.exact = true;
    options.counts_only &= !for_events;
    options.no_advice |= !shown || hides_time;
    options.sweep &= shown && !hides_time;
    lw_binder b = lw_begin_launch(files, files->unit->module->entries.items, &options, l->problem);
    b.setup = &l->setup;
    lw_profile profile;
    bool models = shown || for_events,
         good = lw_bind_kernel(&b) && (models ? lw_measure_launch(&b, files, &l->outcome, &profile)
                                              : lw_run_launch(&b, files, &l->outcome));
    if (good && models) {
        keep_model(l, &profile, shown);
        l->group->modelled = !options.counts_only;
    }
    if (good && shown && hides_time)
        LW_LAST(files->job->profiles).estimates = (lw_estimates){0};
    lw_free_buffers(&b);
    return good;
}

static bool run_and_capture(launch *l)
{
    lw_arena *arena = l->problem->arena;
    lw_run *whole = l->session->run;
    if (!l->measured || !whole->options.capture || whole->report->program.captured)
        return run(l);
    lw_capture c = {whole->options.capture,
                    l->kernel->name,
                    l->kernel->resources->symbol,
                    lw_card_named(l->session->card.name, &(lw_card){0}) ? l->session->card.name
                                                                        : NULL,
                    l->setup,
                    NULL};
    if (!lw_begin_capture(arena, &c, l->kernel->home->bytes, l->problem))
        return false;
    for (uint32_t i = 0; i < c.setup.variables.count; i++) {
        lw_placed *p = &c.setup.variables.items[i];
        const lw_variable *v = l->kernel->home->cubin.variables.items;
        while (v->symbol != p->symbol)
            v++;
        p->untouched = is_untouched(v, c.setup.memory.items[p->allocation].bytes);
    }
    bool ran = run(l);
    lw_problem unsaved = {.arena = arena};
    if (lw_end_capture(arena, &c, ran, &unsaved))
        whole->report->program.captured = lw_strdup(&whole->report->arena, c.folder);
    else
        lw_job_fail(whole, l->session->job, &unsaved, NULL);
    return ran;
}

// Returns how long it took.
static double add_up(launch *l)
{
    lw_launch_group *g = l->group;
    lw_counts counts = {0};
    for (uint32_t i = 0; i < l->kernel->files.unit->module->insns.count; i++)
        lw_counts_add(&counts, &l->outcome.counts[i]);
    uint64_t instructions = counts.of[LW_COUNT_WARP_INSTRUCTIONS];
    double ns = g->fixed_ns + g->ns_per_instruction * (double)instructions;
    if (!l->measured)
        return ns;
    lw_profile *p = &l->session->job->profiles.items[g->profile];
    p->total.launches++;
    p->total.duration_ns += p->estimates.card ? ns : 0;
    lw_counts_add(&p->total.counts, &counts);
    g->fewest = LW_MIN(g->fewest, instructions);
    g->most = LW_MAX(g->most, instructions);
    l->session->run->report->program.measured++;
    return ns;
}

lw_bytes lw_device_launch(lw_device *d, lw_loaded_kernel *kernel, lw_bytes order,
                          lw_message *answer, lw_problem *problem)
{
    static const lw_launch_ending verdicts[] = {[LW_BAD_ADDRESS] = LW_ILLEGAL_ADDRESS,
                                                [LW_MISALIGNED] = LW_MISALIGNED_ADDRESS,
                                                [LW_WRONG_SPACE] = LW_INVALID_ADDRESS_SPACE,
                                                [LW_ASSERTION] = LW_ASSERTED,
                                                [LW_TRAP] = LW_LAUNCH_FAILURE};
    lw_session *s = d->session;
    launch l = {.device = d, .session = s, .kernel = kernel, .problem = problem};
    if (!make_setup(&l, order) || !lower(&l)) {
        s->stops = true;
        return (lw_bytes){0};
    }
    find_group(&l);
    l.measured = is_measured(&l);
    double ns = run_and_capture(&l) ? add_up(&l) : 0;
    answer->values[1] = (uint64_t)LW_MIN(ns * 1000, 0x1p63);
    uint64_t number = s->run->report->program.launches++;
    if (problem->status != LW_OK)
        problem->message =
            lw_format(problem->arena, "%s\nin launch %" PRIu64 " of the program, of `%s`",
                      problem->message, number, kernel->name);
    answer->values[0] = problem->status == LW_BAD_INPUT ? verdicts[l.outcome.fault.kind] : LW_RAN;
    if (answer->values[0] != LW_RAN) {
        lw_job_fail(s->run, s->job, problem, NULL);
        problem->status = LW_OK;
    }
    lw_text said = {.arena = problem->arena};
    answer->values[2] = l.outcome.printed.size;
    answer->values[3] = d->heap.bytes != NULL;
    lw_text_add(&said, l.outcome.printed.size ? l.outcome.printed.data : "",
                l.outcome.printed.size);
    lw_text_put(&said, l.outcome.fault.complaint ? l.outcome.fault.complaint : "");
    return lw_text_bytes(&said);
}

void lw_sum_up_launches(lw_session *s)
{
    lw_job *job = s->job;
    for (uint32_t i = 0; i < s->groups.count; i++) {
        const lw_launch_group *g = &s->groups.items[i];
        lw_profile *p = g->profile == LW_NONE ? NULL : &job->profiles.items[g->profile];
        if (p && p->estimates.card && (double)g->most > UNLIKE * (double)g->fewest)
            LW_PUSH(
                &job->arena, p->assumptions,
                lw_format(
                    &job->arena,
                    "launches of this shape ran from %s to %s warp instructions, and each was "
                    "given the first's time in that proportion; --launch-skip has another modelled",
                    lw_grouped(&job->arena, g->fewest), lw_grouped(&job->arena, g->most)));
    }
    lw_sort_launches(&job->profiles);
    job->analysed = job->profiles.count;
}
