// Finds what each access means for the memory model, from its operation and from what the code
// goes on to do with the value that it reads.

#include "races/checker.h"

enum {
    LOOKAHEAD = 400, // operations after a read in which its uses are looked for
    MOST_TAINTED = 48,
    YIELD_REACH = 16, // instructions
};

typedef struct tainted_set {
    lw_operand items[MOST_TAINTED];
    uint32_t count;
} tainted_set;

static uint32_t find(const tainted_set *set, lw_operand operand)
{
    for (uint32_t i = 0; i < set->count; i++)
        if (set->items[i].kind == operand.kind && set->items[i].id == operand.id)
            return i;
    return LW_NONE;
}

static void set_taint(tainted_set *set, lw_operand operand, bool tainted)
{
    uint32_t at = find(set, operand);
    if (tainted && at == LW_NONE && set->count < MOST_TAINTED)
        set->items[set->count++] = operand;
    else if (!tainted && at != LW_NONE)
        set->items[at] = set->items[--set->count];
}

static bool is_variable(const lw_module *module, lw_operand handle)
{
    return handle.kind == LW_OBJECT && module->objects.items[handle.id].space == LW_SPACE_PRIVATE;
}

static bool compares(const lw_op *op)
{
    return lw_compares_integers(op->opcode) || op->opcode == LW_OP_SWITCH ||
           op->opcode == LW_OP_FEQ || op->opcode == LW_OP_FNE || op->opcode == LW_OP_FNEU ||
           op->opcode == LW_OP_FEQU;
}

typedef struct value_uses {
    bool is_tested, precedes_atomic;
    bool is_expected; // a compare-exchange checks it, so it is only a first guess
} value_uses;

// This follows the order of the code and not its branches, which is enough for the idioms.
static value_uses find_uses(const lw_module *module, const lw_op *read)
{
    tainted_set tainted = {0};
    value_uses uses = {0};
    for (uint32_t i = 0; i < read->result_count; i++)
        set_taint(&tainted, lw_op_results(module, read)[i], true);
    const lw_op *end = module->ops.items + module->ops.count;
    for (const lw_op *op = read + 1; op < end && op - read < LOOKAHEAD; op++) {
        const lw_operand *sources = lw_op_sources(module, op);
        bool reads_taint = false;
        for (uint32_t i = 0; i < op->source_count; i++)
            reads_taint |= !(i == 1 && lw_is_memory_access(op->opcode)) &&
                           find(&tainted, sources[i]) != LW_NONE;
        if (op->opcode == LW_OP_BARRIER)
            break;
        uses.is_tested |= reads_taint && compares(op);
        uses.precedes_atomic |= uses.is_tested && op->opcode == LW_OP_ATOMIC;
        uses.is_expected |= op->method == LW_METHOD_COMPARE_EXCHANGE && op->source_count > 2 &&
                            find(&tainted, sources[2]) != LW_NONE;
        if (op->opcode == LW_OP_STORE && reads_taint && is_variable(module, sources[0]))
            set_taint(&tainted, sources[0], true);
        for (uint32_t i = 0; i < op->result_count; i++)
            set_taint(&tainted, lw_op_results(module, op)[i], reads_taint);
        if (!tainted.count)
            break;
    }
    return uses;
}

static bool is_acquire(lw_ordering ordering)
{
    return ordering == LW_ORDERING_ACQUIRE || ordering == LW_ORDERING_ACQ_REL ||
           ordering == LW_ORDERING_SEQ_CST;
}

static bool is_release(lw_ordering ordering)
{
    return ordering == LW_ORDERING_RELEASE || ordering == LW_ORDERING_ACQ_REL ||
           ordering == LW_ORDERING_SEQ_CST;
}

static bool is_mbarrier_arrival(const lw_op *op)
{
    return op->method == LW_METHOD_PHASE_80 || op->method == LW_METHOD_PHASE_90;
}

