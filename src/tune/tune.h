// Tries real edits to a CUDA kernel, and keeps those that leave its results and save time.
// See docs/profile/tune.md.
#ifndef LW_TUNE_TUNE_H
#define LW_TUNE_TUNE_H

#include "profile/profile.h"
#include "result/tuning.h"

typedef struct lw_tune_request {
    const lw_loaded_entry *entry; // the kernel, loaded from its source
    lw_launch launch;             // what it leaves open is taken from the launch in the source
    const lw_card *card;          // or NULL, as for a profile
    lw_profile_settings settings; // its progress function is told of candidates, not blocks
    lw_strings tries;             // each "NAME=A,B,C"
    const char *folder;           // the real path of the current folder
} lw_tune_request;

/// Checks the form of each "NAME=A,B,C", and that there are not too many combinations.
bool lw_check_tries(lw_arena *arena, const lw_strings *tries, lw_problem *problem);

/// Makes the original's profile and the tuning in `arena`. It fails only if the original does. If
/// it is stopped later than that, the tuning has the steps so far.
bool lw_tune(lw_arena *arena, lw_compiler_pool *compilers, const lw_tune_request *request,
             lw_notes *notes, lw_profiled *original, lw_tuning *tuning, lw_problem *problem);

#endif
