// Runs one launch on the interpreter, counts what happens, and times it with the cycle model.
//
// Nothing that these functions are given is changed, unless the launch runs in place. So they can
// be called again with another kernel, launch or card.
#ifndef LW_PROFILE_PROFILE_H
#define LW_PROFILE_PROFILE_H

#include "gpu/card.h"
#include "launch/writes.h"
#include "profile/l2_history.h"

/// Which blocks are checked for races, undefined values and warp masks.
typedef enum lw_checked_blocks {
    LW_CHECK_NO_BLOCKS,
    LW_CHECK_SOME_BLOCKS, // as many as a small share of the launch's time allows
    LW_CHECK_EVERY_BLOCK,
} lw_checked_blocks;

/// How to run and what to measure, whatever the kernel, the launch and the card.
typedef struct lw_profile_settings {
    bool exact;                   // run every block, rather than a sample of a large launch
    bool counts_only;             // leave out the cycle model
    bool no_advice;               // leave out only its advice
    bool warm;                    // time the launch as if it followed itself
    bool sweep;                   // add utilisation by resident warps
    bool keeps_lanes;             // add the lanes of one run of each instruction
    bool hashes_memory;           // hash what the run leaves in the memory of the launch's `state`
    bool keeps_writes;            // copy what the run writes to global memory
    lw_checked_blocks checks;     // a launch that saves buffers turns some into every one
    uint32_t architecture;        // whose card stands in if none is given; 0 for the code's own
    uint32_t clock_mhz;           // in place of the card's, or 0
    const lw_l2_history *history; // what a program's earlier launches left in L2, or NULL

    uint64_t budget; // warp instructions that one block may take
    uint64_t memory; // the machine's bytes, of which buffers may take half
    uint32_t threads;
    /// Called as blocks run, or NULL. Non-zero stops the run.
    int (*progress)(void *data, size_t done, size_t total);
    void *progress_data;
} lw_profile_settings;

/// The results of one run.
typedef struct lw_profiled {
    lw_executed executed;   // in the problem's arena; after a fault, it says which kind
    lw_profile profile;     // unless the launch was only run
    lw_findings findings;   // of the checks, in the profile's arena; no configuration is applied
    bool blocks_race;       // so a launch like this one should run on one thread
    const uint64_t *hashes; // of the allocations of the launch's `state`, afterwards; or NULL
    lw_strings allocations; // the names that those have in this kernel
    lw_writes writes;       // in the problem's arena, if the settings keep them
} lw_profiled;

/// Lowers the entry point for the launch, and profiles it. With no `card`, the timing is for the
/// one that stands for the architecture. The profile is made in `arena`.
bool lw_profile_entry(lw_arena *arena, const lw_loaded_entry *entry, const lw_launch *launch,
                      const lw_card *card, const lw_profile_settings *settings, lw_notes *notes,
                      lw_profiled *profiled, lw_problem *problem);
/// The same for code that is lowered for the launch already.
bool lw_profile_kernel(lw_arena *arena, const lw_unit *unit, const lw_launch *launch,
                       const lw_card *card, const lw_profile_settings *settings,
                       lw_profiled *profiled, lw_problem *problem);
/// Only times a program's launch, with cold caches, and runs no more blocks than that needs.
/// `*nanoseconds` is 0 if it takes lw_profile_kernel to say.
bool lw_time_kernel(const lw_unit *unit, const lw_launch *launch, const lw_card *card,
                    const lw_profile_settings *settings, double *nanoseconds, lw_problem *problem);
/// Only runs it. A fault is placed in the user's source.
bool lw_run_kernel(const lw_unit *unit, const lw_launch *launch,
                   const lw_profile_settings *settings, lw_executed *executed, lw_problem *problem);

typedef LW_VEC(uint64_t) lw_block_numbers;

/// Runs only these blocks, one after another, and gives what they write.
bool lw_run_blocks(const lw_unit *unit, const lw_launch *launch,
                   const lw_profile_settings *settings, const lw_block_numbers *blocks,
                   lw_writes *writes, lw_problem *problem);

#endif
