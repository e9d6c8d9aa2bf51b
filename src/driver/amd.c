// From an input to listings of AMD's machine code: source and shaders are compiled, and code
// objects are disassembled.

#include "driver/amd.h"

#include "toolchain/amd.h"

#include <string.h>

static uint32_t wave_of(const lw_loader *l)
{
    if (!l->run->options.wave && lw_recipe_option(&l->job->recipe, "-mwavefrontsize64"))
        return 64;
    return l->run->options.wave || !l->job->config ? l->run->options.wave : l->job->config->wave;
}

// A compile command's target is gone from the recipe if the user named another.
static const char *target_name(const lw_loader *l)
{
    const char *own = lw_recipe_option(&l->job->recipe, LW_AMD_TARGET_OPTION);
    return own ? own : l->run->options.target;
}

static lw_amd_target target_of(const lw_loader *l)
{
    return lw_amd_target_named(l->processor ? target_name(l) : LW_DEFAULT_PROCESSOR);
}

static lw_amd_options options_for(const lw_loader *l, const lw_processor *processor)
{
    const unsigned *block = l->run->options.block;
    return (lw_amd_options){
        .processor = processor, .wave = wave_of(l), .block = {block[0], block[1], block[2]}};
}

static void load_source(lw_loader *l)
{
    lw_tool clang;
    lw_bytes text;
    bool hip = l->job->language == LW_HIP, linked = false;
    lw_amd_order order = {&clang, &l->job->recipe, target_of(l), wave_of(l)};
    if (!lw_need_tool(l->run, LW_CLANG, &clang, l->problem))
        return;
    if (!lw_compile_for_amd(l->arena, l->workshop, l->run->files, &order, hip, &text, &linked,
                            l->problem)) {
        l->problem->file =
            l->problem->file ? lw_shown_path(l->arena, l->job, l->problem->file) : NULL;
        return;
    }
    lw_amd_listing listing = lw_amd_parse(l->arena, text.data, 0);
    lw_amd_options options = options_for(l, order.target.processor);
    options.lacks_library = !linked;
    lw_load_amd_functions(l, &listing, options);
}

static const char *list_targets(lw_arena *arena, const lw_amd_parts *parts, uint32_t *count)
{
    lw_map seen = {.arena = arena};
    lw_text list = {.arena = arena};
    for (uint32_t i = 0; i < parts->count; i++) {
        uint32_t fresh = seen.count;
        if (lw_map_intern_string(&seen, parts->items[i].name, fresh) == fresh)
            lw_text_printf(&list, "%s%s", fresh ? ", " : "", parts->items[i].name);
    }
    *count = seen.count;
    return lw_text_string(&list);
}

// As the runtime does, this takes generic code only where there is none for the processor itself.
static lw_amd_parts parts_that_run(lw_arena *arena, const lw_amd_parts *parts, lw_amd_target named)
{
    lw_amd_parts own = {0}, generic = {0};
    for (uint32_t i = 0; i < parts->count; i++) {
        lw_amd_part part = parts->items[i];
        if (!lw_amd_code_runs_on(part.target, named))
            continue;
        lw_amd_parts *kind = part.target.processor == named.processor ? &own : &generic;
        part.target.processor = named.processor;
        LW_PUSH(arena, *kind, part);
    }
    return own.count ? own : generic;
}

// `check` judges the code for every target that was not ruled out. `annotate` has room for one.
static lw_amd_parts choose_parts(lw_loader *l, const lw_amd_parts *parts)
{
    uint32_t count = 0;
    const char *all = list_targets(l->arena, parts, &count);
    lw_amd_parts wanted = l->processor ? parts_that_run(l->arena, parts, target_of(l)) : *parts,
                 chosen = {0};
    if (!wanted.count)
        lw_problem_set(l->problem, LW_BAD_INPUT, "it has code only for %s, and not for %s", all,
                       lw_amd_target_name(l->arena, target_of(l)));
    for (uint32_t i = 0; i < wanted.count; i++) {
        const lw_amd_part *part = &wanted.items[i];
        if (l->run->report->annotates && !lw_equal(part->name, wanted.items[0].name)) {
            lw_job_assume(l->job, lw_format(l->arena,
                                            "it has code for %s, and that for %s is shown; "
                                            "--target chooses",
                                            all, wanted.items[0].name));
        } else if (part->target.processor) {
            LW_PUSH(l->arena, chosen, *part);
        } else {
            lw_problem_set(l->problem, LW_UNSUPPORTED,
                           "it has code for %s, which lanewise does not know%s", part->name,
                           count > 1 ? lw_format(l->arena, "; --target chooses among %s", all)
                                     : "");
            return (lw_amd_parts){0};
        }
    }
    return chosen;
}

