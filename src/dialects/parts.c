// Makes the parts of a shader, and changes their macros and text.

#include "dialects/dialect.h"

#include <string.h>

lw_shader_part *lw_add_part(lw_shader_divider *d, const char *name, uint32_t stage)
{
    lw_shader_part part = {.entry = {.name = name, .stage = stage},
                           .source_set = d->shader->source_set};
    lw_detach_copies(d->arena, &part);
    LW_PUSH(d->arena, d->parts, part);
    return &LW_LAST(d->parts);
}

void lw_detach_copies(lw_arena *arena, lw_shader_part *part)
{
    uint32_t count = part->source_set.copies.count;
    lw_source_copy *copies = lw_copy(arena, part->source_set.copies.items, count, sizeof *copies);
    for (uint32_t i = 0; i < count; i++)
        if (copies[i].replacements)
            copies[i].replacements =
                lw_copy(arena, copies[i].replacements, copies[i].file->source->tokens.count,
                        sizeof *copies[i].replacements);
    part->source_set.copies.items = copies;
}

uint32_t lw_rejected_copy(const lw_shader_part *part, const lw_problem *rejection)
{
    for (uint32_t copy = 0; rejection->line && copy < part->source_set.copies.count; copy++)
        if (lw_equal(part->source_set.copies.items[copy].path, rejection->file))
            return copy;
    return LW_NONE;
}

const lw_source *lw_source_in(const lw_source_set *source_set, uint32_t copy)
{
    return source_set->copies.items[copy].file->source;
}

bool lw_has_define(const lw_strings *defines, const char *define)
{
    size_t size = strcspn(define, "=(");
    for (uint32_t i = 0; i < defines->count; i++)
        if (strcspn(defines->items[i], "=(") == size && !strncmp(defines->items[i], define, size))
            return true;
    return false;
}

void lw_add_define(lw_arena *arena, lw_strings *defines, const char *define)
{
    if (lw_has_define(defines, define))
        return;
    lw_strings own = {0};
    lw_strings_append(arena, &own, defines);
    LW_PUSH(arena, own, define);
    *defines = own;
}

void lw_add_to_preamble(lw_arena *arena, lw_shader_part *part, const char *line)
{
    const char **preamble = &part->source_set.preamble;
    *preamble = lw_format(arena, "%s\n%s", *preamble ? *preamble : "", line);
}

const char *lw_text_between(lw_arena *arena, const lw_source *source, uint32_t first, uint32_t last)
{
    const lw_token *from = lw_token_at(source, first), *to = lw_token_at(source, last);
    return first > last || !to->size ? ""
                                     : lw_strndup(arena, source->text + from->offset,
                                                  to->offset + to->size - from->offset);
}

void lw_drop_line(lw_arena *arena, lw_shader_part *part, uint32_t copy, uint32_t token)
{
    for (uint32_t last = lw_line_end(lw_source_in(&part->source_set, copy), token); token <= last;
         token++)
        lw_replace_token(arena, &part->source_set.copies.items[copy], token, "");
}

bool lw_is_dropped(const lw_shader_part *part, uint32_t copy, uint32_t token)
{
    return lw_equal(lw_replacement_of(&part->source_set.copies.items[copy], token), "");
}
