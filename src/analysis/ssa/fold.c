// Folds constants, removes trivial phis and prunes branches that cannot be taken. Code behind
// `if (false)`, or behind a parameter that is constant at this call site, then gives no findings.

#include "analysis/ssa/passes.h"

enum {
    MOST_ROUNDS = 16 // stopping early is safe, since it only leaves something unfolded
};

static void become_copy(lw_ssa *ssa, uint32_t node, uint32_t of)
{
    lw_node_become(ssa, node, LW_OP_MOV, &of, 1);
}

static void become_constant(lw_ssa *ssa, uint32_t node, uint64_t bits)
{
    lw_node_become(ssa, node, LW_OP_CONST, NULL, 0);
    lw_node_at(ssa, node)->bits = lw_truncate(bits, lw_node_at(ssa, node)->width);
}

// Copies with names stay, because they are the steps of a finding's evidence.
static uint32_t skip_copies(const lw_ssa *ssa, uint32_t node)
{
    while (lw_node_at(ssa, node)->opcode == LW_OP_MOV && !lw_node_at(ssa, node)->name)
        node = lw_sources(ssa, node)[0];
    return node;
}

static bool same_value(const lw_ssa *ssa, uint32_t a, uint32_t b)
{
    uint64_t x = 0, y = 0;
    return lw_node_root(ssa, a) == lw_node_root(ssa, b) ||
           (lw_node_constant(ssa, a, &x) && lw_node_constant(ssa, b, &y) && x == y);
}

static bool fold_phi(lw_ssa *ssa, uint32_t node)
{
    uint32_t only = LW_NONE;
    for (uint32_t i = 0; i < lw_node_at(ssa, node)->source_count; i++) {
        uint32_t source = lw_sources(ssa, node)[i];
        if (lw_node_root(ssa, source) == node)
            continue;
        if (only != LW_NONE && !same_value(ssa, only, source))
            return false;
        // If the sources are different copies of one value, only the original dominates the phi.
        only = only == LW_NONE || only == source ? source : lw_node_root(ssa, source);
    }
    if (only == LW_NONE)
        return false;
    lw_node_at(ssa, node)->name = NULL;
    become_copy(ssa, node, only);
    return true;
}

// `x op constant`, where the constant decides the result or leaves x as it is.
static void fold_identity(lw_ssa *ssa, uint32_t node, uint32_t other, uint64_t constant,
                          bool on_right)
{
    const lw_node *n = lw_node_at(ssa, node);
    uint64_t ones = lw_truncate(UINT64_MAX, n->width);
    bool keeps = false, decides = false;
    switch (n->opcode) {
    case LW_OP_IMUL:
        keeps = constant == 1;
        decides = constant == 0;
        break;
    case LW_OP_AND:
        keeps = constant == ones;
        decides = constant == 0;
        break;
    case LW_OP_OR:
        keeps = constant == 0;
        decides = constant == ones;
        break;
    case LW_OP_IADD:
        keeps = constant == 0;
        break;
    case LW_OP_UREM:
    case LW_OP_SREM:
    case LW_OP_SMOD:
        if (on_right && constant == 1)
            become_constant(ssa, node, 0);
        return;
    case LW_OP_UMIN:
        decides = constant == 0;
        break;
    default:
        return;
    }
    if (decides)
        become_constant(ssa, node, constant);
    else if (keeps)
        become_copy(ssa, node, other);
}

// `(c ? 1 : 0) >= 0` and the like, which give one result for both constants that can be chosen.
static void fold_either_way(lw_ssa *ssa, uint32_t node, uint32_t side, uint64_t bits[3])
{
    const lw_node *n = lw_node_at(ssa, node);
    uint32_t choice = lw_node_root(ssa, lw_sources(ssa, node)[side]);
    uint64_t results[2] = {0};
    if (n->width != 1 || lw_node_at(ssa, choice)->opcode != LW_OP_SELECT)
        return;
    for (uint32_t i = 0; i < 2; i++)
        if (!lw_node_constant(ssa, lw_sources(ssa, choice)[i + 1], &bits[side]) ||
            !lw_evaluate(n->opcode, 1, lw_node_at(ssa, choice)->width, bits, &results[i]))
            return;
    if (results[0] == results[1])
        become_constant(ssa, node, results[0]);
}

