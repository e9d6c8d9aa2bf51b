// The scalar types that a buffer or an image can hold, and conversions between them.
#ifndef LW_BASE_ELEMENT_H
#define LW_BASE_ELEMENT_H

#include "base/text.h"

typedef struct lw_element {
    char kind; // 'f', 'i', 'u', or 'b' for bfloat16
    uint8_t bytes;
} lw_element;

static inline bool lw_element_is_real(lw_element element)
{
    return element.kind == 'f' || element.kind == 'b';
}

static inline bool lw_elements_equal(lw_element a, lw_element b)
{
    return a.kind == b.kind && a.bytes == b.bytes;
}

/// A set of element types, with one bit for each.
typedef uint32_t lw_element_set;

lw_element_set lw_element_set_of(lw_element element);
/// Returns one member of a set, which must not be empty.
lw_element lw_element_in(lw_element_set set);

/// From a name such as `f32`, `u8` or `bf16`.
bool lw_element_parse(const char *name, lw_element *element);
const char *lw_element_name(lw_arena *arena, lw_element element);
/// The element of a C or CUDA scalar or vector type, or of a pointer to one. `*count` gets the
/// length of a vector.
bool lw_element_of_type(lw_arena *arena, const char *type, lw_element *element, uint32_t *count);

double lw_element_value(lw_element element, uint64_t bits);
/// Encodes a value. One that is out of an integer type's range saturates.
uint64_t lw_element_bits(lw_element element, double value);

/// Converts the bits of a value to another type. Returns false if the value is out of that type's
/// range, or is a fraction and the type is an integer. Integers of one width keep their bits, as in
/// C.
bool lw_element_convert(lw_element from, lw_element to, uint64_t value, uint64_t *converted);

#endif
