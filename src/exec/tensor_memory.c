// The tensor memory of sm_100, where `tcgen05.mma` keeps its sums: its allocation, and the moves
// between it and registers or shared memory.
//
// It has 128 lanes of 512 columns of 32 bits, and an address is lane << 16 | column. Each block has
// one to itself here, so an allocation never waits for another block's.

#include "exec/products.h"

enum {
    UNIT_COLUMNS = 32, // columns are allocated in units of this many
    UNITS = LW_TENSOR_COLUMNS / UNIT_COLUMNS,
    CHUNK = 16,
};

// The code of ptxas 13 passes a pair's columns from its first block to the second, through an
// mbarrier in each that the kernel does not initialise. Each block first waits for the parity that
// is in the next word, and the first block's first wait has to pass.
void lw_prepare_pair(lw_block_state *block)
{
    enum {
        MBARRIER = 0x48,
        PARITY = 0x50
    };
    memcpy(block->shared + MBARRIER, &(uint64_t){lw_new_mbarrier(1)}, sizeof(uint64_t));
    block->shared[PARITY] = block->rank % 2 == 0;
}

// UTCATOMSWS.FIND_AND_SET: takes a number of units, at a multiple of that number.
const lw_exec_step *lw_run_column_allocation(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    bool paired = step->decoded->op->tensor_memory.paired;
    if (paired && !lw_has_partner(&by))
        return NULL;
    lw_block_state *block = &warp->worker->block,
                   *partner = lw_block_of_rank(warp->worker, block->rank ^ paired);
    uint32_t units = lw_source_word(&by, 0);
    for (uint32_t first = 0; units && units <= UNITS && first + units <= UNITS; first += units) {
        uint32_t wanted = (uint32_t)lw_low_bits(units) << first;
        if ((block->tensor_units | partner->tensor_units) & wanted)
            continue;
        block->tensor_units |= wanted;
        partner->tensor_units |= wanted;
        LW_EACH_LANE (lane, lw_written_lanes(step, warp))
            lw_set(warp, step->decoded->results[0], lane, first);
        return step + 1;
    }
    return lw_stop(warp, step->insn, by.lane, LW_BAD_INPUT,
                   "tensor memory deadlock: this thread waits for %llu columns, and its block "
                   "holds %d of the 512",
                   (unsigned long long)units * UNIT_COLUMNS,
                   __builtin_popcount(block->tensor_units) * UNIT_COLUMNS);
}

const lw_exec_step *lw_run_column_release(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    warp->worker->block.tensor_units &= lw_source_word(&by, 0);
    return step + 1;
}

uint32_t *lw_tensor_columns(const lw_issuer *by, uint32_t rank, uint32_t address, uint32_t count)
{
    lw_block_state *block = lw_block_of_rank(by->warp->worker, rank);
    uint32_t column = address & 0xffff, last = column + count - 1;
    if (last >= LW_TENSOR_COLUMNS || lw_low_bits(last / UNIT_COLUMNS + 1) &
                                         ~lw_low_bits(column / UNIT_COLUMNS) &
                                         ~(uint64_t)block->tensor_units) {
        lw_raise(by->warp, by->step->insn, by->lane, LW_BAD_ADDRESS,
                 "out of bounds: columns %u to %u of tensor memory, which are not all allocated",
                 column, last);
        return NULL;
    }
    return block->tensor_memory + (size_t)column * LW_TENSOR_LANES;
}

void lw_report_tensor_access(const lw_issuer *by, uint32_t rank, lw_opcode opcode, uint32_t address,
                             uint32_t lanes, uint32_t columns)
{
    lw_worker *worker = by->warp->worker;
    if (!worker->program->observed.product_reads)
        return;
    lw_region region = {.name = "tensor memory",
                        .space = LW_SPACE_SHARED,
                        .allocation = LW_NONE,
                        .block = lw_block_of_rank(worker, rank)->number};
    lw_async_access access = {.warp = by->warp->index,
                              .lane = by->lane,
                              .insn = by->step->insn,
                              .op = by->step->decoded->op,
                              .opcode = opcode,
                              .region = &region,
                              .bytes = columns,
                              .queue = LW_QUEUE_PRODUCTS};
    for (uint32_t lane = address >> 16; lane < (address >> 16) + lanes;
         lane += LW_TENSOR_BAND_LANES) {
        access.offset = LW_TENSOR_MEMORY_START + lane / LW_TENSOR_BAND_LANES * LW_TENSOR_COLUMNS +
                        (address & 0xffff);
        LW_NOTIFY(worker, async_access, &access);
    }
}

typedef struct cell {
    uint32_t lane, column;
} cell;

// Where register `r` of a thread is, from the address of the access. The shapes are those that the
// PTX manual draws for `tcgen05.ld`.
static cell cell_of(lw_tensor_shape shape, uint32_t thread, uint32_t r)
{
    switch (shape) {
    case LW_SHAPE_16X64:
        return (cell){thread % 2 * 8 + thread / 4, r * 2 + thread / 2 % 2};
    case LW_SHAPE_16X128:
        return (cell){r % 2 * 8 + thread / 4, r / 2 * 4 + thread % 4};
    case LW_SHAPE_16X256:
        return (cell){r / 2 % 2 * 8 + thread / 4, r / 4 * 8 + thread % 4 * 2 + r % 2};
    case LW_SHAPE_16X32_LOW:
    case LW_SHAPE_16X32_HIGH:
        return (cell){thread % 16, r};
    default:
        return (cell){thread, r};
    }
}

