// Instructions that need no more than the shape of their operands: the first register and the
// predicates around it are written, and the rest are read.

#include "isa/sass/reader.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_RESULTS = 128
};

static uint32_t take_results(sass_reader *r, uint32_t words, lw_operand *results)
{
    const sass_instruction *in = &r->in;
    uint32_t count = 0;
    bool any = false;
    for (const sass_operand *o = NULL;
         count < 2 && r->next < in->count && !in->operands[r->next].inverted &&
         (o = sass_take_predicate(r));
         any = true)
        if (sass_keeps(o))
            results[count++] = sass_destination(r, o, 0);
    // After two predicates comes a source, as in a comparison.
    if (r->next == in->count || !sass_is_register(&in->operands[r->next]) || (any && r->next > 1))
        return count;
    const sass_operand *to = sass_take(r);
    for (uint32_t i = 0; sass_keeps(to) && i < words; i++)
        results[count++] = sass_destination(r, to, i);
    return count;
}

static uint32_t take_sources(sass_reader *r, lw_operand *sources)
{
    uint32_t count = 0;
    while (r->next < r->in.count) {
        const sass_operand *o = sass_take(r);
        if (sass_keeps(o) || o->kind == SASS_CONSTANT)
            sources[count++] = sass_is_predicate(o) ? sass_truth(r, o, true) : sass_word(r, o, 0);
        if (o->kind == SASS_MEMORY && o->number != SASS_ZERO)
            sources[count++] = sass_register(r, SASS_REGISTER, o->number);
    }
    return count;
}

// A uniform register has one value for the warp, whatever wrote it.
static void emit(sass_reader *r, lw_opcode opcode, uint32_t words)
{
    lw_operand results[MOST_RESULTS + 2] = {0}, sources[SASS_MOST_OPERANDS] = {0};
    lw_op op = {.opcode = opcode};
    op.result_count = words ? take_results(r, LW_MIN(words, MOST_RESULTS), results) : 0;
    op.source_count = take_sources(r, sources);
    lw_build_op(r->builder, op, results, sources);
    for (uint32_t i = 0; i < op.result_count; i++)
        if (results[i].kind == LW_REGISTER && r->module->registers.items[results[i].id].uniform)
            lw_build_op(r->builder,
                        (lw_op){.opcode = LW_OP_WAVE_PICK, .result_count = 1, .source_count = 1},
                        &results[i], &results[i]);
}

// From a modifier such as .64, .128 or, for tensor memory, .x16.
static uint32_t words_of(const sass_instruction *in)
{
    for (size_t i = 0; i + 2 < in->modifiers.size; i++)
        if (lw_starts_with(in->modifiers.data + i, ".x"))
            return (uint32_t)LW_MAX(
                LW_MIN(strtoul(in->modifiers.data + i + 2, NULL, 10), MOST_RESULTS), 1);
    uint32_t which =
        sass_which(in, (const char *[]){"128", "64", "WIDE", "F64", "U64", "S64", "TRANS64", NULL});
    return which == LW_NONE ? 1 : which ? 2 : 4;
}

void sass_lower_nothing(sass_reader *r)
{
    (void)r;
}

// It writes no register.
void sass_lower_effect(sass_reader *r)
{
    emit(r, LW_OP_EFFECT, 0);
}

// The same, where the row gives its method.
void sass_lower_plain_effect(sass_reader *r)
{
    emit(r, LW_OP_EFFECT, 0);
    LW_LAST(r->module->ops).method = r->in.row->argument;
}

// It has a side effect, and its results are one for all the lanes that name the same place.
void sass_lower_request(sass_reader *r)
{
    emit(r, LW_OP_EFFECT, words_of(&r->in));
}

// Each lane gets its own part of a matrix.
void sass_lower_matrix_move(sass_reader *r)
{
    emit(r, LW_OP_MATRIX, words_of(&r->in));
}

void sass_lower_unknown(sass_reader *r)
{
    emit(r, LW_OP_UNKNOWN, words_of(&r->in));
}
