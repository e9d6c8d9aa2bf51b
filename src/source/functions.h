// Finds the C++ function that a line is in, and the parts of its declaration.
#ifndef LW_SOURCE_FUNCTIONS_H
#define LW_SOURCE_FUNCTIONS_H

#include "source/definitions.h"

typedef struct lw_enclosing_function {
    uint32_t name;    // the token of its name, or LW_NONE for a lambda or a line outside functions
    bool is_template; // it is a template, or is inside one
} lw_enclosing_function;

/// `source` may be NULL.
lw_enclosing_function lw_find_enclosing_function(const lw_source *source, uint32_t line);
/// The `{` that is open at a token, or LW_NONE.
uint32_t lw_open_brace(const lw_source *source, uint32_t token);
/// The nearest of the space-separated `words` that comes before a name in its declaration, or
/// LW_NONE.
uint32_t lw_qualifier_of(const lw_source *source, uint32_t name, const char *words);
/// The parameters or arguments in the brackets that start at `open`.
lw_spans lw_items_in_brackets(lw_arena *arena, const lw_source *source, uint32_t open);

#endif
