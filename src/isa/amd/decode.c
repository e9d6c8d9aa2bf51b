// Decodes a function: each instruction's row, and where it can go next.

#include "isa/amd/reader.h"

#include <string.h>

enum {
    LONG_JUMP = 8 // the most instructions that make up one
};

// A function's instructions, within the reader's code.
typedef struct span {
    uint32_t first, end;
    const lw_amd_function *source;
} span;

static void decode_one(amd_reader *r, const char *text, amd_instruction *in)
{
    in->row = amd_read_text(r->scratch, text, in) ? amd_find_row(r, in->mnemonic) : NULL;
    if (in->row && (!amd_fits_row(r->scratch, in) || !amd_read_modifiers(r, in)))
        in->row = NULL;
    in->indexing = in->row ? in->row->flags & (AMD_INDEXES_SOURCE | AMD_INDEXES_RESULT) : 0;
    r->changes_mode |= in->row && in->row->flags & AMD_SETS_MODE;
}

// VOPD issues two instructions at once.
static void decode_text(amd_reader *r, amd_instruction *in)
{
    const char *text = in->listed->text, *pair = strstr(text, " :: ");
    decode_one(r, pair ? lw_strndup(r->scratch, text, (size_t)(pair - text)) : text, in);
    if (!pair)
        return;
    in->twin = LW_NEW(r->scratch, amd_instruction, 1);
    in->twin->listed = in->listed;
    decode_one(r, pair + strlen(" :: "), in->twin);
    if (!in->twin->row || !lw_starts_with(in->mnemonic, "v_dual_") ||
        !lw_starts_with(in->twin->mnemonic, "v_dual_"))
        in->row = NULL;
}

// On gfx8 and gfx9, s_set_gpr_idx_on makes M0 index the operands of the instructions that follow.
// Compilers use that only for moves.
static void apply_index_mode(amd_reader *r, span code)
{
    const char *mode = NULL;
    for (amd_instruction *in = r->code + code.first; in < r->code + code.end; in++) {
        if (lw_equal(in->mnemonic, "s_set_gpr_idx_on"))
            mode = in->count > 1 ? in->operands[1].text : "";
        else if (lw_equal(in->mnemonic, "s_set_gpr_idx_off"))
            mode = NULL;
        if (!mode || !in->row || !lw_starts_with(in->mnemonic, "v_"))
            continue;
        in->indexing = (strstr(mode, "SRC0") ? AMD_INDEXES_SOURCE : 0U) |
                       (strstr(mode, "DST") ? AMD_INDEXES_RESULT : 0U);
        in->row = in->indexing && lw_equal(in->mnemonic, "v_mov_b32") && !in->modifiers.count
                      ? amd_find_row(r, "v_movrelsd_b32")
                      : NULL;
    }
}

// Without LLVM's remarks, the registers that s_set_vgpr_msb renames cannot be told.
static void check_high_registers(amd_reader *r, span code)
{
    bool renames = false;
    amd_instruction *first = r->code + code.first, *end = r->code + code.end;
    for (const amd_instruction *in = first; in < end; in++)
        if (strstr(in->listed->text, "/*v"))
            return;
    for (amd_instruction *in = first; in < end; in++) {
        if (lw_equal(in->mnemonic, "s_set_vgpr_msb"))
            renames = in->operands[0].kind != AMD_LITERAL || in->operands[0].bits & 0xff;
        in->row = renames && in->vector ? NULL : in->row;
    }
}

static uint32_t instruction_at(const amd_reader *r, span code, uint32_t address)
{
    uint32_t low = code.first;
    for (uint32_t high = code.end; low + 1 < high;) {
        uint32_t middle = (low + high) / 2;
        *(r->code[middle].listed->address <= address ? &low : &high) = middle;
    }
    return r->listing->addressed && r->code[low].listed->address == address ? low : LW_NONE;
}

static uint32_t instruction_labelled(const amd_reader *r, span code, const char *label)
{
    uint32_t index = lw_map_get_string(
        &r->listing->labels,
        lw_format(r->scratch, "%td %s", code.source - r->listing->functions.items, label));
    return index >= code.source->first && index < code.source->end
               ? index - code.source->first + code.first
               : LW_NONE;
}

// A distance in bytes from the instruction after `from`, or `(LABEL-HERE)` and some arithmetic.
static uint32_t instruction_past(const amd_reader *r, span code, const amd_instruction *from,
                                 const amd_operand *distance)
{
    if (distance->kind == AMD_LITERAL)
        return from + 1 < r->code + code.end
                   ? instruction_at(r, code, from[1].listed->address + (uint32_t)distance->bits)
                   : LW_NONE;
    if (distance->kind != AMD_SYMBOL || !strchr(distance->text, '-'))
        return LW_NONE;
    const char *label = distance->text + strspn(distance->text, "(");
    return instruction_labelled(r, code, lw_strndup(r->scratch, label, strcspn(label, "-")));
}

// Past the 128 KB that a branch reaches, LLVM adds the distance to the program counter.
static uint32_t find_long_jump(const amd_reader *r, span code, const amd_instruction *jump)
{
    const amd_operand *distance = NULL;
    for (const amd_instruction *in = jump; in > r->code + code.first && jump - in < LONG_JUMP;) {
        if (!(--in)->row || in->flow != AMD_NEXT)
            break;
        if (!in->destinations || in->operands[0].first != jump->operands[0].first)
            continue;
        if (in->row->lower == amd_lower_pc && distance)
            return instruction_past(r, code, in, distance);
        if (distance || !lw_is_one_of(in->mnemonic, "s_add_u32 s_add_co_u32 s_add_nc_u64") ||
            in->listed->symbol)
            break;
        distance = &in->operands[2];
    }
    return LW_NONE;
}

