// Copies an entry point's operations into one graph, inlining every call.
//
// A guarded write becomes a select (registers.h). A guarded instruction that does more than compute
// gets a block of its own behind a flattened branch, so that the analyses see which lanes run it.

#include "analysis/ssa/passes.h"
#include "analysis/ssa/registers.h"

enum {
    DEEPEST_CALL = 256
};

typedef struct expander {
    lw_builder *builder;
    lw_ssa *ssa;
    const lw_module *module;
    lw_tree *trees;        // by function: its dominator tree, built when it is first needed
    bool *active;          // by function: it is on the call stack
    uint32_t *constants;   // by constant of the IR: its node, or LW_NONE
    uint32_t *specialised; // by specialisation constant: its node, or LW_NONE
    lw_registers *registers;
    lw_call_summary *summaries; // by function
    lw_map instances;           // from a context and an object to the OBJECT node
    lw_ids sources;             // scratch space for the sources of one node
    uint32_t depth;             // the length of the call stack
} expander;

// One inlined copy of a function.
typedef struct frame {
    const lw_function *function;
    lw_cursor at;
    uint32_t *values; // by temporary: its node
    uint32_t *heads;  // by block of the IR: the first SSA block that it became

    uint32_t resume;   // the block that a return goes to; LW_NONE in the entry point
    uint32_t *results; // the returned nodes if `one_return`; otherwise variables that hold them
    uint32_t result_count;
    bool one_return; // the function returns in only one place
} frame;

static uint32_t add_block(expander *x, uint32_t resume)
{
    LW_PUSH(x->ssa->arena, x->ssa->blocks,
            (lw_ssa_block){
                .first = LW_NONE, .terminator = LW_NONE, .merge = LW_NONE, .resume = resume});
    return x->ssa->blocks.count - 1;
}

static void add_edge(expander *x, uint32_t from, uint32_t to)
{
    lw_ids *predecessors = &lw_block_at(x->ssa, to)->predecessors;
    if (predecessors->count && LW_LAST(*predecessors) == from)
        return;
    LW_PUSH(x->ssa->arena, *predecessors, from);
    LW_PUSH(x->ssa->arena, lw_block_at(x->ssa, from)->successors, to);
}

static uint32_t emit(expander *x, const frame *f, lw_opcode opcode, uint32_t width, uint64_t bits,
                     const uint32_t *sources, uint32_t count)
{
    return lw_cursor_emit(x->ssa, &f->at, opcode, width, bits, sources, count);
}

static void terminate(expander *x, const frame *f, lw_opcode opcode, const uint32_t *condition)
{
    uint32_t node = emit(x, f, opcode, 0, 0, condition, condition != NULL);
    lw_block_at(x->ssa, f->at.block)->terminator = node;
}

static void jump(expander *x, const frame *f, uint32_t to)
{
    terminate(x, f, LW_OP_JUMP, NULL);
    add_edge(x, f->at.block, to);
}

static uint32_t add_leaf(expander *x, lw_opcode opcode, uint32_t width, uint64_t bits)
{
    lw_node node = lw_node_like(x->ssa, LW_NONE, opcode, width);
    node.bits = bits;
    return lw_node_emit(x->ssa, 0, node, NULL, 0);
}

static uint32_t instance_of(expander *x, const frame *f, uint32_t object)
{
    uint32_t key[] = {x->module->objects.items[object].function == LW_NONE ? 0 : f->at.context,
                      object};
    uint32_t node = lw_map_intern(&x->instances, key, sizeof key, x->ssa->nodes.count);
    if (node == x->ssa->nodes.count)
        lw_node_at(x->ssa, add_leaf(x, LW_OP_OBJECT, LW_HANDLE_WIDTH, x->builder->instance_count++))
            ->object = object;
    return node;
}

