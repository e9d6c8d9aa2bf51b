// Records what a block's warps issue and touch, and keeps what they overwrite so as to put it back.

#include "exec/trace.h"

#include "exec/machine.h"

#include <stdlib.h>

enum {
    KEPT_BYTES = 256, // at a time
    INSTRUCTION_BYTES = 16,
    TRACING_QUANTUM = 512, // so that a block which is cut short has run all its warps alike
};

typedef struct original {
    uint8_t *place;
    lw_bytes bytes;
} original;

typedef struct warp_state {
    uint64_t phase; // instructions into the period
    uint32_t next_address;
    bool keeps;
} warp_state;

struct lw_tracer {
    lw_arena arena;
    lw_program program;
    lw_team team;
    lw_worker worker;
    lw_map kept;
    LW_VEC(original) originals;

    lw_example *examples; // or NULL

    // The block at hand
    uint64_t block;
    lw_arena *to;
    lw_block_trace *trace;
    lw_trace_limits limits;
    warp_state warps[LW_WIDEST_WAVE];
    uint32_t openings[LW_BARRIERS]; // the next of each, from 1; 0 if no warp has come yet
};

lw_tracer *lw_tracer_open(lw_dispatch *dispatch, lw_detail detail, lw_problem *problem)
{
    lw_tracer *t = lw_must(calloc(1, sizeof *t));
    t->kept.arena = &t->arena;
    t->team = (lw_team){.dispatch = dispatch, .lock = lw_lock_new(), .stop_after = UINT64_MAX};
    t->program = (lw_program){.traced = true, .detail = detail};
    if (!lw_decode(&t->arena, dispatch, &t->program, problem)) {
        lw_tracer_close(t);
        return NULL;
    }
    lw_worker_open(&t->worker, &t->program, &t->team);
    t->worker.tracer = t;
    t->worker.quantum = TRACING_QUANTUM;
    return t;
}

void lw_tracer_keep_examples(lw_tracer *tracer, lw_example *examples)
{
    tracer->examples = examples;
}

bool lw_tracer_needs_order(const lw_tracer *tracer)
{
    return tracer->program.communicates;
}

bool lw_trace_block(lw_tracer *t, lw_arena *arena, uint64_t block, lw_trace_limits limits,
                    lw_block_trace *trace, lw_problem *problem)
{
    *trace = (lw_block_trace){.warp_count = t->program.warps,
                              .warps = LW_NEW(arena, lw_events, t->program.warps)};
    t->block = block;
    t->to = arena;
    t->trace = trace;
    t->limits = limits;
    memset(t->warps, 0, sizeof t->warps);
    memset(t->openings, 0, sizeof t->openings);
    t->worker.cut_after = limits.instructions;
    if (!lw_run_block(&t->worker, block)) {
        t->team.dispatch->suspect = block;
        return t->team.cancelled
                   ? LW_FAIL(problem, LW_CANCELLED, "stopped before any block was counted")
                   : LW_FAIL(problem, t->worker.problem.status, "%s", t->worker.problem.message);
    }
    trace->instructions = t->worker.block.spent;
    trace->cut = t->worker.block.live_warps > 0;
    return true;
}

void lw_tracer_close(lw_tracer *t)
{
    for (const original *o = t->originals.items; o && o < t->originals.items + t->originals.count;
         o++)
        memcpy(o->place, o->bytes.data, o->bytes.size);
    lw_lock_free(t->team.lock);
    lw_arena_free(&t->worker.arena);
    lw_arena_free(&t->arena);
    free(t);
}

void lw_trace_write(lw_tracer *t, const lw_region *region, uint64_t offset, uint64_t bytes)
{
    for (uint64_t at = offset - offset % KEPT_BYTES; at < offset + bytes; at += KEPT_BYTES) {
        uint8_t *place = region->bytes + at;
        if ((t->originals.count && LW_LAST(t->originals).place == place) ||
            lw_map_intern(&t->kept, (const void *)&place, sizeof place, t->originals.count) <
                t->originals.count)
            continue;
        size_t size = LW_MIN(KEPT_BYTES, region->size - at);
        LW_PUSH(&t->arena, t->originals,
                (original){place, {lw_copy(&t->arena, place, size, 1), size}});
    }
}

