// Times one SM's requests through the crossbar, L2 and DRAM.
//
// Each stage serves requests in the order of their issue, so a request's times are known as it
// issues. The SM has an even share of L2's capacity, and of each stage that all SMs use. Whether
// another SM has brought a line into L2 is drawn from a hash of the line, with the odds that
// sharing.c found. So is whether an earlier launch has left it there.

#include "timing/model.h"

#include "base/integer.h"
#include "gpu/memory.h"

enum {
    DRAM_BURST = 2, // sectors that DRAM transfers together
};

// L2's sets fill unevenly, so data starts to be lost before L2 is full, and some outlasts that. In
// gpu-benches' repeated streams, these multiples of L2's size keep all of it and none of it.
static const double KEEPS_ALL = 0.8, KEEPS_NONE = 1.6;

// SMs start together, and are then out of step by up to this share of the time so far.
static const double DRIFT = 0.2;

double lw_share_left_in_l2(const lw_card *card, double bytes)
{
    double sizes = bytes / (card->l2_kib * 1024);
    return LW_MIN(LW_MAX((KEEPS_NONE - sizes) / (KEEPS_NONE - KEEPS_ALL), 0), 1);
}

// A cold launch ends with some dirty lines still in L2. One that follows another also evicts the
// dirty lines of that one, so it writes as much as it dirties, except where its data stays in L2.
double lw_share_written_back(const lw_sample *sample)
{
    double size = sample->card->l2_kib * 1024, written = sample->bytes_written + 1,
           traffic = sample->bytes_read + written;
    if (sample->warmth.follows)
        return (1 - sample->warmth.resident) * LW_MIN(traffic / size, 1);
    double left = LW_MIN(size * written / traffic,
                         size * sample->card->l2_partitions * sample->card->dirty_share);
    return LW_MAX(1 - left / written, 0);
}

static double dram_bytes_a_cycle(const lw_card *card, double reads, double writes)
{
    // This is 0 for traffic in one direction, and 1 for equal reads and writes.
    double mix = 4 * reads * writes / ((reads + writes + 1) * (reads + writes + 1));
    return card->dram_gbs * 1000 / card->clock_mhz *
           (card->dram_one_way + mix * (card->dram_both_ways - card->dram_one_way));
}

lw_l2_model lw_l2_model_new(lw_arena *arena, const lw_sample *sample, uint32_t resident,
                            lw_traffic *traffic)
{
    const lw_card *card = sample->card;
    double sms = lw_busy_sms(sample), written_back = lw_share_written_back(sample),
           dram_bytes = dram_bytes_a_cycle(card, sample->bytes_read * (1 - sample->warmth.resident),
                                           sample->bytes_written * written_back);
    return (lw_l2_model){
        .sample = sample,
        .cache = lw_line_cache_new(arena, card->l2_kib * 1024 / sms),
        .channels = {[LW_SM_REQUESTS].item_cycles = 1 / card->port_flits,
                     [LW_SM_REPLIES].item_cycles = LW_SECTOR_BYTES / card->port_bytes,
                     [LW_SLICE_REQUESTS].item_cycles =
                         sms / (lw_l2_slices(card) * card->slice_flits),
                     [LW_SLICE_DATA].item_cycles = sms * LW_SECTOR_BYTES / card->l2_bytes,
                     [LW_HOTTEST_SLICE].item_cycles = sms,
                     [LW_DRAM].item_cycles = sms * LW_SECTOR_BYTES / dram_bytes},
        .traffic = traffic,
        .dram_cycles = card->dram_ns * card->clock_mhz / 1000,
        .written_back = written_back,
        .credit = card->burst_cycles,
        .local_room = card->l2_kib * 1024 / sms,
        .is_single_wave = sample->blocks_per_sm <= resident,
    };
}

// SMs drift out of step with each other, so one that has used less than its share of a common
// channel can catch up while others use less than theirs.
static double reserve(lw_l2_model *l2, lw_l2_channel which, const lw_l2_request *request,
                      double now, double items)
{
    bool is_own = which == LW_SM_REQUESTS || which == LW_SM_REPLIES;
    return lw_reserve(&l2->channels[which], request->insn, now, items,
                      is_own ? 0 : LW_MIN(l2->credit, DRIFT * now));
}

