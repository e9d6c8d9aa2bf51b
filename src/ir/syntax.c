// The keys and words of the IR's text form, and the members of records that they stand for.

#include "ir/syntax.h"

#include <string.h>

static const char *const module_flags[] = {"descriptors_may_diverge", "glsl", "discard_demotes",
                                           "machine_code", "partial_marks"};
static const char *const roles[LW_ROLE_COUNT] = {"none", "select", "minmax", "exit"};
static const char *const object_flags[] = {
    "read_only", "push_constants", "parameter",     "arguments",      "internal",      "sampler",
    "layered",   "combined",       "storage_image", "buffer_counter", "shared_counter"};
static const char *const block_flags[] = {"loop", "flatten", "dont_flatten", "unroll",
                                          "dont_unroll"};
static const char *const op_flags[] = {
    "implicit_lod", "texel_buffer",   "writable",     "of_structs",      "of_components",
    "rarely",       "volatile",       "asynchronous", "flushes",         "rounds_down",
    "rounds_up",    "rounds_to_zero", "signed_a",     "signed_b",        "saturates",
    "transposed",   "bounded",        "at_level",     "signed_index",    "adds_offsets",
    "e5m2_a",       "e5m2_b",         "non_private",  "makes_available", "makes_visible"};
static const char *const opcodes[LW_OPCODE_COUNT] = {
#define LW_ALU(name, text, ...) text,
#define LW_FPU LW_ALU
#define LW_OP LW_ALU
#include "ir/ops.def"
};

static const char *const scopes[LW_SYNC_SCOPE_COUNT] = {
    "none", "invocation", "wave", "shader_call", "workgroup", "queue_family", "device", "system"};
static const char *const orderings[LW_ORDERING_COUNT] = {"none",    "relaxed", "acquire",
                                                         "release", "acq_rel", "seq_cst"};
static const char *const ordered_memory[] = {"orders_global", "orders_shared", "orders_images",
                                             "orders_outputs"};

static const char *const number_types[LW_NUMBER_TYPES] = {
    "f16",  "bf16", "tf32", "f32", "f64", "e4m3", "e5m2", "e2m3", "e3m2",
    "e2m1", "u8",   "s8",   "u32", "s32", "u64",  "s64",  "u4",   "s4"};
static const char *const matrix_modes[] = {
    "transposes_a", "transposes_b", "negates_product", "a_in_tensor_memory",
    "pairs_blocks", "sparse_a",     "e4m3_scales",     "weight_stationary"};
static const char *const copy_modes[LW_COPY_MODES] = {"tile", "im2col", "four_rows"};
static const char *const tensor_shapes[LW_TENSOR_SHAPES] = {"lanes32x32",
                                                            "lanes16x64",
                                                            "lanes16x128",
                                                            "lanes16x256",
                                                            "lanes16x32_low",
                                                            "lanes16x32_high",
                                                            "lanes128x256",
                                                            "lanes128x128",
                                                            "lanes64x128_twice",
                                                            "lanes64x128_halves_twice",
                                                            "lanes32x128_four_times"};
static const char *const multicast[] = {"multicast"};
static const char *const paired[] = {"paired"};
static const char *const wraps[] = {"wraps"};
static const char *const packs[] = {"packs"};

uint32_t lw_attribute_get(const lw_attribute *attribute, const void *record)
{
    const uint8_t *member = (const uint8_t *)record + attribute->offset;
    uint32_t value = *member;
    if (attribute->size == sizeof value)
        memcpy(&value, member, sizeof value);
    return value;
}

void lw_attribute_set(const lw_attribute *attribute, void *record, uint32_t value)
{
    uint8_t *member = (uint8_t *)record + attribute->offset;
    if (attribute->size == sizeof value)
        memcpy(member, &value, sizeof value);
    else
        *member = (uint8_t)value;
}

