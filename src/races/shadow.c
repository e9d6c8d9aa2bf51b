#include "races/shadow.h"

// Each of the smaller granules starts with the accesses of the one that it was part of.
static void split(lw_arena *arena, lw_shadow_page *page, uint32_t bits)
{
    uint32_t more = lw_granule_bits(page) - bits;
    page->halvings += more;
    for (lw_plane plane = 0; plane < LW_PLANES; plane++) {
        const lw_cell *coarse = page->planes[plane];
        page->planes[plane] = NULL;
        lw_cell *fine = coarse ? lw_plane_of(arena, page, plane) : NULL;
        for (uint32_t i = 0; fine && i < (uint32_t)LW_PAGE_BYTES >> bits; i++)
            fine[i] = coarse[i >> more];
    }
}

lw_shadow_page *lw_shadow_page_at(lw_arena *arena, lw_shadow *shadow, uint64_t offset,
                                  uint64_t alignment)
{
    uint64_t number = offset >> LW_PAGE_BITS, table = number / LW_PAGES_PER_TABLE;
    while (shadow->count <= table)
        LW_PUSH(arena, *shadow, NULL);
    if (!shadow->items[table])
        shadow->items[table] = LW_NEW(arena, lw_shadow_page, LW_PAGES_PER_TABLE);
    lw_shadow_page *page = &shadow->items[table][number % LW_PAGES_PER_TABLE];
    uint32_t bits = (uint32_t)__builtin_ctzll(alignment | LW_WIDEST_GRANULE);
    if (bits < lw_granule_bits(page))
        split(arena, page, bits);
    return page;
}
