// Reads the text form that docs/ir.md describes: one record a line, words apart, `;` for comments.

#include "ir/syntax.h"

#include "ir/builder.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

typedef struct parser {
    lw_ir_builder *builder;
    lw_module *module;
    lw_problem *problem;
    const char *at;
    uint32_t line;
    uint32_t version;
    size_t size; // of the whole text, which bounds every id
} parser;

static bool expected(parser *p, const char *what)
{
    if (p->problem->status == LW_OK)
        p->problem->line = p->line;
    return LW_FAIL(p->problem, LW_BAD_INPUT, "expected %s at `%.*s`", what,
                   (int)LW_MIN(strcspn(p->at, "\n"), 24), p->at);
}

static char peek(parser *p)
{
    p->at += strspn(p->at, " \t\r");
    if (*p->at == ';')
        p->at += strcspn(p->at, "\n");
    return *p->at;
}

static bool take_char(parser *p, char c)
{
    bool there = peek(p) == c;
    p->at += there;
    return there;
}

static bool take_word(parser *p, const char *word)
{
    peek(p);
    size_t size = strlen(word);
    bool there =
        lw_starts_with(p->at, word) && !isalnum((uint8_t)p->at[size]) && p->at[size] != '_';
    p->at += there ? size : 0;
    return there;
}

static uint32_t take_one_of(parser *p, const char *const *words, size_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (take_word(p, words[i]))
            return i;
    return LW_NONE;
}

static uint64_t number(parser *p, uint64_t limit)
{
    char *end = NULL;
    uint64_t value = isdigit((uint8_t)peek(p)) ? strtoull(p->at, &end, 0) : 0;
    if (!end || value > limit)
        return expected(p, "a number in range");
    p->at = end;
    return value;
}

static uint32_t width(parser *p)
{
    uint32_t bits = take_char(p, ':') ? (uint32_t)number(p, 64) : 0;
    if (!bits)
        expected(p, "a width from 1 to 64");
    return LW_MAX(bits, 1);
}

static const char *string(parser *p)
{
    lw_text text = {.arena = p->module->arena};
    if (!take_char(p, '"'))
        expected(p, "a string");
    while (*p->at && *p->at != '"' && *p->at != '\n') {
        if (*p->at == '\\' && isxdigit((uint8_t)p->at[1]) && isxdigit((uint8_t)p->at[2])) {
            lw_text_char(&text, (char)strtoul((char[]){p->at[1], p->at[2], 0}, NULL, 16));
            p->at += 3;
        } else {
            lw_text_char(&text, *p->at++);
        }
    }
    if (!take_char(p, '"'))
        expected(p, "the end of the string");
    return lw_text_string(&text);
}

static bool attribute(parser *p, const lw_attribute *a, void *record)
{
    uint32_t value = 0;
    if (a->kind == LW_ATTRIBUTE_FLAGS) {
        uint32_t bit = take_one_of(p, a->words, a->word_count);
        if (bit == LW_NONE)
            return false;
        value = lw_attribute_get(a, record) | 1U << bit;
    } else if (!take_word(p, a->key)) {
        return false;
    } else if (!take_char(p, '=')) {
        return expected(p, "`=`");
    } else if (a->kind == LW_ATTRIBUTE_STRING) {
        const char *text = string(p);
        memcpy((char *)record + a->offset, &text, sizeof text);
        return true;
    } else if (a->kind == LW_ATTRIBUTE_CHOICE) {
        value = take_one_of(p, a->words, a->word_count);
        if (value == LW_NONE)
            return expected(p, lw_format(p->module->arena, "a known %s", a->key));
    } else {
        value = (uint32_t)number(p, UINT32_MAX);
    }
    lw_attribute_set(a, record, value);
    return true;
}

static bool at_attribute(parser *p)
{
    return p->problem->status == LW_OK && peek(p) && *p->at != '\n';
}

static bool take_attribute(parser *p, const lw_attribute *syntax, void *record)
{
    for (const lw_attribute *a = syntax; a->key; a++)
        if (attribute(p, a, record))
            return true;
    return false;
}

