// The counts say where each hazard is worst. Each of those places gets a trial, and the trials run
// side by side.

#include "advice/advice.h"

#include "advice/edits.h"
#include "advice/reuse.h"
#include "analysis/chains.h"
#include "os/system.h"

#include <stdatomic.h>

enum {
    PLACES = 3,       // that are tried, for each kind of hazard
    MOST_THREADS = 4, // since each has a copy of the traces
    MOST_IN_FLIGHT = 16,
    MOST_REGISTERS = 255,
    MOST_SUMS = 64, // that a thread is told to keep
};

// A dearer fix is offered only if it gains this much more than a cheaper one.
static const double WORTH_MORE = 0.02;

// It means a new kernel, so it is offered only if it gains this much, and more than any fix.
static const double WORTH_TILING = 0.2;

typedef struct trial {
    lw_advice advice;
    lw_editor *editor; // or NULL
    lw_edit edit;
    uint32_t resident;
    bool is_variant; // of the trial before, and dearer
    bool good;
} trial;

typedef struct bench {
    lw_arena *arena;
    const lw_advisor *advisor;
    const lw_module *module;
    const lw_architecture *architecture;
    LW_VEC(trial) trials;
    LW_VEC(trial) kinds; // each kind of hazard at all its places
    uint32_t places, untried;
    double together;
    _Atomic uint32_t next;
} bench;

typedef struct hazard {
    const char *kind;
    lw_editor *editor;
    double least;        // of the cost over the ideal
    uint32_t counters;   // a bit for each of its costs, after which comes its ideal
    const char *message; // takes that ratio
} hazard;

static const hazard hazards[] = {
    {"coalesce", lw_edit_coalesce, 1.5,
     1U << LW_COUNT_GLOBAL_LOAD_SECTORS | 1U << LW_COUNT_GLOBAL_STORE_SECTORS,
     "coalesce this access, which touches %.1f times the sectors that it needs: let neighbouring "
     "lanes take neighbouring elements"},
    {"pad", lw_edit_passes, 1.2, 1U << LW_COUNT_SHARED_WAVEFRONTS,
     "pad this tile or reorder its indices, since bank conflicts make the access take %.1f times "
     "the wavefronts"},
    {"constant-index", lw_edit_passes, 1.2, 1U << LW_COUNT_CONSTANT_REPLAYS,
     "move this table to global or shared memory, since each constant load is replayed for %.1f "
     "addresses"},
    {"uniform-branch", lw_edit_uniform, 1, 1U << LW_COUNT_DIVERGENT_BRANCHES,
     "make this branch uniform, by grouping the threads that go the same way into warps"},
    {"local-memory", lw_edit_drop, 1,
     1U << LW_COUNT_LOCAL_LOAD_SECTORS | 1U << LW_COUNT_LOCAL_STORE_SECTORS,
     "keep in registers what the kernel has in local memory, most of all here: index arrays by "
     "constants, and allow it more registers"},
};

typedef struct place {
    uint32_t insn; // the worst
    double worst, cost, ideal;
} place;

static void measure(const hazard *h, const lw_counts *counts, double *cost, double *ideal)
{
    *cost = *ideal = 0;
    for (uint32_t rest = h->counters; rest; rest &= rest - 1) {
        const uint64_t *n = counts->of + __builtin_ctz(rest);
        bool replays = n == counts->of + LW_COUNT_CONSTANT_REPLAYS;
        *cost += (double)(replays ? n[0] + n[-1] : n[0]);
        *ideal += (double)(replays ? n[-1] : h->least > 1 ? n[1] : 0);
    }
}

static int compare_places(const void *left, const void *right)
{
    const place *a = left, *b = right;
    double difference = (b->cost - b->ideal) - (a->cost - a->ideal);
    return difference != 0 ? (difference > 0) - (difference < 0)
                           : (a->insn > b->insn) - (a->insn < b->insn);
}

