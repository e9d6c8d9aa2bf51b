// Turns --try into changes. Macros often work only in certain combinations, so every one is tried.

#include "tune/tuner.h"

#include <string.h>

enum {
    MOST_COMBINATIONS = 256
};

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

typedef struct macro {
    const char *name;
    lw_strings values;
    const char *old;   // its value in the original, or NULL
    bool needs_define; // the build gives it, so an edit to the source would have no effect
} macro;

static macro read_macro(lw_arena *arena, const char *text)
{
    size_t size = strspn(text, NAME_CHARACTERS);
    macro m = {.name = lw_strndup(arena, text, size)};
    if (!size || text[size] != '=')
        return m;
    for (const char *at = text + size; *at; at += 1 + strcspn(at + 1, ","))
        LW_PUSH(arena, m.values, lw_strndup(arena, at + 1, strcspn(at + 1, ",")));
    return m;
}

bool lw_check_tries(lw_arena *arena, const lw_strings *tries, lw_problem *problem)
{
    lw_strings names = {0};
    double combinations = 1;
    for (uint32_t i = 0; i < tries->count; i++) {
        macro m = read_macro(arena, tries->items[i]);
        if (!m.values.count || lw_strings_contain(&m.values, "") ||
            strpbrk(tries->items[i], "\r\n"))
            return LW_FAIL(problem, LW_BAD_USAGE,
                           "--try should read NAME=A,B,C, as in TILE=16,32, not `%s`",
                           tries->items[i]);
        if (lw_strings_contain(&names, m.name))
            return LW_FAIL(problem, LW_BAD_USAGE, "--try names `%s` twice; list its values in one",
                           m.name);
        LW_PUSH(arena, names, m.name);
        combinations *= m.values.count;
    }
    return combinations <= MOST_COMBINATIONS ||
           LW_FAIL(problem, LW_BAD_USAGE, "--try makes %.0f combinations, and the limit is %d",
                   combinations, MOST_COMBINATIONS);
}

static bool find_macro(const lw_tuner *t, macro *m, lw_problem *problem)
{
    const lw_strings *defines = &t->input->recipe.defines;
    const char *prefix = lw_format(t->arena, "%s=", m->name);
    m->old = lw_written_constant(t->arena, &t->files, m->name);
    m->needs_define = !m->old;
    for (uint32_t i = 0; i < defines->count; i++) {
        if (lw_starts_with(defines->items[i], prefix))
            m->old = defines->items[i] + strlen(prefix);
        m->needs_define |=
            lw_starts_with(defines->items[i], prefix) || lw_equal(defines->items[i], m->name);
    }
    for (uint32_t i = 0; i < t->files.count; i++)
        if (lw_uses_of(t->files.items[i].source, m->name).count)
            return true;
    return LW_FAIL(problem, LW_BAD_USAGE, "--try: the source does not mention `%s`", m->name);
}

static void add_value(const lw_tuner *t, const macro *m, const char *value, lw_change *change)
{
    lw_arena *arena = t->arena;
    lw_macro_value set = {.name = m->name, .value = value};
    if (lw_equal(m->old, value))
        return;
    if (!m->old || !lw_parse_u32(m->old, &set.from) || !lw_parse_u32(value, &set.to) || !set.to)
        set.from = set.to = 0;
    LW_PUSH(arena, change->macros, set);
    change->fix.title = lw_format(
        arena, "%s `%s` to %s",
        change->fix.title ? lw_format(arena, "%s,", change->fix.title) : "set", m->name, value);
    if (m->needs_define) {
        LW_PUSH(arena, change->defines, lw_format(arena, "%s=%s", m->name, value));
        return;
    }
    lw_text_edits edits = lw_set_constant(arena, &t->files, m->name, value);
    lw_append_edits(arena, &change->fix.edits, &edits);
}

