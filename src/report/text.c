// Findings in the manner of rustc: the place, the steps that lead to it, the cost and the fixes.

#include "report/report.h"

#include "base/map.h"
#include "report/kernels.h"

#include <string.h>

enum {
    MOST_ASSUMPTIONS = 10 // lines of them, in a check
};

static const char *const styles[] = {NULL, LW_CYAN, LW_GREEN, LW_YELLOW, LW_RED};

static uint32_t digits(uint32_t number)
{
    uint32_t count = 1;
    for (; number >= 10; number /= 10)
        count++;
    return count;
}

static void write_arrow(lw_terminal *t, const char *arrow, const lw_place *place)
{
    lw_write_margin(t, arrow);
    lw_paint(t, NULL, " %s", lw_place_text(t->out->arena, place));
    if (!place->line && place->function)
        lw_paint(t, NULL, ", in `%s`", lw_short_name(t->out->arena, place->function));
    if (!place->line && place->address)
        lw_paint(t, NULL, ", at byte 0x%x", place->address);
    lw_text_char(t->out, '\n');
}

static void write_rule(lw_terminal *t)
{
    lw_write_margin(t, "|");
    lw_text_char(t->out, '\n');
}

// `*shown` is the last place whose line was printed, and `file` the one that the header named.
static void write_step(lw_terminal *t, const lw_place *place, const lw_place **shown,
                       const char *file, const lw_finding *primary, const char *label)
{
    if (!lw_equal(place->file, *shown ? (*shown)->file : file))
        write_arrow(t, ":::", place);
    else if (*shown && (place->line < (*shown)->line || place->line > (*shown)->line + 1))
        lw_text_put(t->out, t->colour ? "\033[" LW_BLUE "m...\033[0m\n" : "...\n");
    lw_write_excerpt(t, place, *shown, primary ? '^' : '-',
                     primary ? styles[primary->severity] : LW_BLUE, label);
    *shown = place;
}

static void write_evidence(lw_terminal *t, const lw_finding *finding)
{
    bool drawn = finding->place.excerpt;
    for (uint32_t i = 0; i < finding->evidence.count; i++)
        drawn &= finding->evidence.items[i].place.excerpt != NULL;
    const lw_place *shown = NULL;
    if (finding->place.excerpt) {
        write_rule(t);
        for (uint32_t i = 0; drawn && i < finding->evidence.count; i++)
            write_step(t, &finding->evidence.items[i].place, &shown, finding->place.file, NULL,
                       finding->evidence.items[i].message);
        write_step(t, &finding->place, &shown, finding->place.file, finding, finding->label);
        write_rule(t);
    }
    for (uint32_t i = 0; !drawn && i < finding->evidence.count; i++) {
        const lw_evidence_step *step = &finding->evidence.items[i];
        lw_write_note(t, "why",
                      step->place.line ? lw_format(t->out->arena, "%s (%s)", step->message,
                                                   lw_place_text(t->out->arena, &step->place))
                                       : step->message);
    }
}

static void write_command(lw_terminal *t, const char *command)
{
    lw_write_margin(t, "=");
    lw_paint(t, LW_BOLD, " again:");
    lw_paint(t, NULL, " %s", command);
    lw_text_char(t->out, '\n');
}

