// The module's header, its stream of instructions, and checked access to their operands.

#include "isa/spirv/reader.h"

#include <string.h>

enum {
    HEADER_WORDS = 5,
    LARGEST_BOUND = 4194303, // the specification's own limit
};

spv_row spv_row_of(uint32_t opcode)
{
    // clang-format off
#define WHOLE_ROW(number, text, form, lower, op, shape, method, combiner) \
    case number: return (spv_row){text, lower, form, op, shape, LW_METHOD_##method, LW_OP_##combiner, NULL, 0};
#define ROW(number, text, form, lower, op, shape) WHOLE_ROW(number, text, form, lower, op, shape, NONE, MOV)
#define EXACT(name, lower, op, ...) WHOLE_ROW(SpvOp##name, "Op" #name, SPV_GIVES_VALUE, lower, LW_OP_##op, __VA_ARGS__)
#define EXACT_ACTION(name, lower, op, ...) WHOLE_ROW(SpvOp##name, "Op" #name, SPV_ACTS, lower, LW_OP_##op, __VA_ARGS__)
#define NEWER(number, name, form, lower, op, shape) ROW(number, "Op" #name, form, lower, LW_OP_##op, shape)
#define DECLARE(name, lower) ROW(SpvOp##name, "Op" #name, SPV_DECLARES, lower, LW_OP_UNKNOWN, "")
#define CONSTANT(name, lower, shape) ROW(SpvOp##name, "Op" #name, SPV_GIVES_CONSTANT, lower, LW_OP_UNKNOWN, shape)
#define VALUE(name, lower, op, shape) ROW(SpvOp##name, "Op" #name, SPV_GIVES_VALUE, lower, LW_OP_##op, shape)
#define ACTION(name, lower, op, shape) ROW(SpvOp##name, "Op" #name, SPV_ACTS, lower, LW_OP_##op, shape)
    // clang-format on
    switch (opcode) {
#include "isa/spirv/opcodes.def"
    default:
        return (spv_row){.shape = ""};
    }
}

void spv_fail(spv_reader *r, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *what = lw_vformat(r->scratch, format, arguments);
    va_end(arguments);
    lw_problem_set(r->problem, LW_BAD_INPUT, "invalid SPIR-V: %s at byte 0x%x %s",
                   r->row.text ? r->row.text : "the instruction", r->start * 4, what);
}

void spv_reject(spv_reader *r, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    r->rejected = r->rejected ? r->rejected : lw_vformat(r->scratch, format, arguments);
    va_end(arguments);
}

void spv_refuse_to_run(spv_reader *r, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!r->module->uncovered)
        r->module->uncovered = lw_vformat(r->module->arena, format, arguments);
    va_end(arguments);
}

void spv_skip_rest(spv_reader *r)
{
    r->next = r->end;
}

bool spv_failed(const spv_reader *r)
{
    return r->problem->status != LW_OK;
}

bool spv_more(const spv_reader *r)
{
    return r->next < r->end && !spv_failed(r);
}

uint32_t spv_word(spv_reader *r)
{
    if (r->next < r->end)
        return r->words[r->next++];
    spv_fail(r, "has too few operands");
    return 0;
}

const char *spv_string(spv_reader *r)
{
    const char *text = (const char *)(r->words + r->next);
    const char *end = memchr(text, 0, (size_t)(r->end - r->next) * 4);
    if (!end) {
        spv_fail(r, "has a string with no end");
        return "";
    }
    r->next += (uint32_t)(end - text) / 4 + 1;
    return lw_valid_utf8(r->module->arena, text, (size_t)(end - text));
}

spv_id *spv_id_at(spv_reader *r, uint32_t id)
{
    if (!id || id >= r->bound) {
        spv_fail(r, "uses id %u, but ids run from 1 to %u", id, r->bound - 1);
        id = 0;
    }
    if (!r->ids[id]) {
        r->ids[id] = LW_NEW(r->scratch, spv_id, 1);
        r->ids[id]->notes = spv_no_annotations;
        r->ids[id]->stage = LW_NONE;
    }
    return r->ids[id];
}

spv_id *spv_next_id(spv_reader *r)
{
    return spv_id_at(r, spv_word(r));
}

