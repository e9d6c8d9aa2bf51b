// Finds a loop in the source, and gives it a `#pragma unroll`.

#include "fixes/fixes.h"

#include "fixes/edits.h"

#include <string.h>

// The token after the statement that starts at `token`.
static uint32_t after_statement(const lw_source *source, uint32_t token)
{
    while (lw_token_at(source, token)->in_directive)
        token++;
    if (lw_token_is(source, token, "{"))
        return lw_token_skip_group(source, token);
    if (lw_token_is_one_of(source, token, "for while switch if")) {
        uint32_t next = after_statement(source, lw_token_skip_group(source, token + 1));
        return lw_token_is(source, token, "if") && lw_token_is(source, next, "else")
                   ? after_statement(source, next + 1)
                   : next;
    }
    while (token < source->tokens.count && !lw_token_is_one_of(source, token, "; }"))
        token = lw_token_skip_group(source, token);
    return token + 1;
}

uint32_t lw_loop_around(lw_file_line at)
{
    const lw_source *source = at.file->source;
    uint32_t first = lw_token_near(source, at.line, 0);
    for (uint32_t token = lw_token_near(source, at.line + 1, 0); token--;) {
        if (lw_token_is_one_of(source, token, "__global__ __device__"))
            break;
        if (!lw_token_is_one_of(source, token, "for while") ||
            lw_token_at(source, token)->in_directive)
            continue;
        // The `while` that ends a `do` has no body.
        bool has_body = !lw_token_is(source, lw_token_skip_group(source, token + 1), ";");
        if (has_body && after_statement(source, token) > first)
            return token;
    }
    return LW_NONE;
}

// The `unroll` of a pragma just before the loop, or LW_NONE.
static uint32_t find_pragma(const lw_source *source, uint32_t loop)
{
    uint32_t start = loop - 1;
    while (lw_token_at(source, start)->in_directive && !lw_token_at(source, start)->starts_line)
        start--;
    return lw_token_is_directive(source, start, "pragma") &&
                   lw_token_is(source, start + 2, "unroll")
               ? start + 2
               : LW_NONE;
}

lw_fix lw_unroll_loop(lw_arena *arena, const lw_known_file *file, uint32_t loop, uint32_t factor)
{
    const lw_source *source = file->source;
    const lw_token *keyword = lw_token_at(source, loop);
    const char *wanted = factor ? lw_format(arena, "unroll %u", factor) : "unroll";
    lw_fix fix = {
        .kind = "unroll",
        .title = lw_format(arena, "give the loop on line %u `#pragma %s`", keyword->line, wanted)};
    lw_editor e = {arena, file, &fix.edits};
    lw_span old = {source, find_pragma(source, loop), loop - 1};
    if (old.first != LW_NONE) {
        if (lw_is_on_one_line(old) && !lw_equal(lw_span_text(arena, old), wanted))
            lw_replace_tokens(&e, old.first, old.last, wanted);
        return fix;
    }
    const char *line = source->text + source->lines.items[keyword->line - 1];
    int indent = (int)strspn(line, " \t");
    lw_insert_before(&e, loop,
                     line + indent == source->text + keyword->offset
                         ? lw_format(arena, "#pragma %s\n%.*s", wanted, indent, line)
                         : lw_format(arena, "_Pragma(\"%s\") ", wanted));
    return fix;
}