bool lw_propose_macros(const lw_tuner *t, lw_changes *changes, lw_problem *problem)
{
    const lw_strings *tries = &t->request->tries;
    macro *macros = LW_NEW(t->arena, macro, tries->count);
    uint32_t combinations = 1;
    for (uint32_t i = 0; i < tries->count; i++) {
        macros[i] = read_macro(t->arena, tries->items[i]);
        combinations *= macros[i].values.count;
        if (!find_macro(t, &macros[i], problem))
            return false;
    }
    for (uint32_t k = 0; k < combinations; k++) {
        lw_change change = {.fix.kind = "macros", .subject = "the macros"};
        for (uint32_t i = 0, rest = k; i < tries->count; rest /= macros[i++].values.count)
            add_value(t, &macros[i], macros[i].values.items[rest % macros[i].values.count],
                      &change);
        if (change.macros.count)
            LW_PUSH(t->arena, *changes, change);
    }
    return true;
}

static void add_shape(lw_arena *arena, lw_launch_shapes *shapes, lw_launch_shape shape)
{
    for (uint32_t i = 0; i < shapes->count; i++)
        if (!memcmp(&shapes->items[i], &shape, sizeof shape))
            return;
    LW_PUSH(arena, *shapes, shape);
}

static uint32_t rescaled(uint32_t blocks, uint32_t from, uint32_t to)
{
    return (uint32_t)LW_MIN(((uint64_t)blocks * from + to - 1) / to, INT32_MAX);
}

// The grid covers the same threads as before, or else each block covers a tile whose side is one of
// the macros, or else the grid stays.
static void add_grids(lw_arena *arena, const lw_change *change, lw_launch_shape before,
                      lw_launch_shape shape, lw_launch_shapes *shapes)
{
    static const bool tiled_axes[][2] = {{true, true}, {true, false}, {false, true}};
    for (uint32_t axis = 0; axis < 3; axis++)
        shape.grid[axis] = rescaled(before.grid[axis], before.block[axis], shape.block[axis]);
    add_shape(arena, shapes, shape);
    for (uint32_t i = 0; i < change->macros.count; i++) {
        const lw_macro_value *m = &change->macros.items[i];
        for (size_t k = 0; m->from && k < LW_COUNT(tiled_axes); k++) {
            for (uint32_t axis = 0; axis < 2; axis++)
                shape.grid[axis] = tiled_axes[k][axis] && before.grid[axis] > 1
                                       ? rescaled(before.grid[axis], m->from, m->to)
                                       : before.grid[axis];
            add_shape(arena, shapes, shape);
        }
    }
    memcpy(shape.grid, before.grid, sizeof shape.grid);
    add_shape(arena, shapes, shape);
}

// Where the host code does not show it, an extent of the block that equals a macro is taken to be
// that macro. A wrong guess gives wrong results, so it is dropped like any other candidate.
lw_launch_shapes lw_guess_shapes(lw_arena *arena, const lw_tuner *t, const lw_change *change,
                                 lw_launch_shape before, const lw_source_launch *seen)
{
    const lw_source_launch *original = &t->source_launch;
    lw_launch_shapes shapes = {0};
    lw_launch_shape shape = before;
    bool block_is_seen =
        seen->kernel && !memcmp(original->block, t->profiled.profile.block, sizeof original->block);
    for (uint32_t axis = 0; axis < 3; axis++) {
        for (uint32_t i = 0; i < change->macros.count; i++)
            if (change->macros.items[i].from == before.block[axis] && before.block[axis] > 1)
                shape.block[axis] = change->macros.items[i].to;
        if (block_is_seen && seen->block[axis])
            shape.block[axis] = seen->block[axis];
    }
    if (seen->shared_is_known && original->dynamic_shared == t->launch.dynamic_shared)
        shape.dynamic_shared = seen->dynamic_shared;
    if (block_is_seen && seen->grid[0] && seen->grid[1] && seen->grid[2] &&
        !memcmp(original->grid, t->profiled.profile.grid, sizeof original->grid)) {
        memcpy(shape.grid, seen->grid, sizeof shape.grid);
        add_shape(arena, &shapes, shape);
        return shapes;
    }
    add_grids(arena, change, before, shape, &shapes);
    if (!block_is_seen)
        add_grids(arena, change, before, before, &shapes);
    return shapes;
}
