// The product of two tiles of doubles, which is what every tensor-core instruction comes to once
// its elements are unpacked. `multiply_tiles` in lw_steps computes it.
#ifndef LW_EXEC_TILES_H
#define LW_EXEC_TILES_H

#include <stdint.h>

/// Adds a times b to `sums`, in the order of k, with the same bits on every processor. All three
/// are dense and in rows. Each product of two elements must be exact in a double, as it is for any
/// type of up to 32 bits that tensor cores take.
typedef struct lw_tile_product {
    uint32_t rows, columns; // multiples of 8
    uint32_t depth;
    const double *a; // rows by depth
    const double *b; // depth by columns
    double *sums;    // rows by columns
} lw_tile_product;

#endif