// A place is a source line. Local memory is one place, since its stores and loads go together.
static void try_hazard(bench *b, const hazard *h)
{
    uint32_t insns = b->module->insns.count, *owners = lw_new_ids(b->arena, insns);
    lw_map ids = {.arena = b->arena};
    LW_VEC(place) places = {0};
    for (uint32_t i = 0; i < insns; i++) {
        double cost = 0, ideal = 0;
        measure(h, &b->advisor->counts[i], &cost, &ideal);
        // A branch inside one of the toolkit's functions is not the user's to change.
        lw_location own = b->module->insns.items[i].location;
        if (cost <= ideal * h->least ||
            (h->editor == lw_edit_uniform && own.line && b->module->files.items[own.file].system))
            continue;
        lw_location at = h->editor == lw_edit_drop
                             ? (lw_location){0}
                             : lw_users_location(b->module, b->module->insns.items[i].location);
        uint32_t key[] = {at.file, at.line};
        owners[i] = lw_map_intern(&ids, key, sizeof key, places.count);
        if (owners[i] == places.count)
            LW_PUSH(b->arena, places, (place){0});
        assert(places.items);
        place *p = &places.items[owners[i]];
        *p = (place){cost - ideal > p->worst ? i : p->insn, LW_MAX(p->worst, cost - ideal),
                     p->cost + cost, p->ideal + ideal};
    }
    bool *all = LW_NEW(b->arena, bool, insns);
    for (uint32_t i = 0; i < insns; i++)
        all[i] = owners[i] != LW_NONE;
    if (places.count)
        LW_PUSH(b->arena, b->kinds, (trial){.editor = h->editor, .edit.chosen = all});
    b->places += places.count;
    b->untried += places.count - LW_MIN(places.count, PLACES);
    lw_sort(places.items, places.count, sizeof(place), compare_places);
    for (uint32_t k = 0; k < LW_MIN(places.count, PLACES); k++) {
        const place *p = &places.items[k];
        bool *chosen = LW_NEW(b->arena, bool, insns);
        for (uint32_t i = 0; i < insns; i++)
            chosen[i] = owners[i] == owners[p->insn];
        LW_PUSH(b->arena, b->trials,
                (trial){.advice = {.kind = h->kind,
                                   .insn = p->insn,
                                   .message = lw_format(b->arena, h->message,
                                                        p->cost / LW_MAX(p->ideal, 1))},
                        .editor = h->editor,
                        .edit.chosen = chosen,
                        .resident = b->advisor->sample->resident});
    }
}

static void try_batching(bench *b, uint32_t id)
{
    const lw_ssa *ssa = b->advisor->facts->ssa;
    const lw_loop *loop = &ssa->loops.items[id];
    const lw_stalls *stalls = b->advisor->timing->stalls;
    lw_ids loads = lw_independent_loads(b->arena, b->advisor->facts, id);
    if (!loads.count)
        return;
    bool *chosen = LW_NEW(b->arena, bool, b->module->insns.count), stores = false;
    uint32_t words = 0, worst = lw_node_at(ssa, loads.items[0])->insn, first = LW_NONE, last = 0;
    double caused = 0;
    for (uint32_t i = 0; i < loads.count; i++) {
        uint32_t insn = lw_node_at(ssa, loads.items[i])->insn;
        chosen[insn] = true;
        words += lw_node_op(ssa, loads.items[i])->result_count;
        caused += stalls[insn].caused;
        worst = stalls[insn].caused > stalls[worst].caused ? insn : worst;
    }
    uint32_t context = lw_node_at(ssa, loads.items[0])->context;
    for (uint32_t node = lw_block_at(ssa, loop->header)->first;
         node < lw_block_at(ssa, loop->end - 1)->end; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (n->insn == LW_NONE || n->context != context)
            continue;
        first = LW_MIN(first, n->insn);
        last = LW_MAX(last, n->insn);
        stores |= n->opcode == LW_OP_STORE && lw_node_space(ssa, node) == LW_SPACE_GLOBAL;
    }
    // What computes nothing has no node, so the loop starts with the block of its first.
    const lw_function *f = &b->module->functions.items[ssa->contexts.items[context].function];
    for (const lw_block *block = f->blocks.items; block < f->blocks.items + f->blocks.count;
         block++)
        first = first - block->first_insn < block->insn_count ? block->first_insn : first;
    if (caused < WORTH_MORE * b->advisor->timing->active)
        return;
    for (uint32_t factor = 2; factor * loads.count <= MOST_IN_FLIGHT && factor <= 8; factor *= 2) {
        lw_demand demand = b->advisor->sample->demand;
        demand.registers += (factor - 1) * words;
        lw_occupancy after = lw_occupancy_of(b->architecture, demand);
        if (!after.blocks || demand.registers > MOST_REGISTERS)
            return;
        const char *message =
            lw_format(b->arena,
                      "have %u times as many loads in flight, by loading several iterations' "
                      "values before using any%s; "
                      "that takes %u more register%s%s. A larger `#pragma unroll` does it only if "
                      "no bounds test is left between the loads",
                      factor, stores ? " or storing" : "", (factor - 1) * words,
                      lw_plural((uint64_t)(factor - 1) * words),
                      after.blocks < b->advisor->sample->resident
                          ? lw_format(b->arena, ", which leaves room for %u warps", after.warps)
                          : "");
        LW_PUSH(b->arena, b->trials,
                (trial){.advice = {.kind = "batch-loads", .insn = worst, .message = message},
                        .editor = lw_edit_batch,
                        .edit = {chosen, first, last, factor},
                        .resident = after.blocks,
                        .is_variant = factor > 2});
    }
}

