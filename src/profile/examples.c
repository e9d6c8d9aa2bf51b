// The observer that keeps one example of each instruction's lanes, for the pages: its costliest
// access, or else its run with the fewest lanes.

#include "profile/examples.h"

#include "exec/costs.h"
#include "exec/dry_run.h"

enum {
    MOST_INSTRUCTIONS = 2000000 // warp instructions in one block
};

typedef struct collector {
    lw_arena *arena;
    const lw_dispatch *dispatch;
    lw_example *examples; // indexed by instruction
    uint64_t block;
} collector;

static void note_block(void *state, uint64_t block, bool resumes)
{
    (void)resumes;
    ((collector *)state)->block = block;
}

static void offer_lanes(void *state, uint32_t warp, uint32_t insn, uint64_t lanes)
{
    collector *c = state;
    lw_example *e = &c->examples[insn];
    if (!e->space && (!e->active || __builtin_popcountll(lanes) < __builtin_popcountll(e->active)))
        *e = (lw_example){.active = lanes, .block = c->block, .warp = warp};
}

static const char *name_of(lw_space space)
{
    switch (space) {
    case LW_SPACE_SHARED:
        return "shared";
    case LW_SPACE_CONSTANT:
        return "constant";
    case LW_SPACE_PRIVATE:
        return "local";
    default:
        return "global";
    }
}

static void offer_access(void *state, const lw_warp_access *access)
{
    collector *c = state;
    if ((access->kind != LW_ACCESS_MEMORY && access->kind != LW_ACCESS_TEXTURE) ||
        !lw_space_has_cost(c->dispatch->module, access->space))
        return;
    lw_example *e = &c->examples[access->insn];
    lw_cost cost = lw_access_cost(access);
    if (e->space && cost.needed + e->ideal <= e->cost + cost.ideal)
        return;
    uint64_t *next = e->addresses ? e->addresses : LW_NEW(c->arena, uint64_t, LW_WIDEST_WAVE);
    *e = (lw_example){.active = access->lanes,
                      .block = c->block,
                      .warp = access->warp,
                      .space = name_of(access->space),
                      .addresses = next,
                      .bytes = access->bytes,
                      .cost = cost.needed,
                      .ideal = cost.ideal};
    LW_EACH_LANE (lane, access->lanes) {
        uint64_t address = access->addresses[lane];
        // Local memory is shown as it is laid out, with the lanes' words side by side.
        if (access->space == LW_SPACE_PRIVATE)
            address = (address / 4 * c->dispatch->wave + lane) * 4;
        *next++ = address;
    }
}

// This runs before the launch, whose writes would change the data. A fault is left for the launch
// to report.
lw_example *lw_find_examples(lw_arena *arena, lw_dispatch *dispatch)
{
    lw_problem ignored = {.arena = arena};
    collector c = {.arena = arena,
                   .dispatch = dispatch,
                   .examples = LW_NEW(arena, lw_example, dispatch->module->insns.count)};
    lw_observer observer = {
        .state = &c, .block = note_block, .instruction = offer_lanes, .access = offer_access};
    lw_dry_run *run = lw_dry_run_open(dispatch, &observer, &ignored);
    if (!run)
        return c.examples;
    uint64_t count = (uint64_t)dispatch->grid[0] * dispatch->grid[1] * dispatch->grid[2],
             blocks[] = {0, count / 2, count - 1},
             wanted = lw_dry_run_needs_order(run) ? 1 : LW_MIN(LW_COUNT(blocks), count);
    lw_block_length length;
    for (size_t i = 0; i < wanted; i++)
        if (!lw_dry_run_block(run, blocks[i], MOST_INSTRUCTIONS, &length, &ignored))
            break;
    lw_dry_run_close(run);
    return c.examples;
}
