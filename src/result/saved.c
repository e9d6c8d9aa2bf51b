// Reads the JSON that `--format json` saved back into a job's result.

#include "result/saved.h"

#include "os/file.h"
#include "os/json_file.h"

#include <stdlib.h>
#include <string.h>

typedef const lw_json_reader reader;

typedef struct destination {
    lw_job_result *result;
    const char *folder; // where the saved paths start
} destination;

static lw_job_result *result_of(reader *r)
{
    return ((const destination *)r->into)->result;
}

static const char *folder_of(reader *r)
{
    return ((const destination *)r->into)->folder;
}

static const char *optional_text(reader *r, const json_t *object, const char *key)
{
    return lw_strdup(r->arena, json_string_value(json_object_get(object, key)));
}

static uint32_t number_at(const json_t *object, const char *key)
{
    json_int_t number = json_integer_value(json_object_get(object, key));
    return (uint32_t)LW_MAX(LW_MIN(number, INT32_MAX), 0);
}

static lw_strings texts_at(reader *r, const json_t *object, const char *key)
{
    lw_strings texts = {0};
    const json_t *list = json_object_get(object, key);
    for (size_t i = 0; i < json_array_size(list) && json_is_string(json_array_get(list, i)); i++)
        LW_PUSH(r->arena, texts, lw_strdup(r->arena, json_string_value(json_array_get(list, i))));
    return texts;
}

static const char *canonical_path_of(reader *r, const char *source)
{
    return lw_path_join(r->arena, folder_of(r), source);
}

static lw_place place_of(reader *r, const json_t *item)
{
    return (lw_place){.file = lw_json_text_at(r, item, "file"),
                      .line = number_at(item, "line"),
                      .column = number_at(item, "column"),
                      .end_line = number_at(item, "end_line"),
                      .end_column = number_at(item, "end_column"),
                      .excerpt = optional_text(r, item, "excerpt"),
                      .excerpt_skipped = number_at(item, "excerpt_skipped"),
                      .function = optional_text(r, item, "function"),
                      .address = number_at(item, "address")};
}

static void move_place(reader *r, const char *there, lw_place *place)
{
    const char *inside = place->file ? lw_path_within(there, place->file) : NULL;
    if (inside)
        place->file = lw_path_join(r->arena, folder_of(r), inside);
}

// Rebases a finding's paths on this tree. A run that was given absolute paths may have been in a
// checkout elsewhere. Its root is the finding's absolute file without the relative `source`.
static void move_here(reader *r, lw_finding *f, const char *source)
{
    const char *here = folder_of(r);
    if (!lw_path_is_absolute(f->place.file) || lw_path_is_absolute(source) ||
        !lw_ends_with_any_case(f->place.file, lw_format(r->arena, "/%s", source)))
        return;
    const char *there =
        lw_strndup(r->arena, f->place.file, strlen(f->place.file) - strlen(source) - 1);
    if (lw_equal(lw_file_real_path(r->arena, there), here))
        return;
    f->place.file = f->place.canonical_path;
    f->cause = lw_replace(r->arena, f->cause, lw_format(r->arena, "@%s/", there),
                          lw_format(r->arena, "@%s/", here));
    move_place(r, there, &f->moved_from);
    for (uint32_t i = 0; i < f->evidence.count; i++)
        move_place(r, there, &f->evidence.items[i].place);
    for (uint32_t i = 0; i < f->calls.count; i++)
        move_place(r, there, &f->calls.items[i].place);
}

static double weight_at(reader *r, const json_t *item, const char *key, lw_severity severity)
{
    const json_t *value = json_object_get(item, key);
    if (!value)
        return lw_weight_without_estimate(severity);
    double weight = json_number_value(value);
    if (!json_is_number(value) || weight < 0 || weight > 1)
        lw_json_refuse(r, key);
    return weight;
}

