// The state of the checks, and the functions that the files of this folder share.
//
// One counter gives every access a time, and each synchronisation advances it. What a thread is
// ordered after is a set of bounds on those times: one from its block's last barrier, one for each
// lane of its warp, and a vector clock for what it has acquired through atomics and mbarriers.
// Most kernels never need the clock. The method is that of FastTrack (Flanagan and Freund, 2009),
// with the hierarchy of BARRACUDA (Eizenberg et al., 2017).
#ifndef LW_RACES_CHECKER_H
#define LW_RACES_CHECKER_H

#include "base/integer.h"
#include "exec/dry_run.h"
#include "races/clocks.h"
#include "races/races.h"
#include "races/shadow.h"

enum {
    // Agents below this are threads. Each of the rest stands for the copies of one block that
    // report to one mbarrier.
    LW_FIRST_COPY_AGENT = 1 << (LW_AGENT_BITS - 1),
};

typedef enum lw_strength {
    LW_PLAIN,
    LW_VOLATILE_ACCESS, // or in a shader, coherent
    LW_ATOMIC_ACCESS,
} lw_strength;

/// What the checks know of one operation that accesses memory.
typedef struct lw_site {
    uint32_t id, insn;
    lw_opcode opcode;
    lw_strength strength;
    bool reaches_device;  // its scope, if it is strong, includes the other blocks
    bool is_asynchronous; // it is done by a copy or a matrix unit
    bool is_read;         // its thread gets the value that was in memory
    bool is_tested;       // that value soon reaches a comparison
    bool precedes_atomic; // and an atomic follows the comparison
    bool swaps;           // it is an exchange or a compare-exchange, as takes a lock
    bool acquires, releases;
    bool is_mbarrier_part; // it is part of an operation on an mbarrier
    bool read_unwritten;   // it is among the suspects of undefined.c

    // For a store: the lanes of each warp that have run it, in the block with this serial number
    uint32_t ran_in;
    uint64_t *ran;
    uint64_t storing_warps; // those that have run it in any block

    // For a load, see replicas.c
    bool was_tried;
    uint64_t unused_in; // the warps in which its value makes no difference

    // The other site of the last race that was recorded for it, plus 1, and that race's rank
    uint32_t partner, partner_rank;

    // See unrecorded.c
    uint64_t start, end;      // the shared memory that it has reached since the last barrier
    uint32_t quiet_intervals; // how many times no write has overlapped that range
    bool must_record;
} lw_site;

/// The two scopes that the checks tell apart.
typedef enum lw_order_scope {
    LW_IN_BLOCK,
    LW_IN_DEVICE,
    LW_ORDER_SCOPES,
} lw_order_scope;

/// What a thread was ordered after at a fence, which its later strong writes pass on.
typedef struct lw_release {
    uint32_t time; // 0 if it has run no fence
    bool is_whole; // `clock` has the thread's own accesses, and its warp's and its block's
    const lw_clock *clock;
} lw_release;

typedef struct lw_thread_order {
    const lw_clock *acquired;
    const lw_clock *awaiting_fence[LW_ORDER_SCOPES]; // what its strong reads have seen
    lw_release releases[LW_ORDER_SCOPES];
    uint64_t swapped; // the key of the last location that it exchanged
} lw_thread_order;

/// A barrier that opens again and again: an mbarrier, or that of a cluster or of the grid.
typedef struct lw_phases {
    const lw_clock *arriving;  // what has been released into the current phase
    const lw_clock *completed; // what was released into the earlier ones
    uint32_t phase;
    uint32_t offset; // of an mbarrier, in shared memory
} lw_phases;

typedef struct lw_block_order lw_block_order;

/// The memory that an access is in.
typedef struct lw_memory {
    lw_shadow *shadow;
    lw_block_order *owner; // the block whose shared memory it is, or NULL
    uint64_t base;         // where the region starts in the shadow
} lw_memory;

/// One warp's asynchronous access that a wait will complete.
typedef struct lw_in_flight {
    lw_memory memory;
    const lw_site *site;
    uint32_t group, bytes;
    uint64_t lanes, start, end;
    uint32_t distances[LW_WARP_LANES];
} lw_in_flight;

typedef struct lw_async_groups {
    LW_VEC(lw_in_flight) accesses; // the oldest first
    uint32_t committed;
} lw_async_groups;

