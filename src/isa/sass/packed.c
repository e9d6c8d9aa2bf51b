// Several small integers in one register.

#include "isa/sass/reader.h"

#include "base/integer.h"

lw_operand sass_field(sass_reader *r, lw_operand word, uint32_t start, uint32_t width,
                      bool is_signed)
{
    if (width >= 32)
        return word;
    if (is_signed)
        return COMPUTE(r, SAR, 32, COMPUTE(r, SHL, 32, word, WORD(r, 32 - start - width)),
                       WORD(r, 32 - width));
    return COMPUTE(r, AND, 32, COMPUTE(r, SHR, 32, word, WORD(r, start)),
                   WORD(r, lw_low_bits(width)));
}

lw_operand sass_insert(sass_reader *r, lw_operand word, lw_operand value, uint32_t start,
                       uint32_t width)
{
    return COMPUTE(r, OR, 32, word,
                   COMPUTE(r, SHL, 32, sass_field(r, value, 0, width, false), WORD(r, start)));
}

uint32_t sass_part_width(const sass_instruction *in, bool *is_signed)
{
    uint32_t which =
        sass_which(in, (const char *[]){"U16x2", "S16x2", "U8x4", "S8x4", "16x2", NULL});
    *is_signed = which % 2;
    return which == LW_NONE ? 32 : which / 2 == 1 ? 8 : 16;
}

lw_operand sass_part(sass_reader *r, const sass_operand *operand, uint32_t start, uint32_t width,
                     bool is_signed)
{
    lw_operand part = sass_field(r, sass_word(r, operand, 0), start, width, is_signed);
    return operand->traits & SASS_MINUS ? COMPUTE(r, INEG, 32, part) : part;
}

void sass_lower_packed_add(sass_reader *r)
{
    uint32_t width = sass_part_width(&r->in, &(bool){false});
    const sass_operand *to = sass_take(r), *a = sass_take(r), *b = sass_take(r);
    lw_operand result = WORD(r, 0);
    for (uint32_t start = 0; start < 32; start += width) {
        lw_operand left = sass_part(r, a, start, width, false);
        result =
            sass_insert(r, result, COMPUTE(r, IADD, 32, left, sass_part(r, b, start, width, false)),
                        start, width);
    }
    sass_put(r, to, 0, result);
}

// PRMT picks four of the eight bytes of its first and last sources. Each mode has four fixed
// choices, which the two low bits of the selector number.
void sass_lower_permute(sass_reader *r)
{
    static const char *const modes[] = {"F4E", "B4E", "RC8", "ECL", "ECR", "RC16", NULL};
    static const uint64_t choices[] = {0x6543543243213210, 0x0123701267015670, 0x3333222211110000,
                                       0x3333322232113210, 0x3210221011100000, 0x3232101032321010};
    const sass_operand *to = sass_take(r);
    lw_operand sources[3];
    for (uint32_t i = 0; i < 3; i++)
        sources[i] = sass_word(r, sass_take(r), 0);
    uint32_t mode = sass_which(&r->in, modes);
    if (mode < LW_COUNT(choices)) {
        // Choice n is bytes 2n and 2n + 1 of the table.
        lw_operand n = COMPUTE(r, AND, 32, sources[1], WORD(r, 3)),
                   bytes =
                       COMPUTE(r, IADD, 32, COMPUTE(r, IMUL, 32, n, WORD(r, 0x22)), WORD(r, 0x10));
        sources[1] = COMPUTE(r, PERMUTE, 32, WORD(r, (uint32_t)choices[mode]), bytes,
                             WORD(r, choices[mode] >> 32));
    }
    sass_put(r, to, 0, lw_build_folded(r->builder, LW_OP_PERMUTE, 32, sources));
}

