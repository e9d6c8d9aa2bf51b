// The mbarriers of sm_90 and later, which count arrivals and the bytes of copies in phases.
//
// The hardware suspends a thread that tests a phase, until the phase ends or some time has passed.
// Here the test fails only when nothing else can run, or has not ended the phase for long. So a
// wait costs one test, and a kernel that polls still gets on with its other work.

#include "exec/async.h"

enum {
    MBARRIER_BYTES = 8,
    PATIENCE = 1 << 10,       // rounds with no change to any mbarrier, after which the tests fail
    MOST_TIME_OUTS = 1 << 13, // failures in a row, with nothing else to run, that are a deadlock
    MOST_LISTED = 3,
};

// The layout is the one that ptxas initialises and tests: bits 1 to 20 are the arrivals of a
// phase, 21 to 41 the bytes still to come, 43 to 62 the arrivals still to come, and 63 the parity.
// Both counts of arrivals are held negated.
typedef struct phase {
    uint32_t expected, pending;
    int32_t bytes;
    bool parity;
} phase;

static phase unpack(const uint8_t *place)
{
    uint64_t bits = 0;
    memcpy(&bits, place, sizeof bits);
    return (phase){(uint32_t)lw_truncate(0 - (bits >> 1), 20),
                   (uint32_t)lw_truncate(0 - (bits >> 43), 20), (int32_t)lw_signed(bits >> 21, 21),
                   bits >> 63};
}

static uint64_t pack(phase p)
{
    return lw_truncate(0 - p.expected, 20) << 1 | lw_truncate((uint32_t)p.bytes, 21) << 21 |
           lw_truncate(0 - p.pending, 20) << 43 | (p.parity ? UINT64_C(1) << 63 : 0);
}

uint64_t lw_new_mbarrier(uint32_t arrivals)
{
    return pack((phase){.expected = arrivals, .pending = arrivals});
}

bool lw_find_mbarrier(const lw_issuer *by, uint32_t address, lw_memory_place *place)
{
    return lw_find_shared(by, address,
                          (lw_access_span){LW_OP_ATOMIC, MBARRIER_BYTES, MBARRIER_BYTES}, place);
}

static uint64_t bit_of(lw_memory_place mbarrier)
{
    return UINT64_C(1) << mbarrier.offset / MBARRIER_BYTES % 64;
}

uint64_t lw_update_mbarrier(const lw_issuer *by, uint32_t address, lw_memory_place place,
                            uint32_t arrivals, int32_t bytes)
{
    lw_worker *worker = by->warp->worker;
    lw_block_state *block = lw_block_of_rank(worker, address >> LW_RANK_SHIFT);
    phase before = unpack(lw_bytes_at(place)), after = before;
    after.pending = (uint32_t)lw_truncate(before.pending - arrivals, 20);
    after.bytes = (int32_t)lw_signed((uint32_t)before.bytes + (uint32_t)bytes, 21);
    uint32_t *announced = &block->announced_bytes[place.offset / MBARRIER_BYTES];
    *announced += (uint32_t)LW_MAX(bytes, 0);
    bool completes = !after.pending && !after.bytes;
    if (completes) {
        after = (phase){before.expected, before.expected, 0, !before.parity};
        *announced = 0;
        by->warp->ended_phases |= bit_of(place);
    }
    memcpy(lw_bytes_at(place), &(uint64_t){pack(after)}, MBARRIER_BYTES);
    worker->quiet_rounds = worker->time_outs = 0;
    LW_NOTIFY(worker, phase_update, by->warp->index, place.region, (uint32_t)place.offset,
              completes);
    for (uint32_t i = 0; completes && i < worker->program->warps; i++)
        if (block->warps[i] && block->warps[i]->path_count)
            lw_release_paths(block->warps[i], LW_PATH_AT_MBARRIER, (uint32_t)place.offset,
                             UINT64_MAX);
    return pack(before);
}

