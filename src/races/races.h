// Checks a launch for data races, undefined values and wrong warp masks.
//
// The checks watch a dry run of some or all of the blocks, which leaves memory as it was. So the
// launch itself runs unobserved afterwards, on all its threads. See docs/profile/races.md.
#ifndef LW_RACES_RACES_H
#define LW_RACES_RACES_H

#include "exec/exec.h"

/// How far apart two threads are. This is an ordered scale.
typedef enum lw_thread_distance {
    LW_SAME_THREAD,
    LW_SAME_WARP,
    LW_SAME_BLOCK,
    LW_OTHER_BLOCK,
} lw_thread_distance;

typedef enum lw_race_kind {
    LW_RACE_UNORDERED,
    LW_RACE_IN_FLIGHT,    // the earlier access is asynchronous, and nothing has waited for it
    LW_RACE_NARROW_SCOPE, // both are atomic, and one's scope leaves the other's block out
    LW_RACE_NO_ACQUIRE,   // a lock orders them, but no fence follows its taking
    // The rest often work on today's GPUs.
    LW_RACE_VOLATILE,   // both are volatile or atomic
    LW_RACE_LOCKSTEP,   // they are right if the lanes of a warp stay in step
    LW_RACE_NO_FENCE,   // a shader's barrier is between them, and does not cover their memory
    LW_RACE_EARLY_TEST, // a plain load decides whether to do an atomic
} lw_race_kind;

static inline bool lw_race_is_error(lw_race_kind kind)
{
    return kind == LW_RACE_UNORDERED || kind == LW_RACE_IN_FLIGHT || kind == LW_RACE_NARROW_SCOPE ||
           kind == LW_RACE_NO_ACQUIRE;
}

/// One thread's run of one instruction.
typedef struct lw_thread_step {
    uint64_t block;
    uint32_t thread; // its index in the block; LW_NONE for a copy that reports to an mbarrier
    uint32_t insn;
} lw_thread_step;

typedef struct lw_racing_access {
    lw_thread_step at;
    lw_opcode opcode; // LW_OP_LOAD, LW_OP_STORE or LW_OP_ATOMIC
    bool is_asynchronous;
} lw_racing_access;

/// The worst example of a race between two instructions.
typedef struct lw_race {
    lw_racing_access earlier, later; // in the order in which they happened to run
    lw_race_kind kind;
    lw_thread_distance distance;
    lw_space space;
    const char *memory; // the name of the region
    uint64_t offset;
} lw_race;

typedef enum lw_undefined_use {
    LW_USED_IN_STORE,
    LW_USED_IN_ADDRESS,
    LW_USED_IN_BRANCH,
} lw_undefined_use;

/// A read of memory that nothing wrote, or a shuffle from an absent lane, whose value mattered.
typedef struct lw_undefined_value {
    lw_thread_step origin;
    const char *memory; // the name of the region; NULL for a shuffle
    lw_space space;
    uint64_t offset; // in that region; for a shuffle, the lane that was read
    uint32_t use_insn;
    lw_undefined_use use;
} lw_undefined_value;

/// Lanes that ran a `.sync` operation whose mask leaves them out.
typedef struct lw_mask_mismatch {
    lw_thread_step at; // the first of those lanes
    uint32_t mask, active, left_out;
} lw_mask_mismatch;

typedef struct lw_checked_run {
    LW_VEC(lw_race) races;
    LW_VEC(lw_undefined_value) undefined;
    LW_VEC(lw_mask_mismatch) masks;
    bool blocks_race; // two blocks race, so the results may depend on the host's threads

    uint64_t blocks;        // that were checked, wholly or in part
    uint64_t partial;       // those of them that were stopped before their end
    uint64_t instructions;  // warp instructions that were checked
    bool ran_out_of_memory; // the checks stopped for that reason
    bool skipped_heap; // the kernel used memory from device-side `malloc`, which is not checked
    bool has_untried_values; // some values are undefined, and may or may not matter
    uint64_t shadow_bytes;   // memory that recorded the accesses
} lw_checked_run;

typedef struct lw_check_limits {
    bool every_block; // rather than as many as a small share of the launch's time allows
    uint64_t memory;  // bytes that the checks may take
} lw_check_limits;

/// A fault only ends the checks, since the launch itself will report it.
lw_checked_run lw_check_launch(lw_arena *arena, lw_dispatch *dispatch, lw_check_limits limits,
                               bool is_triton);

#endif
