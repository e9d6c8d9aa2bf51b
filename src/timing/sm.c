// One SM: four schedulers that each issue one instruction a cycle from their own warps.
//
// A scheduler stays with a warp while it can, and then takes the oldest that is ready. Time jumps
// from one issue to the next. Every latency is known at issue, so as a warp issues it is charged
// the waits that its next instruction has ahead, in this order:
//
//   issue | wait | barrier or fence | branch | scoreboard | constant | throttled or not selected |
//   issue

#include "timing/model.h"

#include "base/integer.h"

#include <math.h>
#include <string.h>

enum {
    MOST_WARPS = 64, // of a scheduler
    DEEPEST_QUEUE = 32,
    REMEMBERED = 8,  // operations on a scoreboard, for DEPBAR
    READ_WINDOW = 3, // cycles in which an instruction reads its registers
    TAPE_LENGTH = 4096,
    LITE = LW_UNITS, // the second FP32 pipe
};

static const int64_t NEVER = INT64_MAX / 2;

typedef struct mark {
    int64_t at;
    uint32_t insn;
} mark;

typedef struct scoreboard {
    mark latest, recent[REMEMBERED];
    uint32_t count;
} scoreboard;

typedef struct warp {
    int64_t ready;
    const lw_issue *issue; // the next
    uint32_t passed;       // cycles since it was ready in which another was selected
    const lw_event *next, *end;
    int64_t accounted; // the first cycle that has no reason yet
    lw_stall reason;
    uint32_t culprit;
    uint32_t opening; // that it waits for, or LW_NONE
    int64_t stores_sent;
    mark copies;
    struct block *block;
    struct scheduler *scheduler;
    lw_accessor accessor;
    scoreboard boards[LW_SCOREBOARDS];
} warp;

typedef struct block {
    warp *warps;
    uint32_t live;
    int64_t end;
    uint32_t *missing; // arrivals, by opening
    int64_t *arrived;
} block;

typedef struct queue {
    int64_t leaves[DEEPEST_QUEUE];
    bool far[DEEPEST_QUEUE];
    uint32_t head;
} queue;

typedef struct scheduler {
    int64_t next; // it has nothing to do before this
    warp *warps[MOST_WARPS], *last;
    uint32_t count;
    int64_t gates[LW_UNITS + 1]; // when each unit can take an instruction
    int64_t banks[LW_REGISTER_BANKS];
    double special_free;
    queue queues[LW_UNITS];
    int64_t active_from, active_until;
    double busy[LW_UNITS]; // cycles, of the units that are its own
} scheduler;

typedef struct sm {
    lw_arena arena;
    const lw_sample *sample;
    lw_replay replay;
    lw_memory memory;
    scheduler schedulers[LW_SCHEDULERS];
    block *blocks;
    uint32_t launched;
    double double_free;
    int64_t end;
    lw_timing *timing;
    uint64_t tape_from; // instructions
} sm;

static void charge(sm *s, warp *w, lw_stall reason, int64_t until)
{
    if (until <= w->accounted)
        return;
    s->timing->stalls[w->next[w->next == w->end ? -1 : 0].insn].of[reason] +=
        (double)(until - w->accounted);
    w->accounted = until;
    w->reason = reason;
    w->culprit = LW_NONE;
}

static void await(sm *s, warp *w, mark awaited)
{
    if (awaited.at <= w->accounted)
        return;
    double cycles = (double)(awaited.at - w->accounted);
    s->timing->stalls[awaited.insn].caused += cycles;
    // Boyer and Moore's vote finds the majority, if there is one.
    lw_cause *cause = &s->timing->causes[w->next->insn];
    cause->lead += cause->insn == awaited.insn ? cycles : -cycles;
    if (cause->lead <= 0)
        *cause = (lw_cause){awaited.insn, 1 - cause->lead};
    charge(s, w,
           s->sample->issues[awaited.insn].flags & (LW_ISSUE_OFF_CHIP | LW_ISSUE_COMMITS_COPIES)
               ? LW_STALL_LONG_SCOREBOARD
               : LW_STALL_SHORT_SCOREBOARD,
           awaited.at);
    w->culprit = awaited.insn;
}

