// Turns a module into steps, once for a launch. An instruction that cannot be run becomes a step
// that stops the run, which does no harm if the kernel never reaches it.

#include "exec/decoder.h"

#include "ir/tables.h"

enum {
    SPARE_OPERANDS = 8,   // harmless slots after the lists of an lw_decoded_op
    CROSS_LANE_COST = 30, // in vector steps
    PRODUCT_COST = 1500,  // likewise, for a matrix product or an image access
};

typedef struct function_layout {
    uint32_t *starts; // each block's first step
    lw_value *parameters;
    LW_VEC(lw_value) results;
    bool queued; // the function is in the decoder's queue
} function_layout;

/// A pointer to a step, which is filled in once every block has its steps.
typedef struct fixup {
    uint32_t step;              // the step whose `target` is set, if `place` is NULL
    const lw_exec_step **place; // the pointer to set, or NULL
    uint32_t function, block;   // the target; with a function of LW_NONE, `block` is a step's index
} fixup;

/// The decoder, with the state for control flow that only this file needs.
typedef struct flow_decoder {
    lw_decoder d;
    function_layout *layouts; // indexed by function
    lw_ids functions;         // the queue of functions that the entry point can reach
    uint32_t function;        // the one being decoded
    LW_VEC(fixup) fixups;
    uint32_t segment_step, guard_step; // the steps that began the current segment and guard
    const lw_insn *guarded;            // the last instruction under the guard that is open, or NULL
    lw_operand negated_condition;      // the next branch is taken where this is false; or undefined
} flow_decoder;

lw_exec_step *lw_emit(lw_decoder *d, lw_exec_step step)
{
    step.insn = d->insn;
    LW_PUSH(d->arena, d->program->steps, step);
    LW_LAST(d->program->segments).cost++;
    return &LW_LAST(d->program->steps);
}

static void emit_stop(lw_decoder *d, lw_handler *run, const char *message)
{
    lw_emit(d, (lw_exec_step){.run = run, .message = message});
}

void lw_emit_uncovered(lw_decoder *d)
{
    const lw_insn *insn = &d->module->insns.items[d->insn];
    emit_stop(
        d, lw_run_unsupported,
        lw_format(d->arena, "`profile` does not cover the instruction `%s`%s",
                  insn->display_text ? insn->display_text : "with no name",
                  insn->properties & LW_INSN_READS_DRIVER_BANK
                      ? "\nit may read one of the driver's constants that lanewise does not know"
                      : ""));
}

lw_decoded_op *lw_decode_operands(lw_decoder *d, const lw_op *op)
{
    const lw_operand *results = lw_op_results(d->module, op),
                     *sources = lw_op_sources(d->module, op);
    lw_decoded_op *decoded = LW_NEW(d->arena, lw_decoded_op, 1);
    *decoded =
        (lw_decoded_op){.op = op,
                        .width = op->result_count ? lw_width_of(d, *results) : 0,
                        .source_width = op->source_count ? lw_width_of(d, *sources) : 0,
                        .float_modes = d->dispatch->entry->float_modes,
                        .results = LW_NEW(d->arena, lw_value, op->result_count + SPARE_OPERANDS),
                        .sources = LW_NEW(d->arena, lw_value, op->source_count + SPARE_OPERANDS)};
    for (uint32_t i = 0; i < op->source_count + SPARE_OPERANDS; i++)
        decoded->sources[i] = i < op->source_count ? lw_read(d, sources[i]) : LW_ZERO;
    for (uint32_t i = 0; i < op->result_count + SPARE_OPERANDS; i++)
        decoded->results[i] = i < op->result_count ? lw_destination(d, results[i])
                                                   : (lw_value){LW_SLOT_SINK, LW_SLOT_ZEROS};
    return decoded;
}

// Arranges for `place`, or if that is NULL the last step's target, to point at a block.
static void add_fixup(flow_decoder *c, const lw_exec_step **place, uint32_t function,
                      uint32_t block)
{
    LW_PUSH(c->d.arena, c->fixups, (fixup){c->d.program->steps.count - 1, place, function, block});
}

// Arranges for a step's target to be the next step that is emitted.
static void add_fixup_to_here(flow_decoder *c, uint32_t step)
{
    LW_PUSH(c->d.arena, c->fixups, (fixup){step, NULL, LW_NONE, c->d.program->steps.count});
}

