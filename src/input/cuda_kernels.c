// Lowers one kernel of a cubin or a listing: what its parameters are called and hold, and what it
// takes of an SM.

#include "input/cuda.h"

#include "base/element.h"
#include "gpu/occupancy.h"
#include "input/numba.h"
#include "input/typedefs.h"
#include "source/declarations.h"

#include <string.h>

typedef struct lowerer {
    const lw_loader *loader;
    const lw_cuda_module *module;
    const lw_lowering *lowering;
    const char *path; // where the kernel is in the source, or NULL
    uint32_t line;
    lw_source_launch launch; // what the source proves; all zeros if it has no launch
} lowerer;

// Makes the parameter a constant, if --arg gives it a value.
static void give_value(const lowerer *k, lw_parameter *p, uint32_t position)
{
    const lw_loader *l = k->loader;
    lw_arena *arena = l->arena;
    const lw_argument *argument = lw_argument_for(k->lowering->arguments, p->name, position);
    if (!argument || argument->is_buffer || k->lowering->to_run || !p->size ||
        p->size > sizeof p->bits)
        return;
    lw_element element;
    bool certain = p->type && lw_element_of_type(arena, p->type, &element, &(uint32_t){0});
    bool real = certain ? lw_element_is_real(element) : !argument->whole;
    if (p->type && strchr(p->type, '*'))
        return;
    p->known = lw_argument_use(k->lowering->arguments, argument, real, p->size * 8, &p->bits);
    if (p->known && !certain)
        lw_note_assumption(
            l->notes,
            lw_format(arena, "--arg %s was taken as %s, since the parameter's type is not known",
                      argument->text, real ? "a float" : "an integer"));
}

// PTX tells floats from integers, and sometimes a pointer from either.
static const char *type_in_ptx(lw_arena *arena, const char *ptx, const char *symbol,
                               uint32_t position)
{
    static const char *const types[][2] = {{".ptr", "void *"},
                                           {".f32", "float"},
                                           {".f64", "double"},
                                           {".u32", "int"},
                                           {".s32", "int"}};
    const char *at = ptx && symbol ? strstr(ptx, lw_format(arena, ".entry %s(", symbol)) : NULL;
    for (at = at ? strchr(at, '(') : ""; position-- && *at && *at != ')';)
        at += 1 + strcspn(at + 1, ",)");
    const char *declaration =
        lw_strndup(arena, at, *at && *at != ')' ? 1 + strcspn(at + 1, ",)") : 0);
    for (size_t i = 0; i < LW_COUNT(types); i++)
        if (strstr(declaration, types[i][0]))
            return types[i][1];
    return NULL;
}

// Types come from the mangled name or the PTX, and names from the source, where these agree with
// the cubin.
static lw_parameters find_parameters(const lowerer *k, const lw_resources *resources,
                                     const lw_signature *signature)
{
    const lw_loader *l = k->loader;
    lw_arena *arena = l->arena;
    const char *path = k->path;
    lw_parameters parameters = resources->parameters;
    parameters.items = lw_copy(arena, parameters.items, parameters.count, sizeof *parameters.items);
    const lw_source_file *file =
        path && !lw_is_toolkit_header(path) ? lw_find_source(l, path, NULL) : NULL;
    lw_declarations declared =
        file ? lw_find_parameters(arena, file->source, signature->word, k->line)
             : (lw_declarations){0};
    bool is_declared = file && declared.count == parameters.count && !k->module->triton;
    if (k->module->triton)
        lw_name_triton_parameters(k->module->triton, &parameters);
    if (file && signature->is_numba)
        lw_name_numba_parameters(arena, signature, file->source, k->line, &parameters);
    for (uint32_t i = 0; i < parameters.count; i++) {
        lw_parameter *p = &parameters.items[i];
        if (is_declared)
            p->name = declared.items[i].name;
        if (signature->types.count == parameters.count)
            p->type = signature->types.items[i];
        else if (is_declared)
            p->type = lw_resolve_type(l, arena, file->source, declared.items[i].type, p->size);
        p->type = p->type ? p->type : type_in_ptx(arena, k->module->ptx, resources->symbol, i);
        p->known = lw_launch_argument(&k->launch, &parameters, i, &p->bits);
        give_value(k, p, i);
    }
    return parameters;
}

