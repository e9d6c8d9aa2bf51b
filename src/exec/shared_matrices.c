// Reads the matrices that `wgmma` and `tcgen05.mma` find in shared memory through a descriptor.
//
// The layouts are the canonical ones of the PTX manual. Memory is read in chunks of 16 bytes, and
// eight rows of chunks form a tile. The descriptor's two offsets lead from tile to tile.

#include "exec/products.h"

enum {
    CHUNK = 16,
    TILE_ROWS = 8,
    MOST_CHUNKS = LW_WIDEST_PRODUCT * 2 * LW_LINE_OF_A_BYTES / CHUNK,
};

bool lw_read_descriptor(const lw_issuer *by, uint64_t descriptor, bool is_tcgen05, uint32_t rank,
                        lw_shared_matrix *m)
{
    static const uint32_t swizzles[] = {0, 128, 64, 32};
    m->start = (uint32_t)(descriptor & 0x3fff) * CHUNK;
    m->leading = (uint32_t)(descriptor >> 16 & 0x3fff) * CHUNK;
    m->stride = (uint32_t)(descriptor >> 32 & 0x3fff) * CHUNK;
    m->swizzle_bytes = swizzles[descriptor >> 62];
    m->swizzle = lw_swizzle_of(m->swizzle_bytes, LW_ATOM_16_BYTES);
    m->tile_rows = TILE_ROWS;
    if (is_tcgen05 && descriptor >> 61 & 1) {
        if (m->swizzle_bytes)
            return LW_MISUSE(by, "the matrix descriptor 0x%llx names no swizzle",
                             (unsigned long long)descriptor);
        m->swizzle_bytes = 128;
        m->swizzle = lw_swizzle_of(m->swizzle_bytes, LW_ATOM_32_BYTES);
        m->tile_rows = TILE_ROWS / 2;
    }
    m->swizzle.origin = (uint32_t)(descriptor >> 49 & 7) * 128; // the base offset
    if (is_tcgen05 && descriptor >> 52 & 1)
        return LW_NOT_COVERED(by, "a matrix descriptor whose leading offset is an address");
    lw_memory_place place;
    if (!lw_find_shared(by, lw_address_in_rank(m->start, rank),
                        (lw_access_span){LW_OP_LOAD, CHUNK, CHUNK}, &place))
        return false;
    m->region = place.region;
    return true;
}

// Where a line starts, before the swizzle. In a transposed matrix, each k has a line of its own.
static uint32_t line_start(const lw_shared_matrix *m, uint32_t line)
{
    uint32_t row = line & (m->tile_rows - 1), tile = line >> __builtin_ctz(m->tile_rows);
    if (m->swizzle_bytes)
        return m->start + row * m->swizzle_bytes + tile * m->stride;
    // Without a swizzle, transposing swaps the roles of the two offsets.
    return m->start + row * CHUNK + tile * (m->transposed ? m->leading : m->stride);
}

// How far a chunk is from the start of its line.
static uint32_t chunk_offset(const lw_shared_matrix *m, uint32_t chunk)
{
    uint32_t along = chunk * CHUNK;
    if (!m->swizzle_bytes)
        return chunk * (m->transposed ? m->stride : m->leading);
    return (along & (m->swizzle_bytes - 1)) +
           (along >> __builtin_ctz(m->swizzle_bytes)) * m->leading;
}

uint32_t lw_chunk_address(const lw_shared_matrix *m, uint32_t line, uint32_t chunk)
{
    return lw_swizzled(line_start(m, line) + chunk_offset(m, chunk), m->swizzle);
}

// Lists the chunks of some lines, in the order of a dense array, and returns how many there are.
static uint32_t list_chunks(const lw_shared_matrix *m, uint32_t first, uint32_t count,
                            uint32_t addresses[restrict MOST_CHUNKS])
{
    uint32_t offsets[MOST_CHUNKS], chunks = m->line_bytes / CHUNK, first_chunk = 0, listed = 0;
    if (m->transposed) {
        uint32_t in_chunk = m->depth / chunks;
        first_chunk = first / in_chunk;
        chunks = count / in_chunk;
        first = 0;
        count = m->depth;
    }
    for (uint32_t i = 0; i < chunks; i++)
        offsets[i] = chunk_offset(m, first_chunk + i);
    for (uint32_t line = first; line < first + count; line++)
        for (uint32_t i = 0, start = line_start(m, line); i < chunks; i++)
            addresses[listed++] = lw_swizzled(start + offsets[i], m->swizzle);
    return listed;
}

bool lw_read_lines(const lw_issuer *by, const lw_shared_matrix *m, uint32_t first,
                   lw_matrix_lines *lines)
{
    uint32_t addresses[MOST_CHUNKS], highest = 0, bits = lw_number_bits(m->type);
    uint8_t dense[MOST_CHUNKS * CHUNK];
    if (m->transposed &&
        (m->depth > m->line_bytes || lines->count * m->line_bytes / m->depth % CHUNK))
        return LW_NOT_COVERED(by, "a transposed matrix of this type and size");
    if (!m->transposed && m->swizzle_bytes &&
        (m->line_bytes > m->swizzle_bytes || m->tile_rows != TILE_ROWS))
        return LW_NOT_COVERED(by, "this swizzle for a matrix whose adjacent elements are along K");
    uint32_t chunks = list_chunks(m, first, lines->count, addresses);
    for (uint32_t i = 0; i < chunks; i++)
        highest = LW_MAX(highest, addresses[i]);
    if (!lw_check_place(by, (lw_memory_place){m->region, highest},
                        (lw_access_span){LW_OP_LOAD, CHUNK, CHUNK}))
        return false;
    const uint8_t *shared = m->region->bytes;
    for (size_t i = 0; i < chunks; i++)
        memcpy(dense + i * CHUNK, shared + addresses[i], CHUNK);
    lines->depth = m->depth;
    lines->line_stride = m->transposed ? 1 : m->depth;
    lines->depth_stride = m->transposed ? lines->count : 1;
    lw_widen_lines(by->warp->worker, m->type,
                   m->depth * bits < m->line_bytes * 8 ? LW_PADDED_CHUNKS : LW_PACKED, dense,
                   lines);
    return true;
}

void lw_report_lines(const lw_issuer *by, const lw_shared_matrix *m, uint32_t first, uint32_t count,
                     uint32_t share, uint32_t shares)
{
    lw_worker *worker = by->warp->worker;
    if (!worker->program->observed.product_reads)
        return;
    const lw_op *op = by->step->decoded->op;
    uint32_t addresses[MOST_CHUNKS], chunks = list_chunks(m, first, count, addresses),
                                     end = chunks * (share + 1) / shares;
    lw_async_access read = {.warp = by->warp->index,
                            .lane = by->lane,
                            .insn = by->step->insn,
                            .op = op,
                            .opcode = LW_OP_LOAD,
                            .region = m->region,
                            .queue = LW_QUEUE_PRODUCTS};
    for (uint32_t i = chunks * share / shares; i < end;) {
        read.offset = addresses[i++];
        for (read.bytes = CHUNK; i < end && (addresses[i] == read.offset + read.bytes ||
                                             addresses[i] + CHUNK == read.offset);
             read.bytes += CHUNK, i++)
            read.offset = LW_MIN(read.offset, addresses[i]);
        LW_NOTIFY(worker, async_access, &read);
    }
}
