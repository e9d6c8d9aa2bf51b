// Instructions that compute: component by component, or on whole values.

#include "isa/spirv/reader.h"

#include <string.h>

enum {
    MOST_OPERANDS = 4
};

// The attributes of the row's operation for one component of its result.
static lw_wave_attributes wave_attributes(const spv_row *row, uint32_t component)
{
    if (row->op == LW_OP_VOTE_EQUAL)
        return (lw_wave_attributes){.float_width = row->number};
    if (row->method == LW_METHOD_REDUCE || row->method == LW_METHOD_RELATIVE)
        return (lw_wave_attributes){.cluster_size = row->number};
    return (lw_wave_attributes){.mask_word = row->method == LW_METHOD_BALLOT ? component : 0};
}

// The row's operation or formula, for each component. A scalar operand serves them all.
static lw_operand *spv_each_component(spv_reader *r, const spv_value *const *operands,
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
        lw_op op = {.opcode = r->row.op,
                    .method = r->row.method,
                    .combiner = r->row.combiner,
                    .wave = wave_attributes(&r->row, i),
                    .source_count = count};
        results[i] = r->row.formula ? r->row.formula(r, sources, slots[i].width)
                                    : spv_op(r, op, slots[i].width, sources);
    }
    return results;
}

// The row's shape has a letter for each operand; opcodes.def explains them. Here, the letter 'r'
// also swaps the first two operands, which turns "greater" into "less".
void spv_lower_each(spv_reader *r)
{
    const spv_value *operands[MOST_OPERANDS] = {0};
    uint32_t count = 0;
    for (const char *c = r->row.shape; *c; c++) {
        if (*c == '-') {
            spv_word(r);
        } else if (*c == 's') {
            spv_read_scope(r);
        } else if (*c == 'v') {
            operands[count++] = spv_next_value(r);
        } else if (*c == 'r') {
            const spv_value *first = operands[0];
            operands[0] = operands[1];
            operands[1] = first;
        }
    }
    spv_define(r, spv_each_component(r, operands, count), r->type->scalars);
}

void spv_lower_whole(spv_reader *r)
{
    lw_operands sources = {0};
    for (const char *c = r->row.shape; *c; c++) {
        if (*c == '-')
            spv_word(r);
        if (*c == 's')
            spv_read_scope(r);
        if (*c == '.')
            spv_skip_rest(r);
        if (*c == 'v')
            spv_gather(r, &sources, spv_next_value(r));
        while (*c == '*' && spv_more(r))
            spv_gather(r, &sources, spv_next_value(r));
    }
    spv_emit_result(
        r,
        (lw_op){.opcode = r->row.op, .method = r->row.method, .wave = wave_attributes(&r->row, 0)},
        &sources);
}

void spv_lower_reduce_components(spv_reader *r)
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
    bool fuses = !(spv_id_at(r, r->result)->notes.flags & SPV_NO_CONTRACTION);
    // Asking for a scalar for each term counts the operations against the module's limit.
    lw_operand *results = spv_new_scalars(r, r->type->scalars * inner);
    for (uint32_t i = 0; results && i < r->type->scalars; i++) {
        for (uint32_t k = 0; k < inner; k++) {
            lw_operand sources[] = {left->scalars[k * rows + i % rows],
                                    right->scalars[i / rows * inner + k], results[i]};
            lw_op op = {.opcode = k && fuses ? LW_OP_FMA : LW_OP_FMUL,
                        .source_count = k && fuses ? 3 : 2};
            lw_operand term = spv_op(r, op, spv_width(r, sources[0]), sources);
            results[i] = k && !fuses ? spv_binary(r, LW_OP_FADD, results[i], term) : term;
        }
    }
    spv_define(r, results, r->type->scalars);
}

void spv_lower_as(spv_reader *r, void (*lower)(spv_reader *r), lw_opcode opcode, const char *shape)
{
    r->row.op = opcode;
    r->row.shape = shape;
    lower(r);
}

void spv_lower_extended(spv_reader *r)
{
    const spv_id *set = spv_next_id(r);
    uint32_t instruction = spv_word(r);
    if (set->kind != SPV_INSTRUCTION_SET) {
        spv_fail(r, "names an id that is not an instruction set");
    } else if (lw_starts_with(set->string, "NonSemantic.Shader.DebugInfo.")) {
        spv_note_debug_info(r, instruction);
        spv_skip_rest(r);
    } else if (r->block && lw_equal(set->string, "NonSemantic.DebugPrintf")) {
        r->row.method = LW_METHOD_NOTHING;
        spv_lower_as(r, spv_lower_whole, LW_OP_EFFECT, "-*");
    } else if (!r->block || lw_starts_with(set->string, "NonSemantic.") ||
               strstr(set->string, "DebugInfo")) {
        spv_claim(r, r->result, SPV_OTHER);
        spv_skip_rest(r);
    } else if (lw_equal(set->string, "GLSL.std.450")) {
        spv_lower_glsl(r, instruction);
    } else if (lw_equal(set->string, "SPV_AMD_shader_trinary_minmax")) {
        spv_lower_as(r, spv_lower_each, LW_OP_PURE, "vvv");
    } else {
        LW_LAST(r->module->insns).display_text =
            lw_format(r->module->arena, "%s instruction %u", set->string, instruction);
        spv_lower_unknown(r);
    }
}