static void note_gaps(const lw_loader *l, const lw_sass_lowering_stats *lowering_stats)
{
    lw_arena *arena = l->arena;
    lw_note_gaps(l, &lowering_stats->mnemonics, lowering_stats->leaves_listing);
    if (lowering_stats->guessed_targets)
        lw_note_assumption(l->notes, "the listing has no jump tables, so indirect branches were "
                                     "assumed to lead to the code that no other branch reaches");
    if (lowering_stats->unreached)
        lw_note_assumption(l->notes, lw_format(arena,
                                               "%u of the listing's instructions cannot be reached "
                                               "from the first, so they were not analysed",
                                               lowering_stats->unreached));
}

static void note_source(const lowerer *k)
{
    const lw_loader *l = k->loader;
    lw_arena *arena = l->arena;
    const char *path = k->path;
    if (!path && !k->module->listing)
        lw_note_assumption(l->notes,
                           "the code has no source lines; to get them, compile it with -lineinfo");
    const lw_source_file *file = path && !k->module->is_fresh && !lw_is_toolkit_header(path)
                                     ? lw_find_source(l, path, &path)
                                     : NULL;
    lw_file_info code = lw_file_info_of(l->input->recipe.path);
    if (file && code.kind == LW_REGULAR && lw_file_info_of(path).modified > code.modified)
        lw_note_assumption(
            l->notes,
            lw_format(arena, "%s is newer than this code, so its lines may have moved", path));
}

static void count_spills(const lw_module *module, lw_kernel *kernel)
{
    for (const lw_op *op = module->ops.items; op < module->ops.items + module->ops.count; op++) {
        const lw_operand *handle = op->opcode == LW_OP_LOAD || op->opcode == LW_OP_STORE
                                       ? lw_op_sources(module, op)
                                       : NULL;
        const lw_object *object = handle ? &module->objects.items[handle->id] : NULL;
        if (object && object->space == LW_SPACE_PRIVATE && object->flags & LW_INTERNAL)
            ++*(op->opcode == LW_OP_STORE ? &kernel->spill_stores : &kernel->spill_loads);
    }
}

static lw_kernel_cliff step_of(lw_cliff cliff)
{
    return (lw_kernel_cliff){cliff.exists, cliff.demand.registers, cliff.demand.shared,
                             cliff.warps};
}

static void find_occupancy(const lowerer *k, const lw_entry *entry, uint32_t barriers,
                           lw_kernel *kernel)
{
    const lw_loader *l = k->loader;
    uint32_t target = k->module->target.number;
    static const char *const limiters[LW_LIMIT_COUNT] = {"warps", "blocks", "registers",
                                                         "shared memory", "barriers"};
    const lw_architecture *machine = lw_architecture_of(target ? target : kernel->architecture);
    kernel->threads = entry->group[0] * entry->group[1] * entry->group[2];
    kernel->threads_assumed = !kernel->threads;
    if (!kernel->threads)
        kernel->threads = entry->bound ? entry->bound : LW_ASSUMED_BLOCK;
    else if (entry->bound && kernel->threads > entry->bound)
        lw_note_assumption(
            l->notes,
            lw_format(
                l->arena, "`%s` allows at most %u threads, so it could not be launched with %s",
                kernel->name, entry->bound,
                k->lowering->block[0] ? "this --block" : "the block that the source gives it"));
    if (!machine || !kernel->is_kernel || !kernel->sized)
        return;
    lw_demand demand = {
        kernel->threads, kernel->registers,
        (uint32_t)LW_MIN((uint64_t)kernel->shared + kernel->dynamic_shared, INT32_MAX), barriers};
    lw_occupancy occupancy = lw_occupancy_of(machine, demand);
    kernel->most_warps = machine->warps;
    kernel->blocks = occupancy.blocks;
    kernel->warps = occupancy.warps;
    kernel->limiter = limiters[occupancy.limiter];
    kernel->above = step_of(lw_cliff_above(machine, demand));
    kernel->below = step_of(lw_cliff_below(machine, demand));
}

// What the cubin records of the kernel. If it requires no block size, Triton's, the user's or
// the source's is filled in.
static lw_resources find_resources(const lowerer *k, lw_kernel *kernel)
{
    const lw_cuda_module *module = k->module;
    const lw_resources *recorded =
        module->cubin ? lw_cubin_function(module->cubin, kernel->symbol) : NULL;
    lw_resources resources = recorded ? *recorded : (lw_resources){0};
    if (recorded) {
        kernel->sized = !module->cubin->unlinked;
        kernel->registers = resources.registers;
        kernel->shared = resources.shared;
        kernel->stack = resources.stack;
    }
    const uint32_t *block = lw_block_is_proven(&k->launch) ? k->launch.block : k->lowering->block;
    if (!resources.required[0])
        memcpy(resources.required,
               module->triton ? (uint32_t[]){module->triton->warps * 32, 1, 1} : block,
               sizeof resources.required);
    if (!resources.cluster[0])
        memcpy(resources.cluster, k->lowering->cluster, sizeof resources.cluster);
    return resources;
}

