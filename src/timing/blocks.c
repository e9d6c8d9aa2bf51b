// Starts the blocks of a replay on the SM, and replaces each as it ends.

#include "timing/sm.h"

// After the first wave, SMs are up to a block's life out of step. So while one block's loads all go
// out together, other SMs are busy with other work and leave it their bandwidth.
static void replace_block(sm_state *s, sm_block *b)
{
    const lw_card *card = s->sample->card;
    s->memory.l2.credit = LW_MAX(card->burst_cycles, (double)(b->end - b->start));
    sm_start_block(s, b, b->end + (int64_t)(card->block_ns * card->clock_mhz / 1000));
}

void sm_retire(sm_state *s, sm_warp *w)
{
    sm_scheduler *sched = w->scheduler;
    sm_charge_stall(w, LW_STALL_BRANCH, w->charged_until + (int64_t)s->sample->card->branch_cycles);
    sm_charge_stall(w, LW_STALL_DRAIN, w->stores_sent);
    sm_watch(s, w, LW_HAS_EXITED, w->charged_until);
    sm_remove_candidate(sched, w);
    sched->active_until = LW_MAX(sched->active_until, w->charged_until);
    if (!sched->count)
        s->timing->active += (double)LW_MAX(sched->active_until - sched->active_from, 0);
    w->block->end = LW_MAX(w->block->end, w->charged_until);
    s->end = LW_MAX(s->end, w->charged_until);
    if (!--w->block->live && s->launched < s->replay.blocks)
        replace_block(s, w->block);
}

static void count_signals(sm_block *b, const lw_block_trace *trace, const lw_events *events,
                          uint32_t most)
{
    for (uint32_t i = 0; i < LW_MIN(events->count, most); i++) {
        const lw_async_event *async =
            events->items[i].flags & LW_EVENT_ASYNC ? lw_async_of(trace, &events->items[i]) : NULL;
        for (uint32_t k = 0; async && k < async->signal_count; k++)
            b->phases[trace->signals.items[async->first_signal + k]].missing++;
    }
}

void sm_start_block(sm_state *s, sm_block *b, int64_t now)
{
    uint32_t id = s->launched++, count = s->replay.warps, first = (uint32_t)(b - s->blocks) * count;
    const lw_block_trace *trace = &s->sample->traces.items[id % s->sample->traces.count];
    b->start = now =
        (int64_t)lw_reserve(&s->block_starts, 0, (double)now, 1,
                            s->sample->card->burst_cycles * (id >= s->replay.resident));
    b->live = 0;
    b->phases = LW_NEW(&s->arena, sm_phase, trace->phases);
    b->is_watched = !id && trace->phases;

    for (uint32_t i = 0; trace->phases && i < count; i++)
        count_signals(b, trace, &trace->warps[i], s->replay.events);
    b->missing_arrivals = LW_NEW(&s->arena, uint32_t, trace->barrier_instances);
    b->last_arrival = LW_NEW(&s->arena, int64_t, trace->barrier_instances);
    for (uint32_t i = 0; i < count; i++) {
        const lw_events *events = &trace->warps[i];
        sm_warp *w = &b->warps[i];
        sm_scheduler *sched = &s->schedulers[(first + i) % LW_SCHEDULERS];
        *w = (sm_warp){.next = events->items,
                       .end = events->items + LW_MIN(events->count, s->replay.events),
                       .issue = &s->sample->issues[events->items->insn],
                       .stalls = &s->timing->stalls[events->items->insn],
                       .charged_until = now + i,
                       .reason = LW_STALLS,
                       .awaited = LW_NONE,
                       .barrier = LW_NONE,
                       .phase = LW_NONE,
                       .block = b,
                       .scheduler = sched,
                       .requester = {trace, id / s->sample->traces.count, first + i}};
        for (const lw_event *e = w->next; trace->barrier_instances && e < w->end; e++)
            if (e->flags & LW_EVENT_ARRIVES)
                b->missing_arrivals[e->barrier_instance]++;
        if (!sched->count)
            sched->active_from = LW_MAX(w->charged_until, sched->active_until);
        w->candidate = &sched->candidates[sched->count++];
        w->candidate->warp = w;
        b->live++;
        sm_prepare_next(s, w);
    }
}
