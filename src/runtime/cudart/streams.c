// Streams and events. As under Nsight Compute, nothing overlaps, so there is one clock, which each
// launch and copy advances.

#include "runtime/cudart/calls.h"

enum {
    LEGACY_STREAM = 1,
    PER_THREAD_STREAM = 2, // the handles from 0 to this one are the default streams
    NON_BLOCKING = 1,
    HIGHEST_PRIORITY = -5,
    NO_TIMING = 2, // these are flags of an event
    BETWEEN_PROCESSES = 4,
    EVENT_FLAGS = 7,
    EXTERNAL = 1, // a flag that makes a node of recording an event, or of waiting for one
};

struct rt_stream {
    unsigned flags;
    int priority;
    rt_capture_point point;
};

typedef struct rt_event {
    unsigned flags;
    bool recorded;
    double ns;
    rt_capture_point point;
} event;

static _Thread_local rt_capture_point default_stream_point;

bool rt_is_stream(const rt_stream *stream)
{
    return (uintptr_t)stream <= PER_THREAD_STREAM || rt_is_handle(RT_STREAM, stream);
}

rt_capture_point *rt_capture_point_of(rt_stream *stream)
{
    return (uintptr_t)stream <= PER_THREAD_STREAM ? &default_stream_point : &stream->point;
}

static rt_stream settings_of(const rt_stream *stream)
{
    return (uintptr_t)stream <= PER_THREAD_STREAM ? (rt_stream){0} : *stream;
}

static rt_error create_stream(rt_stream **out, unsigned flags, int priority)
{
    if (!out || flags > NON_BLOCKING)
        return RT_InvalidValue;
    *out = rt_handle_new(RT_STREAM, sizeof **out);
    if (priority > 0)
        priority = 0;
    **out = (rt_stream){.flags = flags,
                        .priority = priority < HIGHEST_PRIORITY ? HIGHEST_PRIORITY : priority};
    return RT_Success;
}

RT_API(cudaStreamCreateWithPriority, rt_stream **out, unsigned flags, int priority)
{
    return RT_CALL(create_stream(out, flags, priority));
}

RT_API(cudaStreamCreateWithFlags, rt_stream **out, unsigned flags)
{
    return cudaStreamCreateWithPriority(out, flags, 0);
}

RT_API(cudaStreamCreate, rt_stream **out)
{
    return cudaStreamCreateWithPriority(out, 0, 0);
}

RT_API(cudaStreamDestroy, rt_stream *stream)
{
    return RT_CALL(rt_handle_free(RT_STREAM, stream));
}

RT_API(cudaDeviceGetStreamPriorityRange, int *lowest, int *highest)
{
    return RT_CALL(
        ((void)RT_STORE(lowest, 0), (void)RT_STORE(highest, HIGHEST_PRIORITY), RT_Success));
}

RT_API(cudaStreamGetPriority, rt_stream *stream, int *priority)
{
    return RT_QUEUE(stream, RT_STORE(priority, settings_of(stream).priority));
}

RT_API(cudaStreamGetFlags, rt_stream *stream, unsigned *flags)
{
    return RT_QUEUE(stream, RT_STORE(flags, settings_of(stream).flags));
}

RT_API(cudaStreamGetDevice, rt_stream *stream, int *device)
{
    return RT_QUEUE(stream, RT_STORE(device, 0));
}

RT_API(cudaStreamGetId, rt_stream *stream, unsigned long long *id)
{
    return RT_QUEUE(stream, RT_STORE(id, stream ? (uintptr_t)stream : LEGACY_STREAM));
}

RT_API(cudaStreamSynchronize, rt_stream *stream)
{
    return RT_QUEUE(stream, rt_is_recording() ? RT_StreamCaptureUnsupported : rt_synchronise());
}

RT_API(cudaStreamQuery, rt_stream *stream)
{
    return cudaStreamSynchronize(stream);
}

static rt_error prepare_callback(rt_error *status)
{
    rt_flush_output();
    *status = rt.pending;
    return rt_is_recording() ? RT_StreamCaptureUnsupported : RT_Success;
}

// A callback runs at once, on the caller's thread and outside the lock.
RT_API(cudaStreamAddCallback, rt_stream *stream, void (*callback)(rt_stream *, rt_error, void *),
       void *data, unsigned flags)
{
    rt_error status = RT_Success,
             error =
                 RT_QUEUE(stream, flags || !callback ? RT_InvalidValue : prepare_callback(&status));
    if (!error && callback)
        callback(stream, status, data);
    return error;
}

static rt_error call_host(const void *data)
{
    const rt_host_call *call = data;
    if (!call || !call->function)
        return RT_InvalidValue;
    rt_host_call *recorded = rt_record(RT_HOST_NODE, call_host, sizeof *call);
    if (recorded)
        return RT_STORE(recorded, *call);
    rt_flush_output();
    if (!rt.pending) {
        rt_lock(false);
        call->function(call->data);
        rt_lock(true);
    }
    return RT_Success;
}

