// `lanewise merge`

#include "cli/cli.h"

#include "os/file.h"

#include <stdio.h>

int cli_merge(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_MERGE, words, &request))
        return EXIT_ERROR;
    if (request.help) {
        fputs("Join what several runs of `check --format json` saved, as if they had been one "
              "run.\n\n"
              "Usage: lanewise merge [OPTIONS] RESULT...\n\n"
              "A RESULT is a file, a folder of them, or @FILE for a list with one on each line. "
              "The exit status\n"
              "is that of `check`. Defaults are in brackets.\n",
              stdout);
        cli_print_options(CLI_MERGE);
        return EXIT_CLEAN;
    }
    if (!request.paths.count || request.has_dashes)
        return cli_error("name the results to merge; `lanewise merge --help` says more");
    const char *output_folder =
        request.output && lw_ends_with_any_case(request.output, ".json")
            ? lw_file_real_path(arena, lw_path_folder(arena, request.output))
            : NULL;
    for (uint32_t i = 0; output_folder && i < request.paths.count; i++) {
        const char *folder = lw_file_real_path(arena, request.paths.items[i]);
        if (folder && (lw_equal(folder, output_folder) || lw_path_within(folder, output_folder)))
            return cli_error("%s is inside %s, where the next merge would take it for a result; "
                             "put it elsewhere",
                             request.output, request.paths.items[i]);
    }
    return cli_run_and_report(arena, &request, lw_merge_results, request.paths.items, "Checking");
}
