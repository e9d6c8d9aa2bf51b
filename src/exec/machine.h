// What the parts of the interpreter share.
//
// A module is decoded once into steps. Every value lives in a slot of its warp's frame, which holds
// a word for each lane: a boolean is 0 or 1, a narrower value has zeros above it, and one of 64
// bits takes two slots. Constants and private memory are slots too, so a step names its operands by
// their distance from the warp.
#ifndef LW_EXEC_MACHINE_H
#define LW_EXEC_MACHINE_H

#include "base/integer.h"
#include "exec/exec.h"
#include "gpu/memory.h"
#include "os/system.h"

#include <stdatomic.h>
#include <string.h>

enum {
    LW_CHUNK_LANES = 32, // that one arithmetic step computes
    LW_CHUNK_BYTES = 4 * LW_CHUNK_LANES,
    LW_DEEPEST_CALL = 256, // unless the stack has room for more
    LW_MOST_PARTS = 8,     // values that one access moves
};

typedef struct lw_exec_step lw_exec_step;
typedef struct lw_warp lw_warp;
typedef struct lw_worker lw_worker;

/// Returns the next step, or NULL when the warp cannot go on for now.
typedef const lw_exec_step *lw_handler(const lw_exec_step *step, lw_warp *warp);

typedef struct lw_value {
    uint32_t low, high; // slots
} lw_value;

struct lw_exec_step {
    lw_handler *run;
    union {
        const void *more;
        const lw_exec_step *target;
    };
    lw_value to, a, b, c;
    uint32_t mask;   // the slot that says which lanes are written
    uint32_t keep;   // arithmetic: the bits of the result; a segment: its instructions
    uint32_t number; // of a segment, a site or a barrier
    uint32_t insn;
};

/// An operation with its operands found, for the steps that are not plain arithmetic. Both lists go
/// on with harmless slots past their ends.
typedef struct lw_task {
    const lw_op *op;
    uint32_t width, source_width; // of the first of each
    lw_value *results, *sources;
    const lw_exec_step **targets; // of a switch, beside its sources
    uint32_t float_modes;         // the entry point's
} lw_task;

enum {
    LW_BY_ADDRESS = INT32_MAX - 1, // what a site has instead of a region
    LW_BY_HANDLE,
};

/// A load, a store or an atomic. Each of its parts is `part_bytes` wide, and follows the one
/// before.
typedef struct lw_access_site {
    const lw_op *op;
    uint32_t insn;
    lw_opcode opcode;
    lw_space space;
    uint32_t region, handle;
    lw_value address;
    int32_t displacement;
    bool wide;    // the address has 64 bits
    bool generic; // and may be in a window
    bool pairs;   // lanes that share addresses may save passes through the banks
    uint32_t bytes, part_bytes, alignment;
    uint32_t parts[LW_MOST_PARTS];
    uint64_t lanes;      // that give an address
    uint32_t skipped;    // a bit for each part that a store does not write
    uint32_t fill;       // a slot that is false where a load gives zeros; or 0
    bool partly_filled;  // see LW_METHOD_FILL
    const lw_task *task; // of an atomic
    lw_handler *unfiltered;
} lw_access_site;

/// How the lanes' addresses lay, from the first lane's, when a site last ran. They seldom change.
typedef struct lw_memo {
    uint32_t pattern[LW_CHUNK_LANES]; // 0 where a lane was not active
    lw_region *region;
    lw_space space;
    uint32_t phases;
    uint32_t lanes, bits; // all the pattern's bits together
    int32_t least, most;
    enum {
        LW_SCATTERED,
        LW_ONE_ADDRESS,
        LW_CONTIGUOUS,
        LW_CLUSTERED, // each eight lanes are within eight words
    } shape;
    int32_t starts[LW_CHUNK_LANES / 8], ends[LW_CHUNK_LANES / 8]; // of the clusters
    uint32_t repeats;
    uint64_t runs[LW_SECTOR_BYTES];
} lw_memo;

typedef enum lw_path_state {
    LW_READY,
    LW_MEETING,    // at a convergence barrier
    LW_SYNCING,    // for the lanes of a mask
    LW_COLLECTING, // the same, to exchange values
    LW_BARRED,     // at a barrier of the block
} lw_path_state;

/// Lanes of a warp that are together, and not running.
typedef struct lw_path {
    uint64_t lanes;
    const lw_exec_step *at; // where they go on
    lw_path_state state;
    uint32_t need; // a barrier's number, or a mask

    uint32_t depth; // of calls
} lw_path;