// Reads the rest of the line into `record`.
static void attributes(parser *p, const lw_attribute *syntax, void *record)
{
    while (at_attribute(p))
        if (!take_attribute(p, syntax, record))
            expected(p, "an attribute");
}

static lw_op version1_op_attributes(parser *p, lw_op op)
{
    lw_version1_op old = {.op = op};
    while (at_attribute(p))
        if (!take_attribute(p, lw_op_syntax, &old) &&
            !take_attribute(p, lw_version1_op_syntax, &old))
            expected(p, "an attribute");
    return lw_migrate_op(&old);
}

// The method can decide the family, so it has to come before the family's attributes.
static lw_op op_attributes(parser *p, lw_op op)
{
    if (p->version == 1)
        return version1_op_attributes(p, op);
    lw_op_family given = LW_FAMILY_NONE;
    while (at_attribute(p)) {
        lw_op_family family = lw_op_family_of(&op);
        if (take_attribute(p, lw_family_syntax[family], &op))
            given = family;
        else if (!take_attribute(p, lw_op_syntax, &op))
            expected(p, "an attribute of this operation");
        if (given != LW_FAMILY_NONE && given != lw_op_family_of(&op))
            expected(p, "only one method");
    }
    return op;
}

static bool at_operand(parser *p)
{
    return peek(p) && strchr(LW_SIGILS, *p->at);
}

static lw_operand operand(parser *p)
{
    if (!at_operand(p)) {
        expected(p, "an operand");
        return (lw_operand){0};
    }
    static const char sigils[] = LW_SIGILS;
    lw_operand_kind kind = (lw_operand_kind)(strchr(sigils, *p->at++) - sigils);
    if (kind == LW_UNDEFINED)
        return (lw_operand){0};
    if (kind != LW_CONSTANT)
        return lw_operand_of(kind, (uint32_t)number(p, p->size));
    uint64_t bits = number(p, UINT64_MAX);
    return lw_build_constant(p->builder, bits, width(p));
}

// Declarations are numbered in order, so that a reader can find one by its id.
static void declared(parser *p, lw_operand_kind kind, uint32_t next)
{
    lw_operand id = operand(p);
    if (id.kind != kind || id.id != next)
        expected(p, lw_format(p->module->arena, "%c%u to be declared next", LW_SIGILS[kind], next));
}

static void parse_op(parser *p, lw_function *function)
{
    lw_arena *arena = p->module->arena;
    lw_operands results = {0}, sources = {0};
    while (at_operand(p)) {
        lw_operand result = operand(p);
        while (result.kind == LW_TEMPORARY && function->temporaries.count <= result.id)
            lw_build_temporary(p->builder, 32);
        if (result.kind == LW_TEMPORARY)
            function->temporaries.items[result.id].width = width(p);
        LW_PUSH(arena, results, result);
    }
    if (results.count && !take_char(p, '='))
        expected(p, "`=`");
    lw_op op = {.result_count = results.count};
    while (op.opcode < LW_OPCODE_COUNT && !take_word(p, lw_opcodes[op.opcode].text))
        op.opcode++;
    if (op.opcode == LW_OPCODE_COUNT)
        expected(p, "an operation");
    while (at_operand(p))
        LW_PUSH(arena, sources, operand(p));
    op.source_count = sources.count;
    op = op_attributes(p, op);
    lw_build_op(p->builder, op, results.items, sources.items);
}

static void parse_in_function(parser *p, lw_function *function)
{
    if (!function->blocks.count && take_word(p, "parameter")) {
        lw_scalar named = {0};
        declared(p, LW_TEMPORARY, function->parameter_count);
        uint32_t bits = width(p);
        attributes(p, lw_scalar_syntax, &named);
        lw_build_parameter(p->builder, bits, named.name);
    } else if (take_word(p, "block")) {
        declared(p, LW_BLOCK, function->blocks.count);
        attributes(p, lw_block_syntax, lw_build_blocks(p->builder, 1));
    } else if (function->blocks.count && take_word(p, "insn")) {
        lw_insn insn = {.guard_negated = take_word(p, "unless")};
        if (insn.guard_negated || take_word(p, "if"))
            insn.guard = operand(p);
        attributes(p, lw_insn_syntax, &insn);
        lw_build_insn(p->builder, &LW_LAST(function->blocks), insn);
    } else if (function->blocks.count && LW_LAST(function->blocks).insn_count) {
        parse_op(p, function);
    } else {
        expected(p, "`block` or `insn`");
    }
}