static void begin_segment(flow_decoder *c, uint32_t first_insn)
{
    lw_program *program = c->d.program;
    LW_PUSH(c->d.arena, program->segments, (lw_segment){first_insn, first_insn, 0});
    c->d.insn = first_insn;
    lw_forget_addresses(&c->d, 0);
    lw_emit(&c->d,
            (lw_exec_step){.run = program->hot->segment, .segment = program->segments.count - 1});
    c->segment_step = program->steps.count - 1;
}

static function_layout *queue_function(flow_decoder *c, uint32_t id)
{
    const lw_function *function = &c->d.module->functions.items[id];
    function_layout *l = &c->layouts[id];
    if (l->queued)
        return l;
    l->queued = true;
    l->starts = LW_NEW(c->d.arena, uint32_t, function->blocks.count);
    l->parameters = LW_NEW(c->d.arena, lw_value, function->parameter_count);
    for (uint32_t i = 0; i < function->parameter_count; i++)
        l->parameters[i] = lw_new_value(&c->d, function->temporaries.items[i].width);
    LW_PUSH(c->d.arena, c->functions, id);
    return l;
}

static lw_value result_of(flow_decoder *c, function_layout *l, uint32_t index, uint32_t width)
{
    if (index == l->results.count)
        LW_PUSH(c->d.arena, l->results, lw_new_value(&c->d, width));
    return l->results.items[index];
}

// The slots of R4 to R11, where the driver's functions, such as `vprintf`, find their arguments.
static const lw_value *argument_registers(lw_decoder *d)
{
    enum {
        FIRST = 4,
        COUNT = 8
    };
    lw_value *values = LW_NEW(d->arena, lw_value, COUNT);
    for (uint32_t i = 0; i < COUNT; i++) {
        const char *name = lw_format(d->arena, "R%u", FIRST + i);
        values[i] = (lw_value){LW_SLOT_SINK, LW_SLOT_ZEROS};
        for (uint32_t id = 0; id < d->module->registers.count; id++)
            values[i] =
                lw_equal(d->module->registers.items[id].name, name) ? d->registers[id] : values[i];
    }
    return values;
}

static void decode_call(flow_decoder *c, const lw_op *op)
{
    lw_decoder *d = &c->d;
    const lw_operand *results = lw_op_results(d->module, op),
                     *sources = lw_op_sources(d->module, op);
    d->program->has_calls = true;
    lw_before_writing(d, 0);
    if (op->method == LW_METHOD_INDIRECT) {
        lw_emit(d, (lw_exec_step){.run = lw_run_indirect_call,
                                  .arguments = argument_registers(d),
                                  .a = {lw_read(d, sources[1]).low, lw_read(d, sources[2]).low}});
        // Blocks share the heap, and its addresses must not depend on the host's threads.
        d->program->communicates |= d->dispatch->uses_heap;
        for (uint32_t i = 0; i < d->module->functions.count; i++)
            if (d->module->functions.items[i].blocks.count)
                queue_function(c, i);
        return;
    }
    if (!d->module->functions.items[sources[0].id].blocks.count) {
        lw_emit_uncovered(d);
        return;
    }
    function_layout *callee = queue_function(c, sources[0].id);
    for (uint32_t i = 1; i < op->source_count; i++)
        lw_emit_move(d, callee->parameters[i - 1], lw_read(d, sources[i]), LW_SLOT_LANES);
    lw_emit(d, (lw_exec_step){.run = lw_run_call});
    add_fixup(c, NULL, sources[0].id, 0);
    for (uint32_t i = 0; i < op->result_count; i++)
        lw_emit_move(d, lw_destination(d, results[i]),
                     result_of(c, callee, i, lw_width_of(d, results[i])), LW_SLOT_LANES);
}

static void emit_jump(flow_decoder *c, uint32_t block, uint32_t next_block)
{
    if (block == next_block && c->d.program->is_machine_code)
        return;
    lw_emit(&c->d, (lw_exec_step){.run = c->d.program->hot->jump,
                                  .is_structured = !c->d.program->is_machine_code});
    add_fixup(c, NULL, c->function, block);
}

