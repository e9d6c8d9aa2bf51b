// The one IR that every reader produces. See docs/ir.md.
//
// An instruction stands for one real instruction. It owns the operations that say what it
// computes; those are scalar and typed by width alone. Values live in temporaries, which are
// written once, and registers, which are not. Objects refer to each other by 32-bit ids.
#ifndef LW_IR_IR_H
#define LW_IR_IR_H

#include "base/element.h"
#include "base/graph.h"
#include "base/map.h"
#include "base/problem.h"
#include "ir/machine.h"
#include "ir/memory_order.h"
#include "ir/number_types.h"
#include "ir/opcodes.h"
#include "ir/spaces.h"

typedef enum lw_operand_kind {
    LW_UNDEFINED,
    LW_CONSTANT,
    LW_TEMPORARY,
    LW_REGISTER,
    LW_OBJECT, // the handle of an object
    LW_SPECIALISED,
    LW_BLOCK,
    LW_FUNCTION,
} lw_operand_kind;

/// A zeroed operand is the undefined value.
typedef struct lw_operand {
    uint32_t kind : 3;
    uint32_t id : 29;
} lw_operand;

typedef LW_VEC(lw_operand) lw_operands;

/// Whether an operand is data, and not a block or a function.
static inline bool lw_operand_is_value(lw_operand operand)
{
    return operand.kind != LW_BLOCK && operand.kind != LW_FUNCTION;
}

static inline lw_operand lw_operand_of(lw_operand_kind kind, uint32_t id)
{
    return (lw_operand){kind & 7U, id & 0x1fffffffU};
}

enum {
    LW_HANDLE_WIDTH = 32,
    LW_CONVERGENCE_BARRIERS = 16,
};

enum lw_op_flags {
    LW_IMPLICIT_LOD = 1 << 0,  // an image read that takes derivatives of its coordinates
    LW_TEXEL_BUFFER = 1 << 1,  // an image operation on a typed buffer
    LW_WRITABLE = 1 << 2,      // an image read of memory that the shader may change
    LW_OF_STRUCTS = 1 << 3,    // an element that is a structure
    LW_OF_COMPONENTS = 1 << 4, // an element of a vector or matrix
    LW_SLOW_PATH_TEST =
        1 << 5, // a test that sends unusual numbers down a slower path to the same function
    LW_VOLATILE = 1 << 6,     // an access that may not be moved, merged or dropped
    LW_ASYNCHRONOUS = 1 << 7, // the load or the store of an asynchronous copy
    LW_FLUSHES = 1 << 8,      // denormals of 32 bits count as zeros, in sources and result
    LW_ROUNDS_DOWN = 1 << 9,
    LW_ROUNDS_UP = 1 << 10,
    LW_ROUNDS_TO_ZERO = 1 << 11,
    LW_SIGNED_A = 1 << 12,     // the integers of matrix A in a product are signed
    LW_SIGNED_B = 1 << 13,     // the integers of matrix B in a product are signed
    LW_SATURATES = 1 << 14,    // a product of integer matrices clamps its sums to 32 bits
    LW_TRANSPOSED = 1 << 15,   // a matrix is transposed as it moves between rows and fragments
    LW_BOUNDED = 1 << 16,      // an ELEMENT's index is out of bounds unless it is below the length
    LW_AT_LEVEL = 1 << 17,     // a read of a texel whose mip level follows its coordinates
    LW_SIGNED_INDEX = 1 << 18, // an ELEMENT may step backward
    LW_ADDS_OFFSETS = 1 << 19, // an IADD of a shader's offsets, which stops at LW_OUT_OF_BOUNDS
    LW_E5M2_A = 1 << 20,       // the 8-bit floats of matrix A in a product are E5M2, not E4M3
    LW_E5M2_B = 1 << 21,       // the 8-bit floats of matrix B in a product are E5M2, not E4M3
    // These three are from Vulkan's memory model.
    LW_NON_PRIVATE = 1 << 22,     // fences and barriers order this access, though it is not atomic
    LW_MAKES_AVAILABLE = 1 << 23, // it makes writes available to its memory scope
    LW_MAKES_VISIBLE = 1 << 24,   // it makes the available writes of its memory scope visible
};