static void fold_alu(lw_ssa *ssa, uint32_t node)
{
    const lw_node *n = lw_node_at(ssa, node);
    const uint32_t *sources = lw_sources(ssa, node);
    uint64_t bits[3] = {0}, result = 0;
    uint32_t known = 0;
    for (uint32_t i = 0; i < n->source_count; i++)
        known |= (uint32_t)lw_node_constant(ssa, sources[i], &bits[i]) << i;

    if (known + 1 == 1U << n->source_count) {
        if (lw_evaluate(n->opcode, n->width, lw_node_at(ssa, sources[0])->width, bits, &result))
            become_constant(ssa, node, result);
    } else if (n->opcode == LW_OP_SELECT) {
        if (known & 1 || same_value(ssa, sources[1], sources[2]))
            become_copy(ssa, node, sources[bits[0] ? 1 : 2]);
    } else if (n->source_count == 2 && known) {
        fold_identity(ssa, node, sources[known == 1], bits[known == 2], known == 2);
        if (lw_node_at(ssa, node)->source_count == 2)
            fold_either_way(ssa, node, known == 1, bits);
    } else if ((n->opcode == LW_OP_ISUB || n->opcode == LW_OP_XOR) &&
               same_value(ssa, sources[0], sources[1])) {
        become_constant(ssa, node, 0);
    }
}

// A truth value that is made an integer and then tested, as Slang compiles `if (!n)`, is itself.
static void fold_truth_test(lw_ssa *ssa, uint32_t node)
{
    uint32_t choice = lw_sources(ssa, node)[0];
    const uint32_t *parts = lw_sources(ssa, choice);
    uint64_t against = 0, if_true = 0, if_false = 0;
    if (lw_node_at(ssa, choice)->opcode == LW_OP_SELECT &&
        lw_node_constant(ssa, lw_sources(ssa, node)[1], &against) &&
        lw_node_constant(ssa, parts[1], &if_true) && lw_node_constant(ssa, parts[2], &if_false) &&
        if_false == against && if_true != against)
        become_copy(ssa, node, parts[0]);
}

// The power of two that a float operation divides by, or 0.
static uint32_t float_divisor(const lw_ssa *ssa, uint32_t node)
{
    const lw_node *n = lw_node_at(ssa, node);
    uint64_t bits = 0;
    if ((n->opcode != LW_OP_FDIV && n->opcode != LW_OP_FMUL) || n->width != 32 ||
        !lw_node_constant(ssa, lw_sources(ssa, node)[1], &bits) || bits & 0x807fffff)
        return 0;
    int exponent = ((int)(bits >> 23) - 127) * (n->opcode == LW_OP_FDIV ? 1 : -1);
    return exponent > 0 && exponent < 24 ? 1U << exponent : 0;
}

