// Why something could not be done, and where.
#ifndef LW_BASE_PROBLEM_H
#define LW_BASE_PROBLEM_H

#include "base/text.h"

#include <lanewise/lanewise.h>

/// Start with `{.arena = arena}`. Functions that take one return false after filling it in.
typedef struct lw_problem {
    lw_arena *arena;
    lw_status status;
    const char *message;
    const char *file; // NULL when the place is the input itself
    uint32_t line, column;
} lw_problem;

/// Keeps the first problem, since later ones usually follow from it.
void lw_problem_set(lw_problem *problem, lw_status status, const char *format, ...) LW_PRINTF(3, 4);

#define LW_FAIL(...) (lw_problem_set(__VA_ARGS__), false)

#endif