// clang-format off
#define MEMBER(type, member) offsetof(type, member), sizeof(((type *)0)->member)
#define NUMBER(key, type, member) {key, LW_ATTRIBUTE_NUMBER, MEMBER(type, member), NULL, 0}
#define ID(type, member) {#member, LW_ATTRIBUTE_ID, MEMBER(type, member), NULL, 0}
#define STRING(key, type, member) {key, LW_ATTRIBUTE_STRING, MEMBER(type, member), NULL, 0}
#define CHOICE(key, type, member, words) {key, LW_ATTRIBUTE_CHOICE, MEMBER(type, member), words, LW_COUNT(words)}
#define FLAGS(type, member, words) {"", LW_ATTRIBUTE_FLAGS, MEMBER(type, member), words, LW_COUNT(words)}
// clang-format on

const lw_attribute lw_module_syntax[] = {
    STRING("processor", lw_module, processor), FLAGS(lw_module, flags, module_flags), {0}};
const lw_attribute lw_file_syntax[] = {STRING("path", lw_file, path),
                                       STRING("text", lw_file, text),
                                       NUMBER("system", lw_file, system),
                                       {0}};
const lw_attribute lw_scalar_syntax[] = {
    STRING("name", lw_scalar, name), NUMBER("uniform", lw_scalar, uniform), {0}};
const lw_attribute lw_function_syntax[] = {
    STRING("name", lw_function, name), NUMBER("helper", lw_function, helper), {0}};
const lw_attribute lw_block_syntax[] = {
    ID(lw_block, merge), FLAGS(lw_block, flags, block_flags), {0}};

const lw_attribute lw_location_syntax[] = {
    NUMBER("file", lw_location, file),
    NUMBER("line", lw_location, line),
    NUMBER("column", lw_location, column),
    NUMBER("inlined_at", lw_location, inlined_at),
    {0},
};

const lw_attribute lw_object_syntax[] = {
    STRING("name", lw_object, name),
    STRING("type_name", lw_object, type_name),
    CHOICE("space", lw_object, space, lw_space_names),
    CHOICE("origin", lw_object, origin, lw_origin_names),
    NUMBER("size", lw_object, size),
    ID(lw_object, set),
    ID(lw_object, binding),
    ID(lw_object, function),
    NUMBER("start", lw_object, start),
    NUMBER("stride", lw_object, stride),
    NUMBER("width", lw_object, width),
    NUMBER("reals", lw_object, reals),
    NUMBER("dimensions", lw_object, dimensions),
    NUMBER("elements", lw_object, elements),
    FLAGS(lw_object, flags, object_flags),
    {0},
};

const lw_attribute lw_field_syntax[] = {
    STRING("name", lw_field, name),
    NUMBER("offset", lw_field, offset),
    NUMBER("size", lw_field, size),
    NUMBER("real", lw_field, real),
    CHOICE("origin", lw_field, origin, lw_origin_names),
    {0},
};

const lw_attribute lw_entry_syntax[] = {
    STRING("name", lw_entry, name),
    CHOICE("stage", lw_entry, stage, lw_stage_names),
    NUMBER("function", lw_entry, function),
    NUMBER("x", lw_entry, group[0]),
    NUMBER("y", lw_entry, group[1]),
    NUMBER("z", lw_entry, group[2]),
    NUMBER("wave", lw_entry, wave),
    NUMBER("quads", lw_entry, quads),
    NUMBER("bound", lw_entry, bound),
    NUMBER("float_modes", lw_entry, float_modes),
    {0},
};

const lw_attribute lw_insn_syntax[] = {
    STRING("text", lw_insn, display_text),
    NUMBER("address", lw_insn, address),
    NUMBER("file", lw_insn, location.file),
    NUMBER("line", lw_insn, location.line),
    NUMBER("column", lw_insn, location.column),
    NUMBER("inlined_at", lw_insn, location.inlined_at),
    STRING("name", lw_insn, name),
    NUMBER("control", lw_insn, control),
    NUMBER("pipe", lw_insn, pipe),
    CHOICE("role", lw_insn, role, roles),
    STRING("gloss", lw_insn, gloss),
    {0},
};