static uint32_t read(expander *x, const frame *f, lw_operand operand)
{
    uint32_t id = operand.id, width = lw_operand_width(x->module, f->function, operand);
    switch (operand.kind) {
    case LW_TEMPORARY:
        return f->values[id] == LW_NONE ? x->builder->undefined : f->values[id];
    case LW_REGISTER:
        return lw_register_read(x->registers, &f->at, id);
    case LW_OBJECT:
        return instance_of(x, f, id);
    case LW_CONSTANT:
        if (x->constants[id] == LW_NONE)
            x->constants[id] =
                lw_builder_constant(x->builder, x->module->constants.items[id].bits, width);
        return x->constants[id];
    case LW_SPECIALISED:
        if (x->specialised[id] == LW_NONE)
            x->specialised[id] = add_leaf(x, LW_OP_SPEC, width, id);
        return x->specialised[id];
    default:
        return x->builder->undefined;
    }
}

static void write(expander *x, frame *f, lw_operand result, uint32_t value)
{
    if (result.kind == LW_REGISTER)
        lw_register_write(x->registers, &f->at, result.id, value);
    else
        f->values[result.id] = value;
}

static uint32_t *read_all(expander *x, const frame *f, const lw_operand *operands, uint32_t count)
{
    x->sources.count = 0;
    for (uint32_t i = 0; i < count; i++)
        LW_PUSH(x->ssa->arena, x->sources, read(x, f, operands[i]));
    return x->sources.items;
}

static void expand_plain(expander *x, frame *f, const lw_op *op, lw_opcode opcode)
{
    const lw_operand *results = lw_op_results(x->module, op);
    const lw_insn *insn = &x->module->insns.items[f->at.insn];
    const uint32_t *sources = read_all(x, f, lw_op_sources(x->module, op), op->source_count);
    if (opcode == LW_OP_MOV && lw_is_machine_code(x->ssa)) {
        write(x, f, results[0], sources[0]);
        return;
    }
    uint32_t whole = emit(x, f, opcode, 0, 0, sources, op->source_count);
    for (uint32_t i = 0; i < op->result_count; i++) {
        uint32_t value = op->result_count == 1 ? whole : emit(x, f, LW_OP_PART, 0, i, &whole, 1);
        lw_node_at(x->ssa, value)->width =
            (uint8_t)lw_operand_width(x->module, f->function, results[i]);
        lw_node_at(x->ssa, value)->name = insn->name;
    }
    for (uint32_t i = 0; i < op->result_count; i++)
        write(x, f, results[i], op->result_count == 1 ? whole : whole + 1 + i);
}

static bool expand_function(expander *x, frame *caller, frame *f);

static frame new_frame(expander *x, uint32_t function, uint32_t parent, uint32_t call)
{
    const lw_function *callee = &x->module->functions.items[function];
    LW_PUSH(x->ssa->arena, x->ssa->contexts, (lw_context){function, parent, call});
    return (frame){.function = callee,
                   .at = {.context = x->ssa->contexts.count - 1, .guard = LW_NONE},
                   .resume = LW_NONE,
                   .values = lw_new_ids(x->ssa->arena, callee->temporaries.count)};
}

// Replaces a call to a compiler's pure helper, or a recursive call, with one node that reads and
// writes the callee's registers. Returns false if the call should be inlined instead.
static bool summarise_call(expander *x, frame *f, uint32_t function)
{
    lw_call_summary *summary = &x->summaries[function];
    if (!lw_is_machine_code(x->ssa) ||
        (!x->module->functions.items[function].helper && !x->active[function]))
        return false;
    if (!summary->made)
        *summary = lw_summarise(x->ssa->arena, x->module, function);
    if (!summary->pure && !x->active[function])
        return false;
    x->sources.count = 0;
    for (uint32_t i = 0; i < summary->inputs.count; i++)
        LW_PUSH(x->ssa->arena, x->sources,
                lw_register_read(x->registers, &f->at, summary->inputs.items[i]));
    uint32_t whole = emit(x, f, summary->pure ? LW_OP_PURE : LW_OP_UNKNOWN, 0, 0, x->sources.items,
                          x->sources.count);
    for (uint32_t i = 0; i < summary->outputs.count; i++) {
        uint32_t id = summary->outputs.items[i];
        emit(x, f, LW_OP_PART, x->module->registers.items[id].width, i, &whole, 1);
    }
    for (uint32_t i = 0; i < summary->outputs.count; i++)
        lw_register_write(x->registers, &f->at, summary->outputs.items[i], whole + 1 + i);
    return true;
}

