// Copies a box of an array between global and shared memory, as a tensor map describes it.
//
// In shared memory the box's rows follow each other, and are then swizzled. A row that is shorter
// than the swizzle is padded to it. What lies outside the array is filled by a load, and dropped
// by a store.

#include "exec/async.h"

#include "gpu/tensor_map.h"

enum {
    CHUNK = 16, // the bytes that a swizzle moves together
    BOX_ALIGNMENT = 128,
    LONGEST_ROW = LW_LONGEST_BOX * 8, // bytes
    GATHERED_ROWS = 4,
};

// The coordinates that a copy visits along one axis. After the last it starts again at the first,
// and takes a step along the next axis.
typedef struct range {
    int64_t first, last;
} range;

typedef struct box {
    const lw_issuer *by;
    lw_tensor_map map;
    lw_swizzle swizzle;
    int64_t at[LW_TENSOR_AXES]; // where the next row starts
    range ranges[LW_TENSOR_AXES];
    uint32_t offsets[LW_TENSOR_AXES]; // what an im2col copy adds to those coordinates
    uint32_t rows;
    uint32_t row_bytes;     // as the array packs it
    uint32_t skipped, kept; // the bytes of a row that lie before the array, and in it
    uint32_t chunk_bytes;   // the bytes of a row that go to each chunk of shared memory
    uint32_t pitch;         // from row to row in shared memory
} box;

static lw_copy_mode mode_of(const lw_issuer *by)
{
    return by->step->decoded->op->copy.mode;
}

static int64_t coordinate(const lw_issuer *by, uint32_t index)
{
    return (int32_t)lw_source_word(by, LW_COPY_COORDINATES + index);
}

static bool read_map(const lw_issuer *by, lw_tensor_map *map)
{
    lw_memory_place place = {0};
    if (!lw_find_global(by, lw_source_pair(by, LW_COPY_OTHER),
                        (lw_access_span){LW_OP_LOAD, LW_TENSOR_MAP_BYTES, CHUNK}, &place))
        return false;
    *map = lw_tensor_map_decode(lw_bytes_at(place));
    bool gathers = mode_of(by) == LW_COPY_FOUR_ROWS;
    uint32_t axes = gathers ? 2 : by->step->decoded->op->source_count - LW_COPY_COORDINATES;
    const char *flaw = lw_tensor_map_flaw(map);
    if (flaw || !map->address)
        return LW_MISUSE(by, "the tensor map in %s is not valid: %s", place.region->name,
                         flaw ? flaw : "its address is null");
    if (map->rank != axes)
        return LW_MISUSE(by, "this copy gives %u coordinate%s, and its tensor map has a rank of %u",
                         axes, lw_plural(axes), map->rank);
    if ((mode_of(by) == LW_COPY_IM2COL) != (map->im2col.pixels > 0))
        return LW_MISUSE(by, "this copy needs %s tensor map, and the one in %s is not",
                         map->im2col.pixels ? "a tiled" : "an im2col", place.region->name);
    if (gathers && map->box[1] != 1)
        return LW_MISUSE(by, "a copy of four rows needs a box of one row, and this one has %u",
                         map->box[1]);
    if (map->interleave)
        return LW_NOT_COVERED(by, "a tensor map with an interleaved layout");
    if (map->swizzle_atom == LW_ATOM_32_BYTES_FLIPPED)
        return LW_NOT_COVERED(by, "a swizzle that flips 8 bytes");
    return true;
}

// These two fill in the axes after the first, and return the number of rows.
static uint64_t span_tile(box *b)
{
    uint64_t rows = 1;
    for (uint32_t axis = 1; axis < b->map.rank; axis++) {
        b->ranges[axis] = (range){b->at[axis], b->at[axis] + b->map.box[axis] - 1};
        rows *= (b->map.box[axis] - 1) / b->map.steps[axis] + 1;
    }
    return mode_of(b->by) == LW_COPY_FOUR_ROWS ? GATHERED_ROWS : rows;
}

static uint64_t span_window(box *b)
{
    const lw_tensor_map *map = &b->map;
    uint32_t image = map->rank - 1, bits = lw_im2col_bits(map->rank),
             offsets = lw_source_word(b->by, LW_COPY_OFFSETS);
    for (uint32_t axis = 1; axis < image; axis++, offsets >>= bits) {
        b->ranges[axis] = (range){map->im2col.lower[axis - 1],
                                  (int64_t)map->sizes[axis] - 1 + map->im2col.upper[axis - 1]};
        b->offsets[axis] = (uint32_t)lw_truncate(offsets, bits);
    }
    b->ranges[image] = (range){0, INT64_MAX};
    return map->im2col.pixels;
}

