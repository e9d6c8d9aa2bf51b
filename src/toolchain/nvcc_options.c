// The options of nvcc that shape the code and can do nothing else. Only these are taken from a
// repository's configuration or build commands, since others name programs to run and files to
// write.

#include "toolchain/cuda.h"

#include "gpu/occupancy.h"

#include <stdlib.h>
#include <string.h>

static const char SWITCHES[] =
    "-use_fast_math --use_fast_math -expt-relaxed-constexpr --expt-relaxed-constexpr "
    "-extended-lambda --extended-lambda "
    "-expt-extended-lambda --expt-extended-lambda -restrict --restrict -extra-device-vectorization "
    "--extra-device-vectorization "
    "-lineinfo --generate-line-info -g -G --device-debug -allow-unsupported-compiler "
    "-ewp --extensible-whole-program -keep-device-functions --keep-device-functions "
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
    {"-Ofc", "--Ofast-compile"},
    {"-jtd", "--jump-table-density"},
    {"-device-stack-protector", "--device-stack-protector"},
    {"-ftemplate-depth", "--ftemplate-depth"},
    {"-U", "--undefine-macro"},
};

// From `ptxas --help`, less those that name files or change what kind of output it makes.
static const char FOR_PTXAS[] =
    "-O0 -O1 -O2 -O3 -O --opt-level -v --verbose -w --disable-warnings -Werror --warning-as-error "
    "-warn-spills --warn-on-spills -warn-lmem-usage --warn-on-local-memory-usage "
    "-warn-double-usage --warn-on-double-precision-use -dlcm --def-load-cache -dscm "
    "--def-store-cache -flcm --force-load-cache -fscm --force-store-cache -maxrregcount "
    "--maxrregcount -func-maxrregcount --device-function-maxrregcount -maxntid --maxntid "
    "-minnctapersm --minnctapersm -override-directive-values --override-directive-values "
    "-allow-expensive-optimizations --allow-expensive-optimizations --register-usage-level "
    "-regUsageLevel -fmad --fmad -Ofc --Ofast-compile -lineinfo --generate-line-info "
    "-disable-optimizer-consts --disable-optimizer-constants -no-bb-merge --dont-merge-basicblocks "
    "-opt-fp-atomics --optimize-float-atomics -split-compile --split-compile "
    "-suppress-stack-size-warning --suppress-stack-size-warning -suppress-double-demote-warning "
    "--suppress-double-demote-warning -suppress-async-bulk-multicast-advisory-warning "
    "--suppress-async-bulk-multicast-advisory-warning -suppress-sparse-mma-advisory-info "
    "--suppress-sparse-mma-advisory-info";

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

bool lw_reads_architecture(const char *name)
{
    return lw_architecture_of((uint32_t)strtoul(name + strlen("sm_"), NULL, 10));
}

// The machine that an -arch or -gencode is for: the last that it names.
static const char *machine_of(lw_arena *arena, const char *option)
{
    const char *number = lw_names_architecture(option) ? strrchr(option, '_') : NULL;
    const char *real = number ? strstr(option, "sm_") : NULL;
    for (; real; real = strstr(real + 1, "sm_"))
        number = real + strlen("sm");
    return number ? lw_format(arena, "sm%.*s", (int)strspn(number, "_0123456789af"), number) : NULL;
}

const char *lw_nvcc_architecture(lw_arena *arena, const lw_strings *options)
{
    const char *last = NULL;
    for (uint32_t i = options->count; i--;) {
        const char *name = machine_of(arena, options->items[i]);
        if (name && lw_reads_architecture(name))
            return name;
        last = last ? last : name;
    }
    return last;
}

const char *lw_nvcc_target_option(lw_arena *arena, const lw_strings *options,
                                  const char *architecture)
{
    for (uint32_t i = options->count; i--;) {
        const char *virtual = strstr(options->items[i], "arch=compute_");
        if (!virtual || !lw_equal(machine_of(arena, options->items[i]), architecture))
            continue;
        virtual += strlen("arch=compute");
        const char *own =
            lw_format(arena, "sm%.*s", (int)strspn(virtual, "_0123456789af"), virtual);
        if (!lw_equal(own, architecture) && lw_reads_architecture(own))
            return lw_format(arena, "-gencode=arch=compute%s,code=%s", own + strlen("sm"),
                             architecture);
    }
    return lw_format(arena, "-arch=%s", architecture);
}
