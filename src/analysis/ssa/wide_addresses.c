// Replaces each 64-bit ADDRESS of machine code with plain integer arithmetic.
//
// Nearly always, the high word changes only when the low word overflows. It is then dropped, with
// all its carries, and the stride between lanes can be read from the low word alone. The exception
// is an index such as `(size_t)threadIdx.x << 30`, which moves only the high word. To find those,
// the code is evaluated for a few thread ids, with every uniform input at zero and every loop in
// its first iteration. An address keeps its high word if two of those threads differ in that word
// only.

#include "analysis/ssa/passes.h"

#include <string.h>

enum {
    THREADS = 3
};

// Thread 0, the last thread of a warp, and the last thread of the largest block.
static const uint64_t THREAD_IDS[THREADS] = {0, 31, 1023};

// A node's value in each of those threads.
typedef struct sample {
    uint64_t in_thread[THREADS];
} sample;

static bool is_same_in_all(const sample *value)
{
    return value->in_thread[0] == value->in_thread[1] && value->in_thread[0] == value->in_thread[2];
}

static sample evaluate_alu(const lw_ssa *ssa, const sample *samples, uint32_t node)
{
    const lw_node *n = lw_node_at(ssa, node);
    const uint32_t *sources = lw_sources(ssa, node);
    bool varies = false;
    for (uint32_t i = 0; i < n->source_count; i++)
        varies |= !is_same_in_all(&samples[sources[i]]);
    sample result = {0};
    for (int thread = 0; thread < THREADS; thread++) {
        if (thread && !varies) {
            result.in_thread[thread] = result.in_thread[0];
            continue;
        }
        uint64_t operands[3] = {0};
        for (uint32_t i = 0; i < n->source_count; i++)
            operands[i] = samples[sources[i]].in_thread[thread];
        lw_evaluate(n->opcode, n->width, lw_node_at(ssa, sources[0])->width, operands,
                    &result.in_thread[thread]);
    }
    return result;
}

// A thread id, or data from an address that differs between threads, counts as the thread's id.
static sample evaluate_load(const lw_ssa *ssa, const sample *samples, uint32_t load)
{
    const uint32_t *sources = lw_sources(ssa, load);
    const lw_node *handle = lw_node_at(ssa, lw_node_root(ssa, sources[0]));
    lw_origin origin = handle->opcode == LW_OP_OBJECT
                           ? ssa->module->objects.items[handle->object].origin
                           : LW_ORIGIN_NONE;
    sample result = {0};
    if (origin == LW_ORIGIN_LOCAL_ID || origin == LW_ORIGIN_LANE_ID ||
        !is_same_in_all(&samples[sources[1]]))
        memcpy(result.in_thread, THREAD_IDS, sizeof THREAD_IDS);
    return result;
}

static sample evaluate(const lw_ssa *ssa, const sample *samples, uint32_t node)
{
    const lw_node *n = lw_node_at(ssa, node);
    const uint32_t *sources = lw_sources(ssa, node);
    switch (n->opcode) {
    case LW_OP_CONST:
        return (sample){{n->bits, n->bits, n->bits}};
    case LW_OP_LOAD:
        return evaluate_load(ssa, samples, node);
    case LW_OP_MOV:
    case LW_OP_PART:
        return samples[sources[0]];
    case LW_OP_PHI:
        for (uint32_t i = 0; i < n->source_count; i++)
            if (ssa->tree.rank[lw_block_at(ssa, n->block)->predecessors.items[i]] <
                ssa->tree.rank[n->block])
                return samples[sources[i]];
        return (sample){0};
    default:
        return lw_opcodes[n->opcode].alu ? evaluate_alu(ssa, samples, node) : (sample){0};
    }
}

static bool differs_in_high_word_only(const sample *address)
{
    for (int thread = 1; thread < THREADS; thread++) {
        uint64_t distance = address->in_thread[thread] - address->in_thread[0];
        if (distance && !lw_truncate(distance, 32))
            return true;
    }
    return false;
}

static uint32_t emit(lw_ssa *ssa, uint32_t address, lw_opcode opcode, const uint32_t *sources,
                     uint32_t count)
{
    return lw_node_emit(ssa, lw_node_at(ssa, address)->block,
                        lw_node_like(ssa, address, opcode, 64), sources, count);
}

// Makes the node `low + high * 2^32 + displacement`, and appends its new sources to its block.
static void keep_high_word(lw_builder *builder, uint32_t address)
{
    lw_ssa *ssa = builder->ssa;
    uint32_t words[3];
    memcpy(words, lw_sources(ssa, address), sizeof words);
    uint32_t low = emit(ssa, address, LW_OP_ZEXT, &words[0], 1);
    uint32_t high = emit(ssa, address, LW_OP_ZEXT, &words[1], 1);
    uint32_t displacement = emit(ssa, address, LW_OP_SEXT, &words[2], 1);
    uint32_t factor = lw_builder_constant(builder, UINT64_C(1) << 32, 64);
    high = emit(ssa, address, LW_OP_IMUL, (uint32_t[]){high, factor}, 2);
    uint32_t base = emit(ssa, address, LW_OP_IADD, (uint32_t[]){low, high}, 2);
    lw_node_become(ssa, address, LW_OP_IADD, (uint32_t[]){base, displacement}, 2);
}

static void drop_high_word(lw_ssa *ssa, uint32_t address)
{
    const uint32_t *words = lw_sources(ssa, address);
    lw_node_at(ssa, address)->width = 32;
    lw_node_become(ssa, address, LW_OP_IADD, (uint32_t[]){words[0], words[2]}, 2);
}

void lw_lower_wide_addresses(lw_builder *builder)
{
    lw_ssa *ssa = builder->ssa;
    lw_arena scratch = {0};
    sample *samples = LW_NEW(&scratch, sample, ssa->nodes.count);
    for (uint32_t i = 0; i < ssa->tree.order.count; i++) {
        uint32_t block = ssa->tree.order.items[i];
        for (uint32_t id = lw_block_take_nodes(ssa, block), next = 0; id != LW_NONE; id = next) {
            next = lw_node_at(ssa, id)->next;
            samples[id] = evaluate(ssa, samples, id);
            if (lw_node_at(ssa, id)->opcode == LW_OP_ADDRESS) {
                if (differs_in_high_word_only(&samples[id]))
                    keep_high_word(builder, id);
                else
                    drop_high_word(ssa, id);
            }
            lw_node_append(ssa, block, id);
        }
    }
    lw_arena_free(&scratch);
}
