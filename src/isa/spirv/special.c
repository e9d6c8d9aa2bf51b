// Sampled images, wave operations, rays, and instructions that we do not know.

#include "isa/spirv/reader.h"

void spv_lower_sampled_image(spv_reader *r)
{
    const spv_value *image = spv_next_value(r);
    lw_operand handles[] = {image->scalars[0], image->scalars[0]};
    if (r->opcode == SpvOpSampledImage)
        handles[1] = spv_next_scalar(r);
    spv_value *result = spv_define(r, lw_copy(r->scratch, handles, 2, sizeof *handles),
                                   r->opcode == SpvOpSampledImage ? 2 : 1);
    result->name = image->name;
    result->subscripts = image->subscripts;
}

void spv_read_scope(spv_reader *r)
{
    uint32_t scope = spv_next_constant(r);
    if (scope != SpvScopeSubgroup)
        spv_reject(r, "scope %u", scope);
}

static uint32_t next_cluster_size(spv_reader *r)
{
    uint32_t size = spv_next_constant(r);
    if (!size || size & (size - 1))
        spv_reject(r, "a cluster of %u lanes", size);
    return size;
}

// Reductions and scans. The row's operation is the one for a reduction over the whole wave.
void spv_lower_group(spv_reader *r)
{
    spv_read_scope(r);
    uint32_t operation = spv_word(r), value = r->next;
    spv_word(r);
    if (operation == SpvGroupOperationClusteredReduce) {
        uint32_t size = r->row.number = next_cluster_size(r);
        // A cluster of 32 or more is the whole wave on some machines only.
        r->row.op = size >= 32 ? LW_OP_UNKNOWN : size >= 4 ? LW_OP_QUAD_PICK : LW_OP_PURE;
    } else if (operation > SpvGroupOperationClusteredReduce) {
        // The partitioned forms differ by lane, and cannot be run.
        r->row.op = LW_OP_SCAN;
        r->row.method = LW_METHOD_NONE;
        spv_skip_rest(r);
    } else if (operation != SpvGroupOperationReduce) {
        r->row.op = LW_OP_SCAN;
        bool inclusive = operation == SpvGroupOperationInclusiveScan;
        if (r->row.method == LW_METHOD_MASK_COUNT)
            r->row.method = inclusive ? LW_METHOD_MASK_INCLUSIVE : LW_METHOD_MASK_EXCLUSIVE;
        else if (r->row.method == LW_METHOD_REDUCE)
            r->row.method = inclusive ? LW_METHOD_INCLUSIVE : LW_METHOD_EXCLUSIVE;
    }
    uint32_t end = r->next;
    r->next = value;
    r->row.shape = "v";
    if (r->opcode == SpvOpGroupNonUniformBallotBitCount)
        spv_lower_whole(r);
    else
        spv_lower_each(r);
    r->next = end;
}

// Shape: `&` for all the lanes of a quad, or `|` for any.
void spv_lower_quad_vote(spv_reader *r)
{
    r->row.method = LW_METHOD_REDUCE;
    r->row.combiner = *r->row.shape == '&' ? LW_OP_AND : LW_OP_OR;
    r->row.number = 4;
    spv_lower_as(r, spv_lower_each, r->row.op, "v");
}

// A vector gets one answer, though DXC has asked for one per component.
void spv_lower_all_equal(spv_reader *r)
{
    uint32_t start = r->next;
    if (*r->row.shape == 's')
        spv_word(r);
    const spv_type *type = spv_next_value(r)->type;
    r->row.number = type->real ? type->width : 0;
    r->next = start;
    (r->type->scalars > 1 ? spv_lower_each : spv_lower_whole)(r);
}

// The size of a cluster may follow the scope, the value and the distance.
void spv_lower_rotate(spv_reader *r)
{
    uint32_t start = r->next;
    for (int i = 0; i < 3; i++)
        spv_word(r);
    r->row.number = spv_more(r) ? next_cluster_size(r) : 0;
    uint32_t end = r->next;
    r->next = start;
    spv_lower_each(r);
    r->next = end;
}

// The shaders that a ray runs rewrite its payload. The NV forms name it by location, and then
// every payload is taken as rewritten.
void spv_lower_trace(spv_reader *r)
{
    lw_operands sources = {0};
    const spv_value *last = NULL;
    do {
        last = spv_next_value(r);
        spv_gather(r, &sources, last);
    } while (spv_more(r));
    spv_emit_result(r, (lw_op){.opcode = LW_OP_TRACE}, &sources);
    if (last->type->kind == SPV_POINTER)
        spv_overwrite(r, last, LW_OP_RAY_RESULT);
    for (uint32_t i = 0; last->type->kind != SPV_POINTER && i < r->payloads.count; i++)
        spv_overwrite(r, spv_value_at(r, r->payloads.items[i]), LW_OP_RAY_RESULT);
}

// Any word that names a value counts as a source, which keeps that value alive. The results are
// unknown, and so is any local variable that the instruction was given.
void spv_lower_unknown(spv_reader *r)
{
    lw_operands sources = {0};
    while (spv_more(r)) {
        uint32_t word = spv_word(r);
        const spv_id *id = word < r->bound ? r->ids[word] : NULL;
        if (!id || id->kind != SPV_VALUE ||
            (id->value.function != LW_NONE && id->value.function != r->builder->function_id))
            continue;
        spv_gather(r, &sources, &id->value);
        if (id->value.type->kind == SPV_POINTER &&
            lw_space_is_private(spv_space_of(id->value.type->storage)))
            spv_overwrite(r, &id->value, LW_OP_UNKNOWN);
    }
    spv_emit_result(r, (lw_op){.opcode = LW_OP_UNKNOWN}, &sources);
}
