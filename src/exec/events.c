// The steps that exist only to tell observers of an event, and the delivery of the two summaries.
// Events that are rare, or on a slow path already, are sent where they happen.

#include "exec/machine.h"

// This event is so frequent that each observer gets a step of its own, with no loop.
const lw_exec_step *lw_report_instruction(const lw_exec_step *step, lw_warp *warp)
{
    const lw_observer *o = &warp->worker->observers[step->observer];
    o->instruction(o->state, warp->index, step->insn, warp->active);
    return step + 1;
}

// The value is in `a`.
const lw_exec_step *lw_report_value(const lw_exec_step *step, lw_warp *warp)
{
    uint64_t values[LW_WIDEST_WAVE] = {0};
    LW_EACH_LANE (lane, warp->lanes)
        values[lane] = lw_get(warp, step->a, lane);
    lw_written_value value = {.op = step->op,
                              .result = step->result_index,
                              .first_thread = warp->index * warp->worker->program->dispatch->wave,
                              .lanes = warp->lanes,
                              .values = values};
    LW_NOTIFY(warp->worker, value, &value);
    return step + 1;
}

const lw_exec_step *lw_report_comparison(const lw_exec_step *step, lw_warp *warp)
{
    uint32_t distance = 0;
    LW_EACH_LANE (lane, warp->lanes) {
        uint32_t difference = lw_slot(warp, step->a.low)[lane] - lw_slot(warp, step->b.low)[lane];
        distance = LW_MAX(distance, LW_MIN(difference, 0 - difference));
    }
    LW_NOTIFY(warp->worker, comparison, step->op, distance);
    return step + 1;
}

const lw_exec_step *lw_report_fence(const lw_exec_step *step, lw_warp *warp)
{
    const lw_op *op = &warp->worker->program->dispatch->module->ops.items[step->op];
    LW_NOTIFY(warp->worker, fence, warp->index, step->insn, op, warp->lanes);
    return step + 1;
}

static lw_access_pattern pattern_of(const lw_worker *worker, const lw_access_site *site,
                                    const lw_site_cache *cache)
{
    return (lw_access_pattern){.insn = site->insn,
                               .opcode = site->opcode,
                               .space = cache->space,
                               .bytes = site->bytes,
                               .is_aligned = site->alignment == site->bytes,
                               .may_pair = site->may_pair,
                               .lanes = cache->lanes,
                               .serial = cache->serial,
                               .steps = worker->program->hot,
                               .distances = cache->pattern,
                               .runs = cache->runs,
                               .phases = cache->phases};
}

// The general path sends its own event. The fast path sends none, but leaves an offset in the
// cache.
const lw_exec_step *lw_run_filtered_access(const lw_exec_step *step, lw_warp *warp)
{
    const lw_access_site *site = step->site;
    const lw_worker *worker = warp->worker;
    bool wanted = false;
    for (const lw_observer *o = worker->observers; o < worker->observers_end; o++)
        if (o->wants_access)
            wanted |= o->wants_access(o->state, warp->index, site->opcode, site->space);
    lw_site_cache *cache = &warp->caches[step->site_id];
    cache->offset = UINT64_MAX;
    const lw_exec_step *next = site->unfiltered(step, warp);
    if (wanted && cache->offset != UINT64_MAX) {
        lw_access_pattern pattern = pattern_of(worker, site, cache);
        LW_NOTIFY(worker, patterned_access, warp->index, &pattern,
                  cache->region ? lw_observed_address(cache->region, cache->offset)
                                : cache->offset);
    }
    return next;
}

static void report_follower(lw_worker *worker, const lw_access_site *leader,
                            const lw_access_site *follower, const lw_site_cache *cache)
{
    lw_access_pattern pattern = pattern_of(worker, follower, cache);
    uint64_t runs[LW_SECTOR_BYTES];
    uint32_t move = (uint32_t)follower->displacement - (uint32_t)leader->displacement;
    pattern.runs = runs;
    pattern.phases = 0;
    LW_EACH_LANE (phase, cache->phases) {
        runs[(phase + move) % LW_SECTOR_BYTES] = cache->runs[phase];
        pattern.phases |= 1U << (phase + move) % LW_SECTOR_BYTES;
    }
    LW_NOTIFY(worker, access_pattern, &pattern);
}

void lw_flush_pattern(lw_worker *worker, const lw_access_site *site, lw_site_cache *cache)
{
    if (!cache->phases)
        return;
    lw_access_pattern pattern = pattern_of(worker, site, cache);
    LW_NOTIFY(worker, access_pattern, &pattern);
    for (uint32_t i = 0; i < site->followers.count; i++)
        report_follower(worker, site, site->followers.items[i].site, cache);
    LW_EACH_LANE (phase, cache->phases)
        cache->runs[phase] = 0;
    cache->phases = 0;
}

void lw_flush_observers(lw_worker *worker)
{
    const lw_program *program = worker->program;
    for (uint32_t i = 0; i < program->sites.count; i++)
        lw_flush_pattern(worker, program->sites.items[i], &worker->caches[i]);
    for (uint32_t i = 0; i < program->segments.count; i++) {
        const lw_segment *segment = &program->segments.items[i];
        lw_segment_tally tally = worker->tallies[i];
        if (!tally.runs)
            continue;
        LW_NOTIFY(worker, segment_runs, segment->first_insn, segment->end, tally.runs, tally.lanes);
        worker->step_cost += tally.runs * segment->cost;
        worker->tallies[i] = (lw_segment_tally){0};
    }
    for (uint32_t i = 0; i < program->observers.count; i++) {
        const lw_observer *shared = &program->observers.items[i];
        if (shared->fork)
            shared->merge(shared->state, worker->observers[i].state);
    }
}

lw_subscriptions lw_subscriptions_of(lw_observers observers)
{
    lw_subscriptions all = {0};
    for (uint32_t i = 0; i < observers.count; i++) {
        const lw_observer *o = &observers.items[i];
        all.instructions |= o->instruction != NULL;
        all.values |= o->value != NULL;
        all.comparisons |= o->comparison != NULL;
        all.operands |= o->value || o->comparison;
        all.product_reads |= o->async_access && o->before_access;
        all.fences |= o->fence != NULL;
        all.writes |= o->before_write != NULL;
        all.coming_accesses |= o->before_access != NULL;
        all.synchronisation |=
            o->warp_sync || o->collective || o->absent_lane || o->async_commit || o->async_wait;
        all.some_accesses |= o->wants_access != NULL;
        all.every_access |= o->access && !o->wants_access && !o->access_pattern;
    }
    return all;
}
