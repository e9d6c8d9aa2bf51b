// The JSON that docs/reference/json.md describes. Fields may be added, but never removed or
// changed.

#include "report/report.h"

#include "base/map.h"
#include "base/path.h"
#include "report/tuning.h"

#include <string.h>

static void set_number(json_t *object, const char *key, uint64_t number)
{
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

static void set_text(lw_arena *arena, json_t *object, const char *key, const char *string)
{
    json_object_set_new(object, key, lw_json_text(arena, string));
}

static void set_place(lw_arena *arena, json_t *object, const lw_place *place)
{
    set_text(arena, object, "file", place->file);
    set_number(object, "line", place->line);
    set_number(object, "column", place->column);
    set_number(object, "end_line", place->end_line);
    set_number(object, "end_column", place->end_column);
    set_text(arena, object, "function", place->function);
    set_number(object, "address", place->address);
    set_text(arena, object, "excerpt", place->excerpt);
    if (place->excerpt_skipped)
        set_number(object, "excerpt_skipped", place->excerpt_skipped);
}

// It is the same on another machine that has the same tree.
static const char *source_name(const lw_report *report, const char *canonical_path)
{
    const char *inside = lw_path_within(report->folder, canonical_path);
    return inside ? inside : canonical_path;
}

static void set_calls(lw_arena *arena, json_t *object, const lw_report *report,
                      const lw_finding *finding)
{
    json_t *calls = json_array();
    for (uint32_t i = 0; i < finding->calls.count; i++) {
        json_t *call = json_object();
        set_place(arena, call, &finding->calls.items[i].place);
        json_object_set_new(call, "in_library", json_boolean(finding->calls.items[i].in_library));
        json_array_append_new(calls, call);
    }
    json_object_set_new(object, "calls", calls);
    if (!finding->moved_from.file)
        return;
    json_t *origin = json_object();
    set_place(arena, origin, &finding->moved_from);
    set_text(arena, origin, "source", source_name(report, finding->moved_from.canonical_path));
    json_object_set_new(object, "moved_from", origin);
}

static json_t *finding_of(lw_arena *arena, const lw_report *report, const lw_finding *finding)
{
    json_t *object = json_object(), *evidence = json_array();
    set_text(arena, object, "rule", finding->rule);
    set_text(arena, object, "severity", lw_severity_name(finding->severity));
    set_place(arena, object, &finding->place);
    set_text(arena, object, "message", finding->message);
    json_object_set_new(object, "possible", json_boolean(finding->possible));
    set_text(arena, object, "source", source_name(report, finding->place.canonical_path));
    set_text(arena, object, "input", source_name(report, finding->input));
    set_text(arena, object, "label", finding->label);
    set_text(arena, object, "expression", finding->expression);
    set_text(arena, object, "resource", finding->resource);
    set_text(arena, object, "binding", finding->binding);
    if (finding->ways)
        set_number(object, "ways", finding->ways);
    for (uint32_t i = 0; i < finding->evidence.count; i++) {
        json_t *step = json_object();
        set_place(arena, step, &finding->evidence.items[i].place);
        set_text(arena, step, "message", finding->evidence.items[i].message);
        json_array_append_new(evidence, step);
    }
    json_object_set_new(object, "evidence", evidence);
    set_calls(arena, object, report, finding);
    set_text(arena, object, "cause", finding->cause);
    json_object_set_new(object, "weight", json_real(finding->weight));
    json_object_set_new(object, "own_weight", json_real(finding->own_weight));
    if (finding->cycles.target)
        json_object_set_new(object, "cycles", lw_json_cause_cycles(&finding->cycles));
    set_text(arena, object, "full_severity", lw_severity_name(finding->full_severity));
    json_object_set_new(object, "costs", lw_json_list(arena, &finding->costs));
    json_object_set_new(object, "help", lw_json_list(arena, &finding->help));
    json_t *fixes = json_array();
    for (uint32_t i = 0; i < finding->fixes.count; i++)
        json_array_append_new(fixes, lw_json_fix(arena, &finding->fixes.items[i]));
    json_object_set_new(object, "fixes", fixes);
    json_object_set_new(object, "entry_points", lw_json_list(arena, &finding->entries));
    set_number(object, "permutations", finding->permutations);
    set_number(object, "permutations_total", finding->compiled);
    set_text(arena, object, "command", finding->command);
    return object;
}

json_t *lw_json_failure(lw_arena *arena, const lw_error *error)
{
    json_t *object = json_object();
    set_text(arena, object, "file", error->input ? error->input : error->place.file);
    set_text(arena, object, "message", error->message);
    set_text(arena, object, "reason", error->reason);
    set_text(arena, object, "excerpt", error->place.excerpt);
    json_object_set_new(object, "location",
                        json_pack("{so sI sI}", "file", lw_json_text(arena, error->place.file),
                                  "line", (json_int_t)error->place.line, "column",
                                  (json_int_t)error->place.column));
    set_number(object, "permutations", error->permutations);
    set_text(arena, object, "command", error->command);
    set_text(arena, object, "cause", error->cause);
    return object;
}

static json_t *remarks_of(lw_arena *arena, const lw_remarks *remarks)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < remarks->count; i++)
        json_array_append_new(
            list, json_pack("{so so}", "file", lw_json_text(arena, remarks->items[i].file),
                            "message", lw_json_text(arena, remarks->items[i].message)));
    return list;
}

