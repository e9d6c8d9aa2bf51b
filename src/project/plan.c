// Turns files and folders into jobs, in an order that does not depend on the file system.

#include "project/planner.h"

#include <string.h>

lw_plan lw_plan_begin(lw_arena *arena, const lw_settings *settings, lw_files *files,
                      lw_wait_limit wait_limit)
{
    lw_files_allow_quoting(files, settings->root);
    for (uint32_t i = 0; i < settings->recipe.include_dirs.count; i++)
        lw_files_allow_quoting(files, settings->recipe.include_dirs.items[i]);
    return (lw_plan){.arena = arena,
                     .settings = settings,
                     .files = files,
                     .wait_limit = wait_limit,
                     .job_ids.arena = arena,
                     .visited_folders.arena = arena,
                     .config_ids.arena = arena};
}

// A repository can hold a link to any file, and `*.vert` would name it. Build systems link to
// sources too, but those have the names of sources.
void lw_plan_allow_named(lw_plan *plan, const char *path)
{
    const char *real = lw_file_real_path(plan->arena, path);
    if (real && (!lw_file_is_link(path) || lw_file_info_of(real).kind == LW_FOLDER ||
                 lw_equal_folded(lw_path_suffix(real), lw_path_suffix(path))))
        lw_files_allow_quoting(plan->files, real);
}

bool lw_plan_is_abandoned(lw_plan *plan)
{
    plan->abandoned = plan->abandoned || plan->wait_limit.is_cancelled(plan->wait_limit.data);
    return plan->abandoned;
}

void lw_plan_fail(lw_plan *plan, const lw_problem *problem, const char *input)
{
    LW_PUSH(plan->arena, plan->failures, lw_error_from(plan->arena, problem, input));
}

void lw_plan_skip(lw_plan *plan, const char *path, const char *why)
{
    lw_add_remark(plan->arena, &plan->skipped, path, why);
}

// The nearest configuration in or above a folder. Paths stay relative if the folder's is.
static bool find_config(lw_plan *plan, const char *folder, const lw_config **config,
                        lw_problem *problem)
{
    *config = plan->settings->config;
    const char *real =
        *config || plan->settings->ignores_configs ? NULL : lw_file_real_path(plan->arena, folder);
    if (!real)
        return true;
    uint32_t known = lw_map_get_string(&plan->config_ids, real);
    if (known != LW_NONE) {
        *config = plan->configs.items[known];
        return true;
    }
    const char *path = lw_path_join(plan->arena, folder, LW_CONFIG_NAME),
               *parent = lw_path_folder(plan->arena, real);
    const char *above = lw_path_tidy(plan->arena, lw_path_join(plan->arena, folder, ".."));
    if (lw_file_info_of(path).kind != LW_MISSING)
        *config = lw_config_read(plan->arena, path, problem);
    else if (!lw_equal(real, parent))
        find_config(plan, lw_equal(lw_file_real_path(plan->arena, above), parent) ? above : parent,
                    config, problem);
    if (problem->status != LW_OK)
        return false;
    lw_map_intern_string(&plan->config_ids, real, plan->configs.count);
    LW_PUSH(plan->arena, plan->configs, *config);
    return true;
}

static bool is_excluded(lw_plan *plan, const lw_config *config, const char *real_path)
{
    return config && lw_config_matches(plan->arena, config, &config->excludes, real_path);
}

bool lw_plan_excludes(lw_plan *plan, const char *path)
{
    const lw_config *config = NULL;
    const char *real_path = lw_file_real_path(plan->arena, path);
    // The configuration is read again, and reported if it is bad, when a job needs it.
    lw_problem problem = {.arena = plan->arena};
    return real_path && find_config(plan, lw_path_folder(plan->arena, path), &config, &problem) &&
           is_excluded(plan, config, real_path);
}

static void add_job(lw_plan *plan, lw_job job, const char *real_path)
{
    job.input.real_path = real_path;
    lw_resolve_job(plan->arena, plan->settings, &job);
    lw_text key = {.arena = plan->arena};
    lw_text_put(&key, real_path);
    lw_recipe_spell(&key, &job.input.recipe);
    uint32_t id = lw_map_intern(&plan->job_ids, key.data, key.size, plan->jobs.count);
    if (id == plan->jobs.count)
        LW_PUSH(plan->arena, plan->jobs, job);
    plan->jobs.items[id].input.is_named |= job.input.is_named;
}

