// Lists and lowers the functions of AMD's code, and finds what each takes of a SIMD.

#include "input/amd.h"
#include "input/typedefs.h"

#include "source/declarations.h"
#include "toolchain/amd.h"

#include <string.h>

// The registers and memory that the function takes. Each setting has several spellings, by the tool
// that wrote the listing.
static void read_resources(const lw_amd_listing *listing, const lw_amd_function *f, lw_kernel *k)
{
    k->registers =
        lw_amd_setting(listing, f, ".vgpr_count TotalNumVgprs NumVgprs next_free_vgpr", 0);
    k->scalar_registers =
        lw_amd_setting(listing, f, ".sgpr_count TotalNumSgprs NumSgprs next_free_sgpr", 0);
    k->stack = lw_amd_setting(
        listing, f, "private_segment_fixed_size .private_segment_fixed_size ScratchSize", LW_NONE);
    k->shared = lw_amd_setting(listing, f,
                               "group_segment_fixed_size .group_segment_fixed_size LDSByteSize", 0);
    k->sized = k->stack != LW_NONE;
    k->stack = k->sized ? k->stack : 0;
}

static void find_shape(const lw_loader *l, const lw_entry *entry, lw_kernel *k)
{
    k->wave = entry->wave;
    if (l->input->wave_is_given && l->input->wave != k->wave)
        lw_note_assumption(
            l->notes,
            lw_format(l->arena, "the code is for waves of %u, so --wave %u does not apply to it",
                      k->wave, l->input->wave));
    k->threads = entry->group[0] * entry->group[1] * entry->group[2];
    k->threads_assumed = !k->threads;
    if (!k->threads)
        k->threads = entry->bound ? entry->bound : LW_ASSUMED_BLOCK;
}

// The most VGPRs with which more waves would be resident.
static lw_kernel_cliff find_cliff_above(const lw_processor *processor, lw_wave_demand demand,
                                        lw_wave_occupancy now)
{
    lw_kernel_cliff step = {0};
    // A descriptor reserves what the code uses, rounded up, unless the kernel asks for fewer waves.
    // Then saving registers would gain nothing.
    demand.reserved_vgprs = 0;
    if (lw_wave_occupancy_of(processor, demand).waves > now.waves)
        return step;
    for (demand.vgprs = LW_MIN(demand.vgprs, LW_AMD_MOST_VGPRS);
         !step.exists && demand.vgprs-- > 1;) {
        lw_wave_occupancy then = lw_wave_occupancy_of(processor, demand);
        // Room for more waves helps only once another whole group fits.
        step = (lw_kernel_cliff){then.groups > now.groups, demand.vgprs, demand.lds, then.waves};
    }
    return step;
}

static void find_occupancy(const lw_amd_listing *listing, const lw_amd_function *f,
                           const lw_amd_options *options, lw_kernel *k)
{
    if (!k->is_kernel || !k->sized || options->processor_is_guessed)
        return;
    lw_wave_demand demand = {
        .wave = k->wave,
        .threads = k->threads,
        .vgprs = k->registers,
        .sgprs = k->scalar_registers,
        .lds = k->shared + k->dynamic_shared,
        .reserved_vgprs = lw_amd_setting(listing, f, "NumVGPRsForWavesPerEU next_free_vgpr", 0),
        .cu_mode =
            !lw_amd_setting(listing, f, "workgroup_processor_mode .workgroup_processor_mode", 1)};
    lw_wave_occupancy now = lw_wave_occupancy_of(options->processor, demand);
    k->warps = now.waves;
    k->most_warps = now.most;
    k->limiter = now.limiter;
    k->blocks = now.groups;
    k->above = find_cliff_above(options->processor, demand, now);
    if (options->shader && options->shader->stage != LW_STAGE_COMPUTE)
        k->threads = 0;
}

static void count_loads(lw_arena *arena, const lw_module *module,
                        const lw_amd_lowering_stats *lowering_stats, lw_kernel *k)
{
    lw_binding_loads rest = {NULL, LW_NONE, LW_NONE, 0, 0};
    for (uint32_t i = 0; i < lowering_stats->loads.count; i++) {
        const lw_object *object = &module->objects.items[i];
        lw_amd_loads loads = lowering_stats->loads.items[i];
        if (object->name && loads.scalar + loads.vector) {
            LW_PUSH(arena, k->loads,
                    (lw_binding_loads){object->name, object->set, object->binding, loads.scalar,
                                       loads.vector});
        } else {
            rest.scalar += loads.scalar;
            rest.vector += loads.vector;
        }
    }
    if (rest.scalar + rest.vector)
        LW_PUSH(arena, k->loads, rest);
}

