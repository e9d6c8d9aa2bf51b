// AMD's processors, and how many waves one of their SIMDs can hold. The figures are those of LLVM's
// AMDGPU back end and of Mesa's ac_gpu_info.c.
#ifndef LW_GPU_AMD_H
#define LW_GPU_AMD_H

#include "base/text.h"

#define LW_DEFAULT_PROCESSOR "gfx1030"

enum {
    LW_AMD_MOST_VGPRS = 1024 // that a lane of any processor can name
};

typedef enum lw_generation {
    LW_GFX6 = 60,
    LW_GFX7 = 70,
    LW_GFX8 = 80,
    LW_GFX9 = 90,
    LW_GFX10 = 100,
    LW_GFX10_3 = 103,
    LW_GFX11 = 110,
    LW_GFX12 = 120,
    LW_GFX12_5 = 125,
} lw_generation;

enum lw_processor_features {
    LW_HAS_XNACK = 1 << 0, // this and the next can be set in a target's name
    LW_HAS_SRAMECC = 1 << 1,
    LW_HAS_UNIFIED_FILE = 1 << 2, // VGPRs and AGPRs share one file of 512 registers
    LW_HAS_LARGE_FILE = 1 << 3,   // half as many VGPRs again
    LW_HAS_FLAT_SCRATCH = 1 << 4, // as everything from gfx11 has without this flag
};

/// See amd_processors.def. Its strings are never freed, and all but the name may be NULL.
typedef struct lw_processor {
    const char *name;
    uint32_t elf_machine;
    lw_generation generation;
    uint32_t lds_kib;
    uint32_t features;
    const char *generic;
    const char *aliases, *radv_names; // with spaces between
} lw_processor;

typedef enum lw_feature_setting {
    LW_FEATURE_ANY,
    LW_FEATURE_OFF,
    LW_FEATURE_ON,
} lw_feature_setting;

/// What LLVM calls a target ID, such as gfx90a:sramecc+:xnack-.
typedef struct lw_amd_target {
    const lw_processor *processor;
    lw_feature_setting sramecc, xnack;
} lw_amd_target;

/// By a target ID in any case, or a generation such as "gfx9". The processor is NULL if there is no
/// such processor, or it lacks a feature that is named.
lw_amd_target lw_amd_target_named(const char *name);
const char *lw_amd_target_name(lw_arena *arena, lw_amd_target target);
/// Whether code that was compiled for `code` runs on `machine`.
bool lw_amd_code_runs_on(lw_amd_target code, lw_amd_target machine);
/// The processor of lw_amd_target_named.
const lw_processor *lw_processor_named(const char *name);
/// By the number in a code object's header, or NULL.
const lw_processor *lw_processor_numbered(uint32_t elf_machine);
lw_strings lw_processor_names(lw_arena *arena);
/// Why lw_amd_target_named refuses a name, to follow a colon in a message.
const char *lw_explain_amd_target(lw_arena *arena, const char *name);

static inline uint32_t lw_usual_wave(const lw_processor *p)
{
    return p->generation >= LW_GFX10 ? 32 : 64;
}

static inline bool lw_has_wave(const lw_processor *p, uint32_t wave)
{
    return wave == lw_usual_wave(p) || (wave == 64 && p->generation < LW_GFX12_5);
}

/// Of the first cache that vector accesses meet.
uint32_t lw_cache_line_of(const lw_processor *p);
/// Whether its compilers reach scratch with instructions that need no descriptor.
bool lw_has_flat_scratch(const lw_processor *p);

typedef struct lw_wave_demand {
    uint32_t wave, threads; // of a group
    uint32_t vgprs, sgprs, lds;
    uint32_t reserved_vgprs; // that the kernel's descriptor asks for, to cap its waves; or 0
    bool cu_mode;            // from gfx10, a group stays on one compute unit rather than on a pair
} lw_wave_demand;

typedef struct lw_wave_occupancy {
    uint32_t waves, most; // on one SIMD
    uint32_t groups;      // on the SIMDs that share their LDS
    const char *limiter;  // never freed
} lw_wave_occupancy;

lw_wave_occupancy lw_wave_occupancy_of(const lw_processor *p, lw_wave_demand demand);

#endif