static void launch(sm *s, block *b, int64_t now);

static void retire(sm *s, warp *w)
{
    scheduler *own = w->scheduler;
    charge(s, w, LW_STALL_BRANCH, w->accounted + (int64_t)s->sample->card->branch_cycles);
    charge(s, w, LW_STALL_DRAIN, w->stores_sent);
    uint32_t at = 0;
    while (own->warps[at] != w)
        at++;
    memmove((void *)(own->warps + at), (void *)(own->warps + at + 1),
            (--own->count - at) * sizeof(warp *));
    own->last = own->last == w ? NULL : own->last;
    own->active_until = LW_MAX(own->active_until, w->accounted);
    if (!own->count)
        s->timing->active += (double)LW_MAX(own->active_until - own->active_from, 0);
    w->block->end = LW_MAX(w->block->end, w->accounted);
    s->end = LW_MAX(s->end, w->accounted);
    if (!--w->block->live && s->launched < s->replay.blocks)
        launch(s, w->block,
               w->block->end +
                   (int64_t)(s->sample->card->block_ns * s->sample->card->clock_mhz / 1000));
}

// Charges the warp all that its next instruction waits for, short of a unit and the scheduler.
static void prepare(sm *s, warp *w)
{
    if (w->next == w->end) {
        retire(s, w);
        return;
    }
    const lw_issue *issue = w->issue = &s->sample->issues[w->next->insn];
    if (w->next->flags & LW_EVENT_JUMPED)
        charge(s, w, LW_STALL_BRANCH, w->accounted + (int64_t)s->sample->card->branch_cycles);
    for (uint32_t rest = w->next->flags & LW_EVENT_DETACHED ? 0 : issue->wait_mask; rest;
         rest &= rest - 1)
        await(s, w, w->boards[__builtin_ctz(rest)].latest);
    if (issue->counted_wait.present) {
        const scoreboard *board = &w->boards[issue->counted_wait.scoreboard];
        for (uint32_t age = LW_MIN(board->count, REMEMBERED); age > issue->counted_wait.allowed;
             age--)
            await(s, w, board->recent[(board->count - age) % REMEMBERED]);
    }
    if (issue->constant_line)
        charge(s, w, LW_STALL_CONSTANT_MISS,
               (int64_t)lw_constant_ready(&s->memory, issue->constant_line, (double)w->accounted));
    w->ready = w->accounted;
    w->passed = 0;
    w->scheduler->next = LW_MIN(w->scheduler->next, w->ready);
}

static void launch(sm *s, block *b, int64_t now)
{
    uint32_t id = s->launched++, count = s->replay.warps, first = (uint32_t)(b - s->blocks) * count;
    const lw_block_trace *trace = &s->sample->traces.items[id % s->sample->traces.count];
    b->live = 0;
    b->missing = LW_NEW(&s->arena, uint32_t, trace->barrier_instances);
    b->arrived = LW_NEW(&s->arena, int64_t, trace->barrier_instances);
    for (uint32_t i = 0; i < count; i++) {
        const lw_events *events = &trace->warps[i];
        warp *w = &b->warps[i];
        scheduler *own = &s->schedulers[(first + i) % LW_SCHEDULERS];
        *w = (warp){.next = events->items,
                    .end = events->items + LW_MIN(events->count, s->replay.events),
                    .accounted = now + i,
                    .reason = LW_STALLS,
                    .culprit = LW_NONE,
                    .opening = LW_NONE,
                    .block = b,
                    .scheduler = own,
                    .accessor = {trace, id / s->sample->traces.count, first + i}};
        for (const lw_event *e = w->next; trace->barrier_instances && e < w->end; e++)
            if (e->flags & LW_EVENT_ARRIVES)
                b->missing[e->barrier_instance]++;
        if (!own->count)
            own->active_from = LW_MAX(w->accounted, own->active_until);
        own->warps[own->count++] = w;
        b->live++;
        prepare(s, w);
    }
}

