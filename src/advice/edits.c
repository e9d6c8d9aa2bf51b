// The edits of traces that advice tries. Each keeps the work that the kernel has to do, and drops
// only what the hazard adds.

#include "advice/edits.h"

#include "advice/traces.h"
#include "base/integer.h"
#include "gpu/memory.h"

// Coalesced accesses go to a made-up dense array. This is its first cache line, far from every
// buffer.
static const uint64_t DENSE_ARRAY_LINE = UINT64_C(1) << 43;

// A copy of an access that only makes traffic: no instruction waits for it.
static lw_event detached(const lw_event *access)
{
    return (lw_event){.insn = access->insn,
                      .lanes = access->lanes,
                      .first_request = access->first_request,
                      .request_count = access->request_count,
                      .flags = LW_EVENT_DETACHED};
}

bool lw_remove_replays(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    EACH_TRACE (trace, sample) {
        lw_copy_requests(arena, trace);
        for (uint32_t i = 0; i < trace->requests.count; i++) {
            lw_request *request = &trace->requests.items[i];
            if (edit->chosen[request->insn] && request->space != LW_SPACE_GLOBAL)
                request->passes = request->ideal_passes;
        }
    }
    return true;
}

/// The sectors that one block's chosen loads, or its stores, have touched so far.
typedef struct footprint {
    lw_sector_set sectors;
    uint64_t distinct; // how many those are
    uint64_t dense;    // sectors of the dense array that replace them
} footprint;

// A request takes the next sectors of a dense array, until the block has had as many as it really
// touched. After that it takes the last ones again. So data that neighbouring instructions use is
// still fetched, and only data that nothing uses is saved.
// Returns how many of the request's real sectors were new to the block.
static uint32_t coalesce(lw_arena *arena, footprint *seen, uint64_t base, lw_block_trace *trace,
                         lw_request *request)
{
    uint32_t fresh = lw_add_sectors(&seen->sectors, trace, request);
    seen->distinct += fresh;
    if (seen->dense < seen->distinct || seen->dense < request->ideal_sectors)
        seen->dense += request->ideal_sectors;
    request->passes = request->opcode == LW_OP_ATOMIC ? request->passes : request->ideal_passes;
    lw_touch_sectors(arena, trace, request,
                     base * LW_LINE_SECTORS + seen->dense - request->ideal_sectors,
                     request->ideal_sectors);
    return fresh;
}

bool lw_coalesce_accesses(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    double unshared = 0, dense = 0; // sectors that no other block brings in, and all the new ones
    uint64_t base = DENSE_ARRAY_LINE;
    EACH_TRACE (trace, sample) {
        lw_arena scratch = {0};
        footprint loads = {.sectors.ids.arena = &scratch}, stores = loads;
        lw_copy_requests(arena, trace);
        for (uint32_t i = 0; i < trace->requests.count; i++) {
            lw_request *request = &trace->requests.items[i];
            bool reads = request->opcode == LW_OP_LOAD;
            if (edit->chosen[request->insn] && request->space == LW_SPACE_GLOBAL)
                unshared +=
                    sample->sharing[request->insn].unshared *
                    (double)coalesce(arena, reads ? &loads : &stores,
                                     reads ? base : base + DENSE_ARRAY_LINE / 2, trace, request);
        }
        base += LW_MAX(loads.dense, stores.dense);
        dense += (double)(loads.dense + stores.dense);
        lw_arena_free(&scratch);
    }
    // Blocks no longer share the sectors that they only partly used, so each fetches more for
    // itself.
    uint32_t insns = sample->module->insns.count;
    sample->sharing = lw_copy(arena, sample->sharing, insns, sizeof *sample->sharing);
    for (uint32_t i = 0; i < insns && dense > 0; i++)
        if (edit->chosen[i])
            sample->sharing[i].unshared = (float)LW_MIN(unshared / dense, 1);
    return true;
}

