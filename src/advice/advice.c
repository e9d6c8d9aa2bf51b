// Makes advice by trial. The counts say on which lines each hazard is worst. A trial edits the
// traces to remove one hazard, and runs the cycle model again. The trials run in parallel.

#include "advice/advice.h"

#include "advice/edits.h"
#include "advice/reuse.h"
#include "analysis/chains.h"
#include "os/system.h"

#include <stdatomic.h>

enum {
    MOST_LINES = 3,      // source lines that get a trial, for each kind of hazard
    MOST_THREADS = 4,    // host threads; each needs a copy of the traces
    MOST_IN_FLIGHT = 16, // loads in one batch
    MOST_REGISTERS = 255,
    MOST_ACCUMULATORS = 64, // sums that the advice may ask one thread to keep
};

// A costlier fix is offered only if it gains this much more than a cheaper one.
static const double LEAST_EXTRA_GAIN = 0.02;

// Tiling means a new kernel, so it is offered only if it gains this much, and more than any other
// fix.
static const double LEAST_TILING_GAIN = 0.2;

typedef struct trial {
    lw_advice advice;
    lw_trace_editor *editor; // NULL if only the occupancy changes
    lw_edit edit;
    uint32_t resident;   // blocks that an SM holds after the change
    bool is_alternative; // it is a costlier version of the previous trial
    bool good;           // the edit could be made
} trial;

typedef struct trial_set {
    lw_arena *arena;
    const lw_advice_inputs *inputs;
    const lw_module *module;
    const lw_architecture *architecture;
    LW_VEC(trial) trials;
    LW_VEC(trial) combined; // one edit for each kind of hazard, over all its lines
    uint32_t lines;         // source lines with a hazard, counted once for each kind
    uint32_t untried;       // those that got no trial
    double together;        // the gain from all the combined edits
    _Atomic uint32_t next;  // the next trial for a thread to take
} trial_set;

typedef struct hazard_cost {
    double cost, ideal; // what an instruction took, and what it would take without the hazard
} hazard_cost;

static hazard_cost global_sectors(const uint64_t *n)
{
    return (hazard_cost){
        (double)(n[LW_COUNT_GLOBAL_LOAD_SECTORS] + n[LW_COUNT_GLOBAL_STORE_SECTORS]),
        (double)(n[LW_COUNT_GLOBAL_LOAD_IDEAL] + n[LW_COUNT_GLOBAL_STORE_IDEAL])};
}

static hazard_cost shared_wavefronts(const uint64_t *n)
{
    return (hazard_cost){(double)n[LW_COUNT_SHARED_WAVEFRONTS], (double)n[LW_COUNT_SHARED_IDEAL]};
}

static hazard_cost constant_passes(const uint64_t *n)
{
    return (hazard_cost){(double)(n[LW_COUNT_CONSTANT_LOADS] + n[LW_COUNT_CONSTANT_REPLAYS]),
                         (double)n[LW_COUNT_CONSTANT_LOADS]};
}

static hazard_cost divergent_branches(const uint64_t *n)
{
    return (hazard_cost){(double)n[LW_COUNT_DIVERGENT_BRANCHES], 0};
}

static hazard_cost local_sectors(const uint64_t *n)
{
    return (hazard_cost){(double)(n[LW_COUNT_LOCAL_LOAD_SECTORS] + n[LW_COUNT_LOCAL_STORE_SECTORS]),
                         0};
}

typedef struct hazard_kind {
    const char *name;
    lw_trace_editor *editor;
    hazard_cost (*cost_of)(const uint64_t *counts);
    double threshold;     // the ratio of cost to ideal above which an instruction has the hazard
    bool ignores_toolkit; // inside one of the toolkit's functions, it is not the user's to change
    bool spans_lines;    // its instructions can only be removed together, so they count as one line
    const char *message; // a format that may take the ratio of cost to ideal
} hazard_kind;

