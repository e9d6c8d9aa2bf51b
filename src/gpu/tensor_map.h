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
    LW_LONGEST_BOX = 256, // elements along one axis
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
    LW_TENSOR_PACKED, // this number and those above it are for elements of 4 or 6 bits
} lw_tensor_type;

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
    uint32_t swizzle_atom;  // 0 if the swizzle moves chunks of 16 bytes
    uint32_t interleave;    // 0 for none
    bool rounds_to_tf32;
    bool fills_with_nan; // what is read outside the array is a NaN, and not 0
} lw_tensor_map;

/// 0 for a packed type.
uint32_t lw_tensor_element_bytes(lw_tensor_type type);
/// The first of `cuTensorMapEncodeTiled`'s rules that the map breaks, or NULL.
const char *lw_tensor_map_flaw(const lw_tensor_map *map);
void lw_tensor_map_encode(const lw_tensor_map *map, void *bytes);
lw_tensor_map lw_tensor_map_decode(const void *bytes);

/// Where a swizzle puts the byte at an address of shared memory. The number of the 128-byte row
/// is XORed into that of the 16-byte chunk, so that a column of chunks covers all the banks.
static inline uint32_t lw_swizzled(uint32_t address, uint32_t swizzle_bytes)
{
    return swizzle_bytes ? address ^ (address >> 3 & (swizzle_bytes - 16)) : address;
}

#endif
