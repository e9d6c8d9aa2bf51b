// Turns files and folders into jobs, in an order that does not depend on the file system.

#include "driver/plan.h"

#include <string.h>

void lw_plan_fail(lw_run *run, const lw_problem *problem, const char *input)
{
    LW_PUSH(&run->report->arena, run->report->failures,
            lw_error_from(&run->report->arena, problem, input));
}

void lw_plan_skip(lw_run *run, const char *path, const char *why)
{
    lw_arena *arena = &run->report->arena;
    LW_PUSH(arena, run->report->skipped,
            (lw_remark){lw_strdup(arena, path), lw_strdup(arena, why)});
}

// The nearest configuration in or above a folder. Paths stay relative if the folder's is.
static bool find_config(lw_run *run, const char *folder, const lw_config **config,
                        lw_problem *problem)
{
    *config = run->forced_config;
    const char *real =
        *config || run->options.no_config ? NULL : lw_file_real_path(&run->arena, folder);
    if (!real)
        return true;
    uint32_t known = lw_map_get_string(&run->config_ids, real);
    if (known != LW_NONE) {
        *config = run->configs.items[known];
        return true;
    }
    const char *path = lw_path_join(&run->arena, folder, LW_CONFIG_NAME),
               *parent = lw_path_folder(&run->arena, real);
    const char *above = lw_path_tidy(&run->arena, lw_path_join(&run->arena, folder, ".."));
    if (lw_file_info_of(path).kind != LW_MISSING)
        *config = lw_config_read(&run->arena, path, problem);
    else if (!lw_equal(real, parent))
        find_config(run, lw_equal(lw_file_real_path(&run->arena, above), parent) ? above : parent,
                    config, problem);
    if (problem->status != LW_OK)
        return false;
    lw_map_intern_string(&run->config_ids, real, run->configs.count);
    LW_PUSH(&run->arena, run->configs, *config);
    return true;
}

static bool is_excluded(lw_run *run, const lw_config *config, const char *real_path)
{
    return config && lw_config_matches(&run->arena, config, &config->excludes, real_path);
}

bool lw_plan_excludes(lw_run *run, const char *path)
{
    const lw_config *config = NULL;
    const char *real_path = lw_file_real_path(&run->arena, path);
    // The configuration is read again, and reported if it is bad, when a job needs it.
    lw_problem problem = {.arena = &run->arena};
    return real_path && find_config(run, lw_path_folder(&run->arena, path), &config, &problem) &&
           is_excluded(run, config, real_path);
}

static void add_job(lw_run *run, lw_job job, const char *real_path)
{
    static const lw_recipe none;
    job.real_path = real_path;
    job.recipe =
        lw_recipe_merge(&run->arena, job.config ? &job.config->recipe : &none, &job.recipe);
    job.recipe = lw_recipe_merge(&run->arena, &job.recipe, &run->recipe);
    lw_text key = {.arena = &run->arena};
    lw_text_put(&key, real_path);
    lw_recipe_spell(&key, &job.recipe);
    uint32_t id = lw_map_intern(&run->job_ids, key.data, key.size, run->jobs.count);
    if (id == run->jobs.count)
        LW_PUSH(&run->arena, run->jobs, job);
    run->jobs.items[id].named |= job.named;
}

// A job for each permutation that the configuration gives the file. Returns whether it gives any.
static bool add_configured(lw_run *run, lw_job job, const char *real_path)
{
    const char *path = job.recipe.path;
    bool any = false;
    for (uint32_t i = 0; job.config && i < job.config->shaders.count; i++) {
        lw_shader_set *set = &job.config->shaders.items[i];
        if (!lw_config_matches(&run->arena, job.config, &set->patterns, real_path))
            continue;
        // A pattern such as `shaders/**` is not meant for the images beside them.
        bool by_suffix = false;
        for (uint32_t k = 0; k < set->patterns.count; k++)
            by_suffix |= *lw_path_suffix(path) &&
                         lw_ends_with_folded(set->patterns.items[k], lw_path_suffix(path));
        if (!by_suffix && !job.named &&
            (lw_language_of(path) == LW_NOT_A_SHADER || lw_is_header(path)))
            continue;
        for (uint32_t k = 0; k < set->recipes.count; k++) {
            lw_job permutation = {.recipe = set->recipes.items[k],
                                  .config = job.config,
                                  .named = job.named || by_suffix,
                                  .varied = true};
            permutation.recipe.path = path;
            add_job(run, permutation, real_path);
        }
        any = set->matched = true;
    }
    return any;
}

bool lw_plan_job(lw_run *run, lw_job job, lw_problem *problem)
{
    const char *path = job.recipe.path;
    if (!find_config(run, lw_path_folder(&run->arena, path), &job.config, problem))
        return false;
    bool shader = job.named || job.varied || lw_language_of(path) != LW_NOT_A_SHADER;
    if (!shader && (!job.config || !job.config->shaders.count))
        return true;
    const char *real_path = lw_file_real_path(&run->arena, path);
    if (!real_path)
        real_path = path;
    if (is_excluded(run, job.config, real_path)) {
        if (job.named || job.varied)
            lw_plan_skip(run, path, lw_format(&run->arena, "excluded by %s", job.config->path));
        return true;
    }
    if ((job.varied || !add_configured(run, job, real_path)) && shader)
        add_job(run, job, real_path);
    return true;
}

bool lw_plan_found(lw_run *run, const char *path, lw_problem *problem)
{
    return lw_plan_job(run, (lw_job){.recipe.path = path}, problem);
}

