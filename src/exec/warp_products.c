// The forms of `mma` that are sparse, have block scaling, or take floats of 4 or 6 bits. The common
// forms have faster steps of their own, in matrices.inc.

#include "exec/products.h"

// The sources, as ir/methods.def lists them.
enum {
    METADATA = 0,
    A_SCALES = 2,
    B_SCALES,
    SCALE_SELECTORS,
    FRAGMENTS,
};

enum {
    COLUMNS = 8
};

// The bits of a register that each element takes. Narrow floats take a byte, unless 64 are stored
// in a row.
static uint32_t bits_of(lw_number_type type, uint32_t stored_depth)
{
    bool is_packed = type == LW_NUMBER_U4 || type == LW_NUMBER_S4 ||
                     (type == LW_NUMBER_E2M1 && stored_depth == 64);
    return is_packed ? 4 : LW_MAX(lw_number_bits(type), 8);
}

// The selectors are A's first byte and its pair of lanes in a quad, and B's first byte and its
// lane.
static void apply_scales(const lw_issuer *by, const lw_matrix_lines *a, const lw_matrix_lines *b)
{
    const lw_decoded_op *decoded = by->step->decoded;
    const lw_matrix_attributes *shape = &decoded->op->matrix;
    uint32_t selectors = lw_source_word(by, SCALE_SELECTORS), a_byte = selectors & 3,
             a_pair = selectors >> 2 & 1, b_byte = selectors >> 3 & 3, b_lane = selectors >> 5 & 3;
    const uint32_t *of_a = lw_slot(by->warp, decoded->sources[A_SCALES].low),
                   *of_b = lw_slot(by->warp, decoded->sources[B_SCALES].low);
    bool are_e4m3 = shape->modes & LW_E4M3_SCALES;
    for (uint32_t row = 0; row < a->count; row++)
        lw_scale_line(by->warp->worker, a, row,
                      of_a[row % 8 * 4 + a_pair * 2 + row / 8] >> 8 * a_byte, shape->scales,
                      are_e4m3);
    for (uint32_t column = 0; column < b->count; column++)
        lw_scale_line(by->warp->worker, b, column, of_b[column * 4 + b_lane] >> 8 * b_byte,
                      shape->scales, are_e4m3);
}

const lw_exec_step *lw_run_typed_product(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    const lw_op *op = step->decoded->op;
    const lw_matrix_attributes *shape = &op->matrix;
    bool is_sparse = shape->modes & LW_SPARSE_A;
    _Alignas(64) float a_values[LW_STRIP_ROWS * LW_DEEPEST_PRODUCT],
        b_values[COLUMNS * LW_DEEPEST_PRODUCT], products[COLUMNS * LW_STRIP_ROWS];
    lw_matrix_lines a = {.values = a_values,
                         .count = LW_STRIP_ROWS,
                         .depth = shape->k >> is_sparse},
                    b = {.values = b_values, .count = COLUMNS, .depth = shape->k};
    uint32_t bits = bits_of(shape->a_type, a.depth), a_words = a.depth * bits / 64,
             b_words = b.depth * bits / 128;
    if (b.depth > LW_DEEPEST_PRODUCT || bits > 32 || bits != bits_of(shape->b_type, a.depth) ||
        (a.depth * bits != 128 && a.depth * bits != 256) || b.depth % 2 ||
        op->result_count != (shape->sum_type == LW_NUMBER_F16 ? 2 : 4) ||
        op->source_count != FRAGMENTS + a_words + b_words + op->result_count)
        return lw_stop(warp, step->insn, by.lane, LW_UNSUPPORTED,
                       "`profile` does not cover this shape of matrix product");
    if (!lw_has_whole_warp(&by))
        return NULL;
    if (step->skips_values)
        return step + 1;
    const lw_value *registers = step->decoded->sources + FRAGMENTS;
    lw_read_fragments(warp, registers, shape->a_type, bits, &a);
    lw_read_fragments(warp, registers + a_words, shape->b_type, bits, &b);
    if (is_sparse)
        lw_expand_by_register(&by, METADATA, bits, &a);
    if (shape->scales)
        apply_scales(&by, &a, &b);
    lw_multiply_lines(warp->worker, &a, &b, false, products);
    lw_add_to_registers(&by, products, registers + a_words + b_words);
    return step + 1;
}
