// The cycle model's estimates for a launch, as plain data. Exact counts are in profile.h.
#ifndef LW_RESULT_ESTIMATES_H
#define LW_RESULT_ESTIMATES_H

#include "base/text.h"
#include "gpu/counts.h"
#include "gpu/levels.h"
#include "gpu/roles.h"
#include "gpu/stalls.h"

/// An instruction's text, address and source line.
typedef struct lw_instruction_place {
    const char *file, *display_text; // NULL for none
    const char *name;                // its mnemonic with its modifiers
    uint32_t line, address;
    const char *text; // the text of the source line, or NULL
} lw_instruction_place;

typedef struct lw_advice {
    const char *kind; // its name in JSON, as a static string
    const char *message;
    double cycles;   // the launch's cycles with the hazard removed
    double gain;     // the fraction of the time that removing it saves
    uint32_t insn;   // the instruction, or LW_NONE if the advice is about the whole kernel
    bool is_counted; // the counts show its hazard, so `gain_together` includes it
    lw_instruction_place place;
} lw_advice;

typedef LW_VEC(lw_advice) lw_advice_list;

/// One instruction that a scheduler issued. The issue tape is a list of these.
typedef struct lw_tape_mark {
    uint64_t cycle;
    uint32_t warp;
    lw_unit_kind unit;
    lw_stall reason; // why the scheduler was idle before it; LW_STALLS if it had no warp
    const lw_instruction_place *issued, *awaited; // `awaited` is what it waited for, or NULL
} lw_tape_mark;

typedef struct lw_occupancy_point {
    uint32_t warps;
    double utilisation;
} lw_occupancy_point;

/// The whole launch's use of one level of memory.
typedef struct lw_level_use {
    lw_traffic traffic;
    double peak_gbs;
} lw_level_use;

typedef enum lw_precision {
    LW_PRECISION_FP64,
    LW_PRECISION_FP32,
    LW_PRECISION_FP16,
    LW_PRECISION_TENSOR,
    LW_PRECISIONS
} lw_precision;

/// The whole launch's arithmetic of one precision. A multiply-add counts as two operations.
typedef struct lw_arithmetic_use {
    double operations, peak_gflops;
} lw_arithmetic_use;

/// The time of the same launch later in a program: the overhead, and the rest with none and with
/// all of its data in L2.
typedef struct lw_later_launch {
    double launch_cycles, cold_cycles, warm_cycles;
} lw_later_launch;

typedef struct lw_estimates {
    const char *card, *card_title; // NULL if there are no estimates
    const char *accuracy;          // a sentence on how far to trust them
    bool checked;                  // the model has been compared with measurements of this card
    double clock_mhz, cycles, duration_ns;
    double duration_ns_range[2]; // where most measured launches of its kind fell
    lw_later_launch again;       // only in a program
    double launch_cycles;        // the part of `cycles` that is the fixed overhead of a launch
    double issue_utilisation;
    lw_stalls stalls;      // warp cycles for each instruction issued
    double busy[LW_UNITS]; // the fraction of the time for which each unit is busy
    lw_unit_kind busiest;
    bool at_limit;     // the busiest unit's throughput, rather than latency, sets the time
    bool by_one_block; // one block outlasts the rest, and sets the time
    uint32_t sms, sms_used, resident_warps, warps_that_fit;
    uint32_t blocks_modelled;
    uint64_t instructions_modelled;

    lw_level_use memory[LW_LEVELS];
    double footprint; // the distinct bytes of global memory that it touches
    double resident;  // the fraction of those that start in L2
    lw_arithmetic_use arithmetic[LW_PRECISIONS];

    lw_advice_list advice;
    bool is_advised;      // advice was sought
    uint32_t untried;     // lines with hazards whose gain was not estimated
    double gain_together; // the gain from removing every hazard that the counts show
    lw_pipeline pipeline;
    LW_VEC(lw_tape_mark) tape;
    LW_VEC(lw_occupancy_point) sweep;
    uint32_t useful_warps; // the point in the sweep beyond which more warps gain almost nothing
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

/// A name in JSON, and one for people.
typedef struct lw_label {
    const char *name, *title;
} lw_label;

extern const lw_label lw_level_labels[LW_LEVELS], lw_precision_labels[LW_PRECISIONS];
extern const lw_stall_info lw_stall_infos[LW_STALLS];
extern const lw_unit_info lw_unit_infos[LW_UNITS];

/// A gain below this is within the model's own noise.
static const double LW_LEAST_GAIN = 0.03;

/// Whether the fixed overhead is a large part of the time.
static inline bool lw_is_short_launch(const lw_estimates *e)
{
    return e->launch_cycles > e->cycles / 4;
}

/// "memory", "arithmetic", "issue", "contention", or "latency" if no unit is near its limit.
const char *lw_limit_name(const lw_estimates *estimates);
/// The kind of launch whose errors give this one's range: its limit, with "dram" apart from the
/// rest of memory, or "launch" if the overhead is much of its time.
const char *lw_error_class(const lw_estimates *estimates);

#endif
