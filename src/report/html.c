// Pages that stand alone: the files of src/page, and JSON for their scripts to show. Nothing of the
// user's goes into the markup itself.

#include "report/report.h"

#include "base/embedded.h"
#include "report/costs.h"
#include "report/estimates.h"
#include "report/findings.h"
#include "report/json_values.h"

#include <string.h>

static json_t *glossary(void)
{
    json_t *stalls = json_object(), *units = json_object(), *counts = json_object(),
           *cost_units = json_object();
    for (lw_stall s = 0; s < LW_STALLS; s++)
        json_object_set_new(stalls, lw_stall_infos[s].name,
                            json_pack("{ss ss}", "hazard", lw_stall_infos[s].hazard, "meaning",
                                      lw_stall_infos[s].meaning));
    for (lw_unit_kind u = 0; u < LW_UNITS; u++)
        json_object_set_new(
            units, lw_json_unit_name(u),
            json_pack("{ss# ss}", "letter", &lw_unit_infos[u].letter, 1, "title",
                      u == LW_UNIT_L2 ? "global or local memory" : lw_unit_infos[u].title));
    for (int c = 0; c < LW_COUNTERS; c++)
        json_object_set_new(counts, lw_counter_infos[c].name,
                            json_pack("s?", lw_counter_infos[c].nsight));
    for (lw_cost_unit u = 0; u < LW_COST_UNITS; u++)
        json_object_set_new(cost_units, lw_cost_units[u].name,
                            json_pack("{ss ss}", "heading", lw_cost_units[u].heading, "title",
                                      lw_cost_units[u].title));
    return json_pack("{so so so so}", "stalls", stalls, "units", units, "nsight", counts,
                     "cost_units", cost_units);
}

// Those at the top of src/page, which every page shares, and then those of the page's own folder.
static void put_files(lw_text *out, const char *page, const char *suffix)
{
    const char *folder = lw_format(out->arena, "%s/", page);
    for (int own = 0; own < 2; own++)
        for (const lw_embedded *f = lw_page_files; f->name; f++)
            if (lw_ends_with_any_case(f->name, suffix) &&
                (own ? lw_starts_with(f->name, folder) : !strchr(f->name, '/')))
                lw_text_put(out, f->bytes.data);
}

// In JSON, `<` is only found in strings, where an escape keeps it from ending the element.
static void put_data(lw_text *out, const json_t *data)
{
    lw_text json = {.arena = out->arena};
    lw_json_print(&json, data, false);
    for (const char *at = lw_text_string(&json); *at; at += *at == '<') {
        size_t size = strcspn(at, "<");
        lw_text_add(out, at, size);
        at += size;
        lw_text_put(out, *at ? "\\u003c" : "");
    }
}

void lw_write_page(lw_text *out, const char *page, json_t *data)
{
    json_object_set_new(data, "glossary", glossary());
    const char *at = lw_embedded_file(lw_page_files, "page", ".html").data;
    for (const char *slot = NULL; (slot = strstr(at, "{{")); at = strstr(slot, "}}") + 2) {
        lw_text_add(out, at, (size_t)(slot - at));
        if (lw_starts_with(slot, "{{data}}"))
            put_data(out, data);
        else if (lw_starts_with(slot, "{{body}}"))
            lw_text_put(out, lw_embedded_file(lw_page_files, page, "/body.html").data);
        else
            put_files(out, page, lw_starts_with(slot, "{{styles}}") ? ".css" : ".js");
    }
    lw_text_put(out, at);
}

static void add_mnemonic(lw_arena *arena, json_t *map, json_t *key, const char *mnemonic,
                         const char *modifiers)
{
    if (mnemonic)
        json_object_set_new(map, json_string_value(key),
                            json_pack("{so so}", "mnemonic", lw_json_text(arena, mnemonic),
                                      "modifiers", lw_json_text(arena, modifiers)));
    json_decref(key);
}

