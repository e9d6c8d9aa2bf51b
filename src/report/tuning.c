// Writes the steps of `tune`, and the patch of the safe ones.
//
// The whole text can be piped to `patch -p1`. So that this applies nothing that is marked, a marked
// step's edits are shown as lines of source, and never as a diff.

#include "report/tuning.h"

#include "report/estimates.h"
#include "report/kernels.h"

#include <string.h>

enum {
    MOST_LINES = 4,   // shown of one marked step
    MOST_DROPPED = 6, // candidates that are listed with their reasons
};

static void write_heading(lw_terminal *t, const char *text)
{
    lw_paint(t, LW_BOLD, "%s", text);
    lw_text_put(t->out, "\n\n");
}

static const char *spell_launch(lw_arena *arena, const lw_launch_shape *shape)
{
    return lw_format(arena, "--grid %s --block %s%s", lw_spell_extents(arena, shape->grid),
                     lw_spell_extents(arena, shape->block),
                     shape->dynamic_shared ? lw_format(arena, " --shared %u", shape->dynamic_shared)
                                           : "");
}

static void write_step(lw_terminal *t, const lw_tuning *tuning, uint32_t index)
{
    lw_arena *arena = t->out->arena;
    const lw_tuning_step *step = &tuning->steps.items[index];
    lw_paint(t, LW_BOLD, "%u. %s", index + 1, step->fix.title);
    lw_text_char(t->out, '\n');
    uint32_t shown = LW_MIN(step->lines.count, step->is_marked ? MOST_LINES : 0);
    for (const lw_edited_line *line = step->lines.items; line < step->lines.items + shown; line++)
        lw_write_line_heading(t, line->file, line->line, line->text);
    if (shown && shown < step->lines.count)
        lw_write_note(t, "more", lw_format(arena, "it edits %u lines in all", step->lines.count));
    lw_write_note(t, "gain",
                  lw_format(arena, "%.0f%% less time, from %s to %s",
                            100 * LW_MIN(step->gain, 0.99),
                            lw_duration_text(arena, step->duration_ns / (1 - step->gain)),
                            lw_duration_text(arena, step->duration_ns)));
    for (uint32_t i = 0; i < step->defines.count; i++)
        lw_write_note(
            t, "to do",
            lw_format(arena, "compile with -D%s, which no patch can do", step->defines.items[i]));
    if (step->needs_launch)
        lw_write_note(t, "to do",
                      lw_format(arena, "see that the host launches it as %s does",
                                spell_launch(arena, &step->shape)));
    if (step->fix.changes_rounding)
        lw_write_note(
            t, "rounding",
            step->difference > 0
                ? lw_format(arena, "results differ from the original's by a relative %.1g at most",
                            step->difference)
                : "results are the same on this data, but may differ on other data");
    if (step->fix.assumes)
        lw_write_note(t, "assumes", step->fix.assumes);
    lw_text_char(t->out, '\n');
}

// Tabs and a final carriage return are kept, since the patch would not apply without them.
static void write_patch_line(lw_terminal *t, const char *line, size_t size)
{
    const char *style = *line == '+' ? LW_GREEN : *line == '-' ? LW_RED : NULL;
    bool has_return = size && line[size - 1] == '\r';
    for (const char *at = line, *end = line + size - has_return; at < end;) {
        size_t piece = LW_MIN(strcspn(at, "\t"), (size_t)(end - at));
        lw_paint(t, style, "%.*s", (int)piece, at);
        for (at += piece; at < end && *at == '\t'; at++)
            lw_text_char(t->out, '\t');
    }
    lw_text_put(t->out, has_return ? "\r\n" : "\n");
}

static void write_patch(lw_terminal *t, const lw_tuning *tuning)
{
    for (const char *line = tuning->patch; *line; line += strcspn(line, "\n") + 1)
        write_patch_line(t, line, strcspn(line, "\n"));
    if (*tuning->patch)
        lw_text_char(t->out, '\n');
}

static void write_steps(lw_terminal *t, const lw_tuning *tuning)
{
    uint32_t next = 0;
    if (tuning->steps.count && !tuning->steps.items[0].is_marked)
        write_heading(t, "Changes that leave the results bit for bit the same:");
    for (; next < tuning->steps.count && !tuning->steps.items[next].is_marked; next++)
        write_step(t, tuning, next);
    write_patch(t, tuning);
    if (next < tuning->steps.count)
        write_heading(t, "Changes to check before you take them; --patch-all FILE saves them too:");
    for (; next < tuning->steps.count; next++)
        write_step(t, tuning, next);
}

