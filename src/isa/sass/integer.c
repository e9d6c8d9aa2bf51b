// Integer arithmetic and logic. The low word of every sum, product and left shift is computed from
// low words alone, so that the analysis can follow an address without its carries.

#include "isa/sass/reader.h"

typedef struct wide {
    lw_operand low, high;
} wide;

static lw_operand add(sass_reader *r, lw_operand a, lw_operand b)
{
    return COMPUTE(r, IADD, 32, a, b);
}

static lw_operand add_bit(sass_reader *r, lw_operand a, lw_operand bit)
{
    return add(r, a, COMPUTE(r, ZEXT, 32, bit));
}

static lw_operand no(sass_reader *r)
{
    return lw_build_constant(r->builder, 0, 1);
}

static bool is_zero(const sass_reader *r, lw_operand value)
{
    uint64_t bits = 0;
    return sass_is_number(r, value, &bits) && !bits;
}

static lw_operand carry(sass_reader *r, lw_operand a, lw_operand b, lw_operand in)
{
    return is_zero(r, in) && (is_zero(r, a) || is_zero(r, b)) ? in : COMPUTE(r, CARRY, 1, a, b, in);
}

static bool subtracts(const sass_operand *operand)
{
    return operand->negated && operand->kind != SASS_NUMBER;
}

static wide read_wide(sass_reader *r, const sass_operand *operand)
{
    wide value = {sass_word(r, operand, 0), {0}};
    value.high = sass_word(r, operand, 1);
    if (operand->inverted) {
        value.low = COMPUTE(r, NOT, 32, value.low);
        value.high = COMPUTE(r, NOT, 32, value.high);
    }
    if (!subtracts(operand))
        return value;
    lw_operand borrow = COMPUTE(r, IEQ, 1, value.low, WORD(r, 0));
    value.high = add_bit(r, COMPUTE(r, NOT, 32, value.high), borrow);
    value.low = COMPUTE(r, INEG, 32, value.low);
    return value;
}

// `out` may be NULL.
static wide add_wide(sass_reader *r, wide a, wide b, lw_operand in, lw_operand *out)
{
    lw_operand middle = carry(r, a.low, b.low, in);
    if (out)
        *out = carry(r, a.high, b.high, middle);
    lw_operand high = add_bit(r, add(r, a.high, b.high), middle);
    return (wide){add_bit(r, add(r, a.low, b.low), in), high};
}

// The hardware subtracts by adding the complement and one, so subtracting zero carries.
static lw_operand with_borrow(sass_reader *r, lw_operand out, const sass_operand *operand)
{
    if (!subtracts(operand))
        return out;
    lw_operand zero =
        COMPUTE(r, IEQ, 1, sass_pair(r, operand), lw_build_constant(r->builder, 0, 64));
    return COMPUTE(r, OR, 1, out, zero);
}

static void put_wide(sass_reader *r, const sass_operand *to, wide value)
{
    sass_put(r, to, 0, value.low);
    sass_put(r, to, 1, value.high);
}

// The row is true for a mnemonic that always moves 64 bits.
void sass_lower_move(sass_reader *r)
{
    const sass_operand *to = sass_take(r), *from = sass_take(r);
    if (r->in.row->argument || sass_has(&r->in, "64"))
        put_wide(r, to, read_wide(r, from));
    else
        sass_put(r, to, 0, sass_integer(r, from));
}

// A term of a sum. The hardware subtracts by adding the complement and one.
typedef struct term {
    lw_operand value;
    bool subtracted;
} term;

static term term_of(sass_reader *r, const sass_operand *operand, lw_operand value)
{
    return (term){operand->inverted ? COMPUTE(r, NOT, 32, value) : value, subtracts(operand)};
}

static void find_carries(sass_reader *r, const term terms[3], const lw_operand in[2],
                         lw_operand out[2])
{
    lw_operand bits[3], ones[] = {in[0], in[1]};
    for (uint32_t i = 0, used = 0; i < 3; i++) {
        bits[i] = terms[i].subtracted ? COMPUTE(r, NOT, 32, terms[i].value) : terms[i].value;
        if (terms[i].subtracted && used < 2)
            ones[used++] = lw_build_constant(r->builder, 1, 1);
    }
    out[0] = carry(r, bits[0], bits[1], ones[0]);
    out[1] = is_zero(r, bits[2]) && is_zero(r, ones[1])
                 ? no(r)
                 : carry(r, add_bit(r, add(r, bits[0], bits[1]), ones[0]), bits[2], ones[1]);
}

