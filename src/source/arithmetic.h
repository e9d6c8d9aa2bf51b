// Reads the arithmetic of a statement from its tokens: what it divides by, and what makes it
// compute in double precision.
#ifndef LW_SOURCE_ARITHMETIC_H
#define LW_SOURCE_ARITHMETIC_H

#include "source/spans.h"
#include "source/types.h"

/// A `/` or a `%`.
typedef struct lw_divide {
    lw_span whole;   // the operator and the operand after it
    lw_span divisor; // that operand
} lw_divide;

/// The division on a line whose divisor is not a number. It is empty unless there is one, or all
/// that there are have one divisor.
lw_divide lw_find_divide(const lw_source *source, uint32_t line);
/// Whether a line has a `/` at all.
bool lw_line_divides(const lw_source *source, uint32_t line);

/// What brings a double into an expression. This is a scale from the weakest evidence to the
/// strongest.
typedef enum lw_promotion_kind {
    LW_PROMOTION_NONE,
    LW_PROMOTION_CALL,     // a math function, which returns a double if it is given an integer
    LW_PROMOTION_ARGUMENT, // a double literal that is compared, chosen or passed on
    LW_PROMOTION_NAME,     // a variable or a macro
    LW_PROMOTION_LITERAL,  // a double literal beside an arithmetic operator
} lw_promotion_kind;

typedef struct lw_promotion {
    lw_promotion_kind kind;
    lw_span span;
    bool declares; // the statements have the name of a double type, or `auto`
    bool intended; // they cast to double, add to a double, or read an array of doubles
} lw_promotion;

typedef struct lw_promotion_search {
    lw_source_list sources; // where names may be defined
    bool bare_is_double;    // a literal with no suffix is a double, as in C and not in shaders
} lw_promotion_search;

/// What one token shows.
lw_promotion lw_promotion_at(lw_arena *arena, const lw_promotion_search *search,
                             const lw_source *source, uint32_t token);
/// The strongest evidence in the statements that touch a line.
lw_promotion lw_find_promotion(lw_arena *arena, const lw_promotion_search *search,
                               const lw_source *source, uint32_t line);

#endif
