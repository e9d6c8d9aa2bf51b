// What the parts of the SASS reader share.
#ifndef LW_ISA_SASS_READER_H
#define LW_ISA_SASS_READER_H

#include "gpu/logic.h"
#include "ir/builder.h"
#include "isa/sass/sass.h"

enum {
    SASS_INSTRUCTION_BYTES = 16,
    SASS_MOST_OPERANDS = 12,
    SASS_ZERO = 255, // the number of RZ, URZ, PT and UPT
};

typedef enum sass_kind {
    SASS_ABSENT,
    SASS_REGISTER,
    SASS_UNIFORM_REGISTER,
    SASS_PREDICATE,
    SASS_UNIFORM_PREDICATE,
    SASS_NUMBER,
    SASS_CONSTANT, // c[bank][...]
    SASS_MEMORY,   // [...]
    SASS_SYMBOL,   // a label, or an address that the linker fills in
    SASS_WORD,     // anything else: SR_TID.X, B0, 2D
} sass_kind;

/// What an operand is and how it is decorated, for opcodes.def to allow or not.
enum sass_traits {
    SASS_IS_REGISTER = 1 << 0,
    SASS_IS_ZERO = 1 << 1, // RZ
    SASS_IS_PREDICATE = 1 << 2,
    SASS_IS_TRUE = 1 << 3,  // PT
    SASS_IS_FALSE = 1 << 4, // !PT
    SASS_IS_INTEGER = 1 << 5,
    SASS_IS_REAL = 1 << 6,
    SASS_IS_CONSTANT = 1 << 7,
    SASS_IS_ADDRESS = 1 << 8,
    SASS_IS_SYMBOL = 1 << 9,
    SASS_IS_WORD = 1 << 10,
    SASS_MINUS = 1 << 11,        // -R0; the sign of a number is part of the number
    SASS_COMPLEMENT = 1 << 12,   // ~R0
    SASS_NOT = 1 << 13,          // !P0
    SASS_ABSOLUTE = 1 << 14,     // |R0|
    SASS_BYTE = 1 << 15,         // .B1
    SASS_HALF = 1 << 16,         // .H1
    SASS_SWIZZLE = 1 << 17,      // .H0_H0
    SASS_SINGLE = 1 << 18,       // .F32
    SASS_FLOAT_PAIR = 1 << 19,   // .F32x2.HI_LO
    SASS_LOW_BITS = 1 << 20,     // .24, which repeats what the instruction's type implies
    SASS_SIGN = 1 << 21,         // .SIGN
    SASS_ROW_MAJOR = 1 << 22,    // .ROW
    SASS_COLUMN_MAJOR = 1 << 23, // .COL
    SASS_INDEXED = 1 << 24,      // c[0x3][R0]
    SASS_SCALED = 1 << 25,       // [R0.X4]
    SASS_SIZED = 1 << 26,        // [R0.64] or [R0.U32]
    SASS_DESCRIBED = 1 << 27,    // desc[UR4][R0]
    SASS_IS_MATRIX = 1 << 28,    // gdesc[UR4], idesc[UR4] or tmem[UR4], besides being an address
    SASS_IS_FOREIGN = 1 << 29,   // it has something that the reader gives no meaning
    SASS_TRAITS_END = 1 << 30,
};

typedef struct sass_operand {
    sass_kind kind;
    uint32_t traits;
    bool negated, inverted, absolute; // -x, ~x or !x, |x|
    uint8_t number;                   // the register's number, or that of an address's ordinary one
    uint8_t uniform;                  // an address's uniform register
    uint8_t scale;                    // .X4
    uint8_t byte;                     // .B1 and .H1 say where a narrow value starts
    // In a pair of halves or floats, such as .H0_NH1 or .LO_HI.NP:
    bool low_is_high, high_is_low;  // whether each element is taken from the other's place
    bool low_negated, high_negated; // besides `negated`, which is for both
    bool narrow;                    // .U32: the address's register is not a pair
    uint8_t matrix_modes;           // lw_matrix_modes, from suffixes such as .tnspB
    bool hexadecimal;
    bool reuse;             // .reuse
    bool has_base_register; // an address names a register, if only RZ
    uint32_t bank;          // LW_NONE if a symbol stands for it
    int64_t value;          // a number, or an address's displacement
    lw_bytes text;          // without sign or suffix
    lw_bytes symbol;        // empty if there is none
} sass_operand;

typedef struct sass_reader sass_reader;

/// How an instruction passes control on.
typedef enum sass_flow {
    SASS_NEXT,
    SASS_BRANCH,
    SASS_INDIRECT,
    SASS_CALL,
    SASS_RETURN,
    SASS_EXIT,
} sass_flow;

