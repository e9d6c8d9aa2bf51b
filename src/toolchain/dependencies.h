// What a compile by nvcc or clang rests on: the files that it read, and those that it looked for.
#ifndef LW_TOOLCHAIN_DEPENDENCIES_H
#define LW_TOOLCHAIN_DEPENDENCIES_H

#include "toolchain/cache.h"

typedef struct lw_dependencies {
    lw_strings files;   // that the compiler read, by their absolute paths
    lw_strings folders; // that it was told to search
    lw_strings names;   // of headers that it was told to include, and had to search for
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
