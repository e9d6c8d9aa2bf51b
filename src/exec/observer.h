// Observers: code that watches a run of the interpreter without changing it.
//
// An observer is a state and a set of callbacks, any of which may be NULL. A launch's observers are
// known when its kernel is decoded, and the decoder emits a step for an event only if one of them
// has its callback. So the events that come with every instruction, value or access slow down only
// the runs that ask for them. An observer that needs only totals takes the two summaries instead,
// which are nearly free.
//
// A warp is named by its index in its block, and an instruction by its id in the module.
#ifndef LW_EXEC_OBSERVER_H
#define LW_EXEC_OBSERVER_H

#include "gpu/memory.h"
#include "ir/ir.h"

enum {
    LW_WIDEST_WAVE = 64,    // lanes
    LW_NAMED_BARRIERS = 16, // in a block
    LW_WARPGROUP_WARPS = 4,
    // After the named barriers, each warpgroup has one where its warps wait for their products.
    LW_BARRIERS = LW_NAMED_BARRIERS + 8,
};

/// A contiguous range of memory, as one host thread sees it: an allocation, a variable, or the
/// stack or shared memory of machine code.
typedef struct lw_region {
    const char *name;
    lw_space space;
    uint32_t allocation; // its index in the dispatch, or LW_NONE
    uint32_t start;      // its offset in the frame if private, or in the block's memory if shared
    uint8_t *bytes;      // NULL for private memory
    uint64_t address, size;
    uint64_t used;          // one past the last byte that was touched
    uint64_t block;         // for shared memory: the number of the block that owns it
    _Atomic uint8_t *pages; // these two are as in lw_allocation
    uint64_t unpaged;
} lw_region;

typedef enum lw_access_kind {
    LW_ACCESS_MEMORY,    // a load, a store or an atomic
    LW_ACCESS_TEXTURE,   // a fetch through a CUDA texture object, at the last texel that it read
    LW_ACCESS_IMAGE,     // a shader's; `lanes` omits those that sample, or are outside the image
    LW_ACCESS_BULK_COPY, // the read or the write of a copy that one lane makes for its warp
    LW_ACCESS_QUERY,     // a resource's size or layout, for which `lanes` is empty
} lw_access_kind;

/// One warp's access to one space. A generic access that reaches two spaces is reported twice.
typedef struct lw_warp_access {
    lw_access_kind kind;
    uint32_t warp, insn;
    const lw_op *op;  // gives the access's scope and ordering, and what an atomic does
    lw_opcode opcode; // LW_OP_LOAD, LW_OP_STORE or LW_OP_ATOMIC
    lw_space space;
    uint32_t bytes;       // per lane
    bool may_pair;        // lanes that share addresses may save passes through the banks
    uint64_t allocations; // bit i % 64 is set if the instruction used allocation i
    uint64_t lanes;
    // These arrays are indexed by lane, and are set only for `lanes`.
    lw_region *const *regions;
    const uint64_t *offsets;   // bytes from the start of the lane's region
    const uint64_t *addresses; // for MEMORY and TEXTURE: no two allocations share one of these
} lw_warp_access;

/// The lanes of a load, a store or an atomic that are about to reach one region, within its bounds.
typedef struct lw_coming_access {
    uint32_t warp, insn;
    const lw_op *op;
    lw_opcode opcode; // LW_OP_LOAD, LW_OP_STORE or LW_OP_ATOMIC
    uint32_t bytes;   // per lane
    const lw_region *region;
    uint64_t lanes;
    uint64_t start, end;       // the range of the region that holds all the lanes' bytes
    const uint32_t *distances; // indexed by lane: bytes from `start`
    // What a store writes, or an atomic's first operand: its parts, which are adjacent in memory,
    // each indexed by lane.
    const uint32_t *const *parts;
    uint32_t part_bytes;
    uint32_t skipped_words; // a bit for each word that is not written, or is loaded and dropped
    // Private memory is interleaved: a lane's word i is private_words[i * private_stride + lane].
    uint32_t *private_words;
    uint32_t private_stride;
} lw_coming_access;

/// A warp's asynchronous accesses are committed in groups, and the groups of one queue complete in
/// order. Copies (cp.async, and bulk copies to global memory) share a queue.
typedef enum lw_async_queue {
    LW_QUEUE_COPIES,
    LW_QUEUE_PRODUCTS, // a warpgroup's matrix products, which read shared memory
    LW_ASYNC_QUEUES,
} lw_async_queue;

/// An observer sees a block's tensor memory as if it lay far beyond the end of its shared memory,
/// with one byte for each column of each 16 lanes. Its accesses are all `async_access` events.
enum {
    LW_TENSOR_LANES = 128,
    LW_TENSOR_COLUMNS = 512,
    LW_TENSOR_BAND_LANES = 16,
    LW_TENSOR_MEMORY_START = 1 << 20,
};

