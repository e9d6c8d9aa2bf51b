// The steps that tell observers how a warp synchronises, and where the decoder puts them. They are
// emitted only for a run that asks for one of these events.

#include "exec/decoder.h"

static const lw_exec_step *report_collective(const lw_exec_step *step, lw_warp *warp)
{
    LW_NOTIFY(warp->worker, collective, warp->index, step->insn, warp->lanes, NULL);
    return step + 1;
}

// The masks are in `a`.
static const lw_exec_step *report_masks(const lw_exec_step *step, lw_warp *warp)
{
    LW_NOTIFY(warp->worker, collective, warp->index, step->insn, warp->lanes,
              lw_slot(warp, step->a.low));
    return step + 1;
}

static const lw_exec_step *report_warp_sync(const lw_exec_step *step, lw_warp *warp)
{
    LW_NOTIFY(warp->worker, warp_sync, warp->index, warp->lanes);
    return step + 1;
}

static const lw_exec_step *report_commit(const lw_exec_step *step, lw_warp *warp)
{
    LW_NOTIFY(warp->worker, async_commit, warp->index, LW_QUEUE_COPIES);
    return step + 1;
}

static const lw_exec_step *report_wait(const lw_exec_step *step, lw_warp *warp)
{
    LW_NOTIFY(warp->worker, async_wait, warp->index, LW_QUEUE_COPIES, step->pending_groups);
    return step + 1;
}

// Machine code wraps the number of a source lane, and a shader's may be outside the wave.
static const lw_exec_step *run_observed_shuffle(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    const lw_program *program = warp->worker->program;
    const uint32_t *operands = lw_slot(warp, decoded->sources[1].low);
    uint32_t sources[LW_WIDEST_WAVE];
    uint64_t absent = 0;
    if (program->is_machine_code && warp->lanes == UINT32_MAX)
        return (decoded->width == 32 && !decoded->op->method ? program->hot->shuffle
                                                             : lw_run_shuffle)(step, warp);
    LW_EACH_LANE (lane, warp->lanes) {
        uint64_t source = lw_shuffle_source(decoded, lane, operands[lane]);
        source = program->is_machine_code ? source % LW_CHUNK_LANES : source;
        sources[lane] = (uint32_t)source;
        absent |= (uint64_t)(source >= LW_WIDEST_WAVE || !(warp->lanes >> source & 1)) << lane;
    }
    lw_run_shuffle(step, warp);
    LW_EACH_LANE (lane, absent) {
        uint64_t result = lw_get(warp, decoded->results[0], lane);
        LW_NOTIFY(warp->worker, absent_lane, warp->index, step->insn, (uint32_t)lane, sources[lane],
                  &result);
        lw_set(warp, decoded->results[0], lane, lw_truncate(result, decoded->width));
    }
    return step + 1;
}

// Of the operations across lanes, these are the ones that a program asks for. Machine code also has
// some that only move a value to a uniform register.
static bool is_collective(const lw_op *op)
{
    return (lw_is_cross_lane(op->opcode) || op->method == LW_METHOD_MATCH) &&
           op->opcode != LW_OP_DIVERGED && op->opcode != LW_OP_GROUP_COUNT &&
           op->method != LW_METHOD_FIRST;
}

lw_handler *lw_emit_op_events(lw_decoder *d, const lw_op *op, lw_handler *handler)
{
    if (op->method == LW_METHOD_SYNC || op->method == LW_METHOD_COLLECT)
        lw_emit(
            d, (lw_exec_step){.run = report_masks, .a = lw_read(d, *lw_op_sources(d->module, op))});
    else if (is_collective(op))
        lw_emit(d, (lw_exec_step){.run = report_collective});
    bool shuffles = op->opcode == LW_OP_SHUFFLE || lw_method_is_shuffle(op->method);
    return shuffles ? run_observed_shuffle : handler;
}

// LDGDEPBAR commits cp.async copies, and UTMACMDFLUSH commits bulk copies.
static bool commits_copies(const lw_insn *insn)
{
    return insn->properties & LW_INSN_COMMITS_COPIES;
}

uint32_t lw_find_copy_scoreboards(const lw_module *module)
{
    uint32_t scoreboards = 0;
    for (const lw_insn *insn = module->insns.items;
         insn < module->insns.items + module->insns.count; insn++) {
        lw_schedule schedule = lw_schedule_of(insn->control);
        if (commits_copies(insn))
            scoreboards |= 1U << schedule.written | 1U << schedule.read;
    }
    return scoreboards & ((1U << LW_SCOREBOARDS) - 1);
}

static bool counts_copies(const lw_decoder *d, const lw_insn *insn)
{
    return insn->machine && insn->machine->counted_wait.present &&
           d->copy_scoreboards >> insn->machine->counted_wait.scoreboard & 1;
}

// Any instruction can wait for a scoreboard to reach zero.
static bool drains_copies(const lw_decoder *d, const lw_insn *insn)
{
    return lw_schedule_of(insn->control).waits & d->copy_scoreboards;
}

bool lw_has_insn_events(const lw_decoder *d, const lw_insn *insn)
{
    return insn->properties & LW_INSN_SYNCS_WARP || commits_copies(insn) ||
           counts_copies(d, insn) || drains_copies(d, insn);
}

void lw_emit_insn_events(lw_decoder *d, const lw_insn *insn)
{
    if (drains_copies(d, insn))
        lw_emit(d, (lw_exec_step){.run = report_wait});
    if (counts_copies(d, insn))
        lw_emit(d, (lw_exec_step){.run = report_wait,
                                  .pending_groups = insn->machine->counted_wait.allowed});
    if (commits_copies(insn))
        lw_emit(d, (lw_exec_step){.run = report_commit});
    if (insn->properties & LW_INSN_SYNCS_WARP) {
        lw_emit(d, (lw_exec_step){.run = report_collective});
        lw_emit(d, (lw_exec_step){.run = report_warp_sync});
    }
}