static void decode_branch(flow_decoder *c, const lw_op *op, uint32_t next_block)
{
    lw_decoder *d = &c->d;
    const lw_operand *sources = lw_op_sources(d->module, op);
    bool negated = c->negated_condition.kind != LW_UNDEFINED;
    if (sources[1].id != sources[2].id) {
        lw_exec_step *step =
            lw_emit(d, (lw_exec_step){.run = d->program->hot->branch,
                                      .a = lw_read(d, negated ? c->negated_condition : sources[0]),
                                      .negated = negated,
                                      .is_structured = !d->program->is_machine_code});
        step->insn = d->module->insns.items[d->insn].role == LW_ROLE_EXIT ? LW_NONE : step->insn;
        add_fixup(c, NULL, c->function, sources[1].id);
    }
    c->negated_condition = (lw_operand){0};
    emit_jump(c, sources[2].id, next_block);
}

static void decode_terminator(flow_decoder *c, const lw_op *op, uint32_t next_block)
{
    lw_decoder *d = &c->d;
    const lw_operand *sources = lw_op_sources(d->module, op);
    if (op->opcode == LW_OP_JUMP) {
        emit_jump(c, sources[0].id, next_block);
    } else if (op->opcode == LW_OP_BRANCH) {
        decode_branch(c, op, next_block);
    } else if (op->opcode == LW_OP_SWITCH) {
        lw_decoded_op *decoded = lw_decode_operands(d, op);
        decoded->targets = LW_NEW(d->arena, const lw_exec_step *, op->source_count);
        lw_emit(d, (lw_exec_step){.run = lw_run_switch, .decoded = decoded});
        for (uint32_t i = 1; i < op->source_count; i += 2)
            add_fixup(c, &decoded->targets[i], c->function, sources[i].id);
    } else if (op->opcode == LW_OP_UNREACHABLE) {
        emit_stop(d, lw_run_trap,
                  "the thread got to code that its compiler took to be unreachable");
    } else {
        for (uint32_t i = 0; !d->program->is_machine_code && i < op->source_count; i++)
            lw_emit_move(d, result_of(c, &c->layouts[c->function], i, lw_width_of(d, sources[i])),
                         lw_read(d, sources[i]), LW_SLOT_LANES);
        lw_emit(d, (lw_exec_step){.run = op->opcode == LW_OP_EXIT ? lw_run_exit : lw_run_return});
    }
}

static lw_value source_of(lw_decoder *d, const lw_op *op, uint32_t index)
{
    return index < op->source_count ? lw_read(d, lw_op_sources(d->module, op)[index]) : LW_ZERO;
}

static void decode_barrier(lw_decoder *d, const lw_op *op)
{
    d->program->has_barriers = true;
    lw_emit(d,
            (lw_exec_step){.run = op->method == LW_METHOD_ARRIVE ? lw_run_arrive : lw_run_barrier,
                           .a = source_of(d, op, 0),
                           .b = source_of(d, op, 1),
                           .c = d->pending_predicate});
    d->pending_predicate = LW_ZERO;
}

// Decodes convergence, fences and traps, and the predicates of a later load or barrier. Returns
// whether `op` is one of these.
static bool decode_control(lw_decoder *d, const lw_op *op)
{
    uint32_t number = lw_op_family_of(op) == LW_FAMILY_CONVERGENCE ? op->convergence_barrier : 0;
    lw_value barrier = {d->program->convergence_slot + number * d->slot_bytes, LW_SLOT_ZEROS};
    lw_exec_step step = {.to = barrier, .a = source_of(d, op, 0), .convergence_barrier = number};
    switch (op->method) {
    case LW_METHOD_NOTHING:
        return true;
    case LW_METHOD_TRAP:
        emit_stop(d, lw_run_trap, "the thread ran a trap instruction");
        return true;
    case LW_METHOD_VOTE:
    case LW_METHOD_FILL:
        d->pending_predicate = step.a;
        d->fills = op->method == LW_METHOD_FILL;
        d->fills_partly = d->fills && op->partial_fill;
        return true;
    case LW_METHOD_SAVE:
        lw_emit_move(d, lw_destination(d, *lw_op_results(d->module, op)), barrier, LW_SLOT_LANES);
        return true;
    case LW_METHOD_RESTORE:
        lw_emit_move(d, barrier, step.a, LW_SLOT_LANES);
        return true;
    case LW_METHOD_SYNC:
    case LW_METHOD_COLLECT:
        step.run = lw_run_warpsync;
        step.wait_state =
            op->method == LW_METHOD_SYNC ? LW_PATH_AT_WARPSYNC : LW_PATH_AT_COLLECTIVE;
        break;
    case LW_METHOD_EXPECT:
        step.run = d->program->hot->bssy;
        break;
    case LW_METHOD_MEET:
        step.run = lw_run_bsync;
        break;
    case LW_METHOD_ABANDON:
        step.run = lw_run_break;
        break;
    case LW_METHOD_YIELD:
        step.run = lw_run_yield;
        break;
    default:
        return false;
    }
    lw_emit(d, step);
    return true;
}

