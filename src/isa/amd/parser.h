// What the readers of a listing and of its metadata share.
#ifndef LW_ISA_AMD_PARSER_H
#define LW_ISA_AMD_PARSER_H

#include "isa/amd/amd.h"

typedef struct amd_parser {
    lw_arena *arena;
    lw_amd_listing listing;
    const char *subject; // the symbol that settings are about

    // The kernel that the metadata is describing, whose name comes late
    bool in_metadata;
    size_t kernel_indent;
    const char *list; // the key whose items these are
    uint32_t items;
    lw_amd_function described;
    lw_strings keys;
    lw_ids values;
} amd_parser;

// metadata.c
/// Each takes a line without its indentation, and returns whether it was one of its kind.
bool amd_read_setting(amd_parser *p, const char *line);
bool amd_read_metadata(amd_parser *p, const char *line, size_t indent);
/// Sets one field of an argument. The value is `text` or `number`; either may be absent, as NULL or
/// LW_NONE.
void amd_describe_argument(lw_amd_argument *argument, const char *key, const char *text,
                           uint32_t number);
/// Records one numeric field of the kernel that is being described.
void amd_describe_kernel(amd_parser *p, const char *key, uint32_t number);
/// Gives the kernel that is being described to the listing, and starts the next.
void amd_end_metadata(amd_parser *p);

#endif
