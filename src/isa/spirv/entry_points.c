// Entry points: their stages, group sizes, wave sizes and float modes.

#include "isa/spirv/reader.h"

static uint32_t stage_of(uint32_t model)
{
    // clang-format off
    switch (model) {
    case SpvExecutionModelVertex:                 return LW_STAGE_VERTEX;
    case SpvExecutionModelTessellationControl:    return LW_STAGE_HULL;
    case SpvExecutionModelTessellationEvaluation: return LW_STAGE_DOMAIN;
    case SpvExecutionModelGeometry:               return LW_STAGE_GEOMETRY;
    case SpvExecutionModelFragment:               return LW_STAGE_PIXEL;
    case SpvExecutionModelGLCompute:              return LW_STAGE_COMPUTE;
    case SpvExecutionModelTaskNV:
    case SpvExecutionModelTaskEXT:                return LW_STAGE_TASK;
    case SpvExecutionModelMeshNV:
    case SpvExecutionModelMeshEXT:                return LW_STAGE_MESH;
    case SpvExecutionModelRayGenerationKHR:       return LW_STAGE_RAY_GENERATION;
    case SpvExecutionModelIntersectionKHR:        return LW_STAGE_INTERSECTION;
    case SpvExecutionModelAnyHitKHR:              return LW_STAGE_ANY_HIT;
    case SpvExecutionModelClosestHitKHR:          return LW_STAGE_CLOSEST_HIT;
    case SpvExecutionModelMissKHR:                return LW_STAGE_MISS;
    case SpvExecutionModelCallableKHR:            return LW_STAGE_CALLABLE;
    default:                                      return LW_NONE;
    }
    // clang-format on
}

void spv_declare_entry(spv_reader *r)
{
    uint32_t model = spv_word(r), function_id = spv_word(r);
    const spv_id *function = spv_id_at(r, function_id);
    lw_entry entry = {.name = spv_string(r), .stage = stage_of(model), .function = function->index};
    if (function->kind != SPV_FUNCTION)
        spv_fail(r, "names an id that is not a function");
    if (entry.stage == LW_NONE)
        lw_problem_set(r->problem, LW_UNSUPPORTED,
                       "entry point `%s` has execution model %u%s, which is not a shader stage "
                       "that lanewise knows",
                       entry.name, model,
                       model == SpvExecutionModelKernel ? " (an OpenCL kernel)" : "");
    while (spv_more(r))
        spv_next_id(r)->stage = entry.stage;
    lw_build_entry(r->builder, entry);
    LW_PUSH(r->scratch, r->entries, (spv_entry){.function_id = function_id});
}

// Permissions, hints, and promises that a run keeps anyway.
static bool is_harmless(uint32_t mode)
{
    enum {
        QUAD_DERIVATIVES = 5088,
        REQUIRE_FULL_QUADS = 5089,
        SHADER_64_BIT_INDEXING = 5427,
        MAXIMALLY_RECONVERGES = 6023,
        FP_FAST_MATH_DEFAULT = 6028,
    };
    switch (mode) {
    case SpvExecutionModeLocalSizeHint:
    case SpvExecutionModeLocalSizeHintId:
    case SpvExecutionModeSubgroupUniformControlFlowKHR:
    case SpvExecutionModeDenormPreserve:
    case SpvExecutionModeSignedZeroInfNanPreserve:
    case SpvExecutionModeRoundingModeRTE:
    case SpvExecutionModeDerivativeGroupLinearNV:
    case QUAD_DERIVATIVES:
    case REQUIRE_FULL_QUADS:
    case SHADER_64_BIT_INDEXING:
    case MAXIMALLY_RECONVERGES:
    case FP_FAST_MATH_DEFAULT:
        return true;
    default:
        return false;
    }
}

