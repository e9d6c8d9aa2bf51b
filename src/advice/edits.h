// Traces as they would be with one hazard removed.
#ifndef LW_ADVICE_EDITS_H
#define LW_ADVICE_EDITS_H

#include "timing/timing.h"

typedef struct lw_edit {
    const bool *chosen;   // the instructions that it is about
    uint32_t first, last; // instructions of a loop whose loads are batched
    uint32_t factor;      // its iterations in a batch; or the uses that one load then serves
} lw_edit;

/// Changes a copy of a sample, whose traces are its own but share their contents with the
/// original's. False if the change would alter what the kernel computes.
typedef bool lw_editor(lw_arena *arena, lw_sample *sample, const lw_edit *edit);

lw_editor lw_edit_passes, lw_edit_coalesce, lw_edit_uniform, lw_edit_batch, lw_edit_drop,
    lw_edit_reuse;

#endif
