// Writes the steps as patches against the files as they are saved.

#include "tune/tuner.h"

#include "fixes/edits.h"
#include "fixes/patch.h"
#include "os/file.h"

#include <string.h>

static const lw_source *source_at(const lw_tuner *t, const char *canonical_path)
{
    uint32_t i = 0;
    while (!lw_equal(t->files.items[i].canonical_path, canonical_path))
        i++;
    return t->files.items[i].source;
}

static lw_bytes text_of(const lw_source *source)
{
    return (lw_bytes){source->text, source->size};
}

// `patch` works on lines of bytes that end in a line feed. A file with any other kind has to be
// converted before it is patched.
static lw_bytes saved_text(const lw_tuner *t, const char *path, lw_notes *notes)
{
    lw_bytes text = text_of(source_at(t, path)), saved, decoded;
    lw_problem ignored = {.arena = t->arena};
    if (!lw_file_read(t->arena, path, &saved, &ignored) ||
        !lw_decode_text(t->arena, saved, &decoded, &ignored) ||
        !lw_equal(decoded.data, text.data)) {
        lw_note_assumption(notes, lw_format(t->arena,
                                            "%s has changed since it was read, and the patch is "
                                            "for the text that it had then",
                                            lw_path_name(path)));
        return text;
    }
    if (!memchr(saved.data, 0, saved.size) &&
        lw_split_lines(t->arena, saved).count == lw_split_lines(t->arena, text).count)
        return saved;
    lw_note_assumption(notes, lw_format(t->arena,
                                        "`patch` cannot edit %s, which is in UTF-16 or has bare "
                                        "carriage returns; save it as UTF-8 with line feeds first",
                                        lw_path_name(path)));
    return text;
}

static const char *write_patch(const lw_tuner *t, const lw_text_edits *edits, const char *folder,
                               lw_notes *notes)
{
    lw_text out = {.arena = t->arena};
    lw_strings paths = lw_edited_files(t->arena, edits);
    for (uint32_t i = 0; i < paths.count; i++)
        lw_write_file_diff(&out, lw_path_relative(t->arena, folder, paths.items[i]),
                           saved_text(t, paths.items[i], notes), paths.items[i], edits);
    return lw_text_string(&out);
}

// `patch` refuses a name that leaves its folder.
static const char *folder_holding(const lw_tuner *t, const lw_strings *paths)
{
    const char *folder = t->request->folder;
    for (uint32_t i = 0; i < paths->count; i++) {
        if (!i && !lw_path_within(folder, paths->items[i]))
            folder = paths->items[i];
        while ((folder == paths->items[i] || !lw_path_within(folder, paths->items[i])) &&
               !lw_equal(lw_path_folder(t->arena, folder), folder))
            folder = lw_path_folder(t->arena, folder);
    }
    return folder;
}

static void add_edited_lines(const lw_tuner *t, lw_arena *arena, lw_tuning_step *step)
{
    const lw_text_edits *edits = &step->fix.edits;
    lw_map seen = {.arena = t->arena};
    for (uint32_t i = 0; i < edits->count; i++) {
        const lw_text_edit *e = &edits->items[i];
        if (lw_map_intern_string(&seen, lw_format(t->arena, "%u %s", e->line, e->file), i) != i)
            continue;
        lw_arena scratch = {0};
        lw_lines lines = lw_split_lines(&scratch, text_of(source_at(t, e->canonical_path)));
        const char *text =
            lw_edit_lines(&scratch, &lines, e->canonical_path, edits).items[e->line - 1].data;
        text += strspn(text, " \t");
        LW_PUSH(arena, step->lines,
                (lw_edited_line){e->file, lw_strndup(arena, text, strcspn(text, "\n")), e->line});
        lw_arena_free(&scratch);
    }
}

void lw_add_patches(const lw_tuner *t, lw_arena *arena, lw_tuning *tuning, lw_notes *notes)
{
    lw_text_edits safe = {0}, all = {0};
    for (lw_tuning_step *step = tuning->steps.items;
         step < tuning->steps.items + tuning->steps.count; step++) {
        add_edited_lines(t, arena, step);
        lw_append_edits(t->arena, &all, &step->fix.edits);
        if (!step->is_marked)
            lw_append_edits(t->arena, &safe, &step->fix.edits);
    }
    lw_strings paths = lw_edited_files(t->arena, &all);
    const char *folder = folder_holding(t, &paths);
    tuning->patch = lw_strdup(arena, write_patch(t, &safe, folder, notes));
    tuning->patch_of_all = lw_strdup(arena, write_patch(t, &all, folder, notes));
    tuning->patch_folder = lw_equal(folder, t->request->folder) ? NULL : lw_strdup(arena, folder);
}
