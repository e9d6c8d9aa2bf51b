// Decodes the operations of sm_90 and later that async.h and products.h cover.

#include "exec/decoder.h"
#include "exec/products.h"

enum {
    PLAIN_COST = 30, // in vector steps
    COPY_COST = 2000,
    COLUMN_COST = 40, // for each column of a warp's product
    TENSOR_PRODUCT_COST = 40000,
    RESERVED_SHARED = 1024, // bytes, where the allocation of tensor memory keeps its records
};

// What an operation needs the interpreter to set up.
enum needs {
    MBARRIERS = 1 << 0,
    CLUSTER = 1 << 1,
    TENSOR_MEMORY = 1 << 2,
    NARROW_VALUES = 1 << 3,
    BARRIERS = 1 << 4,
};

static const struct {
    lw_handler *run;
    uint32_t cost, needs;
} rows[LW_METHOD_COUNT] = {
    [LW_METHOD_PHASE_90] = {lw_run_mbarrier_arrival, PLAIN_COST, MBARRIERS},
    [LW_METHOD_PHASE_REMOTE] = {lw_run_mbarrier_arrival, PLAIN_COST, MBARRIERS},
    [LW_METHOD_PHASE_TEST] = {lw_run_mbarrier_test, PLAIN_COST, MBARRIERS},
    [LW_METHOD_CLUSTER_ARRIVE] = {lw_run_cluster_arrival, PLAIN_COST, CLUSTER},
    [LW_METHOD_CLUSTER_WAIT] = {lw_run_cluster_wait, PLAIN_COST, CLUSTER},
    [LW_METHOD_COPY_IN] = {lw_run_copy_in, PLAIN_COST, MBARRIERS},
    [LW_METHOD_COPY_ACROSS] = {lw_run_copy_in, PLAIN_COST, MBARRIERS},
    [LW_METHOD_COPY_OUT] = {lw_run_copy_out, PLAIN_COST, 0},
    [LW_METHOD_TENSOR_IN] = {lw_run_tensor_load, COPY_COST, MBARRIERS},
    [LW_METHOD_TENSOR_OUT] = {lw_run_tensor_store, COPY_COST, 0},
    [LW_METHOD_REMOTE_STORE] = {lw_run_remote_store, PLAIN_COST, MBARRIERS},
    [LW_METHOD_NEXT_WORK] = {lw_run_work_request, PLAIN_COST, MBARRIERS},
    [LW_METHOD_GROUP_PRODUCT] = {lw_run_group_product, PLAIN_COST, NARROW_VALUES},
    [LW_METHOD_COMMIT_PRODUCTS] = {lw_run_product_commit, 0, 0},
    [LW_METHOD_AWAIT_PRODUCTS] = {lw_run_product_wait, PLAIN_COST, BARRIERS},
    [LW_METHOD_TMEM_ALLOCATE] = {lw_run_column_allocation, PLAIN_COST, TENSOR_MEMORY},
    [LW_METHOD_TMEM_RELEASE] = {lw_run_column_release, PLAIN_COST, TENSOR_MEMORY},
    [LW_METHOD_TMEM_LOAD] = {lw_run_tensor_memory_access, COPY_COST, TENSOR_MEMORY},
    [LW_METHOD_TMEM_STORE] = {lw_run_tensor_memory_access, COPY_COST, TENSOR_MEMORY},
    [LW_METHOD_TMEM_COPY] = {lw_run_tensor_memory_copy, COPY_COST, TENSOR_MEMORY},
    [LW_METHOD_TMEM_PRODUCT] = {lw_run_tensor_product, TENSOR_PRODUCT_COST,
                                TENSOR_MEMORY | NARROW_VALUES},
    [LW_METHOD_TMEM_COMMIT] = {lw_run_tensor_commit, PLAIN_COST, MBARRIERS},
};

