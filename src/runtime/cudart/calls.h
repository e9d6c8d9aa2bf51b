// The runtime's calls that the driver's calls are written with, and the types that those take.
#ifndef LW_RUNTIME_CUDART_CALLS_H
#define LW_RUNTIME_CUDART_CALLS_H

#include "runtime/cudart/graph.h"

// device.c
rt_error cudaDeviceGetAttribute(int *value, int which, int device);
rt_error cudaDeviceGetPCIBusId(char *text, int size, int device);
rt_error cudaDeviceCanAccessPeer(int *can, int device, int peer);
rt_error cudaDeviceGetLimit(size_t *value, unsigned which);
rt_error cudaDeviceSetLimit(unsigned which, size_t value);
rt_error cudaDeviceGetCacheConfig(unsigned *choice);
rt_error cudaDeviceSetCacheConfig(unsigned choice);
rt_error cudaGetDeviceFlags(unsigned *flags);
rt_error cudaSetDeviceFlags(unsigned flags);
rt_error cudaDeviceSynchronize(void);
rt_error cudaDeviceReset(void);
rt_error cudaProfilerStart(void);
rt_error cudaProfilerStop(void);

// memory.c
/// cudaMemLocation
typedef struct rt_location {
    int type, id; // type 1 is a device
} rt_location;

/// cudaPointerAttributes
typedef struct rt_pointer_attributes {
    enum {
        RT_TYPE_UNREGISTERED,
        RT_TYPE_HOST,
        RT_TYPE_DEVICE,
        RT_TYPE_MANAGED,
    } type;
    int device;
    void *on_device, *on_host;
} rt_pointer_attributes;

rt_error cudaMalloc(void **pointer, size_t size);
rt_error cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height);
rt_error cudaMallocManaged(void **pointer, size_t size, unsigned flags);
rt_error cudaMallocAsync(void **pointer, size_t size, rt_stream *stream);
rt_error cudaMallocFromPoolAsync(void **pointer, size_t size, void *pool, rt_stream *stream);
rt_error cudaHostAlloc(void **pointer, size_t size, unsigned flags);
rt_error cudaFree(void *pointer);
rt_error cudaFreeAsync(void *pointer, rt_stream *stream);
rt_error cudaFreeHost(void *pointer);
rt_error cudaMemGetInfo(size_t *free_bytes, size_t *total);
rt_error cudaDeviceGetDefaultMemPool(void **pool, int device);
rt_error cudaMemPoolGetAttribute(void *pool, unsigned which, void *value);
rt_error cudaMemPoolSetAttribute(void *pool, unsigned which, void *value);
rt_error cudaMemPoolTrimTo(void *pool, size_t kept);
rt_error cudaHostRegister(void *start, size_t size, unsigned flags);
rt_error cudaHostUnregister(void *start);
rt_error cudaHostGetDevicePointer(void **on_device, void *on_host, unsigned flags);
rt_error cudaHostGetFlags(unsigned *flags, void *pointer);
rt_error cudaPointerGetAttributes(rt_pointer_attributes *out, void *pointer);
rt_error cudaMemPrefetchAsync(const void *pointer, size_t size, rt_location place, unsigned flags,
                              rt_stream *stream);
rt_error cudaMemAdvise(const void *pointer, size_t size, unsigned advice, rt_location place);
rt_error cudaStreamAttachMemAsync(rt_stream *stream, void *pointer, size_t size, unsigned flags);

// copies.c
/// cudaMemcpyKind, with its values
typedef enum rt_direction {
    RT_HOST_TO_HOST,
    RT_HOST_TO_DEVICE,
    RT_DEVICE_TO_HOST,
    RT_DEVICE_TO_DEVICE,
    RT_BY_POINTERS
} rt_direction;

/// One end of a copy: memory, or an array.
typedef struct rt_side {
    rt_array *array;
    struct {
        size_t x, y, z;
    } at;
    rt_pitched memory;
} rt_side;

/// cudaMemcpy3DParms
typedef struct rt_box_copy {
    rt_side from, to;
    rt_extent extent;
    rt_direction direction;
} rt_box_copy;

