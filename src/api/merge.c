// The command `merge`, which joins results that were saved.

#include "api/commands.h"

#include "api/jobs.h"
#include "result/saved.h"

#include <string.h>

typedef struct finder {
    lw_arena *arena;
    lw_problem *problem;
    lw_strings paths;
    lw_map seen; // the real paths of files and folders
} finder;

static bool find_in_path(finder *f, const char *path, bool named)
{
    bool is_folder = lw_file_info_of(path).kind == LW_FOLDER;
    if (!is_folder && !named && !lw_ends_with_any_case(path, ".json"))
        return true;
    uint32_t fresh = f->seen.count;
    if (lw_map_intern_string(&f->seen, lw_file_real_path_once_made(f->arena, path), fresh) != fresh)
        return true;
    if (!is_folder) {
        LW_PUSH(f->arena, f->paths, path);
        return true;
    }
    lw_strings names = {0};
    if (!lw_folder_list(f->arena, path, &names, f->problem)) {
        f->problem->file = path;
        return false;
    }
    for (uint32_t i = 0; i < names.count; i++)
        if (!find_in_path(f, lw_path_join(f->arena, path, names.items[i]), false))
            return false;
    return true;
}

static bool find_in_list(finder *f, const char *path)
{
    lw_bytes text;
    if (!lw_file_read(f->arena, path, &text, f->problem) ||
        !lw_decode_text(f->arena, text, &text, f->problem)) {
        f->problem->file = path;
        return false;
    }
    for (const char *at = text.data; *(at += strspn(at, "\n")); at += strcspn(at, "\n"))
        if (!find_in_path(f, lw_strndup(f->arena, at, strcspn(at, "\n")), true))
            return false;
    return true;
}

static void read_check(lw_call *call, uint32_t job, lw_compiler_pool *compilers, void *paths)
{
    (void)compilers;
    lw_read_saved_check(((const lw_strings *)paths)->items[job], call->settings.folder,
                        &call->results.items[job]);
}

static void read_measures(lw_call *call, uint32_t job, lw_compiler_pool *compilers, void *paths)
{
    (void)compilers;
    lw_read_saved_stats(((const lw_strings *)paths)->items[job], call->settings.folder,
                        &call->results.items[job]);
}

bool lw_read_saved_results(lw_call *call, const char *const *paths, bool only_stats)
{
    finder f = {&call->arena, &call->problem, {0}, {.arena = &call->arena}};
    lw_strings words;
    if (!lw_call_words(call, paths, &words))
        return false;
    for (uint32_t i = 0; i < words.count; i++) {
        const char *path = words.items[i];
        if (!(*path == '@' ? find_in_list(&f, path + 1) : find_in_path(&f, path, true)))
            return false;
    }
    if (!f.paths.count)
        return LW_FAIL(&call->problem, LW_BAD_USAGE, "there are no saved results there");
    lw_strings_append(&call->arena, &call->plan.read, &f.paths);
    return lw_run_jobs(call, f.paths.count, only_stats ? read_measures : read_check, &f.paths);
}

lw_baseline_choice lw_choose_baselines(lw_call *call, const lw_strings *usual)
{
    const lw_options *o = &call->options;
    lw_baseline_choice choice = {.written = o->write_baseline};
    if (o->baseline)
        LW_PUSH(&call->arena, choice.applied, o->baseline);
    else if (!o->no_baseline)
        choice.applied = *usual;
    return choice;
}

static bool merge(lw_call *call)
{
    lw_strings applied = {0};
    for (uint32_t j = 0; j < call->results.count; j++) {
        const lw_strings *own = &call->results.items[j].baselines;
        for (uint32_t i = 0; i < own->count; i++)
            if (!lw_strings_contain(&applied, own->items[i]))
                LW_PUSH(&call->arena, applied, own->items[i]);
    }
    lw_baseline_choice baselines = lw_choose_baselines(call, &applied);
    return lw_gather_report(call, NULL, &baselines);
}

lw_status lw_merge_results(const char *const *paths, const lw_options *options, lw_report **report,
                           lw_error **error)
{
    lw_call call;
    if (lw_call_begin(&call, options) && lw_read_saved_results(&call, paths, false))
        merge(&call);
    return lw_call_end(&call, report, error);
}
