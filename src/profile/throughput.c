#include "profile/throughput.h"

#include "gpu/memory.h"

static double bytes_counted(const lw_sample *sample, const lw_profile *profile,
                            const lw_executed *outcome, lw_counter sectors)
{
    double count = 0;
    for (uint32_t i = 0; i < sample->module->insns.count; i++)
        count += lw_profile_estimate(profile, outcome->counts[i].of[sectors],
                                     outcome->certain_counts[i].of[sectors]);
    return count * LW_SECTOR_BYTES;
}

// A sample of long blocks may hold none of the stores at their end, so these come from the counts.
static void add_missed_stores(const lw_sample *sample, const lw_profile *profile,
                              const lw_executed *outcome, lw_estimates *out)
{
    out->memory[LW_LEVEL_L1].traffic.written = out->memory[LW_LEVEL_L2].traffic.written =
        bytes_counted(sample, profile, outcome, LW_COUNT_GLOBAL_STORE_SECTORS);
    out->memory[LW_LEVEL_DRAM].traffic.written =
        sample->bytes_written * lw_share_written_back(sample);
}

void lw_add_traffic(const lw_sample *sample, const lw_timing *timing, const lw_profile *profile,
                    const lw_executed *outcome, lw_estimates *out)
{
    const lw_card *card = sample->card;
    double sms = lw_busy_sms(sample), ghz = card->clock_mhz / 1000,
           peaks[LW_LEVELS] = {[LW_LEVEL_L1] =
                                   card->sms * LW_LINE_BYTES / card->wavefront_cycles * ghz,
                               [LW_LEVEL_L2] = card->l2_bytes * ghz,
                               [LW_LEVEL_DRAM] = card->dram_gbs};
    for (lw_level level = 0; level < LW_LEVELS; level++) {
        const lw_traffic *own = &timing->traffic[level];
        out->memory[level] = (lw_level_use){
            {own->read * sms, own->written * sms, LW_MIN(own->missed, own->read) * sms},
            peaks[level]};
    }
    out->footprint = sample->footprint;
    out->resident = sample->warmth.resident;
    if (sample->is_partial && timing->traffic[LW_LEVEL_L1].written == 0)
        add_missed_stores(sample, profile, outcome, out);
}

// One lane's sums and products in an instruction.
static double operations_of(const lw_module *module, const lw_insn *insn)
{
    double count = 0;
    for (uint32_t i = 0; i < insn->op_count; i++) {
        uint32_t opcode = module->ops.items[insn->first_op + i].opcode;
        if (opcode == LW_OP_FMA || opcode == LW_OP_BFMA)
            count += 2;
        else if (opcode == LW_OP_FADD || opcode == LW_OP_FSUB || opcode == LW_OP_FMUL)
            count += 1;
    }
    return count;
}

static lw_precision precision_of(const lw_insn *insn)
{
    if (insn->pipe == LW_PIPE_TENSOR)
        return LW_PRECISION_TENSOR;
    switch (insn->machine ? insn->machine->timing_class : LW_TIMING_UNKNOWN) {
    case LW_TIMING_DOUBLE:
        return LW_PRECISION_FP64;
    case LW_TIMING_FP32:
        return LW_PRECISION_FP32;
    case LW_TIMING_HALF:
        return LW_PRECISION_FP16;
    default:
        return LW_PRECISIONS;
    }
}

// The multiply-adds of one run of a matrix product. The shape of `tcgen05.mma` is known only from a
// trace, and so is the type of its elements.
static double product_size(const lw_sample *sample, uint32_t insn, double *rate)
{
    const lw_machine_insn *machine = sample->module->insns.items[insn].machine;
    const lw_block_trace *trace = sample->traces.items;
    *rate = lw_tensor_rate(sample->card, machine->timing_class);
    for (uint32_t warp = 0;
         !machine->multiply_adds && trace->asyncs.count && warp < trace->warp_count; warp++) {
        for (uint32_t i = 0; i < trace->warps[warp].count; i++) {
            const lw_event *event = &trace->warps[warp].items[i];
            if (event->insn != insn || !(event->flags & LW_EVENT_ASYNC))
                continue;
            const lw_engine_work *work = &lw_async_of(trace, event)->work;
            *rate = lw_async_tensor_rate(sample->card, work);
            return (double)work->multiply_adds * work->blocks;
        }
    }
    return machine->multiply_adds;
}

void lw_add_arithmetic(const lw_sample *sample, const lw_profile *profile,
                       const lw_executed *outcome, lw_estimates *out)
{
    const lw_card *card = sample->card;
    // The multiply-adds that one SM can do in a cycle.
    double rates[LW_PRECISIONS] = {[LW_PRECISION_FP64] = card->fp64_rate,
                                   [LW_PRECISION_FP32] = card->fp32_rate,
                                   [LW_PRECISION_FP16] = 2 * card->fp16_rate};
    for (uint32_t i = 0; i < sample->module->insns.count; i++) {
        const lw_insn *insn = &sample->module->insns.items[i];
        lw_precision precision = precision_of(insn);
        bool is_matrix = precision == LW_PRECISION_TENSOR;
        lw_counter counter = is_matrix ? LW_COUNT_WARP_INSTRUCTIONS : LW_COUNT_THREAD_INSTRUCTIONS;
        double runs = lw_profile_estimate(profile, outcome->counts[i].of[counter],
                                          outcome->certain_counts[i].of[counter]);
        if (precision == LW_PRECISIONS || runs == 0)
            continue;
        double rate = 0;
        out->arithmetic[precision].operations +=
            runs *
            (is_matrix ? 2 * product_size(sample, i, &rate) : operations_of(sample->module, insn));
        // The tensor cores' peak is that of the fastest type that the kernel uses.
        if (is_matrix)
            rates[precision] = LW_MAX(rates[precision], rate);
    }
    for (lw_precision precision = 0; precision < LW_PRECISIONS; precision++)
        out->arithmetic[precision].peak_gflops =
            2 * rates[precision] * card->sms * card->clock_mhz / 1000;
}
