// The way from a warp to its data: the load/store pipe, L1, L2 and DRAM.
//
// Each stage serves requests in the order of their issue, so a request's times are known as it
// issues. The SM has an even share of L2's room, and of L2's and DRAM's bandwidth. Whether another
// SM has brought a line into L2 is drawn from a hash of the line, with the odds that sharing.c
// found.

#include "timing/model.h"

#include "base/integer.h"
#include "gpu/memory.h"

enum {
    TAGS_PER_CYCLE = 4, // as gpu-benches' strides show
    DRAM_BURST = 2,     // sectors
    SMALLEST_L1_KIB = 16,
    CONSTANT_BYTES = 1 << 17,
};

// The driver takes the least of these that holds the resident blocks, and leaves the rest to L1.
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

lw_memory lw_memory_new(lw_arena *arena, const lw_sample *sample, uint32_t resident)
{
    const lw_card *card = sample->card;
    double sms = (double)sample->blocks / (double)sample->per_sm, room = card->l2_kib * 1024,
           traffic = sample->bytes_read + sample->bytes_written + 1,
           // What is still dirty in L2 when the kernel ends costs it nothing.
        written_back = LW_MAX(1 - room / traffic, 0), writes = sample->bytes_written * written_back,
           mix = 4 * sample->bytes_read * writes /
                 ((sample->bytes_read + writes + 1) * (sample->bytes_read + writes + 1)),
           dram_bytes = card->dram_gbs * 1000 / card->clock_mhz *
                        (card->dram_one_way + mix * (card->dram_both_ways - card->dram_one_way));
    return (lw_memory){
        .sample = sample,
        .l1 = lw_line_cache_new(
            arena, LW_MAX(card->l1_kib - carve_out_kib(sample, resident), SMALLEST_L1_KIB) * 1024),
        .l2 = lw_line_cache_new(arena, room / sms),
        .constants = lw_line_cache_new(arena, card->constant_kib * 1024),
        .seen_constants = lw_line_cache_new(arena, CONSTANT_BYTES),
        .port_in.cost = LW_SECTOR_BYTES / card->port_bytes,
        .port_out.cost = 2 * LW_SECTOR_BYTES / card->port_bytes,
        .l2_channel.cost = LW_SECTOR_BYTES * sms / card->l2_bytes,
        .atomics.cost = card->atomic_cycles * sms,
        .dram.cost = LW_SECTOR_BYTES * sms / dram_bytes,
        .dram_cycles = card->dram_ns * card->clock_mhz / 1000,
        .written_back = written_back,
        .lockstep = sample->per_sm <= resident,
    };
}

// Returns when the channel gets to it. SMs are out of step with each other, so one that has used
// less than its share of a common channel can catch up, by `saved` cycles at most.
static double take(lw_channel *channel, double now, double cycles, double saved)
{
    double start = LW_MAX(channel->free, now - saved);
    channel->free = start + cycles;
    channel->busy += cycles;
    return LW_MAX(start, now);
}

static double take_shared(const lw_memory *m, lw_channel *channel, double now, double sectors)
{
    return take(channel, now, sectors * channel->cost, m->sample->card->burst_cycles);
}

static bool is_own(uint64_t line, float share)
{
    return (float)(lw_scramble(line) >> 40) < share * (float)(1 << 24);
}

static double dram_sectors(uint32_t sectors)
{
    return DRAM_BURST * (((sectors & 3) != 0) + ((sectors & 12) != 0));
}

// DRAM serves its queue out of order, and some lines are further away than others. This keeps the
// mean delay and spreads it, so that a warp with many lines waits longer than a warp with one.
static double read_dram(lw_memory *m, uint64_t line, uint32_t sectors, double now)
{
    double queued = take_shared(m, &m->dram, now, dram_sectors(sectors)) - now,
           luck = (double)(lw_scramble(line) & 0xffff) / 0x10000, weight = 3 * luck * luck;
    return now + queued * 2 * luck +
           m->dram_cycles * (1 + m->sample->card->dram_spread * (weight - 1));
}

