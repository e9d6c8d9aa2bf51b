// The IR's opcodes and methods, and the groups that they fall into. The order of these enums has no
// meaning: ask a predicate or a column of ops.def.
#ifndef LW_IR_OPCODES_H
#define LW_IR_OPCODES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum lw_opcode {
#define LW_ALU(name, ...) LW_OP_##name,
#define LW_FPU(name, ...) LW_OP_##name,
#define LW_OP(name, ...) LW_OP_##name,
#include "ir/ops.def"
    LW_OPCODE_COUNT
} lw_opcode;

typedef enum lw_method {
#define LW_METHOD(name, text) LW_METHOD_##name,
#include "ir/methods.def"
    LW_METHOD_COUNT
} lw_method;

/// How the result of an operation differs between lanes.
typedef enum lw_variation {
    LW_VARIES_WITH_SOURCES, // it is uniform if its sources are
    LW_VARIES_POSSIBLY,     // nothing is known of it
    LW_VARIES_BY_LANE,      // it is divergent whatever its sources are
    LW_VARIES_BY_QUAD,      // the lanes of a quad get one result
    LW_VARIES_BY_WAVE,      // the lanes of a wave get one result
    LW_VARIES_BY_GROUP,     // the threads of a group get one result
    LW_VARIES_AS_SHUFFLE,   // it is uniform if the value or the chosen lane is
} lw_variation;

/// A row of ops.def.
typedef struct lw_opcode_info {
    const char *text;
    int sources;   // number of sources; -1 for any number
    uint32_t cost; // in simple ALU instructions
    lw_variation variation;
    bool effect; // it has a side effect, so it stays even if its results are unused
    bool alu;    // lw_evaluate computes it
    bool real;   // lw_evaluate computes it in floating point
} lw_opcode_info;

extern const lw_opcode_info lw_opcodes[LW_OPCODE_COUNT];
extern const char *const lw_method_names[LW_METHOD_COUNT];

static inline bool lw_compares_integers(uint32_t opcode)
{
    return opcode == LW_OP_IEQ || opcode == LW_OP_INE || opcode == LW_OP_ULT ||
           opcode == LW_OP_ULE || opcode == LW_OP_SLT || opcode == LW_OP_SLE;
}

/// Whether its first two sources are a handle and a byte offset.
static inline bool lw_is_memory_access(uint32_t opcode)
{
    return opcode == LW_OP_LOAD || opcode == LW_OP_STORE || opcode == LW_OP_ATOMIC;
}

static inline bool lw_is_image_access(uint32_t opcode)
{
    return opcode == LW_OP_IMAGE_READ || opcode == LW_OP_IMAGE_WRITE;
}

/// Whether its first source is a handle: a memory or image access, a query or a trace.
static inline bool lw_takes_handle(uint32_t opcode)
{
    return lw_is_memory_access(opcode) || lw_is_image_access(opcode) || opcode == LW_OP_QUERY ||
           opcode == LW_OP_TRACE;
}

static inline bool lw_is_vote(uint32_t opcode)
{
    return opcode == LW_OP_VOTE_ALL || opcode == LW_OP_VOTE_ANY || opcode == LW_OP_VOTE_EQUAL;
}

/// Whether its result depends on values in other lanes, or on which lanes are active.
static inline bool lw_is_cross_lane(uint32_t opcode)
{
    switch (opcode) {
    case LW_OP_DERIVATIVE:
    case LW_OP_ELECT:
    case LW_OP_SCAN:
    case LW_OP_WAVE_PICK:
    case LW_OP_VOTE_ALL:
    case LW_OP_VOTE_ANY:
    case LW_OP_VOTE_EQUAL:
    case LW_OP_WAVE_TOTAL:
    case LW_OP_SHUFFLE:
    case LW_OP_SHIFT_LANES:
    case LW_OP_QUAD_PICK:
    case LW_OP_MATRIX:
    case LW_OP_DIVERGED:
    case LW_OP_GROUP_COUNT:
        return true;
    default:
        return false;
    }
}

/// Whether it is an integer `<` or `<=`, signed or not.
static inline bool lw_is_integer_ordering(uint32_t opcode)
{
    return opcode == LW_OP_ULT || opcode == LW_OP_ULE || opcode == LW_OP_SLT || opcode == LW_OP_SLE;
}

static inline bool lw_is_integer_min_max(uint32_t opcode)
{
    return opcode == LW_OP_UMIN || opcode == LW_OP_UMAX || opcode == LW_OP_SMIN ||
           opcode == LW_OP_SMAX;
}

static inline bool lw_is_integer_to_float(uint32_t opcode)
{
    return opcode == LW_OP_UTOF || opcode == LW_OP_STOF || opcode == LW_OP_UTOF_UP ||
           opcode == LW_OP_STOF_UP;
}

/// Whether it is an exponential, logarithmic or trigonometric function, or RSQRT.
static inline bool lw_is_transcendental(uint32_t opcode)
{
    switch (opcode) {
    case LW_OP_RSQRT:
    case LW_OP_EXP2:
    case LW_OP_LOG2:
    case LW_OP_EXP:
    case LW_OP_LOG:
    case LW_OP_POW:
    case LW_OP_SIN:
    case LW_OP_COS:
    case LW_OP_SIN_TURNS:
    case LW_OP_COS_TURNS:
    case LW_OP_TAN:
    case LW_OP_ASIN:
    case LW_OP_ACOS:
    case LW_OP_ATAN:
    case LW_OP_ATAN2:
    case LW_OP_SINH:
    case LW_OP_COSH:
    case LW_OP_TANH:
    case LW_OP_ASINH:
    case LW_OP_ACOSH:
    case LW_OP_ATANH:
        return true;
    default:
        return false;
    }
}

