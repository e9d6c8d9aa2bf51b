// What the names in CUDA, HIP and OpenCL source stand for: typedefs, macros and constants.
#ifndef LW_SOURCE_DEFINITIONS_H
#define LW_SOURCE_DEFINITIONS_H

#include "source/spans.h"

typedef LW_VEC(lw_span) lw_spans;

/// Adds what each `typedef`, `using`, `#define` or constant of this name stands for. There can be
/// several, since conditional directives and scopes are not followed.
void lw_find_definitions(lw_arena *arena, const lw_source *source, const char *name,
                         lw_spans *found);

/// The size in bytes of the last `__shared__` array of this name that is declared by `line`. It is
/// 0 unless the source leaves no doubt.
uint32_t lw_shared_array_bytes(const lw_source *source, const char *name, uint32_t line);

#endif