spv_id *spv_claim(spv_reader *r, uint32_t id, spv_id_kind kind)
{
    spv_id *entry = spv_id_at(r, id);
    if (entry->kind != SPV_UNSEEN && entry->kind != SPV_MAYBE_TYPE)
        spv_fail(r, "defines id %u a second time", id);
    entry->kind = kind;
    return entry;
}

static spv_id_kind kind_of_word(const spv_reader *r, uint32_t at)
{
    if (at >= r->end || !r->words[at] || r->words[at] >= r->bound)
        return SPV_OTHER;
    return r->ids[r->words[at]] ? r->ids[r->words[at]]->kind : SPV_UNSEEN;
}

// With no grammar to say so, an instruction has a result if it starts with a type and a fresh id.
// A declaration that starts with a fresh id may be a type.
static spv_row guess_row(spv_reader *r)
{
    spv_row row = {.text = lw_format(r->module->arena, "opcode %u", r->opcode),
                   .lower = spv_lower_unknown,
                   .form = SPV_ACTS,
                   .op = LW_OP_UNKNOWN,
                   .shape = ""};
    spv_id_kind first = kind_of_word(r, r->next), second = kind_of_word(r, r->next + 1);
    if ((first == SPV_TYPE || first == SPV_MAYBE_TYPE) && second == SPV_UNSEEN) {
        row.form = r->block ? SPV_GIVES_VALUE : SPV_GIVES_CONSTANT;
        row.lower = r->block ? spv_lower_unknown : spv_declare_filled;
    } else if (!r->block) {
        row.form = SPV_DECLARES;
        row.lower = NULL;
        if (first == SPV_UNSEEN)
            spv_id_at(r, r->words[r->next])->kind = SPV_MAYBE_TYPE;
    }
    return row;
}

static void read_result_decorations(spv_reader *r)
{
    const spv_annotations *notes = &spv_id_at(r, r->result)->notes;
    // A specialisation constant's operation is named by its next word.
    uint32_t opcode =
        r->opcode == SpvOpSpecConstantOp && spv_more(r) ? r->words[r->next] : r->opcode;
    bool converts =
        opcode == SpvOpFConvert || opcode == SpvOpConvertSToF || opcode == SpvOpConvertUToF;
    if (converts && notes->rounding <= SpvFPRoundingModeRTN)
        r->rounding = notes->rounding;
    else if (notes->rounding != LW_NONE)
        spv_reject(r, "rounding mode %u", notes->rounding);
    if (notes->unknown_decoration != LW_NONE && r->row.form == SPV_GIVES_VALUE)
        spv_reject(r, "decoration %u", notes->unknown_decoration);
}

// What the instruction's own operations gave is replaced by unknown values, and a run stops there.
static void make_unknown(spv_reader *r)
{
    const char *text = lw_format(r->module->arena, "%s with %s", r->row.text, r->rejected);
    if (!r->block) {
        spv_refuse_to_run(r, "%s", text);
        return;
    }
    LW_LAST(r->module->insns).display_text = text;
    spv_id *id = r->result ? spv_id_at(r, r->result) : NULL;
    bool has_value = id && id->kind == SPV_VALUE && id->value.count;
    lw_operands sources = {0};
    if (has_value)
        spv_gather(r, &sources, &id->value);
    const lw_operand *results =
        spv_emit(r, (lw_op){.opcode = LW_OP_UNKNOWN}, has_value ? r->type : &spv_void, &sources);
    if (has_value && results)
        id->value.scalars = results;
}

static void read_instruction(spv_reader *r)
{
    r->row = spv_row_of(r->opcode);
    if (!r->row.text)
        r->row = guess_row(r);
    r->type = &spv_void;
    r->result = 0;
    r->rounding = LW_NONE;
    r->rejected = NULL;
    if (r->row.form == SPV_GIVES_VALUE || r->row.form == SPV_GIVES_CONSTANT) {
        r->type = spv_next_type(r);
        r->result = spv_word(r);
        read_result_decorations(r);
    }
    if ((r->row.form == SPV_GIVES_VALUE || r->row.form == SPV_ACTS) && !r->block)
        spv_fail(r, "is outside any block");
    if (spv_failed(r))
        return;
    if (r->row.form != SPV_DECLARES && r->block)
        spv_begin_insn(r);
    if (r->row.lower)
        r->row.lower(r);
    if (r->row.form != SPV_DECLARES && spv_more(r))
        spv_reject(r, "more operands than lanewise knows");
    if (r->rejected && !spv_failed(r))
        make_unknown(r);
}

