// Comparisons, selects and truth tables.

#include "isa/sass/reader.h"

#include <math.h>
#include <stdlib.h>

// Past these, sinf and sin reduce their argument in a long loop over a table on the stack.
static const double LARGE_FLOAT_ANGLE = 105615, LARGE_DOUBLE_ANGLE = 2147483648.0;

lw_operand sass_combine(sass_reader *r, lw_operand test, lw_operand with)
{
    lw_opcode opcode = sass_has(&r->in, "OR")    ? LW_OP_OR
                       : sass_has(&r->in, "XOR") ? LW_OP_XOR
                                                 : LW_OP_AND;
    return lw_build_folded(r->builder, opcode, 1, (lw_operand[3]){test, with});
}

// A test and its negation are each combined with the next operand.
static void put_test(sass_reader *r, const sass_operand *const to[2], lw_operand test,
                     lw_operand with)
{
    lw_operand opposite =
        sass_keeps(to[1]) ? sass_combine(r, COMPUTE(r, NOT, 1, test), with) : test;
    sass_put(r, to[0], 0, sass_combine(r, test, with));
    sass_put(r, to[1], 0, opposite);
}

void sass_lower_compare(sass_reader *r)
{
    static const char *const names[] = {"LT", "LE", "GT", "GE", "EQ", "NE", NULL};
    const sass_instruction *in = &r->in;
    const sass_operand *to[2] = {sass_take(r), NULL};
    to[1] = sass_take_predicate(r);
    bool pairs = sass_has(in, "U64") || sass_has(in, "S64");
    lw_operand sides[2];
    for (uint32_t i = 0; i < 2; i++)
        sides[i] = pairs ? sass_pair(r, sass_take(r)) : sass_integer(r, sass_take(r));
    lw_operand with = sass_truth(r, sass_take_predicate(r), true);
    uint32_t which = sass_which(in, names), swap = which == 2 || which == 3;
    lw_opcode opcode = which >= 4                                   ? LW_OP_IEQ
                       : sass_has(in, "U32") || sass_has(in, "U64") ? LW_OP_ULT
                                                                    : LW_OP_SLT;
    lw_operand test = lw_build_folded(r->builder, opcode + which % 2, 1,
                                      (lw_operand[3]){sides[swap], sides[!swap]});
    // With .EX these are high words, and the last operand is the verdict of the low ones.
    if (sass_has(in, "EX")) {
        lw_operand low = sass_truth(r, sass_take(r), true);
        test = which >= 4
                   ? lw_build_folded(r->builder, which == 4 ? LW_OP_AND : LW_OP_OR, 1,
                                     (lw_operand[3]){test, low})
                   : COMPUTE(r, SELECT, 1, COMPUTE(r, IEQ, 1, sides[0], sides[1]), low, test);
    }
    put_test(r, to, test, with);
}

static bool is_large_angle(const sass_operand *a, const sass_operand *b, uint32_t width)
{
    // The compiler drops the bars if it knows the sign. The bound for doubles is too common a
    // number to be known without them.
    return (a->absolute || width == 32) && b->kind == SASS_NUMBER && !b->negated &&
           strtod(b->text.data, NULL) == (width == 64 ? LARGE_DOUBLE_ANGLE : LARGE_FLOAT_ANGLE);
}

lw_operand sass_float_test(sass_reader *r, lw_operand a, lw_operand b)
{
    static const char *const names[] = {"LT", "LE", "GT",  "GE",  "LTU", "LEU", "GTU", "GEU",
                                        "EQ", "NE", "EQU", "NEU", "NAN", "NUM", NULL};
    static const lw_opcode opcodes[] = {LW_OP_FLT,  LW_OP_FLE,  LW_OP_FLT,  LW_OP_FLE,
                                        LW_OP_FLTU, LW_OP_FLEU, LW_OP_FLTU, LW_OP_FLEU,
                                        LW_OP_FEQ,  LW_OP_FNE,  LW_OP_FEQU, LW_OP_FNEU};
    lw_operand sides[2] = {a, b};
    uint32_t which = sass_which(&r->in, names), swap = which < 8 && which % 4 >= 2;
    if (which >= LW_COUNT(opcodes)) {
        lw_operand first = COMPUTE(r, FEQ, 1, sides[0], sides[0]),
                   numbers = COMPUTE(r, AND, 1, first, COMPUTE(r, FEQ, 1, sides[1], sides[1]));
        return sass_has(&r->in, "NAN") ? COMPUTE(r, NOT, 1, numbers) : numbers;
    }
    return sass_arithmetic(r, opcodes[which], 1, (lw_operand[3]){sides[swap], sides[!swap]});
}

