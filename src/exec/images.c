// Images of one mip level, as the Vulkan specification samples them, and queries of sizes.
//
// A read outside an image gives zeros, and a write there is dropped. Integers in an image of floats
// are normalised. A texel is kept in the type that the image was given in, with only the values and
// the channels that the shader's format allows.

#include "exec/machine.h"

#include "base/real.h"

#include <math.h>

typedef struct bound_image {
    const lw_object *object;
    lw_region *region;
    const lw_allocation *allocation;
    const lw_image *image;
    uint32_t axes; // its dimensions, not counting layers
} bound_image;

/// The `access` event of an instruction, as its lanes fill it in.
typedef struct image_event {
    lw_warp_access access;
    lw_region *regions[LW_WIDEST_WAVE];
    uint64_t offsets[LW_WIDEST_WAVE];
} image_event;

static bool find_image(const lw_exec_step *step, lw_warp *warp, uint64_t lane, uint32_t source,
                       bound_image *p)
{
    const lw_dispatch *dispatch = warp->worker->program->dispatch;
    uint32_t handle = (uint32_t)lw_get(warp, step->decoded->sources[source], lane);
    lw_region *region = lw_region_of(warp->worker, handle);
    if (!region || region->allocation == LW_NONE) {
        lw_stop(warp, step->insn, (uint32_t)lane, LW_UNSUPPORTED,
                "`profile` does not cover this kind of image, such as a cube map");
        return false;
    }
    region->used = region->size;
    p->region = region;
    p->object = lw_handle_object(dispatch, handle);
    p->allocation = &dispatch->allocations.items[region->allocation];
    p->image = &p->allocation->image;
    p->axes = LW_MIN(p->object->dimensions - !!(p->object->flags & LW_LAYERED), 3);
    return true;
}

// A texel's offset in bytes, or -1 if it is outside the image.
static int64_t offset_of(const lw_image *image, const int64_t at[3])
{
    int64_t texel = 0;
    for (int axis = 3; axis--;) {
        if (at[axis] < 0 || at[axis] >= image->size[axis])
            return -1;
        texel = texel * image->size[axis] + at[axis];
    }
    return texel * image->channels * image->element.bytes;
}

static bool has_channel(const bound_image *p, size_t channel)
{
    return channel < p->image->channels &&
           (p->object->format.kind == LW_TEXEL_UNKNOWN || p->object->format.bits[channel]);
}

// The whole number that stands for 1 in a normalised integer of this many bits.
static double unit_of(uint32_t bits, bool is_signed)
{
    return (double)lw_low_bits(bits - is_signed);
}

// NaN becomes 0.
static double normalise(double value, uint32_t bits, bool is_signed)
{
    return isnan(value) ? 0
                        : rint(fmin(fmax(value, is_signed ? -1 : 0), 1) * unit_of(bits, is_signed));
}

// The floats of 11 and 10 bits have a half's exponent and no sign. They stop at their largest
// value.
static double to_unsigned_float(double value, int bits)
{
    if (!(value > 0) || isinf(value))
        return value <= 0 ? 0 : value;
    int fraction = bits - 5, last_place = LW_MAX(ilogb(value), -14) - fraction;
    return fmin(ldexp(rint(ldexp(value, -last_place)), last_place),
                0x1p16 - ldexp(1, 15 - fraction));
}

// The nearest value that a channel of the shader's format can hold.
static double in_real_format(const bound_image *p, size_t channel, double value)
{
    uint32_t bits = p->object->format.bits[channel];
    bool is_signed = p->object->format.kind == LW_TEXEL_SNORM;
    if (is_signed || p->object->format.kind == LW_TEXEL_UNORM)
        return normalise(value, bits, is_signed) / unit_of(bits, is_signed) + 0.0;
    if (p->object->format.kind != LW_TEXEL_FLOAT || bits >= 32)
        return value;
    return bits == 16 ? lw_small_value(lw_small_bits(value, LW_HALF), LW_HALF)
                      : to_unsigned_float(value, (int)bits);
}

