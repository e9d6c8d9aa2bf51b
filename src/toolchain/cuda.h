// NVIDIA's tools, through the cache: from source or PTX to a cubin, and from a cubin to a listing.
#ifndef LW_TOOLCHAIN_CUDA_H
#define LW_TOOLCHAIN_CUDA_H

#include "toolchain/compile.h"

/// How much of a source file nvcc is made to keep.
typedef enum lw_linkage {
    LW_WHOLE_PROGRAM, // kernels, and what they call
    LW_SEPARATE,      // device functions too, and calls to other files
    LW_EVERYTHING,    // even static and inline ones
} lw_linkage;

typedef struct lw_cuda_request {
    const lw_tool *tool;
    const lw_recipe *recipe;
    const char *architecture; // such as "sm_90a"
    lw_linkage linkage;
} lw_cuda_request;

// nvcc_options.c
/// How many of the words make up an option of nvcc that only shapes the code; 0 if they do not.
/// `*option` gets it as one word.
uint32_t lw_read_nvcc_option(lw_arena *arena, const char *const *words, uint32_t count,
                             const char **option);
/// Of the architectures that -arch and -gencode name, the last that lanewise reads, or else the
/// last; such as "sm_80", or NULL.
const char *lw_nvcc_architecture(lw_arena *arena, const lw_strings *options);
bool lw_reads_architecture(const char *name);
/// The option that compiles for `architecture`, with the __CUDA_ARCH__ that the options give it.
const char *lw_nvcc_target_option(lw_arena *arena, const lw_strings *options,
                                  const char *architecture);
bool lw_names_architecture(const char *option);
/// How a recipe's options say that clang is not to optimise. To nvcc, -O0 is about host code only.
#define LW_CLANG_DEBUGGING "--optimize=0"
bool lw_asks_for_debugging(const char *option);

// cuda.c
/// A compiler's own complaint is LW_BAD_INPUT, placed in the file that it names.
bool lw_compile_cuda(lw_arena *arena, lw_compiler_pool *compilers, const lw_cuda_request *request,
                     lw_bytes *cubin, lw_problem *problem);
bool lw_compile_ptx(lw_arena *arena, lw_compiler_pool *compilers, const lw_cuda_request *request,
                    lw_bytes ptx, lw_bytes *cubin, lw_problem *problem);
/// With the lines of the source, or if `ptx_lines` is set, those of the PTX.
bool lw_disassemble(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *nvdisasm,
                    lw_bytes cubin, bool ptx_lines, lw_bytes *listing, lw_problem *problem);

typedef LW_VEC(lw_bytes) lw_parts;

/// The cubins, or the PTX, inside an object file, a library or an executable.
bool lw_extract(lw_arena *arena, lw_compiler_pool *compilers, const lw_tool *cuobjdump,
                lw_bytes container, bool ptx, lw_parts *parts, lw_problem *problem);

#endif
