// Connects to lanewise, and keeps the runtime's lock, its error state and the output of kernels.

#include "runtime/cudart/runtime.h"

#include "runtime/cudart/stop.h"

#include <pthread.h>
#include <sys/mman.h>

// Far from the windows that a kernel's other spaces appear in (gpu/memory.h).
static const uintptr_t DEVICE_BASE = UINT64_C(0x2000) << 32, HOST_BASE = UINT64_C(0x2100) << 32;

struct rt_state rt;
_Thread_local struct rt_thread_state rt_thread;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int channel = -1;
static bool forked;
static bool is_attached; // lanewise runs in this same process
static char attached_socket[sizeof(struct sockaddr_un)];
static bool is_stopped; // lanewise cannot go on, and the process is attached
static _Thread_local rt_error last_error;
static struct {
    char *text;
    size_t printed, size; // printf's text, and then a failed assertion's
} output;

void *rt_new(size_t size)
{
    void *memory = calloc(size ? size : 1, 1);
    if (!memory)
        rt_stop_program("the program ran out of memory");
    return memory;
}

static lw_message exchange(lw_message message, const void *payload, size_t size, void **more,
                           int *descriptor)
{
    message.size = size;
    bool good = lw_channel_send(channel, &message, sizeof message) &&
                lw_channel_send(channel, payload, size) &&
                lw_channel_move(channel, false, &message, sizeof message, descriptor);
    char *answer = good && message.size ? rt_new(message.size) : NULL;
    good = good && lw_channel_receive(channel, answer, message.size);
    if (is_attached && (!good || message.kind)) {
        is_stopped = true;
        free(answer);
        return (lw_message){0};
    }
    if (!good)
        rt_stop_program(
            "this stand-in for the CUDA runtime works only while `lanewise profile` runs "
            "the program");
    if (message.kind) {
        rt_flush_output();
        rt_exit();
    }
    if (more)
        *more = answer;
    else
        free(answer);
    return message;
}

lw_message rt_ask_with(lw_message request, const void *payload, size_t size, void **more)
{
    return exchange(request, payload, size, more, NULL);
}

void rt_note(const char *assumption)
{
    rt_ask_with((lw_message){.kind = LW_ASK_NOTE}, assumption, strlen(assumption), NULL);
}

void rt_unsupported(const char *what)
{
    char reason[512];
    snprintf(reason, sizeof reason, "the program calls %s, which lanewise does not support", what);
    rt_flush_output();
    rt_stop_program(reason);
}

// As with a real driver, the child of a fork has no device.
static void on_fork(void)
{
    forked = true;
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    output.size = output.printed = 0;
    close(channel);
    channel = -1;
}

static void install_handlers(void)
{
    pthread_atfork(NULL, NULL, on_fork);
    atexit(rt_flush_output);
}

static void open_device(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    size_t size = 0;
    const void *fat_binary = rt_first_fat_binary(&size);
    void *attributes = NULL;
    int memory = -1;
    channel = lw_channel_connect(is_attached ? attached_socket : getenv(LW_SOCKET_VARIABLE));
    exchange((lw_message){.kind = LW_ASK_DEVICE}, fat_binary, size, &attributes, &memory);
    if (!attributes)
        return;
    memcpy(&rt.device, attributes, sizeof rt.device);
    free(attributes);
    rt.device_base = mmap((void *)DEVICE_BASE, rt.device.span, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    rt.host_base = mmap((void *)HOST_BASE, rt.device.span, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_NORESERVE, memory, 0);
    if (rt.device_base == MAP_FAILED || rt.host_base == MAP_FAILED)
        rt_stop_program(
            "the program has no address space for the device's memory; is `ulimit -v` set?");
    // A core dump would otherwise write out every page.
    madvise(rt.host_base, rt.device.span, MADV_DONTDUMP);
    madvise(rt.device_base, rt.device.span, MADV_DONTDUMP);
    close(memory);
    RT_ASK(LW_ASK_SET_BASES, (uintptr_t)rt.device_base, (uintptr_t)rt.host_base);
    pthread_once(&once, install_handlers);
}

void rt_attach(const char *socket)
{
    rt_flush_output();
    if (channel >= 0)
        close(channel);
    if (rt.device.span) {
        munmap(rt.device_base, rt.device.span);
        munmap(rt.host_base, rt.device.span);
    }
    rt_forget_handles();
    rt = (struct rt_state){.generation = rt.generation + 1};
    snprintf(attached_socket, sizeof attached_socket, "%s", socket ? socket : "");
    channel = -1;
    forked = false;
    is_attached = true;
    is_stopped = !socket;
    if (socket)
        open_device();
}

void rt_lock(bool takes)
{
    (takes ? pthread_mutex_lock : pthread_mutex_unlock)(&lock);
}

bool rt_enter(void)
{
    rt_lock(true);
    if (!rt.device.span && !is_attached)
        open_device();
    rt_thread.used_runtime |= !rt_thread.in_driver;
    return forked || is_stopped;
}

rt_error rt_blocking_error(void)
{
    return forked ? RT_InitializationError : rt.sticky;
}

rt_error rt_leave(rt_error error)
{
    if (is_stopped)
        error = RT_NoDevice;
    if (error != RT_Success && error != RT_NotReady && !rt_thread.in_driver)
        last_error = error;
    rt_lock(false);
    return error;
}

void rt_flush_output(void)
{
    if (output.size) {
        fwrite(output.text, 1, output.printed, stdout);
        fflush(stdout);
        fwrite(output.text + output.printed, 1, output.size - output.printed, stderr);
    }
    output.size = output.printed = 0;
}

void rt_keep_output(const char *text, size_t printed, size_t size)
{
    free(output.text);
    output.text = memcpy(rt_new(size), size ? text : "", size);
    output.printed = printed;
    output.size = size;
}

rt_error rt_synchronise(void)
{
    rt_flush_output();
    rt.sticky = rt.sticky ? rt.sticky : rt.pending;
    return rt.sticky;
}

RT_API(cudaPeekAtLastError, void)
{
    rt_lock(true);
    rt_error error = rt.sticky ? rt.sticky : last_error;
    rt_lock(false);
    return error;
}

RT_API(cudaGetLastError, void)
{
    rt_error error = cudaPeekAtLastError();
    last_error = RT_Success;
    return error;
}

static const char *describe(rt_error error, bool by_name)
{
    switch (error) {
#define RT_ERROR(name, code, words)                                                                \
    case code:                                                                                     \
        return !by_name ? (words) : (code) ? "cudaError" #name : "cudaSuccess";
#include "runtime/cudart/errors.def"
    }
    return "unrecognized error code";
}

RT_EXPORT const char *cudaGetErrorName(rt_error error), *cudaGetErrorString(rt_error error);

const char *cudaGetErrorName(rt_error error)
{
    return describe(error, true);
}

const char *cudaGetErrorString(rt_error error)
{
    return describe(error, false);
}
