// Files that hold several stages, each in a section that a marker opens. Engines paste includes and
// cut out the sections before they preprocess, so a section may start in an included file, and a
// marker counts even where an `#if` leaves it out.

#include "dialects/dialect.h"

enum {
    EVERY_STAGE = LW_STAGE_COUNT, // stands for the stage before the first marker
    DEEPEST_INCLUDE = 200,
};

typedef struct cutter {
    lw_arena *arena;
    lw_section_reader *read;
    lw_shader_part *part;
    bool *visited;  // by copy
    uint32_t stage; // of the section that is open
} cutter;

static bool is_in_own_section(const cutter *c)
{
    return c->stage == EVERY_STAGE || c->stage == c->part->entry.stage;
}

bool lw_has_sections(lw_arena *arena, const lw_source *source, lw_section_reader *read)
{
    uint32_t stage = LW_NONE;
    for (uint32_t i = 0; i < source->tokens.count; i = lw_line_end(source, i) + 1)
        if (source->tokens.items[i].in_directive && read(arena, source, i, &stage) &&
            stage != LW_NONE)
            return true;
    return false;
}

// Drops the markers and the other stages' lines from a copy. Returns whether it or its includes
// have a marker. If not, it is kept whole, because another section may include it too.
static bool cut(cutter *c, uint32_t copy, uint32_t depth)
{
    const lw_source_copy *source_copy = &c->part->source_set.copies.items[copy];
    const lw_source_file *file = source_copy->file;
    lw_ids dropped = {0};
    bool has_marker = false;
    c->visited[copy] = true;
    for (uint32_t i = 0, next = 0; i < file->source->tokens.count;
         i = lw_line_end(file->source, i) + 1) {
        while (next < file->references.count && file->references.items[next].first < i)
            next++;
        uint32_t target = next < file->references.count && file->references.items[next].first == i
                              ? source_copy->targets[next]
                              : LW_NONE;
        bool kept = is_in_own_section(c);
        if (file->source->tokens.items[i].in_directive &&
            c->read(c->arena, file->source, i, &c->stage)) {
            has_marker = true;
            kept = false;
        } else if (target != LW_NONE && !c->visited[target] && depth < DEEPEST_INCLUDE &&
                   cut(c, target, depth + 1)) {
            has_marker = kept = true;
        }
        if (!kept)
            LW_PUSH(c->arena, dropped, i);
    }
    for (uint32_t i = 0; has_marker && i < dropped.count; i++)
        lw_drop_line(c->arena, c->part, copy, dropped.items[i]);
    return has_marker;
}

void lw_divide_sections(lw_shader_divider *d, lw_section_reader *read)
{
    const lw_source_set *source_set = &d->shader->source_set;
    bool has_section[LW_STAGE_COUNT] = {0};
    for (uint32_t copy = 0; copy < source_set->copies.count; copy++) {
        const lw_source *source = lw_source_in(source_set, copy);
        for (uint32_t i = 0, stage = LW_NONE; i < source->tokens.count;
             i = lw_line_end(source, i) + 1)
            if (source->tokens.items[i].in_directive && read(d->arena, source, i, &stage) &&
                stage != LW_NONE)
                has_section[stage] = true;
    }
    for (uint32_t stage = 0; stage < LW_STAGE_COUNT; stage++)
        if (has_section[stage])
            cut(&(cutter){d->arena, read, lw_add_part(d, "main", stage),
                          LW_NEW(d->arena, bool, source_set->copies.count), EVERY_STAGE},
                0, 0);
}

// `#type vertex` and `#shader fragment`, which many small engines have taken from tutorials.
static bool read_typed_marker(lw_arena *arena, const lw_source *source, uint32_t token,
                              uint32_t *stage)
{
    if (!lw_token_is_one_of(source, token + 1, "type shader stage") ||
        lw_line_end(source, token) != token + 2)
        return false;
    *stage = lw_stage_spelled(arena, lw_token_text(arena, source, token + 2));
    return true;
}

static bool has_typed_sections(lw_arena *arena, const lw_shader *shader)
{
    return lw_has_sections(arena, lw_source_in(&shader->source_set, 0), read_typed_marker);
}

static void divide_typed_sections(lw_shader_divider *d)
{
    lw_divide_sections(d, read_typed_marker);
}

const lw_dialect lw_typed_sections = {"glsl", "glsl", has_typed_sections,
                                      .divide = divide_typed_sections};
