// The wording of `warp-mask-mismatch`, which `check` and `profile` share.
#ifndef LW_RULES_MASKS_H
#define LW_RULES_MASKS_H

#include "result/result.h"

/// Sets the message, the label and the help. `left_out` are those of the `active` lanes that the
/// mask does not name.
void lw_word_mask_mismatch(lw_arena *arena, lw_finding *finding, uint32_t mask, uint32_t active,
                           uint32_t left_out);

#endif
