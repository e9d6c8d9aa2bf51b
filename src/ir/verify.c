// Checks that a module is well formed, so that the analyses can trust every id in it.

#include "ir/ir.h"

typedef struct verifier {
    const lw_module *module;
    const lw_function *function;
    const lw_insn *insn;
    lw_problem *problem;
    uint32_t *defining_block, *defining_op; // of each temporary
} verifier;

static bool wrong(const verifier *v, const char *what)
{
    const char *name = v->function->name ? v->function->name : "(unnamed)";
    if (!v->insn)
        return LW_FAIL(v->problem, LW_BAD_INPUT, "function `%s`: %s", name, what);
    return LW_FAIL(v->problem, LW_BAD_INPUT, "function `%s`, %s at 0x%x: %s", name,
                   v->insn->display_text ? v->insn->display_text : "instruction", v->insn->address,
                   what);
}

static bool exists(const verifier *v, lw_operand operand)
{
    const uint32_t limits[] = {
        [LW_UNDEFINED] = 1,
        [LW_CONSTANT] = v->module->constants.count,
        [LW_TEMPORARY] = v->function->temporaries.count,
        [LW_REGISTER] = v->module->registers.count,
        [LW_OBJECT] = v->module->objects.count,
        [LW_SPECIALISED] = v->module->specialised.count,
        [LW_BLOCK] = v->function->blocks.count,
        [LW_FUNCTION] = v->module->functions.count,
    };
    return operand.id < limits[operand.kind];
}

// The kind that source `i` must have; LW_UNDEFINED stands for any value.
static uint32_t required_kind(const lw_op *op, uint32_t i)
{
    if (op->opcode == LW_OP_JUMP || (op->opcode == LW_OP_BRANCH && i > 0))
        return LW_BLOCK;
    if (op->opcode == LW_OP_SWITCH && i > 0)
        return i % 2 ? LW_BLOCK : LW_CONSTANT;
    return op->opcode == LW_OP_CALL && i == 0 ? LW_FUNCTION : LW_UNDEFINED;
}

static bool counts_fit(const lw_op *op)
{
    const lw_opcode_info *info = &lw_opcodes[op->opcode];
    if (info->sources >= 0 && op->source_count != (uint32_t)info->sources)
        return false;
    switch (op->opcode) {
    case LW_OP_SWITCH:
        return op->source_count >= 2 && op->source_count % 2 == 0 && !op->result_count;
    case LW_OP_STORE:
        return op->source_count >= 3 && !op->result_count;
    case LW_OP_ATOMIC:
        return op->source_count >= 2;
    case LW_OP_IMAGE_READ:
    case LW_OP_IMAGE_WRITE:
        return op->source_count >= 2 && op->image.coordinates <= op->source_count - 2;
    case LW_OP_CALL:
    case LW_OP_QUERY:
    case LW_OP_TRACE:
    case LW_OP_VOTE_EQUAL:
    case LW_OP_QUAD_PICK:
        return op->source_count >= 1;
    case LW_OP_STEER:
        return !op->result_count;
    case LW_OP_LOAD:
        return op->result_count >= 1;
    case LW_OP_ELEMENT:
    case LW_OP_DESCRIPTOR:
        return op->result_count == 1;
    default:
        return lw_is_terminator(op->opcode) ? !op->result_count
                                            : !info->alu || op->result_count == 1;
    }
}

static bool check_op(verifier *v, uint32_t block, uint32_t id, bool last)
{
    const lw_op *op = &v->module->ops.items[id];
    if (lw_is_ssa_only(op->opcode))
        return wrong(v, "this operation exists only in the SSA view");
    if (!counts_fit(op))
        return wrong(v, "wrong number of operands");
    if (lw_is_terminator(op->opcode) != last)
        return wrong(v,
                     last ? "the block does not end in a terminator" : "a terminator in mid-block");
    if (v->insn->guard.kind != LW_UNDEFINED && last)
        return wrong(v, "a terminator takes a condition, not a guard");

    const lw_operand *sources = lw_op_sources(v->module, op);
    for (uint32_t i = 0; i < op->source_count; i++) {
        uint32_t kind = required_kind(op, i);
        if (!exists(v, sources[i]))
            return wrong(v, "an operand does not exist");
        if (kind == LW_UNDEFINED ? !lw_operand_is_value(sources[i]) : sources[i].kind != kind)
            return wrong(v, "an operand is of the wrong kind");
    }
    if (op->opcode == LW_OP_CALL &&
        v->module->functions.items[sources[0].id].parameter_count != op->source_count - 1)
        return wrong(v, "the arguments do not match the function's parameters");

    const lw_operand *results = lw_op_results(v->module, op);
    for (uint32_t i = 0; i < op->result_count; i++) {
        if (!exists(v, results[i]) ||
            (results[i].kind != LW_TEMPORARY && results[i].kind != LW_REGISTER))
            return wrong(v, "a result is not a temporary or a register");
        if (results[i].kind == LW_REGISTER)
            continue;
        if (v->defining_block[results[i].id] != LW_NONE ||
            results[i].id < v->function->parameter_count)
            return wrong(v, "a temporary is written twice");
        v->defining_block[results[i].id] = block;
        v->defining_op[results[i].id] = id;
    }
    return true;
}

