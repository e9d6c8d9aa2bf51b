// A slip such as `check -o *.vert` must not cost a file. No list of suffixes could name all that is
// precious, so an output replaces only what is known to be an earlier one.

#include "api/outputs.h"

#include "input/languages.h"
#include "os/file.h"
#include "report/report.h"

#include <string.h>

enum {
    SAMPLE_BYTES = 4096 // of each end of a file
};

static bool is_earlier_output(lw_arena *arena, const char *path, uint64_t size, lw_output_kind kind)
{
    lw_bytes start = lw_file_read_part(arena, path, 0, SAMPLE_BYTES);
    if (kind == LW_OUTPUT_ARRAY)
        return lw_starts_with(start.data, "\x93NUMPY");
    lw_bytes end = lw_file_read_part(arena, path, size - LW_MIN(size, SAMPLE_BYTES), SAMPLE_BYTES);
    return lw_looks_like_report(arena, start.data, end.data);
}

bool lw_check_output(lw_arena *arena, const char *option, const char *path, lw_output_kind kind,
                     lw_problem *problem)
{
    lw_file_info info = lw_file_info_of(path);
    if (info.kind != LW_REGULAR || !info.size)
        return true;
    if (lw_language_of(path))
        return LW_FAIL(problem, LW_BAD_USAGE,
                       "%s would replace the source file %s; give it another name to write to",
                       option, path);
    // Only the link is replaced, and the file that it leads to is kept.
    if (lw_file_is_link(path) || is_earlier_output(arena, path, info.size, kind))
        return true;
    return LW_FAIL(problem, LW_BAD_USAGE,
                   "%s would replace %s, which is not %s; give it another name to write to, or "
                   "remove that file",
                   option, path, kind == LW_OUTPUT_ARRAY ? "a NumPy file" : "an earlier report");
}

bool lw_check_output_is_no_input(lw_arena *arena, const char *option, const char *path,
                                 const lw_strings *inputs, lw_problem *problem)
{
    bool exists = lw_file_info_of(path).kind == LW_REGULAR;
    for (uint32_t i = 0; exists && i < inputs->count; i++)
        if (lw_same_file(arena, path, inputs->items[i]))
            return LW_FAIL(problem, LW_BAD_USAGE,
                           "%s would replace %s, which this run reads; give it another name to "
                           "write to",
                           option, path);
    return true;
}

const char *lw_saved_file(const char *setting)
{
    return strchr(setting, '=') ? strchr(setting, '=') + 1 : "";
}

bool lw_check_saves(lw_arena *arena, const char *const *saves, lw_problem *problem)
{
    for (const char *const *save = saves; save && *save; save++) {
        const char *path = lw_saved_file(*save);
        if (!lw_check_output(arena, "--save", path, LW_OUTPUT_ARRAY, problem))
            return false;
        for (const char *const *other = saves; *path && other < save; other++)
            if (!lw_equal(*other, *save) && lw_same_file(arena, path, lw_saved_file(*other)))
                return LW_FAIL(problem, LW_BAD_USAGE,
                               "`--save %s` and `--save %s` would write one file", *other, *save);
    }
    return true;
}
