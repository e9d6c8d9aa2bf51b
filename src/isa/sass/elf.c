// The ELF file around a cubin's code and data.

#include "isa/sass/elf.h"

#include <string.h>

enum {
    HEADER_BYTES = 64,
    SECTION_BYTES = 64,
    MACHINE_CUDA = 190,
    SYMBOL_TABLE = 2,
    NO_BITS = 8
};

uint32_t sass_word_at(lw_bytes bytes, uint64_t at)
{
    return (uint32_t)lw_number_at(bytes, at, 4);
}

const char *sass_string_at(lw_bytes strings, uint64_t at)
{
    return at < strings.size && memchr(strings.data + at, 0, strings.size - at) ? strings.data + at
                                                                                : "";
}

bool lw_is_cubin(lw_bytes bytes)
{
    return bytes.size >= 20 && memcmp(bytes.data, "\177ELF", 4) == 0 &&
           lw_number_at(bytes, 18, 2) == MACHINE_CUDA;
}

bool sass_read_elf(sass_elf *r, lw_bytes file, lw_problem *problem)
{
    uint64_t table = lw_number_at(file, 40, 8), names = lw_number_at(file, 62, 2);
    r->count = (uint32_t)lw_number_at(file, 60, 2);
    // With too many sections for the header, the first one holds these.
    if (!r->count)
        r->count = sass_word_at(file, table + 32);
    if (names == UINT16_MAX)
        names = sass_word_at(file, table + 40);
    if (file.size < HEADER_BYTES || table > file.size ||
        r->count > (file.size - table) / SECTION_BYTES || names >= r->count)
        return LW_FAIL(
            problem, LW_BAD_INPUT,
            "the cubin is cut short or damaged: its table of sections is not within its %zu bytes",
            file.size);
    r->sections = LW_NEW(r->arena, sass_elf_section, r->count);
    for (uint32_t i = 0; i < r->count; i++) {
        uint64_t at = table + (uint64_t)i * SECTION_BYTES, start = lw_number_at(file, at + 24, 8);
        sass_elf_section *s = &r->sections[i];
        *s = (sass_elf_section){.type = sass_word_at(file, at + 4),
                                .flags = lw_number_at(file, at + 8, 8),
                                .size = lw_number_at(file, at + 32, 8),
                                .link = sass_word_at(file, at + 40),
                                .info = sass_word_at(file, at + 44),
                                .function = LW_NONE};
        if (s->type != NO_BITS && start <= file.size && s->size <= file.size - start)
            s->bytes = (lw_bytes){file.data + start, s->size};
    }
    for (uint32_t i = 0; i < r->count; i++) {
        sass_elf_section *s = &r->sections[i];
        s->name = sass_string_at(r->sections[names].bytes,
                                 sass_word_at(file, table + (uint64_t)i * SECTION_BYTES));
        if (lw_starts_with(s->name, ".text.") && s->bytes.size != s->size)
            return LW_FAIL(problem, LW_BAD_INPUT,
                           "the cubin is damaged: section %u runs past its end", i);
        if (s->type == SYMBOL_TABLE && s->link < r->count) {
            r->symbols = s->bytes;
            r->strings = r->sections[s->link].bytes;
        }
    }
    return true;
}
