// What the editors of traces share.
#ifndef LW_ADVICE_TRACES_H
#define LW_ADVICE_TRACES_H

#include "timing/timing.h"

#define EACH_TRACE(trace, sample)                                                                  \
    for (lw_block_trace * (trace) = (sample)->traces.items;                                        \
         (trace) < (sample)->traces.items + (sample)->traces.count; (trace)++)

/// These give a trace its own copy to change.
void lw_copy_requests(lw_arena *arena, lw_block_trace *trace); // with their lines
void lw_copy_warps(lw_arena *arena, lw_block_trace *trace);

/// The event's request to global memory, or NULL.
lw_request *lw_global_request(const lw_block_trace *trace, const lw_event *event);
uint32_t lw_sectors_of(const lw_block_trace *trace, const lw_request *request);

typedef struct lw_sector_set {
    lw_map ids;              // maps the number of a line to its index in `touched`
    LW_VEC(uint8_t) touched; // a bit for each sector
} lw_sector_set;

/// Adds a request's sectors, and returns how many were new.
uint32_t lw_add_sectors(lw_sector_set *set, const lw_block_trace *trace, const lw_request *request);
bool lw_has_any_sector(const lw_sector_set *set, const lw_block_trace *trace,
                       const lw_request *request);

/// Makes a request touch `count` sectors in a row, in place of its own.
void lw_touch_sectors(lw_arena *arena, lw_block_trace *trace, lw_request *request, uint64_t first,
                      uint32_t count);
/// Replaces each sector of a request by a run of `factor` whole sectors, so that requests which
/// shared data still do.
void lw_widen_request(lw_arena *arena, lw_block_trace *trace, lw_request *request, uint32_t factor);

/// How many times as long a real block is as its trace, which may hold only windows of it.
static inline double lw_real_length_ratio(const lw_sample *sample)
{
    return sample->is_partial ? sample->launch_instructions / sample->traced_instructions : 1;
}

void lw_set_blocks(lw_sample *sample, uint64_t blocks);
/// After an edit that changes a block's length: a real block is `scale` times as long as a trace.
void lw_set_block_length(lw_sample *sample, double scale);

#endif
