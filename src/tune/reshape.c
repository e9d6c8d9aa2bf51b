// Proposes other shapes for the launch. Most keep its threads, and only group them into other
// blocks.

#include "tune/tuner.h"

#include "gpu/memory.h"

#include <string.h>

enum {
    USUAL_BLOCK = 256, // threads
    MOST_GRID_FACTOR = 1024,
};

typedef struct reshaper {
    const lw_tuner *tuner;
    const lw_profile *profile;
    const lw_kernel_source *kernel;
    lw_changes *changes;
} reshaper;

static uint32_t scale(uint32_t extent, lw_scaling by)
{
    return (uint32_t)LW_MIN(((uint64_t)extent * by.times + by.over - 1) / by.over, INT32_MAX);
}

lw_launch_shape lw_reshape(lw_launch_shape shape, const lw_change *change)
{
    for (uint32_t axis = 0; change->reshapes && axis < 3; axis++) {
        shape.grid[axis] = scale(shape.grid[axis], change->grid[axis]);
        shape.block[axis] = scale(shape.block[axis], change->block[axis]);
    }
    return shape;
}

static lw_change unscaled(void)
{
    lw_change change = {.subject = "the launch", .reshapes = true};
    for (uint32_t axis = 0; axis < 3; axis++)
        change.grid[axis] = change.block[axis] = (lw_scaling){1, 1};
    return change;
}

// The host code is edited only if it agrees with the launch that is being tuned.
static void propose(const reshaper *r, lw_change change)
{
    const lw_tuner *t = r->tuner;
    bool agrees = r->kernel;
    for (uint32_t axis = 0; axis < 3; axis++)
        agrees &= !t->source_launch.block[axis] ||
                  t->source_launch.block[axis] == t->profiled.profile.block[axis];
    for (uint32_t i = 0; i < r->changes->count; i++)
        if (lw_equal(r->changes->items[i].fix.title, change.fix.title))
            return;
    if (agrees)
        change.fix.edits = lw_scale_launch(t->arena, r->kernel, change.grid, change.block);
    LW_PUSH(t->arena, *r->changes, change);
}

// Blocks of x by y threads, with the grid that keeps the launch's threads.
static void propose_block(const reshaper *r, uint32_t x, uint32_t y)
{
    const uint32_t *old = r->profile->block, block[3] = {x, y, old[2]};
    lw_change change = unscaled();
    bool pads = false;
    for (uint32_t axis = 0; axis < 2; axis++) {
        uint32_t from = old[axis], to = block[axis];
        if (!to || LW_MAX(from, to) % LW_MIN(from, to) ||
            (to > from && (uint64_t)from * r->profile->grid[axis] < to))
            return;
        change.block[axis] = to > from ? (lw_scaling){to / from, 1} : (lw_scaling){1, from / to};
        change.grid[axis] = (lw_scaling){change.block[axis].over, change.block[axis].times};
        pads |= to > from;
    }
    change.fix = (lw_fix){
        .kind = "block-shape",
        .title = lw_format(r->tuner->arena, "launch blocks of %s threads",
                           lw_spell_extents(r->tuner->arena, block)),
        .assumes =
            pads ? "the kernel works with any block, and ignores threads past the end of its data"
                 : "the kernel works with any block"};
    if (memcmp(block, old, sizeof block) != 0)
        propose(r, change);
}

// A block grows along x until that fills a warp, and shrinks along y first.
static void propose_size(const reshaper *r, uint32_t wanted)
{
    const uint32_t *block = r->profile->block;
    uint32_t x = block[0], y = block[1];
    bool is_flat = y == 1 && r->profile->grid[1] == 1;
    while (2 * x * y * block[2] <= wanted)
        *(is_flat || x < LW_WARP_LANES ? &x : &y) *= 2;
    while (x * y * block[2] >= 2 * wanted && (y % 2 == 0 || x % 2 == 0))
        *(y % 2 == 0 ? &y : &x) /= 2;
    propose_block(r, x, y);
}

// Lanes run along x first. Where x picks the row, a narrow block makes them run along the row.
static void propose_widths(const reshaper *r)
{
    static const uint32_t widths[] = {1, 4, LW_WARP_LANES};
    const uint32_t *block = r->profile->block;
    bool is_uncoalesced = lw_advised_gain(r->profile, "coalesce") >= LW_LEAST_GAIN;
    for (size_t i = 0; block[1] > 1 && i < LW_COUNT(widths); i++)
        if (widths[i] < LW_WARP_LANES ? is_uncoalesced : block[0] < LW_WARP_LANES)
            propose_block(r, widths[i], block[0] * block[1] / widths[i]);
}

// This suits a kernel whose threads stride over its data by the size of the grid.
static void propose_larger_grid(const reshaper *r)
{
    const lw_profile *profile = r->profile;
    uint64_t room = (uint64_t)profile->estimates.sms * LW_MAX(profile->kernel.blocks, 1);
    uint32_t factor = 2;
    while (factor < MOST_GRID_FACTOR && 2 * profile->blocks * factor <= room)
        factor *= 2;
    lw_change change = unscaled();
    change.grid[0].times = factor;
    change.fix =
        (lw_fix){.kind = "more-blocks",
                 .title = lw_format(r->tuner->arena, "launch %u times as many blocks", factor),
                 .assumes = "the kernel works with any grid"};
    propose(r, change);
}

void lw_propose_shapes(const lw_tuner *t, const lw_profile *profile, const lw_kernel_source *kernel,
                       lw_changes *changes)
{
    reshaper r = {t, profile, kernel, changes};
    const lw_kernel *k = &profile->kernel;
    bool wants_blocks = lw_advised_gain(profile, "more-blocks") >= LW_LEAST_GAIN;
    if (wants_blocks)
        propose_larger_grid(&r);
    // Threads that share memory are tied to their block.
    if (k->shared || k->dynamic_shared)
        return;
    if (wants_blocks || profile->blocks < profile->estimates.sms)
        propose_size(&r, LW_MAX(k->threads / 8, LW_WARP_LANES));
    if (k->threads < USUAL_BLOCK / 2 || k->threads > USUAL_BLOCK)
        propose_size(&r, USUAL_BLOCK);
    if (k->threads < USUAL_BLOCK / 2 || k->warps < k->most_warps)
        propose_size(&r, USUAL_BLOCK / 2);
    propose_widths(&r);
}
