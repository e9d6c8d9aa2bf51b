// From the sections of a listing to units: which are wanted, what their parameters are called and
// hold, and what each takes of an SM.

#include "driver/cuda.h"

#include "base/element.h"
#include "driver/typedefs.h"
#include "gpu/occupancy.h"
#include "source/declarations.h"

#include <string.h>

static void give_value(const lw_loader *l, lw_arena *arena, lw_parameter *p, uint32_t position)
{
    const lw_argument *argument = lw_argument_for(l->arguments, p->name, position);
    if (!argument || argument->is_buffer || l->run->report->profiles || !p->size ||
        p->size > sizeof p->bits)
        return;
    lw_element element;
    bool certain = p->type && lw_element_of_type(arena, p->type, &element, &(uint32_t){0});
    bool real = certain ? lw_element_is_real(element) : !argument->whole;
    if (p->type && strchr(p->type, '*'))
        return;
    p->known = lw_argument_use(l->arguments, argument, real, p->size * 8, &p->bits);
    if (p->known && !certain)
        lw_job_assume(l->job,
                      lw_format(arena,
                                "--arg %s was taken as %s, since the parameter's type is not known",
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
static lw_parameters find_parameters(const lw_loader *l, lw_arena *arena,
                                     const lw_resources *resources, const lw_signature *signature,
                                     const char *path, uint32_t line)
{
    lw_parameters parameters = resources->parameters;
    parameters.items = lw_copy(arena, parameters.items, parameters.count, sizeof *parameters.items);
    const lw_source_file *file = path && !lw_is_toolkit_header(path)
                                     ? lw_job_source(arena, l->run, l->job, path, NULL)
                                     : NULL;
    lw_declarations declared = file ? lw_find_parameters(arena, file->source, signature->word, line)
                                    : (lw_declarations){0};
    for (uint32_t i = 0; i < parameters.count; i++) {
        lw_parameter *p = &parameters.items[i];
        if (declared.count == parameters.count)
            p->name = declared.items[i].name;
        if (signature->types.count == parameters.count)
            p->type = signature->types.items[i];
        else if (file && declared.count == parameters.count)
            p->type = lw_resolve_type(l, arena, file->source, declared.items[i].type, p->size);
        p->type = p->type ? p->type : type_in_ptx(arena, l->ptx, resources->symbol, i);
        give_value(l, arena, p, i);
    }
    return parameters;
}

static void note_gaps(const lw_loader *l, lw_arena *arena, const lw_sass_census *census)
{
    lw_note_gaps(l, &census->mnemonics, census->leaves_listing);
    if (census->guessed_targets)
        lw_job_assume(l->job, "the listing has no jump tables, so an indirect branch was taken to "
                              "reach the code that nothing else does");
    if (census->unreached)
        lw_job_assume(
            l->job,
            lw_format(
                arena,
                "the first line does not lead to %u of the others, so those were not analysed",
                census->unreached));
}

static void note_source(const lw_loader *l, lw_arena *arena, const char *path)
{
    if (!path && !l->listing_path)
        lw_job_assume(l->job,
                      "the code has no source lines; compile it with -lineinfo to get them");
    const lw_source_file *file = path && !l->compiled && !lw_is_toolkit_header(path)
                                     ? lw_job_source(arena, l->run, l->job, path, &path)
                                     : NULL;
    lw_file_info code = lw_file_info_of(l->job->recipe.path);
    if (file && code.kind == LW_REGULAR && lw_file_info_of(path).modified > code.modified)
        lw_job_assume(
            l->job,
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

static lw_step_change step_of(lw_cliff cliff)
{
    return (lw_step_change){cliff.exists, cliff.demand.registers, cliff.demand.shared, cliff.warps};
}

static void find_occupancy(const lw_loader *l, const lw_entry *entry, uint32_t barriers,
                           lw_kernel *k)
{
    static const char *const limiters[LW_LIMIT_COUNT] = {"warps", "blocks", "registers",
                                                         "shared memory", "barriers"};
    const lw_architecture *machine = lw_architecture_of(l->target ? l->target : k->architecture);
    k->threads = entry->group[0] * entry->group[1] * entry->group[2];
    k->threads_assumed = !k->threads;
    if (!k->threads)
        k->threads = entry->bound ? entry->bound : LW_ASSUMED_BLOCK;
    else if (entry->bound && k->threads > entry->bound)
        lw_job_assume(
            l->job,
            lw_format(
                l->arena,
                "`%s` allows at most %u threads, so it could not be launched with this --block",
                k->name, entry->bound));
    if (!machine || !k->is_kernel || !k->sized)
        return;
    lw_demand demand = {k->threads, k->registers,
                        (uint32_t)LW_MIN((uint64_t)k->shared + k->dynamic_shared, INT32_MAX),
                        barriers};
    lw_occupancy occupancy = lw_occupancy_of(machine, demand);
    k->most_warps = machine->warps;
    k->blocks = occupancy.blocks;
    k->warps = occupancy.warps;
    k->limiter = limiters[occupancy.limiter];
    k->above = step_of(lw_cliff_above(machine, demand));
    k->below = step_of(lw_cliff_below(machine, demand));
}

static lw_kernel name_kernel(const lw_loader *l, const lw_section *section,
                             const lw_signature *signature)
{
    return (lw_kernel){.file = l->job->recipe.path,
                       .name = section->symbol ? signature->name : signature->whole,
                       .signature = signature->whole,
                       .symbol = section->symbol,
                       .is_kernel = section->is_kernel && section->symbol,
                       .registers = section->registers,
                       .dynamic_shared = l->dynamic_shared};
}

static lw_signature signature_of(lw_arena *arena, const lw_section *section)
{
    return lw_demangle(arena, section->symbol ? section->symbol : "(pasted code)");
}

// The compiler's and the toolkit's functions are analysed where they are called. Without lines,
// only their reserved prefix tells them from the user's.
static bool is_toolkit_function(lw_arena *arena, const lw_section *section, const char *path)
{
    return !section->is_kernel && (path ? lw_is_toolkit_header(path)
                                        : lw_starts_with(signature_of(arena, section).name, "__"));
}

static bool is_chosen(lw_loader *l, lw_arena *arena, const lw_section *section, const char *path)
{
    lw_signature signature = signature_of(arena, section);
    lw_kernel kernel = name_kernel(l, section, &signature);
    return !is_toolkit_function(arena, section, path) && lw_choose_kernel(l, &kernel);
}

// With the block's shape, where the code leaves that open and something else gives it.
static lw_resources find_resources(const lw_loader *l, const lw_cubin *cubin, lw_kernel *kernel)
{
    lw_resources resources = {0};
    const unsigned *block = l->setup && !l->run->capture ? l->setup->block : l->run->options.block;
    if (cubin && lw_cubin_function(cubin, kernel->symbol)) {
        resources = *lw_cubin_function(cubin, kernel->symbol);
        kernel->sized = !cubin->unlinked;
        kernel->registers = resources.registers;
        kernel->shared = resources.shared;
        kernel->stack = resources.stack;
    }
    if (!resources.required[0])
        memcpy(resources.required, l->threads ? (unsigned[]){l->threads, 1, 1} : block,
               sizeof resources.required);
    return resources;
}

static const lw_unit *load_section(lw_loader *l, lw_arena *arena, const lw_listing *listing,
                                   const lw_section *section, const lw_cubin *cubin,
                                   uint32_t architecture, lw_sass_census *census)
{
    const char *path = NULL;
    uint32_t line = 0;
    lw_section_place(arena, listing, section, &path, &line);
    lw_signature signature = signature_of(arena, section);
    struct whole {
        lw_unit unit;
        lw_kernel kernel;
        lw_resources resources;
        lw_parameters parameters;
    } *w = LW_NEW(arena, struct whole, 1);
    w->kernel = name_kernel(l, section, &signature);
    w->kernel.architecture = architecture;
    w->resources = find_resources(l, cubin, &w->kernel);
    w->parameters = find_parameters(l, arena, &w->resources, &signature, path, line);
    lw_sass_options options = {.architecture = architecture,
                               .cubin = cubin,
                               .resources = &w->resources,
                               .parameters = &w->parameters,
                               .name = w->kernel.name,
                               .listing_path = l->listing_path,
                               .glosses = l->run->report->annotates,
                               .to_run = l->run->report->profiles,
                               .dynamic_shared = l->dynamic_shared,
                               .cooperative = !l->setup || l->setup->cooperative};
    lw_problem problem = {.arena = arena};
    w->unit =
        (lw_unit){.module = lw_sass_lower(arena, listing, section, &options, census, &problem),
                  .kernel = &w->kernel,
                  .arguments = options.to_run ? l->arguments : NULL,
                  .source_is_code = l->listing_path && !section->has_places,
                  .cubin = cubin,
                  .resources = &w->resources,
                  .parameters = &w->parameters};
    if (!w->unit.module) {
        lw_job_fail(l->run, l->job, &problem, NULL);
        return NULL;
    }
    w->kernel.instructions = census->instructions;
    w->kernel.unknown = census->unknown;
    count_spills(w->unit.module, &w->kernel);
    find_occupancy(l, &w->unit.module->entries.items[0], w->resources.barriers, &w->kernel);
    if (!options.to_run)
        note_gaps(l, arena, census);
    note_source(l, arena, path);
    return &w->unit;
}

const lw_unit *lw_load_kernel(lw_loader *l, lw_arena *arena, const lw_listing *listing,
                              const lw_section *section, const lw_cubin *cubin,
                              uint32_t architecture)
{
    return load_section(l, arena, listing, section, cubin, architecture, &(lw_sass_census){0});
}

typedef struct placed {
    const char *path;
    uint32_t line, section;
} placed;

static int compare_places(const void *left, const void *right)
{
    const placed *a = left, *b = right;
    int order = strcmp(a->path ? a->path : "", b->path ? b->path : "");
    return order                ? order
           : a->line != b->line ? (a->line > b->line) - (a->line < b->line)
                                : (a->section > b->section) - (a->section < b->section);
}

// In the order of the source, which is not the cubin's.
static const placed *place_sections(lw_arena *arena, const lw_listing *listing)
{
    placed *order = LW_NEW(arena, placed, listing->sections.count);
    for (uint32_t i = 0; i < listing->sections.count; i++) {
        order[i].section = i;
        lw_section_place(arena, listing, &listing->sections.items[i], &order[i].path,
                         &order[i].line);
    }
    lw_sort(order, listing->sections.count, sizeof *order, compare_places);
    return order;
}

static void visit_section(lw_loader *l, const lw_listing *listing, const lw_section *section,
                          const lw_cubin *cubin, uint32_t architecture, lw_ids *pointer_targets)
{
    lw_arena arena = {0};
    lw_sass_census census;
    const lw_unit *unit = load_section(l, &arena, listing, section, cubin, architecture, &census);
    if (unit)
        l->run->visit(&arena, l->run, l->job, unit);
    for (uint32_t i = 0; unit && pointer_targets && i < census.pointer_targets.count; i++)
        LW_PUSH(l->arena, *pointer_targets, census.pointer_targets.items[i]);
    lw_arena_free(&arena);
}

// The analysis cannot follow a call through a pointer, so each function that one may reach is
// analysed alone. Every kernel of a whole program has its own copy, and the first stands for all.
static void load_pointer_targets(lw_loader *l, const lw_listing *listing, const lw_cubin *cubin,
                                 const uint32_t *architectures, const lw_ids *starts,
                                 lw_map *visited)
{
    for (uint32_t i = 0; i < starts->count; i++) {
        uint32_t start = starts->items[i], home = listing->instructions.items[start].section,
                 subroutine = lw_map_get(&listing->subroutine_ids, &start, sizeof start), line = 0;
        lw_section section = listing->sections.items[home];
        const char *path = NULL;
        section.first = start;
        section.is_kernel = false;
        section.symbol = subroutine == LW_NONE
                             ? section.symbol
                             : strrchr(listing->subroutines.items[subroutine], '$') + 1;
        uint32_t count = visited->count;
        if (!architectures[home] || lw_map_intern_string(visited, section.symbol, count) < count)
            continue;
        lw_section_place(l->arena, listing, &section, &path, &line);
        if (!is_toolkit_function(l->arena, &section, path))
            visit_section(l, listing, &section, cubin, architectures[home], NULL);
    }
}

void lw_load_sections(lw_loader *l, const lw_listing *listing, const lw_cubin *cubin,
                      const uint32_t *architectures)
{
    // In a linked program, a device function is only there for the kernels that call it.
    bool kernels_only = false;
    for (uint32_t i = 0;
         cubin && !cubin->unlinked && !l->job->recipe.entry && i < listing->sections.count; i++)
        kernels_only |= listing->sections.items[i].is_kernel;
    const placed *order = place_sections(l->arena, listing);
    lw_ids pointer_targets = {0};
    lw_map visited = {.arena = l->arena};
    for (uint32_t i = 0; i < listing->sections.count; i++) {
        const lw_section *section = &listing->sections.items[order[i].section];
        uint32_t architecture = architectures[order[i].section];
        if (section->first == section->end || (kernels_only && !section->is_kernel) ||
            !architecture || !is_chosen(l, l->arena, section, order[i].path))
            continue;
        visit_section(l, listing, section, cubin, architecture, &pointer_targets);
        if (section->symbol)
            lw_map_intern_string(&visited, section->symbol, visited.count);
    }
    if (!l->run->options.compare[0])
        load_pointer_targets(l, listing, cubin, architectures, &pointer_targets, &visited);
}

const char *lw_explain_no_kernel(const lw_loader *l, lw_language language)
{
    if (!l->passed_over.count)
        return language == LW_CUDA_SOURCE
                   ? "it compiles to no kernel or device function; a template needs an "
                     "instantiation, and a header a file that uses it"
               : language == LW_SASS ? "it has no SASS instruction"
                                     : "it has no CUDA code";
    return lw_explain_passed_over(l);
}