static void expect_fewer(lw_memory_place place, uint32_t dropped)
{
    phase p = unpack(lw_bytes_at(place));
    p.expected -= dropped;
    memcpy(lw_bytes_at(place), &(uint64_t){pack(p)}, MBARRIER_BYTES);
}

const lw_exec_step *lw_run_mbarrier_arrival(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    const lw_insn *insn = &warp->worker->program->dispatch->module->insns.items[step->insn];
    lw_mbarrier_action action =
        insn->properties & LW_INSN_AFTER_COPIES ? LW_MBARRIER_AFTER_COPIES : LW_MBARRIER_ARRIVE;
    LW_EACH_LANE (lane, warp->lanes) {
        lw_issuer by = {step, warp, (uint32_t)lane};
        uint32_t address = lw_source_word(&by, 0);
        address =
            decoded->op->method == LW_METHOD_PHASE_REMOTE ? address : lw_own_address(&by, address);
        lw_memory_place place;
        if (!lw_find_mbarrier(&by, address, &place))
            return NULL;
        LW_NOTIFY(warp->worker, mbarrier, warp->index, UINT64_C(1) << lane, place.region,
                  (uint32_t)place.offset, action);
        if (lw_source_word(&by, 3))
            expect_fewer(place, lw_source_word(&by, 3));
        lw_set(warp, decoded->results[0], lane,
               lw_update_mbarrier(&by, address, place, lw_source_word(&by, 1),
                                  (int32_t)lw_source_word(&by, 2)));
    }
    return step + 1;
}

// The lanes among `lanes` whose two sources are the same as those of `by`.
static uint64_t lanes_like(const lw_issuer *by, uint64_t lanes)
{
    const lw_value *sources = by->step->decoded->sources;
    const uint32_t *addresses = lw_slot(by->warp, sources[0].low),
                   *parities = lw_slot(by->warp, sources[1].low);
    uint32_t same = 0;
    for (uint32_t lane = 0; lane < LW_WARP_LANES; lane++)
        same |= (uint32_t)(addresses[lane] == addresses[by->lane] &&
                           parities[lane] == parities[by->lane])
                << lane;
    return lanes & same;
}

// Lanes that wait run this step again when they are woken. A warp that waits for its own copy or
// product would take a while on a card. So it gives way, or it could end the next phase too before
// another warp had seen this one.
const lw_exec_step *lw_run_mbarrier_test(const lw_exec_step *step, lw_warp *warp)
{
    uint64_t passed = 0, tested = 0;
    bool has_timed_out = warp->timed_out & warp->active;
    for (uint64_t rest = warp->active, same = 0; rest; rest &= ~same) {
        lw_issuer by = {step, warp, lw_first_lane(rest)};
        lw_memory_place place;
        if (!lw_find_mbarrier(&by, lw_own_address(&by, lw_source_word(&by, 0)), &place))
            return NULL;
        same = lanes_like(&by, rest);
        if (unpack(lw_bytes_at(place)).parity != lw_source_word(&by, 1) >> 31) {
            passed |= same;
            tested |= bit_of(place);
            LW_NOTIFY(warp->worker, mbarrier, warp->index, same, place.region,
                      (uint32_t)place.offset, LW_MBARRIER_WAIT);
        } else if (!has_timed_out) {
            lw_park(warp, warp->active, step, LW_PATH_AT_MBARRIER, (uint32_t)place.offset);
            return lw_next_path(warp);
        }
    }
    warp->timed_out &= ~warp->active;
    LW_EACH_LANE (lane, warp->active)
        lw_slot(warp, step->decoded->results[0].low)[lane] = passed >> lane & 1;
    if (passed != warp->active)
        return lw_run_yield(step, warp);
    if (!(tested & warp->ended_phases))
        return step + 1;
    warp->ended_phases = 0;
    return lw_end_turn(warp, step + 1);
}

