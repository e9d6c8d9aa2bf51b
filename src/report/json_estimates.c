// The cycle model's part of a profile, as JSON.

#include "report/json_values.h"

#include "report/pipeline.h"

#include <math.h>

static json_t *rounded(double value)
{
    return json_real(round(value * 1e6) / 1e6);
}

void lw_json_add_stalls(json_t *estimates, const lw_stalls *stalls, bool sparse)
{
    json_t *reasons = json_object();
    for (lw_stall reason = 0; reason < LW_STALLS; reason++)
        if (!sparse || stalls->of[reason] > 0)
            json_object_set_new(reasons, lw_stall_infos[reason].name, rounded(stalls->of[reason]));
    json_object_set_new(estimates, "stalls", reasons);
    json_object_set_new(estimates, "stalls_caused", rounded(stalls->caused));
}

json_t *lw_json_instruction(lw_arena *arena, const lw_instruction_place *place)
{
    if (!place || !place->file)
        return json_pack("{sn sn sn sn}", "file", "line", "address", "instruction");
    return json_pack("{so sI sI so}", "file", lw_json_text(arena, place->file), "line",
                     (json_int_t)place->line, "address", (json_int_t)place->address, "instruction",
                     lw_json_text(arena, place->display_text));
}

json_t *lw_json_advice(lw_arena *arena, const lw_estimates *e)
{
    json_t *list = json_array();
    for (const lw_advice *a = e->advice.items; a && a < e->advice.items + e->advice.count; a++) {
        json_t *object = lw_json_instruction(arena, &a->place);
        json_object_update_new(object,
                               json_pack("{ss so so so sf sb}", "kind", a->kind, "message",
                                         lw_json_text(arena, a->message), "gain", rounded(a->gain),
                                         "speedup", rounded(1 / (1 - a->gain)), "cycles",
                                         round(a->cycles), "worthwhile", a->gain >= LW_LEAST_GAIN));
        json_array_append_new(list, object);
    }
    return list;
}

const char *lw_json_unit_name(lw_unit_kind unit)
{
    return unit == LW_UNIT_L2 ? "global" : lw_unit_infos[unit].name;
}

static json_t *tape_of(const lw_estimates *e)
{
    json_t *list = json_array();
    for (const lw_tape_mark *m = e->tape.items; m && m < e->tape.items + e->tape.count; m++) {
        json_t *object = json_pack("{sI sI sI ss}", "cycle", (json_int_t)m->cycle, "warp",
                                   (json_int_t)m->warp, "address", (json_int_t)m->issued->address,
                                   "unit", lw_json_unit_name(m->unit));
        if (m > e->tape.items && m->cycle > m[-1].cycle + 1)
            json_object_update_new(
                object,
                json_pack("{ss so}", "hollow",
                          m->reason == LW_STALLS ? "no_warp" : lw_stall_infos[m->reason].name,
                          "awaited", m->awaited ? json_integer(m->awaited->address) : json_null()));
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *memory_of(const lw_estimates *e)
{
    json_t *levels = json_pack("{sf so}", "footprint_bytes", round(e->footprint), "starts_in_l2",
                               rounded(e->resident));
    for (lw_level level = 0; level < LW_LEVELS; level++) {
        lw_traffic traffic = e->memory[level].traffic;
        double bytes = traffic.read + traffic.written;
        bool has_hits = level != LW_LEVEL_DRAM && traffic.read > 0;
        json_object_set_new(
            levels, lw_level_labels[level].name,
            json_pack("{sf sf sf so so so}", "bytes", round(bytes), "read_bytes",
                      round(traffic.read), "written_bytes", round(traffic.written), "hit_rate",
                      has_hits ? rounded(1 - traffic.missed / traffic.read) : json_null(), "gbs",
                      rounded(bytes / e->duration_ns), "peak_gbs",
                      rounded(e->memory[level].peak_gbs)));
    }
    return levels;
}

static json_t *arithmetic_of(const lw_estimates *e)
{
    json_t *precisions = json_object();
    for (lw_precision precision = 0; precision < LW_PRECISIONS; precision++) {
        const lw_arithmetic_use *use = &e->arithmetic[precision];
        if (use->operations > 0)
            json_object_set_new(precisions, lw_precision_labels[precision].name,
                                json_pack("{sf so so}", "operations", round(use->operations),
                                          "gflops", rounded(use->operations / e->duration_ns),
                                          "peak_gflops", rounded(use->peak_gflops)));
    }
    return precisions;
}

void lw_json_add_estimates(lw_arena *arena, json_t *object, const lw_estimates *e, bool with_tape)
{
    json_t *busy = json_object(), *hazards = json_object(), *sweep = json_array();
    for (lw_unit_kind unit = 0; unit < LW_UNITS; unit++)
        json_object_set_new(busy, lw_unit_infos[unit].name, rounded(e->busy[unit]));
    for (lw_stall reason = LW_STALL_SELECTED + 1; reason < LW_STALLS; reason++) {
        const char *name = lw_stall_infos[reason].hazard;
        json_object_set_new(
            hazards, name,
            rounded(json_real_value(json_object_get(hazards, name)) + e->stalls.of[reason]));
    }
    for (uint32_t i = 0; i < e->sweep.count; i++)
        json_array_append_new(
            sweep, json_pack("{sI so}", "warps", (json_int_t)e->sweep.items[i].warps,
                             "issue_utilisation", rounded(e->sweep.items[i].utilisation)));
    json_object_update_new(
        object,
        json_pack("{so sf sb ss sf sf so ss ss so so sI sI sI}", "card",
                  lw_json_text(arena, e->card), "clock_mhz", e->clock_mhz, "checked", e->checked,
                  "accuracy", e->accuracy, "cycles", round(e->cycles), "duration_ns",
                  round(e->duration_ns), "issue_utilisation", rounded(e->issue_utilisation),
                  "limit", lw_limit_name(e), "busiest", lw_unit_infos[e->busiest].name, "busy",
                  busy, "hazards", hazards, "resident_warps", (json_int_t)e->resident_warps,
                  "blocks_modelled", (json_int_t)e->blocks_modelled, "instructions_modelled",
                  (json_int_t)e->instructions_modelled));
    json_object_update_new(object,
                           json_pack("{so sf sI}", "card_title", lw_json_text(arena, e->card_title),
                                     "launch_cycles", round(e->launch_cycles), "warps_that_fit",
                                     (json_int_t)e->warps_that_fit));
    json_object_update_new(
        object, json_pack("{s[ff] ss so so}", "duration_ns_range", round(e->duration_ns_range[0]),
                          round(e->duration_ns_range[1]), "error_class", lw_error_class(e),
                          "memory", memory_of(e), "arithmetic", arithmetic_of(e)));
    lw_json_add_stalls(object, &e->stalls, false);
    if (e->pipeline.roles.count)
        json_object_set_new(object, "pipeline", lw_json_pipeline(arena, &e->pipeline));
    if (e->advice.count)
        json_object_set_new(object, "gain_together", rounded(e->gain_together));
    if (e->sweep.count)
        json_object_update_new(object, json_pack("{sO sI}", "sweep", sweep, "useful_warps",
                                                 (json_int_t)e->useful_warps));
    json_decref(sweep);
    if (with_tape)
        json_object_set_new(object, "tape", tape_of(e));
}
