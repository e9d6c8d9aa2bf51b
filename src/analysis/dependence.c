// A forward taint analysis. It works on the IR itself, since the SSA view leaves out the slow paths
// and helpers that data can send a warp through. Registers are followed from block to block;
// temporaries and memory have one flag for the whole run. Whatever runs between a tainted branch
// and its post-dominator is tainted too.

#include "analysis/dependence.h"

#include <string.h>

enum {
    SPILL_SLOTS = 1024,
    PER_BRANCH = 1U << LW_COUNT_DIVERGENT_BRANCHES | 1U << LW_COUNT_DIVERGENT_WAYS,
};

// The counters that one kind of access adds to.
typedef struct access_counters {
    lw_counter requests; // this changes only if the access runs more or less often
    uint32_t costs;      // a bit for each counter that changes with the addresses too
} access_counters;

enum {
    GLOBAL_LOAD,
    GLOBAL_STORE,
    GLOBAL_ATOMIC,
    LOCAL_LOAD,
    LOCAL_STORE,
    SHARED_ACCESS,
    SHARED_ATOMIC,
    IMAGE_ACCESS,
    CONSTANT_LOAD,
    ACCESS_KINDS
};

static const access_counters counters_by_kind[ACCESS_KINDS] = {
    [GLOBAL_LOAD] = {LW_COUNT_GLOBAL_LOADS,
                     1U << LW_COUNT_GLOBAL_LOAD_SECTORS | 1U << LW_COUNT_GLOBAL_LOAD_IDEAL},
    [GLOBAL_STORE] = {LW_COUNT_GLOBAL_STORES,
                      1U << LW_COUNT_GLOBAL_STORE_SECTORS | 1U << LW_COUNT_GLOBAL_STORE_IDEAL},
    [GLOBAL_ATOMIC] = {LW_COUNT_GLOBAL_ATOMICS,
                       1U << LW_COUNT_GLOBAL_ATOMIC_SECTORS | 1U << LW_COUNT_GLOBAL_ATOMIC_IDEAL},
    [LOCAL_LOAD] = {LW_COUNT_LOCAL_LOADS,
                    1U << LW_COUNT_LOCAL_LOAD_SECTORS | 1U << LW_COUNT_LOCAL_LOAD_IDEAL},
    [LOCAL_STORE] = {LW_COUNT_LOCAL_STORES,
                     1U << LW_COUNT_LOCAL_STORE_SECTORS | 1U << LW_COUNT_LOCAL_STORE_IDEAL},
    [SHARED_ACCESS] = {LW_COUNT_SHARED_REQUESTS,
                       1U << LW_COUNT_SHARED_WAVEFRONTS | 1U << LW_COUNT_SHARED_IDEAL},
    [SHARED_ATOMIC] = {LW_COUNT_SHARED_ATOMICS,
                       1U << LW_COUNT_SHARED_ATOMIC_PASSES | 1U << LW_COUNT_SHARED_ATOMIC_IDEAL},
    [IMAGE_ACCESS] = {LW_COUNT_IMAGE_REQUESTS, 0},
    [CONSTANT_LOAD] = {LW_COUNT_CONSTANT_LOADS, 1U << LW_COUNT_CONSTANT_REPLAYS},
};

// The taint in one function. A set of registers has one bit for each.
typedef struct function_taint {
    uint64_t *entering;  // by block: the set of registers that are tainted at its start
    uint64_t *leaving;   // the set of registers that are tainted at a return
    uint64_t *written;   // the set of registers that the function and its callees write
    bool *temporaries;   // by temporary: it is tainted
    bool *controlled;    // by block: a tainted branch decides whether it runs
    bool *spread;        // by block: its branch has passed its taint to the blocks that it controls
    lw_tree post;        // the post-dominator tree
    bool reached;        // the entry point can call the function
    bool all_controlled; // a tainted branch decides whether the function is called
    bool returns_tainted;
} function_taint;

