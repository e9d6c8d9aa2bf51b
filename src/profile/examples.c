#include "profile/examples.h"

#include "exec/trace.h"

enum {
    MOST_INSTRUCTIONS = 2000000 // of a block
};

// It comes before the launch, whose writes would change the data. A fault is the launch's to
// report.
lw_example *lw_find_examples(lw_arena *arena, lw_dispatch *dispatch)
{
    lw_problem ignored = {.arena = arena};
    lw_example *examples = LW_NEW(arena, lw_example, dispatch->module->insns.count);
    lw_tracer *tracer = lw_tracer_open(dispatch, LW_TRACE_ALL, &ignored);
    if (!tracer)
        return examples;
    lw_tracer_keep_examples(tracer, examples);
    uint64_t count = (uint64_t)dispatch->grid[0] * dispatch->grid[1] * dispatch->grid[2],
             blocks[] = {0, count / 2, count - 1};
    lw_block_trace trace;
    for (size_t i = 0; i < (lw_tracer_needs_order(tracer) ? 1 : LW_MIN(LW_COUNT(blocks), count));
         i++)
        if (!lw_trace_block(tracer, arena, blocks[i],
                            (lw_trace_limits){.instructions = MOST_INSTRUCTIONS}, &trace, &ignored))
            break;
    lw_tracer_close(tracer);
    return examples;
}
