// Finds the operations of machine code whose values can change what a run counts.
//
// Counts depend on branches, guards and addresses. In most kernels the data reaches none of those:
// it is loaded, combined and stored. If nobody will look at the memory afterwards, such values need
// not be computed, and their accesses need only be checked and counted.
//
// This is strong liveness, solved backwards: a source is live only if its operation is relevant.
// Memory is live by space, so one relevant load from a space makes every store to it relevant,
// unless it is of read-only data. All calls share one set of registers that are live at a return. A
// guarded write ends a register's life only if all its uses have the same guard, and are in the
// same block.

#include "exec/decoder.h"

enum {
    EVERY_SPACE = (1 << LW_SPACE_COUNT) - 1
};

typedef struct liveness {
    lw_arena *arena;
    const lw_module *module;
    bool *relevant;       // indexed by operation
    size_t words;         // in a set of registers
    uint64_t **at_starts; // indexed by function: the registers that are live as each block starts
    bool **temporaries;   // indexed by function and temporary: it is live
    uint64_t *at_returns; // the registers that are live after some call
    uint64_t *live;       // those that are live at the current place
    uint32_t *guards;     // indexed by register: the guard of all its uses, as from guard_of; or 0
    lw_ids guarded;       // the registers that may have one
    uint32_t spaces;      // a bit for each space that a relevant operation reads
    uint32_t function;    // the current one
    bool changed;
} liveness;

// Returns whether that added any.
static bool add_registers(const liveness *l, uint64_t *to, const uint64_t *from)
{
    uint64_t added = 0;
    for (size_t i = 0; i < l->words; i++) {
        added |= from[i] & ~to[i];
        to[i] |= from[i];
    }
    return added;
}

static bool is_live(const liveness *l, lw_operand value)
{
    return value.kind == LW_REGISTER ? l->live[value.id / 64] >> value.id % 64 & 1
                                     : l->temporaries[l->function][value.id];
}

// A number for the instruction's guard, whose half is the predicate plus 1; or 0 if it has none.
static uint32_t guard_of(const lw_insn *insn)
{
    uint32_t id = insn->guard.id, is_negated = insn->guard_negated != 0;
    return insn->guard.kind == LW_REGISTER ? (id + 1) * 2 + is_negated : 0;
}

// Makes the uses under one predicate unconditional, or with LW_NONE, all uses.
static void forget_guards(liveness *l, uint32_t predicate)
{
    for (uint32_t i = l->guarded.count; i--;) {
        uint32_t *guard = &l->guards[l->guarded.items[i]];
        if (predicate == LW_NONE || *guard / 2 == predicate + 1)
            *guard = 0;
        if (!*guard)
            l->guarded.items[i] = l->guarded.items[--l->guarded.count];
    }
}

static void use_registers(liveness *l, const uint64_t *registers)
{
    forget_guards(l, LW_NONE);
    add_registers(l, l->live, registers);
}

static void use(liveness *l, lw_operand operand, uint32_t guard)
{
    if (operand.kind == LW_REGISTER) {
        uint32_t *own = &l->guards[operand.id];
        if (guard && !*own && !is_live(l, operand))
            LW_PUSH(l->arena, l->guarded, operand.id);
        *own = !is_live(l, operand) || *own == guard ? guard : 0;
        l->live[operand.id / 64] |= UINT64_C(1) << operand.id % 64;
    } else if (operand.kind == LW_TEMPORARY) {
        l->changed |= !is_live(l, operand);
        l->temporaries[l->function][operand.id] = true;
    } else if (operand.kind == LW_BLOCK) {
        use_registers(l, l->at_starts[l->function] + operand.id * l->words);
    }
}

static void use_spaces(liveness *l, uint32_t spaces)
{
    l->changed |= (spaces & ~l->spaces) != 0;
    l->spaces |= spaces;
}

static uint32_t spaces_of(const lw_module *module, const lw_op *access)
{
    lw_operand handle = *lw_op_sources(module, access);
    lw_space space =
        handle.kind == LW_OBJECT ? module->objects.items[handle.id].space : LW_SPACE_GENERIC;
    return space == LW_SPACE_GENERIC ? EVERY_SPACE : 1U << space;
}

bool lw_only_computes(const lw_op *op)
{
    return lw_opcodes[op->opcode].alu || op->method == LW_METHOD_APPLY ||
           op->opcode == LW_OP_SHUFFLE || lw_method_is_product(op->method) ||
           lw_method_moves_fragments(op->method);
}

