// The edits say which lines change, so nothing has to be compared. The format is POSIX's `diff -u`.

#include "fixes/patch.h"

#include "fixes/edits.h"

#include <string.h>

enum {
    CONTEXT = 3 // unchanged lines on each side of a change
};

// GNU patch and git both read a name that is quoted as in C.
static void write_name(lw_text *out, const char *mark, const char *side, const char *name)
{
    bool is_plain = true;
    for (const char *at = name; *at; at++)
        is_plain &= (uint8_t)*at > ' ' && !strchr("\"\\\x7f", *at);
    lw_text_printf(out, "%s %s%s/", mark, is_plain ? "" : "\"", side);
    for (const char *at = name; *at; at++) {
        if ((uint8_t)*at < ' ' || strchr("\"\\\x7f", *at))
            lw_text_printf(out, "\\%03o", (unsigned)*at);
        else
            lw_text_char(out, *at);
    }
    lw_text_put(out, is_plain ? "\n" : "\"\n");
}

static void write_line(lw_text *out, char mark, lw_bytes line)
{
    lw_text_char(out, mark);
    lw_text_add(out, line.data, line.size);
    if (line.data[line.size - 1] != '\n')
        lw_text_put(out, "\n\\ No newline at end of file\n");
}

static bool ends_with(lw_bytes text, lw_bytes end)
{
    return text.size > end.size && text.data[text.size - end.size - 1] == '\n' &&
           !memcmp(text.data + text.size - end.size, end.data, end.size);
}

// Returns how many lines the old one becomes.
static uint32_t write_change(lw_text *out, lw_bytes old, lw_bytes edited)
{
    bool stays = edited.data == old.data || ends_with(edited, old);
    lw_lines added =
        lw_split_lines(out->arena, (lw_bytes){edited.data, edited.size - (stays ? old.size : 0)});
    if (!stays)
        write_line(out, '-', old);
    for (uint32_t i = 0; i < added.count; i++)
        write_line(out, '+', added.items[i]);
    if (stays)
        write_line(out, ' ', old);
    return added.count + stays;
}

void lw_write_file_diff(lw_text *out, const char *name, lw_bytes text, const char *canonical_path,
                        const lw_text_edits *edits)
{
    lw_lines old = lw_split_lines(out->arena, text),
             edited = lw_edit_lines(out->arena, &old, canonical_path, edits);
    write_name(out, "---", "a", name);
    write_name(out, "+++", "b", name);
    uint32_t growth = 0; // lines that the earlier hunks have added
    for (uint32_t change = 0; change < old.count; change++) {
        if (edited.items[change].data == old.items[change].data)
            continue;
        uint32_t first = change - LW_MIN(change, CONTEXT);
        for (uint32_t i = change; i < old.count && i <= change + 2 * CONTEXT; i++)
            change = edited.items[i].data != old.items[i].data ? i : change;
        uint32_t end = LW_MIN(change + CONTEXT + 1, old.count), length = 0;
        lw_text body = {.arena = out->arena};
        for (uint32_t i = first; i < end; i++)
            length += write_change(&body, old.items[i], edited.items[i]);
        lw_text_printf(out, "@@ -%u,%u +%u,%u @@\n", first + 1, end - first, first + 1 + growth,
                       length);
        lw_text_add(out, body.data, body.size);
        growth += length - (end - first);
    }
}
