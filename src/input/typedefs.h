// The types behind the typedefs of a kernel's parameters.
#ifndef LW_INPUT_TYPEDEFS_H
#define LW_INPUT_TYPEDEFS_H

#include "input/loader.h"

/// `type` as it was written in `source`, with its typedefs and macros replaced. Where the source
/// has several definitions, the parameter's `size` in bytes may decide; otherwise `type` is
/// returned.
const char *lw_resolve_type(const lw_loader *l, lw_arena *arena, const lw_source *source,
                            const char *type, uint32_t size);
/// A module names only the files that have code. This adds the headers that those include.
lw_source_list lw_find_declarations(const lw_loader *l, const lw_unit *unit);

#endif