void lw_survey_code(lw_checker *c)
{
    const lw_module *module = c->module;
    bool has_block_fence = false, has_yield = false;
    c->sites_by_op = LW_NEW(&c->scratch, lw_site *, 2 * (size_t)module->ops.count);
    for (const lw_op *op = module->ops.items; op < module->ops.items + module->ops.count; op++) {
        bool is_barrier = op->order.execution_scope,
             releases = is_release(op->order.ordering) &&
                        (!is_barrier || op->order.memory_scope > LW_SYNC_WORKGROUP);
        c->has_releases |= releases;
        c->has_mbarriers |= is_mbarrier_arrival(op);
        c->has_named_barriers |= op->method == LW_METHOD_WAIT || op->method == LW_METHOD_ARRIVE;
        has_block_fence |= releases && op->order.memory_scope == LW_SYNC_WORKGROUP;
        has_yield |= op->method == LW_METHOD_YIELD;
    }
    for (uint32_t i = 0; i < module->insns.count; i++)
        c->has_mbarriers |= (module->insns.items[i].properties & LW_INSN_OF_MBARRIER) != 0;
    c->shared_may_be_volatile = module->flags & LW_LACKS_PTX && (has_block_fence || has_yield);
}

// ptxas puts a YIELD in a loop that waits on volatile memory.
static bool is_near_yield(const lw_module *module, uint32_t insn)
{
    for (uint32_t i = insn - LW_MIN(insn, YIELD_REACH);
         i < LW_MIN(insn + YIELD_REACH, module->insns.count); i++)
        for (uint32_t k = 0; k < module->insns.items[i].op_count; k++)
            if (module->ops.items[module->insns.items[i].first_op + k].method == LW_METHOD_YIELD)
                return true;
    return false;
}

static lw_strength strength_of(const lw_checker *c, const lw_op *op, const lw_site *site,
                               lw_space space)
{
    uint32_t properties = c->module->insns.items[site->insn].properties;
    if (properties & LW_INSN_WAS_VOLATILE)
        return LW_VOLATILE_ACCESS;
    if (site->opcode == LW_OP_ATOMIC || op->order.ordering || properties & LW_INSN_WAS_ATOMIC)
        return LW_ATOMIC_ACCESS;
    if (op->flags & LW_VOLATILE || op->order.memory_scope > LW_SYNC_WORKGROUP ||
        (space == LW_SPACE_SHARED && c->shared_may_be_volatile && !site->is_asynchronous))
        return LW_VOLATILE_ACCESS;
    return LW_PLAIN;
}

lw_site *lw_new_site(lw_checker *c, const lw_op *op, uint32_t insn, lw_opcode opcode,
                     lw_space space)
{
    if (c->sites.count >> LW_SITE_BITS)
        return NULL;
    uint32_t properties = c->module->insns.items[insn].properties;
    bool is_ordinary = lw_is_memory_access(op->opcode) || lw_is_image_access(op->opcode);
    bool moves_registers = op->method == LW_METHOD_TMEM_LOAD || op->method == LW_METHOD_TMEM_STORE;
    lw_site *site = LW_NEW(&c->scratch, lw_site, 1);
    *site = (lw_site){
        .id = c->sites.count,
        .insn = insn,
        .opcode = opcode,
        .reaches_device = !op->order.memory_scope || op->order.memory_scope > LW_SYNC_WORKGROUP,
        .is_asynchronous = (!is_ordinary && !moves_registers) ||
                           (op->flags & LW_ASYNCHRONOUS && opcode == LW_OP_STORE),
        .is_read = is_ordinary && op->result_count,
        .swaps = op->method == LW_METHOD_EXCHANGE || op->method == LW_METHOD_COMPARE_EXCHANGE,
        .acquires = is_acquire(op->order.ordering) || properties & LW_INSN_ACQUIRES,
        .releases = is_release(op->order.ordering),
        .is_mbarrier_part =
            is_ordinary && (properties & LW_INSN_OF_MBARRIER || is_mbarrier_arrival(op)),
        .ran_in = LW_NONE};
    site->strength = strength_of(c, op, site, space);
    value_uses uses = site->is_read ? find_uses(c->module, op) : (value_uses){0};
    site->is_tested = uses.is_tested;
    if (site->strength == LW_VOLATILE_ACCESS && space == LW_SPACE_SHARED &&
        c->module->flags & LW_MACHINE_CODE)
        site->is_tested &= is_near_yield(c->module, insn);
    site->precedes_atomic = uses.precedes_atomic;
    if (uses.is_expected && opcode == LW_OP_LOAD)
        site->strength = LW_ATOMIC_ACCESS;
    LW_PUSH(&c->scratch, c->sites, site);
    return site;
}
