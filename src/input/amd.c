// From an input to listings of AMD's machine code: source and shaders are compiled, and code
// objects are disassembled.

#include "input/amd.h"

#include "isa/spirv/spirv.h"
#include "toolchain/radv.h"

#include <string.h>

static uint32_t wave_of(const lw_loader *l)
{
    bool asks_for_64 = lw_recipe_option(&l->input->recipe, "-mwavefrontsize64");
    return asks_for_64 && !l->input->wave_is_given ? 64 : l->input->wave;
}

// A compile command's own target comes first: planning has removed it if the user named another.
static const char *target_name(const lw_loader *l)
{
    const char *own = lw_recipe_option(&l->input->recipe, LW_AMD_TARGET_OPTION);
    return own ? own : l->input->target;
}

// The processor that the user or a compile command named, or NULL.
static const lw_processor *named_processor(const lw_loader *l)
{
    return lw_processor_named(target_name(l));
}

static lw_amd_target target_of(const lw_loader *l)
{
    return lw_amd_target_named(named_processor(l) ? target_name(l) : LW_DEFAULT_PROCESSOR);
}

static lw_amd_module module_for(const lw_loader *l, lw_bytes bytes, const lw_processor *processor)
{
    return (lw_amd_module){.bytes = bytes,
                           .options = {.processor = processor, .wave = wave_of(l)},
                           .triton =
                               lw_is_source(l->loaded->language) ? NULL : lw_read_triton_kernel(l)};
}

static void add_module(lw_loader *l, const lw_amd_module *module)
{
    lw_add_module(l, &lw_amd_module_kind, module, sizeof *module);
}

static bool check_target(const lw_loader *l)
{
    const char *target = target_name(l);
    return named_processor(l) || !target || lw_equal_any_case(target, "amd") ||
           LW_FAIL(l->problem, LW_BAD_USAGE, "this is compiled for AMD, and %s",
                   lw_explain_amd_target(l->arena, target));
}

static void compile(lw_loader *l, bool is_hip)
{
    lw_tool clang;
    lw_bytes text;
    bool linked = false;
    lw_amd_request request = {&clang, &l->input->recipe, target_of(l), wave_of(l)};
    if (!lw_need_tool(l, LW_CLANG, &clang))
        return;
    if (!lw_compile_for_amd(l->arena, l->compilers, &request, is_hip, &text, &linked, l->problem)) {
        l->problem->file =
            l->problem->file ? lw_shown_path(l->arena, l->input, l->problem->file) : NULL;
        return;
    }
    lw_amd_module module = module_for(l, text, request.target.processor);
    module.options.lacks_library = !linked;
    add_module(l, &module);
}

void lw_load_hip(lw_loader *l)
{
    if (check_target(l))
        compile(l, true);
}

