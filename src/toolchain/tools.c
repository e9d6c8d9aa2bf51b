// Finds each compiler or tool on this machine, and makes the stamp that keys its output in the
// cache.

#include "toolchain/tools.h"

#include "os/process.h"
#include "os/system.h"
#include "toolchain/cache.h"

#include <inttypes.h>
#include <string.h>

/// The toolkit that a tool comes with, which decides where it is looked for.
typedef enum toolkit {
    STANDALONE,
    CUDA_TOOLKIT,
    LLVM_TOOLKIT,
} toolkit;

typedef struct description {
    const char *name;
    const char *variable;    // the environment variable that can give its path
    const char *programs[2]; // its names on PATH
    const char *library;     // how the name of its shared library starts, or NULL
    const char *version_flag;
    const char *advice; // how to install it
    toolkit toolkit;
} description;

#define CUDA_TOOL(name, variable)                                                                  \
    {                                                                                              \
        name, variable, {name}, NULL, "--version",                                                 \
            "run `lanewise doctor --install cuda`, or put the CUDA toolkit on PATH", CUDA_TOOLKIT  \
    }

#define LLVM_TOOL(name, variable)                                                                  \
    {                                                                                              \
        name, variable, {name}, NULL, "--version",                                                 \
            "install ROCm, or the newest clang-N, llvm-N and libclc-N packages of your system",    \
            LLVM_TOOLKIT                                                                           \
    }

enum {
    LARGEST_HASHED = 1 << 20, // bytes of a tool's file
    NEWEST_LLVM = 30,
    OLDEST_LLVM = 16, // that knows gfx1100
};

static const description descriptions[LW_COMPILER_COUNT] = {
    [LW_CLANG] = LLVM_TOOL("clang", "LANEWISE_CLANG"),
    [LW_OBJDUMP] = LLVM_TOOL("llvm-objdump", "LANEWISE_OBJDUMP"),
    [LW_RADV] =
        {"RADV",
         "LANEWISE_RADV_WORKER",
         {NULL},
         NULL,
         "--version",
         "install the packages libvulkan-dev and mesa-vulkan-drivers, and build lanewise again",
         STANDALONE},
    [LW_DXC] = {"DXC",
                "LANEWISE_DXC",
                {NULL}, // dxc/search.c looks for it
                "libdxcompiler.",
                "--version",
                "run `lanewise doctor --install dxc`, install the Vulkan SDK, or put `dxc` on PATH",
                STANDALONE},
    [LW_SLANG] = {"Slang",
                  "LANEWISE_SLANGC",
                  {"slangc"},
                  "libslang-compiler.",
                  "-version",
                  "run `lanewise doctor --install slang`, or put `slangc` on PATH",
                  STANDALONE},
    [LW_GLSLANG] = {"glslang",
                    "LANEWISE_GLSLANG",
                    {"glslang", "glslangValidator"},
                    "libglslang.",
                    "--version",
                    "install the package glslang-tools or the Vulkan SDK, or run `lanewise doctor "
                    "--install glslang`",
                    STANDALONE},
    [LW_NVCC] = CUDA_TOOL("nvcc", "LANEWISE_NVCC"),
    [LW_PTXAS] = CUDA_TOOL("ptxas", "LANEWISE_PTXAS"),
    [LW_NVDISASM] = CUDA_TOOL("nvdisasm", "LANEWISE_NVDISASM"),
    [LW_CUOBJDUMP] = CUDA_TOOL("cuobjdump", "LANEWISE_CUOBJDUMP"),
};

static bool is_program(const char *path)
{
    lw_file_info info = lw_file_info_of(path);
    return info.kind == LW_REGULAR && info.executable;
}

