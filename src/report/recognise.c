// Tells a file that lanewise wrote from any other, by how it starts or ends. A new output may
// replace such a file. These openings and summary lines are the same in every release.

#include "report/report.h"

#include "base/path.h"

#include <string.h>

static const char *without_colours(lw_arena *arena, const char *text)
{
    lw_text plain = {.arena = arena};
    while (*text) {
        size_t size = strcspn(text, "\033");
        lw_text_add(&plain, text, size);
        text += size + strcspn(text + size, "m");
        text += *text != 0;
    }
    return lw_text_string(&plain);
}

static const char *last_line(const char *text)
{
    size_t at = strlen(text);
    while (at && strchr("\r\n", text[at - 1]))
        at--;
    while (at && text[at - 1] != '\n')
        at--;
    return text + at;
}

// Such as "3 entry points in 2 files analysed".
static bool is_summary(const char *line)
{
    size_t digits = strspn(line, "0123456789,");
    return (digits && lw_starts_with(line + digits, " entry point")) ||
           lw_starts_with(line, "Nothing was analysed");
}

static bool starts_as_json_report(lw_arena *arena, const char *start)
{
    const char *packed =
        lw_without_spaces(arena, lw_replace(arena, lw_replace(arena, start, "\n", " "), "\r", " "));
    return lw_starts_with(packed, "{\"schema\":1,\"analysed\":") ||
           lw_starts_with(packed, "{\"schema\":1,\"compared\":") ||
           lw_starts_with(packed, "{\"$schema\":\"https://docs.oasis-open.org/sarif/");
}

static bool starts_as_text_report(const char *start)
{
    static const char *const openings[] = {"### lanewise: ", "==== lanewise: ", "kernel `",
                                           "shader `", LW_PATCH_HEADING};
    for (size_t i = 0; i < LW_COUNT(openings); i++)
        if (lw_starts_with(start, openings[i]))
            return true;
    return is_summary(start);
}

// A depfile is one rule, with an absolute path on each further line.
static bool starts_as_depfile(const char *start)
{
    size_t size = strcspn(start, "\n");
    if (size && lw_equal(start + size - 1, ":\n"))
        return true; // the run read only standard input
    return size > 3 && lw_starts_with(start + size - 3, ": \\\n  ") &&
           lw_path_is_absolute(start + size + 3);
}

bool lw_looks_like_report(lw_arena *arena, const char *start, const char *end)
{
    start = without_colours(arena, start + strspn(start, "\r\n"));
    return starts_as_json_report(arena, start) || starts_as_text_report(start) ||
           is_summary(last_line(without_colours(arena, end))) || starts_as_depfile(start) ||
           (lw_starts_with(start, "<!doctype html>") && strstr(start, "<title>lanewise</title>"));
}
