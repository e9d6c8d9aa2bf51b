// Runs a user's program with libraries preloaded into it, and accepts their connections on a
// socket. It is only for Linux.
#ifndef LW_OS_SUPERVISOR_H
#define LW_OS_SUPERVISOR_H

#include "os/process.h"

typedef struct lw_supervisor lw_supervisor;

typedef struct lw_spawn_options {
    lw_strings words;        // the program, which is looked for on PATH, and its arguments
    const char *folder;      // the folder of the libraries to preload
    const char *preloads[2]; // their file names; they take precedence even over an RPATH
    const char *variable;    // the environment variable that gets the socket's name
    const char *python_path; // a folder inside `folder` to put first on PYTHONPATH
    bool output_to_stderr;
} lw_spawn_options;

/// Starts the program. With no words, it only listens, and the "program" ends when a connection
/// does. The supervisor lives in the arena. Returns NULL on failure.
lw_supervisor *lw_supervisor_start(lw_arena *arena, const lw_spawn_options *spawn_options,
                                   lw_problem *problem);
const char *lw_supervisor_socket(const lw_supervisor *supervisor);
/// Waits a few milliseconds. Returns a connection that is readable or has closed, or else -1.
int lw_supervisor_wait(lw_supervisor *supervisor);
/// Whether the program has ended. If `kill` is set, it is killed first.
bool lw_supervisor_ended(lw_supervisor *supervisor, bool kill, lw_outcome *outcome);
void lw_supervisor_hang_up(lw_supervisor *supervisor, int connection);
void lw_supervisor_close(lw_supervisor *supervisor);

/// Zeroed memory that another process can map.
typedef struct lw_shared_pages {
    uint8_t *bytes;
    uint64_t size;
    int descriptor;
} lw_shared_pages;

bool lw_shared_pages_open(lw_shared_pages *pages, uint64_t size);
/// Gives whole pages back to the system. They read as zeros afterwards.
void lw_shared_pages_clear(lw_shared_pages *pages, uint64_t offset, uint64_t size);
/// Whether no process has read or written any of the range since it was cleared.
bool lw_shared_pages_are_untouched(const lw_shared_pages *pages, uint64_t offset, uint64_t size);
void lw_shared_pages_close(lw_shared_pages *pages);

#endif
