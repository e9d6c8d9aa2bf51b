// What the parts of the cycle model share.
#ifndef LW_TIMING_MODEL_H
#define LW_TIMING_MODEL_H

#include "timing/timing.h"

enum {
    LW_REGISTER_BANKS = 2,
    LW_LINE_INSTRUCTIONS = 8, // in a line of the instruction cache
    LW_MERGING_LINES = 64,
    LW_REPEAT_SHIFT =
        44, // the bits of a line's number from here up tell the replays of a trace apart
    LW_PRODUCT_SCOREBOARD = LW_SCOREBOARDS, // one more, which counts the groups of `wgmma`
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
    LW_ISSUE_ADDS_FLOATS = 1 << 9,  // it is an atomic sum of floating-point numbers
    LW_ISSUE_WRITES = 1 << 10,      // it is a store, an atomic or a bulk reduction
    LW_ISSUE_STARTS_LINE = 1 << 11, // it is the first in its line of the instruction cache
    LW_ISSUE_BARRIER = 1 << 12,
    LW_ISSUE_COMMITS_PRODUCTS = 1 << 13,
    LW_ISSUE_COMMITS_STORES = 1 << 14, // its scoreboards are released when the bulk stores are done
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
    uint32_t code_line;     // its line of the instruction cache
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

/// Counts `cycles` for an instruction. The Boyer-Moore majority vote finds the main cause, if one
/// has most of the cycles.
static inline void lw_vote_for_cause(lw_wait_cause *cause, uint32_t insn, double cycles)
{
    cause->lead += cause->insn == insn ? cycles : -cycles;
    if (cause->lead <= 0)
        *cause = (lw_wait_cause){insn, 1 - cause->lead};
}

// fetch.c
typedef struct lw_fetched_line {
    double ready;   // the cycle at which it arrives
    uint64_t order; // the value of `fetches` after it was last fetched; 0 if it never was
} lw_fetched_line;

typedef struct lw_instruction_cache {
    lw_fetched_line *lines; // indexed by lw_issue.code_line
    uint32_t line_count, capacity;
    uint64_t fetches;
    double miss_cycles;
} lw_instruction_cache;

lw_instruction_cache lw_instruction_cache_new(lw_arena *arena, const lw_sample *sample);
/// The cycle at which an instruction in a line can issue.
double lw_fetch_code(lw_instruction_cache *cache, uint32_t line, double now);

// l2.c
/// A resource with limited bandwidth, which serves requests one after another.
typedef struct lw_channel {
    double free_at;     // the cycle at which it finishes the requests so far
    double busy;        // cycles for which it has been in use
    double item_cycles; // the time that it takes for one sector, flit or other item
    lw_wait_cause user; // the instruction that keeps it busiest
} lw_channel;

/// Reserves a channel for some items of an instruction, and returns when they start. If it has been
/// idle, it may use up to `credit` cycles of that time.
static inline double lw_reserve(lw_channel *channel, uint32_t insn, double now, double items,
                                double credit)
{
    double start = LW_MAX(channel->free_at, now - credit), cycles = items * channel->item_cycles;
    channel->free_at = start + cycles;
    channel->busy += cycles;
    lw_vote_for_cause(&channel->user, insn, cycles);
    return LW_MAX(start, now);
}

typedef enum lw_l2_channel {
    LW_SM_REQUESTS,    // the SM's port to the crossbar, in flits
    LW_SM_REPLIES,     // its port from the crossbar, in sectors
    LW_SLICE_REQUESTS, // its share of the slices' ports from the crossbar, in flits
    LW_SLICE_DATA,     // its share of their data banks, in sectors
    LW_HOTTEST_SLICE,  // its share of the slice that gets the most atomics, in cycles
    LW_DRAM,           // its share of DRAM, in sectors
    LW_L2_CHANNELS
} lw_l2_channel;

/// One SM's link to L2, and its share of L2 and DRAM.
typedef struct lw_l2_model {
    const lw_sample *sample;
    lw_line_cache cache;
    lw_channel channels[LW_L2_CHANNELS];
    lw_traffic *traffic; // indexed by lw_level
    double dram_cycles;  // the mean latency that a miss adds
    double written_back; // the fraction of dirty sectors that reach DRAM before the kernel ends
    double credit;       // cycles for which the SM can save up its share of a common channel
    double local_room;   // bytes of local memory that can yet be dirtied before any is written back
    bool is_single_wave; // all the launch's blocks are resident at once
} lw_l2_model;

/// What an SM asks of one line of L2.
typedef struct lw_l2_request {
    uint32_t insn;
    uint64_t line;
    uint32_t sectors, partial; // as in lw_line_touch
    bool is_local;             // it is in a warp's own memory
} lw_l2_request;

/// The set bits among a line's four. A baseline x86 has no instruction to count them.
static inline uint32_t lw_sector_count(uint32_t sectors)
{
    static const uint8_t counts[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    return counts[sectors & LW_ALL_SECTORS];
}

/// The flits of one turn of an atomic at a line: one for the operation, then one for each sector.
/// The operands of a lone sector travel with the operation.
static inline uint32_t lw_atomic_flits(uint32_t sectors)
{
    uint32_t count = lw_sector_count(sectors);
    return count + (count > 1);
}

lw_l2_model lw_l2_model_new(lw_arena *arena, const lw_sample *sample, uint32_t resident,
                            lw_traffic *traffic);
/// Returns the cycle at which the data is back in the SM.
double lw_l2_load(lw_l2_model *l2, const lw_l2_request *request, double now);
/// Returns the cycle at which the data has left the SM.
double lw_l2_store(lw_l2_model *l2, const lw_l2_request *request, double now);
/// Reads the rest of the sectors that a store left partial, if L2 has to.
void lw_l2_complete_sectors(lw_l2_model *l2, const lw_l2_request *request, double now);
/// Returns the cycle at which the result is back, and sets that at which the operands have left.
double lw_l2_atomic(lw_l2_model *l2, const lw_l2_request *request, double now, double *sent);
/// The cycle until which L1 is stopped because too much of the SM's traffic is queued, and the
/// instruction whose traffic that mostly is.
double lw_l2_accepts_at(const lw_l2_model *l2, uint32_t *blocker);
/// The cycle at which every request so far has been served.
double lw_l2_idle(const lw_l2_model *l2);

// memory.c
/// A line that was just stored to, which later stores can join on its way to L2.
typedef struct lw_merging_line {
    lw_l2_request request;
    double until; // the last cycle at which a store can join
} lw_merging_line;

/// One SM's caches, and what lies behind them.
typedef struct lw_memory_model {
    const lw_sample *sample;
    lw_line_cache l1;
    lw_line_cache constant_l1, constant_l2; // the first constant cache, and the large one behind it
    lw_cached_line *last_constants;         // the line of `constant_l2` that was used last, or NULL
    lw_channel load_store_pipe, constant_pipe, barrier_unit;
    lw_merging_line merging[LW_MERGING_LINES]; // a ring
    uint32_t oldest_merging;
    lw_l2_model l2;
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
    uint32_t
        cause; // the instruction that is to blame for those times: itself, or one that held it up
} lw_access_times;

lw_memory_model lw_memory_model_new(lw_arena *arena, const lw_sample *sample, uint32_t resident,
                                    lw_traffic *traffic);
lw_access_times lw_serve(lw_memory_model *memory, const lw_requester *by, const lw_event *event,
                         double now);
/// The cycle at which an operand in a line of constant memory can be read.
double lw_constant_ready(lw_memory_model *memory, uint32_t line, double now);

// engines.c

typedef struct lw_engines {
    lw_channel copies; // in copies, each of which it takes some cycles to start
    lw_channel tensor_cores[LW_SCHEDULERS]; // in cycles
} lw_engines;

lw_engines lw_engines_new(const lw_card *card);
/// Starts the work of an event that has some, and returns the cycle at which it is done.
double lw_run_engine(lw_engines *engines, lw_memory_model *memory, const lw_requester *by,
                     const lw_event *event, double now);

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
