// Vector clocks over all the threads of a launch, as immutable tries that share their nodes.
//
// A clock gives each key a time, and stands for the accesses that the key's thread made before that
// time. A node's time holds for all the keys under it, so a whole warp or block takes one node, and
// joining two clocks visits only the nodes in which they differ. NULL is the empty clock.
#ifndef LW_RACES_CLOCKS_H
#define LW_RACES_CLOCKS_H

#include "base/arena.h"

typedef struct lw_clock lw_clock;

typedef struct lw_clock_store {
    lw_arena arena;
    uint32_t key_bits; // an even number
} lw_clock_store;

/// The clock with the time of the `count` keys from `first` raised to at least `time`.
const lw_clock *lw_clock_raise(lw_clock_store *store, const lw_clock *clock, uint64_t first,
                               uint64_t count, uint32_t time);
/// The later time of the two, for each key.
const lw_clock *lw_clock_join(lw_clock_store *store, const lw_clock *a, const lw_clock *b);
/// Whether the clock stands for an access that a key's thread made at `time`.
bool lw_clock_covers(const lw_clock_store *store, const lw_clock *clock, uint64_t key,
                     uint32_t time);

#endif
