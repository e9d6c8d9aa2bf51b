// Writes the cycle model's estimates as text: the time, what limits it, the advice and the stalls.

#include "report/estimates.h"

#include "report/pipeline.h"

#include <math.h>
#include <string.h>

enum {
    BAR_WIDTH = 24,
};

static const double LEAST_SHARE_SHOWN = 0.01; // of all warp cycles

static const double CLOSE_BEHIND = 0.8; // of the busiest unit's load

const char *lw_duration_text(lw_arena *arena, double ns)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < LW_COUNT(units); unit++)
        ns /= 1000;
    return lw_format(arena, ns < 999.5 ? "%.3g %s" : "%.0f %s", ns, units[unit]);
}

// More than three figures would claim too much.
static const char *three_figures(lw_arena *arena, double number)
{
    double unit = pow(10, LW_MAX(floor(log10(number)) - 2, 0));
    return number < 1e18 ? lw_grouped(arena, (uint64_t)(round(number / unit) * unit))
                         : lw_format(arena, "%.3g", number);
}

static const char *bar(lw_arena *arena, double share)
{
    lw_text text = {.arena = arena};
    lw_text_repeat(&text, '#', (size_t)lround(share * BAR_WIDTH));
    return lw_text_string(&text);
}

const char *lw_instruction_name(lw_arena *arena, const lw_instruction_place *place)
{
    return lw_format(arena, place->line ? "`%s` on line %u" : "`%s` at 0x%04x", place->name,
                     place->line ? place->line : place->address);
}

// The stall reason with the most cycles. Issuing is not a stall.
static lw_stall top_stall(const lw_stalls *stalls)
{
    lw_stall top = LW_STALL_BRANCH;
    for (lw_stall reason = 0; reason < LW_STALLS; reason++)
        if (reason != LW_STALL_SELECTED && stalls->of[reason] > stalls->of[top])
            top = reason;
    return top;
}

// What to try when the busiest unit is at its limit, to follow a sentence; or "".
static const char *remedy_for_limit(const lw_estimates *e)
{
    if (e->busiest == LW_UNIT_ATOMIC)
        return "; combine values within a block first, or spread the atomics over more addresses";
    if (e->busiest == LW_UNIT_DOUBLE && e->stalls.of[LW_STALL_TEX_THROTTLE] > 0)
        return "; this card has little FP64, so use `float` where you can";
    return "";
}

static const char *describe_limit(lw_arena *arena, const lw_estimates *e)
{
    const char *unit = lw_unit_infos[e->busiest].title;
    if (!e->at_limit)
        return lw_format(
            arena, "no unit is near its limit, so the kernel is held back by waits, mostly %s%s",
            lw_stall_infos[top_stall(&e->stalls)].name,
            e->busy[e->busiest] < 0.1 ? ""
                                      : lw_format(arena, "; the most used is %s, at %.0f%%", unit,
                                                  100 * e->busy[e->busiest]));
    return lw_format(arena,
                     "the kernel is at its %s%s limit, with %s busy for %.0f%% of the time%s",
                     e->busiest == LW_UNIT_LSU || e->busiest == LW_UNIT_CONSTANT ? "on-chip " : "",
                     lw_limit_name(e), unit, 100 * e->busy[e->busiest], remedy_for_limit(e));
}

static void add_note(lw_arena *arena, lw_strings *notes, const char *label, const char *text)
{
    LW_PUSH(arena, *notes, label);
    LW_PUSH(arena, *notes, text);
}

lw_strings lw_describe_limits(lw_arena *arena, const lw_profile *p)
{
    const lw_estimates *e = &p->estimates;
    lw_strings notes = {0};
    if (!e->card)
        return notes;
    add_note(arena, &notes, "limit", describe_limit(arena, e));
    if (e->by_one_block)
        add_note(arena, &notes, "grid",
                 "one long block sets the time, so spread the work more evenly");
    for (lw_unit_kind next = 0; e->at_limit && next < LW_UNITS; next++)
        if (next != e->busiest && e->busy[next] >= CLOSE_BEHIND * e->busy[e->busiest])
            add_note(
                arena, &notes, "next limit",
                lw_format(arena, "%s, at %.0f%%", lw_unit_infos[next].title, 100 * e->busy[next]));
    if (e->sms_used == e->sms && !e->by_one_block && !e->at_limit &&
        2 * e->resident_warps <= e->warps_that_fit)
        add_note(arena, &notes, "grid",
                 lw_format(arena,
                           "the launch gives an SM only %u warp%s, where %u fit; see what more "
                           "warps would gain with --sweep warps",
                           e->resident_warps, lw_plural(e->resident_warps), e->warps_that_fit));
    if (e->sms_used < e->sms)
        add_note(arena, &notes, "grid",
                 lw_format(arena, "only %u of the card's %u SMs get%s a block", e->sms_used, e->sms,
                           e->sms_used == 1 ? "s" : ""));
    if (lw_is_short_launch(e))
        add_note(arena, &notes, "launch",
                 lw_format(arena, "%.0f%% of the time is the fixed overhead of a launch",
                           100 * e->launch_cycles / e->cycles));
    uint32_t threads = p->block[0] * p->block[1] * p->block[2];
    if (threads < p->wave && p->blocks > 1)
        add_note(arena, &notes, "block",
                 lw_format(arena,
                           "%u of each warp's %u lanes have no thread, and the gains below leave "
                           "that out; use blocks of at least %u",
                           p->wave - threads, p->wave, p->wave));
    return notes;
}