static bool expand_call(expander *x, frame *f, const lw_op *op)
{
    const lw_operand *sources = lw_op_sources(x->module, op),
                     *results = lw_op_results(x->module, op);
    if (!x->module->functions.items[sources[0].id].blocks.count) {
        expand_plain(x, f, op, LW_OP_UNKNOWN);
        return true;
    }
    if (summarise_call(x, f, sources[0].id))
        return true;
    frame callee = new_frame(x, sources[0].id, f->at.context, f->at.insn);
    for (uint32_t i = 0; i < callee.function->parameter_count; i++) {
        const lw_temporary *parameter = &callee.function->temporaries.items[i];
        callee.values[i] = read(x, f, sources[i + 1]);
        if (!parameter->name)
            continue;
        callee.values[i] = emit(x, f, LW_OP_MOV, parameter->width, 0, &callee.values[i], 1);
        lw_node_at(x->ssa, callee.values[i])->name = parameter->name;
        lw_node_at(x->ssa, callee.values[i])->flags = LW_NODE_ARGUMENT;
    }
    lw_registers_flush(x->registers, &f->at);
    callee.resume = add_block(x, f->resume);
    callee.result_count = op->result_count;
    callee.results = lw_new_ids(x->ssa->arena, op->result_count);
    if (!expand_function(x, f, &callee))
        return false;

    f->at.block = callee.resume;
    const char *name = x->module->insns.items[f->at.insn].name;
    for (uint32_t i = 0; i < op->result_count; i++) {
        uint32_t value = callee.results[i],
                 width = lw_operand_width(x->module, f->function, results[i]);
        if (value == LW_NONE)
            value = x->builder->undefined;
        else if (!callee.one_return)
            value = emit(x, f, LW_OP_GET, width, value, NULL, 0);
        if (name) {
            value = emit(x, f, LW_OP_MOV, width, 0, &value, 1);
            lw_node_at(x->ssa, value)->name = name;
        }
        write(x, f, results[i], value);
    }
    return true;
}

static void expand_return(expander *x, frame *f, const lw_op *op)
{
    if (f->resume == LW_NONE) {
        // Whoever calls the entry point may use what it returns.
        emit(x, f, LW_OP_EFFECT, 0, 0,
             read_all(x, f, lw_op_sources(x->module, op), op->source_count), op->source_count);
        lw_registers_flush(x->registers, &f->at);
        terminate(x, f, LW_OP_RETURN, NULL);
        return;
    }
    for (uint32_t i = 0; i < LW_MIN(op->source_count, f->result_count); i++) {
        uint32_t value = read(x, f, lw_op_sources(x->module, op)[i]);
        if (f->results[i] == LW_NONE)
            f->results[i] = f->one_return ? value : lw_builder_variable(x->builder, NULL);
        if (!f->one_return)
            emit(x, f, LW_OP_SET, 0, f->results[i], &value, 1);
    }
    lw_registers_flush(x->registers, &f->at);
    jump(x, f, f->resume);
}

