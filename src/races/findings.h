// Words what the checks found as findings, at their places in the source.
#ifndef LW_RACES_FINDINGS_H
#define LW_RACES_FINDINGS_H

#include "input/unit.h"
#include "races/races.h"

/// The launch that was checked, and how much of it was the user's.
typedef struct lw_checked_launch {
    const lw_unit *unit;
    const lw_dispatch *dispatch;
    const uint8_t *dependences; // by instruction: lw_access_dependence
    bool block_is_assumed;
} lw_checked_launch;

/// One finding for each rule and line. The source's waivers are applied, and no configuration is.
lw_findings lw_word_checked_run(lw_arena *arena, const lw_checked_launch *launch,
                                const lw_checked_run *run);
/// Sentences on what the checks could not see.
lw_strings lw_list_unchecked(lw_arena *arena, const lw_checked_launch *launch,
                             const lw_checked_run *run);

#endif