/// Adjacent bytes that an asynchronous unit, such as TMA, reads or writes for one lane. They are in
/// flight from the issue until a wait or an mbarrier's phase says that they are done.
typedef struct lw_async_access {
    uint32_t warp, lane, insn;
    const lw_op *op;
    lw_opcode opcode; // LW_OP_LOAD, LW_OP_STORE, or LW_OP_ATOMIC for a reduction
    const lw_region *region;
    uint64_t offset, bytes;
    // With a region here, the access completes with the current phase of the mbarrier at this
    // offset. Otherwise it completes with the next group that its warp commits to `queue`.
    const lw_region *mbarrier_region;
    uint32_t mbarrier;
    lw_async_queue queue;
} lw_async_access;

typedef enum lw_mbarrier_action {
    LW_MBARRIER_ARRIVE,         // an arrival, or a change in the bytes that the phase expects
    LW_MBARRIER_AFTER_COPIES,   // the same, once the lanes' earlier cp.async copies are done
    LW_MBARRIER_AFTER_PRODUCTS, // an arrival once all the warp's earlier `tcgen05` work is done
    LW_MBARRIER_WAIT,           // the lanes test the phase, or have waited for it
} lw_mbarrier_action;

typedef enum lw_work_kind {
    LW_WORK_COPY_IN, // a bulk copy to shared memory
    LW_WORK_COPY_OUT,
    LW_WORK_PRODUCT,        // one warp's issue of its warpgroup's product
    LW_WORK_TENSOR_PRODUCT, // a product whose sums are in tensor memory
    LW_WORK_TENSOR_COMMIT,  // the warp's next arrivals come only when those products are done
} lw_work_kind;

/// The whole of what one instruction gives the copy engine or the tensor cores to do.
typedef struct lw_engine_work {
    lw_work_kind kind;
    uint32_t warp;
    uint32_t bytes;  // the shared memory that it reads or writes in one block
    uint32_t blocks; // the blocks that get a copy, or that share a product
    uint32_t multiply_adds,
        depth;       // a product's size in one block, and its K; both are halved if it is sparse
    bool fills_half; // the product has rows for only half of the tensor cores
    uint64_t stream; // equal for the copies that fetch one operand's tiles
} lw_engine_work;

/// A summary of the runs of one access in which the lanes kept their relative positions.
typedef struct lw_access_pattern {
    uint32_t insn;
    lw_opcode opcode;
    lw_space space;
    uint32_t bytes;  // per lane
    bool is_aligned; // each address is known to be a multiple of `bytes`
    bool may_pair;   // as in lw_warp_access
    uint32_t lanes;
    uint64_t serial;              // on one thread, no two different patterns have the same
    const struct lw_steps *steps; // those of the run, which work out costs
    const int32_t *distances;     // each lane's distance from the first; 0 if it is inactive
    const uint64_t *runs;         // indexed by the first lane's address modulo LW_SECTOR_BYTES
    uint32_t phases;              // bit i is set if runs[i] is not 0
} lw_access_pattern;

/// One result of one operation, in every lane of a warp.
typedef struct lw_written_value {
    uint32_t op, result;    // the operation's id, and the index of its result
    uint32_t first_thread;  // the index in the block of the warp's lane 0
    uint64_t lanes;         // the lanes that ran the operation
    const uint64_t *values; // indexed by lane
} lw_written_value;