static double bytes_of(uint32_t sectors)
{
    return LW_SECTOR_BYTES * lw_sector_count(sectors);
}

// A number in [0, 1) that is always the same for one line and one `question`, from 0 to 3.
static double draw(uint64_t line, uint32_t question)
{
    return (double)(lw_scramble(line) >> 16 * question & 0xffff) / 0x10000;
}

static bool starts_in_l2(const lw_l2_model *l2, const lw_l2_request *request)
{
    return !request->is_local && draw(request->line, 1) < l2->sample->warmth.resident;
}

// The line in the SM's share of L2, or NULL if it counts against another SM's.
static lw_cached_line *find_line(lw_l2_model *l2, const lw_l2_request *request)
{
    bool is_own =
        request->is_local || draw(request->line, 3) < l2->sample->sharing[request->insn].unshared;
    lw_cached_line *cached = lw_line_cache_find(&l2->cache, request->line, is_own);
    if (cached && !cached->valid && starts_in_l2(l2, request))
        cached->valid = LW_ALL_SECTORS;
    return cached;
}

// DRAM serves its queue out of order, and some lines are further away than others. This keeps the
// mean delay and spreads it, so that a warp with many lines waits longer than a warp with one.
static double read_dram(lw_l2_model *l2, const lw_l2_request *request, uint32_t sectors, double now)
{
    double queued = reserve(l2, LW_DRAM, request, now, lw_sector_count(sectors)) - now,
           luck = draw(request->line, 0);
    l2->traffic[LW_LEVEL_DRAM].read += bytes_of(sectors);
    return now + queued * 2 * luck +
           l2->dram_cycles * (1 + l2->sample->card->dram_spread * (3 * luck * luck - 1));
}

static uint32_t whole_bursts(uint32_t sectors)
{
    uint32_t burst = (1 << DRAM_BURST) - 1;
    return (sectors & burst ? burst : 0) |
           (sectors & burst << DRAM_BURST ? burst << DRAM_BURST : 0);
}

// Returns the cycle at which L2 has the sectors, if it is asked for them at `now`.
static double fill(lw_l2_model *l2, const lw_l2_request *request, lw_cached_line *cached,
                   uint32_t sectors, double now)
{
    // In a launch of one wave, the block that brings a line in asks for it at about the same time.
    if (!cached)
        return l2->is_single_wave && !starts_in_l2(l2, request) ? now + l2->dram_cycles : now;
    uint32_t missing = whole_bursts(sectors & ~(uint32_t)cached->valid);
    if (missing)
        cached->ready = read_dram(l2, request, missing, now);
    cached->valid |= (uint8_t)missing;
    return LW_MAX(cached->ready, now);
}

// Returns the cycle at which the slice has the request, and sets that at which it left the SM.
static double send(lw_l2_model *l2, const lw_l2_request *request, uint32_t flits, double now,
                   double *sent)
{
    *sent = reserve(l2, LW_SM_REQUESTS, request, now, flits);
    double taken = reserve(l2, LW_SLICE_REQUESTS, request, now, flits),
           served = reserve(l2, LW_SLICE_DATA, request, now, lw_sector_count(request->sectors));
    return LW_MAX(taken, served);
}

double lw_l2_load(lw_l2_model *l2, const lw_l2_request *request, double now)
{
    double sent = 0, served = send(l2, request, 1, now, &sent),
           replied = reserve(l2, LW_SM_REPLIES, request, now, lw_sector_count(request->sectors));
    lw_cached_line *cached = find_line(l2, request);
    l2->traffic[LW_LEVEL_L2].read += bytes_of(request->sectors);
    if (cached)
        l2->traffic[LW_LEVEL_L2].missed += bytes_of(request->sectors & ~(uint32_t)cached->valid);
    return fill(l2, request, cached, request->sectors, LW_MAX(LW_MAX(sent, served), replied)) +
           l2->sample->card->l2_cycles;
}

