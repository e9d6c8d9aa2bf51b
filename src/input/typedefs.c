// A mangled name has the real types of a kernel's parameters, but `extern "C"` and OpenCL leave
// only what the source calls them. Definitions are looked for there, and in the headers that it
// includes.

#include "input/typedefs.h"

#include "base/element.h"
#include "source/definitions.h"

#include <string.h>

enum {
    MOST_SOURCES = 256,
    MOST_SPELLINGS = 32,
};

typedef struct resolver {
    const lw_loader *loader;
    lw_arena *arena;
    lw_source_list sources;
} resolver;

static void add_header(resolver *r, const lw_source *includer, const char *name)
{
    const lw_loader *l = r->loader;
    const lw_strings *folders = &l->input->recipe.include_dirs;
    const char *path = lw_file_find(r->arena, lw_path_folder(r->arena, includer->path), name);
    for (uint32_t i = 0; !path && i < folders->count; i++)
        path = lw_file_find(r->arena, folders->items[i], name);
    path = path ? lw_file_real_path(r->arena, path) : NULL;
    const lw_source_file *file = path ? lw_find_source(l, path, NULL) : NULL;
    for (uint32_t i = 0; file && i < r->sources.count; i++)
        if (r->sources.items[i] == file->source)
            return;
    if (file && file->source && r->sources.count < MOST_SOURCES)
        LW_PUSH(r->arena, r->sources, file->source);
}

static void add_headers(resolver *r)
{
    for (uint32_t k = 0; k < r->sources.count; k++) {
        const lw_source *source = r->sources.items[k];
        lw_ids uses = lw_uses_of(source, "include");
        for (uint32_t i = 0; i < uses.count; i++) {
            const lw_token *name = lw_token_at(source, uses.items[i] + 1);
            if (name->in_directive && name->kind == LW_TOKEN_STRING && name->size > 2)
                add_header(r, source,
                           lw_strndup(r->arena, source->text + name->offset + 1, name->size - 2));
        }
    }
}

lw_source_list lw_find_declarations(const lw_loader *l, const lw_unit *unit)
{
    resolver r = {l, l->arena, {0}};
    for (uint32_t i = 0; i < unit->files.count; i++)
        if (unit->files.items[i].source_for_analysis)
            LW_PUSH(l->arena, r.sources, unit->files.items[i].source_for_analysis);
    add_headers(&r);
    return r.sources;
}

// The command line's definition wins, since a source guards its own with `#ifndef`.
static lw_strings meanings_of(const resolver *r, const char *word)
{
    lw_strings meanings = {0};
    const lw_strings *defines = &r->loader->input->recipe.defines;
    for (uint32_t i = defines->count; i-- && !meanings.count;)
        if (lw_starts_with(defines->items[i], word) && defines->items[i][strlen(word)] == '=')
            LW_PUSH(r->arena, meanings, defines->items[i] + strlen(word) + 1);
    lw_spans found = {0};
    for (uint32_t i = 0; !meanings.count && i < r->sources.count; i++)
        lw_find_definitions(r->arena, r->sources.items[i], word, &found);
    for (uint32_t i = 0; i < found.count; i++)
        LW_PUSH(r->arena, meanings, lw_span_text(r->arena, found.items[i]));
    return meanings;
}

// Adds the spellings that replacing the first defined word gives. False if there is no such word.
static bool expand(const resolver *r, const char *type, lw_strings *spellings)
{
    for (const char *at = type; *(at += strspn(at, " *&"));) {
        const char *word = lw_strndup(r->arena, at, strcspn(at, " *&"));
        lw_strings meanings = lw_is_one_of(word, "const volatile unsigned signed char short int "
                                                 "long float double bool __restrict__")
                                  ? (lw_strings){0}
                                  : meanings_of(r, word);
        for (uint32_t i = 0; i < meanings.count; i++) {
            const char *spelling = lw_format(r->arena, "%.*s%s%s", (int)(at - type), type,
                                             meanings.items[i], at + strlen(word));
            if (!lw_strings_contain(spellings, spelling))
                LW_PUSH(r->arena, *spellings, spelling);
        }
        if (meanings.count)
            return true;
        at += strlen(word);
    }
    return false;
}

static bool can_have_size(lw_arena *arena, const char *type, uint32_t size)
{
    lw_element element;
    uint32_t count = 0;
    return strpbrk(type, "*&") || !lw_element_of_type(arena, type, &element, &count) ||
           element.bytes * count == size;
}

const char *lw_resolve_type(const lw_loader *l, lw_arena *arena, const lw_source *source,
                            const char *type, uint32_t size)
{
    resolver r = {l, arena, {0}};
    LW_PUSH(arena, r.sources, source);
    add_headers(&r);
    lw_strings spellings = {0}, resolved = {0};
    LW_PUSH(arena, spellings, type);
    for (uint32_t i = 0; i < spellings.count; i++) {
        if (spellings.count > MOST_SPELLINGS)
            return type;
        if (!expand(&r, spellings.items[i], &spellings) &&
            can_have_size(arena, spellings.items[i], size))
            LW_PUSH(arena, resolved, spellings.items[i]);
    }
    return resolved.count == 1 ? resolved.items[0] : type;
}
