// Runs chosen blocks of a launch for an observer, and then puts memory back as it was.
//
// Each block runs with only its cluster, on the caller's thread. It prints nothing, and a barrier
// of the whole grid opens for it at once. A block sees what the earlier blocks of the same dry run
// wrote.
#ifndef LW_EXEC_DRY_RUN_H
#define LW_EXEC_DRY_RUN_H

#include "exec/exec.h"

typedef struct lw_dry_run lw_dry_run;

typedef struct lw_block_length {
    uint64_t instructions;       // the warp instructions that ran
    uint64_t peers_instructions; // those of the other blocks of its cluster
    bool truncated;              // the block reached its limit before its end
} lw_block_length;

/// `observer` may be NULL. The dispatch's own observers are not told. Returns NULL on failure.
lw_dry_run *lw_dry_run_open(lw_dispatch *dispatch, const lw_observer *observer,
                            lw_problem *problem);
/// Sets how many instructions each warp runs in its turn. A block's limit is tested between rounds.
void lw_dry_run_set_turn(lw_dry_run *run, uint32_t instructions);
/// Makes the warps of each block take their turns from the last to the first.
void lw_dry_run_reverse_warps(lw_dry_run *run);
/// Gives a persistent block only its share of the work that blocks take from a counter; see
/// tickets.c.
void lw_dry_run_deal_work(lw_dry_run *run);
/// Leaves out the arithmetic of asynchronous products, for a run whose values are not needed.
void lw_dry_run_skip_products(lw_dry_run *run);
/// Whether blocks can wait for earlier ones, and so must be run in order from the first.
bool lw_dry_run_needs_order(const lw_dry_run *run);
/// Runs a block until it ends, or has taken about `limit` warp instructions. Returns false after a
/// fault or a cancellation; the block is then the dispatch's `required_block`, and the dry run can
/// only be closed.
bool lw_dry_run_block(lw_dry_run *run, uint64_t block, uint64_t limit, lw_block_length *length,
                      lw_problem *problem);
/// The same for all the blocks of a cooperative launch, which take turns and do meet at the grid's
/// barrier. The limit is for all of them together.
bool lw_dry_run_grid(lw_dry_run *run, uint64_t limit, lw_block_length *length, lw_problem *problem);
/// Undoes what the blocks wrote.
void lw_dry_run_close(lw_dry_run *run);

#endif
