// Copies a box of an array between global and shared memory, as a tensor map describes it.
//
// In shared memory the box is dense, with axis 0 adjacent, and then swizzled. What lies outside
// the array is filled by a load, and dropped by a store.

#include "exec/async.h"

#include "gpu/tensor_map.h"

enum {
    CHUNK = 16, // the bytes that a swizzle moves together
    BOX_ALIGNMENT = 128,
    LONGEST_ROW = LW_LONGEST_BOX * 8, // bytes
};

typedef struct box {
    lw_tensor_map map;
    int64_t corner[LW_TENSOR_AXES];
    uint32_t counts[LW_TENSOR_AXES]; // the elements that are copied along each axis
    uint32_t element_bytes, row_bytes, rows;
    uint32_t skipped, kept; // the bytes of a row that lie before the array, and in it
} box;

static bool read_map(const lw_issuer *by, lw_tensor_map *map)
{
    lw_place place = {0};
    if (!lw_find_global(by, lw_source_pair(by, LW_COPY_OTHER),
                        (lw_span){LW_OP_LOAD, LW_TENSOR_MAP_BYTES, CHUNK}, &place))
        return false;
    *map = lw_tensor_map_decode(lw_bytes_at(place));
    uint32_t axes = by->step->decoded->op->source_count - LW_COPY_COORDINATES;
    const char *flaw = lw_tensor_map_flaw(map);
    if (flaw || !map->address)
        return LW_MISUSE(by, "the tensor map in %s is not valid: %s", place.region->name,
                         flaw ? flaw : "its address is null");
    if (map->rank != axes)
        return LW_MISUSE(by, "this copy gives %u coordinate%s, and its tensor map has a rank of %u",
                         axes, lw_plural(axes), map->rank);
    if (map->interleave)
        return LW_NOT_COVERED(by, "a tensor map with an interleaved layout");
    if (map->type >= LW_TENSOR_PACKED)
        return LW_NOT_COVERED(by, "a tensor map of 4-bit or 6-bit elements");
    if (map->swizzle_atom)
        return LW_NOT_COVERED(by, "a swizzle in atoms of 32 or 64 bytes");
    return true;
}

static bool find_box(const lw_issuer *by, box *b)
{
    if (!read_map(by, &b->map))
        return false;
    const lw_tensor_map *map = &b->map;
    uint64_t rows = 1;
    for (uint32_t axis = 0; axis < map->rank; axis++) {
        b->corner[axis] = (int32_t)lw_source_word(by, LW_COPY_COORDINATES + axis);
        b->counts[axis] =
            axis ? (map->box[axis] + map->steps[axis] - 1) / map->steps[axis] : map->box[0];
        rows *= axis ? b->counts[axis] : 1;
    }
    b->element_bytes = lw_tensor_element_bytes(map->type);
    b->row_bytes = b->counts[0] * b->element_bytes;
    if (rows * b->row_bytes > LW_SHARED_OFFSET_MASK)
        return LW_MISUSE(by, "the box of this tensor map is larger than shared memory");
    b->rows = (uint32_t)rows;
    if (map->swizzle_bytes && b->row_bytes != map->swizzle_bytes)
        return LW_NOT_COVERED(by,
                              "a box whose rows, of %u bytes, are shorter than its swizzle of %u",
                              b->row_bytes, map->swizzle_bytes);
    if (b->corner[0] * b->element_bytes % CHUNK)
        return LW_MISUSE(
            by,
            "misaligned: the box starts at byte %lld of its rows, which is not a multiple of 16",
            (long long)b->corner[0] * b->element_bytes);
    int64_t first = LW_MAX(b->corner[0], 0),
            end = LW_MIN(b->corner[0] + b->counts[0], (int64_t)map->sizes[0]);
    b->skipped = first < end ? (uint32_t)(first - b->corner[0]) * b->element_bytes : 0;
    b->kept = first < end ? (uint32_t)(end - first) * b->element_bytes : 0;
    return true;
}

