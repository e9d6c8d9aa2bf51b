// Each fuzz target takes any bytes through one reader and all that comes after it. None runs a
// compiler. See docs/contributing.md.
#ifndef LW_FUZZ_H
#define LW_FUZZ_H

#include "base/text.h"

typedef enum fuzz_grain {
    FUZZ_BYTES,
    FUZZ_LINES, // up to the first zero byte
    FUZZ_INSTRUCTIONS,
} fuzz_grain;

typedef struct fuzz_target {
    const char *name;
    void (*take)(lw_arena *arena, lw_bytes input);
    fuzz_grain grain; // of the mutations that are most likely to get past its reader
} fuzz_target;

/// Moves the process into a new folder, which goes when it exits. Exits if there is no such target.
const fuzz_target *fuzz_begin(const char *name);
void fuzz_take(const fuzz_target *target, const void *data, size_t size);

#endif
