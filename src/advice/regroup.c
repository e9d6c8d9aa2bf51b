// The edits of traces that give the same work to other threads or blocks.

#include "advice/edits.h"

#include "advice/traces.h"

#include <math.h>

// Whether a block loads what it stored earlier, in which case its iterations must stay in order.
static bool reads_own_stores(lw_arena *arena, const lw_block_trace *trace, const bool *chosen)
{
    lw_sector_set stored = {.ids.arena = arena};
    for (const lw_request *r = trace->requests.items;
         r < trace->requests.items + trace->requests.count; r++) {
        if (!chosen[r->insn] || r->space != LW_SPACE_GLOBAL)
            continue;
        if (r->opcode == LW_OP_STORE)
            lw_add_sectors(&stored, trace, r);
        else if (r->opcode == LW_OP_LOAD && lw_has_any_sector(&stored, trace, r))
            return true;
    }
    return false;
}

// Each warp keeps the start of its loop, and what lies outside the loop.
bool lw_split_loop(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    double share = lw_real_length_ratio(sample) / edit->factor;
    if (reads_own_stores(arena, sample->traces.items, edit->chosen))
        return false;
    EACH_TRACE (trace, sample) {
        lw_copy_warps(arena, trace);
        for (lw_events *events = trace->warps; events < trace->warps + trace->warp_count;
             events++) {
            lw_events kept = {LW_NEW(arena, lw_event, events->count), 0, events->count};
            uint32_t inside = 0, taken = 0;
            for (uint32_t i = 0; i < events->count; i++)
                inside += edit->chosen[events->items[i].insn];
            for (uint32_t i = 0; i < events->count; i++)
                if (!edit->chosen[events->items[i].insn] || taken++ < inside * share)
                    kept.items[kept.count++] = events->items[i];
            *events = kept;
        }
    }
    lw_set_blocks(sample, sample->blocks * edit->factor);
    lw_set_block_length(sample, LW_MAX(share, 1));
    return true;
}

bool lw_split_blocks(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    (void)arena;
    double untraced = sample->launch_instructions / sample->traced_instructions;
    EACH_TRACE (trace, sample)
        trace->warp_count /= edit->factor;
    lw_set_blocks(sample, sample->blocks * edit->factor);
    lw_set_block_length(sample, untraced);
    return true;
}

// A full warp asks for the sectors of all the warps that it replaces, but for those that they
// shared.
static void fill_warps(lw_arena *arena, lw_sample *sample, uint32_t factor)
{
    uint32_t insns = sample->module->insns.count, *widenings = LW_NEW(arena, uint32_t, insns);
    sample->sharing = lw_copy(arena, sample->sharing, insns, sizeof *sample->sharing);
    for (uint32_t i = 0; i < insns; i++) {
        double own = (double)factor * sample->sharing[i].unshared;
        widenings[i] = (uint32_t)LW_MAX(round(own), 1);
        sample->sharing[i].unshared = (float)LW_MIN(own / widenings[i], 1);
    }
    EACH_TRACE (trace, sample) {
        lw_copy_requests(arena, trace);
        for (lw_request *r = trace->requests.items;
             r < trace->requests.items + trace->requests.count; r++)
            if (r->space == LW_SPACE_GLOBAL)
                lw_widen_request(arena, trace, r, widenings[r->insn]);
    }
}

// Each trace then stands for a part of a larger block, so the card seems to start them faster.
bool lw_merge_blocks(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    lw_card *card = lw_copy(arena, sample->card, 1, sizeof *card);
    card->block_rate *= (double)edit->factor / edit->lane_factor;
    sample->card = card;
    if (edit->lane_factor > 1)
        fill_warps(arena, sample, edit->lane_factor);
    lw_set_blocks(sample, (sample->blocks + edit->lane_factor - 1) / edit->lane_factor);
    return true;
}

// Rewrites each warp for doing `factor` times the work at once. `copies` says, by instruction, how
// many times each run is now needed; 0 means that one run serves `factor` of the old ones. The
// global accesses of the `widened` instructions move `factor` times the data.
static void regroup(lw_arena *arena, lw_sample *sample, const uint32_t *copies, const bool *widened,
                    uint32_t factor)
{
    uint32_t insns = sample->module->insns.count;
    double untraced = sample->launch_instructions / sample->traced_instructions;
    EACH_TRACE (trace, sample) {
        lw_copy_requests(arena, trace);
        lw_copy_warps(arena, trace);
        for (lw_events *events = trace->warps; events < trace->warps + trace->warp_count;
             events++) {
            lw_events kept = {0};
            uint32_t *runs = LW_NEW(arena, uint32_t, insns);
            for (const lw_event *e = events->items; e < events->items + events->count; e++) {
                uint32_t count = copies[e->insn];
                if (!count && runs[e->insn]++ % factor == 0)
                    count = 1;
                lw_request *request = lw_global_request(trace, e);
                if (count && request && widened[e->insn])
                    lw_widen_request(arena, trace, request, factor);
                for (uint32_t i = 0; i < count; i++)
                    LW_PUSH(arena, kept, *e);
            }
            *events = kept;
        }
    }
    lw_set_block_length(sample, untraced);
}

static void merge_threads(lw_arena *arena, lw_sample *sample, const lw_edit *edit,
                          bool widens_stores)
{
    uint32_t insns = sample->module->insns.count, *copies = LW_NEW(arena, uint32_t, insns);
    bool *widened = LW_NEW(arena, bool, insns);
    for (uint32_t i = 0; i < insns; i++)
        copies[i] = edit->chosen[i] ? edit->factor : 1;
    EACH_TRACE (trace, sample)
        for (uint32_t i = 0; i < trace->requests.count; i++)
            widened[trace->requests.items[i].insn] =
                widens_stores || trace->requests.items[i].opcode == LW_OP_LOAD;
    regroup(arena, sample, copies, widened, edit->factor);
    lw_set_blocks(sample, (sample->blocks + edit->factor - 1) / edit->factor);
}

bool lw_merge_threads(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    merge_threads(arena, sample, edit, true);
    return true;
}

bool lw_merge_summing_threads(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    merge_threads(arena, sample, edit, false);
    return true;
}

bool lw_merge_iterations(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    uint32_t insns = sample->module->insns.count, *copies = LW_NEW(arena, uint32_t, insns);
    if (reads_own_stores(arena, sample->traces.items, edit->chosen))
        return false;
    for (uint32_t i = 0; i < insns; i++)
        copies[i] = !edit->chosen[i];
    regroup(arena, sample, copies, edit->chosen, edit->factor);
    return true;
}