static bool is_plain_vote(const lw_decoder *d, const lw_op *op)
{
    uint32_t width = op->source_count ? lw_width_of(d, *lw_op_sources(d->module, op)) : 0,
             result_width = lw_width_of(d, *lw_op_results(d->module, op));
    if (op->method == LW_METHOD_FIRST)
        return width == result_width;
    if (op->method == LW_METHOD_BALLOT)
        return width == 1 && result_width == 32 && !op->wave.mask_word;
    return width == 1 && (op->opcode == LW_OP_VOTE_ALL || op->opcode == LW_OP_VOTE_ANY);
}

// The step for an operation that reads its operands through an lw_decoded_op, or NULL for any
// other.
static lw_handler *handler_for(lw_decoder *d, const lw_op *op)
{
    const lw_steps *hot = d->program->hot;
    uint32_t method = op->method;
    bool makes_word = d->program->is_machine_code && d->dispatch->wave == LW_CHUNK_LANES &&
                      op->result_count && lw_width_of(d, *lw_op_results(d->module, op)) <= 32;
    if (makes_word && is_plain_vote(d, op))
        return hot->vote;
    if (makes_word && op->opcode == LW_OP_SHUFFLE && !method)
        return hot->shuffle;
    if (op->opcode == LW_OP_SHUFFLE || lw_method_is_shuffle(method))
        return lw_run_shuffle;
    if (method == LW_METHOD_FIRST || method == LW_METHOD_BALLOT || method == LW_METHOD_MATCH ||
        lw_method_is_scan(method) || lw_method_reads_mask(method) || op->opcode == LW_OP_ELECT ||
        op->opcode == LW_OP_DIVERGED || lw_is_vote(op->opcode))
        return lw_run_cross_lane;

    if (method == LW_METHOD_PRODUCT_TYPED || method == LW_METHOD_BYTES_TO_FRAGMENTS ||
        method == LW_METHOD_BYTES_TO_ROWS)
        return lw_typed_matrix_handler(d, op);
    if (lw_method_is_product(method))
        return hot->product;
    if (lw_method_moves_fragments(method))
        return hot->fragments;
    if (lw_method_is_texture_fetch(method))
        return lw_run_texture;
    if (lw_method_is_image_access(method))
        return lw_run_image;
    return lw_method_is_query(method) ? lw_run_query : NULL;
}

// In machine code, a branch on a negated predicate needs no step to negate it.
static bool only_negates_branch(flow_decoder *c, const lw_op *op)
{
    const lw_module *module = c->d.module;
    if (op->opcode != LW_OP_NOT || op[1].opcode != LW_OP_BRANCH || c->d.program->observed.operands)
        return false;
    lw_operand result = *lw_op_results(module, op), condition = *lw_op_sources(module, op + 1),
               source = *lw_op_sources(module, op);
    if (result.kind != LW_TEMPORARY || condition.kind != LW_TEMPORARY ||
        result.id != condition.id || c->d.ranges[result.id].uses != 1 || source.kind != LW_REGISTER)
        return false;
    c->negated_condition = source;
    return true;
}

// Whether the operation is a fence, or a barrier of any scope.
static bool synchronises(const lw_op *op)
{
    return !lw_takes_handle(op->opcode) && (op->order.ordering || op->order.execution_scope);
}

