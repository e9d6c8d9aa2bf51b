// The tensor cores' products, and the moves that spread their matrices over a warp.

#include "isa/sass/reader.h"

#include <stdlib.h>
#include <string.h>

// What LDSM or STSM does between the rows and the fragments. It has no method if that is not known.
static lw_op rearrangement_of(const sass_instruction *in, bool stores)
{
    static const char *const formats[] = {"8", "U6x16P32TO8", "U4x16P64TO8", NULL};
    uint32_t format = sass_which(in, formats);
    lw_op op = {.opcode = LW_OP_MATRIX, .flags = sass_has(in, "MT88") ? LW_TRANSPOSED : 0};
    if (sass_has(in, "16") && (op.flags || sass_has(in, "M88"))) {
        op.method = stores ? LW_METHOD_TO_ROWS : LW_METHOD_TO_FRAGMENTS;
    } else if (format != LW_NONE && !sass_has(in, "M832")) {
        op.method = stores ? LW_METHOD_BYTES_TO_ROWS : LW_METHOD_BYTES_TO_FRAGMENTS;
        op.matrix =
            (lw_matrix_attributes){.m = sass_has(in, "MT1616") ? 16 : 8, .k = 8 - 2 * format};
    }
    return op;
}

// LDSM and STSM: each of the first 8, 16 or 32 lanes gives the address of a row of 16 bytes. The
// row says whether it stores.
void sass_lower_matrix_access(sass_reader *r)
{
    bool stores = r->in.row->argument;
    const sass_operand *first = sass_take(r), *second = sass_take(r),
                       *data = stores ? second : first;
    uint32_t matrices = 1U << (sass_which(&r->in, (const char *[]){"2", "4", NULL}) + 1),
             count = LW_MIN(matrices << sass_has(&r->in, "MT1616"), 4);
    lw_op op = rearrangement_of(&r->in, stores);
    op.result_count = stores ? 4 : count;
    op.source_count = stores ? count : 4;
    lw_operand row[6] = {sass_object_of(r, SASS_SHARED),
                         sass_offset_of(r, SASS_SHARED, stores ? first : second)},
               registers[4];
    for (uint32_t i = 0; i < 4; i++)
        row[2 + i] = lw_build_temporary(r->builder, 32);
    for (uint32_t i = 0; i < count; i++)
        registers[i] = stores ? sass_word(r, data, i) : sass_destination(r, data, i);
    if (stores) {
        lw_build_op(r->builder, op, row + 2, registers);
        sass_store(r, (lw_op){.access.address_lanes = count * 8}, row, 16);
        return;
    }
    lw_build_op(r->builder,
                (lw_op){.opcode = LW_OP_LOAD,
                        .access.address_lanes = count * 8,
                        .result_count = 4,
                        .source_count = 2},
                row + 2, row);
    lw_build_op(r->builder, op, registers, row + 2);
}

void sass_lower_transposition(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    lw_operand value = sass_word(r, sass_take(r), 0);
    lw_op op = {.opcode = LW_OP_MATRIX,
                .method = sass_has(&r->in, "MT88") ? LW_METHOD_TRANSPOSE : LW_METHOD_NONE,
                .source_count = 1};
    sass_put(r, to, 0, lw_build_value(r->builder, op, 32, &value));
}

// The registers of a product's fragments in each lane, from a shape such as 16816 or 64x128x16.
typedef struct fragments {
    uint32_t a, b, result;
    uint32_t rows, depth; // 0 for a product of a whole group of warps
} fragments;

static fragments fragments_of(const sass_instruction *in)
{
    const char *shape = in->modifiers.data + strcspn(in->modifiers.data, "1386 ");
    uint32_t halves = sass_has(in, "F16") && !sass_has(in, "F32");
    if (lw_starts_with(shape, "64x"))
        return (fragments){4, 0, (uint32_t)LW_MIN(strtoul(shape + 3, NULL, 10), 256) / 2 >> halves,
                           0, 0};
    uint32_t rows = *shape == '8' ? 8 : 16, bits = 8;
    shape += rows == 8 ? 1 : LW_MIN(strspn(shape, "16"), 2);
    shape += *shape == 'x';
    shape += *shape == '8';
    uint32_t depth = (uint32_t)LW_MIN(strtoul(shape + (*shape == 'x'), NULL, 10), 256);
    switch (*in->mnemonic.data) {
    case 'D':
        return (fragments){LW_MIN(rows * depth / 16, 16), LW_MIN(depth / 2, 8), rows / 2, rows,
                           depth};
    case 'H':
        bits = sass_has(in, "TF32") ? 32 : 16;
        break;
    case 'B':
        bits = 1;
        break;
    default:
        bits = *in->mnemonic.data == 'O' || sass_has(in, "S4") || sass_has(in, "U4") ? 4 : 8;
    }
    return (fragments){LW_MIN(rows * depth * bits / (sass_has(in, "SP") ? 2048 : 1024), 4),
                       LW_MIN(depth * bits / 128, 4), rows / 4 >> halves, rows, depth};
}

