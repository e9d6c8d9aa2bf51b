// CUDA's texture objects, as the appendix "Texture Fetching" of the CUDA Programming Guide gives
// them. There is one mip level.

#include "exec/machine.h"

#include "base/real.h"

#include <math.h>

enum {
    WEIGHT_STEPS = 256 // the hardware blends with 8 bits of fraction
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 4")

typedef struct fetch {
    const lw_texture *texture;
    lw_region *region;
    const uint8_t *texels;
    uint64_t last; // the offset in the region of the last texel read
} fetch;

static uint64_t texel_bytes(const lw_texture *t)
{
    return (uint64_t)t->channels * t->channel_bytes;
}

static bool find_texture(const lw_exec_step *step, lw_warp *warp, uint32_t lane, uint32_t handle,
                         fetch *f)
{
    const lw_dispatch *dispatch = warp->worker->program->dispatch;
    const lw_texture *t =
        handle - 1 < dispatch->textures.count ? &dispatch->textures.items[handle - 1] : NULL;
    if (!dispatch->for_program)
        return lw_stop(warp, step->insn, lane, LW_UNSUPPORTED,
                       "a texture object cannot be made up; profile the program that makes it, "
                       "with `lanewise profile -- PROGRAM`");
    lw_region *region = t && t->address ? lw_region_at(warp->worker, t->address, false) : NULL;
    uint64_t offset = region ? t->address - region->address : 0;
    if (!region || offset > region->size ||
        (double)t->pitch * ((double)t->size[1] * t->size[2] - 1) +
                (double)(t->size[0] * texel_bytes(t)) >
            (double)(region->size - offset))
        return lw_raise(warp, step->insn, lane, LW_BAD_ADDRESS,
                        t ? "texture object %u has been destroyed, or its memory freed"
                          : "there is no texture object %u",
                        handle);
    *f = (fetch){t, region, region->bytes + offset, offset};
    return true;
}

static bool returns_floats(const lw_texture *t)
{
    return t->kind == 'f' || t->flags & LW_TEXTURE_UNIT_VALUES;
}

// Turns a texel's channels of 8 or 16 bits into words.
static void widen_channels(const lw_texture *t, const uint8_t *place, uint32_t words[4])
{
    lw_element element = {(char)t->kind, (uint8_t)t->channel_bytes};
    uint32_t width = t->channel_bytes * 8;
    for (size_t i = 0; i < t->channels; i++) {
        words[i] = width == 8 ? place[i] : (uint32_t)(place[i * 2] | place[i * 2 + 1] << 8);
        double value = t->kind == 'u' ? words[i] : lw_element_value(element, words[i]);
        if (t->kind != 'f' && returns_floats(t))
            value = LW_MAX(value / (double)lw_low_bits(width - (t->kind == 'i')), -1);
        words[i] = returns_floats(t) ? lw_single_bits((float)value) : (uint32_t)(int32_t)value;
    }
}

ALWAYS_INLINE void read_texel(fetch *f, const int64_t at[3], uint32_t words[4])
{
    const lw_texture *t = f->texture;
    if ((uint64_t)at[0] >= t->size[0] || (uint64_t)at[1] >= t->size[1] ||
        (uint64_t)at[2] >= t->size[2]) {
        memcpy(words, t->border, sizeof t->border);
        return;
    }
    const uint8_t *place = f->texels + (uint64_t)(at[2] * t->size[1] + at[1]) * t->pitch +
                           (uint64_t)at[0] * texel_bytes(t);
    f->last = (uint64_t)(place - f->region->bytes);
    memset(words, 0, 4 * sizeof *words);
    if (t->channel_bytes != 4)
        widen_channels(t, place, words);
    else if (t->channels == 1)
        memcpy(words, place, 4);
    else
        memcpy(words, place, texel_bytes(t));
}

static int64_t floor_to_integer(double value)
{
    int64_t whole = (int64_t)LW_MAX(LW_MIN(value, 0x1p48), -0x1p48);
    return whole - ((double)whole > value);
}

// Samples the texture, or with a `channel` below 4, gathers that channel. On entry, `at` holds the
// layer, if there is one. Only the first `channels` are blended.
ALWAYS_INLINE void sample(fetch *f, uint32_t axes, uint32_t channels, const uint32_t coordinates[3],
                          int64_t at[3], uint32_t channel, uint32_t words[4])
{
    static const uint32_t gathered[] = {3, 2, 0, 1};
    const lw_texture *t = f->texture;
    bool linear = channel < 4 || t->flags & LW_TEXTURE_LINEAR;
    double fractions[3] = {0}, sums[4] = {0};
    UNROLLED for (uint32_t axis = 0; axis < axes; axis++)
    {
        double place = lw_single(coordinates[axis]);
        place =
            (isnan(place) ? 0 : place) * (t->flags & LW_TEXTURE_UNIT_PLACES ? t->size[axis] : 1);
        int64_t steps = floor_to_integer(linear ? (place - 0.5) * WEIGHT_STEPS + 0.5 : place);
        at[axis] = linear ? lw_floor_divide(steps, WEIGHT_STEPS) : steps;
        fractions[axis] = linear ? (double)(steps - at[axis] * WEIGHT_STEPS) / WEIGHT_STEPS : 0;
    }
    // At a texel's centre, the others have no weight.
    linear &= channel < 4 || fractions[0] + fractions[1] + fractions[2] != 0;
    for (uint32_t corner = 0; corner < (linear ? 1U << axes : 1); corner++) {
        int64_t own[3] = {at[0], at[1], at[2]};
        double weight = 1;
        uint32_t found[4];
        UNROLLED for (uint32_t axis = 0; axis < axes; axis++)
        {
            own[axis] += corner >> axis & 1;
            if ((uint64_t)own[axis] >= t->size[axis])
                own[axis] = lw_wrap_texel(own[axis], t->size[axis], t->wrap[axis]);
            weight *= corner >> axis & 1 ? fractions[axis] : 1 - fractions[axis];
        }
        read_texel(f, own, linear ? found : words);
        if (channel < 4)
            words[gathered[corner % 4]] = found[channel];
        for (uint32_t i = 0; linear && channel >= 4 && weight != 0 && i < channels; i++)
            sums[i] += weight * lw_single(found[i]);
    }
    for (uint32_t i = 0; linear && channel >= 4 && i < channels; i++)
        words[i] = lw_single_bits((float)sums[i]);
}

// `axes` is the number of coordinates, and the channels from `channels` on are not wanted.
ALWAYS_INLINE const lw_exec_step *fetch_texels(const lw_exec_step *step, lw_warp *warp,
                                               uint32_t axes, uint32_t channels)
{
    const lw_decoded_op *decoded = step->decoded;
    const lw_op *op = decoded->op;
    const lw_value *coordinates = decoded->sources + 4;
    lw_region *regions[LW_WIDEST_WAVE];
    uint64_t offsets[LW_WIDEST_WAVE], addresses[LW_WIDEST_WAVE], allocations = 0;
    fetch f = {0};
    uint32_t handle = 0;
    LW_EACH_LANE (lane, warp->lanes) {
        uint32_t own_handle = lw_slot(warp, decoded->sources[2].low)[lane];
        if ((!f.texture || own_handle != handle) &&
            !find_texture(step, warp, (uint32_t)lane, handle = own_handle, &f))
            return NULL;
        assert(f.texture && f.region);
        uint32_t layer = (uint32_t)lw_get(warp, decoded->sources[3], lane), places[3] = {0},
                 words[4] = {0};
        int64_t at[3] = {0, 0, LW_MIN(layer, f.texture->size[2] - 1)};
        UNROLLED for (uint32_t axis = 0; axis < axes; axis++) at[axis] =
            (int32_t)(places[axis] = (uint32_t)lw_get(warp, coordinates[axis], lane));
        if (op->method == LW_METHOD_FETCH_TEXEL)
            read_texel(&f, at, words);
        else
            sample(&f, axes, channels, places, at,
                   op->method == LW_METHOD_FETCH_GATHER ? op->image.gather_channel : 4, words);
        const lw_value *result = decoded->results;
        LW_EACH_LANE (channel, op->image.channel_mask & 15)
            lw_set(warp, *result++, lane, words[channel]);
        addresses[lane] = lw_observed_address(f.region, f.last);
        regions[lane] = f.region;
        offsets[lane] = f.last;
        allocations |= lw_allocation_bit(f.region);
    }
    assert(f.texture); // a step never runs with no lanes
    lw_warp_access access = {.kind = LW_ACCESS_TEXTURE,
                             .warp = warp->index,
                             .insn = step->insn,
                             .op = op,
                             .opcode = LW_OP_LOAD,
                             .space = LW_SPACE_GLOBAL,
                             .bytes = (uint32_t)texel_bytes(f.texture),
                             .allocations = allocations,
                             .lanes = warp->lanes,
                             .regions = regions,
                             .offsets = offsets,
                             .addresses = addresses};
    LW_NOTIFY(warp->worker, access, &access);
    return step + 1;
}

// One channel of a plane is by far the commonest fetch, so it is compiled by itself.
const lw_exec_step *lw_run_texture(const lw_exec_step *step, lw_warp *warp)
{
    const lw_op *op = step->decoded->op;
    if (op->image.coordinates == 2 && op->image.channel_mask == 1)
        return fetch_texels(step, warp, 2, 1);
    return fetch_texels(step, warp, LW_MIN(op->image.coordinates, 3), 4);
}
