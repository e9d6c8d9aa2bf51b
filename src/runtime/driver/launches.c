// The driver's calls that load code, launch its kernels, and ask about them.

#include "runtime/driver/driver.h"

enum {
    LAZY_LOADING = 2,
    WARP = 32,
    LAST_FUNCTION_ATTRIBUTE = 15,
};

// CUlaunchConfig
typedef struct launch_config {
    rt_dim3 grid, block;
    unsigned shared;
    rt_stream *stream;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
} launch_config;

// CUDA_KERNEL_NODE_PARAMS
typedef struct node_parameters {
    rt_kernel_parameters launch;
    const void *kernel; // used if `launch` has no function
} node_parameters;

// Returns the runtime's form of a configuration, which it writes in `room`; or NULL for NULL.
static const rt_configuration *from_config(const launch_config *c, rt_configuration *room)
{
    if (!c)
        return NULL;
    *room = (rt_configuration){c->grid,   c->block,      c->shared,
                               c->stream, c->attributes, c->attribute_count};
    return room;
}

static rt_error launch(const launch_config *given, const void *function, void **arguments,
                       void **extra)
{
    rt_configuration c;
    if (!from_config(given, &c))
        return RT_InvalidValue;
    return RT_QUEUE(c.stream, rt_launch_either_way(function, &c, arguments, extra));
}

// The result is `room`, or NULL if there are no parameters.
static const rt_kernel_parameters *from_node(const node_parameters *p, rt_kernel_parameters *room)
{
    if (!p)
        return NULL;
    *room = p->launch;
    room->function = room->function ? room->function : p->kernel;
    return room;
}

static rt_error get_attribute(int *out, unsigned which, const void *function)
{
    rt_function_attributes f = {0};
    rt_error error = cudaFuncGetAttributes(&f, function);
    // In the order of CUfunction_attribute.
    int values[LAST_FUNCTION_ATTRIBUTE + 1] = {
        f.most_threads,        (int)f.shared, (int)f.constant,        (int)f.local,
        f.registers,           f.ptx_version, f.binary_version,       f.caches_all,
        f.most_dynamic_shared, f.carveout,    f.needs_cluster,        f.cluster[0],
        f.cluster[1],          f.cluster[2],  f.allows_large_clusters};
    if (error)
        return error;
    return which <= LAST_FUNCTION_ATTRIBUTE ? RT_STORE(out, values[which]) : RT_InvalidValue;
}

static rt_error same_kernel(const void **out, const void *kernel)
{
    rt_kernel *k = NULL;
    return RT_CALL(rt_find_kernel(kernel, &k) ? RT_InvalidResourceHandle : RT_STORE(out, kernel));
}

// Finds the largest block that keeps the most threads resident, and the grid that fills the device.
static rt_error suggest_block(int *grid, int *block, const void *function,
                              size_t (*shared_for)(int), size_t shared, int limit)
{
    rt_function_attributes f = {0};
    rt_error error = grid && block ? cudaFuncGetAttributes(&f, function) : RT_InvalidValue;
    if (error)
        return error;
    int most = limit > 0 && limit < f.most_threads ? limit : f.most_threads, best = 0;
    *grid = *block = 0;
    for (int size = most; size > 0 && !error; size = (size - 1) / WARP * WARP) {
        int blocks = 0;
        error = cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
            &blocks, function, size, shared_for ? shared_for(size) : shared, 0);
        if (blocks * size > best) {
            best = blocks * size;
            *block = size;
            *grid = blocks * (int)rt.device.sms;
        }
    }
    return error;
}

#define SHAPE                                                                                      \
    unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, \
        rt_stream *stream

// A call's last parameters are left out where they are not used: the options of the JIT compiler,
// flags that are hints, and the number of the one device.
// clang-format off
CU_API(cuModuleLoad, (rt_module **out, const char *path), cudaLibraryLoadFromFile(out, path))
CU_API(cuModuleLoadData, (rt_module **out, const void *code), cudaLibraryLoadData(out, code))
CU_API(cuModuleLoadDataEx, (rt_module **out, const void *code), cudaLibraryLoadData(out, code))
CU_API(cuModuleLoadFatBinary, (rt_module **out, const void *code), cudaLibraryLoadData(out, code))
CU_API(cuModuleGetFunction, (const void **out, rt_module *m, const char *name), cudaLibraryGetKernel(out, m, name))
CU_API(cuModuleGetGlobal_v2, (void **address, size_t *size, rt_module *m, const char *name),
       cudaLibraryGetGlobal(address, size, m, name))
CU_GLOBAL_API(cuModuleUnload, (rt_module *m), cudaLibraryUnload(m))
CU_GLOBAL_API(cuModuleGetLoadingMode, (int *mode), RT_STORE(mode, LAZY_LOADING))