typedef struct taint_analysis {
    lw_arena *arena;
    const lw_module *module;
    const lw_run_data *data;
    lw_counts *counts;         // by instruction
    size_t words;              // the length of a set of registers
    function_taint *functions; // by function
    function_taint *at;        // the function that is being visited
    uint64_t *registers;       // the set of registers that are tainted at the current instruction
    uint64_t buffers;          // the set of buffers that hold tainted data
    bool *objects;             // by object: it holds tainted data
    bool *escaped;             // by object: a pointer of unknown origin could lead to it
    bool spills[SPILL_SLOTS];  // by word of the stack frame: it holds a tainted register
    bool changed;              // the current sweep has tainted something new
} taint_analysis;

static void raise_flag(taint_analysis *t, bool *flag, bool value)
{
    t->changed |= value && !*flag;
    *flag |= value;
}

static void join(taint_analysis *t, uint64_t *to, const uint64_t *from)
{
    for (size_t i = 0; i < t->words; i++) {
        t->changed |= (from[i] & ~to[i]) != 0;
        to[i] |= from[i];
    }
}

static lw_tree post_dominators(const taint_analysis *t, const lw_function *function)
{
    uint32_t exit = function->blocks.count;
    lw_ids *backward = LW_NEW(t->arena, lw_ids, exit + 1);
    for (uint32_t b = 0; b < exit; b++) {
        const lw_op *end = lw_block_terminator(t->module, &function->blocks.items[b]);
        const lw_operand *sources = lw_op_sources(t->module, end);
        for (uint32_t i = 0; i < end->source_count; i++)
            if (sources[i].kind == LW_BLOCK)
                LW_PUSH(t->arena, backward[sources[i].id], b);
        if (lw_leaves_function(end->opcode))
            LW_PUSH(t->arena, backward[exit], b);
    }
    return lw_dominator_tree(t->arena, backward, exit + 1, exit);
}

static function_taint *reach(taint_analysis *t, uint32_t id)
{
    const lw_function *function = &t->module->functions.items[id];
    function_taint *r = &t->functions[id];
    if (r->reached)
        return r;
    *r = (function_taint){.entering =
                              LW_NEW(t->arena, uint64_t, (function->blocks.count + 1) * t->words),
                          .leaving = LW_NEW(t->arena, uint64_t, t->words),
                          .written = LW_NEW(t->arena, uint64_t, t->words),
                          .temporaries = LW_NEW(t->arena, bool, function->temporaries.count),
                          .controlled = LW_NEW(t->arena, bool, function->blocks.count),
                          .spread = LW_NEW(t->arena, bool, function->blocks.count),
                          .post = post_dominators(t, function)};
    raise_flag(t, &r->reached, true);
    return r;
}

static bool is_tainted(const taint_analysis *t, lw_operand operand)
{
    if (operand.kind == LW_REGISTER)
        return t->registers[operand.id / 64] >> operand.id % 64 & 1;
    return operand.kind == LW_TEMPORARY && t->at->temporaries[operand.id];
}

// A guarded write leaves some lanes as they were.
static void write_taint(taint_analysis *t, lw_operand result, bool tainted, bool guarded)
{
    uint64_t bit = UINT64_C(1) << result.id % 64;
    if (result.kind == LW_TEMPORARY) {
        raise_flag(t, &t->at->temporaries[result.id], tainted);
        return;
    }
    t->at->written[result.id / 64] |= bit;
    t->registers[result.id / 64] = tainted ? t->registers[result.id / 64] | bit
                                           : t->registers[result.id / 64] & ~(guarded ? 0 : bit);
}

static bool is_made_up(const taint_analysis *t, const lw_op *op, uint32_t object)
{
    const lw_made_up *made_up = &t->data->objects[object];
    lw_operand offset = lw_op_sources(t->module, op)[1];
    uint64_t start = offset.kind == LW_CONSTANT ? t->module->constants.items[offset.id].bits : 0;
    return made_up->size &&
           (offset.kind != LW_CONSTANT ||
            (start < made_up->size &&
             memchr(made_up->bytes + start, true,
                    LW_MIN(made_up->size - start, (uint64_t)op->result_count * 4))));
}

