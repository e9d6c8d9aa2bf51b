// Copies each small page of an allocation before the first write to it.

#include "exec/undo_log.h"

#include <string.h>

enum {
    PAGE_BYTES = 256
};

typedef struct saved_page {
    uint8_t *place;
    lw_bytes bytes;
} saved_page;

struct lw_undo_log {
    lw_arena *arena;
    LW_VEC(saved_page) pages;
    lw_map page_ids; // from a page's place to its index in `pages`
};

lw_undo_log *lw_undo_log_new(lw_arena *arena)
{
    lw_undo_log *log = LW_NEW(arena, lw_undo_log, 1);
    log->arena = log->page_ids.arena = arena;
    return log;
}

static void save_pages(void *state, const lw_region *region, uint64_t offset, uint64_t bytes)
{
    lw_undo_log *log = state;
    for (uint64_t at = offset - offset % PAGE_BYTES; at < offset + bytes; at += PAGE_BYTES) {
        uint8_t *place = region->bytes + at;
        uint32_t count = log->pages.count;
        if ((count && LW_LAST(log->pages).place == place) ||
            lw_map_intern(&log->page_ids, (const void *)&place, sizeof place, count) < count)
            continue;
        size_t size = LW_MIN(PAGE_BYTES, region->size - at);
        LW_PUSH(log->arena, log->pages,
                (saved_page){place, {lw_copy(log->arena, place, size, 1), size}});
    }
}

lw_observer lw_undo_log_observer(lw_undo_log *log)
{
    return (lw_observer){.state = log, .before_write = save_pages};
}

void lw_undo_writes(const lw_undo_log *log)
{
    for (uint32_t i = 0; i < log->pages.count; i++) {
        const saved_page *page = &log->pages.items[i];
        memcpy(page->place, page->bytes.data, page->bytes.size);
    }
}
