// Reads the values of modifiers: which part of a register an operand is (SDWA, op_sel and the
// halves of true16), and which lanes DPP reads and writes. A value with no meaning is refused.

#include "isa/amd/reader.h"

#include <stdlib.h>
#include <string.h>

const char *amd_modifier(const amd_instruction *in, const char *name)
{
    size_t size = strlen(name);
    for (uint32_t i = 0; i < in->modifiers.count; i++) {
        const char *word = in->modifiers.items[i];
        if (strncmp(word, name, size) == 0 && strchr(":(", word[size]))
            return word + size + (word[size] != 0);
    }
    return NULL;
}

bool amd_has(const amd_instruction *in, const char *modifier)
{
    return amd_modifier(in, modifier);
}

uint32_t amd_amount(const amd_instruction *in, const char *name)
{
    const char *value = amd_modifier(in, name);
    return value ? (uint32_t)strtoll(value, NULL, 0) : 0;
}

bool amd_op_sel(const amd_instruction *in, uint32_t index)
{
    const char *list = amd_modifier(in, "op_sel");
    return list && strlen(list) > 1 + 2 * (size_t)index && list[1 + 2 * index] == '1';
}

static bool has_numbers(const amd_instruction *in)
{
    static const char *const names[] = {"offset",   "offset0",   "offset1", "bitop3",
                                        "row_mask", "bank_mask", "row_shl", "row_shr"};
    for (size_t i = 0; in->modifiers.count && i < LW_COUNT(names); i++) {
        const char *value = amd_modifier(in, names[i]);
        char *end = NULL;
        if (!value || (in->row->lower == amd_lower_permute && lw_starts_with(value, "swizzle(")))
            continue;
        (void)strtoll(value, &end, 0);
        if (end == value || *end)
            return false;
    }
    return true;
}

static bool read_sdwa_part(const char *name, amd_operand *operand)
{
    static const struct {
        const char *name;
        uint32_t shift, size;
    } parts[] = {{"BYTE_0", 0, 8},  {"BYTE_1", 8, 8},   {"BYTE_2", 16, 8}, {"BYTE_3", 24, 8},
                 {"WORD_0", 0, 16}, {"WORD_1", 16, 16}, {"DWORD", 0, 0}};
    for (size_t i = 0; name && i < LW_COUNT(parts); i++) {
        if (!lw_equal_any_case(name, parts[i].name))
            continue;
        operand->shift = parts[i].shift;
        operand->size = parts[i].size;
        return true;
    }
    return !name;
}

static bool read_sdwa(amd_instruction *in)
{
    const char *unused = amd_modifier(in, "dst_unused");
    amd_operand *sources = in->operands + in->destinations;
    if (!read_sdwa_part(amd_modifier(in, "src0_sel"), &sources[0]) ||
        !read_sdwa_part(amd_modifier(in, "src1_sel"), &sources[1]) ||
        !read_sdwa_part(amd_modifier(in, "dst_sel"), in->operands))
        return false;
    // The assembler's default is to preserve the rest.
    in->rest = lw_equal_any_case(unused ? unused : "", "UNUSED_PAD")    ? AMD_REST_CLEARED
               : lw_equal_any_case(unused ? unused : "", "UNUSED_SEXT") ? AMD_REST_SIGN
                                                                        : AMD_REST_KEPT;
    return in->rest != AMD_REST_KEPT || !unused || lw_equal_any_case(unused, "UNUSED_PRESERVE");
}

// op_sel has an entry for each source, and then one for the destination. v_fmac's third source is
// its destination.
static void read_halves(const amd_reader *r, amd_instruction *in, bool sdwa)
{
    uint32_t flags = in->row->flags, sources = in->count - in->destinations;
    lw_generation generation = r->options->processor->generation;
    for (uint32_t i = 0; i < LW_MIN(sources, 3); i++) {
        amd_operand *source = &in->operands[in->destinations + i];
        if (!(flags & (i < 2 ? AMD_HALF_AB : AMD_HALF_C)) || source->size)
            continue;
        source->size = 16;
        source->shift = amd_op_sel(in, i) ? 16 : 0;
    }
    if (!(flags & AMD_HALF_D) || (sdwa && in->operands[0].size))
        return;
    const char *list = amd_modifier(in, "op_sel");
    uint32_t entries = list ? (uint32_t)(strlen(list) / 2) : 0;
    if (!in->operands[0].size &&
        entries > LW_MIN(sources, 3 - (in->row->lower == amd_lower_select)))
        in->operands[0].shift = amd_op_sel(in, entries - 1) ? 16 : 0;
    in->operands[0].size = 16;
    bool keeps = generation >= LW_GFX10 || (generation == LW_GFX9 && flags & AMD_NEW_HALF);
    in->rest = !sdwa && (keeps || in->operands[0].shift) ? AMD_REST_KEPT : AMD_REST_CLEARED;
}

// Whether DPP gives the lane a neighbour to read from. Rows have 16 lanes.
static bool has_neighbour(const amd_instruction *in, uint32_t lane)
{
    if (amd_has(in, "row_shl"))
        return lane % 16 + amd_amount(in, "row_shl") < 16;
    if (amd_has(in, "row_shr"))
        return lane % 16 >= amd_amount(in, "row_shr");
    if (amd_has(in, "row_bcast"))
        return lane > amd_amount(in, "row_bcast");
    if (amd_has(in, "wave_shl"))
        return lane < 63;
    return !amd_has(in, "wave_shr") || lane > 0;
}

// A lane with no neighbour reads 0 if there is a bound_ctrl, and otherwise writes nothing. LLVM has
// spelled that one setting as both bound_ctrl:0 and bound_ctrl:1.
static bool read_dpp(amd_instruction *in)
{
    static const char *const patterns[] = {
        "quad_perm",       "row_shl",   "row_shr",      "row_ror",   "row_mirror",
        "row_half_mirror", "row_bcast", "row_share",    "row_xmask", "wave_shl",
        "wave_shr",        "wave_rol",  "row_newbcast", "wave_ror",  "dpp8"};
    uint32_t count = 0;
    for (size_t i = 0; in->modifiers.count && i < LW_COUNT(patterns); i++)
        count += amd_has(in, patterns[i]);
    if (!count)
        return !in->dpp && !amd_has(in, "row_mask") && !amd_has(in, "bank_mask");
    uint32_t rows = amd_has(in, "row_mask") ? amd_amount(in, "row_mask") : 15,
             banks = amd_has(in, "bank_mask") ? amd_amount(in, "bank_mask") : 15;
    bool reads_zero = amd_has(in, "bound_ctrl");
    in->dpp = true;
    for (uint32_t lane = 0; lane < 64; lane++) {
        bool reads = has_neighbour(in, lane),
             enabled = rows >> lane / 16 & 1 && banks >> lane / 4 % 4 & 1;
        in->zeroed_lanes |= (uint64_t)(enabled && !reads && reads_zero) << lane;
        in->idle_lanes |= (uint64_t)(!enabled || (!reads && !reads_zero)) << lane;
    }
    return count == 1;
}

bool amd_read_modifiers(const amd_reader *r, amd_instruction *in)
{
    if (lw_equal(in->row->modifiers, "*"))
        return true;
    bool sdwa = amd_has(in, "dst_sel") || amd_has(in, "src0_sel") || amd_has(in, "src1_sel") ||
                amd_has(in, "dst_unused");
    in->rest = AMD_REST_KEPT;
    if (!has_numbers(in) || !read_dpp(in) || (sdwa && (in->dpp || !read_sdwa(in))))
        return false;
    read_halves(r, in, sdwa);
    return true;
}
