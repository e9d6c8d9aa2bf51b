// The tensor cores' products, with the fragments laid out as the PTX manual gives them for `mma`.
//
// Lanes come in eight groups of four. A group holds one row of A and of C, and one column of B; its
// lanes hold consecutive runs of it. Further registers hold the lower eight rows and the later
// runs. Sums are exact as far as a double allows and then rounded once, where the hardware
// truncates a few extra bits, so the last bit can differ.

#include "exec/machine.h"

#include "base/real.h"

enum {
    ROWS = 16,
    COLUMNS = 8,
    MAX_K = 64
};

static uint32_t element_bits(uint32_t method)
{
    switch (method) {
    case LW_METHOD_PRODUCT_F64:
        return 64;
    case LW_METHOD_PRODUCT_TF32:
        return 32;
    case LW_METHOD_PRODUCT_F16:
    case LW_METHOD_PRODUCT_BF16:
        return 16;
    default:
        return method == LW_METHOD_PRODUCT_I4 ? 4 : 8;
    }
}

// Element `index` of the run of registers that a lane has.
static uint64_t element_at(lw_warp *warp, const lw_value *registers, uint32_t lane, uint32_t index,
                           uint32_t bits)
{
    const lw_value *first = registers + index * bits / 32;
    if (bits == 64)
        return lw_get(warp, (lw_value){first[0].low, first[1].low}, lane);
    return lw_slot(warp, first->low)[lane] >> index * bits % 32 & lw_low_bits(bits);
}

static double value_of(uint32_t method, uint64_t bits, bool is_signed)
{
    switch (method) {
    case LW_METHOD_PRODUCT_F64:
        return lw_double(bits);
    case LW_METHOD_PRODUCT_TF32:
        return lw_single((uint32_t)bits & 0xffffe000);
    case LW_METHOD_PRODUCT_BF16:
        return lw_single((uint32_t)bits << 16);
    case LW_METHOD_PRODUCT_F16:
        return lw_small_value((uint32_t)bits, LW_HALF);
    case LW_METHOD_PRODUCT_F8:
        return lw_small_value((uint32_t)bits, is_signed ? LW_E5M2 : LW_E4M3);
    default:
        return is_signed ? (double)lw_signed(bits, element_bits(method)) : (double)bits;
    }
}

// Reads `rows` rows of `depth` elements. B is read as its transpose.
static void read_matrix(const lw_op *op, lw_warp *warp, const lw_value *registers, uint32_t rows,
                        bool is_signed, double out[][MAX_K])
{
    uint32_t bits = element_bits(op->method), run = LW_MAX(32 / bits, 1), halves = rows / 8;
    for (uint32_t i = 0; i < rows * op->matrix.k / LW_WARP_LANES; i++) {
        uint32_t unit = i / run, row = unit % halves * 8,
                 column = unit / halves * 4 * run + i % run;
        for (uint32_t lane = 0; lane < LW_WARP_LANES; lane++)
            out[row + lane / 4][column + lane % 4 * run] =
                value_of(op->method, element_at(warp, registers, lane, i, bits), is_signed);
    }
}

static uint64_t accumulate(const lw_op *op, const double *row, const double *column, uint64_t start,
                           uint32_t bits)
{
    bool is_integer = lw_method_is_integer_product(op->method);
    double sum = is_integer ? (double)(int32_t)start : lw_real_value(start, bits);
    for (uint32_t k = 0; k < op->matrix.k && bits == 64; k++)
        sum = __builtin_fma(row[k], column[k], sum);
    for (uint32_t k = 0; k < op->matrix.k && bits < 64; k++)
        sum += row[k] * column[k];
    if (!is_integer)
        return lw_real_bits(sum, bits);
    return (uint32_t)(op->flags & LW_SATURATES ? lw_saturate_signed(sum, 32)
                                               : (uint64_t)(int64_t)sum);
}

const lw_exec_step *lw_run_product(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    const lw_op *op = decoded->op;
    uint32_t rows = op->matrix.m, bits = element_bits(op->method),
             a_words = rows * op->matrix.k * bits / 1024,
             b_words = COLUMNS * op->matrix.k * bits / 1024;
    if ((rows != 8 && rows != ROWS) || op->matrix.k > MAX_K || op->matrix.k * bits % 128 ||
        op->matrix.k % 4 || op->result_count > 8 ||
        a_words + b_words + op->result_count != op->source_count)
        return lw_stop(warp, step->insn, lw_first_lane(warp->lanes), LW_UNSUPPORTED,
                       "`profile` does not cover this shape of matrix product");
    if (warp->lanes != UINT32_MAX)
        return lw_stop(warp, step->insn, lw_first_lane(warp->lanes), LW_BAD_INPUT,
                       "a matrix product needs all 32 lanes of the warp, and only %d are here",
                       __builtin_popcountll(warp->lanes));
    double a[ROWS][MAX_K] = {{0}}, b[COLUMNS][MAX_K] = {{0}};
    read_matrix(op, warp, decoded->sources, rows, op->flags & (LW_SIGNED_A | LW_E5M2_A), a);
    read_matrix(op, warp, decoded->sources + a_words, COLUMNS,
                op->flags & (LW_SIGNED_B | LW_E5M2_B), b);
    uint32_t count = rows / 4, sum_bits = op->result_count * 32 / count;
    for (uint32_t lane = 0; lane < LW_WARP_LANES; lane++) {
        uint64_t words[4] = {0};
        for (uint32_t i = 0; i < count; i++)
            words[i * sum_bits / 64] |=
                accumulate(
                    op, a[i / 2 * 8 + lane / 4], b[lane % 4 * 2 + i % 2],
                    element_at(warp, decoded->sources + a_words + b_words, lane, i, sum_bits),
                    sum_bits)
                << i * sum_bits % 64;
        for (uint32_t i = 0; i < op->result_count; i++)
            lw_set(warp, decoded->results[i], lane, (uint32_t)(words[i / 2] >> i % 2 * 32));
    }
    return step + 1;
}

// Matrix m has its rows in lanes 8m to 8m + 7, four words each, and its fragments in register m.
const lw_exec_step *lw_run_fragments(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    const lw_op *op = decoded->op;
    bool from_rows = op->method == LW_METHOD_TO_FRAGMENTS,
         to_rows = op->method == LW_METHOD_TO_ROWS,
         transposed = op->flags & LW_TRANSPOSED || op->method == LW_METHOD_TRANSPOSE;
    uint32_t count = LW_MIN(to_rows ? op->source_count : op->result_count, 4);
    uint16_t matrices[4][8][8], arranged[8][8];
    for (uint32_t m = 0; m < count; m++)
        for (size_t i = 0; i < LW_WARP_LANES; i++)
            memcpy(&matrices[m][i / 4][i % 4 * 2],
                   from_rows ? lw_slot(warp, decoded->sources[i % 4].low) + (size_t)m * 8 + i / 4
                             : lw_slot(warp, decoded->sources[m].low) + i,
                   4);
    for (uint32_t m = 0; m < count; m++) {
        for (uint32_t i = 0; i < 64; i++)
            arranged[i / 8][i % 8] =
                transposed ? matrices[m][i % 8][i / 8] : matrices[m][i / 8][i % 8];
        for (size_t i = 0; i < LW_WARP_LANES; i++)
            if (to_rows || warp->lanes >> i & 1)
                memcpy(to_rows ? lw_slot(warp, decoded->results[i % 4].low) + (size_t)m * 8 + i / 4
                               : lw_slot(warp, decoded->results[m].low) + i,
                       &arranged[i / 4][i % 4 * 2], 4);
    }
    return step + 1;
}
