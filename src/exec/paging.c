// Gives made-up buffers their bytes as a run reaches them. One that is sized on demand grows, and
// one that is paged has each page filled at its first touch, so that the rest takes no memory.

#include "exec/machine.h"

enum {
    GROWTH = 1 << 16, // bytes by which an allocation that is sized on demand grows
};

void lw_grow_region(lw_worker *worker, lw_region *region, uint64_t end)
{
    lw_dispatch *dispatch = worker->pool->dispatch;
    lw_allocation *a =
        region->allocation == LW_NONE ? NULL : &dispatch->allocations.items[region->allocation];
    if (!a || end > a->limit)
        return;
    lw_lock_acquire(worker->pool->lock);
    uint64_t size = LW_MIN((end + GROWTH - 1) / GROWTH * GROWTH, a->limit),
             filled = a->pages ? LW_MIN(size, a->unpaged) : size,
             added = filled > a->size ? filled - a->size : 0;
    if (size > a->size && added <= dispatch->memory_limit) {
        if (added && a->fill)
            a->fill(a->filler, a->bytes, a->size, filled);
        dispatch->memory_limit -= added;
        a->size = size;
    }
    region->size = a->size;
    lw_lock_release(worker->pool->lock);
}

// Another thread may be filling the page, which takes a few microseconds.
static void touch_page(lw_worker *worker, const lw_region *region, uint64_t page)
{
    lw_worker_pool *pool = worker->pool;
    const lw_allocation *a = &pool->dispatch->allocations.items[region->allocation];
    uint8_t state = LW_PAGE_BUSY;
    while (state == LW_PAGE_BUSY)
        state = atomic_exchange(&region->pages[page], LW_PAGE_BUSY);
    uint64_t start = page * LW_BUFFER_PAGE, end = a->limit ? a->limit : a->size;
    if (state == LW_PAGE_EMPTY && a->fill)
        a->fill(a->filler, a->bytes, start, LW_MIN(start + LW_BUFFER_PAGE, end));
    if (state < worker->touched_state && ++pool->pages_touched > pool->dispatch->most_pages)
        lw_problem_set(&worker->problem, LW_UNSUPPORTED,
                       "the launch touches more of %s than lanewise has the memory to make up",
                       region->name);
    atomic_store(&region->pages[page], (uint8_t)LW_MAX(state, worker->touched_state));
}

void lw_touch_pages(lw_worker *worker, const lw_region *region, uint64_t start, uint64_t end)
{
    for (uint64_t page = LW_MAX(start, region->unpaged) / LW_BUFFER_PAGE;
         region->pages && page * LW_BUFFER_PAGE < end; page++)
        if (region->pages[page] < worker->touched_state)
            touch_page(worker, region, page);
}
