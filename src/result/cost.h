// What `cost` estimates of one shader or kernel, as plain data.
//
// Every time is in cycles of one SIMD, or for NVIDIA of one scheduler. A unit that several of them
// share counts as that many times slower, so the busiest unit is the one with the most cycles.
#ifndef LW_RESULT_COST_H
#define LW_RESULT_COST_H

#include "gpu/target.h"
#include "result/cause_cycles.h"
#include "result/stats.h"

typedef struct lw_cost_unit_info {
    const char *name, *heading, *title;
    lw_vendor vendors;
} lw_cost_unit_info;

extern const lw_cost_unit_info lw_cost_units[LW_COST_UNITS];

/// The cycles for which one wave keeps each unit busy.
typedef struct lw_unit_cycles {
    double of[LW_COST_UNITS];
} lw_unit_cycles;

/// One way through the code.
typedef struct lw_path_cost {
    lw_unit_cycles units;
    lw_cost_unit bound;  // the busiest unit
    double cycles;       // that unit's
    double instructions; // that the wave issues
    double lifetime;     // from the wave's start to its end, if it had the SIMD to itself
    double waiting;      // the part of that in which it waits for memory
    // The cycles between one wave's end and the next's, at the code's occupancy. It equals `cycles`
    // if the other waves hide the waits.
    double with_waits;
} lw_path_cost;

/// Where a loop's trip count came from.
typedef enum lw_trips_basis {
    LW_TRIPS_PROVEN,  // constants, thread ids and the values of --arg
    LW_TRIPS_GIVEN,   // --trips
    LW_TRIPS_ASSUMED, // nothing says
} lw_trips_basis;

/// An instruction's place. `file` is a listing's name if the code has no source lines.
typedef struct lw_code_place {
    const char *file;
    uint32_t line, address;
} lw_code_place;

typedef struct lw_loop_cost {
    lw_code_place place; // of the test that ends it
    uint32_t depth;      // 1 for an outermost loop
    bool is_waterfall;
    lw_trips_basis basis;
    double trips, fewest_trips; // on the longest and on the shortest path
} lw_loop_cost;

/// The time that a wave spends waiting for one instruction, over all its runs.
typedef struct lw_wait_cost {
    lw_code_place place;
    const char *display_text;
    const char *resource; // or NULL
    double cycles;
} lw_wait_cost;

/// The work of one source line, or of the accesses to one resource.
typedef struct lw_part_cost {
    const char *name; // the file, or the resource
    uint32_t line;    // 0 for a resource
    const char *text; // of that line, or NULL
    lw_unit_cycles units;
} lw_part_cost;

typedef LW_VEC(lw_part_cost) lw_part_costs;

typedef struct lw_static_cost {
    lw_kernel kernel;
    lw_vendor vendor;
    const char *card, *card_title;
    const char *checked; // how the estimates did against measurements of the card; or NULL
    double resident;     // the waves on one SIMD or scheduler; 0 if that is not known
    bool knows_waits;    // false for a listing of SASS that lacks its scoreboards
    lw_path_cost shortest, longest;
    LW_VEC(lw_loop_cost) loops;

    // These describe the longest path, and each list has the costliest first.
    LW_VEC(lw_wait_cost) waits;
    lw_part_costs lines, resources;
    uint32_t accesses;         // instructions that access memory with an address for each lane
    uint32_t assumed_accesses; // those among them whose pattern the analysis could not prove
    lw_strings not_costed;     // what the figures leave out, each as a noun phrase
} lw_static_cost;

const char *lw_trips_basis_name(lw_trips_basis basis);
/// A time or a count, rounded, with commas between the thousands.
const char *lw_cycles_text(lw_arena *arena, double cycles);
void lw_add_unit_cycles(lw_unit_cycles *sum, const lw_unit_cycles *more, double scale);
/// The first, if several tie.
lw_cost_unit lw_busiest_unit(const lw_unit_cycles *cycles);
/// The waves that would keep the busiest unit busy while one of them waits.
double lw_waves_to_hide_waits(const lw_path_cost *path);
/// Whether some loop's trips are only assumed.
bool lw_assumes_trips(const lw_static_cost *cost);
/// Sets the metrics that `diff` compares, rounded to whole cycles.
void lw_set_cost_metrics(lw_entry_stats *stats, const lw_static_cost *cost);

/// Reads the name of a column to sort by, where NULL means the cycles. LW_METRICS is for "name".
bool lw_parse_cost_order(lw_arena *arena, const char *name, lw_metric *metric, lw_problem *problem);
/// Puts the worst first, and keeps the order of equals.
void lw_sort_costs(lw_arena *arena, lw_stats_list *rows, lw_metric metric);

#endif
