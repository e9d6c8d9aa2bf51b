// A lane that runs a `_sync` intrinsic whose mask leaves it out. The mask is a constant that the
// PTX gives, and the lanes are those that are proven to get there.

#include "rules/masks.h"
#include "rules/rule.h"

#include "analysis/certain_steps.h"
#include "gpu/memory.h"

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

static void check_step(lw_lint *lint, const lw_certain_step *step)
{
    const lw_ssa *ssa = lint->facts->ssa;
    uint32_t mask =
        ssa->module->insns.items[lw_node_at(ssa, step->node)->insn].machine->member_mask;
    lw_verdict verdict = lint->facts->shape_assumed ? LW_POSSIBLY_DIVERGENT : LW_DIVERGENT;
    for (uint32_t first = 0; first < step->point.scenario->lanes.count; first += LW_WARP_LANES) {
        uint32_t active = (uint32_t)(step->lanes->words[first / 64] >> first % 64);
        if (!(active & ~mask) || !lw_lint_wants(lint, step->node, LW_SEVERITY_ERROR, verdict))
            continue;
        lw_source_site site = lw_site_of_call(
            lint, step->node,
            "__shfl_sync __shfl_up_sync __shfl_down_sync __shfl_xor_sync __ballot_sync __any_sync "
            "__all_sync __reduce_add_sync __reduce_min_sync __reduce_max_sync");
        lw_finding *finding = lw_lint_report(lint, &site, LW_SEVERITY_ERROR, verdict, "%s", "");
        lw_word_mask_mismatch(lint->arena, finding, mask, active, active & ~mask);
        lw_lint_step(lint, finding, step->node, "the mask is a constant");
    }
}

// Code under a condition that the block shares may be meant for a smaller block.
static void check(lw_lint *lint)
{
    if (!lint->kernel || (lint->facts->shape_assumed && !lint->possible))
        return;
    const lw_certain_steps *found = lw_find_certain_steps(lint->facts, 0);
    for (const lw_certain_step *step = found->steps.items;
         step < found->steps.items + found->steps.count; step++)
        if (step->kind == LW_STEP_COLLECTIVE &&
            found->assumptions.items[step->assumption].is_of_bounds)
            check_step(lint, step);
}

const lw_rule lw_rule_warp_mask_mismatch = {
    .name = "warp-mask-mismatch",
    .severity = LW_SEVERITY_ERROR,
    .check_entry = check,
};
