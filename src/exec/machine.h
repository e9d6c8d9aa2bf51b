// The interpreter's internal types and functions.
//
// A module is decoded once into an array of steps, each with a pointer to the function that runs it
// (threaded code). Each warp has a frame, which follows its lw_warp in memory. Every value lives in
// a slot of the frame, which holds a 32-bit word for each lane: a boolean is 0 or 1, a narrower
// value has zeros above it, and a 64-bit value takes two slots. Constants and private memory are
// slots too. A slot is named by its offset in bytes from the warp.
#ifndef LW_EXEC_MACHINE_H
#define LW_EXEC_MACHINE_H

#include "base/integer.h"
#include "exec/costs.h"
#include "exec/exec.h"
#include "exec/tiles.h"
#include "gpu/memory.h"
#include "os/system.h"

#include <stdatomic.h>
#include <string.h>

enum {
    LW_CHUNK_LANES = 32, // lanes that one arithmetic step computes; a wider wave takes two steps
    LW_CHUNK_BYTES = 4 * LW_CHUNK_LANES,
    LW_MAX_CALL_DEPTH = 256, // the limit on nested calls, unless the stack has room for more
    LW_MOST_PARTS = 8,       // the most slots that one access moves
};

typedef struct lw_exec_step lw_exec_step;
typedef struct lw_access_site lw_access_site;
typedef struct lw_warp lw_warp;
typedef struct lw_worker lw_worker;

/// Runs one step. Returns the next step, or NULL when the warp cannot go on for now.
typedef const lw_exec_step *lw_handler(const lw_exec_step *step, lw_warp *warp);

/// The slots of a value's two words. `high` is LW_SLOT_ZEROS for a value of up to 32 bits.
typedef struct lw_value {
    uint32_t low, high;
} lw_value;

/// An operation with the slots of its operands, for the steps that are not plain arithmetic. Both
/// lists continue past their ends with a few slots that are harmless to use.
typedef struct lw_decoded_op {
    const lw_op *op;
    uint32_t width, source_width; // bits in the first result and in the first source
    lw_value *results, *sources;
    const lw_exec_step *
        *targets;         // a switch's targets, at the indices of the sources that name them
    uint32_t float_modes; // the entry point's lw_float_modes
} lw_decoded_op;

typedef enum lw_path_state {
    LW_PATH_READY,
    LW_PATH_AT_BSYNC,      // waiting at a convergence barrier
    LW_PATH_AT_WARPSYNC,   // waiting for the lanes of a mask, wherever they are
    LW_PATH_AT_COLLECTIVE, // waiting for the lanes of a mask to come to the same shuffle or vote
    LW_PATH_AT_BARRIER,    // waiting at a barrier of the block
    // These two resume at the step that made them wait, and not after it.
    LW_PATH_AT_MBARRIER, // waiting for a phase of the mbarrier at the offset `waits_for`
    LW_PATH_AT_CLUSTER,  // waiting at the barrier of the cluster
} lw_path_state;

