// The driver's calls that make and edit tensor maps.

#include "runtime/driver/driver.h"

#include "gpu/tensor_map.h"

enum {
    MAP_ALIGNMENT = 64,
    INTERLEAVES = 3,
    PROMOTIONS = 4,
    FILLS = 2,
};

// The arguments that tiled maps and im2col maps both have
typedef struct description {
    unsigned type;
    uint32_t rank;
    void *address;
    const uint64_t *sizes, *strides;
    const uint32_t *box, *steps;
    unsigned interleave, swizzle, promotion, fill;
} description;

static int encode(void *out, description d, lw_im2col im2col)
{
    // Indexed by CUtensorMapDataType
    static const struct {
        lw_tensor_type type;
        bool rounds_to_tf32;
    } types[] = {
        {LW_TENSOR_U8, false},        {LW_TENSOR_U16, false},     {LW_TENSOR_U32, false},
        {LW_TENSOR_S32, false},       {LW_TENSOR_U64, false},     {LW_TENSOR_S64, false},
        {LW_TENSOR_F16, false},       {LW_TENSOR_F32, false},     {LW_TENSOR_F64, false},
        {LW_TENSOR_BF16, false},      {LW_TENSOR_F32_FTZ, false}, {LW_TENSOR_F32, true},
        {LW_TENSOR_F32_FTZ, true},    {LW_TENSOR_U4, false},      {LW_TENSOR_U4_PADDED, false},
        {LW_TENSOR_U6_PADDED, false},
    };
    // Indexed by CUtensorMapSwizzle
    static const struct {
        uint32_t bytes;
        lw_swizzle_atom atom;
    } swizzles[] = {{0, LW_ATOM_16_BYTES},   {32, LW_ATOM_16_BYTES},
                    {64, LW_ATOM_16_BYTES},  {128, LW_ATOM_16_BYTES},
                    {128, LW_ATOM_32_BYTES}, {128, LW_ATOM_32_BYTES_FLIPPED},
                    {128, LW_ATOM_64_BYTES}};

    if (!out || (uintptr_t)out % MAP_ALIGNMENT || d.type >= sizeof types / sizeof *types ||
        d.rank > LW_TENSOR_AXES || !d.sizes || (d.rank > 1 && !d.strides) || !d.box || !d.steps ||
        d.interleave >= INTERLEAVES || d.swizzle >= sizeof swizzles / sizeof *swizzles ||
        d.promotion >= PROMOTIONS || d.fill >= FILLS)
        return RT_InvalidValue;
    lw_tensor_map map = {.address = (uintptr_t)d.address,
                         .rank = d.rank,
                         .type = types[d.type].type,
                         .swizzle_bytes = swizzles[d.swizzle].bytes,
                         .swizzle_atom = swizzles[d.swizzle].atom,
                         .interleave = d.interleave,
                         .im2col = im2col,
                         .rounds_to_tf32 = types[d.type].rounds_to_tf32,
                         .fills_with_nan = d.fill};
    for (uint32_t axis = 0; axis < d.rank; axis++) {
        map.sizes[axis] = d.sizes[axis];
        map.strides[axis] = axis ? d.strides[axis - 1] : 0;
        map.box[axis] = d.box[axis];
        map.steps[axis] = d.steps[axis];
    }
    if (lw_tensor_map_flaw(&map))
        return RT_InvalidValue;
    lw_tensor_map_encode(&map, out);
    return RT_Success;
}

RT_API(cuTensorMapEncodeTiled, void *out, unsigned type, uint32_t rank, void *address,
       const uint64_t *sizes, const uint64_t *strides, const uint32_t *box, const uint32_t *steps,
       unsigned interleave, unsigned swizzle, unsigned promotion, unsigned fill)
{
    return encode(out,
                  (description){type, rank, address, sizes, strides, box, steps, interleave,
                                swizzle, promotion, fill},
                  (lw_im2col){0});
}

RT_API(cuTensorMapEncodeIm2col, void *out, unsigned type, uint32_t rank, void *address,
       const uint64_t *sizes, const uint64_t *strides, const int *lower, const int *upper,
       uint32_t channels, uint32_t pixels, const uint32_t *steps, unsigned interleave,
       unsigned swizzle, unsigned promotion, unsigned fill)
{
    if (rank > LW_TENSOR_AXES || !lower || !upper || !pixels)
        return RT_InvalidValue;
    const uint32_t box[LW_TENSOR_AXES] = {channels, 1, 1, 1, 1};
    lw_im2col im2col = {.pixels = pixels};
    for (uint32_t i = 0; i + 2 < rank; i++) {
        im2col.lower[i] = (int16_t)lower[i];
        im2col.upper[i] = (int16_t)upper[i];
        if (im2col.lower[i] != lower[i] || im2col.upper[i] != upper[i])
            return RT_InvalidValue;
    }
    return encode(out,
                  (description){type, rank, address, sizes, strides, box, steps, interleave,
                                swizzle, promotion, fill},
                  im2col);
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
