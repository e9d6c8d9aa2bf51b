#include "races/clocks.h"

enum {
    DIGIT_BITS = 2,
    FAN_OUT = 1 << DIGIT_BITS,
};

struct lw_clock {
    const lw_clock *children[FAN_OUT];
    uint32_t time;
};

static bool is_same(const lw_clock *a, const lw_clock *b)
{
    bool same = a->time == b->time;
    for (uint32_t i = 0; i < FAN_OUT; i++)
        same &= a->children[i] == b->children[i];
    return same;
}

// `node` holds the 2^bits keys from `base`.
static const lw_clock *raise_range(lw_clock_store *store, const lw_clock *node, uint64_t base,
                                   uint32_t bits, const uint64_t range[2], uint32_t time)
{
    uint64_t end = base + (UINT64_C(1) << bits);
    if (range[1] <= base || range[0] >= end || (node && node->time >= time))
        return node;
    lw_clock raised = node ? *node : (lw_clock){0};
    if (range[0] <= base && range[1] >= end) {
        raised.time = time;
    } else {
        for (uint64_t i = 0; i < FAN_OUT; i++)
            raised.children[i] =
                raise_range(store, raised.children[i], base + (end - base) / FAN_OUT * i,
                            bits - DIGIT_BITS, range, time);
    }
    return node && is_same(node, &raised) ? node
                                          : lw_copy(&store->arena, &raised, 1, sizeof raised);
}

const lw_clock *lw_clock_raise(lw_clock_store *store, const lw_clock *clock, uint64_t first,
                               uint64_t count, uint32_t time)
{
    if (!time)
        return clock;
    return raise_range(store, clock, 0, store->key_bits, (uint64_t[]){first, first + count}, time);
}

const lw_clock *lw_clock_join(lw_clock_store *store, const lw_clock *a, const lw_clock *b)
{
    if (!a || !b || a == b)
        return a ? a : b;
    lw_clock joined = {.time = LW_MAX(a->time, b->time)};
    for (uint32_t i = 0; i < FAN_OUT; i++)
        joined.children[i] = lw_clock_join(store, a->children[i], b->children[i]);
    if (is_same(&joined, b))
        return b;
    return is_same(&joined, a) ? a : lw_copy(&store->arena, &joined, 1, sizeof joined);
}

bool lw_clock_covers(const lw_clock_store *store, const lw_clock *clock, uint64_t key,
                     uint32_t time)
{
    for (uint32_t bits = store->key_bits; clock && clock->time <= time;) {
        if (!bits)
            return false;
        bits -= DIGIT_BITS;
        clock = clock->children[key >> bits & (FAN_OUT - 1)];
    }
    return clock;
}
