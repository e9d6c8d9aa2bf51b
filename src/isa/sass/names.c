// Takes a demangled name apart. The demangler is the C++ runtime's.

#include "isa/sass/sass.h"

#include <stdlib.h>
#include <string.h>

// The Itanium C++ ABI fixes this name, and declares it only for C++.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status);

static int nesting(char c)
{
    return (c == '<' || c == '(' || c == '[' || c == '{') -
           (c == '>' || c == ')' || c == ']' || c == '}');
}

// The bracket that opens the group which ends just before `end`; `end` if none does.
static const char *group_before(const char *start, const char *end, char close)
{
    if (end == start || end[-1] != close)
        return end;
    int depth = 0;
    for (const char *at = end; at-- > start;) {
        depth += nesting(*at);
        if (!depth)
            return at;
    }
    return end;
}

// What follows the last `mark` that is outside all brackets.
static const char *after_last(const char *start, const char *end, char mark)
{
    int depth = 0;
    for (; end > start && (depth || end[-1] != mark); end--)
        depth += nesting(end[-1]);
    return end;
}

static void split_types(lw_arena *arena, const char *open, lw_strings *types)
{
    int depth = 0;
    for (const char *start = open + 1, *at = start; *at && depth >= 0; at++) {
        depth += nesting(*at);
        if (depth > 0 || (*at != ',' && depth == 0) || at == start)
            continue;
        start += *start == ' ';
        LW_PUSH(arena, *types, lw_strndup(arena, start, (size_t)(at - start)));
        start = at + 1;
    }
}

// The library refuses a symbol of over 1,024 characters, as CUTLASS's kernels have. A template in
// namespaces still gets its name, with the rest of the symbol for its arguments.
static const char *demangle_start(lw_arena *arena, const char *symbol)
{
    if (!lw_starts_with(symbol, "_ZN"))
        return symbol;
    const char *at = symbol + strlen("_ZN"), *name = NULL;
    for (char *word = NULL; *at >= '1' && *at <= '9';) {
        size_t size = strtoul(at, &word, 10);
        if (size > strlen(word))
            return symbol;
        name = lw_format(arena, "%s%s%.*s", name ? name : "", name ? "::" : "", (int)size, word);
        at = word + size;
    }
    return name && *at == 'I' ? lw_format(arena, "%s<%s>", name, at + 1) : symbol;
}

lw_signature lw_demangle(lw_arena *arena, const char *symbol)
{
    // A subroutine is `$kernel$name`, and separate compilation prefixes a static function.
    if (*symbol == '$')
        symbol = strrchr(symbol, '$') + 1;
    if (lw_starts_with(symbol, "__nv_static_") && strstr(symbol, "__Z"))
        symbol = strstr(symbol, "__Z") + 1;
    int status = 0;
    char *plain = lw_starts_with(symbol, "_Z") ? __cxa_demangle(symbol, NULL, NULL, &status) : NULL;
    const char *whole = lw_strdup(arena, plain ? plain : demangle_start(arena, symbol));
    free(plain);
    // nvcc puts static functions in a namespace whose name differs from one compile to the next.
    const char *internal = strstr(whole, "_INTERNAL_");
    if (internal && strstr(internal, "::"))
        whole =
            lw_format(arena, "%.*s%s", (int)(internal - whole), whole, strstr(internal, "::") + 2);

    const char *end = whole + strlen(whole), *open = group_before(whole, end, ')'),
               *name = after_last(whole, open, ' '), *arguments = group_before(name, open, '>'),
               *word = after_last(name, arguments, ':');
    lw_signature signature = {whole,
                              lw_strndup(arena, name, (size_t)(open - name)),
                              lw_strndup(arena, word, (size_t)(arguments - word)),
                              {0},
                              false};
    signature.name = lw_replace(arena, signature.name, "(anonymous namespace)::", "");
    // Numba adds tags that encode its options, and qualifies a kernel by all that encloses it.
    const char *tags = strstr(signature.word, "[abi:v");
    signature.is_numba = tags;
    if (tags)
        signature.name = signature.word =
            lw_strndup(arena, signature.word, (size_t)(tags - signature.word));
    if (open != end)
        split_types(arena, open, &signature.types);
    return signature;
}
