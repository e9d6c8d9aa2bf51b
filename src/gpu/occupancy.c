// The limits are from the table of compute capabilities in the CUDA Programming Guide, and the
// granules from cuda_occupancy.h, against which tests/test_occupancy.py sweeps this arithmetic.

#include "gpu/occupancy.h"

#include "gpu/memory.h"

enum {
    PARTITIONS = 4, // of an SM, each with its own registers
    PARTITION_REGISTERS = 16384,
    REGISTER_GRANULE = 256, // for a warp
    MOST_REGISTERS = 255,
};

static const lw_architecture architectures[] = {
    {75, 32, 16, 64, 0},    {80, 64, 32, 164, 0},   {86, 48, 16, 100, 0},   {87, 48, 16, 164, 0},
    {88, 48, 16, 100, 0},   {89, 48, 24, 100, 0},   {90, 64, 32, 228, 64},  {100, 64, 32, 228, 64},
    {101, 48, 24, 228, 24}, {103, 64, 32, 228, 64}, {107, 32, 16, 228, 16}, {110, 48, 24, 228, 24},
    {120, 48, 24, 100, 24}, {121, 48, 24, 100, 24},
};

const lw_architecture *lw_architecture_of(uint32_t number)
{
    for (size_t i = 0; i < LW_COUNT(architectures); i++)
        if (architectures[i].number == number)
            return &architectures[i];
    return NULL;
}

static uint64_t round_up(uint64_t value, uint64_t granule)
{
    return (value + granule - 1) / granule * granule;
}

static uint32_t fitting(uint64_t room, uint64_t size)
{
    return size ? (uint32_t)(room / size) : UINT32_MAX;
}

uint32_t lw_reserved_shared(const lw_architecture *a)
{
    return a->number >= 80 ? 1024 : 0;
}

static uint32_t shared_granule(const lw_architecture *a)
{
    return a->number >= 80 ? 128 : 256;
}

lw_occupancy lw_occupancy_of(const lw_architecture *a, lw_demand demand)
{
    uint32_t warps = LW_MAX((uint32_t)round_up(demand.threads, LW_WARP_LANES) / LW_WARP_LANES, 1);
    uint64_t registers =
                 round_up((uint64_t)LW_MAX(demand.registers, 1) * LW_WARP_LANES, REGISTER_GRANULE),
             shared = round_up((uint64_t)demand.shared + lw_reserved_shared(a), shared_granule(a));
    lw_occupancy o = {
        .limits = {
            [LW_LIMIT_WARPS] = demand.threads > LW_LARGEST_BLOCK ? 0 : a->warps / warps,
            [LW_LIMIT_BLOCKS] = a->blocks,
            [LW_LIMIT_REGISTERS] = fitting(PARTITION_REGISTERS, registers) * PARTITIONS / warps,
            [LW_LIMIT_SHARED] = fitting((uint64_t)a->shared_kib * 1024, shared),
            [LW_LIMIT_BARRIERS] = fitting(a->barriers, a->barriers ? demand.barriers : 0),
        }};
    for (lw_limiter i = LW_LIMIT_WARPS; i < LW_LIMIT_COUNT; i++)
        if (o.limits[i] < o.limits[o.limiter])
            o.limiter = i;
    o.blocks = o.limits[o.limiter];
    o.warps = o.blocks * warps;
    return o;
}

// The most shared memory that each of so many blocks can have.
static uint32_t shared_for(const lw_architecture *a, uint32_t blocks)
{
    return a->shared_kib * 1024 / blocks / shared_granule(a) * shared_granule(a) -
           lw_reserved_shared(a);
}

lw_cliff lw_cliff_above(const lw_architecture *a, lw_demand demand)
{
    uint32_t blocks = lw_occupancy_of(a, demand).blocks + 1;
    demand.shared = LW_MIN(demand.shared, shared_for(a, blocks));
    demand.registers = LW_MIN(demand.registers, MOST_REGISTERS);
    while (demand.registers > 1 && lw_occupancy_of(a, demand).limits[LW_LIMIT_REGISTERS] < blocks)
        demand.registers--;
    lw_occupancy after = lw_occupancy_of(a, demand);
    return (lw_cliff){after.blocks >= blocks, demand, after.warps};
}

lw_cliff lw_cliff_below(const lw_architecture *a, lw_demand demand)
{
    lw_occupancy now = lw_occupancy_of(a, demand);
    if (!now.blocks)
        return (lw_cliff){0};
    lw_demand more = demand;
    while (more.registers < MOST_REGISTERS && lw_occupancy_of(a, more).blocks == now.blocks)
        more.registers++;
    if (now.limits[LW_LIMIT_SHARED] == now.blocks ||
        lw_occupancy_of(a, more).blocks == now.blocks) {
        more = demand;
        more.shared = shared_for(a, now.blocks) + 1;
    }
    return (lw_cliff){true, more, lw_occupancy_of(a, more).warps};
}
