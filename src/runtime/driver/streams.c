// The driver's calls on streams, events and graphs, which are the runtime's under other names.

#include "runtime/driver/driver.h"

static rt_error find_context(rt_stream *stream, cu_context **context, void **green_context)
{
    (void)RT_STORE(green_context, NULL);
    return RT_QUEUE(stream, RT_STORE(context, cu_current_context()));
}

// clang-format off
CU_API(cuStreamCreate, (rt_stream **out, unsigned flags), cudaStreamCreateWithPriority(out, flags, 0))
CU_API(cuStreamCreateWithPriority, (rt_stream **out, unsigned flags, int priority), cudaStreamCreateWithPriority(out, flags, priority))
CU_API(cuStreamGetCtx, (rt_stream *stream, cu_context **context), find_context(stream, context, NULL))
CU_API(cuStreamGetCtx_v2, (rt_stream *stream, cu_context **context, void **green), find_context(stream, context, green))
CU_GLOBAL_API(cuStreamDestroy_v2, (rt_stream *stream), cudaStreamDestroy(stream))
CU_GLOBAL_API(cuStreamGetPriority, (rt_stream *stream, int *priority), cudaStreamGetPriority(stream, priority))
CU_GLOBAL_API(cuStreamGetFlags, (rt_stream *stream, unsigned *flags), cudaStreamGetFlags(stream, flags))
CU_GLOBAL_API(cuStreamGetDevice, (rt_stream *stream, int *device), cudaStreamGetDevice(stream, device))
CU_GLOBAL_API(cuStreamGetId, (rt_stream *stream, unsigned long long *id), cudaStreamGetId(stream, id))
CU_GLOBAL_API(cuStreamSynchronize, (rt_stream *stream), cudaStreamSynchronize(stream))
CU_GLOBAL_API(cuStreamQuery, (rt_stream *stream), cudaStreamSynchronize(stream))
CU_GLOBAL_API(cuStreamWaitEvent, (rt_stream *stream, rt_event *e, unsigned flags), cudaStreamWaitEvent(stream, e, flags))
CU_GLOBAL_API(cuStreamAddCallback, (rt_stream *stream, void (*callback)(rt_stream *, rt_error, void *), void *data, unsigned flags),
              cudaStreamAddCallback(stream, callback, data, flags))
CU_GLOBAL_API(cuLaunchHostFunc, (rt_stream *stream, void (*function)(void *), void *data), cudaLaunchHostFunc(stream, function, data))

CU_API(cuEventCreate, (rt_event **out, unsigned flags), cudaEventCreateWithFlags(out, flags))
CU_GLOBAL_API(cuEventDestroy_v2, (rt_event *e), cudaEventDestroy(e))
CU_GLOBAL_API(cuEventRecord, (rt_event *e, rt_stream *stream), cudaEventRecordWithFlags(e, stream, 0))
CU_GLOBAL_API(cuEventRecordWithFlags, (rt_event *e, rt_stream *stream, unsigned flags), cudaEventRecordWithFlags(e, stream, flags))
CU_GLOBAL_API(cuEventSynchronize, (rt_event *e), cudaEventSynchronize(e))
CU_GLOBAL_API(cuEventQuery, (rt_event *e), cudaEventSynchronize(e))
CU_GLOBAL_API(cuEventElapsedTime, (float *milliseconds, rt_event *start, rt_event *end), cudaEventElapsedTime(milliseconds, start, end))
CU_GLOBAL_API(cuEventElapsedTime_v2, (float *milliseconds, rt_event *start, rt_event *end), cudaEventElapsedTime(milliseconds, start, end))

CU_GLOBAL_API(cuStreamBeginCapture_v2, (rt_stream *stream, unsigned mode), cudaStreamBeginCapture(stream, mode))
CU_GLOBAL_API(cuStreamEndCapture, (rt_stream *stream, rt_graph **graph), cudaStreamEndCapture(stream, graph))
CU_GLOBAL_API(cuStreamIsCapturing, (rt_stream *stream, int *status), cudaStreamIsCapturing(stream, status))
CU_GLOBAL_API(cuStreamGetCaptureInfo_v3, (rt_stream *stream, int *status, unsigned long long *id, rt_graph **graph,
                                          rt_node *const **last, const void **edges, size_t *count),
              cudaStreamGetCaptureInfo(stream, status, id, graph, last, edges, count))