// The steps that tell observers what an operation has just done.
static void emit_events(lw_decoder *d, const lw_op *op)
{
    const lw_subscriptions *observed = &d->program->observed;
    const lw_operand *results = lw_op_results(d->module, op);
    if (observed->fences && synchronises(op))
        lw_emit(d, (lw_exec_step){.run = lw_report_fence, .op = d->op});
    for (uint32_t i = 0; observed->values && i < op->result_count; i++)
        lw_emit(d, (lw_exec_step){.run = lw_report_value,
                                  .a = lw_read(d, results[i]),
                                  .op = d->op,
                                  .result_index = i});
}

static void decode_op(flow_decoder *c, const lw_op *op, uint32_t next_block)
{
    lw_decoder *d = &c->d;
    const lw_operand *results = lw_op_results(d->module, op);
    lw_handler *handler = handler_for(d, op);
    // A product still checks its lanes.
    if (only_negates_branch(c, op) ||
        (lw_skips_values(d) && lw_only_computes(op) && !lw_method_is_product(op->method)))
        return;
    if (d->program->observed.synchronisation)
        handler = lw_emit_op_events(d, op, handler);
    if (d->program->observed.comparisons && lw_compares_integers(op->opcode))
        lw_emit(d, (lw_exec_step){.run = lw_report_comparison,
                                  .a = source_of(d, op, 0),
                                  .b = source_of(d, op, 1),
                                  .op = d->op});
    if (lw_opcodes[op->opcode].alu || op->method == LW_METHOD_APPLY ||
        op->opcode == LW_OP_ELEMENT || op->opcode == LW_OP_DESCRIPTOR) {
        if (d->program->is_machine_code || !lw_decode_shader_op(d, op))
            lw_decode_arithmetic(d, op);
    } else if (lw_is_memory_access(op->opcode)) {
        lw_decode_access(d, op);
    } else if (lw_is_terminator(op->opcode)) {
        decode_terminator(c, op, next_block);
    } else if (op->opcode == LW_OP_CALL) {
        decode_call(c, op);
    } else if (op->opcode == LW_OP_BARRIER || op->method == LW_METHOD_WAIT ||
               op->method == LW_METHOD_ARRIVE) {
        decode_barrier(d, op);
    } else if (op->opcode == LW_OP_GROUP_COUNT) {
        lw_emit(d, (lw_exec_step){.run = lw_run_group_count, .to = lw_destination(d, *results)});
    } else if (handler) {
        d->program->communicates |= op->opcode == LW_OP_IMAGE_READ && op->flags & LW_VOLATILE;
        lw_emit(
            d, (lw_exec_step){.run = handler,
                              .decoded = lw_decode_operands(d, op),
                              .skips_values = lw_skips_values(d),
                              .mask = op->result_count ? lw_mask_for(d, *results) : LW_SLOT_LANES});
        LW_LAST(d->program->segments).cost +=
            lw_method_is_product(op->method) || lw_is_image_access(op->opcode) ? PRODUCT_COST
                                                                               : CROSS_LANE_COST;
    } else if (!lw_decode_async(d, op) && !decode_control(d, op)) {
        lw_emit_uncovered(d);
    }
    emit_events(d, op);
}

// Whether other lanes may be active after the instruction than before it.
static bool changes_paths(const lw_module *module, const lw_insn *insn)
{
    for (const lw_op *op = module->ops.items + insn->first_op;
         op < module->ops.items + insn->first_op + insn->op_count; op++)
        if (op->opcode == LW_OP_CALL || op->opcode == LW_OP_BARRIER ||
            op->method == LW_METHOD_MEET || op->method == LW_METHOD_WAIT ||
            op->method == LW_METHOD_SYNC || op->method == LW_METHOD_COLLECT ||
            op->method == LW_METHOD_YIELD || op->method == LW_METHOD_PHASE_TEST ||
            op->method == LW_METHOD_CLUSTER_WAIT || op->method == LW_METHOD_AWAIT_PRODUCTS)
            return true;
    return false;
}