/// One unit of decoded work. Its handler decides which member of each union is in use.
struct lw_exec_step {
    lw_handler *run;
    union {
        const lw_exec_step *target; // where a jump, a branch, a call or a failed guard goes
        const lw_decoded_op *decoded;
        const lw_access_site *site;
        const lw_value *arguments; // the registers of an indirect call's arguments
        const char *message;       // the reason that the step stops the run
    };
    lw_value to, a, b, c; // the result and the sources
    uint32_t mask;        // the slot that says which lanes are written
    union {
        uint32_t result_mask;  // a bit for each bit of a narrow result
        uint32_t instructions; // the counted instructions in a segment
        uint32_t negated;      // a guard or a branch takes the lanes whose condition is false
        uint32_t index_limit;  // the first index that is out of bounds
        uint32_t index_width;  // bits in a signed index
        uint32_t rounding;     // one of the LW_ROUNDS flags
        uint32_t skips_values; // a matrix product only checks that it could run
        uint32_t result_index; // which of an operation's results is reported
        struct {
            uint16_t result, source;
        } widths; // bits in the result and the first source, for lw_run_scalar
    };
    union {
        uint32_t segment; // an index in the program's `segments`
        uint32_t site_id; // an index in the program's `sites`
        uint32_t op;      // the id of the operation that is reported
        uint32_t opcode;  // the operation for lw_run_scalar
        uint32_t convergence_barrier;
        uint32_t is_structured;  // a jump or a branch is in a shader, not in machine code
        uint32_t slot_bytes;     // the size of a slot, for a step that covers a whole wave
        uint32_t step_count;     // the steps after this one that run in its rounding mode
        uint32_t observer;       // an index in the worker's `observers`
        uint32_t pending_groups; // the groups of copies that a wait leaves in flight
        uint32_t clock_word;     // 0 for the clock's low word, and 1 for its high word
        lw_path_state wait_state;
    };
    uint32_t insn; // the instruction's id; LW_NONE for a branch whose divergence is not reported
};

// Values of a site's `region` for accesses whose region is known only when they run.
enum {
    LW_BY_ADDRESS = INT32_MAX - 1, // each lane's address says which
    LW_BY_HANDLE,                  // each lane's handle says which
};

/// A decoded load, store or atomic. It moves one or more parts, which are adjacent in memory.
struct lw_access_site {
    const lw_op *op;
    uint32_t insn;
    lw_opcode opcode;
    lw_space space;  // LW_SPACE_GENERIC if the region is not known
    uint32_t region; // an index in the program's `regions`, LW_BY_ADDRESS or LW_BY_HANDLE
    uint32_t handle; // the slot of the handle, for LW_BY_HANDLE
    lw_value address;
    int32_t displacement; // a constant that is added to the address
    bool wide;            // the address has 64 bits
    bool generic;         // the address may be in the window of shared or local memory
    bool may_pair;        // lanes that share addresses may save passes through the banks
    bool skips_values;    // it is checked and counted, but moves no bytes; see relevance.c
    bool reads_table; // it loads from a shader's table of constants, and counts as a constant load
    uint32_t bytes, part_bytes, alignment;
    uint32_t parts[LW_MOST_PARTS]; // the slot that each part is loaded to or stored from
    uint64_t lanes;                // the lanes that give an address
    uint32_t unused;               // a bit for each word of a load that nothing goes on to use
    uint32_t skipped;              // a bit for each part that a store does not write
    uint32_t fill;         // the slot of a predicate that is false where a load gives zeros, or 0
    bool may_take_tickets; // see tickets.c
    bool partly_filled;    // the address's low bits count trailing zero bytes; see LW_METHOD_FILL
    const lw_decoded_op *decoded; // an atomic's operands
    lw_handler *unfiltered;       // the step that lw_run_filtered_access runs
    // Where values are skipped, later accesses that differ only in their displacement are checked
    // and counted with this one. Their steps are here, and not among the program's.
    LW_VEC(lw_exec_step) followers;
    int32_t least_move, most_move; // the range of their displacements, from this one's
};

/// The words that hold what one vector of lanes loads.
typedef struct lw_window {
    int32_t start; // the distance of the first
    uint32_t words;
} lw_window;