// A result from before findings were weighed has none of these fields.
static void read_hazard(reader *r, const json_t *item, lw_finding *f)
{
    const char *severity = optional_text(r, item, "full_severity");
    f->full_severity = LW_MAX(severity ? lw_severity_named(severity) : f->severity, f->severity);
    f->weight = weight_at(r, item, "weight", f->severity);
    f->own_weight = weight_at(r, item, "own_weight", f->severity);
    json_t *cycles = json_object_get(item, "cycles");
    if (cycles && !lw_read_cause_cycles(cycles, &f->cycles))
        lw_json_refuse(r, "cycles");
    f->cause = optional_text(r, item, "cause");
    if (!f->cause)
        f->cause = lw_cause_at(r->arena, f->rule, &f->place);
    const json_t *calls = json_object_get(item, "calls"),
                 *origin = json_object_get(item, "moved_from");
    for (size_t i = 0; i < json_array_size(calls); i++) {
        const json_t *call = json_array_get(calls, i);
        LW_PUSH(r->arena, f->calls,
                (lw_inlined_call){.place = place_of(r, call),
                                  .in_library = json_is_true(json_object_get(call, "in_library"))});
    }
    if (origin) {
        f->moved_from = place_of(r, origin);
        f->moved_from.canonical_path = canonical_path_of(r, lw_json_text_at(r, origin, "source"));
    }
}

// A finding's fixes edit only the file of its hazard.
static void read_fixes(reader *r, const json_t *fixes, lw_finding *f)
{
    const lw_place *origin = lw_finding_origin(f);
    for (size_t i = 0; i < json_array_size(fixes); i++) {
        const json_t *item = json_array_get(fixes, i), *edits = json_object_get(item, "edits");
        lw_fix fix = {.kind = lw_json_text_at(r, item, "kind"),
                      .title = lw_json_text_at(r, item, "title"),
                      .changes_rounding = json_is_true(json_object_get(item, "changes_rounding")),
                      .assumes = optional_text(r, item, "assumes")};
        for (size_t k = 0; k < json_array_size(edits); k++) {
            const json_t *edit = json_array_get(edits, k);
            LW_PUSH(r->arena, fix.edits,
                    (lw_text_edit){origin->file, origin->canonical_path, number_at(edit, "line"),
                                   number_at(edit, "column"), number_at(edit, "end_column"),
                                   lw_json_text_at(r, edit, "text")});
        }
        if (!fix.edits.count)
            lw_json_refuse(r, "edits");
        LW_PUSH(r->arena, f->fixes, fix);
    }
}

// A finding that a baseline accepted is read back as new, since the baseline is applied again to
// the merged findings.
static void read_finding(reader *r, const json_t *item)
{
    lw_finding f = {.rule = lw_json_text_at(r, item, "rule"),
                    .severity = lw_severity_named(lw_json_text_at(r, item, "severity")),
                    .possible = json_is_true(json_object_get(item, "possible")),
                    .place = place_of(r, item),
                    .message = lw_json_text_at(r, item, "message"),
                    .label = optional_text(r, item, "label"),
                    .expression = optional_text(r, item, "expression"),
                    .resource = optional_text(r, item, "resource"),
                    .binding = optional_text(r, item, "binding"),
                    .ways = number_at(item, "ways"),
                    .costs = texts_at(r, item, "costs"),
                    .help = texts_at(r, item, "help"),
                    .entries = texts_at(r, item, "entry_points"),
                    .permutations = number_at(item, "permutations"),
                    .command = optional_text(r, item, "command")};
    const char *source = lw_json_text_at(r, item, "source");
    f.place.canonical_path = canonical_path_of(r, source);
    f.input = canonical_path_of(r, lw_json_text_at(r, item, "input"));
    if (!f.severity)
        lw_json_refuse(r, "severity");
    const json_t *evidence = json_object_get(item, "evidence");
    for (size_t i = 0; i < json_array_size(evidence); i++)
        LW_PUSH(r->arena, f.evidence,
                (lw_evidence_step){place_of(r, json_array_get(evidence, i)),
                                   lw_json_text_at(r, json_array_get(evidence, i), "message")});
    read_hazard(r, item, &f);
    move_here(r, &f, source);
    read_fixes(r, json_object_get(item, "fixes"), &f);
    LW_PUSH(r->arena, result_of(r)->findings, f);
}

