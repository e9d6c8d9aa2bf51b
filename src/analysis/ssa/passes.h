// The passes that build an SSA view. Those that return a bool return false on failure, with the
// builder's problem set, unless their comment says otherwise.
#ifndef LW_ANALYSIS_SSA_PASSES_H
#define LW_ANALYSIS_SSA_PASSES_H

#include "analysis/ssa/builder.h"

/// Copies the entry point's operations into the view, inlining every call.
bool lw_expand(lw_builder *builder);
/// Replaces GET and SET with values and phis.
bool lw_promote(lw_builder *builder);
/// Replaces each ADDRESS with a sum, which has only 32 bits unless the high word tells lanes apart.
void lw_lower_wide_addresses(lw_builder *builder);
/// Folds constants, and removes trivial phis and branches that cannot be taken.
void lw_fold(lw_builder *builder);
/// If the node unpacks a field from a word, makes it read only the part that was packed there.
void lw_fold_bit_field(lw_builder *builder, uint32_t node);
/// Replaces loads and stores of private variables with GET and SET.
bool lw_split_private(lw_builder *builder);
/// Turns the branches that nothing live depends on into jumps, and returns whether there were any.
/// The loops must have been found, and must then be found again.
bool lw_remove_dead_branches(lw_ssa *ssa);
/// Removes the loops that end at their first test, and returns whether there were any. The loops
/// must have been found, and must then be found again.
bool lw_remove_empty_loops(lw_builder *builder);
/// Finds the loops and renumbers the reachable blocks.
bool lw_find_loops(lw_builder *builder);
/// Turns the phis that `&&` and `||` leave into AND and OR nodes.
void lw_recover_short_circuits(lw_builder *builder);
/// Puts the view in loop-closed form: a value that is used outside its loop passes through a LEAVE.
void lw_close_loops(lw_builder *builder);
/// Drops dead nodes and numbers the rest in order.
void lw_compact(lw_ssa *ssa);
/// Global value numbering. It also sets each node's `object` and root.
void lw_number_values(lw_ssa *ssa);

#endif
