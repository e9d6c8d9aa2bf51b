// A tensor map describes an array in global memory, and the box of it that one tensor copy moves.
//
// CUDA calls its 128 bytes opaque, but ptxas compiles `tensormap.replace` to plain stores, so the
// layout here is the one that those stores show. The stand-in CUDA libraries use this file too.
#ifndef LW_GPU_TENSOR_MAP_H
#define LW_GPU_TENSOR_MAP_H

#include <stdbool.h>
#include <stdint.h>

enum {
    LW_TENSOR_MAP_BYTES = 128,
    LW_TENSOR_AXES = 5,
    LW_IMAGE_AXES = LW_TENSOR_AXES - 2, // those of an im2col map between the channel and the image
    LW_LONGEST_BOX = 256,               // elements along one axis
};

/// The element types, with the numbers that a map holds.
typedef enum lw_tensor_type {
    LW_TENSOR_U8,
    LW_TENSOR_U16,
    LW_TENSOR_U32,
    LW_TENSOR_S32,
    LW_TENSOR_U64,
    LW_TENSOR_S64,
    LW_TENSOR_F16,
    LW_TENSOR_F32,
    LW_TENSOR_F32_FTZ,
    LW_TENSOR_F64,
    LW_TENSOR_BF16,
    LW_TENSOR_U4,
    LW_TENSOR_U4_PADDED, // in shared memory, each 16 elements of these two take 16 bytes
    LW_TENSOR_U6_PADDED,
    LW_TENSOR_TYPES
} lw_tensor_type;

/// What a swizzle of 128 bytes keeps together, with the numbers that a map holds.
typedef enum lw_swizzle_atom {
    LW_ATOM_16_BYTES,
    LW_ATOM_32_BYTES,
    LW_ATOM_32_BYTES_FLIPPED, // in every second row, the halves of each 16 bytes also swap
    LW_ATOM_64_BYTES,
} lw_swizzle_atom;

/// An im2col copy takes a run of pixels, each a row of the box. The run goes through a window that
/// has the same margins in every image.
typedef struct lw_im2col {
    uint32_t pixels; // 0 in a tiled map
    // What is added to an image's first and last coordinates to give the window's, from the width
    int16_t lower[LW_IMAGE_AXES], upper[LW_IMAGE_AXES];
} lw_im2col;

/// Axis 0 is the one whose elements are adjacent in memory.
typedef struct lw_tensor_map {
    uint64_t address;
    uint64_t sizes[LW_TENSOR_AXES];   // in elements
    uint64_t strides[LW_TENSOR_AXES]; // in bytes; that of axis 0 is not used
    uint32_t box[LW_TENSOR_AXES];     // in elements
    uint32_t steps[LW_TENSOR_AXES];   // a copy takes every nth element of the box
    uint32_t rank;
    lw_tensor_type type;
    uint32_t swizzle_bytes; // the span of the swizzle in shared memory: 32, 64, 128, or 0 for none
    lw_swizzle_atom swizzle_atom;
    uint32_t interleave; // 0 for none
    lw_im2col im2col;
    bool rounds_to_tf32;
    bool fills_with_nan; // what is read outside the array is a NaN, and not 0
} lw_tensor_map;

uint32_t lw_tensor_element_bits(lw_tensor_type type);

static inline bool lw_tensor_is_padded(lw_tensor_type type)
{
    return type == LW_TENSOR_U4_PADDED || type == LW_TENSOR_U6_PADDED;
}

/// An im2col map's corners, and a copy's offsets, share 16 bits among the axes of an image.
static inline uint32_t lw_im2col_bits(uint32_t rank)
{
    return 16 / (rank - 2);
}

/// The bytes of shared memory that one row of the box fills.
uint32_t lw_box_row_bytes(const lw_tensor_map *map);
/// The first of the driver's rules that the map breaks, or NULL.
const char *lw_tensor_map_flaw(const lw_tensor_map *map);
void lw_tensor_map_encode(const lw_tensor_map *map, void *bytes);
lw_tensor_map lw_tensor_map_decode(const void *bytes);

/// A swizzle XORs the number of each 128-byte row of shared memory into that of the atom, so that a
/// column of atoms covers all the banks. One of all zeros moves nothing.
typedef struct lw_swizzle {
    uint32_t mask;   // the bits of an address that it changes
    uint32_t shift;  // how far above those the row's number is
    uint32_t origin; // an address where its pattern starts
} lw_swizzle;

/// `span` is 0 for no swizzle.
static inline lw_swizzle lw_swizzle_of(uint32_t span, lw_swizzle_atom atom)
{
    static const uint8_t shifts[] = {3, 2, 2, 1};
    return (lw_swizzle){span ? (span - 1) & -(128U >> shifts[atom]) : 0, shifts[atom], 0};
}

static inline uint32_t lw_swizzled(uint32_t address, lw_swizzle swizzle)
{
    return address ^ ((address - swizzle.origin) >> swizzle.shift & swizzle.mask);
}

#endif