struct lw_warp {
    uint64_t lanes; // that the current instruction is for: the active ones whose guard holds
    uint64_t active, alive;
    bool full; // no other lane is alive, so writes need no mask
    bool faulted;
    bool arrived;    // at a barrier, with all its lanes
    int64_t quantum; // instructions left before another warp has a turn
    lw_worker *worker;
    struct lw_segment_tally *tallies; // the worker's, to save a step
    lw_memo *memos;
    const lw_exec_step *resume; // NULL while it is blocked
    uint32_t index;
    uint32_t votes, threads; // at the last barrier, and that it is for: 0 for all
    uint64_t yielded;
    uint32_t spins;
    uint32_t path_count;
    lw_path paths[LW_WIDEST_WAVE];
    uint16_t depths[LW_WIDEST_WAVE];
    uint32_t *returns; // steps, by depth and lane
};

/// The frame follows the warp. Its first slots are as wide as the widest wave.
enum {
    LW_SLOT_LANES = (sizeof(lw_warp) + 63) / 64 * 64, // all ones in each of `lanes`
    LW_SLOT_ONES = LW_SLOT_LANES + 4 * LW_WIDEST_WAVE,
    LW_SLOT_ZEROS = LW_SLOT_ONES + 4 * LW_WIDEST_WAVE,
    LW_SLOT_SINK = LW_SLOT_ZEROS + 4 * LW_WIDEST_WAVE,
    LW_FIRST_SLOT = LW_SLOT_SINK + 4 * LW_WIDEST_WAVE,
};

/// Instructions that always run together.
typedef struct lw_segment {
    uint32_t first_insn, end;
    uint32_t cost; // roughly, in steps
} lw_segment;

typedef struct lw_segment_tally {
    uint64_t runs, lanes;
} lw_segment_tally;

typedef struct lw_constant {
    uint32_t slot, bits;
} lw_constant;

/// A word of system values: a thread's own part, plus a multiple of its group's id on one axis.
typedef struct lw_input {
    uint32_t slot, axis, factor;
    const uint32_t *by_thread; // padded to whole slots
} lw_input;

typedef struct lw_callee {
    uint64_t address;
    const lw_exec_step *first;
} lw_callee;

typedef struct lw_subscriptions {
    bool instructions, values, fences, writes, some_accesses, every_access;
} lw_subscriptions;

typedef struct lw_program {
    const lw_dispatch *dispatch;
    const struct lw_steps *hot;
    bool machine; // lanes meet where the code says; otherwise where its structure does
    bool calls;
    lw_observers observers;
    lw_subscriptions observed;
    bool waits;        // its warps wait for each other
    bool communicates; // its blocks can see each other's progress
    uint32_t threads, warps, slot_lanes;
    uint32_t frame_bytes, cleared_end; // the slots up to there start as zeros
    uint32_t expectations;             // the first slot of the convergence barriers
    uint32_t shared_bytes, deepest_call;
    LW_VEC(const lw_access_site *) sites;
    LW_VEC(lw_exec_step) steps;
    LW_VEC(lw_segment) segments;
    LW_VEC(lw_constant) constants;
    LW_VEC(lw_input) inputs;
    LW_VEC(lw_callee) callees;
    LW_VEC(lw_region) regions; // the allocations come first
    uint32_t *object_regions;  // or LW_BY_ADDRESS, or LW_NONE
    uint32_t shared_region, stack_region;
} lw_program;

typedef struct lw_barrier {
    uint32_t warps, threads, votes;
} lw_barrier;

/// What the threads of the host share.
typedef struct lw_team {
    lw_dispatch *dispatch;
    lw_lock *lock;                     // for the allocations that grow, and for progress
    _Atomic uint64_t done, stop_after; // positions in the order of blocks
    uint64_t total;
    atomic_bool cancelled;
} lw_team;

/// A block that has begun.
typedef struct lw_resident {
    uint64_t number;
    uint32_t id[3];
    uint8_t *shared;
    lw_warp **warps; // NULL before one starts and after it ends
    uint32_t live_warps;
    bool started; // its warps have
    lw_barrier barriers[LW_BARRIERS];
    uint64_t spent; // instructions
} lw_resident;

typedef struct lw_printed {
    uint64_t block;
    lw_text text;
} lw_printed;

struct lw_worker {
    lw_arena arena;
    const lw_program *program;
    lw_team *team;
    lw_region *regions;
    lw_memo *memos;
    lw_segment_tally *tallies;
    lw_observer *observers, *observers_end;
    uint64_t step_cost;
    LW_VEC(lw_warp *) spare;
    LW_VEC(lw_printed) printed;
    uint64_t printed_bytes;
    bool passed_over;
    bool is_dry_run;
    int64_t quantum;    // instructions in a warp's turn
    uint64_t cut_after; // instructions, at which a block is left unfinished

