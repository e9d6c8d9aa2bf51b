// The lanes of one run of each instruction, which a page draws.
#ifndef LW_PROFILE_EXAMPLES_H
#define LW_PROFILE_EXAMPLES_H

#include "exec/exec.h"
#include "result/profile.h"

/// One example for each instruction. Call it before the launch runs, which changes the data.
lw_example *lw_find_examples(lw_arena *arena, lw_dispatch *dispatch);

#endif
