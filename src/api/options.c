// Sets options by name, for a caller that cannot include the header and so does not know their
// layout.

#include "base/text.h"

#include <lanewise/lanewise.h>
#include <stdlib.h>
#include <string.h>

#define FIELD(name)                                                                                \
    {                                                                                              \
#name, offsetof(lw_options, name), sizeof((lw_options){0}.name)                            \
    }

// The options that the Python package passes on.
static const struct {
    const char *name;
    size_t offset, size;
} fields[] = {
    // clang-format off
    FIELD(target), FIELD(compiler), FIELD(entry), FIELD(profile), FIELD(include_dirs),
    FIELD(defines), FIELD(block), FIELD(arguments), FIELD(level), FIELD(possible), FIELD(config),
    FIELD(no_config), FIELD(cache_dir), FIELD(no_cache), FIELD(jobs), FIELD(timeout_seconds),
    FIELD(progress), FIELD(nvcc_options), FIELD(shared_bytes), FIELD(grid), FIELD(symbols),
    FIELD(saves), FIELD(exact), FIELD(seed), FIELD(budget_millions), FIELD(lines),
    FIELD(counts_only), FIELD(no_advice), FIELD(clock_mhz), FIELD(for_page), FIELD(launch_skip),
    FIELD(launch_count), FIELD(capture), FIELD(warm),
    FIELD(input), FIELD(input_size), FIELD(tries), FIELD(no_checks),
    // clang-format on
};

lw_options *lw_options_new(void)
{
    lw_options *options = lw_must(malloc(sizeof *options));
    *options = (lw_options)LW_OPTIONS_INIT;
    return options;
}

lw_status lw_options_set(lw_options *options, const char *name, const void *value, size_t size)
{
    for (size_t i = 0; i < LW_COUNT(fields); i++) {
        if (lw_equal(name, fields[i].name) && size == fields[i].size) {
            memcpy((char *)options + fields[i].offset, value, size);
            return LW_OK;
        }
    }
    return LW_BAD_USAGE;
}

void lw_options_free(lw_options *options)
{
    free(options);
}