// A hidden finding is saved as one string, with only its state, severity, rule and place.
static void read_unlisted(reader *r, const json_t *item)
{
    const char *at = json_is_string(item) ? json_string_value(item) : "", *words[8];
    for (size_t i = 0; i < LW_COUNT(words); i++) {
        size_t size = i + 1 < LW_COUNT(words) ? strcspn(at, " ") : strlen(at);
        words[i] = lw_strndup(r->arena, at, size);
        at += size + (at[size] != 0);
    }
    lw_finding f = {.severity = lw_severity_named(words[1]),
                    .rule = words[2],
                    .message = "",
                    .waived = lw_equal(words[0], "waived"),
                    .only_counted = true,
                    .place = {.file = words[7], .canonical_path = canonical_path_of(r, words[7])}};
    if (!f.severity || !lw_parse_u32(words[3], &f.place.line) ||
        !lw_parse_u32(words[4], &f.place.column) || !lw_parse_u32(words[5], &f.place.end_column) ||
        !lw_parse_u32(words[6], &f.place.address))
        lw_json_refuse(r, "unlisted");
    LW_PUSH(r->arena, result_of(r)->findings, f);
}

static void read_failure(reader *r, const json_t *item)
{
    const json_t *at = json_object_get(item, "location");
    lw_problem problem = {.status = LW_BAD_INPUT,
                          .message = lw_json_text_at(r, item, "reason"),
                          .file = optional_text(r, at, "file"),
                          .line = number_at(at, "line"),
                          .column = number_at(at, "column")};
    lw_error error = lw_error_from(r->arena, &problem, optional_text(r, item, "file"));
    error.place.excerpt = optional_text(r, item, "excerpt");
    error.permutations = number_at(item, "permutations");
    error.cause = optional_text(r, item, "cause");
    error.command = optional_text(r, item, "command");
    LW_PUSH(r->arena, result_of(r)->failures, error);
}

static void read_source(reader *r, const json_t *item)
{
    LW_PUSH(r->arena, result_of(r)->uses,
            (lw_source_use){canonical_path_of(r, lw_json_text_at(r, item, "source")),
                            number_at(item, "permutations"),
                            json_is_true(json_object_get(item, "input"))});
}

static void read_search(reader *r, const json_t *item)
{
    lw_job_result *result = result_of(r);
    const char *input = lw_json_text_at(r, item, "input");
    lw_search search = {canonical_path_of(r, input), lw_json_text_at(r, item, "options")};
    LW_PUSH(r->arena, result->coverage.searches, search);
    const json_t *found = json_object_get(item, "found");
    for (size_t i = 0; i < json_array_size(found); i++) {
        json_int_t position = json_integer_value(json_array_get(found, i));
        if (position >= 0 && position < result->findings.count)
            LW_PUSH(r->arena, result->findings.items[position].found_by, search);
        else
            lw_json_refuse(r, "found");
    }
}

// A result that lists no searches can add to a baseline, but cannot show that an entry is gone.
static void read_searches(reader *r, const json_t *merging)
{
    if (json_object_get(merging, "searches"))
        lw_json_read_list(r, merging, "searches", read_search);
    lw_coverage_record *coverage = &result_of(r)->coverage;
    coverage->rules_off = texts_at(r, merging, "rules_off");
    coverage->excluded = texts_at(r, merging, "excluded");
    for (uint32_t i = 0; i < coverage->excluded.count; i++)
        coverage->excluded.items[i] = canonical_path_of(r, coverage->excluded.items[i]);
}

static void read_skipped(reader *r, const json_t *item)
{
    LW_PUSH(r->arena, result_of(r)->skipped,
            (lw_remark){optional_text(r, item, "file"), lw_json_text_at(r, item, "message")});
}

static void read_assumption(reader *r, const json_t *item)
{
    LW_PUSH(r->arena, result_of(r)->assumptions,
            (lw_remark){optional_text(r, item, "file"), lw_json_text_at(r, item, "message")});
}