void lw_load_opencl(lw_loader *l)
{
    lw_bytes text;
    if (!check_target(l) || !lw_read_input_text(l, &text))
        return;
    // A `.cl` file that a walk finds may be one of OpenCL's headers, or Common Lisp.
    if (!l->input->is_named && !strstr(text.data, "kernel") && !strstr(text.data, "KERNEL"))
        l->loaded->if_empty = "it has no kernel";
    else
        compile(l, false);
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

// The code for every target that was not ruled out, unless only one is wanted.
static lw_amd_parts choose_parts(lw_loader *l, const lw_amd_parts *parts)
{
    uint32_t count = 0;
    const char *all = list_targets(l->arena, parts, &count);
    lw_amd_parts wanted =
                     named_processor(l) ? parts_that_run(l->arena, parts, target_of(l)) : *parts,
                 chosen = {0};
    if (!wanted.count)
        lw_problem_set(l->problem, LW_BAD_INPUT, "it has code only for %s, and not for %s", all,
                       lw_amd_target_name(l->arena, target_of(l)));
    for (uint32_t i = 0; i < wanted.count; i++) {
        const lw_amd_part *part = &wanted.items[i];
        if (l->input->wants_one_target && !lw_equal(part->name, wanted.items[0].name)) {
            lw_note_assumption(
                l->notes,
                lw_format(l->arena,
                          "it has code for %s, and only %s is shown; choose another with --target",
                          all, wanted.items[0].name));
        } else if (part->target.processor) {
            LW_PUSH(l->arena, chosen, *part);
        } else {
            lw_problem_set(l->problem, LW_UNSUPPORTED,
                           "it has code for %s, which lanewise does not know%s", part->name,
                           count > 1 ? lw_format(l->arena, "; choose one of %s with --target", all)
                                     : "");
            return (lw_amd_parts){0};
        }
    }
    return chosen;
}

void lw_load_amd_listing(lw_loader *l)
{
    lw_bytes bytes;
    if (!check_target(l) || !lw_read_input_text(l, &bytes))
        return;
    const char *text = bytes.data;
    lw_amd_parts parts = lw_split_amd_listing(l->arena, text);
    bool guessed = !parts.items[0].name && !named_processor(l);
    if (parts.items[0].name)
        parts = choose_parts(l, &parts);
    else
        parts.items[0].target.processor =
            guessed ? lw_amd_guess_processor(text) : named_processor(l);
    if (guessed)
        lw_note_assumption(l->notes, lw_format(l->arena,
                                               "the listing names no processor, so it was read as "
                                               "%s; give the real one with --target",
                                               parts.items[0].target.processor->name));
    for (uint32_t i = 0; i < parts.count; i++) {
        const lw_amd_part *part = &parts.items[i];
        lw_amd_module module = module_for(l, part->bytes, part->target.processor);
        module.lines_before = part->lines_before;
        module.options.processor_is_guessed = guessed;
        module.options.listing_path = l->input->recipe.path;
        add_module(l, &module);
    }
}

// A program or library holds one code object for each target and source file.
void lw_load_code_objects(lw_loader *l)
{
    lw_bytes file;
    if (!check_target(l) || !lw_read_input(l, &file))
        return;
    lw_amd_parts objects = lw_find_code_objects(l->arena, file);
    if (lw_has_compressed_bundle(file))
        lw_problem_set(l->problem, LW_UNSUPPORTED,
                       "it holds compressed code objects; build it without --offload-compress, or "
                       "unpack them with clang-offload-bundler --unbundle");
    else if (!objects.count)
        lw_problem_set(l->problem, LW_BAD_INPUT, "it holds no code object of AMD's");
    if (l->problem->status != LW_OK)
        return;
    objects = choose_parts(l, &objects);
    for (uint32_t i = 0; i < objects.count; i++) {
        const lw_amd_part *object = &objects.items[i];
        if (object->target.processor->generation < LW_GFX8) {
            lw_problem_set(l->problem, LW_UNSUPPORTED,
                           "LLVM cannot disassemble code for %s; give the source, or clang's -S "
                           "listing of it",
                           object->name);
            return;
        }
        lw_amd_module module = module_for(l, object->bytes, object->target.processor);
        module.is_code_object = true;
        add_module(l, &module);
    }
}

// The name that RADV's worker has for a stage, or NULL if it does not compile that stage.
static const char *radv_stage(uint32_t stage)
{
    static const char *const names[LW_STAGE_COUNT] = {
        [LW_STAGE_COMPUTE] = "compute", [LW_STAGE_VERTEX] = "vertex", [LW_STAGE_PIXEL] = "pixel"};
    return stage < LW_STAGE_COUNT ? names[stage] : NULL;
}

const char *lw_why_radv_has_no_code(lw_arena *arena, const lw_input *input, const lw_unit *shader)
{
    const lw_processor *processor = lw_processor_named(input->target);
    if (!shader->spirv.size)
        return "the IR's text cannot be compiled, so there is no machine code for it";
    if (!processor)
        return lw_format(arena,
                         "a shader's machine code comes from RADV, which does not compile for %s",
                         input->target);
    if (!radv_stage(shader->entry.stage))
        return "only compute, vertex and pixel shaders go through RADV, so there is no machine "
               "code for the rest";
    if (!processor->radv_names)
        return lw_format(arena,
                         "RADV shows code only for single graphics chips from gfx8 on, so there is "
                         "no machine code for %s",
                         processor->name);
    return NULL;
}

static void note_counter(const lw_loader *l, const lw_module *module)
{
    for (uint32_t i = 0; i < module->functions.count; i++)
        if (module->functions.items[i].name &&
            strstr(module->functions.items[i].name, LW_SPIRV_COUNTER_FUNCTION))
            lw_note_assumption(l->notes, "Slang cannot compile a buffer's counter, so in the "
                                         "machine code another atomic stands for it");
}

static lw_bytes specialise(const lw_loader *l, const lw_unit *shader)
{
    const lw_lowering *lowering = &l->input->lowering;
    lw_spirv_options options = {.arguments = lowering->arguments};
    memcpy(options.block, lowering->block, sizeof options.block);
    if (shader->module->specialised.count)
        lw_note_assumption(l->notes, "in the machine code, specialisation constants have their "
                                     "default values; give others with --arg NAME=VALUE");
    return shader->module->specialised.count || lowering->arguments->list.count
               ? lw_spirv_specialise(l->arena, shader->spirv, options)
               : shader->spirv;
}

static void compile_with_radv(lw_loader *l, const lw_unit *shader)
{
    const lw_entry *entry = &shader->entry;
    const lw_processor *processor = named_processor(l);
    lw_tool worker;
    lw_bytes text;
    uint32_t wave = entry->wave ? entry->wave : wave_of(l);
    lw_amd_request request = {&worker, &l->input->recipe, target_of(l),
                              lw_has_wave(processor, wave) ? wave : 0};
    if (!lw_need_tool(l, LW_RADV, &worker) ||
        !lw_compile_with_radv(l->arena, l->compilers, &request, specialise(l, shader),
                              shader->spirv_entry, radv_stage(entry->stage), &text, l->problem))
        return;
    if (shader->source_set)
        note_counter(l, shader->module);
    lw_amd_module module = module_for(l, text, processor);
    module.options.shader = entry;
    module.shader = shader;
    module.options.listing_path = lw_format(l->arena, "<%s for %s>", entry->name, processor->name);
    module.hides_bindings = shader->source_set && !(shader->module->flags & LW_FROM_GLSL);
    add_module(l, &module);
}

lw_loaded *lw_load_through_radv(lw_arena *arena, const lw_loaded *shaders, const lw_unit *shader,
                                lw_notes *notes, lw_problem *problem)
{
    lw_loader l = lw_begin_loading(arena, shaders->compilers, shaders->input, shaders->language,
                                   notes, problem);
    if (!shader->spirv.size || !named_processor(&l))
        return l.loaded;
    const char *obstacle = lw_why_radv_has_no_code(arena, l.input, shader);
    if (obstacle)
        lw_note_assumption(notes, obstacle);
    else
        compile_with_radv(&l, shader);
    return l.loaded;
}
