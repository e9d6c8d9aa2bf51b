// What the files that turn a module into steps share.
#ifndef LW_EXEC_DECODER_H
#define LW_EXEC_DECODER_H

#include "exec/machine.h"

/// What is known of a temporary of the function at hand.
typedef struct lw_life {
    lw_value value;
    int32_t displacement; // to be added by the access that it is the address of
    uint32_t block, op;   // that define it
    uint32_t uses, last_use;
    bool escapes;      // its block
    bool only_address; // its uses are all as the offset of an access
} lw_life;

typedef struct lw_slot_info {
    uint32_t holders; // the temporaries that share a slot which can be reused; otherwise 0
    bool constant;
    uint32_t bits;
} lw_slot_info;

/// A place that is to point at a block, once every block has its steps.
typedef struct lw_link {
    uint32_t step;
    const lw_exec_step **place; // or NULL for the step's own target
    uint32_t function, block;
} lw_link;

typedef struct lw_decoder {
    lw_arena *arena;
    lw_program *program;
    const lw_dispatch *dispatch;
    const lw_module *module;
    uint32_t slot_bytes;
    LW_VEC(lw_slot_info) slots;
    lw_map constant_slots;
    lw_value *registers;
    bool too_large;

    const lw_function *function;
    lw_life *lives;
    lw_ids free_slots;
    LW_VEC(lw_value) scratches;
    lw_ids aliases; // the temporaries that are in a register's or a variable's slot
    uint32_t insn, op;
    bool everywhere; // the instruction writes a uniform register, in the lanes that fail its guard
                     // too

    // The last step, if a later operation may take it over
    uint32_t fusable_step, fusable_opcode;
    lw_operand fusable_result;
    // From a STEER, for the next load or barrier
    lw_value steered;
    bool fills, fills_partly;
} lw_decoder;

static const lw_value LW_ZERO = {LW_SLOT_ZEROS, LW_SLOT_ZEROS};

// slots.c
/// Slots that are never reused.
uint32_t lw_new_slots(lw_decoder *d, uint64_t count);
lw_value lw_new_value(lw_decoder *d, uint32_t width);
lw_value lw_constant_value(lw_decoder *d, uint64_t bits);
bool lw_is_constant(const lw_decoder *d, lw_value value, uint64_t *bits);
/// Finds how long each temporary of `d->function` lives.
void lw_begin_function(lw_decoder *d, const lw_value *parameters);
uint32_t lw_width_of(const lw_decoder *d, lw_operand operand);
lw_value lw_read(lw_decoder *d, lw_operand operand);
/// Where a result goes. Any temporary that shares a register's slot gets a copy first.
lw_value lw_destination(lw_decoder *d, lw_operand result);
/// The same for a variable's slot, or with 0, for every one.
void lw_before_writing(lw_decoder *d, uint32_t slot);
/// Gives a result a value that exists already, with no step if it can share the slots.
void lw_assign(lw_decoder *d, lw_operand result, lw_value value);
/// A slot that lasts until the end of the operation.
lw_value lw_scratch(lw_decoder *d, uint32_t width);
/// Frees the slots of the temporaries that the operation was the last to use.
void lw_end_op(lw_decoder *d, const lw_op *op);
/// The slot of the lanes in which a result is written.
uint32_t lw_mask_for(const lw_decoder *d, lw_operand result);

// layout.c
/// Gives the registers their slots, and every object its region.
void lw_lay_out(lw_decoder *d);
/// The blocks that the entry reaches, in the order that their steps should have.
lw_ids lw_order_blocks(lw_arena *arena, const lw_module *module, const lw_function *function);

// decode.c
/// Returns the new step, which is valid until the next.
lw_exec_step *lw_emit(lw_decoder *d, lw_exec_step step);
/// A step that stops the run, since the instruction is not covered.
void lw_emit_uncovered(lw_decoder *d);
lw_task *lw_make_task(lw_decoder *d, const lw_op *op);

// decode_arithmetic.c
void lw_emit_move(lw_decoder *d, lw_value to, lw_value from, uint32_t mask);
/// An ALU operation, with or without a rounding mode, or an ELEMENT.
void lw_decode_arithmetic(lw_decoder *d, const lw_op *op);
/// Returns whether the whole instruction is a product of 64 bits, which is then one step.
bool lw_decode_wide_product(lw_decoder *d, const lw_insn *insn);

// decode_shader.c
/// Returns whether the operation is one that a shader computes in its own way.
bool lw_decode_shader_op(lw_decoder *d, const lw_op *op);

// decode_access.c
void lw_decode_access(lw_decoder *d, const lw_op *op);

#endif
