// The public interface: the checks, and reading their results.

#include "driver/run.h"

#include "base/embedded.h"
#include "report/report.h"

#include <stdlib.h>

static lw_status give_error(const lw_problem *problem, const char *input, lw_error **error)
{
    if (error) {
        lw_arena arena = {0};
        *error = lw_must(malloc(sizeof **error));
        **error = lw_error_from(&arena, problem, input);
        (*error)->arena = arena;
    }
    return problem->status;
}

bool lw_plan_paths(lw_run *run, const lw_strings *paths, lw_problem *problem)
{
    for (uint32_t i = 0; i < paths->count; i++)
        lw_run_allow_named(run, paths->items[i]);
    for (uint32_t i = 0; i < paths->count; i++) {
        LW_PUSH(&run->report->arena, run->report->inputs,
                lw_strdup(&run->report->arena, paths->items[i]));
        uint32_t before =
            run->jobs.count + run->report->failures.count + run->report->skipped.count;
        if (!lw_plan_path(run, paths->items[i], problem))
            return false;
        if (paths->count == 1 &&
            before == run->jobs.count + run->report->failures.count + run->report->skipped.count) {
            lw_problem empty = {.arena = &run->arena,
                                .status = LW_BAD_INPUT,
                                .message = "there are no shaders or kernels here"};
            LW_PUSH(&run->report->arena, run->report->failures,
                    lw_error_from(&run->report->arena, &empty, paths->items[i]));
        }
    }
    lw_plan_check_sets(run);
    return true;
}

static bool plan_annotations(lw_run *run, const lw_strings *paths, lw_problem *problem)
{
    run->report->annotates = true;
    run->report->with_instructions = run->options.instructions;
    return lw_plan_paths(run, paths, problem);
}

lw_status lw_plan_and_run(lw_planner *plan, const char *const *words, const lw_options *options,
                          lw_report **report, lw_error **error)
{
    lw_run run;
    lw_problem problem = {.arena = &run.arena};
    lw_report *made = NULL;
    lw_strings list = {0};
    bool open = lw_run_open(&run, options, &problem);
    for (; words && *words; words++)
        LW_PUSH(&run.arena, list, *words);
    if (!list.count || !report)
        lw_problem_set(&problem, LW_BAD_USAGE,
                       "there is nothing to check, or nowhere to put the report");
    else if (open && plan(&run, &list, &problem))
        made = lw_run_finish(&run, &problem);
    if (report)
        *report = made;
    if (error)
        *error = NULL;
    lw_status status = made ? LW_OK : give_error(&problem, NULL, error);
    lw_run_close(&run);
    return status;
}

lw_status lw_check_paths(const char *const *paths, const lw_options *options, lw_report **report,
                         lw_error **error)
{
    return lw_plan_and_run(lw_plan_paths, paths, options, report, error);
}

lw_status lw_merge_results(const char *const *paths, const lw_options *options, lw_report **report,
                           lw_error **error)
{
    return lw_plan_and_run(lw_plan_saved, paths, options, report, error);
}

lw_status lw_annotate_paths(const char *const *paths, const lw_options *options, lw_report **report,
                            lw_error **error)
{
    return lw_plan_and_run(plan_annotations, paths, options, report, error);
}

lw_status lw_profile_file(const char *path, const lw_options *options, lw_report **report,
                          lw_error **error)
{
    return lw_plan_and_run(lw_plan_profile, (const char *[]){path, NULL}, options, report, error);
}

lw_status lw_profile_capture(const char *folder, const char *path, const lw_options *options,
                             lw_report **report, lw_error **error)
{
    return lw_plan_and_run(lw_plan_profile, (const char *[]){folder, path, NULL}, options, report,
                           error);
}

int lw_report_program_status(const lw_report *report)
{
    return report->program.signal ? 128 + report->program.signal : report->program.status;
}

int lw_report_launch_count(const lw_report *report, const char *name, unsigned long long *count)
{
    for (size_t i = 0; report->launches.count && i < LW_COUNTERS; i++) {
        if (lw_equal(name, lw_counter_infos[i].name)) {
            *count = report->launches.items[0].counts.of[i];
            return 1;
        }
    }
    return 0;
}

lw_status lw_check_command(const char *const *words, const lw_options *options, lw_report **report,
                           lw_error **error)
{
    return lw_plan_and_run(lw_plan_command, words, options, report, error);
}

