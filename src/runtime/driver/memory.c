// The driver's calls that allocate, copy and fill memory, and those that describe a pointer.

#include "runtime/driver/driver.h"

#include <string.h>

// CUmemorytype, with its values
typedef enum memory_type {
    HOST = 1,
    DEVICE,
    ARRAY,
    UNIFIED,
} memory_type;

// CUpointer_attribute, with its values
typedef enum pointer_attribute {
    CONTEXT = 1,
    MEMORY_TYPE,
    DEVICE_POINTER,
    HOST_POINTER,
    BUFFER_ID = 7,
    IS_MANAGED,
    DEVICE_ORDINAL,
    RANGE_START = 11,
    RANGE_SIZE,
    IS_MAPPED,
    MEMORY_POOL = 17,
} pointer_attribute;

// The fields that name the memory at one end of a copy.
typedef struct memory {
    memory_type type;
    void *host, *device, *array;
} memory;

// CUDA_MEMCPY2D
typedef struct copy_2d {
    struct {
        size_t x, y;
        memory memory;
        size_t pitch;
    } sides[2]; // the source comes first
    size_t width, height;
} copy_2d;

// CUDA_MEMCPY3D
typedef struct copy_3d {
    struct {
        size_t x, y, z, level;
        memory memory;
        void *reserved;
        size_t pitch, height;
    } sides[2];
    rt_extent extent;
} copy_3d;

// The result is `room`, or NULL if there is no copy.
static const rt_box_copy *from_3d(const copy_3d *c, rt_box_copy *room)
{
    if (!c)
        return NULL;
    *room = (rt_box_copy){.extent = c->extent, .direction = RT_BY_POINTERS};
    for (int i = 0; i < 2; i++) {
        memory m = c->sides[i].memory;
        // A copy of one row may leave its pitch as 0.
        size_t pitch = c->sides[i].pitch ? c->sides[i].pitch : c->sides[i].x + c->extent.width;
        if (m.type == ARRAY)
            rt_unsupported("the driver to copy to or from an array");
        *(i ? &room->to : &room->from) =
            (rt_side){.at = {c->sides[i].x, c->sides[i].y, c->sides[i].z},
                      .memory = {m.type == HOST ? m.host : m.device, pitch, pitch,
                                 c->sides[i].height ? c->sides[i].height : c->extent.height}};
    }
    return room;
}

static const rt_box_copy *from_2d(const copy_2d *c, rt_box_copy *room)
{
    if (!c)
        return NULL;
    copy_3d box = {.extent = {c->width, c->height, 1}};
    for (int i = 0; i < 2; i++) {
        box.sides[i].x = c->sides[i].x;
        box.sides[i].y = c->sides[i].y;
        box.sides[i].memory = c->sides[i].memory;
        box.sides[i].pitch = c->sides[i].pitch;
    }
    return from_3d(&box, room);
}

static rt_error fill(rt_fill_parameters p)
{
    return RT_WAIT(rt_fill(&p));
}

static rt_error fill_in(rt_stream *stream, rt_fill_parameters p)
{
    return RT_QUEUE(stream, rt_fill(&p));
}

static rt_error find_range(void **start, size_t *size, const void *pointer)
{
    rt_allocation found = rt_find(pointer);
    (void)RT_STORE(start, found.start);
    (void)RT_STORE(size, found.size);
    return found.start ? RT_Success : RT_SymbolNotFound;
}

