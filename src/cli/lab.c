// `lanewise lab`

#include "cli/cli.h"

#include "lab/lab.h"
#include "os/system.h"
#include "report/json_values.h"

#include <stdio.h>

static const char HELP[] =
    "Make a page that teaches a GPU's hazards with things to try. It works offline, and its "
    "figures\n"
    "come from running bundled kernels on lanewise's models.\n\n"
    "Usage: lanewise lab > lab.html";

int cli_lab(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_LAB, words, &request))
        return EXIT_ERROR;
    if (request.help)
        return cli_print_help(HELP, CLI_LAB);
    if (request.paths.count)
        return cli_error("lab takes only `--format html` or `json`; not `%s`",
                         request.paths.items[0]);
    bool html = request.rendering == LW_RENDER_HTML;
    if (html && lw_is_terminal(1))
        return cli_error("send the page to a file and open that: lanewise lab > lab.html");
    lw_problem problem = {.arena = arena};
    json_t *figures = lw_run_lab(arena, &problem);
    if (!figures)
        return cli_error("%s", problem.message);
    lw_text text = {.arena = arena};
    if (html)
        lw_write_page(&text, "lab", figures);
    else
        lw_json_print(&text, figures, true);
    json_decref(figures);
    fputs(lw_text_string(&text), stdout);
    return EXIT_CLEAN;
}
