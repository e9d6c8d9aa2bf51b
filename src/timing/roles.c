// A warp's role follows from what its trace issues. One more stage is tried by letting each of a
// producer's waits for a free stage be for the stage before.

#include "timing/roles.h"

#include "timing/model.h"

enum {
    WAITS_SHOWN = 8, // of the first consumer's, in the timelines
    MOST_STREAMS = 8,
};

typedef struct warp_summary {
    uint64_t copied; // bytes that it copies in
    bool copies, multiplies;
    uint32_t waits;
    lw_wait_cause main_wait; // the test of an mbarrier that it runs most
} warp_summary;

static warp_summary summarise(const lw_sample *sample, uint32_t warp)
{
    const lw_block_trace *trace = sample->traces.items;
    const lw_events *events = &trace->warps[warp];
    warp_summary s = {0};
    for (uint32_t i = 0; i < events->count; i++) {
        const lw_event *event = &events->items[i];
        const lw_async_event *async =
            event->flags & LW_EVENT_ASYNC ? lw_async_of(trace, event) : NULL;
        s.multiplies |= sample->issues[event->insn].unit == LW_UNIT_TENSOR;
        s.copies |= (sample->issues[event->insn].flags & LW_ISSUE_ASYNC_COPY) != 0;
        if (async && async->has_work && async->work.kind == LW_WORK_COPY_IN)
            s.copied += async->work.bytes;
        if (async && async->waits && !async->is_cluster_barrier) {
            s.waits++;
            lw_vote_for_cause(&s.main_wait, event->insn, 1);
        }
    }
    s.copies |= s.copied > 0;
    return s;
}

static lw_warp_role role_of(const warp_summary *s, bool any_multiplies)
{
    if (s->copies && !s->multiplies)
        return LW_PRODUCER;
    if (!s->waits)
        return LW_WARP_ROLES;
    return s->multiplies || !any_multiplies ? LW_CONSUMER : LW_HELPER;
}

// A few stages from the middle of the block, or all of a short one.
static void choose_window(const lw_timing *timing, uint32_t consumer, const warp_summary *s,
                          lw_pipeline *p)
{
    double life = 0;
    for (uint32_t i = 0; i < timing->waits.count; i++)
        life = LW_MAX(life, timing->waits.items[i].start);
    p->cycles = life * LW_MIN((double)WAITS_SHOWN / s[consumer].waits, 1);
    p->first_cycle = (life - p->cycles) / 2;
}

static void fill_timeline(const lw_timing *timing, const lw_pipeline *p, lw_role_timeline *role)
{
    double step = p->cycles / LW_TIMELINE_STEPS, life = 2 * p->first_cycle + p->cycles,
           taken[LW_TIMELINE_STEPS][LW_WARP_ACTIVITIES] = {{0}};
    role->shares[LW_WORKING] = 1;
    for (uint32_t i = 0; i < timing->waits.count; i++) {
        const lw_wait_span *wait = &timing->waits.items[i];
        double end = wait->activity == LW_HAS_EXITED ? life : wait->end;
        if (wait->warp != role->first_warp)
            continue;
        role->shares[wait->activity] += (end - wait->start) / life;
        role->shares[LW_WORKING] -= (end - wait->start) / life;
        for (uint32_t k = 0; end > p->first_cycle && wait->start < p->first_cycle + p->cycles &&
                             k < LW_TIMELINE_STEPS;
             k++) {
            double from = p->first_cycle + k * step,
                   overlap = LW_MAX(LW_MIN(end, from + step) - LW_MAX(wait->start, from), 0);
            taken[k][wait->activity] += overlap;
            taken[k][LW_WORKING] -= overlap;
        }
    }
    for (uint32_t k = 0; k < LW_TIMELINE_STEPS; k++) {
        taken[k][LW_WORKING] += step;
        for (uint32_t activity = 0; activity < LW_WARP_ACTIVITIES; activity++)
            role->steps[k] =
                taken[k][activity] > taken[k][role->steps[k]] ? (uint8_t)activity : role->steps[k];
    }
}

/// The copies of one operand, which fill a ring of stages.
typedef struct stream {
    uint64_t key;
    uint32_t last_awaited, waits, stage_bytes;
} stream;

static stream *find_stream(stream streams[MOST_STREAMS], uint64_t key)
{
    stream *s = streams;
    while (s < streams + MOST_STREAMS - 1 && s->waits && s->key != key)
        s++;
    if (!s->waits)
        *s = (stream){.key = key, .last_awaited = LW_NONE};
    return s;
}

