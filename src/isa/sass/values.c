// Reads and writes the operands of an instruction as values of the IR.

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

bool sass_is_number(const sass_reader *r, lw_operand value, uint64_t *bits)
{
    if (value.kind == LW_CONSTANT)
        *bits = r->module->constants.items[value.id].bits;
    return value.kind == LW_CONSTANT;
}

lw_operand sass_register(sass_reader *r, sass_kind kind, uint32_t number)
{
    bool uniform = kind == SASS_UNIFORM_REGISTER || kind == SASS_UNIFORM_PREDICATE,
         predicate = kind == SASS_PREDICATE || kind == SASS_UNIFORM_PREDICATE;
    lw_operand *declared = &r->registers[uniform][predicate][LW_MIN(number, SASS_ZERO)];
    if (declared->kind != LW_UNDEFINED)
        return *declared;
    char name[8] = {'U', predicate ? 'P' : 'R'}, *at = name + 2;
    for (uint32_t unit = 100; unit; unit /= 10)
        if (number >= unit || unit == 1)
            *at++ = (char)('0' + number / unit % 10);
    *declared = lw_build_register(
        r->builder, (lw_scalar){.width = predicate ? 1 : 32,
                                .name = lw_strdup(r->arena, uniform ? name : name + 1),
                                .uniform = uniform});
    return *declared;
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
    static const uint32_t banks[SASS_OBJECT_COUNT] = {
        [SASS_COMPILER_BANK] = 2, [SASS_USER_BANK] = 3, [SASS_ADDRESS_BANK] = 4};
    if (r->objects[which].kind == LW_UNDEFINED) {
        lw_object object = lw_unbound_object(kinds[which].name, kinds[which].space,
                                             kinds[which].origin, kinds[which].flags);
        if (banks[which])
            object.binding = banks[which];
        add_fields(r, which, &object);
        r->objects[which] = lw_build_object(r->builder, object);
    }
    return r->objects[which];
}

lw_operand sass_apply(sass_reader *r, lw_op op, uint32_t width, lw_operand source)
{
    op.source_count = 1;
    return lw_build_value(r->builder, op, width, &source);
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
        lw_operand of_cluster;
        if (sass_cluster_word(r, offset, &of_cluster))
            return of_cluster;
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
        return lw_build_constant(r->builder, 0, 64);
    }
    lw_operand low = sass_load_word(r, SASS_ADDRESS_BANK, slot),
               address = COMPUTE(r, PACK, 64, low, sass_load_word(r, SASS_ADDRESS_BANK, slot + 4));
    return COMPUTE(r, IADD, 64, address, lw_build_constant(r->builder, (uint64_t)addend, 64));
}

static lw_operand symbol_value(sass_reader *r, const sass_operand *operand)
{
    bool high = operand->kind == SASS_SYMBOL && lw_starts_with(operand->text.data, "32@hi");
    if (r->options->to_run)
        return lw_build_folded(r->builder, high ? LW_OP_HIGH : LW_OP_ZEXT, 32,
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
        return lw_build_constant(r->builder, (uint64_t)operand->value, width);
    // The text of a NaN leaves out its bits, which matter where it is half of a double.
    uint32_t word = 0;
    bool is_nan = strchr("QS", *operand->text.data);
    if (is_nan && r->home &&
        (uint64_t)r->in.listed->address + SASS_INSTRUCTION_BYTES <= r->home->code.size) {
        memcpy(&word, r->home->code.data + r->in.listed->address + sizeof word, sizeof word);
        if (isnan(lw_single(word)))
            return lw_build_constant(r->builder, (uint64_t)word << (width - 32), width);
    }
    double value = is_nan ? NAN : strtod(operand->text.data, NULL);
    return lw_build_constant(r->builder, lw_real_bits(operand->negated ? -value : value, width),
                             width);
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
        return lw_build_constant(r->builder, absent, 1);
    if (operand->number == SASS_ZERO)
        return lw_build_constant(r->builder, !operand->inverted, 1);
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
        return lw_build_temporary(r->builder, sass_is_predicate(operand) ? 1 : 32);
    return sass_register(r, operand->kind, operand->number + index);
}

void sass_put(sass_reader *r, const sass_operand *operand, uint32_t index, lw_operand value)
{
    uint32_t width = lw_built_width(r->builder, value);
    r->malformed |=
        operand && (width == 1 ? !sass_is_predicate(operand) : !sass_is_register(operand));
    if (!sass_keeps(operand))
        return;
    if (width == 64) {
        sass_put(r, operand, index, COMPUTE(r, ZEXT, 32, value));
        sass_put(r, operand, index + 1, COMPUTE(r, HIGH, 32, value));
        return;
    }
    lw_build_final_move(r->builder, sass_destination(r, operand, index), value);
}