typedef struct lw_observer {
    void *state; // the first argument of every callback

    // With these two, each host thread has its own state. Without them, a launch uses one thread.
    /// Returns an empty state for one thread.
    void *(*fork)(void *state, lw_arena *arena);
    /// Moves what a thread has gathered into `state`. It is called while no block runs.
    void (*merge)(void *state, void *forked);

    /// The events that follow are this block's. Blocks are resumed only in a cooperative launch or
    /// a cluster.
    void (*block)(void *state, uint64_t block, bool resumes);
    /// The current block's last warp has exited.
    void (*block_end)(void *state, uint64_t block);
    /// A warp issues an instruction. `lanes` are the active ones, whatever its guard says.
    void (*instruction)(void *state, uint32_t warp, uint32_t insn, uint64_t lanes);
    /// An operation has written a result. Asking for this turns off the decoder's optimisations.
    void (*value)(void *state, const lw_written_value *value);
    /// An integer comparison is about to run. `distance` is the furthest that its operands' low
    /// words are apart in any lane. Asking for this turns off the decoder's optimisations too.
    void (*comparison)(void *state, uint32_t op, uint32_t distance);
    /// A branch, a switch or an indirect call sends its lanes in two or more ways.
    void (*divergence)(void *state, uint32_t warp, uint32_t insn, uint32_t ways);

    /// A warp has made an access. A variable or a constant at a fixed offset is not memory to the
    /// interpreter, and gives no event. Nor does what `printf`, `malloc` and `free` read.
    void (*access)(void *state, const lw_warp_access *access);
    /// Asked before each load, store and atomic. The space is LW_SPACE_GENERIC if it is not known
    /// yet. An access that is wanted is reported to `patterned_access` if it can be, which is far
    /// faster, and otherwise to `access`. One that is not wanted may still come to `access`.
    bool (*wants_access)(void *state, uint32_t warp, lw_opcode opcode, lw_space space);
    /// `address` is the first lane's, as in lw_warp_access.
    void (*patterned_access)(void *state, uint32_t warp, const lw_access_pattern *pattern,
                             uint64_t address);
    /// A load, a store or an atomic is about to run. Unlike `access`, this keeps the fast paths.
    /// The two halves of a cp.async come here, with LW_ASYNCHRONOUS, and join LW_QUEUE_COPIES. So
    /// does an operation on an mbarrier that runs as an ordinary atomic or load.
    void (*before_access)(void *state, const lw_coming_access *access);
    /// Bytes of an allocation are about to change. The range may have gaps that stay as they are.
    void (*before_write)(void *state, const lw_region *region, uint64_t offset, uint64_t bytes);

    /// A warp arrives at a barrier of its block, and unless it only signals, waits there.
    void (*barrier_arrival)(void *state, uint32_t warp, uint32_t barrier, bool waits);
    /// The last warp has arrived, so those that wait at the barrier go on.
    void (*barrier_release)(void *state, uint32_t barrier);
    /// Lanes have passed a fence, a WARPSYNC or a barrier. The operation's `order` gives its
    /// scopes.
    void (*fence)(void *state, uint32_t warp, uint32_t insn, const lw_op *op, uint64_t lanes);
    /// Lanes of a warp have met at a WARPSYNC or a __syncwarp, perhaps from different places.
    void (*warp_sync)(void *state, uint32_t warp, uint64_t lanes);
    /// Lanes are about to run a shuffle, a vote, a matrix operation, or a wait for other lanes.
    /// `masks` is indexed by lane, and is NULL unless the instruction has a mask as an operand.
    void (*collective)(void *state, uint32_t warp, uint32_t insn, uint64_t lanes,
                       const uint32_t *masks);
    /// In a shuffle, `lane` has read `source`, which does not take part. The result is undefined,
    /// and the observer may replace it.
    void (*absent_lane)(void *state, uint32_t warp, uint32_t insn, uint32_t lane, uint32_t source,
                        uint64_t *result);

    /// An asynchronous unit starts an access. This comes before any byte moves, and before the
    /// mbarrier is told.
    void (*async_access)(void *state, const lw_async_access *access);
    /// The warp's accesses since its last commit become a group, which may be empty.
    void (*async_commit)(void *state, uint32_t warp, lw_async_queue queue);
    /// The warp has waited until only its newest `pending` groups can still be in flight.
    void (*async_wait)(void *state, uint32_t warp, lw_async_queue queue, uint32_t pending);
    /// Lanes use the mbarrier at an offset of shared memory, in a step that sends no
    /// `before_access`. This comes before an arrival changes it, and after a wait has ended.
    void (*mbarrier)(void *state, uint32_t warp, uint64_t lanes, const lw_region *region,
                     uint32_t offset, lw_mbarrier_action action);
    /// An arrival or a copy has changed an mbarrier of sm_90, and perhaps ended its phase.
    void (*phase_update)(void *state, uint32_t warp, const lw_region *region, uint32_t offset,
                         bool completes);
    /// This follows the instruction's `async_access` events, and comes before its `phase_update`.
    void (*engine_work)(void *state, const lw_engine_work *work);
    /// Lanes arrive at their cluster's barrier. `cluster` is the same for all of its blocks.
    void (*cluster_arrival)(void *state, uint64_t cluster, uint32_t warp, uint64_t lanes);
    /// Lanes have waited for the cluster's barrier, and go on.
    void (*cluster_wait)(void *state, uint64_t cluster, uint32_t warp, uint64_t lanes);

    // Summaries. They come late and in no order, but always before `merge` and the launch's end.
    /// Warps ran the instructions in [first, end) `runs` times, with `lanes` active lanes in all.
    void (*segment_runs)(void *state, uint32_t first, uint32_t end, uint64_t runs, uint64_t lanes);
    /// With this callback, each access is reported once: either here, or to `access`.
    void (*access_pattern)(void *state, const lw_access_pattern *pattern);
} lw_observer;

typedef LW_VEC(lw_observer) lw_observers;

/// Loops over the set bits of `mask`, from the lowest, with their index in `lane`.
#define LW_EACH_LANE(lane, mask)                                                                   \
    for (uint64_t rest_##lane = (mask), (lane) = 0;                                                \
         rest_##lane && ((lane) = (uint64_t)__builtin_ctzll(rest_##lane), true);                   \
         rest_##lane &= rest_##lane - 1)

#endif
