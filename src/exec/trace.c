// The observer that records what a block's warps issue, and the cache lines and banks that they
// use.

#include "exec/trace.h"

#include "base/integer.h"
#include "exec/async_trace.h"
#include "exec/costs.h"
#include "exec/dry_run.h"

#include <stdlib.h>
#include <string.h>

enum {
    INSTRUCTION_BYTES = 16,
    KNOWN_BITS = 9, // the tracer remembers 2^9 requests
};

/// What one access comes to.
typedef struct costed_request {
    lw_request request;
    lw_cost cost;
    lw_line_touch *touches; // as many as the request's `line_count`
} costed_request;

/// A hash table of a request's lines.
typedef struct line_index {
    uint8_t places[UINT8_MAX + 1]; // a line's position in the request, plus 1
    uint32_t first;                // lines before this position do not count
} line_index;

/// What an access with some pattern came to. Moving it by whole lines changes only its lines.
typedef struct known_request {
    uint64_t key;  // the pattern's serial number, and where in a line its first lane is
    uint64_t line; // the line of its first lane
    costed_request costed;
    lw_line_touch touches[LW_WARP_LANES + 1]; // add_sector writes one ahead
} known_request;

typedef struct warp_state {
    uint64_t phase;        // instructions since the period began
    uint32_t next_address; // the address that follows the last instruction
    bool in_window;        // the current instruction has an event
} warp_state;

struct lw_tracer {
    lw_async_tracer async; // it comes first, so that its callbacks can take the same state
    lw_dry_run *run;
    const lw_module *module;
    lw_detail detail;
    uint32_t cluster_size;
    known_request known[1 << KNOWN_BITS];

    // The current block. Its trace grows in arrays that every block uses again.
    lw_arena arena;
    lw_block_trace trace;
    lw_trace_limits limits;
    warp_state warps[LW_WIDEST_WAVE];
    uint32_t pending[LW_BARRIERS]; // each barrier's instance plus 1, or 0 if no warp has arrived
};

static void enter_block(void *state, uint64_t block, bool resumes)
{
    (void)resumes;
    lw_tracer *t = state;
    t->async.is_peer = block != t->async.block;
}

static void begin_trace(lw_tracer *t, uint64_t block)
{
    lw_begin_async_trace(&t->async, block);
    lw_block_trace *trace = &t->trace;
    trace->copied_lines = 0;
    trace->accesses = trace->barrier_instances = trace->requests.count = trace->lines.count = 0;
    for (uint32_t i = 0; i < trace->warp_count; i++)
        trace->warps[i].count = 0;
    if (trace->traffic)
        memset(trace->traffic, 0, t->module->insns.count * sizeof *trace->traffic);
    memset(t->warps, 0, sizeof t->warps);
    memset(t->pending, 0, sizeof t->pending);
}

static void record_instruction(void *state, uint32_t warp, uint32_t insn, uint64_t lanes)
{
    lw_tracer *t = state;
    if (t->async.is_peer)
        return;
    if (t->module->insns.items[insn].properties & LW_INSN_AWAITS_PHASE)
        t->async.waiting_insns[warp] = insn;
    warp_state *own = &t->warps[warp];
    uint32_t address = t->module->insns.items[insn].address, expected = own->next_address;
    own->in_window = own->phase < t->limits.window;
    own->phase = own->phase + 1 < t->limits.period ? own->phase + 1 : 0;
    own->next_address = address + INSTRUCTION_BYTES;
    if (!own->in_window)
        return;
    lw_events *events = &t->trace.warps[warp];
    lw_event event = {.insn = insn, .lanes = (uint32_t)lanes};
    if (address != expected && events->count)
        event.flags = LW_EVENT_JUMPED;
    LW_PUSH(&t->arena, *events, event);
}

static void record_arrival(void *state, uint32_t warp, uint32_t barrier, bool waits)
{
    lw_tracer *t = state;
    // On a card, the warps of a warpgroup do not meet where they wait for their products.
    if (!t->warps[warp].in_window || t->async.is_peer || barrier >= LW_NAMED_BARRIERS)
        return;
    // The last lanes may have arrived by exiting, just after asynchronous work.
    if (LW_LAST(t->trace.warps[warp]).flags & LW_EVENT_ASYNC)
        return;
    lw_event *event = &LW_LAST(t->trace.warps[warp]);
    if (!t->pending[barrier])
        t->pending[barrier] = ++t->trace.barrier_instances;
    event->barrier_instance = t->pending[barrier] - 1;
    event->request_count = 0;
    event->flags |= LW_EVENT_ARRIVES;
    if (waits)
        event->flags |= LW_EVENT_WAITS;
}

