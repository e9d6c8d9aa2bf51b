// Loads and stores in every space.

#include "isa/sass/reader.h"

#include "gpu/memory.h"

#include <string.h>

enum {
    STACK_POINTER = 1,
    WIDEST = 8, // words
    ALL_WORDS = (1 << WIDEST) - 1,
};

lw_operand sass_address_word(sass_reader *r, const sass_operand *address, bool uniform,
                             uint32_t index)
{
    return sass_word(r,
                     &(sass_operand){.kind = uniform ? SASS_UNIFORM_REGISTER : SASS_REGISTER,
                                     .number = uniform ? address->uniform : address->number},
                     index);
}

// The part of a 32-bit address that is not its displacement.
static lw_operand moving_part(sass_reader *r, const sass_operand *address)
{
    lw_operand sum =
        COMPUTE(r, IMUL, 32, sass_address_word(r, address, false, 0), WORD(r, address->scale));
    sum = COMPUTE(r, IADD, 32, sum, sass_address_word(r, address, true, 0));
    if (address->symbol.size)
        sum = COMPUTE(r, IADD, 32, sum,
                      sass_word(r,
                                &(sass_operand){.kind = SASS_SYMBOL,
                                                .text = address->symbol,
                                                .symbol = address->symbol},
                                0));
    return sum;
}

lw_operand sass_shared_address(sass_reader *r, const sass_operand *address)
{
    return COMPUTE(r, IADD, 32, moving_part(r, address), WORD(r, (uint64_t)address->value));
}

lw_operand sass_offset_of(sass_reader *r, sass_object which, const sass_operand *address)
{
    lw_operand displacement = WORD(r, (uint64_t)address->value);
    if (which == SASS_SHARED)
        return sass_own_offset(r, sass_shared_address(r, address));
    if (which != SASS_GLOBAL && which != SASS_GENERIC)
        return COMPUTE(r, IADD, 32, moving_part(r, address), displacement);
    r->malformed |= address->symbol.size && r->options->to_run;
    lw_operand low = sass_address_word(r, address, false, 0),
               high = address->narrow || !sass_has(&r->in, "E")
                          ? WORD(r, 0)
                          : sass_address_word(r, address, false, 1);
    if (address->uniform != SASS_ZERO) {
        lw_operand base = sass_address_word(r, address, true, 0),
                   carry = COMPUTE(r, CARRY, 1, low, base, lw_build_constant(r->builder, 0, 1));
        high = COMPUTE(r, IADD, 32, high, sass_address_word(r, address, true, 1));
        high = COMPUTE(r, IADD, 32, high, COMPUTE(r, ZEXT, 32, carry));
        low = COMPUTE(r, IADD, 32, low, base);
    }
    return COMPUTE(r, ADDRESS, 64, low, high, displacement);
}

uint32_t sass_size_of(const sass_instruction *in, bool *is_signed)
{
    static const uint32_t sizes[] = {8, 16, 1, 1, 2, 2, 32, 8, 8, 8};
    uint32_t which = sass_which(in, (const char *[]){"64", "128", "U8", "S8", "U16", "S16", "256",
                                                     "F64", "U64", "S64", NULL});
    *is_signed = which == 3 || which == 5;
    return which == LW_NONE ? 4 : sizes[which];
}

static bool is_on_frame(const sass_operand *address)
{
    return address->kind == SASS_MEMORY && address->number == STACK_POINTER &&
           address->uniform == SASS_ZERO;
}

static void survey_stack(sass_reader *r)
{
    sass_instruction in;
    r->stack_surveyed = true;
    for (uint32_t i = r->section->first; i < r->section->end; i++) {
        const char *text = r->listing->instructions.items[i].text;
        if (!strstr(text, "R1"))
            continue;
        sass_decode(&r->listing->instructions.items[i], &in);
        bool adjusts = in.count && in.operands[0].kind == SASS_REGISTER &&
                       in.operands[0].number == STACK_POINTER;
        for (uint32_t k = 0; k < in.count; k++) {
            const sass_operand *o = &in.operands[k];
            r->stack_escapes |= !adjusts && (o->kind == SASS_REGISTER || o->kind == SASS_MEMORY) &&
                                o->number == STACK_POINTER && !is_on_frame(o);
            if (is_on_frame(o) && sass_has(&in, "LU"))
                lw_map_intern(&r->last_uses, &o->value, sizeof o->value, 0);
        }
    }
}

