// What a file's name says of its language, or failing that, its contents.

#include "driver/run.h"

#include "isa/sass/sass.h"

#include <string.h>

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

const char *lw_source_suffixes(lw_arena *arena)
{
    lw_text all = {.arena = arena};
    lw_text_put(&all, ".h .hpp .cuh .inc .inl .ush");
    for (size_t i = 0; i < LW_COUNT(kinds); i++)
        if ((kinds[i].language >= LW_HLSL && kinds[i].language <= LW_HIP) ||
            kinds[i].language == LW_CUDA_SOURCE)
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