static void read_mode(spv_reader *r, uint32_t mode, lw_entry *entry, spv_entry *ids)
{
    switch (mode) {
    case SpvExecutionModeLocalSize:
        for (int axis = 0; axis < 3; axis++)
            entry->group[axis] = spv_word(r);
        break;
    case SpvExecutionModeLocalSizeId:
        for (int axis = 0; axis < 3; axis++)
            ids->size_ids[axis] = spv_word(r);
        break;
    case SpvExecutionModeSubgroupSize:
        entry->wave = spv_word(r);
        break;
    case SpvExecutionModeDerivativeGroupQuadsNV:
        entry->quads = true;
        break;
    case SpvExecutionModeDenormFlushToZero:
        entry->float_modes |=
            lw_float_modes_of_width(spv_word(r)) & (LW_FLUSH_16 | LW_FLUSH_32 | LW_FLUSH_64);
        break;
    case SpvExecutionModeRoundingModeRTZ:
        entry->float_modes |= lw_float_modes_of_width(spv_word(r)) &
                              (LW_TOWARD_ZERO_16 | LW_TOWARD_ZERO_32 | LW_TOWARD_ZERO_64);
        break;
    default:
        if (entry->stage == LW_STAGE_COMPUTE && !is_harmless(mode))
            spv_refuse_to_run(r, "execution mode %u", mode);
    }
}

void spv_declare_mode(spv_reader *r)
{
    uint32_t function_id = spv_word(r), mode = spv_word(r), operands = r->next;
    for (uint32_t i = 0; i < r->entries.count; i++) {
        r->next = operands;
        if (r->entries.items[i].function_id == function_id)
            read_mode(r, mode, &r->module->entries.items[i], &r->entries.items[i]);
    }
}

// `local_size_x_id = 0` makes a constant whose default is 1, which says nothing. Shaders often
// declare a second constant with the same id, and that one holds the size they mean.
static uint32_t group_extent(spv_reader *r, lw_operand size, uint32_t axis)
{
    uint64_t extent = 0;
    if (!spv_known(r, size, &extent) || size.kind == LW_CONSTANT)
        return (uint32_t)extent;

    uint32_t spec_id = LW_NONE;
    for (uint32_t i = 0; i < r->choices.count; i++)
        if (r->choices.items[i].value.kind == LW_SPECIALISED &&
            r->choices.items[i].value.id == size.id)
            spec_id = r->choices.items[i].spec_id;
    spv_defaults *defaults = &r->defaults;
    if (spec_id == LW_NONE || (defaults->values[axis] && defaults->spec_ids[axis] == spec_id))
        return spec_id != LW_NONE && defaults->assumed[axis] ? 0 : (uint32_t)extent;

    bool fixed = false;
    for (uint32_t i = 0; i < r->choices.count && !fixed; i++) {
        const spv_choice *twin = &r->choices.items[i];
        fixed = twin->spec_id == spec_id && twin->value.kind == LW_CONSTANT;
        if (fixed || (twin->spec_id == spec_id && extent <= 1))
            spv_known(r, twin->value, &extent);
    }
    if (!fixed && r->options->block[axis])
        extent = r->options->block[axis];
    defaults->assumed[axis] = !fixed && !r->options->block[axis] && extent <= 1;
    defaults->spec_ids[axis] = spec_id;
    defaults->values[axis] =
        defaults->assumed[axis] && axis == 0 ? LW_ASSUMED_WIDTH : (uint32_t)LW_MAX(extent, 1);
    return defaults->values[axis];
}

void spv_finish_entries(spv_reader *r)
{
    for (uint32_t i = 0; i < r->entries.count && !spv_failed(r); i++) {
        for (uint32_t axis = 0; axis < 3; axis++) {
            uint32_t id = r->entries.items[i].size_ids[axis];
            const spv_value *size = id ? spv_value_at(r, id) : NULL;
            uint32_t *extent = &r->module->entries.items[i].group[axis];
            if (r->group_size)
                *extent = group_extent(r, r->group_size->scalars[axis], axis);
            else if (size && size->count == 1)
                *extent = group_extent(r, size->scalars[0], axis);
        }
    }
}