static void parse_specialised(parser *p)
{
    lw_module *m = p->module;
    declared(p, LW_SPECIALISED, m->specialised.count);
    lw_operand value = operand(p);
    if (value.kind != LW_CONSTANT) {
        expected(p, "a default value");
        return;
    }
    lw_build_specialised(p->builder, m->constants.items[value.id]);
    attributes(p, lw_scalar_syntax, &LW_LAST(m->specialised));
}

static void parse_line(parser *p)
{
    lw_module *m = p->module;
    if (take_word(p, "function")) {
        declared(p, LW_FUNCTION, m->functions.count);
        lw_build_function_end(p->builder);
        lw_build_function_begin(p->builder, lw_declare_function(p->builder, 0));
        attributes(p, lw_function_syntax, &p->builder->function);
    } else if (m->functions.count) {
        parse_in_function(p, &p->builder->function);
    } else if (take_word(p, "file")) {
        LW_PUSH(m->arena, m->files, (lw_file){.path = ""});
        attributes(p, lw_file_syntax, &LW_LAST(m->files));
    } else if (take_word(p, "call_site")) {
        LW_PUSH(m->arena, m->call_sites, (lw_location){0});
        attributes(p, lw_location_syntax, &LW_LAST(m->call_sites));
    } else if (take_word(p, "specialised")) {
        parse_specialised(p);
    } else if (take_word(p, "register")) {
        declared(p, LW_REGISTER, m->registers.count);
        lw_build_register(p->builder, (lw_scalar){.width = width(p)});
        attributes(p, lw_scalar_syntax, &LW_LAST(m->registers));
    } else if (take_word(p, "object")) {
        declared(p, LW_OBJECT, m->objects.count);
        lw_build_object(p->builder, lw_unbound_object(NULL, LW_SPACE_PRIVATE, LW_ORIGIN_NONE, 0));
        attributes(p, lw_object_syntax, &LW_LAST(m->objects));
    } else if (m->objects.count && take_word(p, "field")) {
        LW_PUSH(m->arena, LW_LAST(m->objects).fields, (lw_field){0});
        attributes(p, lw_field_syntax, &LW_LAST(LW_LAST(m->objects).fields));
    } else if (take_word(p, "entry")) {
        lw_build_entry(p->builder, (lw_entry){0});
        attributes(p, lw_entry_syntax, &LW_LAST(m->entries));
    } else {
        expected(p, "a declaration");
    }
}

static void parse_version(parser *p)
{
    if (!take_word(p, LW_IR_MAGIC))
        expected(p, "`" LW_IR_MAGIC "`");
    p->version = (uint32_t)number(p, UINT32_MAX);
    if (p->problem->status == LW_OK && (!p->version || p->version > LW_IR_VERSION)) {
        p->problem->line = p->line;
        lw_problem_set(p->problem, LW_BAD_INPUT,
                       "the IR is of version %u, and this lanewise reads versions 1 to %d",
                       p->version, LW_IR_VERSION);
    }
}

lw_module *lw_module_parse(lw_arena *arena, const char *text, lw_problem *problem)
{
    lw_arena scratch = {0};
    lw_ir_builder *builder = lw_ir_builder_new(arena, &scratch);
    parser p = {.builder = builder,
                .module = builder->module,
                .problem = problem,
                .at = text,
                .line = 1,
                .size = strlen(text)};
    parse_version(&p);
    attributes(&p, lw_module_syntax, p.module);
    if (p.version == 1)
        p.module->flags = lw_migrate_module_flags(p.module->flags);
    while (problem->status == LW_OK && peek(&p)) {
        if (take_char(&p, '\n'))
            p.line++;
        else
            parse_line(&p);
    }
    lw_build_function_end(builder);
    lw_arena_free(&scratch);
    return problem->status == LW_OK && lw_module_verify(p.module, problem) ? p.module : NULL;
}
