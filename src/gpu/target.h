// The machines that `--target` can name.
#ifndef LW_GPU_TARGET_H
#define LW_GPU_TARGET_H

#include "base/problem.h"

typedef enum lw_vendor {
    LW_NVIDIA = 1 << 0,
    LW_AMD = 1 << 1,
    LW_INTEL = 1 << 2,
    LW_EVERY_VENDOR = LW_NVIDIA | LW_AMD | LW_INTEL,
} lw_vendor;

/// Finds the vendor of an architecture or a card. A NULL target gives every vendor.
bool lw_target_vendor(const char *target, lw_vendor *vendor, lw_problem *problem);

/// The wave sizes at which a valid target may run a shader, ORed together. For a NULL target they
/// are 32 and 64.
uint32_t lw_target_waves(const char *target);

/// The name of an NVIDIA target's architecture, such as "sm_90a", and its number; or NULL.
const char *lw_target_architecture(lw_arena *arena, const char *target, uint32_t *number);

/// Whether machine code for one NVIDIA architecture runs on another. `specific` is set for
/// architecture-specific code, such as sm_90a's.
bool lw_code_runs_on(uint32_t code, bool specific, uint32_t machine);

#endif
