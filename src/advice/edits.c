// Each edit keeps the work that the kernel has to do, and drops only what the hazard adds.

#include "advice/edits.h"

#include "base/integer.h"
#include "gpu/memory.h"

// The first line of the place where coalesced accesses go, apart from every buffer.
static const uint64_t FRESH_LINES = UINT64_C(1) << 43;

#define EACH_TRACE(trace, sample)                                                                  \
    for (lw_block_trace * (trace) = (sample)->traces.items;                                        \
         (trace) < (sample)->traces.items + (sample)->traces.count; (trace)++)

static void own_requests(lw_arena *arena, lw_block_trace *trace)
{
    trace->requests.items =
        lw_copy(arena, trace->requests.items, trace->requests.count, sizeof(lw_request));
}

static void own_warps(lw_arena *arena, lw_block_trace *trace)
{
    trace->warps = lw_copy(arena, trace->warps, trace->warp_count, sizeof *trace->warps);
}

// Bank conflicts and constant replays.
bool lw_edit_passes(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    EACH_TRACE (trace, sample) {
        own_requests(arena, trace);
        for (uint32_t i = 0; i < trace->requests.count; i++) {
            lw_request *r = &trace->requests.items[i];
            if (edit->chosen[r->insn] && r->space != LW_SPACE_GLOBAL)
                r->passes = r->ideal_passes;
        }
    }
    return true;
}

typedef struct layout {
    lw_map ids;
    LW_VEC(uint8_t) touched;  // sectors, by line
    uint64_t distinct, fresh; // sectors that the block touched, and those that stand for them
} layout;

static uint32_t new_sectors(layout *l, const lw_block_trace *trace, const lw_request *r)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < r->line_count; i++) {
        lw_line_touch touch = trace->lines.items[r->first_line + i];
        uint64_t number = touch >> LW_LINE_SECTORS;
        uint32_t id = lw_map_intern(&l->ids, &number, sizeof number, l->touched.count);
        if (id == l->touched.count)
            LW_PUSH(l->ids.arena, l->touched, 0);
        count += (uint32_t)__builtin_popcountll(touch & ~(uint64_t)l->touched.items[id] &
                                                lw_low_bits(LW_LINE_SECTORS));
        l->touched.items[id] |= (uint8_t)touch;
    }
    return count;
}

// A request takes the next sectors of a dense array, until the block has had as many as it really
// touched. After that it takes the last ones again. So data that neighbouring instructions use is
// still fetched, and only data that nothing uses is saved.
static void coalesce(lw_arena *arena, layout *l, uint64_t base, lw_block_trace *trace,
                     lw_request *r)
{
    l->distinct += new_sectors(l, trace, r);
    if (l->fresh < l->distinct || l->fresh < r->ideal_sectors)
        l->fresh += r->ideal_sectors;
    r->first_line = trace->lines.count;
    r->passes = r->opcode == LW_OP_ATOMIC ? r->passes : r->ideal_passes;
    for (uint64_t sector = l->fresh - r->ideal_sectors; sector < l->fresh; sector++) {
        if (trace->lines.count == r->first_line || sector % LW_LINE_SECTORS == 0)
            LW_PUSH(arena, trace->lines, (base + sector / LW_LINE_SECTORS) << LW_LINE_SECTORS);
        LW_LAST(trace->lines) |= 1U << sector % LW_LINE_SECTORS;
    }
    r->line_count = (uint8_t)(trace->lines.count - r->first_line);
}

bool lw_edit_coalesce(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    double distinct = 0, fresh = 0;
    uint64_t base = FRESH_LINES;
    EACH_TRACE (trace, sample) {
        lw_arena scratch = {0};
        layout loads = {.ids.arena = &scratch}, stores = loads;
        own_requests(arena, trace);
        trace->lines.items =
            lw_copy(arena, trace->lines.items, trace->lines.count, sizeof(lw_line_touch));
        trace->lines.capacity = trace->lines.count;
        for (uint32_t i = 0; i < trace->requests.count; i++) {
            lw_request *r = &trace->requests.items[i];
            bool reads = r->opcode == LW_OP_LOAD;
            if (edit->chosen[r->insn] && r->space == LW_SPACE_GLOBAL)
                coalesce(arena, reads ? &loads : &stores, reads ? base : base + FRESH_LINES / 2,
                         trace, r);
        }
        base += LW_MAX(loads.fresh, stores.fresh);
        distinct += (double)(loads.distinct + stores.distinct);
        fresh += (double)(loads.fresh + stores.fresh);
        lw_arena_free(&scratch);
    }
    // What other blocks used of the old sectors, each now has to fetch for itself.
    uint32_t insns = sample->module->insns.count;
    sample->sharing = lw_copy(arena, sample->sharing, insns, sizeof *sample->sharing);
    double own = 1;
    for (uint32_t i = 0; i < insns; i++)
        own = edit->chosen[i] ? LW_MIN(own, sample->sharing[i].own) : own;
    for (uint32_t i = 0; i < insns && fresh > 0; i++)
        if (edit->chosen[i])
            sample->sharing[i].own = (float)LW_MIN(own * LW_MAX(distinct / fresh, 1), 1);
    return true;
}

static bool reaches_global(const lw_block_trace *trace, const lw_event *event)
{
    return event->request_count &&
           trace->requests.items[event->first_request].space == LW_SPACE_GLOBAL;
}

