#include "ir/syntax.h"

static const char *const module_flags[] = {"descriptors_may_diverge", "glsl", "discard_demotes",
                                           "machine_code"};
static const char *const roles[LW_ROLE_COUNT] = {"none", "select", "minmax", "exit"};
static const char *const object_flags[] = {
    "read_only", "push_constants", "parameter",     "arguments",      "internal",      "sampler",
    "layered",   "combined",       "storage_image", "buffer_counter", "shared_counter"};
static const char *const block_flags[] = {"loop", "flatten", "dont_flatten", "unroll",
                                          "dont_unroll"};
static const char *const op_flags[] = {
    "implicit_lod", "texel_buffer", "writable",  "of_structs",  "of_components", "rarely",
    "volatile",     "asynchronous", "flushes",   "rounds_down", "rounds_up",     "rounds_to_zero",
    "signed_a",     "signed_b",     "saturates", "transposed",  "bounded",       "at_level",
    "signed_index", "adds_offsets", "e5m2_a",    "e5m2_b"};
static const char *const opcodes[LW_OPCODE_COUNT] = {
#define LW_ALU(name, text, ...) text,
#define LW_FPU LW_ALU
#define LW_OP LW_ALU
#include "ir/ops.def"
};

// clang-format off
#define NUMBER(key, type, member) {key, LW_ATTRIBUTE_NUMBER, offsetof(type, member), NULL, 0}
#define ID(type, member) {#member, LW_ATTRIBUTE_ID, offsetof(type, member), NULL, 0}
#define STRING(type, member) {#member, LW_ATTRIBUTE_STRING, offsetof(type, member), NULL, 0}
#define CHOICE(type, member, words) {#member, LW_ATTRIBUTE_CHOICE, offsetof(type, member), words, LW_COUNT(words)}
#define FLAGS(type, words) {"", LW_ATTRIBUTE_FLAGS, offsetof(type, flags), words, LW_COUNT(words)}
// clang-format on

const lw_attribute lw_module_syntax[] = {
    STRING(lw_module, processor), FLAGS(lw_module, module_flags), {0}};
const lw_attribute lw_file_syntax[] = {
    STRING(lw_file, path), STRING(lw_file, text), NUMBER("system", lw_file, system), {0}};
const lw_attribute lw_scalar_syntax[] = {
    STRING(lw_scalar, name), NUMBER("uniform", lw_scalar, uniform), {0}};
const lw_attribute lw_function_syntax[] = {
    STRING(lw_function, name), NUMBER("helper", lw_function, helper), {0}};
const lw_attribute lw_block_syntax[] = {ID(lw_block, merge), FLAGS(lw_block, block_flags), {0}};

const lw_attribute lw_location_syntax[] = {
    NUMBER("file", lw_location, file),
    NUMBER("line", lw_location, line),
    NUMBER("column", lw_location, column),
    NUMBER("inlined_at", lw_location, inlined_at),
    {0},
};

const lw_attribute lw_object_syntax[] = {
    STRING(lw_object, name),
    STRING(lw_object, type_name),
    CHOICE(lw_object, space, lw_space_names),
    CHOICE(lw_object, origin, lw_origin_names),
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
    FLAGS(lw_object, object_flags),
    {0},
};

const lw_attribute lw_field_syntax[] = {
    STRING(lw_field, name),
    NUMBER("offset", lw_field, offset),
    NUMBER("size", lw_field, size),
    NUMBER("real", lw_field, real),
    CHOICE(lw_field, origin, lw_origin_names),
    {0},
};

const lw_attribute lw_entry_syntax[] = {
    STRING(lw_entry, name),
    CHOICE(lw_entry, stage, lw_stage_names),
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
    {"text", LW_ATTRIBUTE_STRING, offsetof(lw_insn, display_text), NULL, 0},
    NUMBER("address", lw_insn, address),
    NUMBER("file", lw_insn, location.file),
    NUMBER("line", lw_insn, location.line),
    NUMBER("column", lw_insn, location.column),
    NUMBER("inlined_at", lw_insn, location.inlined_at),
    STRING(lw_insn, name),
    NUMBER("control", lw_insn, control),
    NUMBER("pipe", lw_insn, pipe),
    CHOICE(lw_insn, role, roles),
    STRING(lw_insn, gloss),
    {0},
};

const lw_attribute lw_op_syntax[] = {
    CHOICE(lw_op, method, lw_method_names),
    CHOICE(lw_op, combiner, opcodes),
    CHOICE(lw_op, space, lw_space_names),
    NUMBER("stride", lw_op, array.stride),
    NUMBER("count", lw_op, array.length),
    STRING(lw_op, name),
    NUMBER("subscript", lw_op, subscript),
    FLAGS(lw_op, op_flags),
    {0},
};
