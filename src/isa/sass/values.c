// Reads and writes operands as IR values, and appends operations.

#include "isa/sass/reader.h"

#include "base/real.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const sass_operand *sass_take(sass_reader *r)
{
    static const sass_operand absent = {.number = SASS_ZERO, .uniform = SASS_ZERO};
    r->malformed |= r->next >= r->in.count;
    return r->next < r->in.count ? &r->in.operands[r->next++] : &absent;
}

const sass_operand *sass_take_predicate(sass_reader *r)
{
    return r->next < r->in.count && sass_is_predicate(&r->in.operands[r->next]) ? sass_take(r)
                                                                                : NULL;
}

lw_operand sass_number(sass_reader *r, uint64_t bits, uint32_t width)
{
    if (bits >= LW_COUNT(r->small_constants[0]) || (width != 1 && width != 32))
        return lw_module_constant(r->module, bits, width);
    lw_operand *kept = &r->small_constants[width == 32][bits];
    if (kept->kind == LW_UNDEFINED)
        *kept = lw_module_constant(r->module, bits, width);
    return *kept;
}

bool sass_is_number(const sass_reader *r, lw_operand value, uint64_t *bits)
{
    if (value.kind == LW_CONSTANT)
        *bits = r->module->constants.items[value.id].bits;
    return value.kind == LW_CONSTANT;
}

lw_operand sass_register(sass_reader *r, sass_kind kind, uint32_t number)
{
    static const char *const prefixes[] = {"R", "UR", "P", "UP"};
    uint32_t *id = &r->registers[kind - SASS_REGISTER][LW_MIN(number, SASS_ZERO)];
    if (!*id) {
        char name[8] = {0}, *at = name;
        for (const char *prefix = prefixes[kind - SASS_REGISTER]; *prefix; prefix++)
            *at++ = *prefix;
        for (uint32_t unit = number >= 100 ? 100 : number >= 10 ? 10 : 1; unit; unit /= 10)
            *at++ = (char)('0' + number / unit % 10);
        LW_PUSH(r->arena, r->module->registers,
                (lw_scalar){.width = kind >= SASS_PREDICATE ? 1 : 32,
                            .name = lw_strdup(r->arena, name),
                            .uniform = *name == 'U'});
        *id = r->module->registers.count;
    }
    return lw_operand_of(LW_REGISTER, *id - 1);
}

static void add_fields(sass_reader *r, sass_object which, lw_object *object)
{
    const lw_parameters *parameters = which == SASS_ARGUMENTS ? r->options->parameters : NULL;
    const lw_cubin *cubin = which == SASS_USER_BANK ? r->options->cubin : NULL;
    for (uint32_t i = 0; parameters && i < parameters->count; i++) {
        const lw_parameter *p = &parameters->items[i];
        LW_PUSH(r->arena, object->fields,
                (lw_field){.name = p->name, .offset = p->offset, .size = p->size});
    }
    for (uint32_t i = 0; cubin && !cubin->unlinked && i < cubin->constants.count; i++)
        LW_PUSH(r->arena, object->fields, cubin->constants.items[i]);
}

