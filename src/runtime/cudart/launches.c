// The calls that launch a kernel, or ask about its attributes and occupancy.

#include "runtime/cudart/calls.h"

#include "gpu/cluster.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_NESTING = 16,    // launches inside the arguments of other launches
    MOST_DYNAMIC_SHARED = 8, // this and the next five are values of cudaFuncAttribute
    CARVEOUT = 9,
    CLUSTER_WIDTH = 11,
    CLUSTER_DEPTH = 13,
    LARGE_CLUSTERS = 14,
    CLUSTER_POLICY = 15,
    CACHE_CHOICES = 4,
    BUFFER_POINTER = 1, // this and the next are keys in the `extra` of a launch
    BUFFER_SIZE = 2,
};

// cudaLaunchAttributeID, with its values
enum launch_attribute_id {
    IGNORE,
    ACCESS_POLICY,
    COOPERATIVE,
    SYNCHRONISATION_POLICY,
    CLUSTER_SHAPE,
    CLUSTER_SCHEDULING,
    SERIALISATION,
    PRIORITY = 8,
    PREFERRED_CLUSTER_SHAPE = 11,
    PREFERRED_CARVEOUT = 14,
};

typedef struct launch_attribute {
    unsigned id;
    _Alignas(8) int value[16];
} launch_attribute;

/// A launch whose shape has been checked. The arguments' bytes follow `request`, end to end.
typedef struct prepared_launch {
    const void *function;
    size_t size; // of the request with those bytes
    lw_launch_request request;
} prepared_launch;

static _Thread_local rt_configuration pushed[DEEPEST_NESTING];
static _Thread_local unsigned depth;

static uint64_t volume(rt_dim3 shape)
{
    return (uint64_t)shape.x * shape.y * shape.z;
}

static uint64_t shared_limit(const rt_kernel *k)
{
    return rt.device.shared_bytes - rt.device.reserved_shared - k->attributes->shared;
}

static int resident_blocks(const rt_kernel *k, uint64_t threads, uint64_t shared)
{
    return shared > (uint64_t)k->most_dynamic_shared
               ? 0
               : (int)RT_ASK(LW_ASK_BLOCKS, k->id, threads, shared).values[0];
}

static rt_error check_shape(const rt_kernel *k, const rt_configuration *c, bool cooperative)
{
    rt_dim3 grid = c->grid, block = c->block;
    if (grid.x > INT32_MAX || grid.y > UINT16_MAX || grid.z > UINT16_MAX || !volume(grid) ||
        block.x > 1024 || block.y > 1024 || block.z > 64 || volume(block) - 1 >= 1024 ||
        c->shared > shared_limit(k))
        return RT_InvalidConfiguration;
    if (c->shared > (size_t)k->most_dynamic_shared)
        return RT_InvalidValue;
    if (volume(block) > k->attributes->most_threads ||
        (k->attributes->bound && volume(block) > k->attributes->bound))
        return RT_LaunchOutOfResources;
    return cooperative && volume(grid) >
                              (uint64_t)resident_blocks(k, volume(block), c->shared) * rt.device.sms
               ? RT_CooperativeLaunchTooLarge
               : RT_Success;
}

// The shape that the kernel requires, or else the launch's, or else all zeros.
static rt_error find_cluster(const rt_kernel *k, const rt_configuration *c, uint32_t shape[3])
{
    const uint32_t *required = k->attributes->cluster[0] ? k->attributes->cluster : k->cluster;
    for (int axis = 0; axis < 3; axis++)
        shape[axis] = required[0] && !required[axis] ? 1 : required[axis];
    for (const launch_attribute *a = c->attributes; a && a < c->attributes + c->attribute_count;
         a++) {
        if (a->id != CLUSTER_SHAPE || !(a->value[0] | a->value[1] | a->value[2]))
            continue;
        if (!a->value[0] || (required[0] && memcmp(shape, a->value, 3 * sizeof *shape) != 0))
            return RT_InvalidClusterSize;
        memcpy(shape, a->value, 3 * sizeof *shape);
    }
    if (!shape[0])
        return RT_Success;
    uint32_t grid[] = {c->grid.x, c->grid.y, c->grid.z},
             most = k->allows_large_clusters ? LW_LARGEST_CLUSTER : LW_PORTABLE_CLUSTER;
    for (int axis = 0; axis < 3; axis++)
        if (!shape[axis] || shape[axis] > most || grid[axis] % shape[axis])
            return RT_InvalidClusterSize;
    return lw_cluster_size(shape) > (rt.device.architecture >= 90 ? most : 1)
               ? RT_InvalidClusterSize
               : RT_Success;
}

