// Decides whether two unordered accesses are a race, and of which kind, and keeps the worst example
// for each pair of instructions.

#include "races/checker.h"

enum {
    MOST_RACES = 4096
};

typedef struct pair {
    const lw_conflict *conflict;
    const lw_site *earlier, *later;
    uint32_t thread; // of the later access
    lw_thread_distance distance;
    bool is_shared;
} pair;

// Whether both lanes have run a shuffle or a vote since the earlier access. That makes them wait
// for each other, though it promises nothing about memory.
static bool have_converged(const lw_checker *c, const pair *p)
{
    const lw_warp_order *warp = &c->pass.block->warps[p->conflict->access->warp];
    lw_cell cell = p->conflict->earlier;
    return p->distance == LW_SAME_WARP &&
           cell.time < LW_MAX(warp->converged, LW_MIN(warp->lanes_converged[cell.agent % c->wave],
                                                      warp->lanes_converged[p->conflict->lane]));
}

static bool polls(const lw_site *site)
{
    return site->is_read && (site->is_tested || site->strength == LW_ATOMIC_ACCESS);
}

// Strong accesses do not race in the models. `volatile` is often put on data in place of a barrier,
// though, so it passes only on a word that is used as a flag or a lock.
static bool is_synchronisation(const lw_checker *c, const pair *p)
{
    const lw_site *a = p->earlier, *b = p->later;
    if (a->strength == LW_ATOMIC_ACCESS && b->strength == LW_ATOMIC_ACCESS)
        return true;
    bool has_atomic = a->strength == LW_ATOMIC_ACCESS || b->strength == LW_ATOMIC_ACCESS;
    if (has_atomic && (a->opcode == LW_OP_LOAD || b->opcode == LW_OP_LOAD))
        return true;
    if (c->pass.block->threads[p->thread].swapped ==
        lw_location_key(p->conflict->access, p->conflict->lane))
        return true;
    return (polls(a) || polls(b)) && (has_atomic || !p->is_shared || p->distance != LW_SAME_WARP);
}

static bool lacks_only_acquire(const lw_checker *c, const pair *p)
{
    lw_cell cell = p->conflict->earlier;
    for (lw_order_scope s = 0; s < LW_ORDER_SCOPES; s++) {
        const lw_clock *seen = c->pass.block->threads[p->thread].awaiting_fence[s];
        if (seen &&
            lw_clock_covers(&c->pass.clocks, seen,
                            lw_clock_key(lw_serial_at(c, cell.time), cell.agent), cell.time))
            return true;
    }
    return false;
}

static bool tests_before_atomic(const lw_site *load, const lw_site *atomic)
{
    return load->opcode == LW_OP_LOAD && load->precedes_atomic && atomic->opcode == LW_OP_ATOMIC;
}

static bool relies_on_lockstep(const lw_checker *c, const pair *p)
{
    const lw_conflict *conflict = p->conflict;
    bool is_one_store = p->earlier == p->later && conflict->earlier.time == c->pass.now,
         may_be_volatile = p->earlier->strength == LW_VOLATILE_ACCESS ||
                           p->later->strength == LW_VOLATILE_ACCESS ||
                           (p->is_shared && c->module->flags & LW_LACKS_PTX);
    return p->distance == LW_SAME_WARP &&
           (may_be_volatile ||
            (!is_one_store && (!(c->module->flags & LW_MACHINE_CODE) || have_converged(c, p))));
}

// Triton keeps a warp's lanes together, so its load of an element comes before its store. The
// replicas of a sum, which may differ in their last bit, all go to one word of shared memory.
static bool is_tritons_own(const lw_checker *c, const pair *p)
{
    if (!c->is_triton || p->later->opcode != LW_OP_STORE || p->distance == LW_OTHER_BLOCK)
        return false;
    if (p->is_shared)
        return p->earlier == p->later;
    return p->earlier->opcode == LW_OP_LOAD && p->distance == LW_SAME_WARP;
}

