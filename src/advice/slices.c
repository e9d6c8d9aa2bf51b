// Picks sets of instructions for a trial to edit, from the SSA view and the counts.

#include "advice/trials.h"

#include "analysis/chains.h"
#include "analysis/divisions.h"

bool *lw_instructions_of(lw_trials *set, const lw_ids *nodes)
{
    bool *chosen = LW_NEW(set->arena, bool, set->module->insns.count);
    for (uint32_t i = 0; i < nodes->count; i++) {
        uint32_t insn = lw_node_at(set->inputs->facts->ssa, nodes->items[i])->insn;
        if (insn != LW_NONE)
            chosen[insn] = true;
    }
    return chosen;
}

static uint32_t first_node(const lw_ssa *ssa, uint32_t loop)
{
    return lw_block_at(ssa, ssa->loops.items[loop].header)->first;
}

static uint32_t end_node(const lw_ssa *ssa, uint32_t loop)
{
    return lw_block_at(ssa, ssa->loops.items[loop].end - 1)->end;
}

// An instruction that computes nothing has no node, so whole blocks of the IR are taken.
bool *lw_instructions_in(lw_trials *set, uint32_t loop)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    lw_ids nodes = {0};
    for (uint32_t node = first_node(ssa, loop); node < end_node(ssa, loop); node++)
        LW_PUSH(set->arena, nodes, node);
    bool *chosen = lw_instructions_of(set, &nodes);
    for (uint32_t i = 0; i < set->module->functions.count; i++) {
        const lw_function *f = &set->module->functions.items[i];
        for (const lw_block *b = f->blocks.items; b < f->blocks.items + f->blocks.count; b++) {
            bool is_inside = false;
            for (uint32_t k = 0; k < b->insn_count; k++)
                is_inside |= chosen[b->first_insn + k];
            for (uint32_t k = 0; k < b->insn_count; k++)
                chosen[b->first_insn + k] = is_inside;
        }
    }
    return chosen;
}

uint32_t lw_hottest_of(const lw_trials *set, const bool *chosen)
{
    uint32_t hottest = LW_NONE;
    for (uint32_t i = 0; i < set->module->insns.count; i++)
        if (chosen[i] && lw_runs_of(set, i) > (hottest == LW_NONE ? 0 : lw_runs_of(set, hottest)))
            hottest = i;
    return hottest;
}

double lw_share_of(const lw_trials *set, const bool *chosen)
{
    double own = 0, all = 0;
    for (uint32_t i = 0; i < set->module->insns.count; i++) {
        own += chosen[i] ? lw_runs_of(set, i) : 0;
        all += lw_runs_of(set, i);
    }
    return own / LW_MAX(all, 1);
}

// Only a phi can come before its source, so a few passes are enough.
void lw_mark_dependents(const lw_ssa *ssa, uint32_t loop, bool *marks)
{
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        for (uint32_t node = first_node(ssa, loop); node < end_node(ssa, loop); node++) {
            const lw_node *n = lw_node_at(ssa, node);
            for (uint32_t i = 0; i < n->source_count && !marks[node]; i++) {
                marks[node] = marks[lw_sources(ssa, node)[i]];
                has_spread |= marks[node];
            }
        }
    }
}

bool *lw_loaded_data(lw_trials *set, uint32_t loop)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    bool *marks = LW_NEW(set->arena, bool, ssa->nodes.count);
    for (uint32_t node = first_node(ssa, loop); node < end_node(ssa, loop); node++)
        marks[node] = lw_is_global_load(ssa, node);
    lw_mark_dependents(ssa, loop, marks);
    return marks;
}

// A value that the compiler only loads an iteration ahead does not. Nor does the unused half of a
// register, which a permutation keeps.
static bool feeds_itself(const lw_ssa *ssa, uint32_t loop, uint32_t phi)
{
    lw_arena scratch = {0};
    bool *marks = LW_NEW(&scratch, bool, ssa->nodes.count), feeds = false;
    for (uint32_t node = first_node(ssa, loop); node < end_node(ssa, loop); node++) {
        const lw_node *n = lw_node_at(ssa, node);
        for (uint32_t i = 0; n->opcode != LW_OP_PERMUTE && i < n->source_count; i++)
            marks[node] |= lw_sources(ssa, node)[i] == phi;
    }
    lw_mark_dependents(ssa, loop, marks);
    for (uint32_t i = 0; i < lw_node_at(ssa, phi)->source_count; i++)
        feeds |= marks[lw_sources(ssa, phi)[i]];
    lw_arena_free(&scratch);
    return feeds;
}

bool lw_carries_only_totals(lw_trials *set, uint32_t loop)
{
    const lw_ssa *ssa = set->inputs->facts->ssa;
    const lw_ssa_block *header = lw_block_at(ssa, ssa->loops.items[loop].header);
    const bool *data = lw_loaded_data(set, loop);
    bool *carried = LW_NEW(set->arena, bool, ssa->nodes.count), has_data = false;
    for (uint32_t node = header->first; node < header->end; node++)
        carried[node] = data[node] && lw_node_at(ssa, node)->opcode == LW_OP_PHI &&
                        feeds_itself(ssa, loop, node);
    lw_mark_dependents(ssa, loop, carried);
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        uint32_t opcode = lw_node_at(ssa, node)->opcode;
        has_data |= data[node];
        if (carried[node] &&
            (opcode == LW_OP_LOAD || opcode == LW_OP_STORE || opcode == LW_OP_ATOMIC))
            return false;
    }
    return has_data;
}

bool *lw_instructions_dividing(lw_trials *set)
{
    lw_divisions divisions = lw_find_divisions(set->arena, set->inputs->facts);
    lw_ids nodes = {0};
    for (uint32_t i = 0; i < divisions.count; i++)
        for (uint32_t k = 0; k < divisions.items[i].nodes.count; k++)
            LW_PUSH(set->arena, nodes, divisions.items[i].nodes.items[k]);
    return lw_instructions_of(set, &nodes);
}
