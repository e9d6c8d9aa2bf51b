// The fast path for loads and stores whose lanes are all in the region that the site reached last.
// Anything else, and every fault, is left to lw_run_access. This file is part of steps.inc.

ALWAYS_INLINE uint32_t word_at(const uint8_t *place)
{
    uint32_t word = 0;
    memcpy(&word, place, sizeof word);
    return word;
}

NEVER_INLINE void cache_pattern(lw_site_cache *restrict cache, const lw_access_site *site,
                                const uint32_t *restrict low, const uint32_t *restrict mask,
                                uint32_t lanes)
{
    uint32_t base = low[lw_first_lane(lanes)], bits = 0, gaps[LW_CHUNK_LANES];
    int32_t least = 0, most = 0;
    EACH(lane)
    {
        uint32_t distance = (low[lane] - base) & mask[lane];
        cache->pattern[lane] = distance;
        least = LW_MIN(least, (int32_t)distance);
        most = LW_MAX(most, (int32_t)distance);
        bits |= distance;
        gaps[lane] = distance ^ (uint32_t)lane * 4;
    }
    cache->lanes = lanes;
    cache->bits = bits;
    cache->least = least;
    cache->most = most;
    if (!bits)
        cache->shape = LW_ONE_ADDRESS;
    else if (lanes == UINT32_MAX && site->bytes == 4 && !any_set(gaps))
        cache->shape = LW_CONTIGUOUS;
    else
        cache->shape = LW_SCATTERED;
    cache->repeats = 0;
}

// How many different keys the lanes hold.
ALWAYS_INLINE uint32_t count_distinct(const uint32_t *keys, uint32_t lanes)
{
    uint32_t count = 0;
    LW_EACH_LANE (own, lanes) {
        _Alignas(32) uint32_t same[LW_CHUNK_LANES];
        EACH(lane) same[lane] = keys[lane] == keys[own] ? UINT32_MAX : 0;
        count += lw_first_lane(lane_bits(same) & lanes) == own;
    }
    return count;
}

static lw_cost count_sectors(const lw_access_pattern *pattern, uint32_t phase)
{
    uint32_t sectors[LW_CHUNK_LANES],
        bytes = (uint32_t)__builtin_popcount(pattern->lanes) * pattern->bytes;
    EACH(lane) sectors[lane] = (phase + pattern->distances[lane]) / LW_SECTOR_BYTES;
    // If one sector would hold all the lanes' bytes, it does not matter how many share an address.
    if (bytes > LW_SECTOR_BYTES)
        bytes = count_distinct(pattern->distances, pattern->lanes) * pattern->bytes;
    return (lw_cost){count_distinct(sectors, pattern->lanes),
                     (bytes + LW_SECTOR_BYTES - 1) / LW_SECTOR_BYTES};
}

ALWAYS_INLINE void tally_run(lw_site_cache *cache, uint64_t offset)
{
    cache->runs[offset % LW_SECTOR_BYTES]++;
    cache->phases |= 1U << offset % LW_SECTOR_BYTES;
}

// Checks and tallies the access, and returns the first lane's place in the host's memory. Returns
// NULL if the access needs the general path.
ALWAYS_INLINE uint8_t *locate(const lw_exec_step *s, lw_warp *w, lw_site_cache *cache)
{
    const lw_access_site *site = s->site;
    lw_region *region = cache->region;
    const uint32_t *low = lw_slot(w, s->a.low), *high = lw_slot(w, s->a.high),
                   *mask = lw_slot(w, LW_SLOT_LANES);
    uint32_t lanes = (uint32_t)w->lanes, first = lw_first_lane(lanes), base = low[first],
             base_high = high[first], moved[LW_CHUNK_LANES];
    if (!region)
        return NULL;
    EACH(lane)
    moved[lane] =
        (((low[lane] - base) ^ cache->pattern[lane]) | (high[lane] ^ base_high)) & mask[lane];
    if (__builtin_expect(lanes != cache->lanes || any_set(moved), false)) {
        EACH(lane) moved[lane] = (high[lane] ^ base_high) & mask[lane];
        if (any_set(moved))
            return NULL;
        lw_flush_pattern(w->worker, site, cache);
        cache_pattern(cache, site, low, mask, lanes);
    }
    // With 64-bit addresses, no lane's low word may have wrapped past the first lane's. With 32-bit
    // ones, adding the displacement may wrap.
    uint64_t offset = site->wide ? ((uint64_t)base_high << 32 | base) +
                                       (uint64_t)site->displacement - region->address
                                 : base + (uint32_t)site->displacement;
    uint64_t start = offset + (uint64_t)cache->least,
             end = offset + (uint64_t)cache->most + site->bytes;
    if (start > region->size || end > region->size || (!site->wide && end > LW_OUT_OF_BOUNDS) ||
        (offset | cache->bits) & (site->alignment - 1) ||
        (site->wide &&
         (((uint64_t)base + (uint64_t)cache->least) | ((uint64_t)base + (uint64_t)cache->most)) >>
             32))
        return NULL;
    region->used = LW_MAX(region->used, end);
    tally_run(cache, offset);
    return region->bytes + offset;
}