// The flag that says whether a word of an access is tainted. A spill's offset is the stack pointer
// plus a constant, added by the operation before.
static bool *flag_of(taint_analysis *t, const lw_op *op, uint32_t object, uint32_t word)
{
    const lw_object *o = &t->module->objects.items[object];
    if (o->space != LW_SPACE_PRIVATE || !(o->flags & LW_INTERNAL))
        return &t->objects[object];
    const lw_operand *sum =
        lw_op_sources(t->module, op)[1].kind == LW_TEMPORARY && op[-1].opcode == LW_OP_IADD
            ? lw_op_sources(t->module, op - 1)
            : NULL;
    return &t->spills[((sum && sum[1].kind == LW_CONSTANT
                            ? t->module->constants.items[sum[1].id].bits / 4
                            : 0) +
                       word) %
                      SPILL_SLOTS];
}

// Stores the taint if the operation writes, and returns whether what it reads is tainted.
static bool pass_through(taint_analysis *t, const lw_op *op, uint32_t insn, bool tainted)
{
    lw_operand handle = *lw_op_sources(t->module, op);
    const lw_object *object =
        handle.kind == LW_OBJECT ? &t->module->objects.items[handle.id] : NULL;
    bool writes = tainted && op->opcode != LW_OP_LOAD && op->opcode != LW_OP_IMAGE_READ,
         found = t->data->touched[insn] & t->buffers;
    t->changed |= writes && t->data->touched[insn] & ~t->buffers;
    t->buffers |= writes ? t->data->touched[insn] : 0;
    if (object && object->space != LW_SPACE_GENERIC && object->space != LW_SPACE_GLOBAL) {
        for (uint32_t word = 0; word < LW_MAX(op->result_count + op->source_count - 2, 1); word++) {
            raise_flag(t, flag_of(t, op, handle.id, word), writes);
            found |= *flag_of(t, op, handle.id, word);
        }
        return found || is_made_up(t, op, handle.id);
    }
    for (uint32_t i = 0; (!object || object->space == LW_SPACE_GENERIC) &&
                         lw_is_memory_access(op->opcode) && i < t->module->objects.count;
         i++) {
        raise_flag(t, &t->objects[i], writes && t->escaped[i]);
        found |= t->escaped[i] && (t->objects[i] || t->data->objects[i].size);
    }
    return found;
}

static bool call(taint_analysis *t, const lw_op *op, uint32_t function, bool controlled)
{
    function_taint *callee = reach(t, function);
    raise_flag(t, &callee->all_controlled, controlled);
    for (uint32_t i = 0; i < t->module->functions.items[function].parameter_count; i++)
        raise_flag(t, &callee->temporaries[i], is_tainted(t, lw_op_sources(t->module, op)[i + 1]));
    join(t, callee->entering, t->registers);
    join(t, t->at->written, callee->written);
    for (size_t i = 0; i < t->words; i++)
        t->registers[i] |= callee->leaving[i] & callee->written[i];
    return callee->returns_tainted;
}

static void spread_control(taint_analysis *t, const lw_function *function, uint32_t branch)
{
    if (t->at->spread[branch])
        return;
    t->at->spread[branch] = true;
    lw_arena scratch = {0};
    bool *seen = LW_NEW(&scratch, bool, function->blocks.count);
    lw_ids work = {0};
    LW_PUSH(&scratch, work, branch);
    while (work.count) {
        const lw_op *end = lw_block_terminator(t->module, &function->blocks.items[LW_POP(work)]);
        for (const lw_operand *to = lw_op_sources(t->module, end);
             to < lw_op_sources(t->module, end) + end->source_count; to++) {
            if (to->kind != LW_BLOCK || seen[to->id] || to->id == t->at->post.parent[branch])
                continue;
            seen[to->id] = true;
            raise_flag(t, &t->at->controlled[to->id], true);
            LW_PUSH(&scratch, work, to->id);
        }
    }
    lw_arena_free(&scratch);
}