static lw_operand float_test(sass_reader *r, uint32_t width)
{
    const sass_operand *a = sass_take(r), *b = sass_take(r);
    lw_operand left = sass_float(r, a, width), right = sass_float(r, b, width);
    bool below = sass_has(&r->in, "LTU");
    if (!(below || sass_has(&r->in, "GE")) || !is_large_angle(a, b, width))
        return sass_float_test(r, left, right);
    lw_operand large = lw_build_value(
        r->builder, (lw_op){.opcode = LW_OP_FLE, .flags = LW_SLOW_PATH_TEST, .source_count = 2}, 1,
        (lw_operand[]){right, left});
    return below ? COMPUTE(r, NOT, 1, large) : large;
}

// DSETP.MIN and .MAX say whether to take the first side, and whether both are NaN.
static void lower_double_extreme(sass_reader *r, const sass_operand *const to[2])
{
    lw_operand a = sass_float(r, sass_take(r), 64), b = sass_float(r, sass_take(r), 64),
               with = sass_truth(r, sass_take_predicate(r), true),
               second_nan = COMPUTE(r, FNEU, 1, b, b),
               both_nan =
                   sass_combine(r, COMPUTE(r, AND, 1, COMPUTE(r, FNEU, 1, a, a), second_nan), with),
               best = lw_build_folded(r->builder, sass_has(&r->in, "MIN") ? LW_OP_FMIN : LW_OP_FMAX,
                                      64, (lw_operand[3]){a, b}),
               wins = COMPUTE(r, IEQ, 1, best, a);
    sass_put(r, to[0], 0, sass_combine(r, COMPUTE(r, OR, 1, wins, second_nan), with));
    sass_put(r, to[1], 0, both_nan);
    LW_LAST(r->module->insns).role = LW_ROLE_MINMAX;
}

// The row gives the width.
void sass_lower_float_compare(sass_reader *r)
{
    const sass_operand *to[2] = {sass_take(r), NULL};
    to[1] = sass_take_predicate(r);
    if (sass_has(&r->in, "MIN") || sass_has(&r->in, "MAX")) {
        lower_double_extreme(r, to);
        return;
    }
    lw_operand test = float_test(r, r->in.row->argument),
               with = sass_truth(r, sass_take_predicate(r), true);
    if (sass_is_predicate(to[0])) {
        put_test(r, to, test, with);
        return;
    }
    // FSET gives 1.0, or all ones.
    sass_put(r, to[0], 0,
             COMPUTE(r, SELECT, 32, sass_combine(r, test, with),
                     WORD(r, sass_has(&r->in, "BF") ? 0x3f800000 : UINT32_MAX), WORD(r, 0)));
    LW_LAST(r->module->insns).role = LW_ROLE_SELECT;
}

// The row says whether the sides are floats.
void sass_lower_select(sass_reader *r)
{
    const sass_operand *to = sass_take(r), *sides[2] = {sass_take(r), NULL};
    sides[1] = sass_take(r);
    const sass_operand *test = sass_take(r);
    bool swap = test->inverted;
    sass_operand plain = *test;
    plain.inverted = false;
    for (uint32_t word = 0; word <= sass_has(&r->in, "64"); word++) {
        lw_operand values[2];
        for (uint32_t i = 0; i < 2; i++) {
            values[i] =
                r->in.row->argument ? sass_float(r, sides[i], 32) : sass_word(r, sides[i], word);
            if (sass_has(&r->in, "FTZ"))
                values[i] = COMPUTE(r, FLUSH, 32, values[i]);
        }
        sass_put(r, to, word,
                 COMPUTE(r, SELECT, 32, sass_truth(r, &plain, true), values[swap], values[!swap]));
    }
    LW_LAST(r->module->insns).role = LW_ROLE_SELECT;
}

