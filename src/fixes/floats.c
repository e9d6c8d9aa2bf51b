// Keeps arithmetic in single precision, and swaps maths functions for intrinsics.

#include "fixes/fixes.h"

#include "fixes/edits.h"
#include "source/functions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// C++ picks the double form of these if any argument is an integer or a double.
static const char MIXING_FUNCTIONS[] = "pow atan2 fmin fmax fmod";
// Each has an intrinsic that is named as `__expf` is.
static const char APPROXIMATED_FUNCTIONS[] = "exp exp10 log log2 log10 sin cos tan pow";

static bool is_called(const lw_source *source, uint32_t token)
{
    return lw_token_is(source, token + 1, "(") && !lw_token_is_one_of(source, token - 1, ". :") &&
           !(lw_token_is(source, token - 1, ">") && lw_token_is(source, token - 2, "-"));
}

// Whether the token is a value that a cast can go before, rather than a target or part of a name.
static bool is_plain_value(const lw_source *source, uint32_t token)
{
    bool is_assigned = lw_token_is(source, token + 1, "=") && !lw_token_is(source, token + 2, "=");
    return !is_assigned && !lw_token_is_one_of(source, token + 1, "( .") &&
           !lw_token_is_one_of(source, token - 1, ". & :") &&
           (lw_token_at(source, token - 1)->kind != LW_TOKEN_WORD ||
            lw_token_is(source, token - 1, "return")) &&
           !(lw_token_is(source, token - 1, ">") && lw_token_is(source, token - 2, "-"));
}

static void narrow_token(const lw_editor *e, const lw_promotion_search *search, uint32_t token,
                         bool variables)
{
    const lw_source *source = e->file->source;
    lw_promotion found = lw_promotion_at(e->arena, search, source, token);
    const char *text = lw_span_text(e->arena, found.span);
    if (found.kind == LW_PROMOTION_LITERAL || found.kind == LW_PROMOTION_ARGUMENT) {
        if (!lw_ends_with_any_case(text, "l"))
            lw_insert_after(e, found.span.last, "f");
    } else if (found.kind == LW_PROMOTION_CALL) {
        if (lw_is_one_of(text, MIXING_FUNCTIONS) && is_called(source, token))
            lw_insert_after(e, token, "f");
    } else if (found.kind == LW_PROMOTION_NAME) {
        if (!found.intended && is_plain_value(source, token))
            lw_replace_tokens(e, token, token, lw_format(e->arena, "float(%s)", text));
    } else if (variables && lw_token_is(source, token, "double") &&
               !lw_token_is_one_of(source, token + 1, "* &")) {
        lw_replace_tokens(e, token, token, "float");
    }
}

lw_fix lw_use_floats(lw_arena *arena, const lw_source_list *sources, const lw_file_lines *lines,
                     bool variables)
{
    lw_promotion_search search = {*sources, .bare_is_double = true};
    lw_fix fix = {.kind = "single-precision",
                  .title = variables ? "make floats of the double literals, constants and variables"
                                     : "make floats of the double literals and constants",
                  .changes_rounding = true};
    for (const lw_file_line *at = lines->items; at < lines->items + lines->count; at++) {
        lw_span span = lw_find_statements(at->file->source, at->line);
        // A function's own line has its parameters, whose types are its callers' business.
        bool is_inside = span.source && lw_open_brace(span.source, span.first) != LW_NONE;
        for (uint32_t token = span.first; is_inside && token <= span.last; token++)
            narrow_token(&(lw_editor){arena, at->file, &fix.edits}, &search, token, variables);
    }
    return fix;
}

// The intrinsics exist only in device code.
static bool is_only_for_device(lw_file_line at)
{
    const lw_source *source = at.file->source;
    uint32_t name = lw_find_enclosing_function(source, at.line).name;
    return name != LW_NONE && lw_qualifier_of(source, name, "__host__") == LW_NONE &&
           lw_qualifier_of(source, name, "__device__ __global__") != LW_NONE;
}

// The base of such a power may be negative, for which `__powf` gives NaN.
static bool has_whole_exponent(lw_arena *arena, const lw_source *source, uint32_t call)
{
    lw_spans arguments = lw_items_in_brackets(arena, source, call + 1);
    const char *text = arguments.count == 2 ? lw_span_text(arena, arguments.items[1]) : "";
    char *end = NULL;
    double exponent = strtod(text, &end);
    return end != text && exponent == floor(exponent);
}

lw_fix lw_use_intrinsics(lw_arena *arena, const lw_file_lines *lines)
{
    lw_fix fix = {.kind = "intrinsics", .changes_rounding = true};
    lw_text names = {.arena = arena};
    for (const lw_file_line *at = lines->items; at < lines->items + lines->count; at++) {
        const lw_source *source = at->file->source;
        lw_span span = is_only_for_device(*at) ? lw_find_line(source, at->line) : (lw_span){0};
        for (uint32_t token = span.first; span.source && token <= span.last; token++) {
            const char *word = lw_token_text(arena, source, token);
            size_t size = strlen(word);
            const char *stem = lw_strndup(arena, word, size - (word[size - 1] == 'f'));
            if (!lw_is_one_of(stem, APPROXIMATED_FUNCTIONS) || !is_called(source, token) ||
                (lw_equal(stem, "pow") && has_whole_exponent(arena, source, token)))
                continue;
            const char *intrinsic = lw_format(arena, "__%sf", stem);
            lw_editor e = {arena, at->file, &fix.edits};
            lw_insert_before(&e, token, "__");
            if (lw_equal(word, stem))
                lw_insert_after(&e, token, "f");
            if (!strstr(lw_text_string(&names), intrinsic))
                lw_text_printf(&names, "%s`%s`", names.size ? ", " : "", intrinsic);
        }
    }
    fix.title = lw_format(arena, "call the fast approximations %s", lw_text_string(&names));
    fix.assumes = "their arguments stay in the ranges where those are accurate enough";
    return fix;
}
