// What the files that load CUDA's code share.
#ifndef LW_INPUT_CUDA_H
#define LW_INPUT_CUDA_H

#include "input/cuda_target.h"
#include "input/triton.h"

/// A cubin or a listing, and what else is known of its kernels.
typedef struct lw_cuda_module {
    lw_cuda_target target;
    lw_bytes bytes;            // of the cubin
    const lw_cubin *cubin;     // NULL for a listing
    const lw_listing *listing; // that the user gave; NULL for a cubin, which is listed on demand
    const uint32_t *architectures; // for a listing: each section's, or 0 to leave it out
    const char *ptx;               // that the code was compiled from, if that is at hand
    const char *ptx_path;          // the file whose lines stand for the source's, or NULL
    bool is_fresh;                 // compiled just now, so its lines are those of the files on disk
    const lw_triton_kernel *triton; // or NULL

    // Where a file has code for several architectures, each kernel is taken from the best.
    const lw_map *best_ranks; // for each symbol, the rank of its best module; or NULL
    uint32_t rank;            // this module's; see cuda_architectures.c
} lw_cuda_module;

// cuda_modules.c
extern const lw_module_kind lw_cuda_module_kind;
/// Adds a module. Here and below, `known` has the fields that do not follow from the code itself.
void lw_add_cubin(lw_loader *l, lw_cuda_module known, lw_bytes bytes, const lw_cubin *cubin);
/// Compiles `ptx`, or if that is NULL, the input's own source.
void lw_compile_and_add(lw_loader *l, lw_cuda_module known, const char *architecture,
                        const lw_bytes *ptx);
/// `path` is the PTX's own file, or NULL.
void lw_add_ptx(lw_loader *l, lw_cuda_module known, lw_bytes ptx, const char *path);
bool lw_has_wanted_code(const lw_loader *l, const lw_cubin *cubin);
/// What follows a directive that starts a line, or NULL.
const char *lw_ptx_directive(const char *ptx, const char *name);

// cuda_templates.c
/// The instance that --kernel names, if the cubin does not have it; otherwise NULL.
const char *lw_missing_instance(const lw_loader *l, const lw_cubin *cubin);
/// The symbol of the instance that a cubin was compiled to have, or NULL.
const char *lw_instance_symbol(const lw_cubin *cubin);
/// Says how to instantiate a kernel. NULL if it is not a template.
const char *lw_advise_instance(const lw_loader *l, const lw_source *source, const char *kernel);

// cuda_architectures.c
/// Adds the best code of a cubin, or else of a file that holds cubins or PTX.
void lw_add_binary(lw_loader *l, lw_cuda_module known, lw_bytes bytes, bool is_cubin);
/// The architecture to read each section as, or 0 to leave it out. NULL if the listing names none.
const uint32_t *lw_choose_sections(lw_loader *l, lw_cuda_target target, const lw_listing *listing);

// cuda_entries.c
/// One kernel or function of a cubin or a listing.
typedef struct lw_cuda_entry {
    const lw_listing *listing;
    const uint32_t *architectures; // of each of the listing's sections
    lw_section section;
    uint32_t architecture;
} lw_cuda_entry;

lw_loaded_entries lw_list_cuda_entries(lw_loader *l, const lw_loaded_module *loaded);
/// The functions that start at these instructions, leaving out the toolkit's own.
lw_loaded_entries lw_list_callees(lw_loader *l, const lw_loaded_entry *caller,
                                  const lw_ids *starts);
lw_signature lw_section_signature(lw_arena *arena, const lw_section *section);

// cuda_launches.c
/// The kernel's distinct launches in the source, without what the user's options replace.
lw_source_launches lw_launches_of(const lw_loader *l, const lw_loaded_entry *entry,
                                  const lw_lowering *lowering);
/// One launch that stands for several, in a kernel's annotations and its occupancy.
lw_source_launch lw_summarise_launches(lw_arena *arena, const lw_source_launches *launches);
bool lw_block_is_proven(const lw_source_launch *launch);
/// Returns whether the launch proves the value of the parameter at `position`.
bool lw_launch_argument(const lw_source_launch *launch, const lw_parameters *parameters,
                        uint32_t position, uint64_t *bits);
/// The launches as reports show them.
lw_launch_sites lw_launch_sites_of(const lw_loader *l, const lw_source_launches *launches,
                                   const lw_lowering *lowering, const lw_parameters *parameters);

// cuda_kernels.c
bool lw_lower_cuda_entry(lw_loader *l, const lw_loaded_entry *entry, const lw_lowering *lowering,
                         lw_unit *unit);

#endif