// Vulkan leaves open what becomes of an integer that is too large for its channel. Direct3D clamps
// it.
static uint64_t clamp_integer(uint64_t value, uint32_t bits, bool is_signed)
{
    if (!bits)
        return value;
    if (!is_signed)
        return LW_MIN(value, lw_low_bits(bits));
    int64_t most = (int64_t)lw_low_bits(bits - 1);
    return (uint64_t)LW_MAX(LW_MIN((int64_t)value, most), -most - 1);
}

// An image of floats gives a real value for each channel, and any other gives an integer.
typedef struct channel_value {
    double real;
    uint64_t integer;
} channel_value;

static void read_texel(const bound_image *p, const int64_t at[3], channel_value texel[4])
{
    int64_t offset = offset_of(p->image, at);
    lw_element element = p->image->element;
    uint32_t width = element.bytes * 8U;
    bool is_signed = element.kind == 'i';
    for (size_t i = 0; i < 4; i++) {
        uint64_t bits = 0;
        texel[i] = (channel_value){i == 3, i == 3};
        if (!has_channel(p, i))
            continue;
        if (offset >= 0)
            memcpy(&bits, p->allocation->bytes + offset + i * element.bytes, element.bytes);
        double value = lw_element_value(element, bits);
        if (p->object->reals)
            texel[i].real = in_real_format(
                p, i,
                lw_element_is_real(element) ? value : fmax(value / unit_of(width, is_signed), -1));
        else
            texel[i].integer = clamp_integer(is_signed ? (uint64_t)lw_signed(bits, width) : bits,
                                             p->object->format.bits[i], is_signed);
    }
}

// The bits that the image keeps for a value that the shader writes.
static uint64_t encode_channel(const bound_image *p, size_t channel, uint64_t bits)
{
    lw_element element = p->image->element;
    uint32_t width = element.bytes * 8U;
    bool is_signed = element.kind == 'i';
    if (!p->object->reals) {
        bits = is_signed ? (uint64_t)lw_signed(bits, p->object->width) : bits;
        return clamp_integer(clamp_integer(bits, p->object->format.bits[channel], is_signed), width,
                             is_signed);
    }
    double value = in_real_format(p, channel, lw_single((uint32_t)bits));
    return lw_element_bits(
        element, lw_element_is_real(element) ? value : normalise(value, width, is_signed));
}

static void write_texel(const lw_exec_step *step, const bound_image *p, const int64_t at[3],
                        lw_warp *warp, uint64_t lane, const lw_value *values, uint32_t count)
{
    int64_t offset = offset_of(p->image, at);
    lw_element element = p->image->element;
    if (offset < 0)
        return;
    uint8_t texel[LW_MOST_PARTS * 4] = {0}, *place = p->allocation->bytes + offset;
    uint32_t bytes = p->image->channels * element.bytes;
    memcpy(texel, place, bytes);
    for (size_t i = 0; i < count && has_channel(p, i); i++) {
        uint64_t bits = encode_channel(p, i, lw_get(warp, values[i], lane));
        memcpy(texel + i * element.bytes, &bits, element.bytes);
    }
    LW_NOTIFY(warp->worker, before_write, p->region, (uint64_t)offset, bytes);
    lw_announce_texel(step, warp, (uint32_t)lane, p->region, (uint64_t)offset, bytes, texel);
    memcpy(place, texel, bytes);
}

int64_t lw_wrap_texel(int64_t at, int64_t size, lw_wrap mode)
{
    if (at >= 0 && at < size)
        return at;
    int64_t place = (int64_t)lw_signed_modulo(at, mode == LW_MIRROR ? 2 * size : size);
    if (mode == LW_CLAMP)
        return LW_MIN(LW_MAX(at, 0), size - 1);
    if (mode == LW_BORDER)
        return at;
    return place < size ? place : 2 * size - 1 - place;
}