static const hazard_kind hazard_kinds[] = {
    {"coalesce", lw_coalesce_accesses, global_sectors, .threshold = 1.5,
     .message = "coalesce this access, which touches %.1f times the sectors that it needs: let "
                "neighbouring lanes take neighbouring elements"},
    {"pad", lw_remove_replays, shared_wavefronts, .threshold = 1.2,
     .message = "pad this tile or reorder its indices, since bank conflicts make the access take "
                "%.1f times the wavefronts"},
    {"constant-index", lw_remove_replays, constant_passes, .threshold = 1.2,
     .message = "move this table to global or shared memory, since each constant load is replayed "
                "for %.1f addresses"},
    {"uniform-branch", lw_make_branch_uniform, divergent_branches, .ignores_toolkit = true,
     .message =
         "make this branch uniform, by grouping the threads that go the same way into warps"},
    {"local-memory", lw_drop_instructions, local_sectors, .spans_lines = true,
     .message = "keep in registers what the kernel has in local memory, most of all here: index "
                "arrays by constants, and allow it more registers"},
};

/// One kind of hazard on one source line.
typedef struct hazard_line {
    uint32_t insn;      // the instruction whose cost exceeds its ideal by the most
    double worst;       // that excess
    double cost, ideal; // sums over the line's instructions
} hazard_line;

static int compare_lines(const void *left, const void *right)
{
    const hazard_line *a = left, *b = right;
    double difference = (b->cost - b->ideal) - (a->cost - a->ideal);
    return difference != 0 ? (difference > 0) - (difference < 0)
                           : (a->insn > b->insn) - (a->insn < b->insn);
}

static void add_hazard_trials(trial_set *set, const hazard_kind *kind)
{
    uint32_t insns = set->module->insns.count, *line_ids = lw_new_ids(set->arena, insns);
    lw_map ids = {.arena = set->arena};
    LW_VEC(hazard_line) lines = {0};
    for (uint32_t i = 0; i < insns; i++) {
        hazard_cost counted = kind->cost_of(set->inputs->counts[i].of);
        double cost = counted.cost, ideal = counted.ideal;
        lw_location location = set->module->insns.items[i].location;
        bool in_toolkit = location.line && set->module->files.items[location.file].system;
        if (cost <= ideal * kind->threshold || (kind->ignores_toolkit && in_toolkit))
            continue;
        lw_location at =
            kind->spans_lines ? (lw_location){0} : lw_user_code_location(set->module, location);
        uint32_t key[] = {at.file, at.line};
        line_ids[i] = lw_map_intern(&ids, key, sizeof key, lines.count);
        if (line_ids[i] == lines.count)
            LW_PUSH(set->arena, lines, (hazard_line){0});
        assert(lines.items);
        hazard_line *p = &lines.items[line_ids[i]];
        *p = (hazard_line){cost - ideal > p->worst ? i : p->insn, LW_MAX(p->worst, cost - ideal),
                           p->cost + cost, p->ideal + ideal};
    }
    bool *all = LW_NEW(set->arena, bool, insns);
    for (uint32_t i = 0; i < insns; i++)
        all[i] = line_ids[i] != LW_NONE;
    if (lines.count)
        LW_PUSH(set->arena, set->combined, (trial){.editor = kind->editor, .edit.chosen = all});
    set->lines += lines.count;
    set->untried += lines.count - LW_MIN(lines.count, MOST_LINES);
    lw_sort(lines.items, lines.count, sizeof(hazard_line), compare_lines);
    for (uint32_t k = 0; k < LW_MIN(lines.count, MOST_LINES); k++) {
        const hazard_line *p = &lines.items[k];
        bool *chosen = LW_NEW(set->arena, bool, insns);
        for (uint32_t i = 0; i < insns; i++)
            chosen[i] = line_ids[i] == line_ids[p->insn];
        LW_PUSH(set->arena, set->trials,
                (trial){.advice = {.kind = kind->name,
                                   .insn = p->insn,
                                   .message = lw_format(set->arena, kind->message,
                                                        p->cost / LW_MAX(p->ideal, 1))},
                        .editor = kind->editor,
                        .edit.chosen = chosen,
                        .resident = set->inputs->sample->resident});
    }
}

