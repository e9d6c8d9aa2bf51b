// Each process has an event loop of its own, so threads can run them without sharing anything.
// On Unix it also leads a group of its own, so that nvcc's or a script's children can be killed
// with it. On Windows, libuv's job object ends them with lanewise.

#include "os/process.h"

#include <signal.h>
#include <stdlib.h>
#include <uv.h>

enum {
    MOST_OUTPUT = 16 << 20,
    TICK = 20,   // these are in milliseconds
    GRACE = 200, // after its end, in case a child of its own holds the pipe open
};

struct lw_process {
    uv_loop_t loop;
    uv_process_t child;
    uv_pipe_t input, channel; // the second is its standard output and error
    uv_timer_t timer;
    uv_write_t writing;
    uint64_t deadline;
    bool exited, closed, expects_answer, answered;
    int code, signal;
    lw_text output;
    char buffer[16384];
};

static void on_tick(uv_timer_t *timer)
{
    uv_stop(timer->loop);
}

static void on_child_exit(uv_process_t *child, int64_t status, int signal)
{
    lw_process *p = child->loop->data;
    bool exception = (uint64_t)status >> 30 == 3; // as Windows reports one
    p->exited = true;
    p->code = (int)status;
    p->signal = exception ? SIGSEGV : signal;
    p->deadline = uv_now(child->loop) + GRACE;
}

