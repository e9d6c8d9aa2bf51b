// Escapes users' text for Markdown.

#include "report/markdown.h"

#include "report/terminal.h"

#include <string.h>

const char *lw_markdown_code(lw_arena *arena, const char *text)
{
    size_t longest = 0;
    for (const char *at = text; *at; at++)
        longest = LW_MAX(longest, strspn(at, "`"));
    lw_text fence = {.arena = arena};
    lw_text_repeat(&fence, '`', longest + 1);
    const char *space = longest || !*text ? " " : "";
    return lw_format(arena, "%s%s%s%s%s", fence.data, space, lw_printable(arena, text), space,
                     fence.data);
}

const char *lw_markdown_prose(lw_arena *arena, const char *text)
{
    lw_text out = {.arena = arena};
    for (const char *at = lw_printable(arena, text); *at; at++) {
        const char *end = *at == '`' ? strchr(at + 1, '`') : NULL;
        if (end > at + 1 && end[1] != '`') {
            lw_text_add(&out, at, (size_t)(end + 1 - at));
            at = end;
        } else {
            lw_text_printf(&out, strchr("\\`*_[]<>&#|~!@$", *at) ? "\\%c" : "%c", *at);
        }
    }
    return lw_text_string(&out);
}
