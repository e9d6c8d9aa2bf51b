// The driver's calls that make and edit tensor maps.

#include "runtime/driver/driver.h"

#include "gpu/tensor_map.h"

enum {
    MAP_ALIGNMENT = 64,
    INTERLEAVES = 3,
    PROMOTIONS = 4,
    FILLS = 2,
};

RT_API(cuTensorMapEncodeTiled, void *out, unsigned type, uint32_t rank, void *address,
       const uint64_t *sizes, const uint64_t *strides, const uint32_t *box, const uint32_t *steps,
       unsigned interleave, unsigned swizzle, unsigned promotion, unsigned fill)
{
    // Indexed by CUtensorMapDataType
    static const struct {
        lw_tensor_type type;
        bool rounds_to_tf32;
    } types[] = {
        {LW_TENSOR_U8, false},         {LW_TENSOR_U16, false},     {LW_TENSOR_U32, false},
        {LW_TENSOR_S32, false},        {LW_TENSOR_U64, false},     {LW_TENSOR_S64, false},
        {LW_TENSOR_F16, false},        {LW_TENSOR_F32, false},     {LW_TENSOR_F64, false},
        {LW_TENSOR_BF16, false},       {LW_TENSOR_F32_FTZ, false}, {LW_TENSOR_F32, true},
        {LW_TENSOR_F32_FTZ, true},     {LW_TENSOR_PACKED, false},  {LW_TENSOR_PACKED + 1, false},
        {LW_TENSOR_PACKED + 2, false},
    };
    // Indexed by CUtensorMapSwizzle
    static const struct {
        uint32_t bytes, atom;
    } swizzles[] = {{0, 0}, {32, 0}, {64, 0}, {128, 0}, {128, 1}, {128, 2}, {128, 3}};

    if (!out || (uintptr_t)out % MAP_ALIGNMENT || type >= sizeof types / sizeof *types ||
        rank > LW_TENSOR_AXES || !sizes || (rank > 1 && !strides) || !box || !steps ||
        interleave >= INTERLEAVES || swizzle >= sizeof swizzles / sizeof *swizzles ||
        promotion >= PROMOTIONS || fill >= FILLS)
        return RT_InvalidValue;
    lw_tensor_map map = {.address = (uintptr_t)address,
                         .rank = rank,
                         .type = types[type].type,
                         .swizzle_bytes = swizzles[swizzle].bytes,
                         .swizzle_atom = swizzles[swizzle].atom,
                         .interleave = interleave,
                         .rounds_to_tf32 = types[type].rounds_to_tf32,
                         .fills_with_nan = fill};
    for (uint32_t axis = 0; axis < rank; axis++) {
        map.sizes[axis] = sizes[axis];
        map.strides[axis] = axis ? strides[axis - 1] : 0;
        map.box[axis] = box[axis];
        map.steps[axis] = steps[axis];
    }
    if (lw_tensor_map_flaw(&map))
        return RT_InvalidValue;
    lw_tensor_map_encode(&map, out);
    return RT_Success;
}

RT_API(cuTensorMapReplaceAddress, void *bytes, void *address)
{
    if (!bytes || (uintptr_t)bytes % MAP_ALIGNMENT)
        return RT_InvalidValue;
    lw_tensor_map map = lw_tensor_map_decode(bytes);
    map.address = (uintptr_t)address;
    if (lw_tensor_map_flaw(&map))
        return RT_InvalidValue;
    lw_tensor_map_encode(&map, bytes);
    return RT_Success;
}