// HIP's metadata has no names, so they come from the source.
static void name_arguments(const lw_loader *l, lw_arena *arena, const lw_amd_listing_insn *first,
                           const char *word, lw_amd_function *f)
{
    const lw_source_file *file =
        first->path && !lw_is_amd_header(first->path) ? lw_find_source(l, first->path, NULL) : NULL;
    lw_declarations declared =
        file ? lw_find_parameters(arena, file->source, word, first->source_line)
             : (lw_declarations){0};
    uint32_t count = 0;
    while (count < f->arguments.count && !f->arguments.items[count].hidden)
        count++;
    for (uint32_t i = 0; file && count == declared.count && i < count; i++) {
        lw_amd_argument *a = &f->arguments.items[i];
        a->name = a->name ? a->name : lw_strdup(l->loaded->arena, declared.items[i].name);
        const char *type = a->type ? a->type : declared.items[i].type;
        a->type =
            lw_strdup(l->loaded->arena, lw_resolve_type(l, arena, file->source, type, a->size));
    }
}

// A table inside a function is `function.table` in OpenCL, and is mangled in HIP.
static void name_tables(lw_arena *arena, lw_module *module)
{
    for (lw_object *o = module->objects.items;
         o && o < module->objects.items + module->objects.count; o++) {
        if (o->space != LW_SPACE_CONSTANT || !o->name)
            continue;
        const char *whole = lw_demangle(arena, o->name).whole, *last = whole + strlen(whole);
        o->flags |= strstr(o->name, "switch.table") ? LW_INTERNAL : 0;
        while (last > whole && !strchr(".:", last[-1]))
            last--;
        o->name = last;
    }
}

// RADV keeps a constant buffer's layout, so its loads can take the values that --arg gives.
static void name_constants(const lw_module *shader, lw_module *module)
{
    for (uint32_t i = 0; i < module->objects.count; i++) {
        lw_object *buffer = &module->objects.items[i];
        for (uint32_t k = 0;
             buffer->space == LW_SPACE_CONSTANT && buffer->name && k < shader->objects.count; k++) {
            const lw_object *declared = &shader->objects.items[k];
            if (declared->space == LW_SPACE_CONSTANT && declared->binding != LW_NONE &&
                lw_equal(buffer->name, lw_declared_name(declared)))
                buffer->fields = declared->fields;
        }
    }
}

static void note_gaps(const lw_loader *l, const lw_amd_lowering_stats *lowering_stats,
                      bool has_lines)
{
    lw_note_gaps(l, &lowering_stats->mnemonics, lowering_stats->leaves_listing);
    if (lowering_stats->calls)
        lw_note_assumption(l->notes, "indirect calls, recursion and long library functions are not "
                                     "followed, so their results count as possibly divergent");
    for (uint32_t i = 0; i < lowering_stats->absent.count; i++)
        lw_note_assumption(l->notes,
                           lw_format(l->arena,
                                     "`%s` is called but is not in this file, so its results "
                                     "count as possibly divergent",
                                     lw_demangle(l->arena, lowering_stats->absent.items[i]).name));
    if (lowering_stats->guessed_inputs)
        lw_note_assumption(
            l->notes,
            "the listing has no kernel descriptor, so v0 was taken to hold the thread's id");
    if (!has_lines)
        lw_note_assumption(
            l->notes,
            "the code has no source lines; to get them, compile it with -gline-tables-only");
}

typedef struct amd_entry {
    const lw_amd_listing *listing;
    lw_amd_function *function; // whose arguments get their names when it is lowered
} amd_entry;

static bool disassemble(const lw_loader *l, const lw_amd_module *module, const char **text)
{
    lw_bytes object = module->bytes;
    if (module->options.processor->generation >= LW_GFX10)
        object = lw_amd_clear_sgpr_counts(l->arena, object);
    lw_tool objdump;
    lw_bytes code;
    if (!lw_need_tool(l, LW_OBJDUMP, &objdump) ||
        !lw_disassemble_code_object(l->arena, l->compilers, &objdump, object, &code, l->problem))
        return false;
    *text = code.data;
    return true;
}

static const lw_amd_listing *read_listing(const lw_loader *l, const lw_amd_module *module)
{
    const char *text = module->bytes.data;
    if (module->is_code_object && !disassemble(l, module, &text))
        return NULL;
    lw_amd_listing *listing = LW_NEW(l->arena, lw_amd_listing, 1);
    *listing = module->shader ? lw_read_radv_listing(l->arena, text, module->shader->module)
                              : lw_amd_parse(l->arena, text, module->lines_before);
    if (module->is_code_object && !lw_amd_read_notes(l->arena, module->bytes, listing))
        lw_note_assumption(l->notes, "the code object's metadata is damaged, so its kernels' "
                                     "arguments and group sizes may be unknown");
    for (uint32_t i = 0; module->hides_bindings && i < listing->resources.count; i++)
        listing->resources.items[i].set = listing->resources.items[i].binding = LW_NONE;
    if (module->options.shader && !listing->instructions.count)
        lw_problem_set(l->problem, LW_TOOL_FAILED,
                       "RADV gave no assembly; it needs to be built with LLVM for that");
    return listing;
}

