// What a file's name says of its language, or failing that, its contents.

#include "driver/plan.h"

#include "isa/sass/sass.h"

#include <string.h>

enum {
    LARGEST_READ = 8 << 20, // bytes of a file that a walk searches for GPU code
    FIRST_READ = 512,
};

static bool has_suffix(const char *path, const char *suffixes)
{
    char lower[16] = {0};
    const char *suffix = lw_path_suffix(path);
    for (size_t i = 0; suffix[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)(suffix[i] | 0x20);
    return *lower && lw_is_one_of(lower, suffixes);
}

static const struct {
    const char *suffixes;
    lw_language language;
} kinds[] = {
    {".spv .spirv", LW_SPIRV},
    {".lwir", LW_TEXT_IR},
    {".hlsl .hlsli .fx .fxh", LW_HLSL},
    {".slang", LW_SLANG_SOURCE},
    {".glsl .glsli", LW_GLSL},
    {".vert .frag .comp .geom .tesc .tese .mesh .task .rgen .rint .rahit .rchit .rmiss .rcall "
     ".vsh .fsh .psh .csh",
     LW_HLSL_OR_GLSL},
    {".cl .ocl", LW_OPENCL},
    {".hip", LW_HIP},
    {".hsaco", LW_CODE_OBJECT},
    {".amdgcn", LW_AMD_ASSEMBLY},
    {".cu", LW_CUDA_SOURCE},
    {".ptx", LW_PTX},
    {".cubin", LW_CUBIN},
    {".fatbin", LW_CONTAINER},
};

bool lw_is_source(lw_language language)
{
    return (language >= LW_HLSL && language <= LW_HIP) || language == LW_CUDA_SOURCE;
}

lw_language lw_language_named(const char *name)
{
    static const struct {
        const char *name;
        lw_language language;
    } names[] = {{"hlsl", LW_HLSL}, {"slang", LW_SLANG_SOURCE},
                 {"glsl", LW_GLSL}, {"cuda", LW_CUDA_SOURCE},
                 {"hip", LW_HIP},   {"cl", LW_OPENCL}};
    for (size_t i = 0; i < LW_COUNT(names); i++)
        if (lw_equal(name, names[i].name))
            return names[i].language;
    return LW_NOT_A_SHADER;
}

const char *lw_source_suffixes(lw_arena *arena)
{
    lw_text all = {.arena = arena};
    lw_text_put(&all, ".h .hpp .cuh .inc .inl .ush");
    for (size_t i = 0; i < LW_COUNT(kinds); i++)
        if (lw_is_source(kinds[i].language))
            lw_text_printf(&all, " %s", kinds[i].suffixes);
    return lw_text_string(&all);
}

lw_language lw_language_of(const char *path)
{
    for (size_t i = 0; i < LW_COUNT(kinds); i++)
        if (has_suffix(path, kinds[i].suffixes))
            return kinds[i].language;
    return LW_NOT_A_SHADER;
}

static bool starts_with(lw_bytes bytes, const char *magic)
{
    return bytes.size >= strlen(magic) && memcmp(bytes.data, magic, strlen(magic)) == 0;
}

static lw_language language_of_text(const char *text)
{
    if (lw_starts_with(text, "lanewise-ir "))
        return LW_TEXT_IR;
    if (lw_is_amd_listing(text))
        return LW_AMD_ASSEMBLY;
    if (strstr(text, "<hip/hip_runtime.h>") || strstr(text, "\"hip/hip_runtime.h\""))
        return LW_HIP;
    if (strstr(text, "kernel void "))
        return LW_OPENCL;
    if (strstr(text, "__global__") || strstr(text, "__device__"))
        return LW_CUDA_SOURCE;
    if (lw_is_listing(text))
        return LW_SASS;
    return strstr(text, ".version ") && strstr(text, ".target ") ? LW_PTX : LW_NOT_A_SHADER;
}

lw_language lw_language_by_content(lw_arena *arena, const char *path, lw_bytes bytes)
{
    lw_bytes text;
    if (lw_is_cubin(bytes))
        return LW_CUBIN;
    if (starts_with(bytes, "\x03\x02\x23\x07") || starts_with(bytes, "\x07\x23\x02\x03"))
        return LW_SPIRV;
    if (lw_find_code_objects(arena, bytes).count || lw_has_compressed_bundle(bytes))
        return LW_CODE_OBJECT;
    // ELF, an archive, a fat binary, and Windows's executables and objects.
    if (starts_with(bytes, "\177ELF") || starts_with(bytes, "!<arch>\n") ||
        starts_with(bytes, "\x50\xed\x55\xba") || starts_with(bytes, "MZ") ||
        starts_with(bytes, "\x64\x86"))
        return LW_CONTAINER;
    if (has_suffix(path, ".sass"))
        return LW_SASS;
    if (has_suffix(path, ".cuh"))
        return LW_CUDA_SOURCE;
    return lw_decode_text(arena, bytes, &text, &(lw_problem){.arena = arena})
               ? language_of_text(text.data)
               : LW_NOT_A_SHADER;
}

bool lw_is_header(const char *path)
{
    return has_suffix(path, ".hlsli .fxh .glsli");
}

static const char UNUSUAL_SHADER[] =
    "it seems to be a shader, but a walk does not take its suffix for one, and no shader that was "
    "checked includes it; name it with -T, or list it in " LW_CONFIG_NAME;
static const char UNUSUAL_KERNEL[] =
    "it seems to hold GPU code, but a walk does not take its suffix for that, and no file that was "
    "checked includes it; name it to check it";
static const char OTHER_LANGUAGE[] =
    "it seems to be GPU code in a language or format that lanewise does not read";

const char *lw_unread_language(const char *path)
{
    if (has_suffix(path, ".cuh .ush .cginc .hlslinc .hlslh .glslh .glslinc .slangh .gdshaderinc "
                         ".fxsub .azsli .clh .hiph"))
        return "it is a header, and no file that was checked includes it";
    if (has_suffix(path,
                   ".compute .usf .shader .raytrace .cg .cgfx .sfx .hlsl11 .vs .ps_hlsl .vp .fp "
                   ".gsh .vshader .fshader .vertex .fragment .glslv .glslf .vrx .frg .essl"))
        return UNUSUAL_SHADER;
    if (has_suffix(path, ".metal .msl .metallib .wgsl .wesl .gdshader .surfshader .shadergraph "
                         ".azsl .pssl .sksl .agsl .osl .clcpp .cuf .spvasm .dxil .dxbc .cso"))
        return OTHER_LANGUAGE;
    return NULL;
}

static bool contains_any(const char *text, const char *const *marks)
{
    for (; *marks; marks++)
        if (strstr(text, *marks))
            return true;
    return false;
}

static bool has_glsl_version(const char *text)
{
    for (const char *at = text; (at = strstr(at, "#version ")); at++)
        if (strspn(at + strlen("#version "), "0123456789") == 3)
            return true;
    return false;
}

// Each mark is text that other languages and prose are unlikely to have.
static const char *judge_text(const char *path, const char *text)
{
    static const char *const shaders[] = {"[numthreads",
                                          "[NumThreads",
                                          "[shader(\"",
                                          ": SV_",
                                          ":SV_",
                                          ": sv_",
                                          "gl_Position",
                                          "gl_FragColor",
                                          "gl_FragCoord",
                                          "gl_GlobalInvocationID",
                                          "gl_LocalInvocation",
                                          ": register(",
                                          "layout(location",
                                          "layout (location",
                                          "layout(binding",
                                          "layout(set",
                                          "groupshared ",
                                          "RWTexture2D<",
                                          "RWStructuredBuffer<",
                                          NULL};
    static const char *const kernels[] = {"__global__", "__device__", "__kernel ", "kernel void ",
                                          NULL};
    static const char *const others[] = {"@triton.jit",
                                         "@cuda.jit",
                                         "@wp.kernel",
                                         "@ti.kernel",
                                         "@cute.kernel",
                                         "@workgroup_size",
                                         "<metal_stdlib>",
                                         "sycl/sycl.hpp",
                                         "CL/sycl.hpp",
                                         "#pragma omp target",
                                         "#pragma acc ",
                                         "#[spirv(",
                                         NULL};
    // These also go by suffixes that F#, PostScript and Apps Script have.
    bool stage_suffix = has_suffix(path, ".fs .gs .ps .cs .hs .ds .tcs .tes .sc");
    if (contains_any(text, others))
        return OTHER_LANGUAGE;
    if (contains_any(text, kernels) ||
        (lw_is_amd_listing(text) || (strstr(text, ".version ") && strstr(text, ".target sm_"))) ||
        (has_suffix(path, ".sass") && lw_is_listing(text)))
        return UNUSUAL_KERNEL;
    bool has_main = stage_suffix && !has_suffix(path, ".cs") && strstr(text, "void main");
    return contains_any(text, shaders) || has_glsl_version(text) || has_main ? UNUSUAL_SHADER
                                                                             : NULL;
}

const char *lw_unread_contents(const char *path)
{
    lw_file_info info = lw_file_info_of(path);
    if (info.kind != LW_REGULAR || info.size > LARGEST_READ ||
        has_suffix(path, ".md .markdown .rst .adoc .tex .htm .html .json .sarif .xml .yml .yaml "
                         ".csv .log .diff .patch"))
        return NULL;
    lw_arena arena = {0};
    lw_problem ignored = {.arena = &arena};
    char start[FIRST_READ + 1] = {0};
    lw_bytes first = {start, (size_t)LW_MIN(info.size, FIRST_READ)}, bytes;
    const char *why = NULL;
    bool read = lw_file_read_into(path, start, first.size, &ignored);
    // Images and the like show at once that they are not text.
    bool text = strlen(start) == first.size || starts_with(first, "\xff\xfe") ||
                starts_with(first, "\xfe\xff");
    if (read && starts_with(first, "\x03\x02\x23\x07"))
        why = UNUSUAL_KERNEL;
    else if (read && text && lw_file_read(&arena, path, &bytes, &ignored) &&
             lw_decode_text(&arena, bytes, &bytes, &ignored))
        why = judge_text(path, bytes.data);
    lw_arena_free(&arena);
    return why;
}
