// The matrices that a warp holds in its registers, laid out as the PTX manual draws them.
//
// Lanes come in eight quads, and a register of a quad holds 16 bytes of one line. For 16 lines the
// registers take turns between the upper and the lower eight.

#include "exec/products.h"

enum {
    QUADS = 8,
    QUAD_LANES = 4,
    CHUNK = 16,
};

void lw_read_fragments(lw_warp *warp, const lw_value *registers, lw_number_type type, uint32_t bits,
                       lw_matrix_lines *lines)
{
    uint8_t dense[LW_STRIP_ROWS * LW_LINE_OF_A_BYTES];
    size_t line_bytes = lines->depth * bits / 8;
    for (size_t at = 0; at < line_bytes; at += CHUNK)
        for (size_t first = 0; first < lines->count; first += QUADS, registers++)
            for (size_t quad = 0; quad < QUADS; quad++)
                memcpy(dense + (first + quad) * line_bytes + at,
                       lw_slot(warp, registers->low) + quad * QUAD_LANES, CHUNK);
    lines->line_stride = lines->depth;
    lines->depth_stride = 1;
    lw_widen_lines(warp->worker, type, bits == 8 ? LW_ONE_PER_BYTE : LW_PACKED, dense, lines);
}

// Each 16 bytes of a row have a piece of metadata. For elements of 16 bits or more, one lane has
// that piece for both of its quad's rows. For narrower ones, two lanes have a row each.
void lw_expand_by_register(const lw_issuer *by, uint32_t first, uint32_t bits, lw_matrix_lines *a)
{
    const uint32_t *words = lw_slot(by->warp, by->step->decoded->sources[first].low);
    uint32_t pieces = a->depth * bits / 8 / CHUNK,
             first_piece = lw_source_word(by, first + 1) * pieces;
    lw_sparsity sparsity = {0};
    for (size_t row = 0; row < LW_STRIP_ROWS; row++) {
        const uint32_t *quad = words + row % QUADS * QUAD_LANES;
        for (uint32_t i = 0; i < pieces; i++) {
            if (bits >= 16)
                sparsity.rows[row] |=
                    (quad[(first_piece + i) % QUAD_LANES] >> row / QUADS * 16 & 0xffff) << 16 * i;
            else
                sparsity.rows[row] |=
                    (uint64_t)quad[(size_t)(first_piece + i) % 2 * 2 + row / QUADS] << 32 * i;
        }
    }
    lw_expand_sparse(a, bits, &sparsity);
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
                word |= lw_add_to_sum(old >> 16 * part, 1, products[column * LW_STRIP_ROWS + row],
                                      op->matrix.sum_type, op->flags & LW_SATURATES)
                        << 16 * part;
            }
            lw_slot(by->warp, decoded->results[r].low)[lane] = word;
        }
    }
}

void lw_add_to_registers(const lw_issuer *by, const float *products, const lw_value *sums)
{
    const lw_decoded_op *decoded = by->step->decoded;
    if (decoded->op->matrix.sum_type == LW_NUMBER_F32)
        by->warp->worker->program->hot->add_to_fragments(by->warp, products, sums, decoded->results,
                                                         decoded->op->result_count);
    else
        add_to_narrow_sums(by, products, sums);
}

bool lw_has_whole_warp(const lw_issuer *by)
{
    return by->warp->lanes == UINT32_MAX ||
           LW_MISUSE(by, "a matrix product needs all 32 lanes of the warp, and only %d are here",
                     __builtin_popcountll(by->warp->lanes));
}

typedef struct cell {
    uint32_t row, column; // the row is that of one lane's address
} cell;

// Where byte `byte` of register `r` of a lane is in shared memory.
static cell cell_of(const lw_op *op, uint32_t lane, uint32_t r, uint32_t byte)
{
    uint32_t quad = lane / QUAD_LANES, place = lane % QUAD_LANES;
    if (op->method == LW_METHOD_BYTES_TO_ROWS) // m16n8.trans
        return (cell){r * 8 + place * 2 + byte % 2, byte / 2 * 8 + quad};
    if (op->matrix.m == 16) // m16n16.trans
        return (cell){r / 2 * 16 + place * 4 + byte, r % 2 * 8 + quad};
    return (cell){r * 8 + quad, place * 4 + byte};
}

// `ldmatrix` and `stmatrix` for elements of at most a byte.
const lw_exec_step *lw_run_byte_fragments(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    const lw_op *op = decoded->op;
    bool to_rows = op->method == LW_METHOD_BYTES_TO_ROWS;
    uint32_t rows[LW_WARP_LANES][4] = {0}, registers[4][LW_WARP_LANES] = {0},
             bits = LW_MIN(op->matrix.k, 8);
    for (uint32_t i = 0; i < 4; i++)
        for (uint32_t lane = 0; lane < LW_WARP_LANES; lane++)
            *(to_rows ? &registers[i][lane] : &rows[lane][i]) =
                lw_slot(warp, decoded->sources[i].low)[lane];
    for (uint32_t i = 0; i < sizeof registers; i++) {
        cell at = cell_of(op, i / 4 % LW_WARP_LANES, i / 4 / LW_WARP_LANES, i % 4);
        uint8_t *row = (uint8_t *)rows[at.row], *in_register = (uint8_t *)registers + i;
        if (to_rows)
            row[at.column] = *in_register;
        else
            *in_register = (uint8_t)lw_truncate(lw_packed_element(row, at.column, bits), bits);
    }
    for (uint32_t i = 0; i < LW_MIN(op->result_count, 4); i++)
        LW_EACH_LANE (lane, warp->lanes)
            lw_slot(warp, decoded->results[i].low)[lane] =
                to_rows ? rows[lane][i] : registers[i][lane];
    return step + 1;
}