/// What one worker remembers of a site's last run: its region, and its lanes' addresses relative to
/// the first active lane's. These seldom change, so the fast path only checks that they still hold.
typedef struct lw_site_cache {
    _Alignas(64) int32_t pattern[LW_CHUNK_LANES]; // each lane's distance; 0 if it was not active
    lw_region *region; // NULL until the site has reached one that is not private
    uint64_t offset;   // the first lane's, in the last run that took the fast path
    uint64_t serial;   // as in lw_access_pattern
    lw_space space;
    uint32_t phases;     // bit i is set if runs[i] is not 0
    uint32_t lanes;      // the active lanes; 0 if there is no pattern yet
    uint32_t bits;       // the OR of all the distances, which shows their alignment
    int32_t least, most; // the range of the distances
    enum {
        LW_SCATTERED,
        LW_ONE_ADDRESS,
        LW_CONTIGUOUS, // all lanes are active, and each one's bytes follow its neighbour's
        LW_IN_WINDOWS, // the lanes of each vector are within a few words
        LW_IN_QUADS,   // each four lanes access consecutive words
    } shape;
    uint32_t repeats; // loads that have had this scattered pattern
    lw_window windows[LW_CHUNK_LANES / 8];
    uint64_t runs[LW_SECTOR_BYTES]; // runs not yet reported, as in lw_access_pattern
} lw_site_cache;

/// Lanes of a warp that are converged with each other, and are not running.
typedef struct lw_path {
    uint64_t lanes;
    const lw_exec_step *at; // the step at which they resume
    lw_path_state state;
    uint32_t
        waits_for;  // the number of the barrier that they wait at, or the mask that they wait for
    uint32_t depth; // calls that they are inside
} lw_path;

struct lw_warp {
    uint64_t lanes;  // the active lanes that pass the current instruction's guard
    uint64_t active; // the lanes of the path that is running
    uint64_t alive;  // the lanes that have not exited
    bool full;       // `lanes` is all that are alive, so writes need no mask
    bool faulted;
    bool arrived;    // all its live lanes wait at one barrier of the block
    int64_t quantum; // instructions left before another warp has a turn
    lw_worker *worker;
    struct lw_segment_tally *tallies; // a copy of the worker's pointer, which saves a load
    lw_site_cache *caches;            // likewise
    const lw_exec_step *resume;       // where its next turn starts; NULL if a path has to be chosen
    uint32_t index;                   // its place in the block
    uint32_t barrier_votes;           // threads whose predicate was true at the last barrier
    uint32_t barrier_threads;         // threads that its barrier waits for; 0 means the whole block
    uint64_t timed_out;    // the lanes whose test of an mbarrier is to fail, and not wait again
    uint64_t ended_phases; // a bit for each mbarrier, modulo 64, whose phase it has ended since it
                           // last gave way
    uint64_t
        cluster_arrivals; // the lanes that have arrived at the cluster's barrier since it opened
    uint64_t yielded;     // the lanes that have run a YIELD
    uint32_t spins;       // yields since a path was last released
    uint32_t path_count;
    lw_path paths[LW_WIDEST_WAVE];
    uint16_t depths[LW_WIDEST_WAVE]; // calls that each lane is inside
    uint32_t *returns; // the steps that calls return to, indexed by depth and then by lane
};

/// The fixed slots at the start of every frame. They are as wide as the widest wave.
enum {
    LW_SLOT_LANES = (sizeof(lw_warp) + 63) / 64 * 64, // all ones in each of the warp's `lanes`
    LW_SLOT_ONES = LW_SLOT_LANES + 4 * LW_WIDEST_WAVE,
    LW_SLOT_ZEROS = LW_SLOT_ONES + 4 * LW_WIDEST_WAVE,
    LW_SLOT_SINK = LW_SLOT_ZEROS + 4 * LW_WIDEST_WAVE, // takes results that nothing reads
    LW_FIRST_SLOT = LW_SLOT_SINK + 4 * LW_WIDEST_WAVE,
};

/// Consecutive instructions that always run with the same active lanes: a basic block, or the part
/// of one between calls and waits.
typedef struct lw_segment {
    uint32_t first_insn, end;
    uint32_t cost; // a rough measure of its time, in vector steps
} lw_segment;

/// How often a segment has run since observers were last told, and the sum of its active lanes.
typedef struct lw_segment_tally {
    uint64_t runs, lanes;
} lw_segment_tally;

/// A slot that holds the same bits in every lane of every frame.
typedef struct lw_constant {
    uint32_t slot, bits;
} lw_constant;

