// Copies, compares and spells findings, places and errors.

#include "result/result.h"

#include "os/file.h"

#include <math.h>
#include <string.h>

const char *lw_severity_name(lw_severity severity)
{
    static const char *const names[] = {"default", "hint", "note", "warning", "error"};
    return (size_t)severity < LW_COUNT(names) ? names[severity] : NULL;
}

lw_severity lw_severity_named(const char *name)
{
    lw_severity severity = LW_SEVERITY_ERROR;
    while (severity && !lw_equal_any_case(name, lw_severity_name(severity)))
        severity--;
    return severity;
}

void lw_verdict_counts_add(lw_verdict_counts *sum, const lw_verdict_counts *more)
{
    sum->uniform += more->uniform;
    sum->possible += more->possible;
    sum->divergent += more->divergent;
}

void lw_underline(lw_arena *arena, lw_place *place, lw_span span)
{
    if (!span.source)
        return;
    const lw_token *first = lw_token_at(span.source, span.first),
                   *last = lw_token_at(span.source, span.last);
    place->line = first->line;
    place->column = lw_source_column(span.source, first->line, first->offset);
    place->end_line = last->line;
    place->end_column = lw_source_column(span.source, last->line, last->offset + last->size);
    place->excerpt =
        lw_source_excerpt(arena, span.source, first->line, place->column, &place->excerpt_skipped);
}

lw_place lw_place_copy(lw_arena *arena, const lw_place *place)
{
    lw_place copy = *place;
    copy.file = lw_strdup(arena, place->file);
    copy.canonical_path = lw_strdup(arena, place->canonical_path);
    copy.excerpt = lw_strdup(arena, place->excerpt);
    copy.function = lw_strdup(arena, place->function);
    return copy;
}

static lw_strings copy_strings(lw_arena *arena, const lw_strings *strings)
{
    lw_strings copy = {0};
    for (uint32_t i = 0; i < strings->count; i++)
        LW_PUSH(arena, copy, lw_strdup(arena, strings->items[i]));
    return copy;
}

lw_search lw_search_copy(lw_arena *arena, lw_search search)
{
    return (lw_search){lw_strdup(arena, search.input), lw_strdup(arena, search.options)};
}

const char *lw_search_key(lw_arena *arena, lw_search search)
{
    return lw_format(arena, "%s\n%s", search.input, search.options);
}

lw_finding lw_finding_copy(lw_arena *arena, const lw_finding *finding)
{
    lw_finding copy = *finding;
    copy.place = lw_place_copy(arena, &finding->place);
    const char **strings[] = {&copy.rule,     &copy.message,  &copy.label,   &copy.expression,
                              &copy.resource, &copy.binding,  &copy.command, &copy.input,
                              &copy.cause,    &copy.call_path};
    for (size_t i = 0; i < LW_COUNT(strings); i++)
        *strings[i] = lw_strdup(arena, *strings[i]);
    copy.moved_from = lw_place_copy(arena, &finding->moved_from);
    copy.calls.items =
        lw_copy(arena, finding->calls.items, finding->calls.count, sizeof *copy.calls.items);
    copy.calls.capacity = copy.calls.count;
    for (uint32_t i = 0; i < copy.calls.count; i++)
        copy.calls.items[i].place = lw_place_copy(arena, &finding->calls.items[i].place);
    copy.costs = copy_strings(arena, &finding->costs);
    copy.help = copy_strings(arena, &finding->help);
    copy.fixes = (lw_fixes){0};
    for (uint32_t i = 0; i < finding->fixes.count; i++)
        LW_PUSH(arena, copy.fixes, lw_fix_copy(arena, &finding->fixes.items[i]));
    copy.entries = copy_strings(arena, &finding->entries);
    copy.found_by = (lw_searches){0};
    for (uint32_t i = 0; i < finding->found_by.count; i++)
        LW_PUSH(arena, copy.found_by, lw_search_copy(arena, finding->found_by.items[i]));
    copy.evidence.count = copy.evidence.capacity = 0;
    copy.evidence.items = NULL;
    for (uint32_t i = 0; i < finding->evidence.count; i++) {
        const lw_evidence_step *step = &finding->evidence.items[i];
        LW_PUSH(arena, copy.evidence,
                (lw_evidence_step){lw_place_copy(arena, &step->place),
                                   lw_strdup(arena, step->message)});
    }
    return copy;
}

const char *lw_cause_at(lw_arena *arena, const char *rule, const lw_place *place)
{
    const char *cause = lw_format(arena, "%s@%s", rule, lw_place_text(arena, place));
    return place->line ? cause
                       : lw_format(arena, "%s:%s+0x%x", cause,
                                   place->function ? place->function : "", place->address);
}

double lw_weight_without_estimate(lw_severity severity)
{
    return severity >= LW_SEVERITY_WARNING;
}

double lw_round_weight(double share)
{
    enum {
        STEPS = 10000 // a weight has four decimals
    };
    return fmin(fmax(round(share * STEPS), 1), STEPS - 1) / STEPS;
}

