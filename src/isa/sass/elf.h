// What the files that read a cubin share.
#ifndef LW_ISA_SASS_ELF_H
#define LW_ISA_SASS_ELF_H

#include "isa/sass/sass.h"

enum {
    SASS_SYMBOL_BYTES = 24
};

typedef struct sass_elf_section {
    const char *name;
    uint64_t type, flags, size, link, info;
    lw_bytes bytes;    // empty for one that takes no room in the file
    uint32_t function; // whose code it holds, or LW_NONE
} sass_elf_section;

typedef struct sass_elf {
    lw_arena *arena;
    lw_cubin *cubin;
    sass_elf_section *sections;
    uint32_t count;
    lw_bytes symbols, strings;
} sass_elf;

// elf.c

uint32_t sass_word_at(lw_bytes bytes, uint64_t at);
const char *sass_string_at(lw_bytes strings, uint64_t at);
bool sass_read_elf(sass_elf *r, lw_bytes file, lw_problem *problem);

// ptx_lines.c
void sass_read_ptx_lines(const sass_elf *r);

// data.c
void sass_read_data(const sass_elf *r);

#endif