// A job for each permutation that the configuration gives the file. Returns whether it gives any.
static bool add_configured(lw_plan *plan, lw_job job, const char *real_path)
{
    const char *path = job.input.recipe.path;
    bool any = false;
    for (uint32_t i = 0; job.config && i < job.config->shaders.count; i++) {
        lw_shader_set *set = &job.config->shaders.items[i];
        if (!lw_config_matches(plan->arena, job.config, &set->patterns, real_path))
            continue;
        // A pattern such as `shaders/**` is not meant for the images beside them.
        bool by_suffix = false;
        for (uint32_t k = 0; k < set->patterns.count; k++)
            by_suffix |= *lw_path_suffix(path) &&
                         lw_ends_with_folded(set->patterns.items[k], lw_path_suffix(path));
        if (!by_suffix && !job.input.is_named && (!lw_language_of(path) || lw_is_header(path)))
            continue;
        for (uint32_t k = 0; k < set->recipes.count; k++) {
            lw_job permutation = {.input.recipe = set->recipes.items[k],
                                  .config = job.config,
                                  .input.is_named = job.input.is_named || by_suffix,
                                  .origin = LW_JOB_OF_CONFIG};
            permutation.input.recipe.path = path;
            add_job(plan, permutation, real_path);
        }
        any = set->matched = true;
    }
    return any;
}

bool lw_plan_job(lw_plan *plan, lw_job job, lw_problem *problem)
{
    const char *path = job.input.recipe.path;
    if (!find_config(plan, lw_path_folder(plan->arena, path), &job.config, problem))
        return false;
    bool shader = job.input.is_named || job.origin != LW_JOB_OF_PATH || lw_language_of(path);
    if (!shader && (!job.config || !job.config->shaders.count))
        return true;
    const char *real_path = lw_file_real_path(plan->arena, path);
    if (!real_path)
        real_path = path;
    if (is_excluded(plan, job.config, real_path)) {
        if (job.input.is_named || job.origin != LW_JOB_OF_PATH)
            lw_plan_skip(plan, path, lw_format(plan->arena, "excluded by %s", job.config->path));
        return true;
    }
    if ((job.origin != LW_JOB_OF_PATH || !add_configured(plan, job, real_path)) && shader)
        add_job(plan, job, real_path);
    return true;
}

bool lw_plan_found(lw_plan *plan, const char *path, lw_problem *problem)
{
    return lw_plan_job(plan, (lw_job){.input.recipe.path = path}, problem);
}

bool lw_plan_program(lw_plan *plan, const char *path, const lw_strings *sources,
                     lw_problem *problem)
{
    lw_job job = {.input = {.recipe.path = path, .is_named = true}};
    lw_plan_allow_named(plan, path);
    for (uint32_t i = 0; i < sources->count; i++)
        lw_plan_allow_named(plan, sources->items[i]);
    if (sources->count &&
        !find_config(plan, lw_path_folder(plan->arena, path), &job.config, problem))
        return false;
    const char *real_path = lw_file_real_path(plan->arena, path);
    add_job(plan, job, real_path ? real_path : path);
    return true;
}

// Triton and `nvcc --keep` leave the PTX beside the cubin that was made from it.
static bool has_cubin(lw_plan *plan, const char *path)
{
    return lw_language_is(lw_language_of(path), "ptx") &&
           lw_file_info_of(
               lw_format(plan->arena, "%.*s.cubin", (int)(strlen(path) - strlen(".ptx")), path))
                   .kind == LW_REGULAR;
}

static bool plan_folder(lw_plan *plan, const char *folder, bool named, lw_problem *problem);

static void plan_member(lw_plan *plan, const char *path, lw_problem *problem)
{
    // A walk with a limit is an editor's search, which makes no report.
    bool reports = !plan->most_walked;
    uint32_t jobs = plan->jobs.count;
    if (*lw_path_name(path) == '.') {
        if (reports)
            lw_note_hidden(plan, path);
    } else if (lw_file_info_of(path).kind == LW_FOLDER) {
        plan_folder(plan, path, false, problem);
    } else if (has_cubin(plan, path)) {
        if (!lw_plan_excludes(plan, path))
            LW_PUSH(plan->arena, plan->left_out,
                    (lw_remark){path, "the cubin of the same name beside it stands for it"});
    } else if (lw_plan_found(plan, path, problem) && reports && plan->jobs.count == jobs &&
               !lw_language_of(path)) {
        lw_note_unplanned(plan, path);
    }
}