// Takes the carries that come in, which are the last operands.
static void put_sum(sass_reader *r, const sass_operand *to, const sass_operand *const carries[2],
                    const term terms[3])
{
    lw_operand in[2], out[2] = {no(r), no(r)}, sum = WORD(r, 0);
    for (uint32_t i = 0; i < 2; i++)
        in[i] = sass_truth(r, sass_take_predicate(r), false);
    if (sass_keeps(carries[0]) || sass_keeps(carries[1]))
        find_carries(r, terms, in, out);
    if (!sass_keeps(carries[1]))
        out[0] = COMPUTE(r, OR, 1, out[0], out[1]);
    for (uint32_t i = 0; i < 3; i++)
        sum = terms[i].subtracted ? COMPUTE(r, ISUB, 32, sum, terms[i].value)
                                  : add(r, sum, terms[i].value);
    sass_put(r, to, 0, add_bit(r, add_bit(r, sum, in[0]), in[1]));
    sass_put(r, carries[0], 0, out[0]);
    sass_put(r, carries[1], 0, out[1]);
}

// Each of the additions has a carry in and a carry out.
static void put_wide_sum(sass_reader *r, const sass_operand *to,
                         const sass_operand *const carries[2])
{
    uint32_t count = LW_MIN(r->in.row->argument, 3);
    const sass_operand *terms = &r->in.operands[r->next];
    bool carries_out = sass_keeps(carries[0]) || sass_keeps(carries[1]);
    lw_operand out[2] = {no(r), no(r)};
    wide sum = read_wide(r, terms);
    r->next += count;
    for (uint32_t i = 0; i + 1 < count; i++) {
        wide next = read_wide(r, &terms[i + 1]);
        sum = add_wide(r, sum, next, sass_truth(r, sass_take_predicate(r), false),
                       carries_out ? &out[i] : NULL);
        out[i] = carries_out ? with_borrow(r, out[i], &terms[i + 1]) : out[i];
    }
    if (carries_out)
        out[0] = with_borrow(r, out[0], terms);
    if (!sass_keeps(carries[1]))
        out[0] = COMPUTE(r, OR, 1, out[0], out[1]);
    put_wide(r, to, sum);
    for (uint32_t i = 0; i < 2; i++)
        sass_put(r, carries[i], 0, out[i]);
}

// The row gives the number of terms.
void sass_lower_add(sass_reader *r)
{
    const sass_operand *to = sass_take(r), *carries[2];
    for (uint32_t i = 0; i < 2; i++)
        carries[i] = sass_take_predicate(r);
    if (sass_has(&r->in, "64")) {
        put_wide_sum(r, to, carries);
        return;
    }
    term terms[3] = {[2] = {WORD(r, 0), false}};
    for (uint32_t i = 0; i < LW_MIN(r->in.row->argument, 3); i++) {
        const sass_operand *operand = sass_take(r);
        terms[i] = term_of(r, operand, sass_word(r, operand, 0));
    }
    put_sum(r, to, carries, terms);
}

// VIADD.S32.ISAT
void sass_lower_saturating_add(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    lw_operand sum = lw_build_constant(r->builder, 0, 64);
    for (uint32_t i = 0; i < 2; i++) {
        const sass_operand *operand = sass_take(r);
        sum = lw_build_folded(r->builder, subtracts(operand) ? LW_OP_ISUB : LW_OP_IADD, 64,
                              (lw_operand[3]){sum, COMPUTE(r, SEXT, 64, sass_word(r, operand, 0))});
    }
    sum = COMPUTE(r, SMAX, 64, sum, lw_build_constant(r->builder, (uint64_t)INT32_MIN, 64));
    sum = COMPUTE(r, SMIN, 64, sum, lw_build_constant(r->builder, INT32_MAX, 64));
    sass_put(r, to, 0, COMPUTE(r, ZEXT, 32, sum));
}

