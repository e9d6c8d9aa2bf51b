// Times the waits of warps for each other: at barriers, and for the phases of mbarriers, which
// asynchronous copies and products signal too.

#include "timing/sm.h"

// Only the arrivals that the trace has kept are waited for, so a barrier always opens.
void sm_arrive_at_barrier(sm_state *s, sm_warp *w, const lw_event *event, int64_t at)
{
    sm_block *b = w->block;
    uint32_t barrier = event->barrier_instance;
    b->last_arrival[barrier] = LW_MAX(b->last_arrival[barrier], at);
    w->barrier = event->flags & LW_EVENT_WAITS ? barrier : LW_NONE;
    sm_withdraw_candidate(w);
    int64_t release = b->last_arrival[barrier] + (int64_t)s->sample->card->barrier_cycles;
    sm_warp *released[LW_MOST_WARPS];
    uint32_t count = 0;
    if (w->barrier == LW_NONE)
        released[count++] = w;
    b->missing_arrivals[barrier]--;
    for (sm_warp *other = b->warps;
         !b->missing_arrivals[barrier] && other < b->warps + s->replay.warps; other++) {
        if (other->barrier != barrier)
            continue;
        other->barrier = LW_NONE;
        sm_watch(s, other, LW_AT_BARRIER, release);
        sm_charge_stall(other, LW_STALL_BARRIER, release);
        released[count++] = other;
    }
    // The last released warp may end the block and start another in its place, so this loop comes
    // last.
    for (uint32_t i = 0; i < count; i++)
        sm_prepare_next(s, released[i]);
}

// Nsight Compute counts a wait at an mbarrier as long_scoreboard.
static void end_phase_wait(sm_state *s, sm_warp *w)
{
    sm_completion end = w->block->phases[w->phase].end;
    bool is_barrier = lw_async_of(w->requester.trace, w->next - 1)->is_cluster_barrier;
    w->phase = LW_NONE;
    if (end.at > w->charged_until) {
        sm_watch(s, w, is_barrier ? LW_AT_BARRIER : LW_AT_MBARRIER, end.at);
        sm_await_as(s, w, is_barrier ? LW_STALL_BARRIER : LW_STALL_LONG_SCOREBOARD, end);
    }
    sm_prepare_next(s, w);
}

// Only the signals that the replay has are waited for, so a phase always ends. The warp that sends
// the last is still live, so releasing the others cannot end the block.
static void signal_phase(sm_state *s, sm_block *b, uint32_t id, sm_completion arrival)
{
    sm_phase *p = &b->phases[id];
    p->end = arrival.at > p->end.at ? arrival : p->end;
    if (--p->missing)
        return;
    for (sm_warp *other = b->warps; other < b->warps + s->replay.warps; other++)
        if (other->phase == id)
            end_phase_wait(s, other);
}

// A `wgmma` waits for the tensor core in a short queue, and the next cannot issue while that is
// full.
static void queue_product(const sm_state *s, sm_scheduler *sched, int64_t end)
{
    sm_queue *q = &sched->queues[LW_UNIT_TENSOR];
    q->leaves[q->head++] = sched->products_until = end;
    if (q->head >= s->sample->card->product_queue)
        q->head = 0;
    sched->unit_free_at[LW_UNIT_TENSOR] = q->leaves[q->head];
}

uint32_t sm_start_async(sm_state *s, sm_warp *w, const lw_event *event, double start)
{
    const lw_card *card = s->sample->card;
    const lw_block_trace *trace = w->requester.trace;
    const lw_async_event *async = lw_async_of(trace, event);
    sm_completion done = {(int64_t)(async->has_work ? lw_run_engine(&s->engines, &s->memory,
                                                                    &w->requester, event, start)
                                                    : start),
                          event->insn};
    if (async->has_work && async->work.kind == LW_WORK_PRODUCT) {
        w->products = done;
        queue_product(s, w->scheduler, done.at - (int64_t)card->product_cycles);
    }
    if (async->has_work && async->work.kind == LW_WORK_COPY_OUT) {
        w->bulk_stores = done;
        w->stores_sent = LW_MAX(w->stores_sent, done.at);
    }
    if (s->sample->module->insns.items[event->insn].properties & LW_INSN_AFTER_COPIES &&
        w->copies.at > done.at)
        done = w->copies;
    done.at += (int64_t)(async->is_remote && !async->line_count ? card->cluster_cycles
                                                                : card->shared_cycles);
    for (uint32_t i = 0; i < async->signal_count; i++)
        signal_phase(s, w->block, trace->signals.items[async->first_signal + i], done);
    return async->awaited;
}

void sm_wait_for_phase(sm_state *s, sm_warp *w, uint32_t id)
{
    w->phase = id;
    if (w->block->phases[id].missing)
        sm_withdraw_candidate(w);
    else
        end_phase_wait(s, w);
}
