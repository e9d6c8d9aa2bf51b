// Removes from a compiler's message any text that comes from files which a report must not show.
// Those are the files outside the project that the user did not name (quotable.h).
#ifndef LW_TOOLCHAIN_REDACT_H
#define LW_TOOLCHAIN_REDACT_H

#include "toolchain/source_set.h"

/// Returns `message` with `...` in place of each string, quoted name or number that appears only in
/// the unquotable files of `sources`.
const char *lw_redact(lw_arena *arena, const lw_source_set *sources, const char *message);

#endif
