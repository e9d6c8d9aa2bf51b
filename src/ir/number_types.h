// The types of the elements that matrix products multiply, and that bulk reductions combine.
#ifndef LW_IR_NUMBER_TYPES_H
#define LW_IR_NUMBER_TYPES_H

#include <stdint.h>

typedef enum __attribute__((packed)) lw_number_type {
    LW_NUMBER_F16,
    LW_NUMBER_BF16,
    LW_NUMBER_TF32,
    LW_NUMBER_F32,
    LW_NUMBER_F64,
    LW_NUMBER_E4M3,
    LW_NUMBER_E5M2,
    LW_NUMBER_E2M3,
    LW_NUMBER_E3M2,
    LW_NUMBER_E2M1,
    LW_NUMBER_U8,
    LW_NUMBER_S8,
    LW_NUMBER_U32,
    LW_NUMBER_S32,
    LW_NUMBER_U64,
    LW_NUMBER_S64,
    LW_NUMBER_U4,
    LW_NUMBER_S4,
    LW_NUMBER_TYPES
} lw_number_type;

static inline uint32_t lw_number_bits(lw_number_type type)
{
    static const uint8_t bits[LW_NUMBER_TYPES] = {16, 16, 32, 32, 64, 8,  8,  6, 6,
                                                  4,  8,  8,  32, 32, 64, 64, 4, 4};
    return bits[type];
}

#endif
