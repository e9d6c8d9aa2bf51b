// Writes a diff as text or as Markdown.
//
// The text and the Markdown have the same sections, so one walk writes either.

#include "report/diff.h"

#include "report/estimates.h"
#include "report/kernels.h"
#include "report/markdown.h"

#include <string.h>

enum {
    MOST_LISTED = 10
};

typedef struct writer {
    lw_terminal t;
    lw_arena *arena;
    const lw_diff *diff;
    bool markdown;
} writer;

static const char *code(const writer *w, const char *text)
{
    return w->markdown ? lw_markdown_code(w->arena, text) : text;
}

static const char *number(const writer *w, double value)
{
    return lw_grouped(w->arena, (uint64_t)LW_MIN(value, 0x1p63));
}

static const char *change(const writer *w, double old, double new)
{
    if (old == new)
        return "";
    if (old <= 0)
        return "new";
    double percent = 100 * (new - old) / old;
    return lw_format(w->arena, percent > -10 && percent < 10 ? "%+.2f%%" : "%+.0f%%", percent);
}

static const char *step(const writer *w, double old, double new)
{
    return lw_format(w->arena, "%s %s %s (%s)", number(w, old), w->markdown ? "→" : "->",
                     number(w, new), change(w, old, new));
}

static const char *metric_text(const writer *w, lw_metric metric)
{
    const char *name = lw_replace(w->arena, lw_metric_name(metric), "_", " ");
    if (w->diff->totals[metric].estimated)
        return lw_format(w->arena, "%s (estimated)", name);
    return metric == LW_METRIC_OCCUPANCY ? lw_format(w->arena, "%s (warps)", name) : name;
}

static const char *entry_text(const writer *w, const lw_entry_stats *m)
{
    return lw_format(
        w->arena, "%s in %s", code(w, lw_short_name(w->arena, m->name)),
        code(w, lw_format(w->arena, "%s%s%s", m->file, *m->options ? " " : "", m->options)));
}

static void line(writer *w, const char *style, const char *text)
{
    lw_paint(&w->t, style, "%s", text);
    lw_end_line(&w->t);
}

// Returns how many of its items to list.
static uint32_t heading(writer *w, const char *title, uint32_t count)
{
    if (!count)
        return 0;
    title = lw_format(w->arena, count > MOST_LISTED ? "%s (%u, of which the first ten)" : "%s (%u)",
                      title, count);
    line(w, NULL, "");
    line(w, LW_BOLD, lw_format(w->arena, w->markdown ? "#### %s" : "%s", title));
    if (w->markdown)
        line(w, NULL, "");
    return LW_MIN(count, MOST_LISTED);
}

static void item(writer *w, uint32_t depth, const char *style, const char *text)
{
    line(w, style,
         lw_format(w->arena, w->markdown ? "%*s- %s" : "  %*s%s", (int)depth * 2, "", text));
}

static void write_totals(writer *w)
{
    const char *row =
        w->markdown ? "| %s | %s | %s | %s | %s | %s | %s |" : "%-34s %14s %14s %8s %12s %7s %6s";
    line(w, NULL, "");
    line(
        w, LW_BOLD,
        lw_format(w->arena, row, "total", "old", "new", "change", "in affected", "helped", "hurt"));
    if (w->markdown)
        line(w, NULL, "|---|--:|--:|--:|--:|--:|--:|");
    for (lw_metric m = 0; m < LW_METRICS; m++) {
        const lw_metric_total *t = &w->diff->totals[m];

        if (!t->pairs || (!lw_metric_is_shown_if_zero(m) && t->old == 0 && t->new == 0))
            continue;
        line(w,
             t->hurt     ? LW_YELLOW
             : t->helped ? LW_GREEN
                         : NULL,
             lw_format(w->arena, row, metric_text(w, m), number(w, t->old), number(w, t->new),
                       change(w, t->old, t->new), change(w, t->affected_old, t->affected_new),
                       number(w, t->helped), number(w, t->hurt)));
    }
}

