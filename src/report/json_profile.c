// A run's counts as JSON.

#include "report/json_values.h"

// An instruction has only the counts that are not zero.
static void add_counts(json_t *object, const lw_profile *p, const lw_counts *counts,
                       const lw_counts *certain, bool sparse)
{
    json_t *exact = json_object(), *estimates = json_object(), *made_up = json_array();
    for (int c = 0; c < LW_COUNTERS; c++) {
        const char *name = lw_counter_infos[c].name;
        if (counts->made_up >> c & 1)
            json_array_append_new(made_up, json_string(name));
        if (sparse && !counts->of[c])
            continue;
        json_object_set_new(exact, name, json_integer((json_int_t)counts->of[c]));
        if (p->blocks_run < p->blocks)
            json_object_set_new(estimates, name,
                                json_real(lw_profile_estimate(p, counts->of[c], certain->of[c])));
    }
    if (!sparse || counts->most_ways)
        json_object_set_new(exact, "most_ways", json_integer(counts->most_ways));
    json_object_set_new(object, "counts", exact);
    json_object_set_new(object, "estimates", estimates);
    json_object_set_new(object, "made_up", made_up);
}

// Addresses count from the start of the lowest one's line of 128 bytes.
static json_t *lanes_of(lw_arena *arena, const lw_example *e, uint32_t wave)
{
    char *active = LW_NEW(arena, char, wave + 1);
    uint64_t lowest = UINT64_MAX;
    uint32_t count = 0;
    for (uint32_t lane = 0; lane < wave; lane++) {
        active[lane] = e->active >> lane & 1 ? '1' : '0';
        count += active[lane] == '1';
    }
    json_t *object =
        json_pack("{ss sI si}", "active", active, "block", (json_int_t)e->block, "warp", e->warp);
    if (!e->space)
        return object;
    json_t *addresses = json_array();
    for (uint32_t i = 0; i < count; i++)
        lowest = LW_MIN(lowest, e->addresses[i] / 128 * 128);
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(addresses, json_integer((json_int_t)(e->addresses[i] - lowest)));
    json_object_update_new(object,
                           json_pack("{ss so si si si}", "space", e->space, "addresses", addresses,
                                     "bytes", e->bytes, "cost", e->cost, "ideal", e->ideal));
    return object;
}

static json_t *line_of(lw_arena *arena, const lw_profile *p, const lw_counted_line *line)
{
    json_t *object = json_pack("{so sI}", "file", lw_json_text(arena, line->file), "line",
                               (json_int_t)line->line),
           *instructions = json_array();
    add_counts(object, p, &line->counts, &line->certain, false);
    if (p->estimates.card)
        lw_json_add_stalls(json_object_get(object, "estimates"), &line->stalls, true);
    for (uint32_t i = 0; i < line->instructions.count; i++) {
        const lw_counted_instruction *insn = &line->instructions.items[i];
        json_t *one = json_pack("{sI so}", "address", (json_int_t)insn->address, "text",
                                lw_json_text(arena, insn->display_text));
        add_counts(one, p, &insn->counts, &insn->certain, true);
        if (p->estimates.card)
            lw_json_add_stalls(json_object_get(one, "estimates"), &insn->stalls, true);
        if (insn->awaited)
            json_object_set_new(json_object_get(one, "estimates"), "awaited",
                                lw_json_instruction(arena, insn->awaited));
        if (insn->example.active)
            json_object_set_new(one, "lanes", lanes_of(arena, &insn->example, p->wave));
        json_array_append_new(instructions, one);
    }
    json_object_set_new(object, "instructions", instructions);
    return object;
}

static json_t *total_of(const lw_launch_total *total, bool timed)
{
    json_t *counts = json_object();
    for (int c = 0; c < LW_COUNTERS; c++)
        json_object_set_new(counts, lw_counter_infos[c].name,
                            json_integer((json_int_t)total->counts.of[c]));
    return json_pack("{sI so so}", "launches", (json_int_t)total->launches, "counts", counts,
                     "estimates",
                     timed ? json_pack("{sf}", "duration_ns", total->duration_ns) : json_object());
}

json_t *lw_json_program(lw_arena *arena, const lw_report *report)
{
    const lw_program_run *run = &report->program;
    lw_ranking ranking = lw_rank_kernels(arena, &report->launches);
    json_t *kernels = json_array();
    for (uint32_t i = 0; i < ranking.count; i++) {
        const lw_ranked_kernel *r = &ranking.items[i];
        json_t *one = json_pack(
            "{so so si}", "kernel", lw_json_text(arena, r->heaviest->kernel.name), "symbol",
            lw_json_text(arena, r->heaviest->kernel.symbol), "shapes", r->shapes);
        json_object_update_new(one, total_of(&r->total, r->timed));
        json_array_append_new(kernels, one);
    }
    return json_pack(
        "{so so so sb sI sI so so}", "command", lw_json_text(arena, run->command), "exit_status",
        run->signal || run->stopped ? json_null() : json_integer(run->status), "signal",
        run->signal ? json_integer(run->signal) : json_null(), "stopped", run->stopped, "launches",
        (json_int_t)run->launches, "measured", (json_int_t)run->measured, "captured",
        lw_json_text(arena, run->captured), "kernels", kernels);
}

json_t *lw_json_launches(lw_arena *arena, const lw_profiles *profiles, bool with_tape)
{
    json_t *list = json_array();
    for (const lw_profile *p = profiles->items; p && p < profiles->items + profiles->count; p++) {
        json_t *lines = json_array(),
               *object = json_pack(
                   "{so so so sb so so si sI sI sb so}", "kernel",
                   lw_json_text(arena, p->kernel.name), "file", lw_json_text(arena, p->kernel.file),
                   "target",
                   lw_json_text(arena, p->machine_code
                                           ? lw_format(arena, "sm_%u", p->kernel.architecture)
                                           : "spirv"),
                   "machine_code", p->machine_code, "grid", lw_json_numbers(p->grid, 3), "block",
                   lw_json_numbers(p->block, 3), "wave", p->wave, "blocks", (json_int_t)p->blocks,
                   "blocks_run", (json_int_t)p->blocks_run, "sampled", p->blocks_run < p->blocks,
                   "assumptions", lw_json_list(arena, &p->assumptions));
        add_counts(object, p, &p->counts, &p->certain, false);
        json_object_set_new(object, "symbol", lw_json_text(arena, p->kernel.symbol));
        json_object_set_new(object, "checked",
                            json_pack("{sI sI sI}", "blocks", (json_int_t)p->checked.blocks,
                                      "partial", (json_int_t)p->checked.partial, "shadow_bytes",
                                      (json_int_t)p->checked.shadow_bytes));
        if (p->total.launches) {
            json_object_set_new(object, "first_launch", json_integer((json_int_t)p->first_launch));
            json_object_set_new(object, "total", total_of(&p->total, p->estimates.card));
        }
        if (p->printed)
            json_object_set_new(object, "printed", lw_json_text(arena, p->printed));
        if (p->against_capture)
            json_object_set_new(object, "against_capture", lw_json_text(arena, p->against_capture));
        for (uint32_t i = 0; i < p->lines.count; i++)
            json_array_append_new(lines, line_of(arena, p, &p->lines.items[i]));
        if (p->estimates.card)
            lw_json_add_estimates(arena, json_object_get(object, "estimates"), &p->estimates,
                                  with_tape);
        json_object_set_new(object, "advice", lw_json_advice(arena, &p->estimates));
        json_object_set_new(object, "lines", lines);
        json_array_append_new(list, object);
    }
    return list;
}
