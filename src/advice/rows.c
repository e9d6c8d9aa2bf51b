// Proposes that a warp or more share the row that one thread walks. That one change both coalesces
// the accesses and multiplies the warps, so it gains far more than either alone.

#include "advice/trials.h"

#include "advice/traces.h"
#include "gpu/memory.h"

enum {
    USUAL_BLOCK = 256, // threads
    ENOUGH_WARPS = 32, // on an SM, to hide its waits
};

// The share of the instructions that the loops must have, and of their accesses that must walk a
// row.
static const double MOSTLY = 0.75;

static uint64_t first_sector(const lw_block_trace *trace, const lw_request *request)
{
    lw_line_touch touch = trace->lines.items[request->first_line];
    return lw_touched_line(touch) * LW_LINE_SECTORS +
           (uint64_t)__builtin_ctz(lw_touched_sectors(touch));
}

/// How the first warp's accesses in the loops move.
typedef struct walk {
    double accesses;
    double scattered; // those in which each lane has a sector of its own
    double bytes;     // that the first lane moves
    double sectors;   // that it enters
    uint32_t first_insn;
} walk;

static walk follow_first_lane(const lw_trials *set, const uint32_t *loop_of)
{
    const lw_block_trace *trace = set->inputs->sample->traces.items;
    lw_map entered = {.arena = set->arena};
    walk w = {.first_insn = LW_NONE};
    for (const lw_event *e = trace->warps->items; e < trace->warps->items + trace->warps->count;
         e++) {
        const lw_request *request = lw_global_request(trace, e);
        if (!request || !request->line_count || !loop_of[e->insn])
            continue;
        uint64_t key[] = {first_sector(trace, request), loop_of[e->insn], request->opcode};
        lw_map_intern(&entered, key, sizeof key, 0);
        w.accesses++;
        w.bytes += set->access_bytes[e->insn];
        if (2 * lw_sectors_of(trace, request) > (uint32_t)__builtin_popcount(e->lanes)) {
            w.scattered++;
            w.first_insn = LW_MIN(w.first_insn, e->insn);
        }
    }
    w.sectors = entered.count;
    return w;
}

// The first lane's sector grows to one for each lane, and each use of it takes the next part of
// those.
static void take_next_part(lw_arena *arena, lw_block_trace *trace, lw_request *request,
                           uint32_t use, uint32_t bytes)
{
    uint64_t first = first_sector(trace, request) * LW_WARP_LANES + use * bytes % LW_SECTOR_BYTES;
    lw_touch_sectors(arena, trace, request, first, bytes);
    request->passes = request->line_count;
}

static void spread_warp(lw_arena *arena, lw_sample *sample, lw_block_trace *trace,
                        lw_events *events, const lw_edit *edit, double share)
{
    // These two count each loop's events.
    uint32_t *total = LW_NEW(arena, uint32_t, edit->loops),
             *taken = LW_NEW(arena, uint32_t, edit->loops);
    lw_map uses = {.arena = arena}; // from a sector in one loop to its index in `counts`
    lw_ids counts = {0};
    for (uint32_t i = 0; i < events->count; i++)
        total[edit->loop_of[events->items[i].insn]]++;
    lw_events kept = {0};
    for (const lw_event *e = events->items; e < events->items + events->count; e++) {
        uint32_t loop = edit->loop_of[e->insn];
        if (loop && taken[loop]++ >= total[loop] * share)
            continue;
        LW_PUSH(arena, kept, *e);
        lw_request *request = loop ? lw_global_request(trace, e) : NULL;
        if (!request || !request->line_count)
            continue;
        // What all the lanes read, every warp of the launch now reads.
        if (lw_sectors_of(trace, request) == 1 && __builtin_popcount(e->lanes) > 1)
            sample->sharing[e->insn].unshared = 0;
        uint64_t key[] = {first_sector(trace, request), loop, request->opcode};
        uint32_t id = lw_map_intern(&uses, key, sizeof key, counts.count);
        if (id == counts.count)
            LW_PUSH(arena, counts, 0);
        assert(counts.items);
        take_next_part(arena, trace, request, counts.items[id]++,
                       LW_MAX(edit->access_bytes[e->insn], 1));
    }
    *events = kept;
}

