// cudaMemcpy, cudaMemset and their variants. Each is done as a three-dimensional copy or fill of
// rows.

#include "runtime/cudart/calls.h"

#include <string.h>

typedef struct box_fill {
    rt_pitched memory;
    unsigned value, element_bytes;
    rt_extent extent; // its width is in bytes
} box_fill;

typedef struct rows {
    char *first;
    size_t pitch, slice;
    int kind; // an lw_memory_kind, or -1 for ordinary host memory
} rows;

static const double BUS_GBS = 25; // about what PCIe 4.0 x16 moves

// `extent` and `s.at.x` are in bytes.
static rt_error find_rows(rt_side s, rt_extent extent, rows *out)
{
    if (s.array && !rt_is_handle(RT_ARRAY, s.array))
        return RT_InvalidResourceHandle;
    if (s.array) {
        size_t width = s.array->extent.width * s.array->texel_bytes;
        s.memory = (rt_pitched){s.array->memory, width, width,
                                s.array->extent.height ? s.array->extent.height : 1};
    }
    bool layered = extent.depth > 1 || s.at.z;
    if (!s.array &&
        (extent.width > s.memory.pitch || (extent.height > 1 && s.memory.pitch > INT32_MAX)))
        return RT_InvalidPitchValue;
    if ((double)s.at.x + (double)extent.width > (double)s.memory.pitch ||
        ((s.array || layered) && (double)s.at.y + (double)extent.height > (double)s.memory.height))
        return RT_InvalidValue;
    *out = (rows){.pitch = s.memory.pitch, .slice = layered ? s.memory.pitch * s.memory.height : 0};
    double end = ((double)s.at.z + (double)extent.depth - 1) * (double)out->slice +
                 ((double)s.at.y + (double)extent.height - 1) * (double)out->pitch +
                 (double)s.at.x + (double)extent.width;
    char *start = end < 0x1p53 ? rt_host_address(s.memory.pointer, (size_t)end, &out->kind) : NULL;
    if (!start)
        return RT_InvalidValue;
    out->first = start + s.at.z * out->slice + s.at.y * out->pitch + s.at.x;
    return RT_Success;
}

static bool is_on_host(const rows *r)
{
    return r->kind < 0 || r->kind == LW_MEMORY_PINNED;
}

static double bytes_in(rt_extent extent)
{
    return (double)extent.width * (double)extent.height * (double)extent.depth;
}

static rt_error copy(const void *box)
{
    rt_box_copy c = *(const rt_box_copy *)box;
    rows from, to;
    if (c.direction > RT_BY_POINTERS)
        return RT_InvalidMemcpyDirection;
    if (bytes_in(c.extent) == 0)
        return RT_Success;
    bool from_device = c.direction == RT_DEVICE_TO_HOST || c.direction == RT_DEVICE_TO_DEVICE,
         to_device = c.direction == RT_HOST_TO_DEVICE || c.direction == RT_DEVICE_TO_DEVICE;
    if (c.direction != RT_BY_POINTERS &&
        ((c.from.array && !from_device) || (c.to.array && !to_device)))
        return RT_InvalidMemcpyDirection;
    rt_error error = find_rows(c.from, c.extent, &from);
    if (error || (error = find_rows(c.to, c.extent, &to)))
        return error;
    if ((from_device && from.kind < 0) || (to_device && to.kind < 0))
        return RT_InvalidValue;
    rt_box_copy *recorded = rt_record(RT_COPY_NODE, copy, sizeof c);
    if (recorded)
        return RT_STORE(recorded, c);
    for (size_t z = 0; z < c.extent.depth && !rt.pending; z++)
        for (size_t y = 0; y < c.extent.height; y++)
            memmove(to.first + z * to.slice + y * to.pitch,
                    from.first + z * from.slice + y * from.pitch, c.extent.width);
    rt.clock_ns +=
        bytes_in(c.extent) /
        (is_on_host(&from) || is_on_host(&to) ? BUS_GBS : (double)rt.device.dram_gbs / 2);
    return RT_Success;
}

static void fill_row(char *row, const box_fill *f)
{
    if (f->element_bytes == 1)
        memset(row, (int)f->value, f->extent.width);
    for (size_t at = 0; f->element_bytes > 1 && at < f->extent.width; at += f->element_bytes)
        memcpy(row + at, &f->value, f->element_bytes);
}

