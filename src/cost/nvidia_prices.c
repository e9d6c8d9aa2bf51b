// What each of NVIDIA's instructions costs on a card. The pipes, the stall counts and the
// scoreboards are those of the cycle model. An access pays for the sectors or the banks that its
// lanes touch, and is taken to hit in L1 for that price, but to wait as long as for L2.

#include "cost/model.h"

#include "exec/tensor_products.h"
#include "timing/model.h"

#include <math.h>

enum {
    SECTORS_PER_CYCLE = 4, // that L1 returns
    TEXTURE_CYCLES = 8,    // a texture unit filters for one quad in a cycle
    QUADS = LW_WARP_LANES / 4,
    ONE_PIPE_RATE = 64, // lanes that one of the FP32 pipes takes in a cycle, over an SM
    DEEPEST_DESCRIPTOR =
        8, // operations that are followed to find the constant bits of a descriptor
};

typedef struct pricer {
    lw_cost_model *model;
    const lw_card *card;
    lw_address_samples samples;
} pricer;

// The cycles of an SM that an access takes, and those that it would at its best.
typedef struct access_cycles {
    double taken, ideal;
} access_cycles;

// Local memory has the lanes' copies of each word side by side.
static access_cycles price_local(lw_wave_addresses *warp, uint32_t bytes)
{
    double words = ceil((double)bytes / LW_BANK_BYTES);
    for (uint32_t lane = 0; lane < LW_WARP_LANES; lane++)
        warp->offsets[lane] =
            (warp->offsets[lane] / LW_BANK_BYTES * LW_WARP_LANES + lane) * LW_BANK_BYTES;
    lw_sectors sectors = lw_count_touched(warp, LW_BANK_BYTES, LW_SECTOR_BYTES);
    return (access_cycles){words * ceil((double)sectors.touched / SECTORS_PER_CYCLE), words};
}

static access_cycles price_warp(const pricer *p, const lw_op *op, lw_wave_addresses *warp,
                                uint32_t bytes)
{
    if (op->access.address_lanes)
        warp->active &= lw_truncate(UINT64_MAX, op->access.address_lanes);
    uint32_t queued = op->opcode == LW_OP_ATOMIC ? lw_most_on_one_address(warp) : 0;
    lw_space space = lw_space_of_access(p->model, op);
    if (space == LW_SPACE_CONSTANT)
        return (access_cycles){lw_count_touched(warp, 1, LW_BANK_BYTES).touched *
                                   p->card->replay_cycles,
                               p->card->replay_cycles};
    if (space == LW_SPACE_PRIVATE)
        return price_local(warp, bytes);
    if (space == LW_SPACE_SHARED) {
        bool is_plain_load = op->opcode == LW_OP_LOAD && !op->access.address_lanes;
        lw_wavefronts passes = (is_plain_load ? lw_count_load_wavefronts : lw_count_wavefronts)(
            warp->offsets, (uint32_t)warp->active, LW_MIN(bytes, LW_WIDEST_ACCESS));
        return (access_cycles){LW_MAX(passes.needed, queued), passes.ideal};
    }
    lw_sectors sectors = lw_count_touched(warp, bytes, LW_SECTOR_BYTES);
    return (access_cycles){fmax(ceil((double)sectors.touched / SECTORS_PER_CYCLE), queued),
                           ceil((double)sectors.ideal / SECTORS_PER_CYCLE)};
}

// Where the addresses come from data, each quad is taken to have a place of its own, and shared
// memory to have no conflicts.
static access_cycles price_assumed(const pricer *p, lw_space space, uint32_t bytes)
{
    double words = ceil((double)bytes / LW_BANK_BYTES);
    if (space == LW_SPACE_CONSTANT)
        return (access_cycles){QUADS * p->card->replay_cycles, p->card->replay_cycles};
    return (access_cycles){
        space == LW_SPACE_SHARED ? words : fmax(words, (double)QUADS / SECTORS_PER_CYCLE), words};
}

