#include "toolchain/files.h"

#include "base/map.h"
#include "os/file.h"
#include "os/system.h"
#include "source/entry_points.h"

#include <stdlib.h>
#include <string.h>

#define STAND_IN_FOLDER "<lanewise>/"

typedef struct slot {
    lw_arena arena;
    lw_source_file file;
} slot;

struct lw_files {
    lw_arena arena;
    lw_lock *lock;
    lw_map ids; // by real path, and by each path that has led to it
    LW_VEC(slot *) slots;
    lw_quotable quotable;
    lw_source_tree *tree;
    lw_key overlay_key;
    bool overlaid, is_fork;
};

lw_files *lw_files_new(void)
{
    lw_files *files = lw_must(calloc(1, sizeof *files));
    files->lock = lw_lock_new();
    files->ids.arena = files->quotable.paths.arena = &files->arena;
    files->tree = lw_tree_new(&files->quotable);
    return files;
}

lw_files *lw_files_fork(const lw_files *parent)
{
    lw_files *files = lw_must(calloc(1, sizeof *files));
    *files = (lw_files){.lock = lw_lock_new(),
                        .ids.arena = &files->arena,
                        .quotable = parent->quotable,
                        .tree = parent->tree,
                        .is_fork = true};
    return files;
}

void lw_files_free(lw_files *files)
{
    for (uint32_t i = 0; i < files->slots.count; i++)
        lw_arena_free(&files->slots.items[i]->arena);
    if (!files->is_fork)
        lw_tree_free(files->tree);
    lw_lock_free(files->lock);
    lw_arena_free(&files->arena);
    free(files);
}

void lw_files_allow_quoting(lw_files *files, const char *path)
{
    lw_quotable_add(&files->quotable, path);
}

bool lw_files_is_private(const lw_files *files, lw_arena *scratch, const char *path)
{
    return lw_file_info_of(path).kind != LW_MISSING &&
           !lw_may_quote(&files->quotable, scratch, path);
}

lw_source_tree *lw_files_tree(const lw_files *files)
{
    return files->tree;
}

static const char *unquoted(lw_arena *arena, const lw_source *source, uint32_t token)
{
    const lw_token *t = lw_token_at(source, token);
    return lw_strndup(arena, source->text + t->offset + 1, t->size - 2);
}

static bool is_quoted(const lw_source *source, uint32_t token)
{
    const lw_token *t = lw_token_at(source, token);
    return t->kind == LW_TOKEN_STRING && t->size > 2 &&
           strchr("\">", source->text[t->offset + t->size - 1]);
}

// GLSL has no #include of its own, so engines invent theirs: `#import <a.glsl>`,
// `#pragma include("a.glsl")`, `#include a.glsl` or `AppInclude(a.glsl)`. Returns whether the line
// that starts at `first` is a word for "include" and then a file's name, and nothing else.
static bool note_engine_include(lw_arena *arena, lw_source_file *file, uint32_t first)
{
    const lw_source *source = file->source;
    bool is_directive = lw_token_is(source, first, "#");
    uint32_t word = first + lw_token_is_one_of(source, first, "# @ $"),
             last = lw_line_end(source, first);
    word += is_directive && lw_token_is(source, word, "pragma");
    // With a semicolon it would be a call of a function.
    bool is_bracketed = lw_token_is(source, word + 1, "(") && lw_token_is(source, last, ")");
    if (word >= last || lw_token_at(source, word)->kind != LW_TOKEN_WORD ||
        (word == first && !is_bracketed))
        return false;
    const char *spelled = lw_token_text(arena, source, word);
    if (!lw_ends_with_any_case(spelled, "include") &&
        !(is_directive && lw_ends_with_any_case(spelled, "import")))
        return false;
    const lw_token *start = lw_token_at(source, word + 1), *end = lw_token_at(source, last);
    const char *text = lw_strndup(arena, source->text + start->offset,
                                  end->offset + end->size - start->offset),
               *name = text + strspn(text, "(\"'< \t");
    size_t size = strcspn(name, "()\"'<>;, \t");
    const char *path = lw_strndup(arena, name, size);
    if (name[size + strspn(name + size, ")\"'>; \t")] || !*lw_path_suffix(path))
        return false;
    LW_PUSH(arena, file->references,
            (lw_reference){.first = first, .last = last, .path = path, .is_engine_spelling = true});
    return true;
}

