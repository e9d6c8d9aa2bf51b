// Replays traces on one SM: four schedulers that each issue one instruction a cycle from their own
// warps.
//
// A scheduler stays with a warp while it can, and then takes the oldest that is ready. Time jumps
// from one issue to the next. Every latency is known at issue, so as a warp issues it is charged
// the waits that its next instruction has ahead, in this order:
//
//   issue | wait | barrier, mbarrier or fence | branch | fetch | scoreboard | constant |
//   throttled or not selected | issue

#include "timing/sm.h"

#include "base/integer.h"

#include <math.h>
#include <string.h>

enum {
    READ_WINDOW = 3, // cycles in which an instruction reads its registers
    TAPE_LENGTH = 4096,
    EVENTS_AHEAD = 8, // how far ahead of a warp its events are prefetched
};

static const int64_t NEVER = INT64_MAX / 2;

void sm_watch(sm_state *s, const sm_warp *w, lw_warp_activity activity, int64_t until)
{
    const sm_block *b = w->block;
    if (b->is_watched && until >= w->charged_until)
        LW_PUSH(s->results, s->timing->waits,
                (lw_wait_span){(double)(w->charged_until - b->start), (double)(until - b->start),
                               (uint32_t)(w - b->warps), activity});
}

void sm_await_as(sm_state *s, sm_warp *w, lw_stall reason, sm_completion awaited)
{
    double cycles = (double)(awaited.at - w->charged_until);
    s->timing->stalls[awaited.insn].caused += cycles;
    lw_vote_for_cause(&s->timing->causes[w->stalls - s->timing->stalls], awaited.insn, cycles);
    sm_charge_stall(w, reason, awaited.at);
    w->awaited = awaited.insn;
}

static void await(sm_state *s, sm_warp *w, sm_completion awaited)
{
    if (awaited.at <= w->charged_until)
        return;
    uint32_t flags = s->sample->issues[awaited.insn].flags;
    if (flags & LW_ISSUE_COMMITS_PRODUCTS) {
        sm_watch(s, w, LW_AT_PRODUCTS, awaited.at);
        sm_await_as(s, w, LW_STALL_GMMA, awaited);
        return;
    }
    sm_await_as(s, w,
                flags & (LW_ISSUE_OFF_CHIP | LW_ISSUE_COMMITS_COPIES | LW_ISSUE_COMMITS_STORES)
                    ? LW_STALL_LONG_SCOREBOARD
                    : LW_STALL_SHORT_SCOREBOARD,
                awaited);
}

static size_t place_of(const sm_warp *w)
{
    return (size_t)(w->candidate - w->scheduler->candidates);
}

// The operand reuse cache only helps a warp that issues twice in a row.
static const uint8_t *bank_reads_of(const sm_warp *w)
{
    return w == w->scheduler->last ? w->issue->bank_reads_with_reuse : w->issue->bank_reads;
}

static inline int64_t banks_free_at(const sm_warp *w)
{
    const uint8_t *reads = bank_reads_of(w);
    const int64_t *free_at = w->scheduler->bank_free_at;
    return LW_MAX(reads[0] ? free_at[0] + reads[0] : 0, reads[1] ? free_at[1] + reads[1] : 0) -
           READ_WINDOW;
}

static inline int64_t earliest_issue(const sm_warp *w)
{
    int64_t own = LW_MAX(w->candidate->ready, w->scheduler->unit_free_at[w->issue->unit]),
            banks = banks_free_at(w);
    return LW_MAX(own, banks);
}

// Copies what the warp's next instruction needs to its scheduler's lw_candidates, but for
// `earliest`.
static inline void describe_candidate(const sm_warp *w)
{
    lw_candidates *near = &w->scheduler->near;
    size_t place = place_of(w);
    near->ready[place] = lw_near_cycle(near, w->candidate->ready);
    near->unit[place] = w->issue->unit;
    near->unit_free[place] = lw_near_cycle(near, w->scheduler->unit_free_at[w->issue->unit]);
    near->bank_reads[0][place] = bank_reads_of(w)[0];
    near->bank_reads[1][place] = bank_reads_of(w)[1];
}

