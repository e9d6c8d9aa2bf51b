// A lane that runs a `_sync` intrinsic whose mask leaves it out. The mask is a constant that the
// PTX gives, and the lanes are those that are proven to get there.

#include "rules/masks.h"
#include "rules/rule.h"

// As in "lanes 0-3 and 8".
static const char *spell_lanes(lw_arena *arena, uint32_t lanes)
{
    enum {
        MOST_RUNS = 4
    };
    lw_text text = {.arena = arena};
    uint64_t rest = lanes;
    if (__builtin_popcountll(rest & ~(rest << 1)) > MOST_RUNS)
        return lw_format(arena, "the lanes of 0x%08x", lanes);
    lw_text_put(&text, rest & (rest - 1) ? "lanes" : "lane");
    for (const char *joint = " "; rest; joint = ", ") {
        int first = __builtin_ctzll(rest), count = __builtin_ctzll(~(rest >> first));
        rest &= UINT64_MAX << (first + count);
        lw_text_printf(&text, "%s%d", !rest && *joint == ',' ? " and " : joint, first);
        if (count > 1)
            lw_text_printf(&text, "-%d", first + count - 1);
    }
    return lw_text_string(&text);
}

void lw_word_mask_mismatch(lw_arena *arena, lw_finding *finding, uint32_t mask, uint32_t active,
                           uint32_t left_out)
{
    finding->message =
        lw_format(arena, "the mask 0x%08x leaves out %s, which %s this operation", mask,
                  spell_lanes(arena, left_out), left_out & (left_out - 1) ? "run" : "runs");
    finding->label = lw_format(arena, "%s %s here", spell_lanes(arena, active),
                               active & (active - 1) ? "get" : "gets");
    LW_PUSH(arena, finding->costs,
            "the result is undefined, and may be right on one GPU and wrong or a hang on the next");
    LW_PUSH(arena, finding->help,
            lw_format(arena,
                      "name every lane that runs it, as 0x%08x does, or branch around it in "
                      "the others",
                      active));
}

const lw_rule lw_rule_warp_mask_mismatch = {
    .name = "warp-mask-mismatch",
    .severity = LW_SEVERITY_ERROR,
};
