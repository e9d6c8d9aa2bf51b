// Joins the jobs' results in the order of the jobs, so that threads cannot change the report.
// A finding or a failure appears once for its place, with the number of permutations that have it.

#include "driver/run.h"

#include "driver/baseline.h"
#include "driver/searches.h"

#include <string.h>

enum {
    MOST_ENTRY_NAMES = 8
};

// Counts the jobs in which each of a set of keys appears.
typedef struct counter {
    lw_map ids;
    lw_ids counts, last_jobs;
} counter;

// Returns the key's position among the keys, in order of first appearance.
static uint32_t count_by(counter *c, const char *key, uint32_t job, uint32_t amount)
{
    uint32_t id = lw_map_intern_string(&c->ids, key, c->counts.count);
    if (id >= c->counts.count) {
        LW_PUSH(c->ids.arena, c->counts, 0);
        LW_PUSH(c->ids.arena, c->last_jobs, LW_NONE);
    }
    c->counts.items[id] += c->last_jobs.items[id] != job ? amount : 0;
    c->last_jobs.items[id] = job;
    return id;
}

static uint32_t count_in(counter *c, const char *key, uint32_t job)
{
    return count_by(c, key, job, 1);
}

static uint32_t count_of(const counter *c, const char *key)
{
    uint32_t id = lw_map_get_string(&c->ids, key);
    return id >= c->counts.count ? 0 : c->counts.items[id];
}

static void add_new_searches(lw_map *found, uint32_t place, const lw_searches *more,
                             lw_searches *searches)
{
    for (uint32_t i = 0; i < more->count; i++) {
        const char *key =
            lw_format(found->arena, "%u %s", place, lw_search_key(found->arena, more->items[i]));
        uint32_t fresh = found->count;
        if (lw_map_intern_string(found, key, fresh) == fresh)
            LW_PUSH(found->arena, *searches, more->items[i]);
    }
}

static lw_findings merge_findings(lw_run *run, lw_arena *scratch, const counter *users)
{
    counter places = {.ids.arena = scratch};
    lw_findings merged = {0};
    lw_map found = {.arena = scratch}; // each place with each of its searches
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        for (uint32_t i = 0; i < run->jobs.items[j].findings.count; i++) {
            const lw_finding *finding = &run->jobs.items[j].findings.items[i];
            uint32_t id = count_by(&places, lw_finding_key(scratch, finding), j,
                                   LW_MAX(finding->permutations, 1));
            lw_strings entries = id < merged.count ? merged.items[id].entries : (lw_strings){0};
            lw_searches searches = id < merged.count ? merged.items[id].found_by : (lw_searches){0};
            add_new_searches(&found, id, &finding->found_by, &searches);
            if (id >= merged.count)
                LW_PUSH(scratch, merged, *finding);
            else if (lw_finding_outranks(finding, &merged.items[id]))
                merged.items[id] = *finding;
            for (uint32_t k = 0; k < finding->entries.count && entries.count < MOST_ENTRY_NAMES;
                 k++)
                if (!lw_strings_contain(&entries, finding->entries.items[k]))
                    LW_PUSH(scratch, entries, finding->entries.items[k]);
            merged.items[id].entries = entries;
            merged.items[id].found_by = searches;
        }
    }
    for (uint32_t id = 0; id < merged.count; id++) {
        lw_finding *finding = &merged.items[id];
        finding->permutations = places.counts.items[id];
        finding->compiled = LW_MAX(count_of(users, finding->place.identity), finding->permutations);
    }
    lw_findings_sort(&merged);
    return merged;
}

// The configurations that jobs used, each once.
static const lw_config **list_configs(const lw_run *run, lw_arena *scratch)
{
    const lw_config **configs = LW_NEW(scratch, const lw_config *, run->jobs.count + 1);
    lw_map seen = {.arena = scratch};
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        const lw_config *config = run->jobs.items[j].config;
        if (config)
            configs[lw_map_intern_string(&seen, config->path, seen.count)] = config;
    }
    return configs;
}

static void add_baseline(lw_run *run, lw_strings *paths, const char *path)
{
    lw_report *report = run->report;
    const char *real = lw_file_real_path_once_made(&run->arena, path);
    if (lw_strings_contain(&report->baselines, real))
        return;
    LW_PUSH(&report->arena, report->baselines, lw_strdup(&report->arena, real));
    LW_PUSH(&run->arena, *paths, path);
}