static void collect_chances(sm_scheduler *sched, size_t place)
{
    sched->candidates[place].passed_over += (uint16_t)sched->near.chances[place];
    sched->near.chances[place] = 0;
}

// Makes the scheduler's lw_candidates anew. Their chances must have been collected.
static void describe_candidates(sm_scheduler *sched, int64_t origin)
{
    lw_candidates *near = &sched->near;
    near->origin = origin;
    for (size_t place = 0; place < LW_MOST_WARPS; place++)
        near->ready[place] = near->earliest[place] = LW_FAR_CYCLE;
    for (size_t place = 0; place < sched->count; place++) {
        describe_candidate(sched->candidates[place].warp);
        near->earliest[place] = lw_near_cycle(near, earliest_issue(sched->candidates[place].warp));
    }
}

// Offers the warp's next instruction to its scheduler. The one that is issuing plans afterwards.
static void become_candidate(const sm_state *s, sm_warp *w)
{
    sm_scheduler *sched = w->scheduler;
    w->candidate->ready = w->charged_until;
    w->candidate->passed_over = 0;
    describe_candidate(w);
    if (sched == s->issuing)
        return;
    int64_t earliest = earliest_issue(w);
    sched->near.earliest[place_of(w)] = lw_near_cycle(&sched->near, earliest);
    sched->next = LW_MIN(sched->next, LW_MAX(earliest, sched->free_at));
}

void sm_withdraw_candidate(sm_warp *w)
{
    w->candidate->ready = NEVER;
    w->scheduler->near.ready[place_of(w)] = w->scheduler->near.earliest[place_of(w)] = LW_FAR_CYCLE;
}

void sm_remove_candidate(sm_scheduler *sched, const sm_warp *w)
{
    for (size_t place = 0; place < sched->count; place++)
        collect_chances(sched, place);
    sched->count--;
    for (sm_candidate *c = w->candidate; c < sched->candidates + sched->count; c++) {
        *c = c[1];
        c->warp->candidate = c;
    }
    sched->last = sched->last == w ? NULL : sched->last;
    describe_candidates(sched, sched->near.origin);
}

void sm_prepare_next(sm_state *s, sm_warp *w)
{
    if (w->next == w->end) {
        sm_retire(s, w);
        return;
    }
    const lw_issue *issue = w->issue = &s->sample->issues[w->next->insn];
    if (w->next->flags & LW_EVENT_JUMPED)
        sm_charge_stall(w, LW_STALL_BRANCH,
                        w->charged_until + (int64_t)s->sample->card->branch_cycles);
    if (w->next->flags & LW_EVENT_JUMPED || issue->flags & LW_ISSUE_STARTS_LINE)
        sm_charge_stall(
            w, LW_STALL_NO_INSTRUCTION,
            (int64_t)lw_fetch_code(&s->code, issue->code_line, (double)w->charged_until));
    for (uint32_t rest = w->next->flags & LW_EVENT_DETACHED ? 0 : issue->wait_mask; rest;
         rest &= rest - 1)
        await(s, w, w->scoreboards[__builtin_ctz(rest)].latest);
    if (issue->counted_wait.present) {
        const sm_scoreboard *board = &w->scoreboards[issue->counted_wait.scoreboard];
        for (uint32_t age = LW_MIN(board->count, SCOREBOARD_HISTORY);
             age > issue->counted_wait.allowed; age--)
            await(s, w, board->recent[(board->count - age) % SCOREBOARD_HISTORY]);
    }
    if (issue->constant_line)
        sm_charge_stall(
            w, LW_STALL_CONSTANT_MISS,
            (int64_t)lw_constant_ready(&s->memory, issue->constant_line, (double)w->charged_until));
    become_candidate(s, w);
}

static void count_on(sm_scoreboard *board, sm_completion done)
{
    board->recent[board->count++ % SCOREBOARD_HISTORY] = done;
    board->latest = done.at > board->latest.at ? done : board->latest;
}

