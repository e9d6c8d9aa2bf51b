// Counts how often a block loads each value in a loop that accumulates, from the SSA view and a
// trace.

#include "advice/reuse.h"

#include "base/integer.h"
#include "base/map.h"

enum {
    SECTOR_WORDS = 8
};

static bool is_data(lw_space space)
{
    return space == LW_SPACE_GLOBAL || space == LW_SPACE_SHARED || space == LW_SPACE_PRIVATE;
}

// Marks the loop's instructions in the backward slice of a node. False if the slice has loaded
// data, as in a table lookup, since threads cannot then know which values they share.
static bool mark_slice(lw_arena *arena, lw_facts *facts, const lw_loop *loop, uint32_t node,
                       bool *marks)
{
    const lw_ssa *ssa = facts->ssa;
    lw_ids work = {0};
    LW_PUSH(arena, work, node);
    while (work.count) {
        const lw_node *n = lw_node_at(ssa, node = LW_POP(work));
        if (!lw_facts_visit(facts, node))
            continue;
        if (n->opcode == LW_OP_ATOMIC || n->opcode == LW_OP_UNKNOWN ||
            (n->opcode == LW_OP_LOAD && is_data(lw_node_space(ssa, node))))
            return false;
        if (n->insn != LW_NONE && n->opcode != LW_OP_PHI && lw_loop_contains(loop, n->block))
            marks[n->insn] = true;
        for (uint32_t i = 0; i < n->source_count; i++)
            LW_PUSH(arena, work, lw_sources(ssa, node)[i]);
    }
    return true;
}

static bool is_accumulator(const lw_ssa *ssa, const lw_loop *loop, uint32_t phi)
{
    for (uint32_t i = 0; i < lw_node_at(ssa, phi)->source_count; i++) {
        const lw_node *n = lw_node_at(ssa, lw_sources(ssa, phi)[i]);
        if (lw_loop_contains(loop, n->block) && (n->opcode == LW_OP_FMA || n->opcode == LW_OP_FADD))
            return true;
    }
    return false;
}

// `words` has, for each load instruction, the words that one lane loads.
static double global_loads_per_value(lw_arena *arena, const lw_block_trace *trace,
                                     const uint32_t *words)
{
    lw_map sectors = {.arena = arena};
    double loaded = 0;
    for (const lw_events *events = trace->warps; events < trace->warps + trace->warp_count;
         events++) {
        for (const lw_event *e = events->items; e < events->items + events->count; e++) {
            if (!words[e->insn] || !e->request_count)
                continue;
            const lw_request *r = &trace->requests.items[e->first_request];
            loaded += words[e->insn] * (double)__builtin_popcount(e->lanes);
            for (uint32_t i = 0; i < r->line_count * (uint32_t)LW_LINE_SECTORS; i++) {
                lw_line_touch touch = trace->lines.items[r->first_line + i / LW_LINE_SECTORS];
                uint64_t sector = lw_touched_line(touch) * LW_LINE_SECTORS + i % LW_LINE_SECTORS;
                if (lw_touched_sectors(touch) >> i % LW_LINE_SECTORS & 1)
                    lw_map_intern(&sectors, &sector, sizeof sector, 0);
            }
        }
    }
    return loaded / LW_MAX(sectors.count, 1) / SECTOR_WORDS;
}

// Traces have no addresses for shared memory, but each value that is in it was stored once.
static double shared_loads_per_value(const lw_advice_inputs *inputs, const uint32_t *words)
{
    const lw_ssa *ssa = inputs->facts->ssa;
    double loaded = 0, stored = 0;
    for (uint32_t i = 0; i < ssa->module->insns.count; i++)
        loaded += words[i] * (double)inputs->counts[i].of[LW_COUNT_THREAD_INSTRUCTIONS];
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if (n->opcode == LW_OP_STORE && n->insn != LW_NONE &&
            lw_node_space(ssa, node) == LW_SPACE_SHARED)
            stored += (n->source_count - 2) *
                      (double)inputs->counts[n->insn].of[LW_COUNT_THREAD_INSTRUCTIONS];
    }
    return stored > 0 ? loaded / stored : 0;
}

// A block whose threads have larger tiles also copies less to shared memory for each output.
static void mark_staging(lw_arena *arena, lw_facts *facts, uint32_t id, bool *marks)
{
    const lw_ssa *ssa = facts->ssa;
    while (ssa->loops.items[id].depth > 1)
        id = ssa->loops.items[id].parent;
    const lw_loop *loop = &ssa->loops.items[id];
    for (uint32_t node = lw_block_at(ssa, loop->header)->first;
         node < lw_block_at(ssa, loop->end - 1)->end; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        if ((n->opcode == LW_OP_LOAD && lw_node_space(ssa, node) == LW_SPACE_GLOBAL) ||
            (n->opcode == LW_OP_STORE && lw_node_space(ssa, node) == LW_SPACE_SHARED))
            marks[n->insn] = mark_slice(arena, facts, loop, lw_sources(ssa, node)[1], marks);
    }
}

lw_reuse lw_find_reuse(lw_arena *arena, const lw_advice_inputs *inputs, uint32_t id, lw_space space)
{
    lw_facts *facts = inputs->facts;
    const lw_ssa *ssa = facts->ssa;
    const lw_loop *loop = &ssa->loops.items[id];
    lw_reuse reuse = {.reduced = LW_NEW(arena, bool, ssa->module->insns.count),
                      .first_load = LW_NONE};
    uint32_t *words = LW_NEW(arena, uint32_t, ssa->module->insns.count);
    lw_facts_begin_walk(facts);
    for (uint32_t node = lw_block_at(ssa, loop->header)->first;
         node < lw_block_at(ssa, loop->end - 1)->end; node++) {
        const lw_node *n = lw_node_at(ssa, node);
        bool loads = n->opcode == LW_OP_LOAD && lw_node_space(ssa, node) == space;
        if (lw_block_at(ssa, n->block)->loop != id)
            continue;
        reuse.accumulators +=
            n->opcode == LW_OP_PHI && n->block == loop->header && is_accumulator(ssa, loop, node);
        if ((loads || n->opcode == LW_OP_BRANCH) &&
            !mark_slice(arena, facts, loop, lw_sources(ssa, node)[loads ? 1 : 0], reuse.reduced))
            return reuse;
        if (!loads || !inputs->counts[n->insn].of[LW_COUNT_WARP_INSTRUCTIONS])
            continue;
        reuse.reduced[n->insn] = true;
        words[n->insn] = lw_node_op(ssa, node)->result_count;
        reuse.first_load = LW_MIN(reuse.first_load, n->insn);
    }
    if (reuse.accumulators && space == LW_SPACE_SHARED)
        mark_staging(arena, facts, id, reuse.reduced);
    if (reuse.accumulators && reuse.first_load != LW_NONE)
        reuse.loads_per_value =
            space == LW_SPACE_SHARED
                ? shared_loads_per_value(inputs, words)
                : global_loads_per_value(arena, inputs->sample->traces.items, words);
    return reuse;
}
