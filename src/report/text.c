// A report as text: its parts in order, and the summary.

#include "report/report.h"

#include "base/map.h"
#include "report/costs.h"
#include "report/findings.h"
#include "report/kernels.h"
#include "report/tuning.h"

enum {
    MOST_ASSUMPTIONS = 10 // lines of them, in a check
};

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

static void write_counts(lw_terminal *t, const lw_report *report)
{
    const char *joint = " ";
    uint32_t shown = 0;
    for (lw_severity s = LW_SEVERITY_ERROR; s >= report->level; s--) {
        if (!report->counts[s])
            continue;
        lw_text_put(t->out, joint);
        lw_paint(t, lw_severity_style(s), "%u %s%s", report->counts[s], lw_severity_name(s),
                 lw_plural(report->counts[s]));
        joint = ", ";
        shown += report->counts[s];
    }
    if (!shown)
        lw_text_printf(t->out, " no %sfindings%s", report->accepted ? "new " : "",
                       report->failures.count ? " in those" : "");
    for (lw_severity s = report->level - 1; s >= LW_SEVERITY_HINT; s--)
        if (report->counts[s])
            lw_text_printf(t->out, "; %u %s%s hidden (--level %s)", report->counts[s],
                           lw_severity_name(s), lw_plural(report->counts[s]), lw_severity_name(s));
    if (report->waived)
        lw_text_printf(t->out, "; %u waived", report->waived);
}

// What the checks of a profile covered, and what they found there.
static void write_checks(lw_terminal *t, const lw_report *report)
{
    const lw_profiles *launches = &report->launches;
    uint64_t blocks = 0, checked = 0, partial = 0;
    for (const lw_profile *p = launches->items; p < launches->items + launches->count; p++) {
        blocks += p->blocks;
        checked += p->checked.blocks;
        partial += p->checked.partial;
    }
    if (!checked) {
        lw_text_put(t->out, "Nothing was checked for races");
        return;
    }
    lw_arena *arena = t->out->arena;
    lw_paint(t, LW_BOLD, "%s of %s %s%s checked for races, undefined values and warp masks",
             lw_grouped(arena, checked), lw_grouped(arena, blocks),
             launches->items->machine_code ? "block" : "group", lw_plural(blocks));
    if (report->program.command)
        lw_paint(t, LW_BOLD, ", in the first launch of each kernel and shape");
    lw_paint(t, LW_BOLD, ":");
    write_counts(t, report);
    if (partial)
        lw_text_printf(t->out, "; %s of those only in part", lw_grouped(arena, partial));
    if (checked - partial < blocks)
        lw_text_put(t->out, "; --exact checks all");
}

static void write_summary(lw_terminal *t, const lw_report *report)
{
    uint32_t failed = report->failures.count;
    if (!report->analysed) {
        lw_paint(t, LW_BOLD, "Nothing was analysed");
    } else if (report->is_profile) {
        write_checks(t, report);
    } else if (report->is_cost) {
        lw_paint(t, LW_BOLD, "%u entry point%s in %u file%s costed", report->analysed,
                 lw_plural(report->analysed), report->files, lw_plural(report->files));
    } else if (report->is_annotation) {
        lw_paint(t, LW_BOLD, "%u entry point%s annotated", report->annotations.count,
                 lw_plural(report->annotations.count));
    } else {
        lw_paint(t, LW_BOLD, "%u entry point%s in %u file%s analysed:", report->analysed,
                 lw_plural(report->analysed), report->files, lw_plural(report->files));
        write_counts(t, report);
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
    if (report->tuning) {
        lw_write_tuning(&t, report);
        return;
    }
    lw_causes causes = lw_rank_causes(out->arena, &report->findings);
    if (report->is_profile) {
        (report->program.command ? lw_write_program : write_launches)(&t, report);
        if (causes.count)
            lw_text_char(out, '\n');
        lw_write_findings(&t, report, &causes);
        if (report->analysed)
            write_summary(&t, report);
        return;
    }
    uint32_t unprinted = lw_write_findings(&t, report, &causes);
    if (report->is_comparison)
        lw_write_comparison(&t, &report->annotations.items[0], &report->annotations.items[1]);
    for (uint32_t i = 0; !report->is_comparison && i < report->annotations.count; i++)
        lw_write_annotation(&t, &report->annotations.items[i], report->with_instructions);
    if (report->is_cost)
        lw_write_costs(&t, report);
    else if (!report->is_annotation)
        lw_write_kernels(&t, &report->kernels);
    lw_write_assumptions(&t, &report->assumptions, MOST_ASSUMPTIONS);
    write_skipped(&t, &report->skipped);
    lw_write_rule_counts(&t, report, &causes, unprinted);
    write_summary(&t, report);
}
