// The stall reasons and functional units, which the cycle model and its reports share.
#ifndef LW_GPU_STALLS_H
#define LW_GPU_STALLS_H

typedef enum lw_stall {
#define LW_STALL(name, ...) LW_STALL_##name,
#include "gpu/stalls.def"
    LW_STALLS
} lw_stall;

typedef enum lw_unit_kind {
#define LW_UNIT(name, ...) LW_UNIT_##name,
#include "gpu/units.def"
    LW_UNITS
} lw_unit_kind;

/// Where warps spent their cycles.
typedef struct lw_stalls {
    double of[LW_STALLS]; // cycles by reason, charged to the instruction that was waiting to issue
    double caused;        // scoreboard cycles that other instructions spent waiting for this one
} lw_stalls;

static inline double lw_stalls_total(const lw_stalls *stalls)
{
    double total = 0;
    for (int i = 0; i < LW_STALLS; i++)
        total += stalls->of[i];
    return total;
}

static inline void lw_stalls_add(lw_stalls *to, const lw_stalls *from, double times)
{
    for (int i = 0; i < LW_STALLS; i++)
        to->of[i] += times * from->of[i];
    to->caused += times * from->caused;
}

#endif
