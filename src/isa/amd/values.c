// Reads and writes of registers, and operations that keep track of what is known of their results.

#include "isa/amd/reader.h"

#include <string.h>

amd_value amd_number(amd_reader *r, uint32_t bits, uint32_t width)
{
    bits = (uint32_t)lw_truncate(bits, width);
    return (amd_value){
        .operand = lw_build_constant(r->builder, bits, width), .tag = AMD_NUMBER, .number = bits};
}

static void emit(amd_reader *r, lw_op op, const lw_operand *results, const amd_value *sources)
{
    lw_operand operands[AMD_MOST_WORDS] = {{0}};
    for (uint32_t i = 0; i < op.source_count; i++)
        operands[i] = sources[i].operand;
    lw_build_op(r->builder, op, results, operands);
}

amd_value amd_emit(amd_reader *r, lw_op op, uint32_t width, const amd_value *sources)
{
    amd_value result = {.operand = width ? lw_build_temporary(r->builder, width) : (lw_operand){0}};
    op.result_count = width > 0;
    emit(r, op, &result.operand, sources);
    return result;
}

// `other` with a constant, where that decides the result or leaves the other as it is.
static bool fold_identity(amd_reader *r, lw_opcode opcode, uint32_t width, amd_value constant,
                          amd_value other, amd_value *result)
{
    bool zero = !constant.number, ones = constant.number == lw_truncate(UINT32_MAX, width);
    if (constant.tag != AMD_NUMBER)
        return false;
    if (opcode == LW_OP_XOR && ones) {
        *result = COMPUTE(r, NOT, width, other);
        return true;
    }
    *result = (opcode == LW_OP_AND && zero) || (opcode == LW_OP_OR && ones) ? constant : other;
    return opcode == LW_OP_AND || opcode == LW_OP_OR
               ? zero || ones
               : zero && (opcode == LW_OP_XOR || opcode == LW_OP_IADD);
}

static amd_value tag_sum(amd_value sum, amd_value a, amd_value b)
{
    if (a.tag >= AMD_ARGUMENTS && b.tag >= AMD_ARGUMENTS)
        return a.tag == AMD_PC || b.tag == AMD_PC
                   ? (amd_value){.operand = sum.operand,
                                 .tag = LW_MAX(a.tag, b.tag),
                                 .number = a.tag > b.tag ? a.number : b.number}
                   : sum;
    amd_value base = a.tag > b.tag ? a : b, term = a.tag > b.tag ? b : a;
    bool moves = base.tag < AMD_SCRATCH;
    if (base.tag >= AMD_ARGUMENTS && moves && term.tag != AMD_NUMBER)
        return sum;
    sum.tag = base.tag == AMD_NUMBER ? AMD_SUM : base.tag;
    sum.number = base.number + (moves ? term.number : 0);
    return sum;
}

// A result that needs only one half of its first source takes that half, if it stands alone.
static bool fold_half(amd_reader *r, lw_opcode opcode, const amd_value sources[3],
                      amd_value *result)
{
    uint32_t by = sources[1].number, size = sources[2].number;
    if (sources[1].tag != AMD_NUMBER || (opcode == LW_OP_UBFE && sources[2].tag != AMD_NUMBER))
        return false;
    bool low = (opcode == LW_OP_AND && by <= UINT16_MAX) ||
               (opcode == LW_OP_SHL && by % 32 >= 16) ||
               (opcode == LW_OP_UBFE && by < 16 && size <= 16 - by),
         high = (opcode == LW_OP_SHR || opcode == LW_OP_UBFE) && by % 32 >= 16;
    amd_value half = {.operand = sources[0].halves[high]};
    if ((!low && !high) || half.operand.kind == LW_UNDEFINED)
        return false;
    *result =
        amd_compute(r, opcode, 32, (amd_value[]){half, WORD(r, high ? by - 16 : by), sources[2]});
    return true;
}

