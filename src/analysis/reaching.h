// Reaching definitions of a function's registers and scoreboards, found on demand by searching back
// from an instruction. This works on the IR and not on the SSA view, because guards and scoreboards
// name physical registers.
#ifndef LW_ANALYSIS_REACHING_H
#define LW_ANALYSIS_REACHING_H

#include "ir/ir.h"

typedef struct lw_reaching lw_reaching;

lw_reaching *lw_reaching_new(lw_arena *arena, const lw_module *module, const lw_function *function);
/// The instructions whose writes of register `id` reach `insn`. This list, and the next function's,
/// is valid until the next search.
lw_ids lw_last_writers(lw_reaching *reaching, uint32_t insn, uint32_t id);
/// The instructions that may still be outstanding on a scoreboard when `insn` waits for it.
lw_ids lw_awaited(lw_reaching *reaching, uint32_t insn, uint32_t scoreboard);
/// The scoreboards that an instruction waits for, by its control bits or as a DEPBAR.
uint32_t lw_waits_of(const lw_insn *insn);

#endif
