// The last passes over an SSA view: recovering `&&` and `||`, loop-closed form, dead code
// elimination and value numbering.

#include "analysis/ssa/passes.h"

// Whether a boolean is sure to be `truth` whenever `condition` is `when`.
static bool is_implied(const lw_ssa *ssa, uint32_t value, bool truth, uint32_t condition, bool when)
{
    uint64_t bits = 0;
    if (lw_node_constant(ssa, value, &bits))
        return (bits != 0) == truth;
    condition = lw_node_root(ssa, condition);
    if (lw_node_at(ssa, condition)->opcode == LW_OP_NOT) {
        condition = lw_node_root(ssa, lw_sources(ssa, condition)[0]);
        when = !when;
    }
    return lw_node_root(ssa, value) == condition && when == truth;
}

// `a && b` arrives as a branch and a phi. Once it is an AND, a later branch on it shows that both
// `a` and `b` hold.
static void recover_short_circuit(lw_ssa *ssa, uint32_t node, const uint32_t choice[3])
{
    for (uint32_t side = 1; side <= 2; side++) {
        for (int truth = 0; truth < 2; truth++) {
            if (!is_implied(ssa, choice[side], truth, choice[0], side == 1))
                continue;
            uint32_t first = choice[0];
            if ((side == 1) != truth)
                first = lw_node_emit(ssa, lw_node_at(ssa, first)->block,
                                     lw_node_like(ssa, first, LW_OP_NOT, 1), &choice[0], 1);
            lw_node_become(ssa, node, truth ? LW_OP_OR : LW_OP_AND,
                           (uint32_t[]){first, choice[3 - side]}, 2);
            lw_node_at(ssa, node)->flags |= LW_NODE_SHORT_CIRCUIT;
            return;
        }
    }
}

void lw_recover_short_circuits(lw_builder *builder)
{
    lw_ssa *ssa = builder->ssa;
    for (uint32_t b = 1; b < ssa->blocks.count; b++) {
        uint32_t choice[3];
        LW_EACH_LISTED (ssa, b, id)
            if (lw_node_at(ssa, id)->opcode == LW_OP_PHI && lw_node_at(ssa, id)->width == 1 &&
                lw_node_choice(ssa, id, choice))
                recover_short_circuit(ssa, id, choice);
    }
}

// Returns the node through which block `user` should read `value`. If that has to be a new LEAVE,
// it is appended to block `home`.
static uint32_t close_use(lw_ssa *ssa, uint32_t value, uint32_t user, uint32_t home)
{
    const lw_node *n = lw_node_at(ssa, value);
    const lw_loop *loop = lw_loop_of(ssa, n->block);
    if (n->opcode == LW_OP_CONST || lw_loop_contains(loop, user))
        return value;
    while (!lw_loop_contains(loop, user))
        loop = &ssa->loops.items[loop->parent];
    lw_node leave = lw_node_like(ssa, LW_NONE, LW_OP_LEAVE, n->width);
    leave.bits = loop->depth;
    leave.name = n->name;
    return lw_node_emit(ssa, home, leave, &value, 1);
}

void lw_close_loops(lw_builder *builder)
{
    lw_ssa *ssa = builder->ssa;
    for (uint32_t b = 1; b < ssa->blocks.count && ssa->loops.count > 1; b++) {
        for (uint32_t id = lw_block_take_nodes(ssa, b), next = 0; id != LW_NONE; id = next) {
            next = lw_node_at(ssa, id)->next;
            uint32_t opcode = lw_node_at(ssa, id)->opcode;
            for (uint32_t i = 0; i < lw_node_at(ssa, id)->source_count && opcode != LW_OP_LEAVE;
                 i++) {
                uint32_t value = lw_sources(ssa, id)[i];
                if (lw_node_at(ssa, value)->block == LW_NONE)
                    value = builder->undefined; // an unknown instruction named a pruned value
                uint32_t from =
                    opcode == LW_OP_PHI ? lw_block_at(ssa, b)->predecessors.items[i] : b;
                value = close_use(ssa, value, b, from);
                lw_sources(ssa, id)[i] = value;
            }
            lw_node_append(ssa, b, id);
        }
    }
}

static bool *find_live(lw_arena *scratch, const lw_ssa *ssa)
{
    bool *live = LW_NEW(scratch, bool, ssa->nodes.count);
    lw_ids work = {0};
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        LW_EACH_LISTED (ssa, b, id) {
            const lw_node *n = lw_node_at(ssa, id);
            // Machine code is final, so its loads run even if their results are unused.
            live[id] = lw_opcodes[n->opcode].effect || n->opcode == LW_OP_UNDEF ||
                       (n->opcode == LW_OP_LOAD && lw_is_machine_code(ssa) &&
                        !lw_op_only_computes(ssa->module, lw_node_op(ssa, id)));
            if (live[id])
                LW_PUSH(scratch, work, id);
        }
    }
    while (work.count) {
        uint32_t id = LW_POP(work);
        for (uint32_t i = 0; i < lw_node_at(ssa, id)->source_count; i++) {
            uint32_t source = lw_sources(ssa, id)[i];
            if (!live[source] && lw_node_at(ssa, source)->block != LW_NONE)
                LW_PUSH(scratch, work, source);
            live[source] = true;
        }
    }
    return live;
}

