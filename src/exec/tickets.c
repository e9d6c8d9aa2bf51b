// Shares out the work of a persistent kernel, whose blocks take their tiles from a counter.
//
// Blocks run one after another here, so the first would take every tile, and neither its trace nor
// a sample of blocks would be like a card's. In those runs, the blocks are taken to draw in turn:
// each ticket after a block's first is its last one plus the number of blocks. A run whose results
// matter does not do this.

#include "exec/machine.h"

enum {
    MOST_PERSISTENT_BLOCKS =
        1024 // more than any card holds of a kernel with tiles in shared memory
};

static uint64_t count_blocks(const lw_dispatch *dispatch)
{
    return (uint64_t)dispatch->grid[0] * dispatch->grid[1] * dispatch->grid[2];
}

bool lw_may_take_tickets(const lw_dispatch *dispatch, const lw_op *op)
{
    return dispatch->module->flags & LW_HAS_TENSOR_COPIES && !dispatch->cooperative &&
           count_blocks(dispatch) > lw_cluster_size(dispatch->cluster) &&
           count_blocks(dispatch) <= MOST_PERSISTENT_BLOCKS && op->method == LW_METHOD_COMBINE &&
           op->combiner == LW_OP_IADD && op->result_count;
}

void lw_take_ticket(const lw_decoded_op *decoded, lw_warp *warp, uint64_t lane, uint8_t *place)
{
    lw_worker *worker = warp->worker;
    lw_block_state *block = &worker->block;
    bool takes_one = worker->deals_work && warp->lanes == UINT64_C(1) << lane &&
                     lw_get(warp, decoded->sources[2], lane) == 1;
    if (takes_one && block->ticket_counter == place) {
        block->ticket +=
            (uint32_t)count_blocks(worker->program->dispatch) / worker->program->cluster_size;
        lw_set(warp, decoded->results[0], lane, block->ticket);
        worker->has_dealt_work = true;
        return;
    }
    lw_atomic(decoded, warp, lane, place, LW_SPACE_GLOBAL);
    if (takes_one) {
        block->ticket_counter = place;
        block->ticket = (uint32_t)lw_get(warp, decoded->results[0], lane);
    }
}