/// One word of a system value, such as a thread's id. Its slot is set as a warp starts, to
/// by_thread[thread] + factor * (the block's id on `axis`).
typedef struct lw_system_value {
    uint32_t slot, axis, factor;
    const uint32_t *by_thread; // padded to a whole number of slots
} lw_system_value;

/// A function that an indirect call can reach.
typedef struct lw_callee {
    uint64_t address;
    const lw_exec_step *first;
} lw_callee;

/// The events that some observer wants, of those for which the decoder emits different steps.
typedef struct lw_subscriptions {
    bool instructions, values, comparisons, fences, writes;
    bool coming_accesses, synchronisation, product_reads;
    bool operands;      // each operation's operands must exist, so none can be optimised away
    bool some_accesses; // an observer has `wants_access`
    bool every_access;  // an observer has `access`, and neither a filter nor the summary
} lw_subscriptions;

/// A decoded module. Workers share it, and do not change it.
typedef struct lw_program {
    const lw_dispatch *dispatch;
    const struct lw_steps *hot; // the vector steps for this processor
    lw_observers observers;
    lw_subscriptions observed;
    bool is_machine_code; // lanes reconverge where instructions say, not where the code's structure
                          // does
    bool has_calls;       // it has a call
    bool has_barriers;    // it has a barrier of the block
    bool communicates; // its blocks can see each other's progress, so they must run one at a time
    bool has_mbarriers, has_tensor_memory;
    bool allocates_in_pairs; // two blocks allocate their tensor memory together
    bool runs_clusters;      // it has several blocks in a cluster, or uses the cluster's barrier
    uint32_t cluster_size;   // blocks; 1 with no clusters
    uint32_t threads, warps; // in one block
    uint32_t slot_lanes;     // words in a slot: 32 or 64
    uint32_t frame_bytes;
    uint32_t cleared_end; // the slots below this one are registers and variables, which start as 0
    uint32_t convergence_slot; // the slot of the first convergence barrier
    uint32_t shared_bytes, max_call_depth;
    LW_VEC(lw_exec_step) steps; // a warp starts at the first
    LW_VEC(lw_segment) segments;
    LW_VEC(const lw_access_site *) sites;
    LW_VEC(lw_constant) constants;
    LW_VEC(lw_system_value) system_values;
    LW_VEC(lw_callee) callees;
    LW_VEC(lw_region) regions; // the dispatch's allocations come first, with the same indices
    uint32_t *object_regions;  // each object's region, or LW_BY_ADDRESS, or LW_NONE
    uint32_t shared_region, stack_region; // only for machine code
    uint32_t
        first_rank_region; // in a cluster, the first of the regions for each block's shared memory
    const float *narrow_values; // the value of each byte as each lw_number_type, if it is needed
} lw_program;

/// One of a block's barriers, since it last opened.
typedef struct lw_barrier {
    uint32_t warps;   // warps that have arrived
    uint32_t threads; // threads that it waits for; 0 means the whole block
    uint32_t votes;   // threads that arrived with a true predicate
} lw_barrier;

/// The state of one page of a paged allocation.
enum {
    LW_PAGE_EMPTY,
    LW_PAGE_BUSY,    // a thread is changing its state
    LW_PAGE_FILLED,  // only dry runs have touched it
    LW_PAGE_COUNTED, // the counted run has
};

/// What the workers of one launch share.
typedef struct lw_worker_pool {
    lw_dispatch *dispatch;
    lw_lock *lock;                  // guards growing allocations, 128-bit atomics and `progress`
    _Atomic uint64_t done;          // blocks that have finished
    _Atomic uint64_t stop_after;    // the position of the first block that failed, or UINT64_MAX
    uint64_t total;                 // blocks that are expected to run
    _Atomic uint64_t pages_touched; // in paged allocations
    atomic_bool cancelled;
} lw_worker_pool;