static void add_batching_trials(trial_set *set, uint32_t id)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    const lw_loop *loop = &ssa->loops.items[id];
    const lw_stalls *stalls = set->inputs->timing->stalls;
    lw_ids loads = lw_independent_loads(set->arena, set->inputs->facts, id);
    if (!loads.count)
        return;
    bool *chosen = LW_NEW(set->arena, bool, set->module->insns.count), stores = false;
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
    // An instruction that computes nothing has no node, so move `first` back to the start of its
    // block.
    const lw_function *f = &set->module->functions.items[ssa->contexts.items[context].function];
    for (const lw_block *block = f->blocks.items; block < f->blocks.items + f->blocks.count;
         block++)
        first = first - block->first_insn < block->insn_count ? block->first_insn : first;
    if (caused < LEAST_EXTRA_GAIN * set->inputs->timing->active)
        return;
    for (uint32_t factor = 2; factor * loads.count <= MOST_IN_FLIGHT && factor <= 8; factor *= 2) {
        lw_demand demand = set->inputs->sample->demand;
        demand.registers += (factor - 1) * words;
        lw_occupancy after = lw_occupancy_of(set->architecture, demand);
        if (!after.blocks || demand.registers > MOST_REGISTERS)
            return;
        const char *message =
            lw_format(set->arena,
                      "have %u times as many loads in flight, by loading several iterations' "
                      "values before using any%s; "
                      "that takes %u more register%s%s. A larger `#pragma unroll` does it only if "
                      "no bounds test is left between the loads",
                      factor, stores ? " or storing" : "", (factor - 1) * words,
                      lw_plural((uint64_t)(factor - 1) * words),
                      after.blocks < set->inputs->sample->resident
                          ? lw_format(set->arena, ", which leaves room for %u warps", after.warps)
                          : "");
        LW_PUSH(set->arena, set->trials,
                (trial){.advice = {.kind = "batch-loads", .insn = worst, .message = message},
                        .editor = lw_batch_loads,
                        .edit = {.chosen = chosen,
                                 .loop_first = first,
                                 .loop_last = last,
                                 .batch_iterations = factor},
                        .resident = after.blocks,
                        .is_alternative = factor > 2});
    }
}

// A square tile of outputs with n on a side needs 1/n of the loads for each.
static void add_reuse_trial(trial_set *set, uint32_t loop, lw_space space)
{
    lw_reuse reuse = lw_find_reuse(set->arena, set->inputs, loop, space);
    uint32_t side = 4;
    while (side > 1 && (side * side * reuse.accumulators > MOST_ACCUMULATORS ||
                        2 * side > reuse.loads_per_value))
        side /= 2;
    if (side == 1)
        return;
    const char *message =
        lw_format(set->arena,
                  "use each loaded value %u times from a register, since a block loads each about "
                  "%.0f times: let a thread compute a tile of "
                  "outputs, in a matrix product %u times as many each way. Its sums then take %u "
                  "registers, so the block may need fewer threads",
                  side, reuse.loads_per_value, side, side * side * reuse.accumulators);
    LW_PUSH(set->arena, set->trials,
            (trial){.advice = {.kind = "reuse", .insn = reuse.first_load, .message = message},
                    .editor = lw_reuse_loads,
                    .edit = {.chosen = reuse.reduced, .uses_per_load = side},
                    .resident = set->inputs->sample->resident});
}