/// A shader's offset of 32 bits never wraps. An ELEMENT whose index is negative or out of bounds
/// gives this value, as does one whose result would pass it, or an IADD with LW_ADDS_OFFSETS. An
/// access there is a fault. Only an ELEMENT with LW_SIGNED_INDEX may step backward.
static const uint32_t LW_OUT_OF_BOUNDS = UINT32_C(1) << 31;

/// The attributes of ELEMENT and DESCRIPTOR.
typedef struct lw_array_attributes {
    uint32_t stride; // distance between elements: bytes, or descriptors in an array of descriptors
    uint32_t length; // number of elements; 0 if it is not known
} lw_array_attributes;

/// The attributes of LOAD, STORE and ATOMIC.
typedef struct lw_access_attributes {
    // Bytes that each value takes in memory; 0 if the operand's width says. An atomic's value of 16
    // bytes is two operands of 64 bits, the low one first.
    uint32_t value_bytes;
    uint32_t address_lanes; // only this many lanes, from the first, give an address; 0 means all
    uint32_t skipped_words; // a bit for each word that a store leaves as it was
    lw_ordering failure_ordering; // ordering of a compare-exchange that does not write
} lw_access_attributes;

/// The attributes of IMAGE_READ, IMAGE_WRITE and the method TEXEL_OFFSET.
typedef struct lw_image_attributes {
    uint32_t coordinates;    // number of coordinates among the sources
    uint32_t offset_source;  // the source at which an offset in texels starts; 0 if there is none
    uint32_t channel_mask;   // a bit for each channel that a CUDA texture fetch returns
    uint32_t gather_channel; // the channel that FETCH_GATHER reads from four texels
} lw_image_attributes;

/// The attributes of operations across the lanes of a wave.
typedef struct lw_wave_attributes {
    uint32_t cluster_size; // lanes in each cluster of a reduction or rotation; 0 means the wave
    uint32_t mask_word;    // which 32 bits of the lane mask BALLOT or MATCH gives, from 0
    uint32_t float_width;  // width of the floats that VOTE_EQUAL compares; 0 if it compares bits
} lw_wave_attributes;

enum lw_matrix_modes {
    LW_TRANSPOSES_A = 1 << 0, // A's adjacent elements in shared memory are along M, and not K
    LW_TRANSPOSES_B = 1 << 1, // B's are along N
    LW_NEGATES_PRODUCT = 1 << 2,
    LW_A_IN_TENSOR_MEMORY = 1 << 3,
    LW_PAIRS_BLOCKS = 1 << 4,      // two blocks of a cluster share the product
    LW_SPARSE_A = 1 << 5,          // only half of A's elements are stored, and metadata says which
    LW_E4M3_SCALES = 1 << 6,       // the scale factors are UE4M3, and not UE8M0
    LW_WEIGHT_STATIONARY = 1 << 7, // `tcgen05.mma.ws`, which lays its sums out differently
};

/// The shape of a matrix product: A is m x k, and B is k x 8.
typedef struct lw_matrix_attributes {
    uint32_t k;
    uint8_t m;
    // The methods say which of the rest they use.
    uint8_t scales; // the scale factors of each row of A and each column of B; 0 for none
    lw_number_type a_type, b_type, sum_type;
    uint8_t modes; // lw_matrix_modes
    uint32_t n;    // the columns of B
} lw_matrix_attributes;

/// Which rows of an array a tensor copy moves.
typedef enum __attribute__((packed)) lw_copy_mode {
    LW_COPY_TILE,
    LW_COPY_IM2COL,
    LW_COPY_FOUR_ROWS, // the coordinates are a column and any four rows
    LW_COPY_MODES
} lw_copy_mode;

/// The attributes of bulk copies and remote stores.
typedef struct lw_copy_attributes {
    lw_number_type type; // what a reduction combines, unless a tensor map says
    lw_copy_mode mode;
    bool wraps;     // its IADD or ISUB is an increment or decrement, which wraps at the operand
    bool multicast; // it goes to each block of a mask
    bool paired;    // it may tell the mbarrier of the other block of a pair
} lw_copy_attributes;

