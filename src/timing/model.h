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
/// Runs the start of each of the first blocks, to see how much of their traffic they share. `pilot`
/// gives the length of a typical block.
bool lw_find_sharing(lw_arena *arena, lw_dispatch *dispatch, const lw_block_trace *pilot,
                     lw_sample *sample, lw_problem *problem);

// cache.c
typedef struct lw_cached_line {
    uint64_t tag;         // the line's number plus 1; 0 for an empty way
    double ready;         // the cycle at which its data arrives
    uint32_t last_use;    // the cache's clock at its last access
    uint8_t valid, dirty; // a bit for each sector
} lw_cached_line;

typedef struct lw_line_cache {
    lw_cached_line *lines;
    uint32_t sets;
    uint32_t clock; // counts accesses
} lw_line_cache;

lw_line_cache lw_line_cache_new(lw_arena *arena, double bytes);
/// On a miss, evicts the least recently used line if `allocates` is true, and otherwise returns
/// NULL.
lw_cached_line *lw_line_cache_find(lw_line_cache *cache, uint64_t line, bool allocates);

// memory.c
/// A resource with limited bandwidth, which serves requests one after another.
typedef struct lw_channel {
    double free_at;       // the cycle at which it finishes the requests so far
    double busy;          // cycles for which it has been in use
    double sector_cycles; // the time that it takes for one sector
} lw_channel;

/// One SM's caches, and its share of L2 and DRAM.
typedef struct lw_memory_model {
    const lw_sample *sample;
    lw_line_cache l1, l2;
    lw_line_cache constant_l1, constant_l2; // the first constant cache, and the large one behind it
    lw_channel load_store_pipe, constant_pipe;
    lw_channel port_in, port_out; // the SM's link to L2, for loads and for stores
    lw_channel l2_channel, atomics, dram;
    double dram_cycles;  // the mean latency that a miss in L2 adds
    double written_back; // the fraction of dirty sectors that reach DRAM before the kernel ends
    bool is_single_wave; // all the launch's blocks are resident at once
} lw_memory_model;

/// The warp that makes an access.
typedef struct lw_requester {
    const lw_block_trace *trace;
    uint64_t repeat; // earlier replays of the same trace; each replay gets its own cache lines
    uint32_t warp;   // its slot in the SM
} lw_requester;

/// The cycles at which an access reaches each stage.
typedef struct lw_access_times {
    double start; // it leaves its queue
    double sent;  // it leaves the SM
    double done;  // its result is ready
} lw_access_times;

lw_memory_model lw_memory_model_new(lw_arena *arena, const lw_sample *sample, uint32_t resident);
lw_access_times lw_serve(lw_memory_model *memory, const lw_requester *by, const lw_event *event,
                         double now);
/// The cycle at which an operand in a line of constant memory can be read.
double lw_constant_ready(lw_memory_model *memory, uint32_t line, double now);
/// The cycle at which every request so far has been served.
double lw_memory_idle(const lw_memory_model *memory);

// sm.c
typedef struct lw_replay_size {
    uint32_t blocks;   // blocks to run
    uint32_t resident; // blocks that run at once
    uint32_t warps;    // warps of each block that take part
    uint32_t events;   // the most events that each warp replays
} lw_replay_size;

/// Runs blocks on one SM. The cycles leave out the launch's overhead.
lw_timing lw_run_replay(lw_arena *arena, const lw_sample *sample, lw_replay_size replay);

#endif
