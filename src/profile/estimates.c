// A profile's timing: chooses the card, samples the launch before it runs, and models it
// afterwards.

#include "profile/estimates.h"

#include "advice/advice.h"
#include "advice/numba.h"
#include "advice/triton.h"
#include "analysis/analyse.h"
#include "os/system.h"
#include "profile/range.h"
#include "profile/throughput.h"
#include "timing/roles.h"

#include <string.h>

// A unit that is busy for this share of the time is what limits the kernel.
static const double AT_LIMIT = 0.8;
// A block with this many times the mean of instructions may outlast all the rest.
static const double UNEQUAL = 1.5;
// More resident warps are of no use once utilisation reaches this share of the best.
static const double NEARLY_BEST = 0.95;

static bool choose_card(lw_binder *b, const lw_card *given, lw_estimator *e)
{
    const lw_profile_settings *settings = e->settings;
    uint32_t architecture =
        settings->architecture ? settings->architecture : b->unit->kernel->architecture;
    if (given) {
        e->card = *given;
    } else if (lw_card_for(architecture, &e->card)) {
        lw_assume(b, "sm_%u was timed as the %s; name another card with --target", architecture,
                  e->card.title);
    } else {
        lw_assume(b,
                  "lanewise has no card of sm_%u, so there are counts and no timing; to describe "
                  "one, see `lanewise cards`",
                  architecture);
        return false;
    }
    if (settings->clock_mhz)
        e->card.clock_mhz = settings->clock_mhz;
    return true;
}

bool lw_begin_estimates(lw_arena *arena, lw_binder *b, const lw_card *card,
                        const lw_profile_settings *settings, lw_estimator *e)
{
    *e = (lw_estimator){.arena = arena, .unit = b->unit, .settings = settings};
    const lw_kernel *k = b->unit->kernel;
    if (!k || e->settings->counts_only || !choose_card(b, card, e))
        return true;
    lw_problem problem = {.arena = b->arena};
    lw_demand demand = {k->threads, k->registers, k->shared + k->dynamic_shared,
                        b->unit->resources->barriers};
    e->sampled = lw_take_sample(b->arena, &b->dispatch, &e->card, demand, &e->sample, &problem);
    e->failure = problem.message;
    return problem.status != LW_CANCELLED ||
           LW_FAIL(b->problem, LW_CANCELLED, "%s", problem.message);
}

lw_facts *lw_facts_of_launch(lw_binder *b, lw_estimator *e)
{
    static const lw_arguments none;
    const uint32_t *block = b->dispatch.block;
    lw_launch_info launch = {
        .waves = b->dispatch.wave, .block = {block[0], block[1], block[2]}, .arguments = &none};
    if (!e->facts)
        e->facts = lw_facts_find(b->arena, b->unit->module, b->dispatch.entry, &launch,
                                 &(lw_problem){.arena = b->arena});
    return e->facts;
}

const lw_instruction_place *lw_place_of_instruction(lw_estimator *e, uint32_t id)
{
    lw_arena *arena = e->arena;
    if (id == LW_NONE || e->places[id])
        return id == LW_NONE ? NULL : e->places[id];
    const lw_insn *insn = &e->unit->module->insns.items[id];
    lw_location at = lw_user_code_location(e->unit->module, insn->location);
    const lw_known_file *file = at.line ? &e->unit->files.items[at.file] : NULL;
    lw_instruction_place place = {
        lw_strdup(arena, file ? file->path : e->unit->kernel->file),
        lw_strdup(arena, insn->display_text),
        insn->machine ? lw_format(arena, "%s%s", insn->machine->mnemonic, insn->machine->modifiers)
                      : NULL,
        at.line,
        insn->address,
        file && file->source ? lw_source_line(arena, file->source, at.line) : NULL};
    return e->places[id] = lw_copy(arena, &place, 1, sizeof place);
}

