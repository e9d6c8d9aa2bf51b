// Threads, and what the process knows of its surroundings.
#ifndef LW_OS_SYSTEM_H
#define LW_OS_SYSTEM_H

#include "base/text.h"

typedef struct lw_lock lw_lock;

lw_lock *lw_lock_new(void);
void lw_lock_free(lw_lock *lock);
void lw_lock_take(lw_lock *lock);
void lw_lock_give(lw_lock *lock);

uint32_t lw_processor_count(void);
/// Runs `work` on `count` threads at once, or on as many as can be had, and waits for them.
void lw_run_threads(uint32_t count, void (*work)(void *data), void *data);

/// NULL if it is unset or empty.
const char *lw_environment(lw_arena *arena, const char *name);
/// The first executable of this name on PATH, or NULL.
const char *lw_find_program(lw_arena *arena, const char *name);
/// The folder that holds this process's executable, or NULL.
const char *lw_program_folder(lw_arena *arena);
bool lw_is_terminal(int descriptor);

#endif
