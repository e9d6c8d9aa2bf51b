// Makes fixes for CUDA source, from its tokens.
//
// A fix with no edits means that the source does not have a form that can be changed. Every file
// that is passed here must have its `source`.
#ifndef LW_FIXES_FIXES_H
#define LW_FIXES_FIXES_H

#include "result/fix.h"
#include "source/arithmetic.h"
#include "source/shared_arrays.h"

typedef LW_VEC(lw_known_file) lw_known_files;

/// A line of one of the user's files.
typedef struct lw_file_line {
    const lw_known_file *file;
    uint32_t line;
} lw_file_line;

typedef LW_VEC(lw_file_line) lw_file_lines;

// tiles.c
/// A `__shared__` array, and how its scope uses it.
typedef struct lw_tile {
    const lw_known_file *file;
    const char *name;
    lw_shared_array array;
    lw_ids uses;         // the tokens of its name, apart from the declaration's
    bool is_subscripted; // every use names one element
    bool is_addressed;   // some use takes an element's address
} lw_tile;

/// False if no such array is declared at or before the line.
bool lw_find_tile(lw_arena *arena, lw_file_line at, const char *name, lw_tile *tile);
/// The names of the tiles that the statements on a line use, directly or through a macro.
lw_strings lw_tiles_on(lw_arena *arena, lw_file_line at);
/// Makes each row longer by at least `bytes`, and by whole elements.
lw_fix lw_pad_tile(lw_arena *arena, const lw_tile *tile, uint32_t bytes);
/// Permutes each row in pieces of `bytes`, so that a column falls in different banks.
lw_fix lw_swizzle_tile(lw_arena *arena, const lw_tile *tile, uint32_t bytes);

// floats.c
/// Makes floats of the double literals and constants in the statements on these lines. With
/// `variables`, it does the same for the doubles that those statements declare or cast to.
lw_fix lw_use_floats(lw_arena *arena, const lw_source_list *sources, const lw_file_lines *lines,
                     bool variables);
/// Replaces the float maths functions on these lines with the hardware's approximations.
lw_fix lw_use_intrinsics(lw_arena *arena, const lw_file_lines *lines);

// unroll.c
/// The `for` or `while` of the innermost loop that holds the line, or LW_NONE.
uint32_t lw_loop_around(lw_file_line at);
/// A `factor` of 0 unrolls the loop wholly.
lw_fix lw_unroll_loop(lw_arena *arena, const lw_known_file *file, uint32_t loop, uint32_t factor);

// signature.c
/// A kernel's definition, and the files that may declare it again.
typedef struct lw_kernel_source {
    const lw_known_files *files;
    const lw_known_file *file;
    uint32_t name; // the token of its name in the definition
} lw_kernel_source;

/// Finds the definition of a `__global__` function. Among several of that name, it is the last that
/// starts at or before `near`.
bool lw_find_kernel_source(const lw_known_files *files, const char *name, lw_file_line near,
                           lw_kernel_source *kernel);
lw_fix lw_restrict_pointers(lw_arena *arena, const lw_kernel_source *kernel);
lw_fix lw_make_grid_constant(lw_arena *arena, const lw_kernel_source *kernel,
                             const char *parameter);
/// `blocks` is how many an SM should hold, or 0 to leave that to the compiler.
lw_fix lw_bound_launch(lw_arena *arena, const lw_kernel_source *kernel, uint32_t threads,
                       uint32_t blocks);

// launch_site.c
/// One extent of a launch is multiplied by `times`, or divided by `over` and rounded up.
typedef struct lw_scaling {
    uint32_t times, over; // at least one of them is 1
} lw_scaling;

/// Scales the grid and the block in `kernel<<<grid, block>>>`. It makes no edits if the kernel's
/// launches are written in several ways, since it is not known which of them ran.
lw_text_edits lw_scale_launch(lw_arena *arena, const lw_kernel_source *kernel,
                              const lw_scaling grid[3], const lw_scaling block[3]);

// constants.c
/// Gives a macro or a constant another value, wherever the files define it.
lw_text_edits lw_set_constant(lw_arena *arena, const lw_known_files *files, const char *name,
                              const char *value);
/// Its value as the first of those definitions spells it, or NULL.
const char *lw_written_constant(lw_arena *arena, const lw_known_files *files, const char *name);

#endif