static lw_operand high_product(sass_reader *r, lw_operand a, lw_operand b, bool is_signed)
{
    uint64_t bits = 0;
    if (sass_is_number(r, b, &bits) && bits && !(bits & (bits - 1)) && bits <= INT32_MAX) {
        uint64_t distance = 32 - (uint64_t)__builtin_ctzll(bits);
        if (is_signed)
            return COMPUTE(r, SAR, 32, a, WORD(r, LW_MIN(distance, 31)));
        return distance == 32 ? WORD(r, 0) : COMPUTE(r, SHR, 32, a, WORD(r, distance));
    }
    return is_signed ? COMPUTE(r, SMULH, 32, a, b) : COMPUTE(r, UMULH, 32, a, b);
}

// The row says whether there is a term to add.
void sass_lower_multiply(sass_reader *r)
{
    static const sass_operand zero = {.kind = SASS_REGISTER, .number = SASS_ZERO};
    const sass_operand *to = sass_take(r), *carry_out = sass_take_predicate(r);
    lw_operand a = sass_integer(r, sass_take(r)), b = sass_integer(r, sass_take(r)), out = no(r);
    const sass_operand *c = r->in.row->argument ? sass_take(r) : &zero;
    bool whole = sass_has(&r->in, "WIDE");
    if (!whole && !sass_has(&r->in, "HI")) {
        term terms[3] = {{COMPUTE(r, IMUL, 32, a, b), false}, [2] = {WORD(r, 0), false}};
        terms[1] = term_of(r, c, sass_word(r, c, 0));
        put_sum(r, to, (const sass_operand *[]){carry_out, NULL}, terms);
        return;
    }
    wide addend = read_wide(r, c), product = {{0}, high_product(r, a, b, !sass_has(&r->in, "U32"))};
    product.low = COMPUTE(r, IMUL, 32, a, b);
    wide sum = add_wide(r, product, addend, sass_truth(r, sass_take_predicate(r), false),
                        sass_keeps(carry_out) ? &out : NULL);
    if (sass_keeps(carry_out))
        out = with_borrow(r, out, c);
    if (whole)
        put_wide(r, to, sum);
    else
        sass_put(r, to, 0, sum.high);
    sass_put(r, carry_out, 0, out);
}

// The word that starts `start` bits up in a pair, which has zeros below it and its sign or zeros
// above.
static lw_operand window(sass_reader *r, wide pair, int64_t start, bool is_signed)
{
    if (start <= -32 || (start >= 64 && !is_signed))
        return WORD(r, 0);
    if (start <= 0)
        return COMPUTE(r, SHL, 32, pair.low, WORD(r, (uint64_t)-start));
    if (start >= 32)
        return lw_build_folded(
            r->builder, is_signed ? LW_OP_SAR : LW_OP_SHR, 32,
            (lw_operand[3]){pair.high, WORD(r, (uint64_t)LW_MIN(start - 32, 31))});
    lw_operand low = COMPUTE(r, SHR, 32, pair.low, WORD(r, (uint64_t)start));
    return add(r, low, COMPUTE(r, SHL, 32, pair.high, WORD(r, (uint64_t)(32 - start))));
}

// LEA: (a << distance) + b, or with .HI the same for the high word of a pair.
void sass_lower_scaled_add(sass_reader *r)
{
    const sass_operand *to = sass_take(r), *carry_out = sass_take_predicate(r), *a = sass_take(r),
                       *b = sass_take(r);
    bool high = sass_has(&r->in, "HI"), extends = sass_has(&r->in, "SX32");
    wide pair = {sass_word(r, a, 0), WORD(r, 0)};
    if (high && !extends)
        pair.high = sass_word(r, sass_take(r), 0);
    int64_t distance = sass_take(r)->value & 31;
    lw_operand shifted =
        extends ? COMPUTE(r, SAR, 32, pair.low, WORD(r, (uint64_t)LW_MIN(32 - distance, 31)))
                : window(r, pair, (high ? 32 : 0) - distance, false);
    term terms[3] = {term_of(r, a, shifted), [2] = {WORD(r, 0), false}};
    terms[1] = term_of(r, b, sass_word(r, b, 0));
    put_sum(r, to, (const sass_operand *[]){carry_out, NULL}, terms);
}

