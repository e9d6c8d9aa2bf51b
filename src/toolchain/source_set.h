// A shader with all that it includes, made fit for any compiler.
//
// Compilers reject much of what people save: byte order marks, UTF-16, Latin-1, backslashes and the
// wrong letter case in includes. So they never see the user's files. They get clean copies, side by
// side in one folder, with the includes rewritten and every line where it was.
#ifndef LW_TOOLCHAIN_SOURCE_SET_H
#define LW_TOOLCHAIN_SOURCE_SET_H

#include "toolchain/cache.h"
#include "toolchain/files.h"
#include "toolchain/recipe.h"
#include "toolchain/source_edits.h"

typedef struct lw_source_copy {
    const lw_source_file *file;
    const char *path;  // as the user would write it
    const char *name;  // of the copy
    uint32_t includer; // the member that first named it, or LW_NONE
    uint32_t *targets; // by reference: the member that it names, or LW_NONE
} lw_source_copy;

typedef struct lw_source_set {
    LW_VEC(lw_source_copy) copies; // the first is the shader
    lw_strings defines;            // the recipe's, naming the copies where they name includes
    lw_strings forced;             // the recipe's forced includes, by the names of their copies
    const char *version;           // of GLSL, to replace the shader's own; or NULL
    const char *preamble;          // text that goes after GLSL's #version, or NULL
    lw_strings search;             // where else a compiler must look, if the members may not be all
    bool open; // an include is named in a way that we cannot follow, so they may not be
    bool glsl, has_main, mentions_vulkan, cyclic;
} lw_source_set;

/// Follows every include, whether or not a condition leaves it out. One that is not found is left
/// for the compiler to complain of.
bool lw_source_set_gather(lw_arena *arena, lw_files *files, const lw_recipe *recipe,
                          lw_source_set *source_set, lw_problem *problem);
/// Changes when any copy would.
lw_key lw_source_set_key(const lw_source_set *source_set);
/// `edits` may be NULL.
bool lw_source_set_write(lw_arena *arena, const lw_source_set *source_set, lw_compiler compiler,
                         const lw_source_edits *edits, const char *folder, lw_problem *problem);
/// The member that a compiler means by `path`, or NULL.
const lw_source_copy *lw_source_set_find(const lw_source_set *source_set, const char *path);
/// A compiler's message without the names that were made up for it.
const char *lw_source_set_restore(lw_arena *arena, const char *message);

#endif