// Finds one of lanewise's own files: beside the program in a build folder, or under libexec when it
// is installed in `bin`, `lib`, `lib/TRIPLET` or `lib/PYTHON/site-packages/lanewise`.
static const char *find_own(lw_arena *arena, const char *name)
{
    const char *own = lw_own_folder(arena);
    if (!own)
        return NULL;
    const char *parent = lw_path_name(lw_path_folder(arena, own)),
               *places[] = {".", "../libexec/lanewise",
                            lw_starts_with(parent, "lib") ? "../../libexec/lanewise" : NULL,
                            strstr(parent, "-packages") ? "../../../../libexec/lanewise" : NULL};
    for (size_t i = 0; i < LW_COUNT(places); i++) {
        const char *path =
            places[i] ? lw_path_tidy(arena, lw_format(arena, "%s/%s/%s", own, places[i], name))
                      : NULL;
        if (path && lw_file_info_of(path).kind != LW_MISSING)
            return lw_file_real_path(arena, path);
    }
    return NULL;
}

static const char *find_installed(lw_arena *arena, const char *name)
{
    const char *folder = lw_users_folder(arena, false),
               *path = folder ? lw_path_join(arena, folder, name) : NULL;
    return path && lw_file_info_of(path).kind != LW_MISSING ? path : NULL;
}

const char *lw_find_fetched_glslang(lw_arena *arena)
{
    const char *path = find_installed(arena, *LW_PROGRAM_SUFFIX ? "glslang/Library/bin/glslang.exe"
                                                                : "glslang/bin/glslang");
    return path ? path : find_own(arena, "tools/glslang/bin/glslang");
}

const char *lw_find_runtime(lw_arena *arena)
{
    const char *library = find_own(arena, "runtime/" LW_RUNTIME_NAME);
    return library ? lw_path_folder(arena, library) : NULL;
}

// Finds a folder among the packages of the Python environment that lanewise is installed in.
static const char *find_in_packages(lw_arena *arena, const char *name)
{
    const char *helpers = lw_find_runtime(arena),
               *lib = helpers ? lw_path_tidy(arena, lw_format(arena, "%s/../../../lib", helpers))
                              : NULL;
    lw_strings versions = {0};
    if (lib)
        lw_folder_list(arena, lib, &versions, &(lw_problem){.arena = arena});
    for (uint32_t i = 0; i < 2 * versions.count; i++) {
        const char *version = versions.items[i / 2],
                   *path = lw_format(arena, "%s/%s/%s-packages/%s", lib, version,
                                     i % 2 ? "dist" : "site", name);
        if (lw_starts_with(version, "python") && lw_file_info_of(path).kind == LW_FOLDER)
            return path;
    }
    return NULL;
}

static const char *search_cuda(lw_arena *arena, const char *name)
{
    const char *path = lw_find_program(arena, name);
    const char *roots[] = {
        lw_environment(arena, "CUDA_HOME"),        lw_environment(arena, "CUDA_PATH"),
        find_in_packages(arena, "nvidia/cu13"),    "/usr/local/cuda",
        find_own(arena, "tools/cuda/nvidia/cu13"), find_installed(arena, "cuda/nvidia/cu13")};
    for (size_t i = 0; !path && i < LW_COUNT(roots); i++) {
        path = roots[i] ? lw_format(arena, "%s/bin/%s" LW_PROGRAM_SUFFIX, roots[i], name) : NULL;
        path = path && is_program(path) ? path : NULL;
    }
    return path;
}

// A distribution's plain `clang` is often its oldest.
static const char *search_llvm(lw_arena *arena, const char *name)
{
    const char *root = lw_environment(arena, "ROCM_PATH"),
               *path = lw_format(arena, "%s/llvm/bin/%s", root ? root : "/opt/rocm", name);
    path = is_program(path) ? path : NULL;
    for (uint32_t version = NEWEST_LLVM; !path && version >= OLDEST_LLVM; version--)
        path = lw_find_program(arena, lw_format(arena, "%s-%u", name, version));
    return path ? path : lw_find_program(arena, name);
}

