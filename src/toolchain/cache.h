// The on-disk cache of compilers' output, keyed by a hash of all their inputs. Several runs may
// share it. A failure of the cache only makes a run slower.
#ifndef LW_TOOLCHAIN_CACHE_H
#define LW_TOOLCHAIN_CACHE_H

#include "base/text.h"

/// A 128-bit hash.
typedef struct lw_key {
    uint64_t high, low;
} lw_key;

static inline bool lw_keys_equal(lw_key a, lw_key b)
{
    return a.high == b.high && a.low == b.low;
}

/// Extends a hash with more bytes.
lw_key lw_key_add(lw_key key, lw_bytes bytes);
lw_key lw_key_add_string(lw_key key, const char *string);

/// A compiler's output if it succeeded, and otherwise its error messages.
typedef struct lw_compiled {
    bool succeeded;
    lw_bytes bytes;
} lw_compiled;

/// The folder for entries, under `base`, or under the user's cache folder if `base` is NULL.
/// Returns NULL if there is neither.
const char *lw_cache_folder(lw_arena *arena, const char *base);
bool lw_cache_get(lw_arena *arena, const char *folder, lw_key key, lw_compiled *compiled);
bool lw_cache_put(lw_arena *arena, const char *folder, lw_key key, lw_compiled compiled);
/// Removes the entries used longest ago until the rest fit in `bytes`.
void lw_cache_trim(const char *folder, uint64_t bytes);

#endif
