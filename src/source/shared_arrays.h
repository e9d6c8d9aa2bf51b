// Reads the sizes of CUDA's `__shared__` arrays from their declarations. A cubin records only the
// total for each kernel.
#ifndef LW_SOURCE_SHARED_ARRAYS_H
#define LW_SOURCE_SHARED_ARRAYS_H

#include "source/source.h"

typedef struct lw_shared_array {
    bool is_static; // it was found, and it has a length, which dynamic shared memory does not
    uint32_t bytes; // its size; 0 unless the source leaves no doubt
} lw_shared_array;

/// Describes the last `__shared__` array of this name that is declared at or before `line`.
lw_shared_array lw_find_shared_array(const lw_source *source, const char *name, uint32_t line);

#endif
