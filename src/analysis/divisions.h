// Finds divisions and remainders by a value that is only known at run time.
#ifndef LW_ANALYSIS_DIVISIONS_H
#define LW_ANALYSIS_DIVISIONS_H

#include "analysis/facts.h"

typedef struct lw_division {
    uint32_t node;    // the operation, or in machine code the product that estimates the quotient
    uint32_t divisor; // a node that is uniform where the divisor is; or LW_NONE
    lw_ids nodes;     // all the operations that it takes, as far as they could be found
    bool wide;        // its operands have 64 bits
} lw_division;

typedef LW_VEC(lw_division) lw_divisions;

/// The divisions whose divisor is the same in all lanes of a wave, and is not a loop's counter.
lw_divisions lw_find_divisions(lw_arena *arena, lw_facts *facts);
/// ptxas divides 64 bits in a routine, but takes a shorter path if both operands fit in 32. For a
/// phi that joins the two, this is the shorter path's value; for any other node it is LW_NONE.
uint32_t lw_narrow_quotient(const lw_ssa *ssa, uint32_t phi);
/// Whether the block ends in the test that chooses between those two paths.
bool lw_tests_width_of_division(const lw_ssa *ssa, uint32_t block);
/// The divisions of doubles by anything but a constant. Those in AMD's code are not found.
lw_divisions lw_find_double_divisions(lw_arena *arena, lw_facts *facts);

#endif