// Loads 16 bytes in each lane. Lanes that are not active read the first lane's place.
ALWAYS_INLINE void gather_16_bytes(const lw_exec_step *s, lw_warp *w, const uint8_t *place,
                                   const lw_site_cache *cache)
{
    _Alignas(32) uint32_t out[4][LW_CHUNK_LANES];
#ifdef __AVX2__
    for (int i = 0; i < LW_CHUNK_LANES; i += 8) {
        __m256 rows[4];
        for (int k = 0; k < 4; k++)
            rows[k] =
                _mm256_loadu2_m128((const float *)(place + (int32_t)cache->pattern[i + 4 + k]),
                                   (const float *)(place + (int32_t)cache->pattern[i + k]));
        __m256 a = _mm256_unpacklo_ps(rows[0], rows[1]), b = _mm256_unpacklo_ps(rows[2], rows[3]),
               c = _mm256_unpackhi_ps(rows[0], rows[1]), d = _mm256_unpackhi_ps(rows[2], rows[3]);
        _mm256_store_ps((float *)(out[0] + i), _mm256_shuffle_ps(a, b, 0x44));
        _mm256_store_ps((float *)(out[1] + i), _mm256_shuffle_ps(a, b, 0xee));
        _mm256_store_ps((float *)(out[2] + i), _mm256_shuffle_ps(c, d, 0x44));
        _mm256_store_ps((float *)(out[3] + i), _mm256_shuffle_ps(c, d, 0xee));
    }
#else
    EACH(lane)
    for (size_t k = 0; k < 4; k++)
        out[k][lane] = word_at(place + (int32_t)cache->pattern[lane] + 4 * k);
#endif
    for (int k = 0; k < 4; k++)
        write_masked(w, s->site->parts[k], out[k], s->mask);
}

#ifdef __AVX2__
// Looking for clusters pays only for a pattern that lasts. The rows of a tile make most of those.
NEVER_INLINE void find_clusters(lw_site_cache *cache)
{
    for (int i = 0; i < LW_CHUNK_LANES / 8; i++) {
        cache->starts[i] = cache->ends[i] = (int32_t)cache->pattern[8 * i];
        for (int lane = 8 * i; lane < 8 * i + 8; lane++) {
            cache->starts[i] = LW_MIN(cache->starts[i], (int32_t)cache->pattern[lane]);
            cache->ends[i] = LW_MAX(cache->ends[i], (int32_t)cache->pattern[lane]);
        }
        if ((uint32_t)cache->ends[i] - (uint32_t)cache->starts[i] >= 32)
            return;
    }
    cache->shape = LW_CLUSTERED;
}

ALWAYS_INLINE void gather_clusters(uint32_t *out, const uint8_t *place, const lw_site_cache *cache)
{
    EACH_VECTOR(i)
    {
        __m256i start = _mm256_set1_epi32(cache->starts[i]),
                own = _mm256_loadu_si256((const __m256i *)cache->pattern + i),
                wanted =
                    _mm256_cmpgt_epi32(_mm256_sub_epi32(_mm256_set1_epi32(cache->ends[i]), start),
                                       _mm256_setr_epi32(-4, 0, 4, 8, 12, 16, 20, 24)),
                words = _mm256_maskload_epi32((const int *)(place + cache->starts[i]), wanted);
        _mm256_storeu_si256(
            (__m256i *)out + i,
            _mm256_permutevar8x32_epi32(words, _mm256_srli_epi32(_mm256_sub_epi32(own, start), 2)));
    }
}
#endif

