// The source of each file that a module names, with its waivers.

#include "input/loader.h"

#include "source/bare_tests.h"

#include <string.h>

typedef struct finder {
    const lw_loader *loader;
    lw_arena *arena;
    lw_unit *unit;
    bool reads_toolkit; // all the module's files are the toolkit's headers, so those are read
} finder;

// A file that may not be quoted is shown like one whose text is lost, but keeps its waivers.
static void add_file(const finder *f, const char *path, const char *canonical_path,
                     const lw_source *source, bool quotable, lw_waivers waivers)
{
    LW_PUSH(f->arena, f->unit->files,
            (lw_known_file){path, canonical_path, quotable ? source : NULL, source});
    LW_PUSH(f->arena, f->unit->waivers, waivers);
    if (!f->unit->source_set)
        lw_note_file(f->loader->notes, canonical_path);
}

// Adds a file that lanewise did not gather for the compiler itself. Text that is embedded in the
// module is what was compiled, so it wins over a file on disk that has changed since.
static void add_named_file(const finder *f, const lw_file *file)
{
    lw_problem ignored = {.arena = f->arena};
    const char *path = NULL;
    const lw_source_file *on_disk =
        file->system && !f->reads_toolkit ? NULL : lw_find_source(f->loader, file->path, &path);
    const lw_source *embedded =
        file->text ? lw_source_new(f->arena, file->path, (lw_bytes){file->text, strlen(file->text)},
                                   &ignored)
                   : NULL;
    // Text in a module that the user gave may be quoted. A module that lanewise compiled embeds all
    // that the shader includes, which may be private.
    bool text_is_users =
        embedded && !f->unit->source_set &&
        !lw_files_is_private(f->loader->compilers->files, f->arena, f->loader->input->real_path);
    if (on_disk && (!embedded || lw_equal(embedded->text, on_disk->source->text))) {
        add_file(f, path, on_disk->real_path, text_is_users ? embedded : on_disk->source,
                 text_is_users || on_disk->quotable, on_disk->waivers);
        return;
    }
    // Two modules may each have a `main.hlsl` of their own.
    const char *canonical_path = lw_format(
        f->arena, "%s %llx", file->path,
        embedded ? (unsigned long long)lw_key_add_string((lw_key){0}, embedded->text).low : 0);
    add_file(f, file->path, canonical_path, embedded, text_is_users,
             embedded ? lw_find_waivers(f->arena, embedded) : (lw_waivers){0});
}

static void add_member(const finder *f, const lw_source_copy *member)
{
    add_file(f, member->path, member->file->real_path, member->file->source, member->file->quotable,
             member->file->waivers);
}

// glslang gives some conditions the wrong line. They are corrected here, the first point at which
// both the module and the text of its files are known.
static void correct_glsl_lines(const finder *f)
{
    lw_module *module = (lw_module *)f->unit->module;
    const lw_source **sources = LW_NEW(f->arena, const lw_source *, module->files.count);
    for (uint32_t i = 0; i < module->files.count; i++)
        sources[i] = f->unit->files.items[i].source_for_analysis;
    lw_place_bare_tests(module, sources);
}

void lw_find_unit_files(const lw_loader *l, lw_unit *unit)
{
    finder *f = &(finder){l, l->arena, unit, true};
    const lw_module *module = f->unit->module;
    const lw_source_set *source_set = f->unit->source_set;
    for (uint32_t i = 0; i < module->files.count; i++)
        f->reads_toolkit &= module->files.items[i].system;
    for (uint32_t i = 0; i < module->files.count; i++) {
        const lw_source_copy *member =
            source_set ? lw_source_set_find(source_set, module->files.items[i].path) : NULL;
        if (member)
            add_member(f, member);
        else
            add_named_file(f, &module->files.items[i]);
    }
    if (module->flags & LW_FROM_GLSL)
        correct_glsl_lines(f);
    for (uint32_t i = 0; source_set && i < source_set->copies.count; i++) {
        bool listed = false;
        for (uint32_t k = 0; k < module->files.count; k++)
            listed |= f->unit->files.items[k].canonical_path ==
                      source_set->copies.items[i].file->real_path;
        if (!listed)
            add_member(f, &source_set->copies.items[i]);
    }
}
