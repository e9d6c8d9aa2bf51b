// Turns files, folders, databases and commands into jobs, in an order that does not depend on the
// file system.

#include "driver/run.h"

#include "driver/json_file.h"

#include <string.h>

static void fail(lw_run *run, const lw_problem *problem, const char *input)
{
    LW_PUSH(&run->report->arena, run->report->failures,
            lw_error_from(&run->report->arena, problem, input));
}

static void skip(lw_run *run, const char *path, const char *why)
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
    lw_map_intern_string(&run->config_ids, real, run->configs.count);
    LW_PUSH(&run->arena, run->configs, *config);
    return problem->status == LW_OK;
}

static bool is_excluded(lw_run *run, const lw_config *config, const char *real_path)
{
    return config && lw_config_matches(&run->arena, config, &config->excludes, real_path);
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

static bool plan_file(lw_run *run, lw_job job, lw_problem *problem)
{
    const char *path = job.recipe.path;
    if (!find_config(run, lw_path_folder(&run->arena, path), &job.config, problem))
        return false;
    bool shader = job.named || lw_language_of(path) != LW_NOT_A_SHADER;
    if (!shader && (!job.config || !job.config->shaders.count))
        return true;
    const char *real_path = lw_file_real_path(&run->arena, path);
    if (!real_path)
        real_path = path;
    if (is_excluded(run, job.config, real_path)) {
        if (job.named)
            skip(run, path, lw_format(&run->arena, "excluded by %s", job.config->path));
        return true;
    }
    if ((job.varied || !add_configured(run, job, real_path)) && shader)
        add_job(run, job, real_path);
    return true;
}

bool lw_plan_found(lw_run *run, const char *path, lw_problem *problem)
{
    return plan_file(run, (lw_job){.recipe.path = path}, problem);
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
static bool has_cubin(lw_run *run, const lw_strings *names, const char *name)
{
    return lw_language_of(name) == LW_PTX &&
           lw_strings_contain(names, lw_format(&run->arena, "%.*s.cubin",
                                               (int)(strlen(name) - strlen(".ptx")), name));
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
            skip(run, folder, lw_format(&run->arena, "excluded by %s", config->path));
        return true;
    }

    lw_strings names = {0};
    lw_problem unlisted = {.arena = &run->arena};
    LW_PUSH(&run->arena, run->read, real ? real : folder);
    if (!lw_folder_list(&run->arena, folder, &names, &unlisted))
        fail(run, &unlisted, folder);
    for (uint32_t i = 0; i < names.count && problem->status == LW_OK; i++) {
        if ((++run->walked > run->most_walked && run->most_walked) || run->cancelled ||
            (run->walked % 256 == 0 && lw_run_is_cancelled(run)))
            break;
        const char *path = lw_path_join(&run->arena, folder, names.items[i]);
        if (*names.items[i] == '.' || has_cubin(run, &names, names.items[i]))
            continue;
        if (lw_file_info_of(path).kind == LW_FOLDER)
            plan_folder(run, path, false, problem);
        else
            lw_plan_found(run, path, problem);
    }
    return problem->status == LW_OK;
}

// `database` is NULL for a command that the user gave.
static bool plan_recipes(lw_run *run, const lw_recipes *recipes, const char *database,
                         lw_problem *problem)
{
    lw_job job = {.named = true, .varied = true, .typed = !database, .database = database};
    for (uint32_t i = 0; i < recipes->count; i++) {
        job.recipe = recipes->items[i];
        if (!plan_file(run, job, problem))
            return false;
    }
    return true;
}

// Only what the user typed counts. A response file may be the repository's.
static void allow_if_typed(lw_run *run, const lw_strings *words, const char *path)
{
    const char *tidy = lw_path_tidy(&run->arena, path);
    for (uint32_t i = 0; i < words->count; i++) {
        // It may be a word, the end of one such as `-Ifolder`, or one of a list.
        for (const char *at = words->items[i]; *at; at++) {
            bool starts = at - words->items[i] <= 2 || strchr("=,;", at[-1]);
            if (starts &&
                lw_equal(lw_path_tidy(&run->arena, lw_strndup(&run->arena, at, strcspn(at, ",;"))),
                         tidy))
                lw_run_allow_named(run, path);
        }
    }
}

bool lw_plan_command(lw_run *run, const lw_strings *words, lw_problem *problem)
{
    lw_recipes recipes = {0};
    if (!lw_read_command(&run->arena, words, ".", &recipes, problem))
        return false;
    // The user typed this path, so it is the compiler that they mean. One in a database is not run.
    const char *program = words->items[0];
    for (uint32_t i = 0; i < recipes.count; i++)
        if (lw_path_name(program) != program && lw_file_info_of(program).executable &&
            lw_is_one_of(lw_path_name(program),
                         "dxc" LW_PROGRAM_SUFFIX " slangc" LW_PROGRAM_SUFFIX))
            recipes.items[i].compiler = program;
    for (uint32_t i = 0; i < recipes.count; i++) {
        allow_if_typed(run, words, recipes.items[i].path);
        for (uint32_t k = 0; k < recipes.items[i].include_dirs.count; k++)
            allow_if_typed(run, words, recipes.items[i].include_dirs.items[k]);
    }
    return plan_recipes(run, &recipes, NULL, problem);
}

static lw_strings words_of(lw_arena *arena, json_t *entry)
{
    json_t *list = json_object_get(entry, "arguments");
    const char *command = json_string_value(json_object_get(entry, "command"));
    lw_strings words = {0};
    for (size_t i = 0; i < json_array_size(list) && json_is_string(json_array_get(list, i)); i++)
        LW_PUSH(arena, words, lw_strdup(arena, json_string_value(json_array_get(list, i))));
    return words.count || !command ? words : lw_split_command(arena, command);
}

static bool plan_database(lw_run *run, const char *path, lw_problem *problem)
{
    lw_arena *arena = &run->arena;
    lw_problem bad = {.arena = arena};
    lw_recipes recipes = {0};
    uint32_t others = 0;
    json_t *root = lw_read_json(arena, path, &bad);
    LW_PUSH(arena, run->read, path);
    if (!json_is_array(root)) {
        lw_problem_set(&bad, LW_BAD_INPUT, "a compilation database should be a list of commands");
        fail(run, &bad, path);
    }
    for (size_t i = 0; i < json_array_size(root); i++) {
        lw_strings words = words_of(arena, json_array_get(root, i)), command = {0};
        const char *directory =
                       json_string_value(json_object_get(json_array_get(root, i), "directory")),
                   *folder = lw_path_folder(arena, path);
        if (directory)
            folder = lw_path_join(arena, folder, lw_replace(arena, directory, "\\", "/"));
        bad = (lw_problem){.arena = arena};
        if (!words.count)
            lw_problem_set(&bad, LW_BAD_INPUT, "it has neither `arguments` nor `command`");
        else if (!(command = lw_unwrap_command(arena, &words, &folder)).count)
            others++;
        else
            lw_read_command(arena, &command, folder, &recipes, &bad);
        if (bad.status == LW_OK)
            continue;
        bad.message = lw_format(arena, "entry %zu: %s", i + 1, bad.message);
        fail(run, &bad, path);
    }
    json_decref(root);
    if (others)
        skip(run, path,
             lw_format(arena, "%u command%s for programs that are not shader compilers", others,
                       lw_plural(others)));
    return plan_recipes(run, &recipes, path, problem);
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
            fail(run, &problem, config->path);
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
    return plan_file(run, (lw_job){.recipe.path = LW_STANDARD_INPUT, .named = true, .piped = true},
                     problem);
}

bool lw_plan_path(lw_run *run, const char *path, lw_problem *problem)
{
    if (lw_equal(path, "-"))
        return plan_input(run, problem);
    path = lw_strdup(&run->arena, path);
    if (lw_file_info_of(path).kind == LW_FOLDER)
        return plan_folder(run, path, true, problem);
    if (!lw_ends_with_folded(path, ".json"))
        return plan_file(run, (lw_job){.recipe.path = path, .named = true}, problem);
    if (lw_equal_folded(lw_path_name(path), LW_CONFIG_NAME) &&
        lw_file_info_of(path).kind == LW_REGULAR)
        return plan_folder(run, lw_path_folder(&run->arena, path), true, problem);
    return plan_database(run, path, problem);
}
