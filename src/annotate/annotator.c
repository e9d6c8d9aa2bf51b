#include "annotate/annotator.h"

uint32_t lw_line_id(lw_annotator *a, lw_location at)
{
    lw_location key = {.file = at.line ? at.file : 0, .line = at.line};
    uint32_t id = lw_map_intern(&a->line_ids, &key, sizeof key, a->result.lines.count);
    if (id < a->result.lines.count)
        return id;
    const lw_known_file *file = at.line ? &a->lint->files[at.file] : &a->lint->input;
    LW_PUSH(a->lint->arena, a->places, key);
    LW_PUSH(a->arena, a->result.lines,
            (lw_annotated_line){
                .file = lw_strdup(a->arena, file->path),
                .line = at.line,
                .text = file->source ? lw_source_line(a->arena, file->source, at.line) : NULL});
    return id;
}

lw_annotated_line *lw_line_at(lw_annotator *a, lw_location location)
{
    uint32_t id = lw_line_id(a, location);
    return &a->result.lines.items[id];
}

void lw_line_note(lw_annotator *a, lw_annotated_line *line, const char *note)
{
    if (!lw_strings_contain(&line->notes, note))
        LW_PUSH(a->arena, line->notes, lw_strdup(a->arena, note));
}
