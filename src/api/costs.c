// `lanewise cost`, and the step that it shares with `diff` and `check`.

#include "api/costs.h"

#include "annotate/annotate.h"
#include "api/analyse.h"
#include "api/launches.h"

lw_costed_code lw_cost_kernel(const lw_job_run *run, lw_arena *arena, const lw_unit *unit,
                              lw_facts *facts)
{
    const lw_amd_lowering_stats *lowered = unit->lowering_stats;
    lw_cost_request request = {
        .facts = facts,
        .kernel = unit->kernel,
        .files = unit->files.items,
        .source_is_code = unit->source_is_code,
        .has_unfollowed_calls =
            lowered && (lowered->calls || lowered->absent.count || lowered->leaves_listing),
        .card = &run->settings->card,
        .amd_card = &run->settings->amd_card,
        .trips = run->settings->trips};
    return (lw_costed_code){.unit = unit, .facts = facts, .model = lw_model_cost(arena, &request)};
}

bool lw_cost_shader(lw_job_run *run, lw_arena *arena, const lw_loaded *loaded,
                    const lw_unit *shader, lw_costed_code *code, lw_problem *problem)
{
    const char *obstacle = lw_why_radv_has_no_code(arena, &run->input, shader);
    if (obstacle)
        return LW_FAIL(problem, LW_UNSUPPORTED, "%s", obstacle);
    lw_loaded *compiled = lw_load_through_radv(arena, loaded, shader, &run->notes, problem);
    if (problem->status != LW_OK)
        return false;
    lw_loaded_entries entries = lw_list_entries(arena, compiled, 0, &run->notes, problem);
    const lw_unit *unit =
        entries.count ? lw_lower(arena, entries.items, &run->input.lowering, &run->notes, problem)
                      : NULL;
    lw_facts *facts = unit ? lw_find_unit_facts(run, arena, unit, problem) : NULL;
    if (!facts)
        return false;
    *code = lw_cost_kernel(run, arena, unit, facts);
    code->stage = lw_stage_names[shader->entry.stage];
    return true;
}

lw_entry_stats lw_stats_of_code(lw_job_run *run, lw_arena *arena, const lw_costed_code *code)
{
    lw_arena *kept = &run->result->arena;
    const lw_static_cost *cost = lw_summarise_cost(kept, code->model);
    lw_entry_stats stats =
        lw_stats_of_entry(kept, &(lw_lint){.arena = arena, .facts = code->facts}, &cost->kernel);
    stats.stage = code->stage;
    stats.cost = cost;
    lw_set_cost_metrics(&stats, cost);
    return stats;
}

static void add_row(lw_job_run *run, lw_arena *arena, const lw_costed_code *code)
{
    lw_job_result *result = run->result;
    lw_entry_stats stats = lw_stats_of_code(run, arena, code);
    stats.options = lw_job_permutation(&result->arena, run->settings, run->job);
    const char *stand_in = lw_describe_stand_in_card(arena, code->model);
    if (stand_in)
        lw_note_assumption(&run->notes, stand_in);
    lw_note_assumed_shape(run, arena, code->facts);
    LW_PUSH(&result->arena, result->stats, stats);
    LW_PUSH(&result->arena, result->kernels, stats.cost->kernel);
    result->analysed++;
}

static void cost_unit(lw_job_run *run, lw_arena *arena, const lw_loaded *loaded,
                      const lw_unit *unit, void *data)
{
    (void)data;
    lw_problem problem = {.arena = arena};
    lw_costed_code code = {0};
    if (unit->kernel) {
        lw_facts *facts = lw_find_unit_facts(run, arena, unit, &problem);
        if (facts)
            code = lw_cost_kernel(run, arena, unit, facts);
    } else {
        if (!run->input.target || lw_equal_any_case(run->input.target, "amd"))
            run->input.target = LW_DEFAULT_PROCESSOR;
        const char *obstacle = lw_why_radv_has_no_code(arena, &run->input, unit);
        if (obstacle)
            lw_note_skipped(&run->notes, lw_format(arena, "`%s` was not costed: %s",
                                                   unit->entry.name, obstacle));
        else
            lw_cost_shader(run, arena, loaded, unit, &code, &problem);
    }
    if (code.model)
        add_row(run, arena, &code);
    else if (problem.status != LW_OK)
        lw_job_fail(run, &problem, unit->entry.name);
}

static void cost_job(lw_job_run *run, lw_compiler_pool *compilers, void *data)
{
    lw_visit_units(run, compilers, cost_unit, data);
}

static bool has_loop_at(const lw_report *report, uint32_t line)
{
    for (uint32_t i = 0; i < report->stats.count; i++) {
        const lw_static_cost *cost = report->stats.items[i].cost;
        for (uint32_t k = 0; k < cost->loops.count; k++)
            if (cost->loops.items[k].basis == LW_TRIPS_GIVEN &&
                cost->loops.items[k].place.line == line)
                return true;
    }
    return false;
}

static void note_unused_trips(lw_call *call)
{
    lw_report *report = call->report;
    for (uint32_t i = 0; report->analysed && i < call->settings.trips.count; i++) {
        const lw_given_trips *given = &call->settings.trips.items[i];
        if (given->line && !has_loop_at(report, given->line))
            lw_add_remark(&report->arena, &report->skipped, NULL,
                          lw_format(&call->arena,
                                    "--trips %s: no loop whose trips are unknown is at line %u",
                                    given->text, given->line));
    }
}

static void cost_plan(lw_call *call, lw_metric order)
{
    call->report->is_cost = true;
    call->report->lines_shown = call->options.lines;
    lw_find_plan_launches(call);
    lw_job_run *runs = lw_run_plan(call, cost_job, NULL);
    if (call->problem.status != LW_OK)
        return;
    lw_gather_notes(call, runs);
    lw_gather_report(call, runs, &(lw_baseline_choice){0});
    note_unused_trips(call);
    lw_sort_costs(&call->arena, &call->report->stats, order);
}

lw_status lw_cost_paths(const char *const *paths, const lw_options *options, lw_report **report,
                        lw_error **error)
{
    lw_call call;
    lw_metric order = LW_METRIC_CYCLES;
    if (lw_call_begin(&call, options) &&
        lw_parse_cost_order(&call.arena, call.options.sort, &order, &call.problem) &&
        lw_call_plan_paths(&call, paths))
        cost_plan(&call, order);
    return lw_call_end(&call, report, error);
}