static bool find_box(const lw_issuer *by, box *b)
{
    *b = (box){.by = by};
    if (!read_map(by, &b->map))
        return false;
    const lw_tensor_map *map = &b->map;
    for (uint32_t axis = 0; axis < map->rank; axis++)
        b->at[axis] = coordinate(by, axis);
    uint32_t bits = lw_tensor_element_bits(map->type);
    uint64_t rows = map->im2col.pixels ? span_window(b) : span_tile(b);
    b->swizzle = lw_swizzle_of(map->swizzle_bytes, map->swizzle_atom);
    b->row_bytes = map->box[0] * bits / 8;
    b->chunk_bytes = lw_tensor_is_padded(map->type) ? CHUNK * bits / 8 : CHUNK;
    b->pitch = LW_MAX(lw_box_row_bytes(map), map->swizzle_bytes);
    if (rows * b->pitch > LW_SHARED_OFFSET_MASK)
        return LW_MISUSE(by, "the box of this tensor map is larger than shared memory");
    b->rows = (uint32_t)rows;
    if (b->at[0] * bits % ((int64_t)CHUNK * 8))
        return LW_MISUSE(
            by,
            "misaligned: the box starts at byte %lld of its rows, which is not a multiple of 16",
            (long long)b->at[0] * bits / 8);
    int64_t first = LW_MAX(b->at[0], 0),
            end = LW_MIN(b->at[0] + map->box[0], (int64_t)map->sizes[0]);
    b->skipped = first < end ? (uint32_t)(first - b->at[0]) * bits / 8 : 0;
    b->kept = first < end ? (uint32_t)(end - first) * bits / 8 : 0;
    b->map.address += (uint64_t)first * bits / 8;
    return true;
}

// Gives the address of the part of row number `row` that is in the array, and moves on to the next
// row. False if no part is.
static bool take_row(box *b, uint32_t row, uint64_t *address)
{
    bool is_inside = b->kept, carries = true;
    if (mode_of(b->by) == LW_COPY_FOUR_ROWS)
        b->at[1] = coordinate(b->by, 1 + row);
    *address = b->map.address;
    for (uint32_t axis = 1; axis < b->map.rank; axis++) {
        uint64_t at = (uint64_t)b->at[axis] + b->offsets[axis];
        is_inside &= at < b->map.sizes[axis];
        *address += at * b->map.strides[axis];
        if (!carries)
            continue;
        b->at[axis] += b->map.steps[axis];
        carries = b->at[axis] > b->ranges[axis].last;
        if (carries)
            b->at[axis] = b->ranges[axis].first;
    }
    return is_inside;
}

static uint8_t *chunk_at(const box *b, lw_memory_place shared, uint32_t row, uint32_t chunk)
{
    return shared.region->bytes +
           lw_swizzled((uint32_t)shared.offset + row * b->pitch + chunk * CHUNK, b->swizzle);
}

static void fill_row(const box *b, uint8_t *row)
{
    uint32_t each = lw_tensor_element_bits(b->map.type) / 8;
    memset(row, b->map.fills_with_nan ? 0xff : 0, b->row_bytes);
    for (uint32_t end = each; b->map.fills_with_nan && end <= b->row_bytes; end += each)
        row[end - 1] = 0x7f;
}

// To the nearest, with ties to even. An infinity or a NaN stays as it is.
static void round_to_tf32(uint8_t *row, uint32_t bytes)
{
    for (uint32_t at = 0, bits = 0; at < bytes; at += sizeof bits) {
        memcpy(&bits, row + at, sizeof bits);
        if (~bits & 0x7f800000)
            bits = (bits + 0xfff + (bits >> 13 & 1)) & 0xffffe000;
        memcpy(row + at, &bits, sizeof bits);
    }
}

// Padding is left as it was.
static void put_row(const box *b, lw_memory_place shared, uint32_t row, const uint8_t *from)
{
    for (uint32_t chunk = 0, at = 0; at < b->row_bytes; chunk++, at += b->chunk_bytes) {
        if (b->chunk_bytes == CHUNK) // a constant size makes the copy one instruction
            memcpy(chunk_at(b, shared, row, chunk), from + at, CHUNK);
        else
            memcpy(chunk_at(b, shared, row, chunk), from + at, b->chunk_bytes);
    }
}

