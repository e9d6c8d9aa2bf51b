// Writes a row for each costed entry point. Names come last, so that long ones leave the figures
// in line.

#include "report/costs.h"

#include "base/map.h"
#include "report/kernels.h"

#include <string.h>

enum {
    MOST_DETAILED = 4, // rows
    USUAL_LINES = 5,
};

typedef LW_VEC(const lw_entry_stats *) row_list;

typedef struct column {
    lw_strings cells; // the heading, and then one for each row
    bool is_text;     // it is aligned to the left
} column;

typedef struct table {
    lw_arena *arena;
    row_list rows;
    LW_VEC(column) columns;
} table;

const char *lw_describe_row(lw_arena *arena, const lw_entry_stats *row)
{
    return lw_format(arena, "%s in %s%s%s", lw_short_name(arena, row->name), row->file,
                     *row->options ? " " : "", row->options);
}

const char *lw_describe_cost_accuracy(const lw_static_cost *cost)
{
    return cost->checked ? cost->checked
                         : "these estimates were not checked against measurements of this card";
}

static lw_strings *add_column(table *t, const char *heading, bool is_text)
{
    LW_PUSH(t->arena, t->columns, (column){.is_text = is_text});
    LW_PUSH(t->arena, LW_LAST(t->columns).cells, heading);
    return &LW_LAST(t->columns).cells;
}

static void add_metric(table *t, const char *heading, lw_metric metric)
{
    lw_strings *cells = add_column(t, heading, false);
    for (uint32_t i = 0; i < t->rows.count; i++)
        LW_PUSH(t->arena, *cells,
                lw_has_metric(t->rows.items[i], metric)
                    ? lw_cycles_text(t->arena, t->rows.items[i]->of[metric])
                    : "-");
}

typedef const char *cell_writer(lw_arena *arena, const lw_entry_stats *row);

static void add_written(table *t, const char *heading, bool is_text, cell_writer *write)
{
    lw_strings *cells = add_column(t, heading, is_text);
    for (uint32_t i = 0; i < t->rows.count; i++)
        LW_PUSH(t->arena, *cells, write(t->arena, t->rows.items[i]));
}

// A unit that no row uses gets no column.
static void add_unit(table *t, lw_cost_unit unit)
{
    bool is_used = false;
    for (uint32_t i = 0; i < t->rows.count; i++)
        is_used |= t->rows.items[i]->cost->longest.units.of[unit] > 0;
    if (!is_used)
        return;
    lw_strings *cells = add_column(t, lw_cost_units[unit].heading, false);
    for (uint32_t i = 0; i < t->rows.count; i++)
        LW_PUSH(t->arena, *cells,
                lw_cycles_text(t->arena, t->rows.items[i]->cost->longest.units.of[unit]));
}

static const char *write_occupancy(lw_arena *arena, const lw_entry_stats *row)
{
    const lw_kernel *k = &row->cost->kernel;
    return k->most_warps ? lw_format(arena, "%u/%u", k->warps, k->most_warps) : "-";
}

// A limiter is a phrase such as "the size of the group", of which the table has room for a word.
static const char *write_limiter(lw_arena *arena, const lw_entry_stats *row)
{
    (void)arena;
    static const char *const words[][2] = {{"the size of the group", "group"},
                                           {"the VGPRs that the kernel reserves", "reserved"},
                                           {"shared memory", "shared"},
                                           {"warps", "block"}};
    const lw_kernel *k = &row->cost->kernel;
    if (k->warps >= k->most_warps)
        return "-";
    for (size_t i = 0; i < LW_COUNT(words); i++)
        if (lw_equal(k->limiter, words[i][0]))
            return words[i][1];
    return k->limiter;
}

static const char *write_bound(lw_arena *arena, const lw_entry_stats *row)
{
    (void)arena;
    return lw_cost_units[row->cost->longest.bound].heading;
}

static const char *write_wave(lw_arena *arena, const lw_entry_stats *row)
{
    return lw_format(arena, "%u", row->cost->kernel.wave);
}

static const char *write_stage(lw_arena *arena, const lw_entry_stats *row)
{
    (void)arena;
    if (row->stage)
        return row->stage;
    return row->cost->kernel.is_kernel ? "kernel" : "function";
}

static const char *write_name(lw_arena *arena, const lw_entry_stats *row)
{
    return lw_format(arena, "%s%s%s", lw_describe_row(arena, row),
                     lw_assumes_trips(row->cost) ? " *" : "",
                     row->cost->not_costed.count ? " ?" : "");
}