// With 16-bit packing, a register is the low halves of two columns.
static void move_word(uint32_t *in_register, uint32_t *in_memory, bool stores, bool packs)
{
    if (stores && packs) {
        in_memory[0] = *in_register & 0xffff;
        in_memory[LW_TENSOR_LANES] = *in_register >> 16;
    } else if (stores) {
        *in_memory = *in_register;
    } else {
        *in_register =
            packs ? (in_memory[0] & 0xffff) | in_memory[LW_TENSOR_LANES] << 16 : *in_memory;
    }
}

static bool check_lanes(const lw_issuer *by, uint32_t first, uint32_t count)
{
    uint32_t own = by->warp->index % LW_WARPGROUP_WARPS * LW_WARP_LANES;
    if (by->warp->lanes != UINT32_MAX)
        return LW_MISUSE(
            by, "an access to tensor memory needs all 32 lanes of the warp, and only %d are here",
            __builtin_popcountll(by->warp->lanes));
    return (first >= own && first + count <= own + LW_WARP_LANES) ||
           LW_MISUSE(by,
                     "warp %u can reach only lanes %u to %u of tensor memory, and this address is "
                     "in lane %u",
                     by->warp->index, own, own + LW_WARP_LANES - 1, first);
}

const lw_exec_step *lw_run_tensor_memory_access(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    const lw_decoded_op *decoded = step->decoded;
    const lw_op *op = decoded->op;
    lw_tensor_shape shape = op->tensor_memory.shape;
    bool stores = op->method == LW_METHOD_TMEM_STORE, packs = op->tensor_memory.packs;
    const lw_value *registers = stores ? decoded->sources + 1 : decoded->results;
    // Kernels that give the second block of a pair lanes from 128 are right on a B200.
    uint32_t address = lw_source_word(&by, 0) % (LW_TENSOR_LANES << 16),
             count = stores ? op->source_count - 1 : op->result_count,
             lanes = shape == LW_SHAPE_32X32 ? 32 : 16,
             columns = (cell_of(shape, LW_WARP_LANES - 1, count - 1).column + 1) << packs,
             *memory = check_lanes(&by, address >> 16, lanes)
                           ? lw_tensor_columns(&by, warp->worker->block.rank, address, columns)
                           : NULL,
             first = shape == LW_SHAPE_16X32_HIGH ? 16 : 0,
             end = shape == LW_SHAPE_16X32_LOW ? 16 : LW_WARP_LANES;
    if (!memory)
        return NULL;
    lw_report_tensor_access(&by, warp->worker->block.rank, stores ? LW_OP_STORE : LW_OP_LOAD,
                            address, lanes, columns);
    memory += address >> 16;
    for (uint32_t r = 0; r < count; r++) {
        uint32_t *words = lw_slot(warp, registers[r].low);
        for (uint32_t thread = first; thread < end; thread++) {
            cell at = cell_of(shape, thread, r);
            move_word(words + thread,
                      memory + (size_t)(at.column << packs) * LW_TENSOR_LANES + at.lane, stores,
                      packs);
        }
    }
    return step + 1;
}

// The row of the matrix that a copy puts in a lane. The last lane has the last row.
static uint32_t row_in_lane(lw_tensor_shape shape, uint32_t lane)
{
    switch (shape) {
    case LW_SHAPE_64X128_TWICE:
        return lane % 64;
    case LW_SHAPE_64X128_HALVES_TWICE:
        return lane / 64 * 32 + lane % 32;
    case LW_SHAPE_32X128_FOUR_TIMES:
        return lane % 32;
    default:
        return lane;
    }
}

static bool copy_to_block(const lw_issuer *by, uint32_t rank)
{
    lw_tensor_shape shape = by->step->decoded->op->tensor_memory.shape;
    uint32_t chunks = shape == LW_SHAPE_128X256 ? 2 : 1, words = CHUNK / 4,
             *memory = lw_tensor_columns(by, rank, lw_source_word(by, 0), chunks * words);
    lw_shared_matrix matrix = {.line_bytes = chunks * CHUNK};
    if (!memory || !lw_read_descriptor(by, lw_source_pair(by, 1), true, rank, &matrix))
        return false;
    for (uint32_t i = 0; i < LW_TENSOR_LANES * chunks; i++) {
        uint32_t lane = i / chunks, chunk = i % chunks;
        lw_memory_place from = {matrix.region,
                                lw_chunk_address(&matrix, row_in_lane(shape, lane), chunk)};
        if (!lw_check_place(by, from, (lw_access_span){LW_OP_LOAD, CHUNK, CHUNK}))
            return false;
        for (size_t word = 0; word < words; word++)
            memcpy(memory + ((size_t)chunk * words + word) * LW_TENSOR_LANES + lane,
                   lw_bytes_at(from) + word * 4, 4);
    }
    lw_report_lines(by, &matrix, 0, row_in_lane(shape, LW_TENSOR_LANES - 1) + 1, 0, 1);
    lw_report_tensor_access(by, rank, LW_OP_STORE, lw_source_word(by, 0) & 0xffff, LW_TENSOR_LANES,
                            chunks * words);
    return true;
}

const lw_exec_step *lw_run_tensor_memory_copy(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    uint32_t rank = warp->worker->block.rank;
    bool paired = step->decoded->op->tensor_memory.paired;
    return (!paired || lw_has_partner(&by)) && copy_to_block(&by, rank) &&
                   (!paired || copy_to_block(&by, rank ^ 1))
               ? step + 1
               : NULL;
}
