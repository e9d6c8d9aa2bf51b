#include "exec/async_trace.h"

#include "exec/machine.h"

void lw_begin_async_trace(lw_async_tracer *t, uint64_t block)
{
    t->block = block;
    t->mbarriers.count = t->first_line = t->trace->phases = 0;
    t->trace->asyncs.count = t->trace->signals.count = t->trace->copy_lines.count = 0;
    t->cluster_phase = LW_NONE;
    memset(t->cluster_phases, 0, sizeof t->cluster_phases);
}

static bool records_events(const lw_async_tracer *t)
{
    return t->detail == LW_TRACE_ALL && !t->is_peer;
}

// The asynchronous part of the warp's last event, which is added if it has none.
static lw_async_event *current_event(lw_async_tracer *t, uint32_t warp)
{
    lw_block_trace *trace = t->trace;
    lw_event *event = &LW_LAST(trace->warps[warp]);
    if (!(event->flags & LW_EVENT_ASYNC)) {
        event->flags |= LW_EVENT_ASYNC;
        event->async = trace->asyncs.count;
        LW_PUSH(t->arena, trace->asyncs,
                (lw_async_event){.awaited = LW_NONE, .first_signal = trace->signals.count});
    }
    return &trace->asyncs.items[event->async];
}

static void add_signal(lw_async_tracer *t, uint32_t warp, uint32_t *phase, bool is_remote)
{
    lw_async_event *event = current_event(t, warp);
    *phase = *phase == LW_NONE ? t->trace->phases++ : *phase;
    event->is_remote |= is_remote;
    if (event->signal_count && LW_LAST(t->trace->signals) == *phase)
        return;
    LW_PUSH(t->arena, t->trace->signals, *phase);
    event->signal_count++;
}

// While some lanes waited, others of the warp may have run. The wait is then an event of its own.
static void add_wait(lw_async_tracer *t, uint32_t warp, uint32_t phase)
{
    lw_events *events = &t->trace->warps[warp];
    if (LW_LAST(*events).insn != t->waiting_insns[warp] ||
        (LW_LAST(*events).flags & LW_EVENT_ASYNC && current_event(t, warp)->awaited != phase))
        LW_PUSH(t->arena, *events, (lw_event){.insn = t->waiting_insns[warp], .lanes = 1});
    lw_async_event *event = current_event(t, warp);
    event->waits = true;
    event->awaited = phase;
}

static lw_traced_mbarrier *find_mbarrier(lw_async_tracer *t, uint64_t block, uint32_t offset)
{
    for (uint32_t i = 0; i < t->mbarriers.count; i++)
        if (t->mbarriers.items[i].offset == offset && t->mbarriers.items[i].block == block)
            return &t->mbarriers.items[i];
    LW_PUSH(t->arena, t->mbarriers, (lw_traced_mbarrier){block, offset, 0, LW_NONE, LW_NONE});
    return &LW_LAST(t->mbarriers);
}

static void record_update(void *state, uint32_t warp, const lw_region *region, uint32_t offset,
                          bool completes)
{
    lw_async_tracer *t = state;
    if (t->detail != LW_TRACE_ALL)
        return;
    uint32_t ended = find_mbarrier(t, region->block, offset)->ended;
    lw_traced_mbarrier *own = find_mbarrier(t, t->block, offset);
    if (!t->is_peer && ended == own->ended)
        add_signal(t, warp, &own->current, region->block != t->block);
    if (!completes)
        return;
    lw_traced_mbarrier *changed = find_mbarrier(t, region->block, offset);
    changed->ended++;
    changed->last = changed->current;
    changed->current = LW_NONE;
}

static void record_wait(void *state, uint32_t warp, uint64_t lanes, const lw_region *region,
                        uint32_t offset, lw_mbarrier_action action)
{
    (void)lanes;
    lw_async_tracer *t = state;
    if (records_events(t) && action == LW_MBARRIER_WAIT)
        add_wait(t, warp, find_mbarrier(t, region->block, offset)->last);
}