// The one that the options name, or else those of the configurations and the saved results.
static lw_strings list_baselines(lw_run *run)
{
    const lw_options *o = &run->options;
    lw_strings paths = {0};
    if (o->baseline)
        add_baseline(run, &paths, o->baseline);
    if (o->baseline || o->no_baseline)
        return paths;
    for (const lw_config **c = list_configs(run, &run->arena); *c; c++)
        if ((*c)->baseline)
            add_baseline(run, &paths, (*c)->baseline);
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        const lw_saved *saved = run->jobs.items[j].saved;
        for (uint32_t i = 0; saved && i < saved->baselines.count; i++)
            add_baseline(run, &paths, saved->baselines.items[i]);
    }
    return paths;
}

static bool apply_baselines(lw_run *run, lw_findings *findings, lw_problem *problem)
{
    const char *written = run->options.write_baseline;
    lw_arena *arena = &run->arena;
    lw_report *report = run->report;
    if (report->annotates || report->profiles || run->only_measures ||
        (written && !report->analysed))
        return true;
    lw_strings paths = {0};
    if (written)
        add_baseline(run, &paths, written);
    else
        paths = list_baselines(run);
    if (!paths.count)
        return true;
    lw_strings_append(arena, &run->read, &paths);
    lw_coverage coverage = lw_find_coverage(arena, report, findings);
    lw_baseline_tally tally = {0};
    bool good = !written || lw_write_baseline(arena, written, findings, report->level, &coverage,
                                              &tally, problem);
    for (uint32_t i = 0; good && !written && i < paths.count; i++)
        good = lw_apply_baseline(arena, paths.items[i], findings, &coverage, &tally, problem);
    report->wrote_baseline = written;
    report->gone = tally.gone;
    report->kept = tally.kept;
    return good;
}

static void list_findings(lw_report *report, const lw_findings *merged)
{
    lw_arena *arena = &report->arena;
    uint32_t unsaved = 0;
    for (uint32_t i = 0; i < merged->count; i++) {
        const lw_finding *f = &merged->items[i];
        bool shown = !f->waived && !f->accepted && f->severity >= report->level;
        ++*(f->waived     ? &report->waived
            : f->accepted ? &report->accepted
                          : &report->counts[f->severity]);
        unsaved += shown && f->only_counted;
        if (shown && !f->only_counted)
            LW_PUSH(arena, report->findings, lw_finding_copy(arena, f));
        else if (f->accepted)
            LW_PUSH(arena, report->unlisted, lw_finding_copy(arena, f));
        else
            LW_PUSH(arena, report->unlisted,
                    (lw_finding){.rule = lw_strdup(arena, f->rule),
                                 .severity = f->severity,
                                 .waived = f->waived,
                                 .place = lw_place_copy(arena, &f->place)});
    }
    if (unsaved)
        LW_PUSH(arena, report->skipped,
                (lw_remark){NULL,
                            lw_format(arena,
                                      "%u finding%s that a step with a higher --level only counted",
                                      unsaved, lw_plural(unsaved))});
}

static void list_dependencies(lw_run *run, lw_arena *scratch)
{
    lw_report *report = run->report;
    lw_map seen = {.arena = scratch};
    for (const lw_config **c = list_configs(run, scratch); *c; c++)
        LW_PUSH(&run->arena, run->read, (*c)->path);
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        LW_PUSH(&run->arena, run->read, run->jobs.items[j].real_path);
        lw_strings_append(&run->arena, &run->read, &run->jobs.items[j].identities);
    }
    for (uint32_t i = 0; i < run->read.count; i++) {
        const char *path = lw_path_join(scratch, report->folder, run->read.items[i]);
        lw_file_kind kind =
            lw_map_intern_string(&seen, path, i) == i ? lw_file_info_of(path).kind : LW_MISSING;
        if (kind == LW_REGULAR || kind == LW_FOLDER)
            LW_PUSH(&report->arena, report->dependencies, lw_strdup(&report->arena, path));
    }
    lw_strings_sort(&report->dependencies);
}