const lw_attribute lw_op_syntax[] = {
    CHOICE("method", lw_op, method, lw_method_names),
    CHOICE("combiner", lw_op, combiner, opcodes),
    CHOICE("space", lw_op, space, lw_space_names),
    STRING("name", lw_op, name),
    NUMBER("subscript", lw_op, subscript),
    CHOICE("execution_scope", lw_op, order.execution_scope, scopes),
    CHOICE("memory_scope", lw_op, order.memory_scope, scopes),
    CHOICE("ordering", lw_op, order.ordering, orderings),
    FLAGS(lw_op, order.ordered_memory, ordered_memory),
    FLAGS(lw_op, flags, op_flags),
    {0},
};

static const lw_attribute empty_syntax[] = {{0}};

static const lw_attribute array_syntax[] = {
    NUMBER("stride", lw_op, array.stride),
    NUMBER("length", lw_op, array.length),
    {0},
};

static const lw_attribute access_syntax[] = {
    NUMBER("value_bytes", lw_op, access.value_bytes),
    NUMBER("address_lanes", lw_op, access.address_lanes),
    NUMBER("skipped_words", lw_op, access.skipped_words),
    CHOICE("failure_ordering", lw_op, access.failure_ordering, orderings),
    {0},
};

static const lw_attribute image_syntax[] = {
    NUMBER("coordinates", lw_op, image.coordinates),
    NUMBER("offset_source", lw_op, image.offset_source),
    NUMBER("channel_mask", lw_op, image.channel_mask),
    NUMBER("gather_channel", lw_op, image.gather_channel),
    {0},
};

static const lw_attribute wave_syntax[] = {
    NUMBER("cluster_size", lw_op, wave.cluster_size),
    NUMBER("mask_word", lw_op, wave.mask_word),
    NUMBER("float_width", lw_op, wave.float_width),
    {0},
};

static const lw_attribute matrix_syntax[] = {
    NUMBER("m", lw_op, matrix.m),
    NUMBER("k", lw_op, matrix.k),
    NUMBER("n", lw_op, matrix.n),
    NUMBER("scales", lw_op, matrix.scales),
    CHOICE("a_type", lw_op, matrix.a_type, number_types),
    CHOICE("b_type", lw_op, matrix.b_type, number_types),
    CHOICE("sum_type", lw_op, matrix.sum_type, number_types),
    FLAGS(lw_op, matrix.modes, matrix_modes),
    {0},
};
static const lw_attribute copy_syntax[] = {
    CHOICE("type", lw_op, copy.type, number_types),
    CHOICE("mode", lw_op, copy.mode, copy_modes),
    FLAGS(lw_op, copy.wraps, wraps),
    FLAGS(lw_op, copy.multicast, multicast),
    FLAGS(lw_op, copy.paired, paired),
    {0},
};
static const lw_attribute tensor_memory_syntax[] = {
    CHOICE("shape", lw_op, tensor_memory.shape, tensor_shapes),
    FLAGS(lw_op, tensor_memory.packs, packs),
    FLAGS(lw_op, tensor_memory.paired, paired),
    {0},
};

static const lw_attribute convergence_syntax[] = {
    NUMBER("convergence_barrier", lw_op, convergence_barrier),
    {0},
};

static const lw_attribute fill_syntax[] = {
    NUMBER("partial_fill", lw_op, partial_fill),
    {0},
};

const lw_attribute *const lw_family_syntax[LW_FAMILY_COUNT] = {
    [LW_FAMILY_NONE] = empty_syntax,
    [LW_FAMILY_ARRAY] = array_syntax,
    [LW_FAMILY_ACCESS] = access_syntax,
    [LW_FAMILY_IMAGE] = image_syntax,
    [LW_FAMILY_WAVE] = wave_syntax,
    [LW_FAMILY_MATRIX] = matrix_syntax,
    [LW_FAMILY_CONVERGENCE] = convergence_syntax,
    [LW_FAMILY_FILL] = fill_syntax,
    [LW_FAMILY_COPY] = copy_syntax,
    [LW_FAMILY_TENSOR_MEMORY] = tensor_memory_syntax,
};