static void load_listing(lw_loader *l, const char *text)
{
    lw_amd_parts parts = lw_split_amd_listing(l->arena, text);
    bool guessed = !parts.items[0].name && !l->processor;
    if (parts.items[0].name)
        parts = choose_parts(l, &parts);
    else
        parts.items[0].target.processor = guessed ? lw_amd_guess_processor(text) : l->processor;
    if (guessed)
        lw_job_assume(
            l->job,
            lw_format(
                l->arena,
                "the listing names no processor, so it was read as %s; --target gives the real one",
                parts.items[0].target.processor->name));
    for (uint32_t i = 0; i < parts.count; i++) {
        const lw_amd_part *part = &parts.items[i];
        lw_amd_listing listing = lw_amd_parse(l->arena, part->bytes.data, part->lines_before);
        lw_amd_options options = options_for(l, part->target.processor);
        options.processor_is_guessed = guessed;
        options.listing_path = l->job->recipe.path;
        lw_load_amd_functions(l, &listing, options);
    }
}

// A program holds one for each target and source file.
static void load_code_objects(lw_loader *l, lw_bytes file)
{
    lw_amd_parts objects = lw_find_code_objects(l->arena, file);
    lw_tool readelf, objdump;
    if (lw_has_compressed_bundle(file))
        lw_problem_set(l->problem, LW_UNSUPPORTED,
                       "it holds compressed code objects; build it without --offload-compress, or "
                       "unpack them with clang-offload-bundler --unbundle");
    else if (!objects.count)
        lw_problem_set(l->problem, LW_BAD_INPUT, "it holds no code object of AMD's");
    if (l->problem->status != LW_OK || !lw_need_tool(l->run, LW_READELF, &readelf, l->problem) ||
        !lw_need_tool(l->run, LW_OBJDUMP, &objdump, l->problem))
        return;
    objects = choose_parts(l, &objects);
    for (uint32_t i = 0; i < objects.count; i++) {
        const lw_amd_part *object = &objects.items[i];
        lw_bytes metadata, code;
        if (object->target.processor->generation < LW_GFX8) {
            lw_problem_set(l->problem, LW_UNSUPPORTED,
                           "LLVM cannot disassemble code for %s; give the source, or clang's -S "
                           "listing of it",
                           object->name);
            return;
        }
        if (!lw_describe_code_object(l->arena, l->workshop, &readelf, object->bytes, &metadata,
                                     l->problem) ||
            !lw_disassemble_code_object(l->arena, l->workshop, &objdump, object->bytes, &code,
                                        l->problem))
            return;
        lw_amd_listing listing = lw_amd_parse(
            l->arena, lw_format(l->arena, "%s\n.section none\n%s", code.data, metadata.data), 0);
        lw_load_amd_functions(l, &listing, options_for(l, object->target.processor));
    }
}

static bool settle_target(lw_loader *l)
{
    const char *target = target_name(l);
    l->processor = lw_processor_named(target);
    return l->processor || !target || lw_equal_folded(target, "amd") ||
           LW_FAIL(l->problem, LW_BAD_USAGE, "this is compiled for AMD, and %s",
                   lw_explain_amd_target(l->arena, target));
}

