// `wgmma`: the matrix product of four warps, each of which computes 16 of its 64 rows.
//
// A warp's fragments of A and of the sums are laid out as for `mma` (fragments.c), with the sums
// repeated for each eight columns.

#include "exec/products.h"

// The sources of a product, as ir/methods.def lists them.
enum {
    A_DESCRIPTOR = 0,
    B_DESCRIPTOR = 2,
    ACCUMULATES = 4,
    METADATA,
    SUMS = LW_GROUP_PRODUCT_SUMS,
};

enum {
    DEEPEST = 64
};

static bool read_matrix(const lw_issuer *by, bool is_a, lw_matrix_lines *lines)
{
    const lw_matrix_attributes *shape = &by->step->decoded->op->matrix;
    uint32_t place = by->warp->index % LW_WARPGROUP_WARPS, first = is_a ? place * LW_STRIP_ROWS : 0;
    lw_shared_matrix matrix = {.type = is_a ? shape->a_type : shape->b_type,
                               .depth = lines->depth,
                               .line_bytes = lines->depth * lw_number_bits(shape->a_type) / 8,
                               .transposed =
                                   shape->modes & (is_a ? LW_TRANSPOSES_A : LW_TRANSPOSES_B)};
    if (!lw_read_descriptor(by, lw_source_pair(by, is_a ? A_DESCRIPTOR : B_DESCRIPTOR), false,
                            by->warp->worker->block.rank, &matrix) ||
        !lw_read_lines(by, &matrix, first, lines))
        return false;
    // The four warps read B together, so each reports a quarter of it.
    lw_report_lines(by, &matrix, first, lines->count, is_a ? 0 : place,
                    is_a ? 1 : LW_WARPGROUP_WARPS);
    return true;
}

static bool has_whole_warpgroup(const lw_issuer *by)
{
    if ((by->warp->index | (LW_WARPGROUP_WARPS - 1)) >= by->warp->worker->program->warps)
        return LW_MISUSE(by, "`wgmma` needs a whole warpgroup of 128 threads, and the block has %u",
                         by->warp->worker->program->threads);
    return lw_has_whole_warp(by);
}

const lw_exec_step *lw_run_group_product(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    const lw_value *sums = step->decoded->sources + SUMS;
    const lw_op *op = step->decoded->op;
    const lw_matrix_attributes *shape = &op->matrix;
    bool has_fragments = op->source_count > SUMS + op->result_count,
         is_sparse = shape->modes & LW_SPARSE_A;
    if (warp->worker->skips_products)
        return step + 1;
    _Alignas(64) float a_values[LW_STRIP_ROWS * DEEPEST], b_values[LW_WIDEST_PRODUCT * DEEPEST],
        products[LW_WIDEST_PRODUCT * LW_STRIP_ROWS];
    lw_matrix_lines a = {.values = a_values,
                         .count = LW_STRIP_ROWS,
                         .depth = shape->k >> is_sparse},
                    b = {.values = b_values, .count = shape->n, .depth = shape->k};
    uint32_t bits = lw_number_bits(shape->a_type),
             lines = (shape->n << is_sparse) + (has_fragments ? 0 : shape->m);
    if (has_fragments)
        lw_read_fragments(warp, sums + op->result_count, shape->a_type, bits, &a);
    if (!has_whole_warpgroup(&by) || (!has_fragments && !read_matrix(&by, true, &a)) ||
        !read_matrix(&by, false, &b))
        return NULL;
    lw_report_transfer(&by, (lw_engine_work){.kind = LW_WORK_PRODUCT,
                                             .bytes = lines * LW_LINE_OF_A_BYTES,
                                             .multiply_adds = shape->m * shape->n * a.depth,
                                             .depth = a.depth});
    if (is_sparse)
        lw_expand_by_register(&by, METADATA, bits, &a);
    lw_multiply_lines(warp->worker, &a, &b, shape->modes & LW_NEGATES_PRODUCT, products);
    lw_add_to_registers(&by, products, lw_source_word(&by, ACCUMULATES) ? sums : NULL);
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
