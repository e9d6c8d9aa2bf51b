// No GPU has an instruction for integer division. A compiler converts the divisor to a float, takes
// its reciprocal and refines that as an integer; this setup can be shared and hoisted. The high
// word of a product with the dividend then estimates the quotient, and compares correct it.
//
// The sequence is found in the IR and not in the SSA view, where a divisor that the launch gives
// has been folded away, though the machine still computes its reciprocal.

#include "analysis/divisions.h"

#include "analysis/trip_counts.h"

#include <string.h>

// Each compiler scales the reciprocal by a number that nothing else uses.
static const struct {
    lw_opcode opcode;
    uint32_t bits;
} SCALINGS[] = {
    {LW_OP_IADD, 0x0ffffffe}, // ptxas adds 32 to the exponent, and rounds down
    {LW_OP_FMUL, 0x4f7ffffe}, // LLVM and ACO multiply by nearly 2^32
};

enum {
    WIDE_SCALING = 0x5f7ffffc, // LLVM's factor for 64 bits
    DEEPEST_DIVISOR = 10,      // operations between a divisor and its reciprocal's last use
    LONGEST_CORRECTION = 12,   // instructions after the estimate
    DOUBLE_STEPS = 8,          // products that turn a double's rough reciprocal into a quotient
};

// What an instruction of machine code does in a division.
typedef enum step {
    STEP_NONE,
    STEP_SETUP,
    STEP_ESTIMATE,
    STEP_WIDE,   // it stands for a division of 64 bits
    STEP_NARROW, // it calls a routine that divides 16 bits
} step;

static bool has_constant(const lw_module *module, const lw_op *op, uint32_t bits)
{
    for (uint32_t i = 0; i < op->source_count; i++) {
        lw_operand source = lw_op_sources(module, op)[i];
        if (source.kind == LW_CONSTANT && module->constants.items[source.id].bits == bits)
            return true;
    }
    return false;
}

// ptxas calls routines with names such as `__cuda_sm20_div_s64` and `__cuda_sm20_rem_u16`.
static step step_of_call(const lw_function *callee)
{
    static const char *const parts[] = {"_div_s", "_div_u", "_rem_s", "_rem_u"};
    for (size_t i = 0; callee->helper && i < LW_COUNT(parts); i++)
        if (strstr(callee->name, parts[i]))
            return strstr(callee->name, "64") ? STEP_WIDE : STEP_NARROW;
    return STEP_NONE;
}

// `reciprocal` says which registers hold a divisor's reciprocal, or a part of its refinement.
static step step_of(const lw_module *module, const lw_insn *insn, const bool *reciprocal)
{
    step found = STEP_NONE;
    for (uint32_t k = 0; k < insn->op_count; k++) {
        const lw_op *op = &module->ops.items[insn->first_op + k];
        const lw_operand *sources = lw_op_sources(module, op);
        uint32_t read = 0;
        for (uint32_t i = 0; i < op->source_count; i++)
            read += sources[i].kind == LW_REGISTER && reciprocal[sources[i].id];
        if (op->opcode == LW_OP_CALL && sources[0].kind == LW_FUNCTION)
            return step_of_call(&module->functions.items[sources[0].id]);
        if (op->opcode == LW_OP_FMUL && has_constant(module, op, WIDE_SCALING))
            return STEP_WIDE;
        if (op->opcode == LW_OP_UMULH && read == 1)
            return STEP_ESTIMATE;
        for (size_t i = 0; i < LW_COUNT(SCALINGS); i++)
            read += op->opcode == SCALINGS[i].opcode && has_constant(module, op, SCALINGS[i].bits);
        found = read ? STEP_SETUP : found;
    }
    return found;
}

// A reciprocal is computed before its uses in the order of the code, even if it was hoisted.
static step *find_steps(lw_arena *arena, const lw_module *module)
{
    step *steps = LW_NEW(arena, step, module->insns.count);
    bool *reciprocal = LW_NEW(arena, bool, module->registers.count);
    for (uint32_t i = 0; i < module->insns.count; i++) {
        const lw_insn *insn = &module->insns.items[i];
        steps[i] = step_of(module, insn, reciprocal);
        for (uint32_t k = 0; k < insn->op_count; k++) {
            const lw_op *op = &module->ops.items[insn->first_op + k];
            for (uint32_t r = 0; r < op->result_count; r++)
                if (lw_op_results(module, op)[r].kind == LW_REGISTER)
                    reciprocal[lw_op_results(module, op)[r].id] = steps[i] == STEP_SETUP;
        }
    }
    return steps;
}

