// Turns an expression of up to four inputs into LOP3 instructions.
#ifndef LW_CALCULATORS_LOP3_H
#define LW_CALCULATORS_LOP3_H

#include "gpu/logic.h"

/// The truth tables of four inputs, which extend LOP3's 0xf0, 0xcc and 0xaa to 16 bits.
static const uint16_t lw_wide_inputs[4] = {0xff00, 0xf0f0, 0xcccc, 0xaaaa};

// lop3_parse.c
typedef struct lw_formula {
    const char *names[4]; // the names of its inputs
    uint32_t count;
    uint16_t table; // its truth table, in terms of lw_wide_inputs
} lw_formula;

/// Parses a C expression with at most four variables. If they are all among a, b, c and d, those
/// are inputs 0 to 3. Otherwise the inputs are numbered in order of appearance.
bool lw_formula_parse(lw_arena *arena, const char *text, lw_formula *formula, lw_problem *problem);

// lop3_search.c
/// One LOP3 instruction. Inputs 0 to 3 are the function's, and 4 and 5 are the results of earlier
/// steps.
typedef struct lw_lop3 {
    uint8_t inputs[3], table;
} lw_lop3;

typedef struct lw_lop3_sequence {
    lw_lop3 steps[3];
    uint32_t count;
} lw_lop3_sequence;

/// A shortest sequence that computes a function of four inputs.
lw_lop3_sequence lw_lop3_search(uint16_t table);

#endif
