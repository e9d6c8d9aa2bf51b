// What a run knows of its clusters: a block's rank, and the driver's words about their shape.

#include "isa/sass/reader.h"

#include "base/real.h"
#include "gpu/cluster.h"

const uint32_t *sass_cluster_of(const sass_reader *r)
{
    static const uint32_t none[3];
    return r->options->resources ? r->options->resources->cluster : none;
}

lw_operand sass_cluster_rank(sass_reader *r)
{
    const uint32_t *shape = sass_cluster_of(r);
    lw_operand rank = WORD(r, 0);
    for (uint32_t axis = 3; axis--;) {
        if (shape[axis] < 2)
            continue;
        lw_operand id = sass_load_word(r, SASS_BLOCK_ID, axis * 4),
                   place = shape[axis] & (shape[axis] - 1)
                               ? COMPUTE(r, UREM, 32, id, WORD(r, shape[axis]))
                               : COMPUTE(r, AND, 32, id, WORD(r, shape[axis] - 1));
        rank = COMPUTE(r, IADD, 32, COMPUTE(r, IMUL, 32, rank, WORD(r, shape[axis])), place);
    }
    return rank;
}

lw_operand sass_own_offset(sass_reader *r, lw_operand address)
{
    return r->options->to_run && lw_cluster_size(sass_cluster_of(r)) > 1
               ? COMPUTE(r, AND, 32, address, WORD(r, LW_SHARED_OFFSET_MASK))
               : address;
}

// Code finds its cluster by multiplying the block's id by this and truncating, so it must not be
// below the true value.
static uint32_t reciprocal_of(uint32_t side)
{
    float nearest = 1.0F / (float)side;
    return lw_single_bits(nearest) + ((double)nearest * side < 1);
}

bool sass_cluster_word(sass_reader *r, uint32_t offset, lw_operand *value)
{
    // As seen in the code of nvcc 13. Each of the first three is followed by its y and z.
    static const struct words {
        uint32_t shape, reciprocal, clusters, size, is_explicit;
    } on_90 = {0x144, 0x150, 0x15c, 0x188, 0x140}, on_100 = {0x2a0, 0x2b0, 0x2c0, 0x2cc, 0x36c};
    const struct words *at = r->options->architecture >= 100 ? &on_100 : &on_90;
    const uint32_t *shape = sass_cluster_of(r);
    if (r->options->architecture < 90)
        return false;
    *value = (lw_operand){0};
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t side = LW_MAX(shape[axis], 1);
        if (offset == at->shape + 4 * axis)
            *value = WORD(r, side);
        if (offset == at->reciprocal + 4 * axis)
            *value = WORD(r, reciprocal_of(side));
        if (offset == at->clusters + 4 * axis)
            *value =
                COMPUTE(r, UDIV, 32, sass_load_word(r, SASS_GRID_SIZE, axis * 4), WORD(r, side));
    }
    if (offset == at->size || offset == at->is_explicit)
        *value = WORD(r, offset == at->size ? lw_cluster_size(shape) : shape[0] > 0);
    return value->kind != LW_UNDEFINED;
}