static void on_allocate(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer)
{
    (void)wanted;
    lw_process *p = handle->loop->data;
    *buffer = uv_buf_init(p->buffer, sizeof p->buffer);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer)
{
    lw_process *p = stream->loop->data;
    p->closed |= size < 0;
    if (size <= 0)
        return;
    if (p->output.size < MOST_OUTPUT)
        lw_text_add(&p->output, buffer->base, (size_t)size);
    p->answered = p->expects_answer && !buffer->base[size - 1];
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    (void)unused;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

static void close_file(uv_file file)
{
    uv_fs_t request;
    uv_fs_close(NULL, &request, file, NULL);
    uv_fs_req_cleanup(&request);
}

static void release(lw_process *p)
{
    uv_walk(&p->loop, close_handle, NULL);
    while (uv_run(&p->loop, UV_RUN_DEFAULT))
        continue;
    uv_loop_close(&p->loop);
    free(p);
}

// What a compiler leaves among the temporary files, if it is killed, then goes with its folder.
// Slang is about a tenth quicker when glibc's allocator keeps what is freed.
static char **environment_for(lw_arena *arena)
{
    uv_env_item_t *items = NULL;
    int count = 0;
    if (uv_os_environ(&items, &count) < 0)
        return NULL;
    char **variables = LW_NEW(arena, char *, (size_t)count + 3), **next = variables;
    *next++ = "TMPDIR=.";
    if (!getenv("GLIBC_TUNABLES"))
        *next++ = "GLIBC_TUNABLES=glibc.malloc.tcache_count=60000:glibc.malloc.top_pad=16000000";
    for (int i = 0; i < count; i++)
        if (!lw_equal(items[i].name, "TMPDIR"))
            *next++ = lw_format(arena, "%s=%s", items[i].name, items[i].value);
    uv_os_free_environ(items, count);
    return variables;
}

static int spawn(lw_process *p, const lw_strings *words, const char *folder, uv_file output)
{
    uv_file ends[2];
    int result = uv_pipe(ends, UV_NONBLOCK_PIPE, 0);
    if (result < 0)
        return result;
    lw_arena arena = {0};
    char **arguments = LW_NEW(&arena, char *, words->count + 1);
    for (uint32_t i = 0; i < words->count; i++)
        arguments[i] = (char *)words->items[i];
    uv_stdio_container_t stdio[] = {
        {.flags = UV_CREATE_PIPE | UV_READABLE_PIPE, .data.stream = (uv_stream_t *)&p->input},
        {.flags = UV_INHERIT_FD, .data.fd = output < 0 ? ends[1] : output},
        {.flags = UV_INHERIT_FD, .data.fd = ends[1]}};
    uv_process_options_t options = {.exit_cb = on_child_exit,
                                    .file = arguments[0],
                                    .args = arguments,
                                    .env = folder ? environment_for(&arena) : NULL,
                                    .cwd = folder,
                                    .stdio_count = 3,
                                    .stdio = stdio};
#ifndef _WIN32
    options.flags = UV_PROCESS_DETACHED;
#endif
    uv_pipe_open(&p->channel, ends[0]);
    result = uv_spawn(&p->loop, &p->child, &options);
    close_file(ends[1]);
    lw_arena_free(&arena);
    return result;
}

static lw_process *start(const lw_strings *words, const char *folder, uv_file output,
                         lw_problem *problem)
{
    lw_process *p = lw_must(calloc(1, sizeof *p));
    int result = uv_loop_init(&p->loop);
    if (result < 0) {
        free(p);
    } else {
        p->loop.data = p;
        uv_timer_init(&p->loop, &p->timer);
        uv_pipe_init(&p->loop, &p->input, 0);
        uv_pipe_init(&p->loop, &p->channel, 0);
        if ((result = spawn(p, words, folder, output)) == 0)
            return p;
        release(p);
    }
    lw_problem_set(problem, LW_TOOL_FAILED, "cannot start %s: %s", words->items[0],
                   uv_strerror(result));
    return NULL;
}

lw_process *lw_process_start(const lw_strings *words, const char *folder, lw_problem *problem)
{
    return start(words, folder, -1, problem);
}

static lw_outcome await(lw_arena *arena, lw_process *p, lw_wait_limit wait_limit)
{
    bool abandoned = false;
    p->output = (lw_text){.arena = arena};
    p->answered = false;
    uv_update_time(&p->loop);
    p->deadline = uv_now(&p->loop) + (p->exited ? GRACE : (uint64_t)wait_limit.seconds * 1000);
    uv_timer_start(&p->timer, on_tick, TICK, TICK);
    uv_read_start((uv_stream_t *)&p->channel, on_allocate, on_read);
    for (uint64_t asked = uv_now(&p->loop); !p->answered && !abandoned &&
                                            !(p->exited && p->closed) &&
                                            uv_now(&p->loop) < p->deadline;) {
        uv_run(&p->loop, UV_RUN_ONCE);
        if (wait_limit.is_cancelled && uv_now(&p->loop) >= asked + TICK) {
            asked = uv_now(&p->loop);
            abandoned = wait_limit.is_cancelled(wait_limit.data);
        }
    }
    uv_read_stop((uv_stream_t *)&p->channel);
    uv_timer_stop(&p->timer);

    lw_outcome outcome = {LW_ANSWERED, p->signal ? p->signal : p->code, lw_text_bytes(&p->output)};
    if (!p->answered)
        outcome.ending = !p->exited  ? (abandoned ? LW_INTERRUPTED : LW_TIMED_OUT)
                         : p->signal ? LW_KILLED
                                     : LW_EXITED;
    return outcome;
}

static void send_all(lw_process *p, lw_bytes request)
{
#ifdef _WIN32
    uv_buf_t buffer = uv_buf_init((char *)request.data, (unsigned)request.size);
    uv_write(&p->writing, (uv_stream_t *)&p->input, &buffer, 1, NULL);
#else
    // libuv's write would raise SIGPIPE in our caller if the process had died. The pipe is a
    // socket.
    uv_os_fd_t input = -1;
    uv_fileno((uv_handle_t *)&p->input, &input);
    uv_stream_set_blocking((uv_stream_t *)&p->input, 1);
    for (ssize_t sent = 0; sent >= 0 && request.size;
         request.data += LW_MAX(sent, 0), request.size -= (size_t)LW_MAX(sent, 0))
        sent = send(input, request.data, request.size, MSG_NOSIGNAL);
#endif
}

lw_outcome lw_process_ask(lw_arena *arena, lw_process *process, lw_bytes request,
                          lw_wait_limit wait_limit)
{
    send_all(process, request);
    process->expects_answer = true;
    return await(arena, process, wait_limit);
}

void lw_process_stop(lw_process *process)
{
    if (!process)
        return;
#ifndef _WIN32
    // Once the whole group has gone, its number may be another's.
    if (!process->exited || !process->closed)
        uv_kill(-process->child.pid, SIGKILL);
#endif
    if (!process->exited)
        uv_process_kill(&process->child, SIGKILL);
    while (!process->exited)
        uv_run(&process->loop, UV_RUN_ONCE);
    release(process);
}

bool lw_process_run(lw_arena *arena, const lw_strings *words, const char *folder,
                    lw_wait_limit wait_limit, lw_outcome *outcome, lw_problem *problem)
{
    return lw_process_run_into(arena, words, folder, NULL, wait_limit, outcome, problem);
}

bool lw_process_run_into(lw_arena *arena, const lw_strings *words, const char *folder,
                         const char *path, lw_wait_limit wait_limit, lw_outcome *outcome,
                         lw_problem *problem)
{
    uv_fs_t request = {0};
    int output = path ? uv_fs_open(NULL, &request, path,
                                   UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_TRUNC, 0600, NULL)
                      : -1;
    uv_fs_req_cleanup(&request);
    if (path && output < 0)
        return LW_FAIL(problem, LW_TOOL_FAILED, "cannot write %s: %s", path, uv_strerror(output));
    lw_process *process = start(words, folder, output, problem);
    if (path)
        close_file(output);
    if (!process)
        return false;
    uv_close((uv_handle_t *)&process->input, NULL);
    *outcome = await(arena, process, wait_limit);
    lw_process_stop(process);
    return true;
}
