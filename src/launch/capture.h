// A capture is one launch of a program, saved in a folder so that it can be replayed. The folder
// has capture.json, kernel.cubin, and memoryN.bin for each allocation. See
// docs/profile/programs.md.
#ifndef LW_LAUNCH_CAPTURE_H
#define LW_LAUNCH_CAPTURE_H

#include "launch/device_state.h"

#define LW_CAPTURE_NAME "capture.json"
#define LW_CAPTURED_CUBIN "kernel.cubin"

typedef struct lw_capture {
    const char *folder;
    const char *name, *symbol; // the kernel's demangled and mangled names
    const char *card;          // the card that it ran on; NULL if that was not a built-in one
    lw_device_state state;
    uint64_t *results; // a hash of each allocation after the launch; NULL if the launch faulted
} lw_capture;

static inline const char *lw_captured_memory(lw_arena *arena, const char *folder, uint32_t index)
{
    return lw_format(arena, "%s/memory%u.bin", folder, index);
}

// capture_write.c
/// Whether a capture could have a file of this name.
bool lw_is_capture_file(const char *name);
/// Whether a capture can go in the folder, which is made if need be.
bool lw_check_capture_folder(lw_arena *arena, const char *folder, lw_problem *problem);
/// Call this before the launch. It drops from `capture->state` the memory that the kernel cannot
/// reach, and writes the rest.
bool lw_begin_capture(lw_arena *arena, lw_capture *capture, lw_bytes cubin, lw_problem *problem);
/// Call this after the launch. The folder is not a capture until it succeeds.
bool lw_end_capture(lw_arena *arena, const lw_capture *capture, bool finished, lw_problem *problem);

// capture_read.c
/// Call lw_close_capture afterwards, even if this fails.
bool lw_open_capture(lw_arena *arena, const char *folder, lw_capture *capture, lw_problem *problem);
void lw_close_capture(lw_capture *capture);
/// Says how memory after a replay differs from what the captured launch left, or returns NULL if
/// the capture has no results. `hashes` and `labels` have an item for each of the capture's
/// allocations.
const char *lw_compare_with_capture(lw_arena *arena, const lw_capture *capture,
                                    const uint64_t *hashes, const lw_strings *labels);

#endif