typedef struct lw_warp_order {
    uint32_t synced;        // when all of its lanes last met
    bool has_partial_syncs; // some lanes have met since then, so `lane_times` is in use
    uint32_t *lane_times; // by lane and then by other lane: the bound that the one has on the other
    uint32_t converged;   // when all of its lanes last ran a shuffle or a vote together
    uint32_t lanes_converged[LW_WIDEST_WAVE]; // the same for each lane, with only some others
    uint32_t last_collective;                 // the instruction of its last shuffle or vote
    uint64_t collective_lanes;                // and the lanes that ran it
    uint32_t cluster_phase;                   // that it last arrived in
    lw_async_groups queues[LW_ASYNC_QUEUES];
} lw_warp_order;

typedef struct lw_named_barrier {
    const lw_clock *released;
    uint32_t waiting; // a bit for each warp
} lw_named_barrier;

/// A block that has started and not ended.
struct lw_block_order {
    uint64_t number;
    uint32_t serial;  // how many blocks started before it
    uint32_t started; // the time
    uint32_t met;     // when all of its threads last met at a barrier
    // The same for a barrier that ordered global memory [0] or shared memory [1]; and whether a
    // shader's fence has promised that for the next barrier.
    uint32_t ordered[2];
    bool fenced[2];
    bool uses_clocks; // some thread's order is not all zeros
    lw_warp_order *warps;
    lw_thread_order *threads;
    lw_named_barrier barriers[LW_BARRIERS];
    LW_VEC(lw_phases) mbarriers;
    LW_VEC(const uint8_t *) copy_agents; // the mbarrier that each reports to
    lw_shadow shadow;                    // of its shared memory; older cells are another block's
    LW_VEC(uint8_t) written;             // by word of shared memory
};

/// From `time` on, the block with this serial number ran.
typedef struct lw_turn {
    uint32_t time, serial;
} lw_turn;

typedef struct lw_buffer_use {
    lw_shadow shadow;
    uint32_t reads; // by warps, before the first write
    bool is_begun;  // some access has stored to it, if it was fresh
    bool is_written, has_unrecorded_reads, is_ignored;
} lw_buffer_use;

/// What has been released through one word of memory, at one scope.
typedef struct lw_flag {
    lw_phases phases; // only the grid's barrier has phases: for others, all is `completed`
    bool is_lock;
} lw_flag;

/// A read or a shuffle that gave an undefined value, which may or may not matter.
typedef struct lw_suspect {
    lw_undefined_value value;
    bool is_partial; // the rest of the lane's read was defined, as in a structure with padding
} lw_suspect;

typedef struct lw_garbage_trial lw_garbage_trial;

/// What lasts while the blocks are checked once. A restart makes it anew.
typedef struct lw_pass {
    lw_arena arena;
    lw_arena shadows;
    uint32_t now;
    lw_block_order *block; // the one that is running
    LW_VEC(lw_block_order *) resident, spare;
    LW_VEC(lw_turn) turns;
    LW_VEC(uint64_t) block_numbers; // by serial number
    lw_buffer_use *buffers;         // by allocation
    uint8_t *stack_written;         // by thread and then by word, for the first block

    lw_clock_store clocks; // its arena also holds the flags
    lw_map flag_ids;
    LW_VEC(lw_flag) flags;
    bool clocks_outlive_blocks;

    LW_VEC(lw_site *) interval_reads, interval_writes; // see unrecorded.c
    bool must_restart;
    bool is_full; // a limit was reached, so nothing more is recorded
} lw_pass;

typedef struct lw_checker {
    lw_arena *arena; // the caller's, for the results
    lw_arena scratch;
    lw_dispatch *dispatch;
    const lw_module *module;
    lw_check_limits limits;
    uint32_t wave, warps, threads;
    bool is_triton;
    bool blocks_run_alone; // each block ends before the next starts

    // What the code has
    bool has_releases, has_mbarriers, has_named_barriers;
    bool shared_may_be_volatile; // the code does not say which accesses are, and some seem to be
    lw_site **sites_by_op;       // two for each operation, since a copy both reads and writes
    LW_VEC(lw_site *) sites;

    lw_pass pass;
    LW_VEC(uint64_t) roots; // the blocks that were asked for, in order; each runs its whole cluster
    bool has_locks;         // a thread has been seen to take and release one
    bool is_reversed;       // this pass runs the blocks and their warps in the opposite order
    bool records_all_loads;
    bool *must_record_buffers; // by allocation
    lw_garbage_trial *trial;   // the trial of undefined.c that is running, or NULL

    lw_checked_run result;
    lw_map race_ids;
    LW_VEC(lw_suspect) suspects;
    bool *suspect_shuffles, *mismatched; // by instruction: it has been recorded
    uint64_t longest;                    // the most warp instructions that one checked block took
} lw_checker;

