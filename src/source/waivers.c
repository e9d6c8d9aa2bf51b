// A waiver after code covers that statement, one on a line of its own covers the next statement,
// and one that comes before any code covers the file.

#include "source/waivers.h"

#include "source/spans.h"

#include <ctype.h>
#include <string.h>

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t");
}

static uint32_t first_code(const lw_source *source)
{
    uint32_t first = 0;
    // GLSL has to start with its version.
    if (lw_token_is_directive(source, 0, "version"))
        for (first++; lw_token_at(source, first)->kind && !lw_token_at(source, first)->starts_line;)
            first++;
    return first;
}

static bool precedes_all_code(const lw_source *source, const lw_token *comment)
{
    uint32_t first = first_code(source);
    return comment->starts_line &&
           (first == source->tokens.count || comment->offset < lw_token_at(source, first)->offset);
}

bool lw_line_starts_code(lw_arena *arena, lw_bytes text, uint32_t line)
{
    const lw_source *source = lw_source_new(arena, "", text, &(lw_problem){.arena = arena});
    return source && line - 1 < source->lines.count &&
           lw_token_at(source, first_code(source))->line >= line;
}

static lw_waiver coverage(const lw_source *source, const lw_token *comment, bool whole_file)
{
    lw_waiver waiver = {.line = comment->line,
                        .column = lw_source_column(source, comment->line, comment->offset),
                        .last_line = UINT32_MAX};
    if (whole_file || precedes_all_code(source, comment))
        return waiver;
    uint32_t line = comment->starts_line
                        ? lw_token_at(source, lw_token_near(source, comment->line, 0))->line
                        : comment->line;
    lw_span statement = lw_find_statement(source, line, 0);
    waiver.first_line = waiver.last_line = line;
    if (!statement.source)
        return waiver;
    // The body of an `if` is a statement of its own, even with no braces.
    if (lw_token_is_one_of(source, statement.first, "if while for") &&
        lw_token_partner(source, statement.first + 1) != LW_NONE)
        statement.last = lw_token_partner(source, statement.first + 1);
    waiver.first_line = LW_MIN(line, lw_token_at(source, statement.first)->line);
    waiver.last_line = LW_MAX(line, lw_token_at(source, statement.last)->line);
    return waiver;
}

static void read_comment(lw_arena *arena, const lw_source *source, const lw_token *comment,
                         lw_waivers *waivers)
{
    const char *at = source->text + comment->offset;
    at = skip_spaces(at + strspn(at, "/*"));
    // It may follow another remark in the same comment.
    const char *end = source->text + comment->offset + comment->size;
    while (at < end && !((*at | 0x20) == 'l' && lw_starts_with_any_case(at, "lanewise:")))
        at++;
    if (at >= end)
        return;
    at = skip_spaces(lw_strndup(arena, at, (size_t)(end - at)) + strlen("lanewise:"));
    if (!lw_starts_with_any_case(at, "allow"))
        return;
    bool whole_file = lw_starts_with_any_case(at, "allow-file");
    lw_waiver waiver = coverage(source, comment, whole_file);
    at = skip_spaces(at + strlen(whole_file ? "allow-file" : "allow"));
    if (*at != '(' || !strchr(at, ')')) {
        LW_PUSH(arena, *waivers, waiver);
        return;
    }
    while (*at == '(' || *at == ',') {
        at = skip_spaces(at + 1);
        size_t size = strcspn(at, ",)");
        while (size && (at[size - 1] == ' ' || at[size - 1] == '\t'))
            size--;
        waiver.rule = size ? lw_strndup(arena, at, size) : NULL;
        LW_PUSH(arena, *waivers, waiver);
        at += strcspn(at, ",)");
    }
}

static const char *key_of(lw_arena *arena, uint32_t line, const char *rule)
{
    char *key = lw_format(arena, "%u %s", line, rule);
    for (char *at = key; *at; at++)
        *at = (char)tolower((uint8_t)*at);
    return key;
}

lw_waivers lw_find_waivers(lw_arena *arena, const lw_source *source)
{
    lw_waivers waivers = {.covered.arena = arena};
    for (uint32_t i = 0; i < source->comments.count; i++)
        read_comment(arena, source, &source->comments.items[i], &waivers);
    for (const lw_waiver *w = waivers.items; w < waivers.items + waivers.count; w++) {
        if (w->rule && w->last_line == UINT32_MAX) {
            lw_map_intern_string(&waivers.covered, key_of(arena, 0, w->rule), 0);
            continue;
        }
        // Only lines with code, since a statement can hold any number of blank ones.
        for (uint32_t line = w->first_line; w->rule && line && line <= w->last_line;
             line = LW_MAX(lw_token_at(source, lw_token_near(source, line + 1, 0))->line, line + 1))
            lw_map_intern_string(&waivers.covered, key_of(arena, line, w->rule), 0);
    }
    return waivers;
}

bool lw_is_waived(lw_arena *scratch, const lw_waivers *waivers, const char *rule, uint32_t line)
{
    return waivers->count &&
           (lw_map_get_string(&waivers->covered, key_of(scratch, 0, rule)) != LW_NONE ||
            lw_map_get_string(&waivers->covered, key_of(scratch, line, rule)) != LW_NONE);
}
