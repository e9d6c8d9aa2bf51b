// The lanes of one run of each instruction, which a page draws.
#ifndef LW_PROFILE_EXAMPLES_H
#define LW_PROFILE_EXAMPLES_H

#include "exec/exec.h"
#include "result/profile.h"

/// By instruction. It comes before the launch, whose writes would change the data.
lw_example *lw_find_examples(lw_arena *arena, lw_dispatch *dispatch);

#endif
