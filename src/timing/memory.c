// Times each memory access through the SM: the load/store pipe, shared memory, L1 and the constant
// caches. L1 writes through, and l2.c times what leaves the SM.

#include "timing/model.h"

#include "base/integer.h"
#include "gpu/memory.h"

enum {
    TAGS_PER_CYCLE = 4,   // L1's tag lookups, as gpu-benches' strided loads show
    BARRIER_INTERVAL = 2, // cycles for each warp's arrival, as Zhang et al. measured on a V100
    LINES_AHEAD = 8,      // how far ahead in a trace lines are prefetched
    SMALLEST_L1_KIB = 16,
    CONSTANT_BYTES = 1 << 17,
};

// The driver gives shared memory the smallest of these sizes that holds the resident blocks, and
// leaves the rest to L1.
static double carve_out_kib(const lw_sample *sample, uint32_t resident)
{
    static const double choices[] = {8, 16, 32, 64, 100, 132, 164, 196, 228};
    size_t i = sample->card->architecture < 80 ? 2 : 0;
    while (i + 1 < LW_COUNT(choices) &&
           choices[i] <
               resident * (sample->demand.shared / 1024.0 + (sample->card->architecture >= 80)))
        i++;
    return choices[i];
}

lw_memory_model lw_memory_model_new(lw_arena *arena, const lw_sample *sample, uint32_t resident,
                                    lw_traffic *traffic)
{
    const lw_card *card = sample->card;
    return (lw_memory_model){
        .sample = sample,
        .l1 = lw_line_cache_new(
            arena, LW_MAX(card->l1_kib - carve_out_kib(sample, resident), SMALLEST_L1_KIB) * 1024),
        .constant_l1 = lw_line_cache_new(arena, card->constant_kib * 1024),
        .constant_l2 = lw_line_cache_new(arena, CONSTANT_BYTES),
        .load_store_pipe.item_cycles = 1,
        .barrier_unit.item_cycles = BARRIER_INTERVAL,
        .constant_pipe.item_cycles = card->replay_cycles,
        .l2 = lw_l2_model_new(arena, sample, resident, traffic),
    };
}

static double load(lw_memory_model *memory, lw_l2_request request, double now)
{
    lw_traffic *traffic = &memory->l2.traffic[LW_LEVEL_L1];
    lw_cached_line uncached = {0},
                   *cached = memory->sample->issues[request.insn].flags & LW_ISSUE_BYPASSES_L1
                                 ? &uncached
                                 : lw_line_cache_find(&memory->l1, request.line, true);
    traffic->read += LW_SECTOR_BYTES * lw_sector_count(request.sectors);
    request.sectors &= ~(uint32_t)cached->valid;
    if (request.sectors) {
        traffic->missed += LW_SECTOR_BYTES * lw_sector_count(request.sectors);
        cached->ready = lw_l2_load(&memory->l2, &request, now);
        cached->valid |= (uint8_t)request.sectors;
    }
    return cached->ready;
}

// Stores that join in a sector are taken to fill it.
static double merge_store(lw_memory_model *memory, lw_l2_request request, double now)
{
    for (lw_merging_line *m = memory->merging; m < memory->merging + LW_MERGING_LINES; m++) {
        if (m->request.line != request.line || m->until < now)
            continue;
        uint32_t joined = m->request.sectors & request.sectors;
        request.sectors &= ~joined;
        request.partial &= ~joined;
        m->request.sectors |= request.sectors;
        m->request.partial = (m->request.partial & ~joined) | request.partial;
        return request.sectors ? lw_l2_store(&memory->l2, &request, now) : now;
    }
    lw_merging_line *oldest = &memory->merging[memory->oldest_merging++ % LW_MERGING_LINES];
    lw_l2_complete_sectors(&memory->l2, &oldest->request, now);
    *oldest = (lw_merging_line){request, now + memory->sample->card->merge_cycles};
    return lw_l2_store(&memory->l2, &request, now);
}

static double store(lw_memory_model *memory, const lw_l2_request *request, double now)
{
    if (memory->sample->card->merge_cycles > 0)
        return merge_store(memory, *request, now);
    double sent = lw_l2_store(&memory->l2, request, now);
    lw_l2_complete_sectors(&memory->l2, request, sent);
    return sent;
}

static double pipe_cycles(const lw_card *card, double wavefronts)
{
    return LW_MAX(wavefronts * card->wavefront_cycles, LW_WARP_LANES / card->access_rate);
}

static void serve_line(lw_memory_model *memory, lw_opcode opcode, const lw_l2_request *request,
                       lw_access_times *times)
{
    double done = 0;
    if (opcode == LW_OP_LOAD)
        done = load(memory, *request, times->start);
    else if (opcode == LW_OP_ATOMIC)
        done = lw_l2_atomic(&memory->l2, request, times->start, &times->sent);
    else
        times->sent = store(memory, request, times->start);
    times->done = LW_MAX(times->done, done);
    if (opcode != LW_OP_LOAD)
        memory->l2.traffic[LW_LEVEL_L1].written +=
            LW_SECTOR_BYTES * lw_sector_count(request->sectors);
    if (opcode == LW_OP_STORE && request->is_local)
        lw_line_cache_find(&memory->l1, request->line, true)->valid |= (uint8_t)request->sectors;
}