lw_operand sass_object_of(sass_reader *r, sass_object which)
{
    enum {
        FIXED = LW_READ_ONLY | LW_INTERNAL
    };
    static const struct {
        const char *name;
        lw_space space;
        lw_origin origin;
        uint32_t flags;
    } kinds[SASS_OBJECT_COUNT] = {
        [SASS_THREAD_ID] = {"threadIdx", LW_SPACE_INPUT, LW_ORIGIN_LOCAL_ID, LW_READ_ONLY},
        [SASS_BLOCK_ID] = {"blockIdx", LW_SPACE_INPUT, LW_ORIGIN_GROUP_ID, LW_READ_ONLY},
        [SASS_BLOCK_SIZE] = {"blockDim", LW_SPACE_INPUT, LW_ORIGIN_GROUP_SIZE, LW_READ_ONLY},
        [SASS_GRID_SIZE] = {"gridDim", LW_SPACE_INPUT, LW_ORIGIN_GRID_SIZE, LW_READ_ONLY},
        [SASS_LANE_ID] = {"%laneid", LW_SPACE_INPUT, LW_ORIGIN_LANE_ID, LW_READ_ONLY},
        [SASS_STACK_TOP] = {"stack top", LW_SPACE_INPUT, LW_ORIGIN_STACK, FIXED},
        [SASS_MACHINE] = {"special register", LW_SPACE_INPUT, LW_ORIGIN_MACHINE, 0},
        [SASS_BLOCK_STATE] = {"block's register", LW_SPACE_INPUT, LW_ORIGIN_GROUP_ID, FIXED},
        [SASS_ARGUMENTS] = {"parameters", LW_SPACE_CONSTANT, LW_ORIGIN_NONE,
                            LW_READ_ONLY | LW_ARGUMENTS},
        [SASS_DRIVER_BANK] = {"c[0x0]", LW_SPACE_CONSTANT, LW_ORIGIN_NONE, FIXED},
        [SASS_COMPILER_BANK] = {"c[0x2]", LW_SPACE_CONSTANT, LW_ORIGIN_NONE, FIXED},
        [SASS_USER_BANK] = {"c[0x3]", LW_SPACE_CONSTANT, LW_ORIGIN_NONE, LW_READ_ONLY},
        [SASS_ADDRESS_BANK] = {"c[0x4]", LW_SPACE_CONSTANT, LW_ORIGIN_NONE, FIXED},
        [SASS_LINKER] = {"symbols", LW_SPACE_INPUT, LW_ORIGIN_DRAW, FIXED},
        [SASS_GLOBAL] = {"global", LW_SPACE_GLOBAL, LW_ORIGIN_NONE, 0},
        [SASS_SHARED] = {"shared", LW_SPACE_SHARED, LW_ORIGIN_NONE, 0},
        [SASS_GENERIC] = {"generic", LW_SPACE_GENERIC, LW_ORIGIN_NONE, 0},
        [SASS_STACK] = {"stack", LW_SPACE_PRIVATE, LW_ORIGIN_NONE, 0},
        [SASS_SPILLS] = {"spills", LW_SPACE_PRIVATE, LW_ORIGIN_NONE, LW_INTERNAL},
        [SASS_TEXTURE] = {"texture", LW_SPACE_DESCRIPTOR, LW_ORIGIN_NONE, 0},
    };
    if (!r->objects[which]) {
        lw_object object = {.name = kinds[which].name,
                            .space = kinds[which].space,
                            .origin = kinds[which].origin,
                            .flags = kinds[which].flags,
                            .set = LW_NONE,
                            .binding = which == SASS_COMPILER_BANK  ? 2
                                       : which == SASS_USER_BANK    ? 3
                                       : which == SASS_ADDRESS_BANK ? 4
                                                                    : LW_NONE,
                            .function = LW_NONE};
        add_fields(r, which, &object);
        LW_PUSH(r->arena, r->module->objects, object);
        r->objects[which] = r->module->objects.count;
    }
    return lw_operand_of(LW_OBJECT, r->objects[which] - 1);
}

lw_operand sass_temporary(sass_reader *r, uint32_t width)
{
    return lw_function_temporary(r->module, &r->function, width);
}

lw_operand sass_emit(sass_reader *r, lw_op op, uint32_t width, const lw_operand *sources)
{
    lw_operand result = sass_temporary(r, width);
    op.result_count = 1;
    lw_insn_append(r->module, op, &result, sources);
    return result;
}

lw_operand sass_apply(sass_reader *r, lw_op op, uint32_t width, lw_operand source)
{
    op.source_count = 1;
    return sass_emit(r, op, width, &source);
}

// The source that `opcode` gives back when source `i` is this constant, or LW_NONE.
static uint32_t identity_of(lw_opcode opcode, uint32_t width, uint32_t i, uint64_t bits)
{
    bool ones = bits == lw_truncate(UINT64_MAX, width);
    switch (opcode) {
    case LW_OP_IADD:
    case LW_OP_XOR:
        return !bits ? !i : LW_NONE;
    case LW_OP_OR:
        return !bits ? !i : ones ? i : LW_NONE;
    case LW_OP_AND:
        return !bits ? i : ones ? !i : LW_NONE;
    case LW_OP_IMUL:
        return !bits ? i : bits == 1 ? !i : LW_NONE;
    case LW_OP_UMULH:
    case LW_OP_SMULH:
        return !bits ? i : LW_NONE;
    case LW_OP_ISUB:
        return i && !bits ? 0 : LW_NONE;
    case LW_OP_SHL:
    case LW_OP_SHR:
    case LW_OP_SAR:
        return !bits ? 0 : LW_NONE;
    case LW_OP_SELECT:
        return i ? LW_NONE : bits ? 1 : 2;
    default:
        return LW_NONE;
    }
}