static void end_barrier_instance(void *state, uint32_t barrier)
{
    lw_tracer *t = state;
    if (!t->async.is_peer)
        t->pending[barrier] = 0;
}

static bool wants_access(void *state, uint32_t warp, lw_opcode opcode, lw_space space)
{
    (void)opcode;
    lw_tracer *t = state;
    if (t->async.is_peer)
        return false;
    t->trace.accesses++;
    if (t->detail == LW_TRACE_ALL)
        return t->warps[warp].in_window;
    return space == LW_SPACE_GLOBAL || space == LW_SPACE_GENERIC;
}

// Adds the address's sector to the request, and returns its line's position there. Which lanes
// share a line cannot be predicted, so only a clash in the hash table takes a branch.
static inline uint32_t add_sector(costed_request *r, line_index *index, uint64_t address)
{
    uint64_t line = address / LW_LINE_BYTES;
    uint8_t slot = (uint8_t)(line * UINT64_C(0x9e3779b97f4a7c15) >> 56);
    uint32_t count = r->request.line_count, at = 0;
    r->touches[count] = lw_touch(line, 0, 0);
    for (;; slot++) {
        at = index->places[slot] > index->first ? index->places[slot] - 1U : count;
        if (__builtin_expect(lw_touched_line(r->touches[at]) == line, true))
            break;
    }
    index->places[slot] = (uint8_t)(at + 1);
    r->request.line_count = (uint8_t)(count + (at == count));
    r->touches[at] |= lw_touch(0, 1U << address / LW_SECTOR_BYTES % LW_LINE_SECTORS, 0);
    return at;
}

static void add_stored_sectors(costed_request *r, line_index *index, const lw_warp_access *access)
{
    uint32_t written[LW_WARP_LANES][LW_LINE_SECTORS] = {{0}}; // a bit for each byte of a sector
    LW_EACH_LANE (lane, access->lanes) {
        uint64_t address = access->addresses[lane];
        written[add_sector(r, index, address)][address / LW_SECTOR_BYTES % LW_LINE_SECTORS] |=
            (uint32_t)(lw_low_bits(access->bytes) << address % LW_SECTOR_BYTES);
    }
    for (uint32_t i = 0; i < r->request.line_count; i++)
        for (uint32_t sector = 0; sector < LW_LINE_SECTORS; sector++)
            if (written[i][sector] && written[i][sector] != UINT32_MAX)
                r->touches[i] |= lw_touch(0, 0, 1U << sector);
}

// A request to L2 has room for one operand for each address, so lanes that share an address take
// turns. Nsight Compute counts a request for each turn.
static void add_atomic_turns(costed_request *r, line_index *index, const lw_warp_access *access)
{
    uint32_t keys[LW_WARP_LANES], turns[LW_WARP_LANES] = {0}, in_turn[LW_WARP_LANES] = {0};
    for (uint32_t lane = 0; lane < LW_WARP_LANES; lane++) {
        uint64_t address = access->lanes >> lane & 1 ? access->addresses[lane] : 0;
        keys[lane] = (uint32_t)address ^ (uint32_t)(address >> 32) * 0x9e3779b9;
    }
    LW_EACH_LANE (earlier, access->lanes) {
        in_turn[turns[earlier]] |= UINT32_C(1) << earlier;
        for (uint32_t lane = 0, key = keys[earlier]; lane < LW_WARP_LANES; lane++)
            turns[lane] += keys[lane] == key;
    }
    for (uint32_t turn = 0; turn < LW_WARP_LANES && in_turn[turn]; turn++) {
        index->first = r->request.line_count;
        LW_EACH_LANE (lane, in_turn[turn])
            add_sector(r, index, access->addresses[lane]);
    }
}

static void add_sectors(costed_request *r, const lw_warp_access *access)
{
    const uint64_t *addresses = access->addresses;
    line_index index = {0};
    if (access->space == LW_SPACE_PRIVATE) {
        // Each word of a warp's local memory is a line.
        LW_EACH_LANE (lane, access->lanes)
            for (uint32_t at = 0; at < LW_MIN(access->bytes, LW_WIDEST_ACCESS); at += 4)
                add_sector(r, &index, (addresses[lane] + at) / 4 * LW_LINE_BYTES + lane * 4);
    } else if (access->space == LW_SPACE_SHARED) {
        return;
    } else if (access->opcode == LW_OP_STORE) {
        add_stored_sectors(r, &index, access);
    } else if (access->opcode == LW_OP_ATOMIC) {
        add_atomic_turns(r, &index, access);
    } else {
        LW_EACH_LANE (lane, access->lanes)
            add_sector(r, &index, addresses[lane]);
    }
}

