// User objects, which let a graph keep a program's resource alive. Each has a count of references,
// and its destructor runs when that reaches 0.

#include "runtime/cudart/calls.h"

#include <stdlib.h>

enum {
    MOVE = 1 // a flag: the graph takes the caller's references instead of making new ones
};

struct rt_user_object {
    rt_host_call destructor;
    uint64_t references;
};

typedef struct rt_holding {
    struct rt_holding *next;
    rt_user_object *object;
    unsigned references;
} rt_holding;

static bool is_valid(const rt_user_object *object, unsigned count)
{
    return count && rt_is_handle(RT_USER_OBJECT, object);
}

static rt_error create(rt_user_object **out, rt_host_call destructor, unsigned count)
{
    if (!out || !destructor.function || !count)
        return RT_InvalidValue;
    *out = rt_handle_new(RT_USER_OBJECT, sizeof **out);
    **out = (rt_user_object){destructor, count};
    return RT_Success;
}

static rt_error release(rt_user_object *object, unsigned count)
{
    if (!is_valid(object, count) || count > object->references)
        return RT_InvalidValue;
    if ((object->references -= count))
        return RT_Success;
    rt_handle_free(RT_USER_OBJECT, object);
    rt_lock(false);
    object->destructor.function(object->destructor.data);
    rt_lock(true);
    return RT_Success;
}

static void hold(rt_graph *graph, rt_user_object *object, unsigned count, bool moves)
{
    rt_holding *holding = rt_new(sizeof *holding);
    *holding = (rt_holding){graph->holdings, object, count};
    graph->holdings = holding;
    object->references += moves ? 0 : count;
}

void rt_share_holdings(rt_graph *to, const rt_graph *from)
{
    for (const rt_holding *h = from->holdings; h; h = h->next)
        hold(to, h->object, h->references, false);
}

rt_error rt_destroy_graph(rt_handle_kind kind, rt_graph *graph)
{
    if (rt_handle_free(kind, graph))
        return RT_InvalidValue;
    for (rt_holding *h; (h = graph->holdings); free(h)) {
        graph->holdings = h->next;
        release(h->object, h->references);
    }
    return RT_Success;
}

static rt_error let_go(rt_graph *graph, rt_user_object *object, unsigned count)
{
    unsigned left = count;
    for (rt_holding *h = rt_is_handle(RT_GRAPH, graph) ? graph->holdings : NULL; h; h = h->next) {
        unsigned taken = h->references < left ? h->references : left;
        if (h->object == object) {
            h->references -= taken;
            left -= taken;
        }
    }
    return release(object, count - left);
}

// The last parameter is flags, of which the only one is required.
RT_API(cudaUserObjectCreate, rt_user_object **out, void *data, void (*destroy)(void *),
       unsigned count)
{
    return RT_QUERY(create(out, (rt_host_call){destroy, data}, count));
}

RT_API(cudaUserObjectRetain, rt_user_object *object, unsigned count)
{
    return RT_QUERY(is_valid(object, count) ? (object->references += count, RT_Success)
                                            : RT_InvalidValue);
}

RT_API(cudaUserObjectRelease, rt_user_object *object, unsigned count)
{
    return RT_QUERY(release(object, count));
}

RT_API(cudaGraphRetainUserObject, rt_graph *graph, rt_user_object *object, unsigned count,
       unsigned flags)
{
    return RT_QUERY(rt_is_handle(RT_GRAPH, graph) && is_valid(object, count)
                        ? (hold(graph, object, count, flags & MOVE), RT_Success)
                        : RT_InvalidValue);
}

RT_API(cudaGraphReleaseUserObject, rt_graph *graph, rt_user_object *object, unsigned count)
{
    return RT_QUERY(let_go(graph, object, count));
}