amd_value amd_compute(amd_reader *r, lw_opcode opcode, uint32_t width, const amd_value sources[3])
{
    uint32_t count = (uint32_t)lw_opcodes[opcode].sources;
    uint64_t bits[3] = {0}, folded = 0;
    bool known = lw_opcodes[opcode].alu;
    for (uint32_t i = 0; i < count; i++) {
        known &= sources[i].tag == AMD_NUMBER;
        bits[i] = sources[i].number;
    }
    amd_value result;
    if (known &&
        lw_evaluate(opcode, width, lw_built_width(r->builder, sources[0].operand), bits, &folded))
        return amd_number(r, (uint32_t)folded, width);
    if (count == 2 && (fold_identity(r, opcode, width, sources[0], sources[1], &result) ||
                       fold_identity(r, opcode, width, sources[1], sources[0], &result)))
        return result;
    if ((opcode == LW_OP_SHL || opcode == LW_OP_SHR || opcode == LW_OP_SAR) &&
        sources[1].tag == AMD_NUMBER && !sources[1].number)
        return sources[0];
    if (fold_half(r, opcode, sources, &result) ||
        (opcode == LW_OP_AND &&
         fold_half(r, opcode, (amd_value[3]){sources[1], sources[0]}, &result)))
        return result;
    if (opcode == LW_OP_SELECT && sources[0].tag == AMD_NUMBER)
        return sources[sources[0].number ? 1 : 2];
    result = amd_emit(r, (lw_op){.opcode = opcode, .source_count = count}, width, sources);
    if (opcode == LW_OP_NOT && sources[0].tag == AMD_COPY)
        return (amd_value){
            .operand = result.operand, .tag = AMD_COPY, .number = sources[0].number ^ 1};
    return opcode == LW_OP_IADD ? tag_sum(result, sources[0], sources[1]) : result;
}

static const char *register_name(amd_reader *r, uint32_t id, bool is_bit)
{
    if (id >= AMD_AGPR && r->options->processor->generation < LW_GFX10)
        return lw_format(r->arena, "a%u", id - AMD_AGPR);
    if (id >= AMD_VGPR)
        return lw_format(r->arena, "v%u", id - AMD_VGPR);
    return id == AMD_SCC ? "scc" : lw_format(r->arena, "s%u%s", id, is_bit ? ".lane" : "");
}

static lw_operand register_of(amd_reader *r, uint32_t id, bool is_bit)
{
    lw_operand *declared = is_bit ? &r->bits[id] : &r->words[id];
    if (declared->kind == LW_UNDEFINED)
        *declared =
            lw_build_register(r->builder, (lw_scalar){.width = is_bit || id == AMD_SCC ? 1 : 32,
                                                      .name = register_name(r, id, is_bit),
                                                      .uniform = !is_bit && id < AMD_VGPR});
    return *declared;
}

static lw_operand half_register_of(amd_reader *r, uint32_t id, uint32_t high)
{
    lw_operand *declared = &r->halves[id - AMD_VGPR][high];
    if (declared->kind == LW_UNDEFINED) {
        const char *name = lw_format(r->arena, "v%u.%s", id - AMD_VGPR, high ? "h" : "l");
        *declared = lw_build_register(r->builder, (lw_scalar){.width = 32, .name = name});
    }
    return *declared;
}

static amd_value ballot(amd_reader *r, amd_value bit)
{
    return amd_emit(r, (lw_op){.opcode = LW_OP_WAVE_TOTAL, .source_count = 1}, 32, &bit);
}

amd_value amd_register(amd_reader *r, uint32_t id)
{
    if (id == AMD_EXEC || id == AMD_EXEC + 1)
        return ballot(r, amd_number(r, 1, 1));
    if (id == AMD_NULL || r->state.tags[id] == AMD_NUMBER)
        return amd_number(r, id == AMD_NULL ? 0 : r->state.numbers[id], id == AMD_SCC ? 1 : 32);
    amd_value word = {.operand = register_of(r, id, false),
                      .tag = r->state.tags[id],
                      .number = r->state.numbers[id]};
    for (uint32_t high = 0; id >= AMD_VGPR && high < 2; high++)
        if (r->state.halves[id - AMD_VGPR] >> high & 1)
            word.halves[high] = half_register_of(r, id, high);
    return word;
}

// The linker or the driver fills in a symbol.
amd_value amd_symbol(amd_reader *r, const char *symbol)
{
    amd_value value = amd_input(r, AMD_DISPATCH, 0);
    const char *name = lw_strndup(r->scratch, symbol, strcspn(symbol, "@+"));
    bool in_table = strstr(symbol, "@gotpc");
    value.tag = in_table ? AMD_IN_GOT : AMD_NAMED;
    value.number = lw_map_intern_string(&r->symbol_ids, name, r->symbols.count);
    if (value.number == r->symbols.count)
        LW_PUSH(r->scratch, r->symbols, name);
    uint32_t constant = lw_map_get_string(&r->listing->constant_ids, name);
    if (lw_equal(name, "SCRATCH_RSRC_DWORD0")) {
        value.tag = AMD_SCRATCH;
        value.number = 0;
    } else if (constant != LW_NONE && !in_table) {
        value.tag = AMD_OBJECT;
        value.number = amd_object_at(r, &r->listing->constants.items[constant]).number;
    }
    return value;
}