static bool plan_folder(lw_plan *plan, const char *folder, bool named, lw_problem *problem)
{
    // Each real folder is walked once, which also ends a loop of links.
    const char *real = lw_file_real_path(plan->arena, folder);
    uint32_t fresh = plan->visited_folders.count;
    const lw_config *config = NULL;
    if (real && lw_map_intern_string(&plan->visited_folders, real, fresh) != fresh)
        return true;
    if (!find_config(plan, named ? folder : lw_path_folder(plan->arena, folder), &config, problem))
        return false;
    if (real && is_excluded(plan, config, real)) {
        if (named)
            lw_plan_skip(plan, folder, lw_format(plan->arena, "excluded by %s", config->path));
        return true;
    }

    lw_strings names = {0};
    lw_problem unlisted = {.arena = plan->arena};
    LW_PUSH(plan->arena, plan->read, real ? real : folder);
    if (!lw_folder_list(plan->arena, folder, &names, &unlisted))
        lw_plan_fail(plan, &unlisted, folder);
    for (uint32_t i = 0; i < names.count && problem->status == LW_OK; i++) {
        if ((++plan->walked > plan->most_walked && plan->most_walked) || plan->abandoned ||
            (plan->walked % 256 == 0 && lw_plan_is_abandoned(plan)))
            break;
        plan_member(plan, lw_path_join(plan->arena, folder, names.items[i]), problem);
    }
    return problem->status == LW_OK;
}

// Fails the sets of shaders that match no file, in each configuration whose whole folder was
// walked.
static void check_sets(lw_plan *plan)
{
    lw_map seen = {.arena = plan->arena};
    for (uint32_t i = 0; i <= plan->configs.count; i++) {
        const lw_config *config =
            i < plan->configs.count ? plan->configs.items[i] : plan->settings->config;
        if (!config || !config->root ||
            lw_map_get_string(&plan->visited_folders, config->root) == LW_NONE ||
            lw_map_intern_string(&seen, config->root, i) != i)
            continue;
        for (uint32_t k = 0; k < config->shaders.count; k++) {
            if (config->shaders.items[k].matched)
                continue;
            lw_problem problem = {.arena = plan->arena};
            lw_problem_set(&problem, LW_BAD_INPUT, "`shaders[%u].files` (%s) matches no shader", k,
                           config->shaders.items[k].patterns.items[0]);
            lw_plan_fail(plan, &problem, config->path);
        }
    }
}

static bool plan_piped(lw_plan *plan, lw_problem *problem)
{
    lw_bytes piped = plan->settings->piped;
    if (!piped.data)
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "the path `-` stands for the options' input, and there is none");
    lw_files_pipe(plan->files, plan->arena, piped);
    lw_job job = {.input = {.recipe.path = LW_STANDARD_INPUT, .contents = piped, .is_named = true}};
    return lw_plan_job(plan, job, problem);
}

static bool plan_path(lw_plan *plan, const char *path, lw_problem *problem)
{
    if (lw_equal(path, "-"))
        return plan_piped(plan, problem);
    path = lw_strdup(plan->arena, path);
    if (lw_file_info_of(path).kind == LW_FOLDER)
        return plan_folder(plan, path, true, problem);
    if (!lw_ends_with_folded(path, ".json"))
        return lw_plan_job(plan, (lw_job){.input.recipe.path = path, .input.is_named = true},
                           problem);
    if (lw_equal_folded(lw_path_name(path), LW_CONFIG_NAME) &&
        lw_file_info_of(path).kind == LW_REGULAR)
        return plan_folder(plan, lw_path_folder(plan->arena, path), true, problem);
    return lw_plan_database(plan, path, problem);
}

bool lw_plan_paths(lw_plan *plan, const lw_strings *paths, lw_problem *problem)
{
    for (uint32_t i = 0; i < paths->count; i++)
        lw_plan_allow_named(plan, paths->items[i]);
    for (uint32_t i = 0; i < paths->count; i++)
        if (!plan_path(plan, paths->items[i], problem))
            return false;
    if (paths->count == 1 && !plan->jobs.count && !plan->failures.count && !plan->skipped.count)
        lw_plan_fail(plan,
                     &(lw_problem){.status = LW_BAD_INPUT,
                                   .message = "there are no shaders or kernels here"},
                     paths->items[0]);
    check_sets(plan);
    return true;
}
