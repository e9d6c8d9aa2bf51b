// Gives an instruction the types of ir/machine.h: its timing class, the registers and the constant
// that it reads, its counted wait and its properties.

#include "isa/sass/reader.h"

#include <stdlib.h>
#include <string.h>

static const lw_pipe pipes[LW_TIMING_CLASS_COUNT] = {
#define LW_TIMING_CLASS(name, pipe) [LW_TIMING_##name] = LW_PIPE_##pipe,
#include "ir/timing_classes.def"
};

// The modifiers that move an instruction out of its row's class. The first match counts.
static const struct {
    const char *modifier;
    lw_timing_class row, refined;
} refinements[] = {
    {"WIDE", LW_TIMING_MULTIPLY, LW_TIMING_WIDE_MULTIPLY},
    {"2A", LW_TIMING_MULTIPLY, LW_TIMING_MULTIPLY}, // in IDP.2A, .HI only selects two bytes
    {"HI", LW_TIMING_MULTIPLY, LW_TIMING_WIDE_MULTIPLY},
    {"F64", LW_TIMING_SPECIAL, LW_TIMING_CONVERT_64},
    {"S64", LW_TIMING_SPECIAL, LW_TIMING_CONVERT_64},
    {"U64", LW_TIMING_SPECIAL, LW_TIMING_CONVERT_64},
    {"TF32", LW_TIMING_MMA_F16, LW_TIMING_MMA_TF32},
    {"F32", LW_TIMING_MMA_F16, LW_TIMING_MMA_F32},
    {"SF", LW_TIMING_MMA_INT8, LW_TIMING_MMA_INT8}, // block scaling runs at the full rate
    {"F32", LW_TIMING_MMA_INT8, LW_TIMING_MMA_F8_F32},
    {"S4", LW_TIMING_MMA_INT8, LW_TIMING_MMA_INT4},
    {"U4", LW_TIMING_MMA_INT8, LW_TIMING_MMA_INT4},
    {"CTA", LW_TIMING_DEVICE_FENCE, LW_TIMING_BLOCK_FENCE},
};

// The instructions that read one name it in their second operand.
static bool reads_system_register(const sass_instruction *in, const char *prefix)
{
    return in->count > 1 && in->operands[1].kind == SASS_WORD &&
           lw_bytes_start_with(in->operands[1].text, prefix);
}

// A mnemonic with U in front may borrow the row of the one without.
static bool has_own_row(const sass_instruction *in)
{
    return in->row && *in->mnemonic.data == *in->row->mnemonic;
}

static lw_timing_class timing_class_of(const sass_instruction *in)
{
    if (!in->row)
        return LW_TIMING_UNKNOWN;
    if (!has_own_row(in))
        return LW_TIMING_UNIFORM;
    lw_timing_class class = in->row->timing_class;
    if (class == LW_TIMING_SYSTEM_REGISTER && reads_system_register(in, "SR_CTAID"))
        return LW_TIMING_BLOCK_ID;
    for (size_t i = 0; in->modifiers.size && i < LW_COUNT(refinements); i++)
        if (refinements[i].row == class && sass_has(in, refinements[i].modifier))
            return refinements[i].refined;
    return class;
}

// 0 for a shape that no row lists.
static uint32_t multiply_adds_of(const sass_instruction *in)
{
    static const struct {
        const char *modifier;
        uint32_t m, n, k;
    } shapes[] = {
        {"884", 8, 8, 4},     {"8816", 8, 8, 16},     {"8832", 8, 8, 32},     {"88128", 8, 8, 128},
        {"1684", 16, 8, 4},   {"1688", 16, 8, 8},     {"16816", 16, 8, 16},   {"16832", 16, 8, 32},
        {"16864", 16, 8, 64}, {"168128", 16, 8, 128}, {"168256", 16, 8, 256}, {"8x8x4", 8, 8, 4},
        {"16x8x4", 16, 8, 4}, {"16x8x8", 16, 8, 8},   {"16x8x16", 16, 8, 16},
    };
    for (size_t i = 0; i < LW_COUNT(shapes); i++)
        if (sass_has(in, shapes[i].modifier))
            return shapes[i].m * shapes[i].n * shapes[i].k;
    // One warp has 16 of the rows of a warpgroup's 64xNxK.
    const char *group = strstr(in->modifiers.data, ".64x");
    char *end = NULL;
    unsigned long columns = group ? strtoul(group + strlen(".64x"), &end, 10) : 0;
    if (columns && columns <= 256 && *end == 'x')
        return 16 * (uint32_t)(columns * LW_MIN(strtoul(end + 1, NULL, 10), 256));
    return 0;
}

// Every operand after the first takes a slot, apart from predicates.
static void find_sources(const sass_instruction *in, lw_source_register sources[LW_SOURCE_SLOTS])
{
    uint32_t slot = 0;
    for (uint32_t i = 1; i < in->count && slot < LW_SOURCE_SLOTS; i++) {
        const sass_operand *operand = &in->operands[i];
        if (sass_is_predicate(operand) ||
            (operand->kind == SASS_WORD && sass_text_is(operand->text, "PR")))
            continue;
        if (operand->kind == SASS_REGISTER && operand->number != SASS_ZERO)
            sources[slot] = (lw_source_register){true, operand->reuse, operand->number};
        slot++;
    }
}

