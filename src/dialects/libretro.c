// libretro's `.slang` files, which are GLSL for Vulkan and have nothing to do with Slang. `#pragma
// stage` opens each stage's section. The format is described in the README of slang-shaders.

#include "dialects/dialect.h"

static bool read_marker(lw_arena *arena, const lw_source *source, uint32_t token, uint32_t *stage)
{
    if (!lw_token_is_directive(source, token, "pragma") || !lw_token_is(source, token + 2, "stage"))
        return false;
    *stage = lw_stage_spelled(arena, lw_token_text(arena, source, token + 3));
    return true;
}

static bool recognise(lw_arena *arena, const lw_shader *shader)
{
    for (uint32_t copy = 0; copy < shader->source_set.copies.count; copy++)
        if (lw_find_pragmas(arena, lw_source_in(&shader->source_set, copy), "stage").count)
            return true;
    return false;
}

static void divide(lw_shader_divider *d)
{
    // Without a #version it is a piece that shaders include.
    if (d->shader->source_set.glsl)
        lw_divide_sections(d, read_marker);
}

const lw_dialect lw_libretro = {"slang glsl", "glsl", recognise, .divide = divide};