static const char *gain_text(lw_arena *arena, const char *qualifier, double gain)
{
    int decimals = gain < 0.5 ? 2 : gain < 0.9;
    return lw_format(arena, "%s %.0f%% less time, or %.*f times as fast", qualifier,
                     100 * LW_MIN(gain, 0.99), decimals, 1 / (1 - gain));
}

static void write_nothing_left(lw_terminal *t, const lw_estimates *e)
{
    lw_paint(t, LW_BOLD, "No change that lanewise tried gains %.0f%%", 100 * LW_LEAST_GAIN);
    lw_paint(t, NULL, ": %s is busy for %.0f%% of the time%s.", lw_unit_infos[e->busiest].title,
             100 * e->busy[e->busiest], e->at_limit ? "" : ", and no unit for more");
    lw_text_put(t->out, "\n\n");
}

void lw_write_advice(lw_terminal *t, const lw_advice *a, const char *label)
{
    bool is_rough = lw_is_one_of(a->kind, "reuse more-blocks block-shape vectorise keep-on-chip");
    if (a->place.file)
        lw_write_line_heading(t, a->place.file, a->place.line, a->place.text);
    lw_write_note(t, label, a->message);
    if (a->gain >= LW_LEAST_GAIN)
        lw_write_note(t, "gain", gain_text(t->out->arena, is_rough ? "roughly" : "up to", a->gain));
    lw_text_char(t->out, '\n');
}

static void write_advice(lw_terminal *t, const lw_estimates *e)
{
    lw_arena *arena = t->out->arena;
    // The share of the time that would be left if the hazards' separate gains simply multiplied.
    double apart = 1;
    for (uint32_t i = 0; i < e->advice.count; i++)
        apart *= e->advice.items[i].is_counted ? 1 - e->advice.items[i].gain : 1;
    bool hidden = 1 - e->gain_together < apart * (1 - 2 * LW_LEAST_GAIN);
    if (e->is_advised && !hidden && !e->untried &&
        (!e->advice.count || e->advice.items[0].gain < LW_LEAST_GAIN))
        write_nothing_left(t, e);
    for (uint32_t i = 0; i < e->advice.count; i++) {
        const lw_advice *a = &e->advice.items[i];
        bool gains = a->gain >= LW_LEAST_GAIN;
        if (!i || gains != (a[-1].gain >= LW_LEAST_GAIN)) {
            lw_paint(t, LW_BOLD,
                     gains    ? "What to change, with the largest gain first:"
                     : hidden ? "Changes that gain almost nothing alone:"
                              : "Hazards that cost next to no time here:");
            lw_text_put(t->out, "\n\n");
        }
        lw_write_advice(t, a, gains || hidden ? "change" : "no need to");
    }
    if (e->untried)
        lw_write_note(t, "more",
                      lw_format(arena,
                                "the gain was not estimated for %u more line%s with such hazards; "
                                "see the counts with --lines N",
                                e->untried, lw_plural(e->untried)));
    if (e->untried && !hidden)
        lw_text_char(t->out, '\n');
    if (hidden) {
        lw_write_note(
            t, "together",
            lw_format(arena, "the hazards hide each other's cost, and removing them all gives %s",
                      gain_text(arena, "up to", e->gain_together)));
        lw_text_char(t->out, '\n');
    }
}

void lw_write_estimate(lw_terminal *t, const lw_profile *p)
{
    const lw_estimates *e = &p->estimates;
    lw_arena *arena = t->out->arena;
    lw_paint(t, LW_BOLD, "Estimate: %s", lw_duration_text(arena, e->duration_ns));
    lw_paint(t, NULL, ", or %s cycles, on the %s at %.0f MHz%s", three_figures(arena, e->cycles),
             e->card_title, e->clock_mhz, p->counts.made_up ? " *" : "");
    lw_text_char(t->out, '\n');
    lw_write_note(t, "range",
                  lw_format(arena, "%s to %s", lw_duration_text(arena, e->duration_ns_range[0]),
                            lw_duration_text(arena, e->duration_ns_range[1])));
    lw_write_note(t, "accuracy", e->accuracy);
    lw_strings limits = lw_describe_limits(arena, p);
    for (uint32_t i = 0; i < limits.count; i += 2)
        lw_write_note(t, limits.items[i], limits.items[i + 1]);
    lw_text_char(t->out, '\n');
    lw_write_pipeline(t, &e->pipeline);
    write_advice(t, e);
}

