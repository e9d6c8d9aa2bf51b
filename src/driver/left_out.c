// Names the GPU source that a run does not analyse, so that "no findings" never seems to cover it.

#include "driver/plan.h"

enum {
    MOST_NAMED = 20 // files in a hidden folder, past which only the folder is named
};

static const char HIDDEN[] = "a walk passes over names that start with a dot; name it to check it";

static void note(lw_run *run, const char *path, const char *why)
{
    if (why && !lw_plan_excludes(run, path))
        LW_PUSH(&run->arena, run->left_out, (lw_remark){path, why});
}

void lw_note_unplanned(lw_run *run, const char *path)
{
    const char *why = lw_unread_language(path);
    note(run, path, why ? why : lw_unread_contents(path));
}

// Such a folder may be a whole Python environment, so its files are judged by their names alone.
static void find_hidden(lw_run *run, lw_map *seen, const char *path, lw_strings *found)
{
    lw_arena *arena = seen->arena;
    if (lw_file_info_of(path).kind != LW_FOLDER) {
        if (lw_language_of(path) != LW_NOT_A_SHADER || lw_unread_language(path))
            LW_PUSH(arena, *found, path);
        return;
    }
    const char *real = lw_file_real_path(arena, path);
    uint32_t fresh = seen->count;
    if (!real || lw_is_one_of(lw_path_name(path), ".git .hg .svn") ||
        lw_map_get_string(&run->visited_folders, real) != LW_NONE ||
        lw_map_intern_string(seen, real, fresh) != fresh || lw_run_is_cancelled(run))
        return;
    lw_strings names = {0};
    lw_folder_list(arena, path, &names, NULL);
    for (uint32_t i = 0; i < names.count && found->count <= MOST_NAMED; i++)
        find_hidden(run, seen, lw_path_join(arena, path, names.items[i]), found);
}

void lw_note_hidden(lw_run *run, const char *path)
{
    lw_arena scratch = {0};
    lw_strings found = {0};
    if (!lw_plan_excludes(run, path))
        find_hidden(run, &(lw_map){.arena = &scratch}, path, &found);
    if (found.count > MOST_NAMED)
        note(run, path,
             lw_format(&run->arena, "it holds more than %d files of GPU code, but %s", MOST_NAMED,
                       HIDDEN));
    for (uint32_t i = 0; found.count <= MOST_NAMED && i < found.count; i++)
        note(run, lw_strdup(&run->arena, found.items[i]), HIDDEN);
    lw_arena_free(&scratch);
}

// The real paths of the files that were compiled, on their own or as part of another.
static lw_map list_compiled(lw_arena *arena, const lw_run *run)
{
    lw_map compiled = {.arena = arena};
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        const lw_job *job = &run->jobs.items[j];
        lw_map_intern_string(&compiled, job->real_path, j);
        for (uint32_t i = 0; !job->no_entry && i < job->identities.count; i++)
            lw_map_intern_string(&compiled, job->identities.items[i], j);
    }
    for (uint32_t i = 0; i < run->read.count; i++) {
        const char *real = lw_file_real_path(arena, run->read.items[i]);
        if (real)
            lw_map_intern_string(&compiled, real, i);
    }
    return compiled;
}

void lw_list_left_out(lw_run *run)
{
    lw_arena scratch = {0};
    lw_map listed = {.arena = &scratch},
           compiled = run->left_out.count ? list_compiled(&scratch, run) : listed;
    for (uint32_t j = 0; j < run->jobs.count; j++) {
        const lw_job *job = &run->jobs.items[j];
        for (uint32_t i = 0; i < job->skipped.count; i++) {
            uint32_t fresh = listed.count;
            if (lw_map_intern_string(
                    &listed, lw_format(&scratch, "%s\n%s", job->real_path, job->skipped.items[i]),
                    fresh) == fresh)
                lw_plan_skip(run, job->recipe.path, job->skipped.items[i]);
        }
    }
    for (uint32_t i = 0; i < run->left_out.count; i++) {
        const lw_remark *file = &run->left_out.items[i];
        const char *real = lw_file_real_path(&scratch, file->file);
        uint32_t fresh = listed.count;
        real = real ? real : file->file;
        if ((lw_map_get_string(&compiled, real) == LW_NONE) &&
            lw_map_intern_string(&listed, real, fresh) == fresh)
            lw_plan_skip(run, file->file, file->message);
    }
    lw_arena_free(&scratch);
}