static void read_stats(reader *r, const json_t *item)
{
    lw_entry_stats m = {.file = lw_json_text_at(r, item, "file"),
                        .name = lw_json_text_at(r, item, "name"),
                        .signature = lw_json_text_at(r, item, "signature"),
                        .options = lw_json_text_at(r, item, "options"),
                        .target = lw_json_text_at(r, item, "target"),
                        .stage = optional_text(r, item, "stage"),
                        .sampled = json_is_true(json_object_get(item, "sampled"))};
    for (lw_metric i = 0; i < LW_METRICS; i++) {
        const json_t *value =
            lw_metric_name(i) ? json_object_get(json_object_get(item, "metrics"), lw_metric_name(i))
                              : NULL;
        if (value && (!json_is_number(value) || json_number_value(value) < 0 ||
                      json_number_value(value) > 0x1p63))
            lw_json_refuse(r, "metrics");
        else if (value)
            lw_set_metric(&m, i, json_number_value(value));
    }
    LW_PUSH(r->arena, result_of(r)->stats, m);
}

static lw_kernel_cliff step_at(const json_t *occupancy, const char *key)
{
    const json_t *step = json_object_get(occupancy, key);
    return (lw_kernel_cliff){json_is_object(step), number_at(step, "registers"),
                             number_at(step, "shared_bytes"), number_at(step, "warps")};
}

static lw_binding_loads loads_of(reader *r, const json_t *item)
{
    bool bound = json_is_integer(json_object_get(item, "binding"));
    return (lw_binding_loads){optional_text(r, item, "resource"),
                              bound ? number_at(item, "set") : LW_NONE,
                              bound ? number_at(item, "binding") : LW_NONE,
                              number_at(item, "scalar"), number_at(item, "vector")};
}

static lw_launch_site launch_of(reader *r, const json_t *item)
{
    lw_launch_site launch = {.file = lw_json_text_at(r, item, "file"),
                             .line = number_at(item, "line"),
                             .dynamic_shared = number_at(item, "dynamic_shared_bytes"),
                             .shared_is_known =
                                 json_is_integer(json_object_get(item, "dynamic_shared_bytes"))};
    const json_t *grid = json_object_get(item, "grid"), *block = json_object_get(item, "block"),
                 *arguments = json_object_get(item, "arguments");
    for (size_t axis = 0; axis < 3; axis++) {
        launch.grid[axis] = (uint32_t)json_integer_value(json_array_get(grid, axis));
        launch.block[axis] = (uint32_t)json_integer_value(json_array_get(block, axis));
    }
    for (size_t i = 0; i < json_array_size(arguments); i++)
        LW_PUSH(r->arena, launch.arguments,
                (lw_launch_value){lw_json_text_at(r, json_array_get(arguments, i), "name"),
                                  lw_json_text_at(r, json_array_get(arguments, i), "value")});
    return launch;
}

static void read_kernel(reader *r, const json_t *item)
{
    const json_t *occupancy = json_object_get(item, "occupancy");
    const char *target = lw_json_text_at(r, item, "target");
    lw_kernel k = {.file = lw_json_text_at(r, item, "file"),
                   .name = lw_json_text_at(r, item, "name"),
                   .signature = optional_text(r, item, "signature"),
                   .symbol = optional_text(r, item, "symbol"),
                   .is_kernel = json_is_true(json_object_get(item, "is_kernel")),
                   .instructions = number_at(item, "instructions"),
                   .unknown = number_at(item, "unknown_instructions"),
                   .spill_stores = number_at(item, "spill_stores"),
                   .spill_loads = number_at(item, "spill_loads"),
                   .registers = number_at(item, "registers"),
                   .sized = json_is_integer(json_object_get(item, "shared_bytes")),
                   .shared = number_at(item, "shared_bytes"),
                   .dynamic_shared = number_at(item, "dynamic_shared_bytes"),
                   .stack = number_at(item, "stack_bytes"),
                   .threads = number_at(item, "threads"),
                   .threads_assumed = json_is_true(json_object_get(item, "threads_assumed")),
                   .most_warps = number_at(occupancy, "most_warps"),
                   .blocks = number_at(occupancy, "blocks"),
                   .warps = number_at(occupancy, "warps"),
                   .above = step_at(occupancy, "cliff_above"),
                   .below = step_at(occupancy, "cliff_below"),
                   .wave = number_at(item, "wave"),
                   .scalar_registers = number_at(item, "scalar_registers")};
    k.limiter = k.most_warps ? lw_json_text_at(r, occupancy, "limiter") : NULL;
    if (!lw_starts_with(target, "sm_") || !lw_parse_u32(target + strlen("sm_"), &k.architecture))
        k.processor = target;
    const json_t *loads = json_object_get(item, "loads");
    for (size_t i = 0; i < json_array_size(loads); i++)
        LW_PUSH(r->arena, k.loads, loads_of(r, json_array_get(loads, i)));
    const json_t *launches = json_object_get(item, "source_launches");
    for (size_t i = 0; i < json_array_size(launches); i++)
        LW_PUSH(r->arena, k.launches, launch_of(r, json_array_get(launches, i)));
    LW_PUSH(r->arena, result_of(r)->kernels, k);
}

