// Turns the cost model into plain data: its loops, and the lines, resources and waits that cost
// most.

#include "cost/model.h"

#include "analysis/pointers.h"

#include <string.h>

enum {
    MOST_WAITS = 20
};

static const char *file_of(lw_arena *arena, const lw_cost_model *model, lw_location at)
{
    return lw_strdup(arena,
                     at.line ? model->request.files[at.file].path : model->request.kernel->file);
}

static lw_code_place place_of(lw_arena *arena, const lw_cost_model *model, const lw_cost_step *step)
{
    lw_location at = lw_step_location(model, step);
    return (lw_code_place){file_of(arena, model, at), at.line, lw_step_insn(model, step)->address};
}

const char *lw_step_resource(const lw_cost_model *model, const lw_cost_step *step)
{
    const lw_module *module = model->ssa->module;
    const lw_insn *insn = lw_step_insn(model, step);
    for (uint32_t i = 0; step->price.raises && i < insn->op_count; i++) {
        const lw_op *op = &module->ops.items[insn->first_op + i];
        if (!lw_is_memory_access(op->opcode) && !lw_is_image_access(op->opcode))
            continue;
        lw_operand handle = lw_op_sources(module, op)[0];
        lw_space space = lw_space_of_access(model, op);
        if (space == LW_SPACE_SHARED)
            return model->processor ? LW_LDS_RESOURCE : "(shared memory)";
        if (space == LW_SPACE_PRIVATE)
            return model->processor ? LW_SCRATCH_RESOURCE : "(local memory)";
        uint32_t node = lw_step_node(model, step, op);
        const lw_field *base =
            space != LW_SPACE_CONSTANT && node != LW_NONE && lw_is_memory_access(op->opcode)
                ? lw_base_parameter(model->ssa, node)
                : NULL;
        if (base && base->name)
            return base->name;
        // A kernel's global memory is one object, whose name says nothing.
        bool is_all_memory =
            space == LW_SPACE_GENERIC || (space == LW_SPACE_GLOBAL && !model->processor);
        if (space != LW_SPACE_INPUT && !is_all_memory && handle.kind == LW_OBJECT &&
            module->objects.items[handle.id].name)
            return module->objects.items[handle.id].name;
    }
    return NULL;
}

static void list_loops(lw_arena *arena, const lw_cost_model *model, lw_static_cost *cost)
{
    for (uint32_t id = 1; id < model->ssa->loops.count; id++) {
        const lw_loop_trips *trips = &model->trips[id];
        if (trips->step != LW_NONE)
            LW_PUSH(arena, cost->loops,
                    (lw_loop_cost){place_of(arena, model, &model->steps.items[trips->step]),
                                   model->ssa->loops.items[id].depth, trips->is_waterfall,
                                   trips->basis, trips->most, trips->fewest});
    }
}

static int longest_wait_first(const void *left, const void *right)
{
    const lw_cost_step *a = *(const lw_cost_step *const *)left,
                       *b = *(const lw_cost_step *const *)right;
    if (a->waited != b->waited)
        return a->waited < b->waited ? 1 : -1;
    return (a > b) - (a < b);
}

static void list_waits(lw_arena *arena, const lw_cost_model *model, lw_static_cost *cost)
{
    LW_VEC(const lw_cost_step *) awaited = {0};
    for (uint32_t i = 0; i < model->steps.count; i++)
        if (model->steps.items[i].waited > 0)
            LW_PUSH(model->arena, awaited, &model->steps.items[i]);
    lw_sort(awaited.items, awaited.count, sizeof *awaited.items, longest_wait_first);
    for (uint32_t i = 0; i < LW_MIN(awaited.count, MOST_WAITS); i++) {
        const lw_cost_step *step = awaited.items[i];
        LW_PUSH(arena, cost->waits,
                (lw_wait_cost){place_of(arena, model, step),
                               lw_strdup(arena, lw_step_insn(model, step)->display_text),
                               lw_strdup(arena, lw_step_resource(model, step)), step->waited});
    }
}

static double weight_of(const lw_part_cost *part)
{
    return part->units.of[lw_busiest_unit(&part->units)];
}

static int costliest_first(const void *left, const void *right)
{
    const lw_part_cost *a = left, *b = right;
    if (weight_of(a) != weight_of(b))
        return weight_of(a) < weight_of(b) ? 1 : -1;
    return a->line != b->line ? (a->line > b->line) - (a->line < b->line)
                              : strcmp(a->name, b->name);
}

