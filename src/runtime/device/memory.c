// Allocates a device's memory. An allocation is whole pages followed by a guard page, and an
// address is reused only after all others have been, so that stray and stale pointers fault.

#include "runtime/device/device.h"

#include "gpu/memory.h"
#include "os/pages.h"

#include <inttypes.h>
#include <string.h>

enum {
    PAGE = 1 << 16 // bytes; no system has larger pages
};

static uint64_t span_of(uint64_t size)
{
    return (size + PAGE - 1) / PAGE * PAGE + PAGE;
}

// The position of the first allocation that starts after the offset.
static uint32_t first_after(const lw_device *d, uint64_t offset)
{
    uint32_t low = 0, high = d->allocations.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (d->allocations.items[middle].offset > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

// The first gap from `offset` that is large enough, or 0.
static uint64_t find_gap(const lw_device *d, uint64_t offset, uint64_t span)
{
    for (uint32_t i = first_after(d, offset - 1);
         i < d->allocations.count && d->allocations.items[i].offset < offset + span; i++)
        offset = d->allocations.items[i].offset + span_of(d->allocations.items[i].size);
    return offset + span <= d->pages.size ? offset : 0;
}

static uint64_t card_bytes(const lw_device *d)
{
    return (uint64_t)d->session->card.dram_gib << 30;
}

// The program and the model need some of this machine's memory too.
uint64_t lw_device_free_bytes(const lw_device *d)
{
    uint64_t most = LW_MIN(card_bytes(d), d->session->program->settings.memory / 4 * 3);
    return most - LW_MIN(d->used, most);
}

uint64_t lw_device_address(const lw_device *d, const lw_device_allocation *allocation)
{
    return allocation->offset +
           (allocation->kind == LW_MEMORY_DEVICE || allocation->kind == LW_MEMORY_ARRAY
                ? d->device_base
                : d->host_base);
}

uint64_t lw_device_allocate(lw_device *d, uint64_t size, lw_memory_kind kind, uint64_t flags,
                            const char *name)
{
    static const char *const kinds[] = {"device", "pinned", "managed", "array"};
    if (size > lw_device_free_bytes(d)) {
        if (size <= card_bytes(d) - LW_MIN(d->used, card_bytes(d)))
            lw_note_assumption(d->session->notes,
                               "an allocation failed because this machine is short of memory, "
                               "though the card has room for it");
        return 0;
    }
    uint64_t offset = find_gap(d, LW_MAX(d->next_offset, PAGE), span_of(size));
    if (!offset && !(offset = find_gap(d, PAGE, span_of(size))))
        return 0;
    lw_device_allocation allocation = {offset, size, kind, flags,
                                       name ? name
                                            : lw_format(&d->arena, "%s allocation %" PRIu64,
                                                        kinds[kind % LW_COUNT(kinds)],
                                                        ++d->allocations_made)};
    uint32_t place = first_after(d, offset);
    LW_PUSH(&d->arena, d->allocations, allocation);
    memmove(d->allocations.items + place + 1, d->allocations.items + place,
            (d->allocations.count - 1 - place) * sizeof allocation);
    d->allocations.items[place] = allocation;
    d->next_offset = offset + span_of(size);
    d->used += size;
    return lw_device_address(d, &allocation);
}

lw_device_allocation *lw_device_find(lw_device *d, uint64_t address)
{
    uint32_t after = first_after(
        d, address - (address - d->host_base < d->pages.size ? d->host_base : d->device_base));
    lw_device_allocation *allocation = after ? &d->allocations.items[after - 1] : NULL;
    return allocation && address - lw_device_address(d, allocation) < LW_MAX(allocation->size, 1)
               ? allocation
               : NULL;
}

void lw_device_free(lw_device *d, lw_device_allocation *allocation)
{
    lw_shared_pages_clear(&d->pages, allocation->offset, span_of(allocation->size));
    d->used -= allocation->size;
    memmove(allocation, allocation + 1,
            (size_t)(d->allocations.items + --d->allocations.count - allocation) *
                sizeof *allocation);
}

// The program cannot reach the heap, so it is not in the shared pages.
bool lw_device_open_heap(lw_device *d, uint64_t capacity)
{
    if (d->heap.bytes || capacity > lw_device_free_bytes(d))
        return d->heap.bytes;
    d->heap = (lw_allocation){.name = "the heap",
                              .space = LW_SPACE_GLOBAL,
                              .address = (uint64_t)LW_HEAP_WINDOW << 32,
                              .size = lw_heap_size(capacity)};
    d->heap.bytes = lw_pages_reserve(d->heap.size);
    d->used += d->heap.bytes ? d->heap.size : 0;
    return d->heap.bytes;
}

void lw_device_close_heap(lw_device *d)
{
    if (!d->heap.bytes)
        return;
    lw_pages_free(d->heap.bytes, d->heap.size);
    d->used -= d->heap.size;
    d->heap.bytes = NULL;
}

static bool is_fresh(const lw_device *d, const lw_device_allocation *allocation)
{
    return allocation->kind == LW_MEMORY_DEVICE &&
           lw_shared_pages_are_untouched(&d->pages, allocation->offset, allocation->size);
}

void lw_device_list_memory(lw_arena *arena, const lw_device *d, lw_device_state *state)
{
    uint64_t bases[] = {LW_MIN(d->device_base, d->host_base), LW_MAX(d->device_base, d->host_base)};
    for (size_t side = 0; side < LW_COUNT(bases); side++) {
        for (uint32_t i = 0; i < d->allocations.count; i++) {
            const lw_device_allocation *allocation = &d->allocations.items[i];
            if (lw_device_address(d, allocation) == bases[side] + allocation->offset)
                LW_PUSH(arena, state->memory,
                        (lw_allocation){.name = allocation->name,
                                        .space = LW_SPACE_GLOBAL,
                                        .address = bases[side] + allocation->offset,
                                        .bytes = d->pages.bytes + allocation->offset,
                                        .size = allocation->size,
                                        .is_fresh = is_fresh(d, allocation)});
        }
    }
    if (!d->heap.bytes)
        return;
    LW_PUSH(arena, state->memory, d->heap);
    // A system may have mapped the program's memory above the heap.
    lw_allocation *all = state->memory.items;
    for (uint32_t i = state->memory.count - 1; i && all[i - 1].address > all[i].address; i--) {
        all[i] = all[i - 1];
        all[i - 1] = d->heap;
    }
}
