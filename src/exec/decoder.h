// The state of the decoder, which turns a module into steps and gives its values slots.
#ifndef LW_EXEC_DECODER_H
#define LW_EXEC_DECODER_H

#include "exec/machine.h"

enum {
    LW_SCALAR_COST = 40 // of a step that goes lane by lane, in vector steps
};

/// Where a temporary of the current function is, and how it is used.
typedef struct lw_live_range {
    lw_value value;
    int32_t displacement; // a constant that the accesses which use it as an address have to add
    uint32_t block, op;   // where it is defined
    uint32_t uses;        // the number of operands that read it
    uint32_t last_use;    // the last operation that reads it
    bool escapes;         // it is used outside its block, so its slots are never reused
    bool only_address;    // every use is as the address of an access
} lw_live_range;

typedef struct lw_slot_info {
    uint32_t references; // temporaries that share the slot, if it can be reused; otherwise 0
    bool constant;
    uint32_t bits; // the constant's value
} lw_slot_info;

/// A sum or a product of registers and constants, from which addresses are made.
typedef struct lw_address_base {
    uint32_t slot;
    uint32_t opcode, sources[2];
    bool is_current; // the slot holds its value
} lw_address_base;

typedef struct lw_decoder {
    lw_arena *arena;
    lw_program *program;
    const lw_dispatch *dispatch;
    const lw_module *module;
    const bool *constant_tables; // indexed by the module's objects
    const bool *relevant;        // indexed by operation; NULL if all values are computed
    uint32_t slot_bytes;
    LW_VEC(lw_slot_info) slots; // one for each slot from LW_FIRST_SLOT on
    lw_map constant_slots;      // from a word to the slot that holds it
    lw_value *registers;        // indexed by the module's registers
    uint32_t copy_scoreboards;  // a bit for each scoreboard that counts groups of copies
    bool too_large;             // the frame or the shared memory has passed its limit

    // The current function
    const lw_function *function;
    lw_live_range *ranges; // indexed by temporary
    lw_ids free_slots;
    LW_VEC(lw_value) scratches; // values that are freed when the current operation ends
    lw_ids aliases;             // temporaries that share the slot of a register or a variable
    uint32_t insn, op;          // the current instruction and operation
    // The instruction writes a uniform register, and so also the lanes that fail its guard.
    bool writes_all_lanes;

    // See common_addresses.c
    LW_VEC(lw_address_base) bases;
    LW_VEC(lw_access_site *) leaders; // the sites that can still take followers

    // The last step, if an addition that follows may be fused with it
    uint32_t fusable_step, fusable_opcode;
    lw_operand fusable_result;

    // What the last STEER said about the next load or barrier
    lw_value pending_predicate; // the predicate that the barrier counts, or that lets the load read
                                // memory
    bool fills;                 // the load gives zeros where the predicate is false
    bool fills_partly;          // as `partly_filled` in lw_access_site
} lw_decoder;

static const lw_value LW_ZERO = {LW_SLOT_ZEROS, LW_SLOT_ZEROS};

/// Whether the run needs none of the current operation's values.
static inline bool lw_skips_values(const lw_decoder *d)
{
    return d->relevant && !d->relevant[d->op];
}