static void merge_failures(lw_run *run, lw_arena *scratch)
{
    lw_report *report = run->report;
    lw_arena *arena = &report->arena;
    counter kinds = {.ids.arena = scratch};
    uint32_t first = report->failures.count;
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        for (uint32_t i = 0; i < run->jobs.items[j].failures.count; i++) {
            lw_error error = run->jobs.items[j].failures.items[i];
            uint32_t id = count_by(
                &kinds, lw_format(scratch, "%s\n%s", error.input ? error.input : "", error.message),
                j, error.permutations);
            if (first + id == report->failures.count) {
                const char **strings[] = {&error.input, &error.reason, &error.message,
                                          &error.command};
                for (size_t k = 0; k < LW_COUNT(strings); k++)
                    *strings[k] = lw_strdup(arena, *strings[k]);
                error.place = lw_place_copy(arena, &error.place);
                LW_PUSH(arena, report->failures, error);
            }
            report->failures.items[first + id].permutations = kinds.counts.items[id];
        }
    }
}

static void add_remark(lw_report *report, lw_remarks *remarks, counter *seen, const char *file,
                       const char *message)
{
    uint32_t before = seen->counts.count;
    if (count_in(seen, lw_format(seen->ids.arena, "%s\n%s", file ? file : "", message), 0) ==
        before)
        LW_PUSH(&report->arena, *remarks,
                (lw_remark){lw_strdup(&report->arena, file), lw_strdup(&report->arena, message)});
}

// A body that other files include after defining its macros does not compile alone.
static bool needs_its_includer(const lw_job *job)
{
    const lw_error *error = job->failures.count ? &job->failures.items[0] : NULL;
    return error && !job->analysed && !job->named && !job->varied && job->identities.count &&
           error->status == LW_BAD_INPUT &&
           (strstr(error->reason, " identifier") || strstr(error->reason, "#error") ||
            strstr(error->reason, "include"));
}

// A file with nothing to analyse is fine if a shader includes it, since it was judged there.
static void settle_empty_jobs(lw_run *run, lw_arena *scratch, counter *remarks)
{
    counter included = {.ids.arena = scratch}, analysed = included;
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        const lw_job *job = &run->jobs.items[j];
        for (uint32_t i = 1; i < job->identities.count; i++) {
            if (job->analysed)
                count_in(&analysed, job->identities.items[i], j);
            if (!job->no_entry)
                count_in(&included, job->identities.items[i], j);
        }
    }
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        lw_job *job = &run->jobs.items[j];
        if (needs_its_includer(job) && count_of(&analysed, job->identities.items[0])) {
            const char *reason = job->failures.items[0].reason;
            add_remark(
                run->report, &run->report->skipped, remarks, job->recipe.path,
                lw_format(scratch,
                          "checked only through the shaders that include it; on its own, %.*s",
                          (int)strcspn(reason, "\n"), reason));
            job->failures.count = 0;
        }
        bool asked_for = job->named && job->varied && job->recipe.entry;
        if (!job->no_entry || (!asked_for && count_of(&included, job->identities.items[0])))
            continue;
        if (job->named)
            lw_job_fail(run, job, &(lw_problem){scratch, LW_BAD_INPUT, job->no_entry, NULL, 0, 0},
                        NULL);
        else
            add_remark(run->report, &run->report->skipped, remarks, job->recipe.path,
                       job->no_entry);
    }
}

static void note_unused_arguments(lw_run *run, lw_arena *scratch, counter *remarks)
{
    for (uint32_t i = 0; run->report->analysed && i < run->arguments.count; i++) {
        bool used = false;
        for (uint32_t j = 0; j < run->jobs.count; j++)
            used |= run->jobs.items[j].arguments_used && run->jobs.items[j].arguments_used[i];
        lw_argument argument;
        if (!used &&
            lw_argument_parse(scratch, run->arguments.items[i], &argument,
                              &(lw_problem){.arena = scratch}) &&
            !argument.is_buffer)
            add_remark(run->report, &run->report->skipped, remarks, NULL,
                       lw_format(scratch,
                                 "--arg %s: no shader reads a constant of that name and type, and "
                                 "no kernel has such a parameter",
                                 run->arguments.items[i]));
    }
}