static int compare_cases(const void *left, const void *right)
{
    const lw_case *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static void expand_terminator(expander *x, frame *f, const lw_op *op)
{
    if (op->opcode == LW_OP_RETURN) {
        expand_return(x, f, op);
        return;
    }
    const lw_operand *sources = lw_op_sources(x->module, op);
    for (uint32_t i = 0; i < op->source_count; i++) {
        if (sources[i].kind != LW_BLOCK)
            continue;
        add_edge(x, f->at.block, f->heads[sources[i].id]);
        if (op->opcode == LW_OP_SWITCH && i > 1)
            LW_PUSH(x->ssa->arena, lw_block_at(x->ssa, f->at.block)->cases,
                    (lw_case){x->module->constants.items[sources[i - 1].id].bits,
                              f->heads[sources[i].id]});
    }
    lw_ssa_block *block = lw_block_at(x->ssa, f->at.block);
    lw_sort(block->cases.items, block->cases.count, sizeof(lw_case), compare_cases);
    uint32_t ways = block->successors.count;
    uint32_t condition = ways > 1 ? read(x, f, sources[0]) : LW_NONE;
    lw_registers_flush(x->registers, &f->at);
    terminate(x, f, ways == 1 ? LW_OP_JUMP : op->opcode, ways > 1 ? &condition : NULL);
}

static bool has_op(const lw_module *module, const lw_insn *insn,
                   bool (*test)(const lw_module *, const lw_op *), bool wanted)
{
    for (uint32_t i = 0; i < insn->op_count; i++)
        if (test(module, &module->ops.items[insn->first_op + i]) == wanted)
            return true;
    return false;
}

static bool is_call(const lw_module *module, const lw_op *op)
{
    (void)module;
    return op->opcode == LW_OP_CALL;
}

// Starts the block of a guarded instruction, and returns the one that follows it. Any select that
// its registers need is made first, since in that block the guard would count as known.
static uint32_t enter_guard(expander *x, frame *f, const lw_insn *insn)
{
    for (uint32_t k = insn->first_op; k < insn->first_op + insn->op_count; k++) {
        const lw_op *op = &x->module->ops.items[k];
        read_all(x, f, lw_op_results(x->module, op), op->result_count + op->source_count);
    }
    uint32_t guard = f->at.guard, guarded = add_block(x, f->resume),
             after = add_block(x, f->resume);
    // A call has blocks of its own, so its writes meet the others' in phis.
    if (has_op(x->module, insn, is_call, true)) {
        lw_registers_flush(x->registers, &f->at);
        f->at.guard = LW_NONE;
    }
    terminate(x, f, LW_OP_BRANCH, &guard);
    add_edge(x, f->at.block, f->at.when ? guarded : after);
    add_edge(x, f->at.block, f->at.when ? after : guarded);
    lw_block_at(x->ssa, f->at.block)->flags |= LW_FLATTEN;
    f->at.block = guarded;
    return after;
}

static bool expand_insn(expander *x, frame *f, const lw_insn *insn)
{
    uint32_t after = LW_NONE;
    f->at.op = f->at.guard = LW_NONE;
    f->at.when = !insn->guard_negated;
    if (insn->guard.kind != LW_UNDEFINED) {
        f->at.guard = read(x, f, insn->guard);
        if (has_op(x->module, insn, lw_op_only_computes, false))
            after = enter_guard(x, f, insn);
    }
    for (f->at.op = insn->first_op; f->at.op < insn->first_op + insn->op_count; f->at.op++) {
        const lw_op *op = &x->module->ops.items[f->at.op];
        if (op->opcode == LW_OP_STEER)
            continue;
        if (lw_is_terminator(op->opcode))
            expand_terminator(x, f, op);
        else if (op->opcode != LW_OP_CALL)
            expand_plain(x, f, op, op->opcode);
        else if (!expand_call(x, f, op))
            return false;
    }
    f->at.op = LW_NONE;
    if (after != LW_NONE) {
        if (f->at.guard == LW_NONE)
            lw_registers_flush(x->registers, &f->at);
        jump(x, f, after);
        f->at.block = after;
    }
    return lw_builder_within_limit(x->builder);
}

static bool expand_block(expander *x, frame *f, uint32_t id)
{
    const lw_block *block = &f->function->blocks.items[id];
    f->at.block = f->heads[id];
    for (f->at.insn = block->first_insn; f->at.insn < block->first_insn + block->insn_count;
         f->at.insn++)
        if (!expand_insn(x, f, &x->module->insns.items[f->at.insn]))
            return false;
    // Calls may have split the block: a loop starts at its head, a selection at its tail.
    lw_ssa_block *owner =
        lw_block_at(x->ssa, block->flags & LW_LOOP_HEADER ? f->heads[id] : f->at.block);
    owner->flags |= block->flags;
    if (block->merge != LW_NONE)
        owner->merge = f->heads[block->merge];
    return true;
}

static bool expand_function(expander *x, frame *caller, frame *f)
{
    uint32_t id = x->ssa->contexts.items[f->at.context].function;
    const char *name = f->function->name ? f->function->name : "(unnamed)";
    if (x->active[id])
        return LW_FAIL(x->builder->problem, LW_UNSUPPORTED, "function `%s` is recursive", name);
    if (x->depth == DEEPEST_CALL)
        return LW_FAIL(x->builder->problem, LW_UNSUPPORTED,
                       "calls nest more than %d deep at function `%s`", DEEPEST_CALL, name);
    if (!x->trees[id].rank)
        x->trees[id] = lw_function_tree(x->ssa->arena, x->module, f->function);

    const lw_ids *order = &x->trees[id].order;
    uint32_t returns = 0;
    f->heads = lw_new_ids(x->ssa->arena, f->function->blocks.count);
    for (uint32_t i = 0; i < order->count; i++) {
        f->heads[order->items[i]] = add_block(x, f->resume);
        returns +=
            lw_block_terminator(x->module, &f->function->blocks.items[order->items[i]])->opcode ==
            LW_OP_RETURN;
    }
    f->one_return = returns == 1;
    jump(x, caller, f->heads[0]);

    x->active[id] = true;
    x->depth++;
    for (uint32_t i = 0; i < order->count; i++)
        if (!expand_block(x, f, order->items[i]))
            return false;
    x->depth--;
    x->active[id] = false;
    return true;
}

// A lower bound on the nodes that inlining a function makes, so that an entry point that is too
// large is refused before it is built. `counts` caches the result plus 1 for each function.
static uint32_t predict_nodes(expander *x, uint32_t *counts, uint32_t id, uint32_t depth)
{
    const lw_function *function = &x->module->functions.items[id];
    if (counts[id] || depth == DEEPEST_CALL || !function->blocks.count || function->helper)
        return LW_MAX(counts[id], 1) - 1;
    uint64_t count = 0;
    counts[id] = 1;
    x->trees[id] = lw_function_tree(x->ssa->arena, x->module, function);
    for (uint32_t b = 0; b < x->trees[id].order.count; b++) {
        const lw_block *block = &function->blocks.items[x->trees[id].order.items[b]];
        for (const lw_insn *insn = x->module->insns.items + block->first_insn;
             insn < x->module->insns.items + block->first_insn + block->insn_count; insn++)
            for (const lw_op *op = x->module->ops.items + insn->first_op;
                 op < x->module->ops.items + insn->first_op + insn->op_count; op++)
                count += op->opcode == LW_OP_CALL
                             ? predict_nodes(x, counts, lw_op_sources(x->module, op)->id, depth + 1)
                             : op->opcode != LW_OP_MOV && op->opcode != LW_OP_STEER;
    }
    counts[id] += (uint32_t)LW_MIN(count, INT32_MAX);
    return counts[id] - 1;
}

bool lw_expand(lw_builder *builder)
{
    lw_ssa *ssa = builder->ssa;
    const lw_module *module = ssa->module;
    expander x = {
        .builder = builder,
        .ssa = ssa,
        .module = module,
        .trees = LW_NEW(ssa->arena, lw_tree, module->functions.count),
        .active = LW_NEW(ssa->arena, bool, module->functions.count),
        .constants = lw_new_ids(ssa->arena, module->constants.count),
        .specialised = lw_new_ids(ssa->arena, module->specialised.count),
        .registers = lw_registers_new(builder),
        .summaries = LW_NEW(ssa->arena, lw_call_summary, module->functions.count),
        .instances = {.arena = ssa->arena},
    };
    // Block 0 holds the constants and the other nodes that have no sources.
    frame outside = {.at = {.block = add_block(&x, LW_NONE), .insn = LW_NONE, .op = LW_NONE}};
    builder->undefined = add_leaf(&x, LW_OP_UNDEF, 32, 0);
    frame entry = new_frame(&x, ssa->entry->function, LW_NONE, LW_NONE);
    builder->predicted_nodes = predict_nodes(
        &x, LW_NEW(ssa->arena, uint32_t, module->functions.count), ssa->entry->function, 0);
    return lw_builder_within_limit(builder) && expand_function(&x, &outside, &entry);
}
