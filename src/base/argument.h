// A value that the user gives to a constant or a kernel's parameter, as in `--arg width=1024`.
#ifndef LW_BASE_ARGUMENT_H
#define LW_BASE_ARGUMENT_H

#include "base/problem.h"

typedef struct lw_argument {
    const char *name;  // NULL for a positional argument
    const char *text;  // the whole argument, as the user wrote it
    const char *value; // the part after `=`
    /// The value is a buffer or a list. The analysis ignores it, but it still takes up a position.
    bool is_buffer;
    bool whole; // the value is an integer, so `integer` holds it as well as `real`
    int64_t integer;
    double real;
} lw_argument;

typedef struct lw_arguments {
    LW_VEC(lw_argument) list;
    bool *used; // for each argument, whether anything has matched it; may be NULL
} lw_arguments;

/// Written before a buffer, this says to take its bytes as they are, with no conversion of type.
#define LW_BYTES_PREFIX "bytes:"

/// Whether a value looks like `auto`, `@file.npy` or `f32[1024]=0`.
bool lw_is_buffer_text(const char *value);
/// Reads [NAME=]VALUE, where the value is a number, `true`, `false`, a list of those or a buffer.
bool lw_argument_parse(lw_arena *arena, const char *text, lw_argument *argument,
                       lw_problem *problem);

/// Finds the value of the constant `name`, as bits of the given width. `name` may be a dotted path,
/// of which the argument need give only the end. A fraction does not match an integer constant.
bool lw_argument_bits(const lw_arguments *arguments, const char *name, bool real, uint32_t width,
                      uint64_t *bits);

/// The last argument whose name is the end of a dotted path, or NULL.
const lw_argument *lw_argument_named(const lw_arguments *arguments, const char *path);
/// The argument at this position among those with no name, or NULL.
const lw_argument *lw_argument_unnamed(const lw_arguments *arguments, uint32_t position);
/// The last argument for a parameter, which is matched by `name` (if that is not NULL) or by
/// `position`. Returns NULL if there is none.
const lw_argument *lw_argument_for(const lw_arguments *arguments, const char *name,
                                   uint32_t position);
/// Converts an argument to bits and marks it as used. Returns false if an integer is wanted and the
/// value is a fraction or is too large.
bool lw_argument_use(const lw_arguments *arguments, const lw_argument *argument, bool real,
                     uint32_t width, uint64_t *bits);

#endif
