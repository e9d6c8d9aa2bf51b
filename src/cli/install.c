// `lanewise doctor --install`: has pip fetch the makers' wheels into the user's own folder.

#include "cli/cli.h"

#include "os/process.h"
#include "os/system.h"
#include "report/terminal.h"
#include "toolchain/recipe.h"

#include <stdio.h>
#include <string.h>

enum {
    INSTALL_SECONDS = 1800
};

// A wheel is wanted if the tool that it is for is missing, or came from an earlier install.
static const char *wanted_wheels(lw_arena *arena, const char *folder, bool slang)
{
    if (slang)
        return lw_find_tool(arena, LW_SLANG, NULL).path ? NULL : LW_SLANG_WHEEL "\n";
    lw_strings wheels = lw_split_command(arena, LW_CUDA_WHEELS);
    lw_text wanted = {.arena = arena};
    const char *real = lw_file_real_path(arena, folder);
    bool any_missing = false;
    for (uint32_t i = 0; i < wheels.count; i++) {
        const char *wheel = wheels.items[i];
        lw_tool tool = lw_find_tool(arena,
                                    strstr(wheel, "nvdisasm")    ? LW_NVDISASM
                                    : strstr(wheel, "cuobjdump") ? LW_CUOBJDUMP
                                                                 : LW_NVCC,
                                    NULL);
        any_missing |= !tool.path;
        if (!tool.path || (real && lw_path_within(real, tool.path)))
            lw_text_printf(&wanted, "%s\n", wheel);
    }
    return any_missing ? lw_text_string(&wanted) : NULL;
}

// One that came from a wheel has its environment's Python beside it.
static const char *find_python(lw_arena *arena)
{
    const char *own = lw_own_folder(arena),
               *beside = own ? lw_path_join(arena, own, "python" LW_PROGRAM_SUFFIX) : "",
               *python = lw_find_program(arena, "python3");
    return lw_file_info_of(beside).executable ? beside
           : python                           ? python
                                              : lw_find_program(arena, "python");
}

// It runs in an empty folder, since `python -m` would take a `pip.py` from the one that we are in.
static bool run_pip(lw_arena *arena, const char *folder, const char *wheels, lw_problem *problem)
{
    const char *python = find_python(arena),
               *work = python ? lw_folder_temporary(arena, problem) : NULL;
    const char *words[] = {python,          "-m",        "pip",
                           "install",       "--quiet",   "--disable-pip-version-check",
                           "--upgrade",     "--no-deps", "--no-compile",
                           "--only-binary", ":all:",     "--target",
                           folder,          "-r",        "wheels.txt"};
    lw_outcome outcome;
    if (!work)
        return LW_FAIL(
            problem, LW_TOOL_MISSING,
            "Python and its pip are needed to fetch the packages, and python3 is not on PATH");
    if (lw_file_write(lw_path_join(arena, work, "wheels.txt"), (lw_bytes){wheels, strlen(wheels)},
                      problem) &&
        lw_process_run(arena, &(lw_strings){words, LW_COUNT(words), 0}, work,
                       (lw_wait_limit){INSTALL_SECONDS, cli_is_interrupted, NULL}, &outcome,
                       problem) &&
        (outcome.ending != LW_EXITED || outcome.code))
        lw_problem_set(problem, LW_TOOL_FAILED, "pip could not install them: %s",
                       outcome.ending == LW_EXITED
                           ? lw_replace(arena, outcome.output.data, "\n", " ")
                           : "it was stopped");
    lw_folder_remove(arena, work);
    return problem->status == LW_OK;
}

bool cli_install(lw_arena *arena, const char *what)
{
    bool slang = lw_equal(what, "slang");
    const char *home = lw_users_folder(arena, false),
               *folder = home ? lw_path_join(arena, home, what) : NULL,
               *wheels = folder ? wanted_wheels(arena, folder, slang) : NULL;
    lw_problem problem = {.arena = arena};
    if (!folder)
        return !cli_error("there is nowhere to install to, since HOME is not set");
    if (!wheels)
        return puts(slang ? "Slang is here already." : "NVIDIA's tools are all here already.") >= 0;
    fprintf(stderr, "Fetching %s, into %s\n",
            slang ? "Slang, from its makers' package" : "NVIDIA's packages, under NVIDIA's licence",
            lw_printable(arena, folder));
    cli_catch_signals(true);
    bool good = run_pip(arena, folder, wheels, &problem) &&
                (!slang ||
                 lw_file_make_executable(lw_path_join(arena, folder, LW_SLANG_IN_WHEEL), &problem));
    cli_catch_signals(false);
    return good || !cli_error("%s", problem.message);
}
