// The stand-in for CUDA's runtime library, which `lanewise profile` loads into a program. It keeps
// the runtime's rules and does the copies; lanewise holds the device (runtime/protocol.h).
//
// Work is done when it is queued, so a stream is always idle, and only faults and printed text wait
// for the program to synchronise. One lock covers every call.
//
// It is built without the toolkit, so it declares its own view of CUDA 13's types. The programs in
// tests/programs use them through NVIDIA's headers.
#ifndef LW_RUNTIME_CUDART_RUNTIME_H
#define LW_RUNTIME_CUDART_RUNTIME_H

#include "runtime/protocol.h"

#include <assert.h>
#include <stddef.h>

enum {
    RT_STATIC_SHARED = 48 << 10, // bytes of shared memory that a block can have without opting in
    RT_TEXTURE_ALIGNMENT = 512,
    RT_PITCH_ALIGNMENT = 32,
    RT_LONGEST_TEXTURE = 1 << 28,
};

typedef int rt_error;

enum {
#define RT_ERROR(name, code, ...) RT_##name = code,
#include "runtime/cudart/errors.def"
};

#define RT_EXPORT __attribute__((visibility("default")))

/// Starts the definition of an API call. It also exports the _ptsz and _ptds aliases, which code
/// built with a per-thread default stream calls.
#define RT_API(name, ...)                                                                          \
    RT_EXPORT rt_error name(__VA_ARGS__);                                                          \
    RT_EXPORT rt_error name##_ptsz(__VA_ARGS__) __attribute__((alias(#name)));                     \
    RT_EXPORT rt_error name##_ptds(__VA_ARGS__) __attribute__((alias(#name)));                     \
    rt_error name(__VA_ARGS__)

/// Evaluates `work` under the lock and records its error, unless the device has a sticky error.
#define RT_CALL(work) rt_leave(rt_enter() || rt.sticky ? rt_blocking_error() : (rt_error)(work))
/// Like RT_CALL, for a call that works even after a sticky error.
#define RT_QUERY(work) rt_leave(rt_enter() ? rt_blocking_error() : (rt_error)(work))
/// Like RT_CALL, for a call that synchronises with the device and so reports a pending fault.
#define RT_WAIT(work) RT_CALL(rt_synchronise() ? rt.sticky : (rt_error)(work))
/// Like RT_CALL, for a call that is queued on a stream, or recorded if the stream is capturing.
#define RT_QUEUE(stream, work)                                                                     \
    RT_CALL(rt_is_stream(stream)                                                                   \
                ? (rt_begin_queueing(stream), rt_end_queueing(stream, (rt_error)(work)))           \
                : RT_InvalidResourceHandle)

/// Stores a result through an out parameter, or gives cudaErrorInvalidValue if that is NULL.
#define RT_STORE(place, value) ((place) ? (*(place) = (value), RT_Success) : RT_InvalidValue)

typedef struct rt_dim3 {
    unsigned x, y, z;
} rt_dim3;

typedef struct rt_stream rt_stream;
typedef struct rt_event rt_event;
typedef struct rt_module rt_module;

/// cudaChannelFormatDesc
typedef struct rt_format {
    int bits[4];
    int kind; // 0 for signed, 1 for unsigned, 2 for float
} rt_format;

typedef struct rt_extent {
    size_t width, height, depth;
} rt_extent;

/// cudaPitchedPtr
typedef struct rt_pitched {
    void *pointer;
    size_t pitch, width, height;
} rt_pitched;

typedef struct rt_array {
    char *memory;
    rt_format format;
    rt_extent extent; // as the program gave it, with 0 for an axis that the array lacks
    unsigned flags;
    size_t texel_bytes;
} rt_array;

typedef enum rt_handle_kind {
    RT_STREAM,
    RT_EVENT,
    RT_ARRAY,
    RT_GRAPH,
    RT_EXECUTABLE, // an instantiated graph
    RT_NODE,
    RT_WORK,
    RT_CAPTURE,
    RT_USER_OBJECT,
    RT_HANDLE_KINDS
} rt_handle_kind;

extern struct rt_state {
    lw_device_properties device;
    char *device_base, *host_base;
    rt_error sticky;     // the error that every call returns after a kernel has faulted
    rt_error pending;    // a fault that the program has not waited for yet
    unsigned generation; // counts the resets, each of which unloads the modules
    double clock_ns;     // the modelled time, which events record
    bool timed;          // an event with timing has been recorded
    bool paused;         // cudaProfilerStop is in effect
    bool heap_exists;    // a kernel has used the heap, so its size can no longer be set
    uint8_t purpose;     // the lw_launch_purpose of the next launch
} rt;

extern _Thread_local struct rt_thread_state {
    bool in_driver;    // a call of the driver is running, whose error is not the runtime's last
    bool used_runtime; // the program has called the runtime, which makes a context current
} rt_thread;