static void list_as_found(lw_map *ids, json_t *searches, const lw_finding *f, uint32_t position)
{
    for (uint32_t i = 0; i < f->found_by.count; i++) {
        uint32_t id = lw_map_get_string(ids, lw_search_key(ids->arena, f->found_by.items[i]));
        json_t *search = json_array_get(searches, id);
        if (!json_object_get(search, "found"))
            json_object_set_new(search, "found", json_array());
        json_array_append_new(json_object_get(search, "found"), json_integer(position));
    }
}

// Each search lists what it found, by position in `findings` and then in `accepted`.
static json_t *searches_of(lw_arena *arena, const lw_report *report)
{
    json_t *searches = json_array();
    lw_map ids = {.arena = arena};
    for (uint32_t i = 0; i < report->coverage.searches.count; i++) {
        lw_search search = report->coverage.searches.items[i];
        lw_map_intern_string(&ids, lw_search_key(arena, search), i);
        json_array_append_new(searches,
                              json_pack("{so so}", "input",
                                        lw_json_text(arena, source_name(report, search.input)),
                                        "options", lw_json_text(arena, search.options)));
    }
    uint32_t position = 0;
    for (uint32_t i = 0; i < report->findings.count; i++)
        list_as_found(&ids, searches, &report->findings.items[i], position++);
    for (uint32_t i = 0; i < report->hidden_findings.count; i++)
        if (report->hidden_findings.items[i].accepted)
            list_as_found(&ids, searches, &report->hidden_findings.items[i], position++);
    return searches;
}

static json_t *source_names(lw_arena *arena, const lw_report *report,
                            const lw_strings *canonical_paths)
{
    json_t *names = json_array();
    for (uint32_t i = 0; i < canonical_paths->count; i++)
        json_array_append_new(names,
                              lw_json_text(arena, source_name(report, canonical_paths->items[i])));
    return names;
}