static void note_directive(lw_arena *arena, lw_source_file *file, uint32_t at)
{
    const lw_source *source = file->source;
    lw_reference reference = {.first = at, .last = lw_line_end(source, at)};
    // Unity has #include_with_pragmas, and libretro `#pragma include_optional`.
    if (lw_token_is_one_of(source, at + 1, "include include_with_pragmas") &&
        reference.last > at + 1 && is_quoted(source, at + 2)) {
        reference.path = unquoted(arena, source, at + 2);
        reference.angled = source->text[lw_token_at(source, at + 2)->offset] == '<';
    } else if (lw_token_is_directive(source, at, "pragma") &&
               lw_token_is(source, at + 2, "include_optional") && is_quoted(source, at + 3)) {
        reference.path = unquoted(arena, source, at + 3);
        reference.optional = true;
    } else if (note_engine_include(arena, file, at)) {
        return;
    } else if (lw_token_is_directive(source, at, "include")) {
        reference.kind = LW_COMPUTED_INCLUDE;
        reference.macro = reference.last == at + 2 ? lw_token_text(arena, source, at + 2) : NULL;
    } else if (lw_token_is_directive(source, at, "define") && reference.last == at + 3 &&
               is_quoted(source, at + 3)) {
        reference = (lw_reference){.kind = LW_PATH_MACRO,
                                   .first = at + 3,
                                   .last = at + 3,
                                   .path = unquoted(arena, source, at + 3),
                                   .macro = lw_token_text(arena, source, at + 2)};
    } else if (lw_token_is_directive(source, at, "line") ||
               (reference.last > at && lw_token_at(source, at + 1)->kind == LW_TOKEN_NUMBER)) {
        reference.kind = LW_LINE;
    } else if (lw_token_is_directive(source, at, "version")) {
        reference.kind = LW_VERSION;
        file->looks_like_glsl = true;
    } else if (lw_token_is_directive(source, at, "pragma") && lw_token_is(source, at + 2, "once")) {
        reference.kind = LW_PRAGMA_ONCE;
        file->once = true;
    } else {
        return;
    }
    LW_PUSH(arena, file->references, reference);
}

// `import a.b_c;` names a/b_c.slang, or else a/b-c.slang.
static void note_import(lw_arena *arena, lw_source_file *file, uint32_t at)
{
    const lw_source *source = file->source;
    uint32_t last = at + 1;
    lw_text path = {.arena = arena};
    lw_text_put(&path, is_quoted(source, last) ? unquoted(arena, source, last)
                                               : lw_token_text(arena, source, last));
    for (; lw_token_is(source, last + 1, "."); last += 2)
        lw_text_printf(&path, "/%s", lw_token_text(arena, source, last + 2));
    if (!lw_ends_with_any_case(lw_text_string(&path), ".slang"))
        lw_text_put(&path, ".slang");
    if (lw_token_is(source, last + 1, ";") &&
        lw_token_at(source, last)->line == lw_token_at(source, at + 1)->line)
        LW_PUSH(
            arena, file->references,
            (lw_reference){
                .kind = LW_IMPORT, .first = at + 1, .last = last, .path = lw_text_string(&path)});
}

static void mark_conditional_references(lw_source_file *file)
{
    const lw_source *source = file->source;
    uint32_t depth = 0, token = file->guard ? 1 : 0;
    for (uint32_t i = 0; i < file->references.count; i++) {
        for (; token < file->references.items[i].first; token++) {
            if (!source->tokens.items[token].in_directive ||
                !source->tokens.items[token].starts_line)
                continue;
            depth += lw_token_is_one_of(source, token + 1, "if ifdef ifndef");
            depth -= depth && lw_token_is(source, token + 1, "endif");
        }
        file->references.items[i].conditional = depth > 0;
    }
}

static void survey(lw_arena *arena, lw_source_file *file)
{
    const lw_source *source = file->source;
    if (lw_token_is_directive(source, 0, "ifndef") && lw_token_is_directive(source, 3, "define"))
        file->guard = lw_token_text(arena, source, 2);
    for (uint32_t i = 0; i < source->tokens.count; i++) {
        const lw_token *t = &source->tokens.items[i];
        if (t->in_directive && t->starts_line)
            note_directive(arena, file, i);
        else if (t->starts_line && note_engine_include(arena, file, i))
            i = LW_LAST(file->references).last;
        if (t->kind != LW_TOKEN_WORD)
            continue;
        if (lw_token_is(source, i, "NonUniformResourceIndex"))
            LW_PUSH(arena, file->references,
                    (lw_reference){.kind = LW_MARK, .first = i, .last = i});
        else if (lw_token_is(source, i, "IncrementCounter") ||
                 lw_token_is(source, i, "DecrementCounter"))
            LW_PUSH(arena, file->references,
                    (lw_reference){.kind = LW_COUNTER, .first = i, .last = i});
        else if (lw_token_is(source, i, "__has_include") && is_quoted(source, i + 2))
            LW_PUSH(arena, file->references,
                    (lw_reference){.kind = LW_HAS_INCLUDE,
                                   .first = i + 2,
                                   .last = i + 2,
                                   .path = unquoted(arena, source, i + 2)});
        else if (!t->in_directive &&
                 (lw_token_is(source, i, "import") || lw_token_is(source, i, "__include") ||
                  lw_token_is(source, i, "__import")))
            note_import(arena, file, i);
        file->has_main |= lw_token_is(source, i, "main");
    }
    file->mentions_vulkan = lw_mentions_vulkan(source);
    mark_conditional_references(file);
    const lw_token *comment = source->comments.count ? &LW_LAST(source->comments) : NULL;
    file->ends_in_comment = comment && source->text[comment->offset + 1] == '*' &&
                            !strstr(source->text + comment->offset + 2, "*/");
    file->waivers = lw_find_waivers(arena, source);
}

