// Each compiler's command line. All are asked for unoptimised SPIR-V with lines, which keeps the
// user's names and calls.

#include "toolchain/compile.h"

#include "toolchain/dxc/repairs.h"

#include <stdlib.h>
#include <string.h>

static const char *const dxc_stages[LW_STAGE_COUNT] = {
    "cs", "vs", "hs", "ds", "gs", "ps", "as", "ms", "lib", "lib", "lib", "lib", "lib", "lib"};
static const char *const glslang_stages[LW_STAGE_COUNT] = {
    "comp", "vert", "tesc", "tese",  "geom",  "frag",  "task",
    "mesh", "rgen", "rint", "rahit", "rchit", "rmiss", "rcall"};

static void add(lw_arena *arena, lw_strings *words, const char *text)
{
    lw_strings more = lw_split_command(arena, text);
    lw_strings_append(arena, words, &more);
}

bool lw_is_slang_source(const lw_compile_request *request)
{
    const char *language = request->recipe->language;
    return language ? lw_equal(language, "slang")
                    : lw_ends_with_any_case(request->recipe->path, ".slang");
}

// Options of DXC and of slangc that mean the same. An empty name is an option that is not needed.
static const char *const counterparts[][2] = {
    {"-Zpr", "-matrix-layout-row-major"},
    {"-Zpc", "-matrix-layout-column-major"},
    {"-fvk-use-scalar-layout", "-fvk-use-scalar-layout"},
    {"-fvk-use-scalar-layout", "-force-glsl-scalar-layout"},
    {"-fvk-use-dx-layout", "-fvk-use-dx-layout"},
    {"-fvk-use-gl-layout", "-fvk-use-gl-layout"},
    {"-spirv", "-D__spirv__=1"},
    {"-Gec", ""},
    {"-enable-payload-qualifiers", ""},
    {"-disable-payload-qualifiers", ""},
};

// One of the recipe's options as the request's compiler spells it, or NULL if it has none like it.
static const char *translate(const lw_compile_request *request, const char *option)
{
    lw_compiler from = request->recipe->dialect, to = request->tool->compiler;
    if (from == to)
        return lw_equal(option, "-Gec") ? "" : option; // DXC refuses -Gec for SPIR-V
    for (size_t i = 0; from != LW_GLSLANG && to != LW_GLSLANG && i < LW_COUNT(counterparts); i++)
        if (lw_equal(option, counterparts[i][from == LW_SLANG]))
            return counterparts[i][to == LW_SLANG];
    return NULL;
}

const char *lw_foreign_option(const lw_compile_request *request)
{
    for (uint32_t i = 0; i < request->recipe->options.count; i++)
        if (!translate(request, request->recipe->options.items[i]))
            return request->recipe->options.items[i];
    return NULL;
}

static void add_recipe_options(lw_arena *arena, lw_strings *words,
                               const lw_compile_request *request)
{
    for (uint32_t i = 0; i < request->recipe->options.count; i++) {
        const char *option = translate(request, request->recipe->options.items[i]);
        // Slang refuses -specialize where there is no entry point.
        if (lw_equal(option, "-specialize") && !request->entry)
            i++;
        else if (option && *option && !lw_equal(option, "-spirv"))
            LW_PUSH(arena, *words, option);
    }
}

// Direct3D packs a structured buffer tightly, which decides its strides.
static bool wants_direct3d_layout(const lw_compile_request *request)
{
    const lw_recipe *recipe = request->recipe;
    bool chosen = lw_recipe_option(recipe, "-spirv") || lw_recipe_option(recipe, "-fvk-use-") ||
                  lw_recipe_option(recipe, "-force-glsl-scalar-layout");
    return !chosen && !request->source_set->mentions_vulkan && !lw_is_slang_source(request);
}

static const char *dxc_profile(lw_arena *arena, const lw_compile_request *request)
{
    const char *profile = request->recipe->profile,
               *model = profile ? strstr(profile, "_6_") : NULL;
    uint32_t stage = request->entry ? request->entry->stage
                     : profile      ? lw_stage_named(profile)
                                    : LW_NONE;
    const char *kind = stage == LW_NONE ? "lib" : dxc_stages[stage];
    model = model ? model + strlen("_6_") : "6";
    if (request->dxc_repairs && request->dxc_repairs->least_model > strtoul(model, NULL, 10))
        return lw_format(arena, "%s_6_%u", kind, request->dxc_repairs->least_model);
    return lw_format(arena, "%s_6_%s", kind, model);
}

