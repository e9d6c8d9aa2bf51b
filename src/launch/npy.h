// NumPy's .npy files, versions 1 to 3.
#ifndef LW_LAUNCH_NPY_H
#define LW_LAUNCH_NPY_H

#include "base/element.h"
#include "base/problem.h"

enum {
    LW_MOST_AXES = 8
};

/// The last axis is the one whose elements are neighbours.
typedef struct lw_shape {
    uint32_t rank;
    uint64_t extents[LW_MOST_AXES];
} lw_shape;

/// Saturates.
uint64_t lw_shape_count(const lw_shape *shape);

/// `*data` points into `file`, which is changed if it is big-endian. A complex number is a last
/// axis of two floats.
bool lw_npy_read(lw_arena *arena, lw_bytes file, lw_element *element, lw_shape *shape,
                 uint8_t **data, lw_problem *problem);
/// What goes before the data. NumPy has no bfloat16, so that is written as its bits.
lw_bytes lw_npy_header(lw_arena *arena, lw_element element, const lw_shape *shape);

#endif