// Shaders often compute a tile's number in floating point, as in `uint(floor(float(id) / 8))` or
// `uint(position / 16)`. This rewrites it as integer division, which can be evaluated across lanes.
// Ids are assumed to be from 0 to 2^24.
static void fold_conversion(lw_builder *builder, uint32_t node)
{
    static const uint64_t ONE_HALF = 0x3f000000;
    lw_ssa *ssa = builder->ssa;
    uint32_t from = lw_node_root(ssa, lw_sources(ssa, node)[0]);
    uint64_t bits = 0;
    if (lw_node_at(ssa, from)->opcode == LW_OP_FLOOR)
        from = lw_node_root(ssa, lw_sources(ssa, from)[0]);
    uint32_t divisor = float_divisor(ssa, from);
    if (!divisor || lw_node_at(ssa, node)->width != 32)
        return;
    uint32_t inner = lw_node_root(ssa, lw_sources(ssa, from)[0]);
    if (lw_node_at(ssa, inner)->opcode == LW_OP_FADD &&
        lw_node_constant(ssa, lw_sources(ssa, inner)[1], &bits) && bits == ONE_HALF)
        inner = lw_node_root(ssa, lw_sources(ssa, inner)[0]);
    uint32_t opcode = lw_node_at(ssa, inner)->opcode, whole = LW_NONE;
    if ((opcode == LW_OP_UTOF || opcode == LW_OP_STOF) &&
        lw_node_at(ssa, lw_sources(ssa, inner)[0])->width == 32) {
        whole = lw_sources(ssa, inner)[0];
    } else if ((opcode == LW_OP_LOAD || opcode == LW_OP_PART) && !bits) {
        // Convert first and divide afterwards. The new conversion is placed after the old division.
        whole = lw_node_add(ssa, lw_node_like(ssa, node, LW_OP_FTOS, 32), &inner, 1);
        lw_node_insert_after(ssa, from, whole);
    }
    if (whole != LW_NONE)
        lw_node_become(ssa, node, LW_OP_SDIV,
                       (uint32_t[]){whole, lw_builder_constant(builder, divisor, 32)}, 2);
}

static void fold_element(lw_builder *builder, uint32_t node)
{
    lw_ssa *ssa = builder->ssa;
    uint32_t base = lw_sources(ssa, node)[0], index = lw_sources(ssa, node)[1];
    uint64_t bits = 0;
    if (!lw_node_constant(ssa, index, &bits))
        return;
    uint64_t bytes = (uint64_t)lw_signed(bits, lw_node_at(ssa, index)->width) *
                     lw_node_op(ssa, node)->array.stride;
    uint32_t distance = lw_builder_constant(builder, bytes, lw_node_at(ssa, node)->width);
    lw_node_become(ssa, node, LW_OP_IADD, (uint32_t[]){base, distance}, 2);
    fold_alu(ssa, node);
}

static void fold_private(lw_ssa *ssa, uint32_t node)
{
    const lw_node *n = lw_node_at(ssa, node);
    const uint32_t *sources = lw_sources(ssa, node);
    uint64_t offset = 0;
    if (n->flags & LW_NODE_SMASHED || !lw_node_constant(ssa, sources[0], &offset))
        return;
    if (n->opcode == LW_OP_PLACE)
        become_copy(ssa, node, sources[offset == n->bits ? 2 : 1]);
    for (uint32_t i = 1; n->opcode == LW_OP_PICK && i < n->source_count; i++)
        if (ssa->keys.items[n->bits + i - 1] == offset)
            become_copy(ssa, node, sources[i]);
}

// Replaces the load of a constant buffer's field with the value that the user gave it, if any.
static void fold_argument(lw_builder *builder, uint32_t node)
{
    lw_ssa *ssa = builder->ssa;
    uint32_t byte = 0, load = lw_node_load(ssa, node, &byte), width = lw_node_at(ssa, node)->width;
    uint64_t offset = 0, bits = 0;
    if (load == LW_NONE || !lw_node_constant(ssa, lw_sources(ssa, load)[1], &offset))
        return;
    const lw_node *handle = lw_node_at(ssa, lw_node_root(ssa, lw_sources(ssa, load)[0]));
    if (handle->opcode != LW_OP_OBJECT ||
        ssa->module->objects.items[handle->object].space != LW_SPACE_CONSTANT)
        return;
    const lw_field *field =
        lw_object_field(&ssa->module->objects.items[handle->object], offset + byte);
    if (field && field->size == lw_width_bytes(width) &&
        lw_argument_bits(builder->arguments, field->name, field->real, width, &bits))
        become_constant(ssa, node, bits);
}

