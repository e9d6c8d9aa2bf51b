// The tree of files around a shader or kernel: its repository, or else its project's folder. It is
// searched for what the user did not configure, such as an include that no -I folder has.
#ifndef LW_TOOLCHAIN_TREE_H
#define LW_TOOLCHAIN_TREE_H

#include "base/text.h"
#include "toolchain/quotable.h"

/// A folder is listed when a search first reaches it, and only once. Threads may share a tree.
typedef struct lw_source_tree lw_source_tree;

/// `named` holds the folders that the user named or works in. It must outlive the tree.
lw_source_tree *lw_tree_new(const lw_quotable *named);
void lw_tree_free(lw_source_tree *tree);

/// The real path of the top folder of a file's tree, or NULL if it has none.
const char *lw_tree_root(const lw_source_tree *tree, lw_arena *arena, const char *path);
/// The real paths of the files under a root, sorted. Hidden names and links to folders are left
/// out, and so is whatever lies beyond the limit on a tree's size.
lw_strings lw_tree_files(lw_source_tree *tree, lw_arena *arena, const char *root);

/// A file that an include may mean.
typedef struct lw_header {
    const char *path;   // its real folder, and its name
    const char *folder; // the part of that path which the include does not spell
} lw_header;

typedef LW_VEC(lw_header) lw_headers;

/// The files in the tree of `input` whose paths end with `name`, and that are nearest to
/// `includer`. There are several only if they are equally near and differ in content.
lw_headers lw_tree_seek(lw_source_tree *tree, lw_arena *arena, const char *input,
                        const char *includer, const char *name);

/// Records that an input was given a header from this folder, which the user did not name.
void lw_tree_note_use(lw_source_tree *tree, const char *input, const char *folder);
/// Drops the records of an input whose compile no longer counts.
void lw_tree_forget_uses(lw_source_tree *tree, const char *input);
/// The recorded folders, sorted.
lw_strings lw_tree_used_folders(lw_source_tree *tree, lw_arena *arena);

/// A real path as the user would write it: relative if `input` is.
const char *lw_path_like(lw_arena *arena, const char *input, const char *real_path);

#endif
