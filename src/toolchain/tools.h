// Finds the compilers and other tools that lanewise runs.
#ifndef LW_TOOLCHAIN_TOOLS_H
#define LW_TOOLCHAIN_TOOLS_H

#include "os/file.h"
#include "os/system.h"

typedef enum lw_compiler {
    LW_DXC,
    LW_SLANG,
    LW_GLSLANG,
    LW_CLANG,
    LW_OBJDUMP,
    LW_RADV, // lanewise's program that loads the driver
    LW_NVCC,
    LW_PTXAS,
    LW_NVDISASM,
    LW_CUOBJDUMP,
    LW_COMPILER_COUNT,
} lw_compiler;

typedef struct lw_tool {
    lw_compiler compiler;
    const char *name;          // as people call it
    const char *path;          // absolute, or NULL if it was not found
    const char *missing;       // if it was not found, how to get it
    const char *library;       // the shared library that holds the actual compiler, or NULL
    const char *worker;        // lanewise's program that keeps Slang's library loaded, or NULL
    const char *editor_worker; // the one that keeps glslang's loaded, for an editor; or NULL
    const char *stamp;         // a string that changes when the tool or its environment does
} lw_tool;

/// Uses `path` if that is not NULL. Otherwise it tries the tool's environment variable, the folder
/// that scripts/setup fills, PATH, and the folder that `doctor --install` fills, in that order. For
/// NVIDIA's tools an installed toolkit comes first. To search for DXC, use lw_find_dxc.
lw_tool lw_find_tool(lw_arena *arena, lw_compiler compiler, const char *path);
/// A string that changes when a tool's file does. It covers the content of a small file, such as a
/// wrapper script. For a large file it has only the size and date, since reading that would slow
/// every run.
const char *lw_tool_file_stamp(lw_arena *arena, const char *path);
/// Which compiler a name such as "dxc" or a path such as "C:\sdk\slangc.exe" stands for.
bool lw_compiler_named(lw_arena *arena, const char *name, lw_compiler *compiler);
/// What the tool says its version is, or NULL if it does not run.
const char *lw_tool_version(lw_arena *arena, const lw_tool *tool);

/// The path of the current glslang that `doctor --install glslang` or scripts/setup has fetched, or
/// NULL. It takes over where the one on PATH is missing or too old.
const char *lw_find_fetched_glslang(lw_arena *arena);

#define LW_RUNTIME_NAME "libcudart.so.13"
/// The folder of lanewise's stand-ins for CUDA's libraries, or NULL.
const char *lw_find_runtime(lw_arena *arena);

/// The path of slangc within the folder that `doctor --install slang` fills.
#define LW_SLANG_IN_WHEEL "slangtorch/bin/slangc" LW_PROGRAM_SUFFIX

#endif
