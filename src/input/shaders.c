// Shader source. It goes through a compiler once for each entry point, so that one that fails
// leaves the others.

#include "input/loader.h"

#include "dialects/dialects.h"
#include "isa/spirv/spirv.h"

typedef struct shader {
    lw_shader text;
    lw_key key; // the hash of its source set
    lw_tool tool;
} shader;

// With a part of NULL, it only preprocesses.
static lw_compile_request request_for(const shader *s, const lw_shader_part *part)
{
    return (lw_compile_request){.tool = &s->tool,
                                .source_set = part ? &part->source_set : &s->text.source_set,
                                .key = part && (s->text.dialect || part->source_set.includes_once)
                                           ? lw_source_set_key(&part->source_set)
                                           : s->key,
                                .recipe = &s->text.recipe,
                                .entry = part ? &part->entry : NULL};
}

static bool choose_tool(const lw_loader *l, const char *language, lw_tool *tool)
{
    lw_toolbox *toolbox = l->compilers->toolbox;
    const char *choice = l->input->recipe.compiler;
    lw_compiler chosen = LW_DXC, compiler = lw_equal(language, "glsl") ? LW_GLSLANG : LW_SLANG;
    if (choice)
        lw_compiler_named(l->arena, choice, &chosen);
    // A DXC that was asked for and is missing is an error, not a reason to use another.
    if (lw_equal(language, "hlsl") && chosen == LW_DXC &&
        (lw_toolbox_find(toolbox, LW_DXC, choice).path || choice ||
         lw_environment(l->arena, "LANEWISE_DXC")))
        compiler = LW_DXC;
    return lw_toolbox_need(toolbox, compiler, chosen == compiler ? choice : NULL, tool, l->problem);
}

static lw_shader_parts find_parts(const lw_loader *l, const shader *s)
{
    if (s->text.dialect)
        return lw_divide_shader(l->arena, &s->text, l->notes);
    lw_compile_request request = request_for(s, NULL);
    return lw_find_hlsl_parts(l, &request);
}

// Most of Slang's time goes to checking the file, whichever entry point is asked for. So for an
// editor, it compiles all of them at once. If that fails, each is compiled alone, which says why.
static lw_bytes compile_together(const lw_loader *l, const shader *s, lw_shader_parts parts)
{
    lw_compile_request request = request_for(s, parts.items);
    lw_strings names = {0};
    lw_bytes spirv = {0};
    for (const lw_shader_part *part = parts.items; part < parts.items + parts.count; part++) {
        const char *name = lw_unqualified_name(part->entry.name);
        if (part->entry.stage == LW_NONE || lw_strings_contain(&names, name) ||
            part->source_set.defines.count != s->text.source_set.defines.count)
            return spirv;
        LW_PUSH(l->arena, names, name);
        if (part > parts.items)
            LW_PUSH(l->arena, request.also, part->entry);
    }
    bool good =
        lw_compile(l->arena, l->compilers, &request, &spirv, &(lw_problem){.arena = l->arena});
    return good ? spirv : (lw_bytes){0};
}

static lw_loaded_entries list(lw_loader *l, const lw_loaded_module *module)
{
    const shader *s = module->data;
    lw_shader_parts parts = find_parts(l, s);
    lw_compile_request whole = request_for(s, NULL);
    lw_bytes spirv = l->compilers->serves_editor && parts.count > 1 && !s->text.dialect &&
                             s->tool.compiler == LW_SLANG && lw_is_slang_source(&whole)
                         ? compile_together(l, s, parts)
                         : (lw_bytes){0};
    for (uint32_t i = 0; i < parts.count; i++)
        parts.items[i].spirv = spirv;
    lw_loaded_entries entries = {0};
    for (const lw_shader_part *part = parts.items; part < parts.items + parts.count; part++)
        LW_PUSH(l->arena, entries,
                (lw_loaded_entry){.name = part->entry.name,
                                  .signature = part->entry.name,
                                  .can_launch = part->entry.stage == LW_STAGE_COMPUTE,
                                  .data = part});
    return entries;
}

// Some compilers end the lane even where the language says that it stays as a helper: older DXC for
// `clip`, and older glslang for Vulkan 1.3.
static bool discard_demotes(const lw_compile_request *request)
{
    const char *environment = request->recipe->target_env;
    return request->tool->compiler != LW_GLSLANG ||
           (environment && lw_is_one_of(environment, "vulkan1.3 vulkan1.4") &&
            !lw_recipe_option(request->recipe, "--discard-is-terminate"));
}

