// Finds and reads the files that an input or its module names.

#include "input/loader.h"

bool lw_read_input(const lw_loader *l, lw_bytes *bytes)
{
    const lw_input *input = l->input;
    if (input->contents.data) {
        *bytes = input->contents;
        return true;
    }
    // A report on assembly quotes its instructions, so it cannot be made of a private file.
    if (l->loaded->language->form == LW_FORM_ASSEMBLY &&
        lw_files_is_private(l->compilers->files, l->arena, input->recipe.path))
        return LW_FAIL(l->problem, LW_BAD_INPUT,
                       "it is assembly from outside the project, which a report would quote; to "
                       "analyse it, name %s",
                       input->real_path);
    return lw_file_read(l->arena, input->recipe.path, bytes, l->problem);
}

bool lw_read_input_text(const lw_loader *l, lw_bytes *text)
{
    return lw_read_input(l, text) && lw_decode_text(l->arena, *text, text, l->problem);
}

const char *lw_shown_path(lw_arena *arena, const lw_input *input, const char *path)
{
    const char *real = lw_path_is_absolute(path) ? lw_file_real_path(arena, path) : NULL;
    if (!real)
        return path;
    if (lw_equal(real, input->real_path))
        return input->recipe.path;
    const char *here =
                   lw_path_is_absolute(input->recipe.path) ? NULL : lw_file_real_path(arena, "."),
               *inside = here ? lw_path_within(here, real) : NULL;
    return inside ? inside : real;
}

// A module names its sources as they were where it was compiled. Look beside it, and then here.
static const char *find_on_disk(const lw_loader *l, const char *path)
{
    const lw_input *input = l->input;
    if (input->contents.data && lw_equal(lw_path_name(path), LW_STANDARD_INPUT))
        return LW_STANDARD_INPUT;
    if (lw_equal(path, input->recipe.path))
        return path;
    const char *found = lw_file_find(l->arena, lw_path_folder(l->arena, input->recipe.path), path);
    found = found ? found : lw_file_find(l->arena, ".", path);
    if (!found || lw_file_info_of(found).kind != LW_REGULAR)
        return NULL;
    return lw_path_tidy(l->arena, l->loaded->language->is_machine_code
                                      ? lw_shown_path(l->arena, input, found)
                                      : found);
}

const lw_source_file *lw_find_source(const lw_loader *l, const char *path, const char **shown)
{
    const char *found = find_on_disk(l, path);
    if (!found)
        return NULL;
    if (shown)
        *shown = found;
    return lw_files_open(l->compilers->files, l->arena, found, &(lw_problem){.arena = l->arena});
}

lw_error lw_describe_failure(lw_arena *arena, lw_files *files, const lw_input *input,
                             const lw_problem *problem)
{
    lw_error error = lw_error_from(arena, problem, input->recipe.path);
    lw_arena scratch = {0};
    const lw_source_file *file = problem->line ? lw_files_open(files, &scratch, error.place.file,
                                                               &(lw_problem){.arena = &scratch})
                                               : NULL;
    if (file && file->quotable) {
        error.place.excerpt = lw_source_line(arena, file->source, problem->line);
        error.place.canonical_path = lw_strdup(arena, file->real_path);
    }
    lw_arena_free(&scratch);
    return error;
}
