// Works out what each instruction asks of one card's SM: its unit, how long it holds it, its
// scoreboards and its register banks. The pipes are as Nsight Compute's Profiling Guide describes
// them, and the banks as in Huerta et al., "Analyzing Modern NVIDIA GPU cores".

#include "timing/model.h"

#include "gpu/memory.h"

#include <math.h>
#include <string.h>

enum {
    // On a card with at least this FP64 rate, each scheduler has its own pipe for doubles. Below
    // it, the four share one.
    PRIVATE_FP64_RATE = 16,
    NO_REGISTER = UINT8_MAX,
};

// The cycles between two of a scheduler's instructions, on a unit that handles `rate` lanes a
// cycle in the whole SM.
static uint16_t interval_at(double rate)
{
    return (uint16_t)ceil(LW_WARP_LANES * LW_SCHEDULERS / rate);
}

static lw_issue pipelined(const lw_card *card, lw_unit_kind unit, uint16_t interval)
{
    return (lw_issue){
        .unit = (uint8_t)unit, .interval = interval, .latency = (uint16_t)card->special_cycles};
}

// A pipelined instruction that reads its sources from the register banks as it issues.
static lw_issue arithmetic(const lw_card *card, lw_unit_kind unit, uint16_t interval)
{
    lw_issue issue = pipelined(card, unit, interval);
    issue.flags = LW_ISSUE_READS_BANKS;
    return issue;
}

static lw_issue queued(lw_unit_kind unit, uint16_t interval, double latency)
{
    return (lw_issue){.unit = (uint8_t)unit,
                      .flags = LW_ISSUE_QUEUED,
                      .interval = interval,
                      .latency = (uint16_t)latency};
}

// The model of memory gives these their times.
static lw_issue load_store(uint16_t flags)
{
    return (lw_issue){.unit = LW_UNIT_LSU, .flags = LW_ISSUE_QUEUED | flags};
}

double lw_tensor_rate(const lw_card *card, lw_timing_class kind)
{
    switch (kind) {
    case LW_TIMING_MMA_F32:
        return card->tensor_fp32_rate;
    case LW_TIMING_MMA_F8_F32:
        return card->tensor_fp32_rate * 2;
    case LW_TIMING_MMA_TF32:
        return card->tensor_fp32_rate / 2;
    case LW_TIMING_MMA_F64:
        return card->fp64_rate * (card->fp64_rate < PRIVATE_FP64_RATE ? 1 : 2);
    case LW_TIMING_MMA_INT8:
        return card->tensor_rate * 2;
    case LW_TIMING_MMA_INT4:
        return card->tensor_rate * 4;
    default:
        return card->tensor_rate;
    }
}

static lw_issue matrix_product(const lw_card *card, const lw_machine_insn *insn)
{
    double cycles = ceil((double)insn->multiply_adds * LW_SCHEDULERS /
                         lw_tensor_rate(card, insn->timing_class));
    lw_issue issue = pipelined(card, LW_UNIT_TENSOR, (uint16_t)LW_MIN(cycles, UINT16_MAX));
    issue.latency += issue.interval;
    return issue;
}