/// The lanes and bits of tensor memory that one repeat of an access moves.
typedef enum __attribute__((packed)) lw_tensor_shape {
    LW_SHAPE_32X32,
    LW_SHAPE_16X64,
    LW_SHAPE_16X128,
    LW_SHAPE_16X256,
    LW_SHAPE_16X32_LOW,  // only threads 0 to 15 take part
    LW_SHAPE_16X32_HIGH, // only threads 16 to 31
    LW_SHAPE_128X256,    // this and the rest are copies from shared memory
    LW_SHAPE_128X128,
    LW_SHAPE_64X128_TWICE,
    LW_SHAPE_64X128_HALVES_TWICE, // each 32 rows go to two neighbouring quarters of the lanes
    LW_SHAPE_32X128_FOUR_TIMES,
    LW_TENSOR_SHAPES
} lw_tensor_shape;

/// The attributes of the allocations, accesses and copies of tensor memory.
typedef struct lw_tensor_memory_attributes {
    lw_tensor_shape shape;
    bool packs;  // a register holds the low halves of two columns
    bool paired; // it acts on both blocks of a pair
} lw_tensor_memory_attributes;

/// Which member of an operation's union of attributes is in use.
typedef enum lw_op_family {
    LW_FAMILY_NONE,
    LW_FAMILY_ARRAY,
    LW_FAMILY_ACCESS,
    LW_FAMILY_IMAGE,
    LW_FAMILY_WAVE,
    LW_FAMILY_MATRIX,
    LW_FAMILY_CONVERGENCE,
    LW_FAMILY_FILL,
    LW_FAMILY_COPY,
    LW_FAMILY_TENSOR_MEMORY,
    LW_FAMILY_COUNT
} lw_op_family;

typedef struct lw_op {
    uint32_t opcode;   // lw_opcode
    uint32_t method;   // lw_method
    uint32_t combiner; // the ALU opcode that the method applies
    uint32_t space;    // lw_space of a memory operation, where its handle does not tell
    uint32_t flags;    // lw_op_flags
    // Only the member that lw_op_family_of names has a meaning.
    union {
        lw_image_attributes image; // the largest comes first, so that a zeroed operation is all 0
        lw_array_attributes array;
        lw_access_attributes access;
        lw_wave_attributes wave;
        lw_matrix_attributes matrix;
        lw_copy_attributes copy;
        lw_tensor_memory_attributes tensor_memory;
        uint32_t convergence_barrier; // number of the barrier, for the methods that use one
        uint32_t partial_fill;        // whether FILL also zeroes the last bytes of what is read
    };
    uint32_t subscript; // which of the subscripts after `name` this index is, from 0
    const char *name;   // the array that an element or descriptor is taken from
    uint32_t first_operand, result_count, source_count; // results come first
    lw_memory_order order;
} lw_op;

lw_op_family lw_op_family_of(const lw_op *op);

/// Line and column count from 1, and 0 is unknown.
typedef struct lw_location {
    uint32_t file, line, column;
    uint32_t inlined_at; // position in lw_module.call_sites, from 1; 0 if not inlined
} lw_location;

/// The kind of instruction that a report calls it, however many operations it is lowered to.
typedef enum lw_role {
    LW_ROLE_NONE,
    LW_ROLE_SELECT,
    LW_ROLE_MINMAX,
    LW_ROLE_EXIT, // an EXIT, which is not counted as a branch even under a guard
    LW_ROLE_COUNT
} lw_role;

typedef enum lw_pipe {
    LW_PIPE_NONE,
    LW_PIPE_ALU,
    LW_PIPE_FMA,
    LW_PIPE_HALF,
    LW_PIPE_DOUBLE,
    LW_PIPE_SPECIAL,
    LW_PIPE_TENSOR,
    LW_PIPE_UNIFORM,
    LW_PIPE_MEMORY,
    LW_PIPE_TEXTURE,
    LW_PIPE_CONTROL,
} lw_pipe;

/// An instruction's `control`, taken apart. A scoreboard counts operations in flight.
typedef struct lw_schedule {
    bool known;
    uint32_t stall;   // cycles before the warp's next instruction
    uint32_t written; // the scoreboard that is released when its result has been written
    uint32_t read;    // the scoreboard that is released when its sources have been read
    uint32_t waits;   // a bit for each scoreboard that it waits for
    bool yields; // the scheduler should prefer another warp; ptxas never asks it with a stall of 1
} lw_schedule;

enum {
    LW_SCOREBOARDS = 6,   // a number from here up stands for none
    LW_CONTROL_BITS = 21, // bits 105 to 125 of NVIDIA's encoding; the next says that they are known
};

