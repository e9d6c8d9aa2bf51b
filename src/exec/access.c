// The general path for any access to memory, one lane at a time. It finds each lane's region,
// checks its bounds, grows what is sized on demand, moves the bytes and tells the observers.

#include "exec/async.h"

#include <inttypes.h>

// How far from a buffer an address is still reported as being near it.
static const uint64_t NEAR_BYTES = UINT64_C(1) << 35;

typedef struct request {
    const lw_exec_step *step;
    const lw_access_site *site;
    lw_warp *warp;
} request;

lw_region *lw_region_of(lw_worker *worker, uint32_t handle)
{
    uint32_t id = lw_handle_region(worker->program, handle);
    return id < worker->program->regions.count ? &worker->regions[id] : NULL;
}

static uint64_t distance_to(const lw_region *region, uint64_t address)
{
    uint64_t offset = address - region->address;
    if (offset < region->size)
        return 0;
    return (int64_t)offset < 0 ? 0 - offset : offset - region->size;
}

lw_region *lw_region_at(lw_worker *worker, uint64_t address, bool generic)
{
    const lw_program *program = worker->program;
    lw_region *nearest = NULL;
    uint64_t best = NEAR_BYTES;
    for (uint32_t i = 0; i < program->regions.count; i++) {
        lw_region *region = &worker->regions[i];
        if (!region->address || (region->allocation == LW_NONE && !generic))
            continue;
        uint64_t distance = distance_to(region, address);
        if (distance < best) {
            nearest = region;
            best = distance;
        }
    }
    return nearest;
}

static const char *describe(const request *r, uint64_t bytes)
{
    static const char *const names[LW_OPCODE_COUNT] = {
        [LW_OP_LOAD] = "a load", [LW_OP_STORE] = "a store", [LW_OP_ATOMIC] = "an atomic"};
    return lw_format(&r->warp->worker->arena, "%s of %" PRIu64 " byte%s", names[r->site->opcode],
                     bytes, lw_plural(bytes));
}

// For an access beyond the region's present size: grows the region, or reports a fault.
static bool grow_or_fault(const request *r, uint32_t lane, lw_region *region, uint64_t offset,
                          uint64_t bytes)
{
    lw_worker *worker = r->warp->worker;
    bool before = (int64_t)offset < 0;
    if (!before) {
        lw_grow_region(worker, region, offset + bytes);
        if (offset + bytes <= region->size || lw_is_widened_load(worker, r->site, region, offset))
            return true;
    }
    if (before && !worker->program->is_machine_code && !r->site->wide)
        return lw_raise_in(
            r->warp, r->step->insn, lane, LW_BAD_ADDRESS, region->space,
            "out of bounds: %s in %s, at an index that is negative, outside its array, "
            "or 2 GiB or more from the start",
            describe(r, bytes), region->name);
    const char *reason = lw_format(&worker->arena, "which has %" PRIu64 " bytes", region->size);
    if (before)
        reason = "before its start";
    else if (region->allocation != LW_NONE &&
             worker->pool->dispatch->allocations.items[region->allocation].limit)
        reason = "which is further than lanewise has the memory to make up";
    lw_raise_in(r->warp, r->step->insn, lane, LW_BAD_ADDRESS, region->space,
                "out of bounds: %s at byte %" PRId64 " of %s, %s", describe(r, bytes),
                (int64_t)offset, region->name, reason);
    return false;
}

static inline bool check_bounds(const request *r, uint32_t lane, lw_region *region, uint64_t offset,
                                uint64_t bytes)
{
    if (((int64_t)offset < 0 || offset + bytes > region->size) &&
        !grow_or_fault(r, lane, region, offset, bytes))
        return false;
    region->used = LW_MAX(region->used, LW_MIN(offset + bytes, region->size));
    if (region->pages && !r->site->skips_values)
        lw_touch_pages(r->warp->worker, region, offset, offset + bytes);
    return true;
}

// Turns `*address` into an offset in the region that is returned. NULL after a fault.
static lw_region *resolve(const request *r, uint32_t lane, uint64_t *address, lw_region *last)
{
    const lw_access_site *site = r->site;
    lw_worker *worker = r->warp->worker;
    if (site->region != LW_BY_ADDRESS) {
        lw_region *region = site->region == LW_BY_HANDLE
                                ? lw_region_of(worker, lw_slot(r->warp, site->handle)[lane])
                                : &worker->regions[site->region];
        if (!region)
            lw_stop(r->warp, r->step->insn, lane, LW_UNSUPPORTED,
                    "%s is through a pointer to something that `profile` does not model",
                    describe(r, site->bytes));
        return region;
    }
    lw_region *region = last && *address - last->address < last->size
                            ? last
                            : lw_region_at(worker, *address, site->generic);
    if (!region) {
        lw_raise(r->warp, r->step->insn, lane, LW_BAD_ADDRESS,
                 "out of bounds: %s at address 0x%" PRIx64 ", which is in no buffer",
                 describe(r, site->bytes), *address);
        return NULL;
    }
    *address -= region->address;
    return region;
}