static inline uint64_t lw_clock_key(uint32_t serial, uint32_t agent)
{
    return (uint64_t)serial << LW_AGENT_BITS | agent;
}

/// All the lanes that a warp has.
static inline uint64_t lw_lanes_of_warp(const lw_checker *c, uint32_t warp)
{
    return lw_low_bits(LW_MIN(c->wave, c->threads - warp * c->wave));
}

/// Advances the time, so that the result is a bound on every access so far.
static inline uint32_t lw_tick(lw_checker *c)
{
    c->pass.is_full |= c->pass.now == UINT32_MAX;
    return c->pass.now += !c->pass.is_full;
}

// sites.c
void lw_survey_code(lw_checker *c);
/// NULL if the code has too many.
lw_site *lw_new_site(lw_checker *c, const lw_op *op, uint32_t insn, lw_opcode opcode,
                     lw_space space);

// blocks.c
void lw_enter_block(void *state, uint64_t number, bool resumes);
void lw_end_block(void *state, uint64_t number);
/// NULL if the block has not started, or has ended.
lw_block_order *lw_resident_block(const lw_checker *c, uint64_t number);
/// The serial number of the block that ran at a time.
uint32_t lw_serial_at(const lw_checker *c, uint32_t time);

// barriers.c
void lw_arrive_at_barrier(void *state, uint32_t warp, uint32_t barrier, bool waits);
void lw_open_barrier(void *state, uint32_t barrier);
void lw_sync_lanes(void *state, uint32_t warp, uint64_t lanes);
void lw_converge_lanes(lw_checker *c, uint32_t warp, uint32_t insn, uint64_t lanes);
void lw_pass_fence(void *state, uint32_t warp, uint32_t insn, const lw_op *op, uint64_t lanes);
/// The bound that a lane has on another lane of its warp.
static inline uint32_t lw_lane_bound(const lw_checker *c, const lw_warp_order *warp, uint32_t lane,
                                     uint32_t other)
{
    return warp->has_partial_syncs ? warp->lane_times[lane * c->wave + other] : warp->synced;
}
/// Adds to `clock` the accesses before `time` of some lanes, and of those that they have met.
const lw_clock *lw_add_history(lw_checker *c, const lw_clock *clock, uint32_t warp, uint64_t lanes,
                               uint32_t time);
/// Adds to `clock` everything that the lanes are ordered after now.
const lw_clock *lw_release_lanes(lw_checker *c, const lw_clock *clock, uint32_t warp,
                                 uint64_t lanes);
void lw_acquire_in_lanes(lw_checker *c, const lw_clock *clock, uint32_t warp, uint64_t lanes);

// flags.c
/// The flag with a key, which is made if `creates`; or NULL. It is valid until the next is made.
lw_flag *lw_find_flag(lw_checker *c, uint64_t location, uint64_t scope, bool creates);
uint64_t lw_location_key(const lw_coming_access *access, uint32_t lane);
/// A strong access releases first, so that the lanes of one atomic acquire from each other.
void lw_acquire_through(lw_checker *c, const lw_site *site, const lw_coming_access *made);
void lw_release_through(lw_checker *c, const lw_site *site, const lw_coming_access *made);

// phases.c
void lw_set_phase(lw_checker *c, lw_phases *phases, uint32_t phase);
/// If the access is an operation on an mbarrier, does what that implies and returns true.
bool lw_access_mbarrier(lw_checker *c, const lw_site *site, const lw_coming_access *access);
void lw_use_mbarrier(void *state, uint32_t warp, uint64_t lanes, const lw_region *region,
                     uint32_t offset, lw_mbarrier_action action);
/// The agent for copies that complete with an mbarrier's current phase, which then covers the
/// agent's accesses so far. LW_NONE if there is none.
uint32_t lw_attach_copies(lw_checker *c, const lw_region *region, uint32_t offset);
void lw_arrive_in_cluster(void *state, uint64_t cluster, uint32_t warp, uint64_t lanes);
void lw_wait_in_cluster(void *state, uint64_t cluster, uint32_t warp, uint64_t lanes);

// accesses.c
void lw_watch_access(void *state, const lw_coming_access *access);
void lw_watch_async_access(void *state, const lw_async_access *access);

// conflicts.c
/// Checks an access against the shadow memory, and records it. `agent` is LW_NONE for the lanes.
void lw_check_access(lw_checker *c, lw_site *site, const lw_coming_access *access,
                     const lw_memory *memory, uint32_t agent);