static const char *search(lw_arena *arena, lw_compiler compiler)
{
    if (compiler == LW_RADV)
        return find_own(arena, "lanewise-radv-worker");
    if (descriptions[compiler].toolkit == LLVM_TOOLKIT)
        return search_llvm(arena, descriptions[compiler].name);
    if (descriptions[compiler].toolkit == CUDA_TOOLKIT)
        return search_cuda(arena, descriptions[compiler].name);
    const char *path = compiler == LW_SLANG ? find_own(arena, "tools/slang/slangc") : NULL;
    for (size_t i = 0; !path && i < 2 && descriptions[compiler].programs[i]; i++)
        path = lw_find_program(arena, descriptions[compiler].programs[i]);
    if (!path && compiler == LW_GLSLANG)
        return lw_find_fetched_glslang(arena);
    return path || compiler != LW_SLANG ? path : find_installed(arena, "slang/" LW_SLANG_IN_WHEEL);
}

static const char *find_library(lw_arena *arena, const char *program, const char *prefix)
{
    static const char *const places[] = {".", "../lib"};
    for (size_t i = 0; i < LW_COUNT(places); i++) {
        const char *folder =
            lw_path_tidy(arena, lw_path_join(arena, lw_path_folder(arena, program), places[i]));
        lw_strings names = {0};
        lw_folder_list(arena, folder, &names, NULL);
        for (uint32_t k = 0; k < names.count; k++)
            if ((lw_starts_with(names.items[k], prefix) ||
                 lw_starts_with(names.items[k], prefix + strlen("lib"))) &&
                strstr(names.items[k], LW_LIBRARY_SUFFIX) && !strstr(names.items[k], ".dwarf"))
                return lw_path_join(arena, folder, names.items[k]);
    }
    return NULL;
}

const char *lw_tool_file_stamp(lw_arena *arena, const char *path)
{
    lw_arena scratch = {0};
    lw_bytes bytes;
    bool small = lw_file_info_of(path).size <= LARGEST_HASHED &&
                 lw_file_read(&scratch, path, &bytes, &(lw_problem){.arena = &scratch});
    lw_key key = small ? lw_key_add((lw_key){0}, bytes) : (lw_key){0};
    lw_arena_free(&scratch);
    return lw_format(arena, "%s %s %" PRIx64 "\n", path, lw_file_stamp(arena, path), key.low);
}

// The variables that can change what a tool makes. nvcc.profile adds to those from INCLUDES on.
static const char *const variables[LW_COMPILER_COUNT] = {
    [LW_CLANG] = "CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH CCC_OVERRIDE_OPTIONS COMPILER_PATH "
                 "CLANG_NO_DEFAULT_CONFIG ROCM_PATH HIP_PATH HIP_DEVICE_LIB_PATH",
    [LW_NVCC] = "NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS NVCC_CCBIN CPATH C_INCLUDE_PATH "
                "CPLUS_INCLUDE_PATH GCC_EXEC_PREFIX COMPILER_PATH INCLUDE CL _CL_ INCLUDES "
                "SYSTEM_INCLUDES CUDAFE_FLAGS NVVM_FLAGS PTXAS_FLAGS OCG_FLAGS",
};

// nvcc only drives these, and the host's compiler.
static void stamp_toolkit(lw_text *stamp, const char *nvcc)
{
    static const char *const parts[] = {"nvcc.profile", "ptxas" LW_PROGRAM_SUFFIX,
                                        "../nvvm/bin/cicc" LW_PROGRAM_SUFFIX,
                                        "../nvvm/libdevice/libdevice.10.bc"};
    lw_arena *arena = stamp->arena;
    for (size_t i = 0; i < LW_COUNT(parts); i++)
        lw_text_put(stamp, lw_tool_file_stamp(
                               arena, lw_path_join(arena, lw_path_folder(arena, nvcc), parts[i])));
    const char *host = lw_environment(arena, "NVCC_CCBIN");
    if (!host || !lw_path_is_absolute(host))
        host = lw_find_program(arena, host ? host : *LW_PROGRAM_SUFFIX ? "cl" : "gcc");
    if (host)
        lw_text_put(stamp, lw_tool_file_stamp(arena, host));
}