// Returns the file stored under `real_path`, storing `fresh` if there is none and it is not NULL.
static const lw_source_file *share(lw_files *files, const char *path, const char *real_path,
                                   slot *fresh)
{
    lw_lock_acquire(files->lock);
    uint32_t id = lw_map_get_string(&files->ids, real_path);
    if (id == LW_NONE && fresh) {
        id = lw_map_intern_string(&files->ids, real_path, files->slots.count);
        LW_PUSH(&files->arena, files->slots,
                (slot *)lw_copy(&files->arena, fresh, 1, sizeof *fresh));
    } else if (fresh) {
        lw_arena_free(&fresh->arena); // another thread was quicker
    }
    if (id != LW_NONE)
        lw_map_intern_string(&files->ids, path, id);
    const lw_source_file *file = id == LW_NONE ? NULL : &files->slots.items[id]->file;
    lw_lock_release(files->lock);
    return file;
}

static const lw_source_file *add(lw_files *files, const char *path, const char *real_path,
                                 lw_bytes bytes, lw_problem *problem)
{
    slot fresh = {.file.owner = files};
    fresh.file.real_path = lw_strdup(&fresh.arena, real_path);
    const lw_source *source = fresh.file.source =
        lw_source_new(&fresh.arena, fresh.file.real_path, bytes, problem);
    if (!source) {
        lw_arena_free(&fresh.arena);
        return NULL;
    }
    fresh.file.converted =
        source->size != bytes.size || memcmp(source->text, bytes.data, bytes.size) != 0;
    fresh.file.quotable = !lw_files_is_private(files, &fresh.arena, real_path);
    fresh.file.is_stand_in = lw_starts_with(real_path, STAND_IN_FOLDER);
    survey(&fresh.arena, &fresh.file);
    return share(files, path, fresh.file.real_path, &fresh);
}

void lw_files_overlay(lw_files *files, lw_arena *scratch, const char *path, lw_bytes text)
{
    lw_problem ignored = {.arena = scratch};
    lw_bytes saved;
    if (lw_file_read(scratch, path, &saved, &ignored) && saved.size == text.size &&
        !memcmp(saved.data, text.data, text.size))
        return;
    files->overlaid |= add(files, path, path, text, &ignored) != NULL;
    files->overlay_key = lw_key_add(lw_key_add_string(files->overlay_key, path), text);
}

lw_key lw_files_overlay_key(const lw_files *files)
{
    return files->overlay_key;
}

bool lw_files_have_overlays(const lw_files *files)
{
    return files->overlaid;
}

const char *lw_files_stand_in(lw_files *files, lw_arena *scratch, const char *name, lw_bytes text)
{
    const char *path = lw_format(scratch, STAND_IN_FOLDER "%s", name);
    if (!share(files, path, path, NULL))
        add(files, path, path, text, &(lw_problem){.arena = scratch});
    return path;
}

void lw_files_pipe(lw_files *files, lw_arena *scratch, lw_bytes bytes)
{
    add(files, LW_STANDARD_INPUT, LW_STANDARD_INPUT, bytes, &(lw_problem){.arena = scratch});
}

const lw_source_file *lw_files_open(lw_files *files, lw_arena *scratch, const char *path,
                                    lw_problem *problem)
{
    const lw_source_file *known = share(files, path, path, NULL);
    if (known)
        return known;
    const char *real_path = lw_file_real_path(scratch, path);
    known = real_path ? share(files, path, real_path, NULL) : NULL;
    lw_bytes bytes;
    if (known || !lw_file_read(scratch, path, &bytes, problem))
        return known;
    return add(files, path, real_path ? real_path : path, bytes, problem);
}
