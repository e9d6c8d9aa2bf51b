// Gives findings the edits that `tune` would try. Nothing runs here, so a fix is offered only where
// the source shows that it fits.

#include "rules/rule.h"

#include "fixes/fixes.h"
#include "gpu/memory.h"
#include "source/functions.h"

// Its file is NULL unless the finding is shown, and is on a line of NVIDIA's code with its source.
static lw_file_line line_of(const lw_lint *lint, const lw_finding *finding)
{
    bool is_wanted = lint->kernel && !lw_is_amd_code(lint->facts->ssa) && !lint->source_is_code &&
                     finding->place.line && finding->severity >= lint->level;
    for (uint32_t i = 0; is_wanted && i < lint->file_count; i++)
        if (lint->files[i].source &&
            lw_equal(lint->files[i].canonical_path, finding->place.canonical_path))
            return (lw_file_line){&lint->files[i], finding->place.line};
    return (lw_file_line){0};
}

static void offer(lw_lint *lint, lw_finding *finding, lw_fix fix)
{
    if (fix.edits.count)
        LW_PUSH(lint->arena, finding->fixes, fix);
}

// Padding helps only where the lanes are in different rows.
void lw_offer_padding(lw_lint *lint, lw_finding *finding, int64_t stride, uint32_t bytes)
{
    lw_file_line at = line_of(lint, finding);
    lw_tile tile;
    if (!at.file || !finding->resource ||
        !lw_find_tile(lint->arena, at, finding->resource, &tile) || !tile.is_subscripted)
        return;
    int64_t row = (int64_t)tile.array.row_length * tile.array.element_bytes;
    if (row && stride % row)
        return;
    lw_fix fix = lw_pad_tile(lint->arena, &tile, LW_MAX(bytes, LW_BANK_BYTES));
    if (tile.is_addressed)
        fix.assumes =
            "no code that takes an address in it rests on the length or alignment of a row";
    offer(lint, finding, fix);
}

void lw_offer_floats(lw_lint *lint, lw_finding *finding, const lw_source_list *sources)
{
    lw_file_line at = line_of(lint, finding);
    if (at.file)
        offer(lint, finding,
              lw_use_floats(lint->arena, sources, &(lw_file_lines){&at, 1, 1}, false));
}

void lw_offer_unrolling(lw_lint *lint, lw_finding *finding, uint32_t factor)
{
    lw_file_line at = line_of(lint, finding);
    uint32_t loop = at.file ? lw_loop_around(at) : LW_NONE;
    if (loop != LW_NONE)
        offer(lint, finding, lw_unroll_loop(lint->arena, at.file, loop, factor));
}

// The kernel that the finding's line is in. Only that line's file is searched for its declarations.
static bool find_kernel(lw_lint *lint, const lw_finding *finding, lw_kernel_source *kernel)
{
    lw_file_line at = line_of(lint, finding);
    uint32_t name = at.file ? lw_find_enclosing_function(at.file->source, at.line).name : LW_NONE;
    if (name == LW_NONE)
        return false;
    lw_known_files *files = LW_NEW(lint->arena, lw_known_files, 1);
    LW_PUSH(lint->arena, *files, *at.file);
    return lw_find_kernel_source(files, lw_token_text(lint->arena, at.file->source, name),
                                 (lw_file_line){files->items, at.line}, kernel);
}

void lw_offer_restrict(lw_lint *lint, lw_finding *finding)
{
    lw_kernel_source kernel;
    if (find_kernel(lint, finding, &kernel))
        offer(lint, finding, lw_restrict_pointers(lint->arena, &kernel));
}

void lw_offer_grid_constant(lw_lint *lint, lw_finding *finding, const char *parameter)
{
    lw_kernel_source kernel;
    if (!parameter || !find_kernel(lint, finding, &kernel))
        return;
    lw_fix fix = lw_make_grid_constant(lint->arena, &kernel, parameter);
    fix.assumes = "the kernel only reads it, and no other file declares the kernel";
    offer(lint, finding, fix);
}