// The four schedulers share these units, so each is that many times scarcer for one.
static void charge(const pricer *p, lw_price *price, lw_cost_unit unit, access_cycles cycles)
{
    double least = unit == LW_COST_SCALAR_CACHE ? 0 : LW_WARP_LANES / p->card->access_rate;
    price->units.of[unit] += fmax(cycles.taken, least) * LW_SCHEDULERS;
    if (unit != price->unit)
        return;
    price->service += fmax(cycles.taken, least);
    price->ideal += fmax(fmin(cycles.ideal, cycles.taken), least) * LW_SCHEDULERS;
}

static void price_access(pricer *p, lw_cost_step *step, const lw_op *op)
{
    const lw_cost_model *model = p->model;
    lw_space space = lw_space_of_access(model, op);
    uint32_t node = lw_step_node(model, step, op), bytes = lw_bytes_per_lane(model, step, op);
    lw_sample_addresses(model, node, node == LW_NONE ? LW_NONE : lw_sources(model->ssa, node)[1],
                        &p->samples);
    step->price.has_addresses = true;
    step->price.is_assumed |= p->samples.is_assumed;
    access_cycles mean = p->samples.count ? (access_cycles){0} : price_assumed(p, space, bytes);
    for (uint32_t i = 0; i < p->samples.count; i++) {
        access_cycles one = price_warp(p, op, &p->samples.items[i], bytes);
        mean.taken += one.taken / p->samples.count;
        mean.ideal += one.ideal / p->samples.count;
    }
    lw_cost_unit unit = space == LW_SPACE_SHARED ? LW_COST_LDS : LW_COST_VECTOR_MEMORY;
    charge(p, &step->price, space == LW_SPACE_CONSTANT ? LW_COST_SCALAR_CACHE : unit, mean);
}

// An operand in a constant bank is a load to the IR, but it is only an access in a load of its own.
static void price_accesses(pricer *p, lw_cost_step *step, lw_cost_unit unit, double latency)
{
    const lw_insn *insn = lw_step_insn(p->model, step);
    step->price.unit = unit;
    step->price.latency = latency;
    for (uint32_t i = 0; i < insn->op_count; i++) {
        const lw_op *op = &p->model->ssa->module->ops.items[insn->first_op + i];
        if (!lw_is_memory_access(op->opcode))
            continue;
        lw_space space = lw_space_of_access(p->model, op);
        if (space != LW_SPACE_INPUT &&
            (space == LW_SPACE_CONSTANT) == (unit == LW_COST_SCALAR_CACHE))
            price_access(p, step, op);
    }
    if (!step->price.has_addresses)
        charge(p, &step->price, unit, (access_cycles){1, 1});
}

static void price_memory(pricer *p, lw_cost_step *step)
{
    const lw_card *card = p->card;
    lw_price *price = &step->price;
    switch (lw_step_insn(p->model, step)->machine->timing_class) {
    case LW_TIMING_TEXTURE:
        price->unit = LW_COST_VECTOR_MEMORY;
        price->latency = card->l2_cycles;
        charge(p, price, price->unit, (access_cycles){TEXTURE_CYCLES, TEXTURE_CYCLES});
        break;
    case LW_TIMING_OFF_CHIP:
    case LW_TIMING_ASYNC_COPY:
        price_accesses(p, step, LW_COST_VECTOR_MEMORY, card->l2_cycles);
        break;
    case LW_TIMING_ON_CHIP:
        price_accesses(p, step, LW_COST_LDS, card->shared_cycles);
        break;
    default: // a barrier, a fence or a read of a system register
        price->latency = card->shared_cycles;
    }
}

static void occupy(lw_price *price, lw_cost_unit unit, double cycles)
{
    price->unit = unit;
    price->service = price->units.of[unit] = cycles;
}

// A kernel may put a few bits into a descriptor as it runs, such as which scale factors to use.
// They do not change the shape, so whatever is not a constant counts as zero.
static uint64_t constant_part(const lw_ssa *ssa, uint32_t node, uint32_t depth)
{
    const lw_node *n = lw_node_at(ssa, node);
    uint64_t bits = 0, sources[3] = {0};
    if (lw_node_constant(ssa, node, &bits) || !depth || !lw_opcodes[n->opcode].alu)
        return bits;
    const uint32_t *from = lw_sources(ssa, node);
    for (int i = 0; i < lw_opcodes[n->opcode].sources; i++)
        sources[i] = constant_part(ssa, from[i], depth - 1);
    lw_evaluate(n->opcode, n->width, lw_node_at(ssa, *from)->width, sources, &bits);
    return bits;
}