    // The block at hand
    uint64_t position;
    lw_resident block;
    uint64_t unreported; // instructions
    uint64_t longest, longest_block;

    lw_problem problem;
    lw_fault fault;
};

/// Calls one callback of each of a worker's observers that has it.
#define LW_NOTIFY(worker, event, ...)                                                              \
    do {                                                                                           \
        const lw_observer *observer = (worker)->observers, *last = (worker)->observers_end;        \
        for (; observer < last; observer++)                                                        \
            if (observer->event)                                                                   \
                observer->event(observer->state, __VA_ARGS__);                                     \
    } while (0)

static inline uint32_t lw_first_lane(uint64_t lanes)
{
    return (uint32_t)__builtin_ctzll(lanes);
}

static inline uint32_t *lw_slot(lw_warp *warp, uint32_t slot)
{
    return __builtin_assume_aligned((char *)warp + slot, 64);
}

static inline uint64_t lw_get(lw_warp *warp, lw_value value, uint64_t lane)
{
    return lw_slot(warp, value.low)[lane] | (uint64_t)lw_slot(warp, value.high)[lane] << 32;
}

static inline void lw_set(lw_warp *warp, lw_value value, uint64_t lane, uint64_t bits)
{
    lw_slot(warp, value.low)[lane] = (uint32_t)bits;
    if (value.high != LW_SLOT_ZEROS)
        lw_slot(warp, value.high)[lane] = (uint32_t)(bits >> 32);
}

/// The lanes that a step writes.
static inline uint64_t lw_written(const lw_exec_step *step, const lw_warp *warp)
{
    return step->mask == LW_SLOT_ONES ? lw_low_bits(warp->worker->program->slot_lanes)
                                      : warp->lanes;
}

/// The region's bit in lw_warp_access.allocations.
static inline uint64_t lw_allocation_bit(const lw_region *region)
{
    return region->allocation == LW_NONE ? 0 : UINT64_C(1) << region->allocation % 64;
}

/// Costs do not depend on where a caller puts an allocation.
static inline uint64_t lw_traced_address(const lw_region *region, uint64_t offset)
{
    return region->allocation == LW_NONE ? offset : offset + ((uint64_t)region->allocation << 40);
}

/// The hot steps, compiled once for each kind of processor (steps.inc).
typedef struct lw_steps {
    lw_handler *narrow[LW_OPCODE_COUNT], *wide[LW_OPCODE_COUNT]; // for 32 bits and for 64
    lw_handler *multiply_add, *add_three, *signed_wide_product, *unsigned_wide_product;
    lw_handler *element;
    lw_handler *segment, *guard, *unguard, *jump, *branch, *expect;
    lw_handler *load, *store, *private_access;
    void (*set_lanes)(lw_warp *warp, uint64_t lanes);
    uint32_t (*count_distinct)(const uint32_t *keys, uint32_t lanes);
} lw_steps;

extern const lw_steps lw_portable_steps;
/// The fastest that this processor can run.
const lw_steps *lw_best_steps(bool portable);

// decode.c
bool lw_decode(lw_arena *arena, const lw_dispatch *dispatch, lw_observers observers,
               lw_program *program, lw_problem *problem);

// layout.c
/// The place in its block of the thread with this number, counting lane by lane.
void lw_local_id(const lw_dispatch *dispatch, uint32_t thread, uint32_t id[3]);

// block.c
void lw_worker_open(lw_worker *worker, const lw_program *program, lw_team *team);
/// False after a fault, or if the team has stopped.
bool lw_run_block(lw_worker *worker, uint64_t block);
/// The same for all the blocks of a launch, which take turns.
bool lw_run_together(lw_worker *worker, uint64_t blocks);
void lw_thread_of(const lw_warp *warp, uint32_t lane, uint32_t thread[3]);

/// Counts a warp whose live lanes are all at one barrier, and opens any barrier that is then
/// complete.
void lw_check_arrival(lw_warp *warp);
lw_handler lw_run_barrier, lw_run_arrive, lw_run_group_count, lw_run_clock;

// faults.c. These stop the run, and return NULL for a step to return. The first call decides what
// is reported.
/// For a fault that a GPU would report too.
const lw_exec_step *lw_raise(lw_warp *warp, uint32_t insn, uint32_t lane, lw_fault_kind kind,
                             const char *format, ...) LW_PRINTF(5, 6);
/// The same for an access to memory in a known space.
const lw_exec_step *lw_raise_in(lw_warp *warp, uint32_t insn, uint32_t lane, lw_fault_kind kind,
                                lw_space space, const char *format, ...) LW_PRINTF(6, 7);
