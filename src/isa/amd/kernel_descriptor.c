// Makes the kernel descriptors of a code object acceptable to LLVM's disassembler.
//
// From GFX10, the hardware ignores the descriptor's count of SGPRs. Clang 19 still fills it in, and
// llvm-objdump refuses to decode a descriptor in which it is not zero.

#include "isa/amd/amd.h"

#include <string.h>

enum {
    ELF_SECTIONS_AT = 40,
    ELF_SECTION_COUNT_AT = 60,
    SECTION_BYTES = 64,
    SECTION_TYPE_AT = 4,
    SECTION_ADDRESS_AT = 16,
    SECTION_OFFSET_AT = 24,
    SECTION_SIZE_AT = 32,
    SECTION_LINK_AT = 40,
    SHT_SYMTAB = 2,
    SHT_DYNSYM = 11,
    SYMBOL_BYTES = 24,
    SYMBOL_SECTION_AT = 6,
    SYMBOL_VALUE_AT = 8,
    SYMBOL_SIZE_AT = 16,
    LONGEST_NAME = 1 << 16,
    DESCRIPTOR_BYTES = 64,
    DESCRIPTOR_RSRC1_AT = 48,
    RSRC1_SGPR_COUNT = 0x3c0, // bits 9:6
};

static uint64_t section_field(lw_bytes object, uint64_t section, uint32_t at, uint32_t size)
{
    return lw_number_at(
        object, lw_number_at(object, ELF_SECTIONS_AT, 8) + section * SECTION_BYTES + at, size);
}

// A stripped object has only the dynamic table. Section 0, which is empty, stands for neither.
static uint64_t find_symbol_table(lw_bytes object)
{
    uint64_t dynamic = 0;
    for (uint64_t i = 0; i < lw_number_at(object, ELF_SECTION_COUNT_AT, 2); i++) {
        uint64_t type = section_field(object, i, SECTION_TYPE_AT, 4);
        if (type == SHT_SYMTAB)
            return i;
        if (type == SHT_DYNSYM)
            dynamic = i;
    }
    return dynamic;
}

static bool names_descriptor(lw_bytes object, uint64_t at)
{
    if (at >= object.size)
        return false;
    size_t length = strnlen(object.data + at, LW_MIN(object.size - at, LONGEST_NAME));
    return length > 3 && memcmp(object.data + at + length - 3, ".kd", 3) == 0;
}

lw_bytes lw_amd_clear_sgpr_counts(lw_arena *arena, lw_bytes object)
{
    unsigned char *copy = LW_NEW(arena, unsigned char, object.size + 1);
    memcpy(copy, object.data, object.size);
    uint64_t table = find_symbol_table(object);
    uint64_t start = section_field(object, table, SECTION_OFFSET_AT, 8);
    uint64_t size = section_field(object, table, SECTION_SIZE_AT, 8);
    uint64_t names = section_field(object, section_field(object, table, SECTION_LINK_AT, 4),
                                   SECTION_OFFSET_AT, 8);
    for (uint64_t symbol = start; symbol < object.size && symbol - start < size;
         symbol += SYMBOL_BYTES) {
        if (lw_number_at(object, symbol + SYMBOL_SIZE_AT, 8) != DESCRIPTOR_BYTES ||
            !names_descriptor(object, names + lw_number_at(object, symbol, 4)))
            continue;
        uint64_t section = lw_number_at(object, symbol + SYMBOL_SECTION_AT, 2);
        uint64_t rsrc1 = lw_number_at(object, symbol + SYMBOL_VALUE_AT, 8) -
                         section_field(object, section, SECTION_ADDRESS_AT, 8) +
                         section_field(object, section, SECTION_OFFSET_AT, 8) + DESCRIPTOR_RSRC1_AT;
        if (rsrc1 >= object.size)
            continue;
        copy[rsrc1] &= (unsigned char)~RSRC1_SGPR_COUNT;
        copy[rsrc1 + 1] &= (unsigned char)~(RSRC1_SGPR_COUNT >> 8);
    }
    return (lw_bytes){(const char *)copy, object.size};
}