// The lanes that go with `lane` after a branch, or all of them if the trace does not say.
static uint32_t lanes_on_same_path(const lw_event *branch, const lw_event *end, uint32_t lane)
{
    for (const lw_event *e = branch + 1; e < end; e++)
        if (e->lanes >> lane & 1)
            return e->lanes;
    return branch->lanes;
}

static uint32_t nearest_lane(uint32_t lanes, uint32_t wanted)
{
    return (uint32_t)__builtin_ctz(lanes >> wanted ? lanes >> wanted << wanted : lanes);
}

// Each warp goes the way of one of its lanes, and the warps of a block choose different ones, as if
// the threads were regrouped. The first takes the rarer way, which some warp has to. The other
// ways' global accesses stay as traffic, since other warps would make them.
static lw_events follow_one_lane(lw_arena *arena, const lw_block_trace *trace, lw_events events,
                                 const lw_edit *edit, uint32_t *warps_steered)
{
    enum {
        LANE_STEP = 21 // odd, and near the golden section of 32, to spread the chosen lanes
    };
    lw_events kept = {LW_NEW(arena, lw_event, events.count), 0, events.count};
    uint32_t dropped = 0, wanted = LW_NONE;
    for (const lw_event *e = events.items, *end = e + events.count; e < end; e++) {
        if (!(e->lanes & ~dropped) && !(e->flags & LW_EVENT_ARRIVES)) {
            if (lw_global_request(trace, e))
                kept.items[kept.count++] = detached(e);
            continue;
        }
        dropped &= ~e->lanes;
        kept.items[kept.count++] = *e;
        if (!edit->chosen[e->insn] || e + 1 == end || e[1].lanes == e->lanes ||
            e[1].lanes & ~e->lanes)
            continue;
        uint32_t rest = e->lanes & ~e[1].lanes,
                 rarer =
                     __builtin_popcount(rest) < __builtin_popcount(e[1].lanes) ? rest : e[1].lanes;
        if (wanted == LW_NONE)
            wanted =
                ((uint32_t)__builtin_ctz(rarer) + (*warps_steered)++ * LANE_STEP) % LW_WARP_LANES;
        dropped |= e->lanes & ~lanes_on_same_path(e, end, nearest_lane(e->lanes, wanted));
    }
    return kept;
}

bool lw_make_branch_uniform(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    EACH_TRACE (trace, sample) {
        lw_copy_warps(arena, trace);
        // Each block starts with another warp, so that the rarer ways fall on every scheduler.
        for (uint32_t i = 0, warps_steered = 0; i < trace->warp_count; i++) {
            lw_events *events =
                &trace->warps[(i + (size_t)(trace - sample->traces.items)) % trace->warp_count];
            *events = follow_one_lane(arena, trace, *events, edit, &warps_steered);
        }
    }
    return !edit->divisions ||
           lw_divide_by_multiplying(arena, sample, &(lw_edit){.chosen = edit->divisions});
}

static bool overlap(const lw_block_trace *trace, const lw_request *a, const lw_request *b)
{
    for (uint32_t i = 0; i < a->line_count; i++) {
        for (uint32_t k = 0; k < b->line_count; k++) {
            lw_line_touch x = trace->lines.items[a->first_line + i],
                          y = trace->lines.items[b->first_line + k];
            if (lw_touched_line(x) == lw_touched_line(y) && lw_touched_sectors(x & y))
                return true;
        }
    }
    return false;
}

static bool crosses_aliasing_store(const lw_block_trace *trace, const lw_event *from,
                                   const lw_event *load)
{
    for (const lw_event *e = from; e < load && load->request_count; e++)
        if (lw_global_request(trace, e) &&
            trace->requests.items[e->first_request].opcode != LW_OP_LOAD &&
            overlap(trace, &trace->requests.items[e->first_request],
                    &trace->requests.items[load->first_request]))
            return true;
    return false;
}

// The end of the batch that starts at `first`: where the loop exits, or the batch is full.
static const lw_event *batch_end(const lw_event *first, const lw_event *end, const lw_edit *edit)
{
    const lw_event *e = first + 1;
    for (uint32_t trips = 1; e < end && e->insn >= edit->loop_first && e->insn <= edit->loop_last;
         e++)
        if (e->insn == first->insn && trips++ == edit->factor)
            break;
    return e;
}