static bool is_worth_tiling(const trial_set *set, const trial *tiling)
{
    for (const trial *t = set->trials.items; t < set->trials.items + set->trials.count; t++)
        if (t->good && t->advice.gain > tiling->advice.gain)
            return false;
    return tiling->advice.gain >= LEAST_TILING_GAIN;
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

static void add_occupancy_trials(trial_set *set)
{
    const lw_sample *sample = set->inputs->sample;
    lw_occupancy now = lw_occupancy_of(set->architecture, sample->demand);
    uint32_t most = (uint32_t)LW_MIN(now.limits[LW_LIMIT_WARPS], sample->blocks_per_sm),
             block_warps = now.warps / LW_MAX(now.blocks, 1), tried = now.blocks;
    lw_cliff cliff = lw_cliff_above(set->architecture, sample->demand);
    for (; cliff.exists && tried < most; cliff = lw_cliff_above(set->architecture, cliff.demand)) {
        uint32_t blocks = cliff.warps / block_warps;
        // Where blocks are small, try only steps that add at least a third more.
        if (3 * blocks < 4 * tried && blocks < most && tried > now.blocks)
            continue;
        LW_PUSH(
            set->arena, set->trials,
            (trial){.advice = {.kind = "occupancy",
                               .insn = LW_NONE,
                               .message = lw_format(
                                   set->arena, "raise occupancy from %u to %u warps, by cutting %s",
                                   now.warps, cliff.warps,
                                   describe_cuts(set->arena, sample->demand, cliff.demand))},
                    .resident = blocks,
                    .is_alternative = tried > now.blocks});
        tried = blocks;
    }
    if (now.limiter == LW_LIMIT_BLOCKS && most > now.blocks)
        LW_PUSH(set->arena, set->trials,
                (trial){.advice = {.kind = "occupancy",
                                   .insn = LW_NONE,
                                   .message =
                                       lw_format(set->arena,
                                                 "raise occupancy from %u to %u warps with larger "
                                                 "blocks, since an SM holds only %u blocks",
                                                 now.warps, most * block_warps, now.blocks)},
                        .resident = most});
}

// The launch's cycles after these edits, or 0 if one of them cannot be made.
static double cycles_after(const trial_set *set, const trial *trials, uint32_t count,
                           uint32_t resident)
{
    lw_arena arena = {0};
    lw_sample sample = *set->inputs->sample;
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

// The index one past the last trial stands for all the combined edits together.
static void run_trials(void *data)
{
    trial_set *set = data;
    double before = set->inputs->timing->cycles;
    for (uint32_t i = 0; (i = set->next++) < set->trials.count + (set->lines > 1);) {
        if (i == set->trials.count) {
            set->together = 1 - cycles_after(set, set->combined.items, set->combined.count,
                                             set->inputs->sample->resident) /
                                    before;
            continue;
        }
        trial *t = &set->trials.items[i];
        t->advice.cycles = cycles_after(set, t, 1, t->resident);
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

lw_advice_list lw_advise(lw_arena *arena, const lw_advice_inputs *inputs, double *together,
                         uint32_t *untried)
{
    trial_set set = {.arena = arena,
                     .inputs = inputs,
                     .module = inputs->sample->module,
                     .architecture =
                         lw_architecture_of((uint32_t)inputs->sample->card->architecture)};
    for (size_t i = 0; i < LW_COUNT(hazard_kinds); i++)
        add_hazard_trials(&set, &hazard_kinds[i]);
    for (uint32_t loop = 1; inputs->facts && loop < inputs->facts->ssa->loops.count; loop++) {
        add_batching_trials(&set, loop);
        add_reuse_trial(&set, loop, LW_SPACE_GLOBAL);
        add_reuse_trial(&set, loop, LW_SPACE_SHARED);
    }
    add_occupancy_trials(&set);
    lw_run_threads(LW_MIN(LW_MIN(inputs->threads, MOST_THREADS), set.trials.count), run_trials,
                   &set);
    lw_advice_list list = {0};
    bool offered = false;
    for (const trial *t = set.trials.items; t && t < set.trials.items + set.trials.count; t++) {
        if (t->editor == lw_reuse_loads && !is_worth_tiling(&set, t))
            continue;
        offered &= t->is_alternative;
        if (t->good && !offered)
            LW_PUSH(arena, list, t->advice);
        else if (t->good && t->advice.cycles < LW_LAST(list).cycles * (1 - LEAST_EXTRA_GAIN))
            LW_LAST(list) = t->advice;
        offered |= t->good;
    }
    for (uint32_t i = 0; i < list.count; i++)
        list.items[i].gain = LW_MAX(list.items[i].gain, 0);
    lw_sort(list.items, list.count, sizeof *list.items, compare_advice);
    *untried = set.untried;
    *together = LW_MAX(set.lines == 1 ? set.trials.items[0].advice.gain : set.together, 0);
    return list;
}