// `advised` holds the advice that has been printed. It is printed once, since a tree of shaders
// would repeat it hundreds of times.
static void write_finding(lw_terminal *t, const lw_finding *finding, lw_map *advised)
{
    lw_arena *arena = t->out->arena;
    t->gutter = digits(finding->place.line);
    for (uint32_t i = 0; i < finding->evidence.count; i++)
        t->gutter = LW_MAX(t->gutter, digits(finding->evidence.items[i].place.line));
    lw_paint(t, styles[finding->severity], "%s[%s]", lw_severity_name(finding->severity),
             finding->rule);
    lw_paint(t, LW_BOLD, ": %s%s", finding->possible ? "possible: " : "", finding->message);
    lw_text_char(t->out, '\n');
    write_arrow(t, "-->", &finding->place);
    write_evidence(t, finding);

    if (finding->compiled > 1)
        lw_write_note(
            t, "found",
            lw_format(arena, "in %u of %u permutations", finding->permutations, finding->compiled));
    if (finding->compiled > 1 && finding->command)
        write_command(t, finding->command);
    uint32_t fresh = advised->count;
    const char *kind =
        lw_format(arena, "%s %d %u %s", finding->rule, finding->severity, finding->help.count,
                  finding->costs.count ? finding->costs.items[0] : finding->message);
    bool first = lw_map_intern_string(advised, kind, fresh) == fresh;
    for (uint32_t i = 0; first && i < finding->costs.count; i++)
        lw_write_note(t, "cost", finding->costs.items[i]);
    for (uint32_t i = 0; first && i < finding->help.count; i++)
        lw_write_note(t, "help", finding->help.items[i]);
    if (!first)
        lw_write_note(t, "help",
                      lw_format(arena, "as above, or see `lanewise explain %s`", finding->rule));
    lw_text_char(t->out, '\n');
}

// Every file is named, since nothing else says that it was not analysed.
static void write_skipped(lw_terminal *t, const lw_remarks *skipped)
{
    lw_arena *arena = t->out->arena;
    lw_map firsts = {.arena = arena};
    lw_strings *files = LW_NEW(arena, lw_strings, skipped->count);
    for (uint32_t i = 0; i < skipped->count; i++) {
        uint32_t first = lw_map_intern_string(&firsts, skipped->items[i].message, i);
        if (skipped->items[i].file)
            LW_PUSH(arena, files[first], skipped->items[i].file);
    }
    for (uint32_t i = 0; i < skipped->count; i++) {
        if (lw_map_get_string(&firsts, skipped->items[i].message) != i)
            continue;
        lw_paint(t, LW_BOLD, "skipped:");
        for (uint32_t k = 0; k < files[i].count; k++)
            lw_paint(t, NULL, " %s%c", files[i].items[k], k + 1 < files[i].count ? ',' : ':');
        lw_paint(t, NULL, " %s", skipped->items[i].message);
        lw_text_char(t->out, '\n');
    }
}

static void write_summary(lw_terminal *t, const lw_report *report)
{
    uint32_t failed = report->failures.count;
    if (!report->analysed) {
        lw_paint(t, LW_BOLD, "Nothing was analysed");
    } else if (report->is_annotation) {
        lw_paint(t, LW_BOLD, "%u entry point%s annotated", report->annotations.count,
                 lw_plural(report->annotations.count));
    } else {
        lw_paint(t, LW_BOLD, "%u entry point%s in %u file%s analysed:", report->analysed,
                 lw_plural(report->analysed), report->files, lw_plural(report->files));
        const char *joint = " ";
        uint32_t shown = 0;
        for (lw_severity s = LW_SEVERITY_ERROR; s >= report->level; s--) {
            if (!report->counts[s])
                continue;
            lw_text_put(t->out, joint);
            lw_paint(t, styles[s], "%u %s%s", report->counts[s], lw_severity_name(s),
                     lw_plural(report->counts[s]));
            joint = ", ";
            shown += report->counts[s];
        }
        if (!shown)
            lw_text_printf(t->out, " no %sfindings%s", report->accepted ? "new " : "",
                           failed ? " in those" : "");
        for (lw_severity s = report->level - 1; s >= LW_SEVERITY_HINT; s--)
            if (report->counts[s])
                lw_text_printf(t->out, "; %u %s%s hidden (--level %s)", report->counts[s],
                               lw_severity_name(s), lw_plural(report->counts[s]),
                               lw_severity_name(s));
        if (report->waived)
            lw_text_printf(t->out, "; %u waived", report->waived);
        if (report->accepted)
            lw_text_printf(t->out, "; %u in the baseline", report->accepted);
        if (report->baseline_gone)
            lw_text_printf(t->out,
                           report->wrote_baseline
                               ? "; %u dropped from it"
                               : "; %u of the baseline's not found (--write-baseline drops them)",
                           report->baseline_gone);
        if (report->baseline_kept)
            lw_text_printf(t->out, "; %u kept for other options or inputs", report->baseline_kept);
    }
    if (failed)
        lw_paint(t, LW_RED, "; %u failure%s left input unchecked", failed, lw_plural(failed));
    lw_text_char(t->out, '\n');
}

