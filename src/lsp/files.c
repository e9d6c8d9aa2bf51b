// The open files, and which checks an edit makes stale.

#include "lsp/server.h"

#include <stdlib.h>
#include <string.h>

lsp_file *lsp_file_at(lsp_server *s, lw_arena *scratch, const char *path)
{
    const char *real = lw_file_real_path(scratch, path);
    if (!real) {
        const char *folder = lw_file_real_path(scratch, lw_path_folder(scratch, path));
        real = folder ? lw_path_join(scratch, folder, lw_path_name(path)) : path;
    }
    uint32_t id = lw_map_intern_string(&s->file_ids, real, s->files.count);
    if (id >= s->files.count) {
        lsp_file file = {.path = lw_strdup(&s->arena, real), .uri = lw_path_uri(&s->arena, real)};
        LW_PUSH(&s->arena, s->files, lw_copy(&s->arena, &file, 1, sizeof file));
    }
    return s->files.items[id];
}

static const char *document_text(const json_t *params, const char *key)
{
    return json_string_value(json_object_get(json_object_get(params, "textDocument"), key));
}

lsp_file *lsp_document(lsp_server *s, const json_t *params)
{
    for (uint32_t i = 0; i < s->files.count; i++)
        if (s->files.items[i]->text &&
            lw_equal(s->files.items[i]->uri, document_text(params, "uri")))
            return s->files.items[i];
    return NULL;
}

bool lsp_is_checked(const lsp_file *file)
{
    return file->text || file->open_includes;
}

static bool reads(const lsp_file *owner, const lsp_file *file)
{
    for (uint32_t i = 0; i < owner->parts.count; i++)
        if (owner->parts.items[i] == file)
            return true;
    for (uint32_t i = 0; i < file->includers.count; i++)
        if (file->includers.items[i] == owner)
            return true;
    return owner == file;
}

const lw_report *lsp_report_on(const lsp_file *owner, const lsp_file *file)
{
    return lsp_is_checked(owner) && owner->checked == owner->changes && reads(owner, file)
               ? owner->report
               : NULL;
}

// A shader does not wait for those that include it. A header does, or it would seem clean
// meanwhile.
bool lsp_is_settled(const lsp_server *s, const lsp_file *file)
{
    const lw_report *own = lsp_report_on(file, file);
    if (own && own->analysed)
        return true;
    for (uint32_t i = 0; i < s->files.count; i++)
        if (lsp_is_checked(s->files.items[i]) && reads(s->files.items[i], file) &&
            !lsp_report_on(s->files.items[i], file))
            return false;
    return !file->text || file->search == LSP_SEARCHED;
}

static void make_stale(lsp_server *s, lsp_file *file)
{
    file->diagnostics_changed = true;
    for (uint32_t i = 0; i < s->files.count; i++)
        s->files.items[i]->changes += reads(s->files.items[i], file);
    lsp_drop_waiting(s, NULL, file);
}

static void set_text(lsp_file *file, lw_bytes text)
{
    char *copy = memcpy(lw_must(calloc(text.size + 1, 1)), text.data, text.size);
    free(file->text);
    file->text = copy;
    file->size = text.size;
}

static void take_version(lsp_file *file, const json_t *params)
{
    file->version =
        json_integer_value(json_object_get(json_object_get(params, "textDocument"), "version"));
    file->published = 0;
}

// A buffer that has no file yet goes by its language.
static const char *path_for(lsp_server *s, lw_arena *scratch, const char *uri, const char *language)
{
    const char *path = lw_path_of_uri(scratch, uri);
    if (path)
        return path;
    language = language && lw_is_one_of(language, "glsl slang") ? language
               : language && lw_starts_with(language, "cuda")   ? "cu"
                                                                : "hlsl";
    return lw_path_join(scratch, s->folders.count ? s->folders.items[0] : ".",
                        lw_format(scratch, "untitled-%u.%s", s->files.count, language));
}

// A file that is open under a second name, through a link, is a second document with its own text.
static lsp_file *new_document(lsp_server *s, lw_arena *scratch, const char *path)
{
    lsp_file *file = lsp_file_at(s, scratch, path);
    for (uint32_t i = 0; file->text && i < s->files.count; i++)
        file = lw_equal(s->files.items[i]->path, file->path) ? s->files.items[i] : file;
    if (!file->text)
        return file;
    lsp_file twin = {.path = lw_strdup(&s->arena, file->path)};
    LW_PUSH(&s->arena, s->files, lw_copy(&s->arena, &twin, 1, sizeof twin));
    return LW_LAST(s->files);
}

