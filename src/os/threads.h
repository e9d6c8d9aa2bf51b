// Threads and locks.
#ifndef LW_OS_THREADS_H
#define LW_OS_THREADS_H

#include "base/arena.h"

typedef struct lw_lock lw_lock;
typedef struct lw_thread lw_thread;

lw_lock *lw_lock_new(void);
void lw_lock_free(lw_lock *lock);
void lw_lock_acquire(lw_lock *lock);
void lw_lock_release(lw_lock *lock);
/// Releases the lock until another thread calls lw_lock_wake. It may also wake spuriously.
void lw_lock_wait(lw_lock *lock);
void lw_lock_wake(lw_lock *lock);

uint32_t lw_processor_count(void);
/// Returns NULL if the system cannot start another thread.
lw_thread *lw_thread_start(void (*work)(void *data), void *data);
/// Accepts NULL.
void lw_thread_join(lw_thread *thread);
/// Runs `work` on `count` threads at once, or on as many as can be had, and waits for them.
void lw_run_threads(uint32_t count, void (*work)(void *data), void *data);

#endif
