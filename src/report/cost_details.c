// Writes what lies behind one row of `cost`: its bound, its loops, its waits, and the lines and
// resources that cost most.

#include "report/costs.h"

#include <string.h>

enum {
    MOST_LOOPS = 8,
    MOST_WAITS = 3,
    LONGEST_TEXT = 60, // bytes of a line of source
};

// RADV's listing is in no file, so `annotate` shows only its addresses.
static const char *describe_place(lw_arena *arena, const lw_static_cost *cost,
                                  const lw_code_place *place)
{
    if (!place->line)
        return lw_format(arena, "address %04x", place->address);
    return cost->kernel.is_shader && !cost->lines.count
               ? lw_format(arena, "address %04x (line %u of the listing)", place->address,
                           place->line)
               : lw_format(arena, "%s:%u", place->file, place->line);
}

// Cuts between characters.
static const char *shortened(lw_arena *arena, const char *text)
{
    text += strspn(text, " \t");
    int size = LONGEST_TEXT;
    if (strlen(text) <= LONGEST_TEXT)
        return text;
    while (size && (text[size] & 0xc0) == 0x80)
        size--;
    return lw_format(arena, "%.*s...", size, text);
}

const char *lw_describe_trips(lw_arena *arena, const lw_loop_cost *loop)
{
    return lw_format(arena, "%s%s trip%s%s, %s",
                     loop->fewest_trips < loop->trips
                         ? lw_format(arena, "%s to ", lw_cycles_text(arena, loop->fewest_trips))
                         : "",
                     lw_cycles_text(arena, loop->trips), loop->trips == 1 ? "" : "s",
                     loop->is_waterfall ? " of a waterfall" : "", lw_trips_basis_name(loop->basis));
}

const char *lw_describe_waiting(lw_arena *arena, const lw_static_cost *cost)
{
    const lw_path_cost *path = &cost->longest;
    const char *wave = cost->vendor == LW_AMD ? "wave" : "warp",
               *holder = cost->vendor == LW_AMD ? "SIMD" : "scheduler";
    double needed = lw_waves_to_hide_waits(path);
    if (path->waiting < 1 && path->with_waits <= path->cycles)
        return lw_format(arena, "alone, a %s takes %s cycles, and waits for no memory", wave,
                         lw_cycles_text(arena, path->lifetime));
    lw_text text = {.arena = arena};
    lw_text_printf(
        &text, "alone, a %s waits for %s of its %s cycles. Hiding that takes %s %s%s on a %s", wave,
        lw_cycles_text(arena, path->waiting), lw_cycles_text(arena, path->lifetime),
        lw_cycles_text(arena, needed), wave, needed == 1 ? "" : "s", holder);
    if (cost->resident <= 0)
        lw_text_put(&text, ", and the occupancy is not known");
    else if (path->with_waits <= path->cycles)
        lw_text_printf(&text, ", and %g fit, so it is hidden", cost->resident);
    else
        lw_text_printf(&text, ", but only %g fit%s, so each takes %s cycles rather than %s",
                       cost->resident, cost->resident == 1 ? "s" : "",
                       lw_cycles_text(arena, path->with_waits),
                       lw_cycles_text(arena, path->cycles));
    return lw_text_string(&text);
}

static void write_bound(lw_terminal *t, const lw_static_cost *cost)
{
    lw_arena *arena = t->out->arena;
    const lw_path_cost *longest = &cost->longest, *shortest = &cost->shortest;
    const char *other =
        shortest->instructions == longest->instructions && shortest->cycles == longest->cycles
            ? "every path"
            : lw_format(arena, "the longest path; on the shortest, %s for %s",
                        lw_cost_units[shortest->bound].title,
                        lw_cycles_text(arena, shortest->cycles));
    lw_write_note(t, "bound",
                  lw_format(arena, "%s, for %s cycles on %s", lw_cost_units[longest->bound].title,
                            lw_cycles_text(arena, longest->cycles), other));
}

static void write_loops(lw_terminal *t, const lw_static_cost *cost)
{
    lw_arena *arena = t->out->arena;
    for (uint32_t i = 0; i < LW_MIN(cost->loops.count, MOST_LOOPS); i++)
        lw_write_note(t, "loop",
                      lw_format(arena, "%s, at %s", lw_describe_trips(arena, &cost->loops.items[i]),
                                describe_place(arena, cost, &cost->loops.items[i].place)));
    if (cost->loops.count > MOST_LOOPS)
        lw_write_note(
            t, "loop",
            lw_format(arena, "%u more, which --format json lists", cost->loops.count - MOST_LOOPS));
}

static void write_waits(lw_terminal *t, const lw_static_cost *cost)
{
    lw_arena *arena = t->out->arena;
    if (!cost->knows_waits)
        return;
    lw_write_note(t, "waits", lw_describe_waiting(arena, cost));
    for (uint32_t i = 0; i < LW_MIN(cost->waits.count, MOST_WAITS); i++) {
        const lw_wait_cost *wait = &cost->waits.items[i];
        lw_paint(t, NULL, "    %12s for %s", lw_cycles_text(arena, wait->cycles),
                 wait->display_text);
        lw_paint(t, LW_DIM, "  %s%s%s", wait->resource ? wait->resource : "",
                 wait->resource ? ", at " : "at ", describe_place(arena, cost, &wait->place));
        lw_end_line(t);
    }
}

static void write_parts(lw_terminal *t, const char *label, const lw_part_costs *parts,
                        uint32_t most)
{
    lw_arena *arena = t->out->arena;
    if (parts->count)
        lw_write_note(t, label, "the costliest, each on its busiest unit");
    for (uint32_t i = 0; i < LW_MIN(parts->count, most); i++) {
        const lw_part_cost *part = &parts->items[i];
        lw_cost_unit unit = lw_busiest_unit(&part->units);
        lw_paint(t, NULL, "    %12s %-8s %s", lw_cycles_text(arena, part->units.of[unit]),
                 lw_cost_units[unit].heading, part->name);
        if (part->line)
            lw_paint(t, NULL, ":%u", part->line);
        if (part->text)
            lw_paint(t, LW_DIM, "  %s", shortened(arena, part->text));
        lw_end_line(t);
    }
}

void lw_write_cost_details(lw_terminal *t, const lw_entry_stats *row, uint32_t most_lines)
{
    const lw_static_cost *cost = row->cost;
    t->gutter = 1;
    lw_paint(t, LW_BOLD, "%s", lw_describe_row(t->out->arena, row));
    lw_end_line(t);
    write_bound(t, cost);
    write_loops(t, cost);
    write_waits(t, cost);
    write_parts(t, "resources", &cost->resources, most_lines);
    write_parts(t, "lines", &cost->lines, most_lines);
    lw_end_line(t);
}
