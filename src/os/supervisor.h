// Runs a user's program, and talks to the libraries that are loaded into it. Only Linux has this.
#ifndef LW_OS_SUPERVISOR_H
#define LW_OS_SUPERVISOR_H

#include "os/process.h"

typedef struct lw_supervisor lw_supervisor;

typedef struct lw_spawn_options {
    lw_strings words;        // the first is looked for on PATH
    const char *folder;      // of libraries that go before any others of their names
    const char *preloads[2]; // their names; even an RPATH does not hide them
    const char *variable;    // of the environment, that gets the name to connect to
    bool output_to_stderr;
} lw_spawn_options;

/// NULL on failure. It lives in the arena.
lw_supervisor *lw_supervisor_start(lw_arena *arena, const lw_spawn_options *spawn_options,
                                   lw_problem *problem);
/// Waits for a moment. Returns a connection that has something to say or has closed, or -1.
int lw_supervisor_wait(lw_supervisor *supervisor);
/// Whether the program has ended. With `kill`, it is made to.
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
void lw_shared_pages_close(lw_shared_pages *pages);

#endif
