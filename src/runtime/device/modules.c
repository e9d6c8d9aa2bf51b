// Does what a driver does with a program's modules: picks the code for the card, and allocates
// its variables.

#include "runtime/device/device.h"

#include "gpu/memory.h"
#include "gpu/occupancy.h"
#include "gpu/target.h"
#include "input/cuda_target.h"
#include "input/kernel_names.h"
#include "launch/binder.h"

#include <string.h>

static const lw_language *language_of(lw_bytes code)
{
    if (lw_is_cubin(code))
        return lw_language_named("cubin");
    return lw_language_named(memchr(code.data, 0, code.size) ? "fat-binary" : "ptx");
}

// What is loaded keeps a copy of the code. `path` is the file that it was read from, or NULL.
static lw_loaded *load(lw_arena *arena, lw_session *s, lw_bytes code, const char *path,
                       lw_problem *problem)
{
    lw_input *input = lw_copy(arena, &s->input, 1, sizeof *input);
    input->contents = (lw_bytes){lw_strndup(arena, code.data, code.size), code.size};
    input->code_path = lw_strdup(arena, path);
    // Bare code is most often compiled as the program runs, whatever the age of the program.
    const lw_language *language = language_of(code);
    input->was_just_built |= !lw_language_is(language, "fat-binary");
    return lw_load(arena, s->compilers, input, language, s->notes, problem);
}

// The architecture that the user named, or else the one that the program was compiled for.
static uint32_t find_architecture(lw_session *s, lw_bytes fat_binary, lw_problem *problem)
{
    lw_cuda_target target;
    if (!lw_find_cuda_target(problem->arena, &s->input, &target, problem) || target.number)
        return target.number;
    const lw_loaded *loaded =
        fat_binary.size ? load(problem->arena, s, fat_binary, NULL, problem) : NULL;
    return loaded && loaded->modules.count ? LW_LAST(loaded->modules).cubin->architecture
                                           : LW_DEFAULT_ARCHITECTURE;
}

bool lw_choose_card(lw_device *d, lw_bytes fat_binary, lw_problem *problem)
{
    lw_session *s = d->session;
    if (s->card.name)
        return true;
    uint32_t architecture = find_architecture(s, fat_binary, problem);
    if (problem->status != LW_OK)
        return false;
    if (s->program->card)
        s->card = *s->program->card;
    if (!lw_architecture_of(architecture))
        return LW_FAIL(problem, LW_UNSUPPORTED,
                       "lanewise does not know sm_%u, which the program's code is for",
                       architecture);
    if (!s->card.name && lw_card_for(architecture, &s->card)) {
        lw_note_assumption(s->notes,
                           lw_format(problem->arena,
                                     "sm_%u is modelled as the %s; name another card with --target",
                                     architecture, s->card.title));
    } else if (!s->card.name) {
        lw_card_near(architecture, &s->card);
        lw_note_assumption(
            s->notes, lw_format(problem->arena,
                                "lanewise has no card of sm_%u, so the device has the sizes and "
                                "speeds of the %s; to give the real ones, see `lanewise cards`",
                                architecture, s->card.title));
        s->card.name = lw_format(&s->result->arena, "sm_%u", architecture);
        s->card.title = lw_format(&s->result->arena, "%s as sm_%u", s->card.title, architecture);
    }
    s->input.target = lw_format(&s->result->arena, "sm_%g", s->card.architecture);
    return true;
}

static bool add_cubin(lw_device *d, lw_loaded *loaded, uint32_t position, lw_problem *problem)
{
    const lw_loaded_module *module = &loaded->modules.items[position];
    lw_loaded_cubin *c = LW_NEW(&d->arena, lw_loaded_cubin, 1);
    *c = (lw_loaded_cubin){.module = d->modules,
                           .loaded = loaded,
                           .position = position,
                           .bytes = module->bytes,
                           .cubin = *module->cubin};
    c->addresses = LW_NEW(&d->arena, uint64_t, c->cubin.variables.count);
    lw_allocation *places = LW_NEW(problem->arena, lw_allocation, c->cubin.variables.count);
    for (uint32_t i = 0; i < c->cubin.variables.count; i++) {
        const lw_variable *v = &c->cubin.variables.items[i];
        c->addresses[i] = lw_device_allocate(d, v->size, LW_MEMORY_VARIABLE, 0,
                                             lw_format(&d->arena, "`%s`", v->name));
        if (!c->addresses[i])
            return LW_FAIL(problem, LW_UNSUPPORTED, "there is no memory for the variable `%s`",
                           v->name);
        places[i] = (lw_allocation){.address = c->addresses[i],
                                    .bytes = d->pages.bytes + (c->addresses[i] - d->host_base),
                                    .size = v->size};
    }
    lw_initialise_variables(&c->cubin, places);
    LW_PUSH(&d->arena, d->cubins, c);
    return true;
}

uint32_t lw_device_load(lw_device *d, lw_code_form form, lw_bytes code, lw_problem *problem)
{
    const char *path = form == LW_CODE_PATH ? code.data : NULL;
    if (path && !lw_file_read(problem->arena, path, &code, problem))
        return 0;
    lw_loaded *loaded = load(&d->arena, d->session, code, path, problem);
    uint32_t added = 0;
    d->modules++;
    while (added < loaded->modules.count && add_cubin(d, loaded, added, problem))
        added++;
    // As with a real driver, code for the wrong card gives the program an error and does not end
    // it.
    if (problem->status == LW_BAD_INPUT) {
        lw_session_fail(d->session, problem);
        problem->status = LW_OK;
    }
    return added ? d->modules : 0;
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
            .owner = c,
            .resources = resources,
            .name = lw_demangle(&d->arena, resources->symbol).name,
            .code = lw_key_add(lw_key_add_string((lw_key){0}, symbol), resources->code)};
        const char *pattern = d->session->program->kernel;
        k->wanted = !pattern || lw_kernel_matches(&d->arena, pattern, k->name, symbol);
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
    const lw_cubin *cubin = &kernel->owner->cubin;
    lw_kernel_attributes *f = NULL;
    size_t size = sizeof *f + r->parameters.count * sizeof *f->parameters;
    f = lw_alloc(arena, size, 1);
    *f = (lw_kernel_attributes){.registers = r->registers,
                                .shared = r->shared,
                                .constant = (uint32_t)cubin->user_bank.size,
                                .local = r->stack,
                                .bound = r->bound[0] * r->bound[1] * r->bound[2],
                                .most_threads = LW_LARGEST_BLOCK,
                                .cluster = {r->cluster[0], r->cluster[1], r->cluster[2]},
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

lw_device_allocation *lw_device_variable(lw_device *d, uint64_t module, const char *symbol)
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
    while (d->allocations.count)
        lw_device_free(d, &LW_LAST(d->allocations));
    lw_device_close_heap(d);
    lw_forget_repeats(&d->repeats);
    d->kernels.count = d->cubins.count = d->textures.count = 0;
}
