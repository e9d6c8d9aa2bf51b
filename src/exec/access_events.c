// Tells observers of an access before it runs, in a step of its own, so that the access itself can
// still take its fast path. Lanes that are out of bounds are left out: the access reports those.

#include "exec/machine.h"

enum {
    DENSE_BYTES = 4096, // a write over no more than this is announced as one range
};

// The region that a lane's address or handle names, or NULL.
static inline lw_region *region_for(const lw_exec_step *step, lw_warp *warp, uint32_t lane,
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
static inline bool locate_lane(const lw_exec_step *step, lw_warp *warp, uint32_t lane,
                               lw_region **region, uint64_t *offset)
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

static inline void announce(const lw_access_site *site, lw_warp *warp, lw_coming_access *access)
{
    lw_worker *worker = warp->worker;
    const lw_region *region = access->region;
    LW_EACH_LANE (lane, region->pages && access->end > region->unpaged ? access->lanes : 0)
        lw_touch_pages(worker, region, access->start + access->distances[lane],
                       access->start + access->distances[lane] + access->bytes);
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
    int32_t least = 0;
    uint32_t spread = warp->worker->program->hot->find_spread(low, mask, base, distances, &least);
    int64_t most = (int64_t)least + spread;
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
    announce(site, warp, access);
    return true;
}

typedef struct lane_place {
    lw_region *region;
    uint64_t offset;
    uint32_t bytes;
} lane_place;

// False for a lane that reaches no memory.
static bool place_lane(const lw_exec_step *step, lw_warp *warp, uint32_t lane, lane_place *place)
{
    const lw_access_site *site = step->site;
    if ((site->fill && !lw_slot(warp, site->fill)[lane]) ||
        !locate_lane(step, warp, lane, &place->region, &place->offset))
        return false;
    uint32_t missing = site->partly_filled ? (uint32_t)place->offset & (site->bytes - 1) : 0;
    place->offset -= missing;
    place->bytes = site->bytes - missing;
    if (lw_is_widened_load(warp->worker, site, place->region, place->offset))
        place->bytes = (uint32_t)LW_MIN(place->bytes, place->region->size - place->offset);
    return is_inside(warp->worker, place->region, place->offset, place->offset + place->bytes);
}

// Sends one event for each set of lanes that agree in their region, their size and their 4 GiB.
static void announce_apart(const lw_exec_step *step, lw_warp *warp, lw_coming_access *access,
                           uint32_t *distances)
{
    lane_place places[LW_WIDEST_WAVE];
    uint64_t rest = 0;
    LW_EACH_LANE (lane, access->lanes)
        rest |= (uint64_t)place_lane(step, warp, (uint32_t)lane, &places[lane]) << lane;
    for (; rest; rest &= ~access->lanes) {
        lane_place first = places[lw_first_lane(rest)];
        access->region = first.region;
        access->bytes = first.bytes;
        access->start = access->end = first.offset;
        access->lanes = 0;
        LW_EACH_LANE (lane, rest) {
            const lane_place *own = &places[lane];
            if (own->region != first.region || own->bytes != first.bytes ||
                (own->offset ^ first.offset) >> 32)
                continue;
            access->lanes |= UINT64_C(1) << lane;
            access->start = LW_MIN(access->start, own->offset);
            access->end = LW_MAX(access->end, own->offset + own->bytes);
        }
        LW_EACH_LANE (lane, access->lanes)
            distances[lane] = (uint32_t)(places[lane].offset - access->start);
        announce(step->site, warp, access);
    }
}

static void list_parts(const lw_access_site *site, lw_warp *warp, const uint32_t **parts)
{
    for (uint32_t i = 0; site->opcode == LW_OP_STORE && i * site->part_bytes < site->bytes; i++)
        parts[i] = lw_slot(warp, site->parts[i]);
    for (uint32_t i = 0; site->opcode == LW_OP_ATOMIC && i * 4 < site->bytes; i++) {
        lw_value operand = site->decoded->sources[2 + i / 2];
        parts[i] = lw_slot(warp, i % 2 ? operand.high : operand.low);
    }
}

const lw_exec_step *lw_announce_access(const lw_exec_step *step, lw_warp *warp)
{
    const lw_access_site *site = step->site;
    const uint32_t *parts[LW_MOST_PARTS];
    uint32_t distances[LW_WIDEST_WAVE];
    uint64_t lanes = warp->lanes & site->lanes;
    list_parts(site, warp, parts);
    lw_coming_access access = {.warp = warp->index,
                               .insn = step->insn,
                               .op = site->op,
                               .opcode = site->opcode,
                               .bytes = site->bytes,
                               .lanes = lanes,
                               .distances = distances,
                               .parts = site->opcode == LW_OP_LOAD ? NULL : parts,
                               .part_bytes = site->opcode == LW_OP_ATOMIC ? 4 : site->part_bytes,
                               .skipped_words = site->skipped | site->unused};
    bool is_simple = lanes && lanes == warp->lanes && !(lanes >> LW_CHUNK_LANES) && !site->fill;
    if (!is_simple || !announce_together(step, warp, &access, distances))
        announce_apart(step, warp, &access, distances);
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
