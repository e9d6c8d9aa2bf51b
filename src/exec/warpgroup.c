// `wgmma`: the matrix product of four warps, each of which computes 16 of its 64 rows.
//
// A warp's fragments of A and of the sums are laid out as for `mma` (matrices.c), with the sums
// repeated for each eight columns.

#include "exec/async.h"

// The sources of a product, as ir/methods.def lists them.
enum {
    A_DESCRIPTOR = 0,
    B_DESCRIPTOR = 2,
    ACCUMULATES = 4,
    SUMS = 5
};

enum {
    A_REGISTERS = 4
};

// A register holds one word of each of four lanes' runs, in one half of the rows and of the depth.
static void read_fragments(const lw_issuer *by, const lw_value *registers, lw_matrix_lines *a)
{
    const lw_matrix_attributes *shape = &by->step->decoded->op->matrix;
    uint8_t dense[LW_STRIP_ROWS][LW_PRODUCT_DEPTH_BYTES];
    for (size_t i = 0; i < A_REGISTERS; i++)
        for (size_t row = 0; row < 8; row++)
            memcpy(&dense[i % 2 * 8 + row][i / 2 * 16],
                   lw_slot(by->warp, registers[i].low) + row * 4, 16);
    lw_widen_elements(by->warp->worker, shape->a_type, false, *dense, sizeof dense, a->values);
    a->line_stride = shape->k;
    a->depth_stride = 1;
}

static bool read_matrix(const lw_issuer *by, bool is_a, lw_matrix_lines *lines)
{
    const lw_matrix_attributes *shape = &by->step->decoded->op->matrix;
    uint32_t place = by->warp->index % LW_WARPGROUP_WARPS, first = is_a ? place * LW_STRIP_ROWS : 0,
             count = is_a ? LW_STRIP_ROWS : shape->n;
    lw_shared_matrix matrix = {.type = is_a ? shape->a_type : shape->b_type,
                               .depth = shape->k,
                               .transposed =
                                   shape->modes & (is_a ? LW_TRANSPOSES_A : LW_TRANSPOSES_B)};
    if (!lw_read_descriptor(by, lw_source_pair(by, is_a ? A_DESCRIPTOR : B_DESCRIPTOR), false,
                            by->warp->worker->block.rank, &matrix) ||
        !lw_read_lines(by, &matrix, first, count, lines))
        return false;
    // The four warps read B together, so each reports a quarter of it.
    lw_report_lines(by, &matrix, first, count, is_a ? 0 : place, is_a ? 1 : LW_WARPGROUP_WARPS);
    return true;
}

// For sums that are halves, two to a register, or integers.
static void add_to_narrow_sums(const lw_issuer *by, const float *products, const lw_value *sums)
{
    const lw_decoded_op *decoded = by->step->decoded;
    const lw_op *op = decoded->op;
    uint32_t in_word = op->matrix.sum_type == LW_NUMBER_F16 ? 2 : 1;
    for (uint32_t r = 0; r < op->result_count; r++) {
        for (uint32_t lane = 0; lane < LW_WARP_LANES; lane++) {
            uint32_t old = sums ? lw_slot(by->warp, sums[r].low)[lane] : 0, word = 0;
            for (uint32_t part = 0; part < in_word; part++) {
                uint32_t i = r * in_word + part, column = i / 4 * 8 + lane % 4 * 2 + i % 2,
                         row = i / 2 % 2 * 8 + lane / 4;
                word |= lw_add_to_sum(old >> 16 * part, products[column * LW_STRIP_ROWS + row],
                                      op->matrix.sum_type, op->flags & LW_SATURATES)
                        << 16 * part;
            }
            lw_slot(by->warp, decoded->results[r].low)[lane] = word;
        }
    }
}