lw_operand sass_compute(sass_reader *r, lw_opcode opcode, uint32_t width,
                        const lw_operand sources[3])
{
    uint32_t count = (uint32_t)lw_opcodes[opcode].sources, known = 0;
    uint64_t bits[3] = {0}, result = 0;
    for (uint32_t i = 0; i < count && i < 3; i++) {
        if (!sass_is_number(r, sources[i], &bits[i]))
            continue;
        uint32_t same = identity_of(opcode, width, i, bits[i]);
        if (same != LW_NONE)
            return sources[same];
        known++;
    }
    if (count && known == count &&
        lw_evaluate(opcode, width, lw_operand_width(r->module, &r->function, sources[0]), bits,
                    &result))
        return sass_number(r, result, width);
    return sass_emit(r, (lw_op){.opcode = opcode, .source_count = count}, width, sources);
}

bool sass_known_argument(const sass_reader *r, uint32_t offset, uint32_t size, uint64_t *bits)
{
    const lw_parameters *parameters = r->options->parameters;
    for (uint32_t i = 0; parameters && i < parameters->count; i++) {
        const lw_parameter *p = &parameters->items[i];
        if (p->known && p->size >= size && offset - p->offset < p->size) {
            *bits = p->bits >> (offset - p->offset) * 8 % 64;
            return true;
        }
    }
    return false;
}

lw_operand sass_load_word(sass_reader *r, sass_object which, uint32_t offset)
{
    uint64_t bits = 0;
    if (which == SASS_ARGUMENTS && sass_known_argument(r, offset, 4, &bits))
        return WORD(r, bits);
    if (which == SASS_DRIVER_BANK && r->options->to_run) {
        r->malformed |= !sass_driver_word(r, offset, &bits);
        return WORD(r, bits);
    }
    const lw_resources *resources = r->options->resources;
    if (which == SASS_BLOCK_SIZE && resources && resources->required[0] && offset % 4 == 0)
        return WORD(r, resources->required[offset / 4]);
    return COMPUTE(r, LOAD, 32, sass_object_of(r, which), WORD(r, offset));
}

// nvdisasm keeps the order of the sections, but renames one whose name is taken.
const lw_resources *sass_resources_of(const sass_reader *r, uint32_t section)
{
    const lw_cubin *cubin = r->options->cubin;
    const char *symbol = r->listing->sections.items[section].symbol;
    if (cubin && symbol && section < cubin->functions.count &&
        cubin->functions.count == r->listing->sections.count &&
        lw_starts_with(symbol, cubin->functions.items[section].symbol))
        return &cubin->functions.items[section];
    return lw_cubin_function(cubin, symbol);
}

lw_operand sass_linked_address(sass_reader *r, int64_t addend)
{
    const lw_resources *home = sass_resources_of(r, r->in.listed->section);
    uint32_t slot =
        home ? lw_address_slot(r->options->cubin, home, r->in.listed->address) : LW_NONE;
    if (slot == LW_NONE) {
        r->malformed = true;
        return sass_number(r, 0, 64);
    }
    lw_operand low = sass_load_word(r, SASS_ADDRESS_BANK, slot),
               address = COMPUTE(r, PACK, 64, low, sass_load_word(r, SASS_ADDRESS_BANK, slot + 4));
    return COMPUTE(r, IADD, 64, address, sass_number(r, (uint64_t)addend, 64));
}

static lw_operand symbol_value(sass_reader *r, const sass_operand *operand)
{
    bool high = operand->kind == SASS_SYMBOL && lw_starts_with(operand->text.data, "32@hi");
    if (r->options->to_run)
        return sass_compute(r, high ? LW_OP_HIGH : LW_OP_ZEXT, 32,
                            (lw_operand[3]){sass_linked_address(r, operand->value)});
    uint32_t id = lw_map_intern(&r->symbol_ids, operand->symbol.data, operand->symbol.size,
                                r->symbol_ids.count);
    return COMPUTE(r, IADD, 32, sass_load_word(r, SASS_LINKER, id * 8 + high * 4),
                   WORD(r, high ? 0 : (uint64_t)operand->value));
}

lw_operand sass_word(sass_reader *r, const sass_operand *operand, uint32_t index)
{
    uint32_t offset = 0;
    switch (operand->kind) {
    case SASS_REGISTER:
    case SASS_UNIFORM_REGISTER:
        return operand->number + index >= SASS_ZERO
                   ? WORD(r, 0)
                   : sass_register(r, operand->kind, operand->number + index);
    case SASS_NUMBER:
        return WORD(r, (uint32_t)((operand->negated ? 0 - (uint64_t)operand->value
                                                    : (uint64_t)operand->value) >>
                                  index % 2 * 32));
    case SASS_SYMBOL:
        return symbol_value(r, operand);
    case SASS_CONSTANT:
        if (operand->symbol.size)
            return COMPUTE(
                r, LOAD, 32, sass_object_of(r, SASS_USER_BANK),
                COMPUTE(r, IADD, 32, symbol_value(r, operand), WORD(r, (uint64_t)index * 4)));
        sass_operand word = *operand;
        word.value += (int64_t)index * 4;
        sass_object which = sass_constant_place(r, &word, &offset);
        return sass_load_word(r, which, offset);
    default:
        r->malformed = true;
        return WORD(r, 0);
    }
}