/// From sm_90 the driver sets up the start of shared memory, and `ptxas` keeps its records of
/// tensor memory there. Neither is the kernel's to get right.
static inline bool lw_is_reserved(const lw_checker *c, uint64_t shared_offset)
{
    return c->module->flags & LW_HAS_ASYNC_WORK && shared_offset < 1024;
}

// verdicts.c
/// Two accesses to one granule that nothing orders, of which at least one writes.
typedef struct lw_conflict {
    lw_cell earlier;
    lw_site *site; // of the later one, which is being made
    const lw_coming_access *access;
    uint32_t lane;
    uint64_t offset; // in the region
} lw_conflict;

static inline lw_thread_distance lw_distance_to(const lw_checker *c, lw_cell cell, uint32_t thread)
{
    const lw_pass *p = &c->pass;
    if (cell.time < LW_LAST(p->turns).time &&
        (cell.time < p->block->started || lw_serial_at(c, cell.time) != p->block->serial))
        return LW_OTHER_BLOCK;
    if (cell.agent == thread)
        return LW_SAME_THREAD;
    return (cell.agent ^ thread) < c->wave ? LW_SAME_WARP : LW_SAME_BLOCK;
}

/// Records a race, unless the conflict is one that the memory model or a known idiom allows.
void lw_judge_conflict(lw_checker *c, const lw_conflict *conflict);
/// Drops the races so far, before a pass that finds them anew.
void lw_forget_races(lw_checker *c);

// replicas.c
/// Finds the racing loads that some warps make no use of. Returns whether there are any.
bool lw_find_unused_replicas(lw_checker *c);

// copies.c
void lw_start_async(lw_checker *c, const lw_site *site, const lw_coming_access *access,
                    const lw_memory *memory, lw_async_queue queue);
void lw_commit_async(void *state, uint32_t warp, lw_async_queue queue);
void lw_wait_for_async(void *state, uint32_t warp, lw_async_queue queue, uint32_t pending);
/// The lanes' copies that are in flight become those of a copy agent.
void lw_hand_over_copies(lw_checker *c, uint32_t warp, uint64_t lanes, uint32_t agent);
/// The same for the reads of the warp's `tcgen05` work.
void lw_hand_over_products(lw_checker *c, uint32_t warp, uint32_t agent);

// unrecorded.c
/// Notes an access, and returns whether it has to be checked and recorded.
bool lw_needs_recording(lw_checker *c, lw_site *site, const lw_coming_access *access);
/// An asynchronous access has ended in the current interval.
void lw_note_landing(lw_checker *c, const lw_in_flight *flight);
/// Called when all of the block's threads have met, or have ended.
void lw_end_interval(lw_checker *c);

// unwritten.c
/// Notes what a store defines, and looks for reads of what nothing has defined.
void lw_track_definitions(lw_checker *c, lw_site *site, const lw_coming_access *access,
                          lw_block_order *owner);
/// The same for a program's allocation that nothing had touched before the launch.
void lw_track_fresh_buffer(lw_checker *c, lw_site *site, const lw_coming_access *access);
void lw_read_absent_lane(void *state, uint32_t warp, uint32_t insn, uint32_t lane, uint32_t source,
                         uint64_t *result);

// undefined.c
/// Whether a trial replaces what this instruction reads with `*garbage`.
bool lw_trial_poisons(const lw_garbage_trial *trial, uint32_t insn, uint32_t *garbage);
/// Puts the trial's garbage in a word of a fresh buffer, until the trial ends.
void lw_poison_fresh_word(lw_checker *c, const lw_coming_access *access, uint64_t offset);
void lw_trace_access(lw_checker *c, const lw_coming_access *access);
/// Whether a block does anything else if a load from global memory gives garbage in some warps.
bool lw_load_matters(lw_checker *c, uint64_t block, uint32_t insn, uint64_t warps);
/// Finds the suspects whose values matter, and adds them to the results.
void lw_try_suspects(lw_checker *c);

// masks.c
void lw_watch_collective(void *state, uint32_t warp, uint32_t insn, uint64_t lanes,
                         const uint32_t *masks);

// run.c
void lw_begin_pass(lw_checker *c);
void lw_end_pass(lw_checker *c);
/// Runs one block of a dry run with the others of its cluster, or all of a cooperative launch.
bool lw_run_checked_block(lw_checker *c, lw_dry_run *run, uint64_t block, lw_block_length *length);

#endif
