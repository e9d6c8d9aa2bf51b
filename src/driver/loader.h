// What turns one job's input into units, whatever its language.
#ifndef LW_DRIVER_LOADER_H
#define LW_DRIVER_LOADER_H

#include "driver/run.h"
#include "driver/setup.h"

/// Start with the first six fields set and the rest zero.
typedef struct lw_loader {
    lw_arena *arena;
    lw_run *run;
    lw_job *job;
    lw_workshop *workshop;
    const lw_arguments *arguments;
    lw_problem *problem;

    uint32_t found;         // kernels that were wanted
    lw_strings passed_over; // the names of the others

    // For CUDA
    /// If set, this is handed each cubin instead of the visitor its kernels.
    void (*keep)(struct lw_loader *loader, lw_bytes cubin);
    void *data;
    const lw_setup *setup; // of the launch, where a program made it; or NULL
    uint32_t target;       // that the user named, or 0
    const char *target_name;
    uint32_t threads, dynamic_shared; // of the launch, where something beside the code says
    bool compiled;                    // just now, so that its lines are those of the files on disk
    const char *ptx;                  // that the code was compiled from, if that is at hand
    const char *listing_path;         // if the user gave a listing

    // Where an input has code for several architectures (architectures.c)
    lw_map claims; // from a kernel's symbol to the rank of the code that it is analysed in
    uint32_t rank; // of the code at hand

    // For AMD
    const lw_processor *processor; // that the user named, or NULL
    const lw_unit *shader;         // that RADV compiled, or NULL
} lw_loader;

// choice.c
/// Whether the options choose the kernel. Either way, the loader takes note of it.
bool lw_choose_kernel(lw_loader *loader, const lw_kernel *kernel);
/// In the job's arena.
const char *lw_explain_passed_over(const lw_loader *loader);

// load.c
/// Says what of a listing was not understood.
void lw_note_gaps(const lw_loader *loader, const lw_strings *unknown, bool leaves_listing);

#endif
