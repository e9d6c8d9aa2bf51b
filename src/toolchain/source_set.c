#include "toolchain/source_set.h"

#include "base/map.h"
#include "isa/spirv/spirv.h"
#include "toolchain/replacements.h"
#include "toolchain/unity_includes.h"

#include <string.h>

// Put before an include that was not found, so that it cannot match a copy by chance.
#define MISSING "lanewise-missing/"

enum {
    MOST_MEMBERS = 20000
};

typedef struct gatherer {
    lw_arena *arena;
    lw_files *files;
    const lw_recipe *recipe;
    lw_source_set *source_set;
    lw_map ids, names;
    bool seeks;               // in the checked tree, for an include that is not found
    lw_strings found_folders; // where that has found some
} gatherer;

// A copy keeps its name where it can, since a Slang module is named after its file.
static const char *name_copy(gatherer *g, const char *path)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-";
    const char *name = lw_path_name(path);
    uint32_t id = g->source_set->copies.count;
    if (name[strspn(name, plain)] || *name == '-' || lw_starts_with(name, "lanewise") ||
        lw_map_intern_string(&g->names, name, id) != id)
        return lw_format(g->arena, "lanewise_%u%s", id,
                         lw_ends_with_any_case(name, ".slang") ? ".slang" : ".h");
    return name;
}

static uint32_t add_member(gatherer *g, const char *path, uint32_t includer, lw_problem *problem)
{
    lw_source_set *source_set = g->source_set;
    const lw_source_file *file = lw_files_open(g->files, g->arena, path, problem);
    if (!file)
        return LW_NONE;
    uint32_t id = lw_map_intern_string(&g->ids, file->real_path, source_set->copies.count);
    if (id < source_set->copies.count)
        return id;
    // `a/../b` is not `b` when `a` is a link.
    const char *tidy = includer == LW_NONE ? path : lw_path_tidy(g->arena, path);
    if (!lw_equal(tidy, path) && !lw_equal(lw_file_real_path(g->arena, tidy), file->real_path))
        tidy = path;
    lw_source_copy source_copy = {.file = file,
                                  .path = tidy,
                                  .name = name_copy(g, path),
                                  .includer = includer,
                                  .targets = lw_new_ids(g->arena, file->references.count)};
    LW_PUSH(g->arena, source_set->copies, source_copy);
    source_set->glsl |= file->looks_like_glsl;
    source_set->has_main |= file->has_main;
    source_set->mentions_vulkan |= file->mentions_vulkan;
    return id;
}

static const char *find_in(gatherer *g, const char *folder, const lw_reference *reference)
{
    const char *path = lw_file_find(g->arena, folder, reference->path);
    if (!path && reference->kind == LW_IMPORT)
        path = lw_file_find(g->arena, folder, lw_replace(g->arena, reference->path, "_", "-"));
    return path && lw_file_info_of(path).kind == LW_REGULAR ? path : NULL;
}

static const char *find_in_folders(gatherer *g, const lw_strings *folders,
                                   const lw_reference *reference)
{
    const char *path = NULL;
    for (uint32_t i = 0; !path && i < folders->count; i++)
        path = find_in(g, folders->items[i], reference);
    return path;
}

// As DXC searches: beside the includer, beside the files that included that, then the -I folders.
// For a name in angle brackets, the -I folders come first.
static const char *resolve(gatherer *g, uint32_t source_copy, const lw_reference *reference)
{
    const lw_strings *folders = &g->recipe->include_dirs;
    const char *path = reference->angled ? find_in_folders(g, folders, reference) : NULL;
    for (; !path && source_copy != LW_NONE;
         source_copy = g->source_set->copies.items[source_copy].includer)
        path = find_in(g, lw_path_folder(g->arena, g->source_set->copies.items[source_copy].path),
                       reference);
    return path ? path : find_in_folders(g, folders, reference);
}

// A header that is shared with host code includes much that no shader needs, so an include under a
// condition is sought only once a compile has asked for it.
static bool is_reached(const gatherer *g, uint32_t includer, const lw_reference *reference)
{
    return (!reference->conditional && !g->source_set->copies.items[includer].conditional) ||
           lw_strings_contain(&g->recipe->needed_includes, reference->path);
}

