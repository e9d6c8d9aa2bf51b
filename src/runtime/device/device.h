// The lanewise side of a profiled program. Each of the program's processes gets a modelled GPU of
// its own, an lw_device, and all of them add to the profile of one lw_session.
#ifndef LW_RUNTIME_DEVICE_DEVICE_H
#define LW_RUNTIME_DEVICE_DEVICE_H

#include "os/supervisor.h"
#include "runtime/device/repeats.h"
#include "runtime/program.h"
#include "runtime/protocol.h"

/// What the cycle model found for one launch. The time of a launch like it is taken to be a fixed
/// part, plus a part for each warp instruction. That lies between the two given here, for none and
/// for all of its data starting in L2.
typedef struct lw_launch_time {
    uint64_t values; // a hash of its parameters, but for the pointers
    double fixed_ns, cold_ns_per_instruction, warm_ns_per_instruction;
} lw_launch_time;

/// The launches of one kernel in one shape.
typedef struct lw_launch_group {
    uint32_t profile; // the index of their profile in the result; LW_NONE until one is measured
    LW_VEC(lw_launch_time) times; // of those that the cycle model has timed
    uint64_t fewest, most;        // the range of warp instructions over the measured launches
    bool blocks_race;             // the checks found that, so these launches run on one thread
} lw_launch_group;

typedef struct lw_session {
    const lw_cuda_program *program;
    lw_input input; // the options for loading the program's fat binaries
    lw_job_result *result;
    lw_notes *notes;
    lw_program_run run; // how it has gone so far
    lw_compiler_pool *compilers;
    lw_card card; // its name is NULL until a process asks for a device
    lw_map group_ids;
    LW_VEC(lw_launch_group) groups;
    uint64_t matched;             // the number of launches that --kernel has matched
    lw_strings unmatched_kernels; // the names of launched kernels that --kernel did not match
    bool must_stop;               // the program cannot go on, so its next request ends it
} lw_session;

typedef struct lw_device_allocation {
    uint64_t offset, size; // its bytes within the shared pages
    lw_memory_kind kind;
    uint64_t flags;
    const char *name;
} lw_device_allocation;

typedef struct lw_loaded_cubin {
    uint32_t module;   // the id that the runtime knows its fat binary by
    lw_loaded *loaded; // the fat binary that it came from
    uint32_t position; // its index among the modules of `loaded`
    lw_bytes bytes;
    lw_cubin cubin;
    uint64_t *addresses;       // the device address of each of its variables
    lw_loaded_entries entries; // empty until one of its kernels runs
} lw_loaded_cubin;

typedef struct lw_loaded_kernel {
    lw_loaded_cubin *owner;
    const lw_resources *resources;
    const char *name;
    lw_key code; // a hash of its symbol and its machine code
    bool wanted; // --kernel matches it

    // Its IR is kept for the next launch with the same block, shared memory and cooperative flag.
    lw_arena arena;
    lw_launch_request lowered_for;
    const lw_unit *unit;
} lw_loaded_kernel;

typedef struct lw_device {
    lw_arena arena;
    lw_session *session;
    int connection;

    lw_shared_pages pages;
    uint64_t device_base, host_base;
    LW_VEC(lw_device_allocation) allocations; // sorted by offset
    uint64_t next_offset, used, allocations_made;
    lw_allocation heap; // the heap of device-side `malloc`; its bytes are NULL until it is needed

    uint32_t modules;
    LW_VEC(lw_loaded_cubin *) cubins;
    LW_VEC(lw_loaded_kernel *) kernels;
    lw_textures textures;
    lw_l2_history l2;
    lw_repeats repeats;
} lw_device;

// session.c
/// Adds a failure to the result.
void lw_session_fail(lw_session *session, const lw_problem *problem);

// memory.c
/// Returns the address, or 0. `name` may be NULL.
uint64_t lw_device_allocate(lw_device *d, uint64_t size, lw_memory_kind kind, uint64_t flags,
                            const char *name);
/// The allocation that holds an address, or NULL.
lw_device_allocation *lw_device_find(lw_device *d, uint64_t address);
uint64_t lw_device_address(const lw_device *d, const lw_device_allocation *allocation);
void lw_device_free(lw_device *d, lw_device_allocation *allocation);
uint64_t lw_device_free_bytes(const lw_device *d);
/// Makes the heap, unless it exists. False if there is no room for it.
bool lw_device_open_heap(lw_device *d, uint64_t capacity);
void lw_device_close_heap(lw_device *d);
/// Adds every allocation, and the heap, to a launch's state.
void lw_device_list_memory(lw_arena *arena, const lw_device *d, lw_device_state *state);

// modules.c
/// Chooses the session's card: the one that the user named, or else one of the architecture that
/// the fat binary was compiled for.
bool lw_choose_card(lw_device *d, lw_bytes fat_binary, lw_problem *problem);
/// These two return an id that counts from 1, or 0 on failure.
uint32_t lw_device_load(lw_device *d, lw_code_form form, lw_bytes code, lw_problem *problem);
uint32_t lw_device_kernel(lw_device *d, uint64_t module, const char *symbol);
lw_bytes lw_describe_kernel(lw_arena *arena, const lw_device *d, const lw_loaded_kernel *kernel);
uint32_t lw_resident_blocks(const lw_device *d, const lw_loaded_kernel *kernel, uint64_t threads,
                            uint64_t shared);
lw_device_allocation *lw_device_variable(lw_device *d, uint64_t module, const char *symbol);
/// Forgets the modules, the textures and the memory.
void lw_device_reset(lw_device *d);

// launches.c
/// Runs a launch, fills in the answer, and returns the answer's payload. A fault of the kernel is
/// added to the result as a failure.
lw_bytes lw_device_launch(lw_device *d, lw_loaded_kernel *kernel, lw_bytes request,
                          lw_message *answer, lw_problem *problem);
/// Sorts the profiles by time, and notes where launches of one shape did very different work.
void lw_finish_launches(lw_session *session);

// requests.c
/// Answers one request. False if the process has gone.
bool lw_device_serve(lw_device *d);

#endif
