// Edits the shape in `kernel<<<grid, block>>>`.
//
// Only the launch itself is edited, and never a variable or a macro that it names, since other code
// may rest on those. The new extents are written in terms of the old, so they follow the problem's
// size as before.

#include "fixes/fixes.h"

#include "fixes/edits.h"
#include "source/functions.h"

#include <string.h>

typedef struct site {
    const lw_known_file *file;
    lw_span grid, block;
} site;

static bool are_three(const lw_source *source, uint32_t token, const char *mark)
{
    return lw_token_is(source, token, mark) && lw_token_is(source, token + 1, mark) &&
           lw_token_is(source, token + 2, mark);
}

static lw_span next_argument(const lw_source *source, uint32_t first)
{
    uint32_t token = first;
    while (token < source->tokens.count && !lw_token_is_one_of(source, token, ", ;") &&
           !are_three(source, token, ">"))
        token = lw_token_skip_group(source, token);
    return token > first ? (lw_span){source, first, token - 1} : (lw_span){0};
}

// False if this use of the kernel's name launches nothing.
static bool read_site(const lw_known_file *file, uint32_t name, site *found)
{
    const lw_source *source = file->source;
    uint32_t token = name + 1;
    if (!lw_token_is(source, token, "<"))
        return false;
    while (token < source->tokens.count && !are_three(source, token, "<") &&
           !lw_token_is_one_of(source, token, "; {"))
        token++;
    if (!are_three(source, token, "<"))
        return false;
    *found = (site){.file = file, .grid = next_argument(source, token + 3)};
    found->block = next_argument(source, found->grid.last + 2);
    return found->grid.source && found->block.source;
}

/// One extent of a shape, as it is written and as an operand of `*`.
typedef struct extent {
    const char *text, *operand;
} extent;

static const char *scaled(lw_arena *arena, extent e, lw_scaling by)
{
    uint32_t number = 0;
    if (lw_parse_u32(e.text, &number))
        return lw_format(arena, "%llu",
                         ((unsigned long long)number * by.times + by.over - 1) / by.over);
    if (by.over > 1)
        return lw_format(arena, "(%s + %u) / %u", strpbrk(e.text, "<>&|^?=") ? e.operand : e.text,
                         by.over - 1, by.over);
    return by.times > 1 ? lw_format(arena, "%s * %u", e.operand, by.times) : e.text;
}

// Whether the name's nearest declaration, as in `dim3 grid(4), block(32);`, makes it a dim3.
static bool is_dim3(lw_arena *arena, lw_span shape)
{
    const lw_source *source = shape.source;
    lw_ids uses = lw_uses_of(source, lw_token_text(arena, source, shape.first));
    for (uint32_t i = shape.first == shape.last ? uses.count : 0; i--;) {
        uint32_t start = uses.items[i];
        if (start >= shape.first || lw_token_is(source, start + 1, "."))
            continue;
        while (start && !lw_ends_declaration(source, start - 1) &&
               !lw_token_is_one_of(source, start - 1, "( dim3 int unsigned size_t auto"))
            start = lw_token_is(source, start - 1, ")") ? lw_token_partner(source, start - 1)
                                                        : start - 1;
        if (lw_token_is_one_of(source, start - 1, "dim3 int unsigned size_t"))
            return lw_token_is(source, start - 1, "dim3");
        if (lw_token_is(source, start - 1, "auto"))
            return lw_token_is(source, start + 2, "dim3");
    }
    return false;
}

static void read_extents(lw_arena *arena, lw_span shape, extent extents[3])
{
    const lw_source *source = shape.source;
    bool is_built_here = lw_token_is(source, shape.first, "dim3") &&
                         lw_token_partner(source, shape.first + 1) == shape.last,
         has_members = is_dim3(arena, shape);
    lw_spans given = {&shape, 1, 1};
    if (is_built_here)
        given = lw_items_in_brackets(arena, source, shape.first + 1);
    for (uint32_t axis = 0; axis < 3; axis++) {
        const char *member = lw_format(arena, "%s.%c", lw_written_text(arena, shape), "xyz"[axis]);
        if (has_members)
            extents[axis] = (extent){member, member};
        else if (axis < given.count)
            extents[axis] = (extent){lw_written_text(arena, given.items[axis]),
                                     lw_operand_text(arena, given.items[axis])};
        else
            extents[axis] = (extent){"1", "1"};
    }
}

static void scale_shape(const lw_editor *e, lw_span shape, const lw_scaling by[3])
{
    extent old[3];
    const char *extents[3];
    bool changes = false;
    read_extents(e->arena, shape, old);
    for (uint32_t axis = 0; axis < 3; axis++) {
        extents[axis] = scaled(e->arena, old[axis], by[axis]);
        changes |= by[axis].times != by[axis].over;
    }
    const char *text = extents[0];
    if (!lw_equal(extents[2], "1"))
        text = lw_format(e->arena, "dim3(%s, %s, %s)", extents[0], extents[1], extents[2]);
    else if (!lw_equal(extents[1], "1"))
        text = lw_format(e->arena, "dim3(%s, %s)", extents[0], extents[1]);
    if (changes)
        lw_replace_tokens(e, shape.first, shape.last, text);
}

lw_text_edits lw_scale_launch(lw_arena *arena, const lw_kernel_source *kernel,
                              const lw_scaling grid[3], const lw_scaling block[3])
{
    const char *name = lw_token_text(arena, kernel->file->source, kernel->name);
    lw_text_edits edits = {0};
    site first = {0}, found;
    for (uint32_t i = 0; i < kernel->files->count; i++) {
        const lw_known_file *file = &kernel->files->items[i];
        lw_ids uses = lw_uses_of(file->source, name);
        for (uint32_t k = 0; k < uses.count; k++) {
            if (!read_site(file, uses.items[k], &found))
                continue;
            first = first.file ? first : found;
            if (!lw_spans_match(first.grid, found.grid) ||
                !lw_spans_match(first.block, found.block) || !lw_is_on_one_line(found.grid) ||
                !lw_is_on_one_line(found.block))
                return (lw_text_edits){0};
            scale_shape(&(lw_editor){arena, file, &edits}, found.grid, grid);
            scale_shape(&(lw_editor){arena, file, &edits}, found.block, block);
        }
    }
    return edits;
}
