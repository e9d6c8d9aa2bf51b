// Compares an access with the earlier ones to the same bytes, and records it in shadow memory.
//
// Of the reads that nothing orders among themselves, two are kept: the last, and the one furthest
// from it. Whatever orders both of those before a write, short of a flag, orders the rest too.

#include "races/checker.h"

#include <string.h>

/// One lane's access, while it is checked.
typedef struct visit {
    lw_checker *c;
    lw_site *site;
    const lw_coming_access *access;
    const lw_block_order *block;
    const lw_warp_order *warp;
    uint32_t lane, thread;
    lw_cell own;
    uint32_t oldest;  // a cell before this time is empty, or was left by an earlier block
    uint32_t turn;    // a cell from this time on is the current block's
    uint32_t barrier; // and one of those before this time is ordered by a barrier
    uint32_t granule; // bytes
    uint64_t offset;  // of the granule, in the region
    bool is_shared;
    bool only_barriers_order; // the thread has acquired nothing, nor met its warp since the barrier
} visit;

static bool is_ordered_slowly(const visit *v, lw_cell cell)
{
    const lw_checker *c = v->c;
    const lw_clock *acquired = v->block->threads[v->thread].acquired;
    uint32_t serial = v->block->serial, lane = cell.agent - (v->thread - v->lane);
    if (cell.in_flight)
        return false;
    if (cell.time < v->turn) {
        if (!acquired && v->block->started == v->turn)
            return false;
        serial = lw_serial_at(c, cell.time);
    }
    if (serial == v->block->serial && cell.agent < LW_FIRST_COPY_AGENT &&
        (cell.agent == v->thread || cell.time < v->barrier ||
         (lane < c->wave && cell.time < lw_lane_bound(c, v->warp, v->lane, lane))))
        return true;
    return acquired &&
           lw_clock_covers(&c->pass.clocks, acquired, lw_clock_key(serial, cell.agent), cell.time);
}

// The times are those of a visit.
static inline bool is_plainly_ordered(lw_cell cell, uint32_t thread, uint32_t oldest, uint32_t turn,
                                      uint32_t barrier)
{
    return cell.time < oldest ||
           (cell.time >= turn && !cell.in_flight &&
            (cell.agent == thread || (cell.time < barrier && cell.agent < LW_FIRST_COPY_AGENT)));
}

static inline bool is_ordered(const visit *v, lw_cell cell)
{
    return is_plainly_ordered(cell, v->thread, v->oldest, v->turn, v->barrier) ||
           (!v->only_barriers_order && is_ordered_slowly(v, cell));
}

static const lw_site *site_in(const visit *v, lw_cell cell)
{
    return v->c->sites.items[cell.site];
}

// Atomics whose scopes reach each other never race, so their order need not be worked out.
static inline bool are_both_atomic(const visit *v, lw_cell cell)
{
    const lw_site *other = site_in(v, cell);
    return v->site->strength == LW_ATOMIC_ACCESS && other->strength == LW_ATOMIC_ACCESS &&
           (v->is_shared || (v->site->reaches_device && other->reaches_device));
}

static void report(const visit *v, lw_cell earlier)
{
    lw_judge_conflict(v->c, &(lw_conflict){earlier, v->site, v->access, v->lane, v->offset});
}

// Keeps an access that is not ordered before the current one, if it is the furthest such.
static void keep_other(const visit *v, lw_shadow_page *page, uint32_t index, lw_cell cell)
{
    lw_cell *other = &lw_plane_of(&v->c->pass.shadows, page, LW_OTHER_ACCESS)[index];
    if (is_ordered(v, *other) || cell.in_flight ||
        (!other->in_flight &&
         lw_distance_to(v->c, cell, v->thread) > lw_distance_to(v->c, *other, v->thread)))
        *other = cell;
}

// A thread that stored the common value itself reads that, whichever store came last.
static bool has_stored_the_same(const visit *v, lw_cell write)
{
    const lw_site *store = site_in(v, write);
    return write.repeated && store->ran_in == v->block->serial &&
           store->ran[v->access->warp] >> v->lane & 1;
}