static void add_to_scoreboard(sm_warp *w, uint32_t number, sm_completion done)
{
    if (number < LW_SCOREBOARDS)
        count_on(&w->scoreboards[number], done);
}

// A commit closes a group of asynchronous work, which a scoreboard then counts as one operation.
static void commit(sm_warp *w, const lw_event *event)
{
    const lw_issue *issue = w->issue;
    if (issue->flags & LW_ISSUE_COMMITS_PRODUCTS)
        count_on(&w->scoreboards[LW_PRODUCT_SCOREBOARD],
                 (sm_completion){w->products.at, event->insn});
    else
        add_to_scoreboard(w, issue->read_scoreboard,
                          (sm_completion){w->bulk_stores.at, event->insn});
}

static lw_access_times enqueue(sm_state *s, sm_warp *w, const lw_event *event, int64_t now)
{
    const lw_issue *issue = w->issue;
    sm_scheduler *sched = w->scheduler;
    lw_access_times times = {.cause = event->insn};
    if (issue->unit == LW_UNIT_CONSTANT || issue->unit == LW_UNIT_LSU) {
        times = lw_serve(&s->memory, &w->requester, event, (double)now);
    } else {
        double *free_at =
            issue->unit == LW_UNIT_DOUBLE ? &s->fp64_free_at : &sched->special_free_at;
        times.start = LW_MAX(*free_at, (double)now);
        times.done = times.start + issue->latency;
        *free_at = times.start + issue->interval;
        double *busy = issue->unit == LW_UNIT_DOUBLE ? s->timing->busy : sched->busy;
        busy[issue->unit] += issue->interval;
    }
    sm_queue *q = &sched->queues[issue->unit];
    q->leaves[q->head] = (int64_t)times.start;
    q->causes[q->head] = times.cause;
    q->is_off_chip[q->head++] = issue->flags & LW_ISSUE_OFF_CHIP;
    if (q->head >=
        (issue->unit == LW_UNIT_LSU ? s->sample->card->access_queue : s->sample->card->unit_queue))
        q->head = 0;
    sched->unit_free_at[issue->unit] = q->leaves[q->head];
    return times;
}

// FP32 goes to either of two pipes where there are two, and integer products only to the first.
static void occupy_pipe(sm_state *s, sm_scheduler *sched, const lw_issue *issue, int64_t now)
{
    bool has_two_pipes = s->sample->card->fp32_rate > 64;
    int64_t *unit_free_at = sched->unit_free_at;
    uint32_t pipe = issue->unit;
    if (pipe == LW_UNIT_FMA)
        pipe = has_two_pipes && unit_free_at[FMA_LITE] <= now ? FMA_LITE : LW_UNIT_MULTIPLY;
    unit_free_at[pipe] = now + issue->interval;
    unit_free_at[LW_UNIT_FMA] = has_two_pipes
                                    ? LW_MIN(unit_free_at[FMA_LITE], unit_free_at[LW_UNIT_MULTIPLY])
                                    : unit_free_at[LW_UNIT_MULTIPLY];
    sched->busy[issue->unit] +=
        has_two_pipes && issue->unit == LW_UNIT_FMA ? issue->interval / 2.0 : issue->interval;
}

static lw_stall throttle_reason(const sm_scheduler *sched, const sm_warp *w)
{
    const lw_issue *issue = w->issue;
    const sm_queue *q = &sched->queues[issue->unit];
    if (!(issue->flags & LW_ISSUE_QUEUED))
        return banks_free_at(w) > sched->unit_free_at[issue->unit] ? LW_STALL_DISPATCH
                                                                   : LW_STALL_MATH_THROTTLE;
    if (issue->unit == LW_UNIT_DOUBLE)
        return LW_STALL_TEX_THROTTLE;
    return issue->flags & LW_ISSUE_OFF_CHIP && q->is_off_chip[q->head] ? LW_STALL_LG_THROTTLE
                                                                       : LW_STALL_MIO_THROTTLE;
}

