// Where lanes wait for each other: convergence barriers, WARPSYNC, and the barriers of a block.

#include "isa/sass/reader.h"

#include <stdlib.h>

// `source` may be NULL.
static void steer(sass_reader *r, lw_method method, uint32_t number, const lw_operand *source)
{
    lw_build_op(r->builder,
                (lw_op){.opcode = LW_OP_STEER,
                        .method = method,
                        .convergence_barrier = number,
                        .source_count = source != NULL},
                NULL, source);
}

// Of B0 to B15; LW_NONE for any other operand.
static uint32_t number_of(const sass_operand *operand)
{
    char *end = NULL;
    if (operand->kind != SASS_WORD || *operand->text.data != 'B' || operand->text.size < 2)
        return LW_NONE;
    unsigned long number = strtoul(operand->text.data + 1, &end, 10);
    return number < LW_CONVERGENCE_BARRIERS && end == operand->text.data + operand->text.size
               ? (uint32_t)number
               : LW_NONE;
}

// BSSY, BSYNC, BREAK and YIELD. The row gives the method.
void sass_lower_converge(sass_reader *r)
{
    lw_method method = r->in.row->argument;
    const sass_operand *predicate = sass_take_predicate(r);
    uint32_t number = method == LW_METHOD_YIELD ? 0 : number_of(sass_take(r));
    r->malformed |= number == LW_NONE;
    steer(r, method, number,
          method == LW_METHOD_ABANDON ? (lw_operand[]){sass_truth(r, predicate, true)} : NULL);
}

// A collective runs the next instruction for the lanes of each mask in turn.
void sass_lower_warp_sync(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    lw_operand mask =
        sass_has(in, "ALL") || !in->count ? WORD(r, UINT32_MAX) : sass_integer(r, sass_take(r));
    const lw_sass_listing_insn *next = in->listed + 1;
    bool exchanges = sass_has(in, "COLLECTIVE") &&
                     next < r->listing->instructions.items + r->listing->instructions.count &&
                     !lw_starts_with(next->text, "NOP") && !lw_starts_with(next->text, "BAR");
    steer(r, exchanges || sass_has(in, "EXCLUSIVE") ? LW_METHOD_COLLECT : LW_METHOD_SYNC, 0, &mask);
    LW_LAST(r->module->ops).order = sass_barrier_order(LW_SYNC_WAVE, LW_ORDERING_ACQ_REL);
}

// BMOV saves a convergence barrier in a register, around a call, or puts it back.
void sass_lower_barrier_move(sass_reader *r)
{
    const sass_operand *to = sass_take(r), *from = sass_take(r);
    // On sm_87 a kernel starts by passing a mask down all the barriers, none of which is in use.
    if (number_of(to) != LW_NONE && (from->kind == SASS_NUMBER || number_of(from) != LW_NONE))
        return;
    if (number_of(to) != LW_NONE && sass_is_register(from)) {
        steer(r, LW_METHOD_RESTORE, number_of(to), (lw_operand[]){sass_word(r, from, 0)});
    } else if (number_of(from) == LW_NONE || !sass_is_register(to)) {
        r->next = 0;
        sass_lower_request(r);
    } else if (sass_keeps(to)) {
        sass_put(r, to, 0,
                 lw_build_value(r->builder,
                                (lw_op){.opcode = LW_OP_EFFECT,
                                        .method = LW_METHOD_SAVE,
                                        .convergence_barrier = number_of(from)},
                                32, NULL));
    }
}

// BAR.RED leaves a count and a verdict in registers that have no name, for B2R to read.
static const sass_operand BARRIER_COUNT = {.kind = SASS_REGISTER, .number = SASS_ZERO},
                          BARRIER_VERDICT = {.kind = SASS_PREDICATE, .number = SASS_ZERO};

static lw_operand hidden(sass_reader *r, const sass_operand *operand)
{
    return sass_register(r, operand->kind, operand->number);
}

// Its number, and perhaps a count of threads. One with a count, or one that only arrives, is for
// part of the block.
void sass_lower_barrier(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    bool reduces = sass_has(in, "RED") && in->count, all = sass_has(in, "AND"),
         arrives = sass_has(in, "ARV");
    lw_operand test = {0}, sources[2] = {0};
    if (reduces) {
        test = sass_truth(r, &in->operands[in->count - 1], true);
        test = all ? COMPUTE(r, NOT, 1, test) : test;
        steer(r, LW_METHOD_VOTE, 0, &test);
    }
    lw_op op = {.opcode = LW_OP_BARRIER,
                .order = sass_barrier_order(LW_SYNC_WORKGROUP,
                                            arrives ? LW_ORDERING_RELEASE : LW_ORDERING_ACQ_REL),
                .source_count = LW_MIN(in->count - reduces, 2)};
    for (uint32_t i = 0; i < op.source_count; i++)
        sources[i] = sass_word(r, sass_take(r), 0);
    // When both are in registers they share one, with the count in its upper half.
    if (op.source_count > 1 && sass_is_register(&in->operands[0]) &&
        sass_is_register(&in->operands[1])) {
        sources[0] = sass_field(r, sources[0], 0, 4, false);
        sources[1] = sass_field(r, sources[1], 16, 12, false);
    }
    if (op.source_count > 1 || arrives) {
        op.opcode = LW_OP_EFFECT;
        op.method = arrives ? LW_METHOD_ARRIVE : LW_METHOD_WAIT;
    }
    lw_build_op(r->builder, op, NULL, sources);
    if (!reduces)
        return;
    lw_operand count = hidden(r, &BARRIER_COUNT), verdict = hidden(r, &BARRIER_VERDICT);
    lw_build_op(r->builder,
                (lw_op){.opcode = LW_OP_GROUP_COUNT, .result_count = 1, .source_count = 1}, &count,
                &test);
    lw_build_op(
        r->builder,
        (lw_op){.opcode = all ? LW_OP_IEQ : LW_OP_INE, .result_count = 1, .source_count = 2},
        &verdict, (lw_operand[]){count, WORD(r, 0)});
}

void sass_lower_barrier_result(sass_reader *r)
{
    sass_put(r, sass_take(r), 0, hidden(r, &BARRIER_COUNT));
    sass_put(r, sass_take_predicate(r), 0, hidden(r, &BARRIER_VERDICT));
}