// Slang has modules of its own, and a test for a file must not make that file appear.
static bool may_be_sought(const lw_reference *reference)
{
    return reference->kind == LW_IMPORT ? !lw_is_one_of(reference->path, "glsl.slang core.slang")
                                        : reference->kind != LW_HAS_INCLUDE && !reference->optional;
}

// A folder that has served once stands in for a -I: it settles a tie, and serves under conditions.
static const char *seek_in_tree(gatherer *g, uint32_t includer, const lw_reference *reference)
{
    const char *known = find_in_folders(g, &g->found_folders, reference), *input = g->recipe->path,
               *from = g->source_set->copies.items[includer].path;
    if (lw_strings_contain(&g->recipe->empty_includes, reference->path))
        return NULL;
    if (!known && !(g->seeks && may_be_sought(reference) && is_reached(g, includer, reference)))
        return NULL;
    lw_source_tree *tree = lw_files_tree(g->files);
    lw_headers found = lw_tree_seek(tree, g->arena, input, from, reference->path);
    if (found.count != 1) {
        // The compiler must get to report it, though it may be all that shows this to be a shader.
        g->source_set->has_main |= !known;
        return known ? lw_path_like(g->arena, input, known) : NULL;
    }
    lw_tree_note_use(tree, input, found.items[0].folder);
    if (!lw_strings_contain(&g->found_folders, found.items[0].folder))
        LW_PUSH(g->arena, g->found_folders, found.items[0].folder);
    return lw_path_like(g->arena, input, found.items[0].path);
}

// Adds what a reference names, as seen from `includer`. `*target` stays LW_NONE if it is not found.
static bool add_target(gatherer *g, uint32_t includer, const lw_reference *reference,
                       uint32_t *target, lw_problem *problem)
{
    const char *path = resolve(g, includer, reference);
    if (!path)
        path = seek_in_tree(g, includer, reference);
    if (!path && g->seeks && may_be_sought(reference) && is_reached(g, includer, reference))
        path = lw_find_unity_include(g->arena, g->files, g->recipe->path, reference->path);
    if (!path)
        return true;
    uint32_t fresh = g->source_set->copies.count;
    *target = add_member(g, path, includer, problem);
    if (*target == LW_NONE)
        problem->file = path;
    if (*target == fresh)
        g->source_set->copies.items[fresh].conditional = !is_reached(g, includer, reference);
    return *target != LW_NONE;
}

static void add_search(gatherer *g, const char *folder)
{
    const char *real = lw_file_real_path(g->arena, folder);
    if (real && !lw_strings_contain(&g->source_set->search, real))
        LW_PUSH(g->arena, g->source_set->search, real);
}

static bool follow(gatherer *g, uint32_t id, lw_problem *problem)
{
    lw_source_copy source_copy = g->source_set->copies.items[id];
    for (uint32_t i = 0; i < source_copy.file->references.count; i++) {
        const lw_reference *reference = &source_copy.file->references.items[i];
        if (reference->path && reference->kind != LW_PATH_MACRO &&
            (g->seeks || !reference->is_engine_spelling) &&
            !add_target(g, id, reference, &source_copy.targets[i], problem))
            return false;
    }
    return g->source_set->copies.count <= MOST_MEMBERS ||
           LW_FAIL(problem, LW_UNSUPPORTED, "the shader includes more than %d files", MOST_MEMBERS);
}

// For `#include NAME`, adds the files that the definitions of NAME give. Returns whether there are
// any.
static bool follow_macro(gatherer *g, uint32_t includer, const char *macro, lw_problem *problem)
{
    lw_source_set *source_set = g->source_set;
    bool any = false;
    for (uint32_t i = 0; i < source_set->defines.count; i++) {
        const char *define = g->recipe->defines.items[i], *value = define + strcspn(define, "=");
        if ((size_t)(value - define) != strlen(macro) || !lw_starts_with(define, macro) ||
            strlen(value) < 4 || !strchr("\"<", value[1]))
            continue;
        lw_reference reference = {.path = lw_strndup(g->arena, value + 2, strlen(value) - 3),
                                  .angled = value[1] == '<'};
        uint32_t target = LW_NONE;
        if (add_target(g, includer, &reference, &target, problem) && target != LW_NONE)
            source_set->defines.items[i] =
                lw_format(g->arena, "%s=\"%s\"", macro, source_set->copies.items[target].name);
        any |= target != LW_NONE;
    }
    for (uint32_t id = 0; id < source_set->copies.count; id++) {
        lw_source_copy source_copy = source_set->copies.items[id];
        for (uint32_t i = 0; i < source_copy.file->references.count; i++) {
            const lw_reference *reference = &source_copy.file->references.items[i];
            if (reference->kind == LW_PATH_MACRO && lw_equal(reference->macro, macro) &&
                add_target(g, includer, reference, &source_copy.targets[i], problem))
                any |= source_copy.targets[i] != LW_NONE;
        }
    }
    return any;
}

