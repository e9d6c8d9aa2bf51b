// A search widens from the includer's folder towards the root, and stops at the first folder that
// has a match beneath it. So a large repository is listed whole only for a name that is nowhere.

#include "toolchain/tree.h"

#include "os/file.h"
#include "os/system.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NAMES = 500000 // files and folders that one run lists
};

struct lw_source_tree {
    const lw_quotable *named;
    lw_lock *lock; // for all that follows
    lw_arena arena;
    uint32_t names_seen;
    lw_map listed;   // the folders that have been listed to any depth
    lw_map name_ids; // from a file's name in lower case to its index in `paths`
    LW_VEC(lw_strings) paths;
    lw_map input_ids; // from an input's path to its index in `used_folders`
    LW_VEC(lw_strings) used_folders;
};

lw_source_tree *lw_tree_new(const lw_quotable *named)
{
    lw_source_tree *tree = lw_must(calloc(1, sizeof *tree));
    tree->named = named;
    tree->lock = lw_lock_new();
    tree->listed.arena = tree->input_ids.arena = tree->name_ids.arena = &tree->arena;
    return tree;
}

void lw_tree_free(lw_source_tree *tree)
{
    lw_lock_free(tree->lock);
    lw_arena_free(&tree->arena);
    free(tree);
}

static lw_file_kind kind_in(lw_arena *arena, const char *folder, const char *name)
{
    return lw_file_info_of(lw_path_join(arena, folder, name)).kind;
}

// A download, or a checkout by another system than git, is known by what lies at its top.
static bool looks_like_top(lw_arena *arena, const char *folder)
{
    static const char *const names[] = {".hg",     ".svn",       ".gitmodules", ".p4config",
                                        "LICENSE", "LICENSE.md", "LICENSE.txt"};
    for (size_t i = 0; i < LW_COUNT(names); i++)
        if (kind_in(arena, folder, names[i]) != LW_MISSING)
            return true;
    return false;
}

// A home folder and the root of a disk hold everything, so neither is a project.
const char *lw_tree_root(const lw_source_tree *tree, lw_arena *arena, const char *path)
{
    const char *home = lw_environment(arena, *LW_PROGRAM_SUFFIX ? "USERPROFILE" : "HOME"),
               *at = lw_file_real_path(arena, lw_path_folder(arena, path)), *root = NULL;
    bool has_top = false;
    home = home ? lw_file_real_path(arena, home) : NULL;
    for (; at && !lw_equal(at, home) && !lw_equal(at, lw_path_folder(arena, at));
         at = lw_path_folder(arena, at)) {
        // In a submodule `.git` is a file, and the headers may be those of the checkout around it.
        lw_file_kind git = kind_in(arena, at, ".git");
        if (git == LW_FOLDER)
            return at;
        bool is_top = git == LW_REGULAR || (!has_top && looks_like_top(arena, at));
        has_top |= is_top;
        if (!root || is_top || lw_map_get_string(&tree->named->paths, at) != LW_NONE ||
            kind_in(arena, at, "lanewise.json") == LW_REGULAR)
            root = at;
    }
    return root;
}

static void add_file(lw_source_tree *tree, lw_arena *scratch, const char *path)
{
    uint32_t id = lw_map_intern_string(&tree->name_ids, lw_lower_case(scratch, lw_path_name(path)),
                                       tree->paths.count);
    if (id >= tree->paths.count)
        LW_PUSH(&tree->arena, tree->paths, (lw_strings){0});
    LW_PUSH(&tree->arena, tree->paths.items[id], lw_strdup(&tree->arena, path));
}

