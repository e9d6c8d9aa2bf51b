// The calls that allocate device, pinned and managed memory, and those that say what a pointer
// points to.

#include "runtime/cudart/calls.h"

#include <stdlib.h>
#include <string.h>

enum {
    ROW_ALIGNMENT = 512,
    HOST_FLAGS = 7,
    REGISTER_FLAGS = 15,
    REGISTER_READ_ONLY = 8,
    ATTACH_GLOBAL = 1,
    ATTACH_HOST = 2,
    ATTACH_SINGLE = 4,
    RELEASE_THRESHOLD = 4,
    POOL_HINTS = 4, // a pool's first four attributes; the next two listed can only be set to zero
    RESERVED_HIGH = 6,
    USED_HIGH = 8,
    NO_DEVICE = -2, // cudaInvalidDeviceId
};

// Memory from cudaHostRegister. lanewise cannot see it, so kernels get a copy at another address.
typedef struct registered {
    struct registered *next;
    char *start, *copy; // `copy` is NULL until the program asks for the device pointer
    size_t size;
} registered;

static registered *registrations;
static char default_pool;
static uint64_t release_threshold; // the one attribute of the pool that a program can read back

static bool is_in(const void *pointer, const char *start, size_t size)
{
    return start && (uintptr_t)pointer - (uintptr_t)start < size;
}

static bool is_ours(const void *pointer)
{
    return is_in(pointer, rt.device_base, rt.device.span) ||
           is_in(pointer, rt.host_base, rt.device.span);
}

static registered *registration_of(const void *pointer)
{
    registered *r = registrations;
    while (r && !is_in(pointer, r->start, r->size) && !is_in(pointer, r->copy, r->size))
        r = r->next;
    return r;
}

rt_allocation rt_find(const void *pointer)
{
    lw_message m = is_ours(pointer) ? RT_ASK(LW_ASK_FIND, (uintptr_t)pointer) : (lw_message){0};
    return (rt_allocation){(char *)(uintptr_t)m.values[0], m.values[1], (lw_memory_kind)m.values[2],
                           (unsigned)m.values[3]};
}

char *rt_host_address(const void *pointer, size_t size, int *kind)
{
    const registered *r = registration_of(pointer);
    *kind = r ? LW_MEMORY_PINNED : -1;
    if (!is_ours(pointer))
        return (char *)pointer;
    rt_allocation found = rt_find(pointer);
    size_t offset = (uintptr_t)pointer - (uintptr_t)found.start;
    *kind = (int)found.kind;
    if (!found.start || size > found.size - offset)
        return NULL;
    if (r)
        return r->start + offset;
    if (is_in(pointer, rt.host_base, rt.device.span))
        return (char *)pointer;
    return rt.host_base + ((const char *)pointer - rt.device_base);
}

rt_error rt_allocate(void **pointer, size_t size, lw_memory_kind kind, unsigned flags)
{
    if (!pointer)
        return RT_InvalidValue;
    *pointer =
        size ? (void *)(uintptr_t)RT_ASK(LW_ASK_ALLOCATE, size, kind, flags).values[0] : NULL;
    return *pointer || !size ? RT_Success : RT_MemoryAllocation;
}

static rt_error release(void *pointer, bool on_host)
{
    rt_allocation found = rt_find(pointer);
    if (!pointer)
        return RT_Success;
    if (found.start != pointer || registration_of(pointer) ||
        (on_host ? found.kind != LW_MEMORY_PINNED
                 : found.kind != LW_MEMORY_DEVICE && found.kind != LW_MEMORY_MANAGED))
        return RT_InvalidValue;
    RT_ASK(LW_ASK_FREE, (uintptr_t)pointer);
    return RT_Success;
}

RT_API(cudaMalloc, void **pointer, size_t size)
{
    return RT_CALL(rt_forbid_in_capture() ? RT_StreamCaptureUnsupported
                                          : rt_allocate(pointer, size, LW_MEMORY_DEVICE, 0));
}

// A graph's memory has one address for all its launches, so it is allocated when it is captured.
static rt_error allocate_in_stream(void **pointer, size_t size)
{
    rt_record(RT_ALLOCATE_NODE, NULL, 0);
    return rt_allocate(pointer, size, LW_MEMORY_DEVICE, 0);
}

RT_API(cudaMallocAsync, void **pointer, size_t size, rt_stream *stream)
{
    return RT_QUEUE(stream, allocate_in_stream(pointer, size));
}

RT_API(cudaMallocFromPoolAsync, void **pointer, size_t size, void *pool, rt_stream *stream)
{
    return RT_QUEUE(stream,
                    pool == &default_pool ? allocate_in_stream(pointer, size) : RT_InvalidValue);
}

RT_API(cudaDeviceGetDefaultMemPool, void **pool, int device)
{
    return RT_CALL(device ? RT_InvalidDevice : RT_STORE(pool, &default_pool));
}

