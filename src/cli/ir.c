// `lanewise ir`

#include "cli/cli.h"

#include "driver/run.h"

#include <stdio.h>

static void print_unit(lw_arena *arena, lw_run *run, lw_job *job, const lw_unit *unit)
{
    (void)run;
    const lw_module *module = unit->module;
    for (uint32_t i = 0; unit->bundle && i < module->files.count; i++) {
        const lw_member *member = lw_bundle_member(unit->bundle, module->files.items[i].path);
        if (member)
            module->files.items[i] = (lw_file){.path = member->path};
    }
    lw_text text = {.arena = arena};
    lw_module_print(module, &text);
    fputs(lw_text_string(&text), stdout);
    job->analysed++;
}

int cli_ir(lw_arena *arena, char **words)
{
    cli_request request;
    if (!cli_parse(arena, CLI_CHECK, words, &request))
        return EXIT_TROUBLE;
    if (request.help) {
        puts("Print a shader or kernel in lanewise's IR: one module for each entry point of a "
             "source file.\n\n"
             "Usage: lanewise ir [OPTIONS] FILE\n\nThe options are those of `lanewise check`.");
        return EXIT_CLEAN;
    }
    if (request.paths.count != 1)
        return cli_complain("ir takes one file");

    lw_run run;
    lw_problem problem = {.arena = arena};
    lw_report *report = NULL;
    request.options.jobs = 1;
    if (lw_run_open(&run, &request.options, &problem) &&
        lw_plan_paths(&run, &request.paths, &problem)) {
        run.visit = print_unit;
        report = lw_run_finish(&run, &problem);
    }
    if (report)
        fputs(lw_report_render(report, LW_RENDER_FAILURES, false), stderr);
    else
        cli_complain("%s", lw_error_from(arena, &problem, NULL).message);
    int status = report && report->analysed && !report->failures.count ? EXIT_CLEAN : EXIT_TROUBLE;
    lw_report_free(report);
    lw_run_close(&run);
    return status;
}
