// Models a cache of sectored lines: eight ways, a hashed index and LRU replacement.

#include "timing/model.h"

enum {
    WAYS = 8
};

lw_line_cache lw_line_cache_new(lw_arena *arena, double bytes)
{
    uint32_t sets = (uint32_t)LW_MAX(bytes / LW_LINE_BYTES / WAYS, 1);
    return (lw_line_cache){LW_NEW(arena, lw_cached_line, (size_t)sets * WAYS), sets, 0};
}

lw_cached_line *lw_line_cache_find(lw_line_cache *cache, uint64_t line, bool allocates)
{
    // Fibonacci hashing spreads consecutive lines evenly over the sets, so an array that fits the
    // cache stays in it.
    uint64_t set = (line * UINT64_C(0x9e3779b97f4a7c15) >> 32) * cache->sets >> 32;
    lw_cached_line *ways = cache->lines + set * WAYS, *found = NULL, *oldest = ways;
    // Which way hits cannot be predicted, so all of them are compared.
#pragma GCC unroll 8
    for (lw_cached_line *way = ways; way < ways + WAYS; way++)
        found = way->tag == line + 1 ? way : found;
    if (found)
        found->last_use = ++cache->clock;
    if (found || !allocates)
        return found;
    for (lw_cached_line *way = ways; way < ways + WAYS; way++)
        oldest = way->last_use < oldest->last_use ? way : oldest;
    *oldest = (lw_cached_line){.tag = line + 1, .last_use = ++cache->clock};
    return oldest;
}