// nvdisasm marks spills, but cuobjdump and older compilers do not. There, a slot is a spill if no
// address is ever made from the stack pointer, or if it is read with .LU, as only spills are.
static sass_object space_of(sass_reader *r, const sass_operand *address)
{
    if (r->in.row->argument != SASS_STACK || !is_on_frame(address))
        return r->in.row->argument;
    if (r->listing->sections.items[r->in.listed->section].marks_spills)
        return lw_equal(r->in.listed->remark, "SpillRefill") ? SASS_SPILLS : SASS_STACK;
    if (!r->stack_surveyed)
        survey_stack(r);
    return !r->stack_escapes ||
                   lw_map_get(&r->last_uses, &address->value, sizeof address->value) != LW_NONE
               ? SASS_SPILLS
               : SASS_STACK;
}

// A load of 256 bits has a group of registers for each four words. The words that `kept` has a bit
// for go to the first registers of their group, and the others are dropped.
static void load_into(sass_reader *r, const sass_operand *const to[2], uint32_t kept, lw_op op,
                      const lw_operand address[2])
{
    bool is_signed = false;
    uint32_t size = sass_size_of(&r->in, &is_signed);
    op.opcode = LW_OP_LOAD;
    op.source_count = 2;
    if (size < 4) {
        lw_operand value = lw_build_value(r->builder, op, size * 8, address);
        sass_put(r, to[0], 0,
                 lw_build_folded(r->builder, is_signed ? LW_OP_SEXT : LW_OP_ZEXT, 32,
                                 (lw_operand[3]){value}));
        return;
    }
    lw_operand results[WIDEST];
    op.result_count = size / 4;
    for (uint32_t i = 0, used[2] = {0}; i < op.result_count; i++)
        results[i] = kept >> i & 1 ? sass_destination(r, to[i / 4], used[i / 4]++)
                                   : lw_build_temporary(r->builder, 32);
    lw_build_op(r->builder, op, results, address);
}

// A predicate after the address says whether to read at all, or to fill with zeros.
static void take_fill(sass_reader *r)
{
    lw_op op = {.opcode = LW_OP_STEER,
                .method = LW_METHOD_FILL,
                .partial_fill = sass_has(&r->in, "ZFILL"),
                .source_count = 1};
    const sass_operand *reads = sass_take_predicate(r);
    if (reads || op.partial_fill)
        lw_build_op(r->builder, op, NULL, (lw_operand[]){sass_truth(r, reads, true)});
}

// An access of 256 bits can have a mask of the words that it moves.
static uint32_t take_word_mask(sass_reader *r)
{
    if (r->next == r->in.count || r->in.operands[r->next].kind != SASS_NUMBER)
        return ALL_WORDS;
    const sass_operand *mask = sass_take(r);
    r->malformed |= mask->negated || (uint64_t)mask->value > ALL_WORDS;
    return (uint32_t)mask->value & ALL_WORDS;
}

// The row gives the space.
void sass_lower_load(sass_reader *r)
{
    sass_take_predicate(r);
    const sass_operand *first = sass_take(r),
                       *second = sass_has(&r->in, "256") ? sass_take(r) : first,
                       *address = sass_take(r);
    sass_object which = space_of(r, address);
    lw_operand place[] = {sass_object_of(r, which), sass_offset_of(r, which, address)};
    uint32_t kept = take_word_mask(r);
    take_fill(r);
    load_into(r, (const sass_operand *[]){second, first}, kept, sass_ordered_access(&r->in), place);
}

// Unoptimised code reads the driver's words as `MOV R0, 0x40; LDC R0, c[0x0][R0]`. Those words are
// found by their fixed offsets, so this returns such an address with the register's value in it.
static sass_operand with_known_index(const sass_reader *r, const sass_operand *address)
{
    sass_operand fixed = *address;
    sass_instruction before;
    if (address->bank || address->number == SASS_ZERO || address->scale != 1 || r->starts_block)
        return fixed;
    sass_decode(r->in.listed - 1, &before);
    const sass_operand *to = &before.operands[0], *value = &before.operands[1];
    if (before.row && before.row->lower == sass_lower_move && !before.row->argument &&
        !before.modifiers.size && before.guard.kind == SASS_ABSENT && before.count == 2 &&
        to->kind == SASS_REGISTER && to->number == address->number && value->kind == SASS_NUMBER) {
        fixed.number = SASS_ZERO;
        fixed.value += value->value;
    }
    return fixed;
}