// Only the arrivals that the trace has kept are waited for, so a barrier always opens.
static void arrive(sm *s, warp *w, const lw_event *event, int64_t at)
{
    block *b = w->block;
    uint32_t opening = event->barrier_instance;
    b->arrived[opening] = LW_MAX(b->arrived[opening], at);
    w->opening = event->flags & LW_EVENT_WAITS ? opening : LW_NONE;
    w->ready = NEVER;
    int64_t release = b->arrived[opening] + (int64_t)s->sample->card->barrier_cycles;
    warp *going[MOST_WARPS];
    uint32_t count = 0;
    if (w->opening == LW_NONE)
        going[count++] = w;
    b->missing[opening]--;
    for (warp *other = b->warps; !b->missing[opening] && other < b->warps + s->replay.warps;
         other++) {
        if (other->opening != opening)
            continue;
        other->opening = LW_NONE;
        charge(s, other, LW_STALL_BARRIER, release);
        going[count++] = other;
    }
    // The last of these may end the block, and start another in its place.
    for (uint32_t i = 0; i < count; i++)
        prepare(s, going[i]);
}

static void count_on(warp *w, uint32_t number, mark done)
{
    if (number >= LW_SCOREBOARDS)
        return;
    scoreboard *board = &w->boards[number];
    board->recent[board->count++ % REMEMBERED] = done;
    board->latest = done.at > board->latest.at ? done : board->latest;
}

static lw_service enqueue(sm *s, warp *w, const lw_event *event, int64_t now)
{
    const lw_issue *issue = w->issue;
    scheduler *own = w->scheduler;
    lw_service service = {0};
    if (issue->unit >= LW_UNIT_CONSTANT) {
        service = lw_serve(&s->memory, &w->accessor, event, (double)now);
    } else {
        double *free = issue->unit == LW_UNIT_DOUBLE ? &s->double_free : &own->special_free;
        service.start = LW_MAX(*free, (double)now);
        service.done = service.start + issue->latency;
        *free = service.start + issue->interval;
        (issue->unit == LW_UNIT_DOUBLE ? s->timing->busy : own->busy)[issue->unit] +=
            issue->interval;
    }
    queue *q = &own->queues[issue->unit];
    q->leaves[q->head] = (int64_t)service.start;
    q->far[q->head++] = issue->flags & LW_ISSUE_OFF_CHIP;
    if (q->head >=
        (issue->unit == LW_UNIT_LSU ? s->sample->card->access_queue : s->sample->card->unit_queue))
        q->head = 0;
    own->gates[issue->unit] = q->leaves[q->head];
    return service;
}

// FP32 goes to either of two pipes where there are two, and integer products only to the first.
static void occupy(sm *s, scheduler *own, const lw_issue *issue, int64_t now)
{
    bool two = s->sample->card->fp32_rate > 64;
    int64_t *gates = own->gates;
    uint32_t pipe = issue->unit != LW_UNIT_FMA  ? issue->unit
                    : two && gates[LITE] <= now ? LITE
                                                : LW_UNIT_MULTIPLY;
    gates[pipe] = now + issue->interval;
    gates[LW_UNIT_FMA] =
        two ? LW_MIN(gates[LITE], gates[LW_UNIT_MULTIPLY]) : gates[LW_UNIT_MULTIPLY];
    own->busy[issue->unit] +=
        two && issue->unit == LW_UNIT_FMA ? issue->interval / 2.0 : issue->interval;
}