// Whether a value is computed from a counter that a loop adds to, as in a search for factors. No
// reciprocal of that could be prepared.
static bool follows_counter(const lw_ssa *ssa, uint32_t node, int depth)
{
    const lw_node *n = lw_node_at(ssa, node = lw_node_root(ssa, node));
    const uint32_t *sources = lw_sources(ssa, node);
    if (n->opcode == LW_OP_PHI)
        return lw_loop_of(ssa, n->block)->header == n->block &&
               lw_node_at(ssa, lw_node_root(ssa, sources[n->source_count - 1]))->opcode ==
                   LW_OP_IADD;
    bool computes = lw_opcodes[n->opcode].alu || n->opcode == LW_OP_PURE;
    for (uint32_t i = 0; depth && computes && i < LW_MIN(n->source_count, 2); i++)
        if (follows_counter(ssa, sources[i], depth - 1))
            return true;
    return false;
}

static bool is_power_of_two(const lw_ssa *ssa, uint32_t node)
{
    uint64_t bits = 0;
    return lw_node_at(ssa, node = lw_node_root(ssa, node))->opcode == LW_OP_SHL &&
           lw_node_constant(ssa, lw_sources(ssa, node)[0], &bits) && bits == 1;
}

// Whether a value is a counter that doubles from a start which the driver knows, as in a scan.
static bool doubles_from_constant(const lw_facts *facts, uint32_t node)
{
    const lw_ssa *ssa = facts->ssa;
    const lw_node *n = lw_node_at(ssa, node = lw_node_root(ssa, node));
    if (n->opcode != LW_OP_PHI || n->source_count != 2)
        return false;
    const uint32_t *sources = lw_sources(ssa, node);
    uint32_t update = lw_node_at(ssa, lw_node_root(ssa, LW_MAX(sources[0], sources[1])))->opcode;
    return (update == LW_OP_IMUL || update == LW_OP_SHL) &&
           !facts->scenarios[0].lanes.forms[LW_MIN(sources[0], sources[1])].modulus;
}

// A driver knows the group's size, the wave's size and the specialisation constants.
static bool find_in_shader(lw_facts *facts, lw_division *d)
{
    const lw_ssa *ssa = facts->ssa;
    const lw_node *n = lw_node_at(ssa, d->node);
    if (n->opcode != LW_OP_UDIV && n->opcode != LW_OP_UREM && n->opcode != LW_OP_SDIV &&
        n->opcode != LW_OP_SREM && n->opcode != LW_OP_SMOD)
        return false;
    d->divisor = lw_sources(ssa, d->node)[1];
    d->wide = n->width == 64;
    return facts->scenarios[0].lanes.forms[d->divisor].modulus &&
           !is_power_of_two(ssa, d->divisor) && !doubles_from_constant(facts, d->divisor) &&
           !lw_known_after_unrolling(facts, d->divisor);
}

static step step_at(const lw_ssa *ssa, const step *steps, uint32_t node)
{
    return lw_node_at(ssa, node)->insn == LW_NONE ? STEP_NONE : steps[lw_node_at(ssa, node)->insn];
}

static bool find_in_machine_code(lw_facts *facts, const step *steps, lw_division *d)
{
    const lw_ssa *ssa = facts->ssa;
    const lw_node *n = lw_node_at(ssa, d->node);
    const uint32_t *sources = lw_sources(ssa, d->node);
    switch (step_at(ssa, steps, d->node)) {
    case STEP_ESTIMATE:
        if (n->opcode != LW_OP_UMULH)
            return false;
        d->divisor = sources[step_at(ssa, steps, sources[1]) == STEP_SETUP ||
                             lw_node_at(ssa, sources[1])->opcode == LW_OP_CONST];
        return true;
    case STEP_WIDE:
        d->wide = true;
        d->divisor = n->opcode == LW_OP_FMUL ? d->node : LW_NONE;
        return n->opcode != LW_OP_PART;
    case STEP_NARROW:
        return n->opcode == LW_OP_PURE;
    default:
        return false;
    }
}

static bool same_place(const lw_ssa *ssa, uint32_t a, uint32_t b)
{
    lw_location x = lw_node_location(ssa, a), y = lw_node_location(ssa, b);
    return x.file == y.file && x.line == y.line;
}

static void add_setup(lw_arena *arena, lw_facts *facts, lw_division *d, uint32_t node, int depth)
{
    const lw_ssa *ssa = facts->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    if (!depth || !n->source_count || !(lw_opcodes[n->opcode].alu || n->opcode == LW_OP_PURE) ||
        !lw_facts_visit(facts, node))
        return;
    LW_PUSH(arena, d->nodes, node);
    // An integer product that reads the reciprocal also reads the divisor, where the setup starts.
    for (uint32_t i = 0; !lw_is_integer_to_float(n->opcode) && i < n->source_count; i++)
        add_setup(arena, facts, d, lw_sources(ssa, node)[i], depth - 1);
}