// Returns whether all of the folder is now in the index. The caller holds the lock.
static bool list_folder(lw_source_tree *tree, const char *folder)
{
    if (lw_map_get_string(&tree->listed, folder) != LW_NONE)
        return true;
    lw_arena scratch = {0};
    lw_strings names = {0};
    if (tree->names_seen <= MOST_NAMES)
        lw_folder_list(&scratch, folder, &names, NULL);
    tree->names_seen += names.count;
    for (uint32_t i = 0; i < names.count && tree->names_seen <= MOST_NAMES; i++) {
        const char *path = lw_path_join(&scratch, folder, names.items[i]);
        lw_file_kind kind = *names.items[i] == '.' ? LW_MISSING : lw_file_info_of(path).kind;
        if (kind == LW_REGULAR)
            add_file(tree, &scratch, path);
        else if (kind == LW_FOLDER && !lw_file_is_link(path))
            list_folder(tree, path);
    }
    lw_arena_free(&scratch);
    if (tree->names_seen <= MOST_NAMES)
        lw_map_intern_string(&tree->listed, folder, 0);
    return tree->names_seen <= MOST_NAMES;
}

static void add_within(lw_arena *arena, const char *folder, const lw_strings *paths, lw_strings *to)
{
    for (uint32_t i = 0; i < paths->count; i++)
        if (lw_path_within(folder, paths->items[i]))
            LW_PUSH(arena, *to, paths->items[i]);
}

lw_strings lw_tree_files(lw_source_tree *tree, lw_arena *arena, const char *root)
{
    lw_strings files = {0};
    lw_lock_acquire(tree->lock);
    list_folder(tree, root);
    for (uint32_t id = 0; id < tree->paths.count; id++)
        add_within(arena, root, &tree->paths.items[id], &files);
    lw_lock_release(tree->lock);
    lw_strings_sort(&files);
    return files;
}

// The files under a folder whose paths end with `tail`, which starts with a slash.
static lw_strings find_under(lw_source_tree *tree, lw_arena *arena, const char *folder,
                             const char *tail)
{
    lw_strings named = {0}, found = {0};
    lw_lock_acquire(tree->lock);
    uint32_t id = list_folder(tree, folder)
                      ? lw_map_get_string(&tree->name_ids, lw_lower_case(arena, lw_path_name(tail)))
                      : LW_NONE;
    if (id != LW_NONE)
        add_within(arena, folder, &tree->paths.items[id], &named);
    lw_lock_release(tree->lock);
    for (uint32_t i = 0; i < named.count; i++)
        if (lw_ends_with_any_case(named.items[i], tail))
            LW_PUSH(arena, found, named.items[i]);
    lw_strings_sort(&found);
    return found;
}

// Higher is nearer. First counts how many whole words the two paths start with, since `scan-hip` is
// nearer to `scan-cuda` than to `sort-cuda`; then the depth; then the letter case of the name.
static int64_t nearness(const char *from, const char *path, const char *tail)
{
    int64_t words = 0, depth = 0;
    for (size_t i = 0; from[i] && from[i] == path[i]; i++)
        words += strchr("/-_", from[i]) != NULL;
    for (const char *at = path; *at; at++)
        depth += *at == '/';
    return (words << 32) - 2 * depth + lw_equal(path + strlen(path) - strlen(tail), tail);
}

static bool have_same_content(const char *a, const char *b)
{
    lw_arena scratch = {0};
    lw_problem ignored = {.arena = &scratch};
    lw_bytes x, y;
    bool same = lw_file_info_of(a).size == lw_file_info_of(b).size &&
                lw_file_read(&scratch, a, &x, &ignored) &&
                lw_file_read(&scratch, b, &y, &ignored) && x.size == y.size &&
                memcmp(x.data, y.data, x.size) == 0;
    lw_arena_free(&scratch);
    return same;
}

static lw_headers keep_nearest(lw_arena *arena, const lw_strings *paths, const char *from,
                               const char *tail)
{
    lw_headers nearest = {0};
    int64_t best = INT64_MIN;
    for (uint32_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        int64_t score = nearness(from, path, tail);
        if (score > best)
            nearest.count = 0;
        best = LW_MAX(best, score);
        if (score == best)
            LW_PUSH(arena, nearest,
                    (lw_header){path, lw_strndup(arena, path, strlen(path) - strlen(tail))});
    }
    uint32_t same = 1;
    while (same < nearest.count &&
           have_same_content(nearest.items[0].path, nearest.items[same].path))
        same++;
    if (same == nearest.count)
        nearest.count = 1;
    return nearest;
}

