// Handles, and the resources that they name.
//
// An object's handle is its id. The elements of each array of resources have a range of handles
// above those, so a handle says both which object describes a resource and which element it is.

#include "exec/machine.h"

#include <inttypes.h>

// The array that is this object, or that has this element; or NULL.
static const lw_resource_array *array_of(const lw_dispatch *dispatch, uint32_t handle)
{
    for (uint32_t i = 0; i < dispatch->arrays.count; i++) {
        const lw_resource_array *array = &dispatch->arrays.items[i];
        if (handle == array->object || handle - array->first_handle < array->length)
            return array;
    }
    return NULL;
}

static lw_bound_element element_of(const lw_resource_array *array, uint32_t index)
{
    uint32_t low = 0, high = array->bound.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (array->bound.items[middle].index == index)
            return array->bound.items[middle];
        if (array->bound.items[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return (lw_bound_element){index, array->rest, NULL};
}

uint32_t lw_handle_region(const lw_program *program, uint32_t handle)
{
    if (handle < program->dispatch->module->objects.count)
        return program->object_regions[handle];
    const lw_resource_array *array = array_of(program->dispatch, handle);
    return array ? element_of(array, handle - array->first_handle).allocation : LW_NONE;
}

const lw_object *lw_handle_object(const lw_dispatch *dispatch, uint32_t handle)
{
    if (handle < dispatch->module->objects.count)
        return &dispatch->module->objects.items[handle];
    const lw_resource_array *array = array_of(dispatch, handle);
    return array ? &dispatch->module->objects.items[array->object] : NULL;
}

// The position over all the axes, or LW_NONE if the index is outside its own.
static uint32_t position_of(const lw_resource_array *array, const lw_op *op, uint32_t handle,
                            uint64_t index)
{
    if (index >= (op->array.length ? op->array.length : array->length))
        return LW_NONE;
    uint64_t position = (handle == array->object ? 0 : handle - array->first_handle) +
                        index * LW_MAX(op->array.stride, 1);
    return position < array->length ? (uint32_t)position : LW_NONE;
}

uint32_t lw_element_handle(const lw_dispatch *dispatch, const lw_op *op, uint32_t handle,
                           uint64_t index)
{
    const lw_resource_array *array = array_of(dispatch, handle);
    uint32_t position = array ? position_of(array, op, handle, index) : LW_NONE;
    return position == LW_NONE || element_of(array, position).allocation == LW_NONE
               ? LW_NONE
               : array->first_handle + position;
}

static const lw_exec_step *stop_at_element(const lw_exec_step *step, lw_warp *warp, uint32_t lane,
                                           uint32_t handle, uint64_t index)
{
    const lw_op *op = step->decoded->op;
    const lw_resource_array *array = array_of(warp->worker->program->dispatch, handle);
    if (!array)
        return lw_stop(warp, step->insn, lane, LW_UNSUPPORTED,
                       "`profile` does not cover this kind of array, such as one of cube maps");
    uint32_t position = position_of(array, op, handle, index);
    if (position != LW_NONE && element_of(array, position).refusal)
        return lw_stop(warp, step->insn, lane, LW_BAD_USAGE, "%s",
                       element_of(array, position).refusal);
    if (position != LW_NONE)
        return lw_stop(warp, step->insn, lane, LW_BAD_INPUT,
                       "element %u of `%s` was not given, and is past those that lanewise makes "
                       "up; add --arg '%s[%u]=auto'",
                       position, array->name, array->name, position);
    return lw_raise(warp, step->insn, lane, LW_BAD_ADDRESS,
                    "out of bounds: element %" PRId64 " of `%s`, which has %s%u",
                    lw_signed(index, step->index_width), array->name,
                    op->array.length ? "" : "at most ",
                    op->array.length ? op->array.length : array->length);
}

const lw_exec_step *lw_run_descriptor(const lw_exec_step *step, lw_warp *warp)
{
    const lw_decoded_op *decoded = step->decoded;
    LW_EACH_LANE (lane, warp->lanes) {
        uint32_t array = (uint32_t)lw_get(warp, decoded->sources[0], lane);
        uint64_t index = lw_get(warp, decoded->sources[1], lane);
        uint32_t handle =
            lw_element_handle(warp->worker->program->dispatch, decoded->op, array, index);
        if (handle == LW_NONE)
            return stop_at_element(step, warp, (uint32_t)lane, array, index);
        lw_set(warp, decoded->results[0], lane, handle);
    }
    return step + 1;
}