// What `merge` needs to count each finding and permutation once. result/saved.c reads it.
static json_t *merging_of(lw_arena *arena, const lw_report *report)
{
    json_t *sources = json_array(), *unlisted = json_array(), *accepted = json_array();
    for (uint32_t i = 0; i < report->uses.count; i++) {
        const lw_source_use *use = &report->uses.items[i];
        json_array_append_new(
            sources, json_pack("{so si sb}", "source",
                               lw_json_text(arena, source_name(report, use->canonical_path)),
                               "permutations", use->permutations, "input", use->is_input));
    }
    for (uint32_t i = 0; i < report->hidden_findings.count; i++) {
        const lw_finding *f = &report->hidden_findings.items[i];
        if (f->accepted) {
            json_array_append_new(accepted, finding_of(arena, report, f));
            continue;
        }
        json_array_append_new(
            unlisted,
            lw_json_text(arena, lw_format(arena, "%s %s %s %u %u %u %u %s",
                                          f->waived ? "waived" : "hidden",
                                          lw_severity_name(f->severity), f->rule, f->place.line,
                                          f->place.column, f->place.end_column, f->place.address,
                                          source_name(report, f->place.canonical_path))));
    }
    return json_pack("{ss so so so so so so so}", "level", lw_severity_name(report->level),
                     "sources", sources, "unlisted", unlisted, "accepted", accepted, "baselines",
                     source_names(arena, report, &report->baselines), "searches",
                     searches_of(arena, report), "rules_off",
                     lw_json_list(arena, &report->coverage.rules_off), "excluded",
                     source_names(arena, report, &report->coverage.excluded));
}

static void add_findings(lw_arena *arena, json_t *root, const lw_report *report)
{
    json_t *findings = json_array(), *counts = json_object(), *verdicts = json_object();
    for (uint32_t i = 0; i < report->findings.count; i++)
        json_array_append_new(findings, finding_of(arena, report, &report->findings.items[i]));

    for (lw_severity s = LW_SEVERITY_ERROR; s >= LW_SEVERITY_HINT; s--)
        set_number(counts, lw_severity_name(s), report->counts[s]);
    set_number(counts, "waived", report->waived);
    set_number(root, "accepted", report->accepted);
    set_number(root, "gone", report->baseline_gone);
    set_number(verdicts, "uniform", report->verdicts.uniform);
    set_number(verdicts, "possible", report->verdicts.possible);
    set_number(verdicts, "divergent", report->verdicts.divergent);

    json_object_set_new(root, "counts", counts);
    json_object_set_new(root, "verdicts", verdicts);
    json_object_set_new(root, "findings", findings);
}

json_t *lw_json_report(lw_arena *arena, const lw_report *report)
{
    json_t *root = json_object(), *failures = json_array();
    for (uint32_t i = 0; i < report->failures.count; i++)
        json_array_append_new(failures, lw_json_failure(arena, &report->failures.items[i]));
    json_t *stats = json_array();
    for (uint32_t i = 0; i < report->stats.count; i++) {
        json_t *entry = lw_json_stats(arena, &report->stats.items[i]);
        if (report->is_cost)
            json_object_set_new(entry, "cost", lw_json_cost(arena, report->stats.items[i].cost));
        json_array_append_new(stats, entry);
    }
    set_number(root, "schema", 1);
    set_number(root, "analysed", report->analysed);
    set_number(root, "files", report->files);
    set_number(root, "permutations", report->permutations);
    if (report->program.command)
        json_object_set_new(root, "program", lw_json_program(arena, report));
    if (report->tuning)
        json_object_set_new(root, "tuning", lw_json_tuning(arena, report->tuning));
    if (report->is_profile)
        json_object_set_new(root, "launches",
                            lw_json_launches(arena, &report->launches, report->with_tape));
    if (report->is_annotation)
        lw_json_add_annotations(arena, root, report);
    else if (!report->is_cost)
        add_findings(arena, root, report);
    json_object_set_new(root, "kernels", lw_json_kernels(arena, &report->kernels));
    json_object_set_new(root, "failures", failures);
    json_object_set_new(root, "skipped", remarks_of(arena, &report->skipped));
    json_object_set_new(root, "assumptions", remarks_of(arena, &report->assumptions));
    json_object_set_new(root, "inputs", lw_json_list(arena, &report->inputs));
    json_object_set_new(root, "entry_points", stats);
    if (!report->is_profile && !report->is_annotation && !report->is_cost)
        json_object_set_new(root, "merging", merging_of(arena, report));
    return lw_must(root);
}

void lw_write_json(lw_text *out, const lw_report *report)
{
    json_t *root = lw_json_report(out->arena, report);
    lw_json_print(out, root, true);
    json_decref(root);
}
