// The hardware-style counters of one instruction, one source line or one launch.
#ifndef LW_GPU_COUNTS_H
#define LW_GPU_COUNTS_H

#include <stdint.h>

typedef enum lw_counter {
#define LW_COUNTER(name, ...) LW_COUNT_##name,
#include "gpu/counts.def"
    LW_COUNTERS
} lw_counter;

enum lw_counter_flags {
    /// `diff` leaves it out, since it is neither good nor bad, or has a metric of its own.
    LW_NOT_COMPARED = 1 << 0,
    /// It counts instructions, so for a shader it describes SPIR-V and not what a GPU would run.
    LW_COUNTS_CODE = 1 << 1,
};

typedef struct lw_counts {
    /// The extra item receives the ideal of constant loads, which is never reported.
    uint64_t of[LW_COUNTERS + 1];
    uint32_t most_ways; // the most ways that any one branch split a warp
    uint32_t made_up;   // a bit for each counter that depends on data that lanewise made up
} lw_counts;

static inline void lw_counts_add(lw_counts *sum, const lw_counts *more)
{
    for (int i = 0; i < LW_COUNTERS; i++)
        sum->of[i] += more->of[i];
    sum->most_ways = more->most_ways > sum->most_ways ? more->most_ways : sum->most_ways;
    sum->made_up |= more->made_up;
}

/// One execution of an instruction by one warp, to show on a page. It is the costliest access, or
/// for other instructions the execution with the fewest active lanes.
typedef struct lw_example {
    uint64_t active; // a bit for each active lane; 0 if there is no example
    uint64_t block;
    uint32_t warp;
    const char *space;   // an access's address space, as a static string; otherwise NULL
    uint64_t *addresses; // one for each active lane
    uint32_t bytes, cost, ideal;
} lw_example;

#endif
