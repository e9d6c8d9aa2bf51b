// Reads the sizes of CUDA's `__shared__` arrays from their declarations. A cubin records only the
// total for each kernel.
#ifndef LW_SOURCE_SHARED_ARRAYS_H
#define LW_SOURCE_SHARED_ARRAYS_H

#include "source/source.h"

typedef struct lw_shared_array {
    uint32_t name;  // the token of its name in the declaration
    uint32_t rank;  // its subscripts; 0 if it was not found
    bool is_static; // it has a length, which dynamic shared memory does not
    // Each of these is 0 unless the source leaves no doubt.
    uint32_t bytes, element_bytes;
    uint32_t row_length; // elements along its last axis
} lw_shared_array;

/// Describes the last `__shared__` array of this name that is declared at or before `line`.
lw_shared_array lw_find_shared_array(const lw_source *source, const char *name, uint32_t line);

#endif
