// Tracks the value in each register while one block of the IR is expanded, so that only the first
// read and the last write of a register become a GET and a SET.
//
// After a predicated write, a register has one value where the guard is true and another where it
// is false. An instruction under the same guard reads only the first, so it does not come to depend
// on what the register held before:
//
//     @P0  IADD R2, ...       R2 is the sum where P0 is true, and a stale value elsewhere
//     @P0  LDG R3, [R2]       this sees only the sum
//          STG [R4], R3       this needs a select
#ifndef LW_ANALYSIS_SSA_REGISTERS_H
#define LW_ANALYSIS_SSA_REGISTERS_H

#include "analysis/ssa/builder.h"

/// The insertion point for new nodes.
typedef struct lw_cursor {
    uint32_t block;             // the block that they are appended to
    uint32_t insn, op, context; // the instruction, operation and inlined call that they come from
    uint32_t guard;             // the node of the instruction's predicate, or LW_NONE
    bool when;                  // the guard's value in the lanes that run
} lw_cursor;

typedef struct lw_registers lw_registers;

lw_registers *lw_registers_new(lw_builder *builder);
uint32_t lw_cursor_emit(lw_ssa *ssa, const lw_cursor *at, lw_opcode opcode, uint32_t width,
                        uint64_t bits, const uint32_t *sources, uint32_t count);
uint32_t lw_register_read(lw_registers *registers, const lw_cursor *at, uint32_t id);
void lw_register_write(lw_registers *registers, const lw_cursor *at, uint32_t id, uint32_t value);
/// Emits a SET for each register that was written, and forgets all values. Call it before a branch
/// or a call.
void lw_registers_flush(lw_registers *registers, const lw_cursor *at);

/// The registers that a function and its callees read and write. It stands in for a call that is
/// not inlined.
typedef struct lw_call_summary {
    bool made;      // the summary has been computed
    bool pure;      // the function has no side effects, and reads no memory that can change
    lw_ids inputs;  // the registers that it reads before writing them, taking its code in order
    lw_ids outputs; // the registers that it writes
} lw_call_summary;

// summary.c
lw_call_summary lw_summarise(lw_arena *arena, const lw_module *module, uint32_t function);

#endif
