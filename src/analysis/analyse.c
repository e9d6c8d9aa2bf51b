// Chooses the wave sizes and group shapes that an entry point may run with, and runs the analyses
// in order for each of those scenarios.

#include "analysis/analyse.h"

#include "analysis/block_shape.h"
#include "analysis/control.h"
#include "analysis/lane_values.h"
#include "analysis/ssa/build.h"
#include "analysis/tails.h"
#include "analysis/trip_counts.h"
#include "gpu/occupancy.h"

#include <string.h>

static bool wave_size_matters(const lw_ssa *ssa)
{
    if (lw_stage_has_groups(ssa->entry->stage))
        return true;
    for (uint32_t i = 0; i < ssa->module->objects.count; i++)
        if (ssa->module->objects.items[i].origin == LW_ORIGIN_LANE_ID ||
            ssa->module->objects.items[i].origin == LW_ORIGIN_WAVE_SIZE)
            return true;
    return false;
}

// Fills in one shape, or two usual ones if the size is only chosen at run time. Returns how many.
static uint32_t find_shapes(const lw_entry *entry, const lw_launch_info *launch,
                            uint32_t shapes[2][3])
{
    bool open[3];
    for (int axis = 0; axis < 3; axis++) {
        uint32_t extent = entry->group[axis] ? entry->group[axis] : launch->block[axis];
        open[axis] = !extent;
        shapes[0][axis] = shapes[1][axis] = LW_MAX(extent, 1);
    }
    uint32_t room = 1024 / LW_MIN(shapes[0][1], 1024) / LW_MIN(shapes[0][2], 1024);
    if (open[0])
        shapes[0][0] = LW_MAX(LW_MIN(room, LW_ASSUMED_WIDTH), 1);
    if (open[0] && open[1]) {
        shapes[1][0] = shapes[1][1] = room >= 256 ? 16 : 4;
    } else if (open[0]) {
        shapes[1][0] = LW_MAX(LW_MIN(room, 256), 1);
    } else if (open[1] || open[2]) {
        shapes[1][open[1] ? 1 : 2] = 2;
    }
    return open[0] || open[1] || open[2] ? 2 : 1;
}

static bool add_scenario(lw_facts *facts, uint32_t wave, const uint32_t shape[3],
                         lw_problem *problem)
{
    if ((double)shape[0] * shape[1] * shape[2] > LW_MOST_LANES)
        return LW_FAIL(problem, LW_UNSUPPORTED,
                       "entry point `%s` has a group of %u x %u x %u threads; the limit is %d",
                       facts->ssa->entry->name, shape[0], shape[1], shape[2], LW_MOST_LANES);
    lw_scenario *scenario = &facts->scenarios[facts->scenario_count++];
    scenario->conditions = facts->conditions;
    lw_lanes_evaluate(&scenario->lanes, facts->ssa, wave, shape);
    lw_find_uniformity(scenario);
    return true;
}

static bool add_shader_scenarios(lw_facts *facts, const lw_launch_info *launch, lw_problem *problem)
{
    const lw_ssa *ssa = facts->ssa;
    bool groups = lw_stage_has_groups(ssa->entry->stage);
    // The first scenario is the one in which banks and sectors are counted, so 32 comes first.
    static const uint32_t sizes[] = {32, 64, 16, 8, 4, 128};
    uint32_t wanted = launch->waves ? launch->waves : 32 + 64;
    if (lw_is_wave_size(ssa->entry->wave))
        wanted = ssa->entry->wave;
    uint32_t waves[LW_MOST_WAVE_SIZES], wave_count = 0,
                                        most = wave_size_matters(ssa) ? LW_MOST_WAVE_SIZES : 1;
    for (size_t i = 0; i < LW_COUNT(sizes) && wave_count < most; i++)
        if (wanted & sizes[i])
            waves[wave_count++] = sizes[i];
    uint32_t shapes[2][3], shape_count = groups ? find_shapes(ssa->entry, launch, shapes) : 1;
    facts->shape_assumed = shape_count > 1;
    for (uint32_t w = 0; w < wave_count; w++)
        for (uint32_t s = 0; s < shape_count; s++)
            if (!add_scenario(facts, waves[w], groups ? shapes[s] : (uint32_t[]){waves[w], 1, 1},
                              problem))
                return false;
    return true;
}