static void write_dropped(lw_terminal *t, const lw_tuning *tuning)
{
    static const char *const labels[LW_ATTEMPT_OUTCOMES] = {
        [LW_ATTEMPT_REJECTED] = "does not compile",
        [LW_ATTEMPT_FAULTS] = "is faulty",
        [LW_ATTEMPT_DIFFERS] = "changes a result",
        [LW_ATTEMPT_UNCOMPARED] = "was not compared"};
    lw_arena *arena = t->out->arena;
    uint32_t count = 0;
    for (uint32_t i = 0; i < tuning->attempts.count; i++) {
        const lw_attempt *a = &tuning->attempts.items[i];
        if (!labels[a->outcome] || count++ >= MOST_DROPPED)
            continue;
        if (count == 1)
            write_heading(t, "Dropped:");
        lw_write_note(t, labels[a->outcome], lw_format(arena, "%s: %s", a->title, a->reason));
    }
    if (count > MOST_DROPPED)
        lw_write_note(t, "more", lw_format(arena, "--format json lists all %u", count));
    if (count)
        lw_text_char(t->out, '\n');
}

static void write_advice_left(lw_terminal *t, const lw_tuning *tuning)
{
    if (tuning->left.count)
        write_heading(t, "Advice that promises more than these edits gain, for you to follow:");
    for (const lw_advice *a = tuning->left.items; a < tuning->left.items + tuning->left.count; a++)
        lw_write_advice(t, a, "change");
}

static void write_summary(lw_terminal *t, const lw_tuning *tuning)
{
    lw_arena *arena = t->out->arena;
    uint32_t safe = 0, tried = tuning->attempts.count;
    while (safe < tuning->steps.count && !tuning->steps.items[safe].is_marked)
        safe++;
    lw_paint(t, LW_BOLD, "%s%u candidate%s tried:", tuning->was_stopped ? "Stopped with " : "",
             tried, lw_plural(tried));
    if (!tuning->steps.count)
        lw_paint(t, NULL, " none gains %.0f%%", 100 * LW_LEAST_GAIN);
    if (safe)
        lw_paint(t, NULL, " %.2f times as fast with the same results%s",
                 tuning->duration_ns / tuning->steps.items[safe - 1].duration_ns,
                 safe < tuning->steps.count ? ", and" : "");
    if (safe < tuning->steps.count)
        lw_paint(t, NULL, " %.2f times as fast with the changes to check",
                 tuning->duration_ns / LW_LAST(tuning->steps).duration_ns);
    lw_paint(t, NULL, "%s", tuning->steps.count ? ", as estimated" : "");
    lw_text_char(t->out, '\n');
    if (tuning->patch_folder)
        lw_write_note(t, "patch", lw_format(arena, "apply it in %s", tuning->patch_folder));
}

void lw_write_tuning(lw_terminal *t, const lw_report *report)
{
    lw_arena *arena = t->out->arena;
    const lw_tuning *tuning = report->tuning;
    const lw_profile *original = report->launches.items;
    t->gutter = 1;
    for (uint32_t i = 0; i < tuning->steps.count; i++)
        for (uint32_t k = 0; k < tuning->steps.items[i].lines.count; k++)
            t->gutter =
                LW_MAX(t->gutter, lw_digit_count(tuning->steps.items[i].lines.items[k].line));
    for (uint32_t i = 0; i < tuning->left.count; i++)
        t->gutter = LW_MAX(t->gutter, lw_digit_count(tuning->left.items[i].place.line));
    lw_paint(t, LW_BOLD, "kernel `%s`", lw_short_name(arena, original->kernel.name));
    lw_paint(t, NULL, " in %s, with %s: an estimated %s on the %s", original->kernel.file,
             spell_launch(arena, &tuning->shape), lw_duration_text(arena, tuning->duration_ns),
             original->estimates.card_title);
    lw_text_char(t->out, '\n');
    if (original->against_capture)
        lw_write_note(t, "unedited", original->against_capture);
    if (report->findings.count)
        lw_write_note(
            t, "warning",
            lw_format(arena, "the unedited kernel has a %s finding, which `lanewise profile` shows",
                      report->findings.items[0].rule));
    if (tuning->compares_sample)
        lw_write_note(t, "sampled",
                      "results are compared on a few blocks; compare all with --exact");
    lw_text_char(t->out, '\n');
    write_steps(t, tuning);
    write_dropped(t, tuning);
    write_advice_left(t, tuning);
    lw_remarks assumptions = {0};
    lw_add_launch_assumptions(arena, &assumptions, original, NULL);
    lw_write_assumptions(t, &assumptions, UINT32_MAX);
    write_summary(t, tuning);
}