// The device library's functions, and the callable copy that clang makes of an OpenCL kernel, are
// analysed only where they are called.
static bool is_toolchain_function(const lw_amd_listing *listing, const lw_amd_function *f)
{
    return f->symbol && !lw_amd_is_kernel(listing, f) &&
           (lw_starts_with(f->symbol, LW_AMD_KERNEL_BODY_PREFIX) ||
            lw_amd_is_library_function(listing, f));
}

static lw_loaded_entries list(lw_loader *l, const lw_loaded_module *loaded)
{
    const lw_amd_module *module = loaded->data;
    const lw_entry *shader = module->options.shader;
    const lw_amd_listing *listing = read_listing(l, module);
    lw_loaded_entries entries = {0};
    for (uint32_t i = 0; listing && i < listing->functions.count; i++) {
        lw_amd_function *f = &listing->functions.items[i];
        if (f->first == f->end || is_toolchain_function(listing, f))
            continue;
        const char *symbol = shader ? shader->name : f->symbol;
        lw_signature signature = lw_demangle(l->arena, symbol ? symbol : "(pasted code)");
        lw_loaded_entry entry = {
            .name = f->symbol ? signature.name : signature.whole,
            .signature = signature.whole,
            .symbol = symbol,
            .data = lw_copy(l->arena, &(amd_entry){listing, f}, 1, sizeof(amd_entry))};
        if (shader || lw_choose_kernel(l, entry.name, symbol))
            LW_PUSH(l->arena, entries, entry);
    }
    return entries;
}

// The first instruction that has a line of source, or else the last.
static const lw_amd_listing_insn *first_with_line(const lw_amd_listing *listing,
                                                  const lw_amd_function *f)
{
    const lw_amd_listing_insn *first = &listing->instructions.items[f->first];
    while (!first->path && first + 1 < listing->instructions.items + f->end)
        first++;
    return first;
}

static bool lower(lw_loader *l, const lw_loaded_entry *entry, const lw_lowering *lowering,
                  lw_unit *unit)
{
    lw_arena *arena = l->arena;
    const lw_amd_listing *listing = ((const amd_entry *)entry->data)->listing;
    lw_amd_function *f = ((const amd_entry *)entry->data)->function;
    const lw_amd_listing_insn *first = first_with_line(listing, f);
    lw_amd_options options = ((const lw_amd_module *)entry->module->data)->options;
    memcpy(options.block, lowering->block, sizeof options.block);
    options.name = entry->name;
    options.listing_path = first->path ? NULL : options.listing_path;
    const lw_unit *shader = ((const lw_amd_module *)entry->module->data)->shader;
    if (!shader)
        name_arguments(l, arena, first, lw_demangle(arena, entry->symbol ? entry->symbol : "").word,
                       f);

    lw_amd_lowering_stats *lowering_stats = LW_NEW(arena, lw_amd_lowering_stats, 1);
    lw_module *module = lw_amd_lower(arena, listing, f, &options, lowering_stats, l->problem);
    if (!module)
        return false;
    // Without the library, not even a thread's id would be known to differ between lanes.
    if (options.lacks_library && lowering_stats->absent.count)
        return LW_FAIL(
            l->problem, LW_TOOL_MISSING,
            "`%s` calls `%s`, and the library of built-in functions was not found; install "
            "rocm-device-libs, or name its folder in LANEWISE_DEVICE_LIBRARY",
            entry->name, lw_demangle(arena, lowering_stats->absent.items[0]).name);
    if (shader)
        name_constants(shader->module, module);
    else
        name_tables(arena, module);

    lw_kernel *kernel = LW_NEW(arena, lw_kernel, 1);
    *kernel = (lw_kernel){.file = unit->path,
                          .name = entry->name,
                          .signature = entry->signature,
                          .symbol = entry->symbol,
                          .is_kernel = f->symbol && lw_amd_is_kernel(listing, f),
                          .processor = options.processor->name,
                          .is_shader = options.shader,
                          .instructions = lowering_stats->instructions,
                          .unknown = lowering_stats->unknown,
                          .spill_stores = lowering_stats->spill_stores,
                          .spill_loads = lowering_stats->spill_loads};
    unit->module = module;
    unit->entry = module->entries.items[0];
    unit->arguments = lowering->arguments;
    unit->kernel = kernel;
    unit->source_is_code = options.listing_path;
    unit->lowering_stats = lowering_stats;
    count_loads(arena, module, lowering_stats, kernel);
    read_resources(listing, f, kernel);
    find_shape(l, &unit->entry, kernel);
    kernel->dynamic_shared = lowering->dynamic_shared;
    lw_apply_triton_options(((const lw_amd_module *)entry->module->data)->triton, kernel);
    find_occupancy(listing, f, &options, kernel);
    note_gaps(l, lowering_stats, first->path || options.listing_path);
    if (shader && first->path) {
        lw_take_shader_files(arena, shader, unit);
    } else {
        lw_find_unit_files(l, unit);
        unit->declarations = lw_find_declarations(l, unit);
    }
    return true;
}

const lw_module_kind lw_amd_module_kind = {list, lower};