// A kernel that a script loads goes by its Python file, which says more than the interpreter's
// path.
static const char *file_of(const lowerer *k, const lw_unit *unit)
{
    const lw_source_file *file =
        k->loader->input->contents.size && k->path && lw_equal(lw_path_suffix(k->path), ".py")
            ? lw_find_source(k->loader, k->path, NULL)
            : NULL;
    return file ? file->source->path : unit->path;
}

bool lw_lower_cuda_entry(lw_loader *l, const lw_loaded_entry *entry, const lw_lowering *lowering,
                         lw_unit *unit)
{
    const lw_cuda_module *module = entry->module->data;
    const lw_cuda_entry *code = entry->data;
    const lw_section *section = &code->section;
    lowerer k = {l, module, lowering, NULL, 0, {0}};
    unit->launches = lw_launches_of(l, entry, lowering);
    if (lowering->launch)
        unit->launches = (lw_source_launches){
            lw_copy(l->arena, lowering->launch, 1, sizeof *lowering->launch), 1, 1};
    if (unit->launches.count)
        k.launch = lw_summarise_launches(l->arena, &unit->launches);
    lw_section_place(l->arena, code->listing, section, &k.path, &k.line);

    lw_kernel *kernel = LW_NEW(l->arena, lw_kernel, 1);
    lw_resources *resources = LW_NEW(l->arena, lw_resources, 1);
    lw_parameters *parameters = LW_NEW(l->arena, lw_parameters, 1);
    *kernel = (lw_kernel){.file = file_of(&k, unit),
                          .name = entry->name,
                          .signature = entry->signature,
                          .symbol = entry->symbol,
                          .is_kernel = section->is_kernel && section->symbol,
                          .architecture = code->architecture,
                          .registers = section->registers,
                          .dynamic_shared = lowering->dynamic_shared};
    lw_apply_triton_options(module->triton, kernel);
    if (k.launch.shared_is_known)
        kernel->dynamic_shared = k.launch.dynamic_shared;
    lw_signature signature = lw_section_signature(l->arena, section);
    kernel->is_numba = signature.is_numba;
    *resources = find_resources(&k, kernel);
    *parameters = find_parameters(&k, resources, &signature);
    kernel->launches = lw_launch_sites_of(l, &unit->launches, lowering, parameters);
    kernel->launch = kernel->launches.count == 1 ? kernel->launches.items : NULL;
    lw_sass_options options = {.architecture = code->architecture,
                               .cubin = module->cubin,
                               .resources = resources,
                               .parameters = parameters,
                               .name = kernel->name,
                               .listing_path = module->listing ? unit->path : NULL,
                               .glosses = lowering->with_comments,
                               .to_run = lowering->to_run,
                               .dynamic_shared = kernel->dynamic_shared,
                               .cooperative = !lowering->is_not_cooperative};
    lw_sass_lowering_stats lowering_stats;
    lw_module *lowered =
        lw_sass_lower(l->arena, code->listing, section, &options, &lowering_stats, l->problem);
    if (!lowered)
        return false;
    unit->module = lowered;
    unit->entry = unit->module->entries.items[0];
    unit->arguments = lowering->to_run ? lowering->arguments : NULL;
    unit->kernel = kernel;
    unit->source_is_code = module->listing && !section->has_places;
    lowered->flags |= unit->source_is_code ? LW_LINES_ARE_CODE : 0;
    unit->cubin = module->cubin;
    unit->resources = resources;
    unit->parameters = parameters;
    unit->indirect_callees = lw_list_callees(l, entry, &lowering_stats.pointer_targets);

    kernel->instructions = lowering_stats.instructions;
    kernel->unknown = lowering_stats.unknown;
    count_spills(unit->module, kernel);
    find_occupancy(&k, &unit->entry, resources->barriers, kernel);
    if (!lowering->to_run)
        note_gaps(l, &lowering_stats);
    note_source(&k);
    lw_find_unit_files(l, unit);
    if (lowering->to_run)
        unit->declarations = lw_find_declarations(l, unit);
    return true;
}
