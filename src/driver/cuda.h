// Loading a CUDA input.
#ifndef LW_DRIVER_CUDA_H
#define LW_DRIVER_CUDA_H

#include "driver/run.h"
#include "driver/setup.h"

/// Start with the first six fields set and the rest zero.
typedef struct lw_cuda_loader {
    lw_arena *arena;
    lw_run *run;
    lw_job *job;
    lw_workshop *workshop;
    const lw_arguments *arguments;
    lw_problem *problem;

    /// If set, this is handed each cubin instead of the visitor its kernels.
    void (*keep)(struct lw_cuda_loader *loader, lw_bytes cubin);
    void *data;
    const lw_setup *setup; // of the launch, where a program made it; or NULL

    uint32_t target; // that the user named, or 0
    const char *target_name;
    uint32_t threads, dynamic_shared; // of the launch, where something beside the code says
    bool compiled;                    // just now, so that its lines are those of the files on disk
    const char *ptx;                  // that the code was compiled from, if that is at hand
    const char *listing_path;         // if the user gave a listing
    uint32_t found;                   // entry points that were wanted
    lw_strings passed_over;           // the names of the others
} lw_cuda_loader;

// cuda.c
void lw_load_cuda(lw_cuda_loader *loader, lw_language language);
/// Sets `target` from the options.
bool lw_settle_target(lw_cuda_loader *loader);
/// What to compile for.
const char *lw_architecture_name(const lw_cuda_loader *loader);
/// A cubin, or else something that holds cubins or PTX.
void lw_load_binary(lw_cuda_loader *loader, lw_bytes bytes, bool is_cubin);
/// `ptx_path` is the file whose lines the listing should have in place of the source's, or NULL.
bool lw_list_cubin(lw_cuda_loader *loader, lw_arena *arena, lw_bytes cubin, const char *ptx_path,
                   lw_listing *listing);
/// The one to analyse of the architectures that an input has code for; 0 on failure.
uint32_t lw_choose_architecture(lw_cuda_loader *loader, const lw_ids *present);

// kernels.c
/// Hands each wanted kernel to the run's visitor. `cubin` may be NULL.
void lw_load_sections(lw_cuda_loader *loader, const lw_listing *listing, const lw_cubin *cubin,
                      uint32_t architecture);
/// One of them. NULL after a failure, which goes in the job.
const lw_unit *lw_load_kernel(lw_cuda_loader *loader, lw_arena *arena, const lw_listing *listing,
                              const lw_section *section, const lw_cubin *cubin,
                              uint32_t architecture);
/// In the job's arena.
const char *lw_explain_no_kernel(const lw_cuda_loader *loader, lw_language language);

#endif