static inline lw_schedule lw_schedule_of(uint32_t control)
{
    if (!(control >> LW_CONTROL_BITS))
        return (lw_schedule){.written = LW_SCOREBOARDS, .read = LW_SCOREBOARDS};
    return (lw_schedule){true,
                         control & 15,
                         control >> 5 & 7,
                         control >> 8 & 7,
                         control >> 11 & 63,
                         !(control >> 4 & 1)};
}

/// One instruction. In machine code, one with no text is synthetic, such as a fall-through jump.
typedef struct lw_insn {
    const char *display_text;       // only to be shown: nothing outside isa/ looks inside it
    const lw_machine_insn *machine; // NULL except in a real instruction of machine code
    uint32_t properties;            // lw_insn_properties
    const char *name;               // what the source calls the result, or NULL
    uint32_t address;
    lw_location location;
    uint32_t rough_column; // LLVM's column, too unreliable to underline; 0 if none
    bool borrows_location; // it has no line, and shows at that of the instruction before it
    lw_operand guard;      // undefined when there is none
    uint32_t guard_negated;
    uint32_t control, pipe; // for machine code: see lw_schedule and lw_pipe
    uint32_t role;          // lw_role
    const char *gloss;      // what it does, where its text hides that; or NULL
    uint32_t first_op, op_count;
} lw_insn;

enum lw_block_flags {
    LW_LOOP_HEADER = 1 << 0, // everything up to `merge` is inside the loop, even on its way out
    LW_FLATTEN = 1 << 1,
    LW_DONT_FLATTEN = 1 << 2,
    LW_UNROLL = 1 << 3,
    LW_DONT_UNROLL = 1 << 4,
};

typedef struct lw_block {
    uint32_t first_insn, insn_count;
    uint32_t merge; // where the instruction set says lanes meet again, or LW_NONE
    uint32_t flags;
} lw_block;

typedef struct lw_temporary {
    uint32_t width;
    const char *name; // the name of a parameter, or NULL
} lw_temporary;

typedef struct lw_function {
    const char *name;
    uint32_t helper;          // whether the compiler supplied it, as for a division
    uint32_t parameter_count; // number of parameters, which are the first temporaries
    LW_VEC(lw_temporary) temporaries;
    LW_VEC(lw_block) blocks; // the first is the entry
    uint64_t address;        // in machine code that is to run, what a pointer to it holds
} lw_function;

/// The types of the numbers in a buffer.
typedef struct lw_buffer_type {
    lw_element_set types; // empty if they are not known
    bool structured;      // it holds structures, or has several members
} lw_buffer_type;

typedef struct lw_field_scalar {
    uint32_t offset; // from the start of the object
    lw_element element;
} lw_field_scalar;

/// A named scalar, vector or array inside an object.
typedef struct lw_field {
    const char *name; // a dotted path
    uint32_t offset, size;
    uint32_t real;   // whether it holds floats
    uint32_t origin; // lw_origin, where it differs from the object's
    // For a shader's constants, so that a run can set them:
    const lw_field_scalar *scalars; // in the order of their offsets; none in a very large array
    uint32_t scalar_count;
    bool is_pointer;
    lw_buffer_type pointee;
} lw_field;

enum lw_object_flags {
    LW_READ_ONLY = 1 << 0,
    LW_PUSH_CONSTANTS = 1 << 1,
    LW_PARAMETER = 1 << 2, // a variable that carries an argument into a call
    LW_ARGUMENTS = 1 << 3, // the arguments of a kernel
    LW_INTERNAL = 1 << 4,  // made by the compiler or the driver: jump tables, literals, spills
    LW_SAMPLER = 1 << 5,
    LW_LAYERED = 1 << 6,  // an image whose last dimension is an array
    LW_COMBINED = 1 << 7, // an image with its own sampler
    LW_STORAGE_IMAGE = 1 << 8,
    LW_BUFFER_COUNTER = 1 << 9,  // the hidden counter of one of HLSL's buffers
    LW_SHARED_COUNTER = 1 << 10, // one counter that stands for those of all RWStructuredBuffers
    LW_BINDLESS = 1 << 11,       // OpenGL's bindless textures, as an array that a handle indexes
};

