#include "os/system.h"

#include "os/file.h"

#include <stdlib.h>
#include <string.h>
#include <uv.h>

enum {
    STACK_BYTES = 16 << 20,
    MOST_THREADS = 256
};

struct lw_lock {
    uv_mutex_t mutex;
};

lw_lock *lw_lock_new(void)
{
    lw_lock *lock = lw_must(malloc(sizeof *lock));
    if (uv_mutex_init(&lock->mutex) < 0)
        lw_must(NULL);
    return lock;
}

void lw_lock_free(lw_lock *lock)
{
    uv_mutex_destroy(&lock->mutex);
    free(lock);
}

void lw_lock_take(lw_lock *lock)
{
    uv_mutex_lock(&lock->mutex);
}

void lw_lock_give(lw_lock *lock)
{
    uv_mutex_unlock(&lock->mutex);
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

void lw_run_threads(uint32_t count, void (*work)(void *data), void *data)
{
    // The work gets a stack of a known size, whatever the caller's thread has.
    const uv_thread_options_t options = {.flags = UV_THREAD_HAS_STACK_SIZE,
                                         .stack_size = STACK_BYTES};
    uv_thread_t threads[MOST_THREADS];
    uint32_t started = 0;
    while (started < LW_MIN(count, MOST_THREADS) &&
           uv_thread_create_ex(&threads[started], &options, work, data) == 0)
        started++;
    if (!started)
        work(data);
    for (uint32_t i = 0; i < started; i++)
        uv_thread_join(&threads[i]);
}

const char *lw_environment(lw_arena *arena, const char *name)
{
    const char *value = getenv(name);
    return value && *value ? lw_strdup(arena, value) : NULL;
}

const char *lw_find_program(lw_arena *arena, const char *name)
{
    for (const char *list = lw_environment(arena, "PATH"); list && *list;
         list += strspn(list, ":")) {
        size_t size = strcspn(list, ":");
        const char *path = lw_path_join(arena, lw_strndup(arena, list, size), name);
        lw_file_info info = lw_file_info_of(path);
        if (size && info.kind == LW_REGULAR && info.executable)
            return path;
        list += size;
    }
    return NULL;
}

const char *lw_program_folder(lw_arena *arena)
{
    char path[4096];
    size_t size = sizeof path;
    return uv_exepath(path, &size) < 0 ? NULL : lw_path_folder(arena, path);
}

bool lw_is_terminal(int descriptor)
{
    return uv_guess_handle(descriptor) == UV_TTY;
}
