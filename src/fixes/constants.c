// Changes the value of a `#define`, or of a `const` or `constexpr` variable.

#include "fixes/fixes.h"

#include "fixes/edits.h"
#include "source/definitions.h"

lw_text_edits lw_set_constant(lw_arena *arena, const lw_known_files *files, const char *name,
                              const char *value)
{
    lw_text_edits edits = {0};
    for (const lw_known_file *file = files->items; file < files->items + files->count; file++) {
        lw_spans found = {0};
        lw_find_definitions(arena, file->source, name, &found);
        for (const lw_span *old = found.items; old < found.items + found.count; old++)
            if (lw_is_on_one_line(*old) && !lw_equal(lw_span_text(arena, *old), value))
                lw_replace_tokens(&(lw_editor){arena, file, &edits}, old->first, old->last, value);
    }
    return edits;
}

const char *lw_written_constant(lw_arena *arena, const lw_known_files *files, const char *name)
{
    lw_spans found = {0};
    for (uint32_t i = 0; i < files->count; i++)
        lw_find_definitions(arena, files->items[i].source, name, &found);
    return found.count ? lw_span_text(arena, found.items[0]) : NULL;
}
