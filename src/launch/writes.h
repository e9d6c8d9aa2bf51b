// Records what a run leaves in global memory, so that two runs can be compared.
#ifndef LW_LAUNCH_WRITES_H
#define LW_LAUNCH_WRITES_H

#include "launch/binder.h"

enum {
    LW_WRITTEN_PAGE_BYTES = 4096
};

typedef struct lw_written_page {
    uint64_t offset;
    lw_bytes bytes;
} lw_written_page;

typedef struct lw_written_buffer {
    const char *name;
    lw_element element;            // zeros if its type is not known
    LW_VEC(lw_written_page) pages; // those with any write, in order
} lw_written_buffer;

/// One item for each allocation in global memory, whether or not it was written.
typedef LW_VEC(lw_written_buffer) lw_writes;

/// An observer that marks the pages that are written.
lw_observer lw_watch_writes(lw_binder *b);
/// Copies those pages, after the run.
lw_writes lw_copy_writes(lw_arena *arena, const lw_binder *b, const lw_observer *watcher);

#endif
