// Copies an entry point's operations into one graph, inlining every call.
//
// A guarded write becomes a select. A guarded instruction that does more than compute gets a block
// of its own behind a flattened branch, so that the analyses see which lanes run it.

#include "analysis/build.h"

#include <string.h>

enum {
    DEEPEST_CALL = 256
};

typedef struct expander {
    lw_builder *builder;
    lw_ssa *ssa;
    const lw_module *module;
    lw_tree *trees;      // of each function, once it is needed
    bool *active;        // functions on the call stack
    uint32_t *constants; // nodes, by IR constant
    uint32_t *specialised;
    uint32_t *variables; // by register
    lw_map instances;    // (context, object) to node
    lw_ids sources;
    uint32_t depth;
} expander;

// One call's copy of a function.
typedef struct frame {
    const lw_function *function;
    uint32_t context;
    uint32_t *values; // by temporary
    uint32_t *heads;  // by IR block
    uint32_t block;   // being filled
    uint32_t insn, op;
    uint32_t resume;
    uint32_t *results; // values if the function returns in one place, else variables
    uint32_t result_count;
    bool one_return;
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
    lw_node node = lw_node_like(x->ssa, LW_NONE, opcode, width);
    node.insn = f->insn;
    node.op = f->op;
    node.context = f->context;
    node.bits = bits;
    return lw_node_emit(x->ssa, f->block, node, sources, count);
}

static void terminate(expander *x, const frame *f, lw_opcode opcode, const uint32_t *condition)
{
    uint32_t node = emit(x, f, opcode, 0, 0, condition, condition != NULL);
    lw_block_at(x->ssa, f->block)->terminator = node;
}

static void jump(expander *x, const frame *f, uint32_t to)
{
    terminate(x, f, LW_OP_JUMP, NULL);
    add_edge(x, f->block, to);
}

static uint32_t add_leaf(expander *x, lw_opcode opcode, uint32_t width, uint64_t bits)
{
    lw_node node = lw_node_like(x->ssa, LW_NONE, opcode, width);
    node.bits = bits;
    return lw_node_emit(x->ssa, 0, node, NULL, 0);
}

static uint32_t instance_of(expander *x, const frame *f, uint32_t object)
{
    uint32_t key[] = {x->module->objects.items[object].function == LW_NONE ? 0 : f->context,
                      object};
    uint32_t node = lw_map_intern(&x->instances, key, sizeof key, x->ssa->nodes.count);
    if (node == x->ssa->nodes.count)
        lw_node_at(x->ssa, add_leaf(x, LW_OP_OBJECT, LW_HANDLE_WIDTH, x->builder->instance_count++))
            ->object = object;
    return node;
}

static uint32_t variable_of(expander *x, uint32_t id)
{
    if (x->variables[id] == LW_NONE)
        x->variables[id] = lw_builder_variable(x->builder, x->module->registers.items[id].name);
    return x->variables[id];
}

