// Child processes, with a limit on how long they may take. No shell is involved.
#ifndef LW_OS_PROCESS_H
#define LW_OS_PROCESS_H

#include "base/problem.h"

typedef struct lw_process lw_process;

typedef enum lw_ending {
    LW_ANSWERED, // it is still running
    LW_EXITED,
    LW_KILLED, // by a signal, or on Windows an exception
    LW_TIMED_OUT,
    LW_INTERRUPTED, // by `is_cancelled`
} lw_ending;

typedef struct lw_outcome {
    lw_ending ending;
    int code;        // the exit status or the signal
    lw_bytes output; // standard output and standard error together
} lw_outcome;

/// How long to wait.
typedef struct lw_wait_limit {
    uint32_t seconds;
    bool (*is_cancelled)(void *data); // asked many times a second; may be NULL
    void *data;
} lw_wait_limit;

/// `words` starts with the program's path. It runs in `folder` and keeps its temporary files there,
/// unless that is NULL.
lw_process *lw_process_start(const lw_strings *words, const char *folder, lw_problem *problem);
/// Sends `request`, and reads until the output ends with a zero byte or the process ends.
lw_outcome lw_process_ask(lw_arena *arena, lw_process *process, lw_bytes request,
                          lw_wait_limit wait_limit);
/// Kills the process and any that it started, and frees it. Accepts NULL.
void lw_process_stop(lw_process *process);
/// Runs a program to its end.
bool lw_process_run(lw_arena *arena, const lw_strings *words, const char *folder,
                    lw_wait_limit wait_limit, lw_outcome *outcome, lw_problem *problem);

/// The same, with its standard output in a new file and only its standard error in the outcome.
bool lw_process_run_into(lw_arena *arena, const lw_strings *words, const char *folder,
                         const char *path, lw_wait_limit wait_limit, lw_outcome *outcome,
                         lw_problem *problem);

#endif
