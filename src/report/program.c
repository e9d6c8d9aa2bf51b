// A program's run as text: how it ended, its kernels by time, and the first few in full.

#include "report/estimates.h"
#include "report/kernels.h"

#include <string.h>

enum {
    IN_FULL = 3,
    MOST_ROWS = 30,
};

static const char *describe_ending(lw_arena *arena, const lw_program_run *run)
{
    if (run->stopped)
        return "was stopped";
    if (run->is_attached)
        return "ended its session";
    return run->signal ? lw_format(arena, "was ended by signal %d", run->signal)
                       : lw_format(arena, "exited with status %d", run->status);
}

static void write_ending(lw_terminal *t, const lw_program_run *run)
{
    lw_arena *arena = t->out->arena;
    lw_paint(t, LW_BOLD, "==== lanewise: `%s` %s", run->command, describe_ending(arena, run));
    if (!run->launches)
        lw_paint(t, NULL, ", and launched no kernel");
    else
        lw_paint(t, NULL, " after %s launch%s", lw_grouped(arena, run->launches),
                 run->launches == 1 ? "" : "es");
    if (run->measured < run->launches)
        lw_paint(t, NULL, ", of which %s %s measured", lw_grouped(arena, run->measured),
                 run->measured == 1 ? "was" : "were");
    lw_text_char(t->out, '\n');
}

static void write_ranking(lw_terminal *t, const lw_ranking *ranking)
{
    lw_arena *arena = t->out->arena;
    double all = 0;
    for (uint32_t i = 0; i < ranking->count; i++)
        all += ranking->items[i].total.duration_ns;
    lw_text_char(t->out, '\n');
    lw_paint(t, LW_BOLD, "%s%9s %7s %18s  kernel", all > 0 ? " est. time  share" : "", "launches",
             "shapes", "warp instructions");
    lw_text_char(t->out, '\n');
    for (uint32_t i = 0; i < LW_MIN(ranking->count, MOST_ROWS); i++) {
        const lw_ranked_kernel *r = &ranking->items[i];
        if (all > 0 && r->timed)
            lw_paint(t, NULL, "%10s %5.1f%%", lw_duration_text(arena, r->total.duration_ns),
                     100 * r->total.duration_ns / all);
        else if (all > 0)
            lw_paint(t, NULL, "%17s", "not modelled");
        lw_paint(t, NULL, "%9s %7u %18s  %s", lw_grouped(arena, r->total.launches), r->shapes,
                 lw_grouped(arena, r->total.counts.of[LW_COUNT_WARP_INSTRUCTIONS]),
                 lw_short_name(arena, r->heaviest->kernel.name));
        lw_text_char(t->out, '\n');
    }
    if (ranking->count > MOST_ROWS)
        lw_text_printf(t->out, "and %u more, which --format json lists\n",
                       ranking->count - MOST_ROWS);
}

void lw_write_program(lw_terminal *t, const lw_report *report)
{
    const lw_program_run *run = &report->program;
    lw_ranking ranking = lw_rank_kernels(t->out->arena, &report->launches);
    lw_text_char(t->out, '\n');
    write_ending(t, run);
    if (ranking.count)
        write_ranking(t, &ranking);
    lw_arena *arena = t->out->arena;
    lw_remarks assumptions = {0};
    for (uint32_t i = 0; i < LW_MIN(ranking.count, IN_FULL); i++) {
        const lw_profile *launch = ranking.items[i].heaviest;
        lw_text_put(t->out, "\n---- ");
        lw_write_profile(t, launch, report);
        lw_add_launch_assumptions(
            arena, &assumptions, launch,
            lw_format(arena, "`%s`", lw_short_name(arena, launch->kernel.name)));
    }
    if (report->launches.count > LW_MIN(ranking.count, IN_FULL))
        lw_text_printf(
            t->out,
            "\nOnly the costliest launch shape of %s is shown. Choose others with --kernel, "
            "--launch-skip and --launch-count, or list them all with --format json.\n",
            ranking.count > IN_FULL ? "the first three kernels"
            : ranking.count > 1     ? "each kernel"
                                    : "the kernel");
    if (run->captured) {
        lw_text folder = {.arena = t->out->arena};
        lw_text_shell_word(&folder, run->captured);
        lw_paint(t, LW_BOLD, "captured:");
        lw_paint(t, NULL,
                 " `lanewise profile %s [EDITED.cu]` replays the first launch that was measured",
                 lw_text_string(&folder));
        lw_text_char(t->out, '\n');
    }
    for (uint32_t i = 0; i < report->assumptions.count; i++)
        LW_PUSH(arena, assumptions, report->assumptions.items[i]);
    lw_write_assumptions(t, &assumptions, UINT32_MAX);
}
