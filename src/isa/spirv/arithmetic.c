// Instructions that compute: component by component, on whole values, and GLSL.std.450.

#include "isa/spirv/reader.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <string.h>

enum {
    MOST_OPERANDS = 4
};

// Applies `op` to each component. A scalar operand serves every component.
static lw_operand *each_component(spv_reader *r, lw_opcode opcode, const spv_value *const *operands,
                                  uint32_t count)
{
    for (uint32_t k = 0; k < count; k++)
        if (operands[k]->count != 1 && operands[k]->count != r->type->scalars)
            spv_fail(r, "has operands that do not fit its result type");
    const spv_slot *slots = spv_slots(r, r->type, (spv_layout){0});
    lw_operand *results = spv_new_scalars(r, r->type->scalars);
    for (uint32_t i = 0; slots && results && i < r->type->scalars; i++) {
        lw_operand sources[MOST_OPERANDS] = {0};
        for (uint32_t k = 0; k < count; k++)
            sources[k] = operands[k]->scalars[operands[k]->count == 1 ? 0 : i];
        results[i] =
            spv_op(r, (lw_op){.opcode = opcode, .source_count = count}, slots[i].width, sources);
    }
    return results;
}

// Shape: `r` reverses the two operands, which turns "greater" into "less".
void spv_lower_each(spv_reader *r)
{
    const spv_value *operands[MOST_OPERANDS] = {0};
    uint32_t count = 0;
    for (const char *c = r->row.shape; *c; c++) {
        if (*c == '-') {
            spv_word(r);
        } else if (*c == 'v') {
            operands[count++] = spv_next_value(r);
        } else {
            const spv_value *first = operands[0];
            operands[0] = operands[1];
            operands[1] = first;
        }
    }
    spv_define(r, each_component(r, r->row.op, operands, count), r->type->scalars);
}

void spv_lower_whole(spv_reader *r)
{
    lw_operands sources = {0};
    for (const char *c = r->row.shape; *c; c++) {
        if (*c == '-')
            spv_word(r);
        if (*c == 'v')
            spv_gather(r, &sources, spv_next_value(r));
        while (*c == '*' && spv_more(r))
            spv_gather(r, &sources, spv_next_value(r));
    }
    spv_emit_result(r, (lw_op){.opcode = r->row.op}, &sources);
}

void spv_lower_fold(spv_reader *r)
{
    const spv_value *vector = spv_next_value(r);
    lw_operand *result = lw_copy(r->scratch, vector->scalars, 1, sizeof *result);
    for (uint32_t i = 1; i < vector->count; i++)
        *result = spv_binary(r, r->row.op, *result, vector->scalars[i]);
    spv_define(r, result, 1);
}

// Every product is a column-major (rows x inner) times (inner x columns).
void spv_lower_product(spv_reader *r)
{
    const spv_value *left = spv_next_value(r), *right = spv_next_value(r);
    uint32_t inner = left->type->length;
    if (r->opcode == SpvOpOuterProduct)
        inner = 1;
    if (!inner || left->count % inner || right->count % inner ||
        (uint64_t)(left->count / inner) * (right->count / inner) != r->type->scalars) {
        spv_fail(r, "has operands that do not fit its result type");
        return;
    }
    uint32_t rows = left->count / inner;
    lw_operand *results = spv_new_scalars(r, r->type->scalars * inner);
    for (uint32_t i = 0; results && i < r->type->scalars; i++) {
        for (uint32_t k = 0; k < inner; k++) {
            lw_operand sources[] = {left->scalars[k * rows + i % rows],
                                    right->scalars[i / rows * inner + k], results[i]};
            lw_op op = {.opcode = k ? LW_OP_FMA : LW_OP_FMUL, .source_count = k ? 3 : 2};
            results[i] = spv_op(r, op, spv_width(r, sources[0]), sources);
        }
    }
    spv_define(r, results, r->type->scalars);
}

static void lower_as(spv_reader *r, void (*lower)(spv_reader *r), lw_opcode opcode,
                     const char *shape)
{
    r->row.op = opcode;
    r->row.shape = shape;
    lower(r);
}

static void lower_clamp(spv_reader *r, lw_opcode larger, lw_opcode smaller)
{
    const spv_value *value = spv_next_value(r), *low = spv_next_value(r), *high = spv_next_value(r);
    spv_value raised = *value;
    raised.scalars = each_component(r, larger, (const spv_value *[]){value, low}, 2);
    raised.count = (uint32_t)r->type->scalars;
    if (raised.scalars)
        spv_define(r, each_component(r, smaller, (const spv_value *[]){&raised, high}, 2),
                   r->type->scalars);
}

// Modf and Frexp give their second result through a pointer.
static void lower_split(spv_reader *r)
{
    const spv_value *value = spv_next_value(r), *pointer = spv_next_pointer(r);
    lw_operands sources = {0};
    spv_gather(r, &sources, value);
    spv_store(r, pointer, pointer->pointee,
              spv_emit(r, (lw_op){.opcode = LW_OP_PURE}, pointer->pointee, &sources));
    spv_define(r, each_component(r, LW_OP_PURE, &value, 1), r->type->scalars);
}

typedef struct glsl_row {
    lw_opcode op;
    const char *shape;
} glsl_row;

