// Tells observers of an access before it runs, in a step of its own, so that the access itself can
// still take its fast path. Lanes that are out of bounds are left out: the access reports those.

#include "exec/machine.h"

enum {
    DENSE_BYTES = 4096, // a write over no more than this is announced as one range
};

// The region that a lane's address or handle names, or NULL.
static lw_region *region_for(const lw_exec_step *step, lw_warp *warp, uint32_t lane,
                             uint64_t address)
{
    const lw_access_site *site = step->site;
    lw_region *last = warp->caches[step->site_id].region;
    if (site->region == LW_BY_HANDLE)
        return lw_region_of(warp->worker, lw_slot(warp, site->handle)[lane]);
    if (site->region != LW_BY_ADDRESS)
        return &warp->worker->regions[site->region];
    return last && address - last->address < last->size
               ? last
               : lw_region_at(warp->worker, address, site->generic);
}

// Sets the region and the start of an access, as one lane has them. False if it has no region.
static bool locate_lane(const lw_exec_step *step, lw_warp *warp, uint32_t lane, lw_region **region,
                        uint64_t *offset)
{
    const lw_access_site *site = step->site;
    uint64_t address = lw_get(warp, site->address, lane) + (uint64_t)site->displacement;
    address = site->wide ? address : (uint64_t)(int32_t)address;
    *region = region_for(step, warp, lane, address);
    if (*region)
        *offset = address - (site->region == LW_BY_ADDRESS ? (*region)->address : 0);
    return *region;
}

static bool is_inside(lw_worker *worker, lw_region *region, uint64_t start, uint64_t end)
{
    if ((int64_t)start < 0)
        return false;
    if (end > region->size)
        lw_grow_region(worker, region, end);
    return end <= region->size;
}

static void announce(const lw_access_site *site, lw_warp *warp, lw_coming_access *access)
{
    lw_worker *worker = warp->worker;
    const lw_region *region = access->region;
    if (site->opcode != LW_OP_LOAD && region->allocation != LW_NONE) {
        if (access->end - access->start <= DENSE_BYTES)
            LW_NOTIFY(worker, before_write, region, access->start, access->end - access->start);
        else
            LW_EACH_LANE (lane, access->lanes)
                LW_NOTIFY(worker, before_write, region, access->start + access->distances[lane],
                          access->bytes);
    }
    if (region->space == LW_SPACE_PRIVATE) {
        access->private_words = lw_slot(warp, region->start);
        access->private_stride = worker->program->slot_lanes;
    }
    LW_NOTIFY(worker, before_access, access);
}

// The usual case: every lane is in the first one's region, and within 2 GiB of it.
static bool announce_together(const lw_exec_step *step, lw_warp *warp, lw_coming_access *access,
                              uint32_t *restrict distances)
{
    const lw_access_site *site = step->site;
    const uint32_t *restrict low = lw_slot(warp, site->address.low),
                             *restrict high = lw_slot(warp, site->address.high),
                             *restrict handles = lw_slot(warp, site->handle),
                             *restrict mask = lw_slot(warp, LW_SLOT_LANES);
    uint32_t first = lw_first_lane(access->lanes), base = low[first], apart = 0;
    int32_t least = 0, most = 0;
    for (uint32_t lane = 0; lane < LW_CHUNK_LANES; lane++) {
        int32_t distance = (int32_t)((low[lane] - base) & mask[lane]);
        least = LW_MIN(least, distance);
        most = LW_MAX(most, distance);
        distances[lane] = (uint32_t)distance;
    }
    if (site->wide || site->region == LW_BY_HANDLE)
        for (uint32_t lane = 0; lane < LW_CHUNK_LANES; lane++)
            apart |= ((high[lane] ^ high[first]) | (handles[lane] ^ handles[first])) & mask[lane];
    lw_region *region = NULL;
    uint64_t offset = 0;
    bool wraps = site->wide && ((base + (uint64_t)least) | (base + (uint64_t)most)) >> 32;
    if (apart || wraps || !locate_lane(step, warp, first, &region, &offset))
        return false;
    access->region = region;
    access->start = offset + (uint64_t)least;
    access->end = offset + (uint64_t)most + site->bytes;
    if (!is_inside(warp->worker, region, access->start, access->end))
        return false;
    for (uint32_t lane = 0; lane < LW_CHUNK_LANES; lane++)
        distances[lane] -= (uint32_t)least;
    announce(site, warp, access);
    return true;
}

