// glslang starts a new line at each operator or call, so `switch (kind)` and `if (flag)`, which
// have neither, keep the line of the statement before them. Their own place is found in the source,
// by going back from the next instruction that does start a line.

#include "source/bare_tests.h"

enum {
    REACH = 2000 // instructions, and tokens
};

typedef struct bare_test {
    const lw_module *module;
    const lw_source *source;
    uint32_t opcode; // BRANCH or SWITCH
    bool may_be_ternary;
    const char *name; // of the variable that it tests
} bare_test;

static uint32_t last_insn(const lw_function *function, uint32_t block)
{
    return function->blocks.items[block].first_insn + function->blocks.items[block].insn_count - 1;
}

static uint32_t last_opcode(const lw_module *module, uint32_t insn)
{
    const lw_insn *i = &module->insns.items[insn];
    return i->op_count ? module->ops.items[i->first_op + i->op_count - 1].opcode : LW_OPCODE_COUNT;
}

// The variable whose value the terminator `insn` tests as it is, or NULL.
static const char *tested_variable(const lw_module *module, const lw_function *function,
                                   uint32_t insn)
{
    const lw_insn *end = &module->insns.items[insn];
    uint32_t first = module->insns.items[function->blocks.items[0].first_insn].first_op,
             last = end->first_op + end->op_count - 1;
    lw_operand tested = lw_op_sources(module, &module->ops.items[last])[0];
    if (tested.kind == LW_SPECIALISED)
        return module->specialised.items[tested.id].name;
    if (tested.kind != LW_TEMPORARY)
        return NULL;
    if (tested.id < function->parameter_count)
        return function->temporaries.items[tested.id].name;
    for (uint32_t k = last; k-- > first && last - k < REACH;) {
        const lw_op *op = &module->ops.items[k];
        if (op->result_count && lw_op_results(module, op)->kind == LW_TEMPORARY &&
            lw_op_results(module, op)->id == tested.id)
            return op->opcode == LW_OP_LOAD ? op->name : NULL;
    }
    return NULL;
}

static bool is_same_test(const bare_test *t, const lw_function *function, uint32_t insn)
{
    return last_opcode(t->module, insn) == t->opcode &&
           lw_equal(tested_variable(t->module, function, insn), t->name);
}

// Whether the test starts at this token.
static bool is_spelled_at(const bare_test *t, uint32_t token)
{
    if (t->may_be_ternary && lw_token_is(t->source, token, t->name))
        return lw_token_is(t->source, token + 1, "?") &&
               lw_token_is_one_of(t->source, token - 1, "= ( , return");
    return lw_token_is_one_of(t->source, token,
                              t->opcode == LW_OP_SWITCH ? "switch" : "if while") &&
           lw_token_is(t->source, token + 1, "(") && lw_token_is(t->source, token + 2, t->name) &&
           lw_token_is(t->source, token + 3, ")");
}

// The test that comes after `skipped` others, going from `token` in the direction of `step`.
static uint32_t find_test(const bare_test *t, uint32_t token, int step, uint32_t skipped)
{
    for (int left = REACH; left && lw_token_at(t->source, token)->kind;
         left--, token += (uint32_t)step)
        if (is_spelled_at(t, token) && !skipped--)
            return token;
    return LW_NONE;
}

static bool is_at(const lw_module *module, uint32_t insn, lw_location at)
{
    return module->insns.items[insn].location.line == at.line &&
           module->insns.items[insn].location.file == at.file;
}

static lw_location find_place(const lw_module *module, const lw_function *function, uint32_t insn,
                              const lw_source *source)
{
    lw_location at = module->insns.items[insn].location;
    uint32_t opcode = last_opcode(module, insn);
    bare_test t = {module, source, opcode, opcode == LW_OP_BRANCH,
                   tested_variable(module, function, insn)};
    if (!t.source || !t.name)
        return at;

    uint32_t first = function->blocks.items[0].first_insn,
             end = last_insn(function, function->blocks.count - 1) + 1;
    uint32_t earlier = 0, later = 0, next = insn + 1;
    for (uint32_t i = insn; i-- > first && insn - i < REACH && is_at(module, i, at);)
        earlier += is_same_test(&t, function, i);
    for (; next < end && next - insn < REACH && is_at(module, next, at); next++)
        later += is_same_test(&t, function, next);

    uint32_t token = find_test(&t, lw_token_near(t.source, at.line, 0), 1, earlier);
    lw_location after = next < end ? module->insns.items[next].location : at;
    // The line that a loop leaves behind is that of its header, which is above its body's tests.
    // A ternary is part of a statement, which has started its own line.
    t.may_be_ternary = false;
    if (lw_token_at(t.source, token)->line != at.line && after.file == at.file &&
        after.line > at.line)
        token = find_test(&t, lw_token_near(t.source, after.line + 1, 0) - 1, -1, later);
    const lw_token *found = lw_token_at(t.source, token);
    if (found->line < at.line)
        return at;
    return (lw_location){at.file, found->line,
                         lw_source_column(t.source, found->line, found->offset), 0};
}

void lw_place_bare_tests(lw_module *module, const lw_source *const *sources)
{
    lw_arena scratch = {0};
    for (uint32_t f = 0; f < module->functions.count; f++) {
        const lw_function *function = &module->functions.items[f];
        // The search relies on the compiler's own lines, so nothing moves until it is over.
        lw_location *places = LW_NEW(&scratch, lw_location, function->blocks.count);
        for (uint32_t b = 0; b < function->blocks.count; b++) {
            uint32_t insn = last_insn(function, b), opcode = last_opcode(module, insn);
            places[b] = module->insns.items[insn].location;
            if (places[b].line && (opcode == LW_OP_BRANCH || opcode == LW_OP_SWITCH))
                places[b] = find_place(module, function, insn, sources[places[b].file]);
        }
        for (uint32_t b = 0; b < function->blocks.count; b++)
            module->insns.items[last_insn(function, b)].location = places[b];
    }
    lw_arena_free(&scratch);
}