static uint8_t *place_of(lw_warp *warp, const lw_region *region, uint64_t lane, uint64_t offset)
{
    assert(region);
    if (region->space != LW_SPACE_PRIVATE)
        return region->bytes + offset;
    return (uint8_t *)warp + region->start +
           (offset / 4 * warp->worker->program->slot_lanes + lane) * 4 + offset % 4;
}

// A part never crosses a word of private memory, since it is aligned to its size.
static void move(const request *r, const lw_region *region, uint64_t lane, uint64_t offset,
                 uint32_t bytes)
{
    const lw_access_site *site = r->site;
    if (site->skips_values)
        return;
    if (site->opcode == LW_OP_ATOMIC) {
        const lw_decoded_op *decoded = site->decoded;
        uint8_t *place = place_of(r->warp, region, lane, offset);
        if (site->may_take_tickets && region->space == LW_SPACE_GLOBAL)
            lw_take_ticket(decoded, r->warp, lane, place);
        else
            lw_atomic(decoded, r->warp, lane, place, region->space);
        // A dry run's block is alone, so the grid's barrier opens at once: its top bit flips.
        if (r->warp->worker->is_dry_run && !r->warp->worker->has_whole_grid &&
            region->address >> 32 == LW_GRID_WINDOW) {
            uint32_t opened = ~(uint32_t)lw_get(r->warp, decoded->results[0], lane) & 1U << 31;
            memcpy(place_of(r->warp, region, lane, offset), &opened, LW_MIN(bytes, sizeof opened));
        }
        return;
    }
    for (uint32_t at = 0, k = 0; at < site->bytes; at += site->part_bytes) {
        uint32_t *value = lw_slot(r->warp, site->parts[k++]) + lane,
                 size = at < bytes ? LW_MIN(bytes - at, site->part_bytes) : 0;
        if (site->opcode == LW_OP_LOAD)
            *value = 0;
        if (!size || site->skipped >> at / 4 & 1)
            continue;
        uint8_t *place = place_of(r->warp, region, lane, offset + at);
        void *to = site->opcode == LW_OP_LOAD ? (void *)value : place;
        const void *from = site->opcode == LW_OP_LOAD ? (void *)place : value;
        if (size == 4)
            memcpy(to, from, 4);
        else
            memcpy(to, from, size);
    }
}

bool lw_peek(const lw_exec_step *step, lw_warp *warp, uint32_t lane, uint64_t address,
             uint8_t *byte)
{
    lw_access_site site = {
        .opcode = LW_OP_LOAD, .region = LW_BY_ADDRESS, .generic = true, .bytes = 1};
    request r = {step, &site, warp};
    lw_region *region = resolve(&r, lane, &address, NULL);
    if (!region || !check_bounds(&r, lane, region, address, 1))
        return false;
    *byte = *place_of(warp, region, lane, address);
    return true;
}

static bool check_alignment_and_space(const request *r, uint32_t lane, const lw_region *region,
                                      uint64_t offset)
{
    const lw_access_site *site = r->site;
    if (offset & (site->alignment - 1))
        lw_raise_in(r->warp, r->step->insn, lane, LW_MISALIGNED, region->space,
                    "misaligned: %s at byte %" PRId64 " of %s, which is not a multiple of %u",
                    describe(r, site->bytes), (int64_t)offset, region->name, site->alignment);
    else if (site->opcode != LW_OP_LOAD &&
             (region->space == LW_SPACE_CONSTANT ||
              (site->opcode == LW_OP_ATOMIC && region->space == LW_SPACE_PRIVATE)))
        lw_raise_in(r->warp, r->step->insn, lane, LW_WRONG_SPACE, region->space,
                    "%s cannot be made in %s", describe(r, site->bytes), region->name);
    return !r->warp->faulted;
}

// Sends one event for each space that the lanes reached.
static void report_by_space(lw_worker *worker, const lw_access_site *site, lw_warp_access *access)
{
    for (uint64_t rest = access->lanes; rest; rest &= ~access->lanes) {
        uint64_t same = 0;
        access->space = access->regions[lw_first_lane(rest)]->space;
        LW_EACH_LANE (lane, rest)
            same |= (uint64_t)(access->regions[lane]->space == access->space) << lane;
        access->lanes = same;
        if (site->reads_table)
            access->space = LW_SPACE_CONSTANT;
        LW_NOTIFY(worker, access, access);
    }
}

