// Reads a SPIR-V module into the IR.
#ifndef LW_ISA_SPIRV_SPIRV_H
#define LW_ISA_SPIRV_SPIRV_H

#include "base/argument.h"
#include "ir/ir.h"

/// A call to a function whose name starts so counts as NonUniformResourceIndex. Slang loses or
/// spreads the real mark, so lanewise defines the intrinsic as such a function.
#define LW_SPIRV_MARK_FUNCTION "lanewise_non_uniform"

/// A verified module, or NULL. `arguments` (which may be NULL) fix specialisation constants.
lw_module *lw_spirv_read(lw_arena *arena, lw_bytes bytes, const lw_arguments *arguments,
                         lw_problem *problem);

#endif