static rt_error run(const void *data)
{
    const prepared_launch *l = data;
    rt_kernel *k = NULL;
    rt_error error = rt_find_kernel(l->function, &k);
    // What is queued behind a fault never runs.
    if (error || rt.pending)
        return error;
    lw_launch_request *request = memcpy(rt_new(l->size), &l->request, l->size);
    request->timed = rt.timed;
    request->paused = rt.paused;
    request->purpose = rt.purpose;
    request->stack_limit = rt_limit_of(RT_STACK_LIMIT);
    request->heap_limit = rt_limit_of(RT_HEAP_LIMIT);
    void *output_text = NULL;
    rt_flush_output();
    rt_exchange_registered(true);
    lw_message answer = rt_ask_with((lw_message){.kind = LW_ASK_LAUNCH, .values = {k->id}}, request,
                                    l->size, &output_text);
    rt_exchange_registered(false);
    rt.heap_exists = answer.values[3];
    rt.pending = (rt_error)answer.values[0];
    rt.clock_ns += (double)answer.values[1] / 1000;
    rt_keep_output(output_text, answer.values[2], answer.size);
    free(output_text);
    free(request);
    return RT_Success;
}

// A graph's node also has room for pointers to its arguments, which a program may ask for.
static void **argument_table(const prepared_launch *l)
{
    size_t end = offsetof(prepared_launch, request) + l->size;
    return (void **)l + (end + sizeof(void *) - 1) / sizeof(void *);
}

static rt_error submit(const void *function, const rt_kernel *k, lw_launch_request request,
                       void **arguments)
{
    const lw_kernel_attributes *f = k->attributes;
    size_t size = sizeof request;
    for (uint32_t i = 0; i < f->parameter_count; i++)
        size += f->parameters[i].size;
    size_t room = sizeof(prepared_launch) + size + f->parameter_count * sizeof(void *);
    prepared_launch *recorded = rt_record(RT_KERNEL_NODE, run, room),
                    *l = recorded ? recorded : rt_new(room);
    *l = (prepared_launch){function, size, request};
    char *next = (char *)(l + 1);
    for (uint32_t i = 0; i < f->parameter_count; next += f->parameters[i++].size)
        argument_table(l)[i] = memcpy(next, arguments[i], f->parameters[i].size);
    if (recorded)
        return RT_Success;
    rt_error error = run(l);
    free(l);
    return error;
}

static rt_error launch(const void *function, const rt_configuration *c, void **arguments,
                       bool cooperative)
{
    rt_kernel *k = NULL;
    for (const launch_attribute *a = c->attributes; a && a < c->attributes + c->attribute_count;
         a++) {
        cooperative |= a->id == COOPERATIVE && a->value[0];
        if (a->id > SERIALISATION && a->id != PRIORITY && a->id != PREFERRED_CLUSTER_SHAPE &&
            a->id != PREFERRED_CARVEOUT)
            rt_unsupported("cudaLaunchKernelEx with an event or a memory domain");
    }
    rt_error error = rt_find_kernel(function, &k);
    uint32_t cluster[3];
    if (error || (error = check_shape(k, c, cooperative)) || (error = find_cluster(k, c, cluster)))
        return error;
    if (!arguments && k->attributes->parameter_count)
        return RT_InvalidValue;
    return submit(function, k,
                  (lw_launch_request){.grid = {c->grid.x, c->grid.y, c->grid.z},
                                      .block = {c->block.x, c->block.y, c->block.z},
                                      .cluster = {cluster[0], cluster[1], cluster[2]},
                                      .shared = (uint32_t)c->shared,
                                      .cooperative = cooperative},
                  arguments);
}

rt_error rt_launch_either_way(const void *function, const rt_configuration *c, void **arguments,
                              void **extra)
{
    if (!extra)
        return launch(function, c, arguments, false);
    char *buffer = NULL;
    size_t size = 0;
    for (; *extra; extra += 2) {
        if ((uintptr_t)*extra == BUFFER_POINTER)
            buffer = extra[1];
        if ((uintptr_t)*extra == BUFFER_SIZE && extra[1])
            size = *(size_t *)extra[1];
    }
    rt_kernel *k = NULL;
    rt_error error = arguments ? RT_InvalidValue : rt_find_kernel(function, &k);
    if (error)
        return error;
    const lw_kernel_attributes *f = k->attributes;
    arguments = rt_new(f->parameter_count * sizeof *arguments);
    for (uint32_t i = 0; i < f->parameter_count && !error; i++) {
        if (buffer && f->parameters[i].offset + f->parameters[i].size <= size)
            arguments[i] = buffer + f->parameters[i].offset;
        else
            error = RT_InvalidValue;
    }
    error = error ? error : launch(function, c, arguments, false);
    free(arguments);
    return error;
}

