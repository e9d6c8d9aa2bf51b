// The help for a finding in a Triton kernel, whose author chooses tiles and hints, and not lanes,
// registers or the layout of shared memory.

#include "rules/rule.h"

const char *lw_triton_help(const char *rule)
{
    static const char *const helps[][2] = {
        {"uncoalesced-access",
         "index the tile so that one of its axes has a stride of 1 in memory, "
         "or say which has with `tl.max_contiguous`"},
        {"shared-bank-conflict",
         "Triton chooses the layout of shared memory; only another shape of "
         "tile or another num_warps can change it"},
        {"scratch-memory", "use smaller tiles, or spread them over more threads with a larger "
                           "num_warps"},
        {"serial-load-chain", "load a larger tile at once, or pipeline the loop with "
                              "`tl.range(..., num_stages=3)`"},
        {"low-occupancy", "use smaller tiles, a smaller num_stages, or `maxnreg`"},
        {"atomic-contention",
         "reduce the tile first, as with `tl.sum`, or let each program store a "
         "partial result for a second kernel to combine"},
        {"accidental-fp64", "convert with `.to(tl.float32)` before the arithmetic"},
        {"runtime-division", "make the divisor a `tl.constexpr`"},
        {"divergent-branch",
         "Triton makes this branch for a mask or a reduction; a tile that needs "
         "no mask may avoid it"},
    };
    for (size_t i = 0; i < LW_COUNT(helps); i++)
        if (lw_equal(rule, helps[i][0]))
            return helps[i][1];
    return NULL;
}