static amd_value literal_word(amd_reader *r, const amd_operand *operand, uint32_t index)
{
    const amd_instruction *in = r->in;
    amd_value word = WORD(r, (uint32_t)(operand->bits >> (index ? 32 : 0)));
    if (in->row && in->row->flags & AMD_SHORT_LITERAL && in->type == 'i')
        return WORD(r, (uint32_t)lw_signed(operand->bits, 16));
    // A float's bits depend on the operand's width, and so does the extension of 32 bits to 64.
    bool depends = operand->is_real ? in->width != 32 || operand->size
                                    : index && in->type == 'i' && operand->bits >> 31 == 1;
    return depends ? amd_emit(r, (lw_op){.opcode = LW_OP_PURE, .source_count = 1}, 32, &word)
                   : word;
}

amd_value amd_word(amd_reader *r, const amd_operand *operand, uint32_t index)
{
    switch (operand->kind) {
    case AMD_REGISTER:
        if (operand->first == AMD_SCC)
            return index ? WORD(r, 0) : COMPUTE(r, ZEXT, 32, amd_register(r, AMD_SCC));
        return index < operand->count ? amd_register(r, operand->first + index) : WORD(r, 0);
    case AMD_SYMBOL:
        return amd_symbol(r, operand->text);
    case AMD_LITERAL:
        return r->in->listed->symbol ? amd_symbol(r, r->in->listed->symbol)
                                     : literal_word(r, operand, index);
    default:
        return WORD(r, 0);
    }
}

amd_value amd_field(amd_reader *r, amd_value word, uint32_t shift, uint32_t size, bool is_signed)
{
    amd_value field = shift ? COMPUTE(r, UBFE, 32, word, WORD(r, shift), WORD(r, size))
                            : COMPUTE(r, AND, 32, word, WORD(r, (1U << size) - 1));
    if (!is_signed)
        return field;
    return COMPUTE(r, SAR, 32, COMPUTE(r, SHL, 32, field, WORD(r, 32 - size)), WORD(r, 32 - size));
}

uint32_t amd_gather(amd_reader *r, uint32_t first, amd_value words[AMD_MOST_WORDS], uint32_t count)
{
    for (const amd_operand *o = r->in->operands + first; o < r->in->operands + r->in->count; o++)
        for (uint32_t i = 0; i < (o->kind == AMD_LITERAL ? 1 : o->count) && count < AMD_MOST_WORDS;
             i++)
            words[count++] = amd_word(r, o, i);
    return count;
}

static amd_value bit_in(amd_reader *r, amd_value low, amd_value high)
{
    if (low.tag == AMD_NUMBER && high.tag == AMD_NUMBER && low.number == high.number &&
        low.number + 1 <= 1)
        return amd_number(r, low.number, 1);
    amd_value lane = amd_input(r, AMD_LANE_ID, 0),
              word = r->wave == 64
                         ? COMPUTE(r, SELECT, 32, COMPUTE(r, ULT, 1, lane, WORD(r, 32)), low, high)
                         : low;
    return COMPUTE(r, INE, 1, COMPUTE(r, UBFE, 32, word, lane, WORD(r, 1)), WORD(r, 0));
}

amd_value amd_is_among(amd_reader *r, uint64_t lanes)
{
    return bit_in(r, WORD(r, (uint32_t)lanes), WORD(r, (uint32_t)(lanes >> (r->wave - 32))));
}

amd_value amd_bit_of(amd_reader *r, const amd_operand *operand)
{
    uint32_t id = operand->first;
    bool scalar = operand->kind == AMD_REGISTER && id < AMD_VGPR;
    if (scalar && id == AMD_EXEC)
        return amd_number(r, r->active, 1);
    if (scalar && r->state.bits[id] == AMD_APART)
        return (amd_value){.operand = register_of(r, id, true), .tag = AMD_COPY, .number = 2 * id};
    if (scalar && r->state.bits[id] != AMD_IN_WORD)
        return amd_number(r, r->state.bits[id] == AMD_SET, 1);
    amd_value low = amd_word(r, operand, 0);
    return bit_in(r, low, r->wave == 64 ? amd_word(r, operand, 1) : low);
}

// A register may be written before this value is.
static lw_operand held(amd_reader *r, lw_operand operand)
{
    if (operand.kind != LW_REGISTER)
        return operand;
    return lw_build_value(r->builder, (lw_op){.opcode = LW_OP_MOV, .source_count = 1},
                          lw_built_width(r->builder, operand), &operand);
}