// These are large, so the report takes over their memory.
static void merge_kernels(lw_run *run)
{
    lw_map listed = {.arena = &run->arena};
    lw_report *report = run->report;
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        lw_job *job = &run->jobs.items[j];
        for (uint32_t i = 0; i < job->kernels.count; i++)
            LW_PUSH(&report->arena, report->kernels, job->kernels.items[i]);
        for (uint32_t i = 0; i < job->measures.count; i++)
            LW_PUSH(&report->arena, report->measures, job->measures.items[i]);
        for (uint32_t i = 0; i < job->annotations.count; i++)
            LW_PUSH(&report->arena, report->annotations, job->annotations.items[i]);
        for (uint32_t i = 0; i < job->profiles.count; i++) {
            LW_PUSH(&report->arena, report->launches, job->profiles.items[i]);
            const char *symbol = job->profiles.items[i].kernel.symbol;
            if (job->profiles.items[i].machine_code && symbol &&
                lw_map_intern_string(&listed, symbol, i) == i)
                LW_PUSH(&report->arena, report->kernels, job->profiles.items[i].kernel);
        }
        if (job->kernels.count || job->measures.count || job->profiles.count)
            lw_arena_adopt(&report->arena, &job->arena);
    }
    if (report->profiles)
        report->measures = lw_measure_launches(&report->arena, &report->launches);
}

static void add_use(lw_report *report, counter *users, lw_source_use use, uint32_t job)
{
    uint32_t id = count_by(users, use.identity, job, use.permutations);
    if (id == report->uses.count)
        LW_PUSH(&report->arena, report->uses,
                (lw_source_use){lw_strdup(&report->arena, use.identity), 0, false});
    lw_source_use *all = &report->uses.items[id];
    report->files += use.is_input && !all->is_input;
    all->is_input |= use.is_input;
    all->permutations = users->counts.items[id];
}

static void add_saved(lw_report *report, const lw_saved *saved, counter *users, counter *remarks,
                      uint32_t job)
{
    report->permutations += saved->permutations;
    for (uint32_t i = 0; i < saved->sources.count; i++)
        add_use(report, users, saved->sources.items[i], job);
    for (uint32_t i = 0; i < saved->inputs.count; i++)
        LW_PUSH(&report->arena, report->inputs, lw_strdup(&report->arena, saved->inputs.items[i]));
    for (uint32_t i = 0; i < saved->skipped.count; i++)
        add_remark(report, &report->skipped, remarks, saved->skipped.items[i].file,
                   saved->skipped.items[i].message);
    for (uint32_t i = 0; i < saved->assumptions.count; i++)
        add_remark(report, &report->assumptions, remarks, saved->assumptions.items[i].file,
                   saved->assumptions.items[i].message);
}

bool lw_merge_jobs(lw_run *run, lw_problem *problem)
{
    lw_report *report = run->report;
    lw_arena scratch = {0};
    counter users = {.ids.arena = &scratch}, remarks = users;
    lw_severity fullest = LW_SEVERITY_DEFAULT; // the lowest level that a result was saved at
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        const lw_job *job = &run->jobs.items[j];
        report->analysed += job->analysed;
        lw_tally_add(&report->verdicts, &job->verdicts);
        if (job->saved) {
            add_saved(report, job->saved, &users, &remarks, j);
            fullest = fullest ? LW_MIN(fullest, job->saved->level) : job->saved->level;
        }
        if (job->saved || (!job->analysed && !report->program.command))
            continue;
        report->permutations++;
        for (uint32_t i = 0; i < job->identities.count; i++)
            add_use(report, &users, (lw_source_use){job->identities.items[i], 1, i == 0}, j);
        for (uint32_t i = 0; i < job->assumptions.count; i++)
            add_remark(report, &report->assumptions, &remarks,
                       report->program.command ? NULL : job->recipe.path,
                       job->assumptions.items[i]);
    }
    report->level = LW_MAX(report->level, fullest);
    settle_empty_jobs(run, &scratch, &remarks);
    note_unused_arguments(run, &scratch, &remarks);
    if (!report->annotates && !report->profiles && !run->only_measures)
        lw_record_searches(run, &scratch);
    lw_findings findings = merge_findings(run, &scratch, &users);
    merge_failures(run, &scratch);
    bool good = apply_baselines(run, &findings, problem);
    list_findings(report, &findings);
    list_dependencies(run, &scratch);
    merge_kernels(run);
    if (report->annotates && report->analysed && run->options.compare[0])
        lw_keep_compared(run, &scratch);
    lw_arena_free(&scratch);
    return good;
}
