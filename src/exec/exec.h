// Runs a kernel or a compute shader on the CPU, one warp at a time, and counts what happens.
#ifndef LW_EXEC_EXEC_H
#define LW_EXEC_EXEC_H

#include "base/element.h"
#include "exec/observer.h"
#include "gpu/counts.h"
#include "gpu/texture.h"
#include "ir/ir.h"

/// An image's texels lie in rows with no padding. A sampler has only the last two members.
typedef struct lw_image {
    uint32_t size[3], channels;
    lw_element element;
    bool made_up; // so its first corner serves as any smaller mip level
    bool nearest;
    lw_wrap wrap;
} lw_image;

/// Memory that the caller owns.
typedef struct lw_allocation {
    const char *name;
    lw_space space;
    uint64_t address; // a multiple of 256, or 0 if only an object leads to it
    uint8_t *bytes;
    uint64_t size;

    // One that is sized on demand has room for `limit` bytes, and `size` grows as they are filled.
    uint64_t limit;
    void (*fill)(const void *filler, uint8_t *bytes, uint64_t from, uint64_t to);
    const void *filler;
    uint64_t elements; // the length that a shader is then told

    lw_image image;
    uint64_t used; // set by a run: one past the last byte that was touched
} lw_allocation;

/// A function outside the module, at the address that machine code calls.
typedef struct lw_external {
    uint64_t address;
    const char *name;
} lw_external;

typedef struct lw_bound_element {
    uint32_t index, allocation;
    const char *refusal; // why it has no allocation, or NULL
} lw_bound_element;

/// An array of buffers, images or samplers, with its elements numbered over all its axes.
typedef struct lw_resource_array {
    const char *name;
    uint32_t object;
    uint32_t first_handle, length;  // the handles of its elements, which follow the objects' ids
    LW_VEC(lw_bound_element) bound; // in the order of their indices
    uint32_t rest;                  // the allocation that all other elements read, or LW_NONE
} lw_resource_array;

typedef LW_VEC(lw_texture) lw_textures;

typedef struct lw_dispatch {
    const lw_module *module;
    const lw_entry *entry;
    uint32_t grid[3], block[3], wave;   // a wave has at most 64 lanes
    uint32_t shared_bytes, stack_bytes; // for machine code, whose objects have no sizes
    LW_VEC(lw_allocation) allocations;
    const uint32_t *bindings; // each object's allocation, or LW_NONE
    LW_VEC(lw_resource_array) arrays;
    LW_VEC(lw_external) externals;
    lw_textures textures; // an object's handle is its position from 1
    bool for_program;     // a program set it up, so its textures exist
    bool together;        // all its blocks are resident at once
    bool uses_heap;       // it may call `malloc` or `free`, for the allocation at LW_HEAP_WINDOW
    uint64_t suspect;     // a block that any sample must hold; the first is always there

    uint64_t budget;       // the most warp instructions that one block may take
    uint64_t memory_limit; // for all that is sized on demand
    bool exact;            // run every block, however long that takes
    bool portable;         // use no vector instructions beyond the baseline
    uint32_t threads;
    /// Called now and then, never from two threads at once. True stops the run.
    bool (*progress)(void *data, uint64_t done, uint64_t total);
    void *data;
    lw_observers observers; // told of the launch, beside the one that counts
} lw_dispatch;

/// What a GPU would make of a fault.
typedef enum lw_fault_kind {
    LW_NO_END, // it would hang, or lanewise cannot say
    LW_BAD_ADDRESS,
    LW_MISALIGNED,
    LW_WRONG_SPACE,
    LW_ASSERTION,
    LW_TRAP,
} lw_fault_kind;

typedef struct lw_fault {
    uint32_t insn;
    uint32_t block[3], thread[3];
    lw_fault_kind kind;
    lw_space space;        // the space of the memory at fault, or LW_SPACE_GENERIC if there is none
    const char *complaint; // what a failed assertion prints, or NULL
} lw_fault;

typedef struct lw_executed {
    lw_counts *counts; // by instruction
    uint64_t *touched; // by instruction: bit i % 64 if it reached allocation i through an address
    uint64_t blocks_run;
    // A sample holds some blocks for certain, and these stand for no others. Their counts are by
    // instruction, and are also part of `counts`.
    uint64_t certain_blocks;
    lw_counts *certain_counts;
    uint64_t longest, longest_block; // the most instructions that one took, and the first to do so
    bool in_order;    // blocks can see each other's progress, so they ran one after another
    lw_bytes printed; // in the order of the blocks
    bool passed_over; // some of that was not kept
    lw_fault fault;   // after a failure; `insn` is LW_NONE if no instruction caused it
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

/// A faulty kernel is a failure, with the status LW_BAD_INPUT. The counts do not depend on the
/// number of threads.
bool lw_execute(lw_arena *arena, lw_dispatch *dispatch, lw_executed *outcome, lw_problem *problem);

#endif
