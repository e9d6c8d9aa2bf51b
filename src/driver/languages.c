// What a file's name says of its language.

#include "driver/run.h"

static bool has_suffix(const char *path, const char *suffixes)
{
    char lower[16] = {0};
    const char *suffix = lw_path_suffix(path);
    for (size_t i = 0; suffix[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)(suffix[i] | 0x20);
    return *lower && lw_is_one_of(lower, suffixes);
}

lw_language lw_language_of(const char *path)
{
    if (has_suffix(path, ".spv .spirv"))
        return LW_SPIRV;
    if (has_suffix(path, ".lwir"))
        return LW_TEXT_IR;
    if (has_suffix(path, ".hlsl .hlsli .fx .fxh"))
        return LW_HLSL;
    if (has_suffix(path, ".slang"))
        return LW_SLANG_SOURCE;
    if (has_suffix(path, ".glsl .glsli"))
        return LW_GLSL;
    if (has_suffix(path, ".vert .frag .comp .geom .tesc .tese .mesh .task .rgen .rint .rahit "
                         ".rchit .rmiss .rcall .vsh .fsh .psh .csh"))
        return LW_HLSL_OR_GLSL;
    return LW_NOT_A_SHADER;
}

bool lw_is_header(const char *path)
{
    return has_suffix(path, ".hlsli .fxh .glsli");
}
