// What the cycle model made of a launch. Plain data, and none of it is a count.
#ifndef LW_RESULT_ESTIMATES_H
#define LW_RESULT_ESTIMATES_H

#include "base/text.h"
#include "gpu/counts.h"
#include "gpu/stalls.h"

/// An instruction, as the reader of a report finds it.
typedef struct lw_instruction_place {
    const char *file, *display_text; // NULL for none
    const char *name;                // its mnemonic with its modifiers
    uint32_t line, address;
    const char *text; // of the line, or NULL
} lw_instruction_place;

typedef struct lw_advice {
    const char *kind; // never freed
    const char *message;
    double cycles; // with the hazard removed
    double gain;   // the share of the time that that saves
    uint32_t insn; // or LW_NONE if it is about the whole kernel
    lw_instruction_place place;
} lw_advice;

typedef LW_VEC(lw_advice) lw_advice_list;

/// One issue of one scheduler.
typedef struct lw_tape_mark {
    uint64_t cycle;
    uint32_t warp;
    lw_unit_kind unit;
    lw_stall reason; // of the gap before it; LW_STALLS if no warp was there
    const lw_instruction_place *issued, *awaited; // the second may be NULL
} lw_tape_mark;

typedef struct lw_occupancy_point {
    uint32_t warps;
    double utilisation;
} lw_occupancy_point;

typedef struct lw_estimates {
    const char *card, *card_title; // NULL if there are no estimates
    const char *accuracy;
    bool checked; // against measurements of this card
    double clock_mhz, cycles, duration_ns;
    double launch_cycles; // among the cycles
    double issue_utilisation;
    lw_stalls stalls;      // warp cycles for each instruction issued
    double busy[LW_UNITS]; // shares of the SM's time
    lw_unit_kind busiest;
    bool at_limit;
    uint32_t sms, sms_used, resident_warps, warps_that_fit;
    uint32_t blocks_modelled;
    uint64_t instructions_modelled;
    bool by_one_block; // that outlasts the rest

    lw_advice_list advice;
    uint32_t untried;     // lines with hazards, beyond the worst few
    double gain_together; // with every hazard that the counts show removed
    LW_VEC(lw_tape_mark) tape;
    LW_VEC(lw_occupancy_point) sweep;
    uint32_t useful_warps;
} lw_estimates;

typedef struct lw_stall_info {
    const char *name, *hazard, *meaning;
} lw_stall_info;

typedef struct lw_unit_info {
    const char *name;
    char letter;       // stands for the unit on an issue tape
    const char *limit; // what limits a kernel that keeps it busy, such as "memory"
    const char *title;
} lw_unit_info;

extern const lw_stall_info lw_stall_infos[LW_STALLS];
extern const lw_unit_info lw_unit_infos[LW_UNITS];

/// A gain below this is within the model's own noise.
static const double LW_LEAST_GAIN = 0.03;

/// "memory", "arithmetic", "issue", "contention", or "latency" if no unit is near its limit.
const char *lw_limit_name(const lw_estimates *estimates);

#endif
