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
/// What to compile for instead, if the trouble is that the compiler does not know the architecture;
/// otherwise NULL. The job gets a note of the change.
const char *lw_nearest_architecture(const lw_loader *loader, const char *architecture,
                                    const lw_problem *trouble);
bool lw_has_wanted_code(const lw_loader *loader, const lw_cubin *cubin);
void lw_load_cubin(lw_loader *loader, lw_bytes bytes, const lw_cubin *cubin, const char *ptx_path);
/// `path` is the PTX's own file, or NULL.
void lw_load_ptx(lw_loader *loader, lw_bytes ptx, const char *path);
/// What follows a directive that starts a line, or NULL.
const char *lw_ptx_directive(const char *ptx, const char *name);
/// `ptx_path` is the file whose lines the listing should have in place of the source's, or NULL.
bool lw_list_cubin(lw_loader *loader, lw_arena *arena, lw_bytes cubin, const char *ptx_path,
                   lw_listing *listing);

// architectures.c
/// A cubin, or else something that holds cubins or PTX.
void lw_load_binary(lw_loader *loader, lw_bytes bytes, bool is_cubin);
/// False, with nothing done, if the listing names no architecture.
bool lw_load_headed_listing(lw_loader *loader, const lw_listing *listing);

// kernels.c
/// Hands each wanted kernel to the run's visitor. `cubin` may be NULL. `architectures` has each
/// section's, or 0 to leave it out.
void lw_load_sections(lw_loader *loader, const lw_listing *listing, const lw_cubin *cubin,
                      const uint32_t *architectures);
/// One of them. NULL after a failure, which goes in the job.
const lw_unit *lw_load_kernel(lw_loader *loader, lw_arena *arena, const lw_listing *listing,
                              const lw_section *section, const lw_cubin *cubin,
                              uint32_t architecture);
/// In the job's arena.
const char *lw_explain_no_kernel(const lw_loader *loader, lw_language language);

#endif
