// `lanewise profile`

#include "cli/cli.h"

#include <stdio.h>

static lw_status profile_files(const char *const *paths, const lw_options *options,
                               lw_report **report, lw_error **error)
{
    return paths[1] ? lw_profile_capture(paths[0], paths[1], options, report, error)
                    : lw_profile_file(*paths, options, report, error);
}

static lw_status profile_program(const char *const *words, const lw_options *options,
                                 lw_report **report, lw_error **error)
{
    bool built = !lw_equal(*words, "--");
    return lw_profile_program(words + !built, built, options, report, error);
}

int cli_profile(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_PROFILE, words, &request))
        return EXIT_ERROR;
    if (request.help) {
        fputs(
            "Run a kernel or a compute shader on the CPU, warp by warp, and count what happens.\n\n"
            "Usage: lanewise profile [OPTIONS] FILE --kernel NAME --grid 64 --block 256 --arg "
            "n=16384\n"
            "       lanewise profile [OPTIONS] -- ./app ARGS       a program linked with -cudart "
            "shared\n"
            "       lanewise profile [OPTIONS] app.cu... -- ARGS   build the program first\n"
            "       lanewise profile [OPTIONS] CAPTURE [FILE]      replay a captured launch, "
            "perhaps with an edited kernel\n\n"
            "FILE is CUDA source, PTX, a cubin, a binary that holds kernels, or a compute shader. "
            "The VALUE of\n"
            "--arg is a number, a list such as 640,480, or a buffer:\n"
            "  f32[1024]=1   u8[480,640,4]=random   i32[99]=iota   f16[]=random:-1..1   @a.npy   "
            "auto\n"
            "A buffer that is left out is filled with random values as the kernel touches "
            "it.\nDefaults are in brackets.\n",
            stdout);
        cli_print_options(CLI_PROFILE);
        fputs("\nExit status: 2 for bad usage or a kernel that faults; a program's own if it is "
              "not 0;\n"
              "1 for a finding that reaches --fail-on, such as a data race; otherwise 0.\n",
              stdout);
        return EXIT_CLEAN;
    }
    if (request.has_dashes ? !request.paths.count && !request.command.count
                           : request.paths.count < 1 || request.paths.count > 2)
        return cli_error("name one file to profile, or a program after `--`; `lanewise profile "
                         "--help` says more");
    if (!request.has_dashes)
        return cli_run_and_report(arena, &request, profile_files, request.paths.items,
                                  "Blocks run:");
    lw_strings all = {0};
    lw_strings_append(arena, &all, &request.paths);
    LW_PUSH(arena, all, "--");
    lw_strings_append(arena, &all, &request.command);
    LW_PUSH(arena, all, NULL);
    request.options.output_to_stderr = request.rendering != LW_RENDER_TEXT && !request.output;
    // The program has the terminal, so no progress is shown.
    return cli_run_and_report(arena, &request, profile_program, all.items, NULL);
}