static void follow_macros(gatherer *g, lw_problem *problem)
{
    lw_source_set *source_set = g->source_set;
    source_set->open = false;
    source_set->search.count = 0;
    for (uint32_t id = 0; id < source_set->copies.count; id++) {
        lw_source_copy source_copy = source_set->copies.items[id];
        for (uint32_t i = 0; i < source_copy.file->references.count; i++) {
            const lw_reference *reference = &source_copy.file->references.items[i];
            if (reference->kind != LW_COMPUTED_INCLUDE ||
                (reference->macro && follow_macro(g, id, reference->macro, problem)))
                continue;
            source_set->open = true;
            add_search(g, lw_path_folder(g->arena, source_copy.path));
        }
    }
}

// Peels off the members that nothing left includes. Only cycles, and what they include, remain.
static bool has_cycle(lw_arena *arena, const lw_source_set *source_set)
{
    uint32_t *includers = LW_NEW(arena, uint32_t, source_set->copies.count);
    for (uint32_t id = 0; id < source_set->copies.count; id++)
        for (uint32_t i = 0; i < source_set->copies.items[id].file->references.count; i++)
            if (source_set->copies.items[id].targets[i] != LW_NONE)
                includers[source_set->copies.items[id].targets[i]]++;
    lw_ids peeled = {0};
    if (!includers[0])
        LW_PUSH(arena, peeled, 0);
    for (uint32_t k = 0; k < peeled.count; k++) {
        const lw_source_copy *source_copy = &source_set->copies.items[peeled.items[k]];
        for (uint32_t i = 0; i < source_copy->file->references.count; i++)
            if (source_copy->targets[i] != LW_NONE && --includers[source_copy->targets[i]] == 0)
                LW_PUSH(arena, peeled, source_copy->targets[i]);
    }
    return peeled.count < source_set->copies.count;
}

// One that is not found may be the compiler's own.
static void add_forced(gatherer *g, const char *path, lw_problem *problem)
{
    uint32_t id =
        lw_file_info_of(path).kind == LW_REGULAR ? add_member(g, path, 0, problem) : LW_NONE;
    LW_PUSH(g->arena, g->source_set->forced,
            id == LW_NONE ? path : g->source_set->copies.items[id].name);
}

// Not every glslang has -P and --glsl-version, so the copy is given what they stand for.
static void read_glsl_options(lw_arena *arena, const lw_recipe *recipe, lw_source_set *source_set)
{
    lw_text preamble = {.arena = arena};
    for (uint32_t i = 0; i < recipe->options.count; i++) {
        const char *option = recipe->options.items[i];
        if (lw_starts_with(option, "-P"))
            lw_text_printf(&preamble, "\n%s", option + 2);
        else if (lw_starts_with(option, "-U"))
            lw_text_printf(&preamble, "\n#undef %s", option + 2);
        else if (i && lw_equal(recipe->options.items[i - 1], "--glsl-version"))
            source_set->version = option;
    }
    source_set->preamble = preamble.size ? lw_text_string(&preamble) : NULL;
    source_set->glsl = source_set->version;
}

