// Builds a whole CUDA program for `profile`.
#ifndef LW_TOOLCHAIN_PROGRAM_H
#define LW_TOOLCHAIN_PROGRAM_H

#include "toolchain/cuda.h"

#define LW_NO_DEVICE_RUNTIME                                                                       \
    "the program calls the CUDA runtime from a kernel (dynamic parallelism), which lanewise does " \
    "not support"

/// The kinds of input that a program can be built from.
typedef enum lw_part_kind {
    LW_PART_UNKNOWN,
    LW_PART_CUDA,
    LW_PART_CXX,
    LW_PART_C,
    LW_PART_OBJECTS, // an object file or a static library
    LW_PART_SHARED_LIBRARY,
    LW_PART_LIBRARY_NAME,   // -lNAME
    LW_PART_LIBRARY_FOLDER, // -LFOLDER
} lw_part_kind;

lw_part_kind lw_part_kind_of(const char *word);

/// Builds the executable at `path`. `runtime` is the folder of the stand-in CUDA runtime.
bool lw_build_program(lw_arena *arena, lw_compiler_pool *compilers, const lw_cuda_request *request,
                      const lw_strings *parts, const char *runtime, const char *path,
                      lw_problem *problem);

#endif
