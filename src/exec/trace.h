// What each warp of a block did, for a cycle model to replay. Tracing leaves memory as it found it.
#ifndef LW_EXEC_TRACE_H
#define LW_EXEC_TRACE_H

#include "exec/exec.h"

enum {
    LW_LINE_SECTORS = 4,
    LW_LINE_BYTES = 128,
};

enum lw_event_flags {
    LW_EVENT_JUMPED = 1 << 0,  // it does not follow the instruction before
    LW_EVENT_ARRIVES = 1 << 1, // at a barrier
    LW_EVENT_WAITS = 1 << 2,   // there too
    // These two come only from edits:
    LW_EVENT_DETACHED = 1 << 3, // an access that waits for nothing, and that no scoreboard counts
    LW_EVENT_FETCHED = 1 << 4,  // a load whose work a detached one has done
};

/// One instruction, as one warp issued it.
typedef struct lw_event {
    uint32_t insn, lanes;
    uint32_t detail; // its first request; or which opening of a barrier it is at
    uint8_t request_count, flags;
} lw_event;

typedef struct lw_request {
    uint32_t insn;
    uint32_t first_line;
    uint8_t line_count;
    uint8_t space, opcode;
    uint8_t passes, ideal_passes; // through the banks; for constants, the distinct addresses
    uint8_t ideal_sectors;
} lw_request;

/// A line's number, above a bit for each of its sectors that is touched.
typedef uint64_t lw_line_touch;

typedef LW_VEC(lw_event) lw_events;

typedef struct lw_block_trace {
    uint32_t warp_count;
    lw_events *warps;
    LW_VEC(lw_request) requests;
    LW_VEC(lw_line_touch) lines;
    uint32_t openings;     // of barriers
    uint64_t instructions; // that ran, whether or not they were kept
    uint64_t accesses;     // the requests and lines among those
    bool cut;              // short of its end
} lw_block_trace;

typedef enum lw_detail {
    LW_TRACE_LENGTH,  // keep nothing
    LW_TRACE_TRAFFIC, // keep the requests to global memory
    LW_TRACE_ALL,
} lw_detail;

typedef struct lw_trace_limits {
    uint64_t instructions;   // after which the block is cut short
    uint64_t window, period; // each warp keeps the first `window` instructions of each `period`
} lw_trace_limits;

typedef struct lw_tracer lw_tracer;

/// NULL on failure.
lw_tracer *lw_tracer_open(lw_dispatch *dispatch, lw_detail detail, lw_problem *problem);

/// Whether blocks can wait for earlier ones, and so must be traced in order from the first.
bool lw_tracer_needs_order(const lw_tracer *tracer);
/// False after a fault, or if the run was cancelled. The tracer is then only good for closing,
/// and the block is the dispatch's suspect.
bool lw_trace_block(lw_tracer *tracer, lw_arena *arena, uint64_t block, lw_trace_limits limits,
                    lw_block_trace *trace, lw_problem *problem);
/// Undoes what the blocks wrote.
void lw_tracer_close(lw_tracer *tracer);

#endif
