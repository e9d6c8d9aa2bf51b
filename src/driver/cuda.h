// Loading a CUDA input.
#ifndef LW_DRIVER_CUDA_H
#define LW_DRIVER_CUDA_H

#include "driver/loader.h"

// cuda.c
void lw_load_cuda(lw_loader *loader, lw_language language);
/// Sets `target` from the options.
bool lw_settle_target(lw_loader *loader);
/// What to compile for.
const char *lw_architecture_name(const lw_loader *loader);
/// A cubin, or else something that holds cubins or PTX.
void lw_load_binary(lw_loader *loader, lw_bytes bytes, bool is_cubin);
/// `ptx_path` is the file whose lines the listing should have in place of the source's, or NULL.
bool lw_list_cubin(lw_loader *loader, lw_arena *arena, lw_bytes cubin, const char *ptx_path,
                   lw_listing *listing);

// kernels.c
/// Hands each wanted kernel to the run's visitor. `cubin` may be NULL.
void lw_load_sections(lw_loader *loader, const lw_listing *listing, const lw_cubin *cubin,
                      uint32_t architecture);
/// One of them. NULL after a failure, which goes in the job.
const lw_unit *lw_load_kernel(lw_loader *loader, lw_arena *arena, const lw_listing *listing,
                              const lw_section *section, const lw_cubin *cubin,
                              uint32_t architecture);
/// In the job's arena.
const char *lw_explain_no_kernel(const lw_loader *loader, lw_language language);

#endif