static void write_pair(writer *w, const lw_diff_pair *p)
{
    item(w, 0, NULL, entry_text(w, p->new));
    for (lw_metric m = 0; m < LW_METRICS; m++) {
        if (!lw_pair_differs(p, m))
            continue;
        bool worse = lw_harm(m, p->old->of[m], p->new->of[m]) > 0;
        item(w, 1, worse ? LW_YELLOW : LW_GREEN,
             lw_format(w->arena, "%s %s%s", metric_text(w, m),
                       step(w, p->old->of[m], p->new->of[m]),
                       worse == lw_pair_is_hurt(p) ? ""
                       : worse                     ? ", worse"
                                                   : ", better"));
    }
}

static void write_lists(writer *w, uint32_t hurt)
{
    static const char *const titles[][2] = {{"Removed", "Failed in the old"},
                                            {"Added", "Failed in the new"}};
    const lw_diff *d = w->diff;
    for (uint32_t i = 0, count = heading(w, "Hurt, the worst first", hurt); i < count; i++)
        write_pair(w, &d->changed.items[i]);
    for (uint32_t i = 0, count = heading(w, "Helped, the most first", d->changed.count - hurt);
         i < count; i++)
        write_pair(w, &d->changed.items[d->changed.count - 1 - i]);
    for (uint32_t s = 2; s--;)
        for (uint32_t i = 0, count = heading(w, titles[s][0], d->only[s].count); i < count; i++)
            item(w, 0, NULL, entry_text(w, d->only[s].items[i]));
    for (uint32_t s = 2; s--;) {
        for (uint32_t i = 0, count = heading(w, titles[s][1], d->sides[s]->failures.count);
             i < count; i++) {
            const char *message = d->sides[s]->failures.items[i].message;
            item(w, 0, LW_RED, code(w, lw_strndup(w->arena, message, strcspn(message, "\n"))));
        }
    }
    for (uint32_t s = 2; s--;) {
        for (uint32_t i = 0, count = heading(w, s ? "Skipped in the new" : "Skipped in the old",
                                             d->sides[s]->skipped.count);
             i < count; i++) {
            const lw_remark *r = &d->sides[s]->skipped.items[i];
            item(w, 0, NULL,
                 code(w, lw_format(w->arena, "%s%s%s", r->file ? r->file : "", r->file ? ": " : "",
                                   r->message)));
        }
    }
}

void lw_write_diff(lw_text *out, const lw_diff *d, bool markdown, bool colour)
{
    writer w = {{out, colour && !markdown, 0}, out->arena, d, markdown};
    uint32_t hurt = 0, failed = d->sides[0]->failures.count + d->sides[1]->failures.count;
    while (hurt < d->changed.count && lw_pair_is_hurt(&d->changed.items[hurt]))
        hurt++;
    lw_text summary = {.arena = w.arena};
    lw_text_printf(&summary, "%s%s entry point%s compared: %u hurt, %u helped, %s unchanged",
                   markdown ? "### lanewise: " : "", lw_grouped(w.arena, d->compared),
                   lw_plural(d->compared), hurt, d->changed.count - hurt,
                   lw_grouped(w.arena, d->compared - d->changed.count));
    for (uint32_t s = 2; s--;)
        if (d->only[s].count)
            lw_text_printf(&summary, "; %u %s", d->only[s].count, s ? "added" : "removed");
    if (failed)
        lw_text_printf(&summary, "; %u failure%s left input uncompared", failed, lw_plural(failed));
    line(&w, LW_BOLD, lw_text_string(&summary));
    if (d->compared)
        write_totals(&w);
    for (uint32_t i = 0, count = heading(&w, "Over a threshold", d->breaches.count); i < count;
         i++) {
        const lw_breach *b = &d->breaches.items[i];
        item(&w, 0, LW_RED,
             lw_format(w.arena, "%s: %s, %s", code(&w, b->threshold->text),
                       b->where ? entry_text(&w, b->where) : "the total",
                       step(&w, b->old, b->new)));
    }
    write_lists(&w, hurt);
}
