// Conditions: compares, selects, logic on masks, and the changes of EXEC.
//
// Whether a mask is empty is judged as if the lane were alone in its wave, wherever its bit is
// known. Any lane computes the same alone as in company, and compilers test masks only to skip what
// no lane needs.

#include "isa/amd/reader.h"

#include <string.h>

static const amd_operand EXEC = {.kind = AMD_REGISTER, .first = AMD_EXEC, .count = 2},
                         VCC = {.kind = AMD_REGISTER, .first = AMD_VCC, .count = 2};

static amd_value any_lane(amd_reader *r, amd_value bit)
{
    return bit.tag == AMD_NUMBER ? bit : COMPUTE(r, VOTE_ANY, 1, bit);
}

static bool is_mask(const amd_reader *r, const amd_operand *operand)
{
    if (operand->kind == AMD_LITERAL)
        return lw_truncate(operand->bits + 1, r->wave) <= 1 && !r->in->listed->symbol &&
               r->in->width == r->wave;
    return operand->kind == AMD_REGISTER && operand->first < AMD_VGPR &&
           (operand->first == AMD_EXEC || r->state.bits[operand->first] != AMD_IN_WORD);
}

// A mask is spilled and moved one word at a time, and its bit goes with the low word.
void amd_lower_mask(amd_reader *r)
{
    const amd_instruction *in = r->in;
    bool masks = in->writes_exec, logic = in->count > 2;
    for (uint32_t i = 1; i < in->count; i++)
        masks |= is_mask(r, &in->operands[i]);
    if (!masks || (in->width != r->wave && !lw_equal(in->stem, "mov")))
        return;
    amd_value bits[3] = {0};
    for (uint32_t i = 1; i < LW_MIN(in->count, 3); i++)
        bits[i - 1] = amd_bit_of(r, &in->operands[i]);
    amd_value bit = amd_evaluate(r, 1, bits);
    if (in->row->flags & AMD_WIDENS_TO_QUADS && !in->writes_exec &&
        in->operands[1].first != AMD_EXEC)
        bit = amd_emit(r, (lw_op){.opcode = LW_OP_PURE, .source_count = 1}, 1, &bit);
    amd_put_bit(r, in->operands[0].first, bit);
    // A word of ones or zeros is also a number, and what is made of it may be no mask.
    bool numbers = logic;
    for (uint32_t i = 1; i < in->count; i++)
        numbers &= in->operands[i].kind == AMD_LITERAL ||
                   (in->operands[i].first != AMD_EXEC &&
                    (r->state.bits[in->operands[i].first % AMD_VGPR] == AMD_IN_WORD ||
                     r->state.tags[in->operands[i].first] == AMD_NUMBER));
    if (!(in->row->flags & AMD_KEEPS_SCC) && !numbers)
        amd_put(r, AMD_SCC, any_lane(r, bit));
}

void amd_lower_save_exec(amd_reader *r)
{
    const amd_operand *to = r->in->operands;
    amd_value bits[3] = {amd_bit_of(r, &r->in->operands[1]), amd_bit_of(r, &EXEC)},
              bit = amd_evaluate(r, 1, bits);
    for (uint32_t i = 0; i < to->count; i++)
        amd_put(r, to->first + i, amd_register(r, AMD_EXEC));
    amd_put_bit(r, to->first, strstr(r->in->stem, "wrexec") ? bit : bits[1]);
    amd_put_bit(r, AMD_EXEC, bit);
    amd_put(r, AMD_SCC, any_lane(r, bit));
}

typedef struct relation {
    const char *names;
    lw_opcode opcodes[3]; // unsigned, signed, real
    bool swaps;
} relation;

static const relation relations[] = {
    {"eq", {LW_OP_IEQ, LW_OP_IEQ, LW_OP_FEQ}, false},
    {"ne lg", {LW_OP_INE, LW_OP_INE, LW_OP_FNE}, false},
    {"lt", {LW_OP_ULT, LW_OP_SLT, LW_OP_FLT}, false},
    {"le", {LW_OP_ULE, LW_OP_SLE, LW_OP_FLE}, false},
    {"gt", {LW_OP_ULT, LW_OP_SLT, LW_OP_FLT}, true},
    {"ge", {LW_OP_ULE, LW_OP_SLE, LW_OP_FLE}, true},
    {"neq", {LW_OP_INE, LW_OP_INE, LW_OP_FNEU}, false},
    {"nlg", {LW_OP_IEQ, LW_OP_IEQ, LW_OP_FEQU}, false},
    {"nge", {LW_OP_ULT, LW_OP_SLT, LW_OP_FLTU}, false},
    {"ngt", {LW_OP_ULE, LW_OP_SLE, LW_OP_FLEU}, false},
    {"nle", {LW_OP_ULT, LW_OP_SLT, LW_OP_FLTU}, true},
    {"nlt", {LW_OP_ULE, LW_OP_SLE, LW_OP_FLEU}, true},
};

