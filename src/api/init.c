// `lanewise init`: compiles a tree, guesses what the files that fail need, and writes down the
// guesses that ended in a file that compiles.

#include "api/commands.h"

#include "api/jobs.h"
#include "os/file.h"
#include "project/draft.h"

#include <string.h>

typedef struct initialiser {
    lw_call *call;
    lw_arena *arena;
    const char *folder; // its real path
    const lw_job_run *runs;
} initialiser;

static bool compiles(const lw_job_run *run)
{
    return !run->job->config && run->result->analysed && !run->result->failures.count;
}

// Of two folders that hold the same name, each file was given the nearer. One list cannot say that,
// so such folders are left to the search.
static lw_strings choose_include_dirs(const initialiser *in, const lw_strings *folders)
{
    lw_map owners = {.arena = in->arena};
    bool *clashes = LW_NEW(in->arena, bool, folders->count + 1);
    lw_strings chosen = {0};
    for (uint32_t i = 0; i < folders->count; i++) {
        lw_strings names = {0};
        lw_folder_list(in->arena, folders->items[i], &names, NULL);
        for (uint32_t k = 0; k < names.count; k++) {
            uint32_t owner = lw_map_intern_string(&owners, names.items[k], i);
            if (owner != i && !lw_is_one_of(lw_path_suffix(names.items[k]), ".txt .md"))
                clashes[i] = clashes[owner] = true;
        }
    }
    for (uint32_t i = 0; i < folders->count; i++)
        if (!clashes[i])
            LW_PUSH(in->arena, chosen,
                    lw_equal(folders->items[i], in->folder)
                        ? "."
                        : lw_path_relative(in->arena, in->folder, folders->items[i]));
    return chosen;
}

static void add_new(lw_arena *arena, lw_strings *to, const char *item)
{
    if (!lw_strings_contain(to, item))
        LW_PUSH(arena, *to, item);
}

static lw_draft_file draft_file(const initialiser *in, const lw_job_run *run,
                                const lw_strings *macros)
{
    const char *path = run->input.recipe.path,
               *folder = lw_file_real_path(in->arena, lw_path_folder(in->arena, path));
    lw_draft_file drafted = {
        .path = lw_path_relative(
            in->arena, in->folder,
            lw_path_join(in->arena, folder ? folder : in->folder, lw_path_name(path))),
        .defines = run->job->guessed.defines,
        .is_listed = run->job->list};
    for (uint32_t i = 0; i < run->notes.files.count; i++) {
        const lw_source_file *file =
            lw_files_open(in->call->files, in->arena, run->notes.files.items[i],
                          &(lw_problem){.arena = in->arena});
        for (uint32_t k = 0; file && k < macros->count; k++)
            if (lw_uses_of(file->source, macros->items[k]).count)
                add_new(in->arena, &drafted.mentioned, macros->items[k]);
    }
    return drafted;
}

static lw_draft make_draft(const initialiser *in)
{
    lw_draft draft = {0};
    lw_strings macros = {0};
    lw_source_tree *tree = lw_files_tree(in->call->files);
    const lw_job_run *end = in->runs + in->call->results.count;
    for (const lw_job_run *run = in->runs; run < end; run++) {
        const lw_recipe *guessed = &run->job->guessed;
        if (!compiles(run)) {
            lw_tree_forget_uses(tree, run->input.recipe.path);
            continue;
        }
        for (uint32_t i = 0; i < guessed->defines.count; i++) {
            const char *define = guessed->defines.items[i];
            add_new(in->arena, &macros, lw_strndup(in->arena, define, strcspn(define, "=")));
        }
        for (uint32_t i = 0; i < guessed->empty_includes.count; i++)
            add_new(in->arena, &draft.empty_includes, guessed->empty_includes.items[i]);
    }
    for (const lw_job_run *run = in->runs; run < end; run++)
        if (compiles(run))
            LW_PUSH(in->arena, draft.files, draft_file(in, run, &macros));
    lw_strings folders = lw_tree_used_folders(tree, in->arena);
    draft.include_dirs = choose_include_dirs(in, &folders);
    return draft;
}

static bool write_configuration(lw_call *call, const char *const *paths)
{
    initialiser in = {
        .call = call, .arena = &call->arena, .folder = lw_file_real_path(&call->arena, paths[0])};
    const char *path = lw_path_tidy(in.arena, lw_path_join(in.arena, paths[0], LW_CONFIG_NAME));
    if (lw_file_info_of(paths[0]).kind != LW_FOLDER)
        return LW_FAIL(&call->problem, LW_BAD_USAGE, "%s is not a folder", paths[0]);
    if (lw_file_info_of(path).kind != LW_MISSING || lw_file_is_link(path))
        return LW_FAIL(&call->problem, LW_BAD_USAGE,
                       "%s exists already, and was left as it is; move it away to start afresh",
                       path);
    if (!lw_call_plan_paths(call, paths))
        return false;
    if (!call->plan.jobs.count)
        return LW_FAIL(&call->problem, LW_BAD_INPUT, "there are no shaders or kernels in %s",
                       paths[0]);
    for (uint32_t i = 0; i < call->plan.jobs.count; i++) {
        const lw_job *job = &call->plan.jobs.items[i];
        // The new file would hide one in a folder above, but not one in a folder below.
        if (job->config && !lw_path_within(in.folder, job->config->root))
            return LW_FAIL(&call->problem, LW_BAD_USAGE, "%s configures this folder already",
                           job->config->path);
    }
    lw_job_run *runs = lw_run_plan(call, lw_compile_job, NULL);
    if (call->problem.status != LW_OK ||
        !lw_guess_macros(call, runs, LW_GUESS_FOR_A_DRAFT, lw_compile_job, NULL))
        return false;
    in.runs = runs;
    lw_draft draft = make_draft(&in);
    const char *text = lw_draft_text(in.arena, &draft);
    return lw_file_create(path, (lw_bytes){text, strlen(text)}, &call->problem);
}

lw_status lw_init_project(const char *const *paths, const lw_options *options, lw_report **report,
                          lw_error **error)
{
    lw_call call;
    if (lw_call_begin(&call, options) && write_configuration(&call, paths)) {
        // What is left to do is what still fails, with the file that was written.
        lw_call_end(&call, NULL, NULL);
        if (lw_call_begin(&call, options) && lw_call_plan_paths(&call, paths)) {
            lw_job_run *runs = lw_run_plan(&call, lw_compile_job, NULL);
            if (call.problem.status == LW_OK) {
                lw_gather_notes(&call, runs);
                lw_gather_report(&call, runs, &(lw_baseline_choice){0});
            }
        }
    }
    return lw_call_end(&call, report, error);
}
