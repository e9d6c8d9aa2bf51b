// `tcgen05.mma`: a matrix product that one thread starts, and whose sums are in tensor memory.
//
// Its shape and types come at run time, in an instruction descriptor. In a pair of blocks, each has
// half the rows of A and of the sums, and half the columns of B.

#include "exec/async.h"

#include "base/real.h"

#include <math.h>

// The sources of a product, as ir/methods.def lists them.
enum {
    A_SOURCE = 0,
    B_DESCRIPTOR = 2,
    SUMS = 4,
    INSTRUCTION,
    ACCUMULATES,
    A_SCALES,
    B_SCALES
};

typedef struct product {
    const lw_issuer *by;
    uint32_t blocks;        // 2 for a pair
    uint32_t rows, columns; // of one block's sums
    lw_shared_matrix a, b;
    lw_number_type sum_type;
    bool negates, saturates;
    uint32_t scales;                     // scale factors along K in each line; 0 for none
    uint32_t a_scale_byte, b_scale_byte; // where in its word a line's first factor is
    bool scales_are_powers;              // they are UE8M0, and not UE4M3
} product;

static uint32_t field(uint32_t word, uint32_t first, uint32_t bits)
{
    return word >> first & ((1U << bits) - 1);
}

// The kind of instruction says what its descriptor's numbers for the types mean.
static lw_number_type type_in_kind(lw_number_type kind, uint32_t number)
{
    static const struct {
        lw_number_type kind, type;
        uint32_t number;
    } types[] = {
        {LW_NUMBER_F16, LW_NUMBER_F16, 0},   {LW_NUMBER_F16, LW_NUMBER_BF16, 1},
        {LW_NUMBER_F16, LW_NUMBER_TF32, 2},  {LW_NUMBER_S8, LW_NUMBER_U8, 0},
        {LW_NUMBER_S8, LW_NUMBER_S8, 1},     {LW_NUMBER_E4M3, LW_NUMBER_E4M3, 0},
        {LW_NUMBER_E4M3, LW_NUMBER_E5M2, 1}, {LW_NUMBER_E4M3, LW_NUMBER_E2M3, 3},
        {LW_NUMBER_E4M3, LW_NUMBER_E3M2, 4}, {LW_NUMBER_E4M3, LW_NUMBER_E2M1, 5},
        {LW_NUMBER_E2M1, LW_NUMBER_E2M1, 1},
    };
    for (size_t i = 0; i < LW_COUNT(types); i++)
        if (types[i].kind == kind && types[i].number == number)
            return types[i].type;
    return LW_NUMBER_TYPES;
}

static bool read_instruction(const lw_issuer *by, product *p)
{
    static const lw_number_type sum_types[] = {LW_NUMBER_F16, LW_NUMBER_F32, LW_NUMBER_S32,
                                               LW_NUMBER_TYPES};
    const lw_matrix_attributes *form = &by->step->decoded->op->matrix;
    uint32_t word = lw_source_word(by, INSTRUCTION), blocks = form->modes & LW_PAIRS_BLOCKS ? 2 : 1,
             scales = form->k;
    *p = (product){.by = by,
                   .blocks = blocks,
                   .rows = field(word, 24, 5) * 16 / blocks,
                   .columns = field(word, 17, 6) * 8,
                   .a = {.type = type_in_kind(form->a_type, field(word, 7, 3)),
                         .transposed = field(word, 15, 1)},
                   .b = {.type = type_in_kind(form->a_type, field(word, 10, 3)),
                         .transposed = field(word, 16, 1)},
                   .sum_type = scales ? LW_NUMBER_F32 : sum_types[field(word, 4, 2)],
                   .negates = field(word, 13, 1) != field(word, 14, 1),
                   .saturates = field(word, 3, 1),
                   .scales = scales,
                   .a_scale_byte = field(word, 29, 2),
                   .b_scale_byte = field(word, 4, 2),
                   .scales_are_powers = field(word, 23, 1)};
    if (field(word, 2, 1))
        return LW_NOT_COVERED(by, "a sparse `tcgen05.mma`");
    if (scales && field(word, 31, 1))
        return LW_NOT_COVERED(by, "a `tcgen05.mma` whose K is 96");
    if (p->a.type == LW_NUMBER_TYPES || p->b.type == LW_NUMBER_TYPES ||
        p->sum_type == LW_NUMBER_TYPES ||
        (lw_number_bits(p->a.type) > 8 && lw_number_bits(p->a.type) != lw_number_bits(p->b.type)) ||
        (p->rows != 64 && p->rows != LW_TENSOR_LANES) || !p->columns ||
        p->columns > LW_WIDEST_PRODUCT || p->columns % (8 * blocks) ||
        (scales && LW_MAX(p->a_scale_byte, p->b_scale_byte) + scales > 4))
        return LW_MISUSE(by,
                         "the instruction descriptor 0x%x gives types or a shape that this "
                         "`tcgen05.mma` cannot have",
                         word);
    if (p->rows == 64 && (scales || (blocks == 2 && form->modes & LW_A_IN_TENSOR_MEMORY)))
        return LW_NOT_COVERED(by, "this form of `tcgen05.mma` with 64 rows in a block");
    if (form->modes & LW_A_IN_TENSOR_MEMORY && lw_number_bits(p->a.type) < 8)
        return LW_NOT_COVERED(by, "a matrix of 4-bit or 6-bit elements in tensor memory");
    uint32_t bits = form->a_type == LW_NUMBER_E2M1 ? 4 : LW_MAX(lw_number_bits(p->a.type), 8);
    p->a.depth = p->b.depth = LW_PRODUCT_DEPTH_BYTES * 8 / bits;
    return true;
}

