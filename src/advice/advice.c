// Makes advice by trial. A trial edits the traces as one change to the kernel would, and runs the
// cycle model again. The trials run in parallel.

#include "advice/advice.h"

#include "advice/trials.h"
#include "analysis/footprint.h"
#include "os/system.h"

#include <stdatomic.h>

enum {
    MOST_THREADS = 4, // host threads; each needs a copy of the traces
};

// The least gain for which a new kernel is advised.
static const double LEAST_REWRITING_GAIN = 0.2;

// The gain at which a hazard is to be mended before the work is regrouped.
static const double COSTLY_FAULT = 0.1;

typedef struct runner {
    lw_trials set;
    double together;       // the gain from all the combined edits
    _Atomic uint32_t next; // the next trial for a thread to take
} runner;

static const uint32_t *find_access_bytes(lw_arena *arena, const lw_advice_inputs *inputs)
{
    uint32_t *bytes = LW_NEW(arena, uint32_t, inputs->sample->module->insns.count);
    const lw_ssa *ssa = inputs->facts ? inputs->facts->ssa : NULL;
    for (uint32_t node = 0; ssa && node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (n->insn != LW_NONE && (n->opcode == LW_OP_LOAD || n->opcode == LW_OP_STORE) &&
            lw_node_space(ssa, node) != LW_SPACE_CONSTANT)
            bytes[n->insn] = LW_MAX(bytes[n->insn], lw_access_bytes(ssa, node));
    }
    return bytes;
}

// The launch's cycles after these edits, or 0 if one of them cannot be made.
static double cycles_after(const lw_trials *set, const lw_trial *trials, uint32_t count)
{
    lw_arena arena = {0};
    lw_sample sample = *set->inputs->sample;
    sample.traces.items =
        lw_copy(&arena, sample.traces.items, sample.traces.count, sizeof *sample.traces.items);
    sample.resident = trials->resident ? trials->resident : sample.resident;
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
    runner *r = data;
    lw_trials *set = &r->set;
    double before = set->inputs->timing->cycles;
    for (uint32_t i = 0; (i = r->next++) < set->trials.count + (set->lines > 1);) {
        if (i == set->trials.count) {
            r->together = 1 - cycles_after(set, set->combined.items, set->combined.count) / before;
            continue;
        }
        lw_trial *t = &set->trials.items[i];
        t->advice.cycles = cycles_after(set, t, 1);
        t->advice.gain = LW_MAX(1 - t->advice.cycles / before, 0);
        t->good = t->advice.cycles > 0;
    }
}

static bool has_costly_fault(const lw_trials *set)
{
    for (const lw_trial *t = set->trials.items; t < set->trials.items + set->trials.count; t++)
        if (t->good && (t->advice.is_counted || t->mends_arithmetic) &&
            t->advice.gain >= COSTLY_FAULT)
            return true;
    return false;
}

static bool is_offered(const lw_trials *set, const lw_trial *trial)
{
    if (!trial->good || trial->offer == LW_OFFER_ALWAYS)
        return trial->good;
    if (trial->offer == LW_OFFER_IF_GAINS)
        return trial->advice.gain >= LW_LEAST_GAIN;
    if (trial->offer == LW_OFFER_IF_SOUND)
        return trial->advice.gain >= LW_LEAST_GAIN && !has_costly_fault(set);
    for (const lw_trial *t = set->trials.items; t < set->trials.items + set->trials.count; t++)
        if (t->good && t->advice.gain > trial->advice.gain)
            return false;
    return trial->advice.gain >= LEAST_REWRITING_GAIN;
}

static int compare_advice(const void *left, const void *right)
{
    const lw_advice *a = left, *b = right;
    return a->gain != b->gain ? (a->gain < b->gain) - (a->gain > b->gain)
                              : (a->insn > b->insn) - (a->insn < b->insn);
}

static lw_advice_list rank(const lw_trials *set)
{
    lw_advice_list list = {0};
    bool has_version = false; // the last advice is a cheaper version of this trial
    for (uint32_t i = 0; i < set->trials.count; i++) {
        const lw_trial *t = &set->trials.items[i];
        has_version &= t->is_alternative;
        if (!is_offered(set, t))
            continue;
        if (!has_version)
            LW_PUSH(set->arena, list, t->advice);
        else if (t->advice.cycles < LW_LAST(list).cycles * (1 - LW_LEAST_EXTRA_GAIN))
            LW_LAST(list) = t->advice;
        has_version = true;
    }
    lw_sort(list.items, list.count, sizeof *list.items, compare_advice);
    return list;
}

lw_advice_list lw_advise(lw_arena *arena, const lw_advice_inputs *inputs, double *together,
                         uint32_t *untried)
{
    runner r = {
        .set = {.arena = arena,
                .inputs = inputs,
                .module = inputs->sample->module,
                .architecture = lw_architecture_of((uint32_t)inputs->sample->card->architecture),
                .access_bytes = find_access_bytes(arena, inputs),
                .hazards = lw_find_hazards(arena, inputs)}};
    lw_trials *set = &r.set;
    lw_try_counted_hazards(set);
    if (inputs->facts) {
        lw_try_other_loads(set);
        lw_try_vectors(set);
        lw_try_sharing_rows(set);
        lw_try_cheaper_arithmetic(set);
    }
    lw_try_shapes(set);
    lw_run_threads(LW_MIN(LW_MIN(inputs->threads, MOST_THREADS), set->trials.count), run_trials,
                   &r);
    *untried = set->untried;
    *together = LW_MAX(set->lines == 1 ? set->trials.items[0].advice.gain : r.together, 0);
    return rank(set);
}
