// Finds which of a scheduler's warps can issue, and when.
//
// This is done for every instruction that the model replays, and which warp is ready is as good as
// random. So the warps' cycles are also kept in 16 bits, counted from a recent origin, where any
// processor compares eight at once and with no branch.
#ifndef LW_TIMING_CANDIDATES_H
#define LW_TIMING_CANDIDATES_H

#include "timing/model.h"

enum {
    LW_MOST_WARPS = 64,   // that a scheduler or a block can have
    LW_WARP_GROUP = 8,    // warps that are compared at once
    LW_FAR_CYCLE = 32000, // stands for this cycle from the origin and any later one
    LW_PAST_CYCLE = -8,   // stands for this one and any earlier
};

/// The arrays are indexed by a warp's place in its scheduler, oldest first. A place with no warp is
/// ready at LW_FAR_CYCLE.
typedef struct lw_candidates {
    _Alignas(16) int16_t ready[LW_MOST_WARPS]; // its next instruction waits for nothing of its own
    int16_t unit_free[LW_MOST_WARPS];          // that instruction's unit can take it
    int16_t earliest[LW_MOST_WARPS];           // both hold, and the register banks are free too
    int16_t unit[LW_MOST_WARPS], bank_reads[LW_REGISTER_BANKS][LW_MOST_WARPS];
    int16_t chances[LW_MOST_WARPS]; // cycles in which it could issue, since these were last cleared
    int64_t origin;
} lw_candidates;

static inline int16_t lw_near_cycle(const lw_candidates *c, int64_t cycle)
{
    int64_t near = LW_MIN(cycle - c->origin, LW_FAR_CYCLE);
    return (int16_t)LW_MAX(near, LW_PAST_CYCLE);
}

static inline int16_t lw_later_of(int16_t a, int16_t b)
{
    return (int16_t)LW_MAX(a, b);
}

static inline int16_t lw_least_in_group(const int16_t values[LW_WARP_GROUP])
{
    int16_t least = INT16_MAX;
    for (size_t i = 0; i < LW_WARP_GROUP; i++)
        least = (int16_t)LW_MIN(least, values[i]);
    return least;
}

/// Tells the first `count` warps when a unit is free.
static inline void lw_set_unit_free(lw_candidates *c, size_t count, int16_t unit, int64_t cycle)
{
    int16_t near = lw_near_cycle(c, cycle);
    for (size_t first = 0; first < count; first += LW_WARP_GROUP) {
        for (size_t i = 0; i < LW_WARP_GROUP; i++) {
            int16_t old = c->unit_free[first + i];
            c->unit_free[first + i] = (int16_t)(c->unit[first + i] == unit ? near : old);
        }
    }
}

/// Works out `earliest`, and returns the least. An instruction that reads n registers from a bank
/// can issue n cycles after that bank's `bank_bases`.
static inline int16_t lw_find_earliest(lw_candidates *c, size_t count,
                                       const int64_t bank_bases[LW_REGISTER_BANKS])
{
    int16_t even_base = lw_near_cycle(c, bank_bases[0]), odd_base = lw_near_cycle(c, bank_bases[1]),
            least[LW_WARP_GROUP];
    for (size_t i = 0; i < LW_WARP_GROUP; i++)
        least[i] = LW_FAR_CYCLE;
    for (size_t first = 0; first < count; first += LW_WARP_GROUP) {
        for (size_t i = 0; i < LW_WARP_GROUP; i++) {
            int16_t even = c->bank_reads[0][first + i], odd = c->bank_reads[1][first + i],
                    banks = lw_later_of((int16_t)(even ? even_base + even : 0),
                                        (int16_t)(odd ? odd_base + odd : 0)),
                    own = lw_later_of(c->ready[first + i], c->unit_free[first + i]),
                    earliest = lw_later_of(own, banks);
            c->earliest[first + i] = earliest;
            least[i] = (int16_t)LW_MIN(least[i], earliest);
        }
    }
    return lw_least_in_group(least);
}

/// Counts a chance for each warp that can issue at `now`, and returns the place of the oldest.
static inline size_t lw_offer_cycle(lw_candidates *c, size_t count, int16_t now)
{
    static const int16_t places[LW_WARP_GROUP] = {0, 1, 2, 3, 4, 5, 6, 7};
    int16_t oldest[LW_WARP_GROUP];
    for (size_t i = 0; i < LW_WARP_GROUP; i++)
        oldest[i] = LW_MOST_WARPS;
    for (size_t first = 0; first < count; first += LW_WARP_GROUP) {
        for (size_t i = 0; i < LW_WARP_GROUP; i++) {
            bool can = c->earliest[first + i] <= now;
            int16_t place = (int16_t)((int16_t)first + places[i] + (can ? 0 : LW_MOST_WARPS));
            c->chances[first + i] = (int16_t)(c->chances[first + i] + can);
            oldest[i] = (int16_t)LW_MIN(oldest[i], place);
        }
    }
    return (size_t)lw_least_in_group(oldest);
}

#endif
