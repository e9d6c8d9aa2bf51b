// What an access, a fence or a barrier promises about the order of memory between threads. For
// machine code, this is what the one instruction shows: an acquiring load, for example, is a
// relaxed load and then a fence. See docs/ir.md.
#ifndef LW_IR_MEMORY_ORDER_H
#define LW_IR_MEMORY_ORDER_H

#include <stdint.h>

/// A set of threads. This is an ordered scale, from the narrowest to the widest.
typedef enum __attribute__((packed)) lw_sync_scope {
    LW_SYNC_NONE,
    LW_SYNC_INVOCATION,
    LW_SYNC_WAVE,
    LW_SYNC_SHADER_CALL, // a ray tracing shader and the shaders that it calls
    LW_SYNC_WORKGROUP,
    LW_SYNC_QUEUE_FAMILY, // all the work on one family of Vulkan queues
    LW_SYNC_DEVICE,
    LW_SYNC_SYSTEM, // the host and other devices too
    LW_SYNC_SCOPE_COUNT
} lw_sync_scope;

/// The memory orders of C++. The order of this enum has no meaning.
typedef enum __attribute__((packed)) lw_ordering {
    LW_ORDERING_NONE, // an access that is not atomic, or a barrier that orders no memory
    LW_ORDERING_RELAXED,
    LW_ORDERING_ACQUIRE,
    LW_ORDERING_RELEASE,
    LW_ORDERING_ACQ_REL,
    LW_ORDERING_SEQ_CST,
    LW_ORDERING_COUNT
} lw_ordering;

/// The kinds of memory that an acquire or a release applies to.
enum lw_ordered_memory {
    LW_ORDERS_GLOBAL = 1 << 0,
    LW_ORDERS_SHARED = 1 << 1,
    LW_ORDERS_IMAGES = 1 << 2,
    LW_ORDERS_OUTPUTS = 1 << 3, // outputs that a group writes together, such as a patch
};

/// All zeros stand for a plain access. A fence is an EFFECT with an ordering and no execution
/// scope.
typedef struct lw_memory_order {
    lw_sync_scope execution_scope; // the threads that meet at a barrier
    lw_sync_scope memory_scope;    // the threads for which the operation is coherent or ordered
    lw_ordering ordering;
    uint8_t ordered_memory; // lw_ordered_memory
} lw_memory_order;

#endif