// Atomics go one lane at a time through each bank, even to one address.
static uint32_t atomic_passes(const lw_warp_access *access)
{
    uint32_t queued[LW_BANKS] = {0}, most = 0;
    LW_EACH_LANE (lane, access->lanes) {
        uint32_t count = ++queued[access->addresses[lane] / LW_BANK_BYTES % LW_BANKS];
        most = LW_MAX(most, count);
    }
    return most;
}

static lw_cost passes_of(const lw_tracer *t, const lw_warp_access *access, lw_cost cost)
{
    uint32_t words = (access->bytes + 3) / 4;
    if (t->module->insns.items[access->insn].properties & LW_INSN_COUNTS_LANES)
        return lw_bank_cost(access);
    if (access->opcode == LW_OP_ATOMIC)
        return (lw_cost){atomic_passes(access), 1};
    switch (access->space) {
    case LW_SPACE_GLOBAL: // L1 has the banks of shared memory
        return lw_bank_cost(access);
    case LW_SPACE_CONSTANT:
        return (lw_cost){cost.needed + 1, 1};
    case LW_SPACE_PRIVATE:
        return (lw_cost){words, words};
    default:
        return cost;
    }
}

// Works out as much as the trace's detail needs.
static void cost_request(const lw_tracer *t, const lw_warp_access *access, lw_cost cost,
                         costed_request *r)
{
    r->cost = cost;
    lw_cost passes = t->detail == LW_TRACE_ALL ? passes_of(t, access, r->cost) : r->cost;
    r->request = (lw_request){.insn = access->insn,
                              .space = (uint8_t)access->space,
                              .opcode = (uint8_t)access->opcode,
                              .passes = (uint8_t)LW_MIN(passes.needed, UINT8_MAX),
                              .ideal_passes = (uint8_t)passes.ideal,
                              .ideal_sectors = (uint8_t)r->cost.ideal};
    if (t->detail != LW_TRACE_LENGTH)
        add_sectors(r, access);
}

static bool is_recorded(const lw_tracer *t, uint32_t warp, lw_space space)
{
    if (t->async.is_peer)
        return false;
    return t->detail == LW_TRACE_ALL
               ? t->warps[warp].in_window && lw_space_has_cost(t->module, space)
               : space == LW_SPACE_GLOBAL;
}

// Adds a request to the trace, moved by some lines.
static void add_request(lw_tracer *t, uint32_t warp, const costed_request *r, uint64_t lines)
{
    lw_block_trace *trace = &t->trace;
    if (r->request.space == LW_SPACE_GLOBAL)
        trace->accesses += r->cost.needed / 2;
    if (t->detail == LW_TRACE_LENGTH)
        return;
    if (t->detail == LW_TRACE_ALL) {
        lw_event *event = &LW_LAST(trace->warps[warp]);
        if (!event->request_count++)
            event->first_request = trace->requests.count;
    }
    LW_PUSH(&t->arena, trace->requests, r->request);
    LW_LAST(trace->requests).first_line = trace->lines.count;
    for (uint32_t i = 0; i < r->request.line_count; i++)
        LW_PUSH(&t->arena, trace->lines, r->touches[i] + lw_touch(lines, 0, 0));
}

// The model times a texture fetch as a load of one of its texels.
static void record_access(void *state, const lw_warp_access *access)
{
    lw_tracer *t = state;
    if ((access->kind != LW_ACCESS_MEMORY && access->kind != LW_ACCESS_TEXTURE) ||
        !is_recorded(t, access->warp, access->space))
        return;
    lw_line_touch touches[LW_WARP_LANES * LW_WIDEST_ACCESS / 4 + 1];
    costed_request r = {.touches = touches};
    cost_request(t, access, lw_access_cost(access), &r);
    if (t->detail == LW_TRACE_LENGTH && access->lanes)
        lw_count_traffic(&t->trace, access->insn, access->opcode,
                         access->addresses[__builtin_ctzll(access->lanes)], r.cost.ideal);
    add_request(t, access->warp, &r, 0);
}

