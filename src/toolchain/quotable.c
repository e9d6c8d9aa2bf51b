// Decides whether a report may show a file's text.

#include "toolchain/quotable.h"

#include "os/file.h"

const char *lw_project_root(lw_arena *arena, const char *folder)
{
    for (const char *at = folder, *below = NULL; !lw_equal(at, below);
         below = at, at = lw_path_folder(arena, at))
        if (lw_file_info_of(lw_path_join(arena, at, ".git")).kind != LW_MISSING)
            return at;
    return folder;
}

void lw_quotable_add(lw_quotable *quotable, const char *path)
{
    const char *real = lw_file_real_path(quotable->paths.arena, path);
    if (real)
        lw_map_intern_string(&quotable->paths, real, 0);
}

bool lw_may_quote(const lw_quotable *quotable, lw_arena *scratch, const char *path)
{
    // Git's own folder is not part of the project, and on a CI runner it holds the access token.
    for (const char *at = lw_file_real_path(scratch, path), *below = NULL;
         !lw_equal(at, below) && !lw_equal_any_case(lw_path_name(at), ".git");
         below = at, at = lw_path_folder(scratch, at))
        if (lw_map_get_string(&quotable->paths, at) != LW_NONE)
            return true;
    return false;
}
