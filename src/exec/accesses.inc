// The fast path for accesses whose lanes are all in the region that the site reached last.
// Anything else, and every fault, is left to lw_run_access. This file is part of steps.inc.

ALWAYS_INLINE uint32_t word_at(const uint8_t *place)
{
    uint32_t word = 0;
    memcpy(&word, place, sizeof word);
    return word;
}

ALWAYS_INLINE uint32_t narrow_at(const uint8_t *place, size_t bytes)
{
    uint16_t half = *place;
    if (bytes == 2)
        memcpy(&half, place, sizeof half);
    return half;
}

ALWAYS_INLINE void put_low_bytes(uint8_t *place, uint32_t word, size_t bytes)
{
    if (bytes == 4)
        memcpy(place, &word, 4);
    else if (bytes == 2)
        memcpy(place, &(uint16_t){(uint16_t)word}, 2);
    else
        *place = (uint8_t)word;
}

ALWAYS_INLINE void tally_run(lw_site_cache *cache, uint64_t offset)
{
    cache->offset = offset;
    cache->runs[offset % LW_SECTOR_BYTES]++;
    cache->phases |= 1U << offset % LW_SECTOR_BYTES;
}

NEVER_INLINE void touch_pages(lw_worker *worker, const lw_site_cache *cache, uint32_t bytes)
{
    uint64_t offset = cache->offset;
    if ((int64_t)cache->most - cache->least < LW_BUFFER_PAGE) {
        lw_touch_pages(worker, cache->region, offset + (uint64_t)cache->least,
                       offset + (uint64_t)cache->most + bytes);
        return;
    }
    LW_EACH_LANE (lane, cache->lanes) {
        uint64_t start = offset + (uint64_t)cache->pattern[lane];
        lw_touch_pages(worker, cache->region, start, start + bytes);
    }
}

// Checks and tallies the access. Returns false if it needs the general path.
ALWAYS_INLINE bool check_access(const lw_exec_step *s, lw_warp *w, lw_site_cache *cache,
                                bool has_followers)
{
    const lw_access_site *site = s->site;
    lw_region *region = cache->region;
    uint32_t lanes = (uint32_t)(w->lanes & site->lanes);
    if (!region || !lanes || (site->fill && lanes & ~lane_bits(lw_slot(w, site->fill))))
        return false;
    const uint32_t *low = lw_slot(w, s->a.low), *high = lw_slot(w, s->a.high);
    uint32_t first = lw_first_lane(lanes), base = low[first], base_high = high[first],
             moved[LW_CHUNK_LANES];
    EACH (lane)
        moved[lane] =
            ((low[lane] - base) ^ (uint32_t)cache->pattern[lane]) | (high[lane] ^ base_high);
    if (__builtin_expect(lanes != cache->lanes || any_set_in(moved, lanes), false)) {
        EACH (lane)
            moved[lane] = high[lane] ^ base_high;
        if (any_set_in(moved, lanes))
            return false;
        cache_pattern(w->worker, cache, site, low, lanes);
    }
    // With 64-bit addresses, no lane's low word may have wrapped past the first lane's. With 32-bit
    // ones, adding the displacement may wrap.
    uint64_t offset = site->wide ? ((uint64_t)base_high << 32 | base) +
                                       (uint64_t)site->displacement - region->address
                                 : base + (uint32_t)site->displacement;
    uint64_t start = offset + (uint64_t)cache->least,
             end = offset + (uint64_t)cache->most + site->bytes;
    if (has_followers) {
        start += (uint64_t)site->least_move;
        end += (uint64_t)site->most_move;
    }
    if (start > region->size || end > region->size || (!site->wide && end > LW_OUT_OF_BOUNDS) ||
        (offset | cache->bits) & (site->alignment - 1) ||
        (site->wide &&
         (((uint64_t)base + (uint64_t)cache->least) | ((uint64_t)base + (uint64_t)cache->most)) >>
             32))
        return false;
    region->used = LW_MAX(region->used, end);
    tally_run(cache, offset);
    return true;
}

// The same, but returns the first lane's place in the host's memory, or NULL.
ALWAYS_INLINE uint8_t *locate(const lw_exec_step *s, lw_warp *w, lw_site_cache *cache)
{
    if (!check_access(s, w, cache, false))
        return NULL;
    if (__builtin_expect(cache->region->pages && cache->region->used > cache->region->unpaged,
                         false))
        touch_pages(w->worker, cache, s->site->bytes);
    return cache->region->bytes + cache->offset;
}

