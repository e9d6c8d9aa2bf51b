// `lanewise tune`

#include "cli/cli.h"

#include <stdio.h>

static lw_status tune_files(const char *const *paths, const lw_options *options, lw_report **report,
                            lw_error **error)
{
    return lw_tune_capture(paths[0], paths[1], options, report, error);
}

int cli_tune(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_TUNE, words, &request))
        return EXIT_ERROR;
    if (request.help) {
        fputs(
            "Try real edits to a CUDA kernel, check their results, and print a patch of those that "
            "save time.\n\n"
            "Usage: lanewise tune [OPTIONS] FILE --kernel NAME --grid 64 --block 256 --arg "
            "n=16384\n"
            "       lanewise tune [OPTIONS] CAPTURE [FILE]   a launch from `profile --capture`\n\n"
            "The launch is given as for `profile`, and what is left out is taken from the file's "
            "own launch.\nYour source is never written. Ctrl-C gives the best so far. Defaults are "
            "in brackets.\n",
            stdout);
        cli_print_options(CLI_TUNE);
        fputs("\nExit status: 2 for bad usage or an original that faults; otherwise 0.\n", stdout);
        return EXIT_CLEAN;
    }
    if (request.has_dashes)
        return cli_error("`tune` does not run a program; save its launch with `lanewise profile "
                         "--kernel NAME --capture FOLDER ... --`, and tune that folder");
    if (request.paths.count < 1 || request.paths.count > 2)
        return cli_error("name one file or capture to tune; `lanewise tune --help` says more");
    request.never_fails = true;
    return cli_run_and_report(arena, &request, tune_files, request.paths.items,
                              "Candidates tried:");
}