// The factor of line i is in lane i % 32 of column i / 32, and is repeated in each quarter of the
// lanes. `first` is the number in the whole matrix of the first of `lines`.
static bool scale_lines(const product *p, bool is_a, uint32_t rank, uint32_t first, uint32_t count,
                        const lw_matrix_lines *lines)
{
    if (!p->scales)
        return true;
    const uint32_t *memory = lw_tensor_columns(
        p->by, rank, lw_source_word(p->by, is_a ? A_SCALES : B_SCALES), (first + count + 31) / 32);
    uint32_t run = p->a.depth / p->scales;
    for (uint32_t i = 0; memory && i < count * p->scales; i++) {
        uint32_t line = i / p->scales, part = i % p->scales,
                 word = memory[(first + line) / 32 * LW_TENSOR_LANES + (first + line) % 32],
                 bits = field(word, 8 * (part + (is_a ? p->a_scale_byte : p->b_scale_byte)), 8);
        float power = bits == 0xff ? NAN : ldexpf(1, (int)bits - 127),
              factor = p->scales_are_powers ? power : (float)lw_small_value(bits & 0x7f, LW_E4M3);
        for (size_t k = (size_t)part * run; k < (size_t)(part + 1) * run; k++)
            lines->values[line * lines->line_stride + k * lines->depth_stride] *= factor;
    }
    return memory;
}

// With 64 rows, one block puts 16 in each quarter of the lanes. A block of a pair instead puts the
// second half of the columns in the second half of the lanes.
static uint32_t lane_of_strip(const product *p, uint32_t address, uint32_t row, uint32_t half)
{
    if (p->rows == LW_TENSOR_LANES)
        return row;
    return p->blocks == 2 ? row + 64 * half : row * 2 + (address >> 16 & 16);
}

static bool read_a(product *p, uint32_t rank, uint32_t row, lw_matrix_lines *a)
{
    const lw_issuer *by = p->by;
    if (!(by->step->decoded->op->matrix.modes & LW_A_IN_TENSOR_MEMORY)) {
        if (!lw_read_descriptor(by, lw_source_pair(by, A_SOURCE), true, rank, &p->a) ||
            !lw_read_lines(by, &p->a, row, LW_STRIP_ROWS, a))
            return false;
        lw_report_lines(by, &p->a, row, LW_STRIP_ROWS, 0, 1);
        return true;
    }
    enum {
        WORDS = LW_PRODUCT_DEPTH_BYTES / 4
    };
    uint32_t address = lw_source_word(by, A_SOURCE), dense[LW_STRIP_ROWS * WORDS],
             lane = lane_of_strip(p, address, row, 0);
    const uint32_t *memory = lw_tensor_columns(by, rank, address, WORDS);
    if (!memory)
        return false;
    for (uint32_t i = 0; i < LW_COUNT(dense); i++)
        dense[i] = memory[i % WORDS * LW_TENSOR_LANES + lane + i / WORDS];
    lw_widen_elements(by->warp->worker, p->a.type, false, (const uint8_t *)dense, sizeof dense,
                      a->values);
    a->line_stride = p->a.depth;
    a->depth_stride = 1;
    return true;
}

