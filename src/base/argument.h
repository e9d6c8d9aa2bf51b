// A value that the user gives to a constant or a kernel's parameter, as in `--arg width=1024`.
#ifndef LW_BASE_ARGUMENT_H
#define LW_BASE_ARGUMENT_H

#include "base/problem.h"

typedef struct lw_argument {
    const char *name, *text, *value; // with no name, it is for the next parameter
    bool is_buffer; // or a list: it says nothing to the analysis, but keeps the others in their
                    // places
    bool whole;     // `integer` holds the value too
    int64_t integer;
    double real;
} lw_argument;

typedef struct lw_arguments {
    LW_VEC(lw_argument) list;
    bool *used; // one per argument, set when a shader has the name; NULL if nobody asks
} lw_arguments;

/// Before a buffer, it says that the bytes are meant as they are, whatever their type.
#define LW_BYTES_PREFIX "bytes:"

/// Whether a value looks like `auto`, `@file.npy` or `f32[1024]=0`.
bool lw_is_buffer_text(const char *value);
/// Reads [NAME=]VALUE, where the value is a number, `true`, `false`, a list of those or a buffer.
bool lw_argument_parse(lw_arena *arena, const char *text, lw_argument *argument,
                       lw_problem *problem);

/// Looks up `name`, which may be a dotted path of which the argument gives only the end.
/// A fraction given for an integer does not match.
bool lw_argument_bits(const lw_arguments *arguments, const char *name, bool real, uint32_t width,
                      uint64_t *bits);

/// The last argument whose name is the end of a dotted path, or NULL.
const lw_argument *lw_argument_named(const lw_arguments *arguments, const char *path);
/// The argument at this position among those with no name, or NULL.
const lw_argument *lw_argument_unnamed(const lw_arguments *arguments, uint32_t position);
/// The last argument for a parameter by its name, which may be NULL, or its position; or NULL.
const lw_argument *lw_argument_for(const lw_arguments *arguments, const char *name,
                                   uint32_t position);
/// Marks one of the arguments as used, unless it is a fraction or too large for an integer.
bool lw_argument_use(const lw_arguments *arguments, const lw_argument *argument, bool real,
                     uint32_t width, uint64_t *bits);

#endif
