// Shadertoy's shaders, which are GLSL ES 3.00 without `main` and without the declarations of their
// uniforms. The site's Common tab goes before each of the others.

#include "dialects/dialect.h"

#include "os/file.h"

#include <string.h>

// For each kind of tab, its function and the statement with which `main` calls that.
static const struct {
    const char *function, *call;
} tabs[] = {
    {"mainImage", "mainImage(lanewise_colour, lanewise_at);"},
    {"mainCubemap", "mainCubemap(lanewise_colour, lanewise_at, vec3(0), vec3(lanewise_at, 1));"},
    {"mainSound", "lanewise_colour.xy = mainSound(int(lanewise_at.x), lanewise_at.y);"},
};

static const lw_supplied_name uniforms[] = {
    {"iResolution", "uniform vec3 iResolution;"},
    {"iTime", "uniform float iTime;"},
    {"iGlobalTime", "uniform float iGlobalTime;"},
    {"iTimeDelta", "uniform float iTimeDelta;"},
    {"iFrameRate", "uniform float iFrameRate;"},
    {"iFrame", "uniform int iFrame;"},
    {"iMouse", "uniform vec4 iMouse;"},
    {"iDate", "uniform vec4 iDate;"},
    {"iSampleRate", "uniform float iSampleRate;"},
    {"iChannelTime", "uniform float iChannelTime[4];"},
    {"iChannelResolution", "uniform vec3 iChannelResolution[4];"},
    {"iChannel0", "uniform sampler2D iChannel0;"},
    {"iChannel1", "uniform sampler2D iChannel1;"},
    {"iChannel2", "uniform sampler2D iChannel2;"},
    {"iChannel3", "uniform sampler2D iChannel3;"},
    {0},
};

// The token that names a tab's function where it is defined, or LW_NONE. Those who count characters
// define it as a macro.
static uint32_t find_definition(const lw_source *source, const char *function)
{
    lw_ids uses = lw_uses_of(source, function);
    for (uint32_t i = 0; i < uses.count; i++)
        if (lw_token_is_directive(source, uses.items[i] - 2, "define"))
            return uses.items[i];
    return lw_find_function(source, function);
}

static uint32_t find_tab(const lw_source *source)
{
    for (uint32_t i = 0; i < LW_COUNT(tabs); i++)
        if (find_definition(source, tabs[i].function) != LW_NONE)
            return i;
    return LW_NONE;
}

static bool recognise(lw_arena *arena, const lw_shader *shader)
{
    (void)arena;
    return find_tab(lw_source_in(&shader->source_set, 0)) != LW_NONE;
}

// `common.glsl` beside `image.glsl`, or `sea_common.frag` beside `sea_image.frag`; or NULL.
static const char *find_common_tab(lw_arena *arena, const char *path)
{
    const char *folder = lw_path_folder(arena, path), *own = lw_path_name(path), *found = NULL;
    lw_strings names = {0};
    lw_folder_list(arena, folder, &names, NULL);
    for (uint32_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *suffix = lw_path_suffix(name);
        const char *stem = lw_strndup(arena, name, strlen(name) - strlen(suffix));
        if (lw_ends_with_any_case(stem, "common") && !lw_equal(name, own) &&
            (lw_equal_any_case(suffix, lw_path_suffix(own)) ||
             lw_equal_any_case(suffix, ".glsl")) &&
            !strncmp(name, own, strlen(stem) - strlen("common")) &&
            (!found || strlen(name) > strlen(found)))
            found = name;
    }
    return found ? lw_path_tidy(arena, lw_path_join(arena, folder, found)) : NULL;
}

static void configure(lw_arena *arena, lw_shader *shader)
{
    lw_recipe *recipe = &shader->recipe;
    if (lw_shader_uses(&shader->source_set, "HW_PERFORMANCE") &&
        !lw_shader_defines(&shader->source_set, "HW_PERFORMANCE"))
        lw_add_define(arena, &recipe->defines, "HW_PERFORMANCE=1");
    // A shader with includes or a `main` has been taken off the site, and names what it needs.
    if (shader->source_set.copies.count > 1 || shader->source_set.has_main)
        return;
    const char *common = find_common_tab(arena, recipe->path);
    recipe->forced_includes = (lw_strings){0};
    if (common)
        LW_PUSH(arena, recipe->forced_includes, common);
}