// Whether the instruction writes `target`, or if that is NULL, any uniform register.
static bool writes(const lw_module *module, const lw_insn *insn, const lw_operand *target)
{
    for (const lw_op *op = module->ops.items + insn->first_op;
         op < module->ops.items + insn->first_op + insn->op_count; op++)
        for (const lw_operand *result = lw_op_results(module, op);
             result < lw_op_sources(module, op); result++)
            if (result->kind == LW_REGISTER &&
                (target ? result->id == target->id : module->registers.items[result->id].uniform))
                return true;
    return false;
}

static void close_guard(flow_decoder *c)
{
    if (!c->guarded)
        return;
    lw_emit(&c->d, (lw_exec_step){.run = c->d.program->hot->unguard});
    add_fixup_to_here(c, c->guard_step);
    c->guarded = NULL;
    lw_forget_addresses(&c->d, 0);
}

// Instructions in a row that have one guard share its steps. Where an instruction may wait, the
// lanes that skip it become a path of their own.
static void open_guard(flow_decoder *c, const lw_insn *insn, bool splits)
{
    lw_decoder *d = &c->d;
    const lw_insn *open = c->guarded;
    if (open && !splits && insn->guard.kind == LW_REGISTER && open->guard.kind == LW_REGISTER &&
        insn->guard.id == open->guard.id && insn->guard_negated == open->guard_negated &&
        !writes(d->module, open, &open->guard)) {
        c->guarded = insn;
        return;
    }
    close_guard(c);
    if (insn->guard.kind == LW_UNDEFINED)
        return;
    lw_exec_step *step =
        lw_emit(d, (lw_exec_step){.run = splits ? d->program->hot->branch : d->program->hot->guard,
                                  .a = lw_read(d, insn->guard),
                                  .negated = !insn->guard_negated == splits});
    step->insn = splits ? LW_NONE : step->insn;
    lw_forget_addresses(d, 0);
    c->guard_step = d->program->steps.count - 1;
    c->guarded = splits ? NULL : insn;
}

static void decode_insn(flow_decoder *c, uint32_t id, uint32_t next_block)
{
    lw_decoder *d = &c->d;
    const lw_insn *insn = &d->module->insns.items[id];
    bool splits = changes_paths(d->module, insn);
    d->insn = id;
    // Each path keeps its own view of the uniform registers. The hardware has one, but ptxas can
    // reuse one that another path still needs, which then works only in the hardware's own order.
    d->writes_all_lanes = insn->guard.kind == LW_REGISTER &&
                          !d->module->registers.items[insn->guard.id].uniform &&
                          writes(d->module, insn, NULL);
    LW_LAST(d->program->segments).end = id + 1;
    d->program->steps.items[c->segment_step].instructions += lw_is_counted(d->module, insn);
    if (d->program->observed.instructions && insn->display_text) {
        close_guard(c);
        for (uint32_t i = 0; i < d->program->observers.count; i++)
            if (d->program->observers.items[i].instruction)
                lw_emit(d, (lw_exec_step){.run = lw_report_instruction, .observer = i});
    }
    bool has_events = d->program->observed.synchronisation && lw_has_insn_events(d, insn);
    if (insn->op_count || has_events)
        open_guard(c, insn, splits);
    if (has_events)
        lw_emit_insn_events(d, insn);
    for (d->op = lw_decode_wide_product(d, insn) ? LW_NONE : insn->first_op;
         d->op < insn->first_op + insn->op_count; d->op++) {
        decode_op(c, &d->module->ops.items[d->op], next_block);
        lw_end_op(d, &d->module->ops.items[d->op]);
    }
    if (!splits)
        return;
    if (insn->guard.kind != LW_UNDEFINED)
        add_fixup_to_here(c, c->guard_step);
    begin_segment(c, id + 1);
}

static void decode_function(flow_decoder *c)
{
    lw_decoder *d = &c->d;
    d->function = &d->module->functions.items[c->function];
    lw_begin_function(d, c->layouts[c->function].parameters);
    lw_ids order = lw_order_blocks(d->arena, d->module, d->function);
    for (uint32_t i = 0; i < order.count && !d->too_large; i++) {
        const lw_block *block = &d->function->blocks.items[order.items[i]];
        c->layouts[c->function].starts[order.items[i]] = d->program->steps.count;
        d->aliases.count = 0;
        begin_segment(c, block->first_insn);
        for (uint32_t k = 0; k < block->insn_count; k++)
            decode_insn(c, block->first_insn + k,
                        i + 1 < order.count ? order.items[i + 1] : LW_NONE);
    }
}