static void read_result(reader *r, const json_t *root, bool only_stats)
{
    lw_job_result *result = result_of(r);
    const json_t *merging = json_object_get(root, "merging"),
                 *verdicts = json_object_get(root, "verdicts");
    if (!json_object_get(root, "schema") || !json_object_get(root, "analysed"))
        lw_problem_set(r->problem, LW_BAD_INPUT, "it is not a result that `--format json` saved");
    if (json_integer_value(json_object_get(root, "schema")) != 1)
        lw_problem_set(r->problem, LW_UNSUPPORTED,
                       "its `schema` is not 1, the only one that this lanewise reads");
    if (!only_stats && (!json_object_get(root, "findings") || json_object_get(root, "launches")))
        lw_problem_set(r->problem, LW_BAD_INPUT, "only results of `check` can be merged");
    result->analysed = number_at(root, "analysed");
    result->verdicts =
        (lw_verdict_counts){number_at(verdicts, "uniform"), number_at(verdicts, "possible"),
                            number_at(verdicts, "divergent")};
    result->permutations = number_at(root, "permutations");
    result->inputs = texts_at(r, root, "inputs");
    lw_json_read_list(r, root, "entry_points", read_stats);
    lw_json_read_list(r, root, "failures", read_failure);
    lw_json_read_list(r, root, "skipped", read_skipped);
    if (only_stats)
        return;
    if (!(result->level = lw_severity_named(lw_json_text_at(r, merging, "level"))))
        lw_json_refuse(r, "level");
    lw_json_read_list(r, root, "assumptions", read_assumption);
    lw_json_read_list(r, root, "findings", read_finding);
    lw_json_read_list(r, merging, "accepted", read_finding);
    read_searches(r, merging);
    result->baselines = texts_at(r, merging, "baselines");
    lw_json_read_list(r, root, "kernels", read_kernel);
    lw_json_read_list(r, merging, "unlisted", read_unlisted);
    lw_json_read_list(r, merging, "sources", read_source);
}

static void read_file(const char *path, destination to, bool only_stats)
{
    lw_job_result *result = to.result;
    lw_arena scratch = {0};
    lw_problem problem = {.arena = &scratch};
    json_t *root = lw_read_json(&scratch, path, &problem);
    if (root)
        read_result(&(reader){&result->arena, &problem, "saved result", &to}, root, only_stats);
    json_decref(root);
    if (problem.status != LW_OK) {
        *result = (lw_job_result){.arena = result->arena};
        LW_PUSH(&result->arena, result->failures, lw_error_from(&result->arena, &problem, path));
    }
    lw_arena_free(&scratch);
}

void lw_read_saved_check(const char *path, const char *folder, lw_job_result *result)
{
    read_file(path, (destination){result, folder}, false);
}

void lw_read_saved_stats(const char *path, const char *folder, lw_job_result *result)
{
    read_file(path, (destination){result, folder}, true);
}
