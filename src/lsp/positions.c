// lanewise counts columns in characters, and the protocol in UTF-16 units.

#include "lsp/server.h"

#include <string.h>

static const char MARK[] = "\xef\xbb\xbf"; // of byte order, which an editor may leave in the text

static const char *next_line(const char *at)
{
    at += strcspn(at, "\r\n");
    return !*at ? NULL : at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

lw_bytes lsp_line(const lsp_file *file, uint32_t line)
{
    const char *at = file->text;
    for (; at && line > 1; line--)
        at = next_line(at);
    return at ? (lw_bytes){at, strcspn(at, "\r\n")} : (lw_bytes){"", 0};
}

uint32_t lsp_line_count(const lsp_file *file)
{
    uint32_t count = 0;
    for (const char *at = file->text; at; at = next_line(at))
        count++;
    return count;
}

// Steps over one character, and returns its units.
static uint32_t advance(lw_bytes line, size_t *at)
{
    uint32_t c = 0;
    size_t size = lw_utf8_decode(line.data + *at, line.size - *at, &c);
    *at += LW_MAX(size, 1);
    return size == 4 ? 2 : 1;
}

uint32_t lsp_units(lw_bytes line, uint32_t characters)
{
    uint32_t units = 0;
    for (size_t at = 0; characters-- && at < line.size;)
        units += advance(line, &at);
    return units;
}

size_t lsp_offset(lw_bytes line, json_int_t units)
{
    size_t at = 0;
    while (units > 0 && at < line.size)
        units -= advance(line, &at);
    return at;
}

json_t *lsp_position(uint32_t line, uint32_t units)
{
    return json_pack("{sI sI}", "line", (json_int_t)LW_MAX(line, 1) - 1, "character",
                     (json_int_t)units);
}

json_t *lsp_column(const lsp_file *file, uint32_t line, uint32_t column)
{
    lw_bytes text = lsp_line(file, line);
    return lsp_position(
        line, lsp_units(text, column - 1 + (line == 1 && lw_starts_with(text.data, MARK))));
}

// A file that is not open has only the line that the place quotes. With no column, the line is
// meant.
json_t *lsp_range(const lsp_file *file, const lw_place *place)
{
    const char *excerpt = place->excerpt ? place->excerpt : "";
    // What a long line has before its excerpt is taken to be one unit for each character.
    uint32_t unseen = file->text ? 0 : place->excerpt_skipped;
    lw_bytes first =
        file->text ? lsp_line(file, place->line) : (lw_bytes){excerpt, strlen(excerpt)};
    bool spans = place->column && place->end_line > place->line && file->text;
    uint32_t skipped = place->line <= 1 && lw_starts_with(first.data, MARK),
             start =
                 place->column ? place->column - 1 + skipped : (uint32_t)strspn(first.data, " \t"),
             end = spans ? place->end_column - 1
                   : !place->column || place->end_line > place->line
                       ? UINT32_MAX
                       : LW_MAX(place->end_column, place->column + 1) - 1 + skipped;
    start -= LW_MIN(unseen, start);
    end -= LW_MIN(unseen, end);
    return json_pack(
        "{so so}", "start", lsp_position(place->line, unseen + lsp_units(first, start)), "end",
        lsp_position(spans ? place->end_line : place->line,
                     unseen + lsp_units(spans ? lsp_line(file, place->end_line) : first, end)));
}
