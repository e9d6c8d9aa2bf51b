// Paths as text, with `/` between their parts, and on Windows `\` too. Nothing here looks at the
// disk.
#ifndef LW_BASE_PATH_H
#define LW_BASE_PATH_H

#include "base/text.h"

/// The path that stands for what was piped in.
#define LW_STANDARD_INPUT "<stdin>"

bool lw_path_is_absolute(const char *path);
const char *lw_path_name(const char *path);
/// The folder that holds the path, which is "." for a bare name.
const char *lw_path_folder(lw_arena *arena, const char *path);
/// The extension with its dot, or "".
const char *lw_path_suffix(const char *path);
/// Returns `path` unchanged if it is absolute.
const char *lw_path_join(lw_arena *arena, const char *folder, const char *path);
/// Normalises a path, by removing `.`, doubled slashes and `name/..`.
const char *lw_path_tidy(lw_arena *arena, const char *path);
/// What follows `folder` in `path`, or NULL if it is not inside.
const char *lw_path_within(const char *folder, const char *path);
/// The relative path from `folder` to `path`, which are both absolute.
const char *lw_path_relative(lw_arena *arena, const char *folder, const char *path);
/// A `file:` URI, or a relative reference if the path is relative.
const char *lw_path_uri(lw_arena *arena, const char *path);
/// NULL unless it is a `file:` URI.
const char *lw_path_of_uri(lw_arena *arena, const char *uri);
/// Matches a glob as .gitignore does, with `*`, `?` and `**`. A pattern with no slash matches at
/// any depth, and a pattern that matches a folder matches everything in it. Case is ignored.
bool lw_path_matches(lw_arena *arena, const char *pattern, const char *path);

#endif