// A square tile of outputs with n on a side needs 1/n of the loads for each.
static void try_reuse(bench *b, uint32_t loop, lw_space space)
{
    lw_reuse reuse = lw_find_reuse(b->arena, b->advisor, loop, space);
    uint32_t side = 4;
    while (side > 1 && (side * side * reuse.sums > MOST_SUMS || 2 * side > reuse.times))
        side /= 2;
    if (side == 1)
        return;
    const char *message =
        lw_format(b->arena,
                  "use each loaded value %u times from a register, since a block loads each about "
                  "%.0f times: let a thread compute a tile of "
                  "outputs, in a matrix product %u times as many each way. Its sums then take %u "
                  "registers, so the block may need fewer threads",
                  side, reuse.times, side, side * side * reuse.sums);
    LW_PUSH(b->arena, b->trials,
            (trial){.advice = {.kind = "reuse", .insn = reuse.worst, .message = message},
                    .editor = lw_edit_reuse,
                    .edit = {.chosen = reuse.spared, .factor = side},
                    .resident = b->advisor->sample->resident});
}

static bool is_worth_tiling(const bench *b, const trial *tiling)
{
    for (const trial *t = b->trials.items; t < b->trials.items + b->trials.count; t++)
        if (t->good && t->advice.gain > tiling->advice.gain)
            return false;
    return tiling->advice.gain >= WORTH_TILING;
}

static const char *describe_cuts(lw_arena *arena, lw_demand from, lw_demand to)
{
    const char *registers = to.registers < from.registers
                                ? lw_format(arena, "registers from %u to %u a thread",
                                            from.registers, to.registers)
                                : NULL,
               *shared = to.shared < from.shared
                             ? lw_format(arena, "shared memory from %u to %u bytes a block",
                                         from.shared, to.shared)
                             : NULL;
    return lw_format(arena, "%s%s%s", registers ? registers : "",
                     registers && shared ? " and " : "", shared ? shared : "");
}

static void try_occupancy(bench *b)
{
    const lw_sample *sample = b->advisor->sample;
    lw_occupancy now = lw_occupancy_of(b->architecture, sample->demand);
    uint32_t most = (uint32_t)LW_MIN(now.limits[LW_LIMIT_WARPS], sample->per_sm),
             each = now.warps / LW_MAX(now.blocks, 1), tried = now.blocks;
    lw_cliff cliff = lw_cliff_above(b->architecture, sample->demand);
    for (; cliff.exists && tried < most; cliff = lw_cliff_above(b->architecture, cliff.demand)) {
        uint32_t blocks = cliff.warps / each;
        // Steps of a third are enough, where blocks are small.
        if (3 * blocks < 4 * tried && blocks < most && tried > now.blocks)
            continue;
        LW_PUSH(
            b->arena, b->trials,
            (trial){.advice = {.kind = "occupancy",
                               .insn = LW_NONE,
                               .message = lw_format(
                                   b->arena, "raise occupancy from %u to %u warps, by cutting %s",
                                   now.warps, cliff.warps,
                                   describe_cuts(b->arena, sample->demand, cliff.demand))},
                    .resident = blocks,
                    .is_variant = tried > now.blocks});
        tried = blocks;
    }
    if (now.limiter == LW_LIMIT_BLOCKS && most > now.blocks)
        LW_PUSH(b->arena, b->trials,
                (trial){.advice = {.kind = "occupancy",
                                   .insn = LW_NONE,
                                   .message =
                                       lw_format(b->arena,
                                                 "raise occupancy from %u to %u warps with larger "
                                                 "blocks, since an SM holds only %u blocks",
                                                 now.warps, most * each, now.blocks)},
                        .resident = most});
}

