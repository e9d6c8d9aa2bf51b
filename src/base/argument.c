// Parses the values of --arg, and finds the one for a parameter or a constant.

#include "base/argument.h"

#include "base/real.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool lw_is_buffer_text(const char *value)
{
    return lw_equal(value, "auto") || *value == '@' || lw_starts_with(value, LW_BYTES_PREFIX) ||
           value[strcspn(value, "[=")] == '[';
}

// `maps[2]=auto` names an element of an array, where `f32[2]=1` is a buffer with no name.
static bool names_an_element(const char *text)
{
    const char *equals = strchr(text, '=');
    return *text != '@' && equals && equals > text && equals[-1] == ']' &&
           lw_is_buffer_text(equals + 1);
}

bool lw_argument_parse(lw_arena *arena, const char *text, lw_argument *argument,
                       lw_problem *problem)
{
    const char *equals =
                   lw_is_buffer_text(text) && !names_an_element(text) ? NULL : strchr(text, '='),
               *value = equals ? equals + 1 : text;
    *argument =
        (lw_argument){.name = equals ? lw_strndup(arena, text, (size_t)(equals - text)) : NULL,
                      .text = lw_strdup(arena, text),
                      .value = lw_strdup(arena, value),
                      .is_buffer = lw_is_buffer_text(value) || strchr(value, ',')};
    if (argument->is_buffer)
        return true;
    if (equals == text || !*value ||
        (!equals && !strchr("+-.0123456789", *value) && !lw_is_one_of(value, "true false")))
        return LW_FAIL(problem, LW_BAD_USAGE, "the argument `%s` should read NAME=VALUE", text);
    if (lw_is_one_of(value, "true false"))
        value = *value == 't' ? "1" : "0";

    char *end = NULL;
    errno = 0;
    argument->integer = strtoll(value, &end, lw_starts_with_any_case(value, "0x") ? 16 : 10);
    argument->whole = !*end && !errno;
    argument->real = strtod(value, &end);
    if (*end && (end == value || !lw_equal_any_case(end, "f")))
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

bool lw_argument_use(const lw_arguments *arguments, const lw_argument *argument, bool real,
                     uint32_t width, uint64_t *bits)
{
    // An integer may be written with a sign or without one.
    bool fits = argument->whole &&
                (width >= 64 || (argument->integer >= -(INT64_C(1) << (width - 1)) &&
                                 argument->integer <= (int64_t)(UINT64_MAX >> (64 - width))));
    if (argument->is_buffer || (real ? width < 16 : !fits))
        return false;
    if (arguments->used)
        arguments->used[argument - arguments->list.items] = true;
    *bits = real ? lw_real_bits(argument->real, width)
                 : (uint64_t)argument->integer & (UINT64_MAX >> (64 - width));
    return true;
}

// The last one wins, so that the command line overrides the configuration.
bool lw_argument_bits(const lw_arguments *arguments, const char *name, bool real, uint32_t width,
                      uint64_t *bits)
{
    for (uint32_t i = arguments && name ? arguments->list.count : 0; i--;) {
        const lw_argument *argument = &arguments->list.items[i];
        if (argument->name && names_match(argument->name, name) &&
            lw_argument_use(arguments, argument, real, width, bits))
            return true;
    }
    return false;
}

const lw_argument *lw_argument_named(const lw_arguments *arguments, const char *path)
{
    for (uint32_t i = arguments->list.count; i--;)
        if (arguments->list.items[i].name && names_match(arguments->list.items[i].name, path))
            return &arguments->list.items[i];
    return NULL;
}

const lw_argument *lw_argument_unnamed(const lw_arguments *arguments, uint32_t position)
{
    for (uint32_t i = 0; i < arguments->list.count; i++)
        if (!arguments->list.items[i].name && !position--)
            return &arguments->list.items[i];
    return NULL;
}

const lw_argument *lw_argument_for(const lw_arguments *arguments, const char *name,
                                   uint32_t position)
{
    const lw_argument *found = NULL;
    for (uint32_t i = 0, unnamed = 0; i < arguments->list.count; i++) {
        const lw_argument *argument = &arguments->list.items[i];
        uint32_t number = 0;
        if (argument->name ? lw_equal(argument->name, name) ||
                                 (lw_parse_u32(argument->name, &number) && number == position)
                           : unnamed++ == position)
            found = argument;
    }
    return found;
}
