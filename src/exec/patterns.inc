// Describes how the lanes of an access lie relative to each other, and what that costs. A pattern
// that comes from data changes at every run, so neither has branches that depend on single lanes.
// This file is part of steps.inc.

enum {
    BANK_BITS = 5, // in a bank's number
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

// Whether each active lane has the address of the lane whose number differs by `bit`, if that one
// is active too.
ALWAYS_INLINE bool are_paired(const lw_access_pattern *pattern, const uint32_t *mask, int bit)
{
    const uint32_t *distances = (const uint32_t *)pattern->distances;
    uint32_t partners[LW_CHUNK_LANES], other[LW_CHUNK_LANES], other_mask[LW_CHUNK_LANES];
    EACH (lane)
        partners[lane] = (uint32_t)(lane ^ bit);
    permute_lanes(other, distances, partners);
    permute_lanes(other_mask, mask, partners);
    EACH (lane)
        other[lane] = (other[lane] ^ distances[lane]) & other_mask[lane] & mask[lane];
    return !any_set(other);
}

// Gives each lane the mask of those `lanes` that have its key, which is below LW_BANKS.
ALWAYS_INLINE void find_matches(uint32_t *restrict matches, const uint32_t *keys, uint32_t lanes)
{
    EACH (lane)
        matches[lane] = lanes;
    UNROLLED for (uint32_t bit = 0; bit < BANK_BITS; bit++)
    {
        uint32_t own[LW_CHUNK_LANES];
        EACH (lane)
            own[lane] = keys[lane] >> bit & 1;
        uint32_t ones = lane_bits(own);
        EACH (lane)
            matches[lane] &= ones ^ (own[lane] - 1);
    }
}

ALWAYS_INLINE uint32_t passes_with_any(uint32_t lanes, uint32_t pass_lanes)
{
    uint32_t count = 0;
    for (uint32_t first = 0; first < LW_CHUNK_LANES; first += pass_lanes)
        count += (lanes >> first & lw_low_bits(pass_lanes)) != 0;
    return count;
}

// The passes are those of lw_count_load_wavefronts. An aligned access that is wider than a word
// covers a run of banks that conflict alike, so each run counts as one bank.
static lw_cost count_wavefronts(const lw_access_pattern *pattern, uint32_t phase)
{
    uint32_t width = LW_MAX(pattern->bytes, LW_BANK_BYTES), shift = (uint32_t)__builtin_ctz(width),
             runs = LW_BANKS * LW_BANK_BYTES >> shift, mask[LW_CHUNK_LANES];
    expand_mask(mask, pattern->lanes);
    bool is_paired = width > LW_BANK_BYTES && pattern->may_pair &&
                     (are_paired(pattern, mask, 1) || are_paired(pattern, mask, 2));
    uint32_t pass_lanes = runs << is_paired, pass_shift = (uint32_t)__builtin_ctz(pass_lanes),
             first = lw_first_lane(pattern->lanes), units[LW_CHUNK_LANES], banks[LW_CHUNK_LANES],
             waiting[LW_CHUNK_LANES];
    // Lanes of different passes get different keys, so that they neither share nor conflict.
    EACH (lane) {
        uint32_t unit = (phase + (uint32_t)pattern->distances[lane]) >> shift,
                 pass = (mask[lane] ? (uint32_t)lane : first) >> pass_shift;
        units[lane] = unit << 2 | pass;
        banks[lane] = (unit & (runs - 1)) + pass * runs;
    }
    find_matches(waiting, banks, distinct_lanes(units, pattern->lanes));
    // In each wavefront, every bank serves one of the lanes that wait for it.
    lw_cost cost = {0, passes_with_any(pattern->lanes, pass_lanes)};
    for (uint32_t lanes = pattern->lanes; lanes;) {
        uint32_t is_left[LW_CHUNK_LANES];
        cost.needed += passes_with_any(lanes, pass_lanes);
        EACH (lane) {
            waiting[lane] &= waiting[lane] - 1;
            is_left[lane] = waiting[lane] != 0;
        }
        lanes &= lane_bits(is_left);
    }
    return cost;
}
