// Runs a kernel or a compute shader on the CPU, one warp at a time, and counts what happens.
#ifndef LW_EXEC_EXEC_H
#define LW_EXEC_EXEC_H

#include "base/element.h"
#include "exec/observer.h"
#include "gpu/cluster.h"
#include "gpu/counts.h"
#include "gpu/texture.h"
#include "ir/ir.h"

/// An image, whose texels lie in rows with no padding; or a sampler, which has only the last two
/// members.
typedef struct lw_image {
    uint32_t size[3], channels;
    lw_element element;
    bool
        made_up; // lanewise made up the texels, so their first corner serves as any other mip level
    bool nearest; // the sampler takes the nearest texel, and does not blend
    lw_wrap wrap;
} lw_image;

enum {
    LW_BUFFER_PAGE = 4096 // bytes in a page of a paged allocation
};

/// Memory that the caller owns.
typedef struct lw_allocation {
    const char *name;
    lw_space space;
    uint64_t address; // a multiple of 256, or 0 if it is reached only through a binding
    uint8_t *bytes;
    uint64_t size;

    // An allocation can be sized on demand. It then has room for `limit` bytes, and as a run
    // reaches further, `fill` writes them and `size` grows. Otherwise `limit` is 0.
    uint64_t limit;
    void (*fill)(const void *filler, uint8_t *bytes, uint64_t from, uint64_t to);
    const void *filler;
    uint64_t elements; // the length that a shader gets if it asks for that of such a buffer

    // An allocation can be paged. Beyond its first `unpaged` bytes, `fill`, if there is one, then
    // writes each page only when a run first touches it. Otherwise `pages` is NULL.
    _Atomic uint8_t *pages; // a state for each, which starts as 0
    uint64_t unpaged;

    bool is_fresh; // a program allocated it, and nothing has touched any of it since
    lw_image image;
    uint64_t used; // set by a run: one past the last byte that was touched
} lw_allocation;

/// A function outside the module, at the address that machine code calls.
typedef struct lw_external {
    uint64_t address;
    const char *name;
} lw_external;

/// An element of an array of resources that has its own binding.
typedef struct lw_bound_element {
    uint32_t index, allocation;
    const char *refusal; // why it has no allocation, or NULL
} lw_bound_element;

/// An array of buffers, images or samplers, with its elements numbered over all its axes.
typedef struct lw_resource_array {
    const char *name;
    uint32_t object;
    uint32_t first_handle, length;  // its elements' handles, which are above all the objects' ids
    LW_VEC(lw_bound_element) bound; // in the order of their indices
    uint32_t rest;                  // the allocation that all other elements read, or LW_NONE
} lw_resource_array;

typedef LW_VEC(lw_texture) lw_textures;

/// The widest vector instructions of the host that a run may use. All give the same bits.
typedef enum lw_vector_limit {
    LW_ANY_VECTORS,
    LW_UP_TO_AVX2,
    LW_BASELINE_VECTORS, // those that every processor of the build's architecture has
} lw_vector_limit;

/// Everything that the interpreter needs for one launch.
typedef struct lw_dispatch {
    const lw_module *module;
    const lw_entry *entry;
    uint32_t grid[3], block[3], wave; // a wave has at most 64 lanes
    uint32_t cluster[3]; // the blocks in a cluster; zeros for a launch with no clusters
    uint32_t shared_bytes, stack_bytes; // for machine code, whose objects have no sizes
    LW_VEC(lw_allocation) allocations;
    const uint32_t *bindings; // each object's allocation, or LW_NONE
    LW_VEC(lw_resource_array) arrays;
    LW_VEC(lw_external) externals;
    lw_textures textures; // CUDA's texture objects, whose handles count from 1
    bool for_program; // a running program or its capture set up the launch, so it can have textures
    bool cooperative; // all the blocks are resident at once
    bool uses_heap;   // the kernel may call `malloc` or `free`; the heap is at LW_HEAP_WINDOW
    uint64_t required_block; // a block that any sample must hold, because a dry run failed in it
    /// By operation: it is a comparison that ends a loop, and rests on loaded data. NULL if none
    /// is.
    const bool *loaded_loop_tests;

    uint64_t budget;       // the most warp instructions that one block may take
    uint64_t memory_limit; // bytes by which the allocations that are sized on demand may still grow
    uint64_t most_pages;   // the pages of paged allocations that there is memory for
    bool exact;            // run every block, however long that takes
    bool keeps_results;    // memory must hold what the kernel wrote, even if the run is not exact
    lw_vector_limit vectors;
    uint32_t threads; // the most host threads to use
    /// Called now and then, never from two threads at once. True stops the run.
    bool (*progress)(void *data, uint64_t done, uint64_t total);
    void *data;             // the first argument of `progress`
    lw_observers observers; // lw_execute runs these as well as the observer that counts
} lw_dispatch;

/// The error that a GPU would report for a fault.
typedef enum lw_fault_kind {
    LW_NO_GPU_ERROR, // a GPU would hang, or lanewise cannot say what it would do
    LW_BAD_ADDRESS,
    LW_MISALIGNED,
    LW_WRONG_SPACE, // a write to constant memory, or an atomic on local memory
    LW_ASSERTION,
    LW_TRAP,
} lw_fault_kind;

typedef struct lw_fault {
    uint32_t insn;
    uint32_t block[3], thread[3];
    lw_fault_kind kind;
    lw_space space; // the space of the memory at fault, or LW_SPACE_GENERIC if there is none
    const char *assertion_text; // what a failed assertion prints, or NULL
} lw_fault;

/// The part of an allocation in global memory that a launch reached, from its start.
typedef struct lw_reach {
    uint64_t address, bytes;
} lw_reach;

/// The outcome of a launch. Its arrays are indexed by instruction.
typedef struct lw_executed {
    lw_counts *counts;
    uint64_t *touched;        // bit i % 64 is set if the instruction used allocation i
    LW_VEC(lw_reach) reached; // one for each allocation that was used
    uint64_t blocks_run;
    // A sample holds some blocks for certain, such as the corners, and these stand for no others.
    // Their counts are also part of `counts`.
    uint64_t certain_blocks;
    lw_counts *certain_counts;
    uint64_t longest;       // the most warp instructions that one block took
    uint64_t longest_block; // the first block that took that many
    bool
        dealt_work; // a counter's tickets were shared out, so memory is not as a GPU would leave it
    bool in_order;  // blocks can see each other's progress, so they ran one after another
    lw_bytes printed;      // the output of `printf`, in the order of the blocks
    bool output_truncated; // there was too much output, and the rest was dropped
    lw_fault fault;        // set after a failure; `insn` is LW_NONE if no instruction caused it
} lw_executed;

static inline uint32_t lw_warps_per_block(const lw_dispatch *dispatch)
{
    const uint32_t *block = dispatch->block;
    return (block[0] * block[1] * block[2] + dispatch->wave - 1) / dispatch->wave;
}

/// A shader's instructions that only declare or rearrange values are not counted.
static inline bool lw_is_counted(const lw_module *module, const lw_insn *insn)
{
    return module->flags & LW_MACHINE_CODE ? insn->machine != NULL : insn->op_count > 0;
}

/// The size of the allocation for a heap that can give out `capacity` bytes. It starts as zeros.
uint64_t lw_heap_size(uint64_t capacity);

/// Runs the launch, or a sample of its blocks if it is long and not `exact`. A fault in the kernel
/// is a failure with the status LW_BAD_INPUT. The counts do not depend on the number of threads.
bool lw_execute(lw_arena *arena, lw_dispatch *dispatch, lw_executed *outcome, lw_problem *problem);

#endif
