// `lanewise doctor`

#include "cli/cli.h"

#include "report/terminal.h"
#include "toolchain/cache.h"
#include "toolchain/tools.h"

#include <stdio.h>

// Returns whether the compiler runs.
static bool describe(lw_arena *arena, lw_compiler compiler)
{
    lw_tool tool = lw_find_tool(arena, compiler, NULL);
    const char *version = tool.path ? lw_tool_version(arena, &tool) : NULL;
    const char *state = version     ? lw_format(arena, "%s (%s)", tool.path, version)
                        : tool.path ? lw_format(arena, "%s does not run", tool.path)
                                    : lw_format(arena, "not found: %s", tool.missing);
    printf("  %-8s %s\n", tool.name, lw_printable(arena, state));
    if (version && compiler == LW_SLANG && !tool.worker)
        puts("           its library or lanewise-slang-worker was not found, so each compile "
             "starts it anew");
    return version;
}

int cli_doctor(lw_arena *arena, char **words)
{
    if (words[0] && !lw_is_one_of(words[0], "-h --help"))
        return cli_complain("doctor takes no arguments");
    if (words[0]) {
        puts("Say which compilers were found, and how to get the rest.\n\nUsage: lanewise doctor");
        return EXIT_CLEAN;
    }
    printf("lanewise %s\n\nCompilers\n", lw_version());
    bool dxc = describe(arena, LW_DXC), slang = describe(arena, LW_SLANG),
         glslang = describe(arena, LW_GLSLANG);
    static const char none[] = "cannot be checked yet";
    printf("\nInputs\n  HLSL     %s\n  Slang    %s\n  GLSL     %s\n  SPIR-V   needs no compiler\n",
           dxc     ? "through DXC"
           : slang ? "through Slang, which lacks HLSL 2021 templates"
                   : none,
           slang ? "through Slang" : none, glslang ? "through glslang" : none);
    const char *cache = lw_cache_folder(arena, NULL);
    printf("\nCache      %s\n", cache ? lw_printable(arena, cache) : "none, since HOME is not set");
    return EXIT_CLEAN;
}
