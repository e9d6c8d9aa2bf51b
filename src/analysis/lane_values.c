// Gives every node its form (lanes.h) by abstract interpretation, starting from the thread ids.
// Lanes fill waves in row-major order. Loops are solved optimistically, so that `i = id; i += 64`
// keeps the table of `id` and gains a modulus of 64.

#include "analysis/lane_values.h"

#include "analysis/forms.h"
#include "analysis/masks.h"
#include "analysis/worklist.h"

static void place_of(const lw_lanes *lanes, uint32_t lane, uint32_t place[3])
{
    const uint32_t *shape = lanes->shape;
    place[0] = lane % shape[0];
    place[1] = lane / shape[0] % shape[1];
    place[2] = lane / shape[0] / shape[1];
    if (lanes->ssa->entry->quads && shape[0] % 2 == 0 && shape[1] % 2 == 0) {
        uint32_t in_rows = lane % (2 * shape[0]);
        place[0] = in_rows / 4 * 2 + lane % 2;
        place[1] = place[1] / 2 * 2 + lane / 2 % 2;
    }
}

static uint32_t id_in_lane(const lw_lanes *lanes, lw_origin origin, uint32_t axis, uint32_t lane)
{
    uint32_t place[3];
    place_of(lanes, lane, place);
    switch (origin) {
    case LW_ORIGIN_LANE_ID:
        return lane % lanes->wave;
    case LW_ORIGIN_WAVE_ID:
        return lane / lanes->wave;
    case LW_ORIGIN_LOCAL_INDEX:
        return place[0] + lanes->shape[0] * (place[1] + lanes->shape[1] * place[2]);
    case LW_ORIGIN_PIXEL_POSITION:
        return lane >> axis & 1;
    default:
        return place[axis];
    }
}

static lw_form id_form(lw_lanes *lanes, lw_origin origin, uint32_t axis, uint32_t width,
                       uint32_t modulus)
{
    int64_t values[LW_MOST_LANES];
    values[0] = 0;
    for (uint32_t lane = 0; lane < lanes->count; lane++)
        values[lane] = id_in_lane(lanes, origin, axis, lane);
    return lw_form_from(lanes, values, width, modulus);
}

static lw_form input_form(lw_lanes *lanes, uint32_t node)
{
    uint32_t axis = 0, width = lw_node_at(lanes->ssa, node)->width;
    lw_origin origin = lw_node_origin(lanes->ssa, node, &axis);
    if (origin == LW_ORIGIN_WAVE_SIZE)
        return lw_form_constant(lanes->wave, width);
    if (origin == LW_ORIGIN_LANE_ID)
        return id_form(lanes, origin, 0, width, 0);
    if (axis > 2 || !lw_stage_has_groups(lanes->ssa->entry->stage))
        return lw_form_unknown();
    switch (origin) {
    case LW_ORIGIN_GROUP_SIZE:
        return lw_form_constant(lanes->shape[axis], width);
    case LW_ORIGIN_WAVE_COUNT:
        return lw_form_constant((lanes->count + lanes->wave - 1) / lanes->wave, width);
    case LW_ORIGIN_GLOBAL_ID:
        return id_form(lanes, origin, axis, width, lanes->shape[axis]);
    case LW_ORIGIN_WAVE_ID:
    case LW_ORIGIN_LOCAL_ID:
    case LW_ORIGIN_LOCAL_INDEX:
        return id_form(lanes, origin, axis, width, 0);
    default:
        return lw_form_unknown();
    }
}

// Quads start at even pixels, so a tile number such as `uint(position.x) / 16` is one per quad.
static bool pixel_form(lw_lanes *lanes, uint32_t node, lw_form *form)
{
    const lw_ssa *ssa = lanes->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    if (n->opcode != LW_OP_FTOU && n->opcode != LW_OP_FTOS)
        return false;
    uint32_t axis = 0, source = lw_node_root(ssa, lw_sources(ssa, node)[0]);
    if (lw_node_at(ssa, source)->opcode == LW_OP_FLOOR)
        source = lw_node_root(ssa, lw_sources(ssa, source)[0]);
    if (lw_node_origin(ssa, source, &axis) != LW_ORIGIN_PIXEL_POSITION || axis > 1)
        return false;
    *form = id_form(lanes, LW_ORIGIN_PIXEL_POSITION, axis, n->width, 2);
    form->per_quad = true;
    return true;
}

// A phi that chooses between exact values on an exact condition is exact too.
static bool gated_form(lw_lanes *lanes, uint32_t node, lw_form *form)
{
    uint32_t choice[3];
    if (!lw_node_choice(lanes->ssa, node, choice))
        return false;
    lw_form parts[3];
    for (int i = 0; i < 3; i++) {
        parts[i] = lanes->forms[choice[i]];
        if (!parts[i].evaluated || parts[i].modulus || parts[i].uses_spec_default)
            return false;
    }
    int64_t values[LW_MOST_LANES];
    values[0] = 0;
    for (uint32_t i = 0; i < lanes->count; i++)
        values[i] = lw_form_at(lanes, &parts[lw_form_at(lanes, &parts[0], i) & 1 ? 1 : 2], i);
    *form = lw_form_from(lanes, values, lw_node_at(lanes->ssa, node)->width, 0);
    return true;
}