// An access always needs its address, which is in its first two sources.
static void visit_op(liveness *l, const lw_insn *insn, uint32_t id)
{
    const lw_op *op = &l->module->ops.items[id];
    const lw_operand *results = lw_op_results(l->module, op),
                     *sources = lw_op_sources(l->module, op);
    bool accesses = lw_is_memory_access(op->opcode), is_used = false;
    uint32_t guard = guard_of(insn);
    for (uint32_t i = 0; i < op->result_count; i++)
        is_used |= is_live(l, results[i]);
    for (uint32_t i = 0; i < op->result_count; i++)
        if (results[i].kind == LW_REGISTER &&
            (insn->guard.kind == LW_UNDEFINED || (guard && l->guards[results[i].id] == guard)))
            l->live[results[i].id / 64] &= ~(UINT64_C(1) << results[i].id % 64);
    if (accesses && is_used && !(insn->properties & LW_INSN_READS_ONLY))
        use_spaces(l, spaces_of(l->module, op));
    if (lw_is_asynchronous(op) || lw_is_image_access(op->opcode))
        use_spaces(l, EVERY_SPACE);
    if (op->opcode == LW_OP_RETURN)
        use_registers(l, l->at_returns);
    if (op->opcode == LW_OP_CALL) {
        l->changed |= add_registers(l, l->at_returns, l->live);
        use_registers(l, l->at_starts[sources[0].id]);
    }
    if (accesses)
        l->relevant[id] =
            is_used || (op->opcode != LW_OP_LOAD && l->spaces & spaces_of(l->module, op));
    else
        l->relevant[id] = is_used || !lw_only_computes(op);
    // An operation across lanes may read those that fail its guard.
    bool is_own_lane = accesses || lw_opcodes[op->opcode].alu;
    for (uint32_t i = 0; i < op->source_count; i++)
        if (l->relevant[id] || (accesses && i < 2))
            use(l, sources[i], is_own_lane ? guard : 0);
}

static void visit_insn(liveness *l, const lw_insn *insn)
{
    const lw_op *ops = l->module->ops.items + insn->first_op;
    for (const lw_op *op = ops; l->guarded.count && op < ops + insn->op_count; op++)
        for (uint32_t i = 0; i < op->result_count; i++)
            if (lw_op_results(l->module, op)[i].kind == LW_REGISTER)
                forget_guards(l, lw_op_results(l->module, op)[i].id);
    for (uint32_t k = insn->op_count; k--;)
        visit_op(l, insn, insn->first_op + k);
    use(l, insn->guard, 0);
}

static void visit_block(liveness *l, uint32_t id)
{
    const lw_block *block = &l->module->functions.items[l->function].blocks.items[id];
    memset(l->live, 0, l->words * sizeof *l->live);
    for (uint32_t i = block->insn_count; i--;)
        visit_insn(l, &l->module->insns.items[block->first_insn + i]);
    l->changed |= add_registers(l, l->at_starts[l->function] + id * l->words, l->live);
}

const bool *lw_find_relevant_ops(lw_arena *arena, const lw_module *module)
{
    // The driver's functions, such as `vprintf`, may read any register and any memory.
    for (uint32_t i = 0; i < module->ops.count; i++)
        if (module->ops.items[i].opcode == LW_OP_CALL &&
            module->ops.items[i].method == LW_METHOD_INDIRECT)
            return NULL;
    size_t words = module->registers.count / 64 + 1;
    liveness l = {.arena = arena,
                  .guards = LW_NEW(arena, uint32_t, module->registers.count),
                  .module = module,
                  .relevant = LW_NEW(arena, bool, module->ops.count),
                  .words = words,
                  .at_starts = LW_NEW(arena, uint64_t *, module->functions.count),
                  .temporaries = LW_NEW(arena, bool *, module->functions.count),
                  .at_returns = LW_NEW(arena, uint64_t, words),
                  .live = LW_NEW(arena, uint64_t, words)};
    for (uint32_t i = 0; i < module->functions.count; i++) {
        const lw_function *function = &module->functions.items[i];
        l.at_starts[i] = LW_NEW(arena, uint64_t, (function->blocks.count + 1) * words);
        l.temporaries[i] = LW_NEW(arena, bool, function->temporaries.count);
    }
    do {
        l.changed = false;
        for (l.function = module->functions.count; l.function--;)
            for (uint32_t id = module->functions.items[l.function].blocks.count; id--;)
                visit_block(&l, id);
    } while (l.changed);
    return l.relevant;
}