static void check_load_against(const visit *v, lw_shadow_page *page, uint32_t index)
{
    lw_cell *write = &page->planes[LW_LAST_WRITE][index];
    if (write->time < v->oldest)
        return;
    if (!is_ordered(v, *write) && !has_stored_the_same(v, *write))
        report(v, *write);
    if (site_in(v, *write)->strength == LW_PLAIN)
        return;
    write->observed |= v->site->strength != LW_PLAIN && v->site->is_tested;
    const lw_cell *others = page->planes[LW_OTHER_ACCESS];
    if (others && !write->observed && !is_ordered(v, others[index]) &&
        site_in(v, others[index])->opcode != LW_OP_LOAD)
        report(v, others[index]);
}

static inline void check_load(const visit *v, lw_shadow_page *page, uint32_t index)
{
    if (page->planes[LW_LAST_WRITE])
        check_load_against(v, page, index);
    lw_cell *read = &lw_plane_of(&v->c->pass.shadows, page, LW_LAST_READ)[index];
    if (!is_ordered(v, *read))
        keep_other(v, page, index, *read);
    *read = v->own;
}

static void copy_stored_bytes(const visit *v, uint32_t lane, uint8_t *bytes)
{
    const lw_coming_access *a = v->access;
    uint32_t at = (uint32_t)(v->offset - a->start - a->distances[lane]);
    for (uint32_t i = 0; i < v->granule; i++, at++)
        bytes[i] = (uint8_t)(a->parts[at / a->part_bytes][lane] >> at % a->part_bytes * 8);
}

// Whether the store puts there what the last one did. That may have been an earlier lane of this
// very instruction, whose value is not in memory yet.
static bool repeats_store(const visit *v, lw_cell last)
{
    const lw_coming_access *a = v->access;
    uint8_t own[LW_WIDEST_GRANULE], other[LW_WIDEST_GRANULE];
    uint32_t lane = last.agent - (v->thread - v->lane);
    if (a->opcode != LW_OP_STORE || !a->parts || site_in(v, last)->opcode != LW_OP_STORE)
        return false;
    copy_stored_bytes(v, v->lane, own);
    if (last.time == v->own.time && lane < v->lane && a->lanes >> lane & 1 &&
        v->offset - a->start - a->distances[lane] < a->bytes)
        copy_stored_bytes(v, lane, other);
    else
        memcpy(other, a->region->bytes + v->offset, v->granule);
    return !memcmp(own, other, v->granule);
}

// A plain store replaces the reads that it follows. An atomic cannot, since a later plain store
// need not be ordered after it.
static inline void check_write(const visit *v, lw_shadow_page *page, uint32_t index)
{
    lw_cell *write = &lw_plane_of(&v->c->pass.shadows, page, LW_LAST_WRITE)[index], last = *write;
    *write = v->own;
    bool is_concurrent = !is_ordered(v, last);
    if (is_concurrent && repeats_store(v, last)) {
        write->repeated = true;
        return;
    }
    if (is_concurrent && !are_both_atomic(v, last))
        report(v, last);
    for (lw_plane plane = LW_LAST_READ; plane < LW_PLANES; plane++) {
        lw_cell *read = page->planes[plane] ? &page->planes[plane][index] : NULL;
        if (!read || read->time < v->oldest)
            continue;
        if (!are_both_atomic(v, *read) && !is_ordered(v, *read))
            report(v, *read);
        if (v->site->strength == LW_PLAIN)
            *read = (lw_cell){0};
    }
    // An atomic that returns the old value has observed the write that it replaces.
    if (is_concurrent && v->site->strength != LW_PLAIN && !v->site->is_read && !last.observed &&
        site_in(v, last)->strength != LW_PLAIN)
        keep_other(v, page, index, last);
}

static void note_storing_lanes(lw_checker *c, lw_site *site, const lw_coming_access *access)
{
    if (!site->ran)
        site->ran = LW_NEW(&c->scratch, uint64_t, c->warps);
    if (site->ran_in != c->pass.block->serial)
        memset(site->ran, 0, c->warps * sizeof *site->ran);
    site->ran_in = c->pass.block->serial;
    site->ran[access->warp] |= access->lanes;
    site->storing_warps |= (uint64_t)(access->lanes != 0) << access->warp % 64;
}

