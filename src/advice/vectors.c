// Proposes trials in which each thread, or each iteration, takes several adjacent elements.

#include "advice/trials.h"

#include "analysis/chains.h"
#include "gpu/memory.h"

enum {
    VECTOR = 4 // elements in a wider access
};

// An access is dense if it uses this share of the bytes in its sectors.
static const double NEARLY_ALL = 0.9;

// The first of the accesses, if each is a dense run of narrow elements and nothing else ties a
// thread to its element; or else LW_NONE.
static uint32_t first_narrow_access(const lw_trials *set, const bool *inside)
{
    uint32_t first = LW_NONE;
    for (uint32_t i = 0; i < set->module->insns.count; i++) {
        const uint64_t *n = set->inputs->counts[i].of;
        uint64_t sectors = n[LW_COUNT_GLOBAL_LOAD_SECTORS] + n[LW_COUNT_GLOBAL_STORE_SECTORS],
                 bytes = n[LW_COUNT_THREAD_INSTRUCTIONS] * set->access_bytes[i];
        if (!inside[i])
            continue;
        if (n[LW_COUNT_SHARED_REQUESTS] || n[LW_COUNT_GLOBAL_ATOMICS] || n[LW_COUNT_SHARED_ATOMICS])
            return LW_NONE;
        if (!sectors)
            continue;
        double used = (double)bytes / (double)(sectors * LW_SECTOR_BYTES);
        if (set->access_bytes[i] > LW_BANK_BYTES || used < NEARLY_ALL || used > 1 / NEARLY_ALL)
            return LW_NONE;
        first = LW_MIN(first, i);
    }
    return first;
}

// By node: whether a stored value is computed from it, other than through an address.
static const bool *find_stored_values(lw_trials *set)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    bool *marks = LW_NEW(set->arena, bool, ssa->nodes.count);
    for (uint32_t node = ssa->nodes.count; node--;) {
        const lw_node *n = lw_node_at(ssa, node);
        if (n->opcode == LW_OP_STORE || (marks[node] && n->opcode != LW_OP_LOAD))
            for (uint32_t i = n->opcode == LW_OP_STORE ? 2 : 0; i < n->source_count; i++)
                marks[lw_sources(ssa, node)[i]] = true;
    }
    return marks;
}

// Loop 0 stands for a kernel with no loops, whose threads each take more elements.
static void add_vector_trial(lw_trials *set, uint32_t loop)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    bool *inside = lw_instructions_in(set, loop);
    uint32_t access = first_narrow_access(set, inside);
    if (access == LW_NONE || lw_share_of(set, inside) < 0.5)
        return;
    const bool *data = lw_loaded_data(set, loop), *stored = find_stored_values(set);
    lw_ids work = {0};
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        uint32_t opcode = lw_node_at(ssa, node)->opcode, insn = lw_node_at(ssa, node)->insn;
        bool is_access = opcode == LW_OP_LOAD || opcode == LW_OP_STORE;
        if ((is_access && data[lw_sources(ssa, node)[1]]) || (data[node] && opcode == LW_OP_BRANCH))
            return;
        if ((data[node] || stored[node]) && insn != LW_NONE && opcode != LW_OP_PHI &&
            !set->access_bytes[insn])
            LW_PUSH(set->arena, work, node);
    }
    bool *chosen = lw_instructions_of(set, &work);
    for (uint32_t i = 0; loop && i < set->module->insns.count; i++)
        chosen[i] = inside[i] && !chosen[i];
    uint32_t bytes = VECTOR * set->access_bytes[access];
    const char *message = lw_format(
        set->arena,
        "let each %s take %u adjacent elements in one access of %u bytes, through a vector type; "
        "the arrays must be aligned to that, and the last elements need their own code",
        loop ? "iteration" : "thread", VECTOR, bytes);
    LW_PUSH(set->arena, set->trials,
            (lw_trial){.advice = {.kind = "vectorise", .insn = access, .message = message},
                       .editor = loop ? lw_merge_iterations : lw_merge_threads,
                       .edit = {.chosen = chosen, .factor = VECTOR},
                       .offer = LW_OFFER_IF_GAINS});
}

// The first instruction at which threads exchange values, if the kernel only loads each thread's
// elements and sums them; or else LW_NONE.
static uint32_t start_of_reduction(lw_trials *set, const bool *loads)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    uint32_t start = LW_NONE;
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (lw_is_global_load(ssa, node) && lw_block_at(ssa, n->block)->loop)
            return LW_NONE;
        if (n->opcode == LW_OP_SHUFFLE ||
            (n->opcode == LW_OP_STORE && lw_node_space(ssa, node) == LW_SPACE_SHARED))
            start = LW_MIN(start, n->insn);
    }
    uint64_t read = 0, written = 0;
    for (uint32_t i = 0; i < set->module->insns.count; i++) {
        const uint64_t *n = set->inputs->counts[i].of;
        read += n[LW_COUNT_GLOBAL_LOAD_SECTORS];
        written += n[LW_COUNT_GLOBAL_STORE_SECTORS] + n[LW_COUNT_GLOBAL_ATOMIC_SECTORS];
        if (n[LW_COUNT_SHARED_ATOMICS] || (loads[i] && i > start))
            return LW_NONE;
    }
    return written * VECTOR <= read ? start : LW_NONE;
}

// A block's reduction costs the same however many elements each thread brings to it.
static void add_coarsening_trial(lw_trials *set)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    bool *loads = LW_NEW(set->arena, bool, set->module->insns.count);
    for (uint32_t i = 0; i < set->module->insns.count; i++)
        loads[i] = set->inputs->counts[i].of[LW_COUNT_GLOBAL_LOADS];
    uint32_t access = first_narrow_access(set, loads), start = start_of_reduction(set, loads);
    if (access == LW_NONE || start == LW_NONE ||
        (double)set->inputs->sample->blocks < VECTOR * set->inputs->sample->card->sms)
        return;
    const bool *data = lw_loaded_data(set, 0);
    lw_ids work = {0};
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        uint32_t insn = lw_node_at(ssa, node)->insn;
        if (data[node] && insn < start && !set->access_bytes[insn])
            LW_PUSH(set->arena, work, node);
    }
    const char *message = lw_format(
        set->arena,
        "each thread brings too little to the block's reduction: let it first combine %u times as "
        "many elements, as with a vector load or a grid-stride loop, in 1/%u as many blocks",
        VECTOR, VECTOR);
    LW_PUSH(set->arena, set->trials,
            (lw_trial){.advice = {.kind = "vectorise", .insn = access, .message = message},
                       .editor = lw_merge_summing_threads,
                       .edit = {.chosen = lw_instructions_of(set, &work), .factor = VECTOR},
                       .offer = LW_OFFER_IF_SOUND});
}

static bool is_innermost(const lw_ssa *ssa, uint32_t loop)
{
    for (uint32_t other = 1; other < ssa->loops.count; other++)
        if (ssa->loops.items[other].parent == loop)
            return false;
    return true;
}

void lw_try_vectors(lw_trials *set)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    for (uint32_t loop = 0; loop < ssa->loops.count; loop++)
        if (is_innermost(ssa, loop))
            add_vector_trial(set, loop);
    add_coarsening_trial(set);
}
