// A compiler lists the headers that it found, but not the places where it looked first. Those are
// worked out here from the text: each name that a file includes or tests for is tried beside that
// file and in every search folder. Conditions and comments are ignored, so more places are tried
// than the compiler tried, which costs at most a needless compile.

#include "toolchain/dependencies.h"

#include "base/map.h"
#include "os/file.h"
#include "os/system.h"

#include <string.h>

// Strings in the order in which they were first added.
typedef struct ordered_set {
    lw_map ids;
    lw_strings items;
} ordered_set;

typedef struct survey {
    lw_arena *arena;
    ordered_set names, folders;
    ordered_set beside;    // paths that a quoted name stands for next to its includer
    ordered_set computing; // the folders of files that include a name which a macro gives
    lw_map angled;         // the names that are written in angle brackets
    lw_fingerprint result;
} survey;

static void insert(ordered_set *set, const char *string)
{
    if (lw_map_intern_string(&set->ids, string, set->items.count) == set->items.count)
        LW_PUSH(set->ids.arena, set->items, string);
}

static bool follows_hash(const char *text, const char *at)
{
    while (at > text && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at > text && at[-1] == '#';
}

static void note_name(survey *s, const char *folder, const char *at)
{
    size_t size = strcspn(at + 1, *at == '<' ? ">\n" : "\"\n");
    if (!size || at[size + 1] != (*at == '<' ? '>' : '"'))
        return;
    const char *name = lw_strndup(s->arena, at + 1, size);
    insert(&s->names, name);
    if (*at == '<')
        lw_map_intern_string(&s->angled, name, 0);
    else
        insert(&s->beside, lw_path_join(s->arena, folder, name));
}

// A macro may stand for the name of a header, as in `#define CONFIG "config.h"`.
static void note_path_macros(survey *s, const char *folder, const char *text)
{
    for (const char *at = text; (at = strstr(at, "define")); at++) {
        if (!follows_hash(text, at))
            continue;
        const char *value = at + strlen("define");
        value += strspn(value, " \t");
        value += strcspn(value, " \t\n");
        value += strspn(value, " \t");
        if (*value == '"' || *value == '<')
            note_name(s, folder, value);
    }
}

static void note_includes(survey *s, const char *folder, const char *text)
{
    for (const char *at = text; (at = strstr(at, "include")); at++) {
        // Libraries wrap __has_include in macros whose names end in the same way.
        bool directive = follows_hash(text, at), test = at > text && at[-1] == '_';
        const char *name = at + strlen("include");
        name += lw_starts_with(name, "_next") ? strlen("_next") : 0;
        name += strspn(name, " \t(");
        if ((directive || test) && (*name == '"' || *name == '<'))
            note_name(s, folder, name);
        else if (directive || (test && memchr(at, '(', (size_t)(name - at))))
            insert(&s->computing, folder);
    }
}

static void read_file(survey *s, const char *path)
{
    lw_arena scratch = {0};
    lw_bytes bytes = {"", 0};
    s->result.complete &= lw_file_read(&scratch, path, &bytes, &(lw_problem){.arena = &scratch});
    s->result.key = lw_key_add(lw_key_add_string(s->result.key, path), bytes);
    s->result.newest = LW_MAX(s->result.newest, lw_file_info_of(path).modified);
    const char *folder = lw_path_folder(s->arena, path);
    note_includes(s, folder, bytes.data);
    note_path_macros(s, folder, bytes.data);
    lw_arena_free(&scratch);
}

// If <a/b.h> was included and /x/a/b.h was read, then /x is one of the compiler's own folders.
// A file that no name accounts for was named by a macro, as any of the tails of its path.
static void infer_search(survey *s, const char *path)
{
    bool explained = false;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        explained |= lw_map_get_string(&s->names.ids, slash + 1) != LW_NONE;
        if (lw_map_get_string(&s->angled, slash + 1) != LW_NONE)
            insert(&s->folders, lw_strndup(s->arena, path, (size_t)(slash - path)));
    }
    for (const char *slash = strchr(path, '/'); slash && !explained; slash = strchr(slash + 1, '/'))
        insert(&s->names, slash + 1);
}

static void look_up(survey *s, const char *path)
{
    lw_file_info info = lw_file_info_of(path);
    if (info.kind != LW_REGULAR)
        return;
    s->result.key = lw_key_add_string(s->result.key, path);
    s->result.newest = LW_MAX(s->result.newest, info.modified);
}

// Most folders have none of the names, and one listing shows that.
static void look_up_all_in(survey *s, const char *folder)
{
    lw_arena scratch = {0};
    lw_strings listed = {0};
    lw_map present = {.arena = &scratch};
    bool can_list = lw_folder_list(&scratch, folder, &listed, NULL) && !*LW_PROGRAM_SUFFIX;
    for (uint32_t i = 0; i < listed.count; i++)
        lw_map_intern_string(&present, listed.items[i], i);
    for (uint32_t i = 0; i < s->names.items.count; i++) {
        const char *name = s->names.items.items[i];
        if (!can_list || *name == '.' || *name == '/' ||
            lw_map_get(&present, name, strcspn(name, "/")) != LW_NONE)
            look_up(s, lw_path_join(&scratch, folder, name));
    }
    lw_arena_free(&scratch);
}

lw_fingerprint lw_fingerprint_of(const lw_dependencies *dependencies)
{
    lw_arena arena = {0};
    ordered_set empty = {.ids.arena = &arena};
    survey s = {&arena, empty, empty, empty, empty, {.arena = &arena}, {.complete = true}};
    for (uint32_t i = 0; i < dependencies->folders.count; i++)
        insert(&s.folders, dependencies->folders.items[i]);
    insert(&s.folders, "/usr/local/include");
    for (uint32_t i = 0; i < dependencies->names.count; i++)
        insert(&s.names, dependencies->names.items[i]);
    for (uint32_t i = 0; i < dependencies->files.count; i++)
        read_file(&s, dependencies->files.items[i]);
    for (uint32_t i = 0; i < dependencies->files.count; i++)
        infer_search(&s, dependencies->files.items[i]);
    for (uint32_t i = 0; i < s.computing.items.count; i++)
        insert(&s.folders, s.computing.items.items[i]);

    for (uint32_t i = 0; i < s.beside.items.count; i++)
        look_up(&s, s.beside.items.items[i]);
    for (uint32_t i = 0; i < s.folders.items.count; i++)
        look_up_all_in(&s, s.folders.items.items[i]);
    lw_arena_free(&arena);
    return s.result;
}
