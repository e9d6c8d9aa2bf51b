// What one request costs, from its lanes' addresses.

#include "exec/machine.h"

// Counts different keys, of which there are at most 256. Lanes mostly come in order.
static uint32_t count_distinct(const uint64_t *keys, uint32_t count)
{
    enum {
        BUCKETS = 512
    };
    uint32_t distinct = count > 0, ordered = 1;
    for (uint32_t i = 1; i < count; i++) {
        distinct += keys[i] != keys[i - 1];
        ordered &= keys[i] >= keys[i - 1];
    }
    if (ordered)
        return distinct;
    uint64_t taken[BUCKETS / 64] = {0}, held[BUCKETS];
    distinct = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t at = keys[i] * UINT64_C(0x9e3779b97f4a7c15) >> 55;
        while (taken[at / 64] >> at % 64 & 1 && held[at] != keys[i])
            at = (at + 1) % BUCKETS;
        distinct += !(taken[at / 64] >> at % 64 & 1);
        taken[at / 64] |= UINT64_C(1) << at % 64;
        held[at] = keys[i];
    }
    return distinct;
}

static bool are_aligned(const uint64_t *addresses, uint64_t lanes, uint32_t bytes)
{
    uint64_t bits = bytes;
    LW_EACH_LANE (lane, lanes)
        bits |= addresses[lane];
    return !(bits & (bytes - 1));
}

static uint32_t distinct_units(const uint64_t *addresses, uint64_t lanes, uint32_t shift)
{
    uint64_t keys[LW_WIDEST_WAVE];
    keys[0] = 0;
    uint32_t count = 0;
    LW_EACH_LANE (lane, lanes)
        keys[count++] = addresses[lane] >> shift;
    return count_distinct(keys, count);
}

static lw_cost global_cost(uint32_t bytes, const uint64_t *addresses, uint64_t lanes)
{
    if (are_aligned(addresses, lanes, bytes))
        return (lw_cost){distinct_units(addresses, lanes, (uint32_t)__builtin_ctz(LW_SECTOR_BYTES)),
                         (distinct_units(addresses, lanes, 0) * bytes + LW_SECTOR_BYTES - 1) /
                             LW_SECTOR_BYTES};
    lw_extent extents[LW_WIDEST_WAVE];
    size_t count = 0;
    LW_EACH_LANE (lane, lanes)
        extents[count++] = (lw_extent){(int64_t)addresses[lane], bytes};
    lw_sectors sectors = lw_count_sectors(extents, count);
    return (lw_cost){sectors.touched, sectors.ideal};
}

// Each word of a warp's local memory is a line, in which eight lanes share a sector.
static lw_cost local_cost(uint32_t bytes, const uint64_t *addresses, uint64_t lanes)
{
    uint64_t keys[LW_WIDEST_WAVE];
    uint32_t count = 0;
    keys[0] = 0;
    LW_EACH_LANE (lane, lanes)
        keys[count++] = (addresses[lane] / 4 * LW_WIDEST_WAVE + lane) / 8;
    return (lw_cost){count_distinct(keys, count) * ((bytes + 3) / 4),
                     (count * LW_MAX(bytes, 4) + LW_SECTOR_BYTES - 1) / LW_SECTOR_BYTES};
}

// The banks serve 32 lanes at a time. An access that is not aligned to its size goes word by word.
static lw_cost shared_cost(const lw_access_site *site, const uint64_t *addresses, uint64_t lanes)
{
    uint32_t width = site->bytes <= LW_WIDEST_ACCESS && are_aligned(addresses, lanes, site->bytes)
                         ? site->bytes
                         : LW_BANK_BYTES;
    lw_cost cost = {0};
    for (uint32_t first = 0; first < LW_WIDEST_WAVE && lanes >> first; first += LW_WARP_LANES) {
        const int64_t *half = (const int64_t *)addresses + first;
        uint32_t active = (uint32_t)(lanes >> first);
        lw_wavefronts wavefronts = site->pairs ? lw_count_load_wavefronts(half, active, width)
                                               : lw_count_wavefronts(half, active, width);
        cost.needed += wavefronts.needed * ((site->bytes + width - 1) / width);
        cost.ideal += wavefronts.ideal * ((site->bytes + width - 1) / width);
    }
    return cost;
}

lw_cost lw_cost_of(const lw_access_site *site, lw_space space, const uint64_t *addresses,
                   uint64_t lanes)
{
    switch (space) {
    case LW_SPACE_GLOBAL:
        return global_cost(site->bytes, addresses, lanes);
    case LW_SPACE_PRIVATE:
        return local_cost(site->bytes, addresses, lanes);
    case LW_SPACE_SHARED:
        return shared_cost(site, addresses, lanes);
    case LW_SPACE_CONSTANT:
        return (lw_cost){distinct_units(addresses, lanes, 0) - 1, 0};
    default:
        return (lw_cost){0};
    }
}

// Where there are fewer than three counters, the cost or the ideal is 0. A shader's private memory
// is not counted, since only its driver knows what stays in registers.
uint64_t *lw_counters_of(lw_worker *worker, uint32_t insn, lw_opcode opcode, lw_space space)
{
    uint64_t *counts = worker->counts[insn].of;
    switch (space) {
    case LW_SPACE_GLOBAL:
        return counts + (opcode == LW_OP_LOAD    ? LW_COUNT_GLOBAL_LOADS
                         : opcode == LW_OP_STORE ? LW_COUNT_GLOBAL_STORES
                                                 : LW_COUNT_GLOBAL_ATOMICS);
    case LW_SPACE_SHARED:
        return counts +
               (opcode == LW_OP_ATOMIC ? LW_COUNT_SHARED_ATOMICS : LW_COUNT_SHARED_REQUESTS);
    case LW_SPACE_CONSTANT:
        return counts + LW_COUNT_CONSTANT_LOADS;
    case LW_SPACE_DESCRIPTOR:
        return counts + LW_COUNT_IMAGE_REQUESTS;
    default:
        return !worker->program->machine
                   ? worker->spare_counters
                   : counts + (opcode == LW_OP_LOAD ? LW_COUNT_LOCAL_LOADS : LW_COUNT_LOCAL_STORES);
    }
}