// A wait for room in a queue is blamed on the access at its head, or on what holds that one up.
static void charge_throttle(sm_state *s, sm_warp *w, int64_t now)
{
    lw_stall reason = throttle_reason(w->scheduler, w);
    const sm_queue *q = &w->scheduler->queues[w->issue->unit];
    if (reason == LW_STALL_LG_THROTTLE) {
        double cycles = (double)(now - w->charged_until);
        s->timing->stalls[q->causes[q->head]].caused += cycles;
        lw_vote_for_cause(&s->timing->causes[w->next->insn], q->causes[q->head], cycles);
    }
    sm_charge_stall(w, reason, now);
}

static void record_issue(sm_state *s, sm_warp *w, int64_t now)
{
    lw_timing *t = s->timing;
    sm_charge_stall(w, LW_STALL_NOT_SELECTED, w->charged_until + w->candidate->passed_over);
    if (now > w->charged_until)
        charge_throttle(s, w, now);
    if (w->scheduler == s->schedulers && t->instructions_replayed >= s->tape_from &&
        t->tape.count < TAPE_LENGTH)
        t->tape.items[t->tape.count++] =
            (lw_issue_record){(uint64_t)now,
                              w->next->insn,
                              w->awaited,
                              (uint8_t)(w->requester.warp / LW_SCHEDULERS),
                              w->issue->flags & LW_ISSUE_OFF_CHIP ? LW_UNIT_L2 : w->issue->unit,
                              (uint8_t)w->reason};
    sm_charge_stall(w, LW_STALL_SELECTED, now + 1);
    t->instructions_replayed++;
    w->scheduler->busy[LW_UNIT_ISSUE]++;
}

// The processor cannot tell the many warps' streams of events and requests apart by itself.
static void prefetch_after(const sm_warp *w, const lw_event *event)
{
    const lw_block_trace *trace = w->requester.trace;
    const lw_event *soon = event + LW_MIN(EVENTS_AHEAD / 2, w->end - 1 - event);
    __builtin_prefetch(event + LW_MIN(EVENTS_AHEAD, w->end - event));
    __builtin_prefetch(trace->requests.items + LW_MIN(soon->first_request, trace->requests.count));
}

static void issue_from(sm_state *s, sm_warp *w, int64_t now)
{
    sm_scheduler *sched = w->scheduler;
    const lw_issue *issue = w->issue;
    record_issue(s, w, now);
    const uint8_t *reads = bank_reads_of(w);
    // A running `wgmma` reads one register of its sums in each cycle, which is half of what the
    // banks give.
    int64_t read_cycles = now < sched->products_until ? 2 : 1;
    sched->bank_free_at[0] = LW_MAX(sched->bank_free_at[0], now) + reads[0] * read_cycles;
    sched->bank_free_at[1] = LW_MAX(sched->bank_free_at[1], now) + reads[1] * read_cycles;
    sm_warp *before = sched->last;
    sched->last = w;
    sched->keeps_last = !(issue->flags & LW_ISSUE_YIELDS);
    for (int bank = 0; before && bank < LW_REGISTER_BANKS; bank++)
        sched->near.bank_reads[bank][place_of(before)] = before->issue->bank_reads[bank];
    const lw_event *event = w->next++;
    prefetch_after(w, event);
    if (w->next < w->end)
        w->stalls = &s->timing->stalls[w->next->insn];
    lw_access_times times = {(double)now, 0, (double)(now + issue->latency), event->insn};
    if (event->flags & LW_EVENT_FETCHED)
        times.done = (double)LW_MAX(w->copies.at, now);
    else if (issue->flags & LW_ISSUE_QUEUED)
        times = enqueue(s, w, event, now);
    else
        occupy_pipe(s, sched, issue, now);
    sm_completion done = {(int64_t)times.done, times.cause};
    w->stores_sent = LW_MAX(w->stores_sent, (int64_t)times.sent);
    if ((issue->flags & LW_ISSUE_ASYNC_COPY || event->flags & LW_EVENT_DETACHED) &&
        done.at > w->copies.at)
        w->copies = done;
    uint32_t awaited =
        event->flags & LW_EVENT_ASYNC ? sm_start_async(s, w, event, times.start) : LW_NONE;
    if (issue->flags & (LW_ISSUE_COMMITS_PRODUCTS | LW_ISSUE_COMMITS_STORES))
        commit(w, event);
    if (!(event->flags & LW_EVENT_DETACHED)) {
        add_to_scoreboard(w, issue->write_scoreboard,
                          issue->flags & LW_ISSUE_COMMITS_COPIES ? w->copies : done);
        if (!(issue->flags & LW_ISSUE_COMMITS_STORES))
            add_to_scoreboard(
                w, issue->read_scoreboard,
                (sm_completion){(int64_t)times.start + READ_WINDOW + READ_WINDOW, times.cause});
        sm_charge_stall(w, LW_STALL_WAIT, now + issue->stall);
    }
    if (issue->flags & LW_ISSUE_FENCE)
        sm_charge_stall(w, LW_STALL_FENCE,
                        LW_MAX(done.at, w->stores_sent) + (issue->flags & LW_ISSUE_DEVICE_FENCE
                                                               ? (int64_t)s->sample->card->l2_cycles
                                                               : 0));
    if (event->flags & LW_EVENT_ARRIVES)
        sm_arrive_at_barrier(s, w, event, (int64_t)times.start);
    else if (awaited != LW_NONE)
        sm_wait_for_phase(s, w, awaited);
    else
        sm_prepare_next(s, w);
}

