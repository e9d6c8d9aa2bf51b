// A kernel's `malloc` and `free`.
//
// The heap is one allocation, and holds its own records, so that they last from launch to launch,
// go into a capture, and are undone with the rest of a trace. Its last bytes are two bitmaps with a
// bit for each granule, and the granule at which the next search starts. A kernel can overwrite
// them, so nothing in them is trusted to be in range.

#include "exec/machine.h"

#include <inttypes.h>

enum {
    GRANULE = 16, // bytes, and the alignment that `malloc` promises
    WORD_BITS = 64,
    BYTES_FOR_EACH_WORD =
        GRANULE * WORD_BITS + 2 * WORD_BITS / 8, // the granules, and a word of each bitmap
};

typedef struct heap {
    lw_worker *worker;
    lw_region *region;
    uint64_t granules;
    // Offsets in the region
    uint64_t used;   // the bitmap of the granules that are allocated
    uint64_t starts; // the bitmap of the granules that begin an allocation
    uint64_t rover;  // the word that holds the granule at which the next search starts
} heap;

uint64_t lw_heap_size(uint64_t capacity)
{
    uint64_t words = capacity / GRANULE / WORD_BITS + 1;
    return words * BYTES_FOR_EACH_WORD + sizeof(uint64_t);
}

// A launch with no heap gets one with no granules.
static heap find_heap(lw_worker *worker)
{
    uint64_t address = (uint64_t)LW_HEAP_WINDOW << 32;
    lw_region *region = lw_region_at(worker, address, false);
    if (!region || region->address != address || region->size < lw_heap_size(0))
        return (heap){0};
    uint64_t words = (region->size - sizeof(uint64_t)) / BYTES_FOR_EACH_WORD,
             used = words * WORD_BITS * GRANULE, bitmap = words * sizeof(uint64_t);
    return (heap){worker, region, words * WORD_BITS, used, used + bitmap, used + 2 * bitmap};
}

static uint64_t read_word(const heap *h, uint64_t offset)
{
    uint64_t word = 0;
    memcpy(&word, h->region->bytes + offset, sizeof word);
    return word;
}

static void write_word(const heap *h, uint64_t offset, uint64_t word)
{
    LW_NOTIFY(h->worker, before_write, h->region, offset, sizeof word);
    memcpy(h->region->bytes + offset, &word, sizeof word);
}

// The first granule in [from, end) whose bit is `wanted`, or else `end`.
static uint64_t find_bit(const heap *h, uint64_t bitmap, bool wanted, uint64_t from, uint64_t end)
{
    for (; from < end; from += WORD_BITS - from % WORD_BITS) {
        uint64_t word = read_word(h, bitmap + from / WORD_BITS * sizeof word),
                 matches = (wanted ? word : ~word) >> from % WORD_BITS;
        if (matches)
            return LW_MIN(from + (uint64_t)__builtin_ctzll(matches), end);
    }
    return end;
}

static void set_bits(const heap *h, uint64_t bitmap, bool value, uint64_t from, uint64_t end)
{
    for (uint64_t count = 0; from < end; from += count) {
        count = LW_MIN(WORD_BITS - from % WORD_BITS, end - from);
        uint64_t offset = bitmap + from / WORD_BITS * sizeof(uint64_t), word = read_word(h, offset),
                 mask = lw_low_bits((uint32_t)count) << from % WORD_BITS;
        write_word(h, offset, value ? word | mask : word & ~mask);
    }
}

// The first run of `count` free granules at or after `from`, or else the heap's end.
static uint64_t find_room(const heap *h, uint64_t from, uint64_t count)
{
    while ((from = find_bit(h, h->used, false, from, h->granules)) + count <= h->granules) {
        uint64_t taken = find_bit(h, h->used, true, from, from + count);
        if (taken == from + count)
            return from;
        from = taken;
    }
    return h->granules;
}

uint64_t lw_heap_allocate(lw_worker *worker, uint64_t bytes)
{
    heap h = find_heap(worker);
    if (!bytes || bytes > h.granules * GRANULE)
        return 0;
    uint64_t count = (bytes + GRANULE - 1) / GRANULE,
             first = find_room(&h, read_word(&h, h.rover), count);
    if (first == h.granules)
        first = find_room(&h, 0, count);
    if (first == h.granules)
        return 0;
    set_bits(&h, h.used, true, first, first + count);
    set_bits(&h, h.starts, true, first, first + 1);
    write_word(&h, h.rover, first + count);
    return h.region->address + first * GRANULE;
}

void lw_heap_free(const lw_exec_step *step, lw_warp *warp, uint32_t lane, uint64_t address)
{
    if (!address)
        return;
    heap h = find_heap(warp->worker);
    uint64_t first = (address - ((uint64_t)LW_HEAP_WINDOW << 32)) / GRANULE;
    if (address % GRANULE || first >= h.granules ||
        find_bit(&h, h.starts, true, first, first + 1) != first) {
        lw_raise(warp, step->insn, lane, LW_TRAP,
                 "`free` was given address 0x%" PRIx64
                 ", which did not come from a kernel's `malloc`, or was freed already",
                 address);
        return;
    }
    // It ends at the next granule that is free or begins another, so both are sought a word at a
    // time.
    uint64_t end = first + 1, limit = end;
    while (end == limit && limit < h.granules) {
        limit = LW_MIN(limit + WORD_BITS, h.granules);
        end = find_bit(&h, h.starts, true, end, find_bit(&h, h.used, false, end, limit));
    }
    set_bits(&h, h.used, false, first, end);
    set_bits(&h, h.starts, false, first, first + 1);
    // Memory that was just freed is used again first, which keeps the heap's free space together.
    write_word(&h, h.rover, LW_MIN(first, read_word(&h, h.rover)));
}