/// The format that a shader declares for a storage image.
typedef struct lw_texel_format {
    enum {
        LW_TEXEL_UNKNOWN,
        LW_TEXEL_FLOAT,
        LW_TEXEL_UNORM,
        LW_TEXEL_SNORM,
        LW_TEXEL_SINT,
        LW_TEXEL_UINT,
    } kind;
    uint8_t bits[4]; // width of each channel; 0 for one that is absent
} lw_texel_format;

/// A variable, a buffer, or an array of descriptors.
typedef struct lw_object {
    const char *name;
    const char *type_name;
    uint32_t space;  // lw_space
    uint32_t origin; // lw_origin of what it holds at the start
    uint32_t flags;
    uint32_t size;         // bytes; 0 if not known
    uint32_t set, binding; // or LW_NONE
    uint32_t function;     // the function that it is local to, or LW_NONE
    LW_VEC(lw_field) fields;
    // What a buffer or an image holds, so that a run can generate its contents:
    uint32_t start, stride; // offset of the first element and distance to the next, in bytes
    uint32_t width;         // width in bits of an element's first scalar
    uint32_t reals;         // a bit for each of an element's words that holds floats, repeating
    uint32_t dimensions;    // an image's dimensions; 0 if it is no image or cannot be run
    uint32_t unpadded;      // the bytes of the numbers in one element, which `stride` may exceed
    uint32_t elements;      // total length of an array of resources; LW_NONE if unbounded
    lw_buffer_type contents;
    lw_texel_format format;
} lw_object;

/// A constant, the default of a specialisation constant, or the declaration of a register.
typedef struct lw_scalar {
    uint64_t bits;
    uint32_t width;
    const char *name;
    uint32_t uniform; // whether the whole wave shares one copy of the register
} lw_scalar;

/// The first guess at the width of a group whose size is only chosen at run time.
enum {
    LW_ASSUMED_WIDTH = 64,  // threads in the group of a shader that leaves its size open
    LW_ASSUMED_BLOCK = 256, // threads in the block of a kernel that says nothing of it
};

/// How a shader's arithmetic departs from IEEE 754's defaults, for floats of each width.
enum lw_float_modes {
    LW_FLUSH_16 = 1 << 0, // subnormal sources and results count as zeros
    LW_FLUSH_32 = 1 << 1,
    LW_FLUSH_64 = 1 << 2,
    LW_TOWARD_ZERO_16 = 1 << 3,
    LW_TOWARD_ZERO_32 = 1 << 4,
    LW_TOWARD_ZERO_64 = 1 << 5,
};

typedef struct lw_entry {
    const char *name;
    uint32_t stage; // lw_stage
    uint32_t function;
    uint32_t group[3]; // 0 where the size is only chosen at run time
    uint32_t wave;     // 0 unless the shader fixes it
    uint32_t quads;    // the group is laid out in 2 x 2 quads, for derivatives
    uint32_t bound;    // the most threads that a group may have, or 0
    uint32_t float_modes;
} lw_entry;

typedef struct lw_file {
    const char *path;
    const char *text; // as embedded in the module, or NULL
    uint32_t system;  // whether it is a toolkit header, whose code counts for its caller's line
} lw_file;

enum lw_module_flags {
    LW_DESCRIPTORS_MAY_DIVERGE = 1 << 0, // no NonUniform mark is needed: SPV_EXT_descriptor_heap
    LW_FROM_GLSL = 1 << 1,
    LW_DISCARD_DEMOTES = 1 << 2, // a pixel that exits stays as a helper, whatever the code says
    LW_MACHINE_CODE = 1 << 3,    // no compiler comes after this
    LW_PARTIAL_MARKS = 1 << 4, // the module omits the NonUniform marks on the operands of accesses
    // The text form does not have the flags below.
    LW_REGISTER_BINDINGS = 1 << 5, // bindings are HLSL's registers, so t0 and u0 share a number
    // These three are set only in a module that is lowered for a run.
    LW_USES_RESERVED_SHARED = 1 << 6, // it uses the driver's shared memory, after the kernel's own
    LW_SYNCS_GRID = 1 << 7,           // it reads the address of the grid's barrier
    LW_READS_WARP_SLOT = 1 << 8,      // it asks which SM or slot a warp has

