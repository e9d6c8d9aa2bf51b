// What a driver does with a program's fat binaries: picks the card's code, and places its
// variables.

#include "program/device.h"

#include "driver/binder.h"
#include "gpu/memory.h"
#include "gpu/occupancy.h"

lw_loader lw_device_loader(lw_device *d, lw_problem *problem)
{
    static const lw_arguments none;
    lw_session *s = d->session;
    uint32_t target = (uint32_t)s->card.architecture;
    return (lw_loader){.arena = problem->arena,
                       .run = s->run,
                       .job = s->job,
                       .workshop = s->workshop,
                       .arguments = &none,
                       .problem = problem,
                       .data = d,
                       .target = target,
                       .target_name = lw_format(problem->arena, "sm_%u", target),
                       .compiled = s->run->sources.count};
}

static void keep_architecture(lw_loader *l, lw_bytes bytes)
{
    lw_cubin cubin;
    if (lw_cubin_read(l->arena, bytes, &cubin, l->problem))
        l->found = cubin.architecture;
}

bool lw_choose_card(lw_device *d, lw_bytes fat_binary, lw_problem *problem)
{
    lw_session *s = d->session;
    lw_loader l = lw_device_loader(d, problem);
    if (s->card.name || !lw_settle_target(&l))
        return s->card.name;
    l.keep = keep_architecture;
    if (!l.target && fat_binary.size)
        lw_load_binary(&l, fat_binary, false);
    uint32_t architecture = l.target ? l.target : l.found ? l.found : LW_DEFAULT_ARCHITECTURE;
    if (problem->status != LW_OK)
        return false;
    s->card = s->run->card;
    if (!lw_architecture_of(architecture))
        return LW_FAIL(problem, LW_UNSUPPORTED,
                       "lanewise does not know sm_%u, which the program's code is for",
                       architecture);
    if (!s->card.name && lw_card_for(architecture, &s->card)) {
        lw_job_assume(s->job, lw_format(problem->arena,
                                        "sm_%u stands for the %s; --target names another card",
                                        architecture, s->card.title));
    } else if (!s->card.name) {
        lw_card_near(architecture, &s->card);
        lw_job_assume(s->job,
                      lw_format(problem->arena,
                                "lanewise has no card of sm_%u, so the device has the sizes and "
                                "speeds of the %s; `lanewise cards` says how to give the real ones",
                                architecture, s->card.title));
        s->card.name = lw_format(&s->job->arena, "sm_%u", architecture);
        s->card.title = lw_format(&s->job->arena, "%s as sm_%u", s->card.title, architecture);
    }
    s->run->card = s->card;
    return true;
}

static void keep_cubin(lw_loader *l, lw_bytes bytes)
{
    lw_device *d = l->data;
    lw_loaded_cubin *c = LW_NEW(&d->arena, lw_loaded_cubin, 1);
    c->module = d->modules;
    c->bytes = (lw_bytes){lw_copy(&d->arena, bytes.data, bytes.size + 1, 1), bytes.size};
    if (!lw_cubin_read(&d->arena, c->bytes, &c->cubin, l->problem))
        return;
    c->addresses = LW_NEW(&d->arena, uint64_t, c->cubin.variables.count);
    lw_allocation *places = LW_NEW(l->arena, lw_allocation, c->cubin.variables.count);
    for (uint32_t i = 0; i < c->cubin.variables.count; i++) {
        const lw_variable *v = &c->cubin.variables.items[i];
        c->addresses[i] = lw_device_allocate(d, v->size, LW_MEMORY_VARIABLE, 0,
                                             lw_format(&d->arena, "`%s`", v->name));
        if (!c->addresses[i]) {
            lw_problem_set(l->problem, LW_UNSUPPORTED, "there is no memory for the variable `%s`",
                           v->name);
            return;
        }
        places[i] = (lw_allocation){.address = c->addresses[i],
                                    .bytes = d->pages.bytes + (c->addresses[i] - d->host_base),
                                    .size = v->size};
    }
    lw_initialise_variables(&c->cubin, places);
    LW_PUSH(&d->arena, d->cubins, c);
    l->found++;
}

