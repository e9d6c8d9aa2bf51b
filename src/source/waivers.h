// Finds waivers, which are the comments that silence a rule:
//
//     // lanewise: allow(rule, ...)
//     // lanewise: allow-file(rule, ...)
#ifndef LW_SOURCE_WAIVERS_H
#define LW_SOURCE_WAIVERS_H

#include "source/source.h"

typedef struct lw_waiver {
    const char *rule;               // NULL if the comment is malformed
    uint32_t line, column;          // the place of the comment
    uint32_t first_line, last_line; // the lines in which the rule is silenced
} lw_waiver;

typedef struct lw_waivers {
    lw_waiver *items;
    uint32_t count, capacity;
    lw_map covered; // a set of keys of the form "LINE RULE"; line 0 stands for the whole file
} lw_waivers;

lw_waivers lw_find_waivers(lw_arena *arena, const lw_source *source);
bool lw_is_waived(lw_arena *scratch, const lw_waivers *waivers, const char *rule, uint32_t line);

/// Whether a waiver on a line of its own above this one would cover the whole file.
bool lw_line_starts_code(lw_arena *arena, lw_bytes text, uint32_t line);

#endif