// A batch's loads all go out with its first, and it has one branch back, as an unrolled loop has.
static bool batch(lw_arena *arena, const lw_block_trace *trace, lw_events *events,
                  const lw_edit *edit)
{
    const lw_event *e = events->items, *end = e + events->count;
    *events = (lw_events){0};
    while (e < end) {
        const lw_event *first = e++,
                       *stop = edit->chosen[first->insn] ? batch_end(first, end, edit) : e;
        LW_PUSH(arena, *events, *first);
        for (const lw_event *later = e; later < stop; later++) {
            if (!edit->chosen[later->insn])
                continue;
            if (crosses_aliasing_store(trace, first, later))
                return false;
            LW_PUSH(arena, *events, detached(later));
        }
        for (uint32_t back_edges = 0; e < stop; e++) {
            lw_event copy = *e;
            if (copy.insn <= e[-1].insn && ++back_edges < edit->factor &&
                !edit->chosen[e[-1].insn]) {
                events->count--;
                copy.flags &= (uint8_t)~LW_EVENT_JUMPED;
            }
            copy.flags |= edit->chosen[copy.insn] ? (uint8_t)LW_EVENT_FETCHED : (uint8_t)0;
            LW_PUSH(arena, *events, copy);
        }
    }
    return true;
}

bool lw_batch_loads(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    EACH_TRACE (trace, sample) {
        lw_copy_warps(arena, trace);
        for (uint32_t i = 0; i < trace->warp_count; i++)
            if (!batch(arena, trace, &trace->warps[i], edit))
                return false;
    }
    return true;
}

// A block's tile grows with its threads' tiles, so blocks that shared an instruction's data fetch
// it fewer times. Returns, by instruction, whether they did.
static const bool *share_fewer_times(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    uint32_t insns = sample->module->insns.count;
    bool *was_shared = LW_NEW(arena, bool, insns);
    sample->sharing = lw_copy(arena, sample->sharing, insns, sizeof *sample->sharing);
    for (uint32_t i = 0; i < insns; i++) {
        float unshared = sample->sharing[i].unshared * (float)edit->factor;
        was_shared[i] = edit->chosen[i] && unshared <= 1;
        sample->sharing[i].unshared = was_shared[i] ? unshared : sample->sharing[i].unshared;
    }
    return was_shared;
}

// Keeps one in `factor` of the runs of each chosen instruction. A dropped load that brings the
// block data which no other fetches stays as traffic.
bool lw_reuse_loads(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    uint32_t *occurrences = LW_NEW(arena, uint32_t, sample->module->insns.count);
    const bool *was_shared = share_fewer_times(arena, sample, edit);
    EACH_TRACE (trace, sample) {
        lw_sector_set seen = {.ids.arena = arena};
        lw_copy_warps(arena, trace);
        for (lw_events *events = trace->warps; events < trace->warps + trace->warp_count;
             events++) {
            lw_events kept = {LW_NEW(arena, lw_event, events->count), 0, events->count};
            for (const lw_event *e = events->items; e < events->items + events->count; e++) {
                bool has_new_data =
                    lw_global_request(trace, e) &&
                    lw_add_sectors(&seen, trace, &trace->requests.items[e->first_request]);
                if (!kept.count || !edit->chosen[e->insn] ||
                    (occurrences[e->insn]++ + e->insn) % edit->factor == 0)
                    kept.items[kept.count++] = *e;
                else if (has_new_data && !was_shared[e->insn])
                    kept.items[kept.count++] = detached(e);
            }
            *events = kept;
        }
    }
    return true;
}

bool lw_drop_instructions(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    EACH_TRACE (trace, sample) {
        lw_copy_warps(arena, trace);
        for (lw_events *events = trace->warps; events < trace->warps + trace->warp_count;
             events++) {
            lw_events kept = {LW_NEW(arena, lw_event, events->count), 0, events->count};
            for (uint32_t i = 0; i < events->count; i++)
                if (!i || !edit->chosen[events->items[i].insn])
                    kept.items[kept.count++] = events->items[i];
            *events = kept;
        }
    }
    return true;
}

