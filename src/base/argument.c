#include "base/argument.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool lw_argument_parse(lw_arena *arena, const char *text, lw_argument *argument,
                       lw_problem *problem)
{
    const char *equals = strchr(text, '=');
    if (!equals || equals == text || !equals[1])
        return LW_FAIL(problem, LW_BAD_USAGE, "the argument `%s` should read NAME=VALUE", text);
    const char *value = equals + 1;
    *argument = (lw_argument){.name = lw_strndup(arena, text, (size_t)(equals - text)),
                              .text = lw_strdup(arena, text)};
    if (lw_is_one_of(value, "true false"))
        value = *value == 't' ? "1" : "0";

    char *end = NULL;
    errno = 0;
    argument->integer = strtoll(value, &end, lw_starts_with_folded(value, "0x") ? 16 : 10);
    argument->whole = !*end && !errno;
    argument->real = strtod(value, &end);
    if (*end)
        return LW_FAIL(problem, LW_BAD_USAGE, "in the argument `%s`, `%s` is not a number", text,
                       value);
    return true;
}

static bool names_match(const char *given, const char *path)
{
    size_t size = strlen(path), tail = strlen(given);
    return tail <= size && strcmp(path + size - tail, given) == 0 &&
           (tail == size || path[size - tail - 1] == '.');
}

bool lw_argument_bits(const lw_arguments *arguments, const char *name, bool real, uint32_t width,
                      uint64_t *bits)
{
    if (!arguments || !name || (real && width < 32))
        return false;
    // The last one wins, so that the command line overrides the configuration.
    for (uint32_t i = arguments->list.count; i--;) {
        const lw_argument *argument = &arguments->list.items[i];
        if (!names_match(argument->name, name) || (!real && !argument->whole))
            continue;
        if (arguments->used)
            arguments->used[i] = true;
        if (!real) {
            *bits = (uint64_t)argument->integer & (UINT64_MAX >> (64 - width));
        } else if (width == 64) {
            memcpy(bits, &argument->real, sizeof *bits);
        } else {
            float single = (float)argument->real;
            uint32_t word = 0;
            memcpy(&word, &single, sizeof word);
            *bits = word;
        }
        return true;
    }
    return false;
}