/// cudaMemsetParams
typedef struct rt_fill_parameters {
    void *to;
    size_t pitch;
    unsigned value, element_bytes;
    size_t width, height; // the width is in elements
} rt_fill_parameters;

rt_error rt_fill(const rt_fill_parameters *p);
rt_error cudaMemcpy(void *to, const void *from, size_t size, rt_direction way);
rt_error cudaMemcpyAsync(void *to, const void *from, size_t size, rt_direction way,
                         rt_stream *stream);
rt_error cudaMemcpy3D(const rt_box_copy *box);
rt_error cudaMemcpy3DAsync(const rt_box_copy *box, rt_stream *stream);
rt_error cudaGraphAddMemcpyNode(RT_NEW_NODE, const rt_box_copy *box);

// libraries.c
rt_error cudaLibraryLoadData(rt_module **library, const void *code);
rt_error cudaLibraryLoadFromFile(rt_module **library, const char *path);
rt_error cudaLibraryUnload(rt_module *library);
rt_error cudaLibraryGetKernel(const void **kernel, rt_module *library, const char *name);
rt_error cudaLibraryGetGlobal(void **address, size_t *size, rt_module *library, const char *name);
rt_error cudaLibraryGetManaged(void **address, size_t *size, rt_module *library, const char *name);

// launches.c
/// cudaLaunchConfig_t
typedef struct rt_configuration {
    rt_dim3 grid, block;
    size_t shared;
    rt_stream *stream;
    const struct launch_attribute *attributes;
    unsigned attribute_count;
} rt_configuration;

/// cudaFuncAttributes
typedef struct rt_function_attributes {
    size_t shared, constant, local;
    int most_threads, registers, ptx_version, binary_version, caches_all, most_dynamic_shared,
        carveout;
    int needs_cluster, cluster[3], cluster_policy, allows_large_clusters;
    int rest[16];
} rt_function_attributes;

/// cudaKernelNodeParams
typedef struct rt_kernel_parameters {
    const void *function;
    rt_dim3 grid, block;
    unsigned shared;
    void **arguments, **extra;
} rt_kernel_parameters;

/// Launches with the arguments as pointers, or else packed in the buffer that `extra` lists.
rt_error rt_launch_either_way(const void *function, const rt_configuration *c, void **arguments,
                              void **extra);
rt_error cudaLaunchCooperativeKernel(const void *function, rt_dim3 grid, rt_dim3 block,
                                     void **arguments, size_t shared, rt_stream *stream);
rt_error cudaFuncGetAttributes(rt_function_attributes *out, const void *function);
rt_error cudaFuncSetAttribute(const void *function, int which, int value);
rt_error cudaFuncSetCacheConfig(const void *function, unsigned choice);
rt_error cudaFuncGetName(const char **name, const void *function);
rt_error cudaFuncGetParamInfo(const void *function, size_t index, size_t *offset, size_t *size);
rt_error cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *function,
                                                                int threads, size_t shared,
                                                                unsigned flags);
rt_error cudaOccupancyMaxActiveClusters(int *count, const void *function,
                                        const rt_configuration *c);
rt_error cudaOccupancyMaxPotentialClusterSize(int *size, const void *function,
                                              const rt_configuration *c);
rt_error cudaOccupancyAvailableDynamicSMemPerBlock(size_t *shared, const void *function, int blocks,
                                                   int threads);
rt_error cudaGraphAddKernelNode(RT_NEW_NODE, const rt_kernel_parameters *p);
rt_error cudaGraphKernelNodeSetParams(rt_node *node, const rt_kernel_parameters *p);
rt_error cudaGraphExecKernelNodeSetParams(rt_graph *graph, rt_node *node,
                                          const rt_kernel_parameters *p);

// streams.c
/// cudaHostNodeParams
typedef struct rt_host_call {
    void (*function)(void *);
    void *data;
} rt_host_call;