// A branch's distance is in words, from the next instruction.
static uint32_t find_target(const amd_reader *r, span code, const amd_instruction *in)
{
    const amd_operand *to = in->operands;
    if (lw_equal(in->mnemonic, "s_add_pc_i64"))
        return instruction_past(r, code, in, to);
    if (to->kind == AMD_LITERAL)
        return instruction_at(r, code,
                              in->listed->address + 4 + 4 * (uint32_t)lw_signed(to->bits, 16));
    return instruction_labelled(r, code, to->text);
}

// An unknown instruction that names a label may go there.
static void find_unknown_flow(const amd_reader *r, span code, amd_instruction *in)
{
    for (const amd_operand *o = in->operands; !in->vector && o < in->operands + in->count; o++)
        if (o->kind == AMD_SYMBOL && in->target == LW_NONE)
            in->target = instruction_labelled(r, code, o->text);
    in->flow = in->target == LW_NONE ? AMD_NEXT : AMD_BRANCH;
}

// What writes half of a wave's mask is part of a scan, and leaves the mask as it was.
static bool writes_exec(const amd_reader *r, const amd_instruction *in)
{
    const amd_operand *first = in->operands;
    bool names =
        first->kind == AMD_REGISTER && first->first == AMD_EXEC && first->count * 32 >= r->wave;
    if (in->row)
        return in->row->flags & AMD_SETS_EXEC || (names && in->destinations);
    return names || lw_ends_with_any_case(in->stem, "exec") || lw_starts_with(in->stem, "cmpx");
}

static void find_flow(amd_reader *r, span code, amd_instruction *in)
{
    uint32_t flags = in->row ? in->row->flags : 0;
    if (!in->row) {
        find_unknown_flow(r, code, in);
    } else if (flags & (AMD_JUMPS | AMD_BRANCHES)) {
        in->flow = flags & AMD_JUMPS ? AMD_JUMP : AMD_BRANCH;
        in->target = find_target(r, code, in);
        r->stats->leaves_listing |= in->target == LW_NONE;
    } else if (flags & AMD_RETURNS) {
        in->target = find_long_jump(r, code, in);
        in->followed = in->target != LW_NONE;
        in->flow = in->followed ? AMD_JUMP : AMD_RETURN;
    } else if (flags & AMD_ENDS) {
        in->flow = AMD_END;
    }
    in->writes_exec = in->flow == AMD_NEXT && writes_exec(r, in);
}

// A scalar that is spilled to a lane of a VGPR gets a register of its own.
static void find_slot(amd_reader *r, const amd_instruction *in)
{
    if (!in->row || in->row->lower != amd_lower_write_lane || in->operands[2].kind != AMD_LITERAL ||
        AMD_SLOT + r->slots.count >= AMD_VGPR)
        return;
    uint32_t key[] = {in->operands[0].first, (uint32_t)in->operands[2].bits, in->frame};
    lw_map_intern(&r->slots, key, sizeof key, AMD_SLOT + r->slots.count);
}

// The masks show the wave's size, where nothing else does.
static uint32_t guess_wave(const amd_reader *r, span code)
{
    uint32_t votes[2] = {0};
    for (const amd_instruction *in = r->code + code.first; in < r->code + code.end; in++) {
        for (const amd_operand *o = in->operands; o < in->operands + in->count; o++)
            if (o->first == AMD_EXEC || (in->vector && o->first == AMD_VCC))
                votes[o->count > 1]++;
        if (in->row && in->row->lower == amd_lower_save_exec)
            votes[in->width == 64]++;
    }
    if (votes[0] || votes[1])
        return votes[1] ? 64 : 32;
    return r->options->wave;
}

void amd_append_function(amd_reader *r, uint32_t function, uint32_t frame)
{
    const lw_amd_function *source = &r->listing->functions.items[function];
    span code = {r->count, r->count + source->end - source->first, source};
    if (code.end > r->capacity) {
        r->capacity = LW_MAX(code.end, 2 * r->capacity);
        amd_instruction *larger = LW_NEW(r->scratch, amd_instruction, r->capacity);
        r->code = r->count ? memcpy(larger, r->code, r->count * sizeof *larger) : larger;
    }
    r->count = code.end;
    for (uint32_t i = code.first; i < code.end; i++) {
        r->code[i] = (amd_instruction){
            .listed = &r->listing->instructions.items[source->first + i - code.first],
            .next = i + 1 < code.end ? i + 1 : LW_NONE,
            .target = LW_NONE,
            .function = function,
            .frame = frame,
            .caller = LW_NONE,
            .callee = LW_NONE};
        decode_text(r, &r->code[i]);
    }
    apply_index_mode(r, code);
    check_high_registers(r, code);
    r->wave = r->wave ? r->wave : guess_wave(r, code);
    if (!lw_has_wave(r->options->processor, r->wave))
        r->wave = lw_usual_wave(r->options->processor);
    for (amd_instruction *in = r->code + code.first; in < r->code + code.end; in++) {
        find_flow(r, code, in);
        find_slot(r, in);
    }
}
