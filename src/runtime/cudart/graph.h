// CUDA graphs. A node's work comes from the same code that would do it at once: while recording is
// on, a launch, a copy or a fill checks its arguments as usual, and then hands them to rt_record.
#ifndef LW_RUNTIME_CUDART_GRAPH_H
#define LW_RUNTIME_CUDART_GRAPH_H

#include "runtime/cudart/runtime.h"

/// cudaGraphNodeType, with its values
typedef enum rt_node_type {
    RT_KERNEL_NODE,
    RT_COPY_NODE,
    RT_FILL_NODE,
    RT_HOST_NODE,
    RT_CHILD_NODE,
    RT_EMPTY_NODE,
    RT_EVENT_WAIT_NODE,
    RT_EVENT_RECORD_NODE,
    RT_ALLOCATE_NODE = 10,
    RT_FREE_NODE,
} rt_node_type;

/// What a node does. It never changes, so the copies of a graph share it.
typedef struct rt_work {
    rt_node_type type;
    rt_error (*run)(const void *data); // NULL if there is nothing to do
    _Alignas(max_align_t) char data[];
} rt_work;

typedef struct rt_node rt_node;

typedef struct rt_nodes {
    rt_node **items;
    size_t count;
} rt_nodes;

typedef struct rt_graph {
    rt_nodes nodes;              // in the order in which they were added
    struct rt_holding *holdings; // its references to user objects
} rt_graph;

struct rt_node {
    rt_graph *graph;
    size_t position; // in the graph's nodes
    const rt_work *work;
    rt_nodes dependencies;
    const rt_node *original; // the node that this one is a copy of, or NULL
    bool disabled;
};

/// Where a stream, or an event that was recorded in one, stands in a capture.
typedef struct rt_capture_point {
    struct rt_capture *capture; // NULL if there has been none
    rt_nodes last;              // the nodes that the next one will depend on
} rt_capture_point;

/// The first parameters of each call that adds a node.
#define RT_NEW_NODE                                                                                \
    rt_node **node, rt_graph *graph, rt_node *const *dependencies, size_t dependency_count

/// These evaluate `work` with recording on, and give what it records to a new node, to a node of a
/// graph, or to that node's copy in an executable graph.
#define RT_ADD_NODE(work)                                                                          \
    RT_CALL((rt_begin_recording(),                                                                 \
             rt_add_recorded(node, graph, dependencies, dependency_count, (rt_error)(work))))
#define RT_SET_NODE(node, work)                                                                    \
    RT_CALL((rt_begin_recording(), rt_set_recorded(node, (rt_error)(work))))
#define RT_SET_EXECUTABLE_NODE(graph, node, work)                                                  \
    RT_SET_NODE(rt_copy_of(RT_EXECUTABLE, graph, node), work)

// graphs.c
void rt_begin_recording(void);
bool rt_is_recording(void);
/// Returns what was recorded, or NULL.
const rt_work *rt_end_recording(void);
/// If recording is on, returns `size` bytes for the caller to fill, which `run` gets whenever the
/// graph is launched. Otherwise it returns NULL, and the caller does the work now.
void *rt_record(rt_node_type type, rt_error (*run)(const void *data), size_t size);
rt_error rt_add_recorded(RT_NEW_NODE, rt_error error);
rt_error rt_set_recorded(rt_node *node, rt_error error);
/// The data of a node's work, or NULL if it is not a node of that type.
const void *rt_node_data(const rt_node *node, rt_node_type type);

bool rt_has_node(const rt_nodes *nodes, const rt_node *node);
/// Adds a node unless it is there already.
void rt_include_node(rt_nodes *nodes, rt_node *node);
rt_node *rt_new_node(rt_graph *graph, const rt_work *work, rt_nodes dependencies);
/// `kind` is RT_GRAPH or RT_EXECUTABLE.
rt_graph *rt_copy_graph(rt_handle_kind kind, const rt_graph *graph);
/// The copy of a node in a graph of that kind, or NULL.
rt_node *rt_copy_of(rt_handle_kind kind, const rt_graph *graph, const rt_node *original);

// stream_capture.c
bool rt_is_capturing(const rt_capture_point *point);
/// Makes `to` depend on `from` too, which is in a capture, and brings it into that capture.
rt_error rt_join_capture(rt_capture_point *to, const rt_capture_point *from);
/// For a call that a capture forbids: spoils the captures that this thread has begun, and returns
/// the error, or RT_Success if there are none.
rt_error rt_forbid_in_capture(void);

// user_objects.c
typedef struct rt_user_object rt_user_object;

/// Gives `to` references of its own to the user objects that `from` holds.
void rt_share_holdings(rt_graph *to, const rt_graph *from);
/// Releases the graph's user objects too.
rt_error rt_destroy_graph(rt_handle_kind kind, rt_graph *graph);

// streams.c
rt_capture_point *rt_capture_point_of(rt_stream *stream);

#endif