// Samples the image, or with a `channel` below 4, gathers that channel. On entry, `at` holds the
// offset in texels.
static void sample(const bound_image *p, const lw_image *sampler, const double coordinates[3],
                   int64_t at[3], uint64_t channel, channel_value texel[4])
{
    static const uint32_t gathered[] = {3, 2, 0, 1};
    bool linear = channel < 4 || (!sampler->nearest && p->object->reals);
    double fractions[3] = {0};
    for (uint32_t axis = 0; axis < p->axes; axis++) {
        double place = coordinates[axis] * p->image->size[axis] - (linear ? 0.5 : 0);
        at[axis] += (int32_t)lw_saturate_signed(floor(place), 32);
        fractions[axis] = place - floor(place);
    }
    if (p->object->flags & LW_LAYERED && p->axes < 3)
        at[p->axes] = lw_wrap_texel((int32_t)lw_saturate_signed(rint(coordinates[p->axes]), 32),
                                    p->image->size[p->axes], LW_CLAMP);
    for (uint32_t corner = 0; corner < (linear ? 1U << p->axes : 1); corner++) {
        int64_t own[3] = {at[0], at[1], at[2]};
        double weight = 1;
        channel_value found[4];
        for (uint32_t axis = 0; axis < p->axes; axis++) {
            own[axis] =
                lw_wrap_texel(at[axis] + (corner >> axis & 1), p->image->size[axis], sampler->wrap);
            if (linear)
                weight *= corner >> axis & 1 ? fractions[axis] : 1 - fractions[axis];
        }
        read_texel(p, own, found);
        if (channel < 4)
            texel[gathered[corner % 4]] = found[channel];
        else if (!linear)
            memcpy(texel, found, sizeof found);
        for (uint32_t i = 0; channel >= 4 && linear && weight != 0 && i < 4; i++)
            texel[i].real += weight * found[i].real;
    }
}

static lw_warp_access empty_access(const lw_exec_step *step, const lw_warp *warp,
                                   lw_access_kind kind)
{
    const lw_op *op = step->decoded->op;
    return (lw_warp_access){.kind = kind,
                            .warp = warp->index,
                            .insn = step->insn,
                            .op = op,
                            .opcode = op->opcode == LW_OP_IMAGE_WRITE ? LW_OP_STORE : LW_OP_LOAD,
                            .space = LW_SPACE_DESCRIPTOR};
}

static void add_texel(image_event *event, uint64_t lane, const bound_image *p, const int64_t at[3])
{
    int64_t offset = offset_of(p->image, at);
    if (offset < 0)
        return;
    event->access.lanes |= UINT64_C(1) << lane;
    event->access.bytes = p->image->channels * p->image->element.bytes;
    event->regions[lane] = p->region;
    event->offsets[lane] = (uint64_t)offset;
}

static bool run_lane(const lw_exec_step *step, lw_warp *warp, uint64_t lane, image_event *event)
{
    const lw_decoded_op *decoded = step->decoded;
    const lw_op *op = decoded->op;
    bound_image p, sampler;
    if (!find_image(step, warp, lane, 0, &p) || !find_image(step, warp, lane, 1, &sampler))
        return false;
    int64_t at[3] = {0};
    double coordinates[3] = {0};
    channel_value texel[4] = {0};
    for (uint32_t axis = 0; axis < LW_MIN(p.object->dimensions, 3); axis++) {
        uint32_t bits = (uint32_t)lw_get(warp, decoded->sources[2 + axis], lane);
        coordinates[axis] = lw_single(bits);
        at[axis] = op->method == LW_METHOD_TEXEL ? (int32_t)bits : 0;
        at[axis] +=
            op->image.offset_source && axis < p.axes
                ? (int32_t)lw_get(warp, decoded->sources[op->image.offset_source + axis], lane)
                : 0;
    }
    const lw_value *rest = decoded->sources + 2 + op->image.coordinates;
    if (op->flags & LW_AT_LEVEL && lw_get(warp, *rest, lane) && !p.image->made_up)
        return lw_stop(warp, step->insn, (uint32_t)lane, LW_UNSUPPORTED,
                       "the shader reads mip level %d of %s, and an image of `profile` has only "
                       "level 0",
                       (int32_t)lw_get(warp, *rest, lane), p.region->name);
    event->access.allocations |= lw_allocation_bit(p.region) | lw_allocation_bit(sampler.region);
    if (op->method == LW_METHOD_TEXEL)
        add_texel(event, lane, &p, at);
    if (op->opcode == LW_OP_IMAGE_READ && op->flags & LW_WRITABLE &&
        event->access.lanes >> lane & 1)
        lw_announce_texel(step, warp, (uint32_t)lane, p.region, event->offsets[lane],
                          event->access.bytes, NULL);
    if (op->opcode == LW_OP_IMAGE_WRITE)
        write_texel(step, &p, at, warp, lane, rest, op->source_count - 2 - op->image.coordinates);
    else if (op->method == LW_METHOD_TEXEL)
        read_texel(&p, at, texel);
    else
        sample(&p, sampler.image, coordinates, at,
               op->method == LW_METHOD_GATHER ? lw_get(warp, *rest, lane) % 4 : 4, texel);
    for (uint32_t i = 0; i < LW_MIN(op->result_count, 4); i++)
        lw_set(warp, decoded->results[i], lane,
               p.object->reals ? lw_real_bits(texel[i].real, decoded->width)
                               : lw_truncate(texel[i].integer, decoded->width));
    return true;
}

