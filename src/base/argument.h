// A value that the user gives to a named scalar, as in `--arg width=1024`.
#ifndef LW_BASE_ARGUMENT_H
#define LW_BASE_ARGUMENT_H

#include "base/problem.h"

typedef struct lw_argument {
    const char *name, *text;
    bool whole; // `integer` holds the value too
    int64_t integer;
    double real;
} lw_argument;

typedef struct lw_arguments {
    LW_VEC(lw_argument) list;
    bool *used; // one per argument, set when a shader has the name; NULL if nobody asks
} lw_arguments;

/// Reads NAME=VALUE, where the value is a number, `true` or `false`.
bool lw_argument_parse(lw_arena *arena, const char *text, lw_argument *argument,
                       lw_problem *problem);

/// Looks up `name`, which may be a dotted path of which the argument gives only the end.
/// A fraction given for an integer does not match.
bool lw_argument_bits(const lw_arguments *arguments, const char *name, bool real, uint32_t width,
                      uint64_t *bits);

#endif
