// From the functions of a listing to units: which are wanted, and what each takes of a SIMD.

#include "driver/amd.h"
#include "driver/typedefs.h"

#include "source/declarations.h"

#include <string.h>

static void find_resources(const lw_loader *l, const lw_amd_listing *listing,
                           const lw_amd_function *f, const lw_amd_options *options,
                           const lw_entry *entry, lw_kernel *k)
{
    k->wave = entry->wave;
    if (l->run->options.wave && l->run->options.wave != k->wave)
        lw_job_assume(l->job,
                      lw_format(l->arena,
                                "the code is for waves of %u, so --wave %u does not apply to it",
                                k->wave, l->run->options.wave));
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
    k->threads = entry->group[0] * entry->group[1] * entry->group[2];
    k->threads_assumed = !k->threads;
    k->threads = k->threads ? k->threads : entry->bound ? entry->bound : LW_ASSUMED_BLOCK;
    if (!k->is_kernel || !k->sized || options->processor_is_guessed)
        return;
    lw_wave_demand demand = {
        .wave = k->wave,
        .threads = k->threads,
        .vgprs = k->registers,
        .sgprs = k->scalar_registers,
        .lds = k->shared + l->run->options.shared_bytes,
        .reserved_vgprs = lw_amd_setting(listing, f, "NumVGPRsForWavesPerEU next_free_vgpr", 0),
        .cu_mode =
            !lw_amd_setting(listing, f, "workgroup_processor_mode .workgroup_processor_mode", 1)};
    lw_wave_occupancy now = lw_wave_occupancy_of(options->processor, demand);
    k->dynamic_shared = l->run->options.shared_bytes;
    k->warps = now.waves;
    k->most_warps = now.most;
    k->limiter = now.limiter;
    k->blocks = now.groups;
    k->threads = options->shader && options->shader->stage != LW_STAGE_COMPUTE ? 0 : k->threads;
    // A descriptor reserves what the code uses, rounded up, unless the kernel asks for fewer waves.
    lw_wave_demand used = demand;
    used.reserved_vgprs = 0;
    if (lw_wave_occupancy_of(options->processor, used).waves > now.waves)
        return;
    for (used.vgprs = LW_MIN(used.vgprs, LW_AMD_MOST_VGPRS);
         !k->above.exists && used.vgprs-- > 1;) {
        lw_wave_occupancy then = lw_wave_occupancy_of(options->processor, used);
        // Room for more waves helps only once another whole group fits.
        k->above = (lw_step_change){then.groups > now.groups, used.vgprs, used.lds, then.waves};
    }
}

