// Child processes, with a limit on how long they may take. No shell is involved.
#ifndef LW_OS_PROCESS_H
#define LW_OS_PROCESS_H

#include "base/problem.h"

typedef struct lw_process lw_process;

typedef enum lw_ending {
    LW_ANSWERED, // it answered a request, and is still running
    LW_EXITED,
    LW_KILLED, // it died of a signal, or on Windows of an exception
    LW_TIMED_OUT,
    LW_INTERRUPTED, // the wait limit's `is_cancelled` returned true
} lw_ending;

typedef struct lw_outcome {
    lw_ending ending;
    int code;        // the exit status or the signal
    lw_bytes output; // standard output and standard error together
} lw_outcome;

/// When to give up waiting for a process.
typedef struct lw_wait_limit {
    uint32_t seconds;
    bool (*is_cancelled)(void *data); // polled many times a second; may be NULL
    void *data;
} lw_wait_limit;

/// `words` starts with the program's path. Unless `folder` is NULL, the process runs there and
/// keeps its temporary files there.
lw_process *lw_process_start(const lw_strings *words, const char *folder, lw_problem *problem);
/// Sends `request`, and reads until the output ends with a zero byte or the process ends.
lw_outcome lw_process_ask(lw_arena *arena, lw_process *process, lw_bytes request,
                          lw_wait_limit wait_limit);
/// Kills the process and any that it started, and frees it. Accepts NULL.
void lw_process_stop(lw_process *process);
/// Runs a program to its end.
bool lw_process_run(lw_arena *arena, const lw_strings *words, const char *folder,
                    lw_wait_limit wait_limit, lw_outcome *outcome, lw_problem *problem);

/// Like lw_process_run, but standard output goes to a new file at `path`, and the outcome has only
/// standard error.
bool lw_process_run_into(lw_arena *arena, const lw_strings *words, const char *folder,
                         const char *path, lw_wait_limit wait_limit, lw_outcome *outcome,
                         lw_problem *problem);

#endif
