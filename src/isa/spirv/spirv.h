// Reads a SPIR-V module into the IR.
#ifndef LW_ISA_SPIRV_SPIRV_H
#define LW_ISA_SPIRV_SPIRV_H

#include "base/argument.h"
#include "ir/ir.h"

/// A call to a function whose name starts so counts as NonUniformResourceIndex. Slang loses or
/// spreads the real mark, so lanewise defines the intrinsic as such a function.
#define LW_SPIRV_MARK_FUNCTION "lanewise_non_uniform"
/// lanewise puts this before a name that the compiler reserves, and the reader takes it off again.
#define LW_SPIRV_RENAMED "lanewise_renamed_"
/// An array whose name is this and a type stands for OpenGL's bindless textures of that type, and
/// its index for their handle. The reader names it as in `sampler2D(handle)`.
#define LW_SPIRV_HANDLES "lanewise_handles_"

/// lanewise adds this function for Slang, which lacks it, so it has no lines of its own.
#define LW_SPIRV_COUNTER_FUNCTION "lanewise_counter"

typedef struct lw_spirv_options {
    const lw_arguments *arguments; // fix specialisation constants; may be NULL
    uint32_t block[3];             // the group size where the module leaves it open, or zeros
    bool direct3d;              // it was compiled from HLSL only to be read, not to run on Vulkan
    uint32_t *specialised_copy; // for lw_spirv_specialise; otherwise NULL
} lw_spirv_options;

/// A verified module, or NULL.
lw_module *lw_spirv_read(lw_arena *arena, lw_bytes bytes, const lw_spirv_options *options,
                         lw_problem *problem);

/// The module with the values that `options` give its specialisation constants as their defaults.
lw_bytes lw_spirv_specialise(lw_arena *arena, lw_bytes bytes, lw_spirv_options options);

/// Gives `properties` to an instruction that has its text.
void lw_spirv_describe_text(lw_insn *insn);

#endif