RT_API(cudaDeviceGetMemPool, void **pool, int device)
{
    return cudaDeviceGetDefaultMemPool(pool, device);
}

static rt_error set_pool_attribute(unsigned which, const void *value)
{
    if (which == RESERVED_HIGH || which == USED_HIGH)
        return *(const uint64_t *)value ? RT_InvalidValue : RT_Success;
    if (which == RELEASE_THRESHOLD)
        release_threshold = *(const uint64_t *)value;
    return which - 1 < POOL_HINTS ? RT_Success : RT_InvalidValue;
}

RT_API(cudaMemPoolSetAttribute, void *pool, unsigned which, void *value)
{
    return RT_CALL(pool == &default_pool && value ? set_pool_attribute(which, value)
                                                  : RT_InvalidValue);
}

RT_API(cudaMemPoolGetAttribute, void *pool, unsigned which, void *value)
{
    if (which != RELEASE_THRESHOLD)
        rt_unsupported("cudaMemPoolGetAttribute for anything but the release threshold");
    return RT_CALL(pool == &default_pool ? RT_STORE((uint64_t *)value, release_threshold)
                                         : RT_InvalidValue);
}

// The pool keeps nothing that was freed.
RT_API(cudaMemPoolTrimTo, void *pool, size_t kept)
{
    (void)kept;
    return RT_CALL(pool == &default_pool ? RT_Success : RT_InvalidValue);
}

RT_API(cudaMallocManaged, void **pointer, size_t size, unsigned flags)
{
    return RT_CALL(size && (flags == ATTACH_GLOBAL || flags == ATTACH_HOST)
                       ? rt_allocate(pointer, size, LW_MEMORY_MANAGED, flags)
                       : RT_InvalidValue);
}

RT_API(cudaHostAlloc, void **pointer, size_t size, unsigned flags)
{
    return RT_CALL(flags > HOST_FLAGS ? RT_InvalidValue
                                      : rt_allocate(pointer, size, LW_MEMORY_PINNED, flags));
}

RT_API(cudaMallocHost, void **pointer, size_t size)
{
    return cudaHostAlloc(pointer, size, 0);
}

static rt_error allocate_rows(void **pointer, size_t *pitch, rt_extent extent)
{
    size_t size = 0, width = (extent.width + ROW_ALIGNMENT - 1) / ROW_ALIGNMENT * ROW_ALIGNMENT;
    if (RT_STORE(pitch, width))
        return RT_InvalidValue;
    if (width < extent.width || __builtin_mul_overflow(width, extent.height, &size) ||
        __builtin_mul_overflow(size, extent.depth, &size))
        return RT_MemoryAllocation;
    return rt_allocate(pointer, size, LW_MEMORY_DEVICE, 0);
}

RT_API(cudaMallocPitch, void **pointer, size_t *pitch, size_t width, size_t height)
{
    return RT_CALL(allocate_rows(pointer, pitch, (rt_extent){width, height, 1}));
}

RT_API(cudaMalloc3D, rt_pitched *out, rt_extent extent)
{
    return RT_CALL(out ? (out->width = extent.width, out->height = extent.height,
                          allocate_rows(&out->pointer, &out->pitch, extent))
                       : RT_InvalidValue);
}

RT_API(cudaFree, void *pointer)
{
    return RT_WAIT(release(pointer, false));
}

RT_API(cudaFreeAsync, void *pointer, rt_stream *stream)
{
    return RT_QUEUE(stream,
                    rt_record(RT_FREE_NODE, NULL, 0) ? RT_Success : release(pointer, false));
}

RT_API(cudaFreeHost, void *pointer)
{
    return RT_WAIT(release(pointer, true));
}

RT_API(cudaMemGetInfo, size_t *free_bytes, size_t *total)
{
    return RT_CALL(((void)RT_STORE(free_bytes, RT_ASK(LW_ASK_FREE_BYTES, 0).values[0]),
                    (void)RT_STORE(total, rt.device.dram_bytes), RT_Success));
}

static rt_error register_memory(char *start, size_t size, unsigned flags)
{
    if (!start || !size || flags > REGISTER_FLAGS || is_ours(start))
        return RT_InvalidValue;
    if (flags & REGISTER_READ_ONLY) // the device's attributes say that it cannot
        return RT_NotSupported;
    for (const registered *r = registrations; r; r = r->next)
        if (is_in(start, r->start, r->size) || is_in(r->start, start, size))
            return RT_HostMemoryAlreadyRegistered;
    registered *r = rt_new(sizeof *r);
    *r = (registered){registrations, start, NULL, size};
    registrations = r;
    return RT_Success;
}

static rt_error unregister_memory(const void *start)
{
    registered **link = &registrations;
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    registered *r = *link;
    if (!r)
        return start ? RT_HostMemoryNotRegistered : RT_InvalidValue;
    if (r->copy)
        RT_ASK(LW_ASK_FREE, (uintptr_t)r->copy);
    *link = r->next;
    free(r);
    return RT_Success;
}

