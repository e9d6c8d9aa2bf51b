// Lists the instructions of each block of the SSA view, and says which ways a wave goes from it.
//
// The view has dropped the instructions that only copy or whose results are not needed, though the
// machine runs them. So each block takes the IR's instructions up to the one that ends it.

#include "cost/model.h"

enum {
    DEEPEST_CONDITION = 4 // operations between a test for unusual operands and its branch
};

typedef struct lister {
    lw_cost_model *model;
    const lw_module *module;
    uint32_t *block_starts; // by instruction: the first of its block in the IR
    lw_map cursors;         // from a context and such a start to an index into `next`
    lw_ids next;            // the first instruction of that block that is not listed yet
    lw_map inlined;         // each context with each call in it that the view has expanded
} lister;

static uint32_t *find_block_starts(lw_arena *arena, const lw_module *module)
{
    uint32_t *starts = LW_NEW(arena, uint32_t, module->insns.count);
    for (uint32_t f = 0; f < module->functions.count; f++) {
        const lw_function *function = &module->functions.items[f];
        for (uint32_t b = 0; b < function->blocks.count; b++) {
            const lw_block *block = &function->blocks.items[b];
            for (uint32_t i = 0; i < block->insn_count; i++)
                starts[block->first_insn + i] = block->first_insn;
        }
    }
    return starts;
}

// The compiler's own function that an instruction calls, such as a division; or NULL.
static const lw_function *called_helper(const lw_module *module, const lw_insn *insn)
{
    for (uint32_t i = 0; i < insn->op_count; i++) {
        const lw_op *op = &module->ops.items[insn->first_op + i];
        if (op->opcode != LW_OP_CALL)
            continue;
        const lw_function *callee = &module->functions.items[lw_op_sources(module, op)->id];
        return callee->helper ? callee : NULL;
    }
    return NULL;
}

static void add_step(lister *l, uint32_t insn, uint32_t context, uint32_t block)
{
    if (l->module->insns.items[insn].machine)
        LW_PUSH(l->model->arena, l->model->steps,
                (lw_cost_step){.insn = insn, .context = context, .block = block});
}

// The view has one node for a call to a helper. Each of the helper's instructions counts once.
static void add_helper(lister *l, uint32_t call, uint32_t context, uint32_t block)
{
    const lw_function *helper = called_helper(l->module, &l->module->insns.items[call]);
    uint32_t key[] = {context, call};
    if (!helper || lw_map_get(&l->inlined, key, sizeof key) != LW_NONE)
        return;
    for (uint32_t b = 0; b < helper->blocks.count; b++)
        for (uint32_t i = 0; i < helper->blocks.items[b].insn_count; i++)
            add_step(l, helper->blocks.items[b].first_insn + i, context, block);
}

// Calls and guards split a block of the IR into several of the view's, which come in order.
static void list_block(lister *l, uint32_t block)
{
    const lw_ssa *ssa = l->model->ssa;
    const lw_node *end = lw_node_at(ssa, lw_block_at(ssa, block)->terminator);
    if (end->insn == LW_NONE)
        return;
    uint32_t key[] = {end->context, l->block_starts[end->insn]},
             cursor = lw_map_intern(&l->cursors, key, sizeof key, l->next.count);
    if (cursor == l->next.count)
        LW_PUSH(l->model->arena, l->next, l->block_starts[end->insn]);
    for (uint32_t *insn = &l->next.items[cursor]; *insn <= end->insn; ++*insn) {
        add_step(l, *insn, end->context, block);
        add_helper(l, *insn, end->context, block);
    }
}

static void index_accesses(lw_cost_model *model)
{
    const lw_ssa *ssa = model->ssa;
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        uint32_t key[] = {n->context, n->op}, method = n->opcode == LW_OP_EFFECT
                                                           ? lw_node_op(ssa, node)->method
                                                           : LW_METHOD_NONE;
        if (lw_is_memory_access(n->opcode) || lw_is_image_access(n->opcode) ||
            method == LW_METHOD_SCRATCH || method == LW_METHOD_TMEM_PRODUCT)
            lw_map_intern(&model->nodes, key, sizeof key, node);
    }
}