// The operand reuse cache only helps a warp that issues twice in a row.
static const uint8_t *bank_reads_of(const scheduler *own, const warp *w)
{
    return w == own->last ? w->issue->bank_reads_with_reuse : w->issue->bank_reads;
}

static int64_t banks_gate(const scheduler *own, const warp *w)
{
    const uint8_t *reads = bank_reads_of(own, w);
    return LW_MAX(reads[0] ? own->banks[0] + reads[0] : 0,
                  reads[1] ? own->banks[1] + reads[1] : 0) -
           READ_WINDOW;
}

static lw_stall throttle_of(const scheduler *own, const warp *w)
{
    const lw_issue *issue = w->issue;
    const queue *q = &own->queues[issue->unit];
    if (!(issue->flags & LW_ISSUE_QUEUED))
        return banks_gate(own, w) > own->gates[issue->unit] ? LW_STALL_DISPATCH
                                                            : LW_STALL_MATH_THROTTLE;
    return issue->unit == LW_UNIT_DOUBLE                         ? LW_STALL_TEX_THROTTLE
           : issue->flags & LW_ISSUE_OFF_CHIP && q->far[q->head] ? LW_STALL_LG_THROTTLE
                                                                 : LW_STALL_MIO_THROTTLE;
}

static void account_for_issue(sm *s, warp *w, int64_t now)
{
    lw_timing *t = s->timing;
    charge(s, w, LW_STALL_NOT_SELECTED, w->accounted + w->passed);
    if (now > w->accounted)
        charge(s, w, throttle_of(w->scheduler, w), now);
    if (w->scheduler == s->schedulers && t->instructions_replayed >= s->tape_from &&
        t->tape.count < TAPE_LENGTH)
        t->tape.items[t->tape.count++] =
            (lw_issued){(uint64_t)now,
                        w->next->insn,
                        w->culprit,
                        (uint8_t)(w->accessor.warp / LW_SCHEDULERS),
                        w->issue->flags & LW_ISSUE_OFF_CHIP ? LW_UNIT_L2 : w->issue->unit,
                        (uint8_t)w->reason};
    charge(s, w, LW_STALL_SELECTED, now + 1);
    t->instructions_replayed++;
    w->scheduler->busy[LW_UNIT_ISSUE]++;
}

static void issue_from(sm *s, warp *w, int64_t now)
{
    scheduler *own = w->scheduler;
    const lw_issue *issue = w->issue;
    account_for_issue(s, w, now);
    for (int bank = 0; bank < LW_REGISTER_BANKS; bank++)
        own->banks[bank] = LW_MAX(own->banks[bank], now) + bank_reads_of(own, w)[bank];
    own->last = w;
    const lw_event *event = w->next++;
    lw_service service = {(double)now, 0, (double)(now + issue->latency)};
    if (event->flags & LW_EVENT_FETCHED)
        service.done = (double)LW_MAX(w->copies.at, now);
    else if (issue->flags & LW_ISSUE_QUEUED)
        service = enqueue(s, w, event, now);
    else
        occupy(s, own, issue, now);
    mark done = {(int64_t)service.done, event->insn};
    w->stores_sent = LW_MAX(w->stores_sent, (int64_t)service.sent);
    if ((issue->flags & LW_ISSUE_ASYNC_COPY || event->flags & LW_EVENT_DETACHED) &&
        done.at > w->copies.at)
        w->copies = done;
    if (!(event->flags & LW_EVENT_DETACHED)) {
        count_on(w, issue->write_scoreboard,
                 issue->flags & LW_ISSUE_COMMITS_COPIES ? w->copies : done);
        count_on(w, issue->read_scoreboard,
                 (mark){(int64_t)service.start + READ_WINDOW + READ_WINDOW, event->insn});
        charge(s, w, LW_STALL_WAIT, now + issue->stall);
    }
    if (issue->flags & LW_ISSUE_FENCE)
        charge(s, w, LW_STALL_FENCE,
               LW_MAX(done.at, w->stores_sent) + (issue->flags & LW_ISSUE_DEVICE_FENCE
                                                      ? (int64_t)s->sample->card->l2_cycles
                                                      : 0));
    if (event->flags & LW_EVENT_ARRIVES)
        arrive(s, w, event, (int64_t)service.start);
    else
        prepare(s, w);
}

