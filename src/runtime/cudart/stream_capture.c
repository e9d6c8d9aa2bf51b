// Stream capture, in which the work that is queued on a stream becomes the nodes of a graph. Other
// streams join a capture by waiting for an event that was recorded in it.

#include "runtime/cudart/calls.h"

#include <stdlib.h>

// cudaStreamCaptureStatus, with its values
typedef enum capture_status {
    ENDED,
    ACTIVE,
    SPOILED,
} capture_status;

enum {
    RELAXED = 2, // the last cudaStreamCaptureMode, which forbids no call
    PER_THREAD_STREAM = 2,
};

typedef struct rt_capture {
    capture_status status;
    rt_graph *graph;
    const rt_capture_point *origin; // of the stream that began it
    unsigned mode;
    struct rt_capture *earlier; // the one that the same thread began before, if that was open
} rt_capture;

static _Thread_local rt_capture *latest;
static _Thread_local unsigned thread_mode;

bool rt_is_capturing(const rt_capture_point *point)
{
    return point->capture && point->capture->status != ENDED;
}

static rt_error spoil(rt_capture *capture, rt_error error)
{
    capture->status = SPOILED;
    return error;
}

rt_error rt_forbid_in_capture(void)
{
    rt_error error = RT_Success;
    for (rt_capture *c = latest; c && thread_mode != RELAXED; c = c->earlier)
        if (c->status != ENDED && c->mode != RELAXED)
            error = spoil(c, RT_StreamCaptureUnsupported);
    return error;
}

rt_error rt_join_capture(rt_capture_point *to, const rt_capture_point *from)
{
    if (!rt_is_capturing(to)) {
        to->capture = from->capture;
        to->last.count = 0;
    }
    if (to->capture != from->capture)
        return spoil(to->capture, RT_StreamCaptureMerge);
    for (size_t i = 0; i < from->last.count; i++)
        rt_include_node(&to->last, from->last.items[i]);
    return RT_Success;
}

void rt_begin_queueing(rt_stream *stream)
{
    if (rt_is_capturing(rt_capture_point_of(stream)))
        rt_begin_recording();
}

rt_error rt_end_queueing(rt_stream *stream, rt_error error)
{
    rt_capture_point *point = rt_capture_point_of(stream);
    const rt_work *work = rt_end_recording();
    if (error == RT_StreamCaptureUnsupported && rt_is_capturing(point))
        return spoil(point->capture, error);
    if (!work || error)
        return error;
    if (point->capture->status == SPOILED)
        return RT_StreamCaptureInvalidated;
    rt_node *node = rt_new_node(point->capture->graph, work, point->last);
    point->last.count = 0;
    rt_include_node(&point->last, node);
    return RT_Success;
}

static rt_error begin(rt_stream *stream, unsigned mode)
{
    if (!rt_is_stream(stream) || mode > RELAXED)
        return RT_InvalidValue;
    if ((uintptr_t)stream < PER_THREAD_STREAM)
        return RT_StreamCaptureUnsupported;
    rt_capture_point *point = rt_capture_point_of(stream);
    if (rt_is_capturing(point))
        return RT_IllegalState;
    while (latest && latest->status == ENDED)
        latest = latest->earlier;
    rt_capture *capture = rt_handle_new(RT_CAPTURE, sizeof *capture);
    *capture = (rt_capture){ACTIVE, rt_handle_new(RT_GRAPH, sizeof(rt_graph)), point, mode, latest};
    point->capture = latest = capture;
    point->last.count = 0;
    return RT_Success;
}

// This call alone has to know whether the null stream is the legacy one, which cannot be captured.
RT_EXPORT rt_error cudaStreamBeginCapture_ptsz(rt_stream *stream, unsigned mode);

rt_error cudaStreamBeginCapture(rt_stream *stream, unsigned mode)
{
    return RT_CALL(begin(stream, mode));
}

rt_error cudaStreamBeginCapture_ptsz(rt_stream *stream, unsigned mode)
{
    return RT_CALL(begin(stream ? stream : (rt_stream *)PER_THREAD_STREAM, mode));
}

// Whether every node leads to one of `last`. A captured node depends only on earlier ones.
static bool is_joined(const rt_graph *graph, const rt_nodes *last)
{
    bool joined = true, *leads = rt_new(graph->nodes.count);
    for (size_t i = graph->nodes.count; i--;) {
        const rt_node *node = graph->nodes.items[i];
        joined &= leads[i] || rt_has_node(last, node);
        for (size_t k = 0; k < node->dependencies.count; k++)
            leads[node->dependencies.items[k]->position] = true;
    }
    free(leads);
    return joined;
}

static rt_error end(rt_stream *stream, rt_graph **graph)
{
    if (!rt_is_stream(stream))
        return RT_InvalidValue;
    const rt_capture_point *point = rt_capture_point_of(stream);
    rt_capture *capture = point->capture;
    if (!rt_is_capturing(point))
        return RT_IllegalState;
    if (capture->origin != point)
        return spoil(capture, RT_StreamCaptureUnmatched);
    rt_error error = RT_Success;
    if (capture->status == SPOILED)
        error = RT_StreamCaptureInvalidated;
    else if (!is_joined(capture->graph, &point->last))
        error = RT_StreamCaptureUnjoined;
    capture->status = ENDED;
    (void)RT_STORE(graph, error ? NULL : capture->graph);
    return error;
}

RT_API(cudaStreamEndCapture, rt_stream *stream, rt_graph **graph)
{
    return RT_CALL(end(stream, graph));
}

static rt_error describe(const rt_capture_point *point, int *status, unsigned long long *id,
                         rt_graph **graph, rt_node *const **last, size_t *count)
{
    if (!rt_is_capturing(point))
        return RT_STORE(status, ENDED);
    (void)RT_STORE(id, (uintptr_t)point->capture);
    (void)RT_STORE(graph, point->capture->graph);
    (void)RT_STORE(last, point->last.items);
    (void)RT_STORE(count, point->last.count);
    return RT_STORE(status, (int)point->capture->status);
}

RT_API(cudaStreamGetCaptureInfo, rt_stream *stream, int *status, unsigned long long *id,
       rt_graph **graph, rt_node *const **last, const void **edges, size_t *count)
{
    (void)RT_STORE(edges, NULL);
    return RT_QUEUE(stream, describe(rt_capture_point_of(stream), status, id, graph, last, count));
}

RT_API(cudaStreamIsCapturing, rt_stream *stream, int *status)
{
    return cudaStreamGetCaptureInfo(stream, status, NULL, NULL, NULL, NULL, NULL);
}

static rt_error exchange_mode(unsigned *mode)
{
    if (!mode || *mode > RELAXED)
        return RT_InvalidValue;
    unsigned before = thread_mode;
    thread_mode = *mode;
    return RT_STORE(mode, before);
}

RT_API(cudaThreadExchangeStreamCaptureMode, unsigned *mode)
{
    return RT_QUERY(exchange_mode(mode));
}
