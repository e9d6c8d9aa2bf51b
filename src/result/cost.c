// Sums of cycles, the metrics that a cost gives to `diff`, and the order of a table of costs.

#include "result/cost.h"

#include <math.h>
#include <string.h>

const lw_cost_unit_info lw_cost_units[LW_COST_UNITS] = {
#define LW_COST_UNIT(id, name, heading, title, vendors) {name, heading, title, vendors},
#include "result/cost_units.def"
};

static const lw_metric metric_of_unit[LW_COST_UNITS] = {
#define LW_COST_UNIT(id, ...) LW_METRIC_UNIT_##id,
#include "result/cost_units.def"
};

const char *lw_trips_basis_name(lw_trips_basis basis)
{
    static const char *const names[] = {
        [LW_TRIPS_PROVEN] = "proven", [LW_TRIPS_GIVEN] = "given", [LW_TRIPS_ASSUMED] = "assumed"};
    return names[basis];
}

const char *lw_cycles_text(lw_arena *arena, double cycles)
{
    return cycles < 1e15 ? lw_grouped(arena, (uint64_t)round(cycles))
                         : lw_format(arena, "%.2e", cycles);
}

void lw_add_unit_cycles(lw_unit_cycles *sum, const lw_unit_cycles *more, double scale)
{
    for (lw_cost_unit u = 0; u < LW_COST_UNITS; u++)
        sum->of[u] += more->of[u] * scale;
}

lw_cost_unit lw_busiest_unit(const lw_unit_cycles *cycles)
{
    lw_cost_unit busiest = LW_COST_VECTOR;
    for (lw_cost_unit u = 0; u < LW_COST_UNITS; u++)
        if (cycles->of[u] > cycles->of[busiest])
            busiest = u;
    return busiest;
}

double lw_waves_to_hide_waits(const lw_path_cost *path)
{
    return ceil(path->lifetime / fmax(path->cycles, 1));
}

bool lw_assumes_trips(const lw_static_cost *cost)
{
    for (uint32_t i = 0; i < cost->loops.count; i++)
        if (cost->loops.items[i].basis == LW_TRIPS_ASSUMED)
            return true;
    return false;
}

// A saved result holds whole numbers below 2^63.
static void set_cycles(lw_entry_stats *stats, lw_metric metric, double cycles)
{
    lw_set_metric(stats, metric, fmin(round(cycles), 0x1p62));
}

void lw_set_cost_metrics(lw_entry_stats *stats, const lw_static_cost *cost)
{
    set_cycles(stats, LW_METRIC_CYCLES, cost->longest.cycles);
    set_cycles(stats, LW_METRIC_SHORTEST_CYCLES, cost->shortest.cycles);
    if (cost->knows_waits)
        set_cycles(stats, LW_METRIC_WAIT_CYCLES, cost->longest.waiting);
    if (cost->knows_waits && cost->resident > 0)
        set_cycles(stats, LW_METRIC_CYCLES_WITH_WAITS, cost->longest.with_waits);
    for (lw_cost_unit u = 0; u < LW_COST_UNITS; u++)
        if (lw_cost_units[u].vendors & cost->vendor)
            set_cycles(stats, metric_of_unit[u], cost->longest.units.of[u]);
}

typedef struct column {
    const char *name;
    lw_metric metric;
} column;

static const column columns[] = {
    {"cycles", LW_METRIC_CYCLES},
    {"shortest", LW_METRIC_SHORTEST_CYCLES},
    {"waiting", LW_METRIC_WAIT_CYCLES},
    {"with_waits", LW_METRIC_CYCLES_WITH_WAITS},
    {"vgprs", LW_METRIC_REGISTERS},
    {"registers", LW_METRIC_REGISTERS},
    {"sgprs", LW_METRIC_SCALAR_REGISTERS},
    {"lds_bytes", LW_METRIC_SHARED},
    {"shared", LW_METRIC_SHARED},
    {"scratch", LW_METRIC_STACK},
    {"stack", LW_METRIC_STACK},
    {"occupancy", LW_METRIC_OCCUPANCY},
#define LW_COST_UNIT(id, name, heading, ...) {name, LW_METRIC_UNIT_##id},
#include "result/cost_units.def"
    {"name", LW_METRICS},
};

static bool names_column(const char *name, const column *c)
{
    for (lw_cost_unit u = 0; u < LW_COST_UNITS; u++)
        if (metric_of_unit[u] == c->metric && lw_equal_any_case(name, lw_cost_units[u].heading))
            return true;
    return lw_equal_any_case(name, c->name);
}

bool lw_parse_cost_order(lw_arena *arena, const char *name, lw_metric *metric, lw_problem *problem)
{
    const char *names[LW_COUNT(columns)];
    const char *wanted = name ? lw_replace(arena, name, "-", "_") : columns[0].name;
    for (size_t i = 0; i < LW_COUNT(columns); i++) {
        names[i] = columns[i].name;
        *metric = columns[i].metric;
        if (names_column(wanted, &columns[i]))
            return true;
    }
    return LW_FAIL(problem, LW_BAD_USAGE, "--sort: there is no column `%s`%s", name,
                   lw_suggest(arena, name, names, LW_COUNT(names)));
}

typedef struct ranked_row {
    lw_entry_stats stats;
    double badness;
    const char *name; // empty unless the rows are sorted by it
    uint32_t position;
} ranked_row;

static int compare_rows(const void *left, const void *right)
{
    const ranked_row *a = left, *b = right;
    if (a->badness != b->badness)
        return a->badness < b->badness ? 1 : -1;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

// Rows that lack the metric come last. Occupancy is a share, since GPUs hold different numbers.
static double badness_of(const lw_entry_stats *row, lw_metric metric)
{
    if (metric == LW_METRICS || !lw_has_metric(row, metric))
        return -INFINITY;
    return metric == LW_METRIC_OCCUPANCY ? -row->of[metric] / row->cost->kernel.most_warps
                                         : row->of[metric];
}

void lw_sort_costs(lw_arena *arena, lw_stats_list *rows, lw_metric metric)
{
    ranked_row *ranked = LW_NEW(arena, ranked_row, rows->count);
    for (uint32_t i = 0; i < rows->count; i++) {
        const lw_entry_stats *row = &rows->items[i];
        ranked[i] = (ranked_row){
            *row, badness_of(row, metric),
            metric == LW_METRICS ? lw_format(arena, "%s\n%s", row->file, row->name) : "", i};
    }
    lw_sort(ranked, rows->count, sizeof *ranked, compare_rows);
    for (uint32_t i = 0; i < rows->count; i++)
        rows->items[i] = ranked[i].stats;
}
