// What the files of this folder share.
//
// A change is one thing to try. A version is the kernel with some changes made, and a candidate is
// a version that is being measured. Every edit is to the original's text.
#ifndef LW_TUNE_TUNER_H
#define LW_TUNE_TUNER_H

#include "fixes/fixes.h"
#include "os/threads.h"
#include "tune/tune.h"

/// A macro of --try, with its value in one change.
typedef struct lw_macro_value {
    const char *name, *value;
    uint32_t from, to; // its old and new values, if both are whole numbers; otherwise zeros
} lw_macro_value;

typedef struct lw_change {
    lw_fix fix;
    const char *subject; // only one change with each subject is kept, such as one for each tile
    bool is_hidden;      // another cost hides what it mends, so it waits for a step that gains much
    bool reshapes;       // it scales the launch, by the next two
    lw_scaling grid[3], block[3];
    LW_VEC(lw_macro_value) macros;
    lw_strings defines; // those of its macros that the compiler has to be told
} lw_change;

typedef LW_VEC(lw_change) lw_changes;

typedef struct lw_kernel_version {
    lw_text_edits edits;
    lw_strings defines;
    lw_launch_shape shape;

    // Once it is measured
    lw_key code; // a hash of its machine code
    double duration_ns;
    double difference; // as in lw_tuning_step
} lw_kernel_version;

typedef struct lw_candidate {
    lw_arena arena; // holds its version's lists and its reason
    const lw_change *change;
    lw_kernel_version version;
    lw_attempt_outcome outcome;
    const char *reason;
    bool host_follows; // the host code, as it is edited, is seen to launch the version's shape
} lw_candidate;

typedef struct lw_tuner {
    lw_arena *arena;
    lw_compiler_pool *compilers; // the caller's, on which each thread's own is modelled
    const lw_tune_request *request;
    const lw_input *input;
    lw_profile_settings settings; // for a candidate
    lw_known_files files;         // those that may be edited

    // The original
    lw_launch launch;
    lw_source_launches source_launches; // in the host code
    lw_source_launch source_launch;     // the one that stands for them
    const lw_unit *unit;
    lw_profiled profiled;
    bool is_sampled;

    // Progress
    lw_lock *lock;
    uint32_t done, total; // candidates
    bool is_stopped;
} lw_tuner;

// source_launch.c
/// The kernel's launches in the input's host code. There are none if that does not compile.
lw_source_launches lw_read_source_launches(lw_arena *arena, lw_compiler_pool *compilers,
                                           const lw_loaded_entry *entry);
/// The first that has a known block, or else the first. It is all zeros if there is none.
lw_source_launch lw_choose_source_launch(const lw_source_launches *launches);
/// Fills in what the tuner's launch leaves open, from its `source_launch`.
void lw_complete_launch(lw_tuner *t, const lw_parameters *parameters, lw_notes *notes);

// macros.c
/// One change for each combination of the values in --try, apart from the original's own.
bool lw_propose_macros(const lw_tuner *t, lw_changes *changes, lw_problem *problem);

typedef LW_VEC(lw_launch_shape) lw_launch_shapes;

/// The launches that may go with a change of macros, the likeliest first. `seen` is the launch that
/// the edited host code shows.
lw_launch_shapes lw_guess_shapes(lw_arena *arena, const lw_tuner *t, const lw_change *change,
                                 lw_launch_shape before, const lw_source_launch *seen);

// proposals.c
/// The edits that a profile suggests. Its lines must be those of the original's text.
void lw_propose_edits(const lw_tuner *t, const lw_profile *profile, lw_changes *changes);
/// The gain of the best advice of a kind, or 0.
double lw_advised_gain(const lw_profile *profile, const char *kind);

// reshape.c
/// `kernel` is NULL if its definition was not found.
void lw_propose_shapes(const lw_tuner *t, const lw_profile *profile, const lw_kernel_source *kernel,
                       lw_changes *changes);
lw_launch_shape lw_reshape(lw_launch_shape shape, const lw_change *change);

// compare.c
/// Sets the largest relative difference, or returns why the results are not the same but for
/// rounding.
const char *lw_compare_writes(lw_arena *arena, const lw_writes *original, const lw_writes *edited,
                              double *difference);
bool lw_has_writes(const lw_writes *writes);
/// Chooses a few blocks of each of two grids that do the same work. False if it cannot.
bool lw_match_blocks(lw_arena *arena, const uint32_t original[3], const uint32_t edited[3],
                     lw_block_numbers *of_original, lw_block_numbers *of_edited);

// measure.c
/// Reports progress, and returns whether the user has asked to stop.
bool lw_tuner_is_stopped(void *tuner);
/// Makes each candidate's change on top of `base`, and measures it. They run in parallel.
void lw_measure_candidates(lw_tuner *t, const lw_kernel_version *base, lw_candidate *candidates,
                           uint32_t count);
/// Profiles a version with advice, in the tuner's arena.
bool lw_profile_version(lw_tuner *t, const lw_kernel_version *version, lw_profile *profile);
/// Why the host's side of a version does not compile, where the original's does; or NULL.
const char *lw_check_host_side(lw_tuner *t, const lw_kernel_version *version);
lw_key lw_hash_code(const lw_unit *unit);

// search.c
/// Adds the steps and the attempts to `tuning`, in `arena`.
void lw_search_changes(lw_tuner *t, lw_changes macros, lw_arena *arena, lw_tuning *tuning);

// patches.c
/// Gives the tuning its patches, and each step its edited lines.
void lw_add_patches(const lw_tuner *t, lw_arena *arena, lw_tuning *tuning, lw_notes *notes);

#endif
