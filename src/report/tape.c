// Writes the issue tape: what one scheduler issued in each cycle, and why it was idle in between.

#include "report/estimates.h"

#include <inttypes.h>

enum {
    ROW = 64,      // cycles on one row
    LONG_GAP = 40, // cycles; a longer gap is described in words rather than drawn
    FEW_ROWS = 4,
    MANY_ROWS = 40,
};

static const char *unit_in_legend(lw_unit_kind unit)
{
    switch (unit) {
    case LW_UNIT_L2:
        return "global or local";
    case LW_UNIT_LSU:
        return "shared, shuffle or barrier";
    default:
        return lw_unit_infos[unit].name;
    }
}

static const char *describe_gap(lw_arena *arena, const lw_tape_mark *next)
{
    if (next->reason == LW_STALLS)
        return "until the next block starts";
    return lw_format(arena, "%s%s%s", lw_stall_infos[next->reason].name,
                     next->awaited ? ", for " : ", before ",
                     lw_instruction_name(arena, next->awaited ? next->awaited : next->issued));
}

void lw_write_tape(lw_terminal *t, const lw_estimates *e, bool whole)
{
    const lw_tape_mark *mark = e->tape.items, *end = mark + e->tape.count;
    if (!e->tape.count)
        return;
    lw_paint(t, LW_BOLD, "Estimated issue tape of one scheduler, one character for each cycle%s",
             whole ? "" : " (--tape shows more)");
    lw_text_char(t->out, '\n');
    uint64_t cycle = mark->cycle;
    bool used[LW_UNITS] = {0};
    for (uint32_t rows = whole ? MANY_ROWS : FEW_ROWS; rows && mark < end; rows--) {
        lw_paint(t, LW_DIM, "%9" PRIu64 " ", cycle);
        uint32_t column = 0;
        for (; column < ROW && mark < end && mark->cycle - cycle < LONG_GAP; column++, cycle++) {
            used[mark->unit] |= mark->cycle == cycle;
            lw_text_char(t->out,
                         (char)(mark->cycle == cycle ? lw_unit_infos[mark++->unit].letter : '.'));
        }
        if (mark < end && mark->cycle - cycle >= LONG_GAP) {
            lw_paint(t, LW_YELLOW, "%s[idle for %" PRIu64 " cycles: %s]", column ? " " : "",
                     mark->cycle - cycle, describe_gap(t->out->arena, mark));
            cycle = mark->cycle;
        }
        lw_text_char(t->out, '\n');
    }
    lw_paint(t, LW_DIM, "%9s . nothing", "");
    for (lw_unit_kind unit = 0; unit < LW_UNITS; unit++)
        if (used[unit])
            lw_paint(t, LW_DIM, ", %c %s", lw_unit_infos[unit].letter, unit_in_legend(unit));
    lw_text_put(t->out, "\n\n");
}