static bool has_whole_warpgroup(const lw_issuer *by)
{
    if (by->warp->lanes != UINT32_MAX)
        return LW_MISUSE(by,
                         "a matrix product needs all 32 lanes of the warp, and only %d are here",
                         __builtin_popcountll(by->warp->lanes));
    if ((by->warp->index | (LW_WARPGROUP_WARPS - 1)) >= by->warp->worker->program->warps)
        return LW_MISUSE(by, "`wgmma` needs a whole warpgroup of 128 threads, and the block has %u",
                         by->warp->worker->program->threads);
    return true;
}

const lw_exec_step *lw_run_group_product(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    const lw_decoded_op *decoded = step->decoded;
    const lw_op *op = decoded->op;
    const lw_matrix_attributes *shape = &op->matrix;
    const lw_steps *hot = warp->worker->program->hot;
    bool has_fragments = op->source_count > SUMS + op->result_count;
    if (warp->worker->skips_products)
        return step + 1;
    _Alignas(64) float a_values[LW_STRIP_ROWS * LW_PRODUCT_DEPTH_BYTES], strip[LW_COUNT(a_values)],
        b_values[LW_WIDEST_PRODUCT * LW_PRODUCT_DEPTH_BYTES],
        products[LW_WIDEST_PRODUCT * LW_STRIP_ROWS];
    lw_matrix_lines a = {.values = a_values}, b = {.values = b_values};
    if (has_fragments)
        read_fragments(&by, decoded->sources + SUMS + op->result_count, &a);
    if (!has_whole_warpgroup(&by) || (!has_fragments && !read_matrix(&by, true, &a)) ||
        !read_matrix(&by, false, &b))
        return NULL;
    lw_report_transfer(&by, (lw_engine_work){.kind = LW_WORK_PRODUCT,
                                             .bytes = (shape->n + (has_fragments ? 0 : shape->m)) *
                                                      LW_PRODUCT_DEPTH_BYTES,
                                             .multiply_adds = shape->m * shape->n * shape->k,
                                             .depth = shape->k});
    lw_pack_strip(&a, shape->k, shape->modes & LW_NEGATES_PRODUCT ? -1 : 1, strip);
    hot->multiply_strip(&(lw_strip_product){strip, b.values, products, shape->n, shape->k,
                                            b.line_stride, b.depth_stride});
    const lw_value *sums = lw_source_word(&by, ACCUMULATES) ? decoded->sources + SUMS : NULL;
    if (shape->sum_type == LW_NUMBER_F32)
        hot->add_to_fragments(warp, products, sums, decoded->results, op->result_count);
    else
        add_to_narrow_sums(&by, products, sums);
    return step + 1;
}

const lw_exec_step *lw_run_product_commit(const lw_exec_step *step, lw_warp *warp)
{
    LW_NOTIFY(warp->worker, async_commit, warp->index, LW_QUEUE_PRODUCTS);
    return step + 1;
}

static const lw_exec_step *meet(const lw_exec_step *step, lw_warp *warp)
{
    uint32_t group = warp->index / LW_WARPGROUP_WARPS,
             warps = LW_MIN(warp->worker->program->warps - group * LW_WARPGROUP_WARPS,
                            LW_WARPGROUP_WARPS);
    return lw_wait_at_barrier(step, warp, LW_NAMED_BARRIERS + group, warps * LW_WARP_LANES);
}

// Other warps get a turn while the product is in flight, so an observer sees a stage that was freed
// too soon.
const lw_exec_step *lw_run_product_pause(const lw_exec_step *step, lw_warp *warp)
{
    return warp->worker->observers < warp->worker->observers_end ? meet(step, warp) : step + 1;
}

// One warp's wait shows that the whole product is done, and kernels rely on that when one thread
// frees a stage for all four warps. Here each warp does its own part, so they meet at the wait.
const lw_exec_step *lw_run_product_wait(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    LW_NOTIFY(warp->worker, async_wait, warp->index, LW_QUEUE_PRODUCTS, lw_source_word(&by, 0));
    return meet(step, warp);
}
