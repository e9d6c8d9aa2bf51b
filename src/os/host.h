// Runs a user's program, and talks to the libraries that are loaded into it. Only Linux has this.
#ifndef LW_OS_HOST_H
#define LW_OS_HOST_H

#include "os/process.h"

typedef struct lw_host lw_host;

typedef struct lw_guest {
    lw_strings words;        // the first is looked for on PATH
    const char *folder;      // of libraries that go before any others of their names
    const char *preloads[2]; // their names; even an RPATH does not hide them
    const char *variable;    // of the environment, that gets the name to connect to
    bool output_to_stderr;
} lw_guest;

/// NULL on failure. It lives in the arena.
lw_host *lw_host_start(lw_arena *arena, const lw_guest *guest, lw_problem *problem);
/// Waits for a moment. Returns a connection that has something to say or has closed, or -1.
int lw_host_wait(lw_host *host);
/// Whether the program has ended. With `kill`, it is made to.
bool lw_host_ended(lw_host *host, bool kill, lw_outcome *outcome);
void lw_host_hang_up(lw_host *host, int connection);
void lw_host_close(lw_host *host);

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