static uint32_t read(expander *x, const frame *f, lw_operand operand)
{
    uint32_t id = operand.id, width = lw_operand_width(x->module, f->function, operand);
    switch (operand.kind) {
    case LW_TEMPORARY:
        return f->values[id] == LW_NONE ? x->builder->undefined : f->values[id];
    case LW_REGISTER:
        return emit(x, f, LW_OP_GET, width, variable_of(x, id), NULL, 0);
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

// `guard` is LW_NONE, or the node that says which lanes write.
static void write(expander *x, frame *f, lw_operand result, uint32_t value, uint32_t guard)
{
    if (guard != LW_NONE && result.kind == LW_REGISTER)
        value = emit(x, f, LW_OP_SELECT, lw_node_at(x->ssa, value)->width, 0,
                     (uint32_t[]){guard, value, read(x, f, result)}, 3);
    if (result.kind == LW_REGISTER)
        emit(x, f, LW_OP_SET, 0, variable_of(x, result.id), &value, 1);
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

static void expand_plain(expander *x, frame *f, const lw_op *op, lw_opcode opcode, uint32_t guard)
{
    const lw_operand *results = lw_op_results(x->module, op);
    const lw_insn *insn = &x->module->insns.items[f->insn];
    const uint32_t *sources = read_all(x, f, lw_op_sources(x->module, op), op->source_count);
    uint32_t whole = emit(x, f, opcode, 0, 0, sources, op->source_count);
    for (uint32_t i = 0; i < op->result_count; i++) {
        uint32_t value = op->result_count == 1 ? whole : emit(x, f, LW_OP_PART, 0, i, &whole, 1);
        lw_node_at(x->ssa, value)->width =
            (uint8_t)lw_operand_width(x->module, f->function, results[i]);
        lw_node_at(x->ssa, value)->name = insn->name;
    }
    for (uint32_t i = 0; i < op->result_count; i++)
        write(x, f, results[i], op->result_count == 1 ? whole : whole + 1 + i, guard);
}

static bool expand_function(expander *x, frame *caller, frame *f);

static frame new_frame(expander *x, uint32_t function, uint32_t parent, uint32_t call)
{
    const lw_function *callee = &x->module->functions.items[function];
    LW_PUSH(x->ssa->arena, x->ssa->contexts, (lw_context){function, parent, call});
    return (frame){.function = callee,
                   .context = x->ssa->contexts.count - 1,
                   .resume = LW_NONE,
                   .values = lw_new_ids(x->ssa->arena, callee->temporaries.count)};
}

static bool expand_call(expander *x, frame *f, const lw_op *op)
{
    const lw_operand *sources = lw_op_sources(x->module, op),
                     *results = lw_op_results(x->module, op);
    if (!x->module->functions.items[sources[0].id].blocks.count) {
        expand_plain(x, f, op, LW_OP_UNKNOWN, LW_NONE);
        return true;
    }
    frame callee = new_frame(x, sources[0].id, f->context, f->insn);
    for (uint32_t i = 0; i < callee.function->parameter_count; i++) {
        const lw_temporary *parameter = &callee.function->temporaries.items[i];
        callee.values[i] = read(x, f, sources[i + 1]);
        if (!parameter->name)
            continue;
        callee.values[i] = emit(x, f, LW_OP_MOV, parameter->width, 0, &callee.values[i], 1);
        lw_node_at(x->ssa, callee.values[i])->name = parameter->name;
        lw_node_at(x->ssa, callee.values[i])->flags = LW_NODE_ARGUMENT;
    }
    callee.resume = add_block(x, f->resume);
    callee.result_count = op->result_count;
    callee.results = lw_new_ids(x->ssa->arena, op->result_count);
    if (!expand_function(x, f, &callee))
        return false;

    f->block = callee.resume;
    const char *name = x->module->insns.items[f->insn].name;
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
        write(x, f, results[i], value, LW_NONE);
    }
    return true;
}

static void expand_return(expander *x, frame *f, const lw_op *op)
{
    if (f->resume == LW_NONE) {
        // Whoever calls the entry point may use what it returns.
        emit(x, f, LW_OP_EFFECT, 0, 0,
             read_all(x, f, lw_op_sources(x->module, op), op->source_count), op->source_count);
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
    jump(x, f, f->resume);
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
        add_edge(x, f->block, f->heads[sources[i].id]);
        if (op->opcode == LW_OP_SWITCH && i > 1)
            LW_PUSH(x->ssa->arena, lw_block_at(x->ssa, f->block)->cases,
                    (lw_case){x->module->constants.items[sources[i - 1].id].bits,
                              f->heads[sources[i].id]});
    }
    uint32_t ways = lw_block_at(x->ssa, f->block)->successors.count;
    if (ways > 1)
        terminate(x, f, op->opcode, (uint32_t[]){read(x, f, sources[0])});
    else
        terminate(x, f, ways ? LW_OP_JUMP : op->opcode, NULL);
}

static bool only_computes(const lw_module *module, const lw_insn *insn)
{
    for (uint32_t i = 0; i < insn->op_count; i++)
        if (!lw_opcodes[module->ops.items[insn->first_op + i].opcode].alu)
            return false;
    return true;
}

static bool expand_insn(expander *x, frame *f, const lw_insn *insn)
{
    uint32_t guard = LW_NONE, after = LW_NONE;
    f->op = LW_NONE;
    if (insn->guard.kind != LW_UNDEFINED)
        guard = read(x, f, insn->guard);
    if (guard != LW_NONE && insn->guard_negated)
        guard = emit(x, f, LW_OP_NOT, 1, 0, &guard, 1);
    if (guard != LW_NONE && !only_computes(x->module, insn)) {
        uint32_t guarded = add_block(x, f->resume);
        after = add_block(x, f->resume);
        terminate(x, f, LW_OP_BRANCH, &guard);
        add_edge(x, f->block, guarded);
        add_edge(x, f->block, after);
        lw_block_at(x->ssa, f->block)->flags |= LW_FLATTEN;
        f->block = guarded;
        guard = LW_NONE;
    }
    for (f->op = insn->first_op; f->op < insn->first_op + insn->op_count; f->op++) {
        const lw_op *op = &x->module->ops.items[f->op];
        if (lw_is_terminator(op->opcode))
            expand_terminator(x, f, op);
        else if (op->opcode != LW_OP_CALL)
            expand_plain(x, f, op, op->opcode, guard);
        else if (!expand_call(x, f, op))
            return false;
    }
    f->op = LW_NONE;
    if (after != LW_NONE) {
        jump(x, f, after);
        f->block = after;
    }
    return lw_builder_within_limit(x->builder);
}

static bool expand_block(expander *x, frame *f, uint32_t id)
{
    const lw_block *block = &f->function->blocks.items[id];
    f->block = f->heads[id];
    for (f->insn = block->first_insn; f->insn < block->first_insn + block->insn_count; f->insn++)
        if (!expand_insn(x, f, &x->module->insns.items[f->insn]))
            return false;
    // Calls may have split the block: a loop starts at its head, a selection at its tail.
    lw_ssa_block *owner =
        lw_block_at(x->ssa, block->flags & LW_LOOP_HEADER ? f->heads[id] : f->block);
    owner->flags |= block->flags;
    if (block->merge != LW_NONE)
        owner->merge = f->heads[block->merge];
    return true;
}

static bool expand_function(expander *x, frame *caller, frame *f)
{
    uint32_t id = x->ssa->contexts.items[f->context].function;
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
        .variables = lw_new_ids(ssa->arena, module->registers.count),
        .instances = {.arena = ssa->arena},
    };
    // Block 0 holds the leaves.
    frame outside = {.block = add_block(&x, LW_NONE), .insn = LW_NONE, .op = LW_NONE};
    builder->undefined = add_leaf(&x, LW_OP_UNDEF, 32, 0);
    frame entry = new_frame(&x, ssa->entry->function, LW_NONE, LW_NONE);
    return expand_function(&x, &outside, &entry);
}