typedef struct sass_row {
    const char *mnemonic;
    void (*lower)(sass_reader *r);
    uint32_t argument; // a value for `lower`, whose comment says what it means
    lw_timing_class timing_class;
    const char *modifiers;                 // see opcodes.def
    uint32_t operands[SASS_MOST_OPERANDS]; // the traits that each may have
} sass_row;

typedef struct sass_instruction {
    const lw_sass_listing_insn *listed;
    const sass_row *row;          // NULL if the mnemonic is not known
    lw_bytes mnemonic, modifiers; // `.A.B`
    sass_operand guard, operands[SASS_MOST_OPERANDS];
    uint32_t count;
} sass_instruction;

typedef enum sass_object {
    SASS_THREAD_ID,
    SASS_BLOCK_ID,
    SASS_BLOCK_SIZE,
    SASS_GRID_SIZE,
    SASS_LANE_ID,
    SASS_STACK_TOP,
    SASS_MACHINE,
    SASS_BLOCK_STATE,
    SASS_ARGUMENTS,
    SASS_DRIVER_BANK,
    SASS_COMPILER_BANK,
    SASS_USER_BANK,
    SASS_ADDRESS_BANK,
    SASS_LINKER,
    SASS_GLOBAL,
    SASS_SHARED,
    SASS_GENERIC,
    SASS_STACK,
    SASS_SPILLS,
    SASS_TEXTURE,
    SASS_OBJECT_COUNT
} sass_object;

struct sass_reader {
    lw_arena *arena, *scratch;
    const lw_listing *listing;
    const lw_section *section; // the section of the entry point
    const lw_sass_options *options;
    lw_sass_lowering_stats *stats;
    lw_ir_builder *builder;
    lw_module *module; // the module that the builder fills

    sass_instruction in; // the instruction being lowered
    bool starts_block;   // control can reach it other than from the instruction before it
    uint32_t next;       // index of the next operand to take
    bool malformed;      // it fits no row, or its lowering has found it to have no meaning

    // Each of these is undefined until it is first needed.
    lw_operand registers[2][2][256]; // indexed by "is uniform", "is a predicate" and number
    lw_operand objects[SASS_OBJECT_COUNT];
    lw_operand spare; // Rpc.LO

    lw_logic *logic[256];
    lw_map symbol_ids;

    lw_ids starts; // the first instruction of each function
    lw_map function_ids, unknown_ids;
    uint32_t code_section;    // the section of the last instruction
    const lw_resources *home; // the function of `code_section`, or NULL
    const char *place;
    lw_location location;

    lw_operand table_offset; // the offset of the last read of a jump table, less its displacement
    bool has_pointer_targets[2]; // whether the targets of absolute and of relative indirect calls
                                 // are found
    bool stack_surveyed;
    bool stack_escapes; // the section makes an address from the stack pointer
    lw_map last_uses;   // the stack offsets that an LDL.LU reads
};

static inline uint32_t sass_control_of(uint64_t high_word)
{
    return (uint32_t)(high_word >> (105 - 64) & ((1U << LW_CONTROL_BITS) - 1)) |
           1U << LW_CONTROL_BITS;
}

// listing.c
/// The instruction that a label is at, or LW_NONE.
uint32_t sass_find_label(const lw_listing *listing, uint32_t section, const char *name,
                         size_t size);
/// Reads one `//## File` line and returns the next line; NULL if this is not one.
const char *sass_next_place(const char *at, lw_bytes *path, uint32_t *line);

const char *sass_path_of(lw_arena *arena, lw_bytes written);

// operands.c
bool sass_is_instruction(const char *text);
/// People type SASS in small letters too.
const char *sass_restore_case(lw_arena *arena, const char *text);
/// The row of an instruction's text, or NULL.
const sass_row *sass_row_of(const char *text);
bool sass_may_branch(const char *text);
void sass_decode(const lw_sass_listing_insn *listed, sass_instruction *in);
/// Whether the instruction has a modifier, such as "U32".
bool sass_has(const sass_instruction *in, const char *modifier);
/// The position among `choices` of the first that it has, or LW_NONE. The list ends with NULL.
uint32_t sass_which(const sass_instruction *in, const char *const *choices);
bool sass_text_is(lw_bytes text, const char *word);

static inline bool sass_is_predicate(const sass_operand *operand)
{
    return operand->kind == SASS_PREDICATE || operand->kind == SASS_UNIFORM_PREDICATE;
}

static inline bool sass_is_register(const sass_operand *operand)
{
    return operand->kind == SASS_REGISTER || operand->kind == SASS_UNIFORM_REGISTER;
}

// opcodes.c
/// The first row of a mnemonic, or NULL.
const sass_row *sass_find_row(lw_bytes mnemonic);
/// The row that has the instruction's modifiers and operands, or NULL.
const sass_row *sass_fitting_row(const sass_instruction *in);
sass_flow sass_flow_of(const sass_row *row);

