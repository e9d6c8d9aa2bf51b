// The counts of one instruction, line or launch.
#ifndef LW_GPU_COUNTS_H
#define LW_GPU_COUNTS_H

#include <stdint.h>

typedef enum lw_counter {
#define LW_COUNTER(name, ...) LW_COUNT_##name,
#include "gpu/counts.def"
    LW_COUNTERS
} lw_counter;

enum lw_counter_flags {
    LW_NOT_COMPARED =
        1 << 0, // `diff` leaves it out: it is neither good nor bad, or it has a metric of its own
    LW_COUNTS_CODE =
        1 << 1, // it counts instructions, so a shader's figure is SPIR-V's and not a GPU's
};

typedef struct lw_counts {
    uint64_t of[LW_COUNTERS + 1]; // the last is for the ideal that constant loads do not have
    uint32_t most_ways;           // of any one branch
    uint32_t made_up; // a bit for each counter that depends on data that lanewise made up
} lw_counts;

static inline void lw_counts_add(lw_counts *sum, const lw_counts *more)
{
    for (int i = 0; i < LW_COUNTERS; i++)
        sum->of[i] += more->of[i];
    sum->most_ways = more->most_ways > sum->most_ways ? more->most_ways : sum->most_ways;
    sum->made_up |= more->made_up;
}

/// One run of an instruction by one warp: its costliest access, or else the one with fewest lanes.
typedef struct lw_example {
    uint64_t active; // 0 if none was seen
    uint64_t block;
    uint32_t warp;
    const char *space;   // of an access, and never freed; otherwise NULL
    uint64_t *addresses; // one for each active lane
    uint32_t bytes, cost, ideal;
} lw_example;

#endif