// DXC's SPIR-V back end lacks some of what Direct3D has, such as structures that mix resources and
// numbers, and Slang has most of that. A missing name or include would stop Slang too.
static bool compile_with_slang_instead(lw_loader *l, const lw_compile_request *request,
                                       const lw_problem *failure, lw_bytes *spirv)
{
    if (request->tool->compiler != LW_DXC || request->recipe->compiler ||
        failure->cause == LW_CAUSE_UNDEFINED_NAME || !(failure->line || l->compilers->crashed))
        return false;
    lw_tool slang = lw_toolbox_find(l->compilers->toolbox, LW_SLANG, NULL);
    lw_compile_request instead = *request;
    instead.tool = &slang;
    if (!slang.path || lw_foreign_option(&instead) ||
        !lw_compile(l->arena, l->compilers, &instead, spirv, &(lw_problem){.arena = l->arena}))
        return false;
    lw_note_assumption(l->notes, "shaders of which DXC made no SPIR-V were compiled with Slang; "
                                 "`--compiler dxc` shows DXC's reasons");
    return true;
}

// The glslang on PATH is the one that the user's build has, but a distribution's may be years old.
static bool compile_with_current_glslang(lw_loader *l, const lw_compile_request *request,
                                         lw_problem *failure, lw_bytes *spirv)
{
    if (request->tool->compiler != LW_GLSLANG || failure->clues.missing_include ||
        failure->cause == LW_CAUSE_REDEFINED_BUILT_IN ||
        (failure->status != LW_BAD_INPUT && !l->compilers->crashed))
        return false;
    bool is_chosen = request->recipe->compiler || lw_environment(l->arena, "LANEWISE_GLSLANG"),
         is_too_old = failure->cause == LW_CAUSE_UNKNOWN_EXTENSION;
    const char *path = is_chosen ? NULL : lw_find_fetched_glslang(l->arena);
    if (!path && is_too_old)
        failure->message = lw_format(
            l->arena, "%s\n%s may be too old for this; %s", failure->message, request->tool->path,
            is_chosen ? "name a current one"
                      : "`lanewise doctor --install glslang` fetches a current one");
    if (!path || lw_same_file(l->arena, path, request->tool->path))
        return false;
    lw_tool current = lw_toolbox_find(l->compilers->toolbox, LW_GLSLANG, path);
    lw_compile_request again = *request;
    again.tool = &current;
    lw_problem second = {.arena = failure->arena};
    if (current.path && lw_compile(l->arena, l->compilers, &again, spirv, &second))
        return true;
    if (is_too_old && second.status != LW_OK)
        *failure = second;
    return false;
}

static bool make_spirv(lw_loader *l, const lw_compile_request *request, lw_bytes *spirv)
{
    lw_strings guesses = {0};
    lw_compile_request noting = *request;
    noting.guesses = &guesses;
    lw_problem failure = *l->problem;
    if (!lw_compile(l->arena, l->compilers, &noting, spirv, &failure) &&
        !compile_with_slang_instead(l, &noting, &failure, spirv) &&
        !compile_with_current_glslang(l, &noting, &failure, spirv)) {
        *l->problem = failure;
        return false;
    }
    for (uint32_t i = 0; i < guesses.count; i++)
        lw_note_assumption(l->notes, guesses.items[i]);
    return true;
}

// `spirv` may hold the compiled code already.
static lw_module *compile(lw_loader *l, const lw_compile_request *request,
                          const lw_lowering *lowering, lw_bytes *spirv)
{
    const uint32_t *block = lowering->block;
    lw_spirv_options options = {.arguments = lowering->arguments,
                                .block = {block[0], block[1], block[2]},
                                .direct3d = request->tool->compiler != LW_GLSLANG};
    lw_module *module = spirv->size || make_spirv(l, request, spirv)
                            ? lw_spirv_read(l->arena, *spirv, &options, l->problem)
                            : NULL;
    if (l->problem->status == LW_BAD_INPUT && !l->problem->line)
        l->problem->message = lw_format(l->arena, "for the entry point `%s`, %s",
                                        request->entry->name, l->problem->message);
    if (module && discard_demotes(request))
        module->flags |= LW_DISCARD_DEMOTES;
    return module;
}

// Of several failures, the one that got furthest is reported.
static lw_module *compile_part(lw_loader *l, const shader *s, lw_shader_part *part,
                               const lw_lowering *lowering, lw_bytes *spirv)
{
    lw_problem failure, furthest = {0};
    lw_loader trial = *l;
    trial.problem = &failure;
    do {
        failure = *l->problem;
        lw_compile_request request = request_for(s, part);
        *spirv = part->spirv;
        lw_module *module = compile(&trial, &request, lowering, spirv);
        if (module && part->assumption)
            lw_note_assumption(l->notes, part->assumption);
        if (module)
            return module;
        if (furthest.status == LW_OK || failure.line > furthest.line)
            furthest = failure;
    } while (lw_guess_again(l->arena, &s->text, part, &failure));
    *l->problem = furthest;
    return NULL;
}