// The address of the part of a row that is in the array. False if no part is.
static bool find_row(const box *b, uint32_t row, uint64_t *address)
{
    *address = b->map.address + (uint64_t)b->corner[0] * b->element_bytes + b->skipped;
    for (uint32_t axis = 1; axis < b->map.rank; axis++) {
        uint64_t at =
            (uint64_t)b->corner[axis] + (uint64_t)(row % b->counts[axis]) * b->map.steps[axis];
        if (at >= b->map.sizes[axis])
            return false;
        *address += at * b->map.strides[axis];
        row /= b->counts[axis];
    }
    return b->kept;
}

static uint8_t *chunk_at(const box *b, lw_place shared, uint32_t offset)
{
    return shared.region->bytes +
           lw_swizzled((uint32_t)shared.offset + offset, b->map.swizzle_bytes);
}

static void fill_row(const box *b, uint8_t *row)
{
    memset(row, b->map.fills_with_nan ? 0xff : 0, b->row_bytes);
    for (uint32_t end = b->element_bytes; b->map.fills_with_nan && end <= b->row_bytes;
         end += b->element_bytes)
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

const lw_exec_step *lw_run_tensor_load(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    box b;
    lw_deliveries deliveries;
    if (!find_box(&by, &b) ||
        !lw_begin_deliveries(&by, (lw_span){LW_OP_STORE, b.rows * b.row_bytes, BOX_ALIGNMENT},
                             &deliveries))
        return NULL;
    lw_span read = {LW_OP_LOAD, b.kept, CHUNK};
    lw_place global = {0};
    uint8_t row[LONGEST_ROW];
    for (uint32_t i = 0; i < b.rows; i++) {
        uint64_t address = 0;
        bool is_inside = find_row(&b, i, &address);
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
        for (uint32_t at = 0; at < b.row_bytes; at += CHUNK)
            memcpy(chunk_at(&b, deliveries.to[0].data, i * b.row_bytes + at), row + at, CHUNK);
    }
    lw_report_transfer(&by, (lw_engine_work){.kind = LW_WORK_COPY_IN,
                                             .bytes = deliveries.bytes,
                                             .blocks = deliveries.count,
                                             .stream = lw_source_pair(&by, LW_COPY_OTHER)});
    lw_end_deliveries(&by, &deliveries);
    return step + 1;
}

static bool write_row(const lw_issuer *by, const box *b, uint8_t *to, const uint8_t *from)
{
    // No reduction applies to elements of the types that are left as U8 here.
    static const lw_number_type types[LW_TENSOR_PACKED] = {
        LW_NUMBER_U8,  LW_NUMBER_U8,  LW_NUMBER_U32, LW_NUMBER_S32, LW_NUMBER_U64, LW_NUMBER_S64,
        LW_NUMBER_F16, LW_NUMBER_F32, LW_NUMBER_U8,  LW_NUMBER_F64, LW_NUMBER_BF16};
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
    lw_span read = {LW_OP_LOAD, b.rows * b.row_bytes, BOX_ALIGNMENT},
            written = {step->decoded->op->combiner == LW_OP_MOV ? LW_OP_STORE : LW_OP_ATOMIC,
                       b.kept, CHUNK};
    lw_place shared, global = {0};
    if (!lw_find_shared(&by, lw_own_address(&by, lw_source_word(&by, LW_COPY_SHARED)), read,
                        &shared))
        return NULL;
    lw_report_copy(&by, shared, read, NULL);
    uint8_t row[LONGEST_ROW];
    for (uint32_t i = 0; i < b.rows; i++) {
        uint64_t address = 0;
        if (!find_row(&b, i, &address))
            continue;
        if (!lw_find_global(&by, address, written, &global))
            return NULL;
        for (uint32_t at = 0; at < b.row_bytes; at += CHUNK)
            memcpy(row + at, chunk_at(&b, shared, i * b.row_bytes + at), CHUNK);
        lw_report_copy(&by, global, written, NULL);
        if (!write_row(&by, &b, lw_bytes_at(global), row + b.skipped))
            return NULL;
    }
    lw_report_transfer(&by, (lw_engine_work){.kind = LW_WORK_COPY_OUT, .bytes = read.bytes});
    return step + 1;
}
