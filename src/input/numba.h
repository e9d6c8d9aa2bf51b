// What a Numba kernel's symbol and source say of its parameters.
#ifndef LW_INPUT_NUMBA_H
#define LW_INPUT_NUMBA_H

#include "input/loader.h"

/// Names a cubin's parameters after those of the Python function, if their numbers fit. `line` is
/// near the function's start.
void lw_name_numba_parameters(lw_arena *arena, const lw_signature *signature,
                              const lw_source *source, uint32_t line, lw_parameters *parameters);

#endif
