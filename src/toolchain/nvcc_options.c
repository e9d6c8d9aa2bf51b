// The options of nvcc that shape the code and can do nothing else. Only these are taken from a
// repository's configuration or build commands, since others name programs to run and files to
// write.

#include "toolchain/cuda.h"

#include <string.h>

static const char SWITCHES[] =
    "-use_fast_math --use_fast_math -expt-relaxed-constexpr --expt-relaxed-constexpr "
    "-extended-lambda --extended-lambda "
    "-expt-extended-lambda --expt-extended-lambda -restrict --restrict -extra-device-vectorization "
    "--extra-device-vectorization "
    "-lineinfo --generate-line-info -g -G --device-debug -allow-unsupported-compiler "
    "--allow-unsupported-compiler -O0 -O1 -O2 -O3";

// Each with the name that it is given here.
static const char *const valued[][2] = {
    {"-std", "--std"},
    {"-maxrregcount", "--maxrregcount"},
    {"-rdc", "--relocatable-device-code"},
    {"-ftz", "--ftz"},
    {"-prec-div", "--prec-div"},
    {"-prec-sqrt", "--prec-sqrt"},
    {"-fmad", "--fmad"},
    {"-dopt", "--dopt"},
    {"-default-stream", "--default-stream"},
    {"-arch", "--gpu-architecture"},
    {"-gencode", "--generate-code"},
    {"-Xptxas", "--ptxas-options"},
    {"-U", "--undefine-macro"},
};

static const char FOR_PTXAS[] =
    "-O0 -O1 -O2 -O3 -v -warn-spills --warn-on-spills -warn-lmem-usage -dlcm -dscm -maxrregcount "
    "--maxrregcount "
    "--allow-expensive-optimizations --register-usage-level -regUsageLevel";

static bool is_harmless(lw_arena *arena, const char *name, const char *value)
{
    if (!*value ||
        value[strspn(value,
                     "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-=,[]\\\"")])
        return false;
    for (const char *at = value; lw_equal(name, "-Xptxas") && *at;
         at += strcspn(at, ","), at += *at == ',')
        if (!lw_is_one_of(lw_strndup(arena, at, strcspn(at, "=,")), FOR_PTXAS))
            return false;
    // Only -gencode has brackets and quotes, and it is read here rather than passed on.
    return lw_equal(name, "-gencode") || !strpbrk(value, "[]\\\"");
}

uint32_t lw_read_nvcc_option(lw_arena *arena, const char *const *words, uint32_t count,
                             const char **option)
{
    *option = lw_is_one_of(words[0], "-dc --device-c") ? "-rdc=true" : words[0];
    if (*option != words[0] || lw_is_one_of(words[0], SWITCHES))
        return 1;
    size_t size = lw_starts_with(words[0], "-U") ? 2 : strcspn(words[0], "=");
    const char *name = lw_strndup(arena, words[0], size), *rest = words[0] + size,
               *value = *rest       ? rest + (*rest == '=')
                        : count > 1 ? words[1]
                                    : "";
    for (size_t i = 0; i < LW_COUNT(valued); i++) {
        if ((lw_equal(name, valued[i][0]) || lw_equal(name, valued[i][1])) &&
            is_harmless(arena, valued[i][0], value)) {
            *option = lw_format(arena, "%s=%s", valued[i][0], value);
            return *rest ? 1 : 2;
        }
    }
    return 0;
}

bool lw_asks_for_debugging(const char *option)
{
    return lw_is_one_of(option, "-G --device-debug " LW_CLANG_DEBUGGING);
}

bool lw_names_architecture(const char *option)
{
    return lw_starts_with(option, "-arch=") || lw_starts_with(option, "-gencode=");
}

const char *lw_nvcc_architecture(lw_arena *arena, const lw_strings *options)
{
    for (uint32_t i = options->count; i--;) {
        const char *number =
            lw_names_architecture(options->items[i]) ? strrchr(options->items[i], '_') : NULL;
        if (number)
            return lw_format(arena, "sm%.*s", (int)strspn(number, "_0123456789af"), number);
    }
    return NULL;
}
