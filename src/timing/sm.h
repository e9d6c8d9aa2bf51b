// The state of the SM that a replay runs on. sm.c issues its instructions, blocks.c starts and ends
// its blocks, and synchronisation.c makes its warps wait for each other.
#ifndef LW_TIMING_SM_H
#define LW_TIMING_SM_H

#include "timing/candidates.h"

enum {
    MOST_QUEUED = 32,       // the largest queue that a card can give a unit
    SCOREBOARD_HISTORY = 8, // recent operations that a scoreboard keeps, for DEPBAR
    FMA_LITE = LW_UNITS,    // an extra index in `unit_free_at`, for the second FP32 pipe
};

/// The cycle at which an instruction releases a scoreboard.
typedef struct sm_completion {
    int64_t at;
    uint32_t insn; // the instruction to blame for a wait until then
} sm_completion;

typedef struct sm_scoreboard {
    sm_completion latest;                     // the operation that finishes last
    sm_completion recent[SCOREBOARD_HISTORY]; // a ring, in the order of issue
    uint32_t count;                           // operations that have ever been added
} sm_scoreboard;

typedef struct sm_warp {
    struct sm_candidate *candidate; // its entry in its scheduler
    const lw_issue *issue;          // what its next instruction needs
    const lw_event *next, *end;
    lw_stalls *stalls;     // those of its next instruction, or at its end, of its last
    int64_t charged_until; // the first cycle that has no stall reason yet
    lw_stall reason;       // the last reason that it was charged
    uint32_t awaited;      // the instruction behind that reason, or LW_NONE
    uint32_t barrier;      // the barrier instance at which it waits, or LW_NONE
    int64_t stores_sent;   // the cycle at which its last store leaves the SM
    sm_completion copies;  // the asynchronous copy that finishes last
    sm_completion bulk_stores, products; // likewise
    uint32_t phase;                      // the phase that it waits for, or LW_NONE
    struct sm_block *block;
    struct sm_scheduler *scheduler;
    lw_requester requester;
    sm_scoreboard scoreboards[LW_PRODUCT_SCOREBOARD + 1];
} sm_warp;

/// One phase of an mbarrier, or of the cluster's barrier.
typedef struct sm_phase {
    uint32_t missing;  // signals that have yet to be issued
    sm_completion end; // the last of those that have been
} sm_phase;

typedef struct sm_block {
    sm_phase *phases;
    bool is_watched; // its waits go into the timing's `waits`
    sm_warp *warps;
    uint32_t live; // warps that have not finished
    int64_t start;
    int64_t end;                // the cycle at which the last finished warp ended
    uint32_t *missing_arrivals; // indexed by barrier instance
    int64_t *last_arrival;      // indexed by barrier instance
} sm_block;

/// A ring of the instructions that a unit took last. It is full until the oldest leaves.
typedef struct sm_queue {
    int64_t leaves[MOST_QUEUED];  // the cycle at which each leaves
    uint32_t causes[MOST_QUEUED]; // the instruction to blame for that
    bool is_off_chip[MOST_QUEUED];
    uint32_t head; // the oldest entry
} sm_queue;

/// One of a scheduler's warps. Its lw_candidates have a copy of this in 16 bits.
typedef struct sm_candidate {
    int64_t ready; // the first cycle at which its next instruction waits for nothing of its own
    uint32_t passed_over; // cycles since `ready` in which the scheduler chose another warp
    sm_warp *warp;
} sm_candidate;

typedef struct sm_scheduler {
    int64_t next;                           // the cycle of its next issue, or NEVER
    int64_t free_at;                        // the cycle after its last issue
    sm_candidate candidates[LW_MOST_WARPS]; // oldest first
    lw_candidates near;
    uint32_t count;
    sm_warp *last;                      // the warp that issued last, or NULL
    bool keeps_last;                    // that warp goes on if it can
    int64_t unit_free_at[LW_UNITS + 1]; // when each unit can take an instruction
    int64_t bank_free_at[LW_REGISTER_BANKS];
    int64_t products_until; // when its tensor core finishes the `wgmma` that is queued
    double special_free_at; // when its special-function unit finishes what is queued
    sm_queue queues[LW_UNITS];
    int64_t active_from, active_until; // the current period in which it holds warps
    double busy[LW_UNITS];             // cycles for which each of its own units was in use
} sm_scheduler;

typedef struct sm_state {
    lw_arena arena;
    const lw_sample *sample;
    lw_replay_size replay;
    lw_memory_model memory;
    lw_instruction_cache code;
    lw_engines engines;
    lw_arena *results;       // holds what `timing` points to
    lw_channel block_starts; // its share of the card's unit that starts blocks
    sm_scheduler schedulers[LW_SCHEDULERS];
    const sm_scheduler *issuing; // the one that is issuing, or NULL before the first does
    sm_block *blocks;            // one for each resident block
    uint32_t launched;           // blocks that have started
    double fp64_free_at;         // when the shared FP64 unit finishes what is queued
    int64_t end;                 // the cycle at which the last finished warp ended
    lw_timing *timing;
    uint64_t tape_from; // instructions that issue before the tape starts
} sm_state;

/// Gives a reason to the warp's cycles up to `until`, and counts them for its next instruction.
static inline void sm_charge_stall(sm_warp *w, lw_stall reason, int64_t until)
{
    int64_t cycles = LW_MAX(until - w->charged_until, 0);
    w->stalls->of[reason] += (double)cycles;
    w->charged_until += cycles;
    w->reason = cycles ? reason : w->reason;
    w->awaited = cycles ? LW_NONE : w->awaited;
}

// sm.c

/// Notes that the warp does something other than work, until a cycle.
void sm_watch(sm_state *s, const sm_warp *w, lw_warp_activity activity, int64_t until);
/// Charges the warp a wait for an instruction, and blames that instruction.
void sm_await_as(sm_state *s, sm_warp *w, lw_stall reason, sm_completion awaited);
/// Charges the warp everything that its next instruction waits for, except its unit and the
/// scheduler. A warp that has no next instruction retires.
void sm_prepare_next(sm_state *s, sm_warp *w);
/// The warp waits for another, and so is not ready at any known cycle.
void sm_withdraw_candidate(sm_warp *w);
void sm_remove_candidate(sm_scheduler *sched, const sm_warp *w);

// blocks.c

/// Puts the next block of the replay in a resident block's place.
void sm_start_block(sm_state *s, sm_block *b, int64_t now);
/// Ends a warp, and with its block's last warp, starts the next block.
void sm_retire(sm_state *s, sm_warp *w);

// synchronisation.c

void sm_arrive_at_barrier(sm_state *s, sm_warp *w, const lw_event *event, int64_t at);
/// Starts an event's asynchronous work and sends its signals. Returns the phase that it waits for.
uint32_t sm_start_async(sm_state *s, sm_warp *w, const lw_event *event, double start);
void sm_wait_for_phase(sm_state *s, sm_warp *w, uint32_t id);

#endif