static const lw_exec_step *run_load(const lw_exec_step *s, lw_warp *w)
{
    const lw_access_site *site = s->site;
    lw_site_cache *cache = &w->caches[s->site_id];
    const uint8_t *place = locate(s, w, cache);
    if (!place)
        return lw_run_access(s, w);
    uint32_t out[LW_CHUNK_LANES];
#ifdef __AVX2__
    if (cache->shape == LW_CLUSTERED) {
        gather_clusters(out, place, cache);
        write_masked(w, site->parts[0], out, s->mask);
        return s + 1;
    }
    if (cache->shape == LW_SCATTERED && ++cache->repeats == 4 && site->bytes == 4 &&
        site->part_bytes == 4)
        find_clusters(cache);
#endif
    if (cache->shape == LW_CONTIGUOUS && site->part_bytes == 4) {
        write_masked(w, site->parts[0], place, s->mask);
    } else if (site->part_bytes < 4) {
        for (uint32_t at = 0; at < site->bytes; at += site->part_bytes) {
            EACH(lane)
            {
                const uint8_t *own = place + (int32_t)cache->pattern[lane] + at;
                out[lane] = site->part_bytes == 1 ? *own : (uint32_t)(*own | own[1] << 8);
            }
            write_masked(w, site->parts[at / site->part_bytes], out, s->mask);
        }
    } else if (site->bytes == 4 && __builtin_popcount(cache->lanes) <= 8) {
        LW_EACH_LANE (lane, cache->lanes)
            lw_slot(w, site->parts[0])[lane] = word_at(place + (int32_t)cache->pattern[lane]);
    } else if (cache->shape == LW_ONE_ADDRESS) {
        for (uint32_t at = 0; at < site->bytes; at += 4) {
            uint32_t word = word_at(place + at);
            EACH(lane) out[lane] = word;
            write_masked(w, site->parts[at / 4], out, s->mask);
        }
    } else if (site->bytes == 16) {
        gather_16_bytes(s, w, place, cache);
    } else {
        for (uint32_t at = 0; at < site->bytes; at += 4) {
            EACH(lane) out[lane] = word_at(place + (int32_t)cache->pattern[lane] + at);
            write_masked(w, site->parts[at / 4], out, s->mask);
        }
    }
    return s + 1;
}

static const lw_exec_step *run_store(const lw_exec_step *s, lw_warp *w)
{
    const lw_access_site *site = s->site;
    lw_site_cache *cache = &w->caches[s->site_id];
    uint8_t *place = locate(s, w, cache);
    if (!place)
        return lw_run_access(s, w);
    if (cache->shape == LW_CONTIGUOUS && site->part_bytes == 4) {
        memcpy(place, lw_slot(w, site->parts[0]), LW_CHUNK_BYTES);
        return s + 1;
    }
    for (uint32_t at = 0, k = 0; at < site->bytes; at += site->part_bytes) {
        const uint32_t *values = lw_slot(w, site->parts[k++]);
        if (site->part_bytes == 4)
            LW_EACH_LANE (lane, w->lanes)
                memcpy(place + (int32_t)cache->pattern[lane] + at, values + lane, 4);
        else
            LW_EACH_LANE (lane, w->lanes)
                memcpy(place + (int32_t)cache->pattern[lane] + at, values + lane, site->part_bytes);
    }
    return s + 1;
}

// Private memory is interleaved by word, as local memory is on the hardware, so lanes that share an
// offset move a whole slot.
static const lw_exec_step *run_private_access(const lw_exec_step *s, lw_warp *w)
{
    const lw_access_site *site = s->site;
    const uint32_t *low = lw_slot(w, s->a.low), *handles = lw_slot(w, site->handle),
                   *mask = lw_slot(w, LW_SLOT_LANES);
    uint32_t first = lw_first_lane(w->lanes), base = low[first], handle = handles[first],
             differ = 0, offset = base + (uint32_t)site->displacement;
    EACH(lane) differ |= ((low[lane] ^ base) | (handles[lane] ^ handle)) & mask[lane];
    const lw_region *region = site->region == LW_BY_HANDLE ? lw_region_of(w->worker, handle)
                                                           : &w->worker->regions[site->region];
    if (differ || !region || region->space != LW_SPACE_PRIVATE ||
        offset & (LW_MAX(site->alignment, 4) - 1) || (uint64_t)offset + site->bytes > region->size)
        return lw_run_access(s, w);
    uint32_t words = site->bytes / 4;
    for (uint32_t k = 0; k < words; k++) {
        uint32_t slot = region->start + (offset / 4 + k) * LW_CHUNK_BYTES;
        write_masked(w, site->opcode == LW_OP_LOAD ? site->parts[k] : slot,
                     lw_slot(w, site->opcode == LW_OP_LOAD ? slot : site->parts[k]), LW_SLOT_LANES);
    }
    lw_site_cache *cache = &w->caches[s->site_id];
    if (cache->lanes != (uint32_t)w->lanes) {
        lw_flush_pattern(w->worker, site, cache);
        cache->lanes = (uint32_t)w->lanes;
        cache->space = LW_SPACE_PRIVATE;
    }
    tally_run(cache, 0); // the offset has no bearing on interleaved memory
    return s + 1;
}