// A shape of about `threads` threads in rows of `row`. `known` has the extents that are proven, and
// `most` those that the kernel's indices leave room for; both have 0 for the rest.
static void fill_shape(uint32_t row, uint32_t threads, uint32_t last_axis, const uint32_t known[3],
                       const uint32_t most[3], uint32_t shape[3])
{
    shape[0] = known[0] ? known[0] : row;
    uint32_t rows = LW_MAX(threads / shape[0], 1);
    shape[2] = known[2] ? known[2] : last_axis == 2 && rows >= 8 ? 4 : 1;
    shape[1] = known[1] ? known[1] : last_axis ? LW_MAX(rows / shape[2], 1) : 1;
    for (int axis = 1; axis < 3; axis++)
        if (!known[axis] && most[axis])
            shape[axis] = LW_MIN(shape[axis], most[axis]);
}

// Whether a larger block would run code, or go a way, that the scenarios so far do not.
static bool needs_larger_block(const lw_facts *facts)
{
    const lw_ssa *ssa = facts->ssa;
    for (uint32_t i = 0; i < facts->scenario_count; i++)
        if (lw_tests_beyond_shape(&facts->scenarios[i].lanes))
            return true;
    for (uint32_t block = 0; block < ssa->blocks.count; block++)
        if (!lw_block_runs(facts, block) &&
            !lw_active_lanes(&facts->scenarios[0].lanes, ssa->tree.parent[block])->empty)
            return true;
    return false;
}

// A block of unknown shape is assumed to be one row of whole warps, and if the kernel reads a
// second axis, also rows of half a warp. A row that the launch proves or the kernel's indices show
// replaces both. If the kernel expects more threads than these have, the largest block is analysed
// too.
static bool add_assumed_scenarios(lw_facts *facts, uint32_t wave, const uint32_t known[3],
                                  lw_problem *problem)
{
    static const uint32_t none[3];
    const lw_ssa *ssa = facts->ssa;
    uint32_t bound = ssa->entry->bound, threads = bound ? bound : LW_ASSUMED_BLOCK,
             axis = known[1] == 1 && known[2] == 1 ? 0 : lw_last_axis(ssa), most[3], shape[3];
    uint32_t widest = LW_MAX(threads / LW_MAX(known[1], 1) / LW_MAX(known[2], 1), 1);
    fill_shape(axis ? LW_MIN(wave / 2, widest) : widest, threads, axis, known, none, shape);
    if (!add_scenario(facts, wave, shape, problem))
        return false;
    lw_infer_extents(&facts->scenarios[0].lanes, most);
    facts->shape_assumed = true;
    // A row of more than a warp often means several elements for each thread.
    facts->shape_inferred = !known[0] && most[0] && (axis ? most[0] <= wave : most[0] < widest);
    if (facts->shape_inferred) {
        facts->scenario_count = 0;
        fill_shape(most[0], threads, axis, known, most, shape);
        if (!add_scenario(facts, wave, shape, problem))
            return false;
    } else if (axis && !known[0]) {
        fill_shape(widest, threads, 0, known, none, shape);
        if (!add_scenario(facts, wave, shape, problem))
            return false;
        lw_scenario rows = facts->scenarios[0];
        facts->scenarios[0] = facts->scenarios[1];
        facts->scenarios[1] = rows;
    }
    if (bound || !needs_larger_block(facts))
        return true;
    bool keeps_row = axis && facts->shape_inferred;
    fill_shape(keeps_row ? most[0] : LW_LARGEST_BLOCK / LW_MAX(known[1], 1) / LW_MAX(known[2], 1),
               LW_LARGEST_BLOCK, keeps_row || known[0] ? axis : 0, known, none, shape);
    return add_scenario(facts, wave, shape, problem);
}

