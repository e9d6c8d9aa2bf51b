// Checks, packs and unpacks tensor maps.

#include "gpu/tensor_map.h"

#include <string.h>

// The bytes of a map. Sizes, steps and the rank are each stored as one less than their value.
typedef struct packed_map {
    uint64_t address;
    uint32_t format;
    uint32_t strides[LW_TENSOR_AXES - 1]; // bits 4 to 35 of each
    uint32_t stride_tops;                 // bits 36 to 39 of each
    uint32_t sizes[LW_TENSOR_AXES];
    uint16_t steps; // three bits for each
    uint8_t unused;
    uint8_t box[LW_TENSOR_AXES];
    lw_im2col im2col; // no instruction edits this, so its place is our own choice
    uint8_t rest[52];
} packed_map;

_Static_assert(sizeof(packed_map) == LW_TENSOR_MAP_BYTES, "a map has no padding");

// The first bit of each field of `format`.
enum {
    RANK = 4,
    TYPE = 7,
    INTERLEAVE = 11,
    SWIZZLE = 13,
    FILL = 15,
    TF32 = 16,
    ATOM = 19
};

enum {
    PADDED_ROW = 128, // elements
    MOST_PIXELS = 1024,
};

uint32_t lw_tensor_element_bits(lw_tensor_type type)
{
    static const uint8_t bits[LW_TENSOR_TYPES] = {8,  16, 32, 32, 64, 64, 16,
                                                  32, 32, 64, 16, 4,  4,  6};
    return bits[type];
}

uint32_t lw_box_row_bytes(const lw_tensor_map *map)
{
    return lw_tensor_is_padded(map->type) ? map->box[0]
                                          : map->box[0] * lw_tensor_element_bits(map->type) / 8;
}

static const char *flaw_of_axis(const lw_tensor_map *map, uint32_t axis)
{
    if (!map->sizes[axis] || map->sizes[axis] > UINT64_C(1) << 32)
        return "each size must be from 1 to 2^32";
    if (axis && (map->strides[axis] % 16 || map->strides[axis] >> 40))
        return "each stride must be a multiple of 16 bytes, and below 2^40";
    if (!map->box[axis] || map->box[axis] > LW_LONGEST_BOX)
        return "each side of the box must be from 1 to 256";
    if (!map->steps[axis] || map->steps[axis] > 8)
        return "each element stride must be from 1 to 8";
    return NULL;
}

static const char *flaw_of_packing(const lw_tensor_map *map)
{
    if (map->type == LW_TENSOR_U4 && map->sizes[0] % 2)
        return "a row of 4-bit elements must be a whole number of bytes";
    if (!lw_tensor_is_padded(map->type))
        return NULL;
    if (map->sizes[0] % PADDED_ROW || map->box[0] != PADDED_ROW)
        return "a row of padded elements must have 128 in the box, and a multiple in the array";
    uint64_t starts = map->address;
    for (uint32_t axis = 1; axis < map->rank; axis++)
        starts |= map->strides[axis];
    return starts % 32 ? "each row of padded elements must start at a multiple of 32 bytes" : NULL;
}

static const char *flaw_of_window(const lw_tensor_map *map)
{
    if (map->rank < 3 || map->im2col.pixels > MOST_PIXELS)
        return "an im2col map must have at least 3 axes, and at most 1024 pixels in its box";
    int limit = 1 << (lw_im2col_bits(map->rank) - 1);
    for (uint32_t i = 0; i < map->rank - 2; i++) {
        int lower = map->im2col.lower[i], upper = map->im2col.upper[i];
        if (lower < -limit || lower >= limit || upper < -limit || upper >= limit)
            return "a corner of its im2col window is too far from that of the image";
        if ((int64_t)map->sizes[i + 1] + upper <= lower)
            return "its im2col window is empty";
    }
    return NULL;
}

