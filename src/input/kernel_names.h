// Kernels' names, as --kernel and --compare give them and as messages list them.
#ifndef LW_INPUT_KERNEL_NAMES_H
#define LW_INPUT_KERNEL_NAMES_H

#include "base/text.h"

/// By its symbol, or its demangled name with or without its namespace, arguments and parameters.
/// With no symbol, as for a shader, only the very name matches.
bool lw_kernel_matches(lw_arena *arena, const char *pattern, const char *name, const char *symbol);
/// The first few, each in backquotes.
const char *lw_list_kernel_names(lw_arena *arena, const lw_strings *names);

#endif