static lw_issue issue_of_class(const lw_card *card, const lw_machine_insn *insn)
{
    bool shares_fp64 = card->fp64_rate < PRIVATE_FP64_RATE;
    uint16_t integer = interval_at(card->integer_rate);
    lw_issue special =
                 queued(LW_UNIT_SPECIAL, interval_at(card->special_rate), card->special_cycles),
             shared_fp64 = queued(LW_UNIT_DOUBLE, interval_at(card->fp64_rate * LW_SCHEDULERS),
                                  card->fp64_cycles);
    switch (insn->timing_class) {
    case LW_TIMING_UNKNOWN:
    case LW_TIMING_CONTROL:
    case LW_TIMING_CLASS_COUNT:
        break;
    case LW_TIMING_COMMIT_COPIES: {
        lw_issue issue = pipelined(card, LW_UNIT_CONTROL, 1);
        issue.flags = LW_ISSUE_COMMITS_COPIES;
        return issue;
    }
    case LW_TIMING_UNIFORM:
        return pipelined(card, LW_UNIT_UNIFORM, integer);
    case LW_TIMING_ALU:
        return arithmetic(card, LW_UNIT_ALU, integer);
    case LW_TIMING_FP32:
        return arithmetic(card, LW_UNIT_FMA, 2);
    case LW_TIMING_MULTIPLY:
        return arithmetic(card, LW_UNIT_MULTIPLY, integer);
    case LW_TIMING_WIDE_MULTIPLY:
        return arithmetic(card, LW_UNIT_MULTIPLY, (uint16_t)(2 * integer));
    case LW_TIMING_HALF:
        return arithmetic(card, LW_UNIT_HALF, interval_at(card->fp16_rate));
    case LW_TIMING_DOUBLE:
        return shares_fp64 ? shared_fp64
                           : pipelined(card, LW_UNIT_DOUBLE, interval_at(card->fp64_rate));
    case LW_TIMING_SPECIAL:
        return special;
    case LW_TIMING_CONVERT_64:
        return shares_fp64 ? shared_fp64 : special;
    case LW_TIMING_BLOCK_ID:
        return queued(LW_UNIT_SPECIAL, 1, card->special_cycles);
    case LW_TIMING_MMA_F16:
    case LW_TIMING_MMA_F32:
    case LW_TIMING_MMA_TF32:
    case LW_TIMING_MMA_F64:
    case LW_TIMING_MMA_F8_F32:
    case LW_TIMING_MMA_INT8:
    case LW_TIMING_MMA_INT4:
        return matrix_product(card, insn);
    case LW_TIMING_CONSTANT_LOAD:
        return queued(LW_UNIT_CONSTANT, 0, 0);
    case LW_TIMING_BARRIER:
        return load_store(LW_ISSUE_BARRIER);
    case LW_TIMING_SYSTEM_REGISTER:
    case LW_TIMING_ON_CHIP:
        return load_store(0);
    case LW_TIMING_OFF_CHIP:
    case LW_TIMING_TEXTURE:
        return load_store(LW_ISSUE_OFF_CHIP);
    case LW_TIMING_ASYNC_COPY:
        return load_store(LW_ISSUE_OFF_CHIP | LW_ISSUE_ASYNC_COPY);
    case LW_TIMING_BLOCK_FENCE:
        return load_store(LW_ISSUE_FENCE);
    case LW_TIMING_DEVICE_FENCE:
        return load_store(LW_ISSUE_FENCE | LW_ISSUE_DEVICE_FENCE);
    }
    return pipelined(card, LW_UNIT_CONTROL, 1);
}

// The operand reuse cache holds one register for each source slot and bank.
typedef struct reuse_cache {
    uint8_t registers[LW_SOURCE_SLOTS][LW_REGISTER_BANKS];
} reuse_cache;

// A register's bank is its parity.
static void count_bank_reads(const lw_machine_insn *insn, reuse_cache *cache, lw_issue *issue)
{
    for (uint32_t slot = 0; slot < LW_SOURCE_SLOTS; slot++) {
        lw_source_register source = insn->sources[slot];
        if (!source.present)
            continue;
        uint32_t bank = source.number % LW_REGISTER_BANKS;
        issue->bank_reads[bank]++;
        if (cache->registers[slot][bank] != source.number)
            issue->bank_reads_with_reuse[bank]++;
        cache->registers[slot][bank] = source.reuse ? source.number : NO_REGISTER;
    }
}

// The RTX A4500 reports show one miss for the launch's own bank, however many lines a kernel reads.
static uint32_t constant_line(lw_constant_read constant)
{
    if (!constant.present)
        return 0;
    return constant.bank ? (constant.bank << 16 | constant.offset) / LW_LINE_BYTES + 1 : 1;
}

static uint16_t flags_of_writes(const lw_module *module, const lw_insn *insn)
{
    uint16_t flags = 0;
    for (uint32_t i = 0; i < insn->op_count; i++) {
        const lw_op *op = &module->ops.items[insn->first_op + i];
        if (op->opcode == LW_OP_STORE || op->opcode == LW_OP_ATOMIC)
            flags |= LW_ISSUE_WRITES;
        if (op->opcode == LW_OP_ATOMIC && op->combiner == LW_OP_FADD)
            flags |= LW_ISSUE_ADDS_FLOATS;
    }
    return flags;
}