// Products of single bits have no method, nor have those of sm_70's shape.
static lw_op product_of(const sass_instruction *in, const fragments *f)
{
    lw_op op = {.opcode = LW_OP_MATRIX,
                .matrix = {.m = (uint8_t)f->rows, .k = f->depth},
                .result_count = f->result};
    lw_matrix_attributes types = sass_product_types(in);
    op.flags |= types.a_type == LW_NUMBER_S8 || types.a_type == LW_NUMBER_S4 ? LW_SIGNED_A : 0;
    op.flags |= types.b_type == LW_NUMBER_S8 || types.b_type == LW_NUMBER_S4 ? LW_SIGNED_B : 0;
    op.flags |= types.a_type == LW_NUMBER_E5M2 ? LW_E5M2_A : 0;
    op.flags |= types.b_type == LW_NUMBER_E5M2 ? LW_E5M2_B : 0;
    op.flags |= sass_has(in, "SAT") ? LW_SATURATES : 0;
    if (!f->rows || in->count > 5)
        return op;
    if (sass_text_is(in->mnemonic, "HMMA") && f->rows == 16)
        op.method = sass_has(in, "TF32")   ? LW_METHOD_PRODUCT_TF32
                    : sass_has(in, "BF16") ? LW_METHOD_PRODUCT_BF16
                                           : LW_METHOD_PRODUCT_F16;
    else if (sass_text_is(in->mnemonic, "IMMA"))
        op.method = lw_number_bits(types.a_type) == 4 ? LW_METHOD_PRODUCT_I4 : LW_METHOD_PRODUCT_I8;
    else if (sass_text_is(in->mnemonic, "QMMA"))
        op.method = LW_METHOD_PRODUCT_F8;
    else if (sass_text_is(in->mnemonic, "DMMA") && !sass_rounding(in))
        op.method = LW_METHOD_PRODUCT_F64;
    return op;
}

// Result, A, B, C. Those that are in shared memory have a descriptor in place of registers.
void sass_lower_matrix_product(sass_reader *r)
{
    fragments f = fragments_of(&r->in);
    const sass_operand *to = sass_take(r);
    lw_operand results[128], sources[128 + 24];
    lw_op op = product_of(&r->in, &f);
    uint32_t sizes[] = {f.a, f.b, f.result};
    for (uint32_t k = 0; k < 3; k++) {
        const sass_operand *from = sass_take(r);
        op.method = from->negated || from->absolute ? LW_METHOD_NONE : op.method;
        k += !k && from->kind == SASS_MEMORY; // one descriptor for both A and B
        for (uint32_t i = 0; sass_is_register(from) && i < sizes[k]; i++)
            sources[op.source_count++] = sass_word(r, from, i);
    }
    for (uint32_t i = 0; i < f.result; i++)
        results[i] = sass_destination(r, to, i);
    r->malformed |= !f.result;
    lw_build_op(r->builder, op, results, sources);
}

// Result, A, B and C; then any metadata, any scale factors with their selectors, and the metadata's
// selector. If there is metadata, A's factors are in the register after it.
void sass_lower_typed_product(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    fragments f = fragments_of(in);
    bool is_sparse = sass_has(in, "SP");
    lw_op op = {.opcode = LW_OP_MATRIX,
                .method = LW_METHOD_PRODUCT_TYPED,
                .flags = sass_has(in, "SAT") ? LW_SATURATES : 0,
                .matrix = sass_product_types(in),
                .result_count = f.result,
                .source_count = 5};
    op.matrix.m = (uint8_t)f.rows;
    op.matrix.k = f.depth;
    op.matrix.modes |= sass_has(in, "UE4M3") ? LW_E4M3_SCALES : 0;
    const sass_operand *to = sass_take(r);
    lw_operand zero = WORD(r, 0), results[4], sources[5 + 3 * 4] = {zero, zero, zero, zero, zero};
    uint32_t sizes[] = {f.a, f.b, f.result};
    for (uint32_t k = 0; k < 3; k++) {
        const sass_operand *from = sass_take(r);
        for (uint32_t i = 0; i < sizes[k]; i++)
            sources[op.source_count++] = sass_word(r, from, i);
    }
    const sass_operand *first = r->next < in->count ? sass_take(r) : NULL;
    if (sass_has(in, "SF")) {
        op.matrix.scales = sass_scale_count(in, *in->mnemonic.data == 'O');
        sources[2] = sass_word(r, first, is_sparse);
        sources[3] = sass_word(r, sass_take(r), 0);
        sources[4] = sass_word(r, sass_take(r), 0);
    }
    if (is_sparse) {
        sources[0] = sass_word(r, first, 0);
        sources[1] = sass_word(r, sass_take(r), 0);
    }
    for (uint32_t i = 0; i < f.result; i++)
        results[i] = sass_destination(r, to, i);
    lw_build_op(r->builder, op, results, sources);
}