static void list_lines(lw_arena *arena, const lw_cost_model *model, lw_part_costs *lines)
{
    lw_map ids = {.arena = model->arena};
    for (const lw_cost_step *s = model->steps.items; s < model->steps.items + model->steps.count;
         s++) {
        lw_location at = lw_step_location(model, s);
        if (!at.line || s->runs <= 0)
            continue;
        uint32_t key[] = {at.file, at.line},
                 id = lw_map_intern(&ids, key, sizeof key, lines->count);
        const lw_source *source = model->request.files[at.file].source;
        if (id >= lines->count)
            LW_PUSH(arena, *lines,
                    (lw_part_cost){.name = file_of(arena, model, at),
                                   .line = at.line,
                                   .text = source ? lw_source_excerpt(arena, source, at.line, 1,
                                                                      &(uint32_t){0})
                                                  : NULL});
        lw_add_unit_cycles(&lines->items[id].units, &s->price.units, s->runs);
    }
    lw_sort(lines->items, lines->count, sizeof *lines->items, costliest_first);
}

static void list_resources(lw_arena *arena, const lw_cost_model *model, lw_part_costs *resources)
{
    lw_map ids = {.arena = model->arena};
    for (const lw_cost_step *s = model->steps.items; s < model->steps.items + model->steps.count;
         s++) {
        const char *name = s->runs > 0 ? lw_step_resource(model, s) : NULL;
        if (!name)
            continue;
        uint32_t id = lw_map_intern_string(&ids, name, resources->count);
        if (id >= resources->count)
            LW_PUSH(arena, *resources, (lw_part_cost){.name = lw_strdup(arena, name)});
        resources->items[id].units.of[s->price.unit] += s->price.units.of[s->price.unit] * s->runs;
    }
    lw_sort(resources->items, resources->count, sizeof *resources->items, costliest_first);
}

// The view has an unknown node for each call that it does not follow.
static uint32_t count_unfollowed_calls(const lw_cost_model *model)
{
    const lw_ssa *ssa = model->ssa;
    uint32_t count = 0;
    for (uint32_t node = 0; node < ssa->nodes.count; node++)
        count += lw_node_at(ssa, node)->opcode == LW_OP_UNKNOWN &&
                 lw_node_op(ssa, node)->opcode == LW_OP_CALL;
    return count;
}

static void note_gaps(lw_arena *arena, const lw_cost_model *model, lw_static_cost *cost)
{
    uint32_t unknown = 0;
    cost->knows_waits = model->processor;
    for (const lw_cost_step *s = model->steps.items; s < model->steps.items + model->steps.count;
         s++) {
        unknown += !s->price.is_known;
        cost->accesses += s->runs > 0 && s->price.has_addresses;
        cost->assumed_accesses += s->runs > 0 && s->price.is_assumed;
        cost->knows_waits |= lw_schedule_of(lw_step_insn(model, s)->control).known;
    }
    if (unknown)
        LW_PUSH(arena, cost->not_costed,
                lw_format(arena, "%u unknown instruction%s", unknown, lw_plural(unknown)));
    if (model->request.has_unfollowed_calls || count_unfollowed_calls(model))
        LW_PUSH(arena, cost->not_costed, "the code behind calls that are not followed");
    if (!cost->knows_waits)
        LW_PUSH(arena, cost->not_costed, "the waits, since the listing has no encodings");
}

lw_static_cost *lw_summarise_cost(lw_arena *arena, const lw_cost_model *model)
{
    lw_static_cost *cost = LW_NEW(arena, lw_static_cost, 1);
    bool is_amd = model->processor;
    *cost = (lw_static_cost){
        .kernel = lw_kernel_copy(arena, model->request.kernel),
        .vendor = is_amd ? LW_AMD : LW_NVIDIA,
        .card = lw_strdup(arena, is_amd ? model->amd_card.name : model->card.name),
        .card_title = lw_strdup(arena, is_amd ? model->amd_card.title : model->card.title),
        .checked = is_amd ? model->amd_card.checked : NULL,
        .resident = model->resident,
        .shortest = model->shortest,
        .longest = model->longest};
    list_loops(arena, model, cost);
    list_waits(arena, model, cost);
    if (!model->request.source_is_code)
        list_lines(arena, model, &cost->lines);
    list_resources(arena, model, &cost->resources);
    note_gaps(arena, model, cost);
    return cost;
}