/// Whether it ends a block and passes control to a block of the same function.
static inline bool lw_is_branch(uint32_t opcode)
{
    return opcode == LW_OP_JUMP || opcode == LW_OP_BRANCH || opcode == LW_OP_SWITCH;
}

/// Whether it ends a block that has no successors.
static inline bool lw_leaves_function(uint32_t opcode)
{
    return opcode == LW_OP_RETURN || opcode == LW_OP_EXIT || opcode == LW_OP_UNREACHABLE;
}

static inline bool lw_is_terminator(uint32_t opcode)
{
    return lw_is_branch(opcode) || lw_leaves_function(opcode);
}

/// Whether it is found only in the SSA view, and never in a module.
static inline bool lw_is_ssa_only(uint32_t opcode)
{
    switch (opcode) {
    case LW_OP_CONST:
    case LW_OP_UNDEF:
    case LW_OP_OBJECT:
    case LW_OP_SPEC:
    case LW_OP_PART:
    case LW_OP_PHI:
    case LW_OP_LEAVE:
    case LW_OP_PICK:
    case LW_OP_PLACE:
    case LW_OP_GET:
    case LW_OP_SET:
        return true;
    default:
        return false;
    }
}

/// Whether it is a reduction or a prefix scan by the combiner.
static inline bool lw_method_is_scan(uint32_t method)
{
    return method == LW_METHOD_REDUCE || method == LW_METHOD_INCLUSIVE ||
           method == LW_METHOD_EXCLUSIVE;
}

/// Whether each lane takes the value of one other lane.
static inline bool lw_method_is_shuffle(uint32_t method)
{
    return method == LW_METHOD_RELATIVE || method == LW_METHOD_QUAD_SWAP ||
           method == LW_METHOD_QUAD_LANE;
}

/// Whether it reads a lane mask that is given in four words.
static inline bool lw_method_reads_mask(uint32_t method)
{
    switch (method) {
    case LW_METHOD_MASK_BIT:
    case LW_METHOD_MASK_OWN:
    case LW_METHOD_MASK_COUNT:
    case LW_METHOD_MASK_INCLUSIVE:
    case LW_METHOD_MASK_EXCLUSIVE:
    case LW_METHOD_MASK_LOWEST:
    case LW_METHOD_MASK_HIGHEST:
        return true;
    default:
        return false;
    }
}

static inline bool lw_method_is_integer_product(uint32_t method)
{
    return method == LW_METHOD_PRODUCT_I8 || method == LW_METHOD_PRODUCT_I4;
}

/// Whether it is a product of matrices.
static inline bool lw_method_is_product(uint32_t method)
{
    switch (method) {
    case LW_METHOD_PRODUCT_F16:
    case LW_METHOD_PRODUCT_BF16:
    case LW_METHOD_PRODUCT_TF32:
    case LW_METHOD_PRODUCT_F64:
    case LW_METHOD_PRODUCT_F8:
    case LW_METHOD_PRODUCT_I8:
    case LW_METHOD_PRODUCT_I4:
    case LW_METHOD_PRODUCT_TYPED:
        return true;
    default:
        return false;
    }
}

/// Whether it starts or waits for work that goes on beside the warps, from sm_90.
static inline bool lw_method_is_async_work(uint32_t method)
{
    switch (method) {
    case LW_METHOD_PHASE_TEST:
    case LW_METHOD_CLUSTER_WAIT:
    case LW_METHOD_COPY_IN:
    case LW_METHOD_COPY_OUT:
    case LW_METHOD_TENSOR_IN:
    case LW_METHOD_TENSOR_OUT:
    case LW_METHOD_GROUP_PRODUCT:
    case LW_METHOD_TMEM_PRODUCT:
        return true;
    default:
        return false;
    }
}

/// Whether it moves a matrix's elements between lanes.
static inline bool lw_method_moves_fragments(uint32_t method)
{
    return method == LW_METHOD_TO_FRAGMENTS || method == LW_METHOD_TO_ROWS ||
           method == LW_METHOD_TRANSPOSE || method == LW_METHOD_BYTES_TO_FRAGMENTS ||
           method == LW_METHOD_BYTES_TO_ROWS;
}

/// Whether it reads one of CUDA's textures.
static inline bool lw_method_is_texture_fetch(uint32_t method)
{
    return method == LW_METHOD_FETCH_TEXEL || method == LW_METHOD_FETCH_SAMPLE ||
           method == LW_METHOD_FETCH_GATHER;
}

/// Whether it reads or writes a shader's image.
static inline bool lw_method_is_image_access(uint32_t method)
{
    return method == LW_METHOD_TEXEL || method == LW_METHOD_SAMPLE || method == LW_METHOD_GATHER;
}

/// Whether it asks about the size or layout of a shader's resource.
static inline bool lw_method_is_query(uint32_t method)
{
    return method == LW_METHOD_TEXEL_OFFSET || method == LW_METHOD_SIZE ||
           method == LW_METHOD_LEVELS || method == LW_METHOD_LENGTH;
}

#endif