void lw_load_amd(lw_loader *l)
{
    lw_job *job = l->job;
    lw_bytes bytes = {0};
    bool is_source = job->language == LW_OPENCL || job->language == LW_HIP;
    LW_PUSH(&job->arena, job->identities, job->real_path);
    if (l->run->report->profiles)
        lw_problem_set(l->problem, LW_UNSUPPORTED,
                       "`profile` runs CUDA kernels and compute shaders, and not AMD's machine "
                       "code; try `annotate`");
    if (l->problem->status != LW_OK || !settle_target(l) ||
        !lw_job_read(l->arena, l->run, job, &bytes, l->problem))
        return;
    // Projects give the suffix to OpenCL's headers too, and Lisp has it.
    lw_bytes text;
    if (job->language == LW_OPENCL && !job->named &&
        lw_decode_text(l->arena, bytes, &text, l->problem) && !strstr(text.data, "kernel") &&
        !strstr(text.data, "KERNEL")) {
        job->no_entry = "it has no kernel";
        return;
    }
    if (is_source)
        load_source(l);
    else if (job->language == LW_CODE_OBJECT)
        load_code_objects(l, bytes);
    else if (lw_decode_text(l->arena, bytes, &bytes, l->problem))
        load_listing(l, bytes.data);
    if (!l->found && l->problem->status == LW_OK)
        job->no_entry = l->passed_over.count ? lw_explain_passed_over(l)
                        : is_source          ? "it compiles to no kernel or function"
                                             : "it has no instruction of AMD's";
}

static void load_shader(lw_loader *l, const lw_entry *entry, const char *name, lw_bytes spirv)
{
    const char *stage = entry->stage == LW_STAGE_COMPUTE  ? "compute"
                        : entry->stage == LW_STAGE_VERTEX ? "vertex"
                        : entry->stage == LW_STAGE_PIXEL  ? "pixel"
                                                          : NULL;
    if (!stage || !l->processor->radv_names) {
        lw_job_assume(
            l->job, !stage
                        ? "only compute, vertex and pixel shaders go through RADV, so there is no "
                          "machine code for the rest"
                        : lw_format(l->arena,
                                    "RADV shows code only for single graphics chips from gfx8 on, "
                                    "so there is no machine code for %s",
                                    l->processor->name));
        return;
    }
    lw_tool worker;
    lw_bytes text;
    uint32_t wave = entry->wave ? entry->wave : wave_of(l);
    lw_amd_order order = {&worker, &l->job->recipe, target_of(l),
                          lw_has_wave(l->processor, wave) ? wave : 0};
    if (!lw_need_tool(l->run, LW_RADV, &worker, l->problem) ||
        !lw_compile_with_radv(l->arena, l->workshop, &order, spirv, entry->name, stage, &text,
                              l->problem))
        return;
    lw_amd_listing listing = lw_amd_parse(l->arena, text.data, 0);
    if (!listing.instructions.count) {
        lw_problem_set(l->problem, LW_TOOL_FAILED,
                       "RADV gave no assembly; it needs to be built with LLVM for that");
        return;
    }
    // The numbers of a shader that lanewise compiled are only the user's in GLSL.
    for (uint32_t i = 0; l->shader->bundle && !(l->shader->module->flags & LW_FROM_GLSL) &&
                         i < listing.resources.count;
         i++)
        listing.resources.items[i].set = listing.resources.items[i].binding = LW_NONE;
    for (uint32_t i = 0; l->shader->bundle && i < l->shader->module->functions.count; i++)
        if (l->shader->module->functions.items[i].name &&
            strstr(l->shader->module->functions.items[i].name, "lanewise_counter"))
            lw_job_assume(l->job, "Slang cannot compile a buffer's counter, so in the machine code "
                                  "another atomic stands for it");
    lw_amd_options options = options_for(l, l->processor);
    options.shader = entry;
    options.name = name;
    options.listing_path = lw_format(l->arena, "<%s for %s>", name, l->processor->name);
    lw_load_amd_functions(l, &listing, options);
}

void lw_load_through_radv(lw_loader *l, const lw_unit *unit, lw_bytes spirv)
{
    l->processor = lw_processor_named(l->run->options.target);
    l->shader = unit;
    for (uint32_t i = 0; l->processor && i < unit->module->entries.count; i++) {
        lw_entry entry = unit->module->entries.items[i];
        const char *name = unit->entry ? unit->entry->name : entry.name;
        entry.wave = entry.wave || !unit->entry ? entry.wave : unit->entry->wave;
        if (lw_entry_is_wanted(l->job, unit, &entry))
            load_shader(l, &entry, name, spirv);
        if (l->problem->status != LW_OK)
            lw_job_fail(l->run, l->job, l->problem, name);
        l->problem->status = LW_OK;
    }
}