/// A block that is running.
typedef struct lw_block_state {
    uint64_t number; // its place in the grid, counting x fastest
    uint32_t id[3];
    uint32_t rank; // its place in its cluster
    uint8_t *shared;
    uint32_t *announced_bytes; // for each 8 bytes that may be an mbarrier: what its phase was told
                               // to expect
    const uint8_t *ticket_counter; // the last counter that it took a ticket from, or NULL
    uint32_t ticket;               // the number that it got
    uint32_t *tensor_memory;
    uint32_t tensor_units; // a bit for each 32 columns of that which are allocated
    lw_warp **warps;       // each is NULL before it starts and after it ends
    uint32_t live_warps;
    bool started; // every warp has had its first turn
    lw_barrier barriers[LW_BARRIERS];
    uint64_t instructions; // warp instructions so far
} lw_block_state;

/// What one block wrote with `printf`.
typedef struct lw_printed {
    uint64_t block;
    lw_text text;
} lw_printed;

/// The state of one host thread, which runs one block at a time.
struct lw_worker {
    lw_arena arena;
    const lw_program *program;
    lw_worker_pool *pool;
    lw_region *regions;                     // its own copy of the program's
    lw_site_cache *caches;                  // indexed by site
    lw_segment_tally *tallies;              // indexed by segment
    lw_observer *observers, *observers_end; // the program's, with this thread's states
    uint64_t patterns;             // the serial number of the last pattern that a site cached
    uint64_t step_cost;            // the cost of the segment runs that it has reported
    LW_VEC(lw_warp *) free_frames; // frames that no warp is using
    LW_VEC(lw_printed) printed;
    uint64_t printed_bytes;
    bool output_truncated;           // some of what was printed was dropped
    bool reverses_warps;             // the last warp has the first turn
    bool has_whole_grid;             // it runs all the blocks of a cooperative launch
    uint64_t grid_instructions;      // the warp instructions that those have run
    bool deals_work, has_dealt_work; // see tickets.c
    bool skips_products;             // see dry_run.h
    bool is_dry_run;                 // see dry_run.h
    uint8_t touched_state;           // the state in which it leaves a page that it touches
    int64_t quantum;                 // instructions in one turn of a warp
    uint64_t instruction_limit;      // a block is left unfinished after this many warp instructions
    uint64_t unreported;             // instructions since `progress` was last called
    uint64_t longest, longest_block; // as in lw_executed