// The expression of a table, with what is known of its inputs taken into it.
static const lw_logic *expression_of(sass_reader *r, uint8_t table,
                                     const sass_operand *const inputs[3])
{
    for (uint32_t i = 0; i < 3; i++) {
        if (inputs[i]->inverted)
            table = lw_logic_invert(table, i);
        if ((sass_is_register(inputs[i]) || sass_is_predicate(inputs[i])) && !sass_keeps(inputs[i]))
            table = lw_logic_fix(table, i, sass_is_predicate(inputs[i]));
    }
    if (!r->logic[table]) {
        lw_logic logic = lw_logic_of(table);
        r->logic[table] = lw_copy(r->scratch, &logic, 1, sizeof logic);
    }
    return r->logic[table];
}

// PLOP3 can take the sign of a register for a predicate.
static lw_operand input_value(sass_reader *r, const sass_operand *input, uint32_t width)
{
    if (sass_is_predicate(input))
        return sass_register(r, input->kind, input->number);
    r->malformed |= width == 1 && !(input->traits & SASS_SIGN);
    lw_operand word = sass_word(r, input, 0);
    return width == 1 ? COMPUTE(r, SLT, 1, word, WORD(r, 0)) : word;
}

static lw_operand emit_expression(sass_reader *r, const lw_logic *logic,
                                  const sass_operand *const inputs[3], uint32_t width)
{
    static const lw_opcode opcodes[] = {[LW_TERM_NOT] = LW_OP_NOT, LW_OP_AND, LW_OP_XOR, LW_OP_OR};
    lw_operand values[LW_COUNT(logic->terms)] = {0};
    for (uint32_t i = 0; i < logic->count; i++) {
        lw_term term = logic->terms[i];
        values[i] = term.kind == LW_TERM_CONSTANT
                        ? lw_build_constant(r->builder, term.left ? UINT64_MAX : 0, width)
                    : term.kind == LW_TERM_INPUT
                        ? input_value(r, inputs[term.left], width)
                        : lw_build_folded(
                              r->builder, opcodes[term.kind], width,
                              (lw_operand[3]){values[term.left],
                                              values[term.kind == LW_TERM_NOT ? 0 : term.right]});
    }
    return values[logic->count - 1];
}

static const char *name_of(const sass_reader *r, const sass_operand *operand, bool as_predicate)
{
    return lw_format(r->arena,
                     as_predicate && sass_is_register(operand) ? "(%s%.*s < 0)" : "%s%.*s",
                     operand->negated ? "-" : "", (int)operand->text.size, operand->text.data);
}

static const char *spell(const sass_reader *r, const lw_logic *logic,
                         const sass_operand *const inputs[3], bool predicates)
{
    const char *names[3];
    lw_text text = {.arena = r->arena};
    for (uint32_t i = 0; i < 3; i++)
        names[i] = name_of(r, inputs[i], predicates);
    lw_logic_print(&text, logic, names, predicates);
    return lw_text_string(&text);
}

static void add_gloss(const sass_reader *r, const sass_operand *to, const char *expression)
{
    const char **gloss = &LW_LAST(r->module->insns).gloss;
    *gloss = lw_format(r->arena, "%s%s%s = %s", *gloss ? *gloss : "", *gloss ? ", " : "",
                       name_of(r, to, false), expression);
}

