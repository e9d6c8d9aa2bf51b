// Names, encodes and converts the scalar types of buffers.

#include "base/element.h"

#include "base/integer.h"
#include "base/real.h"

#include <math.h>

static const char KINDS[] = "fbiu";

lw_element_set lw_element_set_of(lw_element element)
{
    return 1U << ((strchr(KINDS, element.kind) - KINDS) * 4 + __builtin_ctz(element.bytes));
}

lw_element lw_element_in(lw_element_set set)
{
    int bit = __builtin_ctz(set);
    return (lw_element){KINDS[bit / 4], (uint8_t)(1 << bit % 4)};
}

bool lw_element_parse(const char *name, lw_element *element)
{
    uint32_t width = 0;
    if (!lw_is_one_of(name, "f16 f32 f64 bf16 i8 i16 i32 i64 u8 u16 u32 u64"))
        return false;
    lw_parse_u32(name + 1 + (*name == 'b'), &width);
    *element = (lw_element){*name, (uint8_t)(width / 8)};
    return true;
}

const char *lw_element_name(lw_arena *arena, lw_element element)
{
    return lw_format(arena, "%c%s%d", element.kind, element.kind == 'b' ? "f" : "",
                     element.bytes * 8);
}

static bool read_word(lw_arena *arena, const char *word, lw_element *element, uint32_t *count)
{
    static const char *const names[][2] = {{"f32", "float"},
                                           {"f64", "double"},
                                           {"f16", "half __half"},
                                           {"bf16", "__nv_bfloat16 nv_bfloat16"},
                                           {"i8", "char int8_t"},
                                           {"u8", "bool uchar uint8_t"},
                                           {"i16", "short int16_t"},
                                           {"u16", "ushort uint16_t"},
                                           {"i32", "int int32_t"},
                                           {"u32", "unsigned uint uint32_t dim"},
                                           {"i64", "long longlong int64_t ptrdiff_t"},
                                           {"u64", "ulong ulonglong uint64_t size_t"}};
    size_t size = strlen(word);
    for (size_t i = 0; i < LW_COUNT(names); i++) {
        bool vector = word[size - 1] >= '1' && word[size - 1] <= '4' &&
                      lw_is_one_of(lw_strndup(arena, word, size - 1), names[i][1]);
        if (!vector && !lw_is_one_of(word, names[i][1]))
            continue;
        *count = vector ? (uint32_t)(word[size - 1] - '0') : 1;
        return lw_element_parse(names[i][0], element);
    }
    return false;
}

bool lw_element_of_type(lw_arena *arena, const char *type, lw_element *element, uint32_t *count)
{
    bool found = false;
    for (const char *at = type; *(at += strspn(at, " *&()")) && *at != '[';) {
        const char *word = lw_strndup(arena, at, strcspn(at, " *&()["));
        at += strlen(word);
        word += lw_starts_with(word, "std::") && word[strlen("std::")] ? strlen("std::") : 0;
        if (lw_is_one_of(word, "const volatile restrict __restrict __restrict__ signed") ||
            (found && lw_is_one_of(word, "int unsigned")))
            continue;
        if (!read_word(arena, word, element, count))
            return false;
        found = true;
    }
    if (found && strstr(type, "unsigned"))
        element->kind = 'u';
    return found;
}

double lw_element_value(lw_element element, uint64_t bits)
{
    uint64_t sign = UINT64_C(1) << (element.bytes * 8 - 1);
    if (element.kind == 'i')
        return (double)(int64_t)((bits ^ sign) - sign);
    if (element.kind == 'b')
        return lw_small_value((uint32_t)bits, LW_BFLOAT16);
    return element.kind == 'u' ? (double)bits : lw_real_value(bits, element.bytes * 8U);
}

uint64_t lw_element_bits(lw_element element, double value)
{
    uint32_t width = element.bytes * 8U;
    if (lw_element_is_real(element))
        return element.kind == 'b' ? lw_small_bits(value, LW_BFLOAT16) : lw_real_bits(value, width);
    return (element.kind == 'i' ? lw_saturate_signed(value, width)
                                : lw_saturate_unsigned(value, width)) &
           lw_low_bits(width);
}

bool lw_element_convert(lw_element from, lw_element to, uint64_t value, uint64_t *converted)
{
    uint64_t sign = UINT64_C(1) << (from.bytes * 8 - 1), all = lw_low_bits(to.bytes * 8U);
    value &= lw_low_bits(from.bytes * 8U);
    if (lw_element_is_real(from) || lw_element_is_real(to)) {
        double real = lw_element_value(from, value);
        *converted = lw_element_bits(to, real);
        double kept = lw_element_value(to, *converted);
        return lw_element_is_real(to) ? !isinf(kept) || isinf(real) : kept == real;
    }
    bool negative = from.kind == 'i' && value & sign;
    uint64_t whole = negative ? (value ^ sign) - sign : value;
    *converted = whole & all;
    if (from.bytes == to.bytes)
        return true;
    return negative ? to.kind == 'i' && ~whole <= all / 2
                    : whole <= (to.kind == 'i' ? all / 2 : all);
}
