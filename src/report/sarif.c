// Findings as SARIF 2.1.0. Evidence becomes a code flow, and what was not analysed a notification.

#include "report/report.h"

#include "base/embedded.h"
#include "base/map.h"
#include "base/path.h"
#include "report/json_values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <xxhash.h>

#define ROOT_ID "SRCROOT"

typedef struct writer {
    lw_arena *arena;
    const lw_report *report;
    lw_map rule_ids, fingerprints;
    lw_ids occurrences;
    json_t *rules;
} writer;

// Braces would be placeholders, and `[a](b)` a link.
static json_t *escaped(const writer *w, const char *text)
{
    return lw_json_text(w->arena,
                        lw_replace(w->arena, lw_replace(w->arena, text, "{", "{{"), "}", "}}"));
}

static json_t *message_of(const writer *w, const char *text)
{
    return json_pack("{so}", "text", escaped(w, lw_replace(w->arena, text, "](", "] (")));
}

static json_t *artifact_of(const writer *w, const char *file)
{
    const char *path = lw_repository_path(w->arena, w->report, file);
    return json_pack("{ss ss*}", "uri", lw_path_uri(w->arena, path), "uriBaseId",
                     lw_path_is_absolute(path) ? NULL : ROOT_ID);
}

static json_t *location_of(const writer *w, const lw_place *place)
{
    json_t *physical = json_pack("{so}", "artifactLocation", artifact_of(w, place->file)),
           *region = json_object(), *location = json_pack("{so}", "physicalLocation", physical);
    bool spans =
        place->column && (place->end_line > place->line ||
                          (place->end_line == place->line && place->end_column > place->column));
    const char *keys[] = {"startLine", "startColumn", "endLine", "endColumn"};
    uint32_t numbers[] = {place->line, place->column, spans ? place->end_line : 0,
                          spans ? place->end_column : 0};
    for (size_t i = 0; place->line && i < LW_COUNT(keys); i++)
        if (numbers[i])
            json_object_set_new(region, keys[i], json_integer(numbers[i]));
    // GitHub shows no result that lacks a line, so one about a whole file is put on its first.
    if (!place->line)
        json_object_set_new(region, "startLine", json_integer(1));
    json_object_set_new(physical, "region", region);
    if (place->function)
        json_object_set_new(location, "logicalLocations",
                            json_pack("[{so ss}]", "name", lw_json_text(w->arena, place->function),
                                      "kind", "function"));
    return location;
}

// A page has its name, a blank line, and then a paragraph that says what the rule finds.
static uint32_t rule_index(writer *w, const char *name)
{
    uint32_t fresh = w->rule_ids.count, id = lw_map_intern_string(&w->rule_ids, name, fresh);
    const char *page = lw_embedded_file(lw_rule_files, name, ".md").data,
               *start = page ? strstr(page, "\n\n") : NULL;
    if (id != fresh)
        return id;
    json_t *rule = json_pack("{so}", "id", lw_json_text(w->arena, name));
    if (start) {
        const char *end = strstr(start += 2, "\n\n"),
                   *paragraph = lw_replace(
                       w->arena,
                       lw_strndup(w->arena, start, end ? (size_t)(end - start) : strlen(start)),
                       "\n", " ");
        json_object_update_new(rule,
                               json_pack("{so so s{so so}}", "shortDescription",
                                         message_of(w, lw_replace(w->arena, name, "-", " ")),
                                         "fullDescription", message_of(w, paragraph), "help",
                                         "text", escaped(w, page), "markdown", escaped(w, page)));
    }
    json_array_append_new(w->rules, rule);
    return id;
}

// It stays the same when lines move. GitHub goes by `primaryLocationLineHash`, which upload-sarif
// works out from the checkout, and warns of if a result brings another. So none is given here.
static json_t *fingerprints_of(writer *w, const lw_finding *f)
{
    const lw_place *origin = lw_finding_origin(f);
    const char *key =
        lw_format(w->arena, "%s\n%s\n%s\n%s\n%s", f->rule,
                  lw_repository_path(w->arena, w->report, origin->file),
                  origin->function ? origin->function : "", f->resource ? f->resource : "",
                  lw_without_spaces(w->arena, f->expression));
    uint32_t id = lw_map_intern_string(&w->fingerprints, key, w->occurrences.count);
    if (id >= w->occurrences.count)
        LW_PUSH(w->arena, w->occurrences, 0);
    const char *print =
        lw_format(w->arena, "%016" PRIx64 ":%u", (uint64_t)XXH3_64bits(key, strlen(key)),
                  ++w->occurrences.items[id]);
    return json_pack("{ss}", "lanewise/v1", print);
}

static json_t *flow_step(const writer *w, const lw_place *place, const char *message)
{
    json_t *location = location_of(w, place);
    json_object_set_new(location, "message", message_of(w, message));
    return json_pack("{so}", "location", location);
}