static void announce_lane(const lw_exec_step *step, lw_warp *warp, uint32_t lane,
                          lw_coming_access *access)
{
    const lw_access_site *site = step->site;
    lw_region *region = NULL;
    uint64_t offset = 0;
    if ((site->fill && !lw_slot(warp, site->fill)[lane]) ||
        !locate_lane(step, warp, lane, &region, &offset))
        return;
    uint32_t missing = site->partly_filled ? (uint32_t)offset & (site->bytes - 1) : 0;
    access->region = region;
    access->lanes = UINT64_C(1) << lane;
    access->bytes = site->bytes - missing;
    access->start = offset - missing;
    access->end = access->start + access->bytes;
    if (is_inside(warp->worker, region, access->start, access->end))
        announce(site, warp, access);
}

const lw_exec_step *lw_announce_access(const lw_exec_step *step, lw_warp *warp)
{
    static const uint32_t zeros[LW_WIDEST_WAVE];
    const lw_access_site *site = step->site;
    const uint32_t *parts[LW_MOST_PARTS];
    uint32_t distances[LW_CHUNK_LANES];
    uint64_t lanes = warp->lanes & site->lanes;
    for (uint32_t i = 0; site->opcode == LW_OP_STORE && i * site->part_bytes < site->bytes; i++)
        parts[i] = lw_slot(warp, site->parts[i]);
    lw_coming_access access = {.warp = warp->index,
                               .insn = step->insn,
                               .op = site->op,
                               .opcode = site->opcode,
                               .bytes = site->bytes,
                               .lanes = lanes,
                               .distances = distances,
                               .parts = site->opcode == LW_OP_STORE ? parts : NULL,
                               .part_bytes = site->part_bytes,
                               .skipped_words = site->skipped};
    bool is_simple = lanes && lanes == warp->lanes && !(lanes >> LW_CHUNK_LANES) && !site->fill;
    if (is_simple && announce_together(step, warp, &access, distances))
        return step + 1;
    access.distances = zeros;
    LW_EACH_LANE (lane, lanes)
        announce_lane(step, warp, (uint32_t)lane, &access);
    return step + 1;
}

void lw_announce_texel(const lw_exec_step *step, lw_warp *warp, uint32_t lane,
                       const lw_region *region, uint64_t offset, uint32_t bytes,
                       const uint8_t written[LW_MOST_PARTS * 4])
{
    static const uint32_t zeros[LW_WIDEST_WAVE];
    if (!warp->worker->program->observed.coming_accesses)
        return;
    uint32_t words[LW_MOST_PARTS][LW_WIDEST_WAVE];
    const uint32_t *parts[LW_MOST_PARTS];
    for (size_t i = 0; written && i < LW_MOST_PARTS; i++) {
        memcpy(&words[i][lane], written + 4 * i, 4);
        parts[i] = words[i];
    }
    lw_coming_access access = {.warp = warp->index,
                               .insn = step->insn,
                               .op = step->decoded->op,
                               .opcode = written ? LW_OP_STORE : LW_OP_LOAD,
                               .bytes = bytes,
                               .region = region,
                               .lanes = UINT64_C(1) << lane,
                               .start = offset,
                               .end = offset + bytes,
                               .distances = zeros,
                               .parts = written ? parts : NULL,
                               .part_bytes = 4};
    LW_NOTIFY(warp->worker, before_access, &access);
}