static lw_form phi_form(lw_lanes *lanes, uint32_t node)
{
    const lw_ssa *ssa = lanes->ssa;
    lw_form form = {0};
    if (gated_form(lanes, node, &form))
        return form;
    // A phi with a back edge is joined with its own previous form, so the iteration terminates.
    for (uint32_t i = 0; i < lw_node_at(ssa, node)->source_count; i++)
        if (lw_sources(ssa, node)[i] >= node)
            form = lanes->forms[node];
    for (uint32_t i = 0; i < lw_node_at(ssa, node)->source_count; i++) {
        lw_form source = lanes->forms[lw_sources(ssa, node)[i]];
        source.separable = LW_ALL_SCOPES;
        source.per_quad = false;
        form = lw_form_merge(lanes, form, source);
    }
    return form.evaluated ? form : lw_form_unknown();
}

// Kernels broadcast their warp's number to show the compiler that it is uniform, and then branch on
// it. A value that is the same all over each wave is not changed by a shuffle.
static lw_form shuffled_form(const lw_lanes *lanes, lw_form source)
{
    if (!source.evaluated || source.modulus)
        return lw_form_unknown();
    int64_t values[LW_MOST_LANES];
    for (uint32_t i = 0; i < lanes->count; i++)
        values[i] = lw_form_at(lanes, &source, i);
    return lw_scopes_that_differ(lanes, values, NULL) & 1U << LW_WAVE ? lw_form_unknown() : source;
}

static lw_form form_of(lw_lanes *lanes, uint32_t node)
{
    const lw_ssa *ssa = lanes->ssa;
    const lw_node *n = lw_node_at(ssa, node);
    lw_form form = lw_form_unknown(), sources[3] = {0};
    if (n->opcode == LW_OP_CONST)
        return lw_form_constant(n->bits, n->width);
    if (n->opcode == LW_OP_PHI)
        return phi_form(lanes, node);
    if (n->opcode == LW_OP_LOAD || n->opcode == LW_OP_PART)
        return input_form(lanes, node);
    if (n->opcode == LW_OP_SHUFFLE)
        return shuffled_form(lanes, lanes->forms[lw_sources(ssa, node)[0]]);
    if (n->opcode == LW_OP_SPEC) {
        form = lw_form_constant(ssa->module->specialised.items[n->bits].bits, n->width);
        form.uses_spec_default = true;
    }
    if ((!lw_opcodes[n->opcode].alu && n->opcode != LW_OP_ELEMENT && n->opcode != LW_OP_LEAVE) ||
        pixel_form(lanes, node, &form))
        return form;
    for (uint32_t i = 0; i < n->source_count; i++)
        sources[i] = lanes->forms[lw_sources(ssa, node)[i]];
    return lw_form_apply(lanes, node, sources);
}

static bool same_form(const lw_form *a, const lw_form *b)
{
    return a->evaluated == b->evaluated && a->base == b->base && a->modulus == b->modulus &&
           a->table == b->table && a->separable == b->separable &&
           a->uses_spec_default == b->uses_spec_default && a->scaled_by == b->scaled_by;
}

// Returns whether the node's form changed.
static bool update(lw_lanes *lanes, uint32_t node)
{
    // Equal values have equal forms, and inlining makes many of them.
    const lw_node *n = lw_node_at(lanes->ssa, node);
    bool twin = n->number != node && n->opcode != LW_OP_MOV && n->opcode != LW_OP_MARK;
    lw_form form = twin ? lanes->forms[n->number] : form_of(lanes, node);
    if (same_form(&form, &lanes->forms[node]))
        return false;
    lanes->forms[node] = form;
    return true;
}

// Iterates the loop-carried values to a fixed point, once every node has been evaluated in order.
static void settle_loops(lw_lanes *lanes)
{
    const lw_ssa *ssa = lanes->ssa;
    lw_arena scratch = {0};
    lw_worklist work = lw_worklist_new(&scratch, ssa);
    for (uint32_t node = 0; node < ssa->nodes.count; node++) {
        uint32_t choice[3];
        if (lw_node_at(ssa, node)->opcode != LW_OP_PHI)
            continue;
        if (lw_node_choice(ssa, node, choice))
            lw_worklist_depend(&work, node, choice[0]);
        lw_worklist_add(&work, node);
    }
    for (uint32_t node = 0; (node = lw_worklist_take(&work)) != LW_NONE;) {
        if (!update(lanes, node))
            continue;
        lw_worklist_add_dependents(&work, node);
        // The next round merges a phi's own form with those of its sources.
        if (lw_node_at(ssa, node)->opcode == LW_OP_PHI)
            lw_worklist_add(&work, node);
    }
    lw_arena_free(&scratch);
}

static void evaluate(lw_lanes *lanes, const lw_ssa *ssa, uint32_t wave, const uint32_t shape[3],
                     const uint32_t *large_sizes)
{
    *lanes = (lw_lanes){
        .ssa = ssa,
        .wave = wave,
        .shape = {shape[0], shape[1], shape[2]},
        .count = shape[0] * shape[1] * shape[2],
        .forms = LW_NEW(ssa->arena, lw_form, ssa->nodes.count),
        .table_ids = {.arena = ssa->arena},
        .mask_ids = {.arena = ssa->arena},
        .large_sizes = large_sizes,
    };
    lw_form_from(lanes, LW_NEW(ssa->arena, int64_t, lanes->count), 32, 0); // LW_ZERO_TABLE

    for (uint32_t node = 0; node < ssa->nodes.count; node++)
        update(lanes, node);
    if (ssa->loops.count > 1)
        settle_loops(lanes);
    lw_find_masks(lanes);
}

void lw_lanes_evaluate(lw_lanes *lanes, const lw_ssa *ssa, uint32_t wave, const uint32_t shape[3])
{
    evaluate(lanes, ssa, wave, shape, NULL);
}

void lw_lanes_evaluate_with_sizes(lw_lanes *lanes, const lw_lanes *original,
                                  const uint32_t *large_sizes)
{
    evaluate(lanes, original->ssa, original->wave, original->shape, large_sizes);
}
