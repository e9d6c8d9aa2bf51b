// Names the GPU source that a run does not analyse, so that "no findings" never seems to cover it.

#include "project/planner.h"

enum {
    MOST_NAMED = 20 // files in a hidden folder, past which only the folder is named
};

static const char HIDDEN[] = "a walk passes over names that start with a dot; name it to check it";

static void note(lw_plan *plan, const char *path, const char *why)
{
    if (why && !lw_plan_excludes(plan, path))
        LW_PUSH(plan->arena, plan->left_out, (lw_remark){path, why});
}

void lw_note_unplanned(lw_plan *plan, const char *path)
{
    const char *why = lw_unread_language(path);
    note(plan, path, why ? why : lw_unread_contents(path));
}

// Such a folder may be a whole Python environment, so its files are judged by their names alone.
static void find_hidden(lw_plan *plan, lw_map *seen, const char *path, lw_strings *found)
{
    lw_arena *arena = seen->arena;
    if (lw_file_info_of(path).kind != LW_FOLDER) {
        if (lw_language_of(path) || lw_unread_language(path))
            LW_PUSH(arena, *found, path);
        return;
    }
    const char *real = lw_file_real_path(arena, path);
    uint32_t fresh = seen->count;
    if (!real || lw_is_one_of(lw_path_name(path), ".git .hg .svn") ||
        lw_map_get_string(&plan->visited_folders, real) != LW_NONE ||
        lw_map_intern_string(seen, real, fresh) != fresh || lw_plan_is_abandoned(plan))
        return;
    lw_strings names = {0};
    lw_folder_list(arena, path, &names, NULL);
    for (uint32_t i = 0; i < names.count && found->count <= MOST_NAMED; i++)
        find_hidden(plan, seen, lw_path_join(arena, path, names.items[i]), found);
}

void lw_note_hidden(lw_plan *plan, const char *path)
{
    lw_arena scratch = {0};
    lw_strings found = {0};
    if (!lw_plan_excludes(plan, path))
        find_hidden(plan, &(lw_map){.arena = &scratch}, path, &found);
    if (found.count > MOST_NAMED)
        note(plan, path,
             lw_format(plan->arena, "it holds more than %d files of GPU code, but %s", MOST_NAMED,
                       HIDDEN));
    for (uint32_t i = 0; found.count <= MOST_NAMED && i < found.count; i++)
        note(plan, lw_strdup(plan->arena, found.items[i]), HIDDEN);
    lw_arena_free(&scratch);
}