// LOP3 can also say whether its result is not zero.
void sass_lower_logic(sass_reader *r)
{
    const sass_operand *flag = sass_take_predicate(r), *to = sass_take(r), *inputs[3];
    for (uint32_t i = 0; i < 3; i++)
        inputs[i] = sass_take(r);
    const sass_operand *table = sass_take(r), *with = sass_take_predicate(r);
    r->malformed |= table->negated || (uint64_t)table->value > UINT8_MAX;
    if (r->malformed)
        return;
    const lw_logic *logic = expression_of(r, (uint8_t)table->value, inputs);
    lw_operand value = emit_expression(r, logic, inputs, 32);
    if (r->options->glosses && (sass_keeps(to) || !sass_keeps(flag)))
        add_gloss(r, to, spell(r, logic, inputs, false));
    if (sass_keeps(flag)) {
        bool both = sass_has(&r->in, "PAND");
        lw_operand set = COMPUTE(r, INE, 1, value, WORD(r, 0));
        sass_put(r, flag, 0,
                 lw_build_folded(r->builder, both ? LW_OP_AND : LW_OP_OR, 1,
                                 (lw_operand[3]){set, sass_truth(r, with, both)}));
        if (r->options->glosses)
            add_gloss(r, flag,
                      lw_format(r->arena, "(%s) != 0%s", spell(r, logic, inputs, false),
                                sass_keeps(with)
                                    ? lw_format(r->arena, " %s %s%s", both ? "&&" : "||",
                                                with->inverted ? "!" : "", name_of(r, with, true))
                                    : ""));
    }
    sass_put(r, to, 0, value);
}

// PLOP3 has two results, each with a table.
void sass_lower_predicate_logic(sass_reader *r)
{
    const sass_operand *to[2], *inputs[3];
    lw_operand values[2];
    for (uint32_t i = 0; i < 5; i++)
        *(i < 2 ? &to[i] : &inputs[i - 2]) = sass_take(r);
    for (uint32_t i = 0; i < 2; i++) {
        uint8_t table = (uint8_t)sass_take(r)->value;
        values[i] = lw_build_constant(r->builder, 0, 1);
        if (r->malformed || (!sass_keeps(to[i]) && (i || sass_keeps(to[1]))))
            continue;
        const lw_logic *logic = expression_of(r, table, inputs);
        values[i] = emit_expression(r, logic, inputs, 1);
        if (i && values[i].kind == LW_REGISTER)
            values[i] = COMPUTE(r, MOV, 1, values[i]);
        if (r->options->glosses)
            add_gloss(r, to[i], spell(r, logic, inputs, true));
    }
    for (uint32_t i = 0; i < 2; i++)
        sass_put(r, to[i], 0, values[i]);
}

enum {
    PREDICATES = 7
};

static sass_operand predicate_numbered(const sass_operand *all, uint32_t number)
{
    bool uniform = all->text.size && *all->text.data == 'U';
    return (sass_operand){.kind = uniform ? SASS_UNIFORM_PREDICATE : SASS_PREDICATE,
                          .number = (uint8_t)number};
}

// P2R: destination, PR, the word to insert them in, a mask.
void sass_lower_pack_predicates(sass_reader *r)
{
    const sass_operand *to = sass_take(r), *all = sass_take(r);
    lw_operand word = sass_word(r, sass_take(r), 0);
    uint32_t byte = sass_which(&r->in, (const char *[]){"B0", "B1", "B2", "B3", NULL}),
             shift = byte == LW_NONE ? 0 : byte * 8;
    uint64_t mask = (uint64_t)sass_take(r)->value & 0xff;
    word = COMPUTE(r, AND, 32, word, WORD(r, ~(mask << shift)));
    for (uint32_t i = 0; i < PREDICATES; i++) {
        sass_operand predicate = predicate_numbered(all, i);
        if (mask >> i & 1)
            word = COMPUTE(r, OR, 32, word,
                           COMPUTE(r, SELECT, 32, sass_truth(r, &predicate, false),
                                   WORD(r, UINT64_C(1) << (i + shift)), WORD(r, 0)));
    }
    sass_put(r, to, 0, word);
}

// R2P: PR, a word, a mask.
void sass_lower_unpack_predicates(sass_reader *r)
{
    const sass_operand *all = sass_take(r), *from = sass_take(r);
    int64_t mask = r->next < r->in.count ? sass_take(r)->value : 0xff;
    for (uint32_t i = 0; i < PREDICATES; i++) {
        sass_operand predicate = predicate_numbered(all, i);
        if (mask >> i & 1)
            sass_put(r, &predicate, 0,
                     COMPUTE(r, INE, 1,
                             COMPUTE(r, AND, 32, sass_word(r, from, 0),
                                     WORD(r, UINT64_C(1) << (i + from->byte * 8U))),
                             WORD(r, 0)));
    }
}
