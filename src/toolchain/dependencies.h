// Tells when a cached compile by nvcc or clang is stale, from the files that it read and the
// headers that it searched for.
#ifndef LW_TOOLCHAIN_DEPENDENCIES_H
#define LW_TOOLCHAIN_DEPENDENCIES_H

#include "toolchain/cache.h"

typedef struct lw_dependencies {
    lw_strings files;   // the absolute paths of the files that the compiler read
    lw_strings folders; // the folders that it was told to search
    lw_strings names;   // headers that its options told it to include
} lw_dependencies;

typedef struct lw_fingerprint {
    lw_key key;
    int64_t newest; // the latest time at which one of the files was modified
    bool complete;  // every file could be read
} lw_fingerprint;

/// The key changes when a file's content does, and when a header appears or disappears in any place
/// where an `#include` or `__has_include` in those files could look.
lw_fingerprint lw_fingerprint_of(const lw_dependencies *dependencies);

#endif
