// Reads the matrices that `wgmma` and `tcgen05.mma` find in shared memory through a descriptor.
//
// The layouts are the canonical ones of the PTX manual. Memory is read in chunks of 16 bytes, and
// eight rows of chunks form a tile. The descriptor's two offsets lead from tile to tile.

#include "exec/async.h"

#include "base/real.h"
#include "gpu/tensor_map.h"

enum {
    CHUNK = 16,
    TILE_ROWS = 8,
    MOST_CHUNKS = LW_WIDEST_PRODUCT * LW_PRODUCT_DEPTH_BYTES / CHUNK,
};

bool lw_read_descriptor(const lw_issuer *by, uint64_t descriptor, bool is_tcgen05, uint32_t rank,
                        lw_shared_matrix *m)
{
    static const uint32_t swizzles[] = {0, 128, 64, 32};
    m->start = (uint32_t)(descriptor & 0x3fff) * CHUNK;
    m->leading = (uint32_t)(descriptor >> 16 & 0x3fff) * CHUNK;
    m->stride = (uint32_t)(descriptor >> 32 & 0x3fff) * CHUNK;
    m->swizzle_bytes = swizzles[descriptor >> 62];
    if (m->swizzle_bytes && descriptor >> 49 & 7)
        return LW_NOT_COVERED(by, "a matrix descriptor with a base offset");
    if (is_tcgen05 && descriptor >> 61 & 1)
        return LW_NOT_COVERED(by, "a swizzle in atoms of 32 bytes");
    if (is_tcgen05 && descriptor >> 52 & 1)
        return LW_NOT_COVERED(by, "a matrix descriptor whose leading offset is an address");
    lw_place place;
    if (!lw_find_shared(by, lw_address_in_rank(m->start, rank), (lw_span){LW_OP_LOAD, CHUNK, CHUNK},
                        &place))
        return false;
    m->region = place.region;
    return true;
}

uint32_t lw_chunk_address(const lw_shared_matrix *m, uint32_t line, uint32_t chunk)
{
    uint32_t within = m->swizzle_bytes ? line % TILE_ROWS * m->swizzle_bytes + chunk * CHUNK
                                       : line % TILE_ROWS * CHUNK + chunk * m->leading;
    return lw_swizzled(m->start + line / TILE_ROWS * m->stride + within, m->swizzle_bytes);
}

// A transposed matrix has a row of chunks for each k. Without a swizzle, its two offsets swap
// roles.
static uint32_t transposed_chunk_address(const lw_shared_matrix *m, uint32_t k, uint32_t chunk)
{
    if (!m->swizzle_bytes)
        return m->start + chunk * m->stride + k % TILE_ROWS * CHUNK + k / TILE_ROWS * m->leading;
    uint32_t along = chunk * CHUNK, tile = along >> __builtin_ctz(m->swizzle_bytes);
    return lw_swizzled(m->start + (along & (m->swizzle_bytes - 1)) + tile * m->leading +
                           k % TILE_ROWS * m->swizzle_bytes + k / TILE_ROWS * m->stride,
                       m->swizzle_bytes);
}

// Lists the chunks of some lines, in the order of a dense array, and returns how many there are.
static uint32_t list_chunks(const lw_shared_matrix *m, uint32_t first, uint32_t count,
                            uint32_t addresses[MOST_CHUNKS])
{
    uint32_t listed = 0, in_chunk = m->depth * CHUNK / LW_PRODUCT_DEPTH_BYTES;
    for (uint32_t k = 0; m->transposed && k < m->depth; k++)
        for (uint32_t chunk = first / in_chunk, end = (first + count) / in_chunk; chunk < end;
             chunk++)
            addresses[listed++] = transposed_chunk_address(m, k, chunk);
    for (uint32_t line = first; !m->transposed && line < first + count; line++)
        for (uint32_t chunk = 0; chunk < LW_PRODUCT_DEPTH_BYTES / CHUNK; chunk++)
            addresses[listed++] = lw_chunk_address(m, line, chunk);
    return listed;
}

