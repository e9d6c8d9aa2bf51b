// Describes how the lanes of an access lie relative to each other, and what that costs. A pattern
// that comes from data changes at every run, so neither has branches that depend on single lanes.
// This file is part of steps.inc.

enum {
#ifdef __AVX512F__
    WINDOW_WORDS = 32, // the most words among which one instruction lets each lane choose
#elif defined __AVX2__
    WINDOW_WORDS = 8,
#else
    WINDOW_WORDS = 0,
#endif
};

NEVER_INLINE void cache_pattern(lw_worker *worker, lw_site_cache *restrict cache,
                                const lw_access_site *site, const uint32_t *restrict low,
                                uint32_t lanes)
{
    uint32_t base = low[lw_first_lane(lanes)], bytes = site->bytes, bits = 0, mask[LW_CHUNK_LANES],
             gaps[LW_CHUNK_LANES];
    int32_t least = 0, most = 0;
    lw_flush_pattern(worker, site, cache);
    expand_mask(mask, lanes);
    EACH (lane) {
        uint32_t distance = (low[lane] - base) & mask[lane];
        cache->pattern[lane] = (int32_t)distance;
        least = LW_MIN(least, (int32_t)distance);
        most = LW_MAX(most, (int32_t)distance);
        bits |= distance;
        gaps[lane] = distance ^ (uint32_t)lane * bytes;
    }
    cache->serial = ++worker->patterns;
    cache->lanes = lanes;
    cache->bits = bits;
    cache->least = least;
    cache->most = most;
    cache->repeats = 0;
    cache->shape = any_set(gaps) ? LW_SCATTERED : LW_CONTIGUOUS;
    cache->shape = bits ? cache->shape : LW_ONE_ADDRESS;
}

// Looks for a quicker way to load a scattered pattern of whole words, which pays only for one that
// lasts. The rows of a tile make most of those.
NEVER_INLINE void refine_shape(lw_site_cache *cache, uint32_t bytes)
{
    const int32_t *pattern = cache->pattern;
    bool in_quads = bytes == 4, in_windows = bytes <= 8 && cache->bits % 4 == 0;
    EACH (lane)
        in_quads &= (int64_t)pattern[lane] - pattern[lane - lane % 4] == (int64_t)lane % 4 * 4;
    for (size_t i = 0; WINDOW_WORDS && i < VECTORS; i++) {
        int32_t start = INT32_MAX, last = INT32_MIN;
        for (size_t lane = i * VECTOR_LANES; lane < (i + 1) * VECTOR_LANES; lane++) {
            start = LW_MIN(start, pattern[lane]);
            last = LW_MAX(last, pattern[lane]);
        }
        cache->windows[i] = (lw_window){start, ((uint32_t)last - (uint32_t)start) / 4 + 1};
        in_windows &= cache->windows[i].words <= WINDOW_WORDS;
    }
    if (WINDOW_WORDS && in_windows)
        cache->shape = LW_IN_WINDOWS;
    else if (in_quads)
        cache->shape = LW_IN_QUADS;
}

static lw_cost count_sectors(const lw_access_pattern *pattern, uint32_t phase)
{
    const uint32_t *distances = (const uint32_t *)pattern->distances;
    uint32_t keys[LW_CHUNK_LANES], addresses = (uint32_t)__builtin_popcount(pattern->lanes);
    EACH (lane)
        keys[lane] = (phase + distances[lane]) / LW_SECTOR_BYTES;
    uint32_t sectors = (uint32_t)__builtin_popcount(distinct_lanes(keys, pattern->lanes));
    // If one sector would hold all the lanes' bytes, it does not matter how many share an address.
    if (sectors < addresses && addresses * pattern->bytes > LW_SECTOR_BYTES)
        addresses = (uint32_t)__builtin_popcount(distinct_lanes(distances, pattern->lanes));
    return (lw_cost){sectors, (addresses * pattern->bytes + LW_SECTOR_BYTES - 1) / LW_SECTOR_BYTES};
}

static lw_cost count_wavefronts(const lw_access_pattern *pattern, uint32_t phase)
{
    uint32_t words[LW_CHUNK_LANES], banks[LW_CHUNK_LANES], ways = 1;
    EACH (lane) {
        words[lane] = (phase + (uint32_t)pattern->distances[lane]) / LW_BANK_BYTES;
        banks[lane] = words[lane] % LW_BANKS;
    }
    // The first word in each bank goes in the first wavefront.
    uint32_t later = distinct_lanes(words, pattern->lanes) & ~distinct_lanes(banks, pattern->lanes);
    uint8_t queued[LW_BANKS] = {0};
    LW_EACH_LANE (lane, later) {
        uint32_t wavefront = 1U + ++queued[banks[lane]];
        ways = LW_MAX(ways, wavefront);
    }
    return (lw_cost){ways, 1};
}
