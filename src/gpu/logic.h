// Boolean functions as LOP3's truth tables. A function's table is the result of applying it bitwise
// to the constants 0xf0, 0xcc and 0xaa.
#ifndef LW_GPU_LOGIC_H
#define LW_GPU_LOGIC_H

#include "base/problem.h"

/// The patterns of LOP3's three inputs.
static const uint8_t lw_logic_inputs[3] = {0xf0, 0xcc, 0xaa};

typedef enum lw_term_kind {
    LW_TERM_CONSTANT, // `left` is 0 or 1
    LW_TERM_INPUT,    // `left` is the number of the input
    LW_TERM_NOT,
    LW_TERM_AND,
    LW_TERM_XOR,
    LW_TERM_OR,
} lw_term_kind;

typedef struct lw_term {
    uint8_t kind, left, right;
} lw_term;

/// An expression tree, as a list of terms that refer to earlier terms. The last term is the root.
typedef struct lw_logic {
    lw_term terms[31];
    uint8_t count;
} lw_logic;

/// A short expression for a table.
lw_logic lw_logic_of(uint8_t table);
/// The cofactor: the table that results when one input is always `value`.
uint8_t lw_logic_fix(uint8_t table, uint32_t input, bool value);
/// The table that gives the same results when one input arrives inverted.
uint8_t lw_logic_invert(uint8_t table, uint32_t input);
/// In C's notation: for predicates `!`, `&&` and `||`, and otherwise `~`, `&` and `|`.
void lw_logic_print(lw_text *out, const lw_logic *logic, const char *const names[3],
                    bool predicates);

#endif