// When L2 has the sectors, given that it is asked at `now`.
static double fill_l2(lw_memory *m, uint64_t line, uint32_t sectors, float share, double now)
{
    lw_cached_line *held = lw_line_cache_find(&m->l2, line, is_own(line, share));
    // In a launch of one wave, the block that brings a line in asks for it at about the same time.
    if (!held)
        return m->lockstep ? now + m->dram_cycles : now;
    if (sectors & ~(uint32_t)held->valid) {
        held->ready = read_dram(m, line, sectors & ~(uint32_t)held->valid, now);
        held->valid |= (uint8_t)((sectors & 3 ? 3 : 0) | (sectors & 12 ? 12 : 0));
    }
    return LW_MAX(held->ready, now);
}

static double fetch(lw_memory *m, uint64_t line, uint32_t sectors, float share, double now)
{
    int count = __builtin_popcount(sectors);
    now = take(&m->port_in, now, count * m->port_in.cost, 0);
    return fill_l2(m, line, sectors, share, take_shared(m, &m->l2_channel, now, count)) +
           m->sample->card->l2_cycles;
}

// L1 writes through. A write to DRAM is charged when L2 takes it, rather than when L2 evicts it.
static double send(lw_memory *m, uint64_t line, uint32_t sectors, float share, bool lasts,
                   double now)
{
    int count = __builtin_popcount(sectors);
    now = take(&m->port_out, now, count * m->port_out.cost, 0);
    take_shared(m, &m->l2_channel, now, count);
    lw_cached_line *held = lw_line_cache_find(&m->l2, line, is_own(line, share));
    if (held && lasts)
        take_shared(m, &m->dram, now,
                    __builtin_popcount(sectors & ~(uint32_t)held->dirty) * m->written_back);
    if (held) {
        held->valid |= (uint8_t)sectors;
        held->dirty |= (uint8_t)sectors;
    }
    return now;
}

static double load(lw_memory *m, uint64_t line, uint32_t sectors, float share, bool skips_l1,
                   double now)
{
    if (skips_l1)
        return fetch(m, line, sectors, share, now);
    lw_cached_line *held = lw_line_cache_find(&m->l1, line, true);
    if (sectors & ~(uint32_t)held->valid)
        held->ready = fetch(m, line, sectors & ~(uint32_t)held->valid, share, now);
    held->valid |= (uint8_t)sectors;
    return held->ready;
}

// L1 stops when too much of the SM's traffic is queued.
static double has_room(const lw_memory *m)
{
    double sectors = m->sample->card->in_flight_kib * 1024 / LW_SECTOR_BYTES,
           far = LW_MAX(m->dram.free - sectors * m->dram.cost,
                        m->l2_channel.free - sectors * m->l2_channel.cost),
           near = LW_MAX(m->port_in.free - sectors * m->port_in.cost,
                         m->port_out.free - sectors * m->port_in.cost);
    return LW_MAX(LW_MAX(far, near), m->atomics.free - m->sample->card->l2_cycles);
}