static void serve_off_chip(lw_memory_model *memory, const lw_requester *requester,
                           const lw_request *request, lw_access_times *times)
{
    const lw_card *card = memory->sample->card;
    bool is_local = request->space == LW_SPACE_PRIVATE;
    uint32_t blocker = request->insn;
    double issued = times->start, accepted = lw_l2_accepts_at(&memory->l2, &blocker),
           cycles = LW_MAX(pipe_cycles(card, request->passes),
                           (request->line_count + TAGS_PER_CYCLE - 1.0) / TAGS_PER_CYCLE - 0.75);
    times->start = times->sent =
        lw_reserve(&memory->load_store_pipe, request->insn, LW_MAX(issued, accepted), cycles, 0);
    times->done = LW_MAX(times->done, times->start + cycles - 1 + card->l1_cycles);
    // The warp's next lines mostly follow these in the trace.
    __builtin_prefetch(requester->trace->lines.items +
                       LW_MIN(request->first_line + LINES_AHEAD, requester->trace->lines.count));
    for (uint32_t i = 0; i < request->line_count; i++) {
        lw_line_touch touch = requester->trace->lines.items[request->first_line + i];
        // The high bits keep apart the local memory of each warp, and the lines of each repeat.
        uint64_t line = lw_touched_line(touch) + (is_local ? (uint64_t)(requester->warp + 1) << 54
                                                           : requester->repeat << LW_REPEAT_SHIFT);
        serve_line(memory, request->opcode,
                   &(lw_l2_request){request->insn, line, lw_touched_sectors(touch),
                                    lw_partial_sectors(touch), is_local},
                   times);
    }
    // Nothing waits for a store or a reduction itself, so their cost shows as the waits of what is
    // stuck behind them.
    if (memory->sample->issues[blocker].flags & LW_ISSUE_WRITES &&
        accepted - issued > LW_MIN(times->done - times->start, card->l2_cycles))
        times->cause = blocker;
}

double lw_constant_ready(lw_memory_model *memory, uint32_t line, double now)
{
    if (!memory->last_constants || memory->last_constants->tag != (uint64_t)line + 1)
        memory->last_constants = lw_line_cache_find(&memory->constant_l2, line, true);
    lw_cached_line *cached = memory->last_constants;
    if (!cached->valid)
        cached->ready = now + (memory->sample->warmth.follows
                                   ? 0
                                   : memory->sample->card->l2_cycles + memory->l2.dram_cycles);
    cached->valid = 1;
    return LW_MAX(cached->ready, now);
}

static void serve_constants(lw_memory_model *memory, const lw_requester *requester,
                            const lw_request *request, lw_access_times *times)
{
    const lw_card *card = memory->sample->card;
    times->start = lw_reserve(&memory->constant_pipe, times->cause, times->start,
                              request ? request->passes : 1, 0);
    times->done = memory->constant_pipe.free_at + card->shared_cycles;
    for (uint32_t i = 0; request && i < request->line_count; i++) {
        uint32_t line = (uint32_t)lw_scramble(
            lw_touched_line(requester->trace->lines.items[request->first_line + i]));
        lw_cached_line *cached = lw_line_cache_find(&memory->constant_l1, line, true);
        if (!cached->valid)
            cached->ready =
                lw_constant_ready(memory, line, times->start) + card->constant_miss_cycles;
        cached->valid = 1;
        times->done = LW_MAX(times->done, cached->ready + card->shared_cycles);
    }
}

static void serve_on_chip(lw_memory_model *memory, double passes, lw_access_times *times)
{
    const lw_card *card = memory->sample->card;
    double cycles = pipe_cycles(card, passes);
    times->start = lw_reserve(&memory->load_store_pipe, times->cause, times->start, cycles, 0);
    times->done =
        LW_MAX(times->done,
               times->start + LW_MAX(passes - 1, 0) * card->wavefront_cycles + card->shared_cycles);
}

lw_access_times lw_serve(lw_memory_model *memory, const lw_requester *requester,
                         const lw_event *event, double now)
{
    const lw_issue *issue = &memory->sample->issues[event->insn];
    lw_access_times times = {.start = now, .cause = event->insn};
    // A barrier queues behind earlier accesses, but has a unit of its own.
    if (issue->flags & LW_ISSUE_BARRIER)
        times.start = times.done = lw_reserve(&memory->barrier_unit, event->insn,
                                              LW_MAX(now, memory->load_store_pipe.free_at), 1, 0);
    else if (!event->request_count && issue->unit == LW_UNIT_CONSTANT)
        serve_constants(memory, requester, NULL, &times);
    else if (!event->request_count)
        serve_on_chip(memory, 0, &times);
    for (uint32_t i = 0; i < event->request_count; i++) {
        const lw_request *request = &requester->trace->requests.items[event->first_request + i];
        if (request->space == LW_SPACE_CONSTANT)
            serve_constants(memory, requester, request, &times);
        else if (request->space == LW_SPACE_SHARED)
            serve_on_chip(memory, request->passes, &times);
        else
            serve_off_chip(memory, requester, request, &times);
    }
    return times;
}
