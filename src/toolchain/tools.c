#include "toolchain/tools.h"

#include "os/process.h"
#include "os/system.h"

#include <inttypes.h>
#include <string.h>

typedef struct description {
    const char *name, *variable, *programs[2], *library, *version_flag, *advice;
} description;

static const description descriptions[LW_COMPILER_COUNT] = {
    [LW_DXC] =
        {"DXC",
         "LANEWISE_DXC",
         {"dxc"},
         "libdxcompiler.",
         "--version",
         "install the Vulkan SDK or a release of DirectXShaderCompiler, and put `dxc` on PATH"},
    [LW_SLANG] = {"Slang",
                  "LANEWISE_SLANGC",
                  {"slangc"},
                  "libslang-compiler.",
                  "-version",
                  "run scripts/setup, or put `slangc` on PATH"},
    [LW_GLSLANG] = {"glslang",
                    "LANEWISE_GLSLANG",
                    {"glslang", "glslangValidator"},
                    "libglslang.",
                    "--version",
                    "run scripts/setup, or install the package glslang-tools"},
};

static bool is_program(const char *path)
{
    lw_file_info info = lw_file_info_of(path);
    return info.kind == LW_REGULAR && info.executable;
}

// Beside the running program, so that a build can be moved; else where it was built.
static const char *find_own(lw_arena *arena, const char *path)
{
    const char *folders[] = {lw_program_folder(arena), LW_BUILD_DIR};
    for (size_t i = 0; i < LW_COUNT(folders); i++)
        if (folders[i] && is_program(lw_path_join(arena, folders[i], path)))
            return lw_path_join(arena, folders[i], path);
    return NULL;
}

static const char *search(lw_arena *arena, lw_compiler compiler)
{
    const char *path = compiler == LW_SLANG ? find_own(arena, "../.tools/slang/slangc") : NULL;
    if (!path && compiler == LW_SLANG)
        path = find_own(arena, LW_TOOLS_DIR "/slang/slangc");
    for (size_t i = 0; !path && i < 2 && descriptions[compiler].programs[i]; i++)
        path = lw_find_program(arena, descriptions[compiler].programs[i]);
    return path;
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
            if (lw_starts_with(names.items[k], prefix) && strstr(names.items[k], ".so") &&
                !strstr(names.items[k], ".dwarf"))
                return lw_path_join(arena, folder, names.items[k]);
    }
    return NULL;
}

static const char *stamp_of(lw_arena *arena, const char *path)
{
    lw_file_info info = path ? lw_file_info_of(path) : (lw_file_info){0};
    return lw_format(arena, "%s %" PRIu64 " %" PRId64, path ? path : "", info.size, info.modified);
}

lw_tool lw_find_tool(lw_arena *arena, lw_compiler compiler, const char *path)
{
    const description *d = &descriptions[compiler];
    lw_tool tool = {.compiler = compiler, .name = d->name};
    const char *chosen = path ? path : lw_environment(arena, d->variable);
    const char *found = !chosen               ? search(arena, compiler)
                        : strchr(chosen, '/') ? chosen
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
    if (compiler != LW_GLSLANG)
        tool.library = find_library(arena, real, d->library);
    if (compiler == LW_SLANG && tool.library)
        tool.worker = find_own(arena, "lanewise-slang-worker");
    tool.stamp = lw_format(arena, "%s %s", stamp_of(arena, real), stamp_of(arena, tool.library));
    return tool;
}

bool lw_compiler_named(lw_arena *arena, const char *name, lw_compiler *compiler)
{
    name = lw_path_name(lw_replace(arena, name, "\\", "/"));
    if (lw_starts_with_folded(name, "dxc") || lw_starts_with_folded(name, "fxc"))
        *compiler = LW_DXC;
    else if (lw_starts_with_folded(name, "slang"))
        *compiler = LW_SLANG;
    else if (lw_starts_with_folded(name, "glslang") || lw_starts_with_folded(name, "glslc"))
        *compiler = LW_GLSLANG;
    else
        return false;
    return true;
}

const char *lw_tool_version(lw_arena *arena, const lw_tool *tool)
{
    const char *words[] = {tool->path, descriptions[tool->compiler].version_flag};
    lw_problem problem = {.arena = arena};
    lw_outcome outcome;
    if (!lw_process_run(arena, &(lw_strings){words, 2, 2}, NULL, 30, &outcome, &problem) ||
        outcome.ending != LW_EXITED || outcome.code)
        return NULL;
    return lw_utf8_repair(arena, outcome.output.data, strcspn(outcome.output.data, "\r\n"));
}
