// Executable graphs, which are copies of graphs. A launch runs the nodes one at a time, each after
// those that it depends on.

#include "runtime/cudart/calls.h"

#include <stdlib.h>

static bool is_ready(const rt_node *node, const bool *done)
{
    for (size_t i = 0; i < node->dependencies.count; i++)
        if (!done[node->dependencies.items[i]->position])
            return false;
    return !done[node->position];
}

// Visits the nodes in an order that their dependencies allow. A cycle is an invalid value.
static rt_error walk(const rt_graph *graph, bool runs)
{
    size_t count = graph->nodes.count, left = count;
    bool *done = rt_new(count);
    rt_error error = RT_Success;
    for (size_t before = left + 1; left && left < before && !error;) {
        before = left;
        for (size_t i = 0; i < count && !error; i++) {
            const rt_node *node = graph->nodes.items[i];
            if (!is_ready(node, done))
                continue;
            if (runs && node->work->run && !node->disabled && !rt.pending)
                error = node->work->run(node->work->data);
            done[i] = true;
            left--;
        }
    }
    free(done);
    return !error && left ? RT_InvalidValue : error;
}

static rt_error run_child(const void *data)
{
    return walk(*(rt_graph *const *)data, true);
}

static rt_error run_or_record(rt_handle_kind kind, const rt_graph *graph)
{
    if (!rt_is_handle(kind, graph))
        return RT_InvalidValue;
    rt_graph **child = rt_record(RT_CHILD_NODE, run_child, sizeof(rt_graph *));
    return child ? RT_STORE(child, rt_copy_graph(RT_GRAPH, graph)) : walk(graph, true);
}

RT_API(cudaGraphAddChildGraphNode, RT_NEW_NODE, rt_graph *child)
{
    return RT_ADD_NODE(run_or_record(RT_GRAPH, child));
}

RT_API(cudaGraphLaunch, rt_graph *executable, rt_stream *stream)
{
    return RT_QUEUE(stream, run_or_record(RT_EXECUTABLE, executable));
}

RT_API(cudaGraphUpload, rt_graph *executable, rt_stream *stream)
{
    return RT_QUEUE(stream, rt_is_handle(RT_EXECUTABLE, executable) ? RT_Success : RT_InvalidValue);
}

// No flag changes what a launch from the host does.
RT_API(cudaGraphInstantiate, rt_graph **out, rt_graph *graph, unsigned long long flags)
{
    (void)flags;
    return RT_CALL(rt_is_handle(RT_GRAPH, graph) && !walk(graph, false)
                       ? RT_STORE(out, rt_copy_graph(RT_EXECUTABLE, graph))
                       : RT_InvalidValue);
}

RT_API(cudaGraphInstantiateWithFlags, rt_graph **out, rt_graph *graph, unsigned long long flags)
{
    return cudaGraphInstantiate(out, graph, flags);
}

RT_API(cudaGraphInstantiateWithParams, rt_graph **out, rt_graph *graph, rt_instantiation *how)
{
    rt_error error = cudaGraphInstantiate(how ? out : NULL, graph, 0);
    if (how)
        *how = (rt_instantiation){how->flags, how->upload, NULL, error != RT_Success};
    return error;
}

RT_API(cudaGraphExecDestroy, rt_graph *executable)
{
    return RT_CALL(rt_destroy_graph(RT_EXECUTABLE, executable));
}

// Nodes are paired by the order in which they were added.
static rt_update_result compare(const rt_nodes *old, const rt_nodes *new)
{
    if (old->count != new->count)
        return (rt_update_result){.result = RT_TOPOLOGY_CHANGED};
    for (size_t i = 0; i < old->count; i++) {
        const rt_nodes *before = &old->items[i]->dependencies,
                       *after = &new->items[i]->dependencies;
        bool same = before->count == after->count;
        for (size_t k = 0; same && k < before->count; k++)
            same = before->items[k]->position == after->items[k]->position;
        if (!same || old->items[i]->work->type != new->items[i]->work->type)
            return (rt_update_result){same ? RT_NODE_TYPE_CHANGED : RT_TOPOLOGY_CHANGED,
                                      new->items[i], NULL};
    }
    return (rt_update_result){.result = RT_UPDATED};
}

static rt_error update(rt_graph *executable, const rt_graph *graph, rt_update_result *result)
{
    if (!rt_is_handle(RT_EXECUTABLE, executable) || !rt_is_handle(RT_GRAPH, graph) || !result)
        return RT_InvalidValue;
    *result = compare(&executable->nodes, &graph->nodes);
    if (result->result != RT_UPDATED)
        return RT_GraphExecUpdateFailure;
    for (size_t i = 0; i < graph->nodes.count; i++)
        executable->nodes.items[i]->work = graph->nodes.items[i]->work;
    rt_share_holdings(executable, graph);
    return RT_Success;
}

RT_API(cudaGraphExecUpdate, rt_graph *executable, rt_graph *graph, rt_update_result *result)
{
    return RT_CALL(update(executable, graph, result));
}

RT_API(cudaGraphNodeSetEnabled, rt_graph *executable, rt_node *node, unsigned enabled)
{
    rt_node *copy = NULL;
    return RT_CALL((copy = rt_copy_of(RT_EXECUTABLE, executable, node))
                       ? (copy->disabled = !enabled, RT_Success)
                       : RT_InvalidValue);
}

RT_API(cudaGraphNodeGetEnabled, rt_graph *executable, rt_node *node, unsigned *enabled)
{
    rt_node *copy = NULL;
    return RT_CALL((copy = rt_copy_of(RT_EXECUTABLE, executable, node))
                       ? RT_STORE(enabled, !copy->disabled)
                       : RT_InvalidValue);
}
