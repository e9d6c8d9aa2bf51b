// Rewords the advice for a kernel that Triton compiled.
#ifndef LW_ADVICE_TRITON_H
#define LW_ADVICE_TRITON_H

#include "advice/advice.h"

/// Puts each item in terms of what the kernel's author controls, and removes those that only the
/// compiler could act on. `*together` becomes 0 if it counted one of those.
void lw_advise_for_triton(lw_arena *arena, const lw_advice_inputs *inputs, lw_advice_list *list,
                          double *together);

#endif
