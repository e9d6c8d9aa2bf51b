// The SSA view of one entry point. It is derived from the IR, which it leaves untouched.
//
// Every call is inlined, so each call site gets its own verdicts. Registers and private variables
// are promoted to one SSA value for each scalar. Constant branches are pruned and dead values
// dropped, as a compiler would. Equal nodes are never merged, so each still points at the
// instruction that computed it; their value numbers say which are equal.
//
// Beyond the IR's operations there are these nodes:
//
//   CONST   a constant, whose value is `bits`
//   UNDEF   an undefined value
//   SPEC    the specialisation constant whose id is `bits`
//   OBJECT  the handle of `object`; `bits` tells apart the copies that inlining makes of a local
//   PART    result number `bits` of a node with several results, which it directly follows
//   PHI     has one source for each predecessor
//   LEAVE   a value from inside a loop as seen outside it, like a phi of loop-closed SSA form;
//           `bits` is the loop depth outside
//   PICK    (offset, candidates...) reads a private array at a run-time offset
//   PLACE   (offset, old, new) is the value of one element after a write at a run-time offset
//   EFFECT  in machine code, also marks where a spill or reload was, with its `op` and `object`
//   GET, SET  read and write a variable that is not promoted yet; none remain in a finished view
#ifndef LW_ANALYSIS_SSA_SSA_H
#define LW_ANALYSIS_SSA_SSA_H

#include "base/argument.h"
#include "ir/ir.h"

enum lw_node_flags {
    LW_NODE_ARGUMENT = 1 << 0,      // a copy that hands a value to a parameter
    LW_NODE_SMASHED = 1 << 1,       // a PICK or PLACE in a large array whose elements share a value
    LW_NODE_SHORT_CIRCUIT = 1 << 2, // an AND or OR that was a short-circuit branch
};

typedef struct lw_node {
    uint16_t opcode;
    uint8_t width; // the bits in its result; 0 if it has no result, or several
    uint8_t flags; // lw_node_flags
    uint32_t block;
    uint32_t next; // the next node in its block, while the view is being built
    uint32_t first_source, source_count; // a range of lw_ssa.sources
    uint32_t insn, op; // the IR's instruction and operation that it came from, or LW_NONE
    uint32_t context;  // the inlined call that it belongs to
    uint32_t object;   // the object that a handle names or an access touches, or LW_NONE
    uint32_t number;   // its value number, which is the first node known to have the same value
    uint64_t bits;     // an immediate, whose meaning depends on the opcode
    const char *name;  // the source variable that receives the value, or NULL
} lw_node;

typedef struct lw_case {
    uint64_t value;
    uint32_t target;
} lw_case;

typedef struct lw_ssa_block {
    // The range of its nodes. While the view is being built, the first and last of a linked list.
    uint32_t first, end;
    uint32_t terminator; // the node that ends it, whose source is the condition or selector
    lw_ids predecessors;
    // No block is listed twice. A BRANCH lists "then" before "else", and a SWITCH its default
    // first.
    lw_ids successors;
    LW_VEC(lw_case) cases; // a switch's cases, sorted by value
    uint32_t flags;        // lw_block_flags
    uint32_t merge;        // the merge block that structured control flow declares, or LW_NONE
    uint32_t resume;       // the block that a return from this block's function goes to, or LW_NONE
    uint32_t loop;         // the innermost loop that contains it
} lw_ssa_block;

/// Loop 0 is the whole entry point. A loop's blocks are numbered consecutively from its header.
typedef struct lw_loop {
    uint32_t header, end; // the range of its blocks
    uint32_t parent;      // the enclosing loop
    uint32_t depth;       // 0 for loop 0
    bool irreducible;
} lw_loop;

/// One inlined call.
typedef struct lw_context {
    uint32_t function;
    uint32_t parent, call; // the calling context and instruction, or LW_NONE
} lw_context;

typedef struct lw_ssa {
    lw_arena *arena;
    const lw_module *module;
    const lw_entry *entry;
    LW_VEC(lw_node) nodes; // in block order; only a phi's source can come after its user
    lw_ids sources;
    LW_VEC(lw_ssa_block) blocks; // in topological order, ignoring back edges
    LW_VEC(lw_loop) loops;
    LW_VEC(lw_context) contexts;
    lw_tree tree; // the dominator tree
    lw_ids keys; // the byte offsets of the candidates of every PICK, whose `bits` indexes its first
    const uint32_t *roots; // by node: the result of lw_node_root; NULL until the view is finished
} lw_ssa;

static inline bool lw_is_machine_code(const lw_ssa *ssa)
{
    return ssa->module->flags & LW_MACHINE_CODE;
}

static inline bool lw_is_amd_code(const lw_ssa *ssa)
{
    return ssa->module->processor;
}

static inline lw_node *lw_node_at(const lw_ssa *ssa, uint32_t node)
{
    return &ssa->nodes.items[node];
}

static inline lw_ssa_block *lw_block_at(const lw_ssa *ssa, uint32_t block)
{
    return &ssa->blocks.items[block];
}

static inline uint32_t *lw_sources(const lw_ssa *ssa, uint32_t node)
{
    return ssa->sources.items + ssa->nodes.items[node].first_source;
}

static inline const lw_loop *lw_loop_of(const lw_ssa *ssa, uint32_t block)
{
    return &ssa->loops.items[ssa->blocks.items[block].loop];
}

static inline bool lw_loop_contains(const lw_loop *loop, uint32_t block)
{
    return block >= loop->header && block < loop->end;
}

/// The IR operation behind a node, or an empty one.
const lw_op *lw_node_op(const lw_ssa *ssa, uint32_t node);
/// The node that first computed this one's value, found by looking through copies.
uint32_t lw_node_root(const lw_ssa *ssa, uint32_t node);
/// Whether the node is a CONST. If so, it gives the value.
bool lw_node_constant(const lw_ssa *ssa, uint32_t node, uint64_t *bits);
/// The memory that a LOAD, STORE or ATOMIC touches.
lw_space lw_node_space(const lw_ssa *ssa, uint32_t node);
/// The LOAD that produced `node`, or LW_NONE. `*byte` is the node's offset in the loaded data.
uint32_t lw_node_load(const lw_ssa *ssa, uint32_t node, uint32_t *byte);
/// The system value or shader input that the node reads, such as the thread id, and which component
/// of it. Returns LW_ORIGIN_NONE for any other node.
lw_origin lw_node_origin(const lw_ssa *ssa, uint32_t node, uint32_t *component);
/// Whether the node marks a spill or a reload, whose operation is a STORE or a LOAD.
bool lw_node_is_spill(const lw_ssa *ssa, uint32_t node);
/// Whether the same sources always give the same result.
bool lw_node_is_pure(const lw_ssa *ssa, uint32_t node);
/// The condition or selector that ends a block, or LW_NONE.
uint32_t lw_block_condition(const lw_ssa *ssa, uint32_t block);
/// The successor that a lane goes to when the block's condition or selector has this value.
uint32_t lw_block_target(const lw_ssa *ssa, uint32_t block, uint64_t bits);
/// Whether the node is a SELECT, or a phi that joins the sides of a two-way branch. If so, `parts`
/// gets the condition, the value if it is true, and the value if it is false.
bool lw_node_choice(const lw_ssa *ssa, uint32_t node, uint32_t parts[3]);
/// The node's place in the source. Code with no line, or in a system header, counts for the line
/// that called it.
lw_location lw_node_location(const lw_ssa *ssa, uint32_t node);

#endif