// The Shader Toy extension of Visual Studio Code has `#iChannel0 "file://a.png"`, and
// `#iUniform float speed = 1.0 in {0.0, 2.0}`.
static void replace_editor_directives(lw_arena *arena, lw_shader_part *part, uint32_t copy)
{
    const lw_source *source = lw_source_in(&part->source_set, copy);
    for (uint32_t i = 0; i < source->tokens.count; i = lw_line_end(source, i) + 1) {
        bool is_uniform = lw_token_is_directive(source, i, "iUniform");
        if (is_uniform)
            lw_add_to_preamble(
                arena, part,
                lw_format(arena, "uniform %s %s;",
                          lw_replace(arena, lw_token_text(arena, source, i + 2), "color", "vec"),
                          lw_token_text(arena, source, i + 3)));
        if (is_uniform || (source->tokens.items[i].in_directive &&
                           lw_token_starts_any_case(source, i + 1, "iChannel")))
            lw_drop_line(arena, part, copy, i);
    }
}

static void divide(lw_shader_divider *d)
{
    const lw_source_set *source_set = &d->shader->source_set;
    const lw_source *source = lw_source_in(source_set, 0);
    uint32_t tab = find_tab(source);
    bool has_main = lw_shader_has_function(source_set, "main");
    // A port with its own `main` may be a compute shader.
    uint32_t stage = has_main ? lw_glsl_stage(d->arena, d->shader) : LW_NONE;
    lw_shader_part *part = lw_add_part(d, has_main ? "main" : tabs[tab].function,
                                       stage == LW_STAGE_COMPUTE ? stage : LW_STAGE_PIXEL);
    lw_strings missing = lw_missing_declarations(d->arena, source_set, uniforms);
    for (uint32_t i = 0; i < missing.count; i++)
        lw_add_to_preamble(d->arena, part, missing.items[i]);
    for (uint32_t copy = 0; copy < source_set->copies.count; copy++)
        replace_editor_directives(d->arena, part, copy);
    for (uint32_t i = 0; i < source_set->forced.count; i++)
        lw_add_to_preamble(d->arena, part,
                           lw_format(d->arena, "#include \"%s\"", source_set->forced.items[i]));
    if (has_main)
        return;
    if (!source_set->glsl)
        part->source_set.version = "300es";
    // All of `main` counts as being on the line of the function that it calls.
    part->source_set.epilogue = lw_format(
        d->arena,
        "#line %u\nout vec4 lanewise_output; void main() { vec4 lanewise_colour = vec4(0); "
        "vec2 lanewise_at = gl_FragCoord.xy; %s lanewise_output = lanewise_colour; }\n",
        lw_token_at(source, find_definition(source, tabs[tab].function))->line, tabs[tab].call);
}

static bool is_on_line(const lw_source *source, const char *word, uint32_t line)
{
    lw_ids uses = lw_uses_of(source, word);
    for (uint32_t i = 0; i < uses.count; i++)
        if (lw_token_at(source, uses.items[i])->line == line)
            return true;
    return false;
}

// The source does not say what is bound to a channel. If the compiler rejects a line that names
// one, it is tried as a cube map and then as a volume.
static bool try_other_channel_type(lw_arena *arena, lw_shader_part *part,
                                   const lw_problem *rejection)
{
    static const char *const types[] = {"sampler2D", "samplerCube", "sampler3D"};
    lw_source_set *source_set = &part->source_set;
    uint32_t copy = lw_rejected_copy(part, rejection);
    const lw_source *source = copy == LW_NONE ? NULL : lw_source_in(source_set, copy);
    for (uint32_t type = 0; source && source_set->preamble && type + 1 < LW_COUNT(types); type++) {
        for (uint32_t channel = 0; channel < 4; channel++) {
            const char *name = lw_format(arena, "iChannel%u", channel),
                       *guess = lw_format(arena, "%s %s;", types[type], name);
            if (!is_on_line(source, name, rejection->line) || !strstr(source_set->preamble, guess))
                continue;
            source_set->preamble = lw_replace(arena, source_set->preamble, guess,
                                              lw_format(arena, "%s %s;", types[type + 1], name));
            return true;
        }
    }
    return false;
}

const lw_dialect lw_shadertoy = {"glsl", "glsl",    recognise,
                                 divide, configure, .guess_again = try_other_channel_type};