static lw_headers seek_tail(lw_source_tree *tree, lw_arena *arena, const char *root,
                            const char *includer, const char *tail)
{
    for (const char *at = lw_path_folder(arena, includer);; at = lw_path_folder(arena, at)) {
        lw_strings under = find_under(tree, arena, at, tail), others = {0};
        for (uint32_t i = 0; i < under.count; i++)
            if (!lw_equal(under.items[i], includer)) // `math.h` may include <math.h>
                LW_PUSH(arena, others, under.items[i]);
        if (others.count || !lw_path_within(root, at))
            return keep_nearest(arena, &others, includer, tail);
    }
}

// The real path of a file, except that the file itself may be a link.
static const char *place_of(lw_arena *arena, const char *path)
{
    const char *folder = lw_file_real_path(arena, lw_path_folder(arena, path));
    return folder ? lw_path_join(arena, folder, lw_path_name(path)) : path;
}

lw_headers lw_tree_seek(lw_source_tree *tree, lw_arena *arena, const char *input,
                        const char *includer, const char *name)
{
    const char *root = lw_tree_root(tree, arena, input), *scheme = strstr(name, "://");
    if (!root)
        return (lw_headers){0};
    includer = place_of(arena, includer);
    if (!lw_path_within(root, includer))
        includer = place_of(arena, input);
    name =
        lw_path_tidy(arena, lw_replace(arena, scheme ? scheme + strlen("://") : name, "\\", "/"));
    bool is_virtual = *name == '/';
    while (lw_starts_with(name, "../"))
        name += strlen("../");
    const char *tail = is_virtual ? name : lw_format(arena, "/%s", name);
    lw_headers found = seek_tail(tree, arena, root, includer, tail);
    // In an engine's path such as /Plugin/Blur.h, the first part names a mount point.
    if (!found.count && is_virtual && strchr(tail + 1, '/'))
        return seek_tail(tree, arena, root, includer, strchr(tail + 1, '/'));
    // To Slang, `import a_b;` may mean a-b.slang.
    if (!found.count && lw_ends_with_any_case(tail, ".slang"))
        return seek_tail(tree, arena, root, includer, lw_replace(arena, tail, "_", "-"));
    return found;
}

// The caller holds the lock.
static lw_strings *folders_of(lw_source_tree *tree, const char *input)
{
    uint32_t id = lw_map_intern_string(&tree->input_ids, input, tree->used_folders.count);
    if (id == tree->used_folders.count)
        LW_PUSH(&tree->arena, tree->used_folders, (lw_strings){0});
    return &tree->used_folders.items[id];
}

void lw_tree_note_use(lw_source_tree *tree, const char *input, const char *folder)
{
    lw_lock_acquire(tree->lock);
    lw_strings *folders = folders_of(tree, input);
    if (!lw_strings_contain(folders, folder))
        LW_PUSH(&tree->arena, *folders, lw_strdup(&tree->arena, folder));
    lw_lock_release(tree->lock);
}

void lw_tree_forget_uses(lw_source_tree *tree, const char *input)
{
    lw_lock_acquire(tree->lock);
    folders_of(tree, input)->count = 0;
    lw_lock_release(tree->lock);
}

lw_strings lw_tree_used_folders(lw_source_tree *tree, lw_arena *arena)
{
    lw_strings folders = {0};
    lw_map seen = {.arena = arena};
    lw_lock_acquire(tree->lock);
    for (uint32_t i = 0; i < tree->used_folders.count; i++) {
        const lw_strings *used = &tree->used_folders.items[i];
        for (uint32_t k = 0; k < used->count; k++)
            if (lw_map_intern_string(&seen, used->items[k], folders.count) == folders.count)
                LW_PUSH(arena, folders, used->items[k]);
    }
    lw_lock_release(tree->lock);
    lw_strings_sort(&folders);
    return folders;
}

const char *lw_path_like(lw_arena *arena, const char *input, const char *real_path)
{
    const char *here = lw_path_is_absolute(input) ? NULL : lw_file_real_path(arena, ".");
    if (!here)
        return real_path;
    return lw_equal(here, real_path) ? "." : lw_path_relative(arena, here, real_path);
}