// For memory that CUDA does not know, every attribute is zero.
static rt_error describe(void *out, pointer_attribute which, void *pointer, bool *is_known)
{
    rt_pointer_attributes a = {0};
    void *start = NULL;
    size_t size = 0;
    rt_error error = out ? cudaPointerGetAttributes(&a, pointer) : RT_InvalidValue;
    if (error)
        return error;
    *is_known = a.type != RT_TYPE_UNREGISTERED;
    (void)RT_CALL(find_range(&start, &size, a.on_device));
    const struct {
        size_t size;
        uint64_t value;
    } answers[] = {
        [CONTEXT] = {sizeof(void *), (uintptr_t)cu_current_context()},
        [MEMORY_TYPE] = {sizeof(int), a.type == RT_TYPE_HOST ? HOST : DEVICE},
        [DEVICE_POINTER] = {sizeof(void *), (uintptr_t)a.on_device},
        [HOST_POINTER] = {sizeof(void *), (uintptr_t)a.on_host},
        [BUFFER_ID] = {sizeof(long long), (uintptr_t)start},
        [IS_MANAGED] = {sizeof(int), a.type == RT_TYPE_MANAGED},
        [DEVICE_ORDINAL] = {sizeof(int), 0},
        [RANGE_START] = {sizeof(void *), (uintptr_t)start},
        [RANGE_SIZE] = {sizeof(size_t), size},
        [IS_MAPPED] = {sizeof(int), true},
        [MEMORY_POOL] = {sizeof(void *), 0},
    };
    if (which > MEMORY_POOL || !answers[which].size)
        return RT_NotSupported;
    memcpy(out, &(uint64_t){*is_known ? answers[which].value : 0}, answers[which].size);
    return RT_Success;
}

static rt_error describe_one(void *out, pointer_attribute which, void *pointer)
{
    bool is_known = false;
    rt_error error = describe(out, which, pointer, &is_known);
    return error || is_known ? error : RT_InvalidValue;
}

static rt_error describe_many(unsigned count, const pointer_attribute *which, void **out,
                              void *pointer)
{
    rt_error error = RT_Success;
    for (unsigned i = 0; i < count && !error; i++)
        error = which && out ? describe(out[i], which[i], pointer, &(bool){0}) : RT_InvalidValue;
    return error;
}

#define COPY(name, async, way)                                                                     \
    CU_API(name, (void *to, const void *from, size_t size), cudaMemcpy(to, from, size, way))       \
    CU_API(async, (void *to, const void *from, size_t size, rt_stream *stream),                    \
           cudaMemcpyAsync(to, from, size, way, stream))

#define FILL(bits, type)                                                                           \
    CU_API(cuMemsetD##bits##_v2, (void *to, type value, size_t count),                             \
           fill((rt_fill_parameters){to, 0, value, sizeof value, count, 1}))                       \
    CU_API(cuMemsetD##bits##Async, (void *to, type value, size_t count, rt_stream *stream),        \
           fill_in(stream, (rt_fill_parameters){to, 0, value, sizeof value, count, 1}))            \
    CU_API(cuMemsetD2D##bits##_v2,                                                                 \
           (void *to, size_t pitch, type value, size_t width, size_t height),                      \
           fill((rt_fill_parameters){to, pitch, value, sizeof value, width, height}))              \
    CU_API(cuMemsetD2D##bits##Async,                                                               \
           (void *to, size_t pitch, type value, size_t width, size_t height, rt_stream *stream),   \
           fill_in(stream, (rt_fill_parameters){to, pitch, value, sizeof value, width, height}))

// clang-format off
CU_API(cuMemAlloc_v2, (void **pointer, size_t size), size ? cudaMalloc(pointer, size) : RT_InvalidValue)
CU_API(cuMemAllocPitch_v2, (void **pointer, size_t *pitch, size_t width, size_t height),
       cudaMallocPitch(pointer, pitch, width, height))
CU_API(cuMemAllocManaged, (void **pointer, size_t size, unsigned flags), cudaMallocManaged(pointer, size, flags))
CU_API(cuMemAllocHost_v2, (void **pointer, size_t size), cudaHostAlloc(pointer, size, 0))
CU_API(cuMemHostAlloc, (void **pointer, size_t size, unsigned flags), cudaHostAlloc(pointer, size, flags))
CU_API(cuMemGetInfo_v2, (size_t *free_bytes, size_t *total), cudaMemGetInfo(free_bytes, total))
CU_API(cuMemHostRegister_v2, (void *start, size_t size, unsigned flags), cudaHostRegister(start, size, flags))
CU_API(cuMemHostGetDevicePointer_v2, (void **on_device, void *on_host, unsigned flags),
       cudaHostGetDevicePointer(on_device, on_host, flags))