static bool gather(lw_arena *arena, lw_files *files, const lw_recipe *recipe, bool seeks,
                   lw_source_set *source_set, lw_problem *problem)
{
    const lw_strings *include_dirs = &recipe->include_dirs;
    *source_set = (lw_source_set){.empty_includes = recipe->empty_includes};
    lw_strings_append(arena, &source_set->defines, &recipe->defines);
    gatherer g = {.arena = arena,
                  .files = files,
                  .recipe = recipe,
                  .source_set = source_set,
                  .ids.arena = arena,
                  .names.arena = arena,
                  .seeks = seeks};
    if (recipe->dialect == LW_GLSLANG)
        read_glsl_options(arena, recipe, source_set);
    add_member(&g, recipe->path, LW_NONE, problem);
    for (uint32_t i = 0; i < recipe->forced_includes.count && problem->status == LW_OK; i++)
        add_forced(&g, recipe->forced_includes.items[i], problem);
    for (uint32_t id = 0; id < source_set->copies.count && problem->status == LW_OK; id++)
        if (follow(&g, id, problem) && id + 1 == source_set->copies.count)
            follow_macros(&g, problem);
    if (problem->status != LW_OK)
        return false;
    for (uint32_t i = 0; source_set->open && i < include_dirs->count; i++)
        add_search(&g, include_dirs->items[i]);
    source_set->cyclic = has_cycle(arena, source_set);
    return true;
}

bool lw_source_set_gather(lw_arena *arena, lw_files *files, const lw_recipe *recipe,
                          lw_source_set *source_set, lw_problem *problem)
{
    return gather(arena, files, recipe, true, source_set, problem);
}

bool lw_source_set_gather_kernel(lw_arena *arena, lw_files *files, const lw_recipe *recipe,
                                 lw_source_set *source_set, lw_problem *problem)
{
    return gather(arena, files, recipe, false, source_set, problem);
}

lw_key lw_source_set_key(const lw_source_set *source_set)
{
    lw_key key = lw_key_add_string((lw_key){0}, source_set->version ? source_set->version : "");
    key = lw_key_add_string(key, source_set->preamble ? source_set->preamble : "");
    key = lw_key_add_string(key, source_set->epilogue ? source_set->epilogue : "");
    if (source_set->includes_once)
        key = lw_key_add_string(key, "once");
    for (uint32_t i = 0; i < source_set->empty_includes.count; i++)
        key = lw_key_add_string(key, source_set->empty_includes.items[i]);
    for (uint32_t id = 0; id < source_set->copies.count; id++) {
        const lw_source_copy *source_copy = &source_set->copies.items[id];
        key = lw_key_add_replacements(lw_key_add_string(key, source_copy->name), source_copy);
        key = lw_key_add(
            key, (lw_bytes){source_copy->file->source->text, source_copy->file->source->size});
        key = lw_key_add(
            key, (lw_bytes){(const char *)source_copy->targets,
                            source_copy->file->references.count * sizeof *source_copy->targets});
    }
    return key;
}

typedef struct copier {
    const lw_source_set *source_set;
    lw_compiler compiler;
    uint32_t id;
    lw_text out;
    bool marks, counters;   // that the copy needs stand-ins for
    uint32_t first_shifted; // the first token after lines were added under an `#if`, or 0
} copier;

static const char *once_macro(lw_arena *arena, uint32_t id)
{
    return lw_format(arena, "LANEWISE_ONCE_%u", id);
}

// Slang rejects a cycle of includes even when guards make it harmless, so the guard is tested
// first.
static bool write_include(copier *c, const lw_reference *reference, uint32_t target)
{
    lw_arena *arena = c->out.arena;
    if (target == LW_NONE && reference->optional)
        return false;
    if (target == LW_NONE && lw_strings_contain(&c->source_set->empty_includes, reference->path))
        return false;
    if (target == LW_NONE) {
        lw_text_printf(&c->out, "#include \"" MISSING "%s\"",
                       lw_replace(arena, lw_replace(arena, reference->path, "\\", "/"), "\"", "'"));
        return false;
    }
    const lw_source_copy *source_copy = &c->source_set->copies.items[target];
    const char *guard =
        source_copy->file->once ? once_macro(arena, target) : source_copy->file->guard;
    bool tested = guard && c->compiler == LW_SLANG && c->source_set->cyclic;
    if (tested)
        lw_text_printf(&c->out, "#ifndef %s\n#include \"%s\"\n#endif", guard, source_copy->name);
    else
        lw_text_printf(&c->out, "#include \"%s\"", source_copy->name);
    return tested;
}