CU_GLOBAL_API(cuLibraryLoadData, (rt_module **out, const void *code), cudaLibraryLoadData(out, code))
CU_GLOBAL_API(cuLibraryLoadFromFile, (rt_module **out, const char *path), cudaLibraryLoadFromFile(out, path))
CU_GLOBAL_API(cuLibraryUnload, (rt_module *m), cudaLibraryUnload(m))
CU_GLOBAL_API(cuLibraryGetKernel, (const void **out, rt_module *m, const char *name), cudaLibraryGetKernel(out, m, name))
CU_API(cuLibraryGetModule, (rt_module **out, rt_module *m), RT_STORE(out, m))
CU_API(cuLibraryGetGlobal, (void **address, size_t *size, rt_module *m, const char *name),
       cudaLibraryGetGlobal(address, size, m, name))
CU_API(cuLibraryGetManaged, (void **address, size_t *size, rt_module *m, const char *name),
       cudaLibraryGetManaged(address, size, m, name))

CU_API(cuKernelGetFunction, (const void **out, const void *kernel), same_kernel(out, kernel))
CU_GLOBAL_API(cuKernelGetAttribute, (int *out, unsigned which, const void *kernel), get_attribute(out, which, kernel))
CU_GLOBAL_API(cuKernelSetAttribute, (int which, int value, const void *kernel), cudaFuncSetAttribute(kernel, which, value))
CU_GLOBAL_API(cuKernelSetCacheConfig, (const void *kernel, unsigned choice), cudaFuncSetCacheConfig(kernel, choice))
CU_GLOBAL_API(cuKernelGetName, (const char **name, const void *kernel), cudaFuncGetName(name, kernel))
CU_GLOBAL_API(cuKernelGetParamInfo, (const void *kernel, size_t index, size_t *offset, size_t *size),
              cudaFuncGetParamInfo(kernel, index, offset, size))
CU_API(cuFuncGetAttribute, (int *out, unsigned which, const void *function), get_attribute(out, which, function))
CU_API(cuFuncSetAttribute, (const void *function, int which, int value), cudaFuncSetAttribute(function, which, value))
CU_API(cuFuncSetCacheConfig, (const void *function, unsigned choice), cudaFuncSetCacheConfig(function, choice))
CU_API(cuFuncGetName, (const char **name, const void *function), cudaFuncGetName(name, function))
CU_API(cuFuncGetParamInfo, (const void *function, size_t index, size_t *offset, size_t *size),
       cudaFuncGetParamInfo(function, index, offset, size))
CU_API(cuFuncLoad, (const void *function), same_kernel(&function, function))

CU_API(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, const void *function, int threads, size_t shared),
       cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared, 0))
CU_API(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, (int *blocks, const void *function, int threads, size_t shared, unsigned flags),
       cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared, flags))
CU_API(cuOccupancyMaxPotentialBlockSize, (int *grid, int *block, const void *function, size_t (*shared_for)(int), size_t shared, int limit),
       suggest_block(grid, block, function, shared_for, shared, limit))
CU_API(cuOccupancyMaxPotentialBlockSizeWithFlags, (int *grid, int *block, const void *function, size_t (*shared_for)(int), size_t shared, int limit),
       suggest_block(grid, block, function, shared_for, shared, limit))
CU_API(cuOccupancyAvailableDynamicSMemPerBlock, (size_t *shared, const void *function, int blocks, int threads),
       cudaOccupancyAvailableDynamicSMemPerBlock(shared, function, blocks, threads))

CU_API(cuOccupancyMaxActiveClusters, (int *count, const void *function, const launch_config *c),
       cudaOccupancyMaxActiveClusters(count, function, from_config(c, &(rt_configuration){0})))
CU_API(cuOccupancyMaxPotentialClusterSize, (int *size, const void *function, const launch_config *c),
       cudaOccupancyMaxPotentialClusterSize(size, function, from_config(c, &(rt_configuration){0})))

CU_API(cuLaunchKernel, (const void *function, SHAPE, void **arguments, void **extra),
       launch(&(launch_config){{gx, gy, gz}, {bx, by, bz}, shared, stream, NULL, 0}, function, arguments, extra))
CU_API(cuLaunchKernelEx, (const launch_config *c, const void *function, void **arguments, void **extra),
       launch(c, function, arguments, extra))
CU_API(cuLaunchCooperativeKernel, (const void *function, SHAPE, void **arguments),
       cudaLaunchCooperativeKernel(function, (rt_dim3){gx, gy, gz}, (rt_dim3){bx, by, bz}, arguments, shared, stream))

CU_GLOBAL_API(cuGraphAddKernelNode_v2, (RT_NEW_NODE, const node_parameters *p),
              cudaGraphAddKernelNode(node, graph, dependencies, dependency_count, from_node(p, &(rt_kernel_parameters){0})))
CU_GLOBAL_API(cuGraphKernelNodeSetParams_v2, (rt_node *node, const node_parameters *p),
              cudaGraphKernelNodeSetParams(node, from_node(p, &(rt_kernel_parameters){0})))
CU_GLOBAL_API(cuGraphExecKernelNodeSetParams_v2, (rt_graph *graph, rt_node *node, const node_parameters *p),
              cudaGraphExecKernelNodeSetParams(graph, node, from_node(p, &(rt_kernel_parameters){0})))
// clang-format on