void lsp_open(lsp_server *s, const json_t *params)
{
    const char *uri = document_text(params, "uri"), *text = document_text(params, "text");
    if (!uri || !text)
        return;
    lw_arena scratch = {0};
    lsp_file *file = lsp_document(s, params);
    file = file ? file
                : new_document(s, &scratch,
                               path_for(s, &scratch, uri, document_text(params, "languageId")));
    lw_arena_free(&scratch);
    file->uri = lw_equal(file->uri, uri) ? file->uri : lw_strdup(&s->arena, uri);
    set_text(file, (lw_bytes){text, strlen(text)});
    take_version(file, params);
    make_stale(s, file);
}

static size_t offset_of(const lsp_file *file, const json_t *position)
{
    json_int_t number = json_integer_value(json_object_get(position, "line"));
    if (number < 0 || number >= lsp_line_count(file))
        return file->size;
    lw_bytes line = lsp_line(file, (uint32_t)number + 1);
    return (size_t)(line.data - file->text) +
           lsp_offset(line, json_integer_value(json_object_get(position, "character")));
}

void lsp_change(lsp_server *s, const json_t *params)
{
    lsp_file *file = lsp_document(s, params);
    const json_t *changes = json_object_get(params, "contentChanges");
    if (!file)
        return;
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *range = json_object_get(json_array_get(changes, i), "range");
        const char *text = json_string_value(json_object_get(json_array_get(changes, i), "text"));
        size_t start = json_is_object(range) ? offset_of(file, json_object_get(range, "start")) : 0,
               end = json_is_object(range) ? offset_of(file, json_object_get(range, "end"))
                                           : file->size;
        lw_arena scratch = {0};
        lw_text whole = {.arena = &scratch};
        lw_text_add(&whole, file->text, start);
        lw_text_put(&whole, text ? text : "");
        lw_text_put(&whole, file->text + LW_MAX(start, end));
        set_text(file, lw_text_bytes(&whole));
        lw_arena_free(&scratch);
    }
    file->search = file->search == LSP_UNSEARCHED ? LSP_SEARCH_DUE : file->search;
    take_version(file, params);
    make_stale(s, file);
}

static void forget_if_unchecked(lsp_file *file)
{
    if (lsp_is_checked(file))
        return;
    for (uint32_t i = 0; i < file->parts.count; i++)
        file->parts.items[i]->diagnostics_changed = true;
    file->diagnostics_changed = true;
    file->changes++;
    lw_report_free(file->report);
    file->report = NULL;
}

void lsp_set_includers(lsp_server *s, lw_arena *scratch, lsp_file *file, const lw_strings *paths)
{
    // The new are kept before the old are let go, so that one in both keeps its report.
    uint32_t old = file->includers.count;
    for (uint32_t i = 0; i < paths->count; i++) {
        lsp_file *includer = lsp_file_at(s, scratch, paths->items[i]);
        includer->changes += !lsp_is_checked(includer);
        includer->open_includes++;
        LW_PUSH(&s->arena, file->includers, includer);
    }
    for (uint32_t i = 0; i < old; i++) {
        file->includers.items[i]->open_includes--;
        forget_if_unchecked(file->includers.items[i]);
    }
    for (uint32_t i = 0; i < paths->count; i++)
        file->includers.items[i] = file->includers.items[old + i];
    file->includers.count = paths->count;
}

void lsp_close(lsp_server *s, const json_t *params)
{
    lsp_file *file = lsp_document(s, params);
    if (!file)
        return;
    make_stale(s, file);
    free(file->text);
    file->text = NULL;
    file->search = LSP_UNSEARCHED;
    lsp_set_includers(s, NULL, file, &(lw_strings){0});
    forget_if_unchecked(file);
}

// Whether `saved` has the name of a header that `file` reads, and so may now be found in its place.
static bool may_hide_a_part(const lsp_file *saved, const lsp_file *file)
{
    for (uint32_t i = 0; i < file->parts.count; i++)
        if (file->parts.items[i] != saved &&
            lw_equal_any_case(lw_path_name(file->parts.items[i]->path), lw_path_name(saved->path)))
            return true;
    return false;
}

void lsp_save(lsp_server *s, const json_t *params)
{
    const lsp_file *saved = lsp_document(s, params);
    for (uint32_t i = 0; i < s->files.count; i++) {
        lsp_file *file = s->files.items[i];
        // What is open was already checked as it is now, but it may be a header that was missing.
        bool failed = !file->report || file->report->failures.count || !file->report->analysed;
        file->changes += lsp_is_checked(file) &&
                         (!saved || failed || lw_ends_with_any_case(saved->path, ".json") ||
                          may_hide_a_part(saved, file));
        // Any other file may have begun or ceased to include it.
        if (file->search != LSP_UNSEARCHED && file != saved && (failed || file->includers.count))
            file->search = LSP_SEARCH_DUE;
    }
}
