// Splits, joins, normalises and matches paths, as text.

#include "base/path.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define ON_WINDOWS true
#define SEPARATORS "/\\"
#else
#define ON_WINDOWS false
#define SEPARATORS "/"
#endif

static bool is_separator(char c)
{
    return c && strchr(SEPARATORS, c);
}

// The length of `/`, or on Windows of `C:/` or the `//` before a server; 0 for a relative path.
static size_t root_size(const char *path)
{
    if (ON_WINDOWS && path[0] && path[1] == ':' && is_separator(path[2]))
        return 3;
    return is_separator(path[0]) ? 1U + (ON_WINDOWS && is_separator(path[1])) : 0;
}

bool lw_path_is_absolute(const char *path)
{
    return root_size(path);
}

const char *lw_path_name(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && !is_separator(name[-1]))
        name--;
    return name;
}

const char *lw_path_folder(lw_arena *arena, const char *path)
{
    size_t size = (size_t)(lw_path_name(path) - path);
    return size ? lw_strndup(arena, path, LW_MAX(size - 1, root_size(path))) : ".";
}

const char *lw_path_suffix(const char *path)
{
    const char *dot = strrchr(lw_path_name(path), '.');
    return dot ? dot : "";
}

const char *lw_path_join(lw_arena *arena, const char *folder, const char *path)
{
    if (root_size(path) || !*folder || lw_equal(folder, "."))
        return lw_strdup(arena, path);
    return lw_format(arena, "%s%s%s", folder, *lw_path_name(folder) ? "/" : "", path);
}

static lw_strings split(lw_arena *arena, const char *path)
{
    lw_strings parts = {0};
    for (; *path; path += strspn(path, SEPARATORS)) {
        size_t size = strcspn(path, SEPARATORS);
        if (size && !(size == 1 && *path == '.'))
            LW_PUSH(arena, parts, lw_strndup(arena, path, size));
        path += size;
    }
    return parts;
}

const char *lw_path_tidy(lw_arena *arena, const char *path)
{
    size_t root = root_size(path);
    lw_strings parts = split(arena, path + root);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < parts.count; i++) {
        if (kept && lw_equal(parts.items[i], "..") && !lw_equal(parts.items[kept - 1], ".."))
            kept--;
        else
            parts.items[kept++] = parts.items[i];
    }
    lw_text text = {.arena = arena};
    for (size_t i = 0; i < root; i++)
        lw_text_char(&text, (char)(is_separator(path[i]) ? '/' : path[i]));
    for (uint32_t i = 0; i < kept; i++)
        lw_text_printf(&text, "%s%s", i ? "/" : "", parts.items[i]);
    return text.size ? lw_text_string(&text) : ".";
}

const char *lw_path_within(const char *folder, const char *path)
{
    bool ends_in_slash = *folder && !*lw_path_name(folder);
    size_t size = strlen(folder) - ends_in_slash;
    return strncmp(path, folder, size) == 0 && is_separator(path[size]) ? path + size + 1 : NULL;
}

const char *lw_path_relative(lw_arena *arena, const char *folder, const char *path)
{
    lw_text up = {.arena = arena};
    path = lw_path_tidy(arena, path);
    for (; !lw_path_within(folder, path); folder = lw_path_folder(arena, folder)) {
        if (strlen(folder) <= LW_MAX(root_size(folder), 1))
            return path; // on another drive
        lw_text_put(&up, "../");
    }
    return lw_format(arena, "%s%s", lw_text_string(&up), lw_path_within(folder, path));
}

const char *lw_path_uri(lw_arena *arena, const char *path)
{
    // Indexed by the length of the path's root: none, `/`, `//` or `C:/`.
    static const char *const starts[] = {"", "file://", "file:", "file:///"};
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~/";
    size_t root = root_size(path);
    lw_text uri = {.arena = arena};
    lw_text_put(&uri, starts[root]);
    for (size_t i = 0; path[i]; i++)
        lw_text_printf(&uri,
                       is_separator(path[i])                ? "/"
                       : i < root || strchr(plain, path[i]) ? "%c"
                                                            : "%%%02X",
                       (unsigned char)path[i]);
    return lw_text_string(&uri);
}

const char *lw_path_of_uri(lw_arena *arena, const char *uri)
{
    if (!lw_starts_with_any_case(uri, "file:/"))
        return NULL;
    uri += lw_starts_with_any_case(uri, "file://localhost/") ? strlen("file://localhost")
           : lw_starts_with_any_case(uri, "file:///")        ? strlen("file://")
                                                             : strlen("file:");
    lw_text path = {.arena = arena};
    for (; *uri; uri++) {
        bool escaped = *uri == '%' && strspn(uri + 1, "0123456789abcdefABCDEF") >= 2 &&
                       !lw_starts_with(uri, "%00");
        lw_text_char(&path,
                     (char)(escaped ? (char)strtoul((char[]){uri[1], uri[2], 0}, NULL, 16) : *uri));
        uri += escaped ? 2 : 0;
    }
    const char *text = lw_text_string(&path);
    bool slash_before_drive = root_size(text + 1) == 3; // as in /C:/
    return lw_path_tidy(arena, text + slash_before_drive);
}

static bool name_matches(const char *pattern, const char *name)
{
    const char *star = NULL, *resume = NULL;
    while (*name) {
        if (*pattern == '*') {
            star = ++pattern;
            resume = name;
        } else if (*pattern == '?' ||
                   (*pattern && lw_starts_with_any_case(name, (char[]){*pattern, 0}))) {
            pattern++;
            name++;
        } else if (star) {
            pattern = star;
            name = ++resume;
        } else {
            return false;
        }
    }
    return !pattern[strspn(pattern, "*")];
}

bool lw_path_matches(lw_arena *arena, const char *pattern, const char *path)
{
    pattern = lw_replace(arena, pattern, "\\", "/");
    const char *slash = strchr(pattern, '/');
    lw_strings wanted = split(arena, pattern), parts = split(arena, path);
    // A pattern with no slash inside it matches at any depth, as if it began with `**`.
    uint32_t star = slash && slash[1] ? LW_NONE : 0, resume = 0;
    for (uint32_t w = 0, p = 0; w < wanted.count;) {
        if (lw_equal(wanted.items[w], "**")) {
            star = ++w;
            resume = p;
        } else if (p < parts.count && name_matches(wanted.items[w], parts.items[p])) {
            w++;
            p++;
        } else if (star != LW_NONE && resume < parts.count) {
            w = star;
            p = ++resume;
        } else {
            return false;
        }
    }
    return true;
}