// IDP.4A multiplies bytes by bytes, and IDP.2A halves by the low or high two. The modifiers end
// with the two sides' types.
void sass_lower_dot(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    uint32_t count = sass_has(in, "2A") ? 2 : 4, first = sass_has(in, "HI") ? 2 : 0,
             length = count == 2 ? 7 : 6;
    const sass_operand *to = sass_take(r);
    const char *end = in->modifiers.data + in->modifiers.size;
    lw_operand a = sass_word(r, sass_take(r), 0), b = sass_word(r, sass_take(r), 0),
               sum = sass_integer(r, sass_take(r));
    for (uint32_t i = 0; i < count; i++) {
        lw_operand left = sass_field(r, a, i * 32 / count, 32 / count, *(end - length + 1) == 'S');
        sum = COMPUTE(
            r, IADD, 32,
            COMPUTE(r, IMUL, 32, left, sass_field(r, b, (first + i) * 8, 8, end[-2] == 'S')), sum);
    }
    sass_put(r, to, 0, sum);
}

// The distances between parts, whose width the row gives: their sum, or for bytes without .ACC,
// each in its place.
void sass_lower_difference(sass_reader *r)
{
    uint32_t width = r->in.row->argument;
    bool is_signed = !sass_has(&r->in, "U32") && !sass_has(&r->in, "U8"),
         sums = width == 32 || sass_has(&r->in, "ACC");
    const sass_operand *to = sass_take(r);
    lw_operand a = sass_word(r, sass_take(r), 0), b = sass_word(r, sass_take(r), 0),
               result = sass_word(r, sass_take(r), 0);
    for (uint32_t start = 0; start < 32; start += width) {
        lw_operand sides[3] = {sass_field(r, a, start, width, is_signed)};
        sides[1] = sass_field(r, b, start, width, is_signed);
        lw_operand larger =
                       lw_build_folded(r->builder, is_signed ? LW_OP_SMAX : LW_OP_UMAX, 32, sides),
                   distance = COMPUTE(
                       r, ISUB, 32, larger,
                       lw_build_folded(r->builder, is_signed ? LW_OP_SMIN : LW_OP_UMIN, 32, sides));
        result = sums ? COMPUTE(r, IADD, 32, result, distance)
                      : sass_insert(r, start ? result : WORD(r, 0), distance, start, width);
    }
    sass_put(r, to, 0, result);
}

static lw_operand clamp(sass_reader *r, lw_operand value, uint32_t width, bool is_signed)
{
    uint64_t most = lw_low_bits(width - is_signed);
    return COMPUTE(r, SMIN, 32, COMPUTE(r, SMAX, 32, value, WORD(r, is_signed ? ~most : 0)),
                   WORD(r, most));
}

// I2I, from S32 with saturation.
void sass_lower_narrow(sass_reader *r)
{
    bool is_signed = false;
    uint32_t width = sass_integer_width(&r->in, &is_signed);
    const sass_operand *to = sass_take(r);
    sass_put(r, to, 0, clamp(r, sass_integer(r, sass_take(r)), width, is_signed));
}

lw_operand sass_merged(sass_reader *r, const sass_operand *operand, uint32_t room)
{
    // nvdisasm can write these bits as a float.
    lw_operand bits =
        operand->traits & SASS_IS_REAL ? sass_float(r, operand, 32) : sass_word(r, operand, 0);
    bits = COMPUTE(r, SHR, 32, bits, WORD(r, (uint64_t)operand->byte * 8));
    return COMPUTE(r, SHL, 32, bits, WORD(r, room));
}

// Two saturated values are shifted into a third from below. The row says whether they are floats.
void sass_lower_pack_integers(sass_reader *r)
{
    bool is_signed = false;
    uint32_t width = sass_integer_width(&r->in, &is_signed);
    const sass_operand *to = sass_take(r);
    lw_operand result = WORD(r, 0);
    for (uint32_t i = 2; i--;) {
        lw_operand value =
            r->in.row->argument
                ? COMPUTE(r, FTOS, 32, sass_whole_number(r, sass_float(r, sass_take(r), 32)))
                : sass_integer(r, sass_take(r));
        if (sass_has(&r->in, "RELU") || sass_has(&r->in, "SATRELU"))
            value = COMPUTE(r, SMAX, 32, value, WORD(r, 0));
        result = sass_insert(r, result, clamp(r, value, width, is_signed), i * width, width);
    }
    if (width < 16)
        result = COMPUTE(r, OR, 32, result, sass_merged(r, sass_take(r), 2 * width));
    sass_put(r, to, 0, result);
}