uint32_t lw_step_node(const lw_cost_model *model, const lw_cost_step *step, const lw_op *op)
{
    uint32_t key[] = {step->context, (uint32_t)(op - model->ssa->module->ops.items)};
    return lw_map_get(&model->nodes, key, sizeof key);
}

// Code with no line, or in a system header, counts for the line that called it.
lw_location lw_step_location(const lw_cost_model *model, const lw_cost_step *step)
{
    const lw_module *module = model->ssa->module;
    for (uint32_t insn = step->insn, context = step->context; insn != LW_NONE;) {
        lw_location at = lw_user_code_location(module, module->insns.items[insn].location);
        if (at.line && !module->files.items[at.file].system)
            return at;
        insn = model->ssa->contexts.items[context].call;
        context = model->ssa->contexts.items[context].parent;
    }
    return (lw_location){0};
}

static bool tests_for_unusual_operands(const lw_ssa *ssa, uint32_t node, int depth)
{
    node = lw_node_root(ssa, node);
    const lw_node *n = lw_node_at(ssa, node);
    if (lw_node_op(ssa, node)->flags & LW_SLOW_PATH_TEST)
        return true;
    return n->opcode == LW_OP_NOT && depth &&
           tests_for_unusual_operands(ssa, lw_sources(ssa, node)[0], depth - 1);
}

// Whether a block does nothing but call a helper, as a square root does for a subnormal number.
static bool only_calls_helper(const lw_cost_model *model, uint32_t block)
{
    if (lw_block_at(model->ssa, block)->predecessors.count != 1)
        return false;
    for (uint32_t i = model->first_steps[block]; i < model->first_steps[block + 1]; i++) {
        const lw_insn *insn = lw_step_insn(model, &model->steps.items[i]);
        if (called_helper(model->ssa->module, insn))
            return true;
        for (uint32_t k = 0; k < insn->op_count; k++)
            if (model->ssa->module->ops.items[insn->first_op + k].opcode != LW_OP_MOV)
                return false;
    }
    return false;
}

static lw_fork fork_of(const lw_cost_model *model, uint32_t block)
{
    static const lw_fork by_verdict[] = {[LW_UNIFORM] = LW_FORK_ONE,
                                         [LW_POSSIBLY_DIVERGENT] = LW_FORK_ONE_OR_ALL,
                                         [LW_DIVERGENT] = LW_FORK_ALL};
    const lw_ssa_block *b = lw_block_at(model->ssa, block);
    uint32_t condition = lw_block_condition(model->ssa, block);
    if (condition == LW_NONE)
        return LW_FORK_ONE;
    bool is_rare = tests_for_unusual_operands(model->ssa, condition, DEEPEST_CONDITION);
    for (uint32_t i = 0; i < b->successors.count; i++)
        is_rare |= only_calls_helper(model, b->successors.items[i]);
    if (is_rare)
        return LW_FORK_CHEAPEST;
    // With no jump over the code that EXEC masks off, every wave issues it. NVIDIA's predicated
    // instruction is in the block before, so there only its access depends on the guard.
    if (b->flags & LW_FLATTEN && model->processor)
        return LW_FORK_ALL;
    return by_verdict[lw_verdict_at(model->facts, condition, block, LW_WAVE)];
}

void lw_list_steps(lw_cost_model *model)
{
    lw_arena *arena = model->arena;
    const lw_ssa *ssa = model->ssa;
    lister l = {.model = model,
                .module = ssa->module,
                .block_starts = find_block_starts(arena, ssa->module),
                .cursors.arena = arena,
                .inlined.arena = arena};
    for (uint32_t i = 0; i < ssa->contexts.count; i++) {
        uint32_t key[] = {ssa->contexts.items[i].parent, ssa->contexts.items[i].call};
        lw_map_intern(&l.inlined, key, sizeof key, i);
    }
    model->first_steps = LW_NEW(arena, uint32_t, ssa->blocks.count + 1);
    for (uint32_t block = 0; block < ssa->blocks.count; block++) {
        list_block(&l, block);
        model->first_steps[block + 1] = model->steps.count;
    }
    model->nodes.arena = arena;
    index_accesses(model);
    model->forks = LW_NEW(arena, lw_fork, ssa->blocks.count);
    for (uint32_t block = 0; block < ssa->blocks.count; block++)
        model->forks[block] = fork_of(model, block);
}
