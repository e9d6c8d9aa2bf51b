// Finds how a warp's addresses are spread, for access_events.c. This file is part of steps.inc.

static uint32_t find_spread(const uint32_t *restrict low, const uint32_t *restrict mask,
                            uint32_t base, uint32_t *restrict distances, int32_t *lowest)
{
    int32_t least = 0, most = 0;
    EACH (lane) {
        int32_t distance = (int32_t)((low[lane] - base) & mask[lane]);
        least = LW_MIN(least, distance);
        most = LW_MAX(most, distance);
    }
    EACH (lane)
        distances[lane] = low[lane] - base - (uint32_t)least;
    *lowest = least;
    return (uint32_t)most - (uint32_t)least;
}
