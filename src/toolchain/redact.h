// Takes the text of files that may not be quoted out of a compiler's message.
#ifndef LW_TOOLCHAIN_REDACT_H
#define LW_TOOLCHAIN_REDACT_H

#include "toolchain/source_set.h"

/// `message` with `...` for each string, and each quoted name or number, that only those files of
/// `sources` hold.
const char *lw_redact(lw_arena *arena, const lw_source_set *sources, const char *message);

#endif
