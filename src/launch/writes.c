// All host threads mark pages in the same bitmaps, one for each allocation.

#include "launch/writes.h"

#include <stdatomic.h>

typedef _Atomic uint64_t bitmap_word;

typedef struct bitmap {
    bitmap_word *words; // NULL for an allocation outside global memory
} bitmap;

static uint64_t words_for(const lw_allocation *a)
{
    return LW_MAX(a->size, a->limit) / LW_WRITTEN_PAGE_BYTES / 64 + 1;
}

static void mark_pages(void *state, const lw_region *region, uint64_t offset, uint64_t bytes)
{
    bitmap_word *words = ((bitmap *)state)[region->allocation].words;
    for (uint64_t page = offset / LW_WRITTEN_PAGE_BYTES;
         words && page * LW_WRITTEN_PAGE_BYTES < offset + bytes; page++) {
        uint64_t bit = UINT64_C(1) << page % 64;
        if (!(atomic_load_explicit(&words[page / 64], memory_order_relaxed) & bit))
            atomic_fetch_or(&words[page / 64], bit);
    }
}

static void *share_bitmaps(void *state, lw_arena *arena)
{
    (void)arena;
    return state;
}

static void merge_nothing(void *state, void *forked)
{
    (void)state;
    (void)forked;
}

lw_observer lw_watch_writes(lw_binder *b)
{
    bitmap *bitmaps = LW_NEW(b->arena, bitmap, b->dispatch.allocations.count);
    for (uint32_t i = 0; i < b->dispatch.allocations.count; i++) {
        const lw_allocation *a = &b->dispatch.allocations.items[i];
        if (a->space == LW_SPACE_GLOBAL)
            bitmaps[i].words = LW_NEW(b->arena, bitmap_word, words_for(a));
    }
    return (lw_observer){.state = bitmaps,
                         .fork = share_bitmaps,
                         .merge = merge_nothing,
                         .before_write = mark_pages};
}

lw_writes lw_copy_writes(lw_arena *arena, const lw_binder *b, const lw_observer *watcher)
{
    const bitmap *bitmaps = watcher->state;
    lw_writes writes = {0};
    for (uint32_t i = 0; i < b->dispatch.allocations.count; i++) {
        const lw_allocation *a = &b->dispatch.allocations.items[i];
        const lw_buffer *buffer = &b->buffers.items[i];
        if (!bitmaps[i].words)
            continue;
        lw_written_buffer written = {
            .name = lw_strdup(arena, a->name),
            .element = buffer->type_unknown ? (lw_element){0} : buffer->contents.fill.element};
        for (uint64_t word = 0; word < words_for(a); word++) {
            LW_EACH_LANE (bit, bitmaps[i].words[word]) {
                uint64_t offset = (word * 64 + bit) * LW_WRITTEN_PAGE_BYTES;
                size_t size = LW_MIN(LW_WRITTEN_PAGE_BYTES, a->size - offset);
                LW_PUSH(
                    arena, written.pages,
                    (lw_written_page){offset, {lw_copy(arena, a->bytes + offset, size, 1), size}});
            }
        }
        LW_PUSH(arena, writes, written);
    }
    return writes;
}
