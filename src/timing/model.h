// What the parts of the cycle model share.
#ifndef LW_TIMING_MODEL_H
#define LW_TIMING_MODEL_H

#include "timing/timing.h"

enum {
    LW_REGISTER_BANKS = 2,
};

typedef enum lw_issue_flags {
    LW_ISSUE_YIELDS = 1 << 0,   // the scheduler should prefer another warp next
    LW_ISSUE_QUEUED = 1 << 1,   // it waits for its unit in a queue, and a scoreboard counts it
    LW_ISSUE_OFF_CHIP = 1 << 2, // it accesses global, local or texture memory
    LW_ISSUE_BYPASSES_L1 = 1 << 3,
    LW_ISSUE_ASYNC_COPY = 1 << 4,
    LW_ISSUE_COMMITS_COPIES = 1 << 5, // its scoreboard is released when the earlier copies are done
    LW_ISSUE_FENCE = 1 << 6,
    LW_ISSUE_DEVICE_FENCE = 1 << 7, // the fence's scope is wider than the block
    LW_ISSUE_READS_BANKS = 1 << 8,  // it competes for the register banks as it issues
} lw_issue_flags;

/// What an instruction asks of the SM, whatever its operands hold.
typedef struct lw_issue {
    uint8_t unit;                                                // lw_unit_kind
    uint8_t stall, write_scoreboard, read_scoreboard, wait_mask; // as in lw_schedule
    lw_counted_wait counted_wait;
    uint8_t bank_reads[LW_REGISTER_BANKS];            // registers read when it follows another warp
    uint8_t bank_reads_with_reuse[LW_REGISTER_BANKS]; // registers read when it follows its own warp
    uint16_t flags;                                   // lw_issue_flags
    uint16_t interval;      // cycles until its unit can take another instruction
    uint16_t latency;       // cycles until its result is ready
    uint32_t constant_line; // the cache line of its constant operand, from 1; 0 if it has none
} lw_issue;

// issues.c
const lw_issue *lw_describe_issues(lw_arena *arena, const lw_module *module, const lw_card *card);

// sharing.c
/// Runs the start of each of the first blocks, to see how much of their traffic they share.
bool lw_find_sharing(lw_arena *arena, lw_dispatch *dispatch, const lw_block_trace *pilot,
                     lw_sample *sample, lw_problem *problem);

// cache.c
typedef struct lw_cached_line {
    uint64_t tag; // the line's number, from 1
    double ready;
    uint32_t used;
    uint8_t valid, dirty; // sectors
} lw_cached_line;

typedef struct lw_line_cache {
    lw_cached_line *lines;
    uint32_t sets, clock;
} lw_line_cache;

lw_line_cache lw_line_cache_new(lw_arena *arena, double bytes);
/// A line that is not there takes the place of the least recently used, or else is NULL.
lw_cached_line *lw_line_cache_find(lw_line_cache *cache, uint64_t line, bool allocates);

// memory.c
/// Bandwidth that requests take in turn.
typedef struct lw_channel {
    double free, busy; // when it next is, and for how long it has been
    double cost;       // cycles for a sector
} lw_channel;

typedef struct lw_memory {
    const lw_sample *sample;
    lw_line_cache l1, l2, constants, seen_constants;
    lw_channel pipe, constant_pipe, port_in, port_out, l2_channel, atomics, dram;
    double dram_cycles, written_back;
    bool lockstep;
} lw_memory;

/// Whose access it is.
typedef struct lw_accessor {
    const lw_block_trace *trace;
    uint64_t salt; // sets the lines of a block that is replayed twice apart
    uint32_t warp; // its place in the SM
} lw_accessor;

typedef struct lw_service {
    double start, sent, done; // it leaves its queue; it leaves the SM; its result is there
} lw_service;

lw_memory lw_memory_new(lw_arena *arena, const lw_sample *sample, uint32_t resident);
lw_service lw_serve(lw_memory *memory, const lw_accessor *by, const lw_event *event, double now);
/// When an operand in the constant bank can be read.
double lw_constant_ready(lw_memory *memory, uint32_t line, double now);
/// When all that was asked has been done.
double lw_memory_idle(const lw_memory *memory);

// sm.c
typedef struct lw_replay {
    uint32_t blocks, resident;
    uint32_t warps;  // of each block that take part
    uint32_t events; // of each warp
} lw_replay;

/// The cycles are those of the SM alone.
lw_timing lw_run_replay(lw_arena *arena, const lw_sample *sample, lw_replay replay);

#endif