static void note_what_is_left_out(lw_binder *b, const lw_counts *counts)
{
    const lw_module *module = b->unit->module;
    for (uint32_t i = 0; i < module->insns.count; i++) {
        const lw_op *op = module->ops.items + module->insns.items[i].first_op;
        if (counts[i].of[LW_COUNT_WARP_INSTRUCTIONS] &&
            module->insns.items[i].properties & (LW_INSN_SLEEPS | LW_INSN_READS_CLOCK))
            lw_assume(b, "the model does not sleep or keep the kernel's clock, so a wait for "
                         "either is mistimed");
        for (uint32_t k = 0;
             counts[i].of[LW_COUNT_WARP_INSTRUCTIONS] && k < module->insns.items[i].op_count; k++) {
            if (op[k].method == LW_METHOD_NEXT_WORK)
                lw_assume(b, "cluster launch control was always refused, so the model starts a "
                             "block for each tile, and overlaps no epilogue with the next tile");
            if (op[k].opcode == LW_OP_IMAGE_READ)
                lw_assume(b, "the model times a texture fetch as a load of one texel from memory "
                             "in rows, which has not been checked against a card");
            if (op[k].method == LW_METHOD_PHASE_80)
                lw_assume(b, "the model does not wait at an mbarrier, but only repeats the run's "
                             "tests of it");
        }
    }
}

// If one block runs far longer than the rest, the launch lasts until it ends. This times that block
// alone, starting when the blocks before it have had their share of the time, and keeps that timing
// if it is the longer.
static void try_longest_block(lw_binder *b, lw_estimator *e, const lw_executed *outcome)
{
    lw_sample alone = e->sample;
    double traced = 0, ratio = (double)outcome->longest / e->sample.launch_instructions;
    for (uint32_t i = 0; i < alone.traces.count; i++)
        traced = LW_MAX(traced, (double)alone.traces.items[i].instructions);
    if (outcome->in_order ||
        (ratio < UNEQUAL && (alone.is_partial || (double)outcome->longest < UNEQUAL * traced)) ||
        !lw_sample_block(b->arena, &b->dispatch, outcome->longest_block, &alone,
                         &(lw_problem){.arena = b->arena}))
        return;
    alone.launch_instructions = (double)outcome->longest;
    uint64_t first_wave = (uint64_t)e->card.sms * e->sample.resident;
    if (outcome->longest_block >= first_wave)
        alone.start_cycle = (e->timing.cycles - lw_launch_cycles(&alone)) *
                            (double)outcome->longest_block / (double)e->sample.blocks;
    lw_timing timing = lw_estimate(b->arena, &alone);
    if (timing.cycles <= e->timing.cycles)
        return;
    if (ratio >= UNEQUAL)
        lw_assume(b,
                  "block %llu runs %.1f times the mean number of instructions and finishes last, "
                  "so the time, stalls and advice are those of that block alone on an SM",
                  (unsigned long long)outcome->longest_block, ratio);
    e->sample = alone;
    e->timing = timing;
}

static void summarise(const lw_estimator *e, lw_arena *arena, lw_estimates *out)
{
    const lw_card *card = &e->card;
    const lw_sample *sample = &e->sample;
    const lw_timing *t = &e->timing;
    *out = (lw_estimates){
        .card = lw_strdup(arena, card->name),
        .card_title = lw_strdup(arena, card->title),
        .clock_mhz = card->clock_mhz,
        .cycles = t->cycles,
        .launch_cycles = lw_launch_cycles(sample),
        .duration_ns = t->cycles * 1000 / card->clock_mhz,
        .issue_utilisation = LW_MIN(t->issued / LW_MAX(t->active, 1), 1),
        .sms = (uint32_t)card->sms,
        .resident_warps = (uint32_t)LW_MIN(sample->resident, sample->blocks_per_sm) *
                          sample->traces.items[0].warp_count,
        .warps_that_fit = sample->resident * sample->traces.items[0].warp_count,
        .blocks_modelled = t->blocks_replayed,
        .instructions_modelled = t->instructions_replayed,
    };
    for (uint32_t i = 0; i < sample->module->insns.count; i++)
        lw_stalls_add(&out->stalls, &t->stalls[i], 1 / t->issued);
    for (lw_unit_kind unit = 0; unit < LW_UNITS; unit++) {
        out->busy[unit] = LW_MIN(t->busy[unit] / (t->cycles - out->launch_cycles), 1);
        out->busiest = out->busy[unit] > out->busy[out->busiest] ? unit : out->busiest;
    }
    out->at_limit = out->busy[out->busiest] >= AT_LIMIT;
}

