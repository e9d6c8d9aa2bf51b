// Rewords the advice for a kernel that Numba compiled.
#ifndef LW_ADVICE_NUMBA_H
#define LW_ADVICE_NUMBA_H

#include "result/estimates.h"

void lw_advise_for_numba(lw_arena *arena, lw_advice_list *list);

#endif
