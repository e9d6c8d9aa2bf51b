// Recognises a compiler's complaint about an include, and seeks the file in the checked tree.

#include "toolchain/missing_include.h"

#include <string.h>

enum {
    MOST_CANDIDATES = 6 // that a message names
};

// Every compiler words it differently, but a shader's copy knows which of its lines have no target.
static const char *name_on_line(const lw_source_copy *includer, uint32_t line)
{
    for (uint32_t i = 0; includer && i < includer->file->references.count; i++) {
        const lw_reference *reference = &includer->file->references.items[i];
        if ((reference->kind == LW_INCLUDE || reference->kind == LW_IMPORT) &&
            includer->targets[i] == LW_NONE &&
            lw_token_at(includer->file->source, reference->first)->line == line)
            return reference->path;
    }
    return NULL;
}

const char *lw_missing_include(lw_arena *arena, const lw_compile_request *request,
                               const lw_compiler_error *error)
{
    // The text around the name, as GCC, clang, nvcc's own front end and MSVC write it.
    static const char *const forms[][2] = {{"", ": No such file or directory"},
                                           {"'", "' file not found"},
                                           {"cannot open source file \"", "\""},
                                           {"Cannot open include file: '", "'"}};
    if (!error->file)
        return NULL;
    if (request->source_set)
        return name_on_line(lw_source_set_find(request->source_set, error->file), error->line);
    for (size_t i = LW_COUNT(forms); i--;) {
        if (!lw_starts_with(error->text, forms[i][0]))
            continue;
        const char *name = error->text + strlen(forms[i][0]), *end = strstr(name, forms[i][1]);
        if (end && end > name)
            return lw_strndup(arena, name, (size_t)(end - name));
    }
    return NULL;
}

const char *lw_seek_missing_include(lw_arena *arena, const lw_compile_request *request,
                                    const lw_source_set *sources, const char *includer,
                                    const char *name, lw_clues *clues)
{
    const char *input = request->recipe->path;
    lw_source_tree *tree = lw_files_tree(sources->copies.items[0].file->owner);
    lw_headers found = lw_tree_seek(tree, arena, input, includer, name);
    clues->missing_include = name;
    clues->include_matches = found.count;
    if (!found.count && request->source_set)
        return "\nit is nowhere in the tree; give the folder that holds it with -I, or in "
               "lanewise.json"
               "\nif the program makes it only as it runs, --empty-include reads it as empty";
    if (found.count < 2)
        return "\ngive the folder that holds it with -I, or in lanewise.json";
    lw_text text = {.arena = arena};
    lw_text_printf(&text, "\n%u files in the tree match, and are equally near:", found.count);
    for (uint32_t i = 0; i < LW_MIN(found.count, MOST_CANDIDATES); i++)
        lw_text_printf(&text, "%s %s", i ? "," : "",
                       lw_path_like(arena, input, found.items[i].path));
    if (found.count > MOST_CANDIDATES)
        lw_text_printf(&text, " and %u more", found.count - MOST_CANDIDATES);
    lw_text_put(&text, "\nchoose one by giving its folder with -I, or in lanewise.json");
    return lw_text_string(&text);
}