static rt_error fill_box(const void *box)
{
    box_fill f = *(const box_fill *)box;
    rows to;
    if (bytes_in(f.extent) == 0)
        return RT_Success;
    // One row has no use for a pitch.
    if (f.extent.height == 1 && f.extent.depth == 1)
        f.memory.pitch = f.extent.width;
    if (find_rows((rt_side){.memory = f.memory}, f.extent, &to) || to.kind < 0)
        return RT_InvalidValue;
    box_fill *recorded = rt_record(RT_FILL_NODE, fill_box, sizeof f);
    if (recorded)
        return RT_STORE(recorded, f);
    for (size_t z = 0; z < f.extent.depth; z++)
        for (size_t y = 0; y < f.extent.height; y++)
            fill_row(to.first + z * to.slice + y * to.pitch, &f);
    rt.clock_ns += bytes_in(f.extent) / (is_on_host(&to) ? BUS_GBS : (double)rt.device.dram_gbs);
    return RT_Success;
}

static rt_error fill(rt_pitched memory, int value, rt_extent extent)
{
    return fill_box(&(box_fill){memory, (unsigned)value, 1, extent});
}

rt_error rt_fill(const rt_fill_parameters *p)
{
    size_t width = 0;
    if (!p || (p->element_bytes != 1 && p->element_bytes != 2 && p->element_bytes != 4) ||
        (uintptr_t)p->to % p->element_bytes ||
        __builtin_mul_overflow(p->width, p->element_bytes, &width))
        return RT_InvalidValue;
    return fill_box(&(box_fill){
        {p->to, p->pitch, p->pitch, 0}, p->value, p->element_bytes, {width, p->height, 1}});
}

static rt_side in_memory(const void *pointer, size_t pitch)
{
    return (rt_side){.memory = {(void *)pointer, pitch, pitch, 0}};
}

static rt_side in_array(rt_array *array, size_t x, size_t y)
{
    return (rt_side){.array = array, .at = {x, y, 0}};
}

static rt_error copy_rows(rt_side to, rt_side from, size_t width, size_t height, rt_direction way)
{
    return copy(&(rt_box_copy){from, to, {width, height, 1}, way});
}

static rt_error copy_bytes(void *to, const void *from, size_t size, rt_direction way)
{
    return copy_rows(in_memory(to, size), in_memory(from, size), size, 1, way);
}

// With an array at either end, widths are in its texels.
static rt_error copy_box(const rt_box_copy *given)
{
    if (!given || !given->from.array == !given->from.memory.pointer ||
        !given->to.array == !given->to.memory.pointer)
        return RT_InvalidValue;
    rt_box_copy c = *given;
    rt_side *sides[] = {&c.from, &c.to};
    for (int i = 0; i < 2; i++) {
        if (!rt_is_handle(RT_ARRAY, sides[i]->array))
            continue;
        if (i && rt_is_handle(RT_ARRAY, c.from.array) &&
            c.from.array->texel_bytes != c.to.array->texel_bytes)
            return RT_InvalidValue;
        // Unlike the other calls, cudaMemcpy3D puts an array on the device whatever the direction
        // says.
        if (c.direction < RT_BY_POINTERS)
            c.direction |= i ? RT_HOST_TO_DEVICE : RT_DEVICE_TO_HOST;
        c.extent.width = given->extent.width * sides[i]->array->texel_bytes;
        sides[i]->at.x *= sides[i]->array->texel_bytes;
    }
    return copy(&c);
}

static rt_error copy_symbol(const void *variable, size_t offset, void *other, size_t size,
                            rt_direction way, bool to_symbol)
{
    char *address = NULL;
    size_t room = 0;
    rt_error error = rt_find_variable(variable, &address, &room);
    if (error || offset > room || size > room - offset)
        return error ? error : RT_InvalidValue;
    if (way == RT_HOST_TO_HOST || way == (to_symbol ? RT_DEVICE_TO_HOST : RT_HOST_TO_DEVICE))
        return RT_InvalidMemcpyDirection;
    return to_symbol ? copy_bytes(address + offset, other, size, way)
                     : copy_bytes(other, address + offset, size, way);
}

// An array's rows lie end to end, so a run of bytes can cross them.
static rt_error copy_run(rt_array *array, size_t x, size_t y, void *other, size_t size,
                         rt_direction way, bool to_array)
{
    if (!rt_is_handle(RT_ARRAY, array))
        return RT_InvalidResourceHandle;
    size_t width = array->extent.width * array->texel_bytes;
    if (x >= width || (y && y >= array->extent.height))
        return RT_InvalidValue;
    char *place = array->memory + y * width + x;
    return to_array ? copy_bytes(place, other, size, way) : copy_bytes(other, place, size, way);
}

