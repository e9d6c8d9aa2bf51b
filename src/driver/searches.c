// A search is an input with the options that decide its findings, spelled as text.
//
// Where lanewise.json or a compilation database lists an input's permutations, one search stands
// for them all, so that a baseline stays small and outlives changes to those lists. Such a job also
// counts as a search with its own options, as if they had been typed.

#include "driver/searches.h"

#include <inttypes.h>
#include <string.h>

typedef struct recorder {
    lw_run *run;
    lw_arena *arena;
    lw_map searches, ignored, digest_ids;
    lw_ids digests; // of the commands that one database has for one input
} recorder;

// A way to name what a job did. With `narrowed`, it holds only for the entry points analysed.
typedef struct description {
    const char *options;
    bool narrowed;
} description;

// A path outside the project differs between machines, so it is left out.
static const char *project_path(const recorder *r, const char *path)
{
    const char *real = lw_file_real_path(r->arena, path);
    return !real || lw_equal(real, r->run->root) ? "." : lw_path_within(r->run->root, real);
}

static void spell_recipe(const recorder *r, lw_text *out, const lw_recipe *given)
{
    lw_recipe recipe = *given;
    recipe.entry = recipe.profile = recipe.compiler = NULL;
    recipe.defines = recipe.include_dirs = (lw_strings){0};
    for (uint32_t i = 0; i < given->defines.count; i++) {
        const char *define = given->defines.items[i];
        LW_PUSH(r->arena, recipe.defines,
                strchr(define, '=') ? define : lw_format(r->arena, "%s=1", define));
    }
    lw_strings_sort(&recipe.defines);
    for (uint32_t i = 0; i < given->include_dirs.count; i++) {
        const char *folder = project_path(r, given->include_dirs.items[i]);
        if (folder)
            LW_PUSH(r->arena, recipe.include_dirs, folder);
    }
    lw_recipe_spell(out, &recipe);
}

static void spell_analysis(const recorder *r, lw_text *out)
{
    const lw_options *o = &r->run->options;
    if (o->no_config)
        lw_text_put(out, " --no-config");
    else if (o->config)
        lw_text_printf(out, " --config %s", lw_path_name(o->config));
    if (o->target)
        lw_text_printf(out, " --target %s", o->target);
    if (o->wave)
        lw_text_printf(out, " --wave %u", o->wave);
    if (o->block[0])
        lw_text_printf(out, " --block %u,%u,%u", o->block[0], o->block[1], o->block[2]);
    if (o->shared_bytes)
        lw_text_printf(out, " --shared %u", o->shared_bytes);
    for (uint32_t i = 0; i < r->run->arguments.count; i++)
        lw_text_printf(out, " --arg %s", r->run->arguments.items[i]);
}

static description describe(const recorder *r, const char *origin, const lw_recipe *recipe)
{
    lw_text text = {.arena = r->arena};
    lw_text_put(&text, origin);
    spell_recipe(r, &text, recipe);
    spell_analysis(r, &text);
    return (description){lw_text_string(&text), recipe->entry || recipe->profile};
}

static uint32_t *digest_of(recorder *r, const lw_job *job)
{
    uint32_t id = lw_map_intern_string(&r->digest_ids,
                                       lw_format(r->arena, "%s\n%s", job->database, job->real_path),
                                       r->digests.count);
    if (id >= r->digests.count)
        LW_PUSH(r->arena, r->digests, 0);
    return &r->digests.items[id];
}

// A build can write other commands into the same database, so its searches have their digest.
static void digest_databases(recorder *r)
{
    for (uint32_t j = 0; j < r->run->jobs.count; j++) {
        const lw_job *job = &r->run->jobs.items[j];
        if (!job->database)
            continue;
        lw_key key = lw_key_add_string((lw_key){0}, describe(r, "", &job->recipe).options);
        key = lw_key_add_string(key, job->recipe.entry ? job->recipe.entry : "");
        *digest_of(r, job) += (uint32_t)key.low;
    }
}

