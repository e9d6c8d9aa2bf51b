#include "gpu/memory.h"

#include "base/integer.h"

static int compare_extents(const void *a, const void *b)
{
    const lw_extent *x = a, *y = b;
    return (x->start > y->start) - (x->start < y->start);
}

void lw_sort_extents(lw_extent *extents, size_t count)
{
    lw_sort(extents, count, sizeof *extents, compare_extents);
}

lw_sectors lw_count_sectors(lw_extent *extents, size_t count)
{
    lw_sort_extents(extents, count);
    int64_t end = INT64_MIN, last_sector = INT64_MIN, bytes = 0, sectors = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t start = LW_MAX(extents[i].start, end), stop = extents[i].start + extents[i].size;
        if (stop <= start)
            continue;
        int64_t first = lw_floor_divide(start, LW_SECTOR_BYTES),
                last = lw_floor_divide(stop - 1, LW_SECTOR_BYTES);
        bytes += stop - start;
        sectors += last - first + (first != last_sector);
        end = stop;
        last_sector = last;
    }
    return (lw_sectors){(uint32_t)sectors,
                        (uint32_t)((bytes + LW_SECTOR_BYTES - 1) / LW_SECTOR_BYTES)};
}

// One pass serves 128 bytes: a whole warp of words, half a warp of 8 bytes, or a quarter of 16.
// Lanes that want the same word share it.
lw_wavefronts lw_count_wavefronts(const int64_t addresses[LW_WARP_LANES], uint32_t active,
                                  uint32_t width)
{
    uint32_t words = LW_MAX(width / LW_BANK_BYTES, 1), lanes = LW_WARP_LANES / words;
    lw_wavefronts result = {0};
    for (uint32_t first = 0; first < LW_WARP_LANES; first += lanes) {
        int64_t wanted[LW_BANKS][LW_WARP_LANES];
        uint32_t counts[LW_BANKS] = {0}, worst = 0;
        for (uint32_t i = 0; i < lanes * words; i++) {
            uint32_t lane = first + i / words;
            if (lane >= LW_WARP_LANES || !(active >> lane & 1))
                continue;
            int64_t word = lw_floor_divide(addresses[lane], LW_BANK_BYTES) + i % words;
            uint32_t bank = (uint32_t)((uint64_t)word % LW_BANKS), seen = 0;
            while (seen < counts[bank] && wanted[bank][seen] != word)
                seen++;
            if (seen == counts[bank])
                wanted[bank][counts[bank]++] = word;
            worst = LW_MAX(worst, counts[bank]);
        }
        result.needed += worst;
        result.ideal += worst > 0;
        result.ways = LW_MAX(result.ways, worst);
    }
    return result;
}
