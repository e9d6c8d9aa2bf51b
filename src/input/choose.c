#include "input/choose.h"

enum {
    MOST_NAMES_LISTED = 12
};

// The entry points that could be meant. A kernel that is in several modules is one kernel.
typedef struct candidates {
    lw_loaded_entry first;
    lw_strings signatures;
    lw_strings names; // as --kernel would tell each from those before it
} candidates;

static void add_candidates(lw_loaded *loaded, uint32_t module, lw_notes *notes, candidates *found,
                           lw_problem *problem)
{
    lw_arena arena = {0}, *kept = loaded->arena;
    bool had_first = found->names.count;
    lw_loaded_entries entries = lw_list_entries(&arena, loaded, module, notes, problem);
    for (const lw_loaded_entry *e = entries.items; e < entries.items + entries.count; e++) {
        if (!e->can_launch || lw_strings_contain(&found->signatures, e->signature))
            continue;
        if (!found->names.count)
            found->first = *e;
        const char *name = lw_strings_contain(&found->names, e->name) ? e->signature : e->name;
        LW_PUSH(kept, found->signatures, lw_strdup(kept, e->signature));
        LW_PUSH(kept, found->names, lw_strdup(kept, name));
    }
    if ((found->names.count && !had_first) || problem->status != LW_OK)
        lw_arena_adopt(kept, &arena);
    lw_arena_free(&arena);
}

static bool choose_entry(lw_loaded *loaded, lw_notes *notes, lw_choice *choice, lw_problem *problem)
{
    candidates found = {0};
    for (uint32_t m = 0; m < loaded->modules.count && problem->status == LW_OK; m++)
        add_candidates(loaded, m, notes, &found, problem);
    if (problem->status != LW_OK || (choice->no_entry = lw_explain_empty(loaded)))
        return false;
    choice->entry = found.first;
    if (!found.names.count)
        return LW_FAIL(problem, LW_BAD_INPUT,
                       "it has no kernel or compute shader%s, and `profile` runs nothing else",
                       loaded->input->recipe.entry ? " of that name" : "");
    lw_text names = {.arena = loaded->arena};
    for (uint32_t i = 0; i < LW_MIN(found.names.count, MOST_NAMES_LISTED); i++)
        lw_text_printf(&names, "%s`%.100s`", i ? ", " : "", found.names.items[i]);
    return found.names.count == 1 ||
           LW_FAIL(problem, LW_BAD_USAGE,
                   "there are %u to choose from, so name one with --kernel\nthey are %s%s",
                   found.names.count, lw_text_string(&names),
                   found.names.count > MOST_NAMES_LISTED ? " and more" : "");
}

bool lw_load_for_launch(lw_compiler_pool *compilers, const lw_input *input, lw_notes *notes,
                        lw_choice *choice, lw_problem *problem)
{
    *choice = (lw_choice){.language = lw_find_language(input, problem)};
    if (!choice->language)
        return false;
    if (choice->language->why_not_run)
        return LW_FAIL(problem, LW_UNSUPPORTED, "%s", choice->language->why_not_run);
    lw_loaded *loaded = lw_load(problem->arena, compilers, input, choice->language, notes, problem);
    return problem->status == LW_OK && choose_entry(loaded, notes, choice, problem);
}