static void fill(table *t, bool is_amd)
{
    add_metric(t, is_amd ? "VGPRs" : "registers", LW_METRIC_REGISTERS);
    if (is_amd)
        add_metric(t, "SGPRs", LW_METRIC_SCALAR_REGISTERS);
    add_metric(t, is_amd ? "LDS B" : "shared B", LW_METRIC_SHARED);
    add_metric(t, is_amd ? "scratch B" : "stack B", LW_METRIC_STACK);
    add_written(t, is_amd ? "waves" : "warps", false, write_occupancy);
    add_written(t, "limiter", true, write_limiter);
    for (lw_cost_unit unit = 0; unit < LW_COST_UNITS; unit++)
        add_unit(t, unit);
    add_written(t, "bound", true, write_bound);
    add_metric(t, "shortest", LW_METRIC_SHORTEST_CYCLES);
    add_metric(t, "cycles", LW_METRIC_CYCLES);
    add_metric(t, "with waits", LW_METRIC_CYCLES_WITH_WAITS);
    if (is_amd)
        add_written(t, "lanes", false, write_wave);
    add_written(t, "stage", true, write_stage);
    add_written(t, "entry point", true, write_name);
}

static void write_cells(lw_terminal *terminal, const table *t)
{
    int *widths = LW_NEW(t->arena, int, t->columns.count);
    for (uint32_t c = 0; c + 1 < t->columns.count; c++)
        for (uint32_t i = 0; i <= t->rows.count; i++)
            widths[c] = LW_MAX(widths[c], (int)strlen(t->columns.items[c].cells.items[i]));
    for (uint32_t i = 0; i <= t->rows.count; i++) {
        for (uint32_t c = 0; c < t->columns.count; c++)
            lw_paint(terminal, i ? NULL : LW_BOLD, t->columns.items[c].is_text ? "%s%-*s" : "%s%*s",
                     c ? "  " : "", widths[c], t->columns.items[c].cells.items[i]);
        lw_end_line(terminal);
    }
}

static void write_table(lw_terminal *terminal, row_list rows)
{
    table t = {.arena = terminal->out->arena, .rows = rows};
    const lw_static_cost *first = rows.items[0]->cost;
    bool is_amd = first->vendor == LW_AMD;
    lw_paint(terminal, LW_BOLD, "Estimated cycles of one %s on %s", is_amd ? "wave" : "warp",
             rows.items[0]->target);
    lw_paint(terminal, NULL, ", at the rates of the %s", first->card_title);
    lw_end_line(terminal);
    fill(&t, is_amd);
    write_cells(terminal, &t);
    terminal->gutter = 1;
    lw_write_note(terminal, "accuracy", lw_describe_cost_accuracy(first));
    lw_end_line(terminal);
}

static void write_legend(lw_terminal *t, const lw_stats_list *rows)
{
    uint32_t assuming = 0, accesses = 0, assumed = 0;
    for (const lw_entry_stats *row = rows->items; row < rows->items + rows->count; row++) {
        assuming += lw_assumes_trips(row->cost);
        accesses += row->cost->accesses;
        assumed += row->cost->assumed_accesses;
        for (uint32_t i = 0; i < row->cost->not_costed.count; i++) {
            lw_paint(t, LW_BOLD, "? not costed:");
            lw_paint(t, NULL, " %s: %s", lw_describe_row(t->out->arena, row),
                     row->cost->not_costed.items[i]);
            lw_end_line(t);
        }
    }
    if (assuming) {
        lw_paint(t, LW_BOLD, "* assumed:");
        lw_paint(t, NULL,
                 " a loop whose trips are unknown counts for one, or for four if it is a "
                 "waterfall; give them with --trips or --arg");
        lw_end_line(t);
    }
    if (assumed) {
        lw_paint(t, LW_BOLD, "assumed:");
        lw_paint(t, NULL,
                 " the lanes' addresses are not proven in %u of %u accesses, so a usual pattern is "
                 "priced",
                 assumed, accesses);
        lw_end_line(t);
    }
}

void lw_write_costs(lw_terminal *t, const lw_report *report)
{
    lw_arena *arena = t->out->arena;
    const lw_stats_list *rows = &report->stats;
    lw_map ids = {.arena = arena};
    LW_VEC(row_list) tables = {0};
    for (const lw_entry_stats *row = rows->items; row < rows->items + rows->count; row++) {
        uint32_t id = lw_map_intern_string(&ids, row->target, tables.count);
        if (id >= tables.count)
            LW_PUSH(arena, tables, (row_list){0});
        LW_PUSH(arena, tables.items[id], row);
    }
    for (uint32_t i = 0; i < tables.count; i++)
        write_table(t, tables.items[i]);
    bool has_details = rows->count <= MOST_DETAILED || report->lines_shown;
    for (uint32_t i = 0; has_details && i < rows->count; i++)
        lw_write_cost_details(t, &rows->items[i],
                              report->lines_shown ? report->lines_shown : USUAL_LINES);
    write_legend(t, rows);
    if (!has_details)
        lw_text_put(t->out, "For an entry point's loops, waits and costliest lines, name its file "
                            "alone or add --lines N.\n");
}
