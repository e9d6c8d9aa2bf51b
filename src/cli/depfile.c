// Writes the rule for make or Ninja that `--depfile` asks for.

#include "cli/cli.h"

#include "result/result.h"

#include <string.h>

// As make and Ninja read it.
static void put_make_path(lw_text *out, const char *path)
{
    for (; *path; path++)
        lw_text_printf(out, *path == '$' ? "$%c" : strchr(" #", *path) ? "\\%c" : "%c", *path);
}

// Each name has an empty rule too, or make would stop once it is deleted. A step that failed may
// lack a file that it could not name, so it depends on one that never exists and always runs again.
bool cli_write_depfile(lw_arena *arena, const cli_request *request, const lw_report *report)
{
    lw_text rule = {.arena = arena}, empty = rule;
    lw_strings names = {0};
    lw_strings_append(arena, &names, &report->dependencies);
    if (report->failures.count)
        LW_PUSH(arena, names, lw_format(arena, "%s.failed", request->output));
    put_make_path(&rule, request->output);
    lw_text_char(&rule, ':');
    for (uint32_t i = 0; i < names.count; i++) {
        // Each of these would let a file's name add a rule or a command, and make has no way to
        // quote them all.
        if (i < report->dependencies.count &&
            strpbrk(names.items[i] + LW_MIN(strlen(names.items[i]), 2), "\n\r\t;|=:\\"))
            return !cli_error("--depfile: make cannot be given the name `%s`", names.items[i]);
        lw_text_put(&rule, " \\\n  ");
        put_make_path(&rule, names.items[i]);
        put_make_path(&empty, names.items[i]);
        lw_text_put(&empty, ":\n");
    }
    lw_text_printf(&rule, "\n%s", lw_text_string(&empty));
    return cli_write_output(arena, request->depfile, lw_text_string(&rule));
}
