// The source of each file that a module names, with its waivers.

#include "driver/run.h"

#include "source/bare_tests.h"

#include <string.h>

// A file that may not be quoted is shown like one whose text is lost, but keeps its waivers.
static void add_file(lw_unit_files *a, const char *path, const char *identity,
                     const lw_source *source, bool quotable, lw_waivers waivers)
{
    LW_PUSH(a->arena, a->files, (lw_known_file){path, identity, quotable ? source : NULL, source});
    LW_PUSH(a->arena, a->waivers, waivers);
    if (!a->unit->bundle && !lw_strings_contain(&a->job->identities, identity))
        LW_PUSH(&a->job->arena, a->job->identities, lw_strdup(&a->job->arena, identity));
}

// The text in the module is what was compiled, so it wins over a file that may have changed since.
static void add_foreign_file(lw_unit_files *a, const lw_file *file)
{
    lw_problem ignored = {.arena = a->arena};
    const char *path = NULL;
    // The toolkit's headers are only read if the entry point itself is in them.
    const lw_source_file *on_disk =
        file->system && !a->shows_toolkit
            ? NULL
            : lw_job_source(a->arena, a->run, a->job, file->path, &path);
    const lw_source *embedded =
        file->text ? lw_source_new(a->arena, file->path, (lw_bytes){file->text, strlen(file->text)},
                                   &ignored)
                   : NULL;
    // What a module of the user's holds is theirs to show. One compiled here holds its includes.
    bool text_is_users = embedded && !a->unit->bundle &&
                         !lw_files_is_private(a->run->files, a->arena, a->job->real_path);
    if (on_disk && (!embedded || lw_equal(embedded->text, on_disk->source->text))) {
        add_file(a, path, on_disk->real_path, text_is_users ? embedded : on_disk->source,
                 text_is_users || on_disk->quotable, on_disk->waivers);
        return;
    }
    // Two modules may each have a `main.hlsl` of their own.
    const char *identity = lw_format(
        a->arena, "%s %llx", file->path,
        embedded ? (unsigned long long)lw_key_add_string((lw_key){0}, embedded->text).low : 0);
    add_file(a, file->path, identity, embedded, text_is_users,
             embedded ? lw_find_waivers(a->arena, embedded) : (lw_waivers){0});
}

static void add_member(lw_unit_files *a, const lw_member *member)
{
    add_file(a, member->path, member->file->real_path, member->file->source, member->file->quotable,
             member->file->waivers);
}

// This is the first time that the module and the text of its files are both at hand.
static void mend_lines(const lw_unit_files *a)
{
    lw_module *module = (lw_module *)a->unit->module;
    const lw_source **sources = LW_NEW(a->arena, const lw_source *, module->files.count);
    for (uint32_t i = 0; i < module->files.count; i++)
        sources[i] = a->files.items[i].unquoted;
    lw_place_bare_tests(module, sources);
}

void lw_find_unit_files(lw_unit_files *a)
{
    const lw_module *module = a->unit->module;
    const lw_bundle *bundle = a->unit->bundle;
    a->shows_toolkit = a->run->report->annotates || a->run->report->profiles ||
                       a->run->options.level == LW_SEVERITY_HINT;
    for (uint32_t i = 0; i < module->files.count; i++)
        a->shows_toolkit &= module->files.items[i].system;
    for (uint32_t i = 0; i < module->files.count; i++) {
        const lw_member *member =
            bundle ? lw_bundle_member(bundle, module->files.items[i].path) : NULL;
        if (member)
            add_member(a, member);
        else
            add_foreign_file(a, &module->files.items[i]);
    }
    if (module->flags & LW_FROM_GLSL)
        mend_lines(a);
    for (uint32_t i = 0; bundle && i < bundle->members.count; i++) {
        bool listed = false;
        for (uint32_t k = 0; k < module->files.count; k++)
            listed |= a->files.items[k].identity == bundle->members.items[i].file->real_path;
        if (!listed)
            add_member(a, &bundle->members.items[i]);
    }
}