uint32_t lw_device_load(lw_device *d, lw_bytes fat_binary, lw_problem *problem)
{
    lw_loader l = lw_device_loader(d, problem);
    l.keep = keep_cubin;
    d->modules++;
    lw_load_binary(&l, fat_binary, false);
    // Code for the wrong card is the program's to hear of, as it would be from a driver.
    if (problem->status == LW_BAD_INPUT) {
        lw_job_fail(l.run, l.job, problem, NULL);
        problem->status = LW_OK;
    }
    return l.found ? d->modules : 0;
}

uint32_t lw_device_kernel(lw_device *d, uint64_t module, const char *symbol)
{
    for (uint32_t i = 0; i < d->cubins.count; i++) {
        lw_loaded_cubin *c = d->cubins.items[i];
        const lw_resources *resources =
            c->module == module ? lw_cubin_function(&c->cubin, symbol) : NULL;
        if (!resources)
            continue;
        lw_loaded_kernel *k = LW_NEW(&d->arena, lw_loaded_kernel, 1);
        *k = (lw_loaded_kernel){
            .home = c,
            .resources = resources,
            .name = lw_demangle(&d->arena, resources->symbol).name,
            .code = lw_key_add(lw_key_add_string((lw_key){0}, symbol), resources->code)};
        k->wanted = lw_kernel_is_wanted(&d->arena, d->session->run, d->session->job,
                                        &(lw_kernel){.name = k->name, .symbol = symbol});
        LW_PUSH(&d->arena, d->kernels, k);
        return d->kernels.count;
    }
    return 0;
}

uint32_t lw_resident_blocks(const lw_device *d, const lw_loaded_kernel *kernel, uint64_t threads,
                            uint64_t shared)
{
    const lw_resources *r = kernel->resources;
    lw_demand demand = {(uint32_t)LW_MIN(threads, INT32_MAX), r->registers,
                        r->shared + (uint32_t)LW_MIN(shared, INT32_MAX), r->barriers};
    return lw_occupancy_of(lw_architecture_of((uint32_t)d->session->card.architecture), demand)
        .blocks;
}

lw_bytes lw_describe_kernel(lw_arena *arena, const lw_device *d, const lw_loaded_kernel *kernel)
{
    const lw_resources *r = kernel->resources;
    const lw_cubin *cubin = &kernel->home->cubin;
    lw_kernel_facts *f = NULL;
    size_t size = sizeof *f + r->parameters.count * sizeof *f->parameters;
    f = lw_alloc(arena, size, 1);
    *f = (lw_kernel_facts){.registers = r->registers,
                           .shared = r->shared,
                           .constant = (uint32_t)cubin->user_bank.size,
                           .local = r->stack,
                           .bound = r->bound[0] * r->bound[1] * r->bound[2],
                           .most_threads = LW_LARGEST_BLOCK,
                           .architecture = cubin->architecture,
                           .ptx_architecture = cubin->ptx_architecture,
                           .parameter_count = r->parameters.count};
    while (f->most_threads && !lw_resident_blocks(d, kernel, f->most_threads, 0))
        f->most_threads -= LW_WARP_LANES;
    for (uint32_t i = 0; i < r->parameters.count; i++) {
        f->parameters[i].offset = r->parameters.items[i].offset;
        f->parameters[i].size = r->parameters.items[i].size;
    }
    return (lw_bytes){(const char *)f, size};
}

lw_stretch *lw_device_variable(lw_device *d, uint64_t module, const char *symbol)
{
    for (uint32_t i = 0; i < d->cubins.count; i++) {
        const lw_loaded_cubin *c = d->cubins.items[i];
        for (uint32_t k = 0; c->module == module && k < c->cubin.variables.count; k++)
            if (lw_equal(c->cubin.variables.items[k].symbol, symbol))
                return lw_device_find(d, c->addresses[k]);
    }
    return NULL;
}

void lw_device_reset(lw_device *d)
{
    for (uint32_t i = 0; i < d->kernels.count; i++)
        lw_arena_free(&d->kernels.items[i]->arena);
    while (d->stretches.count)
        lw_device_free(d, &LW_LAST(d->stretches));
    lw_device_close_heap(d);
    d->kernels.count = d->cubins.count = d->textures.count = 0;
}