static bool fold_branch(lw_ssa *ssa, uint32_t node)
{
    lw_ssa_block *block = lw_block_at(ssa, lw_node_at(ssa, node)->block);
    uint64_t bits = 0;
    if (!lw_node_constant(ssa, lw_sources(ssa, node)[0], &bits))
        return false;
    uint32_t target =
        block->successors.items[lw_node_at(ssa, node)->opcode == LW_OP_BRANCH && !bits];
    for (uint32_t i = 0; i < block->cases.count; i++)
        if (block->cases.items[i].value == bits)
            target = block->cases.items[i].target;
    block->successors.items[0] = target;
    block->successors.count = 1;
    block->cases.count = 0;
    lw_node_become(ssa, node, LW_OP_JUMP, NULL, 0);
    return true;
}

// Folds what only machine code has. A compiler keeps a slow path for unusual operands, and one for
// a warp that has diverged. Each computes the same as the usual path, so it is pruned.
static void fold_machine(lw_ssa *ssa, uint32_t node)
{
    enum {
        STACK_TOP = 1 << 24 // any address will do
    };
    lw_node *n = lw_node_at(ssa, node);
    const uint32_t *sources = lw_sources(ssa, node);
    if (n->opcode == LW_OP_DIVERGED ||
        (n->width == 1 && lw_node_op(ssa, node)->flags & LW_SLOW_PATH_TEST &&
         n->opcode == lw_node_op(ssa, node)->opcode)) {
        become_constant(ssa, node, 0);
    } else if (n->opcode == LW_OP_LOAD && n->width &&
               lw_node_at(ssa, sources[0])->opcode == LW_OP_OBJECT &&
               ssa->module->objects.items[lw_node_at(ssa, sources[0])->object].origin ==
                   LW_ORIGIN_STACK) {
        become_constant(ssa, node, STACK_TOP);
    }
}

// Returns whether a phi or a branch was removed, after which earlier nodes may fold too.
static bool fold_node(lw_builder *builder, uint32_t node)
{
    lw_ssa *ssa = builder->ssa;
    for (uint32_t i = 0; i < lw_node_at(ssa, node)->source_count; i++)
        lw_sources(ssa, node)[i] = skip_copies(ssa, lw_sources(ssa, node)[i]);

    uint32_t opcode = lw_node_at(ssa, node)->opcode;
    if (opcode == LW_OP_BRANCH || opcode == LW_OP_SWITCH)
        return fold_branch(ssa, node);
    if (lw_is_machine_code(ssa))
        fold_machine(ssa, node);
    opcode = lw_node_at(ssa, node)->opcode;
    bool simplified = opcode == LW_OP_PHI && fold_phi(ssa, node);
    if (opcode == LW_OP_ELEMENT)
        fold_element(builder, node);
    else if ((opcode == LW_OP_FTOU || opcode == LW_OP_FTOS) && !lw_is_machine_code(ssa))
        fold_conversion(builder, node);
    else if (opcode == LW_OP_PICK || opcode == LW_OP_PLACE)
        fold_private(ssa, node);
    else if ((opcode == LW_OP_LOAD || opcode == LW_OP_PART) && builder->arguments &&
             builder->arguments->list.count)
        fold_argument(builder, node);
    else if (opcode == LW_OP_INE && !lw_is_machine_code(ssa))
        fold_truth_test(ssa, node);
    else if (!lw_is_machine_code(ssa))
        lw_fold_bit_field(builder, node);
    if (lw_opcodes[lw_node_at(ssa, node)->opcode].alu)
        fold_alu(ssa, node);
    return simplified;
}

void lw_fold(lw_builder *builder)
{
    lw_ssa *ssa = builder->ssa;
    bool again = true;
    for (int round = 0; again && round < MOST_ROUNDS; round++) {
        bool pruned = false;
        again = false;
        for (uint32_t i = 1; i < ssa->tree.order.count; i++) {
            uint32_t block = ssa->tree.order.items[i],
                     ways = lw_block_at(ssa, block)->successors.count;
            LW_EACH_LISTED (ssa, block, id)
                again |= fold_node(builder, id);
            pruned |= ways != lw_block_at(ssa, block)->successors.count;
        }
        if (pruned)
            lw_refresh_graph(ssa);
    }
}