static sm_warp *choose_warp(sm_scheduler *sched, int64_t now)
{
    lw_candidates *near = &sched->near;
    if (now - near->origin >= LW_FAR_CYCLE / 2) {
        for (size_t place = 0; place < sched->count; place++)
            collect_chances(sched, place);
        describe_candidates(sched, now);
    }
    int16_t cycle = lw_near_cycle(near, now);
    size_t oldest = lw_offer_cycle(near, sched->count, cycle),
           last = sched->last ? place_of(sched->last) : oldest,
           chosen = sched->keeps_last && near->earliest[last] <= cycle ? last : oldest;
    collect_chances(sched, chosen);
    sched->candidates[chosen].passed_over--;
    return sched->candidates[chosen].warp;
}

// `unit` has just taken an instruction. FP32 and integer products share a pipe.
static void plan_next_issue(sm_scheduler *sched, uint8_t unit)
{
    lw_candidates *near = &sched->near;
    lw_set_unit_free(near, sched->count, unit, sched->unit_free_at[unit]);
    if (unit == LW_UNIT_FMA || unit == LW_UNIT_MULTIPLY) {
        int16_t other = unit == LW_UNIT_FMA ? LW_UNIT_MULTIPLY : LW_UNIT_FMA;
        lw_set_unit_free(near, sched->count, other, sched->unit_free_at[other]);
    }
    int64_t bases[] = {sched->bank_free_at[0] - READ_WINDOW, sched->bank_free_at[1] - READ_WINDOW},
            least = lw_find_earliest(near, sched->count, bases),
            soonest = least < LW_FAR_CYCLE ? near->origin + least : NEVER;
    for (size_t place = 0; least >= LW_FAR_CYCLE && place < sched->count; place++)
        soonest = LW_MIN(soonest, earliest_issue(sched->candidates[place].warp));
    sched->next = LW_MAX(soonest, sched->free_at);
}

// Of those that issue in the same cycle, the first goes first.
static sm_scheduler *next_to_issue(sm_state *s)
{
    uint64_t least = UINT64_MAX;
#pragma GCC unroll 4
    for (uint64_t i = 0; i < LW_SCHEDULERS; i++)
        least = LW_MIN(least, (uint64_t)s->schedulers[i].next * LW_SCHEDULERS + i);
    return &s->schedulers[least % LW_SCHEDULERS];
}