// Calls `visit` with the cursor on each instruction in turn.
static void each_instruction(spv_reader *r, void (*visit)(spv_reader *r))
{
    for (uint32_t at = HEADER_WORDS; at < r->word_count && !spv_failed(r);) {
        uint32_t size = r->words[at] >> 16;
        r->start = at;
        r->opcode = r->words[at] & 0xffff;
        r->row.text = NULL;
        if (!size || size > r->word_count - at) {
            spv_fail(r, size ? "runs past the end of the file" : "has a length of zero");
            return;
        }
        r->next = at + 1;
        at = r->end = at + size;
        visit(r);
    }
}

// Calls may come before the functions that they name.
static void number_function(spv_reader *r)
{
    if (r->opcode != SpvOpFunction)
        return;
    spv_word(r);
    spv_claim(r, spv_word(r), SPV_FUNCTION)->index = lw_declare_function(r->builder, 0);
}

static bool read_header(spv_reader *r, lw_bytes bytes)
{
    uint32_t magic = 0;
    if (bytes.size >= sizeof magic)
        memcpy(&magic, bytes.data, sizeof magic);
    bool swapped = magic == __builtin_bswap32(SpvMagicNumber);
    if (magic != SpvMagicNumber && !swapped)
        return LW_FAIL(r->problem, LW_BAD_INPUT,
                       "not SPIR-V: the file does not start with the magic number 0x07230203%s",
                       lw_starts_with(bytes.data, "DXBC")
                           ? "; this is DXIL or DXBC, so check its source or compile with -spirv"
                           : "");
    if (bytes.size % 4 || bytes.size / 4 < HEADER_WORDS || bytes.size > UINT32_MAX)
        return LW_FAIL(r->problem, LW_BAD_INPUT,
                       "invalid SPIR-V: %zu bytes is not a header and a whole number of words",
                       bytes.size);

    r->word_count = (uint32_t)(bytes.size / 4);
    uint32_t *words = lw_copy(r->scratch, bytes.data, r->word_count, 4);
    for (uint32_t i = 0; swapped && i < r->word_count; i++)
        words[i] = __builtin_bswap32(words[i]);
    r->words = words;
    r->bound = words[3];
    if (words[1] >> 16 != 1)
        return LW_FAIL(r->problem, LW_UNSUPPORTED, "SPIR-V version %u is not supported",
                       words[1] >> 16);
    if (!r->bound || r->bound > LARGEST_BOUND)
        return LW_FAIL(r->problem, LW_BAD_INPUT,
                       "invalid SPIR-V: the header's id bound is %u, outside 1 to %d", r->bound,
                       LARGEST_BOUND);
    r->ids = LW_NEW(r->scratch, spv_id *, r->bound);
    return true;
}

static lw_module *read_module(lw_arena *arena, lw_bytes bytes, const lw_spirv_options *options,
                              spv_defaults *defaults, lw_problem *problem)
{
    lw_arena scratch = {0};
    lw_ir_builder *builder = lw_ir_builder_new(arena, &scratch);
    spv_reader r = {
        .scratch = &scratch,
        .builder = builder,
        .module = builder->module,
        .problem = problem,
        .options = options,
        .defaults = *defaults,
        .phi_registers = {.arena = &scratch},
        .last_source = LW_NONE,
    };

    r.module->flags = options->direct3d ? LW_PARTIAL_MARKS : 0;
    if (read_header(&r, bytes)) {
        each_instruction(&r, number_function);
        each_instruction(&r, read_instruction);
        if (r.function)
            spv_fail(&r, "ends the file inside a function");
        spv_finish_entries(&r);
    }
    lw_arena_free(&scratch);
    *defaults = r.defaults;
    return spv_failed(&r) ? NULL : r.module;
}

lw_module *lw_spirv_read(lw_arena *arena, lw_bytes bytes, const lw_spirv_options *options,
                         lw_problem *problem)
{
    // Only at the end is it clear which constants are the group's size. Others are computed from
    // those, so if their defaults were wrong the module is read again.
    spv_defaults defaults = {0};
    lw_module *module = read_module(arena, bytes, options, &defaults, problem);
    if (module && (defaults.values[0] || defaults.values[1] || defaults.values[2]))
        module = read_module(arena, bytes, options, &defaults, problem);
    return module && lw_module_verify(module, problem) ? module : NULL;
}
