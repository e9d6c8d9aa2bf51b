// An entry point's cost as JSON. What is read from the code stands apart from the estimates, which
// are under the two paths, the waits, the lines and the resources.

#include "report/json_values.h"

#include "result/cost.h"

#include <math.h>

static json_t *cycles_of(double cycles)
{
    return json_real(round(cycles * 100) / 100);
}

// With no vendor, only the units that have work are listed.
static json_t *units_of(const lw_unit_cycles *cycles, lw_vendor vendor)
{
    json_t *units = json_object();
    for (lw_cost_unit u = 0; u < LW_COST_UNITS; u++)
        if (lw_cost_units[u].vendors & vendor || cycles->of[u] > 0)
            json_object_set_new(units, lw_cost_units[u].name, cycles_of(cycles->of[u]));
    return units;
}

static json_t *latency_of(const lw_static_cost *cost, const lw_path_cost *path)
{
    bool has_occupancy = cost->resident > 0;
    if (!cost->knows_waits)
        return json_null();
    return json_pack("{so so so so? so? so?}", "lifetime", cycles_of(path->lifetime), "waiting",
                     cycles_of(path->waiting), "waves_needed",
                     cycles_of(lw_waves_to_hide_waits(path)), "waves_resident",
                     has_occupancy ? cycles_of(cost->resident) : NULL, "hidden",
                     has_occupancy ? json_boolean(path->with_waits <= path->cycles) : NULL,
                     "cycles_with_waits", has_occupancy ? cycles_of(path->with_waits) : NULL);
}

static json_t *path_of(const lw_static_cost *cost, const lw_path_cost *path)
{
    return json_pack("{so ss so so so}", "units", units_of(&path->units, cost->vendor), "bound",
                     lw_cost_units[path->bound].name, "cycles", cycles_of(path->cycles),
                     "instructions", cycles_of(path->instructions), "latency",
                     latency_of(cost, path));
}

static json_t *place_of(lw_arena *arena, const lw_code_place *place)
{
    return json_pack("{so sI sI}", "file", lw_json_text(arena, place->file), "line",
                     (json_int_t)place->line, "address", (json_int_t)place->address);
}

static json_t *loops_of(lw_arena *arena, const lw_static_cost *cost)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < cost->loops.count; i++) {
        const lw_loop_cost *loop = &cost->loops.items[i];
        json_t *object = place_of(arena, &loop->place);
        json_object_update_new(object,
                               json_pack("{si sb sI sI ss}", "depth", loop->depth, "waterfall",
                                         loop->is_waterfall, "trips", (json_int_t)loop->trips,
                                         "fewest_trips", (json_int_t)loop->fewest_trips, "basis",
                                         lw_trips_basis_name(loop->basis)));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *waits_of(lw_arena *arena, const lw_static_cost *cost)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < cost->waits.count; i++) {
        const lw_wait_cost *wait = &cost->waits.items[i];
        json_t *object = place_of(arena, &wait->place);
        json_object_update_new(object, json_pack("{so so so}", "text",
                                                 lw_json_text(arena, wait->display_text),
                                                 "resource", lw_json_text(arena, wait->resource),
                                                 "cycles", cycles_of(wait->cycles)));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *parts_of(lw_arena *arena, const lw_part_costs *parts)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < parts->count; i++) {
        const lw_part_cost *part = &parts->items[i];
        json_t *name = lw_json_text(arena, part->name), *units = units_of(&part->units, 0);
        json_array_append_new(list, part->line
                                        ? json_pack("{so sI so so}", "file", name, "line",
                                                    (json_int_t)part->line, "excerpt",
                                                    lw_json_text(arena, part->text), "units", units)
                                        : json_pack("{so so}", "resource", name, "units", units));
    }
    return list;
}

json_t *lw_json_cost(lw_arena *arena, const lw_static_cost *cost)
{
    return json_pack("{so so so so so so so so so so si si so}", "code",
                     lw_json_kernel(arena, &cost->kernel), "card", lw_json_text(arena, cost->card),
                     "card_title", lw_json_text(arena, cost->card_title), "checked",
                     lw_json_text(arena, cost->checked), "shortest_path",
                     path_of(cost, &cost->shortest), "longest_path", path_of(cost, &cost->longest),
                     "loops", loops_of(arena, cost), "waits", waits_of(arena, cost), "lines",
                     parts_of(arena, &cost->lines), "resources", parts_of(arena, &cost->resources),
                     "accesses", cost->accesses, "assumed_accesses", cost->assumed_accesses,
                     "not_costed", lw_json_list(arena, &cost->not_costed));
}