static void add_advice(lw_binder *b, lw_estimator *e, const lw_counts *counts, lw_estimates *out)
{
    lw_arena *arena = e->arena;
    lw_advice_inputs advisor = {&e->sample,
                                &e->timing,
                                counts,
                                lw_facts_of_launch(b, e),
                                b->dispatch.threads,
                                b->unit->files.items,
                                e->sample.blocks != (uint64_t)b->dispatch.grid[0] *
                                                        b->dispatch.grid[1] * b->dispatch.grid[2] ||
                                    out->by_one_block,
                                b->unit->kernel};
    if (!advisor.facts)
        lw_assume(b, "the kernel's loops could not be analysed, so only the counted hazards and "
                     "the launch have advice");
    out->is_advised = true;
    lw_advice_list list = lw_advise(b->arena, &advisor, &out->gain_together, &out->untried);
    if (b->unit->kernel->triton_warps)
        lw_advise_for_triton(b->arena, &advisor, &list, &out->gain_together);
    if (b->unit->kernel->is_numba)
        lw_advise_for_numba(b->arena, &list);
    for (uint32_t i = 0; i < list.count; i++) {
        lw_advice advice = list.items[i];
        advice.message = lw_strdup(arena, advice.message);
        advice.place = advice.insn == LW_NONE ? (lw_instruction_place){.file = NULL}
                                              : *lw_place_of_instruction(e, advice.insn);
        LW_PUSH(arena, out->advice, advice);
    }
}

static void add_sweep(lw_arena *scratch, lw_arena *arena, const lw_sample *sample,
                      lw_estimates *out)
{
    lw_sweep sweep = lw_sweep_warps(scratch, sample);
    double best = 0;
    for (uint32_t i = 0; i < sweep.count; i++) {
        LW_PUSH(arena, out->sweep,
                (lw_occupancy_point){sweep.items[i].warps, sweep.items[i].utilisation});
        best = LW_MAX(best, sweep.items[i].utilisation);
        out->instructions_modelled += sweep.items[i].instructions_replayed;
    }
    for (uint32_t i = sweep.count; i--;)
        out->useful_warps = sweep.items[i].utilisation >= NEARLY_BEST * best ? sweep.items[i].warps
                                                                             : out->useful_warps;
}

static void find_warmth(lw_binder *b, lw_estimator *e, const lw_executed *outcome)
{
    lw_sample *sample = &e->sample;
    // The survey extrapolates from the first blocks, and cannot see later ones use the same data.
    double reached = 0;
    for (uint32_t i = 0; i < outcome->reached.count; i++)
        reached += (double)outcome->reached.items[i].bytes;
    sample->footprint = LW_MIN(sample->footprint, reached);
    if (e->settings->warm)
        sample->warmth = (lw_warmth){true, lw_share_left_in_l2(&e->card, sample->footprint)};
    else if (e->settings->history)
        sample->warmth =
            lw_inherited_warmth(e->settings->history, &e->card, sample->module, outcome);
    if (e->settings->warm || sample->warmth.resident > 0)
        lw_assume(b, "the launch follows %s, which leaves %.0f%% of its data in L2",
                  e->settings->warm ? "itself" : "others", 100 * sample->warmth.resident);
}

// The cycles, without the overhead, of the same launch later in a program.
static double cycles_again(const lw_estimator *e, double resident)
{
    lw_sample sample = e->sample;
    sample.warmth = (lw_warmth){true, resident};
    if (e->sample.warmth.follows && e->sample.warmth.resident == resident)
        return e->timing.cycles - lw_launch_cycles(&sample);
    lw_arena arena = {0};
    double cycles = lw_estimate(&arena, &sample).cycles;
    lw_arena_free(&arena);
    return cycles - lw_launch_cycles(&sample);
}

static lw_later_launch time_later_launches(const lw_estimator *e)
{
    if (e->settings->warm) {
        double cycles = e->timing.cycles - lw_launch_cycles(&e->sample);
        return (lw_later_launch){e->card.relaunch_cycles, cycles, cycles};
    }
    double cold = cycles_again(e, 0);
    return (lw_later_launch){
        e->card.relaunch_cycles, cold,
        lw_share_left_in_l2(&e->card, e->sample.footprint) > 0 ? cycles_again(e, 1) : cold};
}