static bool location_exists(const lw_module *module, lw_location location)
{
    return (!location.line || location.file < module->files.count) &&
           location.inlined_at <= module->call_sites.count;
}

static bool check_block(verifier *v, uint32_t id)
{
    const lw_block *block = &v->function->blocks.items[id];
    v->insn = NULL;
    if (!block->insn_count)
        return wrong(v, "a block is empty");
    if (block->merge != LW_NONE && block->merge >= v->function->blocks.count)
        return wrong(v, "a merge block does not exist");
    for (uint32_t i = 0; i < block->insn_count; i++) {
        const lw_insn *insn = v->insn = &v->module->insns.items[block->first_insn + i];
        bool last = i + 1 == block->insn_count;
        if (last && !insn->op_count)
            return wrong(v, "the block does not end in a terminator");
        if (!exists(v, insn->guard) || !lw_operand_is_value(insn->guard))
            return wrong(v, "the guard is not a value");
        if (!location_exists(v->module, insn->location))
            return wrong(v, "the location's file does not exist");
        for (uint32_t k = 0; k < insn->op_count; k++)
            if (!check_op(v, id, insn->first_op + k, last && k + 1 == insn->op_count))
                return false;
    }
    return true;
}

static bool available(const verifier *v, const lw_tree *tree, lw_operand use, uint32_t block,
                      uint32_t op)
{
    if (use.kind != LW_TEMPORARY || use.id < v->function->parameter_count)
        return true;
    uint32_t home = v->defining_block[use.id];
    if (home == block)
        return v->defining_op[use.id] < op;
    return home != LW_NONE && lw_dominates(tree, home, block);
}

static bool check_uses(verifier *v, const lw_tree *tree, uint32_t id)
{
    const lw_block *block = &v->function->blocks.items[id];
    for (uint32_t i = 0; i < block->insn_count; i++) {
        const lw_insn *insn = v->insn = &v->module->insns.items[block->first_insn + i];
        bool good = available(v, tree, insn->guard, id, insn->first_op);
        for (uint32_t k = insn->first_op; k < insn->first_op + insn->op_count; k++) {
            const lw_op *op = &v->module->ops.items[k];
            // The sources of an unknown instruction are a guess.
            for (uint32_t s = 0; s < op->source_count && op->opcode != LW_OP_UNKNOWN; s++)
                good &= available(v, tree, lw_op_sources(v->module, op)[s], id, k);
        }
        if (!good)
            return wrong(v, "a value is used on a path that does not define it");
    }
    return true;
}

static bool check_function(lw_arena *scratch, verifier *v)
{
    const lw_function *function = v->function;
    if (!function->blocks.count)
        return true; // a declaration, whose results are unknown
    v->defining_block = lw_new_ids(scratch, function->temporaries.count);
    v->defining_op = lw_new_ids(scratch, function->temporaries.count);
    for (uint32_t b = 0; b < function->blocks.count; b++)
        if (!check_block(v, b))
            return false;
    lw_tree tree = lw_function_tree(scratch, v->module, function);
    for (uint32_t i = 0; i < tree.order.count; i++)
        if (!check_uses(v, &tree, tree.order.items[i]))
            return false;
    return true;
}

static bool check_declarations(const lw_module *module, lw_problem *problem)
{
    for (uint32_t i = 0; i < module->entries.count; i++) {
        const lw_entry *entry = &module->entries.items[i];
        if (!entry->name || entry->function >= module->functions.count ||
            !module->functions.items[entry->function].blocks.count)
            return LW_FAIL(problem, LW_BAD_INPUT, "entry point %u has no name or no body", i);
        if (entry->wave && !lw_is_wave_size(entry->wave))
            return LW_FAIL(problem, LW_BAD_INPUT, "entry point `%s` has a wave size of %u",
                           entry->name, entry->wave);
    }
    for (uint32_t i = 0; i < module->call_sites.count; i++)
        if (!location_exists(module, module->call_sites.items[i]) ||
            module->call_sites.items[i].inlined_at > i)
            return LW_FAIL(problem, LW_BAD_INPUT, "call site %u has no valid location", i + 1);
    return true;
}

bool lw_module_verify(const lw_module *module, lw_problem *problem)
{
    lw_arena scratch = {0};
    bool good = check_declarations(module, problem);
    for (uint32_t i = 0; good && i < module->functions.count; i++) {
        verifier v = {
            .module = module, .function = &module->functions.items[i], .problem = problem};
        good = check_function(&scratch, &v);
    }
    lw_arena_free(&scratch);
    return good;
}
