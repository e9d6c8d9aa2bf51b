// Leaves out of shadow memory the loads that no write comes near, which are most of a kernel's
// accesses. They are those of a buffer that nothing has written, and those of shared memory whose
// range no write overlaps between the same two barriers.
//
// That is a bet on how the kernel goes on. If a write does come near, those loads are recorded from
// then on, and the checks start again, so no race is lost.

#include "races/checker.h"

enum {
    BUFFER_READS = 256,  // warp loads that are recorded before a buffer is taken to be read-only
    QUIET_INTERVALS = 2, // likewise, the intervals between barriers for a load of shared memory
};

static bool needs_recording_in_buffer(lw_checker *c, const lw_site *site, uint32_t allocation)
{
    lw_buffer_use *use = &c->pass.buffers[allocation];
    if (site->opcode != LW_OP_LOAD) {
        use->is_written = true;
        c->must_record_buffers[allocation] |= use->has_unrecorded_reads;
        c->pass.must_restart |= use->has_unrecorded_reads;
    }
    if (use->is_written || c->must_record_buffers[allocation] || c->records_all_loads ||
        use->reads++ < BUFFER_READS)
        return true;
    use->has_unrecorded_reads = true;
    return false;
}

static void widen(lw_checker *c, lw_site *site, uint64_t start, uint64_t end)
{
    lw_pass *p = &c->pass;
    if (site->end) {
        site->start = LW_MIN(site->start, start);
        site->end = LW_MAX(site->end, end);
        return;
    }
    site->start = start;
    site->end = end;
    if (site->opcode == LW_OP_LOAD)
        LW_PUSH(&p->arena, p->interval_reads, site);
    else
        LW_PUSH(&p->arena, p->interval_writes, site);
}

static bool is_unrecorded(const lw_site *site)
{
    return site->quiet_intervals >= QUIET_INTERVALS && !site->must_record;
}

// A barrier does not end a copy that reports to an mbarrier, nor another block's accesses.
static bool has_intervals(const lw_checker *c)
{
    return !c->has_mbarriers && !c->records_all_loads && c->blocks_run_alone;
}

bool lw_needs_recording(lw_checker *c, lw_site *site, const lw_coming_access *access)
{
    const lw_region *region = access->region;
    if (region->space != LW_SPACE_SHARED)
        return needs_recording_in_buffer(c, site, region->allocation);
    if (!has_intervals(c))
        return true;
    widen(c, site, region->start + access->start, region->start + access->end);
    return !is_unrecorded(site);
}

void lw_note_landing(lw_checker *c, const lw_in_flight *flight)
{
    if (flight->memory.owner && has_intervals(c) && flight->site->opcode != LW_OP_LOAD)
        widen(c, c->sites.items[flight->site->id], flight->start, flight->end);
}

static bool overlaps_write(const lw_pass *p, const lw_site *read)
{
    for (uint32_t i = 0; i < p->interval_writes.count; i++) {
        const lw_site *write = p->interval_writes.items[i];
        if (write->start < read->end && read->start < write->end)
            return true;
    }
    return false;
}

static bool overlaps_flight(const lw_checker *c, const lw_site *read)
{
    for (uint32_t warp = 0; warp < c->warps; warp++) {
        const lw_async_groups *groups = &c->pass.block->warps[warp].queues[LW_QUEUE_COPIES];
        for (uint32_t i = 0; i < groups->accesses.count; i++) {
            const lw_in_flight *flight = &groups->accesses.items[i];
            if (flight->memory.owner && flight->start < read->end && read->start < flight->end)
                return true;
        }
    }
    return false;
}

void lw_end_interval(lw_checker *c)
{
    lw_pass *p = &c->pass;
    for (uint32_t i = 0; i < p->interval_reads.count; i++) {
        lw_site *read = p->interval_reads.items[i];
        if (!read->must_record &&
            (read->is_asynchronous || overlaps_write(p, read) || overlaps_flight(c, read))) {
            p->must_restart |= is_unrecorded(read);
            read->must_record = true;
        }
        read->quiet_intervals += read->quiet_intervals < QUIET_INTERVALS;
        read->end = 0;
    }
    for (uint32_t i = 0; i < p->interval_writes.count; i++)
        p->interval_writes.items[i]->end = 0;
    p->interval_reads.count = p->interval_writes.count = 0;
}
