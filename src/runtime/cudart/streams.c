// Streams and events. As under Nsight Compute, nothing overlaps, so there is one clock, which each
// launch and copy advances.

#include "runtime/cudart/runtime.h"

enum {
    LEGACY_STREAM = 1,
    PER_THREAD_STREAM = 2, // the handles from 0 to this one are the default streams
    NON_BLOCKING = 1,
    HIGHEST_PRIORITY = -5,
    NO_TIMING = 2, // these are flags of an event
    BETWEEN_PROCESSES = 4,
    EVENT_FLAGS = 7,
};

struct rt_stream {
    unsigned flags;
    int priority;
};

typedef struct event {
    unsigned flags;
    bool recorded;
    double ns;
} event;

bool rt_is_stream(const rt_stream *stream)
{
    return (uintptr_t)stream <= PER_THREAD_STREAM || rt_is_handle(RT_STREAM, stream);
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
    **out = (rt_stream){flags, priority < HIGHEST_PRIORITY ? HIGHEST_PRIORITY : priority};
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

// No stream can be capturing, since cudaStreamBeginCapture ends the program.
RT_API(cudaStreamIsCapturing, rt_stream *stream, int *status)
{
    return RT_QUEUE(stream, RT_STORE(status, 0));
}

RT_API(cudaStreamSynchronize, rt_stream *stream)
{
    return RT_QUEUE(stream, rt_synchronise());
}

RT_API(cudaStreamQuery, rt_stream *stream)
{
    return cudaStreamSynchronize(stream);
}

// A callback runs at once, on the caller's thread and outside the lock.
RT_API(cudaStreamAddCallback, rt_stream *stream, void (*callback)(rt_stream *, rt_error, void *),
       void *data, unsigned flags)
{
    rt_error status = RT_Success,
             error = RT_QUEUE(stream, flags || !callback
                                          ? RT_InvalidValue
                                          : (rt_flush_output(), status = rt.pending, RT_Success));
    if (!error && callback)
        callback(stream, status, data);
    return error;
}

RT_API(cudaLaunchHostFunc, rt_stream *stream, void (*function)(void *), void *data)
{
    rt_error status = RT_Success,
             error =
                 RT_QUEUE(stream, function ? (rt_flush_output(), status = rt.pending, RT_Success)
                                           : RT_InvalidValue);
    if (!error && !status && function)
        function(data);
    return error;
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

static rt_error record(event *e)
{
    if (!rt_is_handle(RT_EVENT, e))
        return RT_InvalidResourceHandle;
    e->recorded = true;
    e->ns = rt.clock_ns;
    rt.timed |= !(e->flags & NO_TIMING);
    return RT_Success;
}

RT_API(cudaEventRecordWithFlags, event *e, rt_stream *stream, unsigned flags)
{
    return RT_QUEUE(stream, flags > 1 ? RT_InvalidValue : record(e));
}

RT_API(cudaEventRecord, event *e, rt_stream *stream)
{
    return cudaEventRecordWithFlags(e, stream, 0);
}

RT_API(cudaEventSynchronize, event *e)
{
    return RT_CALL(rt_is_handle(RT_EVENT, e) ? rt_synchronise() : RT_InvalidResourceHandle);
}

RT_API(cudaEventQuery, event *e)
{
    return cudaEventSynchronize(e);
}

RT_API(cudaStreamWaitEvent, rt_stream *stream, event *e, unsigned flags)
{
    rt_error flags_error = flags > 1 ? RT_InvalidValue : RT_Success;
    return RT_QUEUE(stream, rt_is_handle(RT_EVENT, e) ? flags_error : RT_InvalidResourceHandle);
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