rt_error cudaStreamCreateWithPriority(rt_stream **out, unsigned flags, int priority);
rt_error cudaStreamDestroy(rt_stream *stream);
rt_error cudaDeviceGetStreamPriorityRange(int *lowest, int *highest);
rt_error cudaStreamGetPriority(rt_stream *stream, int *priority);
rt_error cudaStreamGetFlags(rt_stream *stream, unsigned *flags);
rt_error cudaStreamGetDevice(rt_stream *stream, int *device);
rt_error cudaStreamGetId(rt_stream *stream, unsigned long long *id);
rt_error cudaStreamSynchronize(rt_stream *stream);
rt_error cudaStreamWaitEvent(rt_stream *stream, rt_event *e, unsigned flags);
rt_error cudaStreamAddCallback(rt_stream *stream, void (*callback)(rt_stream *, rt_error, void *),
                               void *data, unsigned flags);
rt_error cudaLaunchHostFunc(rt_stream *stream, void (*function)(void *), void *data);
rt_error cudaGraphAddHostNode(RT_NEW_NODE, const rt_host_call *call);
rt_error cudaEventCreateWithFlags(rt_event **out, unsigned flags);
rt_error cudaEventDestroy(rt_event *e);
rt_error cudaEventRecordWithFlags(rt_event *e, rt_stream *stream, unsigned flags);
rt_error cudaEventSynchronize(rt_event *e);
rt_error cudaEventElapsedTime(float *milliseconds, rt_event *start, rt_event *end);

// stream_capture.c
RT_EXPORT rt_error cudaStreamBeginCapture(rt_stream *stream, unsigned mode);
rt_error cudaStreamEndCapture(rt_stream *stream, rt_graph **graph);
rt_error cudaStreamGetCaptureInfo(rt_stream *stream, int *status, unsigned long long *id,
                                  rt_graph **graph, rt_node *const **last, const void **edges,
                                  size_t *count);
rt_error cudaStreamIsCapturing(rt_stream *stream, int *status);
rt_error cudaThreadExchangeStreamCaptureMode(unsigned *mode);

// graphs.c and graph_launches.c
/// cudaGraphInstantiateParams
typedef struct rt_instantiation {
    unsigned long long flags;
    rt_stream *upload;
    rt_node *error_node;
    int result; // 0 for success, 1 for an error
} rt_instantiation;

/// cudaGraphExecUpdateResultInfo
typedef struct rt_update_result {
    enum {
        RT_UPDATED,
        RT_TOPOLOGY_CHANGED = 2,
        RT_NODE_TYPE_CHANGED,
    } result;
    rt_node *node, *from;
} rt_update_result;

rt_error cudaGraphCreate(rt_graph **out, unsigned flags);
rt_error cudaGraphClone(rt_graph **out, rt_graph *graph);
rt_error cudaGraphDestroy(rt_graph *graph);
rt_error cudaGraphAddEmptyNode(RT_NEW_NODE);
rt_error cudaGraphAddChildGraphNode(RT_NEW_NODE, rt_graph *child);
rt_error cudaGraphAddDependencies(rt_graph *graph, rt_node *const *from, rt_node *const *to,
                                  const void *edges, size_t count);
rt_error cudaGraphGetNodes(rt_graph *graph, rt_node **nodes, size_t *count);
rt_error cudaGraphNodeGetType(rt_node *node, rt_node_type *type);
rt_error cudaGraphInstantiate(rt_graph **out, rt_graph *graph, unsigned long long flags);
rt_error cudaGraphInstantiateWithParams(rt_graph **out, rt_graph *graph, rt_instantiation *how);
rt_error cudaGraphExecUpdate(rt_graph *executable, rt_graph *graph, rt_update_result *result);
rt_error cudaGraphExecDestroy(rt_graph *executable);
rt_error cudaGraphUpload(rt_graph *executable, rt_stream *stream);
rt_error cudaGraphLaunch(rt_graph *executable, rt_stream *stream);

// user_objects.c
rt_error cudaUserObjectCreate(rt_user_object **out, void *data, void (*destroy)(void *),
                              unsigned count);
rt_error cudaUserObjectRetain(rt_user_object *object, unsigned count);
rt_error cudaUserObjectRelease(rt_user_object *object, unsigned count);
rt_error cudaGraphRetainUserObject(rt_graph *graph, rt_user_object *object, unsigned count,
                                   unsigned flags);
rt_error cudaGraphReleaseUserObject(rt_graph *graph, rt_user_object *object, unsigned count);

#endif