// The shader's copy opens with the one #version and what must follow it. glslang has no `#pragma
// once`, so such a file gets a guard.
static void begin_glsl(copier *c)
{
    const lw_source_set *source_set = c->source_set;
    if (!c->id && source_set->version) {
        int digits = (int)strspn(source_set->version, "0123456789");
        // glslc allows includes without being asked.
        lw_text_printf(&c->out,
                       "#version %.*s %s\n#extension GL_GOOGLE_include_directive : enable%s\n",
                       digits, source_set->version, source_set->version + digits,
                       source_set->preamble ? source_set->preamble : "");
    }
    if (source_set->copies.items[c->id].file->once || source_set->includes_once)
        lw_text_printf(&c->out, "#ifndef %s\n", once_macro(c->out.arena, c->id));
    if (source_set->includes_once)
        lw_text_printf(&c->out, "#define %s\n", once_macro(c->out.arena, c->id));
    lw_text_put(&c->out, "#line 1\n");
}

static void end_glsl(copier *c)
{
    if (c->source_set->copies.items[c->id].file->once || c->source_set->includes_once)
        lw_text_put(&c->out, "\n#endif\n");
    if (!c->id && c->source_set->epilogue)
        lw_text_printf(&c->out, "\n%s", c->source_set->epilogue);
    // glslang 12 spoils a string's terminator if a byte above 127 is in the same word.
    lw_text_put(&c->out, "   ");
}

// Writes what stands for the reference's tokens. Returns whether that added lines.
static bool rewrite(copier *c, const lw_reference *reference, uint32_t target, lw_bytes original)
{
    // What was not found may be one of the toolkit's headers.
    if (c->compiler == LW_NVCC && target == LW_NONE) {
        lw_text_add(&c->out, original.data, original.size);
        return false;
    }
    if (reference->kind == LW_INCLUDE)
        return write_include(c, reference, target);
    if (reference->kind == LW_LINE || (reference->kind == LW_VERSION && c->compiler == LW_GLSLANG))
        return false;
    if (reference->kind == LW_PRAGMA_ONCE && c->compiler == LW_GLSLANG) {
        lw_text_printf(&c->out, "#define %s", once_macro(c->out.arena, c->id));
        return false;
    }
    if (reference->kind == LW_HAS_INCLUDE && target == LW_NONE) {
        lw_text_put(&c->out, "\"" MISSING "file\"");
        return false;
    }
    if (target != LW_NONE) {
        lw_text_printf(&c->out, "\"%s\"", c->source_set->copies.items[target].name);
        return false;
    }
    if (reference->kind == LW_MARK && c->compiler == LW_SLANG) {
        // As long as the name that it replaces, so that columns stay as they are.
        lw_text_printf(&c->out, LW_SPIRV_MARK_FUNCTION "%03u", c->id);
        c->marks = true;
        return false;
    }
    if (reference->kind == LW_COUNTER && c->compiler == LW_SLANG) {
        lw_text_put(&c->out, "lanewise_counter");
        c->counters = true;
        return false;
    }
    lw_text_add(&c->out, original.data, original.size);
    if (reference->kind == LW_PRAGMA_ONCE && c->compiler == LW_SLANG && c->source_set->cyclic) {
        lw_text_printf(&c->out, "\n#define %s", once_macro(c->out.arena, c->id));
        return true;
    }
    return false;
}

static void write_span(copier *c, lw_edit_writer *writer, size_t from, size_t to)
{
    const lw_source_copy *source_copy = &c->source_set->copies.items[c->id];
    if (source_copy->replacements)
        lw_write_replaced(source_copy, from, to, &c->out);
    else
        lw_write_edited(writer, from, to, &c->out);
}

// The `#line` after added lines has no effect where a condition leaves it out, so each later end of
// a branch gets one too.
static void write_text(copier *c, lw_edit_writer *writer, size_t from, size_t to)
{
    const lw_source *source = writer->source;
    for (uint32_t *at = &c->first_shifted;
         *at && *at < source->tokens.count && lw_token_at(source, *at)->offset < to; ++*at) {
        if (!lw_token_at(source, *at)->in_directive || !lw_token_at(source, *at)->starts_line ||
            !lw_token_is_one_of(source, *at + 1, "elif else endif"))
            continue;
        const lw_token *last = lw_token_at(source, lw_line_end(source, *at));
        if (last->offset < from || last->offset + last->size > to)
            continue;
        write_span(c, writer, from, last->offset + last->size);
        lw_text_printf(&c->out, "\n#line %u\n", last->line);
        from = last->offset + last->size;
    }
    write_span(c, writer, from, to);
}