lw_status lw_check_file(const char *path, const lw_options *options, lw_report **report,
                        lw_error **error)
{
    lw_status status = lw_check_paths((const char *[]){path, NULL}, options, report, error);
    if (status != LW_OK || !report || !*report ||
        ((*report)->analysed && !(*report)->failures.count))
        return status;
    lw_problem problem = {.status = LW_BAD_INPUT,
                          .message = (*report)->skipped.count ? (*report)->skipped.items[0].message
                                                              : "nothing was analysed"};
    const lw_error *first = lw_report_failure(*report, 0);
    if (first)
        problem = (lw_problem){NULL,
                               first->status,
                               first->reason,
                               first->place.file,
                               first->place.line,
                               first->place.column};
    status = give_error(&problem, path, error);
    lw_report_free(*report);
    *report = NULL;
    return status;
}

size_t lw_report_analysed(const lw_report *report)
{
    return report->analysed;
}

size_t lw_report_count(const lw_report *report)
{
    return report->findings.count;
}

const lw_finding *lw_report_finding(const lw_report *report, size_t index)
{
    return index < report->findings.count ? &report->findings.items[index] : NULL;
}

size_t lw_report_count_from(const lw_report *report, lw_severity severity)
{
    size_t count = 0;
    for (size_t s = severity; s < LW_COUNT(report->counts); s++)
        count += report->counts[s];
    return count;
}

size_t lw_report_failure_count(const lw_report *report)
{
    return report->failures.count;
}

const lw_error *lw_report_failure(const lw_report *report, size_t index)
{
    return index < report->failures.count ? &report->failures.items[index] : NULL;
}

const char *lw_report_render(lw_report *report, lw_rendering rendering, int colour)
{
    lw_arena scratch = {0};
    lw_text text = {.arena = &scratch};
    if (rendering == LW_RENDER_JSON)
        lw_write_json(&text, report);
    else if (rendering == LW_RENDER_SARIF)
        lw_write_sarif(&text, report);
    else if (rendering == LW_RENDER_GITHUB)
        lw_write_github(&text, report);
    else if (rendering == LW_RENDER_HTML)
        lw_write_html(&text, report);
    else
        (rendering == LW_RENDER_FAILURES ? lw_write_failures : lw_write_text)(&text, report,
                                                                              colour);
    const char *result = lw_strdup(&report->arena, lw_text_string(&text));
    lw_arena_free(&scratch);
    return result;
}

static lw_position position_of(const lw_place *place)
{
    return (lw_position){place->file, place->line, place->column};
}

const char *lw_finding_rule(const lw_finding *finding)
{
    return finding->rule;
}

lw_severity lw_finding_severity(const lw_finding *finding)
{
    return finding->severity;
}

const char *lw_finding_message(const lw_finding *finding)
{
    return finding->message;
}

lw_position lw_finding_position(const lw_finding *finding)
{
    return position_of(&finding->place);
}

const char *lw_finding_evidence(const lw_finding *finding, size_t index, lw_position *position)
{
    if (index >= finding->evidence.count)
        return NULL;
    if (position)
        *position = position_of(&finding->evidence.items[index].place);
    return finding->evidence.items[index].message;
}

const char *lw_finding_help(const lw_finding *finding, size_t index)
{
    return index < finding->help.count ? finding->help.items[index] : NULL;
}

const char *lw_error_message(const lw_error *error)
{
    return error->message;
}

lw_status lw_error_status(const lw_error *error)
{
    return error->status;
}

lw_position lw_error_position(const lw_error *error)
{
    return position_of(&error->place);
}

void lw_report_free(lw_report *report)
{
    if (report)
        lw_arena_free(&report->arena);
    free(report);
}

void lw_error_free(lw_error *error)
{
    if (error)
        lw_arena_free(&error->arena);
    free(error);
}

const char *lw_rule_page(const char *name)
{
    return name ? lw_embedded_file(lw_rule_files, name, ".md").data : NULL;
}

const char *lw_version(void)
{
    return LW_VERSION_STRING;
}

int lw_report_launch_estimate(const lw_report *report, const char *name, double *estimate)
{
    const lw_estimates *e = report->launches.count ? &report->launches.items[0].estimates : NULL;
    if (!e || !e->card)
        return 0;
    const double *found = lw_equal(name, "cycles")              ? &e->cycles
                          : lw_equal(name, "duration_ns")       ? &e->duration_ns
                          : lw_equal(name, "issue_utilisation") ? &e->issue_utilisation
                                                                : NULL;
    for (lw_stall reason = 0; reason < LW_STALLS; reason++)
        found = lw_equal(name, lw_stall_infos[reason].name) ? &e->stalls.of[reason] : found;
    *estimate = found ? *found : 0;
    return found != NULL;
}