// The name that the job's findings are filed under.
static description describe_origin(recorder *r, const lw_job *job)
{
    const lw_recipe *given = &r->run->recipe;
    if (job->typed || (job->varied && given->defines.count))
        return describe(r, "", &job->recipe);
    if (job->database)
        return describe(
            r,
            lw_format(r->arena, "%s#%08" PRIx32, lw_path_name(job->database), *digest_of(r, job)),
            given);
    return describe(r, job->varied ? LW_CONFIG_NAME : "", given);
}

// `entry` is NULL for all of the input's entry points.
static lw_search search_of(const recorder *r, const lw_job *job, const char *options, bool possible,
                           const char *entry)
{
    const char *text = lw_format(r->arena, "%s%s%s%s", options, possible ? " --possible" : "",
                                 entry ? " " LW_SEARCH_ENTRY : "", entry ? entry : "");
    return (lw_search){job->identities.items[0], text + (*text == ' ')};
}

static void add_search(recorder *r, lw_search search)
{
    lw_report *report = r->run->report;
    uint32_t fresh = report->searches.count;
    if (lw_map_intern_string(&r->searches, lw_search_key(r->arena, search), fresh) == fresh)
        LW_PUSH(&report->arena, report->searches, lw_search_copy(&report->arena, search));
}

static void add_searches(recorder *r, const lw_job *job, description d)
{
    for (int possible = 0; possible <= !!r->run->options.possible; possible++) {
        if (!d.narrowed)
            add_search(r, search_of(r, job, d.options, possible, NULL));
        for (uint32_t i = 0; i < job->measures.count; i++)
            add_search(r, search_of(r, job, d.options, possible, job->measures.items[i].name));
    }
}

static void ignore(recorder *r, const char *what)
{
    lw_report *report = r->run->report;
    if (lw_map_intern_string(&r->ignored, what, report->ignored.count) == report->ignored.count)
        LW_PUSH(&report->arena, report->ignored, lw_strdup(&report->arena, what));
}

static void add_ignored(recorder *r, const lw_job *job)
{
    const lw_config *config = job->config;
    for (uint32_t rule = 0; rule < LW_RULE_COUNT; rule++)
        if (config->rules[rule].off)
            ignore(r, lw_rule_name(rule));
    for (uint32_t i = 0; config->excludes.count && i < job->identities.count; i++)
        if (lw_config_matches(r->arena, config, &config->excludes, job->identities.items[i]))
            ignore(r, job->identities.items[i]);
}

static void record_job(recorder *r, lw_job *job)
{
    description origin = describe_origin(r, job);
    add_searches(r, job, origin);
    if (job->varied)
        add_searches(r, job, describe(r, "", &job->recipe));
    if (!job->typed && !origin.narrowed && !r->run->recipe.defines.count) {
        add_search(r, search_of(r, job, LW_SEARCH_UNRECORDED, false, NULL));
        if (!job->named || job->database)
            add_search(r, search_of(r, job, LW_SEARCH_UNRECORDED_INCLUDERS, false, NULL));
    }
    if (job->config)
        add_ignored(r, job);
    for (uint32_t i = 0; i < job->findings.count; i++) {
        lw_finding *f = &job->findings.items[i];
        LW_PUSH(r->arena, f->found_by,
                search_of(r, job, origin.options, f->possible,
                          origin.narrowed ? f->entries.items[0] : NULL));
    }
}

void lw_record_searches(lw_run *run, lw_arena *scratch)
{
    lw_map empty = {.arena = scratch};
    recorder r = {run, scratch, empty, empty, empty, {0}};
    digest_databases(&r);
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        lw_job *job = &run->jobs.items[j];
        for (uint32_t i = 0; job->saved && i < job->saved->searches.count; i++)
            add_search(&r, job->saved->searches.items[i]);
        for (uint32_t i = 0; job->saved && i < job->saved->ignored.count; i++)
            ignore(&r, job->saved->ignored.items[i]);
        if (!job->saved && job->measures.count && job->identities.count)
            record_job(&r, job);
    }
}
