// Changes to the copies of an HLSL shader that make Slang accept it, with the meaning that it has
// for DXC. Apart from the width of `half`, each one answers an error that Slang has reported, so a
// shader that Slang accepts as it is written is not changed.
#ifndef LW_TOOLCHAIN_SLANG_REPAIRS_H
#define LW_TOOLCHAIN_SLANG_REPAIRS_H

#include "toolchain/compile.h"

/// Stands for Slang's messages when it has crashed without any.
#define LW_SLANG_CRASHED "error[E0]: it crashed"

/// Starts `request->repairs`. Slang's `half` always has 16 bits, but DXC's has 32 unless 16-bit
/// types are enabled.
void lw_widen_half_for_slang(lw_arena *arena, const lw_compile_request *request);
/// Adds to `request->repairs` what answers the errors in Slang's output. Returns whether anything
/// was added, so that another compile may succeed.
bool lw_repair_for_slang(lw_arena *arena, const lw_compile_request *request, const char *output);

#endif