// A compiler may call the only entry point `main`, whatever the source calls it.
static const lw_entry *find_compiled(const lw_module *module, const char *name)
{
    for (uint32_t i = 0; i < module->entries.count; i++)
        if (module->entries.count == 1 ||
            lw_equal(module->entries.items[i].name, lw_unqualified_name(name)))
            return &module->entries.items[i];
    return NULL;
}

static bool lower(lw_loader *l, const lw_loaded_entry *entry, const lw_lowering *lowering,
                  lw_unit *unit)
{
    const shader *s = entry->module->data;
    lw_shader_part *part = lw_copy(l->arena, entry->data, 1, sizeof *part);
    const lw_entry_point *source = &part->entry;
    if (source->stage == LW_NONE)
        lw_problem_set(
            l->problem, LW_BAD_INPUT,
            "cannot tell the stage of `%s`; give it with -T, as in `-T ps_6_6` or `-T frag`",
            source->name);
    else
        unit->module = compile_part(l, s, part, lowering, &unit->spirv);
    // GLSL without a #version may be a body, which relies on what its includer puts before it.
    if (!unit->module && s->tool.compiler == LW_GLSLANG && !s->text.source_set.glsl)
        l->problem->cause = LW_CAUSE_UNDEFINED_NAME;
    if (!unit->module)
        return false;
    const lw_entry *compiled = find_compiled(unit->module, source->name);
    if (!compiled)
        return LW_FAIL(l->problem, LW_BAD_INPUT, "the compiler's output has no entry point `%s`",
                       source->name);
    unit->spirv_entry = compiled->name;
    unit->entry = *compiled;
    unit->entry.name = source->name;
    unit->entry.wave = compiled->wave ? compiled->wave : source->wave;
    unit->source_set = &part->source_set;
    unit->arguments = lowering->arguments;
    lw_find_unit_files(l, unit);
    return true;
}

// slangc offers GLSL's names, which a #version or `import glsl` asks for. The worker does not,
// since they would slow down every start.
static bool needs_glsl_names(const lw_source_set *source_set)
{
    for (uint32_t i = 0; i < source_set->copies.count; i++) {
        const lw_source_file *file = source_set->copies.items[i].file;
        for (uint32_t k = 0; k < file->references.count; k++)
            if (lw_equal(file->references.items[k].path, "glsl.slang"))
                return true;
    }
    return source_set->glsl;
}

static bool prepare(lw_loader *l, shader *s)
{
    const lw_source_file *file = s->text.source_set.copies.items[0].file;
    if (file->ends_in_comment) {
        l->problem->line = LW_LAST(file->source->comments).line;
        return LW_FAIL(l->problem, LW_BAD_INPUT, "this comment is never closed");
    }
    if (!choose_tool(l, s->text.language, &s->tool))
        return false;
    if (needs_glsl_names(&s->text.source_set))
        s->tool.worker = NULL;
    s->key = lw_source_set_key(&s->text.source_set);
    lw_compile_request request = request_for(s, NULL);
    return !lw_foreign_option(&request) ||
           LW_FAIL(l->problem, LW_UNSUPPORTED,
                   "the option `%s` could change the code, and %s, which compiles this shader, has "
                   "none like it",
                   lw_foreign_option(&request), s->tool.name);
}

static void note_includes(const lw_loader *l, const lw_source_set *source_set)
{
    for (uint32_t i = 1; i < source_set->copies.count; i++) {
        const lw_source_file *file = source_set->copies.items[i].file;
        if (file->is_stand_in)
            lw_note_assumption(l->notes,
                               "Unity's own headers were not found, so lanewise's stand-ins "
                               "took their place; -I gives the folder of the real ones");
        else
            LW_PUSH(l->notes->arena, l->notes->files, file->real_path);
    }
}

void lw_load_shader(lw_loader *l)
{
    static const lw_module_kind kind = {list, lower};
    const lw_recipe *recipe = &l->input->recipe;
    shader s = {0};
    if (!lw_open_shader(l->arena, l->compilers->files, recipe, l->loaded->language->name, &s.text,
                        l->problem))
        return;
    s.text.has_all_macros = l->input->has_own_options;
    note_includes(l, &s.text.source_set);
    bool lacks_main = lw_equal(s.text.language, "glsl") && !s.text.dialect;
    bool is_piece = lacks_main && !s.text.source_set.glsl && !recipe->profile;
    if ((lw_is_header(recipe->path) || is_piece) && !recipe->entry && !l->input->has_own_options) {
        l->loaded->if_empty = "it is a header, and no shader that was checked includes it";
    } else if (prepare(l, &s)) {
        l->loaded->if_empty = lw_explain_no_entry(l->arena, recipe);
        if (!lacks_main)
            lw_add_module(l, &kind, &s, sizeof s);
    }
}
