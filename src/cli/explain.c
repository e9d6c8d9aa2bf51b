// `lanewise explain`

#include "cli/cli.h"

#include "rules/lint.h"

#include <stdio.h>
#include <string.h>

// A page is a title, an empty line, and a one-line summary.
static void list_rules(void)
{
    for (size_t i = 0; lw_rule_name(i); i++) {
        const char *summary = strstr(lw_rule_page(lw_rule_name(i)), "\n\n") + 2;
        printf("%s\n    %.*s\n", lw_rule_name(i), (int)strcspn(summary, "\n"), summary);
    }
}

int cli_explain(lw_arena *arena, char **words)
{
    if (!words[0] || lw_is_one_of(words[0], "-h --help")) {
        fputs("Usage: lanewise explain RULE\n\n", stdout);
        list_rules();
        return EXIT_CLEAN;
    }
    if (words[1])
        return cli_error("explain takes one rule");
    const char *page = lw_rule_page(words[0]);
    if (!page)
        return cli_error("%s", lw_rule_complaint(arena, words[0]));
    fputs(page, stdout);
    return EXIT_CLEAN;
}
