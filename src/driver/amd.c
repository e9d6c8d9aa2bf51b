// From an input to listings of AMD's machine code: source and shaders are compiled, and code
// objects are disassembled.

#include "driver/amd.h"

#include "toolchain/amd.h"

#include <string.h>

static uint32_t wave_of(const lw_loader *l)
{
    return l->run->options.wave || !l->job->config ? l->run->options.wave : l->job->config->wave;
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
    lw_amd_order order = {&clang, &l->job->recipe,
                          l->processor ? l->processor : lw_processor_named(LW_DEFAULT_PROCESSOR),
                          wave_of(l)};
    if (!lw_need_tool(l->run, LW_CLANG, &clang, l->problem))
        return;
    if (!lw_compile_for_amd(l->arena, l->workshop, l->run->files, &order, hip, &text, &linked,
                            l->problem)) {
        l->problem->file =
            l->problem->file ? lw_shown_path(l->arena, l->job, l->problem->file) : NULL;
        return;
    }
    if (!linked && strstr(text.data, "s_swappc"))
        lw_job_assume(l->job, hip ? "the device library was not found, so built-in functions are "
                                    "calls; install rocm-device-libs"
                                  : "the built-in functions were not found, so even get_global_id "
                                    "is a call; install libclc-22");
    lw_amd_listing listing = lw_amd_parse(l->arena, text.data);
    lw_load_amd_functions(l, &listing, options_for(l, order.processor));
}

static void load_listing(lw_loader *l, const char *text)
{
    lw_amd_listing listing = lw_amd_parse(l->arena, text);
    if (listing.processor && l->processor && listing.processor != l->processor) {
        lw_problem_set(l->problem, LW_BAD_INPUT, "its code is for %s, and not %s",
                       listing.processor->name, l->processor->name);
        return;
    }
    lw_amd_options options = options_for(l, listing.processor ? listing.processor : l->processor);
    if (!options.processor) {
        options.processor = lw_amd_guess_processor(text);
        lw_job_assume(
            l->job,
            lw_format(
                l->arena,
                "the listing names no processor, so it was read as %s; --target gives the real one",
                options.processor->name));
    }
    options.listing_path = l->job->recipe.path;
    lw_load_amd_functions(l, &listing, options);
}

// A program holds one for each processor and source file.
static void load_code_objects(lw_loader *l, lw_bytes file)
{
    lw_code_objects objects = lw_find_code_objects(l->arena, file);
    lw_tool readelf, objdump;
    lw_strings names = {0};
    lw_text list = {.arena = l->arena};
    const lw_processor *chosen = l->processor;
    if (!objects.count)
        lw_problem_set(l->problem, LW_BAD_INPUT,
                       "it holds no code object of AMD's, or only compressed ones");
    if (!objects.count || !lw_need_tool(l->run, LW_READELF, &readelf, l->problem) ||
        !lw_need_tool(l->run, LW_OBJDUMP, &objdump, l->problem))
        return;
    for (uint32_t i = 0; i < objects.count; i++) {
        lw_bytes header, code;
        if (!lw_describe_code_object(l->arena, l->workshop, &readelf, objects.items[i], &header,
                                     l->problem))
            return;
        const lw_processor *own = lw_amd_parse(l->arena, header.data).processor;
        const char *name = own ? own->name : "a processor that lanewise does not know";
        chosen = chosen ? chosen : own;
        if (!lw_strings_contain(&names, name))
            lw_text_printf(&list, "%s%s", names.count ? ", " : "", name);
        LW_PUSH(l->arena, names, name);
        if (!own || own != chosen)
            continue;
        if (!lw_disassemble_code_object(l->arena, l->workshop, &objdump, objects.items[i], &code,
                                        l->problem))
            return;
        lw_amd_listing listing = lw_amd_parse(
            l->arena, lw_format(l->arena, "%s\n.section none\n%s", code.data, header.data));
        lw_load_amd_functions(l, &listing, options_for(l, own));
    }
    if (!chosen || !lw_strings_contain(&names, chosen->name))
        lw_problem_set(l->problem, LW_BAD_INPUT, "it has code only for %s", lw_text_string(&list));
    else if (!lw_equal(lw_text_string(&list), chosen->name))
        lw_job_assume(
            l->job,
            lw_format(l->arena,
                      "it has code for %s, and only that for %s was analysed; --target chooses",
                      lw_text_string(&list), chosen->name));
}

static bool settle_target(lw_loader *l)
{
    const char *target = l->run->options.target;
    lw_strings names = lw_processor_names(l->arena);
    l->processor = lw_processor_named(target);
    return l->processor || !target || lw_equal_folded(target, "amd") ||
           LW_FAIL(l->problem, LW_BAD_USAGE,
                   "this is compiled for AMD, and `%s` is not one of its processors%s", target,
                   lw_starts_with_folded(target, "gfx")
                       ? lw_suggest(l->arena, target, names.items, names.count)
                       : "; name one such as gfx1030");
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
    if (!stage || !l->processor->family) {
        lw_job_assume(
            l->job,
            !stage ? "only compute, vertex and pixel shaders go through RADV, so there is no "
                     "machine code for the rest"
                   : lw_format(l->arena,
                               "RADV does not compile for %s here, so there is no machine code",
                               l->processor->name));
        return;
    }
    lw_tool worker;
    lw_bytes text;
    uint32_t wave = entry->wave ? entry->wave : wave_of(l);
    lw_amd_order order = {&worker, &l->job->recipe, l->processor,
                          wave == 64 || wave == lw_usual_wave(l->processor) ? wave : 0};
    if (!lw_need_tool(l->run, LW_RADV, &worker, l->problem) ||
        !lw_compile_with_radv(l->arena, l->workshop, &order, spirv, entry->name, stage, &text,
                              l->problem))
        return;
    lw_amd_listing listing = lw_amd_parse(l->arena, text.data);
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
