// Finds the entry points of an HLSL or Slang shader in its preprocessed text. Others may be behind
// macros that the build defines, so each such macro is tried in turn.

#include "input/loader.h"

#include "source/guards.h"

static const lw_source *own_source(const lw_compile_request *request)
{
    return request->source_set->copies.items[0].file->source;
}

// All the text with its conditions ignored: the fallback when a compiler cannot preprocess.
static lw_bytes all_text(lw_arena *arena, const lw_source_set *source_set)
{
    lw_text text = {.arena = arena};
    for (uint32_t i = source_set->copies.count; i--;) {
        lw_text_put(&text, source_set->copies.items[i].file->source->text);
        lw_text_char(&text, '\n');
    }
    return lw_text_bytes(&text);
}

static void skip_functions(const lw_loader *l, const lw_strings *names, const char *why)
{
    lw_text list = {.arena = l->arena};
    for (uint32_t i = 0; i < names->count; i++)
        lw_text_printf(&list, "`%s`, %s", names->items[i], i + 1 < names->count ? "" : why);
    if (names->count)
        lw_note_skipped(l->notes, lw_text_string(&list));
}

// A missing include or an `#error` does, unless the source tells the stages apart.
static bool stops_every_entry(const lw_compile_request *request, const lw_problem *trouble)
{
    for (uint32_t i = 0; i < request->source_set->copies.count; i++)
        if (lw_uses_of(request->source_set->copies.items[i].file->source, "__SHADER_TARGET_STAGE")
                .count)
            return false;
    return trouble->clues.missing_include || trouble->clues.needs_a_switch;
}

// Sets `*is_for_vulkan` by the code that is compiled, since an engine for several APIs keeps its
// `vk::` attributes behind an `#if`.
static lw_entry_points find_hlsl_entries(const lw_loader *l, const lw_compile_request *request,
                                         bool *is_for_vulkan, uint32_t file_stage,
                                         lw_problem *problem)
{
    const lw_recipe *recipe = &l->input->recipe;
    lw_problem trouble = {.arena = l->arena};
    lw_bytes text;
    if (!lw_compile(l->arena, l->compilers, request, &text, &trouble) &&
        (trouble.status != LW_BAD_INPUT || stops_every_entry(request, &trouble))) {
        *problem = trouble;
        return (lw_entry_points){0};
    }
    lw_problem ignored = {.arena = l->arena};
    const lw_source *source = trouble.status == LW_OK && text.size
                                  ? lw_source_new(l->arena, recipe->path, text, &ignored)
                                  : NULL;
    if (source)
        *is_for_vulkan = lw_mentions_vulkan(source);
    else
        source =
            lw_source_new(l->arena, recipe->path, all_text(l->arena, request->source_set), problem);
    lw_entry_search search = {.name = recipe->entry,
                              .own_text = own_source(request),
                              .stage = file_stage,
                              .stage_is_given =
                                  recipe->profile && lw_stage_named(recipe->profile) != LW_NONE};
    lw_entry_points entries =
        source ? lw_find_entry_points(l->arena, source, &search) : (lw_entry_points){0};
    skip_functions(l, &search.doubtful,
                   search.doubtful.count > 1 ? "which may be entry points; -E analyses one"
                                             : "which may be an entry point; -E analyses it");
    skip_functions(l, &search.unread,
                   "since lanewise does not read that stage, such as a work graph's nodes");
    // An error with a line is the source's, and the compile that follows reports it.
    if (trouble.status != LW_OK && !trouble.line && !recipe->entry)
        lw_note_skipped(
            l->notes,
            lw_format(l->arena,
                      "any entry point that a macro makes, since %s could not preprocess it",
                      request->tool->name));
    if (!entries.count && trouble.line)
        *problem = trouble;
    return entries;
}

