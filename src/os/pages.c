// Reserves virtual memory, and finds how much memory the machine has.

#include "os/pages.h"

#include <uv.h>

#ifdef _WIN32
uint8_t *lw_pages_reserve(uint64_t size)
{
    // Windows promises all that it commits, so one buffer must not take the whole machine.
    return size > lw_memory_size() / 8
               ? NULL
               : VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

void lw_pages_keep_small(uint8_t *pages, uint64_t size)
{
    (void)pages, (void)size;
}

void lw_pages_free(uint8_t *pages, uint64_t size)
{
    (void)size;
    VirtualFree(pages, 0, MEM_RELEASE);
}
#else
#include <sys/mman.h>

uint8_t *lw_pages_reserve(uint64_t size)
{
    void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
#ifdef MADV_HUGEPAGE
    // A column of a matrix would otherwise miss the TLB in every lane.
    madvise(pages, size, MADV_HUGEPAGE);
#endif
    return pages;
}

void lw_pages_keep_small(uint8_t *pages, uint64_t size)
{
    (void)pages, (void)size;
#ifdef MADV_NOHUGEPAGE
    madvise(pages, size, MADV_NOHUGEPAGE);
#endif
}

void lw_pages_free(uint8_t *pages, uint64_t size)
{
    munmap(pages, size);
}

#endif

uint64_t lw_memory_size(void)
{
    uint64_t total = uv_get_total_memory(), allowed = uv_get_constrained_memory();
    return allowed && allowed < total ? allowed : total;
}