static void serve_far(lw_memory *m, const lw_accessor *by, const lw_request *r, bool skips_l1,
                      lw_service *s)
{
    const lw_card *card = m->sample->card;
    bool local = r->space == LW_SPACE_PRIVATE;
    lw_sharing sharing = local ? (lw_sharing){1, 0} : m->sample->sharing[r->insn];
    double cycles = LW_MAX(LW_MAX(r->passes, LW_WARP_LANES / card->access_rate),
                           (r->line_count + TAGS_PER_CYCLE - 1.0) / TAGS_PER_CYCLE - 0.75),
           start = take(&m->pipe, LW_MAX(s->start, has_room(m)), cycles, 0);
    s->start = s->sent = start;
    s->done = LW_MAX(s->done, start + cycles - 1 + card->l1_cycles);
    for (uint32_t i = 0; i < r->line_count; i++) {
        lw_line_touch touch = by->trace->lines.items[r->first_line + i];
        uint64_t line =
            (touch >> LW_LINE_SECTORS) + (local ? (uint64_t)(by->warp + 1) << 54 : by->salt << 44);
        uint32_t sectors = (uint32_t)(touch & lw_low_bits(LW_LINE_SECTORS));
        double done = r->opcode == LW_OP_LOAD ? load(m, line, sectors, sharing.own, skips_l1, start)
                      : r->opcode == LW_OP_ATOMIC
                          ? fill_l2(m, line, sectors, sharing.own, start) + card->l2_cycles
                          : 0;
        s->done = LW_MAX(s->done, done);
        if (r->opcode != LW_OP_LOAD)
            s->sent = send(m, line, sectors, sharing.own, !local, start);
        if (r->opcode == LW_OP_STORE && local)
            lw_line_cache_find(&m->l1, line, true)->valid |= (uint8_t)sectors;
    }
    if (r->opcode == LW_OP_ATOMIC) {
        double done =
            take_shared(m, &m->atomics, start, (double)r->passes * sharing.hot) + card->l2_cycles;
        s->done = LW_MAX(s->done, done);
    }
}

double lw_constant_ready(lw_memory *m, uint32_t line, double now)
{
    lw_cached_line *held = lw_line_cache_find(&m->seen_constants, line, true);
    if (!held->valid)
        held->ready = now + m->sample->card->l2_cycles + m->dram_cycles;
    held->valid = 1;
    return LW_MAX(held->ready, now);
}

static void serve_constants(lw_memory *m, const lw_accessor *by, const lw_request *r, lw_service *s)
{
    const lw_card *card = m->sample->card;
    s->start = take(&m->constant_pipe, s->start, (r ? r->passes : 1) * card->replay_cycles, 0);
    s->done = m->constant_pipe.free + card->shared_cycles;
    for (uint32_t i = 0; r && i < r->line_count; i++) {
        uint32_t line =
            (uint32_t)lw_scramble(by->trace->lines.items[r->first_line + i] >> LW_LINE_SECTORS);
        lw_cached_line *held = lw_line_cache_find(&m->constants, line, true);
        if (!held->valid)
            held->ready = lw_constant_ready(m, line, s->start) + card->constant_miss_cycles;
        held->valid = 1;
        s->done = LW_MAX(s->done, held->ready + card->shared_cycles);
    }
}

static void serve_near(lw_memory *m, double passes, lw_service *s)
{
    const lw_card *card = m->sample->card;
    double cycles = LW_MAX(passes, LW_WARP_LANES / card->access_rate);
    s->start = take(&m->pipe, s->start, cycles, 0);
    s->done = LW_MAX(s->done, s->start + LW_MAX(passes - 1, 0) + card->shared_cycles);
}

lw_service lw_serve(lw_memory *m, const lw_accessor *by, const lw_event *event, double now)
{
    const lw_issue *issue = &m->sample->issues[event->insn];
    lw_service s = {.start = now};
    if (!event->request_count && issue->unit == LW_UNIT_CONSTANT)
        serve_constants(m, by, NULL, &s);
    else if (!event->request_count)
        serve_near(m, 0, &s);
    for (uint32_t i = 0; i < event->request_count; i++) {
        const lw_request *r = &by->trace->requests.items[event->first_request + i];
        if (r->space == LW_SPACE_CONSTANT)
            serve_constants(m, by, r, &s);
        else if (r->space == LW_SPACE_SHARED)
            serve_near(m, r->opcode == LW_OP_ATOMIC ? 2 * r->passes : r->passes, &s);
        else
            serve_far(m, by, r, issue->flags & LW_ISSUE_BYPASSES_L1, &s);
    }
    return s;
}

double lw_memory_idle(const lw_memory *m)
{
    return LW_MAX(LW_MAX(m->dram.free, m->l2_channel.free),
                  LW_MAX(m->port_out.free, m->atomics.free));
}