// The bytes of the allocations that the parameters point into, which bound what the launch touches.
static double bytes_passed(const lw_binder *b)
{
    const lw_device_state *state = b->launch->state;
    bool *counted = LW_NEW(b->arena, bool, state->memory.count);
    double bytes = 0;
    for (uint32_t i = 0; i < state->parameters.count; i++) {
        lw_bytes parameter = state->parameters.items[i];
        for (size_t at = 0; at + sizeof(uint64_t) <= parameter.size; at += sizeof(uint64_t)) {
            uint32_t id =
                lw_find_allocation(state, lw_number_at(parameter, at, sizeof(uint64_t)), 0);
            if (id != LW_NONE && !counted[id]) {
                bytes += (double)state->memory.items[id].size;
                counted[id] = true;
            }
        }
    }
    return bytes;
}

double lw_time_from_traces(lw_binder *b, lw_estimator *e)
{
    lw_sample *sample = &e->sample;
    if (!e->sampled)
        return 0;
    for (uint32_t i = 0; i < sample->traces.count; i++) {
        if (sample->traces.items[i].truncated)
            return 0;
        sample->launch_instructions +=
            (double)sample->traces.items[i].instructions / sample->traces.count;
    }
    sample->footprint = LW_MIN(sample->footprint, bytes_passed(b));
    return lw_estimate(b->arena, sample).cycles * 1000 / e->card.clock_mhz;
}

void lw_finish_estimates(lw_binder *b, lw_estimator *e, const lw_executed *outcome,
                         lw_profile *profile)
{
    lw_arena *arena = e->arena;
    lw_estimates *out = &profile->estimates;
    if (e->failure)
        lw_assume(
            b,
            "there is no timing, because a block faults when it is traced without the others: %s",
            e->failure);
    if (!e->sampled)
        return;
    for (uint32_t i = 0; i < b->unit->module->insns.count; i++)
        e->sample.launch_instructions +=
            lw_profile_estimate(profile, outcome->counts[i].of[LW_COUNT_WARP_INSTRUCTIONS],
                                outcome->certain_counts[i].of[LW_COUNT_WARP_INSTRUCTIONS]) /
            (double)profile->blocks;
    e->places = LW_NEW(b->arena, const lw_instruction_place *, b->unit->module->insns.count);
    find_warmth(b, e, outcome);
    e->timing = lw_estimate(b->arena, &e->sample);
    lw_sample typical = e->sample;
    lw_timing of_typical = e->timing;
    try_longest_block(b, e, outcome);
    summarise(e, arena, out);
    lw_add_traffic(&typical, &of_typical, profile, outcome, out);
    lw_add_arithmetic(&typical, profile, outcome, out);
    lw_add_range(arena, &e->card, out);
    if (e->sample.module->flags & LW_HAS_ASYNC_WORK)
        out->accuracy = lw_format(
            arena, "%s; none of those uses bulk copies or asynchronous products", out->accuracy);
    out->pipeline = lw_describe_pipeline(arena, &e->sample, &e->timing);
    if (e->settings->history)
        out->again = time_later_launches(e);
    out->sms_used = (uint32_t)LW_MIN(e->card.sms, (double)typical.blocks);
    out->by_one_block = e->sample.launch_instructions >= UNEQUAL * typical.launch_instructions;
    if (outcome->in_order && typical.blocks > 1)
        lw_assume(b, "if blocks wait for each other, as at a lock or a barrier of the grid, that "
                     "time is not in the estimate");
    note_what_is_left_out(b, outcome->counts);
    for (const lw_issue_record *i = e->timing.tape.items;
         i < e->timing.tape.items + e->timing.tape.count; i++) {
        lw_tape_mark mark = {i->cycle,
                             i->warp,
                             i->unit,
                             i->reason,
                             lw_place_of_instruction(e, i->insn),
                             lw_place_of_instruction(e, i->awaited)};
        LW_PUSH(arena, out->tape, mark);
    }
    if (!e->settings->no_advice)
        add_advice(b, e, outcome->counts, out);
    if (e->settings->sweep)
        add_sweep(b->arena, arena, &e->sample, out);
}