// engines.c times an asynchronous product, so its issue takes next to nothing.
static void describe_async_work(const lw_module *module, const lw_insn *insn, lw_issue *issue)
{
    if (insn->properties & LW_INSN_COMMITS_COPIES && !(issue->flags & LW_ISSUE_COMMITS_COPIES))
        issue->flags |= LW_ISSUE_COMMITS_STORES;
    for (const lw_op *op = module->ops.items + insn->first_op;
         op < module->ops.items + insn->first_op + insn->op_count; op++) {
        if (op->method == LW_METHOD_GROUP_PRODUCT || op->method == LW_METHOD_TMEM_PRODUCT ||
            op->method == LW_METHOD_COMMIT_PRODUCTS)
            issue->latency = issue->interval = 0;
        if (op->method == LW_METHOD_COMMIT_PRODUCTS)
            issue->flags |= LW_ISSUE_COMMITS_PRODUCTS;
        if (op->method == LW_METHOD_AWAIT_PRODUCTS)
            issue->counted_wait = (lw_counted_wait){
                true, LW_PRODUCT_SCOREBOARD,
                (uint8_t)module->constants.items[lw_op_sources(module, op)->id].bits};
        if ((op->method == LW_METHOD_COPY_OUT || op->method == LW_METHOD_TENSOR_OUT) &&
            op->combiner != LW_OP_MOV)
            issue->flags |= LW_ISSUE_WRITES;
    }
}

const lw_issue *lw_describe_issues(lw_arena *arena, const lw_module *module, const lw_card *card)
{
    lw_issue *issues = LW_NEW(arena, lw_issue, module->insns.count);
    reuse_cache cache;
    memset(&cache, NO_REGISTER, sizeof cache);
    for (uint32_t i = 0, position = 0; i < module->insns.count; i++) {
        const lw_insn *insn = &module->insns.items[i];
        if (!insn->machine)
            continue;
        lw_schedule schedule = lw_schedule_of(insn->control);
        lw_issue *issue = &issues[i];
        *issue = issue_of_class(card, insn->machine);
        issue->stall = (uint8_t)LW_MAX(schedule.stall, 1);
        issue->write_scoreboard = (uint8_t)schedule.written;
        issue->read_scoreboard = (uint8_t)schedule.read;
        issue->wait_mask = (uint8_t)schedule.waits;
        issue->counted_wait = insn->machine->counted_wait;
        issue->constant_line = constant_line(insn->machine->constant);
        issue->code_line = position / LW_LINE_INSTRUCTIONS;
        if (position++ % LW_LINE_INSTRUCTIONS == 0)
            issue->flags |= LW_ISSUE_STARTS_LINE;
        if (!(issue->flags & LW_ISSUE_ASYNC_COPY))
            issue->flags |= flags_of_writes(module, insn);
        if (module->flags &
            LW_HAS_ASYNC_WORK) // not for `cost`, which prices a product at its issue
            describe_async_work(module, insn, issue);
        if (schedule.yields)
            issue->flags |= LW_ISSUE_YIELDS;
        if (insn->properties & LW_INSN_BYPASSES_L1)
            issue->flags |= LW_ISSUE_BYPASSES_L1;
        if (issue->flags & LW_ISSUE_READS_BANKS)
            count_bank_reads(insn->machine, &cache, issue);
    }
    return issues;
}

void lw_make_issues_cheap(lw_arena *arena, lw_sample *sample, const bool *chosen)
{
    enum {
        FP32_LATENCY = 4
    };
    uint32_t count = sample->module->insns.count;
    lw_issue *issues = lw_copy(arena, sample->issues, count, sizeof *issues);
    for (uint32_t i = 0; i < count; i++) {
        if (!chosen[i] || issues[i].unit == LW_UNIT_LSU || issues[i].unit == LW_UNIT_CONTROL)
            continue;
        issues[i].unit = LW_UNIT_FMA;
        issues[i].flags &= (uint16_t)~LW_ISSUE_QUEUED;
        issues[i].interval = 2;
        issues[i].latency = FP32_LATENCY;
        issues[i].stall = LW_MIN(issues[i].stall, FP32_LATENCY);
    }
    sample->issues = issues;
}

bool lw_waits_for_scoreboard(const lw_sample *sample, uint32_t insn)
{
    return sample->issues[insn].wait_mask;
}