bool lw_time_out_waits(lw_worker *worker, bool moved)
{
    const lw_program *program = worker->program;
    if (moved ? ++worker->quiet_rounds % PATIENCE != 0 : ++worker->time_outs > MOST_TIME_OUTS)
        return false;
    bool any = false;
    for (uint32_t i = 0; i < program->cluster_size * program->warps; i++) {
        lw_warp *warp = lw_block_of_rank(worker, i / program->warps)->warps[i % program->warps];
        for (uint32_t k = 0; warp && k < warp->path_count; k++) {
            if (warp->paths[k].state == LW_PATH_AT_MBARRIER) {
                warp->paths[k].state = LW_PATH_READY;
                warp->timed_out |= warp->paths[k].lanes;
                any = true;
            }
        }
    }
    return any;
}

typedef struct waiter {
    lw_warp *warp;
    const lw_path *path;
    uint32_t blame; // 0 if there is no waiter
} waiter;

// One mistake soon stops every stage of a pipeline. It is most likely at an mbarrier whose bytes do
// not add up, and next at one that has only some of its arrivals.
static uint32_t blame_of(const lw_block_state *block, uint32_t offset)
{
    phase p = unpack(block->shared + offset);
    return 1U + (p.pending != p.expected) + 2U * (p.bytes != 0);
}

// The likeliest cause among the waits at any mbarrier but the `count` in `skipped`.
static waiter worst_waiter(const lw_worker *worker, const lw_block_state *block,
                           const uint32_t *skipped, uint32_t count)
{
    waiter worst = {0};
    for (uint32_t i = 0; i < worker->program->warps; i++) {
        lw_warp *warp = block->warps[i];
        for (uint32_t k = 0; warp && k < warp->path_count; k++) {
            const lw_path *path = &warp->paths[k];
            bool counts = path->state == LW_PATH_AT_MBARRIER;
            for (uint32_t s = 0; s < count; s++)
                counts &= skipped[s] != path->waits_for;
            if (counts && blame_of(block, path->waits_for) > worst.blame)
                worst = (waiter){warp, path, blame_of(block, path->waits_for)};
        }
    }
    return worst;
}

uint32_t lw_mbarrier_blame(const lw_worker *worker, const lw_block_state *block)
{
    return worst_waiter(worker, block, NULL, 0).blame;
}

static void describe_wait(lw_text *text, const lw_block_state *block, uint32_t offset)
{
    phase p = unpack(block->shared + offset);
    uint32_t announced = block->announced_bytes[offset / MBARRIER_BYTES];
    lw_text_printf(text, "the mbarrier at byte %u of shared memory", offset);
    if (!p.expected) {
        lw_text_put(text, ", which was never initialised");
        return;
    }
    lw_text_printf(text, " to end a phase of parity %d; that expects %u arrival%s and has had %u",
                   p.parity, p.expected, lw_plural(p.expected),
                   (uint32_t)lw_truncate(p.expected - p.pending, 20));
    if (announced || p.bytes)
        lw_text_printf(text, ", and expects %u bytes and has had %d", announced,
                       (int32_t)(announced - (uint32_t)p.bytes));
}

bool lw_report_mbarrier_deadlock(lw_worker *worker)
{
    const lw_block_state *block = &worker->block;
    waiter first = worst_waiter(worker, block, NULL, 0), next = first;
    if (!first.blame)
        return false;
    lw_text text = {.arena = &worker->arena};
    uint32_t listed[MOST_LISTED];
    for (uint32_t count = 0; next.blame && count < MOST_LISTED;
         next = worst_waiter(worker, block, listed, count)) {
        if (count)
            lw_text_printf(&text, "\nwarp %u waits for ", next.warp->index);
        listed[count++] = next.path->waits_for;
        describe_wait(&text, block, next.path->waits_for);
    }
    lw_stop(first.warp, first.path->at->insn, lw_first_lane(first.path->lanes), LW_BAD_INPUT,
            "mbarrier deadlock: this thread waits for %s", lw_text_string(&text));
    return true;
}