static void add_dxc(lw_arena *arena, lw_strings *words, const lw_compile_request *request)
{
    const char *profile = dxc_profile(arena, request);
    // For Vulkan 1.3, `discard` is a demotion, as it is in Direct3D. -fcgl skips legalisation.
    const lw_dxc_repairs *repairs = request->dxc_repairs;
    add(arena, words,
        lw_format(arena, "-spirv -fspv-target-env=%s -T",
                  repairs->beyond_vulkan ? "universal1.5" : "vulkan1.3"));
    LW_PUSH(arena, *words, profile);
    const char *version = repairs->as_hlsl_2018 ? "2018" : request->recipe->hlsl_version;
    if (version)
        add(arena, words, lw_format(arena, "-HV %s", version));
    if (request->recipe->enable_16bit_types || repairs->with_16bit_types)
        add(arena, words, "-enable-16bit-types");
    add_recipe_options(arena, words, request);
    if (!request->entry) {
        add(arena, words, "-P -Fi " LW_OUTPUT_NAME);
        return;
    }
    add(arena, words, "-fspv-debug=line -fcgl -Vd -no-warnings -Fo " LW_OUTPUT_NAME);
    if (wants_direct3d_layout(request))
        add(arena, words, "-fvk-use-dx-layout");
    if (!lw_starts_with(profile, "lib")) {
        add(arena, words, "-E");
        LW_PUSH(arena, *words, lw_unqualified_name(request->entry->name));
    }
}

// HLSL tests the macros that DXC defines for the stage and the shader model.
static void add_target_macros(lw_arena *arena, lw_strings *words, const lw_compile_request *request)
{
    static const struct {
        const char *profile, *name;
        int value;
    } stages[] = {{"ps", "PIXEL", 0},    {"vs", "VERTEX", 1}, {"gs", "GEOMETRY", 2},
                  {"hs", "HULL", 3},     {"ds", "DOMAIN", 4}, {"cs", "COMPUTE", 5},
                  {"lib", "LIBRARY", 6}, {"ms", "MESH", 13},  {"as", "AMPLIFICATION", 14}};
    const char *profile = dxc_profile(arena, request);
    add(arena, words,
        lw_format(arena, "-D__SHADER_TARGET_MAJOR=6 -D__SHADER_TARGET_MINOR=%ld",
                  strtol(strrchr(profile, '_') + 1, NULL, 10)));
    const char *version = request->recipe->hlsl_version;
    if (version)
        add(arena, words,
            lw_format(arena, "-D__HLSL_VERSION=%s", lw_equal(version, "202x") ? "2029" : version));
    if (request->recipe->enable_16bit_types)
        add(arena, words, "-D__HLSL_ENABLE_16_BIT=1");
    for (size_t i = 0; i < LW_COUNT(stages); i++) {
        add(arena, words,
            lw_format(arena, "-D__SHADER_STAGE_%s=%d", stages[i].name, stages[i].value));
        if (lw_starts_with(profile, stages[i].profile))
            add(arena, words, lw_format(arena, "-D__SHADER_TARGET_STAGE=%d", stages[i].value));
    }
}

// A build that runs slangc has Slang's own macros. For any other, Slang stands in for DXC 1.9.
static void add_compiler_macros(lw_arena *arena, lw_strings *words,
                                const lw_compile_request *request)
{
    if (request->recipe->dialect == LW_SLANG) {
        add(arena, words,
            "-D__SLANG_COMPILER__=1 -D__HLSL__=1 -D__SLANG__=0 -D__HLSL_VERSION=2018");
        return;
    }
    add(arena, words,
        "-D__hlsl_dx_compiler=1 -D__DXC_VERSION_MAJOR=1 -D__DXC_VERSION_MINOR=9 "
        "-D__DXC_VERSION_RELEASE=2602 -D__DXC_VERSION_COMMITS=17 -D__clang__=1 "
        "-D__HLSL_VERSION=2021");
    if (request->as_spirv || lw_asks_for_spirv(request->recipe))
        add(arena, words, "-D__spirv__=1 -D__SPIRV_MAJOR_VERSION__=1 -D__SPIRV_MINOR_VERSION__=6");
}

