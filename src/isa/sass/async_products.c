// The asynchronous matrix products: sm_90's `wgmma`, and sm_100's `tcgen05` with its tensor memory.

#include "isa/sass/reader.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_SUMS = 128, // registers
    A_REGISTERS = 4,
    DEPTH_BITS = 256, // of each row of A, in a dense product
};

lw_number_type sass_number_type(const sass_instruction *in, uint32_t skipped, lw_number_type absent)
{
    static const char *const names[LW_NUMBER_TYPES] = {
        "F16",  "BF16", "TF32", "F32", "F64", "E4M3", "E5M2", "E2M3", "E3M2",
        "E2M1", "U8",   "S8",   "U32", "S32", "U64",  "S64",  "U4",   "S4"};
    const char *end = in->modifiers.data + in->modifiers.size;
    for (const char *at = in->modifiers.data; at < end;) {
        lw_bytes modifier = {at + 1, strcspn(at + 1, ". ")};
        for (uint32_t type = 0; type < LW_NUMBER_TYPES; type++)
            if (sass_text_is(modifier, names[type]) && !skipped--)
                return (lw_number_type)type;
        at = modifier.data + modifier.size;
    }
    return absent;
}

// A word of an operand such as `gdesc[UR4]` or `tmem[UR4+0x8]`, which must be of the kind named.
static lw_operand word_of(sass_reader *r, const sass_operand *operand, const char *kind,
                          uint32_t index)
{
    r->malformed |= !lw_bytes_start_with(operand->text, kind) || operand->number != SASS_ZERO ||
                    (operand->value && *kind != 't');
    return COMPUTE(r, IADD, 32, sass_address_word(r, operand, true, index),
                   WORD(r, (uint64_t)operand->value));
}

static void add_effect(sass_reader *r, lw_method method, uint32_t count, const lw_operand *sources)
{
    lw_build_op(r->builder,
                (lw_op){.opcode = LW_OP_EFFECT, .method = method, .source_count = count}, NULL,
                sources);
}

// A product of integers does not name the type of its sums, nor one of halves that of its elements.
lw_matrix_attributes sass_product_types(const sass_instruction *in)
{
    bool is_integer = *in->mnemonic.data == 'I';
    lw_matrix_attributes shape = {.modes = sass_has(in, "SP") ? LW_SPARSE_A : 0,
                                  .sum_type = is_integer ? LW_NUMBER_S32
                                                         : sass_number_type(in, 0, LW_NUMBER_F32),
                                  .a_type = sass_number_type(in, !is_integer, LW_NUMBER_F16)};
    shape.b_type = sass_number_type(in, 1U + !is_integer, shape.a_type);
    return shape;
}

// From `.64x128x16.F32.BF16`
static lw_matrix_attributes group_shape_of(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    char *end = NULL;
    lw_matrix_attributes shape = sass_product_types(in);
    shape.m = 64;
    shape.k = DEPTH_BITS / lw_number_bits(shape.a_type) * (shape.modes & LW_SPARSE_A ? 2 : 1);
    unsigned long columns = strtoul(strstr(in->modifiers.data, ".64x") + strlen(".64x"), &end, 10);
    r->malformed |= !columns || columns > 256 || columns % 8 || *end != 'x' ||
                    strtoul(end + 1, NULL, 10) != shape.k;
    shape.n = r->malformed ? 8 : (uint32_t)columns;
    return shape;
}

