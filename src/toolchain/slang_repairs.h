// Changes to the copies of an HLSL shader that make Slang accept it, with the meaning that it has
// for DXC. Each one answers an error that Slang has reported, so a shader that Slang accepts as it
// is written is never changed.
#ifndef LW_TOOLCHAIN_SLANG_REPAIRS_H
#define LW_TOOLCHAIN_SLANG_REPAIRS_H

#include "toolchain/compile.h"

/// Stands for Slang's messages when it has crashed without any.
#define LW_SLANG_CRASHED "error[E0]: it crashed"

/// Adds to `request->repairs` what answers the errors in Slang's output. Returns whether anything
/// was added, so that another compile may succeed.
bool lw_repair_for_slang(lw_arena *arena, const lw_compile_request *request, const char *output);

#endif