static const sass_operand *constant_operand(const sass_instruction *in)
{
    for (uint32_t i = 0; i < in->count; i++)
        if (in->operands[i].kind == SASS_CONSTANT && in->operands[i].bank != LW_NONE)
            return &in->operands[i];
    return NULL;
}

// `DEPBAR.LE SB0, 0x1`
static lw_counted_wait counted_wait_of(const sass_instruction *in)
{
    if (!sass_text_is(in->mnemonic, "DEPBAR") || !sass_has(in, "LE") || !in->count ||
        !lw_bytes_start_with(in->operands[0].text, "SB"))
        return (lw_counted_wait){0};
    unsigned long scoreboard = strtoul(in->operands[0].text.data + strlen("SB"), NULL, 10);
    bool has_count = in->count > 1 && in->operands[1].kind == SASS_NUMBER;
    return (lw_counted_wait){.present = scoreboard < LW_SCOREBOARDS,
                             .scoreboard = (uint8_t)scoreboard,
                             .allowed = has_count ? (uint8_t)in->operands[1].value : 0};
}

static bool bypasses_l1(const sass_instruction *in)
{
    return sass_has(in, "BYPASS") ||
           (sass_has(in, "STRONG") && (sass_has(in, "GPU") || sass_has(in, "SYS")));
}

void sass_describe(lw_arena *arena, const sass_instruction *in, lw_insn *insn)
{
    const char *text = in->listed->text, *label = strchr(text, '`');
    lw_machine_insn *machine = LW_NEW(arena, lw_machine_insn, 1);
    *machine = (lw_machine_insn){
        .mnemonic = has_own_row(in) ? in->row->mnemonic
                                    : lw_strndup(arena, in->mnemonic.data, in->mnemonic.size),
        .modifiers =
            in->modifiers.size ? lw_strndup(arena, in->modifiers.data, in->modifiers.size) : "",
        .comparison_key = label ? lw_strndup(arena, text, (size_t)(label - text)) : text,
        .timing_class = timing_class_of(in),
        .counted_wait = counted_wait_of(in)};
    insn->machine = machine;
    insn->pipe = pipes[machine->timing_class];
    find_sources(in, machine->sources);
    if (insn->pipe == LW_PIPE_TENSOR)
        machine->multiply_adds = multiply_adds_of(in) / (sass_has(in, "SP") ? 2 : 1);

    const sass_operand *constant = constant_operand(in);
    if (constant && !constant->has_base_register && !constant->symbol.size)
        machine->constant = (lw_constant_read){true, constant->bank, (uint32_t)constant->value};
    if (constant && constant->bank == 0)
        insn->properties |= LW_INSN_READS_DRIVER_BANK;
    if (sass_text_is(in->mnemonic, "LDGDEPBAR") || sass_text_is(in->mnemonic, "UTMACMDFLUSH"))
        insn->properties |= LW_INSN_COMMITS_COPIES;
    if (sass_text_is(in->mnemonic, "ARRIVES"))
        insn->properties |= LW_INSN_AFTER_COPIES;
    if (sass_text_is(in->mnemonic, "ARRIVES") || sass_text_is(in->mnemonic, "SYNCS"))
        insn->properties |= LW_INSN_OF_MBARRIER;
    if (sass_has(in, "PHASECHK") || sass_text_is(in->mnemonic, "UCGABAR_WAIT"))
        insn->properties |= LW_INSN_AWAITS_PHASE;
    // With .SYNCS it is part of a wait at an mbarrier, and ends with that.
    if (sass_text_is(in->mnemonic, "NANOSLEEP") && !sass_has(in, "SYNCS"))
        insn->properties |= LW_INSN_SLEEPS;
    if (reads_system_register(in, "SR_CLOCK") || reads_system_register(in, "SR_GLOBALTIMER"))
        insn->properties |= LW_INSN_READS_CLOCK;
    if (sass_text_is(in->mnemonic, "ATOMS") && sass_has(in, "POPC"))
        insn->properties |= LW_INSN_COUNTS_LANES;
    if (sass_text_is(in->mnemonic, "LDG") && sass_has(in, "CONSTANT"))
        insn->properties |= LW_INSN_READS_ONLY;
    if (insn->pipe == LW_PIPE_MEMORY && bypasses_l1(in))
        insn->properties |= LW_INSN_BYPASSES_L1;
}

void lw_sass_describe_text(lw_arena *arena, lw_insn *insn)
{
    lw_sass_listing_insn listed = {.text = insn->display_text};
    sass_instruction in;
    sass_decode(&listed, &in);
    // The IR's text gives the pipe itself.
    uint32_t pipe = insn->pipe;
    sass_describe(arena, &in, insn);
    insn->pipe = pipe;
}
