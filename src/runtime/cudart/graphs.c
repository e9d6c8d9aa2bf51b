// Building a graph node by node, and asking what is in it.

#include "runtime/cudart/calls.h"

#include <stdlib.h>

static bool recording;
static const rt_work *recorded;

void rt_begin_recording(void)
{
    recording = true;
    recorded = NULL;
}

bool rt_is_recording(void)
{
    return recording;
}

const rt_work *rt_end_recording(void)
{
    const rt_work *work = recording ? recorded : NULL;
    recording = false;
    return work;
}

void *rt_record(rt_node_type type, rt_error (*run)(const void *data), size_t size)
{
    if (!recording)
        return NULL;
    rt_work *work = rt_handle_new(RT_WORK, sizeof *work + size);
    work->type = type;
    work->run = run;
    recorded = work;
    return work->data;
}

bool rt_has_node(const rt_nodes *nodes, const rt_node *node)
{
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i] == node)
            return true;
    return false;
}

// A list has room for the power of two at or above its count.
static void append(rt_nodes *nodes, rt_node *node)
{
    size_t count = nodes->count;
    if (!(count & (count - 1))) {
        rt_node **larger = rt_new((count ? 2 * count : 1) * sizeof(rt_node *));
        for (size_t i = 0; i < count; i++)
            larger[i] = nodes->items[i];
        free(nodes->items);
        nodes->items = larger;
    }
    nodes->items[nodes->count++] = node;
}

void rt_include_node(rt_nodes *nodes, rt_node *node)
{
    if (!rt_has_node(nodes, node))
        append(nodes, node);
}

rt_node *rt_new_node(rt_graph *graph, const rt_work *work, rt_nodes dependencies)
{
    rt_node *node = rt_handle_new(RT_NODE, sizeof *node);
    *node = (rt_node){.graph = graph, .position = graph->nodes.count, .work = work};
    for (size_t i = 0; i < dependencies.count; i++)
        rt_include_node(&node->dependencies, dependencies.items[i]);
    append(&graph->nodes, node);
    return node;
}

static bool are_nodes_of(const rt_graph *graph, rt_node *const *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!nodes || !rt_is_handle(RT_NODE, nodes[i]) || nodes[i]->graph != graph)
            return false;
    return rt_is_handle(RT_GRAPH, graph);
}

rt_error rt_add_recorded(RT_NEW_NODE, rt_error error)
{
    const rt_work *work = rt_end_recording();
    if (error)
        return error;
    if (!work || !are_nodes_of(graph, dependencies, dependency_count))
        return RT_InvalidValue;
    return RT_STORE(
        node, rt_new_node(graph, work, (rt_nodes){(rt_node **)dependencies, dependency_count}));
}

rt_error rt_set_recorded(rt_node *node, rt_error error)
{
    const rt_work *work = rt_end_recording();
    if (error)
        return error;
    if (!work || !rt_node_data(node, work->type))
        return RT_InvalidValue;
    node->work = work;
    return RT_Success;
}

const void *rt_node_data(const rt_node *node, rt_node_type type)
{
    return rt_is_handle(RT_NODE, node) && node->work->type == type ? node->work->data : NULL;
}

rt_graph *rt_copy_graph(rt_handle_kind kind, const rt_graph *graph)
{
    rt_graph *copy = rt_handle_new(kind, sizeof *copy);
    for (size_t i = 0; i < graph->nodes.count; i++)
        rt_new_node(copy, graph->nodes.items[i]->work, (rt_nodes){0})->original =
            graph->nodes.items[i];
    for (size_t i = 0; i < copy->nodes.count; i++) {
        const rt_nodes *dependencies = &graph->nodes.items[i]->dependencies;
        for (size_t k = 0; k < dependencies->count; k++)
            append(&copy->nodes.items[i]->dependencies,
                   copy->nodes.items[dependencies->items[k]->position]);
    }
    rt_share_holdings(copy, graph);
    return copy;
}

rt_node *rt_copy_of(rt_handle_kind kind, const rt_graph *graph, const rt_node *original)
{
    for (size_t i = 0; original && rt_is_handle(kind, graph) && i < graph->nodes.count; i++)
        if (graph->nodes.items[i]->original == original)
            return graph->nodes.items[i];
    return NULL;
}

RT_API(cudaGraphCreate, rt_graph **out, unsigned flags)
{
    return RT_CALL(flags ? RT_InvalidValue : RT_STORE(out, rt_handle_new(RT_GRAPH, sizeof **out)));
}

