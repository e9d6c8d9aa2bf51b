// The copies of adjacent bytes that the copy engine (TMA) makes, and the stores to another block
// that tell its mbarrier. tensor_copies.c shares the work on destinations and reductions.

#include "exec/async.h"

#include "base/real.h"

enum {
    BULK_ALIGNMENT = 16,
    WORK_RESPONSE_BYTES = 16,
};

void lw_report_copy(const lw_issuer *by, lw_memory_place place, lw_access_span span,
                    const lw_memory_place *mbarrier)
{
    lw_worker *worker = by->warp->worker;
    lw_region *regions[LW_WIDEST_WAVE];
    uint64_t offsets[LW_WIDEST_WAVE];
    regions[by->lane] = place.region;
    offsets[by->lane] = place.offset;
    lw_warp_access access = {.kind = LW_ACCESS_BULK_COPY,
                             .warp = by->warp->index,
                             .insn = by->step->insn,
                             .op = by->step->decoded->op,
                             .opcode = span.opcode,
                             .space = place.region->space,
                             .bytes = span.bytes,
                             .allocations = lw_allocation_bit(place.region),
                             .lanes = UINT64_C(1) << by->lane,
                             .regions = regions,
                             .offsets = offsets};
    LW_NOTIFY(worker, access, &access);
    lw_async_access issued = {.warp = access.warp,
                              .lane = by->lane,
                              .insn = access.insn,
                              .op = access.op,
                              .opcode = span.opcode,
                              .region = place.region,
                              .offset = place.offset,
                              .bytes = span.bytes,
                              .mbarrier_region = mbarrier ? mbarrier->region : NULL,
                              .mbarrier = mbarrier ? (uint32_t)mbarrier->offset : 0};
    LW_NOTIFY(worker, async_access, &issued);
    if (span.opcode != LW_OP_LOAD && place.region->allocation != LW_NONE)
        LW_NOTIFY(worker, before_write, place.region, place.offset, span.bytes);
}

void lw_report_transfer(const lw_issuer *by, lw_engine_work work)
{
    work.warp = by->warp->index;
    LW_NOTIFY(by->warp->worker, engine_work, &work);
}

// A multicast uses the same offsets in each block of its mask. In a pair of blocks, it may tell the
// mbarrier of the other block of each pair.
bool lw_begin_deliveries(const lw_issuer *by, lw_access_span span, lw_deliveries *deliveries)
{
    const lw_copy_attributes *copy = &by->step->decoded->op->copy;
    uint32_t data = lw_source_word(by, LW_COPY_SHARED),
             mbarrier = lw_source_word(by, LW_COPY_MBARRIER),
             ranks = copy->multicast ? (uint16_t)lw_source_word(by, LW_COPY_RANKS) : 1;
    deliveries->count = deliveries->padding = 0;
    deliveries->bytes = span.bytes;
    if (!ranks)
        return LW_MISUSE(by, "the mask of this multicast names no block");
    LW_EACH_LANE (rank, ranks) {
        uint32_t i = deliveries->count++,
                 told = copy->paired ? ((uint32_t)rank & ~1U) | (mbarrier >> LW_RANK_SHIFT & 1)
                                     : (uint32_t)rank;
        deliveries->to[i].mbarrier_address =
            copy->multicast ? lw_address_in_rank(mbarrier, told) : mbarrier;
        if (!lw_find_shared(by, copy->multicast ? lw_address_in_rank(data, (uint32_t)rank) : data,
                            span, &deliveries->to[i].data) ||
            !lw_find_mbarrier(by, deliveries->to[i].mbarrier_address, &deliveries->to[i].mbarrier))
            return false;
        lw_report_copy(by, deliveries->to[i].data, span, &deliveries->to[i].mbarrier);
    }
    return true;
}

void lw_end_deliveries(const lw_issuer *by, const lw_deliveries *d)
{
    for (uint32_t i = 1; i < d->count; i++)
        memcpy(lw_bytes_at(d->to[i].data), lw_bytes_at(d->to[0].data), d->bytes);
    for (uint32_t i = 0; i < d->count; i++)
        lw_update_mbarrier(by, d->to[i].mbarrier_address, d->to[i].mbarrier, 0,
                           -(int32_t)(d->bytes - d->padding));
}

