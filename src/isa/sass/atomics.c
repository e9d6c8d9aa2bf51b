// Atomics, and the mbarriers in shared memory that asynchronous copies report to.

#include "isa/sass/reader.h"

typedef struct float_type {
    const char *name;
    lw_method method;
    uint32_t bytes;
} float_type;

// NULL for an atomic on integers.
static const float_type *float_type_of(const sass_instruction *in)
{
    static const float_type types[] = {
        {"F32", LW_METHOD_COMBINE, 4},
        {"F64", LW_METHOD_COMBINE, 8},
        {"F32x2", LW_METHOD_COMBINE_FLOATS, 8},
        {"F32x4", LW_METHOD_COMBINE_FLOATS, 16},
        {"F16x2", LW_METHOD_COMBINE_HALVES, 4},
        {"F16x4", LW_METHOD_COMBINE_HALVES, 8},
        {"F16x8", LW_METHOD_COMBINE_HALVES, 16},
        {"BF16x2", LW_METHOD_COMBINE_BFLOATS, 4},
        {"BF16x4", LW_METHOD_COMBINE_BFLOATS, 8},
        {"BF16x8", LW_METHOD_COMBINE_BFLOATS, 16},
    };
    for (size_t i = 0; i < LW_COUNT(types); i++)
        if (sass_has(in, types[i].name))
            return &types[i];
    return NULL;
}

static void choose_method(const sass_instruction *in, const float_type *real, lw_op *op)
{
    static const char *const names[] = {"ADD", "MIN",  "MAX", "AND", "OR",     "XOR", "EXCH",
                                        "CAS", "CAST", "INC", "DEC", "ARRIVE", NULL};
    static const lw_opcode combiners[][3] = {{LW_OP_IADD, LW_OP_IADD, LW_OP_FADD},
                                             {LW_OP_UMIN, LW_OP_SMIN, LW_OP_FMIN},
                                             {LW_OP_UMAX, LW_OP_SMAX, LW_OP_FMAX},
                                             {LW_OP_AND, LW_OP_AND},
                                             {LW_OP_OR, LW_OP_OR},
                                             {LW_OP_XOR, LW_OP_XOR}};
    static const lw_method others[] = {LW_METHOD_EXCHANGE,         LW_METHOD_COMPARE_EXCHANGE,
                                       LW_METHOD_COMPARE_EXCHANGE, LW_METHOD_INCREMENT,
                                       LW_METHOD_DECREMENT,        LW_METHOD_PHASE_80};
    uint32_t which = sass_has(in, "POPC") ? 0 : sass_which(in, names);
    if (which < LW_COUNT(combiners)) {
        op->method = real ? real->method : LW_METHOD_COMBINE;
        op->combiner = combiners[which][real ? 2 : sass_has(in, "S32") || sass_has(in, "S64")];
    } else if (which != LW_NONE) {
        op->method = others[which - LW_COUNT(combiners)];
    }
}

static lw_operand value_at(sass_reader *r, const sass_operand *operand, uint32_t word,
                           uint32_t width)
{
    lw_operand low = sass_word(r, operand, word);
    return width == 64 ? COMPUTE(r, PACK, 64, low, sass_word(r, operand, word + 1)) : low;
}

// Results, if there are any, come before the address. CAST says whether it stored. A predicate
// otherwise says that the space could do the operation, as every space here can.
void sass_lower_atomic(sass_reader *r)
{
    const float_type *real = float_type_of(&r->in);
    uint32_t bytes = real ? real->bytes : sass_size_of(&r->in, &(bool){false}),
             width = bytes >= 8 ? 64 : 32, parts = bytes == 16 ? 2 : 1;
    lw_operand sources[6] = {sass_object_of(r, r->in.row->argument)}, old[2] = {0};
    lw_op op = {.opcode = LW_OP_ATOMIC,
                .flags = sass_has(&r->in, "FTZ") ? LW_FLUSHES : 0,
                .access.value_bytes = parts == 2 ? bytes : 0,
                .order = sass_atomic_order(&r->in, r->in.row->argument),
                .source_count = 2};
    choose_method(&r->in, real, &op);
    const sass_operand *flag = sass_take_predicate(r), *address = sass_take(r),
                       *to = sass_is_register(address) ? address : NULL;
    sources[1] = sass_offset_of(r, r->in.row->argument, to ? sass_take(r) : address);
    for (uint32_t i = 0; i < 2 && r->next < r->in.count; i++) {
        const sass_operand *from = sass_take(r);
        for (uint32_t part = 0; part < parts; part++)
            sources[op.source_count++] = value_at(r, from, 2 * part, width);
    }
    if (op.source_count == 2)
        sources[op.source_count++] = lw_build_constant(r->builder, 1, width);
    bool tells = sass_has(&r->in, "CAST");
    for (; (tells || sass_keeps(to)) && op.result_count < parts; op.result_count++)
        old[op.result_count] = lw_build_temporary(r->builder, width);
    lw_build_op(r->builder, op, old, sources);
    lw_operand done =
        tells ? COMPUTE(r, IEQ, 1, old[0], sources[2]) : lw_build_constant(r->builder, 1, 1);
    for (uint32_t part = 0; part < op.result_count; part++)
        sass_put(r, to, 2 * part, tells ? COMPUTE(r, ZEXT, width, done) : old[part]);
    sass_put(r, flag, 0, done);
}

