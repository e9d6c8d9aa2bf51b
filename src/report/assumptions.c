// Writes the `assumed:` lines, so that a run says each assumption once. Assumptions that differ
// only in their file, or in the first name that they quote, share a line. JSON keeps them all
// apart.

#include "report/kernels.h"

#include "base/map.h"

#include <string.h>

enum {
    MOST_NAMES = 8 // listed on one line
};

/// The assumptions that share a line.
typedef struct group {
    const lw_remark *first;
    lw_strings names; // each with its backquotes, and without repeats
    uint32_t files;
} group;

typedef LW_VEC(group) groups;

// The first name in backquotes, with them, or NULL.
static const char *first_name(lw_arena *arena, const char *message)
{
    const char *open = strchr(message, '`'), *close = open ? strchr(open + 1, '`') : NULL;
    return close ? lw_strndup(arena, open, (size_t)(close + 1 - open)) : NULL;
}

static bool is_new(lw_map *seen, uint32_t id, const char *kind, const char *text)
{
    uint32_t fresh = seen->count;
    return lw_map_intern_string(seen, lw_format(seen->arena, "%u %s %s", id, kind, text), fresh) ==
           fresh;
}

static groups group_assumptions(lw_arena *arena, const lw_remarks *assumptions)
{
    groups all = {0};
    lw_map ids = {.arena = arena}, seen = {.arena = arena};
    for (uint32_t i = 0; i < assumptions->count; i++) {
        const lw_remark *remark = &assumptions->items[i];
        const char *name = first_name(arena, remark->message);
        uint32_t id = lw_map_intern_string(
            &ids, name ? lw_replace(arena, remark->message, name, "``") : remark->message,
            all.count);
        if (id >= all.count)
            LW_PUSH(arena, all, (group){.first = remark});
        if (name && is_new(&seen, id, "name", name))
            LW_PUSH(arena, all.items[id].names, name);
        if (remark->file && is_new(&seen, id, "file", remark->file))
            all.items[id].files++;
    }
    return all;
}

// The other names go in parentheses after the first, which keeps any sentence grammatical.
static void write_message(lw_terminal *t, const group *g)
{
    const char *message = g->first->message;
    if (g->names.count < 2) {
        lw_paint(t, NULL, " %s", message);
        return;
    }
    const char *rest = strchr(message, '`') + strlen(g->names.items[0]);
    lw_paint(t, NULL, " %.*s (and likewise", (int)(rest - message), message);
    for (uint32_t i = 1; i < LW_MIN(g->names.count, MOST_NAMES); i++)
        lw_paint(t, NULL, "%s %s", i > 1 ? "," : "", g->names.items[i]);
    if (g->names.count > MOST_NAMES)
        lw_paint(t, NULL, " and %u more", g->names.count - MOST_NAMES);
    lw_paint(t, NULL, ")%s", rest);
}

void lw_write_assumptions(lw_terminal *t, const lw_remarks *assumptions, uint32_t most_lines)
{
    groups all = group_assumptions(t->out->arena, assumptions);
    for (uint32_t i = 0; i < LW_MIN(all.count, most_lines); i++) {
        const group *g = &all.items[i];
        lw_paint(t, LW_BOLD, "assumed:");
        if (g->first->file)
            lw_paint(t, NULL, g->files > 1 ? " %s and %u more:" : " %s:", g->first->file,
                     g->files - 1);
        write_message(t, g);
        lw_text_char(t->out, '\n');
    }
    if (all.count > most_lines)
        lw_text_printf(t->out, "assumed: %u more kinds, which --format json lists\n",
                       all.count - most_lines);
}

void lw_add_launch_assumptions(lw_arena *arena, lw_remarks *to, const lw_profile *launch,
                               const char *subject)
{
    for (uint32_t i = 0; i < launch->assumptions.count; i++)
        LW_PUSH(arena, *to, (lw_remark){subject, launch->assumptions.items[i]});
}