const lw_exec_step *lw_run_tensor_load(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    box b;
    lw_deliveries deliveries;
    if (!find_box(&by, &b) ||
        !lw_begin_deliveries(&by, (lw_access_span){LW_OP_STORE, b.rows * b.pitch, BOX_ALIGNMENT},
                             &deliveries))
        return NULL;
    deliveries.padding = b.rows * (b.pitch - b.row_bytes);
    lw_access_span read = {LW_OP_LOAD, b.kept, CHUNK};
    lw_memory_place global = {0};
    uint8_t row[LONGEST_ROW];
    for (uint32_t i = 0; i < b.rows; i++) {
        uint64_t address = 0;
        bool is_inside = take_row(&b, i, &address);
        if (!is_inside || b.kept < b.row_bytes)
            fill_row(&b, row);
        if (is_inside) {
            if (!lw_find_global(&by, address, read, &global))
                return NULL;
            lw_report_copy(&by, global, read, &deliveries.to[0].mbarrier);
            memcpy(row + b.skipped, lw_bytes_at(global), b.kept);
        }
        if (b.map.rounds_to_tf32)
            round_to_tf32(row, b.row_bytes);
        put_row(&b, deliveries.to[0].data, i, row);
    }
    lw_report_transfer(&by, (lw_engine_work){.kind = LW_WORK_COPY_IN,
                                             .bytes = deliveries.bytes,
                                             .blocks = deliveries.count,
                                             .stream = lw_source_pair(&by, LW_COPY_OTHER)});
    lw_end_deliveries(&by, &deliveries);
    return step + 1;
}

// For a store, each 6-bit element has a byte of shared memory to itself.
static void get_row(const box *b, lw_memory_place shared, uint32_t row, uint8_t *to)
{
    for (uint32_t chunk = 0, at = 0; at < b->row_bytes; chunk++, at += b->chunk_bytes) {
        const uint8_t *from = chunk_at(b, shared, row, chunk);
        if (b->map.type != LW_TENSOR_U6_PADDED) {
            memcpy(to + at, from, CHUNK);
            continue;
        }
        for (uint32_t byte = 0; byte < b->chunk_bytes; byte++) {
            const uint8_t *pair = from + byte * 8 / 6;
            to[at + byte] = (uint8_t)(((pair[0] & 63) | pair[1] << 6) >> byte * 8 % 6);
        }
    }
}

static bool write_row(const lw_issuer *by, const box *b, uint8_t *to, const uint8_t *from)
{
    // No reduction applies to elements of the types that are left as U8 here.
    static const lw_number_type types[LW_TENSOR_TYPES] = {
        LW_NUMBER_U8,   LW_NUMBER_U8,  LW_NUMBER_U32, LW_NUMBER_S32, LW_NUMBER_U64,
        LW_NUMBER_S64,  LW_NUMBER_F16, LW_NUMBER_F32, LW_NUMBER_U8,  LW_NUMBER_F64,
        LW_NUMBER_BF16, LW_NUMBER_U8,  LW_NUMBER_U8,  LW_NUMBER_U8};
    if (by->step->decoded->op->combiner != LW_OP_MOV)
        return lw_reduce_elements(by, types[b->map.type], to, from, b->kept);
    memcpy(to, from, b->kept);
    return true;
}

const lw_exec_step *lw_run_tensor_store(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    box b;
    if (!find_box(&by, &b))
        return NULL;
    if (b.map.type == LW_TENSOR_U4_PADDED)
        return lw_stop(warp, step->insn, by.lane, LW_BAD_INPUT,
                       "a tensor map of padded 4-bit elements is only for loads");
    lw_access_span read = {LW_OP_LOAD, b.rows * b.pitch, BOX_ALIGNMENT},
                   written = {step->decoded->op->combiner == LW_OP_MOV ? LW_OP_STORE : LW_OP_ATOMIC,
                              b.kept, CHUNK};
    lw_memory_place shared, global = {0};
    if (!lw_find_shared(&by, lw_own_address(&by, lw_source_word(&by, LW_COPY_SHARED)), read,
                        &shared))
        return NULL;
    lw_report_copy(&by, shared, read, NULL);
    uint8_t row[LONGEST_ROW];
    for (uint32_t i = 0; i < b.rows; i++) {
        uint64_t address = 0;
        if (!take_row(&b, i, &address))
            continue;
        if (!lw_find_global(&by, address, written, &global))
            return NULL;
        get_row(&b, shared, i, row);
        lw_report_copy(&by, global, written, NULL);
        if (!write_row(&by, &b, lw_bytes_at(global), row + b.skipped))
            return NULL;
    }
    lw_report_transfer(&by, (lw_engine_work){.kind = LW_WORK_COPY_OUT, .bytes = read.bytes});
    return step + 1;
}
