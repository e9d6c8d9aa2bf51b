// `lanewise ir`

#include "cli/cli.h"

#include "api/commands.h"

#include <stdio.h>

int cli_ir(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_CHECK, words, &request))
        return EXIT_ERROR;
    if (request.help) {
        puts("Print a shader or kernel in lanewise's IR: one module for each entry point of a "
             "source file.\n\n"
             "Usage: lanewise ir [OPTIONS] FILE\n\nThe options are those of `lanewise check`.");
        return EXIT_CLEAN;
    }
    if (request.paths.count != 1)
        return cli_error("ir takes one file");

    lw_text text = {.arena = arena};
    lw_report *report = NULL;
    lw_error *error = NULL;
    lw_print_ir(request.paths.items[0], &request.options, &text, &report, &error);
    bool is_written = cli_write_output(arena, NULL, lw_text_string(&text));
    if (report)
        cli_print_failures(arena, &request, report);
    else
        cli_error("%s", lw_error_message(error));
    int status = is_written && report && report->analysed && !report->failures.count ? EXIT_CLEAN
                                                                                     : EXIT_ERROR;
    lw_report_free(report);
    lw_error_free(error);
    return status;
}
