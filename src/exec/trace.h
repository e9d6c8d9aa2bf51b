// Records what each warp of a block does, for the cycle model to replay. Blocks are traced in a dry
// run (dry_run.h), so memory is left as it was.
#ifndef LW_EXEC_TRACE_H
#define LW_EXEC_TRACE_H

#include "exec/exec.h"

enum {
    LW_LINE_SECTORS = 4,
    LW_ALL_SECTORS = (1 << LW_LINE_SECTORS) - 1,
    LW_LINE_BYTES = 128,
};

enum lw_event_flags {
    LW_EVENT_JUMPED = 1 << 0,  // the warp came to this instruction by a jump
    LW_EVENT_ARRIVES = 1 << 1, // the warp arrives at a barrier of the block
    LW_EVENT_WAITS = 1 << 2,   // the warp also waits for that barrier to open
    // The tracer never sets these two. Advice does, when it edits a trace to try a change.
    LW_EVENT_DETACHED = 1 << 3, // an access that waits for nothing, and that no scoreboard counts
    LW_EVENT_FETCHED = 1 << 4,  // a load whose data a detached access has already requested
    LW_EVENT_ASYNC = 1 << 5,    // the tracer has given it an lw_async_event
};

/// One instruction, as one warp issued it.
typedef struct lw_event {
    uint32_t insn;
    uint32_t lanes; // the active lanes
    union {
        uint32_t first_request;    // for an access: an index in the trace's `requests`
        uint32_t barrier_instance; // for an arrival: which opening of a barrier it belongs to
        uint32_t async;            // with LW_EVENT_ASYNC: an index in the trace's `asyncs`
    };
    uint8_t request_count;
    uint8_t flags; // lw_event_flags
} lw_event;

/// One warp's access to one space.
typedef struct lw_request {
    uint32_t insn;
    uint32_t first_line; // an index in the trace's `lines`
    uint8_t line_count;  // 0 for shared memory; an atomic lists a line once for each turn at it
    uint8_t space, opcode;
    uint8_t passes;        // wavefronts through the banks; for constants, the distinct addresses
    uint8_t ideal_passes;  // the fewest passes that the same bytes could take
    uint8_t ideal_sectors; // the fewest sectors that could hold the same bytes
} lw_request;

/// The part of a request that falls in one cache line. It is packed, because traces hold millions.
typedef uint64_t lw_line_touch;

/// `sectors` has a bit for each sector that is touched, and `partial` for each of those that a
/// store does not fill.
static inline lw_line_touch lw_touch(uint64_t line, uint32_t sectors, uint32_t partial)
{
    return (line << LW_LINE_SECTORS | partial) << LW_LINE_SECTORS | sectors;
}

static inline uint64_t lw_touched_line(lw_line_touch touch)
{
    return touch >> 2 * LW_LINE_SECTORS;
}

static inline uint32_t lw_touched_sectors(lw_line_touch touch)
{
    return touch & LW_ALL_SECTORS;
}

static inline uint32_t lw_partial_sectors(lw_line_touch touch)
{
    return touch >> LW_LINE_SECTORS & LW_ALL_SECTORS;
}

/// What an instruction asks of an engine, and of the phases of mbarriers and the cluster's barrier.
/// Those phases are numbered through the whole trace.
typedef struct lw_async_event {
    lw_engine_work work;
    uint32_t first_line, line_count;     // a copy's lines in the trace's `copy_lines`
    uint32_t first_signal, signal_count; // the phases that wait for it, in the trace's `signals`
    uint32_t awaited; // the phase that it waits for; LW_NONE if the block has no part in that
    bool has_work, waits, is_cluster_barrier;
    bool is_remote; // its signals also go between blocks
} lw_async_event;

typedef LW_VEC(lw_event) lw_events;

/// What one instruction has loaded from global memory or stored to it, in a whole block.
typedef struct lw_insn_traffic {
    uint64_t sectors;    // the fewest that could hold the bytes of each run, summed over the runs
    uint64_t first_line; // where its first run began
    bool stores;
} lw_insn_traffic;

typedef struct lw_block_trace {
    uint32_t warp_count;
    lw_events *warps; // each warp's events, in order
    LW_VEC(lw_request) requests;
    LW_VEC(lw_line_touch) lines;
    LW_VEC(lw_async_event) asyncs;
    LW_VEC(lw_line_touch) copy_lines;
    lw_ids signals;
    lw_insn_traffic *traffic; // indexed by instruction; only with LW_TRACE_LENGTH
    uint32_t phases;
    uint64_t copied_lines;      // lines that bulk copies moved, whether or not the trace has them
    uint32_t barrier_instances; // the times that warps gathered at a barrier
    uint64_t instructions;      // warp instructions that ran, whether or not they have events
    uint64_t accesses; // roughly the requests and lines that a full trace of those would hold
    bool truncated;    // the block reached its limit of instructions before its end
} lw_block_trace;

static inline const lw_async_event *lw_async_of(const lw_block_trace *trace, const lw_event *event)
{
    return &trace->asyncs.items[event->async];
}

static inline void lw_count_traffic(lw_block_trace *trace, uint32_t insn, lw_opcode opcode,
                                    uint64_t address, uint64_t sectors)
{
    lw_insn_traffic *traffic = &trace->traffic[insn];
    if (!traffic->sectors)
        *traffic = (lw_insn_traffic){0, address / LW_LINE_BYTES, opcode == LW_OP_STORE};
    traffic->sectors += sectors;
}

/// How much a trace records.
typedef enum lw_detail {
    LW_TRACE_LENGTH,  // only the totals, and each instruction's traffic
    LW_TRACE_TRAFFIC, // also the requests to global memory
    LW_TRACE_ALL,     // events, with all their requests
} lw_detail;

typedef struct lw_trace_limits {
    uint64_t instructions;   // the block is stopped after about this many warp instructions
    uint64_t window, period; // each warp records the first `window` instructions of each `period`
} lw_trace_limits;

typedef struct lw_tracer lw_tracer;

/// Returns NULL on failure.
lw_tracer *lw_tracer_open(lw_dispatch *dispatch, lw_detail detail, lw_problem *problem);

/// Whether blocks can wait for earlier ones, and so must be traced in order from the first.
bool lw_tracer_needs_order(const lw_tracer *tracer);
/// In a cluster, the trace's `instructions` are the mean of its blocks'. A module with asynchronous
/// work cannot be traced in windows.
///
/// Returns false after a fault or a cancellation. The block is then the dispatch's
/// `required_block`, and the tracer can only be closed.
bool lw_trace_block(lw_tracer *tracer, lw_arena *arena, uint64_t block, lw_trace_limits limits,
                    lw_block_trace *trace, lw_problem *problem);
/// Undoes what the blocks wrote.
void lw_tracer_close(lw_tracer *tracer);

#endif
