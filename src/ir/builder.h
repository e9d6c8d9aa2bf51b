// Builds a module. The readers of SPIR-V, SASS and AMD's code use it, and so does the parser of the
// IR's text.
//
// Declarations may be added at any time. Code is added to one function at a time, block by block:
// an instruction goes to the end of a block, and an operation to the last instruction.
#ifndef LW_IR_BUILDER_H
#define LW_IR_BUILDER_H

#include "ir/ir.h"

enum {
    LW_SMALL_CONSTANTS = 65 // the values from 0 to 64, which machine code uses most
};

typedef struct lw_ir_builder {
    lw_module *module;
    lw_function function; // the function being built; it enters the module when it ends
    uint32_t function_id; // LW_NONE between functions

    lw_map constant_ids, file_ids, call_site_ids;
    lw_operand small_constants[2][LW_SMALL_CONSTANTS]; // of 1 bit and of 32 bits, by value
} lw_ir_builder;

/// The module lives in `arena`. The builder lives in `scratch`, which may be freed afterwards.
lw_ir_builder *lw_ir_builder_new(lw_arena *arena, lw_arena *scratch);

// Declarations

/// Equal constants are one operand.
lw_operand lw_build_constant(lw_ir_builder *b, uint64_t bits, uint32_t width);
lw_operand lw_build_specialised(lw_ir_builder *b, lw_scalar default_value);
lw_operand lw_build_register(lw_ir_builder *b, lw_scalar declaration);
lw_operand lw_build_object(lw_ir_builder *b, lw_object object);
/// An object that has no binding and belongs to no function, to pass to lw_build_object.
lw_object lw_unbound_object(const char *name, lw_space space, lw_origin origin, uint32_t flags);
/// The id of the file that was added under `key`, or LW_NONE.
uint32_t lw_find_built_file(const lw_ir_builder *b, lw_bytes key);
/// Adds a file and returns its id. `key` is its path as the input spells it.
uint32_t lw_build_file(lw_ir_builder *b, lw_bytes key, lw_file file);
/// Returns the `inlined_at` of the code that was inlined at `call`. Equal calls share one.
uint32_t lw_build_call_site(lw_ir_builder *b, lw_location call);
void lw_build_entry(lw_ir_builder *b, lw_entry entry);
/// Adds a function with no body, and with `parameters` words as its parameters. Returns its id.
uint32_t lw_declare_function(lw_ir_builder *b, uint32_t parameters);

// Code

/// Starts the body of a declared function.
void lw_build_function_begin(lw_ir_builder *b, uint32_t id);
/// Does nothing between functions.
void lw_build_function_end(lw_ir_builder *b);
/// Parameters come before all other temporaries. `name` may be NULL.
lw_operand lw_build_parameter(lw_ir_builder *b, uint32_t width, const char *name);
lw_operand lw_build_temporary(lw_ir_builder *b, uint32_t width);
/// Adds empty blocks, and returns the first. Pointers to earlier blocks become invalid.
lw_block *lw_build_blocks(lw_ir_builder *b, uint32_t count);
/// Appends to a block, which must be empty or the last to have received an instruction.
void lw_build_insn(lw_ir_builder *b, lw_block *block, lw_insn insn);
/// `op` gives the numbers of results and sources.
void lw_build_op(lw_ir_builder *b, lw_op op, const lw_operand *results, const lw_operand *sources);
/// Appends an operation whose one result is a new temporary. `op` gives the number of sources.
lw_operand lw_build_value(lw_ir_builder *b, lw_op op, uint32_t width, const lw_operand *sources);
/// The same for an opcode with a fixed number of sources, with constants folded and identities such
/// as x + 0 dropped. Sources beyond the opcode's are not read.
lw_operand lw_build_folded(lw_ir_builder *b, lw_opcode opcode, uint32_t width,
                           const lw_operand sources[3]);
void lw_build_move(lw_ir_builder *b, lw_operand to, lw_operand from);
/// A move of a value that is not used again. If the last operation made the value, that operation
/// writes `to` itself.
void lw_build_final_move(lw_ir_builder *b, lw_operand to, lw_operand from);
/// Removes the last instruction's operations, role and gloss, so that it can be lowered again.
void lw_restart_insn(lw_ir_builder *b);
/// Removes all instructions, operations and temporaries of a module that has only this function.
void lw_discard_code(lw_ir_builder *b);

/// 0 for an operand that has no width of its own.
static inline uint32_t lw_built_width(const lw_ir_builder *b, lw_operand operand)
{
    return lw_operand_width(b->module, &b->function, operand);
}

#endif