// The opcode that a reduction applies to a type, or LW_OP_MOV if it has none.
static lw_opcode combiner_for(lw_opcode unsigned_combiner, lw_number_type type)
{
    static const struct {
        lw_opcode plain, with_sign, real;
    } rows[] = {{LW_OP_IADD, LW_OP_IADD, LW_OP_FADD}, {LW_OP_UMIN, LW_OP_SMIN, LW_OP_FMIN},
                {LW_OP_UMAX, LW_OP_SMAX, LW_OP_FMAX}, {LW_OP_AND, LW_OP_AND, LW_OP_AND},
                {LW_OP_OR, LW_OP_OR, LW_OP_OR},       {LW_OP_XOR, LW_OP_XOR, LW_OP_XOR}};
    for (size_t i = 0; i < LW_COUNT(rows); i++) {
        if (rows[i].plain != unsigned_combiner)
            continue;
        if (type == LW_NUMBER_U32 || type == LW_NUMBER_U64)
            return rows[i].plain;
        return type == LW_NUMBER_S32 || type == LW_NUMBER_S64 ? rows[i].with_sign : rows[i].real;
    }
    return LW_OP_MOV;
}

static uint64_t combine(lw_opcode opcode, lw_number_type type, uint64_t a, uint64_t b)
{
    uint64_t result = 0;
    uint32_t width = lw_number_bits(type);
    if (type != LW_NUMBER_BF16 || !lw_opcodes[opcode].real) {
        lw_evaluate(opcode, width, width, (uint64_t[3]){a, b}, &result);
        return result;
    }
    lw_evaluate(opcode, 64, 64,
                (uint64_t[3]){lw_double_bits(lw_single((uint32_t)a << 16)),
                              lw_double_bits(lw_single((uint32_t)b << 16))},
                &result);
    return lw_small_bits(lw_double(result), LW_BFLOAT16);
}

bool lw_reduce_elements(const lw_issuer *by, lw_number_type type, uint8_t *to, const uint8_t *from,
                        uint32_t bytes)
{
    const lw_op *op = by->step->decoded->op;
    lw_opcode opcode = op->copy.wraps ? op->combiner : combiner_for(op->combiner, type);
    uint32_t each = lw_number_bits(type) / 8;
    if (opcode == LW_OP_MOV || each < 2)
        return LW_NOT_COVERED(by, "a reduction of elements of this type");
        // Other threads of the host run other blocks on the same memory.
#define REDUCE(word)                                                                               \
    for (uint32_t at = 0; each == sizeof(word) && at < bytes; at += each) {                        \
        word operand, old = atomic_load((_Atomic(word) *)(to + at));                               \
        memcpy(&operand, from + at, sizeof operand);                                               \
        while (!atomic_compare_exchange_weak(                                                      \
            (_Atomic(word) *)(to + at), &old,                                                      \
            (word)(op->copy.wraps ? lw_count_around(opcode == LW_OP_IADD, old, operand)            \
                                  : combine(opcode, type, old, operand))))                         \
            continue;                                                                              \
    }
    REDUCE(uint16_t)
    REDUCE(uint32_t)
    REDUCE(uint64_t)
#undef REDUCE
    return true;
}

const lw_exec_step *lw_run_copy_in(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    uint32_t bytes = lw_source_word(&by, LW_COPY_BYTES);
    lw_access_span read = {LW_OP_LOAD, bytes, BULK_ALIGNMENT};
    lw_memory_place from = {0};
    lw_deliveries deliveries;
    const lw_op *op = step->decoded->op;
    bool is_global = op->method == LW_METHOD_COPY_IN, combines = op->combiner != LW_OP_MOV;
    if (!(is_global ? lw_find_global(&by, lw_source_pair(&by, LW_COPY_OTHER), read, &from)
                    : lw_find_shared(&by, lw_own_address(&by, lw_source_word(&by, LW_COPY_OTHER)),
                                     read, &from)) ||
        !lw_begin_deliveries(
            &by, (lw_access_span){combines ? LW_OP_ATOMIC : LW_OP_STORE, bytes, BULK_ALIGNMENT},
            &deliveries))
        return NULL;
    lw_report_copy(&by, from, read, &deliveries.to[0].mbarrier);
    lw_report_transfer(&by, (lw_engine_work){.kind = LW_WORK_COPY_IN,
                                             .bytes = bytes,
                                             .blocks = deliveries.count,
                                             .stream = bytes});
    uint8_t *to = lw_bytes_at(deliveries.to[0].data);
    if (!combines)
        memmove(to, lw_bytes_at(from), bytes);
    else if (!lw_reduce_elements(&by, op->copy.type, to, lw_bytes_at(from), bytes))
        return NULL;
    lw_end_deliveries(&by, &deliveries);
    return step + 1;
}