// A write to DRAM is charged when L2 takes it, rather than when L2 evicts it. Local memory is
// overwritten again and again, and so stays in L2 if it fits. Once more of it has been dirtied than
// fits, each sector that turns dirty means that another was evicted.
static void make_dirty(lw_l2_model *l2, const lw_l2_request *request, lw_cached_line *cached,
                       double now)
{
    l2->traffic[LW_LEVEL_L2].written += bytes_of(request->sectors);
    if (!cached)
        return;
    double dirtied = bytes_of(request->sectors & ~(uint32_t)cached->dirty);
    l2->local_room -= request->is_local ? dirtied : 0;
    if (!request->is_local || l2->local_room < 0) {
        double bytes = request->is_local ? dirtied : dirtied * l2->written_back;
        reserve(l2, LW_DRAM, request, now, bytes / LW_SECTOR_BYTES);
        l2->traffic[LW_LEVEL_DRAM].written += bytes;
    }
    cached->valid |=
        (uint8_t)(request->sectors & ~(l2->sample->card->ecc > 0 ? request->partial : 0));
    cached->dirty |= (uint8_t)request->sectors;
}

// Error correction covers whole sectors.
void lw_l2_complete_sectors(lw_l2_model *l2, const lw_l2_request *request, double now)
{
    lw_cached_line *cached =
        request->partial && l2->sample->card->ecc > 0 ? find_line(l2, request) : NULL;
    if (cached)
        fill(l2, request, cached, request->partial, now);
}

// A store that does not fill its sectors sends a byte mask too. Where L2 has partitions, the store
// reaches the data banks of each.
double lw_l2_store(lw_l2_model *l2, const lw_l2_request *request, double now)
{
    uint32_t flits = lw_sector_count(request->sectors) + (request->partial != 0);
    double sent = 0;
    send(l2, request, flits, now, &sent);
    reserve(l2, LW_SLICE_DATA, request, now,
            (l2->sample->card->l2_partitions - 1) * lw_sector_count(request->sectors));
    make_dirty(l2, request, find_line(l2, request), sent);
    return sent;
}

// Atomics queue for the slice that holds their line, which works on one flit a cycle, and there for
// the line itself. The SM's share of the busiest slice or line limits them.
double lw_l2_atomic(lw_l2_model *l2, const lw_l2_request *request, double now, double *sent)
{
    const lw_sample *sample = l2->sample;
    const lw_card *card = sample->card;
    uint32_t flits = lw_atomic_flits(request->sectors);
    double turn = sample->issues[request->insn].flags & LW_ISSUE_ADDS_FLOATS
                      ? card->float_atomic_cycles
                      : card->atomic_cycles,
           cycles = LW_MAX(turn * sample->hottest_line, flits * sample->hottest_slice),
           served = send(l2, request, flits, now, sent),
           had_turn =
               lw_reserve(&l2->channels[LW_HOTTEST_SLICE], request->insn, now, cycles, l2->credit);
    lw_cached_line *cached = find_line(l2, request);
    double filled = fill(l2, request, cached, request->sectors, LW_MAX(*sent, served));
    make_dirty(l2, request, cached, *sent);
    return LW_MAX(filled, had_turn) + card->l2_cycles;
}

double lw_l2_accepts_at(const lw_l2_model *l2, uint32_t *blocker)
{
    const lw_card *card = l2->sample->card;
    double sectors = card->in_flight_kib * 1024 / LW_SECTOR_BYTES, latest = 0;
    for (lw_l2_channel which = 0; which < LW_L2_CHANNELS; which++) {
        const lw_channel *channel = &l2->channels[which];
        double at = channel->free_at -
                    (which == LW_HOTTEST_SLICE ? card->l2_cycles : sectors * channel->item_cycles);
        if (at > latest) {
            latest = at;
            *blocker = channel->user.insn;
        }
    }
    return latest;
}

double lw_l2_idle(const lw_l2_model *l2)
{
    double latest = 0;
    for (lw_l2_channel which = 0; which < LW_L2_CHANNELS; which++)
        latest = LW_MAX(latest, l2->channels[which].free_at);
    return latest;
}