RT_API(cudaGraphClone, rt_graph **out, rt_graph *graph)
{
    return RT_CALL(rt_is_handle(RT_GRAPH, graph) ? RT_STORE(out, rt_copy_graph(RT_GRAPH, graph))
                                                 : RT_InvalidValue);
}

RT_API(cudaGraphNodeFindInClone, rt_node **out, rt_node *original, rt_graph *clone)
{
    rt_node *copy = NULL;
    return RT_CALL((copy = rt_copy_of(RT_GRAPH, clone, original)) ? RT_STORE(out, copy)
                                                                  : RT_InvalidValue);
}

RT_API(cudaGraphDestroy, rt_graph *graph)
{
    return RT_CALL(rt_destroy_graph(RT_GRAPH, graph));
}

RT_API(cudaGraphAddEmptyNode, RT_NEW_NODE)
{
    return RT_ADD_NODE((rt_record(RT_EMPTY_NODE, NULL, 0), RT_Success));
}

static bool leave_out(rt_nodes *nodes, const rt_node *node)
{
    size_t kept = 0, count = nodes->count;
    for (size_t i = 0; i < count; i++)
        if (nodes->items[i] != node)
            nodes->items[kept++] = nodes->items[i];
    nodes->count = kept;
    return kept < count;
}

static rt_error destroy_node(rt_node *node)
{
    if (rt_handle_free(RT_NODE, node))
        return RT_InvalidValue;
    rt_nodes *nodes = &node->graph->nodes;
    leave_out(nodes, node);
    for (size_t i = 0; i < nodes->count; i++) {
        nodes->items[i]->position = i;
        leave_out(&nodes->items[i]->dependencies, node);
    }
    return RT_Success;
}

RT_API(cudaGraphDestroyNode, rt_node *node)
{
    return RT_CALL(destroy_node(node));
}

static rt_error change_edges(rt_graph *graph, rt_node *const *from, rt_node *const *to,
                             size_t count, bool adds)
{
    if (!are_nodes_of(graph, from, count) || !are_nodes_of(graph, to, count))
        return RT_InvalidValue;
    for (size_t i = 0; i < count; i++) {
        if (rt_has_node(&to[i]->dependencies, from[i]) == adds)
            return RT_InvalidValue;
        if (adds)
            append(&to[i]->dependencies, from[i]);
        else
            leave_out(&to[i]->dependencies, from[i]);
    }
    return RT_Success;
}

// An edge's data only lets its nodes overlap, which they never do here.
RT_API(cudaGraphAddDependencies, rt_graph *graph, rt_node *const *from, rt_node *const *to,
       const void *edges, size_t count)
{
    (void)edges;
    return RT_CALL(change_edges(graph, from, to, count, true));
}

RT_API(cudaGraphRemoveDependencies, rt_graph *graph, rt_node *const *from, rt_node *const *to,
       const void *edges, size_t count)
{
    (void)edges;
    return RT_CALL(change_edges(graph, from, to, count, false));
}

// With no array, this gives the number of nodes. Otherwise `*count` is the array's length, and
// becomes the number that were stored.
static rt_error list_nodes(const rt_graph *graph, bool only_roots, rt_node **out, size_t *count)
{
    if (!count || !rt_is_handle(RT_GRAPH, graph))
        return RT_InvalidValue;
    size_t found = 0;
    for (size_t i = 0; out && i < *count; i++)
        out[i] = NULL;
    for (size_t i = 0; i < graph->nodes.count && (!out || found < *count); i++) {
        if (only_roots && graph->nodes.items[i]->dependencies.count)
            continue;
        if (out)
            out[found] = graph->nodes.items[i];
        found++;
    }
    return RT_STORE(count, found);
}

RT_API(cudaGraphGetNodes, rt_graph *graph, rt_node **nodes, size_t *count)
{
    return RT_CALL(list_nodes(graph, false, nodes, count));
}

RT_API(cudaGraphGetRootNodes, rt_graph *graph, rt_node **nodes, size_t *count)
{
    return RT_CALL(list_nodes(graph, true, nodes, count));
}

RT_API(cudaGraphNodeGetType, rt_node *node, rt_node_type *type)
{
    return RT_CALL(rt_is_handle(RT_NODE, node) ? RT_STORE(type, node->work->type)
                                               : RT_InvalidValue);
}