static void count_loads(lw_arena *arena, const lw_module *module, const lw_amd_census *census,
                        lw_kernel *k)
{
    lw_binding_loads rest = {NULL, LW_NONE, LW_NONE, 0, 0};
    for (uint32_t i = 0; i < census->loads.count; i++) {
        const lw_object *object = &module->objects.items[i];
        lw_amd_loads loads = census->loads.items[i];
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
static void name_arguments(const lw_loader *l, lw_arena *arena, const lw_amd_listed *first,
                           const char *word, lw_amd_function *f)
{
    const lw_source_file *file = first->path && !lw_is_amd_header(first->path)
                                     ? lw_job_source(arena, l->run, l->job, first->path, NULL)
                                     : NULL;
    lw_declarations declared =
        file ? lw_find_parameters(arena, file->source, word, first->source_line)
             : (lw_declarations){0};
    uint32_t count = 0;
    while (count < f->arguments.count && !f->arguments.items[count].hidden)
        count++;
    for (uint32_t i = 0; file && count == declared.count && i < count; i++) {
        lw_amd_argument *a = &f->arguments.items[i];
        a->name = a->name ? a->name : lw_strdup(l->arena, declared.items[i].name);
        const char *type = a->type ? a->type : declared.items[i].type;
        a->type = lw_strdup(l->arena, lw_resolve_type(l, arena, file->source, type, a->size));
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

static void note_gaps(const lw_loader *l, const lw_amd_census *census, bool placed)
{
    lw_note_gaps(l, &census->mnemonics, census->leaves_listing);
    if (census->calls)
        lw_job_assume(l->job,
                      "a call through a pointer, into a recursion or into a long function of "
                      "the library was not followed, so its results count as possibly divergent");
    for (uint32_t i = 0; i < census->absent.count; i++)
        lw_job_assume(l->job, lw_format(l->arena,
                                        "`%s` is called but is not in this file, so its results "
                                        "count as possibly divergent",
                                        lw_demangle(l->arena, census->absent.items[i]).name));
    if (census->guessed_inputs)
        lw_job_assume(
            l->job,
            "the listing has no kernel descriptor, so v0 was taken to hold the thread's id");
    if (!placed)
        lw_job_assume(
            l->job, "the code has no source lines; compile it with -gline-tables-only to get them");
}

static void load_function(lw_loader *l, lw_arena *arena, const lw_amd_listing *listing,
                          lw_amd_function *f, lw_amd_options options)
{
    const lw_amd_listed *first = &listing->instructions.items[f->first];
    while (!first->path && first + 1 < listing->instructions.items + f->end)
        first++;
    lw_signature signature = lw_demangle(arena, options.shader ? options.name
                                                : f->symbol    ? f->symbol
                                                               : "(pasted code)");
    lw_kernel kernel = {.file = l->job->recipe.path,
                        .name = f->symbol ? signature.name : signature.whole,
                        .signature = signature.whole,
                        .symbol = options.shader ? options.name : f->symbol,
                        .is_kernel = f->symbol && lw_amd_is_kernel(listing, f),
                        .processor = options.processor->name,
                        .is_shader = options.shader};
    // A kernel's twin is judged where it is called.
    if (!kernel.is_kernel && f->symbol &&
        (lw_starts_with(f->symbol, LW_AMD_TWIN_PREFIX) || lw_amd_is_librarys(listing, f)))
        return;
    if (!options.shader && !lw_choose_kernel(l, &kernel))
        return;
    name_arguments(l, arena, first, signature.word, f);
    options.name = kernel.name;
    options.listing_path = first->path ? NULL : options.listing_path;
    lw_amd_census census;
    lw_problem problem = {.arena = arena};
    lw_module *module = lw_amd_lower(arena, listing, f, &options, &census, &problem);
    lw_unit unit = {.module = module,
                    .kernel = &kernel,
                    .arguments = options.shader ? NULL : l->arguments,
                    .source_is_code = options.listing_path,
                    .census = &census};
    // Without the library, not even a thread's id would be known to differ between lanes.
    if (module && options.lacks_library && census.absent.count)
        lw_problem_set(
            &problem, LW_TOOL_MISSING,
            "`%s` calls `%s`, and the library of built-in functions was not found; install "
            "rocm-device-libs, or name its folder in LANEWISE_DEVICE_LIBRARY",
            kernel.name, lw_demangle(arena, census.absent.items[0]).name);
    if (!module || problem.status != LW_OK) {
        lw_job_fail(l->run, l->job, &problem, NULL);
        return;
    }
    if (!options.shader)
        name_tables(arena, module);
    kernel.instructions = census.instructions;
    kernel.unknown = census.unknown;
    kernel.spill_stores = census.spill_stores;
    kernel.spill_loads = census.spill_loads;
    count_loads(arena, unit.module, &census, &kernel);
    find_resources(l, listing, f, &options, &unit.module->entries.items[0], &kernel);
    note_gaps(l, &census, first->path || options.listing_path);
    l->run->visit(arena, l->run, l->job, &unit);
}

void lw_load_amd_functions(lw_loader *l, const lw_amd_listing *listing, lw_amd_options options)
{
    for (uint32_t i = 0; i < listing->functions.count; i++) {
        lw_arena arena = {0};
        if (listing->functions.items[i].first < listing->functions.items[i].end)
            load_function(l, &arena, listing, &listing->functions.items[i], options);
        lw_arena_free(&arena);
    }
}