RT_API(cudaLaunchHostFunc, rt_stream *stream, void (*function)(void *), void *data)
{
    rt_host_call call = {function, data};
    return RT_QUEUE(stream, call_host(&call));
}

RT_API(cudaGraphAddHostNode, RT_NEW_NODE, const rt_host_call *call)
{
    return RT_ADD_NODE(call_host(call));
}

RT_API(cudaGraphHostNodeSetParams, rt_node *node, const rt_host_call *call)
{
    return RT_SET_NODE(node, call_host(call));
}

RT_API(cudaGraphExecHostNodeSetParams, rt_graph *graph, rt_node *node, const rt_host_call *call)
{
    return RT_SET_EXECUTABLE_NODE(graph, node, call_host(call));
}

static rt_error create_event(event **out, unsigned flags)
{
    if (!out || flags > EVENT_FLAGS ||
        (flags & (BETWEEN_PROCESSES | NO_TIMING)) == BETWEEN_PROCESSES)
        return RT_InvalidValue;
    *out = rt_handle_new(RT_EVENT, sizeof **out);
    (*out)->flags = flags;
    return RT_Success;
}

RT_API(cudaEventCreateWithFlags, event **out, unsigned flags)
{
    return RT_CALL(create_event(out, flags));
}

RT_API(cudaEventCreate, event **out)
{
    return cudaEventCreateWithFlags(out, 0);
}

RT_API(cudaEventDestroy, event *e)
{
    return RT_CALL(rt_handle_free(RT_EVENT, e));
}

static rt_error record(const void *data)
{
    event *e = *(event *const *)data;
    if (!rt_is_handle(RT_EVENT, e))
        return RT_InvalidResourceHandle;
    event **recorded = rt_record(RT_EVENT_RECORD_NODE, record, sizeof(event *));
    if (recorded)
        return RT_STORE(recorded, e);
    e->recorded = true;
    e->ns = rt.clock_ns;
    e->point.capture = NULL;
    rt.timed |= !(e->flags & NO_TIMING);
    return RT_Success;
}

// Within a capture, an event only carries dependencies from one stream to another.
static rt_error record_in(rt_stream *stream, event *e, unsigned flags)
{
    if (flags > EXTERNAL)
        return RT_InvalidValue;
    if (!rt_is_recording() || flags == EXTERNAL || !rt_is_handle(RT_EVENT, e))
        return record(&e);
    e->recorded = false;
    e->point.capture = NULL;
    return rt_join_capture(&e->point, rt_capture_point_of(stream));
}

RT_API(cudaEventRecordWithFlags, event *e, rt_stream *stream, unsigned flags)
{
    return RT_QUEUE(stream, record_in(stream, e, flags));
}

RT_API(cudaGraphAddEventRecordNode, RT_NEW_NODE, event *e)
{
    return RT_ADD_NODE(record(&e));
}

RT_API(cudaEventRecord, event *e, rt_stream *stream)
{
    return cudaEventRecordWithFlags(e, stream, 0);
}

static rt_error wait_on_host(const event *e)
{
    if (!rt_is_handle(RT_EVENT, e))
        return RT_InvalidResourceHandle;
    return rt_is_capturing(&e->point) ? RT_CapturedEvent : rt_synchronise();
}

RT_API(cudaEventSynchronize, event *e)
{
    return RT_CALL(wait_on_host(e));
}

RT_API(cudaEventQuery, event *e)
{
    return cudaEventSynchronize(e);
}

static rt_error wait_in(rt_stream *stream, const event *e, unsigned flags)
{
    if (!rt_is_handle(RT_EVENT, e))
        return RT_InvalidResourceHandle;
    if (flags == EXTERNAL)
        rt_record(RT_EVENT_WAIT_NODE, NULL, 0);
    else if (flags)
        return RT_InvalidValue;
    else if (rt_is_capturing(&e->point))
        return rt_join_capture(rt_capture_point_of(stream), &e->point);
    return RT_Success;
}

RT_API(cudaStreamWaitEvent, rt_stream *stream, event *e, unsigned flags)
{
    return RT_QUEUE(stream, wait_in(stream, e, flags));
}

RT_API(cudaGraphAddEventWaitNode, RT_NEW_NODE, event *e)
{
    return RT_ADD_NODE(wait_in(NULL, e, EXTERNAL));
}

static bool has_time(const event *e)
{
    return rt_is_handle(RT_EVENT, e) && e->recorded && !(e->flags & NO_TIMING);
}

static rt_error find_elapsed(float *milliseconds, const event *start, const event *end)
{
    if (!has_time(start) || !has_time(end))
        return milliseconds ? RT_InvalidResourceHandle : RT_InvalidValue;
    rt_note("the program's events add up modelled times, with no overlap, no gaps between "
            "launches, and host copies at 25 GB/s; its CPU timers measure lanewise itself");
    return RT_STORE(milliseconds, (float)((end->ns - start->ns) / 1e6));
}

RT_API(cudaEventElapsedTime, float *milliseconds, event *start, event *end)
{
    return RT_CALL(find_elapsed(milliseconds, start, end));
}