void sass_lower_constant_load(sass_reader *r)
{
    const sass_operand *to = sass_take(r), address = with_known_index(r, sass_take(r)),
                       *from = &address;
    bool is_signed = false;
    uint32_t size = sass_size_of(&r->in, &is_signed), offset = 0;
    if (size >= 4 && ((from->number == SASS_ZERO && from->uniform == SASS_ZERO) ||
                      sass_constant_place(r, from, &offset) == SASS_DRIVER_BANK)) {
        for (uint32_t i = 0; i < size / 4; i++)
            sass_put(r, to, i, sass_word(r, from, i));
        return;
    }
    sass_object which = sass_constant_place(r, from, &offset);
    lw_operand index = moving_part(r, from), place = WORD(r, offset);
    uint64_t bits = 0;
    if (which == SASS_ARGUMENTS && index.kind == LW_CONSTANT &&
        sass_known_argument(r, offset, size, &bits)) {
        sass_put(
            r, to, 0,
            WORD(r, is_signed ? (uint64_t)lw_signed(bits, size * 8) : lw_truncate(bits, size * 8)));
        return;
    }
    if (which == SASS_COMPILER_BANK && index.kind != LW_CONSTANT && r->in.guard.kind == SASS_ABSENT)
        r->table_offset = index = COMPUTE(r, MOV, 32, index);
    if (index.kind != LW_CONSTANT)
        place = lw_build_value(
            r->builder, (lw_op){.opcode = LW_OP_ELEMENT, .array.stride = 1, .source_count = 2}, 32,
            (lw_operand[]){place, index});
    // An index wraps round the bank, so a negative displacement may mean its upper half.
    if (from->value < 0 && r->options->to_run)
        place = COMPUTE(r, AND, 32, place, WORD(r, LW_CONSTANT_BANK - 1));
    load_into(r, (const sass_operand *[]){to, to}, ALL_WORDS, (lw_op){0},
              (lw_operand[]){sass_object_of(r, which), place});
}

void sass_store(sass_reader *r, lw_op op, lw_operand *sources, uint32_t size)
{
    op.opcode = LW_OP_STORE;
    op.access.value_bytes = LW_MIN(size, 4);
    op.source_count = 2 + size / op.access.value_bytes;
    if (size < 4)
        sources[2] = COMPUTE(r, ZEXT, size * 8, sources[2]);
    lw_build_op(r->builder, op, NULL, sources);
}

void sass_lower_store(sass_reader *r)
{
    bool is_signed = false;
    uint32_t size = sass_size_of(&r->in, &is_signed);
    const sass_operand *address = sass_take(r), *from[2] = {sass_take(r), NULL};
    from[1] = size > 16 ? sass_take(r) : from[0];
    uint32_t kept = take_word_mask(r);
    sass_object which = space_of(r, address);
    lw_operand sources[2 + WIDEST] = {sass_object_of(r, which), sass_offset_of(r, which, address)};
    // As in a load, the words that are kept are in the first registers of their group.
    for (uint32_t i = 0, used[2] = {0}; i < (size + 3) / 4; i++)
        sources[2 + i] = kept >> i & 1 ? sass_word(r, from[i / 4], used[i / 4]++) : WORD(r, 0);
    lw_op op = sass_ordered_access(&r->in);
    op.access.skipped_words = kept ^ ALL_WORDS;
    sass_store(r, op, sources, size);
}

// LDGSTS: a shared address and a global one.
void sass_lower_copy(sass_reader *r)
{
    bool is_signed = false;
    uint32_t size = LW_MAX(sass_size_of(&r->in, &is_signed), 4);
    lw_operand to[2 + WIDEST] = {sass_object_of(r, SASS_SHARED),
                                 sass_offset_of(r, SASS_SHARED, sass_take(r))};
    lw_operand from[] = {sass_object_of(r, SASS_GLOBAL),
                         sass_offset_of(r, SASS_GLOBAL, sass_take(r))};
    take_fill(r);
    for (uint32_t i = 0; i < size / 4; i++)
        to[2 + i] = lw_build_temporary(r->builder, 32);
    lw_build_op(r->builder,
                (lw_op){.opcode = LW_OP_LOAD,
                        .flags = LW_ASYNCHRONOUS,
                        .result_count = size / 4,
                        .source_count = 2},
                to + 2, from);
    sass_store(r, (lw_op){.flags = LW_ASYNCHRONOUS}, to, size);
}