CU_GLOBAL_API(cuThreadExchangeStreamCaptureMode, (unsigned *mode), cudaThreadExchangeStreamCaptureMode(mode))

CU_GLOBAL_API(cuGraphCreate, (rt_graph **out, unsigned flags), cudaGraphCreate(out, flags))
CU_GLOBAL_API(cuGraphClone, (rt_graph **out, rt_graph *graph), cudaGraphClone(out, graph))
CU_GLOBAL_API(cuGraphDestroy, (rt_graph *graph), cudaGraphDestroy(graph))
CU_GLOBAL_API(cuGraphAddEmptyNode, (RT_NEW_NODE), cudaGraphAddEmptyNode(node, graph, dependencies, dependency_count))
CU_GLOBAL_API(cuGraphAddHostNode, (RT_NEW_NODE, const rt_host_call *call),
              cudaGraphAddHostNode(node, graph, dependencies, dependency_count, call))
CU_GLOBAL_API(cuGraphAddChildGraphNode, (RT_NEW_NODE, rt_graph *child),
              cudaGraphAddChildGraphNode(node, graph, dependencies, dependency_count, child))
CU_GLOBAL_API(cuGraphAddDependencies_v2, (rt_graph *graph, rt_node *const *from, rt_node *const *to, const void *edges, size_t count),
              cudaGraphAddDependencies(graph, from, to, edges, count))
CU_GLOBAL_API(cuGraphGetNodes, (rt_graph *graph, rt_node **nodes, size_t *count), cudaGraphGetNodes(graph, nodes, count))
CU_GLOBAL_API(cuGraphNodeGetType, (rt_node *node, rt_node_type *type), cudaGraphNodeGetType(node, type))
CU_GLOBAL_API(cuGraphInstantiateWithFlags, (rt_graph **out, rt_graph *graph, unsigned long long flags), cudaGraphInstantiate(out, graph, flags))
CU_GLOBAL_API(cuGraphInstantiateWithParams, (rt_graph **out, rt_graph *graph, rt_instantiation *how),
              cudaGraphInstantiateWithParams(out, graph, how))
CU_GLOBAL_API(cuGraphExecUpdate_v2, (rt_graph *executable, rt_graph *graph, rt_update_result *result),
              cudaGraphExecUpdate(executable, graph, result))
CU_GLOBAL_API(cuGraphExecDestroy, (rt_graph *executable), cudaGraphExecDestroy(executable))
CU_GLOBAL_API(cuGraphUpload, (rt_graph *executable, rt_stream *stream), cudaGraphUpload(executable, stream))
CU_GLOBAL_API(cuGraphLaunch, (rt_graph *executable, rt_stream *stream), cudaGraphLaunch(executable, stream))

CU_GLOBAL_API(cuUserObjectCreate, (rt_user_object **out, void *data, void (*destroy)(void *), unsigned count),
              cudaUserObjectCreate(out, data, destroy, count))
CU_GLOBAL_API(cuUserObjectRetain, (rt_user_object *object, unsigned count), cudaUserObjectRetain(object, count))
CU_GLOBAL_API(cuUserObjectRelease, (rt_user_object *object, unsigned count), cudaUserObjectRelease(object, count))
CU_GLOBAL_API(cuGraphRetainUserObject, (rt_graph *graph, rt_user_object *object, unsigned count, unsigned flags),
              cudaGraphRetainUserObject(graph, object, count, flags))
CU_GLOBAL_API(cuGraphReleaseUserObject, (rt_graph *graph, rt_user_object *object, unsigned count),
              cudaGraphReleaseUserObject(graph, object, count))
// clang-format on