static void visit(sm *s, scheduler *own)
{
    int64_t now = own->next, soonest = NEVER;
    warp *chosen = NULL;
    bool stays = own->last && own->last->ready <= now &&
                 !(s->sample->issues[own->last->next[-1].insn].flags & LW_ISSUE_YIELDS);
    for (uint32_t i = 0; i < own->count; i++) {
        warp *w = own->warps[i];
        int64_t at = w->ready;
        if (at <= now)
            at = LW_MAX(own->gates[w->issue->unit], banks_gate(own, w));
        if (at <= now) {
            w->passed++;
            chosen = !chosen || (stays && w == own->last) ? w : chosen;
        } else {
            soonest = LW_MIN(soonest, at);
        }
    }
    own->next = chosen ? now + 1 : soonest;
    if (!chosen)
        return;
    chosen->passed--;
    issue_from(s, chosen, now);
}

lw_timing lw_run_replay(lw_arena *arena, const lw_sample *sample, lw_replay replay)
{
    lw_timing timing = {.stalls = LW_NEW(arena, lw_stalls, sample->module->insns.count),
                        .causes = LW_NEW(arena, lw_cause, sample->module->insns.count),
                        .blocks_replayed = replay.blocks,
                        .tape = {LW_NEW(arena, lw_issued, TAPE_LENGTH), 0, TAPE_LENGTH}};
    sm s = {.sample = sample, .replay = replay, .timing = &timing};
    // The tape is from the middle of a long run, and is all of a short one.
    double length = replay.blocks * sample->kept;
    s.tape_from = length > LW_SCHEDULERS * TAPE_LENGTH ? (uint64_t)(length / 2) : 0;
    s.memory = lw_memory_new(&s.arena, sample, replay.resident);
    s.blocks = LW_NEW(&s.arena, block, replay.resident);
    for (scheduler *own = s.schedulers; own < s.schedulers + LW_SCHEDULERS; own++)
        own->next = NEVER;
    for (block *b = s.blocks; b < s.blocks + replay.resident && s.launched < replay.blocks; b++) {
        b->warps = LW_NEW(&s.arena, warp, replay.warps);
        launch(&s, b, (b - s.blocks) * replay.warps);
    }
    for (;;) {
        scheduler *first = s.schedulers;
        for (scheduler *own = first + 1; own < s.schedulers + LW_SCHEDULERS; own++)
            first = own->next < first->next ? own : first;
        if (first->next == NEVER)
            break;
        visit(&s, first);
    }
    timing.cycles = LW_MAX((double)s.end, lw_memory_idle(&s.memory));
    timing.issued = (double)timing.instructions_replayed;
    for (const scheduler *own = s.schedulers; own < s.schedulers + LW_SCHEDULERS; own++)
        for (int unit = 0; unit < LW_UNITS; unit++)
            timing.busy[unit] = LW_MAX(timing.busy[unit], own->busy[unit]);
    timing.busy[LW_UNIT_CONSTANT] = s.memory.constant_pipe.busy;
    timing.busy[LW_UNIT_LSU] = s.memory.pipe.busy;
    timing.busy[LW_UNIT_L2] =
        LW_MAX(s.memory.l2_channel.busy, LW_MAX(s.memory.port_in.busy, s.memory.port_out.busy));
    timing.busy[LW_UNIT_ATOMIC] = s.memory.atomics.busy;
    timing.busy[LW_UNIT_DRAM] = s.memory.dram.busy;
    lw_arena_free(&s.arena);
    return timing;
}
