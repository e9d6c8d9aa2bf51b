// Spares a program's timing loop its repeated launches. A launch with the same code and arguments
// as an earlier one, on the same bytes, would do the same, so it gets that one's writes and counts.
#ifndef LW_RUNTIME_DEVICE_REPEATS_H
#define LW_RUNTIME_DEVICE_REPEATS_H

#include "launch/device_state.h"
#include "toolchain/cache.h"

typedef struct lw_repeat lw_repeat;

/// The hash that the start of an allocation has now.
typedef struct lw_known_hash {
    uint64_t address, bytes;
    lw_key hash;
} lw_known_hash;

typedef struct lw_repeats {
    lw_arena arena;
    lw_map ids; // from a launch's key to its index in `all`
    LW_VEC(lw_repeat *) all;
    uint64_t kept_bytes; // what the recordings take
    // The program cannot write this range of addresses without asking, so hashes there stay true
    // from one replay to the next.
    uint64_t device_base, device_bytes;
    lw_known_hash known[64];
    uint32_t known_count;
} lw_repeats;

/// What is known of the launches that have this code, shape and arguments. NULL if there are too
/// many kinds to keep apart.
lw_repeat *lw_find_repeat(lw_repeats *repeats, lw_key code, const lw_device_state *state);
/// If memory is as it was before the recorded run, writes what that wrote, and returns its outcome.
/// Otherwise returns NULL, and the launch has to run.
const lw_executed *lw_replay_launch(lw_repeats *repeats, lw_repeat *repeat,
                                    const lw_device_state *state);
/// Follows each run that succeeds. All recordings together may take `room` bytes.
void lw_record_launch(lw_repeats *repeats, lw_repeat *repeat, const lw_device_state *state,
                      const lw_executed *outcome, uint32_t insns, uint64_t room);
/// Call this when anything but a replay may have changed memory.
void lw_forget_hashes(lw_repeats *repeats);
void lw_forget_repeats(lw_repeats *repeats);

#endif