void lw_write_summary(lw_text *out, const lw_report *report)
{
    write_summary(&(lw_terminal){out, false, 0}, report);
}

static void write_launches(lw_terminal *t, const lw_report *report)
{
    lw_remarks assumptions = {0};
    for (uint32_t i = 0; i < report->launches.count; i++) {
        lw_write_profile(t, &report->launches.items[i], report);
        lw_add_launch_assumptions(t->out->arena, &assumptions, &report->launches.items[i], NULL);
    }
    lw_write_assumptions(t, &assumptions, UINT32_MAX);
}

void lw_write_text(lw_text *out, const lw_report *report, bool colour)
{
    lw_terminal t = {out, colour, 0};
    lw_map advised = {.arena = out->arena};
    if (report->program.command) {
        lw_write_program(&t, report);
        return;
    }
    if (report->is_profile) {
        write_launches(&t, report);
        return;
    }
    for (uint32_t i = 0; i < report->findings.count; i++)
        write_finding(&t, &report->findings.items[i], &advised);
    if (report->is_comparison)
        lw_write_comparison(&t, &report->annotations.items[0], &report->annotations.items[1]);
    for (uint32_t i = 0; !report->is_comparison && i < report->annotations.count; i++)
        lw_write_annotation(&t, &report->annotations.items[i], report->with_instructions);
    if (!report->is_annotation)
        lw_write_kernels(&t, &report->kernels);
    lw_write_assumptions(&t, &report->assumptions, MOST_ASSUMPTIONS);
    write_skipped(&t, &report->skipped);
    write_summary(&t, report);
}

static void write_failure(lw_terminal *t, const lw_error *error)
{
    lw_arena *arena = t->out->arena;
    size_t size = strcspn(error->reason, "\n");
    t->gutter = digits(error->place.line);
    lw_paint(t, LW_RED, "error");
    lw_paint(t, LW_BOLD, ": %.*s", (int)size, error->reason);
    lw_text_char(t->out, '\n');
    if (error->place.file)
        write_arrow(t, "-->", &error->place);
    if (error->place.excerpt) {
        // With no column, the whole line is meant.
        lw_place place = error->place;
        place.end_line = place.column ? place.end_line : place.line + 1;
        place.column = place.column ? place.column : (uint32_t)strspn(place.excerpt, " \t") + 1;
        write_rule(t);
        lw_write_excerpt(t, &place, NULL, '^', LW_RED, NULL);
    }
    for (const char *more = error->reason + size; *more; more += size) {
        size = strcspn(++more, "\n");
        lw_write_note(t, "note", lw_strndup(arena, more, size));
    }
    if (error->input && !lw_equal(error->input, error->place.file))
        lw_write_note(t, "while checking", error->input);
    if (error->permutations > 1)
        lw_write_note(t, "found", lw_format(arena, "in %u permutations", error->permutations));
    if (error->command)
        write_command(t, error->command);
    lw_text_char(t->out, '\n');
}

void lw_write_failures(lw_text *out, const lw_report *report, bool colour)
{
    lw_terminal t = {out, colour, 0};
    for (uint32_t i = 0; i < report->failures.count; i++)
        write_failure(&t, &report->failures.items[i]);
    if (!report->unwritable_cache)
        return;
    lw_paint(&t, NULL,
             "note: cannot write to the cache in %s, so the next run will compile again; choose "
             "another folder with --cache-dir",
             report->unwritable_cache);
    lw_end_line(&t);
}
