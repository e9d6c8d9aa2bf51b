#include "input/kernel_names.h"

#include "isa/sass/sass.h"

#include <string.h>

enum {
    MOST_NAMES_LISTED = 12,
    LONGEST_NAME_LISTED = 60,
};

// Spaces do not count, and `*` stands for anything.
static bool spells(const char *pattern, const char *name)
{
    for (const char *star = NULL, *resume = NULL;;) {
        pattern += strspn(pattern, " ");
        name += strspn(name, " ");
        if (*pattern == '*') {
            star = ++pattern;
            resume = name;
        } else if (*pattern == *name) {
            if (!*pattern++)
                return true;
            name++;
        } else if (star && *resume) {
            pattern = star;
            name = ++resume;
        } else {
            return false;
        }
    }
}

bool lw_kernel_matches(lw_arena *arena, const char *pattern, const char *name, const char *symbol)
{
    if (!symbol)
        return lw_equal(pattern, name);
    lw_signature s = lw_demangle(arena, symbol);
    if (lw_equal(pattern, s.name))
        return true;
    // In a list of parameters, a star is a pointer's.
    if (strchr(pattern, '(')) {
        const char *whole = lw_replace(arena, s.whole, " ", ""),
                   *wanted = lw_replace(arena, pattern, " ", "");
        return strlen(wanted) <= strlen(whole) &&
               lw_equal(whole + strlen(whole) - strlen(wanted), wanted) && strstr(wanted, s.word);
    }
    const char *unqualified = strstr(s.name, s.word),
               *plain =
                   lw_strndup(arena, s.name,
                              unqualified ? (size_t)(unqualified - s.name) + strlen(s.word) : 0);
    return lw_equal(pattern, symbol) || spells(pattern, s.name) || spells(pattern, s.word) ||
           spells(pattern, plain) || (unqualified && spells(pattern, unqualified));
}

const char *lw_list_kernel_names(lw_arena *arena, const lw_strings *names)
{
    lw_text text = {.arena = arena};
    for (uint32_t i = 0; i < LW_MIN(names->count, MOST_NAMES_LISTED); i++)
        lw_text_printf(&text, "%s`%.*s%s`", i ? ", " : "", LONGEST_NAME_LISTED, names->items[i],
                       strlen(names->items[i]) > LONGEST_NAME_LISTED ? "..." : "");
    if (names->count > MOST_NAMES_LISTED)
        lw_text_printf(&text, " and %u more", names->count - MOST_NAMES_LISTED);
    return lw_text_string(&text);
}