static void offer_lanes(const lw_tracer *t, const lw_warp *warp, lw_example *e)
{
    if (!e->space &&
        (!e->active || __builtin_popcountll(warp->active) < __builtin_popcountll(e->active)))
        *e = (lw_example){.active = warp->active, .block = t->block, .warp = warp->index};
}

// Local memory is shown as it is laid out, with the lanes' words side by side.
static void offer_access(const lw_warp *warp, const lw_exec_step *step, lw_space space,
                         const uint64_t *addresses, uint64_t lanes, lw_cost cost)
{
    const lw_tracer *t = warp->worker->tracer;
    lw_example *e = &t->examples[step->insn];
    if (e->space && cost.needed + e->ideal <= e->cost + cost.ideal)
        return;
    *e = (lw_example){lanes,
                      t->block,
                      warp->index,
                      space == LW_SPACE_SHARED     ? "shared"
                      : space == LW_SPACE_CONSTANT ? "constant"
                      : space == LW_SPACE_PRIVATE  ? "local"
                                                   : "global",
                      e->addresses ? e->addresses : LW_NEW(t->to, uint64_t, LW_WIDEST_WAVE),
                      ((const lw_access_site *)step->more)->bytes,
                      cost.needed,
                      cost.ideal};
    uint64_t *next = e->addresses, wave = t->team.dispatch->wave;
    LW_EACH_LANE (lane, lanes)
        *next++ =
            space == LW_SPACE_PRIVATE ? (addresses[lane] / 4 * wave + lane) * 4 : addresses[lane];
}

// `number` is the instruction's address.
const lw_exec_step *lw_run_record(const lw_exec_step *step, lw_warp *warp)
{
    lw_tracer *t = warp->worker->tracer;
    if (t->examples) {
        offer_lanes(t, warp, &t->examples[step->insn]);
        return step + 1;
    }
    warp_state *own = &t->warps[warp->index];
    lw_events *events = &t->trace->warps[warp->index];
    own->keeps = own->phase < t->limits.window;
    own->phase = own->phase + 1 < t->limits.period ? own->phase + 1 : 0;
    if (own->keeps)
        LW_PUSH(t->to, *events,
                (lw_event){.insn = step->insn,
                           .lanes = (uint32_t)warp->active,
                           .flags = events->count && step->number != own->next_address
                                        ? LW_EVENT_JUMPED
                                        : 0});
    own->next_address = step->number + INSTRUCTION_BYTES;
    return step + 1;
}

void lw_trace_arrival(lw_warp *warp, uint32_t barrier, bool waits)
{
    lw_tracer *t = warp->worker->tracer;
    if (t->examples || !t->warps[warp->index].keeps)
        return;
    lw_event *event = &LW_LAST(t->trace->warps[warp->index]);
    if (!t->openings[barrier])
        t->openings[barrier] = ++t->trace->openings;
    event->detail = t->openings[barrier] - 1;
    event->request_count = 0;
    event->flags |= LW_EVENT_ARRIVES;
    if (waits)
        event->flags |= LW_EVENT_WAITS;
}

void lw_trace_opening(lw_tracer *tracer, uint32_t barrier)
{
    tracer->openings[barrier] = 0;
}

// Only the slow way tells the tracer, so the rest go by the site's usual step.
const lw_exec_step *lw_run_traced_access(const lw_exec_step *step, lw_warp *warp)
{
    const lw_access_site *site = step->more;
    lw_tracer *t = warp->worker->tracer;
    bool global = site->region == LW_BY_ADDRESS || site->region == LW_BY_HANDLE ||
                  warp->worker->regions[site->region].space == LW_SPACE_GLOBAL;
    t->trace->accesses++;
    return t->examples || t->warps[warp->index].keeps ||
                   (global && (site->opcode != LW_OP_LOAD || t->program.detail != LW_TRACE_ALL))
               ? lw_run_access(step, warp)
               : site->usual(step, warp);
}