// The cycles with these edits made, or 0 if one of them cannot be.
static double cycles_after(const bench *b, const trial *trials, uint32_t count, uint32_t resident)
{
    lw_arena arena = {0};
    lw_sample sample = *b->advisor->sample;
    sample.traces.items =
        lw_copy(&arena, sample.traces.items, sample.traces.count, sizeof *sample.traces.items);
    sample.resident = resident;
    bool good = true;
    for (uint32_t i = 0; good && i < count; i++)
        good = !trials[i].editor || trials[i].editor(&arena, &sample, &trials[i].edit);
    double cycles = good ? lw_estimate(&arena, &sample).cycles : 0;
    lw_arena_free(&arena);
    return cycles;
}

static void run_trials(void *data)
{
    bench *b = data;
    double before = b->advisor->timing->cycles;
    for (uint32_t i = 0; (i = b->next++) < b->trials.count + (b->places > 1);) {
        if (i == b->trials.count) {
            b->together =
                1 - cycles_after(b, b->kinds.items, b->kinds.count, b->advisor->sample->resident) /
                        before;
            continue;
        }
        trial *t = &b->trials.items[i];
        t->advice.cycles = cycles_after(b, t, 1, t->resident);
        t->advice.gain = 1 - t->advice.cycles / before;
        t->good = t->advice.cycles > 0;
    }
}

static int compare_advice(const void *left, const void *right)
{
    const lw_advice *a = left, *b = right;
    return a->gain != b->gain ? (a->gain < b->gain) - (a->gain > b->gain)
                              : (a->insn > b->insn) - (a->insn < b->insn);
}

lw_advice_list lw_advise(lw_arena *arena, const lw_advisor *advisor, double *together,
                         uint32_t *untried)
{
    bench b = {.arena = arena,
               .advisor = advisor,
               .module = advisor->sample->module,
               .architecture = lw_architecture_of((uint32_t)advisor->sample->card->architecture)};
    for (size_t i = 0; i < LW_COUNT(hazards); i++)
        try_hazard(&b, &hazards[i]);
    for (uint32_t loop = 1; advisor->facts && loop < advisor->facts->ssa->loops.count; loop++) {
        try_batching(&b, loop);
        try_reuse(&b, loop, LW_SPACE_GLOBAL);
        try_reuse(&b, loop, LW_SPACE_SHARED);
    }
    try_occupancy(&b);
    lw_run_threads(LW_MIN(LW_MIN(advisor->threads, MOST_THREADS), b.trials.count), run_trials, &b);
    lw_advice_list list = {0};
    bool offered = false;
    for (const trial *t = b.trials.items; t && t < b.trials.items + b.trials.count; t++) {
        if (t->editor == lw_edit_reuse && !is_worth_tiling(&b, t))
            continue;
        offered &= t->is_variant;
        if (t->good && !offered)
            LW_PUSH(arena, list, t->advice);
        else if (t->good && t->advice.cycles < LW_LAST(list).cycles * (1 - WORTH_MORE))
            LW_LAST(list) = t->advice;
        offered |= t->good;
    }
    for (uint32_t i = 0; i < list.count; i++)
        list.items[i].gain = LW_MAX(list.items[i].gain, 0);
    lw_sort(list.items, list.count, sizeof *list.items, compare_advice);
    *untried = b.untried;
    *together = LW_MAX(b.places == 1 ? b.trials.items[0].advice.gain : b.together, 0);
    return list;
}
