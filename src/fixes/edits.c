#include "fixes/edits.h"

#include <string.h>

static void add(const lw_editor *e, uint32_t line, uint32_t start, uint32_t end, const char *text)
{
    const lw_source *source = e->file->source;
    lw_text_edit edit = {e->file->path,
                         e->file->canonical_path,
                         line,
                         lw_source_column(source, line, start),
                         lw_source_column(source, line, end),
                         text};
    lw_append_edits(e->arena, e->edits, &(lw_text_edits){&edit, 1, 1});
}

void lw_insert_before(const lw_editor *e, uint32_t token, const char *text)
{
    const lw_token *t = lw_token_at(e->file->source, token);
    add(e, t->line, t->offset, t->offset, text);
}

void lw_insert_after(const lw_editor *e, uint32_t token, const char *text)
{
    const lw_token *t = lw_token_at(e->file->source, token);
    add(e, t->line, t->offset + t->size, t->offset + t->size, text);
}

void lw_replace_tokens(const lw_editor *e, uint32_t first, uint32_t last, const char *text)
{
    const lw_token *start = lw_token_at(e->file->source, first),
                   *end = lw_token_at(e->file->source, last);
    assert(start->line == end->line);
    add(e, start->line, start->offset, end->offset + end->size, text);
}

// A name or a number with any members, subscripts and calls; or a group in parentheses.
static bool is_one_operand(lw_span span)
{
    uint32_t next = lw_token_skip_group(span.source, span.first);
    while (next <= span.last && lw_token_is_one_of(span.source, next, ". ( ["))
        next =
            lw_token_is(span.source, next, ".") ? next + 2 : lw_token_skip_group(span.source, next);
    return next > span.last;
}

void lw_wrap_operand(const lw_editor *e, lw_span span, const char *before, const char *after)
{
    bool is_bare = is_one_operand(span);
    if (*before || !is_bare)
        lw_insert_before(e, span.first, lw_format(e->arena, "%s%s", before, is_bare ? "" : "("));
    if (*after || !is_bare)
        lw_insert_after(e, span.last, lw_format(e->arena, "%s%s", is_bare ? "" : ")", after));
}

const char *lw_written_text(lw_arena *arena, lw_span span)
{
    const lw_token *first = lw_token_at(span.source, span.first),
                   *last = lw_token_at(span.source, span.last);
    return lw_strndup(arena, span.source->text + first->offset,
                      last->offset + last->size - first->offset);
}

const char *lw_operand_text(lw_arena *arena, lw_span span)
{
    const char *text = lw_written_text(arena, span);
    return is_one_operand(span) ? text : lw_format(arena, "(%s)", text);
}

bool lw_is_on_one_line(lw_span span)
{
    return lw_token_at(span.source, span.first)->line == lw_token_at(span.source, span.last)->line;
}

lw_strings lw_edited_files(lw_arena *arena, const lw_text_edits *edits)
{
    lw_strings paths = {0};
    for (uint32_t i = 0; i < edits->count; i++)
        if (!lw_strings_contain(&paths, edits->items[i].canonical_path))
            LW_PUSH(arena, paths, edits->items[i].canonical_path);
    lw_strings_sort(&paths);
    return paths;
}

lw_lines lw_split_lines(lw_arena *arena, lw_bytes text)
{
    lw_lines lines = {0};
    for (const char *at = text.data, *end = text.data + text.size; at < end;) {
        const char *next = memchr(at, '\n', (size_t)(end - at));
        next = next ? next + 1 : end;
        LW_PUSH(arena, lines, (lw_bytes){at, (size_t)(next - at)});
        at = next;
    }
    return lines;
}

// Decoding drops a byte order mark, and makes one character of each invalid byte.
static size_t offset_of(lw_bytes line, uint32_t number, uint32_t column)
{
    const lw_encoding *encoding = lw_encoding_of(line);
    size_t at = number == 1 && encoding->unit == 1 ? encoding->mark.size : 0;
    for (; column > 1 && at < line.size; column--)
        at += LW_MAX(lw_utf8_decode(line.data + at, line.size - at, &(uint32_t){0}), 1);
    return at;
}

static const char *line_end_of(lw_bytes line)
{
    return line.size > 1 && line.data[line.size - 2] == '\r' ? "\r\n" : "\n";
}

// The edits are in one array, so their addresses keep the order in which they were made.
static int compare_edits(const void *left, const void *right)
{
    const lw_text_edit *a = *(const lw_text_edit *const *)left,
                       *b = *(const lw_text_edit *const *)right;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    if (a->end_column != b->end_column)
        return a->end_column < b->end_column ? -1 : 1;
    return (a > b) - (a < b);
}

lw_lines lw_edit_lines(lw_arena *arena, const lw_lines *lines, const char *canonical_path,
                       const lw_text_edits *edits)
{
    LW_VEC(const lw_text_edit *) own = {0};
    for (const lw_text_edit *e = edits->items; e < edits->items + edits->count; e++)
        if (e->line <= lines->count && lw_equal(e->canonical_path, canonical_path))
            LW_PUSH(arena, own, e);
    lw_sort(own.items, own.count, sizeof *own.items, compare_edits);
    lw_lines edited = {lw_copy(arena, lines->items, lines->count, sizeof *lines->items),
                       lines->count, lines->count};
    for (uint32_t i = 0; i < own.count;) {
        assert(lines->items);
        uint32_t number = own.items[i]->line;
        lw_bytes line = lines->items[number - 1];
        lw_text text = {.arena = arena};
        size_t copied = 0;
        for (; i < own.count && own.items[i]->line == number; i++) {
            size_t start = LW_MAX(offset_of(line, number, own.items[i]->column), copied);
            lw_text_add(&text, line.data + copied, start - copied);
            lw_text_put(&text,
                        lw_replace(arena, own.items[i]->text, "\n", line_end_of(lines->items[0])));
            copied = LW_MAX(offset_of(line, number, own.items[i]->end_column), start);
        }
        lw_text_add(&text, line.data + copied, line.size - copied);
        edited.items[number - 1] = lw_text_bytes(&text);
    }
    return edited;
}

lw_bytes lw_apply_edits(lw_arena *arena, lw_bytes text, const char *canonical_path,
                        const lw_text_edits *edits)
{
    lw_lines lines = lw_split_lines(arena, text);
    lines = lw_edit_lines(arena, &lines, canonical_path, edits);
    lw_text edited = {.arena = arena};
    for (uint32_t i = 0; i < lines.count; i++)
        lw_text_add(&edited, lines.items[i].data, lines.items[i].size);
    return lw_text_bytes(&edited);
}