    uint64_t position; // the current block's place in the order in which blocks run
    lw_block_state block;
    lw_block_state *cluster;          // by rank; the entry of the current block is out of date
    uint32_t quiet_rounds, time_outs; // rounds, and failed waits, since an mbarrier last changed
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
static inline uint64_t lw_written_lanes(const lw_exec_step *step, const lw_warp *warp)
{
    return step->mask == LW_SLOT_ONES ? lw_low_bits(warp->worker->program->slot_lanes)
                                      : warp->lanes;
}

/// The region's bit in lw_warp_access.allocations.
static inline uint64_t lw_allocation_bit(const lw_region *region)
{
    return region->allocation == LW_NONE ? 0 : UINT64_C(1) << region->allocation % 64;
}

/// The address that observers see. It does not depend on where the caller put the allocation.
static inline uint64_t lw_observed_address(const lw_region *region, uint64_t offset)
{
    return region->allocation == LW_NONE ? offset : offset + ((uint64_t)region->allocation << 40);
}

/// The product of 16 rows of A and all of B, for `wgmma` and `tcgen05.mma`.
typedef struct lw_strip_product {
    const float *a; // the 16 elements of each k are adjacent
    const float *b;
    float *products;                    // the 16 elements of each column are adjacent
    uint32_t columns, depth;            // the columns are a multiple of 4
    size_t column_stride, depth_stride; // of B
} lw_strip_product;

/// The step for an operation on other widths than 32 or 64 bits throughout.
typedef struct lw_mixed_step {
    uint32_t opcode, width, source_width;
    lw_handler *run;
} lw_mixed_step;

/// The steps that take nearly all the time. steps.inc is compiled once for each kind of processor.
typedef struct lw_steps {
    lw_handler *narrow[LW_OPCODE_COUNT], *wide[LW_OPCODE_COUNT]; // for 32 bits and for 64
    const lw_mixed_step *mixed;                                  // ends with one that has no `run`
    lw_handler *multiply_add, *add_three, *signed_wide_product, *unsigned_wide_product;
    lw_handler *element;
    lw_handler *segment, *guard, *unguard, *jump, *branch, *bssy;
    lw_handler *load, *store, *atomic, *private_access, *count_access;
    lw_handler *shuffle, *vote, *product, *fragments;
    /// For the lanes of a mask, gives each address's distance from the lowest, and the lowest's
    /// from `base`. Returns the greatest distance.
    uint32_t (*find_spread)(const uint32_t *low, const uint32_t *mask, uint32_t base,
                            uint32_t *distances, int32_t *lowest);
    /// Sets the warp's `lanes`, and with them `full` and LW_SLOT_LANES.
    void (*set_lanes)(lw_warp *warp, uint64_t lanes);
    /// Gives a starting warp its lw_system_values.
    void (*set_system_values)(lw_warp *warp, uint32_t first_thread);
    void (*multiply_tiles)(const lw_tile_product *product);
    /// lw_pattern_cost for an aligned pattern in global memory.
    lw_cost (*count_sectors)(const lw_access_pattern *pattern, uint32_t phase);
    /// The same in shared memory, for at most 16 bytes in each lane.
    lw_cost (*count_wavefronts)(const lw_access_pattern *pattern, uint32_t phase);
    /// Converts halves, bfloat16s or TF32s to floats. `bytes` is a multiple of 32.
    void (*widen)(lw_number_type type, const uint8_t *from, size_t bytes, float *to);
    void (*multiply_strip)(const lw_strip_product *product);
    /// Adds a strip's products to the registers of a warpgroup's sums; with no `sums`, to zeros.
    void (*add_to_fragments)(lw_warp *warp, const float *products, const lw_value *sums,
                             const lw_value *results, uint32_t count);
} lw_steps;

// portable.c
extern const lw_steps lw_portable_steps, lw_avx2_steps, lw_avx512_steps;
/// The fastest steps that this processor can run within the limit.
const lw_steps *lw_best_steps(lw_vector_limit limit);

// decode.c
/// Unless the run `keeps_results`, or an observer looks at values, the program may leave out those
/// that no count depends on.
bool lw_decode(lw_arena *arena, const lw_dispatch *dispatch, lw_observers observers,
               bool keeps_results, lw_program *program, lw_problem *problem);

// layout.c
/// The x, y and z in its block of a thread, which is numbered lane by lane and warp by warp.
void lw_local_id(const lw_dispatch *dispatch, uint32_t thread, uint32_t id[3]);

// block.c
/// Sets up a worker, which must be all zeros.
void lw_worker_open(lw_worker *worker, const lw_program *program, lw_worker_pool *pool);
/// Runs a block, with the rest of its cluster. Returns false after a fault, or if the launch has
/// been stopped.
bool lw_run_block(lw_worker *worker, uint64_t block);
/// The same for all the blocks of a cooperative launch, which take turns.
bool lw_run_cooperative(lw_worker *worker, uint64_t blocks);
/// The x, y and z in its block of one of a warp's lanes.
void lw_thread_of(const lw_warp *warp, uint32_t lane, uint32_t thread[3]);
/// If all the warp's live lanes wait at one barrier, the warp arrives there, which may open it.
void lw_check_arrival(lw_warp *warp);
/// Makes the active lanes wait at a barrier for so many threads, or with 0, for the whole block.
const lw_exec_step *lw_wait_at_barrier(const lw_exec_step *step, lw_warp *warp, uint32_t number,
                                       uint32_t threads);
// These are the parts of running a block, from which clusters.c runs several.
lw_block_state lw_allocate_block(lw_worker *worker);
void lw_begin_block(const lw_program *program, lw_block_state *block, uint64_t number);
void lw_switch_to_block(lw_worker *worker, const lw_block_state *block);
/// Tells the observers which block the events that follow are from.
void lw_announce_block(lw_worker *worker);
void lw_start_warps(lw_worker *worker);
bool lw_block_can_run(const lw_worker *worker, const lw_block_state *block);
/// Gives each warp that can run a turn, and sets `*moved` if any did. False if the run has to stop.
bool lw_run_round(lw_worker *worker, bool *moved);
void lw_report_deadlock(lw_worker *worker);
/// Takes back the frames of a block that was left unfinished.
void lw_free_frames(lw_worker *worker, const lw_block_state *block);
lw_handler lw_run_barrier, lw_run_arrive, lw_run_group_count, lw_run_clock;

// clusters.c

/// Runs the cluster that holds a block, and leaves that block as the worker's current one.
bool lw_run_cluster(lw_worker *worker, uint64_t block);

// tickets.c

/// Whether an atomic may be a persistent block's request for its next piece of work.
bool lw_may_take_tickets(const lw_dispatch *dispatch, const lw_op *op);
/// Does one lane's part of such an atomic, in global memory.
void lw_take_ticket(const lw_decoded_op *decoded, lw_warp *warp, uint64_t lane, uint8_t *place);

// mbarriers.c

/// Call this after each round, with whether any warp moved. If the tests of mbarriers have waited
/// long enough, it lets them fail and returns true.
bool lw_time_out_waits(lw_worker *worker, bool moved);
/// How likely a wait of this block at an mbarrier is to be a deadlock's cause; 0 if it has none.
uint32_t lw_mbarrier_blame(const lw_worker *worker, const lw_block_state *block);
/// Stops the run and returns true, if a thread of the current block waits at an mbarrier.
bool lw_report_mbarrier_deadlock(lw_worker *worker);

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

// paths.c. A function that returns a step returns the one to run next, or NULL if there is none.
/// Sets lanes aside as a path, to resume at `at`.
void lw_park(lw_warp *warp, uint64_t lanes, const lw_exec_step *at, lw_path_state state,
             uint32_t waits_for);
/// Adds a parked path's lanes to the active ones, which all go on from that path's step.
const lw_exec_step *lw_join_path(lw_warp *warp, lw_path *path);
/// Activates some path that is ready, after the active lanes have been parked or have exited.
const lw_exec_step *lw_next_path(lw_warp *warp);
/// Sends the active lanes to `to`, unless another path should run first.
const lw_exec_step *lw_jump_in_order(lw_warp *warp, const lw_exec_step *to);
/// Parks the lanes that take a branch, and leaves the rest active.
void lw_diverge(const lw_exec_step *step, lw_warp *warp, uint64_t taken);
/// Makes ready the paths that wait in this state for `waits_for` and have any of `lanes`. Those
/// that are at the same step become one path.
void lw_release_paths(lw_warp *warp, lw_path_state state, uint32_t waits_for, uint64_t lanes);
/// Gives the warp's other paths, and then other warps, a turn.
const lw_exec_step *lw_end_turn(lw_warp *warp, const lw_exec_step *resume);
lw_handler lw_run_switch, lw_run_exit, lw_run_call, lw_run_indirect_call, lw_run_return;

// convergence.c
/// Releases each path for which all the lanes that it waits for have arrived.
void lw_release_converged(lw_warp *warp);
/// For when no path is ready: releases those that the hardware would not keep waiting.
void lw_release_stuck(lw_warp *warp);
lw_handler lw_run_bsync, lw_run_break, lw_run_warpsync, lw_run_yield;

// access.c
lw_handler lw_run_access;
/// The region that a handle names, or NULL.
lw_region *lw_region_of(lw_worker *worker, uint32_t handle);
/// The region nearest to an address, or NULL if none is near. Only a generic address can be in
/// shared or local memory.
lw_region *lw_region_at(lw_worker *worker, uint64_t address, bool generic);
/// ptxas may join loads of three shared words into one of four, which then passes the end of the
/// block's shared memory. That is harmless, since the memory is allocated in whole rows of banks.
static inline bool lw_is_widened_load(const lw_worker *worker, const lw_access_site *site,
                                      const lw_region *region, uint64_t offset)
{
    return region->space == LW_SPACE_SHARED && site->opcode == LW_OP_LOAD && site->bytes == 16 &&
           worker->program->is_machine_code && offset < region->size && region->size - offset >= 12;
}
/// Reads a byte at a generic address, unseen by observers. Returns false after a fault.
bool lw_peek(const lw_exec_step *step, lw_warp *warp, uint32_t lane, uint64_t address,
             uint8_t *byte);

// paging.c
/// If the region is sized on demand and has room, makes it reach `end`.
void lw_grow_region(lw_worker *worker, lw_region *region, uint64_t end);
/// Makes sure that the pages in a range within the region's size have their bytes.
void lw_touch_pages(lw_worker *worker, const lw_region *region, uint64_t start, uint64_t end);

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
/// Returns the address, or 0 if the heap has no room.
uint64_t lw_heap_allocate(lw_worker *worker, uint64_t bytes);
/// An address that is not allocated is a fault.
void lw_heap_free(const lw_exec_step *step, lw_warp *warp, uint32_t lane, uint64_t address);

// printing.c
void lw_print(const lw_exec_step *step, lw_warp *warp, uint32_t lane);
void lw_fail_assertion(const lw_exec_step *step, lw_warp *warp);

// events.c
lw_subscriptions lw_subscriptions_of(lw_observers observers);
/// Reports the runs that a site has made with its current pattern, before that pattern changes.
void lw_flush_pattern(lw_worker *worker, const lw_access_site *site, lw_site_cache *cache);
/// Delivers the worker's summaries, and merges the states that were forked for it.
void lw_flush_observers(lw_worker *worker);
lw_handler lw_report_instruction, lw_report_value, lw_report_comparison, lw_report_fence,
    lw_run_filtered_access;

// access_events.c
lw_handler lw_announce_access;
/// Sends `before_access` for one lane's texel. `written` is NULL for a read.
void lw_announce_texel(const lw_exec_step *step, lw_warp *warp, uint32_t lane,
                       const lw_region *region, uint64_t offset, uint32_t bytes,
                       const uint8_t written[LW_MOST_PARTS * 4]);

// atomics.c
/// atomicInc or atomicDec: one step up or down, which wraps between 0 and `most`.
static inline uint64_t lw_count_around(bool goes_up, uint64_t old, uint64_t most)
{
    if (goes_up)
        return old >= most ? 0 : old + 1;
    return !old || old > most ? most : old - 1;
}
/// Does one lane's atomic at `place`, which is in `space`, and sets its results.
void lw_atomic(const lw_decoded_op *decoded, lw_warp *warp, uint64_t lane, uint8_t *place,
               lw_space space);
/// The same for all the lanes of a site's pattern, in order. `place` is the first lane's.
void lw_patterned_atomic(const lw_decoded_op *decoded, lw_warp *warp, uint8_t *place,
                         const lw_site_cache *cache);

// lanes.c
/// The lane that `own` reads in a shuffle whose second source is `operand`. It may be out of range.
uint64_t lw_shuffle_source(const lw_decoded_op *decoded, uint64_t own, uint64_t operand);
lw_handler lw_run_scalar, lw_run_rounded, lw_run_cross_lane, lw_run_shuffle;

// images.c
lw_handler lw_run_image, lw_run_query;
/// Applies an addressing mode to a texel's coordinate. Only LW_BORDER leaves it outside the image.
int64_t lw_wrap_texel(int64_t at, int64_t size, lw_wrap mode);

// textures.c
lw_handler lw_run_texture;

#endif