static void touch(lw_tracer *t, lw_request *request, uint64_t address)
{
    lw_line_touch line = address / LW_LINE_BYTES << LW_LINE_SECTORS,
                  sector = 1U << address / LW_SECTOR_BYTES % LW_LINE_SECTORS;
    uint32_t at = t->trace->lines.count;
    while (at > request->first_line && (t->trace->lines.items[at - 1] ^ line) >> LW_LINE_SECTORS)
        at--;
    if (at == request->first_line) {
        LW_PUSH(t->to, t->trace->lines, line);
        at = t->trace->lines.count;
        request->line_count++;
    }

    t->trace->lines.items[at - 1] |= sector;
}

// Atomics go one lane at a time through each bank, even to one address.
static uint32_t atomic_passes(const uint64_t *addresses, uint64_t lanes)
{
    uint32_t queued[LW_BANKS] = {0}, most = 0;
    LW_EACH_LANE (lane, lanes) {
        uint32_t count = ++queued[addresses[lane] / LW_BANK_BYTES % LW_BANKS];
        most = LW_MAX(most, count);
    }
    return most;
}

static lw_cost passes_of(const lw_access_site *site, lw_space space, const uint64_t *addresses,
                         uint64_t lanes, lw_cost cost)
{
    uint32_t words = (site->bytes + 3) / 4;
    if (site->opcode == LW_OP_ATOMIC)
        return (lw_cost){atomic_passes(addresses, lanes), 1};
    switch (space) {
    case LW_SPACE_GLOBAL: // L1 has the banks of shared memory
        return lw_cost_of(site, LW_SPACE_SHARED, addresses, lanes);
    case LW_SPACE_CONSTANT:
        return (lw_cost){cost.needed + 1, 1};
    case LW_SPACE_PRIVATE:
        return (lw_cost){words, words};
    default:
        return cost;
    }
}

void lw_trace_access(lw_warp *warp, const lw_exec_step *step, lw_space space,
                     const uint64_t *addresses, uint64_t lanes, lw_cost cost)
{
    lw_tracer *t = warp->worker->tracer;
    const lw_access_site *site = step->more;
    if (t->examples) {
        offer_access(warp, step, space, addresses, lanes, cost);
        return;
    }
    bool keeps = t->warps[warp->index].keeps;
    t->trace->accesses += space == LW_SPACE_GLOBAL ? cost.needed / 2 : 0;
    if (!keeps && (t->program.detail != LW_TRACE_TRAFFIC || space != LW_SPACE_GLOBAL))
        return;
    lw_cost passes = keeps || site->opcode == LW_OP_ATOMIC
                         ? passes_of(site, space, addresses, lanes, cost)
                         : cost;
    lw_request request = {.insn = step->insn,
                          .first_line = t->trace->lines.count,
                          .space = (uint8_t)space,
                          .opcode = (uint8_t)site->opcode,
                          .passes = (uint8_t)LW_MIN(passes.needed, UINT8_MAX),
                          .ideal_passes = (uint8_t)passes.ideal,
                          .ideal_sectors = (uint8_t)cost.ideal};
    // Each word of a warp's local memory is a line.
    LW_EACH_LANE (lane, space == LW_SPACE_SHARED ? 0 : lanes)
        for (uint32_t at = 0;
             at < (space == LW_SPACE_PRIVATE ? LW_MIN(site->bytes, LW_WIDEST_ACCESS) : 1); at += 4)
            touch(t, &request,
                  space == LW_SPACE_PRIVATE ? (addresses[lane] + at) / 4 * LW_LINE_BYTES + lane * 4
                                            : addresses[lane]);
    if (keeps) {
        lw_event *event = &LW_LAST(t->trace->warps[warp->index]);
        event->detail = event->request_count++ ? event->detail : t->trace->requests.count;
    }
    LW_PUSH(t->to, t->trace->requests, request);
}
