// `tcgen05.mma`: a matrix product that one thread starts, and whose sums are in tensor memory.
//
// Its shape and types come at run time, in an instruction descriptor. In a pair of blocks, each has
// half the rows of A and of the sums, and half the columns of B.

#include "exec/tensor_products.h"

#include "base/real.h"
#include "exec/products.h"

#include <math.h>

// The sources of a product, as ir/methods.def lists them.
enum {
    A_SOURCE = 0,
    B_DESCRIPTOR = 2,
    SUMS = 4,
    INSTRUCTION = LW_TENSOR_PRODUCT_DESCRIPTOR,
    ACCUMULATES,
    HALVINGS,
    METADATA,
    A_SCALES,
    B_SCALES,
    LANE_MASK = A_SCALES,
};

typedef struct product {
    const lw_issuer *by;
    uint32_t blocks;        // 2 for a pair
    uint32_t rows, columns; // of one block's sums
    // With fewer than 128 rows, the columns may be divided into this many groups, which share the
    // lanes. If they are not, each 16 rows take half of a quarter of the lanes.
    uint32_t folds;
    lw_shared_matrix a, b;
    lw_number_type sum_type;
    bool a_in_tensor_memory, is_sparse, negates, saturates;
    uint32_t metadata_column;            // from the address of the metadata
    uint32_t scales;                     // scale factors along K in each line; 0 for none
    uint32_t a_scale_byte, b_scale_byte; // where in its word a line's first factor is
    bool scales_are_e4m3;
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

static bool is_valid(const product *p, bool is_weight_stationary)
{
    if (p->a.type == LW_NUMBER_TYPES || p->b.type == LW_NUMBER_TYPES ||
        p->sum_type == LW_NUMBER_TYPES)
        return false;
    return LW_MAX(lw_number_bits(p->a.type), 8) == LW_MAX(lw_number_bits(p->b.type), 8) &&
           (p->rows == LW_TENSOR_LANES || p->rows == 64 ||
            (p->rows == 32 && is_weight_stationary)) &&
           p->columns && p->columns <= LW_WIDEST_PRODUCT &&
           p->columns % (8 * LW_MAX(p->blocks, p->folds)) == 0 &&
           (!p->scales || LW_MAX(p->a_scale_byte, p->b_scale_byte) + p->scales <= 4);
}

static bool read_instruction(const lw_matrix_attributes *form, uint32_t word, product *p)
{
    static const lw_number_type sum_types[] = {LW_NUMBER_F16, LW_NUMBER_F32, LW_NUMBER_S32,
                                               LW_NUMBER_TYPES};
    uint32_t blocks = form->modes & LW_PAIRS_BLOCKS ? 2 : 1;
    bool is_weight_stationary = form->modes & LW_WEIGHT_STATIONARY;
    *p = (product){.blocks = blocks,
                   .rows = field(word, 24, 5) * 16 / blocks,
                   .columns = field(word, 17, 6) * 8,
                   .folds = 1,
                   .a = {.type = type_in_kind(form->a_type, field(word, 7, 3)),
                         .transposed = field(word, 15, 1)},
                   .b = {.type = type_in_kind(form->a_type, field(word, 10, 3)),
                         .transposed = field(word, 16, 1)},
                   .sum_type = form->scales ? LW_NUMBER_F32 : sum_types[field(word, 4, 2)],
                   .a_in_tensor_memory = form->modes & LW_A_IN_TENSOR_MEMORY,
                   .is_sparse = field(word, 2, 1),
                   .negates = field(word, 13, 1) != field(word, 14, 1),
                   .saturates = field(word, 3, 1),
                   .metadata_column = field(word, 0, 2),
                   .scales = form->scales,
                   .a_scale_byte = field(word, 29, 2),
                   .b_scale_byte = field(word, 4, 2),
                   .scales_are_e4m3 = !field(word, 23, 1)};
    if (p->rows && (is_weight_stationary || (blocks == 2 && !p->is_sparse)))
        p->folds = LW_TENSOR_LANES / p->rows;
    if (!is_valid(p, is_weight_stationary))
        return false;
    uint32_t bits = form->a_type == LW_NUMBER_E2M1 ? 4 : LW_MAX(lw_number_bits(p->a.type), 8);
    p->a.line_bytes = LW_LINE_OF_A_BYTES;
    p->a.depth = p->a.line_bytes * 8 / bits;
    p->b.line_bytes = p->a.line_bytes << p->is_sparse;
    p->b.depth = p->a.depth << p->is_sparse;
    return true;
}

static lw_engine_work work_of(const product *p)
{
    return (lw_engine_work){.kind = LW_WORK_TENSOR_PRODUCT,
                            .bytes = (p->a_in_tensor_memory ? 0 : p->rows * p->a.line_bytes) +
                                     p->columns / p->blocks * p->b.line_bytes,
                            .multiply_adds = p->rows * p->columns * p->a.depth,
                            .depth = p->a.depth,
                            .blocks = p->blocks,
                            .fills_half = p->rows * p->folds < LW_TENSOR_LANES};
}

bool lw_tensor_product_work(const lw_op *op, uint32_t descriptor, lw_engine_work *work)
{
    product p;
    if (!read_instruction(&op->matrix, descriptor, &p))
        return false;
    *work = work_of(&p);
    return true;
}

static bool begin_product(const lw_issuer *by, product *p)
{
    uint32_t word = lw_source_word(by, INSTRUCTION);
    if (!read_instruction(&by->step->decoded->op->matrix, word, p))
        return LW_MISUSE(by,
                         "the instruction descriptor 0x%x gives types or a shape that this "
                         "`tcgen05.mma` cannot have",
                         word);
    p->by = by;
    if (p->scales && field(word, 31, 1))
        return LW_NOT_COVERED(by, "a `tcgen05.mma` whose K is 96");
    if (p->scales && p->rows < LW_TENSOR_LANES)
        return LW_NOT_COVERED(by, "block scaling with 64 rows in a block");
    return p->blocks == 1 || lw_has_partner(by);
}

// The factors of line i are in lane i % 32 of column i / 32, and are repeated in each quarter of
// the lanes. `first` is the number in the whole matrix of the first of `lines`.
static bool scale_lines(const product *p, bool is_a, uint32_t rank, uint32_t first,
                        const lw_matrix_lines *lines)
{
    if (!p->scales)
        return true;
    const uint32_t *memory =
        lw_tensor_columns(p->by, rank, lw_source_word(p->by, is_a ? A_SCALES : B_SCALES),
                          (first + lines->count + 31) / 32);
    for (uint32_t i = 0; memory && i < lines->count; i++) {
        uint32_t word = memory[(first + i) / 32 * LW_TENSOR_LANES + (first + i) % 32];
        lw_scale_line(p->by->warp->worker, lines, i,
                      word >> 8 * (is_a ? p->a_scale_byte : p->b_scale_byte), p->scales,
                      p->scales_are_e4m3);
    }
    return memory;
}

// Sixteen rows of one block, and the group of columns that they are multiplied by.
typedef struct strip {
    uint32_t rank, row, group;
} strip;

// The strip's first lane, in the matrix whose address is in a source.
static uint32_t lane_of(const product *p, uint32_t source, strip s)
{
    if (p->rows * p->folds == LW_TENSOR_LANES)
        return s.row + s.group % p->folds * p->rows;
    return s.row * 2 + (lw_source_word(p->by, source) >> 16 & 16);
}

static void report_strip(const product *p, lw_opcode opcode, strip s, uint32_t lane,
                         uint32_t column, uint32_t columns)
{
    lw_report_tensor_access(p->by, s.rank, opcode, lane << 16 | (column & 0xffff), LW_STRIP_ROWS,
                            columns);
}

static bool read_a(product *p, strip s, lw_matrix_lines *a)
{
    const lw_issuer *by = p->by;
    if (!p->a_in_tensor_memory) {
        if (!lw_read_descriptor(by, lw_source_pair(by, A_SOURCE), true, s.rank, &p->a) ||
            !lw_read_lines(by, &p->a, s.row, a))
            return false;
        lw_report_lines(by, &p->a, s.row, LW_STRIP_ROWS, 0, 1);
        return true;
    }
    enum {
        WORDS = LW_LINE_OF_A_BYTES / 4
    };
    uint32_t dense[LW_STRIP_ROWS * WORDS], lane = lane_of(p, A_SOURCE, s);
    const uint32_t *memory = lw_tensor_columns(by, s.rank, lw_source_word(by, A_SOURCE), WORDS);
    if (!memory)
        return false;
    report_strip(p, LW_OP_LOAD, s, lane, lw_source_word(by, A_SOURCE), WORDS);
    for (uint32_t i = 0; i < LW_COUNT(dense); i++)
        dense[i] = memory[i % WORDS * LW_TENSOR_LANES + lane + i / WORDS];
    *a = (lw_matrix_lines){a->values, LW_STRIP_ROWS, p->a.depth, p->a.depth, 1};
    lw_widen_lines(by->warp->worker, p->a.type,
                   p->a.depth > LW_LINE_OF_A_BYTES ? LW_PACKED : LW_ONE_PER_BYTE,
                   (const uint8_t *)dense, a);
    return true;
}

// For elements of 16 bits or more, a word has half of the metadata of two rows, and the other half
// is eight lanes on. For narrower ones, each row has two columns of its own lane.
static bool expand_a(const product *p, strip s, lw_matrix_lines *a)
{
    if (!p->is_sparse)
        return true;
    uint32_t bits = LW_LINE_OF_A_BYTES * 8 / p->a.depth;
    const uint32_t *words = lw_tensor_columns(
        p->by, s.rank, lw_source_word(p->by, METADATA) + p->metadata_column, bits >= 16 ? 1 : 2);
    if (!words)
        return false;
    words += lane_of(p, METADATA, s);
    lw_sparsity sparsity;
    for (uint32_t row = 0; row < LW_STRIP_ROWS; row++) {
        uint32_t shift = row / 8 * 16;
        if (bits >= 16)
            sparsity.rows[row] =
                (words[row % 8] >> shift & 0xffff) | words[row % 8 + 8] >> shift << 16;
        else
            sparsity.rows[row] = words[row] | (uint64_t)words[row + LW_TENSOR_LANES] << 32;
    }
    lw_expand_sparse(a, bits, &sparsity);
    return true;
}

// A bit for each of 16 lanes that the product leaves as it is.
static uint32_t masked_lanes(const product *p, uint32_t rank, uint32_t lane)
{
    uint32_t bit = rank % p->blocks * LW_TENSOR_LANES + lane, source = LANE_MASK + bit / 32;
    if (p->scales || source >= p->by->step->decoded->op->source_count)
        return 0;
    return field(lw_source_word(p->by, source), bit % 32, LW_STRIP_ROWS);
}

static void add_to_sums(const product *p, const float *products, uint32_t columns, uint32_t masked,
                        uint32_t *sums)
{
    uint32_t kept = lw_source_word(p->by, ACCUMULATES) ? UINT32_MAX : 0;
    float factor = ldexpf(1, -(int)field(lw_source_word(p->by, HALVINGS), 0, 4));
    for (uint32_t column = 0; column < columns;
         column++, sums += LW_TENSOR_LANES, products += LW_STRIP_ROWS) {
        if (p->sum_type == LW_NUMBER_F32 && !masked) {
            for (size_t row = 0; row < LW_STRIP_ROWS; row++)
                sums[row] = lw_single_bits(lw_single(sums[row] & kept) * factor + products[row]);
            continue;
        }
        LW_EACH_LANE (row, (uint16_t)~masked)
            sums[row] =
                lw_add_to_sum(sums[row] & kept, factor, products[row], p->sum_type, p->saturates);
    }
}

// Multiplies all of one block's rows of A by a group of B's columns.
static bool multiply_part(product *p, uint32_t rank, uint32_t group, const lw_matrix_lines *b)
{
    _Alignas(64) float a_values[LW_STRIP_ROWS * LW_DEEPEST_PRODUCT],
        products[LW_WIDEST_PRODUCT * LW_STRIP_ROWS];
    lw_matrix_lines a = {.values = a_values, .count = LW_STRIP_ROWS};
    uint32_t address = lw_source_word(p->by, SUMS) + group / p->folds * b->count,
             *sums = lw_tensor_columns(p->by, rank, address, b->count);
    for (strip s = {rank, 0, group}; sums && s.row < p->rows; s.row += LW_STRIP_ROWS) {
        if (!read_a(p, s, &a) || !expand_a(p, s, &a) || !scale_lines(p, true, rank, s.row, &a))
            return false;
        uint32_t lane = lane_of(p, SUMS, s);
        report_strip(p, LW_OP_STORE, s, lane, address, b->count);
        lw_multiply_lines(p->by->warp->worker, &a, b, p->negates, products);
        add_to_sums(p, products, b->count, masked_lanes(p, rank, lane), sums + lane);
    }
    return sums;
}

// A group of columns is one fold, or what one block of a pair holds.
const lw_exec_step *lw_run_tensor_product(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    product p;
    if (!begin_product(&by, &p))
        return NULL;
    uint32_t first_rank = warp->worker->block.rank & ~(p.blocks - 1),
             groups = LW_MAX(p.blocks, p.folds);
    _Alignas(64) float b_values[LW_WIDEST_PRODUCT * LW_DEEPEST_PRODUCT];
    lw_matrix_lines b = {.values = b_values, .count = p.columns / groups};
    for (uint32_t group = 0; group < groups && !warp->worker->skips_products; group++) {
        uint32_t holder = first_rank + group % p.blocks, first = group / p.blocks * b.count;
        if (!lw_read_descriptor(&by, lw_source_pair(&by, B_DESCRIPTOR), true, holder, &p.b) ||
            !lw_read_lines(&by, &p.b, first, &b) ||
            !scale_lines(&p, false, holder, group * b.count, &b))
            return NULL;
        lw_report_lines(&by, &p.b, first, b.count, 0, 1);
        for (uint32_t rank = first_rank; rank < first_rank + p.blocks; rank++)
            if (!multiply_part(&p, rank, group, &b))
                return NULL;
    }
    lw_report_transfer(&by, work_of(&p));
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
        lw_memory_place place;
        if (!lw_find_mbarrier(&by, address, &place))
            return NULL;
        LW_NOTIFY(warp->worker, mbarrier, warp->index, UINT64_C(1) << by.lane, place.region,
                  (uint32_t)place.offset, LW_MBARRIER_AFTER_PRODUCTS);
        lw_update_mbarrier(&by, address, place, 1, 0);
    }
    return step + 1;
}
