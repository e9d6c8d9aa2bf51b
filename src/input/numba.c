// A Numba kernel's symbol has the types of the Python function's parameters, such as
// `Array<float, 2, C, mutable, aligned>`. The kernel gets each member of an array as a parameter
// of its own.

#include "input/numba.h"

#include "source/functions.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_AXES = 64
};

// The bracket of the `def NAME(` that is nearest to a line, or LW_NONE.
static uint32_t find_definition(const lw_source *source, const char *function, uint32_t line)
{
    uint32_t found = LW_NONE;
    int64_t least = INT64_MAX;
    for (uint32_t at = 0; at + 2 < source->tokens.count; at++) {
        int64_t distance = llabs((int64_t)lw_token_at(source, at)->line - line);
        if (distance < least && lw_token_is(source, at, "def") &&
            lw_token_is(source, at + 1, function) && lw_token_is(source, at + 2, "(")) {
            found = at + 2;
            least = distance;
        }
    }
    return found;
}

static lw_strings declared_names(lw_arena *arena, const lw_source *source, uint32_t bracket)
{
    lw_strings names = {0};
    lw_spans items =
        bracket == LW_NONE ? (lw_spans){0} : lw_items_in_brackets(arena, source, bracket);
    for (uint32_t i = 0; i < items.count; i++)
        if (items.items[i].first <= items.items[i].last)
            LW_PUSH(arena, names, lw_token_text(arena, source, items.items[i].first));
    return names;
}

static void add_members(lw_arena *arena, const char *name, const char *type, lw_strings *members)
{
    const char *comma = lw_starts_with(type, "Array<") ? strchr(type, ',') : NULL;
    if (!comma) {
        LW_PUSH(arena, *members, name);
        return;
    }
    static const char *const header[] = {"meminfo", "parent", "size", "itemsize"};
    for (size_t i = 0; i < LW_COUNT(header); i++)
        LW_PUSH(arena, *members, lw_format(arena, "%s_%s", name, header[i]));
    LW_PUSH(arena, *members, name); // the address of the data
    unsigned long axes = LW_MIN(strtoul(comma + 1, NULL, 10), MOST_AXES);
    for (unsigned long axis = 0; axis < axes; axis++)
        LW_PUSH(arena, *members, lw_format(arena, "%s_shape%lu", name, axis));
    for (unsigned long axis = 0; axis < axes; axis++)
        LW_PUSH(arena, *members, lw_format(arena, "%s_stride%lu", name, axis));
}

void lw_name_numba_parameters(lw_arena *arena, const lw_signature *signature,
                              const lw_source *source, uint32_t line, lw_parameters *parameters)
{
    lw_strings names =
                   declared_names(arena, source, find_definition(source, signature->word, line)),
               members = {0};
    for (uint32_t i = 0; names.count == signature->types.count && i < names.count; i++)
        add_members(arena, names.items[i], signature->types.items[i], &members);
    for (uint32_t i = 0; members.count == parameters->count && i < members.count; i++)
        parameters->items[i].name = members.items[i];
}