static rt_error launch_node(const rt_kernel_parameters *p)
{
    return p ? rt_launch_either_way(
                   p->function, &(rt_configuration){p->grid, p->block, p->shared, NULL, NULL, 0},
                   p->arguments, p->extra)
             : RT_InvalidValue;
}

RT_API(cudaGraphAddKernelNode, RT_NEW_NODE, const rt_kernel_parameters *p)
{
    return RT_ADD_NODE(launch_node(p));
}

RT_API(cudaGraphKernelNodeSetParams, rt_node *node, const rt_kernel_parameters *p)
{
    return RT_SET_NODE(node, launch_node(p));
}

RT_API(cudaGraphExecKernelNodeSetParams, rt_graph *graph, rt_node *node,
       const rt_kernel_parameters *p)
{
    return RT_SET_EXECUTABLE_NODE(graph, node, launch_node(p));
}

static rt_error describe_node(const prepared_launch *l, rt_kernel_parameters *out)
{
    if (!l || !out)
        return RT_InvalidValue;
    const uint32_t *grid = l->request.grid, *block = l->request.block;
    *out = (rt_kernel_parameters){.function = l->function,
                                  .grid = {grid[0], grid[1], grid[2]},
                                  .block = {block[0], block[1], block[2]},
                                  .shared = l->request.shared,
                                  .arguments = argument_table(l)};
    return RT_Success;
}

RT_API(cudaGraphKernelNodeGetParams, rt_node *node, rt_kernel_parameters *out)
{
    return RT_CALL(describe_node(rt_node_data(node, RT_KERNEL_NODE), out));
}

RT_API(cudaLaunchKernel, const void *function, rt_dim3 grid, rt_dim3 block, void **arguments,
       size_t shared, rt_stream *stream)
{
    return RT_QUEUE(stream,
                    launch(function, &(rt_configuration){grid, block, shared, stream, NULL, 0},
                           arguments, false));
}

RT_API(cudaLaunchCooperativeKernel, const void *function, rt_dim3 grid, rt_dim3 block,
       void **arguments, size_t shared, rt_stream *stream)
{
    return RT_QUEUE(stream,
                    launch(function, &(rt_configuration){grid, block, shared, stream, NULL, 0},
                           arguments, true));
}

RT_API(cudaLaunchKernelExC, const rt_configuration *c, const void *function, void **arguments)
{
    return RT_QUEUE(c ? c->stream : NULL,
                    c ? launch(function, c, arguments, false) : RT_InvalidValue);
}

// A kernel's handle is its function's address.
RT_API(cudaGetKernel, const void **handle, const void *function)
{
    rt_kernel *k = NULL;
    return RT_CALL(rt_find_kernel(function, &k) ? RT_InvalidDeviceFunction
                                                : RT_STORE(handle, function));
}

// NOLINTBEGIN(bugprone-reserved-identifier): these are what nvcc makes of <<< >>>.
RT_API(__cudaGetKernel, const void **handle, const void *function)
{
    return RT_STORE(handle, function);
}

RT_API(__cudaLaunchKernel, const void *handle, rt_dim3 grid, rt_dim3 block, void **arguments,
       size_t shared, rt_stream *stream)
{
    return cudaLaunchKernel(handle, grid, block, arguments, shared, stream);
}

RT_API(__cudaPushCallConfiguration, rt_dim3 grid, rt_dim3 block, size_t shared, rt_stream *stream)
{
    if (depth == DEEPEST_NESTING)
        rt_unsupported("a kernel in the arguments of 16 other launches");
    pushed[depth++] = (rt_configuration){grid, block, shared, stream, NULL, 0};
    return RT_Success;
}

RT_API(__cudaPopCallConfiguration, rt_dim3 *grid, rt_dim3 *block, size_t *shared,
       rt_stream **stream)
{
    if (!depth)
        return RT_CALL(RT_MissingConfiguration);
    const rt_configuration *c = &pushed[--depth];
    *grid = c->grid;
    *block = c->block;
    *shared = c->shared;
    *stream = c->stream;
    return RT_Success;
}
// NOLINTEND(bugprone-reserved-identifier)

/// Does work that needs the kernel `k`.
#define WITH_KERNEL(function, work)                                                                \
    rt_kernel *k = NULL;                                                                           \
    rt_error error = RT_Success;                                                                   \
    return RT_CALL((error = rt_find_kernel(function, &k)) ? error : (work))

static rt_function_attributes attributes_of(const rt_kernel *k)
{
    const lw_kernel_attributes *f = k->attributes;
    const uint32_t *cluster = f->cluster[0] ? f->cluster : k->cluster;
    return (rt_function_attributes){
        .shared = f->shared,
        .constant = f->constant,
        .local = f->local,
        .most_threads = (int)(f->bound && f->bound < f->most_threads ? f->bound : f->most_threads),
        .registers = (int)f->registers,
        .ptx_version = (int)f->ptx_architecture,
        .binary_version = (int)f->architecture,
        .most_dynamic_shared = k->most_dynamic_shared,
        .carveout = k->carveout,
        .cluster = {(int)cluster[0], (int)cluster[1], (int)cluster[2]},
        .allows_large_clusters = k->allows_large_clusters};
}