// The counters of one kind that depend on made-up data. `controlled` is whether such data decides
// if the access runs.
static uint32_t counters_of_kind(int kind, bool controlled)
{
    return counters_by_kind[kind].costs | (controlled ? 1U << counters_by_kind[kind].requests : 0);
}

// The same for an access. If its space is only known at run time, they are the counters that it did
// add to.
static uint32_t counters_of(const taint_analysis *t, const lw_op *op, uint32_t insn,
                            bool controlled)
{
    lw_operand handle = *lw_op_sources(t->module, op);
    uint32_t space =
        handle.kind == LW_OBJECT ? t->module->objects.items[handle.id].space : LW_SPACE_GENERIC;
    if (space == LW_SPACE_GLOBAL && op->opcode == LW_OP_LOAD)
        return counters_of_kind(GLOBAL_LOAD, controlled);
    if (space == LW_SPACE_GLOBAL && op->opcode == LW_OP_STORE)
        return counters_of_kind(GLOBAL_STORE, controlled);
    if (space == LW_SPACE_GLOBAL && op->opcode == LW_OP_ATOMIC)
        return counters_of_kind(GLOBAL_ATOMIC, controlled);
    if (space == LW_SPACE_SHARED && op->opcode != LW_OP_ATOMIC)
        return counters_of_kind(SHARED_ACCESS, controlled);
    uint32_t set = 0;
    for (int kind = 0; kind < ACCESS_KINDS; kind++)
        if (t->counts[insn].of[counters_by_kind[kind].requests])
            set |= counters_of_kind(kind, controlled);
    return set;
}

static bool visit_op(taint_analysis *t, const lw_op *op, uint32_t insn, bool controlled,
                     bool guarded)
{
    const lw_operand *sources = lw_op_sources(t->module, op);
    bool tainted = controlled;
    for (uint32_t i = 0; i < op->source_count; i++)
        tainted |= is_tainted(t, sources[i]);
    tainted |= op->opcode == LW_OP_QUERY && op->source_count && sources->kind == LW_OBJECT &&
               t->data->objects[sources->id].length;
    bool accesses = lw_is_memory_access(op->opcode) || lw_is_image_access(op->opcode);
    if (accesses && (controlled || is_tainted(t, sources[0]) || is_tainted(t, sources[1])))
        t->counts[insn].made_up |= counters_of(t, op, insn, controlled);
    uint32_t address_sources = lw_is_image_access(op->opcode) ? 2 + op->image.coordinates : 2;
    for (uint32_t i = 0; accesses && i < LW_MIN(address_sources, op->source_count); i++)
        t->data->accesses[insn] |= (uint8_t)((is_tainted(t, sources[i]) ? LW_DECIDES_ADDRESS : 0) |
                                             (controlled ? LW_DECIDES_WHETHER : 0));
    if (accesses)
        tainted |= pass_through(t, op, insn, tainted);
    if (op->opcode == LW_OP_CALL) {
        bool indirect = op->method == LW_METHOD_INDIRECT;
        for (uint32_t id = indirect ? 1 : sources[0].id;
             id < (indirect ? t->module->functions.count : sources[0].id + 1U); id++)
            tainted = call(t, op, id, controlled || (indirect && tainted)) || controlled ||
                      (indirect && tainted);
    }
    for (uint32_t i = 0; i < op->result_count; i++)
        write_taint(t, lw_op_results(t->module, op)[i], tainted, guarded);
    return tainted;
}

