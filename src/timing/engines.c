// Times the units that work beside the warps from sm_90: the copy engine (TMA), and the tensor
// cores as `wgmma` and `tcgen05.mma` use them. Each takes its work in the order of issue, and has
// room for all that waits.

#include "timing/model.h"

#include "gpu/memory.h"

enum {
    F16_DEPTH = 16, // the K of a product of halves; narrower types do more in the same time
};

lw_engines lw_engines_new(const lw_card *card)
{
    lw_engines engines = {.copies.item_cycles = card->copy_issue_cycles};
    for (uint32_t i = 0; i < LW_SCHEDULERS; i++)
        engines.tensor_cores[i].item_cycles = 1;
    return engines;
}

static lw_l2_request request_for(const lw_requester *by, const lw_event *event, uint32_t line)
{
    lw_line_touch touch =
        by->trace->copy_lines.items[lw_async_of(by->trace, event)->first_line + line];
    return (lw_l2_request){event->insn, lw_touched_line(touch) + (by->repeat << LW_REPEAT_SHIFT),
                           lw_touched_sectors(touch), lw_partial_sectors(touch), false};
}

// A copy passes L1 by. The other blocks of a multicast each send as much as this one, which takes
// the SM's port but no more of L2.
static double copy_in(lw_memory_model *memory, const lw_requester *by, const lw_event *event,
                      double start)
{
    const lw_card *card = memory->sample->card;
    const lw_async_event *copy = lw_async_of(by->trace, event);
    double done = start + (copy->line_count ? 0 : copy->work.bytes / card->port_bytes),
           received = (copy->work.blocks - 1.0) * copy->work.bytes / LW_SECTOR_BYTES;
    lw_channel *port = &memory->l2.channels[LW_SM_REPLIES];
    for (uint32_t i = 0; i < copy->line_count; i++) {
        lw_l2_request request = request_for(by, event, i);
        lw_reserve(port, event->insn, start, received / copy->line_count, 0);
        double back = lw_l2_load(&memory->l2, &request, start);
        done = LW_MAX(done, back);
    }
    return done + card->copy_cycles;
}

// Returns when the data has left shared memory.
static double copy_out(lw_memory_model *memory, const lw_requester *by, const lw_event *event,
                       double start)
{
    double done = start;
    bool combines = memory->sample->issues[event->insn].flags & LW_ISSUE_WRITES;
    for (uint32_t i = 0; i < lw_async_of(by->trace, event)->line_count; i++) {
        lw_l2_request request = request_for(by, event, i);
        double sent = 0;
        if (combines) {
            lw_l2_atomic(&memory->l2, &request, start, &sent);
        } else {
            sent = lw_l2_store(&memory->l2, &request, start);
            lw_l2_complete_sectors(&memory->l2, &request, sent);
        }
        done = LW_MAX(done, sent);
    }
    return done + memory->sample->card->copy_cycles;
}

double lw_async_tensor_rate(const lw_card *card, const lw_engine_work *product)
{
    return card->tensor_rate * product->depth / F16_DEPTH;
}

double lw_product_cycles(const lw_card *card, const lw_engine_work *work)
{
    double arithmetic =
               work->multiply_adds / lw_async_tensor_rate(card, work) * (work->fills_half ? 2 : 1),
           reading = work->bytes * card->wavefront_cycles / (LW_BANKS * LW_BANK_BYTES);
    return LW_MAX(arithmetic, reading);
}

static double multiply(lw_channel *core, const lw_card *card, const lw_event *event,
                       const lw_engine_work *work, double now)
{
    lw_reserve(core, event->insn, now, lw_product_cycles(card, work), 0);
    return core->free_at + card->product_cycles;
}

double lw_run_engine(lw_engines *engines, lw_memory_model *memory, const lw_requester *by,
                     const lw_event *event, double now)
{
    const lw_card *card = memory->sample->card;
    const lw_engine_work *work = &lw_async_of(by->trace, event)->work;
    switch (work->kind) {
    case LW_WORK_COPY_IN:
        return copy_in(memory, by, event, lw_reserve(&engines->copies, event->insn, now, 1, 0));
    case LW_WORK_COPY_OUT:
        return copy_out(memory, by, event, lw_reserve(&engines->copies, event->insn, now, 1, 0));
    case LW_WORK_PRODUCT:
        return multiply(&engines->tensor_cores[by->warp % LW_SCHEDULERS], card, event, work, now);
    case LW_WORK_TENSOR_PRODUCT: // all four cores work as one, which the first stands for
        return multiply(engines->tensor_cores, card, event, work, now);
    case LW_WORK_TENSOR_COMMIT:
        break;
    }
    return LW_MAX(now, engines->tensor_cores->free_at + card->product_cycles);
}