/// For anything else, such as a deadlock or an instruction that is not covered.
const lw_exec_step *lw_stop(lw_warp *warp, uint32_t insn, uint32_t lane, lw_status status,
                            const char *format, ...) LW_PRINTF(5, 6);
lw_handler lw_run_trap, lw_run_unsupported;

// paths.c
/// Leaves lanes to go on later.
void lw_park(lw_warp *warp, uint64_t lanes, const lw_exec_step *at, lw_path_state state,
             uint32_t need);
/// The active lanes go on with those of a parked path, from its place.
const lw_exec_step *lw_join(lw_warp *warp, lw_path *path);
/// Runs some path that is ready, when the active lanes have been parked or have exited.
const lw_exec_step *lw_next_path(lw_warp *warp);
/// Sends the active lanes to `to`, unless another path should run first.
const lw_exec_step *lw_go(lw_warp *warp, const lw_exec_step *to);
/// Parks the lanes that take a branch, and leaves the rest active.
void lw_diverge(const lw_exec_step *step, lw_warp *warp, uint64_t taken);
/// Makes the paths that wait in this state for `need` ready, as one where they are at one place.
void lw_release(lw_warp *warp, lw_path_state state, uint32_t need, uint64_t lanes);
/// Gives the warp's other paths, and then other warps, a turn.
const lw_exec_step *lw_pause(lw_warp *warp, const lw_exec_step *resume);
lw_handler lw_run_switch, lw_run_exit, lw_run_call, lw_run_indirect_call, lw_run_return;

// convergence.c
/// Releases the paths whose lanes have all come.
void lw_settle(lw_warp *warp);
/// When no path is ready: releases those that the hardware would not keep waiting.
void lw_unblock(lw_warp *warp);
lw_handler lw_run_meet, lw_run_abandon, lw_run_sync, lw_run_yield;

// access.c
/// Any access, one lane at a time.
lw_handler lw_run_access, lw_run_bulk_copy;
/// The region that a handle names, or NULL.
lw_region *lw_region_of(lw_worker *worker, uint32_t handle);

/// The region nearest to an address, or NULL if none is near.
lw_region *lw_region_at(lw_worker *worker, uint64_t address, bool generic);
/// Reads a byte at a generic address, and counts nothing. False after a fault.
bool lw_peek(const lw_exec_step *step, lw_warp *warp, uint32_t lane, uint64_t address,
             uint8_t *byte);

// resources.c
/// The id of the region that a handle names, LW_BY_ADDRESS, or LW_NONE.
uint32_t lw_handle_region(const lw_program *program, uint32_t handle);
/// The object that describes what a handle names, or NULL.
const lw_object *lw_handle_object(const lw_dispatch *dispatch, uint32_t handle);
/// The result of a DESCRIPTOR operation, or LW_NONE if there is no such resource.
uint32_t lw_element_handle(const lw_dispatch *dispatch, const lw_op *op, uint32_t handle,
                           uint64_t index);
lw_handler lw_run_descriptor;

// heap.c
/// The address, or 0 if the heap has no room.
uint64_t lw_heap_allocate(lw_worker *worker, uint64_t bytes);
/// An address that is not allocated is a fault.
void lw_heap_free(const lw_exec_step *step, lw_warp *warp, uint32_t lane, uint64_t address);

// printing.c
void lw_print(const lw_exec_step *step, lw_warp *warp, uint32_t lane);
void lw_fail_assertion(const lw_exec_step *step, lw_warp *warp);

// events.c
lw_subscriptions lw_subscriptions_of(lw_observers observers);
/// Reports the runs that a site has made with its current pattern, before that pattern changes.
void lw_flush_pattern(lw_worker *worker, const lw_access_site *site, lw_memo *memo);
/// Delivers the worker's summaries, and merges the states that were forked for it.
void lw_flush_observers(lw_worker *worker);
lw_handler lw_report_instruction, lw_report_value, lw_report_fence, lw_run_filtered_access;

// atomics.c
/// Does one lane's atomic at `place`, which is in `space`, and sets its results.
void lw_atomic(const lw_task *task, lw_warp *warp, uint64_t lane, uint8_t *place, lw_space space);
/// An mbarrier of sm_90 after some arrivals, and a change in the bytes that it expects.
uint64_t lw_advance_phase(uint64_t barrier, uint32_t arrivals, uint32_t bytes);

// lanes.c
lw_handler lw_run_scalar, lw_run_rounded, lw_run_lanes, lw_run_shuffle;

// matrices.c
lw_handler lw_run_product, lw_run_fragments;

// images.c
lw_handler lw_run_image, lw_run_query;
/// Outside the image only for LW_BORDER.
int64_t lw_wrap_texel(int64_t at, int64_t size, lw_wrap mode);

// textures.c
lw_handler lw_run_texture;

#endif
