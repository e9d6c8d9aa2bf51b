// What the interpreter's files for sm_90 and later share: clusters, mbarriers, bulk copies and
// tensor memory. products.h adds what the matrix products need.
//
// An asynchronous unit does all its work as it is issued, which is one of the orders that a correct
// kernel allows for. Observers are told that the work is in flight until it is waited for, so the
// race checks see a missing wait even though the results do not show it.
#ifndef LW_EXEC_ASYNC_H
#define LW_EXEC_ASYNC_H

#include "exec/machine.h"

/// One lane of a warp, at the step that it is running.
typedef struct lw_issuer {
    const lw_exec_step *step;
    lw_warp *warp;
    uint32_t lane;
} lw_issuer;

/// A uniform instruction runs once for its warp, and is put down to the first lane.
static inline lw_issuer lw_issuer_of(const lw_exec_step *step, lw_warp *warp)
{
    return (lw_issuer){step, warp, lw_first_lane(warp->lanes)};
}

static inline uint32_t lw_source_word(const lw_issuer *by, uint32_t index)
{
    return lw_slot(by->warp, by->step->decoded->sources[index].low)[by->lane];
}

static inline uint64_t lw_source_pair(const lw_issuer *by, uint32_t index)
{
    return lw_source_word(by, index) | (uint64_t)lw_source_word(by, index + 1) << 32;
}

/// These two stop the run and give false: for a mistake in the kernel, and for what is not covered.
#define LW_MISUSE(by, ...)                                                                         \
    (lw_raise((by)->warp, (by)->step->insn, (by)->lane, LW_TRAP, __VA_ARGS__), false)
#define LW_NOT_COVERED(by, ...)                                                                    \
    (lw_stop((by)->warp, (by)->step->insn, (by)->lane, LW_UNSUPPORTED,                             \
             "`profile` does not cover " __VA_ARGS__),                                             \
     false)

/// A place in memory that has been checked against its region's bounds.
typedef struct lw_memory_place {
    lw_region *region;
    uint64_t offset;
} lw_memory_place;

static inline uint8_t *lw_bytes_at(lw_memory_place place)
{
    return place.region->bytes + place.offset;
}

/// The bytes that an access needs, and what their address must be a multiple of.
typedef struct lw_access_span {
    lw_opcode opcode;
    uint32_t bytes, alignment;
} lw_access_span;

// access.c. These return false after a fault.

/// Finds an address in global or constant memory. The region that `*place` has is tried first.
bool lw_find_global(const lw_issuer *by, uint64_t address, lw_access_span span,
                    lw_memory_place *place);
bool lw_check_place(const lw_issuer *by, lw_memory_place place, lw_access_span span);

// clusters.c

/// The state of the block that has a rank in the current cluster.
static inline lw_block_state *lw_block_of_rank(lw_worker *worker, uint32_t rank)
{
    return rank == worker->block.rank ? &worker->block : &worker->cluster[rank];
}

/// The same address in the shared memory of another block of the cluster.
static inline uint32_t lw_address_in_rank(uint32_t address, uint32_t rank)
{
    return (address & LW_SHARED_OFFSET_MASK) | rank << LW_RANK_SHIFT;
}

static inline uint32_t lw_own_address(const lw_issuer *by, uint32_t address)
{
    return lw_address_in_rank(address, by->warp->worker->block.rank);
}

/// Finds an address in the shared memory of the block that its top byte names. False after a fault.
bool lw_find_shared(const lw_issuer *by, uint32_t address, lw_access_span span,
                    lw_memory_place *place);
/// Whether the block has another to pair with. If not, that is a fault.
bool lw_has_partner(const lw_issuer *by);
lw_handler lw_run_cluster_arrival, lw_run_cluster_wait;

// mbarriers.c

/// Checks the address of an mbarrier, as lw_find_shared does.
bool lw_find_mbarrier(const lw_issuer *by, uint32_t address, lw_memory_place *place);
/// The bits of a new mbarrier.
uint64_t lw_new_mbarrier(uint32_t arrivals);
/// Applies arrivals, and adds to the bytes that the phase waits for; bytes that have come are
/// negative. Wakes the lanes that wait, if that ends the phase. Returns the state before.
uint64_t lw_update_mbarrier(const lw_issuer *by, uint32_t address, lw_memory_place place,
                            uint32_t arrivals, int32_t bytes);
lw_handler lw_run_mbarrier_arrival, lw_run_mbarrier_test;

// bulk_copies.c

/// Where a copy puts its data in the cluster's shared memory, and the mbarriers that it tells.
typedef struct lw_deliveries {
    struct {
        lw_memory_place data, mbarrier;
        uint32_t mbarrier_address;
    } to[LW_LARGEST_CLUSTER];
    uint32_t count;
    uint32_t bytes;   // for each
    uint32_t padding; // those of the bytes that an mbarrier does not count
} lw_deliveries;

/// The sources that every bulk copy has, as ir/methods.def lists them.
enum {
    LW_COPY_SHARED,
    LW_COPY_OTHER,
    LW_COPY_BYTES = 3,
    LW_COPY_OFFSETS = LW_COPY_BYTES,
    LW_COPY_MBARRIER,
    LW_COPY_RANKS,
    LW_COPY_COORDINATES,
};

/// Checks the destinations of a copy to shared memory, and tells the observers of its writes.
bool lw_begin_deliveries(const lw_issuer *by, lw_access_span span, lw_deliveries *deliveries);
/// Repeats what the first destination holds in the others, and tells each one's mbarrier.
void lw_end_deliveries(const lw_issuer *by, const lw_deliveries *deliveries);
/// Tells the observers that a copy reaches some bytes. With no `mbarrier`, its group completes it.
void lw_report_copy(const lw_issuer *by, lw_memory_place place, lw_access_span span,
                    const lw_memory_place *mbarrier);
/// Tells the observers that an engine has work, and fills in its warp.
void lw_report_transfer(const lw_issuer *by, lw_engine_work work);
/// Combines each element of `from` into the one at `to`, atomically. False after a fault.
bool lw_reduce_elements(const lw_issuer *by, lw_number_type type, uint8_t *to, const uint8_t *from,
                        uint32_t bytes);
lw_handler lw_run_copy_in, lw_run_copy_out, lw_run_remote_store, lw_run_work_request;

// tensor_copies.c
lw_handler lw_run_tensor_load, lw_run_tensor_store;

// tensor_memory.c
/// Sets up the reserved shared memory through which a pair of blocks allocates.
void lw_prepare_pair(lw_block_state *block);
lw_handler lw_run_column_allocation, lw_run_column_release, lw_run_tensor_memory_access,
    lw_run_tensor_memory_copy;

/// Where some columns of a block's tensor memory start, in its lane 0. Each column's lanes are
/// adjacent. Returns NULL after a fault, as when the columns are not allocated.
uint32_t *lw_tensor_columns(const lw_issuer *by, uint32_t rank, uint32_t address, uint32_t count);
/// Tells the observers of an access to some lanes and columns, from an address.
void lw_report_tensor_access(const lw_issuer *by, uint32_t rank, lw_opcode opcode, uint32_t address,
                             uint32_t lanes, uint32_t columns);

#endif
