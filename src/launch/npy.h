// Reads and writes NumPy's .npy files, in versions 1 to 3 of the format.
#ifndef LW_LAUNCH_NPY_H
#define LW_LAUNCH_NPY_H

#include "base/element.h"
#include "base/problem.h"

enum {
    LW_MOST_AXES = 8
};

/// The shape of an array in row-major order: the last axis varies fastest.
typedef struct lw_shape {
    uint32_t rank;
    uint64_t extents[LW_MOST_AXES];
} lw_shape;

/// The number of elements, saturating at 2^56.
uint64_t lw_shape_count(const lw_shape *shape);

/// `*data` points into `file`, whose bytes may be moved or swapped in place. Complex numbers become
/// an extra last axis of two floats.
bool lw_npy_read(lw_arena *arena, lw_bytes file, lw_element *element, lw_shape *shape,
                 uint8_t **data, lw_problem *problem);
/// The bytes that go before the data. NumPy has no bfloat16, so that is declared as uint16.
lw_bytes lw_npy_header(lw_arena *arena, lw_element element, const lw_shape *shape);

#endif