static const lw_exec_step *run_count_access(const lw_exec_step *s, lw_warp *w)
{
    if (check_access(s, w, &w->caches[s->site_id], true))
        return s + 1;
    bool good = lw_run_access(s, w);
    for (uint32_t i = 0; good && i < s->site->followers.count; i++)
        good = run_count_access(&s->site->followers.items[i], w);
    return good ? s + 1 : NULL;
}

// In the functions that load, the lanes that are not active read the first lane's place.

ALWAYS_INLINE void gather_16_bytes(const lw_exec_step *s, lw_warp *w, const uint8_t *place,
                                   const lw_site_cache *cache)
{
    vector out[4][VECTORS];
    EACH_VECTOR (i) {
        vector rows[4];
        UNROLLED for (size_t k = 0; k < 4; k++) rows[k] =
            load_quads(place, cache->pattern + i * VECTOR_LANES + k);
        transpose_quads(rows);
        UNROLLED for (size_t k = 0; k < 4; k++) out[k][i] = rows[k];
    }
    UNROLLED for (size_t k = 0; k < 4; k++) write_masked(w, s->site->parts[k], out[k], s->mask);
}

// One vector of lanes reads its window, and no further, and each lane chooses its word.
ALWAYS_INLINE vector load_window(const uint8_t *place, lw_window window, vector distances)
{
    vector choices = (distances - (uint32_t)window.start) / 4;
    place += window.start;
#if defined __AVX512F__
    uint32_t wanted = UINT32_MAX >> (WINDOW_WORDS - window.words);
    return (vector)_mm512_permutex2var_epi32(
        _mm512_maskz_loadu_epi32((__mmask16)wanted, place), (simd)choices,
        _mm512_maskz_loadu_epi32((__mmask16)(wanted >> 16), place + sizeof(vector)));
#elif defined __AVX2__
    simd wanted = (simd)((vector){0, 1, 2, 3, 4, 5, 6, 7} < window.words);
    return (vector)_mm256_permutevar8x32_epi32(_mm256_maskload_epi32((const int *)place, wanted),
                                               (simd)choices);
#else
    for (size_t lane = 0; lane < VECTOR_LANES; lane++)
        choices[lane] = word_at(place + (size_t)choices[lane] * 4);
    return choices;
#endif
}

// Loads the word at `place` and at each lane's distance from it.
ALWAYS_INLINE void load_word(const lw_exec_step *s, lw_warp *w, uint32_t slot, const uint8_t *place,
                             const lw_site_cache *cache)
{
    vector out[VECTORS] = {{0}};
    if (WINDOW_WORDS && cache->shape == LW_IN_WINDOWS) {
        EACH_VECTOR (i)
            out[i] = load_window(place, cache->windows[i], vector_at(cache->pattern, i));
    } else if (cache->shape == LW_IN_QUADS) {
        EACH_VECTOR (i)
            out[i] = load_quads(place, cache->pattern + i * VECTOR_LANES);
    } else if (cache->shape == LW_ONE_ADDRESS) {
        EACH_VECTOR (i)
            out[i] = (vector){0} + word_at(place);
    } else if (__builtin_popcount(cache->lanes) <= 8) {
        LW_EACH_LANE (lane, cache->lanes)
            lw_slot(w, slot)[lane] = word_at(place + cache->pattern[lane]);
        return;
    } else {
        EACH_VECTOR (i)
            UNROLLED for (size_t lane = 0; lane < VECTOR_LANES; lane++) out[i][lane] =
                word_at(place + cache->pattern[i * VECTOR_LANES + lane]);
    }
    write_masked(w, slot, out, s->mask);
}

// Loads a part of one or two bytes.
ALWAYS_INLINE void load_narrow(const lw_exec_step *s, lw_warp *w, uint32_t slot,
                               const uint8_t *place, const lw_site_cache *cache, size_t bytes)
{
    uint32_t out[LW_CHUNK_LANES];
    if (cache->shape == LW_CONTIGUOUS && s->site->bytes == bytes)
        EACH (lane)
            out[lane] = narrow_at(place + (size_t)lane * bytes, bytes);
    else
        EACH (lane)
            out[lane] = narrow_at(place + cache->pattern[lane], bytes);
    write_masked(w, slot, out, s->mask);
}