const lw_exec_step *lw_run_copy_out(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    const lw_op *op = step->decoded->op;
    uint32_t bytes = lw_source_word(&by, LW_COPY_BYTES);
    lw_access_span read = {LW_OP_LOAD, bytes, BULK_ALIGNMENT},
                   written = {op->combiner == LW_OP_MOV ? LW_OP_STORE : LW_OP_ATOMIC, bytes,
                              BULK_ALIGNMENT};
    lw_memory_place from, to = {0};
    if (!lw_find_global(&by, lw_source_pair(&by, LW_COPY_OTHER), written, &to) ||
        !lw_find_shared(&by, lw_own_address(&by, lw_source_word(&by, LW_COPY_SHARED)), read, &from))
        return NULL;
    lw_report_copy(&by, to, written, NULL);
    lw_report_copy(&by, from, read, NULL);
    lw_report_transfer(&by, (lw_engine_work){.kind = LW_WORK_COPY_OUT, .bytes = bytes});
    if (op->combiner != LW_OP_MOV)
        return lw_reduce_elements(&by, op->copy.type, lw_bytes_at(to), lw_bytes_at(from), bytes)
                   ? step + 1
                   : NULL;
    memcpy(lw_bytes_at(to), lw_bytes_at(from), bytes);
    return step + 1;
}

const lw_exec_step *lw_run_remote_store(const lw_exec_step *step, lw_warp *warp)
{
    const lw_op *op = step->decoded->op;
    uint32_t words[4], count = LW_MIN(op->source_count - 2, LW_COUNT(words)), bytes = count * 4;
    lw_access_span span = {op->combiner == LW_OP_MOV ? LW_OP_STORE : LW_OP_ATOMIC, bytes, bytes};
    LW_EACH_LANE (lane, warp->lanes) {
        lw_issuer by = {step, warp, (uint32_t)lane};
        lw_memory_place data, mbarrier;
        if (!lw_find_shared(&by, lw_source_word(&by, 0), span, &data) ||
            !lw_find_mbarrier(&by, lw_source_word(&by, 1), &mbarrier))
            return NULL;
        for (uint32_t i = 0; i < count; i++)
            words[i] = lw_source_word(&by, 2 + i);
        lw_report_copy(&by, data, span, &mbarrier);
        if (op->combiner == LW_OP_MOV)
            memcpy(lw_bytes_at(data), words, bytes);
        else if (!lw_reduce_elements(&by, op->copy.type, lw_bytes_at(data), (const uint8_t *)words,
                                     bytes))
            return NULL;
        lw_update_mbarrier(&by, lw_source_word(&by, 1), mbarrier, 0, -(int32_t)bytes);
    }
    return step + 1;
}

// Cluster launch control may always refuse, and a response of zeros says that it has. So every
// cluster of the grid is launched, and does only its own work.
const lw_exec_step *lw_run_work_request(const lw_exec_step *step, lw_warp *warp)
{
    lw_issuer by = lw_issuer_of(step, warp);
    lw_deliveries deliveries;
    if (!lw_begin_deliveries(
            &by, (lw_access_span){LW_OP_STORE, WORK_RESPONSE_BYTES, WORK_RESPONSE_BYTES},
            &deliveries))
        return NULL;
    memset(lw_bytes_at(deliveries.to[0].data), 0, WORK_RESPONSE_BYTES);
    lw_end_deliveries(&by, &deliveries);
    return step + 1;
}