// The shape of a `tcgen05.mma` is in a register, and the product takes the whole SM's tensor cores.
static void price_tensor_product(const pricer *p, lw_cost_step *step)
{
    const lw_ssa *ssa = p->model->ssa;
    const lw_insn *insn = lw_step_insn(p->model, step);
    for (uint32_t i = 0; i < insn->op_count; i++) {
        const lw_op *op = &ssa->module->ops.items[insn->first_op + i];
        uint32_t node =
            op->method == LW_METHOD_TMEM_PRODUCT ? lw_step_node(p->model, step, op) : LW_NONE;
        if (node == LW_NONE || op->source_count <= LW_TENSOR_PRODUCT_DESCRIPTOR)
            continue;
        uint64_t descriptor = constant_part(
            ssa, lw_sources(ssa, node)[LW_TENSOR_PRODUCT_DESCRIPTOR], DEEPEST_DESCRIPTOR);
        lw_engine_work work;
        step->price.is_known = lw_tensor_product_work(op, (uint32_t)descriptor, &work);
        if (step->price.is_known)
            step->price.units.of[LW_COST_MATRIX] =
                lw_product_cycles(p->card, &work) * LW_SCHEDULERS;
    }
}

static void price_unit(pricer *p, lw_cost_step *step, const lw_issue *issue)
{
    lw_price *price = &step->price;
    price->unit = LW_COST_ISSUE;
    price->latency = issue->latency;
    switch (issue->unit) {
    case LW_UNIT_FMA:
    case LW_UNIT_MULTIPLY:
    case LW_UNIT_HALF:
        occupy(price, LW_COST_VECTOR, issue->interval * ONE_PIPE_RATE / p->card->fp32_rate);
        break;
    case LW_UNIT_ALU:
        occupy(price, LW_COST_INTEGER, issue->interval);
        break;
    case LW_UNIT_DOUBLE: // a queued one goes to a unit that the schedulers share
        occupy(price, LW_COST_FP64, issue->interval);
        price->units.of[LW_COST_FP64] *= issue->flags & LW_ISSUE_QUEUED ? LW_SCHEDULERS : 1;
        break;
    case LW_UNIT_SPECIAL:
        occupy(price, LW_COST_TRANSCENDENTAL, issue->interval);
        break;
    case LW_UNIT_TENSOR:
        occupy(price, LW_COST_MATRIX, issue->interval);
        price_tensor_product(p, step);
        break;
    case LW_UNIT_UNIFORM:
        occupy(price, LW_COST_SCALAR, issue->interval);
        break;
    case LW_UNIT_CONSTANT:
        price_accesses(p, step, LW_COST_SCALAR_CACHE, p->card->shared_cycles);
        break;
    case LW_UNIT_LSU:
        price_memory(p, step);
        break;
    default:
        if (issue->flags & LW_ISSUE_COMMITS_COPIES)
            price->latency = p->card->l2_cycles;
    }
}

static void price_step(pricer *p, lw_cost_step *step, const lw_issue *issue)
{
    lw_price *price = &step->price;
    *price = (lw_price){.units.of[LW_COST_ISSUE] = 1,
                        .issue = issue->stall,
                        .awaits = issue->wait_mask,
                        .is_known = lw_step_insn(p->model, step)->machine->timing_class !=
                                    LW_TIMING_UNKNOWN};
    if (issue->write_scoreboard < LW_SCOREBOARDS)
        price->raises = (uint16_t)(1U << issue->write_scoreboard);
    if (issue->counted_wait.present) {
        price->awaits |= (uint16_t)(1U << issue->counted_wait.scoreboard);
        price->allowed[issue->counted_wait.scoreboard] = issue->counted_wait.allowed;
    }
    price_unit(p, step, issue);
}

void lw_price_nvidia_steps(lw_cost_model *model)
{
    pricer *p = LW_NEW(model->arena, pricer, 1);
    const lw_issue *issues = lw_describe_issues(model->arena, model->ssa->module, &model->card);
    p->model = model;
    p->card = &model->card;
    for (uint32_t i = 0; i < model->steps.count; i++)
        price_step(p, &model->steps.items[i], &issues[model->steps.items[i].insn]);
}