// Each warp stands for one that works on its first lane's row, and keeps the start of each loop.
static bool spread_rows(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    double share = lw_real_length_ratio(sample) / edit->factor;
    uint32_t warps = sample->traces.items[0].warp_count;
    sample->sharing =
        lw_copy(arena, sample->sharing, sample->module->insns.count, sizeof *sample->sharing);
    EACH_TRACE (trace, sample) {
        lw_copy_requests(arena, trace);
        lw_copy_warps(arena, trace);
        for (uint32_t i = 0; i < trace->warp_count; i++)
            spread_warp(arena, sample, trace, &trace->warps[i], edit, share);
    }
    // A trace with few warps stands for a part of a block, so the card seems to start them faster.
    lw_card *card = lw_copy(arena, sample->card, 1, sizeof *card);
    card->block_rate *= LW_MAX((double)USUAL_BLOCK / LW_WARP_LANES / warps, 1);
    sample->card = card;
    uint64_t rows = sample->blocks * sample->demand.threads;
    lw_set_blocks(sample, (rows * (edit->factor / LW_WARP_LANES) + warps - 1) / warps);
    lw_set_block_length(sample, LW_MAX(share, 1));
    return true;
}

// By instruction: the outermost loop that holds it, if its iterations are independent; or else 0.
static const uint32_t *find_row_loops(lw_trials *set, double *share)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    uint32_t *loop_of = LW_NEW(set->arena, uint32_t, set->module->insns.count);
    for (uint32_t loop = 1; loop < ssa->loops.count; loop++) {
        if (ssa->loops.items[loop].depth != 1 || !lw_carries_only_totals(set, loop))
            continue;
        const bool *inside = lw_instructions_in(set, loop);
        *share += lw_share_of(set, inside);
        for (uint32_t i = 0; i < set->module->insns.count; i++)
            loop_of[i] = inside[i] ? loop : loop_of[i];
    }
    return loop_of;
}

static const char *kind_of_change(const lw_sample *sample)
{
    if (sample->demand.threads < LW_WARP_LANES)
        return "block-shape";
    return (double)sample->blocks < sample->card->sms ? "more-blocks" : "coalesce";
}

static void propose(lw_trials *set, const uint32_t *loop_of, uint32_t insn, uint32_t threads)
{
    const lw_sample *sample = set->inputs->sample;
    bool is_warp = threads == LW_WARP_LANES;
    lw_demand usual = sample->demand;
    usual.threads = USUAL_BLOCK;
    uint32_t resident =
        lw_occupancy_of(set->architecture, usual).warps / sample->traces.items[0].warp_count;
    const char *message = lw_format(
        set->arena,
        "each thread walks a whole row alone: give each row %s, whose neighbouring lanes take "
        "neighbouring elements, and combine any totals with `__shfl_down_sync`%s",
        is_warp ? "a warp" : lw_format(set->arena, "a block of %u threads", threads),
        is_warp ? "" : " and shared memory");
    LW_PUSH(set->arena, set->trials,
            (lw_trial){.advice = {.kind = kind_of_change(sample), .insn = insn, .message = message},
                       .editor = spread_rows,
                       .edit = {.factor = threads,
                                .loop_of = loop_of,
                                .loops = set->inputs->facts->ssa->loops.count,
                                .access_bytes = set->access_bytes},
                       .resident = LW_MAX(resident, 1),
                       .offer = LW_OFFER_IF_GAINS,
                       .is_alternative = !is_warp});
}

void lw_try_sharing_rows(lw_trials *set)
{
    const lw_sample *sample = set->inputs->sample;
    if (set->inputs->is_one_block || sample->demand.shared ||
        sample->traces.items[0].barrier_instances)
        return;
    double share = 0;
    const uint32_t *loop_of = find_row_loops(set, &share);
    walk w = share >= MOSTLY ? follow_first_lane(set, loop_of) : (walk){0};
    double steps = w.scattered * lw_real_length_ratio(sample),
           rows = (double)sample->blocks * sample->demand.threads;
    if (steps < 2 * LW_WARP_LANES || w.scattered < w.accesses / 4 ||
        w.bytes < MOSTLY * LW_SECTOR_BYTES * w.sectors)
        return;
    propose(set, loop_of, w.first_insn, LW_WARP_LANES);
    if (steps >= 4 * USUAL_BLOCK && rows < sample->card->sms * ENOUGH_WARPS)
        propose(set, loop_of, w.first_insn, USUAL_BLOCK);
}
