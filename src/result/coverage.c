// Indexes the searches that a run completed, and the findings that it was told to ignore.

#include "result/coverage.h"

#include "os/file.h"

static const char *rule_in_file(lw_arena *arena, const char *rule, const char *canonical_path)
{
    return lw_format(arena, "%s\n%s", rule, canonical_path);
}

static lw_map failed_inputs(lw_arena *arena, const lw_report *report)
{
    lw_map failed = {.arena = arena};
    for (uint32_t i = 0; i < report->failures.count; i++) {
        const char *input = report->failures.items[i].input,
                   *real = input ? lw_file_real_path(arena, input) : NULL;
        if (real)
            lw_map_intern_string(&failed, real, 0);
    }
    return failed;
}

lw_coverage lw_find_coverage(lw_arena *arena, const lw_report *report, const lw_findings *findings)
{
    lw_coverage coverage = {{.arena = arena}, {.arena = arena}, {.arena = arena}, false};
    lw_map failed = failed_inputs(arena, report);
    for (uint32_t i = 0; i < report->coverage.searches.count; i++) {
        lw_search search = report->coverage.searches.items[i];
        // What is piped in may be another shader each time.
        if (lw_map_get_string(&failed, search.input) != LW_NONE ||
            lw_equal(lw_path_name(search.input), LW_STANDARD_INPUT))
            continue;
        lw_map_intern_string(&coverage.searches, lw_search_key(arena, search), 0);
        lw_map_intern_string(&coverage.inputs, search.input, 0);
        coverage.has_whole_folder |= lw_equal(search.options, LW_SEARCH_UNRECORDED_INCLUDERS);
    }
    for (uint32_t i = 0; i < report->coverage.rules_off.count; i++)
        lw_map_intern_string(&coverage.ignored, report->coverage.rules_off.items[i], 0);
    for (uint32_t i = 0; i < report->coverage.excluded.count; i++)
        lw_map_intern_string(&coverage.ignored, report->coverage.excluded.items[i], 0);
    // These come from a saved result with a higher --level, which kept too little of them to match.
    for (const lw_finding *f = findings->items; f < findings->items + findings->count; f++)
        if (f->only_counted && !f->waived)
            lw_map_intern_string(&coverage.ignored,
                                 rule_in_file(arena, f->rule, f->place.canonical_path), 0);
    return coverage;
}

bool lw_coverage_has(lw_arena *arena, const lw_coverage *coverage, lw_search search)
{
    return lw_map_get_string(&coverage->searches, lw_search_key(arena, search)) != LW_NONE;
}

bool lw_coverage_ignores(lw_arena *arena, const lw_coverage *coverage, const char *rule,
                         const char *canonical_path)
{
    return lw_map_get_string(&coverage->ignored, rule) != LW_NONE ||
           lw_map_get_string(&coverage->ignored, canonical_path) != LW_NONE ||
           lw_map_get_string(&coverage->ignored, rule_in_file(arena, rule, canonical_path)) !=
               LW_NONE;
}
