// Writes the result of `cost` as text.
#ifndef LW_REPORT_COSTS_H
#define LW_REPORT_COSTS_H

#include "report/terminal.h"
#include "result/cost.h"

// cost_table.c
/// One table for each card, and then the details if there are only a few rows.
void lw_write_costs(lw_terminal *t, const lw_report *report);
/// The entry point with its file and its permutation.
const char *lw_describe_row(lw_arena *arena, const lw_entry_stats *row);
/// How the estimates did against measurements of the card.
const char *lw_describe_cost_accuracy(const lw_static_cost *cost);

// cost_details.c
void lw_write_cost_details(lw_terminal *t, const lw_entry_stats *row, uint32_t most_lines);
/// A sentence on how long a wave waits, and whether the other waves hide that.
const char *lw_describe_waiting(lw_arena *arena, const lw_static_cost *cost);
/// A loop's trips and where they come from, as in "16 trips, proven".
const char *lw_describe_trips(lw_arena *arena, const lw_loop_cost *loop);

#endif