const char *lw_tensor_map_flaw(const lw_tensor_map *map)
{
    if (map->type >= LW_TENSOR_TYPES)
        return "its type of element does not exist";
    if (!map->rank || map->rank > LW_TENSOR_AXES)
        return "it must have from 1 to 5 axes";
    if (map->address % 16)
        return "the array's address must be a multiple of 16";
    for (uint32_t axis = 0; axis < map->rank; axis++)
        if (flaw_of_axis(map, axis))
            return flaw_of_axis(map, axis);
    uint32_t row_bytes = map->interleave ? 0 : lw_box_row_bytes(map);
    if (row_bytes % 16 || (map->type == LW_TENSOR_U4 && map->box[0] % 2))
        return "a row of the box must be a multiple of 16 bytes";
    if (map->swizzle_bytes && row_bytes > map->swizzle_bytes)
        return "a row of the box must be no longer than the swizzle";
    if (map->fills_with_nan && (map->type < LW_TENSOR_F16 || map->type > LW_TENSOR_BF16))
        return "only floating-point elements can be filled with NaN";
    if (map->im2col.pixels && flaw_of_window(map))
        return flaw_of_window(map);
    return flaw_of_packing(map);
}

void lw_tensor_map_encode(const lw_tensor_map *map, void *bytes)
{
    uint32_t swizzle = map->swizzle_bytes ? (uint32_t)__builtin_ctz(map->swizzle_bytes) - 4 : 0;
    packed_map packed = {.address = map->address,
                         .im2col = map->im2col,
                         .format = (map->rank - 1) << RANK | (uint32_t)map->type << TYPE |
                                   map->interleave << INTERLEAVE | swizzle << SWIZZLE |
                                   (uint32_t)map->fills_with_nan << FILL |
                                   (uint32_t)map->rounds_to_tf32 << TF32 |
                                   (uint32_t)map->swizzle_atom << ATOM};
    for (uint32_t axis = 0; axis < map->rank; axis++) {
        packed.sizes[axis] = (uint32_t)(map->sizes[axis] - 1);
        packed.steps |= (uint16_t)((map->steps[axis] - 1) << 3 * axis);
        packed.box[axis] = (uint8_t)(map->box[axis] - 1);
    }
    for (uint32_t i = 0; i + 1 < map->rank; i++) {
        packed.strides[i] = (uint32_t)(map->strides[i + 1] >> 4);
        packed.stride_tops |= (uint32_t)(map->strides[i + 1] >> 36) << 4 * i;
    }
    memcpy(bytes, &packed, sizeof packed);
}

lw_tensor_map lw_tensor_map_decode(const void *bytes)
{
    packed_map packed;
    memcpy(&packed, bytes, sizeof packed);
    uint32_t swizzle = packed.format >> SWIZZLE & 3;
    lw_tensor_map map = {.address = packed.address,
                         .rank = (packed.format >> RANK & 7) + 1,
                         .type = (lw_tensor_type)(packed.format >> TYPE & 15),
                         .swizzle_bytes = swizzle ? 16U << swizzle : 0,
                         .swizzle_atom = (lw_swizzle_atom)(packed.format >> ATOM & 3),
                         .im2col = packed.im2col,
                         .interleave = packed.format >> INTERLEAVE & 3,
                         .rounds_to_tf32 = packed.format >> TF32 & 1,
                         .fills_with_nan = packed.format >> FILL & 1};
    for (uint32_t axis = 0; axis < LW_TENSOR_AXES; axis++) {
        map.sizes[axis] = (uint64_t)packed.sizes[axis] + 1;
        map.steps[axis] = ((uint32_t)packed.steps >> 3 * axis & 7) + 1;
        map.box[axis] = packed.box[axis] + 1U;
    }
    for (uint32_t i = 0; i + 1 < LW_TENSOR_AXES; i++)
        map.strides[i + 1] =
            (uint64_t)packed.strides[i] << 4 | (uint64_t)(packed.stride_tops >> 4 * i & 15) << 36;
    return map;
}