// Those that work component by component. The ones from Sin to InverseSqrt are transcendental.
static const glsl_row glsl_rows[GLSLstd450Count] = {
    [GLSLstd450Round] = {LW_OP_PURE, "v"},
    [GLSLstd450RoundEven] = {LW_OP_PURE, "v"},
    [GLSLstd450Trunc] = {LW_OP_TRUNC, "v"},
    [GLSLstd450FAbs] = {LW_OP_FABS, "v"},
    [GLSLstd450SAbs] = {LW_OP_IABS, "v"},
    [GLSLstd450FSign] = {LW_OP_PURE, "v"},
    [GLSLstd450SSign] = {LW_OP_PURE, "v"},
    [GLSLstd450Floor] = {LW_OP_FLOOR, "v"},
    [GLSLstd450Ceil] = {LW_OP_CEIL, "v"},
    [GLSLstd450Fract] = {LW_OP_FRACT, "v"},
    [GLSLstd450Radians] = {LW_OP_PURE, "v"},
    [GLSLstd450Degrees] = {LW_OP_PURE, "v"},
    [GLSLstd450Atan2] = {LW_OP_TRANSCENDENTAL, "vv"},
    [GLSLstd450Pow] = {LW_OP_TRANSCENDENTAL, "vv"},
    [GLSLstd450FMin] = {LW_OP_FMIN, "vv"},
    [GLSLstd450FMax] = {LW_OP_FMAX, "vv"},
    [GLSLstd450NMin] = {LW_OP_FMIN, "vv"},
    [GLSLstd450NMax] = {LW_OP_FMAX, "vv"},
    [GLSLstd450UMin] = {LW_OP_UMIN, "vv"},
    [GLSLstd450UMax] = {LW_OP_UMAX, "vv"},
    [GLSLstd450SMin] = {LW_OP_SMIN, "vv"},
    [GLSLstd450SMax] = {LW_OP_SMAX, "vv"},
    [GLSLstd450FMix] = {LW_OP_PURE, "vvv"},
    [GLSLstd450Step] = {LW_OP_PURE, "vv"},
    [GLSLstd450SmoothStep] = {LW_OP_TRANSCENDENTAL, "vvv"},
    [GLSLstd450Fma] = {LW_OP_FMA, "vvv"},
    [GLSLstd450Ldexp] = {LW_OP_PURE, "vv"},
    [GLSLstd450FindILsb] = {LW_OP_PURE, "v"},
    [GLSLstd450FindSMsb] = {LW_OP_PURE, "v"},
    [GLSLstd450FindUMsb] = {LW_OP_PURE, "v"},
};

static void lower_glsl(spv_reader *r, uint32_t instruction)
{
    if (instruction == GLSLstd450Bad || instruction >= GLSLstd450Count)
        spv_lower_unknown(r);
    else if (glsl_rows[instruction].shape)
        lower_as(r, spv_lower_each, glsl_rows[instruction].op, glsl_rows[instruction].shape);
    else if (instruction >= GLSLstd450Sin && instruction <= GLSLstd450InverseSqrt)
        lower_as(r, spv_lower_each, LW_OP_TRANSCENDENTAL, "v");
    else if (instruction == GLSLstd450FClamp || instruction == GLSLstd450NClamp)
        lower_clamp(r, LW_OP_FMAX, LW_OP_FMIN);
    else if (instruction == GLSLstd450UClamp)
        lower_clamp(r, LW_OP_UMAX, LW_OP_UMIN);
    else if (instruction == GLSLstd450SClamp)
        lower_clamp(r, LW_OP_SMAX, LW_OP_SMIN);
    else if (instruction == GLSLstd450Modf || instruction == GLSLstd450Frexp)
        lower_split(r);
    else if (instruction >= GLSLstd450InterpolateAtCentroid &&
             instruction <= GLSLstd450InterpolateAtOffset)
        spv_lower_load(r);
    else if (instruction >= GLSLstd450Length && instruction <= GLSLstd450Refract)
        lower_as(r, spv_lower_whole, LW_OP_TRANSCENDENTAL, "*");
    else
        lower_as(r, spv_lower_whole, LW_OP_PURE, "*");
}

void spv_lower_extended(spv_reader *r)
{
    const spv_id *set = spv_next_id(r);
    uint32_t instruction = spv_word(r);
    if (set->kind != SPV_INSTRUCTION_SET) {
        spv_fail(r, "names an id that is not an instruction set");
    } else if (lw_starts_with(set->string, "NonSemantic.Shader.DebugInfo.")) {
        spv_note_debug_info(r, instruction);
    } else if (r->block && lw_equal(set->string, "NonSemantic.DebugPrintf")) {
        lower_as(r, spv_lower_whole, LW_OP_EFFECT, "-*");
    } else if (!r->block || lw_starts_with(set->string, "NonSemantic.") ||
               strstr(set->string, "DebugInfo")) {
        spv_claim(r, r->result, SPV_OTHER);
    } else if (lw_equal(set->string, "GLSL.std.450")) {
        lower_glsl(r, instruction);
    } else if (lw_equal(set->string, "SPV_AMD_shader_trinary_minmax")) {
        lower_as(r, spv_lower_each, LW_OP_PURE, "vvv");
    } else {
        LW_LAST(r->module->insns).text =
            lw_format(r->module->arena, "%s instruction %u", set->string, instruction);
        spv_lower_unknown(r);
    }
}
