// Threads and locks, on top of libuv.

#include "os/threads.h"

#include <stdlib.h>
#include <uv.h>

enum {
    STACK_BYTES = 16 << 20,
    MOST_THREADS = 256
};

struct lw_lock {
    uv_mutex_t mutex;
    uv_cond_t condition;
};

struct lw_thread {
    uv_thread_t own;
};

lw_lock *lw_lock_new(void)
{
    lw_lock *lock = lw_must(malloc(sizeof *lock));
    if (uv_mutex_init(&lock->mutex) < 0 || uv_cond_init(&lock->condition) < 0)
        lw_must(NULL);
    return lock;
}

void lw_lock_free(lw_lock *lock)
{
    uv_cond_destroy(&lock->condition);
    uv_mutex_destroy(&lock->mutex);
    free(lock);
}

void lw_lock_acquire(lw_lock *lock)
{
    uv_mutex_lock(&lock->mutex);
}

void lw_lock_release(lw_lock *lock)
{
    uv_mutex_unlock(&lock->mutex);
}

void lw_lock_wait(lw_lock *lock)
{
    uv_cond_wait(&lock->condition, &lock->mutex);
}

void lw_lock_wake(lw_lock *lock)
{
    uv_cond_broadcast(&lock->condition);
}

uint32_t lw_processor_count(void)
{
#if UV_VERSION_HEX >= 0x012c00
    return uv_available_parallelism();
#else
    uv_cpu_info_t *processors = NULL;
    int count = 0;
    if (uv_cpu_info(&processors, &count) == 0)
        uv_free_cpu_info(processors, count);
    return (uint32_t)LW_MAX(count, 1);
#endif
}

lw_thread *lw_thread_start(void (*work)(void *data), void *data)
{
    // The work gets a stack of a known size, whatever the caller's thread has.
    const uv_thread_options_t options = {.flags = UV_THREAD_HAS_STACK_SIZE,
                                         .stack_size = STACK_BYTES};
    lw_thread *thread = lw_must(malloc(sizeof *thread));
    if (uv_thread_create_ex(&thread->own, &options, work, data) == 0)
        return thread;
    free(thread);
    return NULL;
}

void lw_thread_join(lw_thread *thread)
{
    if (thread)
        uv_thread_join(&thread->own);
    free(thread);
}

void lw_run_threads(uint32_t count, void (*work)(void *data), void *data)
{
    lw_thread *threads[MOST_THREADS];
    uint32_t started = 0;
    while (started < LW_MIN(count, MOST_THREADS) &&
           (threads[started] = lw_thread_start(work, data)))
        started++;
    if (!started)
        work(data);
    for (uint32_t i = 0; i < started; i++)
        lw_thread_join(threads[i]);
}
