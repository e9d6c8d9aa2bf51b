// The GPU that one process of a program is given, and the profile that all of them add to.
#ifndef LW_PROGRAM_DEVICE_H
#define LW_PROGRAM_DEVICE_H

#include "driver/cuda.h"
#include "os/host.h"
#include "program/protocol.h"

/// The launches of one kernel in one shape.
typedef struct lw_launch_group {
    bool modelled;
    uint32_t profile; // in the job, or LW_NONE while none of them has been measured
    double fixed_ns, ns_per_instruction;
    uint64_t fewest, most; // warp instructions in one that was measured
} lw_launch_group;

typedef struct lw_session {
    lw_run *run;
    lw_job *job;
    lw_workshop *workshop;
    lw_card card; // it has no name until a process asks for a device
    lw_map group_ids;
    LW_VEC(lw_launch_group) groups;
    uint64_t matched;  // launches that --kernel lets through
    lw_strings others; // the names of the kernels that it does not
    bool stops;        // the program cannot go on
} lw_session;

typedef struct lw_stretch {
    uint64_t offset, size; // in the shared pages
    lw_memory_kind kind;
    uint64_t flags;
    const char *name;
} lw_stretch;

typedef struct lw_loaded_cubin {
    uint32_t module;
    lw_bytes bytes;
    lw_cubin cubin;
    uint64_t *addresses; // of its variables
    lw_listing *listing; // NULL until one of its kernels runs
} lw_loaded_cubin;

typedef struct lw_loaded_kernel {
    lw_loaded_cubin *home;
    const lw_resources *resources;
    const char *name;
    lw_key code;
    bool wanted;
    // As it was last lowered, for this block, shared memory and kind of launch
    lw_arena arena;
    lw_launch_order lowered_for;
    lw_unit_files files;
} lw_loaded_kernel;

typedef struct lw_device {
    lw_arena arena;
    lw_session *session;
    int connection;

    lw_shared_pages pages;
    uint64_t device_base, host_base;
    LW_VEC(lw_stretch) stretches; // in the order of their offsets
    uint64_t next_offset, used, allocations;
    lw_allocation heap; // for kernels' `malloc`; it has no bytes until one needs it

    uint32_t modules;
    LW_VEC(lw_loaded_cubin *) cubins;
    LW_VEC(lw_loaded_kernel *) kernels;
    lw_textures textures;
} lw_device;

// memory.c
/// Returns the address, or 0. `name` may be NULL.
uint64_t lw_device_allocate(lw_device *d, uint64_t size, lw_memory_kind kind, uint64_t flags,
                            const char *name);
/// The one that holds an address, or NULL.
lw_stretch *lw_device_find(lw_device *d, uint64_t address);
uint64_t lw_device_address(const lw_device *d, const lw_stretch *stretch);
void lw_device_free(lw_device *d, lw_stretch *stretch);
uint64_t lw_device_room(const lw_device *d);
/// Makes the heap, unless it exists. False if there is no room for it.
bool lw_device_open_heap(lw_device *d, uint64_t capacity);
void lw_device_close_heap(lw_device *d);
/// Adds all of it to a setup.
void lw_device_list_memory(lw_arena *arena, const lw_device *d, lw_setup *setup);

// modules.c
/// A loader for the session's card, whose problem goes in `problem`'s arena.
lw_loader lw_device_loader(lw_device *d, lw_problem *problem);
/// Settles the session's card. Unless the user named one, it is what the fat binary's code is for.
bool lw_choose_card(lw_device *d, lw_bytes fat_binary, lw_problem *problem);
/// These return a number from 1, or 0 for none.
uint32_t lw_device_load(lw_device *d, lw_bytes fat_binary, lw_problem *problem);
uint32_t lw_device_kernel(lw_device *d, uint64_t module, const char *symbol);
lw_bytes lw_describe_kernel(lw_arena *arena, const lw_device *d, const lw_loaded_kernel *kernel);
uint32_t lw_resident_blocks(const lw_device *d, const lw_loaded_kernel *kernel, uint64_t threads,
                            uint64_t shared);
lw_stretch *lw_device_variable(lw_device *d, uint64_t module, const char *symbol);
/// Forgets the modules, the textures and the memory.
void lw_device_reset(lw_device *d);

// launches.c
/// Fills in the answer, and returns its payload. A fault goes in the job.
lw_bytes lw_device_launch(lw_device *d, lw_loaded_kernel *kernel, lw_bytes order,
                          lw_message *answer, lw_problem *problem);
/// Ranks the profiles, and says what is to be said of them.
void lw_sum_up_launches(lw_session *session);

// requests.c
/// Answers one request. False if the process has gone.
bool lw_device_serve(lw_device *d);

#endif
