#include "analysis/array_bounds.h"

#include "analysis/addresses.h"

// Removes the lanes that are `length` or more past the lowest value in their wave. The start of the
// array is unknown, so that lowest value stands in for it.
static void keep_window(const lw_lanes *lanes, const lw_form *form, uint64_t length, lw_mask *mask)
{
    const int64_t *values = lanes->tables.items[form->table].values;
    uint32_t step = LW_MIN(lanes->wave, 32);
    for (uint32_t first = 0; first < lanes->count; first += step) {
        uint32_t end = LW_MIN(first + step, lanes->count);
        int64_t lowest = INT64_MAX;
        for (uint32_t lane = first; lane < end; lane++)
            if (lw_mask_has(mask, lane))
                lowest = LW_MIN(lowest, values[lane]);
        for (uint32_t lane = first; lane < end; lane++)
            if ((uint64_t)values[lane] - (uint64_t)lowest >= length)
                lw_mask_remove(mask, lane);
    }
}

bool lw_may_be_specialised(const lw_module *module, uint32_t length)
{
    for (uint32_t i = 0; i < module->specialised.count; i++)
        if (module->specialised.items[i].bits == length)
            return true;
    return false;
}

static void bound_subscript(const lw_iteration_point *m, const lw_subscript *subscript,
                            lw_mask *mask)
{
    const lw_lanes *lanes = &m->scenario->lanes;
    uint32_t length = lw_node_op(lanes->ssa, subscript->node)->array.length,
             width = lw_node_at(lanes->ssa, subscript->index)->width;
    lw_form form;
    if (!length || lw_may_be_specialised(lanes->ssa->module, length) ||
        !lw_form_at_point(m, subscript->index, &form))
        return;
    if (form.modulus || form.uses_spec_default) {
        keep_window(lanes, &form, length, mask);
        return;
    }
    for (uint32_t lane = 0; lane < lanes->count; lane++)
        if (lw_truncate((uint64_t)lw_form_at(lanes, &form, lane), width) >= length)
            lw_mask_remove(mask, lane);
}

void lw_keep_lanes_in_bounds(const lw_iteration_point *point, uint32_t access,
                             const lw_form *offset, lw_mask *mask)
{
    lw_facts *facts = point->facts;
    if (lw_is_machine_code(facts->ssa)) {
        if (facts->array_bytes && facts->array_bytes[access])
            keep_window(&point->scenario->lanes, offset, facts->array_bytes[access], mask);
        return;
    }
    lw_subscripts subscripts = lw_element_subscripts(facts, access);
    for (uint32_t i = 0; i < subscripts.count; i++)
        bound_subscript(point, &subscripts.items[i], mask);
}