// session.c
/// Takes the lock, and connects to lanewise on the first call. Returns true if this process cannot
/// use the device, because it is the child of a fork.
bool rt_enter(void);
/// The error of a call that cannot go ahead: that of a forked child, or the sticky error.
rt_error rt_blocking_error(void);
/// Records the error as the thread's last, and gives up the lock.
rt_error rt_leave(rt_error error);
/// Takes or releases the lock without connecting, for the calls that come before `main`.
void rt_lock(bool takes);
/// Leaves the present device, and takes the one at `socket` unless that is NULL. The process is
/// then lanewise's own host, so where a program would be ended, every call fails instead.
void rt_attach(const char *socket);
/// Sends a request and returns the answer. Unless `more` is NULL, `*more` gets the answer's
/// payload, which the caller frees.
lw_message rt_ask_with(lw_message request, const void *payload, size_t size, void **more);
#define RT_ASK(what, ...)                                                                          \
    rt_ask_with((lw_message){.kind = (what), .values = {__VA_ARGS__}}, NULL, 0, NULL)
/// Adds an assumption to the report.
void rt_note(const char *assumption);
/// Ends the program, because it calls `what`.
_Noreturn void rt_unsupported(const char *what);
/// Zeroed. Running out of memory ends the program.
void *rt_new(size_t size) __attribute__((returns_nonnull));
/// Keeps a launch's output until the next synchronisation. The first `printed` bytes are from
/// printf, and the rest is the message of a failed assertion.
void rt_keep_output(const char *text, size_t printed, size_t size);
void rt_flush_output(void);
/// Prints the kept output, makes a pending fault sticky, and returns the sticky error.
rt_error rt_synchronise(void);

// device.c
typedef enum rt_limit {
    RT_STACK_LIMIT,
    RT_PRINTF_LIMIT,
    RT_HEAP_LIMIT,
} rt_limit;

size_t rt_limit_of(rt_limit which);

// handles.c
void *rt_handle_new(rt_handle_kind kind, size_t size) __attribute__((returns_nonnull));
bool rt_is_handle(rt_handle_kind kind, const void *handle);
rt_error rt_handle_free(rt_handle_kind kind, void *handle);
void rt_forget_handles(void);

// memory.c
typedef struct rt_allocation {
    char *start; // NULL for memory that the runtime does not know
    size_t size;
    lw_memory_kind kind;
    unsigned flags;
} rt_allocation;

rt_allocation rt_find(const void *pointer);
rt_error rt_allocate(void **pointer, size_t size, lw_memory_kind kind, unsigned flags);
/// Returns the address at which this process can access `size` bytes at `pointer`, or NULL if they
/// run past their allocation. `*kind` gets the lw_memory_kind, or -1 for ordinary host memory.
char *rt_host_address(const void *pointer, size_t size, int *kind);
/// Kernels see a copy of memory that was registered with cudaHostRegister. This updates the copy
/// from the original, or the original from the copy.
void rt_exchange_registered(bool to_device);
void rt_forget_registered(void);

// modules.c
#define RT_FAT_MAGIC "\x50\xed\x55\xba"
#define RT_FAT_WRAPPER_MAGIC "\xb1\x43\x62\x46"

typedef struct rt_fat_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t body_bytes;
} rt_fat_header;

typedef struct rt_fat_wrapper {
    uint32_t magic, version;
    const rt_fat_header *binary;
} rt_fat_wrapper;

typedef struct rt_kernel {
    uint64_t id;
    const char *symbol;
    lw_kernel_attributes *attributes;
    int most_dynamic_shared, carveout;
    uint32_t cluster[3]; // the shape that cudaFuncSetAttribute has made it require, or zeros
    bool allows_large_clusters;
} rt_kernel;

/// Finds a kernel by the address of its stub function on the host.
rt_error rt_find_kernel(const void *function, rt_kernel **kernel);
rt_error rt_find_variable(const void *variable, char **address, size_t *size);
/// Allocates the managed variables again after a reset, since host code asks for their addresses
/// only once.
void rt_replace_managed(void);
/// The first fat binary that has a kernel or a variable, or NULL.
const void *rt_first_fat_binary(size_t *size);

/// Loads a module, which keeps a copy of `code`.
rt_error rt_open_module(rt_module **out, lw_code_form form, const void *code, size_t size);
rt_error rt_close_module(rt_module *m);
/// Gives a handle that serves wherever a kernel's stub function does.
rt_error rt_kernel_named(rt_module *m, const char *symbol, const void **handle);
rt_error rt_variable_named(rt_module *m, const char *symbol, lw_memory_kind kind, void **address,
                           size_t *size);

// stream_capture.c
void rt_begin_queueing(rt_stream *stream);
/// If the stream is capturing, adds a node for the work that was recorded. Returns the call's
/// error.
rt_error rt_end_queueing(rt_stream *stream, rt_error error);

// streams.c
bool rt_is_stream(const rt_stream *stream);

// textures.c
void rt_forget_textures(void);

#endif