// The usual store: each lane writes one whole granule, whose earlier accesses a barrier has ordered
// or its own thread made. This records those lanes, and returns the others.
static uint64_t record_ordered_stores(const visit *v, lw_shadow_page *page, uint64_t place)
{
    const uint32_t *distances = v->access->distances;
    const uint32_t bits = lw_granule_bits(page), start = (uint32_t)(place % LW_PAGE_BYTES),
                   oldest = v->oldest, turn = v->turn, barrier = v->barrier,
                   first_thread = v->access->warp * v->c->wave;
    lw_cell *writes = lw_plane_of(&v->c->pass.shadows, page, LW_LAST_WRITE),
            *reads = page->planes[LW_LAST_READ], *others = page->planes[LW_OTHER_ACCESS],
            own = v->own;
    uint64_t rest = 0;
    LW_EACH_LANE (lane, v->access->lanes) {
        uint32_t index = (start + distances[lane]) >> bits, thread = first_thread + (uint32_t)lane;
        // Once a lane is left, the later ones must stay behind it.
        if (rest || !is_plainly_ordered(writes[index], thread, oldest, turn, barrier) ||
            (reads && !is_plainly_ordered(reads[index], thread, oldest, turn, barrier)) ||
            (others && !is_plainly_ordered(others[index], thread, oldest, turn, barrier))) {
            rest |= UINT64_C(1) << lane;
            continue;
        }
        own.agent = thread & ((1U << LW_AGENT_BITS) - 1);
        writes[index] = own;
        if (reads)
            reads[index].time = 0;
        if (others)
            others[index].time = 0;
    }
    return rest;
}

void lw_check_access(lw_checker *c, lw_site *site, const lw_coming_access *access,
                     const lw_memory *memory, uint32_t agent)
{
    const lw_block_order *block = c->pass.block;
    visit v = {.c = c,
               .site = site,
               .access = access,
               .block = block,
               .warp = &block->warps[access->warp],
               .own = {.time = c->pass.now,
                       .site = site->id & ((1U << LW_SITE_BITS) - 1),
                       .in_flight = site->is_asynchronous && agent == LW_NONE},
               .oldest = memory->owner ? memory->owner->started : 1,
               .turn = LW_LAST(c->pass.turns).time,
               .barrier = block->ordered[memory->owner != NULL],
               .is_shared = memory->owner};
    v.only_barriers_order = !block->uses_clocks && block->started == v.turn &&
                            !v.warp->has_partial_syncs && v.warp->synced <= v.barrier;
    uint64_t alignment = access->start | access->bytes | (access->skipped_words ? 4 : 0),
             page_number = UINT64_MAX;
    LW_EACH_LANE (lane, access->lanes)
        alignment |= access->distances[lane];
    if (access->opcode == LW_OP_STORE)
        note_storing_lanes(c, site, access);
    lw_shadow_page *page = NULL;
    uint32_t bits = 0;
    uint64_t lanes = access->lanes, start = memory->base + access->start;
    if (access->opcode == LW_OP_STORE && site->strength == LW_PLAIN && agent == LW_NONE &&
        !access->skipped_words && (start ^ (memory->base + access->end - 1)) < LW_PAGE_BYTES) {
        lw_shadow_page *only =
            lw_shadow_page_at(&c->pass.shadows, memory->shadow, start, alignment);
        if (access->bytes == 1U << lw_granule_bits(only))
            lanes = record_ordered_stores(&v, only, start);
    }
    LW_EACH_LANE (lane, lanes) {
        uint64_t first = access->start + access->distances[lane];
        v.lane = (uint32_t)lane;
        v.thread = access->warp * c->wave + v.lane;
        v.own.agent = (agent == LW_NONE ? v.thread : agent) & ((1U << LW_AGENT_BITS) - 1);
        for (v.offset = first; v.offset < first + access->bytes; v.offset += v.granule) {
            uint64_t place = memory->base + v.offset;
            if (!page || place >> LW_PAGE_BITS != page_number) {
                page_number = place >> LW_PAGE_BITS;
                page = lw_shadow_page_at(&c->pass.shadows, memory->shadow, place, alignment);
                bits = lw_granule_bits(page);
                v.granule = 1U << bits;
            }
            uint32_t index = (uint32_t)(place % LW_PAGE_BYTES) >> bits;
            if (access->skipped_words && access->skipped_words >> (v.offset - first) / 4 & 1)
                continue;
            if (access->opcode == LW_OP_LOAD)
                check_load(&v, page, index);
            else
                check_write(&v, page, index);
        }
    }
}