static void copy(copier *c, const lw_source_edits *edits)
{
    const lw_source_copy *source_copy = &c->source_set->copies.items[c->id];
    const lw_source *source = source_copy->file->source;
    lw_edit_writer writer = {.edits = edits, .source = source, .copy = c->id};
    size_t copied = 0;
    for (uint32_t i = 0; edits && !c->id && i < edits->prelude.count; i++)
        lw_text_printf(&c->out, "%s\n#line 1\n", edits->prelude.items[i]);
    // nvcc's line table then names the user's file.
    if (c->compiler == LW_NVCC && !strpbrk(source_copy->file->real_path, "\"\\\n\r"))
        lw_text_printf(&c->out, "#line 1 \"%s\"\n", source_copy->file->real_path);
    if (c->compiler == LW_GLSLANG)
        begin_glsl(c);
    else if (!c->id && c->source_set->preamble)
        lw_text_printf(&c->out, "%s\n#line 1\n", c->source_set->preamble);
    else if (c->id && c->source_set->includes_once)
        lw_text_put(&c->out, "#pragma once\n#line 1\n");
    for (uint32_t i = 0; i < source_copy->file->references.count; i++) {
        const lw_reference *reference = &source_copy->file->references.items[i];
        const lw_token *first = lw_token_at(source, reference->first),
                       *last = lw_token_at(source, reference->last);
        if (first->offset < copied || lw_replacement_of(source_copy, reference->first))
            continue;
        write_text(c, &writer, copied, first->offset);
        copied = last->offset + last->size;
        if (!rewrite(c, reference, source_copy->targets[i],
                     (lw_bytes){source->text + first->offset, copied - first->offset}) &&
            (reference->kind != LW_INCLUDE || first->line == last->line))
            continue;
        lw_text_printf(&c->out, "\n#line %u\n", last->line);
        if (reference->conditional)
            c->first_shifted = reference->last + 1;
    }
    write_text(c, &writer, copied, source->size);
    lw_text_char(&c->out, '\n');
    if (c->compiler == LW_GLSLANG)
        end_glsl(c);
    // Slang cannot make SPIR-V of a buffer's hidden counter. Any atomic varies in the same way.
    if (c->counters)
        lw_text_put(&c->out, "\n#ifndef LANEWISE_COUNTER\n#define LANEWISE_COUNTER\n"
                             "RWStructuredBuffer<uint> lanewise_counters;\n"
                             "extension<T> RWStructuredBuffer<T> { uint lanewise_counter() {\n"
                             "uint __old; InterlockedAdd(lanewise_counters[0], 1, __old); return "
                             "__old; } }\n#endif\n");
    if (c->marks)
        lw_text_printf(&c->out,
                       "\n#ifndef LANEWISE_MARK_%u\n#define LANEWISE_MARK_%u\n"
                       "[noinline] __generic<T> T " LW_SPIRV_MARK_FUNCTION
                       "%03u(T index) { return index; }\n#endif\n",
                       c->id, c->id, c->id);
}

bool lw_source_set_write(lw_arena *arena, const lw_source_set *source_set, lw_compiler compiler,
                         const lw_source_edits *edits, const char *folder, lw_problem *problem)
{
    for (uint32_t id = 0; id < source_set->copies.count; id++) {
        copier c = {.source_set = source_set, .compiler = compiler, .id = id, .out.arena = arena};
        copy(&c, edits);
        if (!lw_file_write(lw_path_join(arena, folder, source_set->copies.items[id].name),
                           lw_text_bytes(&c.out), problem))
            return false;
    }
    return true;
}

const lw_source_copy *lw_source_set_find(const lw_source_set *source_set, const char *path)
{
    for (uint32_t i = 0; i < source_set->search.count; i++)
        if (lw_path_within(source_set->search.items[i], path) && !strstr(path, "/lanewise-"))
            return NULL;
    for (uint32_t id = 0; id < source_set->copies.count; id++)
        if (lw_equal(source_set->copies.items[id].name, lw_path_name(path)))
            return &source_set->copies.items[id];
    return NULL;
}

const char *lw_source_set_restore(lw_arena *arena, const char *message)
{
    return lw_replace(arena, lw_replace(arena, message, MISSING, ""), LW_SPIRV_RENAMED, "");
}
