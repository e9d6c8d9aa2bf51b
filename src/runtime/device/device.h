// The GPU that one process of a program is given, and the profile that all of them add to.
#ifndef LW_RUNTIME_DEVICE_DEVICE_H
#define LW_RUNTIME_DEVICE_DEVICE_H

#include "os/supervisor.h"
#include "runtime/program.h"
#include "runtime/protocol.h"

/// The launches of one kernel in one shape.
typedef struct lw_launch_group {
    bool modelled;
    uint32_t profile; // in the result, or LW_NONE while none of them has been measured
    double fixed_ns, ns_per_instruction;
    uint64_t fewest, most; // warp instructions in one that was measured
} lw_launch_group;

typedef struct lw_session {
    const lw_cuda_program *program;
    lw_input input; // for loading its fat binaries, which become the `contents`
    lw_job_result *result;
    lw_notes *notes;
    lw_program_run run; // how it has gone so far
    lw_compiler_pool *compilers;
    lw_card card; // it has no name until a process asks for a device
    lw_map group_ids;
    LW_VEC(lw_launch_group) groups;
    uint64_t matched;             // launches that --kernel lets through
    lw_strings unmatched_kernels; // the names of the kernels that it does not
    bool must_stop;               // the program cannot go on
} lw_session;

typedef struct lw_device_allocation {
    uint64_t offset, size; // in the shared pages
    lw_memory_kind kind;
    uint64_t flags;
    const char *name;
} lw_device_allocation;

typedef struct lw_loaded_cubin {
    uint32_t module;
    lw_loaded *loaded; // the fat binary that it came from
    uint32_t position; // among the modules of that
    lw_bytes bytes;
    lw_cubin cubin;
    uint64_t *addresses;       // of its variables
    lw_loaded_entries entries; // none until one of its kernels runs
} lw_loaded_cubin;

typedef struct lw_loaded_kernel {
    lw_loaded_cubin *owner;
    const lw_resources *resources;
    const char *name;
    lw_key code;
    bool wanted;
    // As it was last lowered, for this block, shared memory and kind of launch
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
    LW_VEC(lw_device_allocation) allocations; // in the order of their offsets
    uint64_t next_offset, used, allocations_made;
    lw_allocation heap; // for kernels' `malloc`; it has no bytes until one needs it

    uint32_t modules;
    LW_VEC(lw_loaded_cubin *) cubins;
    LW_VEC(lw_loaded_kernel *) kernels;
    lw_textures textures;
} lw_device;

// session.c
/// Adds a failure to the result.
void lw_session_fail(lw_session *session, const lw_problem *problem);

// memory.c
/// Returns the address, or 0. `name` may be NULL.
uint64_t lw_device_allocate(lw_device *d, uint64_t size, lw_memory_kind kind, uint64_t flags,
                            const char *name);
/// The one that holds an address, or NULL.
lw_device_allocation *lw_device_find(lw_device *d, uint64_t address);
uint64_t lw_device_address(const lw_device *d, const lw_device_allocation *allocation);
void lw_device_free(lw_device *d, lw_device_allocation *allocation);
uint64_t lw_device_free_bytes(const lw_device *d);
/// Makes the heap, unless it exists. False if there is no room for it.
bool lw_device_open_heap(lw_device *d, uint64_t capacity);
void lw_device_close_heap(lw_device *d);
/// Adds all of it to a launch's state.
void lw_device_list_memory(lw_arena *arena, const lw_device *d, lw_device_state *state);

// modules.c
/// Settles the session's card. Unless the user named one, it is what the fat binary's code is for.
bool lw_choose_card(lw_device *d, lw_bytes fat_binary, lw_problem *problem);
/// These return a number from 1, or 0 for none.
uint32_t lw_device_load(lw_device *d, lw_bytes fat_binary, lw_problem *problem);
uint32_t lw_device_kernel(lw_device *d, uint64_t module, const char *symbol);
lw_bytes lw_describe_kernel(lw_arena *arena, const lw_device *d, const lw_loaded_kernel *kernel);
uint32_t lw_resident_blocks(const lw_device *d, const lw_loaded_kernel *kernel, uint64_t threads,
                            uint64_t shared);
lw_device_allocation *lw_device_variable(lw_device *d, uint64_t module, const char *symbol);
/// Forgets the modules, the textures and the memory.
void lw_device_reset(lw_device *d);

// launches.c
/// Fills in the answer, and returns its payload. A fault goes in the result.
lw_bytes lw_device_launch(lw_device *d, lw_loaded_kernel *kernel, lw_bytes request,
                          lw_message *answer, lw_problem *problem);
/// Ranks the profiles, and says what is to be said of them.
void lw_finish_launches(lw_session *session);

// requests.c
/// Answers one request. False if the process has gone.
bool lw_device_serve(lw_device *d);

#endif