// Edits one producer's waits in a trace that has its own `asyncs`, and returns the bytes of a
// stage.
static uint32_t add_stage(lw_block_trace *trace, uint32_t warp)
{
    stream streams[MOST_STREAMS] = {0}, *filling = NULL;
    lw_async_event *wait = NULL;
    uint32_t most = 0, bytes = 0;
    for (uint32_t i = 0; i < trace->warps[warp].count; i++) {
        const lw_event *event = &trace->warps[warp].items[i];
        lw_async_event *async =
            event->flags & LW_EVENT_ASYNC ? &trace->asyncs.items[event->async] : NULL;
        // A peek at the mbarrier may come before the wait itself.
        if (async && async->waits && !async->is_cluster_barrier) {
            if (wait && wait->awaited == async->awaited)
                wait->awaited = LW_NONE;
            wait = async;
        }
        if (!async || !async->has_work || async->work.kind != LW_WORK_COPY_IN)
            continue;
        if (wait) {
            filling = find_stream(streams, async->work.stream);
            uint32_t awaited = wait->awaited;
            wait->awaited = filling->last_awaited;
            *filling = (stream){filling->key, awaited, filling->waits + 1, 0};
            most = LW_MAX(most, filling->waits);
            wait = NULL;
        }
        if (filling)
            filling->stage_bytes += async->work.bytes * async->work.blocks;
    }
    // An operand that is fetched seldom, as attention's queries are, has no ring.
    for (const stream *s = streams; s < streams + MOST_STREAMS; s++)
        bytes += most > 1 && 2 * s->waits > most ? s->stage_bytes : 0;
    return bytes;
}

static void try_another_stage(const lw_sample *sample, const lw_timing *timing, uint32_t producer,
                              lw_pipeline *p)
{
    lw_arena arena = {0};
    lw_sample deeper = *sample;
    deeper.traces.items =
        lw_copy(&arena, sample->traces.items, sample->traces.count, sizeof(lw_block_trace));
    for (uint32_t i = 0; i < deeper.traces.count; i++) {
        lw_block_trace *trace = &deeper.traces.items[i];
        trace->asyncs.items =
            lw_copy(&arena, trace->asyncs.items, trace->asyncs.count, sizeof(lw_async_event));
        uint32_t bytes = add_stage(trace, producer);
        p->stage_bytes = LW_MAX(p->stage_bytes, bytes);
    }
    deeper.demand.shared += p->stage_bytes;
    uint32_t resident =
        lw_occupancy_of(lw_architecture_of((uint32_t)sample->card->architecture), deeper.demand)
            .blocks;
    p->stage_fits = resident > 0;
    deeper.resident = LW_MAX(resident, 1);
    if (p->stage_bytes)
        p->stage_gain = 1 - lw_estimate(&arena, &deeper).cycles / timing->cycles;
    lw_arena_free(&arena);
}

static void list_roles(lw_arena *arena, const warp_summary *s, uint32_t warps, lw_pipeline *p)
{
    bool any_multiplies = false;
    for (uint32_t warp = 0; warp < warps; warp++)
        any_multiplies |= s[warp].multiplies;
    for (uint32_t warp = 0; warp < warps; warp++) {
        lw_warp_role role = role_of(&s[warp], any_multiplies);
        if (p->roles.count && warp % LW_WARPGROUP_WARPS &&
            LW_LAST(p->roles).last_warp == warp - 1 && LW_LAST(p->roles).role == role &&
            (role == LW_CONSUMER || s[warp].main_wait.insn == s[warp - 1].main_wait.insn))
            LW_LAST(p->roles).last_warp = warp;
        else if (role != LW_WARP_ROLES)
            LW_PUSH(arena, p->roles,
                    (lw_role_timeline){.role = role, .first_warp = warp, .last_warp = warp});
    }
}

lw_pipeline lw_describe_pipeline(lw_arena *arena, const lw_sample *sample, const lw_timing *timing)
{
    lw_pipeline p = {0};
    warp_summary summaries[LW_WIDEST_WAVE];
    uint32_t warps = sample->traces.items[0].warp_count, producer = LW_NONE, consumer = LW_NONE,
             consumers = 0;
    if (!sample->traces.items[0].phases)
        return p;
    for (uint32_t warp = 0; warp < warps; warp++)
        summaries[warp] = summarise(sample, warp);
    list_roles(arena, summaries, warps, &p);
    for (uint32_t i = 0; i < p.roles.count; i++) {
        uint32_t warp = p.roles.items[i].first_warp;
        if (p.roles.items[i].role == LW_PRODUCER &&
            (producer == LW_NONE || summaries[warp].copied > summaries[producer].copied))
            producer = warp;
        if (p.roles.items[i].role == LW_CONSUMER && !consumers++)
            consumer = warp;
    }
    if (producer == LW_NONE || !consumers)
        return (lw_pipeline){0};
    choose_window(timing, consumer, summaries, &p);
    for (lw_role_timeline *role = p.roles.items; role < p.roles.items + p.roles.count; role++) {
        fill_timeline(timing, &p, role);
        p.producer_waits += role->first_warp == producer ? role->shares[LW_AT_MBARRIER] : 0;
        p.consumers_wait +=
            role->role == LW_CONSUMER ? role->shares[LW_AT_MBARRIER] / consumers : 0;
    }
    p.tensor_busy =
        LW_MIN(timing->busy[LW_UNIT_TENSOR] / (timing->cycles - lw_launch_cycles(sample)), 1);
    try_another_stage(sample, timing, producer, &p);
    return p;
}
