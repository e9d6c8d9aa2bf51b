#include "base/path.h"

#include <string.h>

const char *lw_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *lw_path_folder(lw_arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? lw_strndup(arena, path, (size_t)LW_MAX(slash - path, 1)) : ".";
}

const char *lw_path_suffix(const char *path)
{
    const char *dot = strrchr(lw_path_name(path), '.');
    return dot ? dot : "";
}

const char *lw_path_join(lw_arena *arena, const char *folder, const char *path)
{
    if (*path == '/' || !*folder || lw_equal(folder, "."))
        return lw_strdup(arena, path);
    return lw_format(arena, "%s%s%s", folder, lw_ends_with_folded(folder, "/") ? "" : "/", path);
}

static lw_strings split(lw_arena *arena, const char *path)
{
    lw_strings parts = {0};
    for (; *path; path += strspn(path, "/")) {
        size_t size = strcspn(path, "/");
        if (size && !(size == 1 && *path == '.'))
            LW_PUSH(arena, parts, lw_strndup(arena, path, size));
        path += size;
    }
    return parts;
}

const char *lw_path_tidy(lw_arena *arena, const char *path)
{
    lw_strings parts = split(arena, path);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < parts.count; i++) {
        if (kept && lw_equal(parts.items[i], "..") && !lw_equal(parts.items[kept - 1], ".."))
            kept--;
        else
            parts.items[kept++] = parts.items[i];
    }
    lw_text text = {.arena = arena};
    for (uint32_t i = 0; i < kept; i++)
        lw_text_printf(&text, "%s%s", i || *path == '/' ? "/" : "", parts.items[i]);
    return kept ? lw_text_string(&text) : *path == '/' ? "/" : ".";
}

const char *lw_path_within(const char *folder, const char *path)
{
    size_t size = lw_equal(folder, "/") ? 0 : strlen(folder);
    return strncmp(path, folder, size) == 0 && path[size] == '/' ? path + size + 1 : NULL;
}

static bool name_matches(const char *pattern, const char *name)
{
    const char *star = NULL, *resume = NULL;
    while (*name) {
        if (*pattern == '*') {
            star = ++pattern;
            resume = name;
        } else if (*pattern == '?' ||
                   (*pattern && lw_starts_with_folded(name, (char[]){*pattern, 0}))) {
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