static void visit_block(taint_analysis *t, const lw_function *function, uint32_t id)
{
    const lw_block *block = &function->blocks.items[id];
    bool controlled = t->at->all_controlled || t->at->controlled[id], tainted = false;
    // Skip a block that did not run, unless made-up data is the reason.
    if (!controlled &&
        !t->counts[block->first_insn + block->insn_count - 1].of[LW_COUNT_WARP_INSTRUCTIONS] &&
        !t->counts[block->first_insn].of[LW_COUNT_WARP_INSTRUCTIONS] &&
        t->module->insns.items[block->first_insn].display_text)
        return;
    memcpy(t->registers, t->at->entering + id * t->words, t->words * sizeof *t->registers);
    for (uint32_t i = block->first_insn; i < block->first_insn + block->insn_count; i++) {
        const lw_insn *insn = &t->module->insns.items[i];
        bool depends = controlled || is_tainted(t, insn->guard);
        t->counts[i].made_up |=
            controlled ? 1U << LW_COUNT_WARP_INSTRUCTIONS | 1U << LW_COUNT_THREAD_INSTRUCTIONS : 0;
        for (uint32_t k = insn->first_op; k < insn->first_op + insn->op_count; k++)
            tainted =
                visit_op(t, &t->module->ops.items[k], i, depends, insn->guard.kind != LW_UNDEFINED);
    }
    const lw_op *end = lw_block_terminator(t->module, block);
    const lw_operand *sources = lw_op_sources(t->module, end);
    for (uint32_t i = 0; i < end->source_count; i++)
        if (sources[i].kind == LW_BLOCK)
            join(t, t->at->entering + sources[i].id * t->words, t->registers);
    if (end->opcode == LW_OP_RETURN) {
        join(t, t->at->leaving, t->registers);
        raise_flag(t, &t->at->returns_tainted, tainted);
    }
    if (!tainted || (end->opcode != LW_OP_BRANCH && end->opcode != LW_OP_SWITCH))
        return;
    uint32_t last = block->first_insn + block->insn_count - 1;
    if (t->module->insns.items[last].role != LW_ROLE_EXIT)
        t->counts[last].made_up |= PER_BRANCH | (controlled ? 1U << LW_COUNT_BRANCHES : 0);
    spread_control(t, function, id);
}

// The objects that a pointer of unknown origin could lead to.
static void find_escaped(taint_analysis *t)
{
    const lw_module *module = t->module;
    for (uint32_t i = 0; i < module->objects.count && module->flags & LW_MACHINE_CODE; i++)
        t->escaped[i] = module->objects.items[i].space == LW_SPACE_SHARED ||
                        (module->objects.items[i].space == LW_SPACE_PRIVATE &&
                         !(module->objects.items[i].flags & LW_INTERNAL));
    for (const lw_op *op = module->ops.items; op < module->ops.items + module->ops.count; op++)
        for (uint32_t i = lw_takes_handle(op->opcode) && op->opcode != LW_OP_TRACE;
             i < op->source_count; i++)
            if (lw_op_sources(module, op)[i].kind == LW_OBJECT)
                t->escaped[lw_op_sources(module, op)[i].id] = true;
}

void lw_mark_dependence(const lw_module *module, const lw_entry *entry, const lw_run_data *data,
                        lw_counts *counts)
{
    lw_arena arena = {0};
    taint_analysis t = {.arena = &arena,
                        .module = module,
                        .data = data,
                        .counts = counts,
                        .words = module->registers.count / 64 + 1,
                        .functions = LW_NEW(&arena, function_taint, module->functions.count),
                        .buffers = data->buffers,
                        .objects = LW_NEW(&arena, bool, module->objects.count),
                        .escaped = LW_NEW(&arena, bool, module->objects.count)};
    t.registers = LW_NEW(&arena, uint64_t, t.words);
    find_escaped(&t);
    reach(&t, entry->function);
    while (t.changed) {
        t.changed = false;
        for (uint32_t id = 0; id < module->functions.count; id++) {
            t.at = &t.functions[id];
            for (uint32_t b = 0; t.at->reached && b < module->functions.items[id].blocks.count; b++)
                visit_block(&t, &module->functions.items[id], b);
        }
    }
    lw_arena_free(&arena);
}