static void record_cluster_arrival(void *state, uint64_t cluster, uint32_t warp, uint64_t lanes)
{
    (void)cluster, (void)lanes;
    lw_async_tracer *t = state;
    if (!records_events(t))
        return;
    add_signal(t, warp, &t->cluster_phase, true);
    t->cluster_phases[warp] = t->cluster_phase + 1;
}

// The first warp to get past the wait ends the phase that it arrived in.
static void record_cluster_wait(void *state, uint64_t cluster, uint32_t warp, uint64_t lanes)
{
    (void)cluster, (void)lanes;
    lw_async_tracer *t = state;
    if (!records_events(t) || !t->cluster_phases[warp])
        return;
    uint32_t phase = t->cluster_phases[warp] - 1;
    t->cluster_phases[warp] = 0;
    add_wait(t, warp, phase);
    current_event(t, warp)->is_cluster_barrier = true;
    t->cluster_phase = t->cluster_phase == phase ? LW_NONE : t->cluster_phase;
}

// The survey of traffic reads requests, which hold only a few lines each.
static void add_to_requests(lw_async_tracer *t, const lw_async_access *access, lw_line_touch touch)
{
    lw_block_trace *trace = t->trace;
    if (!trace->requests.count || LW_LAST(trace->requests).insn != access->insn ||
        LW_LAST(trace->requests).line_count == UINT8_MAX)
        LW_PUSH(t->arena, trace->requests,
                (lw_request){.insn = access->insn,
                             .first_line = trace->lines.count,
                             .space = LW_SPACE_GLOBAL,
                             .opcode = (uint8_t)access->opcode});
    LW_PUSH(t->arena, trace->lines, touch);
    LW_LAST(trace->requests).line_count++;
}

static void record_range(void *state, const lw_async_access *access)
{
    lw_async_tracer *t = state;
    if (t->is_peer || access->region->space != LW_SPACE_GLOBAL)
        return;
    uint64_t start = lw_observed_address(access->region, access->offset),
             end = start + access->bytes;
    for (uint64_t line = start / LW_LINE_BYTES; line * LW_LINE_BYTES < end; line++) {
        uint32_t sectors = 0, partial = 0;
        for (uint32_t i = 0; i < LW_LINE_SECTORS; i++) {
            uint64_t at = line * LW_LINE_BYTES + (uint64_t)i * LW_SECTOR_BYTES;
            bool is_touched = at < end && at + LW_SECTOR_BYTES > start;
            sectors |= (uint32_t)is_touched << i;
            partial |= (uint32_t)(is_touched && (at < start || at + LW_SECTOR_BYTES > end)) << i;
        }
        lw_line_touch touch = lw_touch(line, sectors, access->opcode == LW_OP_STORE ? partial : 0);
        t->trace->copied_lines++;
        if (t->detail == LW_TRACE_ALL)
            LW_PUSH(t->arena, t->trace->copy_lines, touch);
        else if (t->detail == LW_TRACE_TRAFFIC)
            add_to_requests(t, access, touch);
        else
            lw_count_traffic(t->trace, access->insn, access->opcode, start,
                             (uint64_t)__builtin_popcount(sectors));
    }
}

static void record_work(void *state, const lw_engine_work *work)
{
    lw_async_tracer *t = state;
    if (!records_events(t))
        return;
    lw_async_event *event = current_event(t, work->warp);
    event->has_work = true;
    event->work = *work;
    event->first_line = t->first_line;
    event->line_count = t->trace->copy_lines.count - t->first_line;
    t->first_line = t->trace->copy_lines.count;
}

void lw_observe_async_work(lw_observer *observer)
{
    observer->phase_update = record_update;
    observer->mbarrier = record_wait;
    observer->cluster_arrival = record_cluster_arrival;
    observer->cluster_wait = record_cluster_wait;
    observer->async_access = record_range;
    observer->engine_work = record_work;
}
