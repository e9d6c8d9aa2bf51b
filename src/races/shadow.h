// Shadow memory: for each granule of a region, its last write and two of its reads.
//
// A page's granule is the size of the smallest access that has reached it, from 16 bytes down to 1.
// Each of the three planes is allocated when a page first needs it.
#ifndef LW_RACES_SHADOW_H
#define LW_RACES_SHADOW_H

#include "base/arena.h"

enum {
    LW_PAGE_BITS = 10,
    LW_PAGE_BYTES = 1 << LW_PAGE_BITS,
    LW_WIDEST_GRANULE = 16,
    LW_PAGES_PER_TABLE = 64,
    LW_AGENT_BITS = 11,
    LW_SITE_BITS = 18,
};

/// One access. A time of 0 means that there was none.
typedef struct lw_cell {
    uint32_t time;
    uint32_t agent : LW_AGENT_BITS; // a thread of the block that ran at that time, or its copies
    uint32_t site : LW_SITE_BITS;
    uint32_t in_flight : 1; // it is asynchronous, and its group has not been waited for
    uint32_t repeated : 1;  // it stored the value that an unordered store had put there
    uint32_t observed : 1;  // it is a strong write that a thread has waited for
} lw_cell;

typedef enum lw_plane {
    LW_LAST_WRITE,
    LW_LAST_READ,
    LW_OTHER_ACCESS, // a read, or an atomic, that is not ordered before the one that replaced it
    LW_PLANES,
} lw_plane;

typedef struct lw_shadow_page {
    lw_cell *planes[LW_PLANES];
    uint32_t halvings; // of the widest granule
} lw_shadow_page;

/// An empty one is all zeros.
typedef LW_VEC(lw_shadow_page *) lw_shadow;

static inline uint32_t lw_granule_bits(const lw_shadow_page *page)
{
    return (uint32_t)__builtin_ctz(LW_WIDEST_GRANULE) - page->halvings;
}

/// The page that holds `offset`, with granules that divide `alignment`.
lw_shadow_page *lw_shadow_page_at(lw_arena *arena, lw_shadow *shadow, uint64_t offset,
                                  uint64_t alignment);

static inline lw_cell *lw_plane_of(lw_arena *arena, lw_shadow_page *page, lw_plane plane)
{
    if (!page->planes[plane])
        page->planes[plane] = LW_NEW(arena, lw_cell, LW_PAGE_BYTES >> lw_granule_bits(page));
    return page->planes[plane];
}

#endif