// Gives 0, or the sign, from the width up, where the IR's shifts would wrap round.
static lw_operand clamped_shift(sass_reader *r, lw_opcode opcode, uint32_t width, lw_operand value,
                                lw_operand distance)
{
    if (opcode == LW_OP_SAR)
        return COMPUTE(r, SAR, width, value, COMPUTE(r, UMIN, 32, distance, WORD(r, width - 1)));
    lw_operand shifted =
        lw_build_folded(r->builder, opcode, width, (lw_operand[3]){value, distance});
    return COMPUTE(r, SELECT, width, COMPUTE(r, ULT, 1, distance, WORD(r, width)), shifted,
                   lw_build_constant(r->builder, 0, width));
}

// SHF shifts a pair and keeps one word. The type sets the greatest distance.
void sass_lower_shift(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    const sass_operand *to = sass_take(r);
    wide pair = {sass_word(r, sass_take(r), 0), {0}};
    lw_operand distance = sass_word(r, sass_take(r), 0);
    pair.high = sass_word(r, sass_take(r), 0);
    bool left = sass_has(in, "L"), high = sass_has(in, "HI"),
         is_signed = !left && (sass_has(in, "S32") || sass_has(in, "S64"));
    uint64_t limit = sass_has(in, "U64") || sass_has(in, "S64") ? 64 : 32, bits = 0;
    lw_opcode opcode = left ? LW_OP_SHL : is_signed ? LW_OP_SAR : LW_OP_SHR;
    if (sass_has(in, "W"))
        distance = COMPUTE(r, AND, 32, distance, WORD(r, limit - 1));
    if (sass_is_number(r, distance, &bits)) {
        int64_t by = (int64_t)LW_MIN(bits, limit);
        sass_put(r, to, 0, window(r, pair, (high ? 32 : 0) + (left ? -by : by), is_signed));
    } else if (left != high) {
        sass_put(r, to, 0, clamped_shift(r, opcode, 32, left ? pair.low : pair.high, distance));
    } else {
        distance = COMPUTE(r, UMIN, 32, distance, WORD(r, limit));
        lw_operand shifted =
            clamped_shift(r, opcode, 64, COMPUTE(r, PACK, 64, pair.low, pair.high), distance);
        sass_put(r, to, 0, high ? COMPUTE(r, HIGH, 32, shifted) : COMPUTE(r, ZEXT, 32, shifted));
    }
}

// The row gives an operation of one source.
void sass_lower_plain(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    sass_put(r, to, 0,
             lw_build_folded(r->builder, r->in.row->argument, 32,
                             (lw_operand[3]){sass_integer(r, sass_take(r))}));
}

// FLO: the highest bit that differs from the sign, or with .SH the shift that brings it to the top.
void sass_lower_leading_one(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    sass_take_predicate(r);
    lw_operand value = sass_integer(r, sass_take(r));
    if (!sass_has(&r->in, "U32"))
        value = COMPUTE(r, XOR, 32, value, COMPUTE(r, SAR, 32, value, WORD(r, 31)));
    lw_operand place = COMPUTE(r, MSB, 32, value);
    if (sass_has(&r->in, "SH")) {
        lw_operand none = COMPUTE(r, IEQ, 1, value, WORD(r, 0));
        place = COMPUTE(r, SELECT, 32, none, place, COMPUTE(r, XOR, 32, place, WORD(r, 31)));
    }
    sass_put(r, to, 0, place);
}

static lw_operand bit_count(sass_reader *r)
{
    lw_operand count = sass_word(r, sass_take(r), 0);
    return sass_has(&r->in, "W") ? COMPUTE(r, AND, 32, count, WORD(r, 31)) : count;
}

static lw_operand low_ones(sass_reader *r, lw_operand count)
{
    return COMPUTE(r, NOT, 32, clamped_shift(r, LW_OP_SHL, 32, WORD(r, UINT32_MAX), count));
}

