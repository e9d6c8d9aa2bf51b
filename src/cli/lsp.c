// `lanewise lsp`

#include "cli/cli.h"

#include "lsp/lsp.h"
#include "project/settings.h"

#include <signal.h>

// Editors end a server with a signal too. It then stops as if its input had ended.
static void on_signal(int number)
{
    signal(number, SIG_DFL);
    lw_end_input(); // NOLINT(bugprone-signal-handler): it is `open` and `dup2`, which are safe here
}

int cli_lsp(lw_arena *arena, char **words)
{
    cli_request request;
    // Some clients add this, and it is the only way that there is.
    for (char **from = words, **to = words; (*to = *from); from++)
        to += !lw_equal(*from, "--stdio");
    if (!cli_parse(arena, CLI_LSP, words, &request))
        return EXIT_ERROR;
    if (request.help) {
        fputs("Serve an editor over standard input and output: diagnostics as you type, hovers, "
              "inlay hints and\nwaivers.\n\n"
              "Usage: lanewise lsp [OPTIONS]\n\nEach file's lanewise.json applies, as for `check`. "
              "Defaults are in brackets.\n",
              stdout);
        cli_print_options(CLI_LSP);
        return EXIT_CLEAN;
    }
    if (request.paths.count || request.has_dashes)
        return cli_error("lsp takes no files, since the editor names them");
    lw_settings settings;
    lw_problem problem = {.arena = arena};
    if (!lw_resolve_settings(arena, &request.options, &settings, &problem))
        return cli_error("%s", problem.message);
    signal(SIGTERM, on_signal);
    signal(SIGINT, on_signal);
    return lw_serve_editor(&request.options, stdin, stdout);
}