RT_API(cudaFuncGetAttributes, rt_function_attributes *out, const void *function)
{
    WITH_KERNEL(function, RT_STORE(out, attributes_of(k)));
}

static rt_error set_attribute(rt_kernel *k, int which, int value)
{
    if (which == CLUSTER_POLICY)
        return RT_Success;
    if (which == MOST_DYNAMIC_SHARED && value >= 0 && (uint64_t)value <= shared_limit(k))
        k->most_dynamic_shared = value;
    else if (which == CARVEOUT && value >= -1 && value <= 100)
        k->carveout = value;
    else if (which >= CLUSTER_WIDTH && which <= CLUSTER_DEPTH && value >= 0 &&
             !k->attributes->cluster[0])
        k->cluster[which - CLUSTER_WIDTH] = (uint32_t)value;
    else if (which == LARGE_CLUSTERS)
        k->allows_large_clusters = value;
    else
        return RT_InvalidValue;
    return RT_Success;
}

RT_API(cudaFuncSetAttribute, const void *function, int which, int value)
{
    WITH_KERNEL(function, set_attribute(k, which, value));
}

RT_API(cudaFuncSetCacheConfig, const void *function, unsigned choice)
{
    WITH_KERNEL(function, choice < CACHE_CHOICES ? RT_Success : RT_InvalidValue);
}

RT_API(cudaFuncGetName, const char **name, const void *function)
{
    WITH_KERNEL(function, RT_STORE(name, k->symbol));
}

RT_API(cudaFuncGetParamInfo, const void *function, size_t index, size_t *offset, size_t *size)
{
    WITH_KERNEL(function, index >= k->attributes->parameter_count
                              ? RT_InvalidValue
                              : ((void)RT_STORE(size, k->attributes->parameters[index].size),
                                 RT_STORE(offset, k->attributes->parameters[index].offset)));
}

RT_API(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int *blocks, const void *function,
       int threads, size_t shared, unsigned flags)
{
    WITH_KERNEL(function, threads < 1 || flags > 1
                              ? RT_InvalidValue
                              : RT_STORE(blocks, resident_blocks(k, (uint64_t)threads, shared)));
}

RT_API(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int *blocks, const void *function,
       int threads, size_t shared)
{
    return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared,
                                                                  0);
}

static rt_error find_spare_shared(const rt_kernel *k, int blocks, int threads, size_t *out)
{
    size_t low = 0, high = (size_t)k->most_dynamic_shared;
    if (blocks < 1 || threads < 1 || resident_blocks(k, (uint64_t)threads, 0) < blocks)
        return RT_InvalidValue;
    while (low < high) {
        size_t middle = (low + high + 1) / 2;
        if (resident_blocks(k, (uint64_t)threads, middle) >= blocks)
            low = middle;
        else
            high = middle - 1;
    }
    return RT_STORE(out, low);
}

RT_API(cudaOccupancyAvailableDynamicSMemPerBlock, size_t *shared, const void *function, int blocks,
       int threads)
{
    WITH_KERNEL(function, find_spare_shared(k, blocks, threads, shared));
}

// This takes the SMs to be one pool. A card keeps each cluster within one group of SMs, and so can
// hold a few less.
static rt_error count_clusters(const rt_kernel *k, const rt_configuration *c, int *count)
{
    uint32_t shape[3];
    rt_error error = c ? find_cluster(k, c, shape) : RT_InvalidValue;
    return error ? error
                 : RT_STORE(count, resident_blocks(k, volume(c->block), c->shared) *
                                       (int)rt.device.sms / (int)lw_cluster_size(shape));
}

RT_API(cudaOccupancyMaxActiveClusters, int *count, const void *function, const rt_configuration *c)
{
    WITH_KERNEL(function, count_clusters(k, c, count));
}

static int largest_cluster(const rt_kernel *k)
{
    if (k->attributes->cluster[0] || rt.device.architecture < 90)
        return (int)lw_cluster_size(k->attributes->cluster);
    return k->allows_large_clusters ? LW_LARGEST_CLUSTER : LW_PORTABLE_CLUSTER;
}

RT_API(cudaOccupancyMaxPotentialClusterSize, int *size, const void *function,
       const rt_configuration *c)
{
    WITH_KERNEL(function, c ? RT_STORE(size, largest_cluster(k)) : RT_InvalidValue);
}
