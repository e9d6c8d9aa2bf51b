// Sums, ranks and scales the counters of launches.

#include "result/profile.h"

#include "base/map.h"

const lw_counter_info lw_counter_infos[LW_COUNTERS] = {
#define LW_COUNTER(id, name, flags, nsight) {name, nsight, flags},
#include "gpu/counts.def"
};

const lw_access_counters lw_access_kinds[LW_ACCESS_KINDS] = {
#define COUNTERS(requests, cost, ideal) LW_COUNT_##requests, LW_COUNT_##cost, LW_COUNT_##ideal
    {"global loads", "sector", COUNTERS(GLOBAL_LOADS, GLOBAL_LOAD_SECTORS, GLOBAL_LOAD_IDEAL),
     false},
    {"global stores", "sector", COUNTERS(GLOBAL_STORES, GLOBAL_STORE_SECTORS, GLOBAL_STORE_IDEAL),
     false},
    {"global atomics", "sector",
     COUNTERS(GLOBAL_ATOMICS, GLOBAL_ATOMIC_SECTORS, GLOBAL_ATOMIC_IDEAL), false},
    {"shared memory", "wavefront", COUNTERS(SHARED_REQUESTS, SHARED_WAVEFRONTS, SHARED_IDEAL),
     false},
    {"shared atomics", "wavefront",
     COUNTERS(SHARED_ATOMICS, SHARED_ATOMIC_PASSES, SHARED_ATOMIC_IDEAL), false},
    {"local loads", "sector", COUNTERS(LOCAL_LOADS, LOCAL_LOAD_SECTORS, LOCAL_LOAD_IDEAL), true},
    {"local stores", "sector", COUNTERS(LOCAL_STORES, LOCAL_STORE_SECTORS, LOCAL_STORE_IDEAL),
     true},
};

double lw_profile_estimate(const lw_profile *profile, uint64_t count, uint64_t certain)
{
    uint64_t others = profile->blocks - profile->certain_blocks,
             drawn = profile->blocks_run - profile->certain_blocks;
    if (drawn == others || !drawn)
        return (double)count;
    return (double)certain + (double)(count - certain) * (double)others / (double)drawn;
}

uint64_t lw_counts_waste(const lw_counts *counts, uint32_t wave)
{

    const uint64_t *n = counts->of;
    uint64_t excess = n[LW_COUNT_WARP_INSTRUCTIONS] - n[LW_COUNT_THREAD_INSTRUCTIONS] / wave +
                      n[LW_COUNT_DIVERGENT_WAYS] + n[LW_COUNT_CONSTANT_REPLAYS];
    for (const lw_access_counters *c = lw_access_kinds; c < lw_access_kinds + LW_ACCESS_KINDS; c++)
        excess += n[c->cost] - (c->is_all_waste ? 0 : n[c->ideal]);
    return excess;
}

lw_example lw_example_copy(lw_arena *arena, const lw_example *example)
{
    lw_example copy = *example;
    if (copy.addresses)
        copy.addresses = lw_copy(arena, copy.addresses, (size_t)__builtin_popcountll(copy.active),
                                 sizeof *copy.addresses);
    return copy;
}

static int compare_totals(const lw_launch_total *a, const lw_launch_total *b)
{
    uint64_t x = a->counts.of[LW_COUNT_WARP_INSTRUCTIONS],
             y = b->counts.of[LW_COUNT_WARP_INSTRUCTIONS];
    return a->duration_ns != b->duration_ns ? (a->duration_ns < b->duration_ns ? 1 : -1)
                                            : (x < y) - (x > y);
}

static int compare_launches(const void *left, const void *right)
{
    const lw_profile *a = left, *b = right;
    int order = compare_totals(&a->total, &b->total);
    return order ? order
                 : (a->first_launch > b->first_launch) - (a->first_launch < b->first_launch);
}

void lw_sort_launches(lw_profiles *profiles)
{
    lw_sort(profiles->items, profiles->count, sizeof *profiles->items, compare_launches);
}

static int compare_ranked(const void *left, const void *right)
{
    const lw_ranked_kernel *a = left, *b = right;
    int order = compare_totals(&a->total, &b->total);
    return order ? order : compare_launches(a->heaviest, b->heaviest);
}

lw_ranking lw_rank_kernels(lw_arena *arena, const lw_profiles *profiles)
{
    lw_ranking ranking = {0};
    lw_map ids = {.arena = arena};
    for (uint32_t i = 0; i < profiles->count; i++) {
        const lw_profile *p = &profiles->items[i];
        uint32_t id = lw_map_intern_string(&ids, p->kernel.symbol, ranking.count);
        if (id >= ranking.count)
            LW_PUSH(arena, ranking, (lw_ranked_kernel){.heaviest = p, .timed = true});
        lw_ranked_kernel *r = &ranking.items[id];
        r->heaviest = compare_launches(p, r->heaviest) < 0 ? p : r->heaviest;
        r->shapes++;
        r->timed &= p->estimates.card != NULL;
        r->total.launches += p->total.launches;
        r->total.duration_ns += p->total.duration_ns;
        lw_counts_add(&r->total.counts, &p->total.counts);
    }
    lw_sort(ranking.items, ranking.count, sizeof *ranking.items, compare_ranked);
    return ranking;
}