const lw_exec_step *lw_run_image(const lw_exec_step *step, lw_warp *warp)
{
    image_event event;
    event.access = empty_access(step, warp, LW_ACCESS_IMAGE);
    event.access.regions = event.regions;
    event.access.offsets = event.offsets;
    LW_EACH_LANE (lane, warp->lanes)
        if (!run_lane(step, warp, lane, &event))
            return NULL;
    LW_NOTIFY(warp->worker, access, &event.access);
    return step + 1;
}

static uint64_t query_result(const lw_decoded_op *decoded, lw_warp *warp, uint64_t lane,
                             const bound_image *p, uint32_t index)
{
    const lw_allocation *allocation = p->allocation;
    int64_t at[3] = {0};
    switch (decoded->op->method) {
    case LW_METHOD_SIZE: {
        uint64_t level = index < p->axes ? LW_MIN(lw_get(warp, decoded->sources[1], lane), 31) : 0;
        return LW_MAX(p->image->size[index % 3] >> level, 1);
    }
    case LW_METHOD_LENGTH:
        if (allocation->limit)
            return allocation->elements;
        return allocation->size < p->object->start
                   ? 0
                   : (allocation->size - p->object->start) / LW_MAX(p->object->stride, 1);
    case LW_METHOD_TEXEL_OFFSET:
        for (uint32_t axis = 0; axis < LW_MIN(decoded->op->image.coordinates, 3); axis++)
            at[axis] = (int32_t)lw_get(warp, decoded->sources[1 + axis], lane);
        return LW_MIN((uint64_t)offset_of(p->image, at), LW_OUT_OF_BOUNDS);
    default:
        return 1;
    }
}

const lw_exec_step *lw_run_query(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    lw_warp_access access = empty_access(step, warp, LW_ACCESS_QUERY);
    LW_EACH_LANE (lane, warp->lanes) {
        bound_image p;
        if (!find_image(step, warp, lane, 0, &p))
            return NULL;
        access.allocations |= lw_allocation_bit(p.region);
        if (decoded->op->method == LW_METHOD_TEXEL_OFFSET &&
            (p.image->element.bytes * 8U != p.object->width ||
             lw_element_is_real(p.image->element) != (p.object->reals != 0)))
            return lw_stop(warp, step->insn, (uint32_t)lane, LW_BAD_INPUT,
                           "an atomic needs texels of the shader's own type, and %s holds %s",
                           p.region->name, lw_element_name(&warp->worker->arena, p.image->element));
        for (uint32_t i = 0; i < decoded->op->result_count; i++)
            lw_set(warp, decoded->results[i], lane,
                   lw_truncate(query_result(decoded, warp, lane, &p, i), decoded->width));
    }
    LW_NOTIFY(warp->worker, access, &access);
    return step + 1;
}
