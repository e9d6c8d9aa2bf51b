// The part of the tracer for asynchronous work: what each instruction gives the copy engine or the
// tensor cores, and which phases of mbarriers it ends or waits for.
//
// Only one block of a cluster is traced. The others are taken to do the same at the same time, so
// what it sends to another block's mbarrier also stands for what that block sends back.
#ifndef LW_EXEC_ASYNC_TRACE_H
#define LW_EXEC_ASYNC_TRACE_H

#include "exec/trace.h"

/// An mbarrier of one block of the cluster.
typedef struct lw_traced_mbarrier {
    uint64_t block;
    uint32_t offset;
    uint32_t ended;         // its phases that have ended
    uint32_t current, last; // in the traced block: the ids of two phases, or LW_NONE
} lw_traced_mbarrier;

typedef struct lw_async_tracer {
    lw_arena *arena;
    const lw_module *module;
    lw_block_trace *trace;
    lw_detail detail;
    uint64_t block; // the one that is traced
    bool is_peer;   // the events are those of another block of its cluster
    LW_VEC(lw_traced_mbarrier) mbarriers;
    uint32_t first_line; // where the lines of the current copy start in the trace's `copy_lines`
    // For each warp: the last instruction that may have made it wait, and the phase of the
    // cluster's barrier that it last arrived in, plus 1.
    uint32_t waiting_insns[LW_WIDEST_WAVE], cluster_phases[LW_WIDEST_WAVE];
    uint32_t cluster_phase; // the one that is open, or LW_NONE
} lw_async_tracer;

/// Adds the callbacks to an observer whose state starts with an lw_async_tracer.
void lw_observe_async_work(lw_observer *observer);
/// Forgets the last block's work.
void lw_begin_async_trace(lw_async_tracer *tracer, uint64_t block);

#endif