static void run_scheduler(sm_state *s, sm_scheduler *sched)
{
    int64_t now = sched->next;
    sched->free_at = now + 1;
    s->issuing = sched;
    sm_warp *w = choose_warp(sched, now);
    uint8_t unit = w->issue->unit;
    issue_from(s, w, now);
    plan_next_issue(sched, unit);
}

static void find_busy_cycles(const sm_state *s, double busy[LW_UNITS])
{
    static const lw_unit_kind units[LW_L2_CHANNELS] = {
        [LW_SM_REQUESTS] = LW_UNIT_L2,       [LW_SM_REPLIES] = LW_UNIT_L2,
        [LW_SLICE_REQUESTS] = LW_UNIT_L2,    [LW_SLICE_DATA] = LW_UNIT_L2,
        [LW_HOTTEST_SLICE] = LW_UNIT_ATOMIC, [LW_DRAM] = LW_UNIT_DRAM};
    for (const sm_scheduler *sched = s->schedulers; sched < s->schedulers + LW_SCHEDULERS; sched++)
        for (int unit = 0; unit < LW_UNITS; unit++)
            busy[unit] = LW_MAX(busy[unit], sched->busy[unit]);
    for (lw_l2_channel which = 0; which < LW_L2_CHANNELS; which++)
        busy[units[which]] = LW_MAX(busy[units[which]], s->memory.l2.channels[which].busy);
    busy[LW_UNIT_CONSTANT] = s->memory.constant_pipe.busy;
    busy[LW_UNIT_LSU] = s->memory.load_store_pipe.busy;
    busy[LW_UNIT_COPY] = s->engines.copies.busy;
    for (uint32_t i = 0; i < LW_SCHEDULERS; i++)
        busy[LW_UNIT_TENSOR] = LW_MAX(busy[LW_UNIT_TENSOR], s->schedulers[i].busy[LW_UNIT_TENSOR] +
                                                                s->engines.tensor_cores[i].busy);
    busy[LW_UNIT_BLOCKS] = s->block_starts.busy;
}

lw_timing lw_run_replay(lw_arena *arena, const lw_sample *sample, lw_replay_size replay)
{
    lw_timing timing = {.stalls = LW_NEW(arena, lw_stalls, sample->module->insns.count),
                        .causes = LW_NEW(arena, lw_wait_cause, sample->module->insns.count),
                        .blocks_replayed = replay.blocks,
                        .tape = {LW_NEW(arena, lw_issue_record, TAPE_LENGTH), 0, TAPE_LENGTH}};
    sm_state s = {.sample = sample,
                  .replay = replay,
                  .timing = &timing,
                  .results = arena,
                  .engines = lw_engines_new(sample->card)};
    // The tape is from the middle of a long run, and is all of a short one.
    double length = replay.blocks * sample->traced_instructions;
    s.tape_from = length > LW_SCHEDULERS * TAPE_LENGTH ? (uint64_t)(length / 2) : 0;
    s.memory = lw_memory_model_new(&s.arena, sample, replay.resident, timing.traffic);
    s.code = lw_instruction_cache_new(&s.arena, sample);
    s.block_starts.item_cycles = lw_busy_sms(sample) / sample->card->block_rate;
    s.blocks = LW_NEW(&s.arena, sm_block, replay.resident);
    for (sm_scheduler *sched = s.schedulers; sched < s.schedulers + LW_SCHEDULERS; sched++) {
        sched->next = NEVER;
        describe_candidates(sched, 0);
    }
    for (sm_block *b = s.blocks; b < s.blocks + replay.resident && s.launched < replay.blocks;
         b++) {
        b->warps = LW_NEW(&s.arena, sm_warp, replay.warps);
        sm_start_block(&s, b, (b - s.blocks) * replay.warps);
    }
    for (sm_scheduler *sched = NULL; (sched = next_to_issue(&s))->next != NEVER;)
        run_scheduler(&s, sched);
    timing.cycles = LW_MAX((double)s.end, lw_l2_idle(&s.memory.l2));
    timing.issued = (double)timing.instructions_replayed;
    find_busy_cycles(&s, timing.busy);
    lw_arena_free(&s.arena);
    return timing;
}
