// Unity's `.compute` files, which are HLSL with pragmas:
//
//   #pragma kernel Blur RADIUS=4 VERTICAL    an entry point, and its own macros
//   #pragma multi_compile _ FOG_A FOG_B      a choice of keywords, where underscores mean none
//
// Compilers ignore both. toolchain/unity_includes.c finds the headers of Unity and its packages.

#include "dialects/dialect.h"

#include <string.h>

static bool recognise(lw_arena *arena, const lw_shader *shader)
{
    for (uint32_t copy = 0; copy < shader->source_set.copies.count; copy++)
        if (lw_find_pragmas(arena, lw_source_in(&shader->source_set, copy), "kernel").count)
            return true;
    return false;
}

// The words after a pragma's name. Only spaces part them, so `SIZE=8` is one.
static lw_strings words_of_pragma(lw_arena *arena, const lw_source *source, uint32_t pragma)
{
    lw_strings words = {0};
    for (uint32_t first = pragma + 3, i = first, end = lw_line_end(source, pragma); i <= end; i++) {
        const lw_token *token = lw_token_at(source, i);
        if (i < end && token->offset + token->size == lw_token_at(source, i + 1)->offset)
            continue;
        if (lw_token_at(source, first)->kind == LW_TOKEN_WORD)
            LW_PUSH(arena, words,
                    lw_text_between(arena, source, first, i - lw_token_is(source, i, ";")));
        first = i + 1;
    }
    return words;
}

static bool defines_graphics_api(const lw_strings *defines)
{
    for (uint32_t i = 0; i < defines->count; i++)
        if (lw_starts_with(defines->items[i], "SHADER_API_"))
            return true;
    return false;
}

// As Unity 6 compiles for Direct3D 11.
static void configure(lw_arena *arena, lw_shader *shader)
{
    static const char *const macros[] = {"SHADER_STAGE_COMPUTE", "SHADER_TARGET=50",
                                         "UNITY_VERSION=600000", "UNITY_COMPILER_HLSL"};
    lw_recipe *recipe = &shader->recipe;
    if (!defines_graphics_api(&recipe->defines)) {
        lw_add_define(arena, &recipe->defines, "SHADER_API_D3D11");
        lw_add_define(arena, &recipe->defines, "SHADER_API_DESKTOP");
    }
    for (size_t i = 0; i < LW_COUNT(macros); i++)
        lw_add_define(arena, &recipe->defines, macros[i]);
    if (lw_find_pragmas(arena, lw_source_in(&shader->source_set, 0), "use_dxc").count)
        lw_add_define(arena, &recipe->defines, "UNITY_COMPILER_DXC");
    // Its usual compiler is FXC, in whose HLSL `&&` and `?:` work on vectors.
    if (!recipe->hlsl_version)
        recipe->hlsl_version = "2018";
}

static void find_choices(lw_arena *arena, const lw_source *source, lw_choices *choices)
{
    static const char *const pragmas[] = {"multi_compile", "multi_compile_local", "shader_feature",
                                          "shader_feature_local"};
    for (size_t p = 0; p < LW_COUNT(pragmas); p++) {
        lw_ids found = lw_find_pragmas(arena, source, pragmas[p]);
        for (uint32_t i = 0; i < found.count; i++) {
            lw_strings keywords = words_of_pragma(arena, source, found.items[i]);
            lw_macro_sets sets = {0};
            // A feature with one keyword may also be off.
            if (keywords.count == 1 && lw_starts_with(pragmas[p], "shader_feature"))
                LW_PUSH(arena, sets, (lw_strings){0});
            for (uint32_t k = 0; k < keywords.count; k++) {
                lw_strings set = {0};
                if (keywords.items[k][strspn(keywords.items[k], "_")])
                    LW_PUSH(arena, set, keywords.items[k]);
                LW_PUSH(arena, sets, set);
            }
            if (sets.count)
                LW_PUSH(arena, *choices, sets);
        }
    }
}

// FXC still has Direct3D 9's `sampler2D` and `tex2Dlod`. They are macros here, so that a lookup
// stays on the user's line.
static void declare_old_samplers(lw_arena *arena, lw_shader_part *part)
{
    static const char *const kinds[][3] = {
        {"2D", "Texture2D", "xy"}, {"3D", "Texture3D", "xyz"}, {"CUBE", "TextureCube", "xyz"}};
    static const char declarations[] =
        "struct lanewise_samplerKIND { TEXTURE image; SamplerState state; };\n"
        "#define samplerKIND lanewise_samplerKIND\n"
        "#define samplerKIND_float samplerKIND\n"
        "#define samplerKIND_half samplerKIND\n"
        "#define texKIND(s, at) s.image.Sample(s.state, (at).AXES)\n"
        "#define texKINDproj(s, at) s.image.Sample(s.state, (at).AXES / (at).w)\n"
        "#define texKINDbias(s, at) s.image.SampleBias(s.state, (at).AXES, (at).w)\n"
        "#define texKINDlod(s, at) s.image.SampleLevel(s.state, (at).AXES, (at).w)\n"
        "#define texKINDgrad(s, at, dx, dy) s.image.SampleGrad(s.state, (at).AXES, dx, dy)";
    for (size_t i = 0; i < LW_COUNT(kinds); i++) {
        const char *types = lw_replace(arena, "samplerKIND samplerKIND_float samplerKIND_half",
                                       "KIND", kinds[i][0]);
        if (!lw_shader_uses(&part->source_set, types))
            continue;
        const char *text = lw_replace(arena, declarations, "KIND", kinds[i][0]);
        text = lw_replace(arena, text, "TEXTURE", kinds[i][1]);
        lw_add_to_preamble(arena, part, lw_replace(arena, text, "AXES", kinds[i][2]));
    }
}

static void divide(lw_shader_divider *d)
{
    for (uint32_t copy = 0; copy < d->shader->source_set.copies.count; copy++) {
        const lw_source *source = lw_source_in(&d->shader->source_set, copy);
        lw_ids kernels = lw_find_pragmas(d->arena, source, "kernel");
        for (uint32_t i = 0; i < kernels.count; i++) {
            lw_strings words = words_of_pragma(d->arena, source, kernels.items[i]);
            if (!words.count)
                continue;
            lw_shader_part *part = lw_add_part(d, words.items[0], LW_STAGE_COMPUTE);
            declare_old_samplers(d->arena, part);
            for (uint32_t k = 1; k < words.count; k++)
                lw_add_define(d->arena, &part->source_set.defines, words.items[k]);
        }
    }
}

const lw_dialect lw_unity = {"hlsl", "hlsl",    recognise,
                             divide, configure, .find_choices = find_choices};
