// What the registers hold while one block of the IR is expanded, so that only the first read and
// the last write of each become a GET and a SET.
//
// After a guarded write a register holds two values, by the truth of the guard. An instruction
// under the same guard reads just its own, which keeps whatever was in the register before out of
// it:
//
//     @P0  IADD R2, ...       R2 is the sum where P0 holds, and left over from something else where
//     not
//     @P0  LDG R3, [R2]       this sees only the sum
//          STG [R4], R3       this needs a select
#ifndef LW_ANALYSIS_SSA_REGISTERS_H
#define LW_ANALYSIS_SSA_REGISTERS_H

#include "analysis/ssa/builder.h"

/// Where nodes go, what they come from, and which lanes they are for.
typedef struct lw_cursor {
    uint32_t block, insn, op, context;
    uint32_t guard; // a node, or LW_NONE
    bool when;      // the guard's value in the lanes that run
} lw_cursor;

typedef struct lw_registers lw_registers;

lw_registers *lw_registers_new(lw_builder *builder);
uint32_t lw_cursor_emit(lw_ssa *ssa, const lw_cursor *at, lw_opcode opcode, uint32_t width,
                        uint64_t bits, const uint32_t *sources, uint32_t count);
uint32_t lw_register_read(lw_registers *registers, const lw_cursor *at, uint32_t id);
void lw_register_write(lw_registers *registers, const lw_cursor *at, uint32_t id, uint32_t value);
/// Stores what was written and forgets the rest, before control goes elsewhere.
void lw_registers_flush(lw_registers *registers, const lw_cursor *at);

/// What a function and those that it calls do to the registers.
typedef struct lw_call_summary {
    bool made;
    bool pure;     // it only computes
    lw_ids inputs; // read before they are written, in the order of addresses
    lw_ids outputs;
} lw_call_summary;

// summary.c
lw_call_summary lw_summarise(lw_arena *arena, const lw_module *module, uint32_t function);

#endif
