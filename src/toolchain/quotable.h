// The files whose text a report may show. An `#include`, a `#line` or a module's debug information
// can name any file on the machine, and reports are often published, so only the user decides this.
#ifndef LW_TOOLCHAIN_QUOTABLE_H
#define LW_TOOLCHAIN_QUOTABLE_H

#include "base/map.h"

/// An empty set is `{.paths.arena = arena}`. Once it is filled, several threads may query it.
typedef struct lw_quotable {
    lw_map paths; // real paths of files, and of folders with all that is in them
} lw_quotable;

/// The git checkout that holds a real folder, or else that folder.
const char *lw_project_root(lw_arena *arena, const char *folder);

void lw_quotable_add(lw_quotable *quotable, const char *path);
/// Links are followed, so one that leads out of an added folder is not quotable.
bool lw_may_quote(const lw_quotable *quotable, lw_arena *scratch, const char *path);

/// What a message says in place of a file's text.
#define LW_NOT_QUOTED                                                                              \
    "the file is outside the project, so its text is not shown; -I FOLDER shows it"

#endif