void lw_compact(lw_ssa *ssa)
{
    lw_arena scratch = {0};
    const bool *live = find_live(&scratch, ssa);
    // The new number of each node. A removed node keeps 0, which is the UNDEF.
    uint32_t *position = LW_NEW(&scratch, uint32_t, ssa->nodes.count);
    lw_ids kept = {0};
    for (uint32_t b = 0; b < ssa->blocks.count; b++) {
        uint32_t first = kept.count;
        LW_EACH_LISTED (ssa, b, id) {
            if (!live[id])
                continue;
            position[id] = kept.count;
            LW_PUSH(&scratch, kept, id);
        }
        lw_ssa_block *block = lw_block_at(ssa, b);
        block->first = first;
        block->end = kept.count;
        block->terminator = position[block->terminator];
    }
    lw_node *nodes = LW_NEW(ssa->arena, lw_node, kept.count);
    for (uint32_t i = 0; i < kept.count; i++) {
        nodes[i] = *lw_node_at(ssa, kept.items[i]);
        uint32_t *sources = lw_sources(ssa, kept.items[i]);
        for (uint32_t k = 0; k < nodes[i].source_count; k++)
            sources[k] =
                position[sources[k]] < i || nodes[i].opcode == LW_OP_PHI ? position[sources[k]] : 0;
    }
    ssa->nodes.items = nodes;
    ssa->nodes.count = ssa->nodes.capacity = kept.count;
    lw_arena_free(&scratch);
}

static uint32_t object_of(const lw_ssa *ssa, uint32_t node)
{
    const lw_node *n = lw_node_at(ssa, node);
    const uint32_t *sources = lw_sources(ssa, node);
    switch (n->opcode) {
    case LW_OP_MOV:
    case LW_OP_MARK:
    case LW_OP_LEAVE:
    case LW_OP_DESCRIPTOR:
    case LW_OP_LOAD:
    case LW_OP_STORE:
    case LW_OP_ATOMIC:
    case LW_OP_IMAGE_READ:
    case LW_OP_IMAGE_WRITE:
        // A PICK or a load names the object that it reads, which is not what its result names.
        switch (lw_node_at(ssa, sources[0])->opcode) {
        case LW_OP_OBJECT:
        case LW_OP_MOV:
        case LW_OP_MARK:
        case LW_OP_LEAVE:
        case LW_OP_DESCRIPTOR:
            return lw_node_at(ssa, sources[0])->object;
        default:
            return LW_NONE;
        }
    default:
        return n->object;
    }
}

enum {
    MOST_NUMBERED_SOURCES = 6
};

static uint32_t number_of(lw_map *numbers, const lw_ssa *ssa, uint32_t node)
{
    const lw_node *n = lw_node_at(ssa, node);
    const uint32_t *sources = lw_sources(ssa, node);
    if (n->opcode == LW_OP_MOV || n->opcode == LW_OP_MARK)
        return lw_node_at(ssa, sources[0])->number;
    if ((!lw_node_is_pure(ssa, node) && n->opcode != LW_OP_LEAVE) ||
        n->source_count > MOST_NUMBERED_SOURCES)
        return node;

    uint64_t key[3 + MOST_NUMBERED_SOURCES] = {(uint64_t)n->opcode << 8 | n->width};
    uint32_t size = 3, byte = 0, load = lw_node_load(ssa, node, &byte);
    uint64_t offset = 0;
    if (load != LW_NONE && lw_node_is_pure(ssa, load)) {
        // `id.x` is the same whether it was loaded alone or with `id`.
        const uint32_t *address = lw_sources(ssa, load);
        key[0] = (uint64_t)LW_OP_LOAD << 8 | n->width;
        key[1] = lw_node_at(ssa, address[0])->number;
        key[size++] = lw_node_constant(ssa, address[1], &offset)
                          ? LW_NONE
                          : lw_node_at(ssa, address[1])->number;
        key[2] = offset + byte;
        return lw_map_intern(numbers, key, size * sizeof *key, node);
    }
    if (n->opcode == LW_OP_ELEMENT)
        key[1] = lw_node_op(ssa, node)->array.stride;
    else if (lw_is_ssa_only(n->opcode))
        key[1] = n->bits;
    else if (!lw_opcodes[n->opcode].alu && n->opcode != LW_OP_DESCRIPTOR)
        key[1] = n->op; // only the instruction says which function this is
    for (uint32_t i = 0; i < n->source_count; i++)
        key[size++] = lw_node_at(ssa, sources[i])->number;
    return lw_map_intern(numbers, key, size * sizeof *key, node);
}

void lw_number_values(lw_ssa *ssa)
{
    lw_arena scratch = {0};
    lw_map numbers = {.arena = &scratch};
    uint32_t *roots = LW_NEW(ssa->arena, uint32_t, ssa->nodes.count);
    ssa->roots = roots;
    for (uint32_t id = 0; id < ssa->nodes.count; id++) {
        roots[id] = lw_node_at(ssa, id)->opcode == LW_OP_MOV ? roots[lw_sources(ssa, id)[0]] : id;
        lw_node_at(ssa, id)->object = object_of(ssa, id);
        lw_node_at(ssa, id)->number = number_of(&numbers, ssa, id);
    }
    lw_arena_free(&scratch);
}