// The IR's text can give any attributes, and the steps' buffers hold only the real shapes.
static bool is_well_formed(const lw_op *op)
{
    const lw_matrix_attributes *shape = &op->matrix;
    switch (op->method) {
    case LW_METHOD_GROUP_PRODUCT:
        return op->opcode == LW_OP_MATRIX && shape->n && shape->n <= LW_WIDEST_PRODUCT &&
               shape->n % 8 == 0 && lw_number_bits(shape->a_type) >= 8 &&
               lw_number_bits(shape->a_type) == lw_number_bits(shape->b_type) &&
               lw_number_bits(shape->a_type) <= 32 &&
               (uint64_t)shape->k * lw_number_bits(shape->a_type) ==
                   (uint64_t)LW_LINE_OF_A_BYTES * (shape->modes & LW_SPARSE_A ? 16 : 8) &&
               op->result_count == shape->n / (shape->sum_type == LW_NUMBER_F16 ? 4 : 2) &&
               op->source_count >= LW_GROUP_PRODUCT_SUMS + op->result_count;
    case LW_METHOD_TMEM_PRODUCT:
        return op->source_count >= 9 && shape->scales <= 4;
    case LW_METHOD_TENSOR_IN:
    case LW_METHOD_TENSOR_OUT:
        return op->source_count > LW_COPY_COORDINATES;
    case LW_METHOD_REMOTE_STORE:
        return op->source_count > 2;
    case LW_METHOD_TMEM_STORE:
        return op->source_count > 1;
    case LW_METHOD_TMEM_LOAD:
        return op->result_count > 0;
    default:
        return true;
    }
}

bool lw_is_asynchronous(const lw_op *op)
{
    return rows[op->method].run;
}

static void need_narrow_values(lw_decoder *d)
{
    if (!d->program->narrow_values)
        d->program->narrow_values = lw_narrow_values(d->arena);
}

lw_handler *lw_typed_matrix_handler(lw_decoder *d, const lw_op *op)
{
    if (d->dispatch->wave != LW_WARP_LANES)
        return NULL;
    if (op->method != LW_METHOD_PRODUCT_TYPED)
        return lw_run_byte_fragments;
    need_narrow_values(d);
    return lw_run_typed_product;
}

bool lw_decode_async(lw_decoder *d, const lw_op *op)
{
    lw_program *program = d->program;
    uint32_t needs = rows[op->method].needs;
    if (!lw_is_asynchronous(op))
        return false;
    if (!program->is_machine_code || d->dispatch->wave != LW_WARP_LANES || !is_well_formed(op) ||
        (needs & TENSOR_MEMORY && d->dispatch->shared_bytes < RESERVED_SHARED) ||
        (needs & CLUSTER && d->dispatch->cooperative)) {
        lw_emit_uncovered(d);
        return true;
    }
    program->has_mbarriers |= (needs & MBARRIERS) != 0;
    program->has_barriers |= (needs & BARRIERS) != 0;
    program->has_tensor_memory |= (needs & TENSOR_MEMORY) != 0;
    program->allocates_in_pairs |=
        op->method == LW_METHOD_TMEM_ALLOCATE && op->tensor_memory.paired;
    program->runs_clusters |= (needs & CLUSTER) != 0;
    if (needs & NARROW_VALUES)
        need_narrow_values(d);
    if (op->method == LW_METHOD_AWAIT_PRODUCTS)
        lw_emit(d, (lw_exec_step){.run = lw_run_product_pause});
    lw_emit(d,
            (lw_exec_step){.run = rows[op->method].run,
                           .decoded = lw_decode_operands(d, op),
                           .mask = op->result_count ? lw_mask_for(d, *lw_op_results(d->module, op))
                                                    : LW_SLOT_LANES});
    LW_LAST(program->segments).cost +=
        rows[op->method].cost +
        (op->method == LW_METHOD_GROUP_PRODUCT ? COLUMN_COST * op->matrix.n : 0);
    return true;
}
