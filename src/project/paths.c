// Turns files and folders into jobs, in an order that does not depend on the file system.

#include "project/planner.h"

#include <string.h>

// Triton and `nvcc --keep` leave several forms of one kernel in a folder. If another stands for
// this file, returns what kind that is.
static const char *better_form(lw_plan *plan, const char *path)
{
    static const struct {
        const char *suffix, *better, *kind;
    } forms[] = {{".ptx", ".cubin", "cubin"},
                 {".llir", ".cubin", "cubin"},
                 {".hsaco", ".amdgcn", "listing"},
                 {".llir", ".amdgcn", "listing"}};
    const char *suffix = lw_path_suffix(path);
    for (size_t i = 0; i < LW_COUNT(forms); i++)
        if (lw_equal_any_case(suffix, forms[i].suffix) &&
            lw_file_info_of(lw_format(plan->arena, "%.*s%s", (int)(strlen(path) - strlen(suffix)),
                                      path, forms[i].better))
                    .kind == LW_REGULAR)
            return forms[i].kind;
    return NULL;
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
    } else if (better_form(plan, path)) {
        if (!lw_plan_excludes(plan, path))
            LW_PUSH(plan->arena, plan->left_out,
                    (lw_remark){path, lw_format(plan->arena,
                                                "the %s of the same name beside it stands for it",
                                                better_form(plan, path))});
    } else if (lw_plan_found(plan, path, problem) && reports && plan->jobs.count == jobs &&
               !lw_language_of_file(path)) {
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
    if (!lw_plan_find_config(plan, named ? folder : lw_path_folder(plan->arena, folder), &config,
                             problem))
        return false;
    if (real && lw_plan_config_excludes(plan, config, real)) {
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
    if (!lw_ends_with_any_case(path, ".json"))
        return lw_plan_job(plan, (lw_job){.input.recipe.path = path, .input.is_named = true},
                           problem);
    if (lw_equal_any_case(lw_path_name(path), LW_CONFIG_NAME) &&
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
