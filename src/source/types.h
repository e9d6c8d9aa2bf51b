// Lays out the types of CUDA source from its tokens. A cubin records only their sizes.
#ifndef LW_SOURCE_TYPES_H
#define LW_SOURCE_TYPES_H

#include "base/element.h"
#include "source/source.h"

typedef LW_VEC(const lw_source *) lw_source_list;

typedef struct lw_type_scalar {
    uint32_t offset;
    lw_element element;
    const char *pointer_type; // its whole type if it is a pointer; otherwise NULL
} lw_type_scalar;

typedef struct lw_type_layout {
    LW_VEC(lw_type_scalar) scalars; // with vectors, arrays and inner structures taken apart
    lw_element_set elements;        // the set of the scalars' types
    uint32_t size, alignment;
    bool structured; // it is a structure, and not a number, a vector or a pointer
} lw_type_layout;

/// Lays out a number, a vector, a pointer, or a plain structure, template or alias that the sources
/// define once. False for anything else, such as a union or an array whose length is a macro.
bool lw_lay_out_type(lw_arena *arena, const lw_source_list *sources, const char *type,
                     lw_type_layout *layout);

/// The type of a `__device__`, `__constant__` or `__managed__` variable, or of its elements if it
/// is an array. NULL unless all its declarations agree.
const char *lw_find_variable_type(lw_arena *arena, const lw_source_list *sources, const char *name);

#endif