// False if it is no race.
static bool classify(const lw_checker *c, const pair *p, lw_race_kind *kind)
{
    const lw_site *a = p->earlier, *b = p->later;
    lw_cell cell = p->conflict->earlier;
    bool are_strong = a->strength != LW_PLAIN && b->strength != LW_PLAIN,
         have_met = p->distance != LW_OTHER_BLOCK && cell.time < c->pass.block->met;
    *kind = LW_RACE_UNORDERED;
    if (are_strong && p->distance == LW_OTHER_BLOCK && !p->is_shared &&
        !(a->reaches_device && b->reaches_device)) {
        *kind = LW_RACE_NARROW_SCOPE;
        return true;
    }
    if (p->is_shared && lw_is_reserved(c, p->conflict->offset))
        return false;
    // The tensor cores do their work in order.
    if (p->is_shared && p->conflict->offset >= LW_TENSOR_MEMORY_START && a->is_asynchronous &&
        b->is_asynchronous)
        return false;
    if (cell.observed || (are_strong && is_synchronisation(c, p)))
        return false;
    if (cell.in_flight || cell.agent >= LW_FIRST_COPY_AGENT) {
        *kind = LW_RACE_IN_FLIGHT;
        return true;
    }
    // A write cannot overtake a read whose thread it has waited for.
    if (a->opcode == LW_OP_LOAD && (have_met || have_converged(c, p)))
        return false;
    // One lane may have done the atomic for all, and have shuffled its result to them.
    if (a->opcode == LW_OP_ATOMIC && a->is_read && have_converged(c, p))
        return false;
    if (is_tritons_own(c, p))
        return false;
    if (have_met)
        *kind = LW_RACE_NO_FENCE;
    else if (relies_on_lockstep(c, p))
        *kind = LW_RACE_LOCKSTEP;
    else if (are_strong)
        *kind = LW_RACE_VOLATILE;
    else if (tests_before_atomic(a, b) || tests_before_atomic(b, a))
        *kind = LW_RACE_EARLY_TEST;
    else if (lacks_only_acquire(c, p))
        *kind = LW_RACE_NO_ACQUIRE;
    return true;
}

static uint32_t rank_of(lw_race_kind kind, lw_thread_distance distance)
{
    return (lw_race_is_error(kind) ? LW_OTHER_BLOCK + 1U : 0) + distance;
}

static lw_racing_access describe(const lw_site *site, uint64_t block, uint32_t agent)
{
    return (lw_racing_access){{block, agent < LW_FIRST_COPY_AGENT ? agent : LW_NONE, site->insn},
                              site->opcode,
                              site->is_asynchronous};
}

static void record(lw_checker *c, const pair *p, lw_race_kind kind)
{
    lw_cell cell = p->conflict->earlier;
    const lw_region *region = p->conflict->access->region;
    uint32_t key[] = {LW_MIN(p->earlier->id, p->later->id), LW_MAX(p->earlier->id, p->later->id)},
             id = lw_map_get(&c->race_ids, key, sizeof key), count = c->result.races.count;
    if (id == LW_NONE ? count == MOST_RACES
                      : rank_of(kind, p->distance) <= rank_of(c->result.races.items[id].kind,
                                                              c->result.races.items[id].distance))
        return;
    lw_race race = {.earlier = describe(p->earlier,
                                        c->pass.block_numbers.items[lw_serial_at(c, cell.time)],
                                        cell.agent),
                    .later = describe(p->later, c->pass.block->number, p->thread),
                    .kind = kind,
                    .distance = p->distance,
                    .space = region->space,
                    .memory = lw_strdup(c->arena, region->name),
                    .offset = p->conflict->offset};
    if (lw_map_intern(&c->race_ids, key, sizeof key, count) == count)
        LW_PUSH(c->arena, c->result.races, race);
    else
        c->result.races.items[id] = race;
}

void lw_forget_races(lw_checker *c)
{
    c->result.races.count = 0;
    c->race_ids = (lw_map){.arena = &c->scratch};
    for (uint32_t i = 0; i < c->sites.count; i++)
        c->sites.items[i]->partner = 0;
}

void lw_judge_conflict(lw_checker *c, const lw_conflict *conflict)
{
    lw_site *site = conflict->site;
    pair p = {.conflict = conflict,
              .earlier = c->sites.items[conflict->earlier.site],
              .later = site,
              .thread = conflict->access->warp * c->wave + conflict->lane,
              .is_shared = conflict->access->region->space == LW_SPACE_SHARED};
    p.distance = lw_distance_to(c, conflict->earlier, p.thread);
    lw_race_kind kind;
    if (!classify(c, &p, &kind))
        return;
    c->result.blocks_race |= p.distance == LW_OTHER_BLOCK;
    uint32_t rank = rank_of(kind, p.distance);
    if (site->partner == p.earlier->id + 1 && site->partner_rank >= rank)
        return;
    site->partner = p.earlier->id + 1;
    site->partner_rank = rank;
    record(c, &p, kind);
}
