// A trial is one change to try on the cycle model. Each function here proposes those of some kinds,
// and advice.c runs them.
#ifndef LW_ADVICE_TRIALS_H
#define LW_ADVICE_TRIALS_H

#include "advice/advice.h"
#include "advice/edits.h"
#include "analysis/hazard.h"

enum {
    LW_MOST_REGISTERS = 255,
};

// A costlier fix is offered only if it gains this much more than a cheaper one.
static const double LW_LEAST_EXTRA_GAIN = 0.02;

/// When a trial's advice is shown.
typedef enum lw_offer {
    LW_OFFER_ALWAYS,   // it is a hazard, and is listed even if it costs nothing
    LW_OFFER_IF_GAINS, // it is no fault in the code, and only worth naming for its gain
    LW_OFFER_IF_BEST,  // it means a new kernel, so it must gain much, and more than any other
    LW_OFFER_IF_SOUND, // it would hide a fault and not mend it, so it waits until none is costly
} lw_offer;

typedef struct lw_trial {
    lw_advice advice;
    lw_trace_editor *editor; // NULL if only the occupancy changes
    lw_edit edit;
    uint32_t resident; // blocks that an SM holds after the change; 0 if as before
    lw_offer offer;
    bool is_alternative;   // it is a costlier version of the previous trial
    bool mends_arithmetic; // it removes a hazard, though not one that the counts show
    bool good;             // the edit could be made
} lw_trial;

typedef struct lw_trials {
    lw_arena *arena;
    const lw_advice_inputs *inputs;
    const lw_module *module;
    const lw_architecture *architecture;
    const uint32_t *access_bytes; // by instruction: what one lane moves; 0 if that is unknown
    lw_hazards hazards;           // those that the rules find
    LW_VEC(lw_trial) trials;
    LW_VEC(lw_trial) combined; // one edit for each kind of counted hazard, over all its lines
    uint32_t lines;            // source lines with such a hazard, counted once for each kind
    uint32_t untried;          // those that got no trial
} lw_trials;

static inline double lw_runs_of(const lw_trials *set, uint32_t insn)
{
    return (double)set->inputs->counts[insn].of[LW_COUNT_WARP_INSTRUCTIONS];
}

/// The hazards that the counts show, such as uncoalesced accesses. These trials come first.
void lw_try_counted_hazards(lw_trials *set);
/// Occupancy, the block's shape and the number of blocks.
void lw_try_shapes(lw_trials *set);

// These need the inputs' facts.
void lw_try_cheaper_arithmetic(lw_trials *set);
void lw_try_other_loads(lw_trials *set);
void lw_try_vectors(lw_trials *set);
void lw_try_sharing_rows(lw_trials *set);

// hazards.c; a `kind` is the name of a rule
lw_hazards lw_find_hazards(lw_arena *arena, const lw_advice_inputs *inputs);
/// By instruction: whether it is part of such a hazard.
bool *lw_instructions_with(lw_trials *set, const char *kind);
/// By instruction: the cause of its hazard of this kind, or NULL.
const char **lw_causes_of(lw_trials *set, const char *kind);

// slices.c
/// By instruction: whether it computes one of the nodes.
bool *lw_instructions_of(lw_trials *set, const lw_ids *nodes);
/// By instruction: whether it is in the loop.
bool *lw_instructions_in(lw_trials *set, uint32_t loop);
/// The chosen instruction that has run most, or LW_NONE if none has run.
uint32_t lw_hottest_of(const lw_trials *set, const bool *chosen);
/// The share of the launch's warp instructions that the chosen ones make.
double lw_share_of(const lw_trials *set, const bool *chosen);
/// Adds to `marks`, by node, the nodes of a loop that depend on marked ones.
void lw_mark_dependents(const lw_ssa *ssa, uint32_t loop, bool *marks);
/// By node: whether it is in the loop, and depends on what the loop loads from global memory.
bool *lw_loaded_data(lw_trials *set, uint32_t loop);
/// Whether a loop reads global memory, and what it carries from the data of one iteration to the
/// next reaches no address or store. Its iterations can then go to different threads.
bool lw_carries_only_totals(lw_trials *set, uint32_t loop);
/// By instruction: whether it is part of an integer division by a value that all threads share.
bool *lw_instructions_dividing(lw_trials *set);

#endif