static amd_value compare_words(amd_reader *r, const relation *how, uint32_t kind, uint32_t index)
{
    amd_value sources[3] = {amd_source(r, how->swaps, index), amd_source(r, !how->swaps, index)};
    return amd_compute(r, how->opcodes[kind], 1, sources);
}

static amd_value compare(amd_reader *r)
{
    const amd_instruction *in = r->in;
    const char *name = strchr(in->stem, '_');
    uint32_t kind = in->type == 'f' ? 2 : in->type == 'i';
    bool exact = name && (in->width == 32 || in->type != 'f');
    for (const relation *how = relations; exact && how < relations + LW_COUNT(relations); how++) {
        if (!lw_is_one_of(name + 1, how->names))
            continue;
        if (in->width != 64)
            return compare_words(r, how, kind, 0);
        amd_value low = compare_words(r, how, 0, 0), high = compare_words(r, how, kind, 1);
        if (how->opcodes[0] == LW_OP_IEQ)
            return COMPUTE(r, AND, 1, low, high);
        if (how->opcodes[0] == LW_OP_INE)
            return COMPUTE(r, OR, 1, low, high);
        return COMPUTE(r, SELECT, 1, compare_words(r, relations, 0, 1), low, high);
    }
    return amd_approximate(r, 1);
}

// From gfx10, a compare that writes EXEC writes nothing else.
void amd_lower_compare(amd_reader *r)
{
    const amd_instruction *in = r->in;
    amd_value bit = COMPUTE(r, AND, 1, compare(r), amd_is_among(r, ~in->idle_lanes));
    if (!in->vector) {
        amd_put(r, AMD_SCC, bit);
        return;
    }
    if (in->destinations || !in->writes_exec)
        amd_put_mask(r, in->destinations ? in->operands : &VCC, bit);
    if (in->writes_exec)
        amd_put_mask(r, &EXEC, bit);
}

// The vector form takes its second source if the test holds, and the scalar form its first. s_cmov
// otherwise keeps its destination.
void amd_lower_select(amd_reader *r)
{
    const amd_instruction *in = r->in;
    bool keeps = in->row->flags & AMD_ACCUMULATES;
    const amd_operand *to = in->operands, *other = keeps ? to : &in->operands[2];
    amd_value test = !in->vector ? amd_register(r, AMD_SCC)
                                 : amd_bit_of(r, in->count > 3 ? &in->operands[3] : &VCC);
    for (uint32_t i = 0; i < to->count; i++)
        amd_put_result(r, i,
                       COMPUTE(r, SELECT, 32, test, amd_source(r, in->vector, i),
                               keeps ? amd_word(r, to, i) : amd_source(r, !in->vector, i)));
    bool masks =
        !in->vector && (in->writes_exec || (is_mask(r, &in->operands[1]) && is_mask(r, other)));
    if (masks) {
        amd_value yes = amd_bit_of(r, &in->operands[1]), no = amd_bit_of(r, other);
        amd_put_bit(r, to->first,
                    COMPUTE(r, OR, 1, COMPUTE(r, AND, 1, test, yes),
                            COMPUTE(r, AND, 1, COMPUTE(r, NOT, 1, test), no)));
    }
    if (!masks && !in->listed->inherits)
        LW_LAST(r->module->insns).role = LW_ROLE_SELECT;
}

// Whatever the analysis makes of a scalar, the whole wave goes one way.
amd_value amd_condition(amd_reader *r)
{
    if (!r->in->row)
        return amd_register(r, AMD_SCC);
    const char *name = r->in->stem + strlen("cbranch_");
    amd_value holds = lw_starts_with(name, "scc") ? amd_register(r, AMD_SCC)
                                                  : amd_bit_of(r, *name == 'v' ? &VCC : &EXEC);
    holds = any_lane(r, holds);
    return lw_is_one_of(name, "scc0 vccz execz") ? COMPUTE(r, NOT, 1, holds) : holds;
}
