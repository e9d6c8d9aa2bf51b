// The shaders of three.js's ShaderMaterial, before which its WebGLProgram puts a #version, matrices
// and attributes.

#include "dialects/dialect.h"

static const lw_supplied_name uniforms[] = {
    {"modelMatrix", "uniform mat4 modelMatrix;"},
    {"modelViewMatrix", "uniform mat4 modelViewMatrix;"},
    {"projectionMatrix", "uniform mat4 projectionMatrix;"},
    {"viewMatrix", "uniform mat4 viewMatrix;"},
    {"normalMatrix", "uniform mat3 normalMatrix;"},
    {"cameraPosition", "uniform vec3 cameraPosition;"},
    {"isOrthographic", "uniform bool isOrthographic;"},
    {0},
};

static const lw_supplied_name attributes[] = {
    {"position", "in vec3 position;"},
    {"normal", "in vec3 normal;"},
    {"uv", "in vec2 uv;"},
    {"tangent", "in vec4 tangent;"},
    {"color", "in vec3 color;"},
    {"instanceMatrix", "in mat4 instanceMatrix;"},
    {"instanceColor", "in vec3 instanceColor;"},
    {"skinIndex", "in vec4 skinIndex;"},
    {"skinWeight", "in vec4 skinWeight;"},
    {0},
};

// Whether it names one of three.js's own pieces of code that only adjust the finished colour. They
// are JavaScript strings, so no include finds them.
static bool is_colour_chunk(const lw_reference *reference)
{
    return reference->kind == LW_INCLUDE && reference->angled &&
           lw_is_one_of(reference->path, "tonemapping_fragment colorspace_fragment "
                                         "encodings_fragment premultiplied_alpha_fragment");
}

static bool recognise(lw_arena *arena, const lw_shader *shader)
{
    const lw_source_set *source_set = &shader->source_set;
    const lw_source_file *file = source_set->copies.items[0].file;
    if (source_set->glsl || !lw_shader_has_function(source_set, "main"))
        return false;
    for (uint32_t i = 0; i < file->references.count; i++)
        if (is_colour_chunk(&file->references.items[i]))
            return true;
    return lw_missing_declarations(arena, source_set, uniforms).count ||
           (lw_source_uses(file->source, "gl_Position") &&
            lw_missing_declarations(arena, source_set, (lw_supplied_name[]){attributes[0], {0}})
                .count);
}

static void declare(lw_arena *arena, lw_shader_part *part, const lw_supplied_name *names)
{
    lw_strings missing = lw_missing_declarations(arena, &part->source_set, names);
    for (uint32_t i = 0; i < missing.count; i++)
        lw_add_to_preamble(arena, part, missing.items[i]);
}

static void divide(lw_shader_divider *d)
{
    lw_shader_part *part = lw_add_part(d, "main", lw_glsl_stage(d->arena, d->shader));
    const lw_source_copy *own = &part->source_set.copies.items[0];
    declare(d->arena, part, uniforms);
    if (part->entry.stage == LW_STAGE_VERTEX)
        declare(d->arena, part, attributes);
    for (uint32_t i = 0; i < own->file->references.count; i++) {
        if (!is_colour_chunk(&own->file->references.items[i]) || own->targets[i] != LW_NONE)
            continue;
        lw_drop_line(d->arena, part, 0, own->file->references.items[i].first);
        lw_note_skipped(d->notes, "three.js's own code for tone mapping and colour spaces");
    }
}

const lw_dialect lw_three_js = {"glsl", "glsl", recognise, .divide = divide};
