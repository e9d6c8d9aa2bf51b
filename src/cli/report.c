// Runs a command that makes a report, prints the report, and works out the exit status.

#include "cli/cli.h"

#include "os/system.h"
#include "result/result.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_statistics(const lw_report *report)
{
    fprintf(stderr, "compiler runs: %u\ncache hits: %u\n", report->compiler_runs,
            report->cache_hits);
    fprintf(stderr,
            "branches and indices: %" PRIu64 " uniform, %" PRIu64 " possibly divergent, %" PRIu64
            " divergent\n",
            report->verdicts.uniform, report->verdicts.possible, report->verdicts.divergent);
}

// Failures go to standard error. On a screen they come after the findings, where they are seen
// without scrolling, and before the summary.
static bool write_report(lw_arena *arena, const cli_request *request, lw_report *report)
{
    const char *text =
        lw_report_render(report, request->rendering, cli_colours_output(arena, request));
    size_t before = 0;
    if (request->rendering == LW_RENDER_TEXT && !request->output && !report->is_profile)
        for (const char *end = text; (end = strchr(end, '\n')) && *++end;)
            before = (size_t)(end - text);
    if (!cli_write_output(arena, NULL, lw_strndup(arena, text, before)))
        return false;
    if (request->rendering != LW_RENDER_GITHUB || request->output)
        cli_print_failures(arena, request, report);
    return cli_write_patches(arena, request, report) &&
           (!request->depfile || cli_write_depfile(arena, request, report)) &&
           cli_write_output(arena, request->output, text + before);
}

static int print_report(lw_arena *arena, const cli_request *request, lw_report *report)
{
    assert(request->output || !request->depfile);
    if (!write_report(arena, request, report))
        return EXIT_ERROR;
    if (request->statistics)
        print_statistics(report);
    if (lw_report_failure_count(report))
        return EXIT_ERROR;
    if (report->program.command && lw_report_program_status(report))
        return lw_report_program_status(report);
    if (!report->program.command && !lw_report_analysed(report))
        return cli_error("found no shader or kernel to analyse");
    return !request->never_fails && lw_report_count_from(report, request->fail_on) ? EXIT_FINDINGS
                                                                                   : EXIT_CLEAN;
}

int cli_run_and_report(lw_arena *arena, const cli_request *request, cli_action *act,
                       const char *const *words, const char *progress_label)
{
    if (request->options.for_page && !request->output && lw_is_terminal(1))
        return cli_error("send the page to a file and open that: add `-o report.html`");
    lw_report *report = cli_run(arena, request, act, words, progress_label);
    int status = report ? print_report(arena, request, report) : EXIT_ERROR;
    lw_report_free(report);
    return status;
}
