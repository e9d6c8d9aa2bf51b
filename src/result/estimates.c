// The tables of stall reasons and units.

#include "result/estimates.h"

const lw_stall_info lw_stall_infos[LW_STALLS] = {
#define LW_STALL(id, ...) {__VA_ARGS__},
#include "gpu/stalls.def"
};

const lw_unit_info lw_unit_infos[LW_UNITS] = {
#define LW_UNIT(id, ...) {__VA_ARGS__},
#include "gpu/units.def"
};

const char *lw_limit_name(const lw_estimates *e)
{
    return e->at_limit ? lw_unit_infos[e->busiest].limit : "latency";
}