bool lw_plan_one(lw_run *run, const char *path, lw_problem *problem)
{
    lw_job job = {.recipe.path = path, .named = true};
    const char *real_path = lw_file_real_path(&run->arena, path);
    lw_run_allow_named(run, path);
    for (uint32_t i = 0; i < run->sources.count; i++)
        lw_run_allow_named(run, run->sources.items[i]);
    if (run->sources.count &&
        !find_config(run, lw_path_folder(&run->arena, path), &job.config, problem))
        return false;
    add_job(run, job, real_path ? real_path : path);
    return true;
}

// Triton and `nvcc --keep` leave the PTX beside the cubin that was made from it.
static bool has_cubin(lw_run *run, const char *path)
{
    return lw_language_of(path) == LW_PTX &&
           lw_file_info_of(
               lw_format(&run->arena, "%.*s.cubin", (int)(strlen(path) - strlen(".ptx")), path))
                   .kind == LW_REGULAR;
}

static bool plan_folder(lw_run *run, const char *folder, bool named, lw_problem *problem);

static void plan_member(lw_run *run, const char *path, lw_problem *problem)
{
    // A walk with a limit is an editor's search, which makes no report.
    bool reports = !run->most_walked;
    uint32_t jobs = run->jobs.count;
    if (*lw_path_name(path) == '.') {
        if (reports)
            lw_note_hidden(run, path);
    } else if (lw_file_info_of(path).kind == LW_FOLDER) {
        plan_folder(run, path, false, problem);
    } else if (has_cubin(run, path)) {
        if (!lw_plan_excludes(run, path))
            LW_PUSH(&run->arena, run->left_out,
                    (lw_remark){path, "the cubin of the same name beside it stands for it"});
    } else if (lw_plan_found(run, path, problem) && reports && run->jobs.count == jobs &&
               lw_language_of(path) == LW_NOT_A_SHADER) {
        lw_note_unplanned(run, path);
    }
}

static bool plan_folder(lw_run *run, const char *folder, bool named, lw_problem *problem)
{
    // Each real folder is walked once, which also ends a loop of links.
    const char *real = lw_file_real_path(&run->arena, folder);
    uint32_t fresh = run->visited_folders.count;
    const lw_config *config = NULL;
    if (real && lw_map_intern_string(&run->visited_folders, real, fresh) != fresh)
        return true;
    if (!find_config(run, named ? folder : lw_path_folder(&run->arena, folder), &config, problem))
        return false;
    if (real && is_excluded(run, config, real)) {
        if (named)
            lw_plan_skip(run, folder, lw_format(&run->arena, "excluded by %s", config->path));
        return true;
    }

    lw_strings names = {0};
    lw_problem unlisted = {.arena = &run->arena};
    LW_PUSH(&run->arena, run->read, real ? real : folder);
    if (!lw_folder_list(&run->arena, folder, &names, &unlisted))
        lw_plan_fail(run, &unlisted, folder);
    for (uint32_t i = 0; i < names.count && problem->status == LW_OK; i++) {
        if ((++run->walked > run->most_walked && run->most_walked) || run->cancelled ||
            (run->walked % 256 == 0 && lw_run_is_cancelled(run)))
            break;
        plan_member(run, lw_path_join(&run->arena, folder, names.items[i]), problem);
    }
    return problem->status == LW_OK;
}

void lw_plan_check_sets(lw_run *run)
{
    lw_map seen = {.arena = &run->arena};
    for (uint32_t i = 0; i <= run->configs.count; i++) {
        const lw_config *config =
            i < run->configs.count ? run->configs.items[i] : run->forced_config;
        if (!config || !config->root ||
            lw_map_get_string(&run->visited_folders, config->root) == LW_NONE ||
            lw_map_intern_string(&seen, config->root, i) != i)
            continue;
        for (uint32_t k = 0; k < config->shaders.count; k++) {
            if (config->shaders.items[k].matched)
                continue;
            lw_problem problem = {.arena = &run->arena};
            lw_problem_set(&problem, LW_BAD_INPUT, "`shaders[%u].files` (%s) matches no shader", k,
                           config->shaders.items[k].patterns.items[0]);
            lw_plan_fail(run, &problem, config->path);
        }
    }
}

static bool plan_input(lw_run *run, lw_problem *problem)
{
    if (!run->options.input)
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "the path `-` stands for the options' input, and there is none");
    lw_text copy = {.arena = &run->arena};
    lw_text_add(&copy, run->options.input, run->options.input_size);
    run->input = lw_text_bytes(&copy);
    lw_files_pipe(run->files, &run->arena, run->input);
    return lw_plan_job(
        run, (lw_job){.recipe.path = LW_STANDARD_INPUT, .named = true, .piped = true}, problem);
}

bool lw_plan_path(lw_run *run, const char *path, lw_problem *problem)
{
    if (lw_equal(path, "-"))
        return plan_input(run, problem);
    path = lw_strdup(&run->arena, path);
    if (lw_file_info_of(path).kind == LW_FOLDER)
        return plan_folder(run, path, true, problem);
    if (!lw_ends_with_folded(path, ".json"))
        return lw_plan_job(run, (lw_job){.recipe.path = path, .named = true}, problem);
    if (lw_equal_folded(lw_path_name(path), LW_CONFIG_NAME) &&
        lw_file_info_of(path).kind == LW_REGULAR)
        return plan_folder(run, lw_path_folder(&run->arena, path), true, problem);
    return lw_plan_database(run, path, problem);
}
