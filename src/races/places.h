// Finds the source text of the instructions that a run's findings name.
#ifndef LW_RACES_PLACES_H
#define LW_RACES_PLACES_H

#include "input/unit.h"

/// The instruction's statement, in the user's code.
lw_place lw_place_of_insn(lw_arena *arena, const lw_unit *unit, uint32_t insn);

/// The subscript that an access stands for, if its line shows which, and otherwise its statement.
/// `*memory` is the name of its region, and becomes that of its array if that says more.
lw_place lw_place_of_access(lw_arena *arena, const lw_unit *unit, uint32_t insn, lw_opcode opcode,
                            lw_space space, const char **memory);

/// Adds the inlined calls that lead to the instruction, and applies the waivers there and at the
/// finding's own place.
void lw_add_calls_and_waivers(lw_arena *arena, const lw_unit *unit, uint32_t insn,
                              lw_finding *finding);

#endif