const char *lw_describe_weight(lw_arena *arena, const lw_finding *finding)
{
    enum {
        STEP = 5 // per cent; the estimate is no finer than this
    };
    if (finding->weight <= 0 || finding->weight >= 1)
        return NULL;
    if (finding->cycles.target)
        return lw_describe_cause_cycles(arena, &finding->cycles, finding->weight);
    double percent = fmin(fmax(round(finding->weight * 100 / STEP), 1) * STEP, 100 - STEP);
    return lw_format(arena, "mending it saves an estimated %s of the entry point's time",
                     finding->weight < LW_WORTHWHILE_WEIGHT
                         ? lw_format(arena, "%.0f%% or less", LW_WORTHWHILE_WEIGHT * 100)
                         : lw_format(arena, "%.0f%%", percent));
}

const lw_place *lw_finding_origin(const lw_finding *finding)
{
    return finding->moved_from.file ? &finding->moved_from : &finding->place;
}

const char *lw_finding_key(lw_arena *arena, const lw_finding *finding)
{
    const lw_place *p = &finding->place;
    return lw_format(arena, "%s %u %u %u %u %s", finding->rule, p->line, p->column, p->end_column,
                     p->line ? 0 : p->address, p->canonical_path);
}

bool lw_finding_outranks(const lw_finding *a, const lw_finding *b)
{
    // A waiver in one inlined function does not silence the call for the others that it reaches.
    if (a->waived != b->waived)
        return b->waived;
    if (a->only_counted != b->only_counted && a->severity == b->severity)
        return b->only_counted;
    if (a->possible != b->possible)
        return b->possible;
    // The weight has no say, or an edit elsewhere could change the finding that a baseline knows.
    return LW_MAX(a->severity, a->full_severity) > LW_MAX(b->severity, b->full_severity);
}

const char *lw_finding_in_full(lw_arena *arena, const lw_finding *f, bool evidence)
{
    lw_text text = {.arena = arena};
    lw_text_printf(&text, "%s%s", f->possible ? "possible: " : "", f->message);
    if (f->compiled > 1)
        lw_text_printf(&text, " (in %u of %u permutations)", f->permutations, f->compiled);
    for (uint32_t i = 0; evidence && i < f->evidence.count; i++)
        lw_text_printf(&text, "\nwhy: %s (%s)", f->evidence.items[i].message,
                       lw_place_text(arena, &f->evidence.items[i].place));
    for (uint32_t i = 0; i < f->costs.count; i++)
        lw_text_printf(&text, "\ncost: %s", f->costs.items[i]);
    for (uint32_t i = 0; i < f->help.count; i++)
        lw_text_printf(&text, "\nhelp: %s", f->help.items[i]);
    return lw_text_string(&text);
}

const char *lw_repository_path(lw_arena *arena, const lw_report *report, const char *path)
{
    const char *whole = lw_path_tidy(arena, lw_path_join(arena, report->folder, path)),
               *inside = lw_path_within(report->repository, whole);
    // The repository's path is real, and this one may lead there through a link.
    const char *real = inside ? NULL : lw_file_real_path(arena, whole);
    inside = real ? lw_path_within(report->repository, real) : inside;
    return inside ? inside : whole;
}

static int compare_findings(const void *left, const void *right)
{
    const lw_finding *a = left, *b = right;
    const uint32_t x[] = {a->place.line, a->place.column, a->place.line ? 0 : a->place.address,
                          b->severity, a->place.end_column};
    const uint32_t y[] = {b->place.line, b->place.column, b->place.line ? 0 : b->place.address,
                          a->severity, b->place.end_column};
    int order = strcmp(a->place.file, b->place.file);
    for (size_t i = 0; !order && i < LW_COUNT(x); i++)
        order = (x[i] > y[i]) - (x[i] < y[i]);
    if (!order)
        order = strcmp(a->rule, b->rule);
    return order ? order : strcmp(a->place.canonical_path, b->place.canonical_path);
}

void lw_findings_sort(lw_findings *findings)
{
    lw_sort(findings->items, findings->count, sizeof *findings->items, compare_findings);
}

const char *lw_place_text(lw_arena *arena, const lw_place *place)
{
    if (!place->line)
        return lw_strdup(arena, place->file);
    if (!place->column)
        return lw_format(arena, "%s:%u", place->file, place->line);
    return lw_format(arena, "%s:%u:%u", place->file, place->line, place->column);
}

lw_error lw_error_from(lw_arena *arena, const lw_problem *problem, const char *input)
{
    lw_error error = {
        .status = problem->status,
        .input = lw_strdup(arena, input),
        .place = {.file = lw_strdup(arena, problem->file ? problem->file : input),
                  .line = problem->line,
                  .column = problem->column},
        .reason = lw_strdup(arena, problem->message),
        .permutations = 1,
    };
    error.message = error.place.file ? lw_format(arena, "%s: %s",
                                                 lw_place_text(arena, &error.place), error.reason)
                                     : error.reason;
    return error;
}

lw_error lw_error_copy(lw_arena *arena, const lw_error *error)
{
    lw_error copy = *error;
    const char **strings[] = {&copy.input, &copy.reason, &copy.message, &copy.command, &copy.cause};
    for (size_t i = 0; i < LW_COUNT(strings); i++)
        *strings[i] = lw_strdup(arena, *strings[i]);
    copy.place = lw_place_copy(arena, &error->place);
    return copy;
}

void lw_add_remark(lw_arena *arena, lw_remarks *remarks, const char *file, const char *message)
{
    lw_remark remark = {lw_strdup(arena, file), lw_strdup(arena, message)};
    LW_PUSH(arena, *remarks, remark);
}
