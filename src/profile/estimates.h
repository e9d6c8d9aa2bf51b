// Estimates a kernel's time. Blocks are traced before the launch runs, and are timed after it.
#ifndef LW_PROFILE_ESTIMATES_H
#define LW_PROFILE_ESTIMATES_H

#include "analysis/facts.h"
#include "launch/binder.h"
#include "profile/profile.h"
#include "timing/timing.h"

typedef struct lw_estimator {
    lw_arena *arena; // for what goes into the profile
    const lw_unit *unit;
    const lw_profile_settings *settings;
    lw_card card;
    lw_sample sample;
    lw_timing timing;
    bool sampled;                        // the sample was traced, so there is a timing
    const char *failure;                 // why it could not be, or NULL
    const lw_instruction_place **places; // by instruction, made on demand
    lw_facts *facts;                     // likewise
} lw_estimator;

/// Traces a sample of the blocks. `card` may be NULL. False only if the run was cancelled: if the
/// launch gets no timing for another reason, that is added to the profile's assumptions.
bool lw_begin_estimates(lw_arena *arena, lw_binder *b, const lw_card *card,
                        const lw_profile_settings *settings, lw_estimator *estimator);
void lw_finish_estimates(lw_binder *b, lw_estimator *estimator, const lw_executed *outcome,
                         lw_profile *profile);
/// The analysis of the kernel with this launch's block, or NULL if it cannot be analysed.
lw_facts *lw_facts_of_launch(lw_binder *b, lw_estimator *estimator);
/// An instruction's text, address and source line, in the profile's arena. NULL for LW_NONE.
const lw_instruction_place *lw_place_of_instruction(lw_estimator *estimator, uint32_t insn);

/// The nanoseconds that a program's launch takes, from its traced blocks alone and with no run to
/// count it. Returns 0 if the traces are not enough for that.
double lw_time_from_traces(lw_binder *b, lw_estimator *e);

#endif
