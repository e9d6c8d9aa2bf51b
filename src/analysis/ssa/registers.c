#include "analysis/ssa/registers.h"

// The contents of one register in the current block.
typedef struct register_state {
    uint32_t variable; // its SSA variable plus 1, or 0 until one is needed
    uint32_t guard;    // the predicate of its last write, or LW_NONE if both values are the same
    // Its nodes where the guard is false and true. LW_NONE is its value at the start of the block.
    uint32_t values[2];
    uint32_t insn, op, context; // where its last write came from
    bool touched;               // the block has read or written it
    bool written;
} register_state;

struct lw_registers {
    lw_builder *builder;
    register_state *states;
    lw_ids touched;
};

lw_registers *lw_registers_new(lw_builder *builder)
{
    lw_registers *r = LW_NEW(builder->ssa->arena, lw_registers, 1);
    r->builder = builder;
    r->states = LW_NEW(builder->ssa->arena, register_state, builder->ssa->module->registers.count);
    return r;
}

uint32_t lw_cursor_emit(lw_ssa *ssa, const lw_cursor *at, lw_opcode opcode, uint32_t width,
                        uint64_t bits, const uint32_t *sources, uint32_t count)
{
    lw_node node = {.opcode = (uint16_t)opcode,
                    .width = (uint8_t)width,
                    .insn = at->insn,
                    .op = at->op,
                    .context = at->context,
                    .object = LW_NONE,
                    .bits = bits};
    return lw_node_emit(ssa, at->block, node, sources, count);
}

static const lw_scalar *declaration(const lw_registers *r, uint32_t id)
{
    return &r->builder->ssa->module->registers.items[id];
}

static uint32_t variable_of(lw_registers *r, uint32_t id)
{
    lw_ssa *ssa = r->builder->ssa;
    register_state *h = &r->states[id];
    if (h->variable)
        return h->variable - 1;
    // The name of a machine's register says nothing of the value in it.
    uint32_t variable =
        lw_builder_variable(r->builder, lw_is_machine_code(ssa) ? NULL : declaration(r, id)->name);
    h->variable = variable + 1;
    if (declaration(r, id)->uniform) {
        const lw_cursor start = {.insn = LW_NONE, .op = LW_NONE};
        uint32_t value = lw_cursor_emit(ssa, &start, LW_OP_WAVE_PICK, declaration(r, id)->width, 0,
                                        &r->builder->undefined, 1);
        lw_cursor_emit(ssa, &start, LW_OP_SET, 0, variable, &value, 1);
    }
    return variable;
}

static register_state *touch(lw_registers *r, uint32_t id)
{
    register_state *h = &r->states[id];
    if (!h->touched) {
        h->touched = true;
        h->written = false;
        h->guard = h->values[0] = h->values[1] = LW_NONE;
        LW_PUSH(r->builder->ssa->arena, r->touched, id);
    }
    return h;
}

static uint32_t side(lw_registers *r, const lw_cursor *at, uint32_t id, bool when)
{
    register_state *h = &r->states[id];
    if (h->values[when] == LW_NONE)
        h->values[when] = lw_cursor_emit(r->builder->ssa, at, LW_OP_GET, declaration(r, id)->width,
                                         variable_of(r, id), NULL, 0);
    return h->values[when];
}

// The register's value in every lane, which needs a SELECT after a predicated write.
static uint32_t whole(lw_registers *r, const lw_cursor *at, uint32_t id)
{
    register_state *h = touch(r, id);
    uint32_t value = side(r, at, id, true);
    if (h->guard != LW_NONE) {
        lw_cursor writer = {
            .block = at->block, .insn = h->insn, .op = h->op, .context = h->context};
        value = lw_cursor_emit(r->builder->ssa, &writer, LW_OP_SELECT, declaration(r, id)->width, 0,
                               (uint32_t[]){h->guard, value, side(r, at, id, false)}, 3);
    }
    h->guard = LW_NONE;
    return h->values[0] = h->values[1] = value;
}

uint32_t lw_register_read(lw_registers *r, const lw_cursor *at, uint32_t id)
{
    const register_state *h = touch(r, id);
    return h->guard != LW_NONE && h->guard == at->guard ? side(r, at, id, at->when)
                                                        : whole(r, at, id);
}

void lw_register_write(lw_registers *r, const lw_cursor *at, uint32_t id, uint32_t value)
{
    register_state *h = touch(r, id);
    if (at->guard == LW_NONE)
        h->values[!at->when] = value;
    else if (h->guard != LW_NONE && h->guard != at->guard)
        whole(r, at, id);
    h->values[at->when] = value;
    h->guard = at->guard;
    h->written = true;
    h->insn = at->insn;
    h->op = at->op;
    h->context = at->context;
}

void lw_registers_flush(lw_registers *r, const lw_cursor *at)
{
    // Every read comes before any write.
    for (uint32_t i = 0; i < r->touched.count; i++)
        if (r->states[r->touched.items[i]].written)
            whole(r, at, r->touched.items[i]);
    for (uint32_t i = 0; i < r->touched.count; i++) {
        register_state *h = &r->states[r->touched.items[i]];
        if (h->written)
            lw_cursor_emit(r->builder->ssa, at, LW_OP_SET, 0, variable_of(r, r->touched.items[i]),
                           h->values, 1);
        h->touched = false;
    }
    r->touched.count = 0;
}