// HGMMA, QGMMA and IGMMA: the result, perhaps A's registers, four uniform registers with the two
// descriptors, the sums, perhaps whether to add them, any metadata and selector, and `gsb0` if it
// ends a group. A commit with no product before it is a product whose result is RZ.
void sass_lower_group_product(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    lw_op op = {.opcode = LW_OP_MATRIX,
                .method = LW_METHOD_GROUP_PRODUCT,
                .flags = sass_has(in, "SAT") ? LW_SATURATES : 0,
                .matrix = group_shape_of(r)};
    const sass_operand *to = sass_take(r),
                       *fragments = sass_is_register(&in->operands[r->next]) ? sass_take(r) : NULL,
                       *descriptors = sass_take(r), *sums = sass_take(r),
                       *adds = sass_take_predicate(r),
                       *metadata = op.matrix.modes & LW_SPARSE_A ? sass_take(r) : NULL,
                       *selector = r->next < in->count && in->operands[r->next].kind == SASS_NUMBER
                                       ? sass_take(r)
                                       : NULL;
    bool commits = r->next < in->count;
    r->malformed |= commits && !sass_text_is(sass_take(r)->text, "gsb0");
    op.matrix.modes |= (uint8_t)(descriptors->matrix_modes ^
                                 (fragments && fragments->negated ? LW_NEGATES_PRODUCT : 0));
    op.result_count = op.matrix.n / (op.matrix.sum_type == LW_NUMBER_F16 ? 4 : 2);
    lw_operand results[MOST_SUMS], sources[7 + MOST_SUMS + A_REGISTERS];
    for (uint32_t i = 0; i < 4; i++)
        sources[op.source_count++] =
            fragments && i < 2 ? WORD(r, 0) : word_of(r, descriptors, "gdesc[", i);
    sources[op.source_count++] = sass_truth(r, adds, true);
    sources[op.source_count++] = metadata ? sass_word(r, metadata, 0) : WORD(r, 0);
    sources[op.source_count++] = selector ? sass_word(r, selector, 0) : WORD(r, 0);
    for (uint32_t i = 0; i < op.result_count; i++) {
        sources[op.source_count++] = sass_word(r, sums, i);
        results[i] = sass_destination(r, to, i);
    }
    for (uint32_t i = 0; fragments && i < A_REGISTERS; i++)
        sources[op.source_count++] = sass_word(r, fragments, i);
    if (sass_keeps(to))
        lw_build_op(r->builder, op, results, sources);
    if (commits)
        add_effect(r, LW_METHOD_COMMIT_PRODUCTS, 0, NULL);
}

// WARPGROUP.DEPBAR.LE gsb0, n
void sass_lower_product_wait(sass_reader *r)
{
    r->malformed |= !sass_text_is(sass_take(r)->text, "gsb0");
    add_effect(r, LW_METHOD_AWAIT_PRODUCTS, 1, (lw_operand[]){sass_word(r, sass_take(r), 0)});
}

// USETMAXREG.TRY_ALLOC. Registers are not pooled here, so a warp gets more at its first try.
void sass_lower_register_request(sass_reader *r)
{
    sass_put(r, sass_take(r), 0, lw_build_constant(r->builder, 1, 1));
}

// UTCHMMA and its like: A, B, the sums, a sparse A's metadata, the instruction's descriptor, and
// perhaps a run of registers with the places of the scale factors or with a mask of lanes. Then
// come whether to add the sums, and perhaps how many times to halve them. The row gives a type of
// the instruction's kind.
void sass_lower_tensor_product(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    const sass_operand *a = sass_take(r), *b = sass_take(r), *sums = sass_take(r),
                       *metadata = sass_take(r), *descriptor = sass_take(r),
                       *run = sass_is_predicate(&in->operands[r->next]) ? NULL : sass_take(r);
    bool in_tensor_memory = lw_bytes_start_with(a->text, "tmem["), paired = sass_has(in, "2CTA");
    lw_op op = {.opcode = LW_OP_EFFECT,
                .method = LW_METHOD_TMEM_PRODUCT,
                .source_count = 9,
                .matrix = {.a_type = (lw_number_type)in->row->argument,
                           .modes = (uint8_t)((in_tensor_memory ? LW_A_IN_TENSOR_MEMORY : 0) |
                                              (paired ? LW_PAIRS_BLOCKS : 0) |
                                              (sass_has(in, "WS") ? LW_WEIGHT_STATIONARY : 0))}};
    lw_operand sources[9 + 8];
    r->malformed |= a->matrix_modes || b->matrix_modes;
    sources[0] = word_of(r, a, in_tensor_memory ? "tmem[" : "gdesc[", 0);
    sources[1] = in_tensor_memory ? WORD(r, 0) : word_of(r, a, "gdesc[", 1);
    sources[2] = word_of(r, b, "gdesc[", 0);
    sources[3] = word_of(r, b, "gdesc[", 1);
    sources[4] = word_of(r, sums, "tmem[", 0);
    sources[5] = word_of(r, descriptor, "idesc[", 0);
    sources[6] = sass_truth(r, sass_take(r), true);
    sources[7] = r->next < in->count ? sass_word(r, sass_take(r), 0) : WORD(r, 0);
    sources[8] = word_of(r, metadata, "tmem[", 0);
    if (run && sass_is_register(run)) {
        for (uint32_t i = 0; i < (paired ? 8U : 4U); i++)
            sources[op.source_count++] = sass_word(r, run, i);
    } else if (run) {
        for (uint32_t i = 0; i < 2; i++)
            sources[op.source_count++] = word_of(r, run, "tmem[", i);
        op.matrix.scales = sass_scale_count(in, op.matrix.a_type == LW_NUMBER_E2M1);
    }
    lw_build_op(r->builder, op, NULL, sources);
}