bool lw_compute_in_floats(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    lw_make_issues_cheap(arena, sample, edit->chosen);
    return true;
}

// The few instructions that wait for an operand stay, and stand for the product and the shifts.
bool lw_divide_by_multiplying(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    bool *dropped = LW_NEW(arena, bool, sample->module->insns.count);
    for (uint32_t i = 0; i < sample->module->insns.count; i++)
        dropped[i] = edit->chosen[i] && !lw_waits_for_scoreboard(sample, i);
    lw_make_issues_cheap(arena, sample, edit->chosen);
    return lw_drop_instructions(arena, sample, &(lw_edit){.chosen = dropped});
}

// A request lists a line once for each turn at it, and the first turns come first.
static void keep_first_turn(const lw_block_trace *trace, lw_request *request)
{
    const lw_line_touch *lines = &trace->lines.items[request->first_line];
    for (uint32_t i = 1; i < request->line_count; i++)
        for (uint32_t earlier = 0; earlier < i; earlier++)
            if (lw_touched_line(lines[earlier]) == lw_touched_line(lines[i]))
                request->line_count = (uint8_t)i;
    request->passes = request->line_count;
}

bool lw_sum_across_warp(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    EACH_TRACE (trace, sample) {
        lw_copy_requests(arena, trace);
        for (lw_request *r = trace->requests.items;
             r < trace->requests.items + trace->requests.count; r++)
            if (edit->chosen[r->insn] && r->space == LW_SPACE_GLOBAL)
                keep_first_turn(trace, r);
    }
    return true;
}

// A block's first atomic on a line stays, and stands for the one that adds the block's totals. The
// rest go to shared memory, which serves all of a request's lines at once.
static void keep_new_lines(lw_map *seen, lw_block_trace *trace, lw_request *request)
{
    uint32_t turns = request->line_count, kept = 0;
    keep_first_turn(trace, request);
    turns /= LW_MAX(request->line_count, 1U);
    lw_line_touch *lines = &trace->lines.items[request->first_line];
    for (uint32_t i = 0; i < request->line_count; i++) {
        uint64_t line = lw_touched_line(lines[i]);
        uint32_t fresh = seen->count;
        if (lw_map_intern(seen, &line, sizeof line, fresh) == fresh)
            lines[kept++] = lines[i];
    }
    request->line_count = (uint8_t)kept;
    request->passes = (uint8_t)(kept ? kept : LW_MAX(turns, 1));
    request->space = kept ? request->space : LW_SPACE_SHARED;
}

bool lw_sum_in_shared_memory(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    enum {
        MOST_LINES = 32 * 1024 / LW_SECTOR_BYTES / LW_LINE_SECTORS // that fit in shared memory
    };
    EACH_TRACE (trace, sample) {
        lw_map seen = {.arena = arena};
        lw_copy_requests(arena, trace);
        for (lw_request *r = trace->requests.items;
             r < trace->requests.items + trace->requests.count; r++)
            if (edit->chosen[r->insn] && r->space == LW_SPACE_GLOBAL)
                keep_new_lines(&seen, trace, r);
        if (seen.count > MOST_LINES)
            return false;
    }
    return true;
}

// The loads still issue, as the moves or the shared loads that replace them.
bool lw_keep_on_chip(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    EACH_TRACE (trace, sample) {
        lw_copy_warps(arena, trace);
        for (lw_events *events = trace->warps; events < trace->warps + trace->warp_count;
             events++) {
            events->items = lw_copy(arena, events->items, events->count, sizeof(lw_event));
            for (lw_event *e = events->items; e < events->items + events->count; e++)
                e->flags |= edit->chosen[e->insn] ? (uint8_t)LW_EVENT_FETCHED : (uint8_t)0;
        }
    }
    return true;
}