json_t *lw_json_mnemonics(lw_arena *arena, const lw_report *report)
{
    json_t *map = json_object();
    for (uint32_t k = 0; k < report->annotations.count; k++) {
        const lw_annotation *annotation = &report->annotations.items[k];
        for (uint32_t i = 0; i < annotation->instructions.count; i++) {
            const lw_annotated_instruction *insn = &annotation->instructions.items[i];
            add_mnemonic(arena, map, lw_json_text(arena, insn->display_text), insn->mnemonic,
                         insn->modifiers);
        }
    }
    for (uint32_t k = 0; k < report->launches.count; k++) {
        const lw_profile *launch = &report->launches.items[k];
        for (uint32_t line = 0; line < launch->lines.count; line++) {
            for (uint32_t i = 0; i < launch->lines.items[line].instructions.count; i++) {
                const lw_counted_instruction *insn =
                    &launch->lines.items[line].instructions.items[i];
                add_mnemonic(arena, map, lw_json_text(arena, insn->display_text), insn->mnemonic,
                             insn->modifiers);
            }
        }
    }
    return map;
}

// Each cause lists its findings by position, with the one that leads it first.
static void add_causes(lw_arena *arena, json_t *root, const lw_findings *findings)
{
    lw_causes causes = lw_rank_causes(arena, findings);
    lw_rule_counts counts = lw_count_by_rule(arena, findings, &causes);
    json_t *list = json_array(), *by_rule = json_array();
    for (const lw_cause *c = causes.items; c < causes.items + causes.count; c++) {
        json_t *positions = json_pack("[I]", (json_int_t)(c->lead - findings->items));
        for (uint32_t i = 0; i < c->others.count; i++)
            json_array_append_new(positions, json_integer(c->others.items[i]));
        json_array_append_new(list,
                              json_pack("{so so}", "findings", positions, "weight",
                                        lw_json_text(arena, lw_describe_weight(arena, c->lead))));
    }
    for (const lw_rule_count *c = counts.items; c < counts.items + counts.count; c++)
        json_array_append_new(by_rule,
                              json_pack("[oo]", lw_json_text(arena, c->rule),
                                        lw_json_text(arena, lw_describe_rule_count(arena, c))));
    json_object_set_new(root, "causes", list);
    json_object_set_new(root, "by_rule", by_rule);
}

// The page words a cost as the text does.
static void add_cost_sentences(lw_arena *arena, json_t *row, const lw_static_cost *cost)
{
    lw_strings trips = {0};
    for (uint32_t i = 0; i < cost->loops.count; i++)
        LW_PUSH(arena, trips, lw_describe_trips(arena, &cost->loops.items[i]));
    json_object_update_new(
        row,
        json_pack("{so so ss}", "trips", lw_json_list(arena, &trips), "waiting",
                  lw_json_text(arena, cost->knows_waits ? lw_describe_waiting(arena, cost) : NULL),
                  "accuracy", lw_describe_cost_accuracy(cost)));
}

void lw_write_html(lw_text *out, const lw_report *report)
{
    enum {
        MOST_LAUNCHES = 50 // each can take a megabyte
    };
    lw_arena *arena = out->arena;
    lw_report shown = *report;
    shown.launches.count = LW_MIN(shown.launches.count, MOST_LAUNCHES);
    json_t *root = lw_json_report(arena, &shown), *sources = json_array();
    if (report->program.command)
        json_object_set_new(root, "program", lw_json_program(arena, report));
    for (uint32_t i = 0; i < report->sources.count; i++)
        json_array_append_new(sources,
                              json_pack("[oo]", lw_json_text(arena, report->sources.items[i].file),
                                        lw_json_text(arena, report->sources.items[i].text)));
    json_object_del(root, "merging");
    add_causes(arena, root, &report->findings);
    json_object_set_new(root, "sources", sources);
    json_object_set_new(root, "mnemonics", lw_json_mnemonics(arena, &shown));
    for (uint32_t i = 0; i < shown.launches.count; i++)
        json_object_set_new(json_array_get(json_object_get(root, "launches"), i), "verdict",
                            lw_json_list(arena, (lw_strings[]){lw_describe_limits(
                                                    arena, &report->launches.items[i])}));
    for (uint32_t i = 0; report->is_cost && i < report->stats.count; i++)
        add_cost_sentences(arena, json_array_get(json_object_get(root, "entry_points"), i),
                           report->stats.items[i].cost);
    lw_text summary = {.arena = arena};
    lw_write_summary(&summary, report);
    json_object_set_new(root, "summary", lw_json_text(arena, lw_text_string(&summary)));
    lw_write_page(out, "report", root);
    json_decref(root);
}
