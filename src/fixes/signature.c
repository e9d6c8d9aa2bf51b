// Edits a kernel's declaration: the qualifiers of its parameters, and its launch bounds.

#include "fixes/fixes.h"

#include "fixes/edits.h"
#include "source/definitions.h"
#include "source/functions.h"

static bool declares_kernel(const lw_source *source, uint32_t name)
{
    return lw_token_is(source, name + 1, "(") &&
           lw_qualifier_of(source, name, "__global__") != LW_NONE;
}

bool lw_find_kernel_source(const lw_known_files *files, const char *name, lw_file_line near,
                           lw_kernel_source *kernel)
{
    *kernel = (lw_kernel_source){.files = files};
    for (const lw_known_file *file = files->items; file < files->items + files->count; file++) {
        lw_ids uses = lw_uses_of(file->source, name);
        for (const uint32_t *use = uses.items; use < uses.items + uses.count; use++) {
            if (!declares_kernel(file->source, *use) ||
                !lw_token_is(file->source, lw_token_skip_group(file->source, *use + 1), "{"))
                continue;
            if (!kernel->file ||
                (file == near.file && lw_token_at(file->source, *use)->line <= near.line))
                *kernel = (lw_kernel_source){files, file, *use};
        }
    }
    return kernel->file;
}

// The token of the last `*` outside any brackets, or LW_NONE.
static uint32_t last_star(lw_span parameter)
{
    uint32_t star = LW_NONE;
    for (uint32_t token = parameter.first;
         token <= parameter.last && !lw_token_is(parameter.source, token, "=");
         token = lw_token_skip_group(parameter.source, token))
        star = lw_token_is(parameter.source, token, "*")   ? token
               : lw_token_is(parameter.source, token, ">") ? LW_NONE
                                                           : star;
    return star;
}

static bool has_word(lw_span span, const char *words)
{
    for (uint32_t token = span.first; token <= span.last; token++)
        if (lw_token_is_one_of(span.source, token, words))
            return true;
    return false;
}

lw_fix lw_restrict_pointers(lw_arena *arena, const lw_kernel_source *kernel)
{
    const lw_source *source = kernel->file->source;
    lw_fix fix = {.kind = "restrict",
                  .title = "mark the kernel's pointers `__restrict__`",
                  .assumes = "no launch reaches memory that the kernel writes through two of them"};
    lw_spans parameters = lw_items_in_brackets(arena, source, kernel->name + 1);
    for (const lw_span *p = parameters.items; p < parameters.items + parameters.count; p++) {
        uint32_t star = last_star(*p);
        if (star == LW_NONE || has_word(*p, "__restrict__ __restrict volatile"))
            continue;
        const lw_token *t = lw_token_at(source, star);
        bool is_spaced = source->text[t->offset + 1] == ' ';
        lw_insert_after(&(lw_editor){arena, kernel->file, &fix.edits}, star,
                        is_spaced ? " __restrict__" : "__restrict__ ");
    }
    return fix;
}

// Every declaration of a kernel has to agree on this qualifier.
lw_fix lw_make_grid_constant(lw_arena *arena, const lw_kernel_source *kernel, const char *parameter)
{
    lw_fix fix = {.kind = "grid-constant",
                  .title = lw_format(arena, "declare `%s` `const __grid_constant__`", parameter)};
    const char *name = lw_token_text(arena, kernel->file->source, kernel->name);
    lw_spans own = lw_items_in_brackets(arena, kernel->file->source, kernel->name + 1);
    uint32_t position = 0;
    while (position < own.count && !has_word(own.items[position], parameter))
        position++;
    if (position == own.count || has_word(own.items[position], "__grid_constant__ &"))
        return fix;
    for (uint32_t i = 0; i < kernel->files->count; i++) {
        const lw_known_file *file = &kernel->files->items[i];
        lw_ids uses = lw_uses_of(file->source, name);
        for (const uint32_t *use = uses.items; use < uses.items + uses.count; use++) {
            lw_spans list = declares_kernel(file->source, *use)
                                ? lw_items_in_brackets(arena, file->source, *use + 1)
                                : (lw_spans){0};
            if (list.count == own.count)
                lw_insert_before(&(lw_editor){arena, file, &fix.edits}, list.items[position].first,
                                 has_word(list.items[position], "const")
                                     ? "__grid_constant__ "
                                     : "const __grid_constant__ ");
        }
    }
    return fix;
}

lw_fix lw_bound_launch(lw_arena *arena, const lw_kernel_source *kernel, uint32_t threads,
                       uint32_t blocks)
{
    const lw_source *source = kernel->file->source;
    uint32_t old = lw_qualifier_of(source, kernel->name, "__launch_bounds__");
    lw_spans bounds = old == LW_NONE ? (lw_spans){0} : lw_items_in_brackets(arena, source, old + 1);
    const char *most = bounds.count ? lw_operand_text(arena, bounds.items[0])
                                    : lw_format(arena, "%u", threads),
               *text = blocks ? lw_format(arena, "__launch_bounds__(%s, %u)", most, blocks)
                              : lw_format(arena, "__launch_bounds__(%s)", most);
    lw_fix fix = {.kind = "launch-bounds", .title = lw_format(arena, "give the kernel `%s`", text)};
    lw_editor e = {arena, kernel->file, &fix.edits};
    if (old == LW_NONE) {
        fix.assumes = lw_format(arena, "no launch has over %u threads in a block", threads);
        lw_insert_before(&e, kernel->name, lw_format(arena, "%s ", text));
    } else if (bounds.count &&
               lw_is_on_one_line((lw_span){source, old, LW_LAST(bounds).last + 1})) {
        lw_replace_tokens(&e, old, LW_LAST(bounds).last + 1, text);
    }
    return fix;
}