// describe.c
/// Sets the instruction's `machine`, `pipe` and `properties`.
void sass_describe(lw_arena *arena, const sass_instruction *in, lw_insn *insn);

// values.c
/// The next operand. If there is none, the instruction is malformed.
const sass_operand *sass_take(sass_reader *r);
/// The next operand if it is a predicate; otherwise NULL.
const sass_operand *sass_take_predicate(sass_reader *r);
bool sass_is_number(const sass_reader *r, lw_operand value, uint64_t *bits);
lw_operand sass_register(sass_reader *r, sass_kind kind, uint32_t number);
lw_operand sass_object_of(sass_reader *r, sass_object which);
/// The bytes from `offset` of a parameter whose value the user gave.
bool sass_known_argument(const sass_reader *r, uint32_t offset, uint32_t size, uint64_t *bits);
lw_operand sass_load_word(sass_reader *r, sass_object which, uint32_t offset);
/// What the cubin records of one of the listing's sections, or NULL.
const lw_resources *sass_resources_of(const sass_reader *r, uint32_t section);
/// In a run, the 64-bit address of the symbol that the instruction names.
lw_operand sass_linked_address(sass_reader *r, int64_t addend);
/// Word `index` of an operand, without its sign.
lw_operand sass_word(sass_reader *r, const sass_operand *operand, uint32_t index);
/// A 32-bit integer with its sign or inversion applied.
lw_operand sass_integer(sass_reader *r, const sass_operand *operand);
/// Two words as one value.
lw_operand sass_pair(sass_reader *r, const sass_operand *operand);
/// A float of 32 or 64 bits, with its sign and absolute value applied.
lw_operand sass_float(sass_reader *r, const sass_operand *operand, uint32_t width);
/// The value of a predicate operand, or `absent` if the operand is NULL.
lw_operand sass_truth(sass_reader *r, const sass_operand *operand, bool absent);
/// Where word `index` of a destination goes: a register, or a temporary if it is discarded.
lw_operand sass_destination(sass_reader *r, const sass_operand *operand, uint32_t index);
/// Writes a predicate, a word or a pair. `value` is not to be used again. Accepts NULL.
void sass_put(sass_reader *r, const sass_operand *operand, uint32_t index, lw_operand value);
/// Whether a destination, which may be NULL, keeps what is written to it.
bool sass_keeps(const sass_operand *operand);

