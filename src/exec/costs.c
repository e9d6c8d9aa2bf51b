// Counts the sectors, bank wavefronts or replays of one request, from its lanes' addresses.

#include "exec/costs.h"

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
lw_cost lw_bank_cost(const lw_warp_access *access)
{
    const uint64_t *addresses = access->addresses, lanes = access->lanes;
    uint32_t width =
        access->bytes <= LW_WIDEST_ACCESS && are_aligned(addresses, lanes, access->bytes)
            ? access->bytes
            : LW_BANK_BYTES;
    lw_cost cost = {0};
    for (uint32_t first = 0; first < LW_WIDEST_WAVE && lanes >> first; first += LW_WARP_LANES) {
        const int64_t *half = (const int64_t *)addresses + first;
        uint32_t active = (uint32_t)(lanes >> first);
        lw_wavefronts wavefronts = access->may_pair ? lw_count_load_wavefronts(half, active, width)
                                                    : lw_count_wavefronts(half, active, width);
        cost.needed += wavefronts.needed * ((access->bytes + width - 1) / width);
        cost.ideal += wavefronts.ideal * ((access->bytes + width - 1) / width);
    }
    return cost;
}

lw_cost lw_access_cost(const lw_warp_access *access)
{
    const uint64_t *addresses = access->addresses, lanes = access->lanes;
    switch (access->space) {
    case LW_SPACE_GLOBAL:
        return global_cost(access->bytes, addresses, lanes);
    case LW_SPACE_PRIVATE:
        return local_cost(access->bytes, addresses, lanes);
    case LW_SPACE_SHARED:
        return lw_bank_cost(access);
    case LW_SPACE_CONSTANT:
        return (lw_cost){distinct_units(addresses, lanes, 0) - 1, 0};
    default:
        return (lw_cost){0};
    }
}

static uint32_t sectors_for(uint32_t bytes)
{
    return (bytes + LW_SECTOR_BYTES - 1) / LW_SECTOR_BYTES;
}

// All the lanes of a private pattern have one offset, which is a whole number of words.
static lw_cost local_pattern_cost(const lw_access_pattern *pattern)
{
    uint32_t sectors = 0;
    for (uint32_t rest = pattern->lanes; rest; rest >>= 8)
        sectors += (rest & 0xff) != 0;
    return (lw_cost){sectors * (pattern->bytes / 4),
                     sectors_for((uint32_t)__builtin_popcount(pattern->lanes) * pattern->bytes)};
}

lw_warp_access lw_access_of_pattern(const lw_access_pattern *pattern, uint64_t address,
                                    uint64_t addresses[LW_WARP_LANES])
{
    for (int lane = 0; lane < LW_WARP_LANES; lane++)
        addresses[lane] = address + (uint64_t)pattern->distances[lane];
    return (lw_warp_access){.insn = pattern->insn,
                            .opcode = pattern->opcode,
                            .space = pattern->space,
                            .bytes = pattern->bytes,
                            .may_pair = pattern->may_pair,
                            .lanes = pattern->lanes,
                            .addresses = addresses};
}

// This is not inlined, so that the common cases need no array on the stack.
__attribute__((noinline)) static lw_cost general_pattern_cost(const lw_access_pattern *pattern,
                                                              uint32_t phase)
{
    // Moving all the lanes by whole sectors changes no cost, so any base serves that keeps their
    // addresses positive.
    uint64_t addresses[LW_WARP_LANES];
    lw_warp_access access = lw_access_of_pattern(pattern, (UINT64_C(1) << 32) + phase, addresses);
    return lw_access_cost(&access);
}

lw_cost lw_pattern_cost(const lw_access_pattern *pattern, uint32_t phase)
{
    if (pattern->space == LW_SPACE_GLOBAL && pattern->is_aligned)
        return pattern->steps->count_sectors(pattern, phase);
    if (pattern->space == LW_SPACE_SHARED && pattern->is_aligned &&
        pattern->bytes <= LW_WIDEST_ACCESS)
        return pattern->steps->count_wavefronts(pattern, phase);
    if (pattern->space == LW_SPACE_PRIVATE)
        return local_pattern_cost(pattern);
    return general_pattern_cost(pattern, phase);
}