static float narrow_value(lw_number_type type, uint32_t bits)
{
    switch (type) {
    case LW_NUMBER_E4M3:
        return (float)lw_small_value(bits, LW_E4M3);
    case LW_NUMBER_E5M2:
        return (float)lw_small_value(bits, LW_E5M2);
    case LW_NUMBER_E2M3:
        return (float)lw_small_value(bits & 63, LW_E2M3);
    case LW_NUMBER_E3M2:
        return (float)lw_small_value(bits & 63, LW_E3M2);
    case LW_NUMBER_E2M1:
        return (float)lw_small_value(bits & 15, LW_E2M1);
    case LW_NUMBER_S8:
        return (float)lw_signed(bits, 8);
    default:
        return (float)bits;
    }
}

const float *lw_narrow_values(lw_arena *arena)
{
    float *values = LW_NEW(arena, float, (size_t)LW_NUMBER_TYPES * 256);
    for (uint32_t i = 0; i < LW_NUMBER_TYPES * 256; i++)
        values[i] = narrow_value((lw_number_type)(i / 256), i % 256);
    return values;
}

void lw_widen_elements(const lw_worker *worker, lw_number_type type, bool padded,
                       const uint8_t *from, size_t bytes, float *to)
{
    uint32_t bits = lw_number_bits(type);
    const float *values = worker->program->narrow_values + (size_t)type * 256;
    if (bits > 8) {
        worker->program->hot->widen(type, from, bytes, to);
    } else if (bits == 8) {
        for (size_t i = 0; i < bytes; i++)
            to[i] = values[from[i]];
    } else {
        for (size_t i = 0; i < (padded ? bytes : bytes * 8 / bits); i++) {
            size_t bit = padded ? i / CHUNK * CHUNK * 8 + i % CHUNK * bits : i * bits;
            uint32_t above = bit % 8 + bits > 8 ? from[bit / 8 + 1] : 0;
            to[i] = values[(from[bit / 8] | above << 8) >> bit % 8 & 0xff];
        }
    }
}

bool lw_read_lines(const lw_issuer *by, const lw_shared_matrix *m, uint32_t first, uint32_t count,
                   lw_matrix_lines *lines)
{
    uint32_t addresses[MOST_CHUNKS], highest = 0;
    uint8_t dense[MOST_CHUNKS * CHUNK];
    if (m->transposed &&
        (lw_number_bits(m->type) < 8 || count * lw_number_bits(m->type) / 8 % CHUNK))
        return LW_NOT_COVERED(by, "a transposed matrix of this type and size");
    uint32_t chunks = list_chunks(m, first, count, addresses);
    for (uint32_t i = 0; i < chunks; i++)
        highest = LW_MAX(highest, addresses[i]);
    if (!lw_check_place(by, (lw_place){m->region, highest}, (lw_span){LW_OP_LOAD, CHUNK, CHUNK}))
        return false;
    const uint8_t *shared = m->region->bytes;
    for (size_t i = 0; i < chunks; i++)
        memcpy(dense + i * CHUNK, shared + addresses[i], CHUNK);
    lw_widen_elements(by->warp->worker, m->type, m->depth <= LW_PRODUCT_DEPTH_BYTES, dense,
                      (size_t)chunks * CHUNK, lines->values);
    lines->line_stride = m->transposed ? 1 : m->depth;
    lines->depth_stride = m->transposed ? count : 1;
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

void lw_pack_strip(const lw_matrix_lines *lines, uint32_t depth, float factor, float *strip)
{
    for (size_t k = 0; k < depth; k++)
        for (size_t row = 0; row < LW_STRIP_ROWS; row++)
            strip[k * LW_STRIP_ROWS + row] =
                factor * lines->values[row * lines->line_stride + k * lines->depth_stride];
}

// A float holds any sum of 32 products of bytes exactly.
uint32_t lw_add_to_sum(uint32_t sum, float product, lw_number_type type, bool saturates)
{
    if (type == LW_NUMBER_F16)
        return lw_small_bits(lw_small_value(sum & 0xffff, LW_HALF) + product, LW_HALF);
    double whole = (double)(int32_t)sum + product;
    return (uint32_t)lw_saturate_signed(whole, saturates ? 32 : 64);
}