    LW_LINES_ARE_CODE = 1 << 9, // the lines are a listing's, so each instruction has its own
    // These two are set only in a module that is lowered for a run.
    LW_HAS_ASYNC_WORK =
        1 << 14, // it uses sm_90's mbarriers, bulk copies, products or cluster barrier
    LW_HAS_TENSOR_COPIES = 1 << 13,
    LW_LACKS_PTX = 1 << 15, // nothing gives NVIDIA's code the properties that only its PTX shows
};

typedef struct lw_module {
    lw_arena *arena;
    uint32_t flags;
    const char *processor; // the AMD processor that the code is for, or NULL
    const char *uncovered; // a declaration that stops the module from being run, or NULL
    LW_VEC(lw_file) files;
    LW_VEC(lw_location) call_sites;
    LW_VEC(lw_scalar) constants, specialised, registers;
    LW_VEC(lw_object) objects;
    LW_VEC(lw_entry) entries;
    LW_VEC(lw_function) functions;
    LW_VEC(lw_insn) insns;
    LW_VEC(lw_op) ops;
    lw_operands operands;
} lw_module;

/// 0 for an operand that has no width of its own.
uint32_t lw_operand_width(const lw_module *module, const lw_function *function, lw_operand operand);
const lw_op *lw_block_terminator(const lw_module *module, const lw_block *block);
/// The first of a function's operations, or one past its last.
const lw_op *lw_function_ops(const lw_module *module, const lw_function *function, bool end);
/// Dominators of a function whose blocks all end in terminators with valid targets.
lw_tree lw_function_tree(lw_arena *arena, const lw_module *module, const lw_function *function);
/// Whether an operation's results follow from its sources, at no cost to memory.
bool lw_op_only_computes(const lw_module *module, const lw_op *op);
/// The innermost place of an inlining chain that is not in a system header, if there is one.
lw_location lw_user_code_location(const lw_module *module, lw_location location);
/// The first place in a module that no call was inlined to reach. It has no line if there is none.
lw_location lw_first_own_location(const lw_module *module);
/// The field that holds byte `offset`, or NULL.
const lw_field *lw_object_field(const lw_object *object, uint64_t offset);
/// An object's name, or for a block that has none, its type's.
const char *lw_declared_name(const lw_object *object);

/// Whether a machine instruction runs on the unit for doubles.
static inline bool lw_uses_doubles(const lw_insn *insn)
{
    return insn->machine && (insn->machine->timing_class == LW_TIMING_DOUBLE ||
                             insn->machine->timing_class == LW_TIMING_CONVERT_64);
}

static inline const lw_operand *lw_op_results(const lw_module *module, const lw_op *op)
{
    return module->operands.items + op->first_operand;
}

static inline const lw_operand *lw_op_sources(const lw_module *module, const lw_op *op)
{
    return lw_op_results(module, op) + op->result_count;
}

static inline bool lw_is_wave_size(uint32_t size)
{
    return size >= 4 && size <= 128 && !(size & (size - 1));
}

static inline uint64_t lw_truncate(uint64_t bits, uint32_t width)
{
    return width >= 64 ? bits : bits & ((UINT64_C(1) << width) - 1);
}

static inline int64_t lw_signed(uint64_t bits, uint32_t width)
{
    return width && width < 64 ? (int64_t)(bits << (64 - width)) >> (64 - width) : (int64_t)bits;
}

/// The bytes that a value of this width takes in memory. A boolean takes a word.
static inline uint32_t lw_width_bytes(uint32_t width)
{
    return width < 8 ? 4 : width / 8;
}

/// One lane's result of an ALU operation whose first source is `source_width` wide.
/// False for any other operation.
bool lw_evaluate(uint32_t opcode, uint32_t width, uint32_t source_width, const uint64_t sources[3],
                 uint64_t *result);

/// The same in a shader's float modes. An operation with the method APPLY has its own rounding.
bool lw_evaluate_in_modes(const lw_op *op, uint32_t float_modes, uint32_t width,
                          uint32_t source_width, const uint64_t sources[3], uint64_t *result);
/// The bits of lw_float_modes that concern floats of this width.
uint32_t lw_float_modes_of_width(uint32_t width);

/// Checks everything that the analyses rely on. Every reader's output goes through it.
bool lw_module_verify(const lw_module *module, lw_problem *problem);
void lw_module_print(const lw_module *module, lw_text *out);
/// Reads what lw_module_print writes, and verifies it. NULL on failure.
lw_module *lw_module_parse(lw_arena *arena, const char *text, lw_problem *problem);

#endif