// UTCBAR: the mbarrier, and the mask of a multicast.
void sass_lower_tensor_commit(sass_reader *r)
{
    lw_operand sources[2] = {sass_shared_address(r, sass_take(r))};
    bool multicast = sass_has(&r->in, "MULTICAST");
    sass_take(r);
    if (multicast)
        sources[1] = sass_word(r, sass_take(r), 0);
    add_effect(r, LW_METHOD_TMEM_COMMIT, 1U + multicast, sources);
}

// LDTM and STTM. A modifier such as .x4 repeats the shape along the columns. The row gives the
// method.
void sass_lower_tensor_access(sass_reader *r)
{
    static const char *const shapes[] = {"16dp64bit",        "16dp128bit",        "16dp256bit",
                                         "16dp32bit_t0_t15", "16dp32bit_t16_t31", NULL};
    static const struct {
        lw_tensor_shape shape;
        uint32_t registers;
    } forms[] = {{LW_SHAPE_32X32, 1},  {LW_SHAPE_16X64, 1},     {LW_SHAPE_16X128, 2},
                 {LW_SHAPE_16X256, 4}, {LW_SHAPE_16X32_LOW, 1}, {LW_SHAPE_16X32_HIGH, 1}};
    const sass_instruction *in = &r->in;
    bool stores = in->row->argument == LW_METHOD_TMEM_STORE;
    uint32_t form = sass_which(in, shapes) + 1,
             count = forms[form].registers
                     << (sass_which(in, (const char *[]){"x2", "x4", "x8", "x16", "x32", "x64",
                                                         "x128", NULL}) +
                         1);
    const sass_operand *first = sass_take(r), *second = sass_take(r);
    r->malformed |= count > MOST_SUMS;
    lw_op op = {
        .opcode = stores ? LW_OP_EFFECT : LW_OP_MATRIX,
        .method = in->row->argument,
        .source_count = 1,
        .tensor_memory = {.shape = forms[form].shape,
                          .packs = sass_has(in, "PACK16BIT") || sass_has(in, "EXPAND16BIT")}};
    lw_operand results[MOST_SUMS],
        sources[1 + MOST_SUMS] = {word_of(r, stores ? first : second, "tmem[", 0)};
    for (uint32_t i = 0; i < LW_MIN(count, MOST_SUMS); i++) {
        if (stores)
            sources[op.source_count++] = sass_word(r, second, i);
        else
            results[op.result_count++] = sass_destination(r, first, i);
    }
    lw_build_op(r->builder, op, results, sources);
}

// UTCCP: from a matrix in shared memory to tensor memory.
void sass_lower_tensor_fill(sass_reader *r)
{
    static const char *const names[] = {"128dp128bit", "2x64dp128bit_lw02_lw13",
                                        "2x64dp128bit_lw01_lw23", "4x32dp128bit", NULL};
    static const lw_tensor_shape shapes[] = {LW_SHAPE_128X256, LW_SHAPE_128X128,
                                             LW_SHAPE_64X128_TWICE, LW_SHAPE_64X128_HALVES_TWICE,
                                             LW_SHAPE_32X128_FOUR_TIMES};
    const sass_operand *to = sass_take(r), *from = sass_take(r);
    lw_op op = {.opcode = LW_OP_EFFECT,
                .method = LW_METHOD_TMEM_COPY,
                .source_count = 3,
                .tensor_memory = {.shape = shapes[sass_which(&r->in, names) + 1],
                                  .paired = sass_has(&r->in, "2CTA")}};
    lw_operand sources[3] = {word_of(r, to, "tmem[", 0)};
    for (uint32_t i = 0; i < 2; i++)
        sources[1 + i] = word_of(r, from, "gdesc[", i);
    lw_build_op(r->builder, op, NULL, sources);
}

// UTCATOMSWS works on a word with a bit for each 32 columns. FIND_AND_SET says whether it found
// room, and where; AND frees the columns whose bits are clear.
void sass_lower_column_request(sass_reader *r)
{
    const sass_operand *found = sass_take_predicate(r), *to = sass_take(r);
    lw_operand operand = sass_word(r, sass_take(r), 0);
    if (!found) {
        add_effect(r, LW_METHOD_TMEM_RELEASE, 1, &operand);
        return;
    }
    lw_op op = {.opcode = LW_OP_EFFECT,
                .method = LW_METHOD_TMEM_ALLOCATE,
                .tensor_memory.paired = sass_has(&r->in, "2CTA")};
    sass_put(r, to, 0, sass_apply(r, op, 32, operand));
    sass_put(r, found, 0, lw_build_constant(r->builder, 1, 1));
}