// Lets the site's fast path try this region the next time.
static void cache_region(const request *r, lw_region *region)
{
    lw_site_cache *cache = &r->warp->caches[r->step->site_id];
    if (region->space == LW_SPACE_PRIVATE || region->address >> 32 == LW_GRID_WINDOW ||
        cache->region == region)
        return;
    lw_flush_pattern(r->warp->worker, r->site, cache);
    cache->region = region;
    cache->space = region->space;
    cache->lanes = 0;
}

const lw_exec_step *lw_run_access(const lw_exec_step *step, lw_warp *warp)
{
    const lw_access_site *site = step->site;
    request r = {step, site, warp};
    uint64_t lanes = warp->lanes & site->lanes, offsets[LW_WIDEST_WAVE], addresses[LW_WIDEST_WAVE],
             allocations = 0;
    lw_region *regions[LW_WIDEST_WAVE], *region = NULL;
    LW_EACH_LANE (lane, warp->lanes & site->lanes) {
        uint64_t offset = lw_get(warp, site->address, lane) + (uint64_t)site->displacement;
        offset = site->wide ? offset : (uint64_t)(int32_t)offset;
        uint32_t missing = site->partly_filled ? (uint32_t)offset & (site->bytes - 1) : 0;
        if (site->fill && !lw_slot(warp, site->fill)[lane]) {
            move(&r, NULL, lane, 0, 0);
            lanes &= ~(UINT64_C(1) << lane);
            continue;
        }
        offset -= missing;
        region = resolve(&r, (uint32_t)lane, &offset, region);
        if (!region || !check_alignment_and_space(&r, (uint32_t)lane, region, offset) ||
            !check_bounds(&r, (uint32_t)lane, region, offset, site->bytes - missing))
            return NULL;
        move(&r, region, lane, offset, site->bytes - missing);
        regions[lane] = region;
        offsets[lane] = offset;
        // Two elements of an array of resources are apart, even if they were made up as one.
        uint32_t handle = site->region == LW_BY_HANDLE ? lw_slot(warp, site->handle)[lane] : 0;
        addresses[lane] = handle < warp->worker->program->dispatch->module->objects.count
                              ? lw_observed_address(region, offset)
                              : offset + ((uint64_t)handle << 32);
        allocations |= lw_allocation_bit(region);
    }
    report_by_space(warp->worker, site,
                    &(lw_warp_access){.kind = LW_ACCESS_MEMORY,
                                      .warp = warp->index,
                                      .insn = step->insn,
                                      .op = site->op,
                                      .opcode = site->opcode,
                                      .bytes = site->bytes,
                                      .may_pair = site->may_pair,
                                      .allocations = allocations,
                                      .lanes = lanes,
                                      .regions = regions,
                                      .offsets = offsets,
                                      .addresses = addresses});
    if (region)
        cache_region(&r, region);
    return step + 1;
}

bool lw_check_place(const lw_issuer *by, lw_memory_place place, lw_access_span span)
{
    lw_region *region = place.region;
    bool is_plain = region->space == LW_SPACE_SHARED || region->space == LW_SPACE_GLOBAL;
    if (is_plain && place.offset < region->used && span.bytes <= region->used - place.offset &&
        !(place.offset & (span.alignment - 1))) {
        if (region->pages)
            lw_touch_pages(by->warp->worker, region, place.offset, place.offset + span.bytes);
        return true;
    }
    lw_access_site site = {
        .opcode = span.opcode, .wide = true, .bytes = span.bytes, .alignment = span.alignment};
    request r = {by->step, &site, by->warp};
    return check_alignment_and_space(&r, by->lane, region, place.offset) &&
           check_bounds(&r, by->lane, region, place.offset, span.bytes);
}

bool lw_find_global(const lw_issuer *by, uint64_t address, lw_access_span span,
                    lw_memory_place *place)
{
    if (!place->region || address - place->region->address >= place->region->size) {
        lw_access_site site = {.opcode = span.opcode, .region = LW_BY_ADDRESS, .bytes = span.bytes};
        place->region =
            resolve(&(request){by->step, &site, by->warp}, by->lane, &(uint64_t){address}, NULL);
    }
    if (!place->region)
        return false;
    place->offset = address - place->region->address;
    return lw_check_place(by, *place, span);
}
