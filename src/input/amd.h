// What the files that load AMD's machine code share.
#ifndef LW_INPUT_AMD_H
#define LW_INPUT_AMD_H

#include "input/triton.h"

/// A listing, or a code object that is disassembled on demand.
typedef struct lw_amd_module {
    lw_bytes bytes;
    bool is_code_object;
    uint32_t lines_before;  // in the file that holds the listing
    lw_amd_options options; // without the block or the name, which come with the lowering
    bool hides_bindings;    // lanewise's own compile assigned them, so users cannot know them
    const lw_unit *shader;  // that RADV compiled it from, or NULL
    const lw_triton_kernel *triton; // or NULL
} lw_amd_module;

// amd_kernels.c
extern const lw_module_kind lw_amd_module_kind;

// radv_lines.c
/// Parses what RADV's worker wrote for a shader. Where Mesa says, instructions get the shader's
/// lines.
lw_amd_listing lw_read_radv_listing(lw_arena *arena, const char *text, const lw_module *shader);
/// Sets the files of a unit whose instructions have such lines.
void lw_take_shader_files(lw_arena *arena, const lw_unit *shader, lw_unit *unit);

#endif
