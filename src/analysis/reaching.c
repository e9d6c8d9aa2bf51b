#include "analysis/reaching.h"

#include <string.h>

struct lw_reaching {
    lw_arena *arena;
    const lw_module *module;
    const lw_function *function;
    lw_ids *predecessors;
    uint32_t *homes; // the block of each instruction, from the function's first
    uint32_t *visits, walk;
    lw_ids found, work;
    bool *busy[LW_SCOREBOARDS]; // whether anything can be counting on it at the end of each block
};

enum {
    FOUND = 1,
    STOP = 2
};

static uint32_t end_of(const lw_block *block)
{
    return block->first_insn + block->insn_count;
}

lw_reaching *lw_reaching_new(lw_arena *arena, const lw_module *module, const lw_function *function)
{
    const lw_block *blocks = function->blocks.items;
    uint32_t count = function->blocks.count;
    lw_reaching r = {.arena = arena,
                     .module = module,
                     .function = function,
                     .predecessors = LW_NEW(arena, lw_ids, count),
                     .homes = LW_NEW(arena, uint32_t, module->insns.count),
                     .visits = LW_NEW(arena, uint32_t, count)};
    for (uint32_t b = 0; b < count; b++) {
        const lw_op *end = lw_block_terminator(module, &blocks[b]);
        for (uint32_t i = blocks[b].first_insn; i < end_of(&blocks[b]); i++)
            r.homes[i] = b;
        for (uint32_t i = 0; i < end->source_count; i++)
            if (lw_op_sources(module, end)[i].kind == LW_BLOCK)
                LW_PUSH(arena, r.predecessors[lw_op_sources(module, end)[i].id], b);
    }
    return lw_copy(arena, &r, 1, sizeof r);
}

static void note(lw_reaching *r, uint32_t insn)
{
    for (uint32_t i = 0; i < r->found.count; i++)
        if (r->found.items[i] == insn)
            return;
    LW_PUSH(r->arena, r->found, insn);
}

// `worthwhile` marks the blocks to go back into, or is NULL for all.
static lw_ids search(lw_reaching *r, uint32_t insn,
                     uint32_t (*judge)(const lw_module *, const lw_insn *, uint32_t), uint32_t what,
                     const bool *worthwhile)
{
    r->found.count = r->work.count = 0;
    r->walk++;
    for (uint32_t block = r->homes[insn];;
         insn = end_of(&r->function->blocks.items[block = LW_POP(r->work)])) {
        uint32_t verdict = 0;
        while (!(verdict & STOP) && insn-- > r->function->blocks.items[block].first_insn)
            if ((verdict = judge(r->module, &r->module->insns.items[insn], what)) & FOUND)
                note(r, insn);
        for (uint32_t i = 0; !(verdict & STOP) && i < r->predecessors[block].count; i++) {
            uint32_t before = r->predecessors[block].items[i];
            if (r->visits[before] != r->walk && (!worthwhile || worthwhile[before]))
                LW_PUSH(r->arena, r->work, before);
            r->visits[before] = r->walk;
        }
        if (!r->work.count)
            return r->found;
    }
}

static uint32_t writes(const lw_module *module, const lw_insn *insn, uint32_t id)
{
    for (const lw_op *op = module->ops.items + insn->first_op;
         op < module->ops.items + insn->first_op + insn->op_count; op++)
        for (uint32_t i = 0; i < op->result_count; i++)
            if (lw_op_results(module, op)[i].kind == LW_REGISTER &&
                lw_op_results(module, op)[i].id == id)
                return FOUND | STOP;
    return 0;
}

lw_ids lw_last_writers(lw_reaching *reaching, uint32_t insn, uint32_t id)
{
    return search(reaching, insn, writes, id, NULL);
}

uint32_t lw_waits_of(const lw_insn *insn)
{
    uint32_t waits = lw_schedule_of(insn->control).waits;
    if (insn->machine && insn->machine->counted_wait.present)
        waits |= 1U << insn->machine->counted_wait.scoreboard;
    return waits;
}

// An earlier wait has emptied the scoreboard, though the instruction that waited may count on it
// anew.
static uint32_t counts_on(const lw_module *module, const lw_insn *insn, uint32_t scoreboard)
{
    (void)module;
    lw_schedule schedule = lw_schedule_of(insn->control);
    return (schedule.written == scoreboard || schedule.read == scoreboard ? FOUND : 0) |
           (schedule.waits >> scoreboard & 1 ? STOP : 0);
}

// Without this, each search would go all the way back by the paths that skip every load.
static bool *find_busy(lw_reaching *r, uint32_t scoreboard)
{
    const lw_block *blocks = r->function->blocks.items;
    bool *busy = LW_NEW(r->arena, bool, r->function->blocks.count),
         *waits = LW_NEW(r->arena, bool, r->function->blocks.count);
    lw_ids work = {0};
    for (uint32_t b = 0; b < r->function->blocks.count; b++) {
        uint32_t verdict = 0;
        for (uint32_t i = end_of(&blocks[b]); !verdict && i-- > blocks[b].first_insn;)
            verdict = counts_on(r->module, &r->module->insns.items[i], scoreboard);
        waits[b] = verdict == STOP;
        if (verdict & FOUND)
            LW_PUSH(r->arena, work, b);
    }
    while (work.count) {
        uint32_t b = LW_POP(work);
        const lw_op *end = lw_block_terminator(r->module, &blocks[b]);
        for (uint32_t i = 0; !busy[b] && !waits[b] && i < end->source_count; i++)
            if (lw_op_sources(r->module, end)[i].kind == LW_BLOCK)
                LW_PUSH(r->arena, work, lw_op_sources(r->module, end)[i].id);
        busy[b] = !waits[b];
    }
    return busy;
}

lw_ids lw_awaited(lw_reaching *r, uint32_t insn, uint32_t scoreboard)
{
    r->busy[scoreboard] = r->busy[scoreboard] ? r->busy[scoreboard] : find_busy(r, scoreboard);
    return search(r, insn, counts_on, scoreboard, r->busy[scoreboard]);
}