// SYNCS.ARRIVE.RED, which gives no result, is the only form that can reach another block.
static lw_operand arrive(sass_reader *r, const sass_operand *address, lw_operand arrivals,
                         lw_operand bytes)
{
    if (r->options->architecture >= 90) {
        lw_op op = {.opcode = LW_OP_EFFECT,
                    .method = sass_has(&r->in, "RED") ? LW_METHOD_PHASE_REMOTE : LW_METHOD_PHASE_90,
                    .source_count = 4};
        lw_operand dropped = sass_has(&r->in, "OPTOUT") ? arrivals : WORD(r, 0);
        return lw_build_value(
            r->builder, op, 64,
            (lw_operand[]){sass_shared_address(r, address), arrivals, bytes, dropped});
    }
    lw_op op = {.opcode = LW_OP_ATOMIC,
                .method = LW_METHOD_PHASE_80,
                .order = sass_atomic_order(&r->in, SASS_SHARED),
                .source_count = 3};
    lw_operand sources[3] = {sass_object_of(r, SASS_SHARED),
                             sass_offset_of(r, SASS_SHARED, address)};
    sources[2] = COMPUTE(r, ZEXT, 64, arrivals);
    return lw_build_value(r->builder, op, 64, sources);
}

// For the analysis, what an mbarrier answers is one for all the lanes that ask it. A run needs the
// answer itself.
static bool is_left_to_analysis(sass_reader *r, void (*lower)(sass_reader *r))
{
    if (!r->options->to_run)
        lower(r);
    return !r->options->to_run;
}

// ARRIVES: once the lane's copies are done, it arrives, or with .TRANSCNT settles one transaction.
void sass_lower_copy_arrival(sass_reader *r)
{
    bool settles = sass_has(&r->in, "TRANSCNT");
    if (!is_left_to_analysis(r, sass_lower_effect))
        arrive(r, sass_take(r), WORD(r, !settles), WORD(r, settles ? UINT32_MAX : 0));
}

// SYNCS. A modifier such as .A1T0 gives the arrivals and the transactions: none, one or R's.
void sass_lower_phase(sass_reader *r)
{
    static const char *const forms[] = {"A1T0", "A0T1", "A0TR", "A0TX", "ART0", NULL};
    const sass_instruction *in = &r->in;
    if (is_left_to_analysis(r, sass_lower_request) || sass_has(in, "CCTL"))
        return;
    const sass_operand *to = sass_take(r), *address = sass_take(r), *from = sass_take(r);
    lw_operand value = sass_word(r, from, 0), sources[4] = {sass_object_of(r, SASS_SHARED)};
    if (sass_has(in, "ARRIVE")) {
        lw_operand zero = WORD(r, 0), one = WORD(r, 1);
        lw_operand counts[][2] = {{one, value},
                                  {one, zero},
                                  {zero, one},
                                  {zero, value},
                                  {zero, COMPUTE(r, INEG, 32, value)},
                                  {value, zero}};
        const lw_operand *chosen = counts[sass_which(in, forms) + 1];
        r->malformed |= sass_has(in, "TMASK") && sass_keeps(to); // its result is not the state
        sass_put(r, to, 0, arrive(r, address, chosen[0], chosen[1]));
        return;
    }
    if (sass_has(in, "EXCH")) {
        sources[1] = sass_offset_of(r, SASS_SHARED, address);
        sources[2] = value;
        sources[3] = sass_word(r, from, 1);
        r->malformed |= sass_keeps(to);
        sass_store(r, (lw_op){0}, sources, 8);
        return;
    }
    lw_op test = {.opcode = LW_OP_EFFECT, .method = LW_METHOD_PHASE_TEST, .source_count = 2};
    sass_put(r, to, 0,
             lw_build_value(r->builder, test, 1,
                            (lw_operand[]){sass_shared_address(r, address), value}));
}
