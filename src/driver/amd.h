// Loading an input as AMD's machine code.
#ifndef LW_DRIVER_AMD_H
#define LW_DRIVER_AMD_H

#include "driver/loader.h"

// amd.c
void lw_load_amd(lw_loader *loader);
/// If the target is one of AMD's processors, visits what RADV makes of the unit's entry points.
/// Failures go into the job.
void lw_load_through_radv(lw_loader *loader, const lw_unit *unit, lw_bytes spirv);

// amd_kernels.c
/// Hands each wanted function to the run's visitor. The options need no name.
void lw_load_amd_functions(lw_loader *loader, const lw_amd_listing *listing,
                           lw_amd_options options);

#endif