// `[require]` only checks a capability. Without the option, Slang makes arrays of descriptors,
// whose indices need a mark that those of the heap do not.
static bool requires_descriptor_heap(const lw_source_set *source_set)
{
    for (uint32_t i = 0; i < source_set->copies.count; i++)
        if (lw_uses_of(source_set->copies.items[i].file->source, LW_DESCRIPTOR_HEAP).count)
            return true;
    return false;
}

static void add_slang_entry(lw_arena *arena, lw_strings *words, const lw_entry_point *entry)
{
    const char *stage = entry->stage == LW_STAGE_PIXEL ? "fragment" : lw_stage_names[entry->stage];
    LW_PUSH(arena, *words, "-entry");
    LW_PUSH(arena, *words, entry->name);
    add(arena, words, lw_format(arena, "-stage %s", stage));
}

static void add_slang(lw_arena *arena, lw_strings *words, const lw_compile_request *request)
{
    if (lw_is_slang_source(request)) {
        add(arena, words, "-lang slang");
    } else {
        add_compiler_macros(arena, words, request);
        add_target_macros(arena, words, request);
    }
    LW_PUSH(arena, *words, request->source_set->copies.items[0].name);
    if (!request->entry) {
        add_recipe_options(arena, words, request);
        add(arena, words, "-E");
        return;
    }
    // The wheel has no optimiser, hence -O0. Without the capability, `discard` would be a kill.
    add(arena, words,
        "-target spirv -O0 -g1 -capability spvDemoteToHelperInvocation "
        "-ignore-capabilities -fvk-use-entrypoint-name -warnings-disable 39029");
    add_slang_entry(arena, words, request->entry);
    for (uint32_t i = 0; i < request->also.count; i++)
        add_slang_entry(arena, words, &request->also.items[i]);
    add_recipe_options(arena, words, request);
    if (wants_direct3d_layout(request))
        add(arena, words, "-fvk-use-dx-layout");
    if (requires_descriptor_heap(request->source_set))
        add(arena, words, "-capability " LW_DESCRIPTOR_HEAP);
}

// A shader for OpenGL is compiled for Vulkan too, unless it asks which of the two it is for.
static bool needs_opengl(const lw_compile_request *request)
{
    for (uint32_t i = 0;
         lw_recipe_option(request->recipe, "-G") && i < request->source_set->copies.count; i++) {
        const char *text = request->source_set->copies.items[i].file->source->text;
        if (strstr(text, "VULKAN") || strstr(text, "GL_SPIRV"))
            return true;
    }
    return false;
}

// The source's copy already has the recipe's version and preamble.
static void add_glslang(lw_arena *arena, lw_strings *words, const lw_compile_request *request)
{
    const char *environment = request->recipe->target_env;
    // -R and the automatic mappings let shaders written for OpenGL through, and -r what drivers
    // forgive.
    add(arena, words,
        needs_opengl(request)
            ? "-G"
            : lw_format(arena, "-V -R --target-env %s", environment ? environment : "vulkan1.2"));
    add(arena, words,
        lw_format(
            arena,
            "-r -g -Od --auto-map-bindings --auto-map-locations --quiet -S %s -o " LW_OUTPUT_NAME,
            glslang_stages[request->entry->stage]));
    if (lw_recipe_option(request->recipe, "--hlsl-offsets"))
        add(arena, words, "--hlsl-offsets");
}

lw_strings lw_compiler_arguments(lw_arena *arena, const lw_compile_request *request)
{
    lw_compiler compiler = request->tool->compiler;
    lw_strings words = {0};
    // To DXC and glslang, a bare -DNAME means 1; to Slang, nothing.
    for (uint32_t i = 0; i < request->source_set->defines.count; i++) {
        const char *define = request->source_set->defines.items[i];
        LW_PUSH(arena, words, lw_format(arena, "-D%s%s", define, strchr(define, '=') ? "" : "=1"));
    }
    for (uint32_t i = 0; i < request->source_set->search.count; i++)
        LW_PUSH(arena, words, lw_format(arena, "-I%s", request->source_set->search.items[i]));
    (compiler == LW_DXC     ? add_dxc
     : compiler == LW_SLANG ? add_slang
                            : add_glslang)(arena, &words, request);
    if (compiler != LW_SLANG)
        LW_PUSH(arena, words, request->source_set->copies.items[0].name);
    return words;
}
