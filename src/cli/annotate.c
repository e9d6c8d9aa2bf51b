// `lanewise annotate`

#include "cli/cli.h"

#include <stdio.h>

int cli_annotate(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_ANNOTATE, words, &request))
        return EXIT_ERROR;
    if (request.help) {
        fputs("Show each source line with what the machine does there.\n\n"
              "Usage: lanewise annotate [OPTIONS] FILE\n"
              "       lanewise annotate [OPTIONS] FILE --compare KERNEL_A KERNEL_B\n\n"
              "FILE is anything that `lanewise check` takes, or - for standard input. In the "
              "margin, +4 B is\n"
              "the distance between neighbouring lanes' addresses. Defaults are in brackets.\n",
              stdout);
        cli_print_options(CLI_ANNOTATE);
        return EXIT_CLEAN;
    }
    if (!request.paths.count || request.command.count)
        return cli_error("name a file to annotate, or - for standard input; `lanewise annotate "
                         "--help` says more");
    return cli_run_and_report(arena, &request, lw_annotate_paths, request.paths.items, "Checking");
}
