// Which kernels --kernel and --compare mean.

#include "driver/loader.h"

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

bool lw_kernel_matches(lw_arena *arena, const char *pattern, const lw_kernel *kernel)
{
    if (!kernel->symbol)
        return lw_equal(pattern, kernel->name);
    lw_signature s = lw_demangle(arena, kernel->symbol);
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
    return lw_equal(pattern, kernel->symbol) || spells(pattern, s.name) ||
           spells(pattern, s.word) || spells(pattern, plain) ||
           (unqualified && spells(pattern, unqualified));
}

bool lw_kernel_is_wanted(lw_arena *arena, const lw_run *run, const lw_job *job,
                         const lw_kernel *kernel)
{
    const char *const *compared = run->options.compare, *entry = job->recipe.entry;
    if (compared[0])
        return lw_kernel_matches(arena, compared[0], kernel) ||
               lw_kernel_matches(arena, compared[1], kernel);
    return !entry || lw_kernel_matches(arena, entry, kernel);
}

bool lw_choose_kernel(lw_loader *l, const lw_kernel *kernel)
{
    bool wanted = lw_kernel_is_wanted(l->arena, l->run, l->job, kernel);
    l->found += wanted;
    if (!wanted)
        LW_PUSH(l->arena, l->passed_over, lw_strdup(l->arena, kernel->name));
    return wanted;
}

const char *lw_explain_passed_over(const lw_loader *l)
{
    const lw_strings *names = &l->passed_over;
    const char *const *compared = l->run->options.compare;
    lw_text text = {.arena = &l->job->arena};
    lw_text_printf(&text, "it has no kernel named `%s`; it has",
                   compared[0] ? compared[0] : l->job->recipe.entry);
    for (uint32_t i = 0; i < LW_MIN(names->count, MOST_NAMES_LISTED); i++)
        lw_text_printf(&text, "%s `%.*s%s`", i ? "," : "", LONGEST_NAME_LISTED, names->items[i],
                       strlen(names->items[i]) > LONGEST_NAME_LISTED ? "..." : "");
    if (names->count > MOST_NAMES_LISTED)
        lw_text_printf(&text, " and %u more", names->count - MOST_NAMES_LISTED);
    return lw_text_string(&text);
}

// The one annotation that a name stands for. If the two names are the same, there must be two.
static const lw_annotation *find_side(lw_run *run, lw_arena *scratch, uint32_t side)
{
    lw_report *report = run->report;
    const char *const *names = run->options.compare;
    bool twice = lw_equal(names[0], names[1]);
    const lw_annotation *found[2] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < report->annotations.count; i++)
        if (lw_kernel_matches(scratch, names[side], &report->annotations.items[i].kernel))
            found[count++ > 0] = &report->annotations.items[i];
    if (count == 1U + twice)
        return found[twice && side];
    lw_problem problem = {.arena = scratch};
    if (count < 2)
        lw_problem_set(&problem, LW_BAD_USAGE, "--compare: there is no %sentry point named `%s`",
                       count ? "second " : "", names[side]);
    else
        lw_problem_set(
            &problem, LW_BAD_USAGE,
            "--compare: `%s` names %u entry points, such as `%s` and `%s`; give more of the name",
            names[side], count,
            found[0]->kernel.signature ? found[0]->kernel.signature : found[0]->kernel.name,
            found[1]->kernel.signature ? found[1]->kernel.signature : found[1]->kernel.name);
    LW_PUSH(&report->arena, report->failures, lw_error_from(&report->arena, &problem, NULL));
    return NULL;
}

void lw_keep_compared(lw_run *run, lw_arena *scratch)
{
    lw_report *report = run->report;
    const lw_annotation *left = find_side(run, scratch, 0),
                        *right = left ? find_side(run, scratch, 1) : NULL;
    report->annotations = (lw_annotations){0};
    report->compares = right;
    for (uint32_t side = 0; right && side < 2; side++)
        LW_PUSH(&report->arena, report->annotations, *(side ? right : left));
}