// A stack's frames go from the innermost outward.
static json_t *stack_of(const writer *w, const lw_finding *f)
{
    json_t *frames = json_array();
    const lw_place *origin = lw_finding_origin(f);
    if (LW_LAST(f->calls).place.line != origin->line ||
        !lw_equal(LW_LAST(f->calls).place.file, origin->file))
        json_array_append_new(frames, json_pack("{so}", "location", location_of(w, origin)));
    for (uint32_t i = f->calls.count; i--;)
        json_array_append_new(
            frames, json_pack("{so}", "location", location_of(w, &f->calls.items[i].place)));
    return json_pack("{so so}", "message", message_of(w, "the inlined calls that lead to it"),
                     "frames", frames);
}

// A region with no width is a place to insert at.
static json_t *fix_of(const writer *w, const lw_fix *fix)
{
    json_t *replacements = json_array();
    for (const lw_text_edit *e = fix->edits.items; e < fix->edits.items + fix->edits.count; e++)
        json_array_append_new(replacements,
                              json_pack("{s{si si si si} s{so}}", "deletedRegion", "startLine",
                                        e->line, "startColumn", e->column, "endLine", e->line,
                                        "endColumn", e->end_column, "insertedContent", "text",
                                        lw_json_text(w->arena, e->text)));
    return json_pack("{so s[{so so}] s{sb}}", "description",
                     message_of(w, lw_describe_fix(w->arena, fix)), "artifactChanges",
                     "artifactLocation", artifact_of(w, fix->edits.items[0].file), "replacements",
                     replacements, "properties", "safe", lw_fix_is_safe(fix));
}

static json_t *result_of(writer *w, const lw_finding *f)
{
    json_t *result =
        json_pack("{so si ss so s[o] so}", "ruleId", lw_json_text(w->arena, f->rule), "ruleIndex",
                  rule_index(w, f->rule), "level",
                  f->severity >= LW_SEVERITY_WARNING ? lw_severity_name(f->severity) : "note",
                  "message", message_of(w, lw_finding_in_full(w->arena, f, false)), "locations",
                  location_of(w, &f->place), "partialFingerprints", fingerprints_of(w, f));
    json_object_set_new(result, "rank", json_real(round(f->weight * 100)));
    json_object_set_new(
        result, "properties",
        json_pack("{so sf}", "cause", lw_json_text(w->arena, f->cause), "weight", f->weight));
    if (f->calls.count)
        json_object_set_new(result, "stacks", json_pack("[o]", stack_of(w, f)));
    if (f->fixes.count)
        json_object_set_new(result, "fixes", json_array());
    for (uint32_t i = 0; i < f->fixes.count; i++)
        json_array_append_new(json_object_get(result, "fixes"), fix_of(w, &f->fixes.items[i]));
    if (!f->evidence.count)
        return result;
    json_t *steps = json_array();
    for (uint32_t i = 0; i < f->evidence.count; i++)
        json_array_append_new(
            steps, flow_step(w, &f->evidence.items[i].place, f->evidence.items[i].message));
    json_array_append_new(steps, flow_step(w, &f->place, f->label ? f->label : f->message));
    json_object_set_new(result, "codeFlows",
                        json_pack("[{s[{so}]}]", "threadFlows", "locations", steps));
    return result;
}

static void notify(const writer *w, json_t *list, const char *level, const lw_place *place,
                   const char *text)
{
    json_array_append_new(
        list, json_pack("{ss so so*}", "level", level, "message", message_of(w, text), "locations",
                        place->file ? json_pack("[o]", location_of(w, place)) : NULL));
}

void lw_write_sarif(lw_text *out, const lw_report *report)
{
    lw_arena *arena = out->arena;
    writer w = {arena, report, {.arena = arena}, {.arena = arena}, {0}, json_array()};
    json_t *results = json_array(), *notifications = json_array();
    for (uint32_t i = 0; i < report->findings.count; i++)
        json_array_append_new(results, result_of(&w, &report->findings.items[i]));
    for (uint32_t i = 0; i < report->failures.count; i++)
        notify(&w, notifications, "error", &report->failures.items[i].place,
               report->failures.items[i].reason);
    for (uint32_t i = 0; i < report->skipped.count; i++)
        notify(&w, notifications, "warning", &(lw_place){.file = report->skipped.items[i].file},
               lw_format(arena, "skipped: %s", report->skipped.items[i].message));
    for (uint32_t i = 0; i < report->assumptions.count; i++)
        notify(&w, notifications, "note", &(lw_place){.file = report->assumptions.items[i].file},
               lw_format(arena, "assumed: %s", report->assumptions.items[i].message));
    json_t *root = lw_must(
        json_pack("{ss ss s[{s{s{ss ss so}} s{s{ss}} ss s[{sb so}] so}]}", "$schema",
                  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/"
                  "sarif-schema-2.1.0.json",
                  "version", "2.1.0", "runs", "tool", "driver", "name", "lanewise",
                  "semanticVersion", LW_VERSION_STRING, "rules", w.rules, "originalUriBaseIds",
                  ROOT_ID, "uri", lw_path_uri(arena, lw_path_join(arena, report->repository, "")),
                  "columnKind", "unicodeCodePoints", "invocations", "executionSuccessful",
                  report->analysed && !report->failures.count, "toolExecutionNotifications",
                  notifications, "results", results));
    lw_json_print(out, root, true);
    json_decref(root);
}
