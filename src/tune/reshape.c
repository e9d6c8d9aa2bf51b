// Proposes other shapes for the launch. Most keep its threads, and only group them into other
// blocks.

#include "tune/tuner.h"

#include "gpu/memory.h"

#include <string.h>

enum {
    USUAL_BLOCK = 256, // threads
    MOST_FACTOR = 1024,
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

// The host code is edited only if it always launches the block that is being tuned. Scaling any
// other block could take it past the card's limit, or to nothing.
static bool has_only_this_block(const lw_tuner *t)
{
    for (uint32_t i = 0; i < t->source_launches.count; i++)
        if (memcmp(t->source_launches.items[i].block, t->profiled.profile.block,
                   sizeof t->launch.block) != 0)
            return false;
    return t->source_launches.count;
}

static void propose(const reshaper *r, lw_change change)
{
    const lw_tuner *t = r->tuner;
    for (uint32_t i = 0; i < r->changes->count; i++)
        if (lw_equal(r->changes->items[i].fix.title, change.fix.title))
            return;
    if (r->kernel && has_only_this_block(t))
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
    static const uint32_t widths[] = {1, 4, LW_WARP_LANES, 4 * LW_WARP_LANES};
    const uint32_t *block = r->profile->block;
    bool is_uncoalesced = lw_advised_gain(r->profile, "coalesce") >= LW_LEAST_GAIN;
    for (size_t i = 0; block[1] > 1 && i < LW_COUNT(widths); i++)
        if (widths[i] < LW_WARP_LANES ? is_uncoalesced : block[0] < widths[i])
            propose_block(r, widths[i], block[0] * block[1] / widths[i]);
}

// Whether the kernel's body names a built-in variable, or with `in_header`, whether a `for` does.
static bool has_word(const reshaper *r, const char *word, bool in_header)
{
    if (!r->kernel)
        return false;
    const lw_source *source = r->kernel->file->source;
    uint32_t open = lw_token_skip_group(source, r->kernel->name + 1),
             end = lw_token_skip_group(source, open), header_end = 0;
    for (uint32_t token = open; token < end; token++) {
        if (lw_token_is(source, token, "for"))
            header_end = lw_token_skip_group(source, token + 1);
        if (lw_token_is(source, token, word) && (!in_header || token < header_end))
            return true;
    }
    return false;
}

// The power of two that takes an extent nearest to `wanted` without passing it.
static lw_scaling scaling_toward(uint64_t extent, uint64_t wanted)
{
    lw_scaling by = {1, 1};
    while (by.times < MOST_FACTOR && 2 * extent * by.times <= wanted)
        by.times *= 2;
    while (by.over < MOST_FACTOR && extent >= 2 * wanted * by.over)
        by.over *= 2;
    return by;
}

// Where threads stride over the data by the size of the grid, any number of blocks does the same
// work. A sample of blocks cannot show that, since each then has other elements.
static void propose_grid(const reshaper *r, uint32_t waves)
{
    const lw_profile *profile = r->profile;
    lw_change change = unscaled();
    lw_scaling by = change.grid[0] =
        scaling_toward(profile->blocks, (uint64_t)waves * profile->estimates.sms *
                                            LW_MAX(profile->kernel.blocks, 1));
    change.fix = (lw_fix){
        .kind = "grid-shape",
        .title = by.times > 1
                     ? lw_format(r->tuner->arena, "launch %u times as many blocks", by.times)
                     : lw_format(r->tuner->arena, "launch 1/%u as many blocks", by.over),
        .assumes = "the kernel works with any grid"};
    if (by.times != by.over && profile->grid[0] >= by.over && !r->tuner->is_sampled)
        propose(r, change);
}

// Where threads stride over a row by the size of their block, any block does the same work.
static void propose_row_block(const reshaper *r, uint32_t wanted)
{
    const uint32_t *old = r->profile->block;
    lw_change change = unscaled();
    lw_scaling by = change.block[0] = scaling_toward(old[0], wanted);
    change.fix = (lw_fix){.kind = "block-shape",
                          .title = lw_format(r->tuner->arena,
                                             "launch the same grid with blocks of %u threads",
                                             scale(old[0], by)),
                          .assumes = "the kernel works with any block"};
    if (by.times != by.over && old[1] * old[2] == 1 && scale(old[0], by) % LW_WARP_LANES == 0)
        propose(r, change);
}

static void propose_strides(const reshaper *r)
{
    if (has_word(r, "gridDim", false)) {
        propose_grid(r, 1);
        propose_grid(r, 4);
    } else if (has_word(r, "blockDim", true)) {
        for (uint32_t threads = USUAL_BLOCK / 2; threads <= 2 * USUAL_BLOCK; threads *= 2)
            propose_row_block(r, threads);
    }
}

void lw_propose_shapes(const lw_tuner *t, const lw_profile *profile, const lw_kernel_source *kernel,
                       lw_changes *changes)
{
    reshaper r = {t, profile, kernel, changes};
    const lw_kernel *k = &profile->kernel;
    bool wants_blocks = lw_advised_gain(profile, "more-blocks") >= LW_LEAST_GAIN;
    propose_strides(&r);
    // Threads that share memory are tied to their block.
    if (k->shared || k->dynamic_shared)
        return;
    if (wants_blocks || profile->blocks < profile->estimates.sms)
        propose_size(&r, LW_MAX(k->threads / 8, LW_WARP_LANES));
    for (uint32_t threads = USUAL_BLOCK / 4; threads <= 2 * USUAL_BLOCK; threads *= 2)
        propose_size(&r, threads);
    propose_widths(&r);
}