// The lanes that go with `lane` after a branch, or all of them if the trace does not say.
static uint32_t companions(const lw_event *branch, const lw_event *end, uint32_t lane)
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
                                 const lw_edit *edit, uint32_t *turn)
{
    enum {
        LANE_STEP = 21 // near the golden section of a warp, and odd
    };
    lw_events kept = {LW_NEW(arena, lw_event, events.count), 0, events.count};
    uint32_t dropped = 0, wanted = LW_NONE;
    for (const lw_event *e = events.items, *end = e + events.count; e < end; e++) {
        if (!(e->lanes & ~dropped) && !(e->flags & LW_EVENT_ARRIVES)) {
            if (reaches_global(trace, e))
                kept.items[kept.count++] = (lw_event){.insn = e->insn,
                                                      .lanes = e->lanes,
                                                      .first_request = e->first_request,
                                                      .request_count = e->request_count,
                                                      .flags = LW_EVENT_DETACHED};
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
            wanted = ((uint32_t)__builtin_ctz(rarer) + (*turn)++ * LANE_STEP) % LW_WARP_LANES;
        dropped |= e->lanes & ~companions(e, end, nearest_lane(e->lanes, wanted));
    }
    return kept;
}

bool lw_edit_uniform(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    EACH_TRACE (trace, sample) {
        own_warps(arena, trace);
        // Each block starts with another warp, so that the rarer ways fall on every scheduler.
        for (uint32_t i = 0, turn = 0; i < trace->warp_count; i++) {
            lw_events *own =
                &trace->warps[(i + (size_t)(trace - sample->traces.items)) % trace->warp_count];
            *own = follow_one_lane(arena, trace, *own, edit, &turn);
        }
    }
    return true;
}

static bool overlap(const lw_block_trace *trace, const lw_request *a, const lw_request *b)
{
    for (uint32_t i = 0; i < a->line_count; i++) {
        for (uint32_t k = 0; k < b->line_count; k++) {
            lw_line_touch x = trace->lines.items[a->first_line + i],
                          y = trace->lines.items[b->first_line + k];
            if (!((x ^ y) >> LW_LINE_SECTORS) && x & y & lw_low_bits(LW_LINE_SECTORS))
                return true;
        }
    }
    return false;
}

static bool passes_a_store(const lw_block_trace *trace, const lw_event *from, const lw_event *load)
{
    for (const lw_event *e = from; e < load && load->request_count; e++)
        if (reaches_global(trace, e) &&
            trace->requests.items[e->first_request].opcode != LW_OP_LOAD &&
            overlap(trace, &trace->requests.items[e->first_request],
                    &trace->requests.items[load->first_request]))
            return true;
    return false;
}

// The end of the iterations that start with `first`, at which the loop ends or the batch is full.
static const lw_event *batch_end(const lw_event *first, const lw_event *end, const lw_edit *edit)
{
    const lw_event *e = first + 1;
    for (uint32_t trips = 1; e < end && e->insn >= edit->first && e->insn <= edit->last; e++)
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
            if (passes_a_store(trace, first, later))
                return false;
            LW_PUSH(arena, *events,
                    (lw_event){.insn = later->insn,
                               .lanes = later->lanes,
                               .first_request = later->first_request,
                               .request_count = later->request_count,
                               .flags = LW_EVENT_DETACHED});
        }
        for (uint32_t backs = 0; e < stop; e++) {
            lw_event own = *e;
            if (own.insn <= e[-1].insn && ++backs < edit->factor && !edit->chosen[e[-1].insn]) {
                events->count--;
                own.flags &= (uint8_t)~LW_EVENT_JUMPED;
            }
            own.flags |= edit->chosen[own.insn] ? (uint8_t)LW_EVENT_FETCHED : (uint8_t)0;
            LW_PUSH(arena, *events, own);
        }
    }
    return true;
}

bool lw_edit_batch(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    EACH_TRACE (trace, sample) {
        own_warps(arena, trace);
        for (uint32_t i = 0; i < trace->warp_count; i++)
            if (!batch(arena, trace, &trace->warps[i], edit))
                return false;
    }
    return true;
}

// One in every few of each instruction stays. A load that brings the block new data stays as
// traffic.
bool lw_edit_reuse(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    uint32_t *turns = LW_NEW(arena, uint32_t, sample->module->insns.count);
    EACH_TRACE (trace, sample) {
        layout seen = {.ids.arena = arena};
        own_warps(arena, trace);
        for (lw_events *events = trace->warps; events < trace->warps + trace->warp_count;
             events++) {
            lw_events kept = {LW_NEW(arena, lw_event, events->count), 0, events->count};
            for (const lw_event *e = events->items; e < events->items + events->count; e++) {
                bool fresh = reaches_global(trace, e) &&
                             new_sectors(&seen, trace, &trace->requests.items[e->first_request]);
                if (!kept.count || !edit->chosen[e->insn] ||
                    (turns[e->insn]++ + e->insn) % edit->factor == 0)
                    kept.items[kept.count++] = *e;
                else if (fresh)
                    kept.items[kept.count++] = (lw_event){.insn = e->insn,
                                                          .lanes = e->lanes,
                                                          .first_request = e->first_request,
                                                          .request_count = e->request_count,
                                                          .flags = LW_EVENT_DETACHED};
            }
            *events = kept;
        }
    }
    return true;
}

bool lw_edit_drop(lw_arena *arena, lw_sample *sample, const lw_edit *edit)
{
    EACH_TRACE (trace, sample) {
        own_warps(arena, trace);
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