static const char *stamp_of(lw_arena *arena, const lw_tool *tool, const char *real_path)
{
    lw_text stamp = {.arena = arena};
    lw_text_put(&stamp, lw_tool_file_stamp(arena, real_path));
    if (tool->library)
        lw_text_put(&stamp, lw_tool_file_stamp(arena, tool->library));
    if (tool->compiler == LW_NVCC)
        stamp_toolkit(&stamp, real_path);
    const char *own = variables[tool->compiler],
               *names = lw_format(arena, "LD_LIBRARY_PATH DYLD_LIBRARY_PATH %s", own ? own : "");
    for (const char *at = names; *(at += strspn(at, " ")); at += strcspn(at, " ")) {
        const char *value = lw_environment(arena, lw_strndup(arena, at, strcspn(at, " ")));
        lw_text_printf(&stamp, "%s\n", value ? value : "");
    }
    return lw_text_string(&stamp);
}

lw_tool lw_find_tool(lw_arena *arena, lw_compiler compiler, const char *path)
{
    const description *d = &descriptions[compiler];
    lw_tool tool = {.compiler = compiler, .name = d->name};
    const char *chosen = path ? path : lw_environment(arena, d->variable);
    const char *found = !chosen                          ? search(arena, compiler)
                        : lw_path_name(chosen) != chosen ? chosen
                                                         : lw_find_program(arena, chosen);
    const char *real = found && is_program(found) ? lw_file_real_path(arena, found) : NULL;
    if (!real) {
        tool.missing = chosen ? lw_format(arena, "%s names `%s`, which is not a program",
                                          path ? "--compiler" : d->variable, chosen)
                              : d->advice;
        return tool;
    }
    // A wrapper may go by the name that it was started under, so only its folder is resolved.
    tool.path = lw_path_join(arena, lw_file_real_path(arena, lw_path_folder(arena, found)),
                             lw_path_name(found));
    // nvcc finds the rest of its toolkit from its own path.
    if (compiler == LW_NVCC && lw_equal(lw_path_name(real), "nvcc"))
        tool.path = real;
    if (d->library)
        tool.library = find_library(arena, real, d->library);
    if (compiler == LW_SLANG && tool.library)
        tool.worker = find_own(arena, "lanewise-slang-worker" LW_PROGRAM_SUFFIX);
    if (compiler == LW_GLSLANG && !chosen)
        tool.editor_worker = find_own(arena, "lanewise-glslang-worker" LW_PROGRAM_SUFFIX);
    tool.stamp = stamp_of(arena, &tool, real);
    return tool;
}

bool lw_compiler_named(lw_arena *arena, const char *name, lw_compiler *compiler)
{
    name = lw_path_name(lw_replace(arena, name, "\\", "/"));
    if (lw_starts_with_any_case(name, "dxc") || lw_starts_with_any_case(name, "fxc"))
        *compiler = LW_DXC;
    else if (lw_starts_with_any_case(name, "slang"))
        *compiler = LW_SLANG;
    else if (lw_starts_with_any_case(name, "glslang") || lw_starts_with_any_case(name, "glslc"))
        *compiler = LW_GLSLANG;
    else if (lw_starts_with_any_case(name, "nvcc"))
        *compiler = LW_NVCC;
    else
        return false;
    return true;
}

const char *lw_tool_version(lw_arena *arena, const lw_tool *tool)
{
    const char *words[] = {tool->path, descriptions[tool->compiler].version_flag};
    lw_problem problem = {.arena = arena};
    lw_outcome outcome;
    if (!lw_process_run(arena, &(lw_strings){words, 2, 2}, NULL, (lw_wait_limit){.seconds = 30},
                        &outcome, &problem) ||
        outcome.ending != LW_EXITED || outcome.code)
        return NULL;
    const char *line = strstr(outcome.output.data, "release ");
    line =
        line && descriptions[tool->compiler].toolkit == CUDA_TOOLKIT ? line : outcome.output.data;
    return lw_valid_utf8(arena, line, strcspn(line, "\r\n"));
}
