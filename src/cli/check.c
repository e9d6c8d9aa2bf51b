// `lanewise check`

#include "cli/cli.h"

#include "os/file.h"

#include <stdio.h>

static void print_help(void)
{
    fputs("Find hazards in HLSL, Slang, GLSL, SPIR-V, CUDA, OpenCL C and HIP without running "
          "anything.\n\n"
          "Usage: lanewise check [OPTIONS] PATH...\n"
          "       lanewise check [OPTIONS] -- dxc -T ps_6_6 -E main a.hlsl\n\n"
          "A PATH is a shader, a .cu, .ptx or .cubin file, a binary that holds kernels, a SASS "
          "listing,\n"
          "a folder, a compile_commands.json, or - for standard input. Defaults are in brackets.\n",
          stdout);
    cli_print_options(CLI_CHECK);
    fputs("\nExit status: 0 if nothing reaches --fail-on, 1 if something does, and 2 for bad usage "
          "or an\n"
          "input that could not be analysed.\n",
          stdout);
}

int cli_check(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_CHECK, words, &request))
        return EXIT_ERROR;
    if (request.help) {
        print_help();
        return EXIT_CLEAN;
    }
    if (request.paths.count && request.command.count)
        return cli_error("give either paths or a compiler's command after `--`, not both");
    const char *here[] = {
        request.options.config ? lw_path_folder(arena, request.options.config) : ".", NULL};
    if (!request.paths.count && !request.command.count && !request.options.config &&
        lw_file_info_of("lanewise.json").kind == LW_MISSING)
        return cli_error("name a shader or a folder to check; `lanewise check --help` says more");
    if (request.command.count)
        return cli_run_and_report(arena, &request, lw_check_command, request.command.items,
                                  "Checking");
    return cli_run_and_report(arena, &request, lw_check_paths,
                              request.paths.count ? request.paths.items : here, "Checking");
}