#define WORD(r, bits) lw_build_constant((r)->builder, bits, 32)
#define COMPUTE(r, opcode, width, ...)                                                             \
    lw_build_folded((r)->builder, LW_OP_##opcode, width, (lw_operand[3]){__VA_ARGS__})

/// An operation of one source and one result that has a method.
lw_operand sass_apply(sass_reader *r, lw_op op, uint32_t width, lw_operand source);

// bank.c
/// The constant memory that an operand names, and the offset into it.
sass_object sass_constant_place(sass_reader *r, const sass_operand *operand, uint32_t *offset);
/// What a run has in a word of bank 0 that is neither a size nor a parameter, if that is known.
bool sass_driver_word(sass_reader *r, uint32_t offset, uint64_t *bits);

// memory.c
/// Word `index` of an address's ordinary or uniform register.
lw_operand sass_address_word(sass_reader *r, const sass_operand *address, bool uniform,
                             uint32_t index);
lw_operand sass_offset_of(sass_reader *r, sass_object which, const sass_operand *address);
/// A shared address in full, with the rank of a block of the cluster in its top byte.
lw_operand sass_shared_address(sass_reader *r, const sass_operand *address);
/// The bytes that each lane moves.
uint32_t sass_size_of(const sass_instruction *in, bool *is_signed);
/// `sources` has the handle, the offset and the words.
void sass_store(sass_reader *r, lw_op op, lw_operand *sources, uint32_t size);

// clusters.c

/// The shape of the clusters, or zeros if there are none or it is not known.
const uint32_t *sass_cluster_of(const sass_reader *r);
/// In a run, the block's rank in its cluster.
lw_operand sass_cluster_rank(sass_reader *r);
/// The offset that a shared address has in the block's own memory.
lw_operand sass_own_offset(sass_reader *r, lw_operand address);
/// What a run has in a word of bank 0, if that word is about clusters.
bool sass_cluster_word(sass_reader *r, uint32_t offset, lw_operand *value);

// async_products.c

/// The type that the instruction names after `skipped` others, or `absent`.
lw_number_type sass_number_type(const sass_instruction *in, uint32_t skipped,
                                lw_number_type absent);
/// The types of a matrix product, and whether it is sparse.
lw_matrix_attributes sass_product_types(const sass_instruction *in);

/// The scale factors that each row has, in a product that has any.
static inline uint8_t sass_scale_count(const sass_instruction *in, bool packs_four_bits)
{
    if (!packs_four_bits)
        return 1;
    return sass_has(in, "4X") ? 4 : 2;
}

// memory_order.c
/// An operation with only the flags and the memory order that a load's or store's modifiers give.
lw_op sass_ordered_access(const sass_instruction *in);
lw_memory_order sass_atomic_order(const sass_instruction *in, sass_object memory);
/// The order of a barrier, which applies to the memory of the threads that meet at it.
lw_memory_order sass_barrier_order(lw_sync_scope scope, lw_ordering ordering);

// predicates.c
/// Combines two predicates by the instruction's AND, OR or XOR.
lw_operand sass_combine(sass_reader *r, lw_operand test, lw_operand with);
/// Compares two floats by the instruction's relation.
lw_operand sass_float_test(sass_reader *r, lw_operand a, lw_operand b);

// floats.c
/// The flag of the instruction's rounding mode; 0 for the nearest.
uint32_t sass_rounding(const sass_instruction *in);
/// As lw_build_folded, in that mode. With .FTZ, denormals of 32 bits count as zeros.
lw_operand sass_arithmetic(sass_reader *r, lw_opcode opcode, uint32_t width,
                           const lw_operand sources[3]);
/// The same, with the flags for rounding and flushing given.
lw_operand sass_in_mode(sass_reader *r, lw_opcode opcode, uint32_t flags, uint32_t width,
                        const lw_operand sources[3]);
/// The lesser of two floats where `least` is true, and otherwise the greater.
lw_operand sass_float_extreme(sass_reader *r, lw_operand a, lw_operand b, lw_operand least);
/// With .XORSIGN, gives a number the product of the signs of two others. Otherwise returns `value`.
lw_operand sass_product_sign(sass_reader *r, lw_operand value, lw_operand a, lw_operand b);

// conversions.c
typedef enum sass_format {
    SASS_F32,
    SASS_F16,
    SASS_BF16,
    SASS_F64
} sass_format;

/// The format that the instruction names after `skipped` others; SASS_F32 if there is none.
sass_format sass_format_of(const sass_instruction *in, uint32_t skipped);
/// Reads a float operand. A format of 16 bits is widened to 32.
lw_operand sass_real(sass_reader *r, const sass_operand *operand, sass_format format);
/// Writes what `opcode` makes of a value, rounded once to the format.
void sass_put_real(sass_reader *r, const sass_operand *to, lw_opcode opcode, lw_operand value,
                   sass_format format);
/// Rounds a float to a whole number, in the instruction's direction.
lw_operand sass_whole_number(sass_reader *r, lw_operand value);
/// The width of the narrowest integer type among the modifiers; a signed word if there is none.
uint32_t sass_integer_width(const sass_instruction *in, bool *is_signed);

// halves.c
/// A half of 16 bits, or a bfloat16 as a float, with its sign and absolute value applied.
lw_operand sass_half(sass_reader *r, const sass_operand *operand, uint32_t which, bool bfloat);
/// Each half is 16 bits wide, or a float that is exactly a bfloat16.
void sass_put_halves(sass_reader *r, const sass_operand *to, const lw_operand halves[2]);
/// With .RELU, a negative half or bfloat16 of 16 bits becomes zero.
lw_operand sass_rectify(sass_reader *r, lw_operand half);

// packed.c
/// Extracts a bit field from a word, and extends it to 32 bits.
lw_operand sass_field(sass_reader *r, lw_operand word, uint32_t start, uint32_t width,
                      bool is_signed);
/// Inserts a bit field into a word whose bits there are zeros.
lw_operand sass_insert(sass_reader *r, lw_operand word, lw_operand value, uint32_t start,
                       uint32_t width);
/// The width of the packed elements, from a modifier such as .S16x2; 32 if there is none.
uint32_t sass_part_width(const sass_instruction *in, bool *is_signed);
/// The last operand of a conversion that packs, moved up to make `room` bits for the results.
lw_operand sass_merged(sass_reader *r, const sass_operand *operand, uint32_t room);
/// Part of a register as a word, negated if the operand is.
lw_operand sass_part(sass_reader *r, const sass_operand *operand, uint32_t start, uint32_t width,
                     bool is_signed);

// flow.c
/// The function that starts at an instruction; for LW_NONE, one with no body.
uint32_t sass_function_at(sass_reader *r, uint32_t index);
/// Lowers function `id`, and adds those that it calls to `starts`.
void sass_lower_function(sass_reader *r, uint32_t id);

// lower.c
/// Appends the instruction at `index` to a block, with no operations yet.
void sass_begin(sass_reader *r, lw_block *block, uint32_t index);
/// Appends the operations of the instruction that was begun.
void sass_lower_operations(sass_reader *r);

#define SASS_LOWERING(name) void sass_lower_##name(sass_reader *r);
#include "isa/sass/opcodes.def"

#endif
