// Writes edits as a unified diff.
#ifndef LW_FIXES_PATCH_H
#define LW_FIXES_PATCH_H

#include "result/fix.h"

/// Adds the diff of one file, for `patch -p1`. `name` is the file's path in the diff, and `text` is
/// its contents as they are saved.
void lw_write_file_diff(lw_text *out, const char *name, lw_bytes text, const char *canonical_path,
                        const lw_text_edits *edits);

#endif
