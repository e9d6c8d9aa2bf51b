// The SSA view of one entry point, derived from the IR and leaving it untouched.
//
// Every call is inlined, so each call site gets its own verdicts. Registers and private variables
// are promoted per scalar. Constant branches are pruned and dead values dropped, as a compiler
// would. Nodes are never merged, so each still points at the instruction that computed it;
// `number` says which of them are equal.
//
// Beyond the IR's operations there are these nodes:
//
//   CONST, UNDEF, SPEC, OBJECT  leaves; `bits` is the value, or the id of what they name
//   PART    result `bits` of a node with several results, which it directly follows
//   PHI     one source per predecessor
//   LEAVE   a value from inside a loop, as seen outside it; `bits` is the depth outside
//   PICK    offset, candidates...: a read of a private array at a run-time offset
//   PLACE   offset, old, new: what a write at a run-time offset leaves in one element
//   EFFECT  in machine code, also marks where a spill was, with its `op` and `object`
//   GET, SET  a variable that is not promoted yet; none remain in a finished view
#ifndef LW_ANALYSIS_SSA_SSA_H
#define LW_ANALYSIS_SSA_SSA_H

#include "base/argument.h"
#include "ir/ir.h"

enum lw_node_flags {
    LW_NODE_ARGUMENT = 1 << 0, // a copy that hands a value to a parameter
    LW_NODE_SMASHED = 1 << 1,  // a PICK or PLACE whose array is too large to follow per element
    LW_NODE_SHORT_CIRCUIT = 1 << 2, // an AND or OR that was a short-circuit branch
};

typedef struct lw_node {
    uint16_t opcode;
    uint8_t width; // 0 with no result, or with several
    uint8_t flags;
    uint32_t block;
    uint32_t next; // in its block, while the view is being built
    uint32_t first_source, source_count;
    uint32_t insn, op; // where in the IR it came from, or LW_NONE
    uint32_t context;
    uint32_t object; // the object that a handle names or an access touches, or LW_NONE
    uint32_t number; // the first node known to have the same value
    uint64_t bits;
    const char *name; // of the variable that receives it
} lw_node;

typedef struct lw_case {
    uint64_t value;
    uint32_t target;
} lw_case;

typedef struct lw_ssa_block {
    uint32_t first, end; // its nodes; while building, the first and last of a list
    uint32_t terminator; // a node, whose source is the condition or selector
    lw_ids predecessors;
    lw_ids successors;     // distinct. BRANCH: then, else. SWITCH: the default is first.
    LW_VEC(lw_case) cases; // in the order of their values
    uint32_t flags;        // lw_block_flags
    uint32_t merge;
    uint32_t resume; // where a return from this block's function goes
    uint32_t loop;   // the innermost
} lw_ssa_block;

/// Loop 0 is the whole entry point. A loop's blocks are numbered consecutively from its header.
typedef struct lw_loop {
    uint32_t header, end;
    uint32_t parent, depth;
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
    LW_VEC(lw_ssa_block) blocks; // in topological order, but for edges that close loops
    LW_VEC(lw_loop) loops;
    LW_VEC(lw_context) contexts;
    lw_tree tree;
    lw_ids keys;           // the offsets at which the candidates of a PICK lie, from its `bits`
    const uint32_t *roots; // by node, once the view is finished: see lw_node_root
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
/// The node's value with copies skipped.
uint32_t lw_node_root(const lw_ssa *ssa, uint32_t node);
bool lw_node_constant(const lw_ssa *ssa, uint32_t node, uint64_t *bits);
/// The memory that a LOAD, STORE or ATOMIC touches.
lw_space lw_node_space(const lw_ssa *ssa, uint32_t node);
/// The LOAD whose result `node` is, or LW_NONE, and how many bytes into the load that result lies.
uint32_t lw_node_load(const lw_ssa *ssa, uint32_t node, uint32_t *byte);
/// What a loaded value is, if it comes from outside the shader, and which component of it.
lw_origin lw_node_origin(const lw_ssa *ssa, uint32_t node, uint32_t *component);
/// Whether the node marks a spill or a reload, whose operation is a STORE or a LOAD.
bool lw_node_is_spill(const lw_ssa *ssa, uint32_t node);
/// Whether the same sources always give the same result.
bool lw_node_is_pure(const lw_ssa *ssa, uint32_t node);
/// The condition or selector that ends a block, or LW_NONE.
uint32_t lw_block_condition(const lw_ssa *ssa, uint32_t block);
/// Where a lane goes from `block` when its condition or selector has this value.
uint32_t lw_block_target(const lw_ssa *ssa, uint32_t block, uint64_t bits);
/// Sees a SELECT, or a phi that closes a two-way branch, as condition, value if true, value if
/// false.
bool lw_node_choice(const lw_ssa *ssa, uint32_t node, uint32_t parts[3]);
/// Where the source has this node. Code with no line, or in a system header, counts for the line
/// that called it.
lw_location lw_node_location(const lw_ssa *ssa, uint32_t node);

#endif
