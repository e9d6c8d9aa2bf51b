// Large ranges of virtual memory, which cost nothing until they are touched.
#ifndef LW_OS_PAGES_H
#define LW_OS_PAGES_H

#include <stdint.h>

/// Zeroed, or NULL if the system refuses.
uint8_t *lw_pages_reserve(uint64_t size);
/// Says that a range of such pages will be touched only here and there, so that huge pages would
/// waste memory.
void lw_pages_keep_small(uint8_t *pages, uint64_t size);
void lw_pages_free(uint8_t *pages, uint64_t size);
/// The machine's memory, or its container's if that is less.
uint64_t lw_memory_size(void);

#endif