// slots.c
/// Returns the first of `count` consecutive slots, which are never reused.
uint32_t lw_new_slots(lw_decoder *d, uint64_t count);
lw_value lw_new_value(lw_decoder *d, uint32_t width);
lw_value lw_constant_value(lw_decoder *d, uint64_t bits);
bool lw_is_constant(const lw_decoder *d, lw_value value, uint64_t *bits);
/// Finds how long each temporary of `d->function` lives.
void lw_begin_function(lw_decoder *d, const lw_value *parameters);
uint32_t lw_width_of(const lw_decoder *d, lw_operand operand);
lw_value lw_read(lw_decoder *d, lw_operand operand);
/// The slots that a result goes to. If it is a register, calls lw_before_writing first.
lw_value lw_destination(lw_decoder *d, lw_operand result);
/// Whether the slot belongs to a register or to private memory, and so can be overwritten.
bool lw_is_variable(const lw_decoder *d, uint32_t slot);
/// Gives its own copy to each live temporary that shares a slot which is about to be written. A
/// `slot` of 0 stands for all registers and variables.
void lw_before_writing(lw_decoder *d, uint32_t slot);
/// Gives a result a value that exists already, with no step if it can share the slots.
void lw_assign(lw_decoder *d, lw_operand result, lw_value value);
/// A value that lasts until the end of the operation.
lw_value lw_scratch(lw_decoder *d, uint32_t width);
/// Frees the slots of the temporaries that the operation was the last to use.
void lw_end_op(lw_decoder *d, const lw_op *op);
/// The slot that says in which lanes a result is written.
uint32_t lw_mask_for(const lw_decoder *d, lw_operand result);

// layout.c
/// Gives the registers their slots, and every object its region.
void lw_lay_out(lw_decoder *d);
/// The blocks that the entry reaches, in the order that their steps should have.
lw_ids lw_order_blocks(lw_arena *arena, const lw_module *module, const lw_function *function);

// decode.c
/// Returns the new step, which is valid until the next one is emitted.
lw_exec_step *lw_emit(lw_decoder *d, lw_exec_step step);
/// Emits a step that stops the run, because the current instruction is not covered.
void lw_emit_uncovered(lw_decoder *d);
lw_decoded_op *lw_decode_operands(lw_decoder *d, const lw_op *op);

// decode_arithmetic.c
void lw_emit_move(lw_decoder *d, lw_value to, lw_value from, uint32_t mask);
/// An ALU operation, with or without a rounding mode, or an ELEMENT.
void lw_decode_arithmetic(lw_decoder *d, const lw_op *op);
/// If the whole instruction is a 64-bit multiply-add, emits one step for it and returns true.
bool lw_decode_wide_product(lw_decoder *d, const lw_insn *insn);

// decode_shader.c
/// If a shader computes the operation differently from machine code, decodes it and returns true.
bool lw_decode_shader_op(lw_decoder *d, const lw_op *op);

// sync_events.c
uint32_t lw_find_copy_scoreboards(const lw_module *module);
/// Whether the instruction synchronises in a way that its operations do not show.
bool lw_has_insn_events(const lw_decoder *d, const lw_insn *insn);
void lw_emit_insn_events(lw_decoder *d, const lw_insn *insn);
/// Emits the events that come before an operation, and returns the step to use for `handler`.
lw_handler *lw_emit_op_events(lw_decoder *d, const lw_op *op, lw_handler *handler);

// decode_async.c

/// If the operation is one of those in async.h, decodes it and returns true.
bool lw_decode_async(lw_decoder *d, const lw_op *op);
/// The step of a typed product, or of a move of fragments of bytes. NULL if a run cannot have it.
lw_handler *lw_typed_matrix_handler(lw_decoder *d, const lw_op *op);
bool lw_is_asynchronous(const lw_op *op);

// relevance.c
/// By operation: whether the counts can depend on the values that it makes or moves. NULL if any
/// may.
const bool *lw_find_relevant_ops(lw_arena *arena, const lw_module *module);
/// Whether the operation does nothing but give its results.
bool lw_only_computes(const lw_op *op);

// common_addresses.c
/// Call this before a slot is written, or with 0 where any may be, or where other lanes may run.
void lw_forget_addresses(lw_decoder *d, uint32_t slot);
/// The base that an operation computes from `in`, or NULL if it computes none. Unless that is
/// current, the caller emits its step and makes it so.
lw_address_base *lw_find_base(lw_decoder *d, const lw_op *op, const lw_value in[2]);
/// Returns true if an earlier site will count this one too, so that `step` is not to be emitted.
bool lw_follow_leader(lw_decoder *d, lw_access_site *site, lw_exec_step step);

// decode_access.c
void lw_decode_access(lw_decoder *d, const lw_op *op);

#endif
