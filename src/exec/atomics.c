// Atomic operations: the new value that each computes, and the update of the host's memory.

#include "exec/machine.h"

#include "base/real.h"

// The layout of sm_80's mbarrier is the one that ptxas initialises and tests. The high word has the
// phase over the pending arrivals, which rise to zero; the low word has 2^30 - expected.
static uint64_t advance_phase_80(uint64_t barrier, uint32_t arrivals)
{
    uint32_t low = (uint32_t)barrier, high = (uint32_t)(barrier >> 32) + arrivals;
    if (!(high << 1))
        high |= (low + (1U << 30)) & INT32_MAX;
    return low | (uint64_t)high << 32;
}

static uint64_t combine(uint32_t opcode, uint32_t width, uint64_t a, uint64_t b)
{
    uint64_t result = 0;
    lw_evaluate(opcode, width, width, (uint64_t[3]){a, b}, &result);
    return result;
}

static uint64_t combine_floats(const lw_op *op, bool flushes, uint64_t a, uint64_t b)
{
    uint32_t flush = flushes ? LW_OP_FLUSH : LW_OP_MOV;
    uint64_t result = combine(op->combiner, 32, combine(flush, 32, (uint32_t)a, 0),
                              combine(flush, 32, (uint32_t)b, 0));
    return combine(flush, 32, result, 0);
}

static uint64_t combine_halves(const lw_op *op, uint32_t width, uint64_t a, uint64_t b)
{
    lw_small_format format = op->method == LW_METHOD_COMBINE_HALVES ? LW_HALF : LW_BFLOAT16;
    uint64_t result = 0;
    for (uint32_t start = 0; start < width; start += 16) {
        uint64_t x = lw_double_bits(lw_small_value(a >> start & 0xffff, format)),
                 y = lw_double_bits(lw_small_value(b >> start & 0xffff, format));
        result |= (uint64_t)lw_small_bits(lw_double(combine(op->combiner, 64, x, y)), format)
                  << start;
    }
    return result;
}

static uint64_t new_value(const lw_decoded_op *decoded, bool flushes, uint64_t old, uint64_t first,
                          uint64_t second)
{
    switch (decoded->op->method) {
    case LW_METHOD_COMBINE:
        if (flushes && decoded->source_width == 32)
            return combine_floats(decoded->op, flushes, old, first);
        lw_evaluate_in_modes(&(lw_op){.opcode = decoded->op->combiner}, decoded->float_modes,
                             decoded->source_width, decoded->source_width,
                             (uint64_t[3]){old, first}, &old);
        return old;
    case LW_METHOD_COMBINE_HALVES:
    case LW_METHOD_COMBINE_BFLOATS:
        return combine_halves(decoded->op, decoded->source_width, old, first);
    case LW_METHOD_COMBINE_FLOATS:
        return combine_floats(decoded->op, flushes, old, first) |
               combine_floats(decoded->op, flushes, old >> 32, first >> 32) << 32;
    case LW_METHOD_COMPARE_EXCHANGE:
        return old == first ? second : old;
    case LW_METHOD_INCREMENT:
        return lw_count_around(true, old, first);
    case LW_METHOD_DECREMENT:
        return lw_count_around(false, old, first);
    case LW_METHOD_PHASE_80:
        return advance_phase_80(old, (uint32_t)first);

    default:
        return first;
    }
}

// Other threads of the host run other blocks on the same memory.
static uint64_t update(const lw_decoded_op *decoded, bool flushes, uint8_t *place, uint64_t first,
                       uint64_t second)
{
#define EXCHANGE(type)                                                                             \
    do {                                                                                           \
        type old = atomic_load((_Atomic(type) *)place);                                            \
        while (!atomic_compare_exchange_weak(                                                      \
            (_Atomic(type) *)place, &old, (type)new_value(decoded, flushes, old, first, second)))  \
            continue;                                                                              \
        return old;                                                                                \
    } while (0)
    if (decoded->source_width == 64)
        EXCHANGE(uint64_t);
    if (decoded->source_width == 32)
        EXCHANGE(uint32_t);
    EXCHANGE(uint16_t);
}

// The host may have no atomics of 128 bits, so these take turns.
static void exchange_pair(const lw_decoded_op *decoded, lw_warp *warp, uint8_t *place,
                          const uint64_t operands[4], uint64_t old[2])
{
    bool compares = decoded->op->method == LW_METHOD_COMPARE_EXCHANGE;
    _Atomic uint64_t *words = (_Atomic uint64_t *)place;
    lw_lock_acquire(warp->worker->pool->lock);
    for (uint32_t i = 0; i < 2; i++)
        old[i] = atomic_load(&words[i]);
    for (uint32_t i = 0; i < 2 && (!compares || (old[0] == operands[0] && old[1] == operands[1]));
         i++)
        atomic_store(&words[i], operands[compares ? 2 + i : i]);
    lw_lock_release(warp->worker->pool->lock);
}

void lw_atomic(const lw_decoded_op *decoded, lw_warp *warp, uint64_t lane, uint8_t *place,
               lw_space space)
{
    const lw_op *op = decoded->op;
    // Shared memory has no atomics on floats. For a generic address there, the GPU runs a loop of
    // ordinary additions, which keep denormals.
    bool flushes = op->flags & LW_FLUSHES && space != LW_SPACE_SHARED,
         is_pair = decoded->source_width == 64 && op->access.value_bytes == 16;
    uint64_t operands[4] = {0}, old[2] = {0};
    for (uint32_t i = 0; i < (is_pair ? 4U : 2U); i++)
        operands[i] = lw_get(warp, decoded->sources[2 + i], lane);
    if (!is_pair) {
        old[0] = update(decoded, flushes, place, operands[0], operands[1]);
    } else if (op->method == LW_METHOD_EXCHANGE || op->method == LW_METHOD_COMPARE_EXCHANGE) {
        exchange_pair(decoded, warp, place, operands, old);
    } else {
        // A vector is only atomic element by element.
        for (size_t i = 0; i < 2; i++)
            old[i] = update(decoded, flushes, place + i * sizeof *old, operands[i], 0);
    }
    for (uint32_t i = 0; i <= is_pair; i++)
        lw_set(warp, decoded->results[i], lane, old[i]);
}

// Sums of one word are nearly all the atomics that kernels make in bulk. Only a host with other
// threads on the same memory needs the processor's own atomics for them.
void lw_patterned_atomic(const lw_decoded_op *decoded, lw_warp *warp, uint8_t *place,
                         const lw_site_cache *cache)
{
    const lw_op *op = decoded->op;
    if (op->method != LW_METHOD_COMBINE || op->combiner != LW_OP_IADD ||
        decoded->source_width != 32) {
        LW_EACH_LANE (lane, cache->lanes)
            lw_atomic(decoded, warp, lane, place + cache->pattern[lane], cache->space);
        return;
    }
    const uint32_t *terms = lw_slot(warp, decoded->sources[2].low);
    uint32_t *results = lw_slot(warp, decoded->results[0].low);
    bool is_own = cache->space == LW_SPACE_SHARED;
    LW_EACH_LANE (lane, cache->lanes) {
        _Atomic uint32_t *word = (_Atomic uint32_t *)(place + cache->pattern[lane]);
        if (is_own) {
            uint32_t old = atomic_load_explicit(word, memory_order_relaxed);
            atomic_store_explicit(word, old + terms[lane], memory_order_relaxed);
            results[lane] = old;
        } else {
            results[lane] = atomic_fetch_add(word, terms[lane]);
        }
    }
}
