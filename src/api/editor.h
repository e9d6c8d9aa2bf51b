// Checks for an editor: of text that is not saved, with a compiler that stays warm between them.
#ifndef LW_API_EDITOR_H
#define LW_API_EDITOR_H

#include "result/result.h"
#include "toolchain/compile.h"

/// What to read in place of a file.
typedef struct lw_overlay {
    const char *path; // real
    lw_bytes text;
} lw_overlay;

typedef struct lw_editor_request {
    const char *path; // real
    LW_VEC(lw_overlay) overlays;
    lw_options options;
} lw_editor_request;

/// Findings, annotations and named values together. Whatever goes wrong is among its failures; NULL
/// only if it was cancelled.
lw_report *lw_check_for_editor(const lw_editor_request *request, lw_compiler_pool *compilers);
/// The real paths of up to `most` shaders and kernels below the folders that include the file.
lw_strings lw_find_includers(lw_arena *arena, const lw_editor_request *request,
                             const lw_strings *folders, uint32_t most);
/// Whether a check of it runs a compiler that takes seconds.
bool lw_is_slow_to_check(const char *path);

/// A glob for the files whose changes may matter.
const char *lw_source_pattern(lw_arena *arena);

#endif
