// `lanewise check`

#include "cli/cli.h"

#include "os/file.h"
#include "os/system.h"
#include "result/result.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

static volatile sig_atomic_t interruption;

// The first signal lets the run clear up after itself, and a second ends it at once.
static void on_signal(int number)
{
    interruption = number;
    signal(number, SIG_DFL);
}

typedef struct progress {
    bool visible, drawn;
    size_t permille;
} progress;

static int on_progress(void *data, size_t done, size_t total)
{
    progress *p = data;
    if (p->visible && total > 1 && (!p->drawn || done * 1000 / total != p->permille)) {
        fprintf(stderr, "\r\033[KChecking %zu/%zu", done, total);
        p->drawn = true;
        p->permille = done * 1000 / total;
    }
    return interruption;
}

static bool is_capable_terminal(lw_arena *arena, int descriptor)
{
    return lw_is_terminal(descriptor) && !lw_equal(lw_environment(arena, "TERM"), "dumb");
}

static bool wants_colour(lw_arena *arena, const cli_request *request, int descriptor)
{
    if (!lw_equal(request->colour, "auto"))
        return lw_equal(request->colour, "always");
    return is_capable_terminal(arena, descriptor) && !lw_environment(arena, "NO_COLOR");
}

static void print_help(void)
{
    fputs("Find hazards in HLSL, Slang, GLSL and SPIR-V without running anything.\n\n"
          "Usage: lanewise check [OPTIONS] PATH...\n"
          "       lanewise check [OPTIONS] -- dxc -T ps_6_6 -E main a.hlsl\n\n"
          "A PATH is a shader, a folder, or a compile_commands.json. Defaults are in brackets.\n",
          stdout);
    cli_print_options();
    fputs("\nExit status: 0 if nothing reaches --fail-on, 1 if something does, and 2 for bad usage "
          "or an\n"
          "input that could not be analysed.\n",
          stdout);
}

static void print_statistics(const lw_report *report)
{
    fprintf(stderr, "compiler runs: %u\ncache hits: %u\n", report->compiler_runs,
            report->cache_hits);
    fprintf(stderr,
            "branches and indices: %" PRIu64 " uniform, %" PRIu64 " possibly divergent, %" PRIu64
            " divergent\n",
            report->verdicts.uniform, report->verdicts.possible, report->verdicts.divergent);
}

static int present(lw_arena *arena, const cli_request *request, lw_report *report)
{
    // On a terminal the failures come first, so that the summary is the last thing seen.
    fputs(lw_report_render(report, LW_RENDER_FAILURES, wants_colour(arena, request, 2)), stderr);
    fputs(lw_report_render(report, request->json ? LW_RENDER_JSON : LW_RENDER_TEXT,
                           wants_colour(arena, request, 1)),
          stdout);
    fflush(stdout);
    if (request->statistics)
        print_statistics(report);
    if (lw_report_failure_count(report))
        return EXIT_TROUBLE;
    if (!lw_report_analysed(report))
        return cli_complain("found no shader to analyse");
    return lw_report_count_from(report, request->fail_on) ? EXIT_FINDINGS : EXIT_CLEAN;
}

int cli_check(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, words, &request))
        return EXIT_TROUBLE;
    if (request.help) {
        print_help();
        return EXIT_CLEAN;
    }
    if (request.paths.count && request.command.count)
        return cli_complain("give either paths or a compiler's command after `--`, not both");
    const char *here[] = {
        request.options.config ? lw_path_folder(arena, request.options.config) : ".", NULL};
    if (!request.paths.count && !request.command.count && !request.options.config &&
        lw_file_info_of("lanewise.json").kind == LW_MISSING)
        return cli_complain(
            "name a shader or a folder to check; `lanewise check --help` says more");

    progress shown = {.visible = is_capable_terminal(arena, 2)};
    request.options.progress = on_progress;
    request.options.progress_data = &shown;
    signal(SIGINT, on_signal);
    signal(SIGTERM, on_signal);
    lw_report *report = NULL;
    lw_error *error = NULL;
    if (request.command.count)
        lw_check_command(request.command.items, &request.options, &report, &error);
    else
        lw_check_paths(request.paths.count ? request.paths.items : here, &request.options, &report,
                       &error);
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    if (shown.drawn)
        fputs("\r\033[K", stderr);

    int status =
        report ? present(arena, &request, report) : cli_complain("%s", lw_error_message(error));
    lw_report_free(report);
    lw_error_free(error);
    if (interruption)
        raise(interruption);
    return status;
}