RT_API(cudaHostRegister, void *start, size_t size, unsigned flags)
{
    return RT_CALL(register_memory(start, size, flags));
}

RT_API(cudaHostUnregister, void *start)
{
    return RT_WAIT(unregister_memory(start));
}

void rt_forget_registered(void)
{
    while (registrations)
        unregister_memory(registrations->start);
}

// The program's memory may be read-only, so it is written only if the bytes differ.
void rt_exchange_registered(bool to_device)
{
    for (const registered *r = registrations; r; r = r->next)
        if (r->copy && memcmp(r->copy, r->start, r->size) != 0)
            memcpy(to_device ? r->copy : r->start, to_device ? r->start : r->copy, r->size);
}

static rt_error map_to_device(void **on_device, void *on_host)
{
    registered *r = is_ours(on_host) ? NULL : registration_of(on_host);
    rt_allocation found = rt_find(on_host);
    if (r && !r->copy && rt_allocate((void **)&r->copy, r->size, LW_MEMORY_PINNED, 0))
        return RT_MemoryAllocation;
    if (r)
        return RT_STORE(on_device, r->copy + ((char *)on_host - r->start));
    if (!found.start || (found.kind != LW_MEMORY_PINNED && found.kind != LW_MEMORY_MANAGED))
        return RT_InvalidValue;
    return RT_STORE(on_device, on_host);
}

RT_API(cudaHostGetDevicePointer, void **on_device, void *on_host, unsigned flags)
{
    return RT_CALL(flags ? RT_InvalidValue : map_to_device(on_device, on_host));
}

static rt_error find_flags(unsigned *flags, const void *pointer)
{
    rt_allocation found = rt_find(pointer);
    return found.start && found.kind == LW_MEMORY_PINNED ? RT_STORE(flags, found.flags)
                                                         : RT_InvalidValue;
}

RT_API(cudaHostGetFlags, unsigned *flags, void *pointer)
{
    return RT_CALL(find_flags(flags, pointer));
}

static bool is_managed(int kind)
{
    return kind == LW_MEMORY_MANAGED || kind == LW_MEMORY_MANAGED_VARIABLE;
}

static rt_error describe_pointer(rt_pointer_attributes *out, void *pointer)
{
    int kind = -1;
    void *reached = rt_host_address(pointer, 0, &kind), *on_device = pointer;
    if (kind == LW_MEMORY_PINNED)
        map_to_device(&on_device, pointer);
    rt_pointer_attributes attributes = {RT_TYPE_DEVICE, 0, pointer, NULL};
    if (!reached || kind < 0)
        attributes = (rt_pointer_attributes){RT_TYPE_UNREGISTERED, NO_DEVICE, NULL, reached};
    else if (kind == LW_MEMORY_PINNED)
        attributes = (rt_pointer_attributes){RT_TYPE_HOST, 0, on_device, reached};
    else if (is_managed(kind))
        attributes = (rt_pointer_attributes){RT_TYPE_MANAGED, 0, pointer, pointer};
    return RT_STORE(out, attributes);
}

RT_API(cudaPointerGetAttributes, rt_pointer_attributes *out, void *pointer)
{
    return RT_CALL(describe_pointer(out, pointer));
}

// Managed memory is everywhere at once here, so hints about it only have to be valid.
static rt_error check_managed(const void *pointer, size_t size)
{
    int kind = -1;
    return rt_host_address(pointer, size, &kind) && is_managed(kind) ? RT_Success : RT_InvalidValue;
}

static rt_error check_hint(const void *pointer, size_t size, rt_location place)
{
    return place.type == 1 && place.id ? RT_InvalidDevice : check_managed(pointer, size);
}

RT_API(cudaMemPrefetchAsync, const void *pointer, size_t size, rt_location place, unsigned flags,
       rt_stream *stream)
{
    return RT_QUEUE(stream, flags ? RT_InvalidValue : check_hint(pointer, size, place));
}

RT_API(cudaMemAdvise, const void *pointer, size_t size, unsigned advice, rt_location place)
{
    return RT_CALL(advice - 1 < 6 ? check_hint(pointer, size, place) : RT_InvalidValue);
}

// Only a whole allocation can be attached, and cudaMemAttachSingle needs a stream other than the
// legacy default one.
static rt_error check_attachment(const rt_stream *stream, void *pointer, size_t size,
                                 unsigned flags)
{
    rt_allocation found = rt_find(pointer);
    bool known = flags == ATTACH_GLOBAL || flags == ATTACH_HOST ||
                 (flags == ATTACH_SINGLE && (uintptr_t)stream > 1);
    return known && found.start == pointer && (!size || size == found.size)
               ? check_managed(pointer, size)
               : RT_InvalidValue;
}

RT_API(cudaStreamAttachMemAsync, rt_stream *stream, void *pointer, size_t size, unsigned flags)
{
    return RT_QUEUE(stream, check_attachment(stream, pointer, size, flags));
}