CU_API(cuMemHostGetFlags, (unsigned *flags, void *pointer), cudaHostGetFlags(flags, pointer))
CU_API(cuMemGetAddressRange_v2, (void **start, size_t *size, const void *pointer), RT_CALL(find_range(start, size, pointer)))
CU_GLOBAL_API(cuMemFree_v2, (void *pointer), cudaFree(pointer))
CU_GLOBAL_API(cuMemFreeHost, (void *pointer), cudaFreeHost(pointer))
CU_GLOBAL_API(cuMemHostUnregister, (void *start), cudaHostUnregister(start))
CU_GLOBAL_API(cuPointerGetAttribute, (void *out, pointer_attribute which, void *pointer), describe_one(out, which, pointer))
CU_GLOBAL_API(cuPointerGetAttributes, (unsigned count, const pointer_attribute *which, void **out, void *pointer),
              describe_many(count, which, out, pointer))

CU_GLOBAL_API(cuMemAllocAsync, (void **pointer, size_t size, rt_stream *stream), cudaMallocAsync(pointer, size, stream))
CU_GLOBAL_API(cuMemAllocFromPoolAsync, (void **pointer, size_t size, void *pool, rt_stream *stream),
              cudaMallocFromPoolAsync(pointer, size, pool, stream))
CU_GLOBAL_API(cuMemFreeAsync, (void *pointer, rt_stream *stream), cudaFreeAsync(pointer, stream))
CU_GLOBAL_API(cuDeviceGetDefaultMemPool, (void **pool, int device), cudaDeviceGetDefaultMemPool(pool, device))
CU_GLOBAL_API(cuDeviceGetMemPool, (void **pool, int device), cudaDeviceGetDefaultMemPool(pool, device))
CU_GLOBAL_API(cuMemPoolGetAttribute, (void *pool, unsigned which, void *value), cudaMemPoolGetAttribute(pool, which, value))
CU_GLOBAL_API(cuMemPoolSetAttribute, (void *pool, unsigned which, void *value), cudaMemPoolSetAttribute(pool, which, value))
CU_GLOBAL_API(cuMemPoolTrimTo, (void *pool, size_t kept), cudaMemPoolTrimTo(pool, kept))

CU_API(cuMemAdvise_v2, (const void *pointer, size_t size, unsigned advice, rt_location place),
       cudaMemAdvise(pointer, size, advice, place))
CU_API(cuMemPrefetchAsync_v2, (const void *pointer, size_t size, rt_location place, unsigned flags, rt_stream *stream),
       cudaMemPrefetchAsync(pointer, size, place, flags, stream))
CU_API(cuStreamAttachMemAsync, (rt_stream *stream, void *pointer, size_t size, unsigned flags),
       cudaStreamAttachMemAsync(stream, pointer, size, flags))

COPY(cuMemcpy, cuMemcpyAsync, RT_BY_POINTERS)
COPY(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, RT_HOST_TO_DEVICE)
COPY(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, RT_DEVICE_TO_HOST)
COPY(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, RT_DEVICE_TO_DEVICE)
CU_API(cuMemcpy2D_v2, (const copy_2d *c), cudaMemcpy3D(from_2d(c, &(rt_box_copy){0})))
CU_API(cuMemcpy2DUnaligned_v2, (const copy_2d *c), cudaMemcpy3D(from_2d(c, &(rt_box_copy){0})))
CU_API(cuMemcpy2DAsync_v2, (const copy_2d *c, rt_stream *stream), cudaMemcpy3DAsync(from_2d(c, &(rt_box_copy){0}), stream))
CU_API(cuMemcpy3D_v2, (const copy_3d *c), cudaMemcpy3D(from_3d(c, &(rt_box_copy){0})))
CU_API(cuMemcpy3DAsync_v2, (const copy_3d *c, rt_stream *stream), cudaMemcpy3DAsync(from_3d(c, &(rt_box_copy){0}), stream))
FILL(8, uint8_t)
FILL(16, uint16_t)
FILL(32, uint32_t)

// These two end with a context, which is not used.
CU_GLOBAL_API(cuGraphAddMemcpyNode, (RT_NEW_NODE, const copy_3d *c),
              cudaGraphAddMemcpyNode(node, graph, dependencies, dependency_count, from_3d(c, &(rt_box_copy){0})))
CU_GLOBAL_API(cuGraphAddMemsetNode, (RT_NEW_NODE, const rt_fill_parameters *p), RT_ADD_NODE(rt_fill(p)))
// clang-format on