static void defer(amd_reader *r, uint32_t id, bool is_bit, amd_value value)
{
    value.operand = held(r, value.operand);
    for (uint32_t high = 0; high < 2; high++)
        value.halves[high] = id >= AMD_VGPR ? held(r, value.halves[high]) : (lw_operand){0};
    LW_PUSH(r->scratch, r->writes, (amd_write){id, is_bit, value});
}

void amd_put(amd_reader *r, uint32_t id, amd_value word)
{
    r->malformed |= (id == AMD_SCC) != (lw_built_width(r->builder, word.operand) == 1);
    if (id != AMD_NULL && id != AMD_EXEC && id != AMD_EXEC + 1 && (id < AMD_VGPR || r->active))
        defer(r, id, false, word);
}

// An earlier write of the same instruction may have changed the other half.
void amd_put_half(amd_reader *r, uint32_t id, bool high, amd_value half)
{
    bool again = r->writes.count && LW_LAST(r->writes).id == id;
    amd_value old = again ? LW_LAST(r->writes).value : amd_register(r, id);
    half = amd_field(r, half, 0, 16, false);
    amd_value word = COMPUTE(r, OR, 32, COMPUTE(r, SHL, 32, half, WORD(r, high ? 16 : 0)),
                             COMPUTE(r, AND, 32, old, WORD(r, high ? 0xffff : 0xffff0000)));
    word.halves[high] = half.operand;
    word.halves[!high] = old.halves[!high];
    amd_put(r, id, word);
}

void amd_put_bit(amd_reader *r, uint32_t id, amd_value bit)
{
    if (id == AMD_EXEC && r->in->writes_exec) {
        r->exec = bit;
        r->exec_is_set = true;
    }
    if (id < AMD_VGPR && id != AMD_NULL)
        defer(r, id, true, bit);
}

void amd_put_mask(amd_reader *r, const amd_operand *operand, amd_value bit)
{
    r->malformed |= operand->kind != AMD_REGISTER || operand->first >= AMD_SCC;
    bit = r->active ? bit : amd_number(r, 0, 1);
    for (uint32_t i = 0; i < operand->count; i++)
        amd_put(r, operand->first + i, ballot(r, bit));
    amd_put_bit(r, operand->first, bit);
}

void amd_put_results(amd_reader *r, lw_op op, const amd_operand *operand, const amd_value *sources)
{
    lw_operand results[AMD_MOST_WORDS] = {{0}};
    op.result_count = operand ? operand->count : 0;
    for (uint32_t i = 0; i < op.result_count; i++)
        results[i] = lw_build_temporary(r->builder, 32);
    emit(r, op, results, sources);
    for (uint32_t i = 0; i < op.result_count; i++)
        amd_put(r, operand->first + i, (amd_value){.operand = results[i]});
}

static void commit_halves(amd_reader *r, const amd_write *w)
{
    uint8_t *apart = &r->state.halves[w->id - AMD_VGPR];
    *apart = 0;
    for (uint32_t high = 0; high < 2; high++) {
        if (w->value.halves[high].kind == LW_UNDEFINED)
            continue;
        lw_build_move(r->builder, half_register_of(r, w->id, high), w->value.halves[high]);
        *apart |= (uint8_t)(1U << high);
    }
}

// A word's write comes before that of its bit, if it has one.
void amd_commit(amd_reader *r)
{
    for (const amd_write *w = r->writes.items; w && w < r->writes.items + r->writes.count; w++) {
        lw_build_move(r->builder, register_of(r, w->id, w->is_bit), w->value.operand);
        if (r->exec.tag == AMD_COPY && r->exec.number / 2 == w->id)
            r->exec.tag = AMD_UNKNOWN;
        if (w->is_bit && w->id == AMD_EXEC && r->in->writes_exec)
            r->exec.operand = w->value.operand;
        if (w->is_bit) {
            r->state.bits[w->id] = w->value.tag != AMD_NUMBER ? AMD_APART
                                   : w->value.number          ? AMD_SET
                                                              : AMD_CLEAR;
            continue;
        }
        bool kept = w->value.tag != AMD_UNKNOWN && w->value.tag != AMD_COPY;
        r->state.tags[w->id] = (uint8_t)(kept ? w->value.tag : AMD_UNKNOWN);
        r->state.numbers[w->id] = kept ? w->value.number : 0;
        if (w->id < AMD_VGPR)
            r->state.bits[w->id] = AMD_IN_WORD;
        else
            commit_halves(r, w);
    }
    r->writes.count = 0;
}
