// Compilers' outputs on disk, by a hash of all that went into them. Several runs may share it.
// Any trouble with the cache only makes a run slower.
#ifndef LW_TOOLCHAIN_CACHE_H
#define LW_TOOLCHAIN_CACHE_H

#include "base/text.h"

typedef struct lw_key {
    uint64_t high, low;
} lw_key;

/// A key for `bytes` after all that `key` stands for.
lw_key lw_key_add(lw_key key, lw_bytes bytes);
lw_key lw_key_add_string(lw_key key, const char *string);

/// What a compiler made of its input: the output, or else its messages.
typedef struct lw_compiled {
    bool succeeded;
    lw_bytes bytes;
} lw_compiled;

/// Where entries go: under `base`, or the user's own cache folder if that is NULL. May be NULL.
const char *lw_cache_folder(lw_arena *arena, const char *base);
bool lw_cache_get(lw_arena *arena, const char *folder, lw_key key, lw_compiled *compiled);
bool lw_cache_put(lw_arena *arena, const char *folder, lw_key key, lw_compiled compiled);
/// Removes the entries used longest ago until the rest fit in `bytes`.
void lw_cache_trim(const char *folder, uint64_t bytes);

#endif
