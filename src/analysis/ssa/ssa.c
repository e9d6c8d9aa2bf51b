// Questions about the nodes of an SSA view.

#include "analysis/ssa/ssa.h"

const lw_op *lw_node_op(const lw_ssa *ssa, uint32_t node)
{
    static const lw_op none;
    uint32_t op = lw_node_at(ssa, node)->op;
    return op == LW_NONE ? &none : &ssa->module->ops.items[op];
}

uint32_t lw_node_root(const lw_ssa *ssa, uint32_t node)
{
    if (ssa->roots)
        return ssa->roots[node];
    while (lw_node_at(ssa, node)->opcode == LW_OP_MOV)
        node = lw_sources(ssa, node)[0];
    return node;
}

bool lw_node_constant(const lw_ssa *ssa, uint32_t node, uint64_t *bits)
{
    const lw_node *n = lw_node_at(ssa, node);
    if (n->opcode == LW_OP_CONST)
        *bits = n->bits;
    return n->opcode == LW_OP_CONST;
}

lw_space lw_node_space(const lw_ssa *ssa, uint32_t node)
{
    uint32_t object = lw_node_at(ssa, node)->object;
    if (object != LW_NONE && ssa->module->objects.items[object].space != LW_SPACE_DESCRIPTOR)
        return ssa->module->objects.items[object].space;
    return lw_node_op(ssa, node)->space;
}

uint32_t lw_node_load(const lw_ssa *ssa, uint32_t node, uint32_t *byte)
{
    const lw_node *n = lw_node_at(ssa, node);
    *byte = n->opcode == LW_OP_PART ? (uint32_t)n->bits * lw_width_bytes(n->width) : 0;
    uint32_t load = n->opcode == LW_OP_PART ? lw_sources(ssa, node)[0] : node;
    return n->width && lw_node_at(ssa, load)->opcode == LW_OP_LOAD ? load : LW_NONE;
}

lw_origin lw_node_origin(const lw_ssa *ssa, uint32_t node, uint32_t *component)
{
    uint32_t byte = 0, load = lw_node_load(ssa, node, &byte);
    if (load == LW_NONE || lw_node_at(ssa, load)->object == LW_NONE)
        return LW_ORIGIN_NONE;
    const lw_object *object = &ssa->module->objects.items[lw_node_at(ssa, load)->object];
    if (object->origin == LW_ORIGIN_NONE)
        return LW_ORIGIN_NONE;
    uint64_t offset = 0;
    if (!lw_node_constant(ssa, lw_sources(ssa, load)[1], &offset)) {
        *component = LW_NONE;
        return object->origin;
    }
    *component = (uint32_t)(offset + byte) / lw_width_bytes(lw_node_at(ssa, node)->width);
    const lw_field *field = lw_object_field(object, offset + byte);
    return field && field->origin ? field->origin : object->origin;
}

bool lw_node_is_spill(const lw_ssa *ssa, uint32_t node)
{
    return lw_node_at(ssa, node)->opcode == LW_OP_EFFECT &&
           lw_node_at(ssa, node)->object != LW_NONE;
}

bool lw_node_is_pure(const lw_ssa *ssa, uint32_t node)
{
    const lw_node *n = lw_node_at(ssa, node);
    switch (n->opcode) {
    case LW_OP_LOAD:
        return n->object != LW_NONE && ssa->module->objects.items[n->object].flags & LW_READ_ONLY;
    case LW_OP_IMAGE_READ:
        return !(lw_node_op(ssa, node)->flags & (LW_WRITABLE | LW_IMPLICIT_LOD));
    case LW_OP_PURE:
    case LW_OP_ELEMENT:
    case LW_OP_DESCRIPTOR:
    case LW_OP_QUERY:
    case LW_OP_CONST:
    case LW_OP_OBJECT:
    case LW_OP_SPEC:
    case LW_OP_PART:
    case LW_OP_PICK:
    case LW_OP_PLACE:
        return true;
    default:
        return lw_opcodes[n->opcode].alu;
    }
}

uint32_t lw_block_condition(const lw_ssa *ssa, uint32_t block)
{
    const lw_ssa_block *b = lw_block_at(ssa, block);
    return b->successors.count > 1 ? lw_sources(ssa, b->terminator)[0] : LW_NONE;
}

uint32_t lw_block_target(const lw_ssa *ssa, uint32_t block, uint64_t bits)
{
    const lw_ssa_block *b = lw_block_at(ssa, block);
    bits = lw_truncate(bits, lw_node_at(ssa, lw_block_condition(ssa, block))->width);
    for (uint32_t low = 0, end = b->cases.count; low < end;) {
        uint32_t middle = low + (end - low) / 2;
        if (b->cases.items[middle].value == bits)
            return b->cases.items[middle].target;
        if (b->cases.items[middle].value < bits)
            low = middle + 1;
        else
            end = middle;
    }
    return b->successors.items[lw_node_at(ssa, b->terminator)->opcode == LW_OP_BRANCH && !bits];
}

// Which successor of `fork` every path to the edge from `from` to `join` takes, or LW_NONE.
static uint32_t side_of(const lw_ssa *ssa, uint32_t fork, uint32_t from, uint32_t join)
{
    for (uint32_t side = 0; side < 2; side++) {
        uint32_t arm = lw_block_at(ssa, fork)->successors.items[side];
        if (from == fork ? arm == join
                         : lw_block_at(ssa, arm)->predecessors.count == 1 &&
                               lw_dominates(&ssa->tree, arm, from))
            return side;
    }
    return LW_NONE;
}

bool lw_node_choice(const lw_ssa *ssa, uint32_t node, uint32_t parts[3])
{
    const lw_node *n = lw_node_at(ssa, node);
    const uint32_t *sources = lw_sources(ssa, node);
    if (n->opcode == LW_OP_SELECT) {
        for (int i = 0; i < 3; i++)
            parts[i] = sources[i];
        return true;
    }
    if (n->opcode != LW_OP_PHI || n->source_count != 2)
        return false;
    const lw_ssa_block *join = lw_block_at(ssa, n->block);
    uint32_t fork = ssa->tree.parent[n->block], sides[2];
    if (lw_node_at(ssa, lw_block_at(ssa, fork)->terminator)->opcode != LW_OP_BRANCH ||
        lw_block_at(ssa, fork)->loop != join->loop)
        return false;
    for (uint32_t i = 0; i < 2; i++) {
        sides[i] = side_of(ssa, fork, join->predecessors.items[i], n->block);
        if (sides[i] == LW_NONE || join->predecessors.items[i] >= n->block)
            return false;
        parts[1 + sides[i]] = sources[i];
    }
    parts[0] = lw_block_condition(ssa, fork);
    return sides[0] != sides[1];
}

lw_location lw_node_location(const lw_ssa *ssa, uint32_t node)
{
    uint32_t insn = lw_node_at(ssa, node)->insn, context = lw_node_at(ssa, node)->context;
    lw_location found = {0};
    while (insn != LW_NONE) {
        lw_location at =
            lw_user_code_location(ssa->module, ssa->module->insns.items[insn].location);
        if (at.line && !ssa->module->files.items[at.file].system)
            return at;
        found = found.line ? found : at;
        insn = ssa->contexts.items[context].call;
        context = ssa->contexts.items[context].parent;
    }
    return found.line ? found : (lw_location){0};
}