static void add_parts(const lw_loader *l, const lw_compile_request *request, lw_shader_parts *parts,
                      lw_problem *problem)
{
    const lw_recipe *recipe = &l->input->recipe;
    uint32_t wanted = recipe->profile ? lw_stage_named(recipe->profile) : LW_NONE;
    uint32_t file_stage =
        wanted != LW_NONE ? wanted : lw_stage_of_file(l->arena, lw_path_name(recipe->path));
    lw_source_set source_set = *request->source_set;
    lw_entry_points found =
        find_hlsl_entries(l, request, &source_set.mentions_vulkan, file_stage, problem);

    // A profile picks among several entry points, and decides the stage of a single one.
    for (uint32_t i = 0; i < found.count; i++) {
        if (wanted != LW_NONE && found.count == 1)
            found.items[i].stage = wanted;
        if (wanted == LW_NONE || found.items[i].stage == wanted)
            LW_PUSH(l->arena, *parts,
                    (lw_shader_part){.entry = found.items[i], .source_set = source_set});
    }
}

static bool has_part(const lw_shader_parts *parts, const char *name)
{
    for (uint32_t i = 0; i < parts->count; i++)
        if (lw_equal(lw_unqualified_name(parts->items[i].entry.name), lw_unqualified_name(name)))
            return true;
    return false;
}

static bool compiles(const lw_loader *l, lw_compile_request request, const lw_shader_part *part)
{
    lw_bytes spirv;
    request.source_set = &part->source_set;
    request.entry = &part->entry;
    return part->entry.stage != LW_NONE &&
           lw_compile(l->arena, l->compilers, &request, &spirv, &(lw_problem){.arena = l->arena});
}

// Adds the entry points that appear once `macros` are defined, and says that they were guessed.
// Where the file has `plain` ones, which need no macro, a guess that is wrong does not fail it.
static void add_guarded_parts(const lw_loader *l, lw_compile_request request,
                              const lw_strings *macros, const lw_shader_parts *plain,
                              lw_shader_parts *parts)
{
    lw_source_set source_set = *request.source_set;
    lw_recipe guessed = {.defines = *macros}, given = {.defines = source_set.defines};
    source_set.defines = lw_recipe_merge(l->arena, &guessed, &given).defines;
    request.source_set = &source_set;
    lw_shader_parts found = {0};
    add_parts(l, &request, &found, &(lw_problem){.arena = l->arena});
    lw_text options = {.arena = l->arena};
    lw_recipe_spell(&options, &guessed);
    for (const lw_shader_part *part = found.items; part < found.items + found.count; part++) {
        if (has_part(plain, part->entry.name))
            continue;
        if (plain->count && !compiles(l, request, part)) {
            lw_note_skipped(l->notes,
                            lw_format(l->arena,
                                      "`%s`, which is behind an `#if` and needs more than%s",
                                      part->entry.name, lw_text_string(&options)));
            continue;
        }
        LW_PUSH(l->arena, *parts, *part);
        lw_note_assumption(l->notes,
                           lw_format(l->arena, "`%s` is behind an `#if`, so it was compiled with%s",
                                     part->entry.name, lw_text_string(&options)));
    }
}

lw_shader_parts lw_find_hlsl_parts(const lw_loader *l, const lw_compile_request *request)
{
    lw_shader_parts parts = {0};
    add_parts(l, request, &parts, l->problem);
    if (l->problem->status != LW_OK || l->input->has_own_options ||
        (parts.count && l->input->recipe.entry))
        return parts;
    const lw_shader_parts plain = parts;
    const lw_source *source = own_source(request);
    lw_ids functions = lw_find_entry_candidates(l->arena, source), hidden = {0};
    for (uint32_t i = 0; i < functions.count; i++)
        if (!has_part(&plain, lw_token_text(l->arena, source, functions.items[i])))
            LW_PUSH(l->arena, hidden, functions.items[i]);
    lw_macro_guards guards = lw_find_guards(l->arena, source, &hidden);
    for (uint32_t i = 0; i < guards.count; i++)
        add_guarded_parts(l, *request, &guards.items[i], &plain, &parts);
    return parts;
}
