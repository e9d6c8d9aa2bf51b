// The table of dialects, and the steps that all of them share.

#include "dialects/dialect.h"

#include <string.h>

static bool has_main(lw_arena *arena, const lw_shader *shader)
{
    (void)arena;
    const lw_source_set *source_set = &shader->source_set;
    return source_set->glsl ? source_set->has_main : lw_shader_has_function(source_set, "main");
}

static void add_main(lw_shader_divider *d)
{
    lw_add_part(d, "main", lw_glsl_stage(d->arena, d->shader));
}

// One stage in one file, for Vulkan, OpenGL, OpenGL ES or WebGL.
static const lw_dialect plain_glsl = {"glsl", "glsl", has_main, .divide = add_main};

// A shader has the first of these that recognises it.
static const lw_dialect *const dialects[] = {
    &lw_unity,     &lw_godot,        &lw_libretro, &lw_typed_sections,
    &lw_shadertoy, &lw_stage_macros, &lw_three_js, &plain_glsl,
};

// For a file that may be HLSL or GLSL. Only GLSL has a #version, but its host may add that.
static bool is_glsl(const lw_shader *shader)
{
    const lw_recipe *recipe = &shader->recipe;
    const lw_source *source = lw_source_in(&shader->source_set, 0);
    if (shader->source_set.glsl || recipe->dialect == LW_GLSLANG)
        return true;
    // A profile with a shader model, such as ps_6_0, is HLSL's.
    if (recipe->profile && strchr(recipe->profile, '_'))
        return false;
    if (lw_equal(recipe->compiler, "glslang"))
        return true;
    return !lw_source_uses(source,
                           "numthreads cbuffer SV_Target SV_TARGET SV_Position SV_POSITION") &&
           lw_source_uses(source, "vec2 vec3 vec4 ivec2 uvec2 uvec3 local_size_x gl_Position "
                                  "gl_FragColor gl_FragData gl_GlobalInvocationID "
                                  "gl_LocalInvocationID");
}

bool lw_open_shader(lw_arena *arena, lw_files *files, const lw_recipe *recipe, const char *language,
                    lw_shader *shader, lw_problem *problem)
{
    *shader = (lw_shader){.language = language, .recipe = *recipe};
    if (!lw_source_set_gather(arena, files, recipe, &shader->source_set, problem))
        return false;
    if (lw_equal(language, "shader"))
        shader->language = is_glsl(shader) ? "glsl" : "hlsl";
    for (size_t i = 0; !shader->dialect && i < LW_COUNT(dialects); i++)
        if (lw_is_one_of(shader->language, dialects[i]->found_in) &&
            dialects[i]->recognise(arena, shader))
            shader->dialect = dialects[i];
    if (!shader->dialect)
        return true;
    shader->language = shader->dialect->language;
    lw_make_default_choices(arena, shader);
    if (shader->dialect->configure)
        shader->dialect->configure(arena, shader);
    // A new macro may name an include too.
    bool unchanged = shader->recipe.defines.count == recipe->defines.count &&
                     shader->recipe.forced_includes.count == recipe->forced_includes.count;
    return unchanged ||
           lw_source_set_gather(arena, files, &shader->recipe, &shader->source_set, problem);
}

lw_shader_parts lw_divide_shader(lw_arena *arena, const lw_shader *shader, lw_notes *notes)
{
    const lw_recipe *recipe = &shader->recipe;
    uint32_t wanted = recipe->profile ? lw_stage_named(recipe->profile) : LW_NONE;
    lw_shader_divider d = {.arena = arena, .shader = shader, .notes = notes};
    lw_shader_parts kept = {0};
    shader->dialect->divide(&d);
    // A profile picks among several entry points, and decides the stage of a single one.
    if (wanted != LW_NONE && d.parts.count == 1)
        d.parts.items[0].entry.stage = wanted;
    for (uint32_t i = 0; i < d.parts.count; i++) {
        lw_shader_part *part = &d.parts.items[i];
        if ((wanted != LW_NONE && part->entry.stage != wanted) ||
            (recipe->entry && !lw_equal(recipe->entry, part->entry.name)))
            continue;
        if (shader->dialect == &plain_glsl && !shader->has_all_macros)
            lw_guess_stage_macros(arena, part);
        if (lw_equal(shader->language, "glsl"))
            lw_modernise_glsl(arena, part);
        LW_PUSH(arena, kept, *part);
    }
    return kept;
}

static uint32_t count_includes(const lw_source_set *source_set, uint32_t header)
{
    uint32_t count = 0;
    for (uint32_t id = 0; id < source_set->copies.count; id++)
        for (uint32_t i = 0; i < source_set->copies.items[id].file->references.count; i++)
            count += source_set->copies.items[id].targets[i] == header;
    return count;
}

// Some engines paste each header only once, so theirs have no guards.
static bool include_headers_once(lw_shader_part *part, const lw_problem *rejection)
{
    lw_source_set *source_set = &part->source_set;
    uint32_t rejected = lw_rejected_copy(part, rejection);
    if (source_set->includes_once || rejected == LW_NONE)
        return false;
    for (; rejected && !source_set->includes_once;
         rejected = source_set->copies.items[rejected].includer) {
        const lw_source_file *header = source_set->copies.items[rejected].file;
        if (header->guard || header->once)
            break;
        source_set->includes_once = count_includes(source_set, rejected) > 1;
    }
    return source_set->includes_once;
}

bool lw_guess_again(lw_arena *arena, const lw_shader *shader, lw_shader_part *part,
                    const lw_problem *rejection)
{
    if (rejection->cause == LW_CAUSE_REDEFINED_BUILT_IN)
        return lw_rename_redefined_function(arena, part, rejection);
    if (rejection->status != LW_BAD_INPUT)
        return false;
    if (include_headers_once(part, rejection))
        return true;
    if (!shader->dialect)
        return false;
    if (lw_index_bindless_textures(arena, part, rejection))
        return true;
    if (shader->dialect == &plain_glsl && part->assumption) {
        part->source_set.defines = shader->source_set.defines;
        part->assumption = NULL;
        return true;
    }
    return shader->dialect->guess_again && shader->dialect->guess_again(arena, part, rejection);
}

// A program in another language may quote a whole shader, so its own keywords are sought first.
bool lw_is_shader_text(const lw_source *source)
{
    if (lw_token_is_directive(source, 0, "version"))
        return true;
    for (uint32_t i = 0; i < source->tokens.count; i++)
        if (source->tokens.items[i].starts_line &&
            lw_token_is_one_of(source, i,
                               "using namespace public internal class module open let var function "
                               "import package Shader shader_type $"))
            return false;
    return lw_find_function(source, "main") != LW_NONE ||
           lw_find_function(source, "mainImage") != LW_NONE ||
           lw_source_uses(source, "numthreads SV_Target SV_TARGET SV_Position SV_POSITION");
}