// BMSK: position, count.
void sass_lower_bit_mask(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    lw_operand position = bit_count(r);
    sass_put(r, to, 0, clamped_shift(r, LW_OP_SHL, 32, low_ones(r, bit_count(r)), position));
}

// SGXT: value, count.
void sass_lower_extend(sass_reader *r)
{
    const sass_operand *to = sass_take(r);
    lw_operand value = sass_word(r, sass_take(r), 0), count = bit_count(r);
    if (sass_has(&r->in, "U32")) {
        sass_put(r, to, 0, COMPUTE(r, AND, 32, value, low_ones(r, count)));
        return;
    }
    lw_operand spare = COMPUTE(r, ISUB, 32, WORD(r, 32), COMPUTE(r, UMIN, 32, count, WORD(r, 32)));
    sass_put(r, to, 0,
             clamped_shift(r, LW_OP_SAR, 32, clamped_shift(r, LW_OP_SHL, 32, value, spare), spare));
}

// With three terms, either the first two are added (VIADDMNMX) or all are compared (VIMNMX3).
static lw_operand extreme_of(sass_reader *r, const lw_operand terms[3], lw_operand least,
                             uint32_t width, bool is_signed)
{
    lw_opcode minimum = is_signed ? LW_OP_SMIN : LW_OP_UMIN,
              maximum = is_signed ? LW_OP_SMAX : LW_OP_UMAX;
    uint32_t whole = LW_MAX(width, 32), i = 1;
    uint64_t bits = 0;
    lw_operand result = terms[0];
    if (r->in.row->mnemonic[2] == 'A')
        result = sass_field(r, add(r, result, terms[i++]), 0, width, is_signed);
    for (bool fixed = sass_is_number(r, least, &bits); i < LW_MIN(r->in.row->argument, 3); i++) {
        lw_operand sources[3] = {result, terms[i]};
        result = lw_build_folded(r->builder, !fixed || bits ? minimum : maximum, whole, sources);
        if (!fixed)
            result = COMPUTE(r, SELECT, whole, least, result,
                             lw_build_folded(r->builder, maximum, whole, sources));
    }
    return sass_has(&r->in, "RELU") ? COMPUTE(r, SMAX, 32, result, WORD(r, 0)) : result;
}

// The row gives the number of terms. The last operand is true for the minimum.
void sass_lower_extreme(sass_reader *r)
{
    const sass_instruction *in = &r->in;
    bool is_signed = false;
    uint32_t width = sass_part_width(in, &is_signed);
    if (width == 32)
        width = sass_integer_width(in, &is_signed);
    // IMNMX can have two predicates before its result, which are always discarded. Those after
    // VIMNMX's say whether the low and the high half came from the first term.
    while (sass_take_predicate(r))
        continue;
    const sass_operand *to = sass_take(r), *first_won[2];
    for (uint32_t i = 0; i < 2; i++)
        first_won[i] = sass_take_predicate(r);
    uint32_t count = LW_MIN(in->row->argument, 3);
    const sass_operand *terms = &in->operands[r->next];
    r->next += count;
    lw_operand least = sass_truth(r, sass_take(r), true), result = WORD(r, 0),
               won[2] = {no(r), no(r)};
    for (uint32_t start = 0, n = 0; start < 32; start += width, n++) {
        lw_operand parts[3] = {0};
        for (uint32_t i = 0; i < count; i++)
            parts[i] = width == 64 ? sass_pair(r, &terms[i])
                                   : sass_part(r, &terms[i], start, width, is_signed);
        lw_operand best = extreme_of(r, parts, least, width, is_signed);
        if (n < 2 && sass_keeps(first_won[n]))
            won[n] = COMPUTE(r, IEQ, 1, best, parts[0]);
        result = width < 32 ? sass_insert(r, result, best, start, width) : best;
    }
    sass_put(r, to, 0, result);
    for (uint32_t i = 0; i < 2; i++)
        sass_put(r, first_won[i], 0, won[i]);
    LW_LAST(r->module->insns).role = LW_ROLE_MINMAX;
}