static void record_patterned_access(void *state, uint32_t warp, const lw_access_pattern *pattern,
                                    uint64_t address)
{
    lw_tracer *t = state;
    if (!is_recorded(t, warp, pattern->space))
        return;
    uint64_t line_bytes = pattern->space == LW_SPACE_PRIVATE ? 4 : LW_LINE_BYTES,
             line = address >> __builtin_ctzll(line_bytes),
             key = pattern->serial * LW_LINE_BYTES + (address & (line_bytes - 1));
    known_request *known = &t->known[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_BITS)];
    if (known->key != key) {
        uint64_t addresses[LW_WARP_LANES];
        lw_warp_access access = lw_access_of_pattern(pattern, address, addresses);
        known->key = key;
        known->line = line;
        known->costed.touches = known->touches;
        cost_request(t, &access, lw_pattern_cost(pattern, address % LW_SECTOR_BYTES),
                     &known->costed);
    }
    if (t->detail == LW_TRACE_LENGTH)
        lw_count_traffic(&t->trace, pattern->insn, pattern->opcode, address,
                         known->costed.cost.ideal);
    add_request(t, warp, &known->costed, line - known->line);
}

lw_tracer *lw_tracer_open(lw_dispatch *dispatch, lw_detail detail, lw_problem *problem)
{
    lw_tracer *t = lw_must(calloc(1, sizeof *t));
    lw_observer observer = {.state = t,
                            .block = enter_block,
                            .instruction = detail == LW_TRACE_ALL ? record_instruction : NULL,
                            .access = record_access,
                            .patterned_access = record_patterned_access,
                            .wants_access = wants_access,
                            .barrier_arrival = record_arrival,
                            .barrier_release = end_barrier_instance};
    t->module = dispatch->module;
    t->detail = detail;
    t->async = (lw_async_tracer){
        .arena = &t->arena, .module = t->module, .trace = &t->trace, .detail = detail};
    t->cluster_size = lw_cluster_size(dispatch->cluster);
    if (t->module->flags & LW_HAS_ASYNC_WORK)
        lw_observe_async_work(&observer);
    t->run = lw_dry_run_open(dispatch, &observer, problem);
    if (!t->run) {
        free(t);
        return NULL;
    }
    lw_dry_run_deal_work(t->run);
    if (detail != LW_TRACE_ALL)
        lw_dry_run_skip_products(t->run);
    if (detail == LW_TRACE_LENGTH)
        t->trace.traffic = LW_NEW(&t->arena, lw_insn_traffic, t->module->insns.count);
    t->trace.warp_count = lw_warps_per_block(dispatch);
    t->trace.warps = LW_NEW(&t->arena, lw_events, t->trace.warp_count);
    return t;
}

bool lw_tracer_needs_order(const lw_tracer *tracer)
{
    return lw_dry_run_needs_order(tracer->run);
}

#define COPY_ITEMS(arena, vec)                                                                     \
    ((vec).capacity = (vec).count,                                                                 \
     (vec).items = lw_copy(arena, (vec).items, (vec).count, sizeof *(vec).items))

static lw_block_trace copy_trace(lw_arena *arena, const lw_block_trace *trace)
{
    lw_block_trace copy = *trace;
    copy.warps = lw_copy(arena, trace->warps, trace->warp_count, sizeof *trace->warps);
    for (uint32_t i = 0; i < copy.warp_count; i++)
        COPY_ITEMS(arena, copy.warps[i]);
    COPY_ITEMS(arena, copy.requests);
    COPY_ITEMS(arena, copy.lines);
    COPY_ITEMS(arena, copy.asyncs);
    COPY_ITEMS(arena, copy.copy_lines);
    COPY_ITEMS(arena, copy.signals);
    return copy;
}

bool lw_trace_block(lw_tracer *t, lw_arena *arena, uint64_t block, lw_trace_limits limits,
                    lw_block_trace *trace, lw_problem *problem)
{
    t->limits = limits;
    begin_trace(t, block);
    lw_block_length length;
    bool good = lw_dry_run_block(t->run, block, limits.instructions, &length, problem);
    *trace = copy_trace(arena, &t->trace);
    if (trace->traffic)
        trace->traffic =
            lw_copy(arena, trace->traffic, t->module->insns.count, sizeof *trace->traffic);
    trace->instructions = (length.instructions + length.peers_instructions) / t->cluster_size;
    trace->truncated = length.truncated;
    return good;
}

void lw_tracer_close(lw_tracer *t)
{
    lw_dry_run_close(t->run);
    lw_arena_free(&t->arena);
    free(t);
}