void lw_write_line_stalls(lw_terminal *t, const lw_profile *p, const lw_counted_line *line)
{
    lw_arena *arena = t->out->arena;
    double all = lw_stalls_total(&p->estimates.stalls), own = lw_stalls_total(&line->stalls),
           longest = 0;
    lw_stall top = top_stall(&line->stalls);
    const lw_instruction_place *awaited = NULL;
    for (uint32_t i = 0; i < line->instructions.count; i++) {
        const lw_counted_instruction *insn = &line->instructions.items[i];
        awaited = insn->stalls.of[top] > longest ? insn->awaited : awaited;
        longest = LW_MAX(longest, insn->stalls.of[top]);
    }
    bool has_cause = awaited && (top == LW_STALL_LONG_SCOREBOARD ||
                                 top == LW_STALL_SHORT_SCOREBOARD || top == LW_STALL_LG_THROTTLE);
    if (own >= LEAST_SHARE_SHOWN * all)
        lw_write_note(t, "estimate",
                      lw_format(arena,
                                "warps spend %.0f%% of their time here, and %.0f%% as %s%s%s",
                                100 * own / all, 100 * line->stalls.of[top] / all,
                                lw_stall_infos[top].name, has_cause ? ", waiting for " : "",
                                has_cause ? lw_instruction_name(arena, awaited) : ""));
    if (line->stalls.caused >= LEAST_SHARE_SHOWN * all)
        lw_write_note(
            t, "estimate",
            lw_format(arena,
                      "warps spend %.0f%% of their time waiting for this line's instructions",
                      100 * line->stalls.caused / all));
}

void lw_write_stalls(lw_terminal *t, const lw_estimates *e)
{
    double all = lw_stalls_total(&e->stalls);
    lw_paint(t, LW_BOLD, "Estimated warp cycles for each instruction issued");
    lw_paint(t, NULL, " (%u warp%s on an SM; a scheduler issues in %.0f%% of its cycles)",
             e->resident_warps, lw_plural(e->resident_warps), 100 * e->issue_utilisation);
    lw_text_char(t->out, '\n');
    const char *last = "";
    for (lw_stall reason = 0; reason < LW_STALLS; reason++) {
        const lw_stall_info *info = &lw_stall_infos[reason];
        double share = e->stalls.of[reason] / all;
        if (share < LEAST_SHARE_SHOWN && reason != LW_STALL_SELECTED)
            continue;
        lw_paint(t, NULL, "%-11s %-19s %7.2f %-*s",
                 lw_equal(last, info->hazard) ? "" : info->hazard, info->name, e->stalls.of[reason],
                 reason == LW_STALL_SELECTED ? 0 : BAR_WIDTH, bar(t->out->arena, share));
        if (reason != LW_STALL_SELECTED)
            lw_paint(t, LW_DIM, " %s", info->meaning);
        lw_end_line(t);
        last = info->hazard;
    }
    lw_text_char(t->out, '\n');
}

void lw_write_sweep(lw_terminal *t, const lw_estimates *e)
{
    if (!e->sweep.count)
        return;
    double best = 0;
    for (uint32_t i = 0; i < e->sweep.count; i++)
        best = LW_MAX(best, e->sweep.items[i].utilisation);
    lw_paint(t, LW_BOLD, "Estimated use of an SM's issue slots, by the warps on it");
    lw_text_char(t->out, '\n');
    for (const lw_occupancy_point *p = e->sweep.items; p < e->sweep.items + e->sweep.count; p++) {
        lw_paint(t, NULL, "%4u %5.1f%% %-*s", p->warps, 100 * p->utilisation, BAR_WIDTH,
                 bar(t->out->arena, p->utilisation / best));
        if (p->warps == e->useful_warps)
            lw_paint(t, LW_GREEN,
                     p + 1 < e->sweep.items + e->sweep.count
                         ? " useful occupancy: more warps gain almost nothing"
                         : " useful occupancy: every warp that fits still helps");
        if (p->warps == e->resident_warps)
            lw_paint(t, LW_BOLD, " (this launch)");
        lw_end_line(t);
    }
    lw_text_char(t->out, '\n');
}
