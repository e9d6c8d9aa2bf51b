// Finds the lanes that run a `.sync` operation whose mask leaves them out. The mask is the
// instruction's operand if it kept one, and otherwise the constant that the PTX gave.

#include "races/checker.h"

void lw_watch_collective(void *state, uint32_t warp, uint32_t insn, uint64_t lanes,
                         const uint32_t *masks)
{
    lw_checker *c = state;
    const lw_machine_insn *machine = c->module->insns.items[insn].machine;
    uint32_t constant = machine ? machine->member_mask : 0;
    uint64_t left_out = constant && !masks ? lanes & ~(uint64_t)constant : 0;
    lw_converge_lanes(c, warp, insn, lanes);
    LW_EACH_LANE (lane, masks ? lanes : 0)
        left_out |= (uint64_t)(~masks[lane] >> lane & 1) << lane;
    if (!left_out || c->mismatched[insn])
        return;
    uint32_t first = (uint32_t)__builtin_ctzll(left_out);
    c->mismatched[insn] = true;
    LW_PUSH(c->arena, c->result.masks,
            (lw_mask_mismatch){.at = {c->pass.block->number, warp * c->wave + first, insn},
                               .mask = masks ? masks[first] : constant,
                               .active = (uint32_t)lanes,
                               .left_out = (uint32_t)left_out});
}
