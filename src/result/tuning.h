// What `tune` tried and what it kept, as plain data. Every time is the cycle model's estimate.
#ifndef LW_RESULT_TUNING_H
#define LW_RESULT_TUNING_H

#include "result/fix.h"
#include "result/profile.h"

/// The line with which a patch of `tune`'s starts. `patch` and `git apply` skip it.
#define LW_PATCH_HEADING "# lanewise tune: "

/// What came of a candidate.
typedef enum lw_attempt_outcome {
    LW_ATTEMPT_STOPPED,    // the user interrupted it
    LW_ATTEMPT_TIMED,      // its results are the original's, perhaps apart from rounding
    LW_ATTEMPT_SAME_CODE,  // it compiles to the code that it was meant to improve
    LW_ATTEMPT_REJECTED,   // by the compiler
    LW_ATTEMPT_FAULTS,     // or cannot be launched, or has a race that the original has not
    LW_ATTEMPT_DIFFERS,    // it changes a result
    LW_ATTEMPT_UNCOMPARED, // its sample of blocks does other work than the original's
    LW_ATTEMPT_OUTCOMES
} lw_attempt_outcome;

typedef struct lw_launch_shape {
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared; // bytes
} lw_launch_shape;

/// One change, tried on top of the steps that had been kept by then.
typedef struct lw_attempt {
    const char *kind, *title;
    uint32_t after_steps;
    lw_attempt_outcome outcome;
    const char *reason; // why it was dropped, or NULL
    double gain;        // the fraction of the time that it saves, if it was timed; may be negative
} lw_attempt;

/// A line as a step leaves it.
typedef struct lw_edited_line {
    const char *file, *text;
    uint32_t line;
} lw_edited_line;

/// A change that was kept. Its figures include the steps before it.
typedef struct lw_tuning_step {
    lw_fix fix;
    bool is_marked; // it is not safe, or it follows a step that is not
    LW_VEC(lw_edited_line) lines;
    lw_strings defines;    // each "NAME=VALUE", which the build must pass, since no file has them
    lw_launch_shape shape; // that it ran with
    bool needs_launch;     // its shape is new, and the patch does not make the host launch that
    double duration_ns, gain;
    double difference; // the largest relative difference from the original's results
} lw_tuning_step;

typedef struct lw_tuning {
    double duration_ns;    // the original's
    lw_launch_shape shape; // likewise
    bool compares_sample;  // results were compared on some of the blocks
    bool was_stopped;
    LW_VEC(lw_tuning_step) steps; // those that are not marked come first
    LW_VEC(lw_attempt) attempts;
    lw_advice_list left; // the original's advice that promises more than the steps have gained

    // Both are against the user's files, and are empty if they would change nothing.
    const char *patch;        // the steps that are not marked
    const char *patch_of_all; // every step
    const char *patch_folder; // where they apply; NULL for the current folder
} lw_tuning;

lw_launch_shape lw_shape_of_profile(const lw_profile *profile);
/// A grid or a block as the options spell it, such as "32,8".
const char *lw_spell_extents(lw_arena *arena, const uint32_t extents[3]);

#endif