/// Defines a synchronous call and its Async form. `parameters` are in parentheses.
#define UNWRAP(...) __VA_ARGS__
#define SYNC_AND_ASYNC(name, parameters, work)                                                     \
    RT_API(name, UNWRAP parameters)                                                                \
    {                                                                                              \
        return RT_WAIT(work);                                                                      \
    }                                                                                              \
    RT_API(name##Async, UNWRAP parameters, rt_stream *stream)                                      \
    {                                                                                              \
        return RT_QUEUE(stream, work);                                                             \
    }

// clang-format off
SYNC_AND_ASYNC(cudaMemcpy, (void *to, const void *from, size_t size, rt_direction way),
      copy_bytes(to, from, size, way))
SYNC_AND_ASYNC(cudaMemcpyPeer, (void *to, int to_device, const void *from, int from_device, size_t size),
      to_device || from_device ? RT_InvalidDevice : copy_bytes(to, from, size, RT_DEVICE_TO_DEVICE))
SYNC_AND_ASYNC(cudaMemcpy2D, (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                     size_t height, rt_direction way),
      copy_rows(in_memory(to, to_pitch), in_memory(from, from_pitch), width, height, way))
SYNC_AND_ASYNC(cudaMemcpy3D, (const rt_box_copy *box), copy_box(box))
SYNC_AND_ASYNC(cudaMemcpyToSymbol, (const void *variable, void *from, size_t size, size_t offset, rt_direction way),
      copy_symbol(variable, offset, from, size, way, true))
SYNC_AND_ASYNC(cudaMemcpyFromSymbol, (void *to, const void *variable, size_t size, size_t offset, rt_direction way),
      copy_symbol(variable, offset, to, size, way, false))
SYNC_AND_ASYNC(cudaMemcpyToArray, (rt_array *to, size_t x, size_t y, void *from, size_t size, rt_direction way),
      copy_run(to, x, y, from, size, way, true))
SYNC_AND_ASYNC(cudaMemcpyFromArray, (void *to, rt_array *from, size_t x, size_t y, size_t size, rt_direction way),
      copy_run(from, x, y, to, size, way, false))
SYNC_AND_ASYNC(cudaMemcpy2DToArray, (rt_array *to, size_t x, size_t y, const void *from, size_t pitch,
                            size_t width, size_t height, rt_direction way),
      copy_rows(in_array(to, x, y), in_memory(from, pitch), width, height, way))
SYNC_AND_ASYNC(cudaMemcpy2DFromArray, (void *to, size_t pitch, rt_array *from, size_t x, size_t y,
                              size_t width, size_t height, rt_direction way),
      copy_rows(in_memory(to, pitch), in_array(from, x, y), width, height, way))
SYNC_AND_ASYNC(cudaMemset, (void *to, int value, size_t size),
      fill(in_memory(to, size).memory, value, (rt_extent){size, 1, 1}))
SYNC_AND_ASYNC(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
      fill(in_memory(to, pitch).memory, value, (rt_extent){width, height, 1}))
SYNC_AND_ASYNC(cudaMemset3D, (rt_pitched to, int value, rt_extent extent), fill(to, value, extent))
// clang-format on

RT_API(cudaMemcpy2DArrayToArray, rt_array *to, size_t to_x, size_t to_y, rt_array *from,
       size_t from_x, size_t from_y, size_t width, size_t height, rt_direction way)
{
    return RT_WAIT(
        copy_rows(in_array(to, to_x, to_y), in_array(from, from_x, from_y), width, height, way));
}

/// Defines the calls that add a node, change it, and change it in an executable graph.
#define NODE_CALLS(kind, form, parameters, work)                                                   \
    RT_API(cudaGraphAdd##kind##form, RT_NEW_NODE, UNWRAP parameters)                               \
    {                                                                                              \
        return RT_ADD_NODE(work);                                                                  \
    }                                                                                              \
    RT_API(cudaGraph##kind##SetParams##form, rt_node *node, UNWRAP parameters)                     \
    {                                                                                              \
        return RT_SET_NODE(node, work);                                                            \
    }                                                                                              \
    RT_API(cudaGraphExec##kind##SetParams##form, rt_graph *graph, rt_node *node,                   \
           UNWRAP parameters)                                                                      \
    {                                                                                              \
        return RT_SET_EXECUTABLE_NODE(graph, node, work);                                          \
    }

// clang-format off
NODE_CALLS(MemsetNode, , (const rt_fill_parameters *p), rt_fill(p))
NODE_CALLS(MemcpyNode, , (const rt_box_copy *box), copy_box(box))
NODE_CALLS(MemcpyNode, 1D, (void *to, const void *from, size_t size, rt_direction way),
      copy_bytes(to, from, size, way))
NODE_CALLS(MemcpyNode, ToSymbol, (const void *variable, void *from, size_t size, size_t offset, rt_direction way),
      copy_symbol(variable, offset, from, size, way, true))
NODE_CALLS(MemcpyNode, FromSymbol, (void *to, const void *variable, size_t size, size_t offset, rt_direction way),
      copy_symbol(variable, offset, to, size, way, false))
// clang-format on