// Adds the instructions of the same line and block that follow from the estimate.
static void add_correction(lw_arena *arena, lw_facts *facts, lw_division *d)
{
    const lw_ssa *ssa = facts->ssa;
    uint32_t last = lw_node_at(ssa, d->node)->insn, insns = 0,
             end = lw_block_at(ssa, lw_node_at(ssa, d->node)->block)->end;
    lw_facts_begin_walk(facts);
    lw_facts_visit(facts, d->node);
    for (uint32_t node = d->node + 1; node < end && insns < LONGEST_CORRECTION; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        bool follows = false;
        for (uint32_t i = 0; i < n->source_count; i++)
            follows |= facts->visits[lw_sources(ssa, node)[i]] == facts->walk;
        if (!follows || !lw_opcodes[n->opcode].alu || lw_opcodes[n->opcode].real ||
            (lw_node_location(ssa, node).line && !same_place(ssa, node, d->node)))
            continue;
        lw_facts_visit(facts, node);
        LW_PUSH(arena, d->nodes, node);
        insns += n->insn != last;
        last = n->insn;
    }
}

lw_divisions lw_find_divisions(lw_arena *arena, lw_facts *facts)
{
    const lw_ssa *ssa = facts->ssa;
    const step *steps = lw_is_machine_code(ssa) ? find_steps(arena, ssa->module) : NULL;
    lw_divisions found = {0};
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        uint32_t block = lw_node_at(ssa, node)->block;
        lw_division d = {.node = node, .divisor = LW_NONE};
        if (!(steps ? find_in_machine_code(facts, steps, &d) : find_in_shader(facts, &d)) ||
            !lw_block_runs(facts, block) ||
            (d.divisor != LW_NONE &&
             (lw_verdict_at(facts, d.divisor, block, LW_WAVE) != LW_UNIFORM ||
              follows_counter(ssa, d.divisor, DEEPEST_DIVISOR))))
            continue;
        LW_PUSH(arena, d.nodes, node);
        if (steps && step_at(ssa, steps, node) == STEP_ESTIMATE) {
            add_correction(arena, facts, &d);
            add_setup(arena, facts, &d, d.divisor, DEEPEST_DIVISOR);
        }
        LW_PUSH(arena, found, d);
    }
    return found;
}

static bool calls_wide_division(const lw_ssa *ssa, uint32_t block)
{
    const lw_module *module = ssa->module;
    for (uint32_t node = lw_block_at(ssa, block)->first; node < lw_block_at(ssa, block)->end;
         node++) {
        const lw_op *op = lw_node_op(ssa, node);
        const lw_operand *sources = lw_op_sources(module, op);
        if (op->opcode == LW_OP_CALL && sources[0].kind == LW_FUNCTION)
            return step_of_call(&module->functions.items[sources[0].id]) == STEP_WIDE;
    }
    return false;
}

uint32_t lw_narrow_quotient(const lw_ssa *ssa, uint32_t phi)
{
    const lw_node *n = lw_node_at(ssa, phi);
    for (int side = 0; n->opcode == LW_OP_PHI && n->source_count == 2 && side < 2; side++)
        if (calls_wide_division(ssa, lw_block_at(ssa, n->block)->predecessors.items[side]))
            return lw_sources(ssa, phi)[!side];
    return LW_NONE;
}

bool lw_tests_width_of_division(const lw_ssa *ssa, uint32_t block)
{
    const lw_ids *arms = &lw_block_at(ssa, block)->successors;
    return arms->count == 2 && lw_block_at(ssa, arms->items[0])->predecessors.count == 1 &&
           lw_block_at(ssa, arms->items[1])->predecessors.count == 1 &&
           calls_wide_division(ssa, arms->items[0]) != calls_wide_division(ssa, arms->items[1]);
}

// Adds the products that follow from the reciprocal in its block.
static void add_refinement(lw_arena *arena, lw_facts *facts, lw_division *d)
{
    const lw_ssa *ssa = facts->ssa;
    uint32_t end = lw_block_at(ssa, lw_node_at(ssa, d->node)->block)->end;
    lw_facts_begin_walk(facts);
    lw_facts_visit(facts, d->node);
    for (uint32_t node = d->node + 1; node < end && d->nodes.count <= DOUBLE_STEPS; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        bool follows = false;
        for (uint32_t i = 0; i < n->source_count; i++)
            follows |= facts->visits[lw_sources(ssa, node)[i]] == facts->walk;
        if (follows && lw_facts_visit(facts, node) && n->width == 64 &&
            (n->opcode == LW_OP_FMA || n->opcode == LW_OP_FMUL))
            LW_PUSH(arena, d->nodes, node);
    }
}

// NVIDIA's instruction for the rough reciprocal is a division in the IR.
lw_divisions lw_find_double_divisions(lw_arena *arena, lw_facts *facts)
{
    const lw_ssa *ssa = facts->ssa;
    lw_divisions found = {0};
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (n->opcode != LW_OP_FDIV || n->width != 64 || !lw_block_runs(facts, n->block))
            continue;
        lw_division d = {.node = node, .divisor = lw_sources(ssa, node)[1]};
        if (lw_node_at(ssa, lw_node_root(ssa, d.divisor))->opcode == LW_OP_CONST)
            continue;
        LW_PUSH(arena, d.nodes, node);
        if (lw_is_machine_code(ssa))
            add_refinement(arena, facts, &d);
        LW_PUSH(arena, found, d);
    }
    return found;
}