lw_operand sass_integer(sass_reader *r, const sass_operand *operand)
{
    lw_operand value = sass_word(r, operand, 0);
    if (operand->inverted)
        return COMPUTE(r, NOT, 32, value);
    return operand->negated && operand->kind != SASS_NUMBER ? COMPUTE(r, INEG, 32, value) : value;
}

lw_operand sass_pair(sass_reader *r, const sass_operand *operand)
{
    lw_operand low = sass_word(r, operand, 0);
    return COMPUTE(r, PACK, 64, low, sass_word(r, operand, 1));
}

static lw_operand float_literal(sass_reader *r, const sass_operand *operand, uint32_t width)
{
    if (operand->hexadecimal)
        return sass_number(r, (uint64_t)operand->value, width);
    // The text of a NaN leaves out its bits, which matter where it is half of a double.
    uint32_t word = 0;
    bool is_nan = strchr("QS", *operand->text.data);
    if (is_nan && (uint64_t)r->in.listed->address + SASS_INSTRUCTION_BYTES <= r->code.size) {
        memcpy(&word, r->code.data + r->in.listed->address + sizeof word, sizeof word);
        if (isnan(lw_single(word)))
            return sass_number(r, (uint64_t)word << (width - 32), width);
    }
    double value = is_nan ? NAN : strtod(operand->text.data, NULL);
    return sass_number(r, lw_real_bits(operand->negated ? -value : value, width), width);
}

lw_operand sass_float(sass_reader *r, const sass_operand *operand, uint32_t width)
{
    if (operand->kind == SASS_NUMBER)
        return float_literal(r, operand, width);
    lw_operand value = width == 64 ? sass_pair(r, operand) : sass_word(r, operand, 0);
    if (operand->absolute)
        value = COMPUTE(r, FABS, width, value);
    return operand->negated ? COMPUTE(r, FNEG, width, value) : value;
}

lw_operand sass_truth(sass_reader *r, const sass_operand *operand, bool absent)
{
    r->malformed |= operand && !sass_is_predicate(operand);
    if (!operand || !sass_is_predicate(operand))
        return sass_number(r, absent, 1);
    if (operand->number == SASS_ZERO)
        return sass_number(r, !operand->inverted, 1);
    lw_operand value = sass_register(r, operand->kind, operand->number);
    return operand->inverted ? COMPUTE(r, NOT, 1, value) : value;
}

bool sass_keeps(const sass_operand *operand)
{
    return operand && (sass_is_register(operand) || sass_is_predicate(operand)) &&
           operand->number != SASS_ZERO;
}

lw_operand sass_destination(sass_reader *r, const sass_operand *operand, uint32_t index)
{
    r->malformed |= !sass_is_register(operand) && !sass_is_predicate(operand);
    if (!sass_keeps(operand) || operand->number + index >= SASS_ZERO)
        return sass_temporary(r, sass_is_predicate(operand) ? 1 : 32);
    return sass_register(r, operand->kind, operand->number + index);
}

void sass_put(sass_reader *r, const sass_operand *operand, uint32_t index, lw_operand value)
{
    lw_module *module = r->module;
    uint32_t width = lw_operand_width(module, &r->function, value);
    r->malformed |=
        operand && (width == 1 ? !sass_is_predicate(operand) : !sass_is_register(operand));
    if (!sass_keeps(operand))
        return;
    if (width == 64) {
        sass_put(r, operand, index, COMPUTE(r, ZEXT, 32, value));
        sass_put(r, operand, index + 1, COMPUTE(r, HIGH, 32, value));
        return;
    }
    lw_operand to = sass_destination(r, operand, index);
    // The operation that has just made the value can write the register itself.
    const lw_op *last = LW_LAST(module->insns).op_count ? &LW_LAST(module->ops) : NULL;
    lw_operand *result =
        last && last->result_count == 1 ? &module->operands.items[last->first_operand] : NULL;
    if (result && value.kind == LW_TEMPORARY && result->kind == LW_TEMPORARY &&
        result->id == value.id) {
        *result = to;
        r->function.temporaries.count -= value.id + 1U == r->function.temporaries.count;
        return;
    }
    lw_insn_append(module, (lw_op){.opcode = LW_OP_MOV, .result_count = 1, .source_count = 1}, &to,
                   &value);
}
