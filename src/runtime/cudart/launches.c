// The calls that launch a kernel, or ask about its attributes and occupancy.

#include "runtime/cudart/runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST_NESTING = 16,    // launches inside the arguments of other launches
    MOST_DYNAMIC_SHARED = 8, // this and the next are values of cudaFuncAttribute
    CARVEOUT = 9,
    CACHE_CHOICES = 4,
};

// cudaLaunchAttributeID, with its values
enum launch_attribute_id {
    IGNORE,
    ACCESS_POLICY,
    COOPERATIVE,
    SYNCHRONISATION_POLICY,
    SERIALISATION = 6,
    PRIORITY = 8,
    PREFERRED_CARVEOUT = 14,
};

typedef struct launch_attribute {
    unsigned id;
    _Alignas(8) int value[16];
} launch_attribute;

// cudaLaunchConfig_t
typedef struct configuration {
    rt_dim3 grid, block;
    size_t shared;
    rt_stream *stream;
    const launch_attribute *attributes;
    unsigned attribute_count;
} configuration;

// cudaFuncAttributes
typedef struct function_attributes {
    size_t shared, constant, local;
    int most_threads, registers, ptx_version, binary_version, caches_all, most_dynamic_shared,
        carveout;
    int rest[22];
} function_attributes;

static _Thread_local configuration pushed[DEEPEST_NESTING];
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

static rt_error check_shape(const rt_kernel *k, const configuration *c, bool cooperative)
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

static void run(const rt_kernel *k, lw_launch_request request, void **arguments)
{
    size_t size = sizeof request;
    for (uint32_t i = 0; i < k->attributes->parameter_count; i++)
        size += k->attributes->parameters[i].size;
    char *payload = memcpy(rt_new(size), &request, sizeof request),
         *next = payload + sizeof request;
    for (uint32_t i = 0; i < k->attributes->parameter_count;
         next += k->attributes->parameters[i++].size)
        memcpy(next, arguments[i], k->attributes->parameters[i].size);
    void *output_text = NULL;
    rt_flush_output();
    rt_exchange_registered(true);
    lw_message answer = rt_ask_with((lw_message){.kind = LW_ASK_LAUNCH, .values = {k->id}}, payload,
                                    size, &output_text);
    rt_exchange_registered(false);
    rt.heap_exists = answer.values[3];
    rt.pending = (rt_error)answer.values[0];
    rt.clock_ns += (double)answer.values[1] / 1000;
    rt_keep_output(output_text, answer.values[2], answer.size);
    free(output_text);
    free(payload);
}

static rt_error launch(const void *function, const configuration *c, void **arguments,
                       bool cooperative)
{
    rt_kernel *k = NULL;
    for (const launch_attribute *a = c->attributes; a && a < c->attributes + c->attribute_count;
         a++) {
        cooperative |= a->id == COOPERATIVE && a->value[0];
        if (a->id > SYNCHRONISATION_POLICY && a->id != SERIALISATION && a->id != PRIORITY &&
            a->id != PREFERRED_CARVEOUT)
            rt_unsupported("cudaLaunchKernelEx with a cluster, an event or a memory domain");
    }
    rt_error error = rt_find_kernel(function, &k);
    if (error || (error = check_shape(k, c, cooperative)))
        return error;
    if (!arguments && k->attributes->parameter_count)
        return RT_InvalidValue;
    // What is queued behind a fault never runs.
    if (!rt.pending)
        run(k,
            (lw_launch_request){.grid = {c->grid.x, c->grid.y, c->grid.z},
                                .block = {c->block.x, c->block.y, c->block.z},
                                .shared = (uint32_t)c->shared,
                                .cooperative = cooperative,
                                .timed = rt.timed,
                                .paused = rt.paused,
                                .stack_limit = rt_limit_of(RT_STACK_LIMIT),
                                .heap_limit = rt_limit_of(RT_HEAP_LIMIT)},
            arguments);
    return RT_Success;
}

RT_API(cudaLaunchKernel, const void *function, rt_dim3 grid, rt_dim3 block, void **arguments,
       size_t shared, rt_stream *stream)
{
    return RT_QUEUE(stream, launch(function, &(configuration){grid, block, shared, stream, NULL, 0},
                                   arguments, false));
}

RT_API(cudaLaunchCooperativeKernel, const void *function, rt_dim3 grid, rt_dim3 block,
       void **arguments, size_t shared, rt_stream *stream)
{
    return RT_QUEUE(stream, launch(function, &(configuration){grid, block, shared, stream, NULL, 0},
                                   arguments, true));
}

RT_API(cudaLaunchKernelExC, const configuration *c, const void *function, void **arguments)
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
    pushed[depth++] = (configuration){grid, block, shared, stream, NULL, 0};
    return RT_Success;
}

RT_API(__cudaPopCallConfiguration, rt_dim3 *grid, rt_dim3 *block, size_t *shared,
       rt_stream **stream)
{
    if (!depth)
        return RT_CALL(RT_MissingConfiguration);
    const configuration *c = &pushed[--depth];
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

static function_attributes attributes_of(const rt_kernel *k)
{
    const lw_kernel_attributes *f = k->attributes;
    return (function_attributes){
        .shared = f->shared,
        .constant = f->constant,
        .local = f->local,
        .most_threads = (int)(f->bound && f->bound < f->most_threads ? f->bound : f->most_threads),
        .registers = (int)f->registers,
        .ptx_version = (int)f->ptx_architecture,
        .binary_version = (int)f->architecture,
        .most_dynamic_shared = k->most_dynamic_shared,
        .carveout = k->carveout};
}

RT_API(cudaFuncGetAttributes, function_attributes *out, const void *function)
{
    WITH_KERNEL(function, RT_STORE(out, attributes_of(k)));
}

static rt_error set_attribute(rt_kernel *k, int which, int value)
{
    if (which > CARVEOUT && which < CARVEOUT + 7)
        rt_unsupported("cudaFuncSetAttribute for a cluster");
    if (which == MOST_DYNAMIC_SHARED && value >= 0 && (uint64_t)value <= shared_limit(k))
        k->most_dynamic_shared = value;
    else if (which == CARVEOUT && value >= -1 && value <= 100)
        k->carveout = value;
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