NEVER_INLINE void load_parts(const lw_exec_step *s, lw_warp *w, const uint8_t *place,
                             const lw_site_cache *cache)
{
    const lw_access_site *site = s->site;
    if (site->part_bytes == 4 && site->bytes == 16 && cache->shape != LW_ONE_ADDRESS) {
        gather_16_bytes(s, w, place, cache);
    } else if (site->part_bytes == 4 && site->bytes == 8 && cache->shape == LW_CONTIGUOUS) {
        uint32_t out[2][LW_CHUNK_LANES];
        EACH (lane) {
            out[0][lane] = word_at(place + (size_t)lane * 8);
            out[1][lane] = word_at(place + (size_t)lane * 8 + 4);
        }
        write_masked(w, site->parts[0], out[0], s->mask);
        write_masked(w, site->parts[1], out[1], s->mask);
    } else {
        for (uint32_t at = 0, k = 0; at < site->bytes; at += site->part_bytes, k++) {
            if (site->part_bytes == 4)
                load_word(s, w, site->parts[k], place + at, cache);
            else if (site->part_bytes == 2)
                load_narrow(s, w, site->parts[k], place + at, cache, 2);
            else
                load_narrow(s, w, site->parts[k], place + at, cache, 1);
        }
    }
}

static const lw_exec_step *run_load(const lw_exec_step *s, lw_warp *w)
{
    const lw_access_site *site = s->site;
    lw_site_cache *cache = &w->caches[s->site_id];
    uint64_t last_offset = cache->offset;
    const uint8_t *place = locate(s, w, cache);
    if (!place)
        return lw_run_access(s, w);
    // A loop's next trip mostly moves as far again, which is too far for the processor to guess.
    __builtin_prefetch((const void *)((uintptr_t)place + 2 * (cache->offset - last_offset)));
    // The next block mostly goes on along the same row.
    if (site->wide) {
        __builtin_prefetch((const void *)((uintptr_t)place + LW_CHUNK_BYTES + 63));
        __builtin_prefetch((const void *)((uintptr_t)place + 2 * LW_CHUNK_BYTES - 1));
    }
    if (cache->shape == LW_SCATTERED && ++cache->repeats == 4 && site->part_bytes == 4)
        refine_shape(cache, site->bytes);
    if (site->bytes != 4 || site->part_bytes != 4)
        load_parts(s, w, place, cache);
    else if (cache->shape == LW_CONTIGUOUS)
        write_masked(w, site->parts[0], place, s->mask);
    else
        load_word(s, w, site->parts[0], place, cache);
    return s + 1;
}

// Stores an access of `count` parts, each of `bytes`. Where lanes share an address, the last wins.
ALWAYS_INLINE void store_parts(const lw_access_site *site, lw_warp *w, uint8_t *restrict place,
                               const lw_site_cache *cache, size_t count, size_t bytes)
{
    const uint32_t *values[4];
    UNROLLED for (size_t k = 0; k < count; k++) values[k] = lw_slot(w, site->parts[k]);
    if (cache->shape == LW_CONTIGUOUS)
        EACH (lane)
            UNROLLED for (size_t k = 0; k < count; k++)
                put_low_bytes(place + ((size_t)lane * count + k) * bytes, values[k][lane], bytes);
    else
        LW_EACH_LANE (lane, cache->lanes)
            UNROLLED for (size_t k = 0; k < count; k++)
                put_low_bytes(place + cache->pattern[lane] + k * bytes, values[k][lane], bytes);
}

static const lw_exec_step *run_store(const lw_exec_step *s, lw_warp *w)
{
    const lw_access_site *site = s->site;
    lw_site_cache *cache = &w->caches[s->site_id];
    uint8_t *place = locate(s, w, cache);
    if (!place)
        return lw_run_access(s, w);
    bool is_aligned_words = site->part_bytes == 4 && site->alignment == site->bytes;
    if (is_aligned_words && site->bytes == 4)
        store_parts(site, w, place, cache, 1, 4);
    else if (is_aligned_words && site->bytes == 8)
        store_parts(site, w, place, cache, 2, 4);
    else if (is_aligned_words && site->bytes == 16)
        store_parts(site, w, place, cache, 4, 4);
    else if (site->bytes == 1)
        store_parts(site, w, place, cache, 1, 1);
    else if (site->bytes == 2 && site->part_bytes == 2)
        store_parts(site, w, place, cache, 1, 2);
    else
        for (uint32_t at = 0, k = 0; at < site->bytes; at += site->part_bytes, k++)
            LW_EACH_LANE (lane, cache->lanes)
                put_low_bytes(place + cache->pattern[lane] + at, lw_slot(w, site->parts[k])[lane],
                              site->part_bytes);
    return s + 1;
}

static const lw_exec_step *run_atomic(const lw_exec_step *s, lw_warp *w)
{
    lw_site_cache *cache = &w->caches[s->site_id];
    uint8_t *place = locate(s, w, cache);
    if (!place)
        return lw_run_access(s, w);
    lw_patterned_atomic(s->site->decoded, w, place, cache);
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
    EACH (lane)
        differ |= ((low[lane] ^ base) | (handles[lane] ^ handle)) & mask[lane];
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
        cache->serial = ++w->worker->patterns;
    }
    tally_run(cache, offset);
    return s + 1;
}
