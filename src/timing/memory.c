// Times each memory access through the load/store pipe, L1, L2 and DRAM.
//
// Each stage serves requests in the order of their issue, so a request's times are known as it
// issues. The SM has an even share of L2's capacity, and of L2's and DRAM's bandwidth. Whether
// another SM has brought a line into L2 is drawn from a hash of the line, with the odds that
// sharing.c found.

#include "timing/model.h"

#include "base/integer.h"
#include "gpu/memory.h"

enum {
    TAGS_PER_CYCLE = 4, // L1's tag lookups, as gpu-benches' strided loads show
    DRAM_BURST = 2,     // sectors that DRAM transfers together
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

lw_memory_model lw_memory_model_new(lw_arena *arena, const lw_sample *sample, uint32_t resident)
{
    const lw_card *card = sample->card;
    double sms = (double)sample->blocks / (double)sample->blocks_per_sm;
    double l2_bytes = card->l2_kib * 1024, traffic = sample->bytes_read + sample->bytes_written + 1;
    // What is still dirty in L2 when the kernel ends costs it nothing.
    double written_back = LW_MAX(1 - l2_bytes / traffic, 0);
    double reads = sample->bytes_read, writes = sample->bytes_written * written_back;
    // This is 0 for traffic in one direction, and 1 for equal reads and writes.
    double mix = 4 * reads * writes / ((reads + writes + 1) * (reads + writes + 1));
    double dram_bytes = card->dram_gbs * 1000 / card->clock_mhz *
                        (card->dram_one_way + mix * (card->dram_both_ways - card->dram_one_way));
    return (lw_memory_model){
        .sample = sample,
        .l1 = lw_line_cache_new(
            arena, LW_MAX(card->l1_kib - carve_out_kib(sample, resident), SMALLEST_L1_KIB) * 1024),
        .l2 = lw_line_cache_new(arena, l2_bytes / sms),
        .constant_l1 = lw_line_cache_new(arena, card->constant_kib * 1024),
        .constant_l2 = lw_line_cache_new(arena, CONSTANT_BYTES),
        .port_in.sector_cycles = LW_SECTOR_BYTES / card->port_bytes,
        .port_out.sector_cycles = 2 * LW_SECTOR_BYTES / card->port_bytes,
        .l2_channel.sector_cycles = LW_SECTOR_BYTES * sms / card->l2_bytes,
        .atomics.sector_cycles = card->atomic_cycles * sms,
        .dram.sector_cycles = LW_SECTOR_BYTES * sms / dram_bytes,
        .dram_cycles = card->dram_ns * card->clock_mhz / 1000,
        .written_back = written_back,
        .is_single_wave = sample->blocks_per_sm <= resident,
    };
}

// Reserves a channel for some cycles, and returns when they start. SMs are out of step with each
// other, so one that has used less than its share of a common channel can catch up, by `credit`
// cycles at most.
static double reserve(lw_channel *channel, double now, double cycles, double credit)
{
    double start = LW_MAX(channel->free_at, now - credit);
    channel->free_at = start + cycles;
    channel->busy += cycles;
    return LW_MAX(start, now);
}

static double reserve_shared(const lw_memory_model *memory, lw_channel *channel, double now,
                             double sectors)
{
    return reserve(channel, now, sectors * channel->sector_cycles,
                   memory->sample->card->burst_cycles);
}

static bool is_unshared(uint64_t line, float unshared)
{
    return (float)(lw_scramble(line) >> 40) < unshared * (float)(1 << 24);
}

static double dram_sectors(uint32_t sectors)
{
    return DRAM_BURST * (((sectors & 3) != 0) + ((sectors & 12) != 0));
}

// DRAM serves its queue out of order, and some lines are further away than others. This keeps the
// mean delay and spreads it, so that a warp with many lines waits longer than a warp with one.
static double read_dram(lw_memory_model *memory, uint64_t line, uint32_t sectors, double now)
{
    double queued = reserve_shared(memory, &memory->dram, now, dram_sectors(sectors)) - now,
           draw = (double)(lw_scramble(line) & 0xffff) / 0x10000, weight = 3 * draw * draw;
    return now + queued * 2 * draw +
           memory->dram_cycles * (1 + memory->sample->card->dram_spread * (weight - 1));
}

// Returns the cycle at which L2 has the sectors, if it is asked for them at `now`.
static double fill_l2(lw_memory_model *memory, uint64_t line, uint32_t sectors, float unshared,
                      double now)
{
    lw_cached_line *cached = lw_line_cache_find(&memory->l2, line, is_unshared(line, unshared));
    // In a launch of one wave, the block that brings a line in asks for it at about the same time.
    if (!cached)
        return memory->is_single_wave ? now + memory->dram_cycles : now;
    if (sectors & ~(uint32_t)cached->valid) {
        cached->ready = read_dram(memory, line, sectors & ~(uint32_t)cached->valid, now);
        cached->valid |= (uint8_t)((sectors & 3 ? 3 : 0) | (sectors & 12 ? 12 : 0));
    }
    return LW_MAX(cached->ready, now);
}

static double load_from_l2(lw_memory_model *memory, uint64_t line, uint32_t sectors, float unshared,
                           double now)
{
    int count = __builtin_popcount(sectors);
    now = reserve(&memory->port_in, now, count * memory->port_in.sector_cycles, 0);
    return fill_l2(memory, line, sectors, unshared,
                   reserve_shared(memory, &memory->l2_channel, now, count)) +
           memory->sample->card->l2_cycles;
}

// L1 writes through. A write to DRAM is charged when L2 takes it, rather than when L2 evicts it.
static double store(lw_memory_model *memory, uint64_t line, uint32_t sectors, float unshared,
                    bool writes_back, double now)
{
    int count = __builtin_popcount(sectors);
    now = reserve(&memory->port_out, now, count * memory->port_out.sector_cycles, 0);
    reserve_shared(memory, &memory->l2_channel, now, count);
    lw_cached_line *cached = lw_line_cache_find(&memory->l2, line, is_unshared(line, unshared));
    if (cached && writes_back)
        reserve_shared(memory, &memory->dram, now,
                       __builtin_popcount(sectors & ~(uint32_t)cached->dirty) *
                           memory->written_back);
    if (cached) {
        cached->valid |= (uint8_t)sectors;
        cached->dirty |= (uint8_t)sectors;
    }
    return now;
}

static double load(lw_memory_model *memory, uint64_t line, uint32_t sectors, float unshared,
                   bool bypasses_l1, double now)
{
    if (bypasses_l1)
        return load_from_l2(memory, line, sectors, unshared, now);
    lw_cached_line *cached = lw_line_cache_find(&memory->l1, line, true);
    if (sectors & ~(uint32_t)cached->valid)
        cached->ready =
            load_from_l2(memory, line, sectors & ~(uint32_t)cached->valid, unshared, now);
    cached->valid |= (uint8_t)sectors;
    return cached->ready;
}

// L1 stops taking requests while too much of the SM's traffic is queued.
static double l1_accepts_at(const lw_memory_model *memory)
{
    double sectors = memory->sample->card->in_flight_kib * 1024 / LW_SECTOR_BYTES,
           l2_and_dram =
               LW_MAX(memory->dram.free_at - sectors * memory->dram.sector_cycles,
                      memory->l2_channel.free_at - sectors * memory->l2_channel.sector_cycles),
           ports = LW_MAX(memory->port_in.free_at - sectors * memory->port_in.sector_cycles,
                          memory->port_out.free_at - sectors * memory->port_in.sector_cycles);
    return LW_MAX(LW_MAX(l2_and_dram, ports),
                  memory->atomics.free_at - memory->sample->card->l2_cycles);
}

static void serve_off_chip(lw_memory_model *memory, const lw_requester *requester,
                           const lw_request *request, bool bypasses_l1, lw_access_times *times)
{
    const lw_card *card = memory->sample->card;
    bool local = request->space == LW_SPACE_PRIVATE;
    lw_block_sharing sharing =
        local ? (lw_block_sharing){1, 0} : memory->sample->sharing[request->insn];
    double cycles = LW_MAX(LW_MAX(request->passes, LW_WARP_LANES / card->access_rate),
                           (request->line_count + TAGS_PER_CYCLE - 1.0) / TAGS_PER_CYCLE - 0.75),
           start = reserve(&memory->load_store_pipe, LW_MAX(times->start, l1_accepts_at(memory)),
                           cycles, 0);
    times->start = times->sent = start;
    times->done = LW_MAX(times->done, start + cycles - 1 + card->l1_cycles);
    for (uint32_t i = 0; i < request->line_count; i++) {
        lw_line_touch touch = requester->trace->lines.items[request->first_line + i];
        // The high bits keep apart the local memory of each warp, and the lines of each repeat.
        uint64_t line = (touch >> LW_LINE_SECTORS) +
                        (local ? (uint64_t)(requester->warp + 1) << 54 : requester->repeat << 44);
        uint32_t sectors = (uint32_t)(touch & lw_low_bits(LW_LINE_SECTORS));
        double done = 0;
        if (request->opcode == LW_OP_LOAD)
            done = load(memory, line, sectors, sharing.unshared, bypasses_l1, start);
        else if (request->opcode == LW_OP_ATOMIC)
            done = fill_l2(memory, line, sectors, sharing.unshared, start) + card->l2_cycles;
        times->done = LW_MAX(times->done, done);
        if (request->opcode != LW_OP_LOAD)
            times->sent = store(memory, line, sectors, sharing.unshared, !local, start);
        if (request->opcode == LW_OP_STORE && local)
            lw_line_cache_find(&memory->l1, line, true)->valid |= (uint8_t)sectors;
    }
    if (request->opcode == LW_OP_ATOMIC) {
        double done = reserve_shared(memory, &memory->atomics, start,
                                     (double)request->passes * sharing.hottest_line) +
                      card->l2_cycles;
        times->done = LW_MAX(times->done, done);
    }
}

double lw_constant_ready(lw_memory_model *memory, uint32_t line, double now)
{
    lw_cached_line *cached = lw_line_cache_find(&memory->constant_l2, line, true);
    if (!cached->valid)
        cached->ready = now + memory->sample->card->l2_cycles + memory->dram_cycles;
    cached->valid = 1;
    return LW_MAX(cached->ready, now);
}

static void serve_constants(lw_memory_model *memory, const lw_requester *requester,
                            const lw_request *request, lw_access_times *times)
{
    const lw_card *card = memory->sample->card;
    times->start = reserve(&memory->constant_pipe, times->start,
                           (request ? request->passes : 1) * card->replay_cycles, 0);
    times->done = memory->constant_pipe.free_at + card->shared_cycles;
    for (uint32_t i = 0; request && i < request->line_count; i++) {
        uint32_t line = (uint32_t)lw_scramble(
            requester->trace->lines.items[request->first_line + i] >> LW_LINE_SECTORS);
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
    double cycles = LW_MAX(passes, LW_WARP_LANES / card->access_rate);
    times->start = reserve(&memory->load_store_pipe, times->start, cycles, 0);
    times->done = LW_MAX(times->done, times->start + LW_MAX(passes - 1, 0) + card->shared_cycles);
}

lw_access_times lw_serve(lw_memory_model *memory, const lw_requester *requester,
                         const lw_event *event, double now)
{
    const lw_issue *issue = &memory->sample->issues[event->insn];
    lw_access_times times = {.start = now};
    if (!event->request_count && issue->unit == LW_UNIT_CONSTANT)
        serve_constants(memory, requester, NULL, &times);
    else if (!event->request_count)
        serve_on_chip(memory, 0, &times);
    for (uint32_t i = 0; i < event->request_count; i++) {
        const lw_request *request = &requester->trace->requests.items[event->first_request + i];
        if (request->space == LW_SPACE_CONSTANT)
            serve_constants(memory, requester, request, &times);
        else if (request->space == LW_SPACE_SHARED)
            serve_on_chip(memory,
                          request->opcode == LW_OP_ATOMIC ? 2 * request->passes : request->passes,
                          &times);
        else
            serve_off_chip(memory, requester, request, issue->flags & LW_ISSUE_BYPASSES_L1, &times);
    }
    return times;
}

double lw_memory_idle(const lw_memory_model *memory)
{
    return LW_MAX(LW_MAX(memory->dram.free_at, memory->l2_channel.free_at),
                  LW_MAX(memory->port_out.free_at, memory->atomics.free_at));
}