static void add_to_sums(const product *p, const float *products, uint32_t columns, uint32_t *sums)
{
    uint32_t kept = lw_source_word(p->by, ACCUMULATES) ? UINT32_MAX : 0;
    for (uint32_t column = 0; column < columns;
         column++, sums += LW_TENSOR_LANES, products += LW_STRIP_ROWS) {
        if (p->sum_type == LW_NUMBER_F32) {
            for (size_t row = 0; row < LW_STRIP_ROWS; row++)
                sums[row] = lw_single_bits(lw_single(sums[row] & kept) + products[row]);
        } else {
            for (size_t row = 0; row < LW_STRIP_ROWS; row++)
                sums[row] =
                    lw_add_to_sum(sums[row] & kept, products[row], p->sum_type, p->saturates);
        }
    }
}

// Multiplies one block's rows of A by the columns of B that the pair's block `half` holds.
static bool multiply_part(product *p, uint32_t rank, uint32_t half, const lw_matrix_lines *b)
{
    _Alignas(64) float a_values[LW_STRIP_ROWS * LW_DEEPEST_PRODUCT], strip[LW_COUNT(a_values)],
        products[LW_WIDEST_PRODUCT * LW_STRIP_ROWS];
    lw_matrix_lines a = {.values = a_values};
    uint32_t address = lw_source_word(p->by, SUMS), columns = p->columns / p->blocks,
             *sums = lw_tensor_columns(
                 p->by, rank, address + (p->rows == LW_TENSOR_LANES ? half * columns : 0), columns);
    for (uint32_t row = 0; sums && row < p->rows; row += LW_STRIP_ROWS) {
        if (!read_a(p, rank, row, &a) || !scale_lines(p, true, rank, row, LW_STRIP_ROWS, &a))
            return false;
        lw_pack_strip(&a, p->a.depth, p->negates ? -1 : 1, strip);
        p->by->warp->worker->program->hot->multiply_strip(&(lw_strip_product){
            strip, b->values, products, columns, p->a.depth, b->line_stride, b->depth_stride});
        add_to_sums(p, products, columns, sums + lane_of_strip(p, address, row, half));
    }
    return sums;
}

const lw_exec_step *lw_run_tensor_product(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    product p;
    if (!read_instruction(&by, &p) || (p.blocks == 2 && !lw_has_partner(&by)))
        return NULL;
    uint32_t first_rank = warp->worker->block.rank & ~(p.blocks - 1),
             columns = p.columns / p.blocks;
    _Alignas(64) float b_values[LW_WIDEST_PRODUCT * LW_DEEPEST_PRODUCT];
    lw_matrix_lines b = {.values = b_values};
    for (uint32_t half = 0; half < p.blocks && !warp->worker->skips_products; half++) {
        if (!lw_read_descriptor(&by, lw_source_pair(&by, B_DESCRIPTOR), true, first_rank + half,
                                &p.b) ||
            !lw_read_lines(&by, &p.b, 0, columns, &b) ||
            !scale_lines(&p, false, first_rank + half, half * columns, columns, &b))
            return NULL;
        lw_report_lines(&by, &p.b, 0, columns, 0, 1);
        for (uint32_t rank = first_rank; rank < first_rank + p.blocks; rank++)
            if (!multiply_part(&p, rank, half, &b))
                return NULL;
    }
    uint32_t shared_rows = step->decoded->op->matrix.modes & LW_A_IN_TENSOR_MEMORY ? 0 : p.rows;
    lw_report_transfer(&by,
                       (lw_engine_work){.kind = LW_WORK_TENSOR_PRODUCT,
                                        .bytes = (shared_rows + columns) * LW_PRODUCT_DEPTH_BYTES,
                                        .multiply_adds = p.rows * p.columns * p.a.depth,
                                        .depth = p.a.depth,
                                        .blocks = p.blocks,
                                        .fills_half = p.rows * p.blocks < LW_TENSOR_LANES});
    return step + 1;
}

// An arrival at an mbarrier, in one block or in those of a mask, once the products so far are done.
const lw_exec_step *lw_run_tensor_commit(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    bool multicast = step->decoded->op->source_count > 1;
    lw_report_transfer(&by, (lw_engine_work){.kind = LW_WORK_TENSOR_COMMIT});
    LW_EACH_LANE (rank, multicast ? (uint16_t)lw_source_word(&by, 1) : 1) {
        uint32_t address = multicast ? lw_address_in_rank(lw_source_word(&by, 0), (uint32_t)rank)
                                     : lw_source_word(&by, 0);
        lw_place place;
        if (!lw_find_mbarrier(&by, address, &place))
            return NULL;
        LW_NOTIFY(warp->worker, mbarrier, warp->index, UINT64_C(1) << by.lane, place.region,
                  (uint32_t)place.offset, LW_MBARRIER_AFTER_PRODUCTS);
        lw_update_mbarrier(&by, address, place, 1, 0);
    }
    return step + 1;
}