static void apply_fixups(flow_decoder *c)
{
    lw_program *program = c->d.program;
    lw_exec_step *steps = program->steps.items;
    for (const fixup *l = c->fixups.items; l < c->fixups.items + c->fixups.count; l++)
        *(l->place ? l->place : &steps[l->step].target) =
            steps + (l->function == LW_NONE ? l->block : c->layouts[l->function].starts[l->block]);
    for (uint32_t i = 1; i < c->functions.count; i++) {
        uint32_t id = c->functions.items[i];
        LW_PUSH(c->d.arena, program->callees,
                (lw_callee){c->d.module->functions.items[id].address,
                            steps + c->layouts[id].starts[0]});
    }
}

static bool decode(lw_arena *arena, const lw_dispatch *dispatch, lw_observers observers,
                   const bool *relevant, lw_program *program, lw_problem *problem)
{
    const lw_module *module = dispatch->module;
    uint32_t threads = dispatch->block[0] * dispatch->block[1] * dispatch->block[2];
    *program =
        (lw_program){.dispatch = dispatch,
                     .observers = observers,
                     .observed = lw_subscriptions_of(observers),
                     // Every block is told the same SM and warp slots, so no two may run at once.
                     .communicates = dispatch->cooperative || module->flags & LW_READS_WARP_SLOT,
                     .hot = lw_best_steps(dispatch->vectors),
                     .is_machine_code = module->flags & LW_MACHINE_CODE,
                     .runs_clusters = lw_cluster_size(dispatch->cluster) > 1,
                     .cluster_size = lw_cluster_size(dispatch->cluster),
                     .threads = threads,
                     .warps = lw_warps_per_block(dispatch),
                     .slot_lanes = LW_MAX(dispatch->wave, LW_CHUNK_LANES),
                     .frame_bytes = LW_FIRST_SLOT};
    // A function that recurses keeps at least its return address on the stack.
    program->max_call_depth =
        LW_MIN(LW_MAX(dispatch->stack_bytes / LW_ADDRESS_BYTES, LW_MAX_CALL_DEPTH), UINT16_MAX);
    flow_decoder c = {.d = {.arena = arena,
                            .program = program,
                            .dispatch = dispatch,
                            .module = module,
                            .constant_tables = lw_find_constant_tables(arena, module),
                            .relevant = relevant,
                            .slot_bytes = program->slot_lanes * 4,
                            .constant_slots.arena = arena,
                            .fusable_step = LW_NONE - 1,
                            .pending_predicate = LW_ZERO},
                      .layouts = LW_NEW(arena, function_layout, module->functions.count)};
    lw_lay_out(&c.d);
    c.d.copy_scoreboards = lw_find_copy_scoreboards(module);
    queue_function(&c, dispatch->entry->function);
    for (uint32_t i = 0; i < c.functions.count && !c.d.too_large; i++) {
        c.function = c.functions.items[i];
        decode_function(&c);
    }
    if (c.d.too_large)
        return LW_FAIL(problem, LW_UNSUPPORTED,
                       "a warp's values and private memory would take over 1 GiB, or a block's "
                       "shared memory over 64 MiB");
    apply_fixups(&c);
    return true;
}

bool lw_decode(lw_arena *arena, const lw_dispatch *dispatch, lw_observers observers,
               bool keeps_results, lw_program *program, lw_problem *problem)
{
    if (!decode(arena, dispatch, observers, NULL, program, problem))
        return false;
    const lw_subscriptions *observed = &program->observed;
    bool needs_values = keeps_results || !program->is_machine_code || observed->operands ||
                        observed->coming_accesses || observed->synchronisation;
    const bool *relevant = needs_values ? NULL : lw_find_relevant_ops(arena, dispatch->module);
    if (!relevant)
        return true;
    // The segments keep the costs of all their work, so a sample is the same with values or
    // without.
    const lw_segment *whole = program->segments.items;
    if (!decode(arena, dispatch, observers, relevant, program, problem))
        return false;
    for (uint32_t i = 0; i < program->segments.count; i++)
        program->segments.items[i].cost = whole[i].cost;
    return true;
}