static bool add_kernel_scenarios(lw_facts *facts, const lw_launch_info *launch, lw_problem *problem)
{
    const lw_entry *entry = facts->ssa->entry;
    const uint32_t *shape = entry->group[0] ? entry->group : launch->block;
    uint32_t wave = entry->wave ? entry->wave : 32;
    if (!shape[0])
        return add_assumed_scenarios(facts, wave, launch->proven_axes ? launch->proven_axes : shape,
                                     problem);
    return add_scenario(facts, wave,
                        (uint32_t[]){shape[0], LW_MAX(shape[1], 1), LW_MAX(shape[2], 1)}, problem);
}

lw_facts *lw_facts_find(lw_arena *arena, const lw_module *module, const lw_entry *entry,
                        const lw_launch_info *launch, lw_problem *problem)
{
    const lw_ssa *ssa = lw_ssa_build(arena, module, entry, launch->arguments, problem);
    if (!ssa)
        return NULL;
    lw_facts *facts = LW_NEW(arena, lw_facts, 1);
    facts->ssa = ssa;
    memcpy(facts->grid, launch->grid, sizeof facts->grid);
    facts->conditions = lw_find_conditions(ssa);
    facts->visits = LW_NEW(arena, uint32_t, ssa->nodes.count);
    facts->parents = LW_NEW(arena, uint32_t, ssa->nodes.count);
    if (!(lw_is_machine_code(ssa) ? add_kernel_scenarios : add_shader_scenarios)(facts, launch,
                                                                                 problem))
        return NULL;
    lw_find_tails(facts);
    lw_find_control(facts);
    lw_count_loops(facts);
    return facts;
}

// A copy that has no scenarios yet. The scenarios that it gets share their tables with the
// originals, so no new forms may be evaluated in it.
static lw_facts *variant_of(const lw_facts *facts)
{
    const lw_ssa *ssa = facts->ssa;
    lw_facts variant = {.ssa = ssa,
                        .shape_assumed = facts->shape_assumed,
                        .conditions = facts->conditions,
                        .in_tail = facts->in_tail,
                        .counted = facts->counted,
                        .visits = LW_NEW(ssa->arena, uint32_t, ssa->nodes.count),
                        .parents = LW_NEW(ssa->arena, uint32_t, ssa->nodes.count)};
    return lw_copy(ssa->arena, &variant, 1, sizeof variant);
}

lw_facts *lw_facts_at_wave_size(lw_facts *facts, uint32_t which)
{
    uint32_t shapes = 1;
    while (shapes < facts->scenario_count &&
           facts->scenarios[shapes].lanes.wave == facts->scenarios[0].lanes.wave)
        shapes++;
    if (shapes == facts->scenario_count || which * shapes >= facts->scenario_count)
        return NULL;
    if (!facts->at_wave_size[which]) {
        lw_facts *variant = facts->at_wave_size[which] = variant_of(facts);
        for (uint32_t i = 0; i < shapes; i++)
            variant->scenarios[variant->scenario_count++] = facts->scenarios[which * shapes + i];
        lw_find_control(variant);
    }
    return facts->at_wave_size[which];
}

lw_facts *lw_facts_with_mixed_instances(lw_facts *facts)
{
    if (!facts->with_mixed_instances) {
        lw_facts *variant = facts->with_mixed_instances = variant_of(facts);
        for (uint32_t i = 0; i < facts->scenario_count; i++) {
            lw_scenario *scenario = &variant->scenarios[variant->scenario_count++];
            *scenario = facts->scenarios[i];
            scenario->mixes_instances = true;
            lw_find_uniformity(scenario);
        }
        lw_find_control(variant);
    }
    return facts->with_mixed_instances;
}
