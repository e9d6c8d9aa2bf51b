// Variables become objects: which memory they are in, what they start with, and their names.

#include "isa/spirv/reader.h"

#include <string.h>

enum {
    MOST_FIELDS = 4096
};

lw_space spv_space_of(uint32_t storage)
{
    switch (storage) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
        return LW_SPACE_PRIVATE;
    case SpvStorageClassOutput:
    case SpvStorageClassRayPayloadKHR:
    case SpvStorageClassIncomingRayPayloadKHR:
    case SpvStorageClassCallableDataKHR:
    case SpvStorageClassIncomingCallableDataKHR:
    case SpvStorageClassHitAttributeKHR:
    case SpvStorageClassHitObjectAttributeNV:
        return LW_SPACE_OUTPUT;
    case SpvStorageClassInput:
        return LW_SPACE_INPUT;
    case SpvStorageClassUniform:
    case SpvStorageClassPushConstant:
        return LW_SPACE_CONSTANT;
    case SpvStorageClassWorkgroup:
        return LW_SPACE_SHARED;
    case SpvStorageClassTaskPayloadWorkgroupEXT:
        return LW_SPACE_STAGE;
    case SpvStorageClassUniformConstant:
    case SpvStorageClassImage:
        return LW_SPACE_DESCRIPTOR;
    default:
        return LW_SPACE_GLOBAL;
    }
}

// After the vertex stage, SV_InstanceID is an ordinary input. DXC records an input's semantic with
// a prefix that no identifier can have.
static bool has_instance_semantic(const char *name)
{
    return name && (lw_equal_any_case(name, "in.var.SV_InstanceID") ||
                    lw_equal_any_case(name, "in.var.SV_InstanceID0"));
}

static lw_origin plain_input(uint32_t stage, uint32_t flags)
{
    if (stage == LW_STAGE_PIXEL)
        return flags & SPV_FLAT ? LW_ORIGIN_FLAT : LW_ORIGIN_PIXEL;
    if (stage == LW_STAGE_HULL || stage == LW_STAGE_DOMAIN)
        return LW_ORIGIN_PATCH;
    return stage == LW_STAGE_VERTEX || stage == LW_STAGE_GEOMETRY ? LW_ORIGIN_VERTEX
                                                                  : LW_ORIGIN_UNKNOWN;
}

static lw_origin input_origin(uint32_t stage, const spv_annotations *notes)
{
    bool ray = lw_stage_traces_rays(stage);
    // clang-format off
    switch (notes->builtin) {
    case SpvBuiltInBaseVertex: case SpvBuiltInBaseInstance:
    case SpvBuiltInDrawIndex: case SpvBuiltInDeviceIndex: case SpvBuiltInLaunchSizeKHR:
    case SpvBuiltInPatchVertices: case SpvBuiltInWarpsPerSMNV: case SpvBuiltInSMCountNV:
        return LW_ORIGIN_DRAW;
    case SpvBuiltInNumWorkgroups:             return LW_ORIGIN_GRID_SIZE;
    case SpvBuiltInSubgroupEqMask:            return LW_ORIGIN_LANES_EQ;
    case SpvBuiltInSubgroupGeMask:            return LW_ORIGIN_LANES_GE;
    case SpvBuiltInSubgroupGtMask:            return LW_ORIGIN_LANES_GT;
    case SpvBuiltInSubgroupLeMask:            return LW_ORIGIN_LANES_LE;
    case SpvBuiltInSubgroupLtMask:            return LW_ORIGIN_LANES_LT;
    case SpvBuiltInWorkgroupId:               return LW_ORIGIN_GROUP_ID;
    case SpvBuiltInWorkgroupSize:             return LW_ORIGIN_GROUP_SIZE;
    case SpvBuiltInSubgroupSize:              return LW_ORIGIN_WAVE_SIZE;
    case SpvBuiltInNumSubgroups:              return LW_ORIGIN_WAVE_COUNT;
    case SpvBuiltInSubgroupId:                return LW_ORIGIN_WAVE_ID;
    case SpvBuiltInSubgroupLocalInvocationId: return LW_ORIGIN_LANE_ID;
    case SpvBuiltInLocalInvocationId:         return LW_ORIGIN_LOCAL_ID;
    case SpvBuiltInLocalInvocationIndex:      return LW_ORIGIN_LOCAL_INDEX;
    case SpvBuiltInGlobalInvocationId:        return LW_ORIGIN_GLOBAL_ID;
    case SpvBuiltInFragCoord:                 return LW_ORIGIN_PIXEL_POSITION;
    case SpvBuiltInVertexId: case SpvBuiltInVertexIndex:
        return LW_ORIGIN_VERTEX_ID;
    case SpvBuiltInLaunchIdKHR:
    case SpvBuiltInTessCoord: case SpvBuiltInHelperInvocation: case SpvBuiltInSampleMask:
    case SpvBuiltInPointCoord: case SpvBuiltInBaryCoordKHR: case SpvBuiltInBaryCoordNoPerspKHR:
        return LW_ORIGIN_LANE;
    case SpvBuiltInSampleId: case SpvBuiltInSamplePosition:
        return LW_ORIGIN_SAMPLE;
    case SpvBuiltInViewIndex:                 return LW_ORIGIN_VIEW;
    case SpvBuiltInInstanceId: case SpvBuiltInInstanceIndex:
    case SpvBuiltInLayer: case SpvBuiltInViewportIndex: case SpvBuiltInShadingRateKHR:
        return ray ? LW_ORIGIN_HIT_OBJECT : LW_ORIGIN_INSTANCE;
    case SpvBuiltInInvocationId:
        return stage == LW_STAGE_HULL ? LW_ORIGIN_CONTROL_POINT : LW_ORIGIN_INSTANCE;
    case SpvBuiltInPrimitiveId: case SpvBuiltInFrontFacing:
        return ray ? LW_ORIGIN_RAY : plain_input(stage, SPV_FLAT);
    case SpvBuiltInWorldRayOriginKHR: case SpvBuiltInWorldRayDirectionKHR:
    case SpvBuiltInObjectRayOriginKHR: case SpvBuiltInObjectRayDirectionKHR:
    case SpvBuiltInRayTmaxKHR: case SpvBuiltInHitTNV: case SpvBuiltInHitKindKHR:
    case SPV_BUILTIN_HIT_TRIANGLE_POSITIONS:
        return LW_ORIGIN_RAY;
    case SpvBuiltInInstanceCustomIndexKHR: case SpvBuiltInRayGeometryIndexKHR:
    case SpvBuiltInObjectToWorldKHR: case SpvBuiltInWorldToObjectKHR:
        return LW_ORIGIN_HIT_OBJECT;
    case SpvBuiltInPosition: case SpvBuiltInPointSize: case SpvBuiltInClipDistance:
    case SpvBuiltInCullDistance: case SpvBuiltInTessLevelOuter: case SpvBuiltInTessLevelInner:
    case LW_NONE:
        return has_instance_semantic(notes->name) ? LW_ORIGIN_INSTANCE : plain_input(stage, notes->flags);
    default:
        return LW_ORIGIN_UNKNOWN;
    }
    // clang-format on
}

// The name that the source gave, without what compilers add to it.
static const char *source_name(const char *name, const spv_type *type)
{
    static const char *const prefixes[] = {"param.var.", "in.var.", "out.var.", "type.",
                                           "SLANG_ParameterGroup_"};
    if (!name || lw_starts_with(name, "temp.var.") || lw_is_one_of(name, "param indexable"))
        return NULL;
    if (lw_equal(name, "__slang_resource_heap"))
        return type->sampler ? "SamplerDescriptorHeap" : "ResourceDescriptorHeap";
    for (size_t i = 0; i < LW_COUNT(prefixes); i++)
        if (lw_starts_with(name, prefixes[i]))
            return name + strlen(prefixes[i]);
    return name;
}

// Lists the members of a block, so that a byte offset can be named and given a value.
static void add_fields(spv_reader *r, lw_object *object, const spv_type *type, spv_layout layout,
                       const char *path, uint32_t base, uint32_t stage)
{
    for (uint32_t i = 0; i < type->length && object->fields.count < MOST_FIELDS; i++) {
        const spv_member *member = &type->members[i];
        uint32_t offset = base + spv_member_offset(type, i, &layout);
        const char *name = member->notes.name;
        if (name && path && type->length == 1 && spv_is_wrapper(type, name))
            name = path;
        else if (name && path)
            name = lw_format(r->module->arena, "%s.%s", path, name);
        if (member->type->kind == SPV_STRUCT && member->type->scalars) {
            add_fields(r, object, member->type, layout, name, offset, stage);
            continue;
        }
        lw_field field = {
            .name = name, .offset = offset, .size = member->type->size, .real = member->type->real};
        if (object->space == LW_SPACE_INPUT &&
            (member->notes.flags & SPV_FLAT || member->notes.builtin != LW_NONE))
            field.origin = input_origin(stage, &member->notes);
        if (member->type->kind != SPV_VECTOR || member->type->length > 4 || !name ||
            object->space == LW_SPACE_INPUT) {
            if (object->space == LW_SPACE_CONSTANT)
                spv_describe_field(r, &field, member->type, layout);
            LW_PUSH(r->module->arena, object->fields, field);
            continue;
        }
        field.size = member->type->element->size;
        for (uint32_t k = 0; k < member->type->length; k++, field.offset += field.size) {
            field.name = lw_format(r->module->arena, "%s.%c", name, "xyzw"[k]);
            spv_describe_field(r, &field, member->type->element, layout);
            LW_PUSH(r->module->arena, object->fields, field);
        }
    }
}

static bool read_only(const spv_annotations *notes, const spv_type *block)
{
    bool all = block->kind == SPV_STRUCT && block->length;
    for (uint32_t i = 0; all && i < block->length; i++)
        all = block->members[i].notes.flags & SPV_NON_WRITABLE;
    return all || notes->flags & SPV_NON_WRITABLE;
}

static void place_object(lw_object *object, uint32_t storage, const spv_id *id,
                         const spv_type *inner)
{
    object->space = spv_space_of(storage);
    if (storage == SpvStorageClassUniform && inner->notes.flags & SPV_BUFFER_BLOCK)
        object->space = LW_SPACE_GLOBAL;
    // OpenGL's loose uniforms
    if (storage == SpvStorageClassUniformConstant &&
        (inner->kind == SPV_SCALAR || spv_is_composite(inner)))
        object->space = LW_SPACE_CONSTANT;
    if (storage == SpvStorageClassOutput &&
        (id->stage == LW_STAGE_HULL || id->stage == LW_STAGE_MESH || id->stage == LW_STAGE_TASK))
        object->space = LW_SPACE_STAGE;

    if (storage == SpvStorageClassInput)
        object->origin = input_origin(id->stage, &id->notes);
    else if (storage == SpvStorageClassShaderRecordBufferKHR)
        object->origin = LW_ORIGIN_HIT_OBJECT;
    else if (object->space == LW_SPACE_OUTPUT && storage != SpvStorageClassOutput)
        object->origin = LW_ORIGIN_RAY;

    if (storage == SpvStorageClassPushConstant)
        object->flags |= LW_PUSH_CONSTANTS;
    if (object->space == LW_SPACE_CONSTANT || object->space == LW_SPACE_INPUT ||
        read_only(&id->notes, inner))
        object->flags |= LW_READ_ONLY;
}

// With SPV_KHR_workgroup_memory_explicit_layout, each Block of shared memory is a view of the same
// bytes.
static uint32_t add_object(spv_reader *r, const lw_object *object, bool is_shared_block)
{
    if (is_shared_block && r->shared_block) {
        lw_object *first = &r->module->objects.items[r->shared_block - 1];
        first->size = LW_MAX(first->size, object->size);
        return r->shared_block - 1;
    }
    lw_operand handle = lw_build_object(r->builder, *object);
    if (is_shared_block)
        r->shared_block = handle.id + 1U;
    return handle.id;
}

// Shape: `u` for an untyped variable, which names its data type separately.
void spv_declare_variable(spv_reader *r)
{
    uint32_t storage = spv_word(r);
    const spv_type *type = *r->row.shape && spv_more(r) ? spv_next_type(r) : r->type->element;
    if (r->type->kind != SPV_POINTER || spv_is_physical(r->type))
        spv_fail(r, "has a type that is not a logical pointer");
    if (r->function && !r->block)
        spv_fail(r, "is outside any block");
    const spv_id *id = spv_id_at(r, r->result);
    if (spv_failed(r))
        return;
    const spv_type *inner = type;
    while (inner->kind == SPV_ARRAY)
        inner = inner->element;

    lw_object object = {
        .name = source_name(id->notes.name, inner),
        .type_name = source_name(inner->notes.name, inner),
        .flags = id->notes.name && lw_starts_with(id->notes.name, "param.var.") ? LW_PARAMETER : 0,
        .size = type->size,
        .set = id->notes.set,
        .binding = id->notes.binding,
        .function = r->builder->function_id,
    };
    place_object(&object, storage, id, inner);
    // Slang names every input of a pixel shader but SV_InstanceID.
    if (object.origin == LW_ORIGIN_FLAT && r->from_slang && r->has_names && !object.name &&
        id->notes.builtin == LW_NONE)
        object.origin = LW_ORIGIN_INSTANCE;
    bool is_shared_block = storage == SpvStorageClassWorkgroup && inner->notes.flags & SPV_BLOCK;
    spv_layout layout = {.decorated = spv_storage_is_decorated(storage) || is_shared_block,
                         .is_volatile = id->notes.flags & SPV_VOLATILE,
                         .is_coherent = id->notes.flags & SPV_COHERENT};
    if (is_shared_block)
        object.size = spv_extent(type, layout);
    if (type->kind == SPV_STRUCT &&
        (object.space == LW_SPACE_CONSTANT || object.space == LW_SPACE_INPUT))
        add_fields(r, &object, type, layout, object.name, 0, id->stage);
    if (object.space == LW_SPACE_DESCRIPTOR)
        spv_describe_image(&object, inner);
    else if (object.space == LW_SPACE_GLOBAL || object.space == LW_SPACE_CONSTANT)
        spv_describe_buffer(r, &object, inner, layout);
    if (object.space == LW_SPACE_DESCRIPTOR ||
        (inner->notes.flags & (SPV_BLOCK | SPV_BUFFER_BLOCK) && spv_storage_is_decorated(storage)))
        object.elements = spv_count_resources(type);
    lw_operand address[] = {lw_operand_of(LW_OBJECT, add_object(r, &object, is_shared_block)),
                            lw_build_constant(r->builder, 0, 32)};
    spv_value *pointer = spv_define(r, lw_copy(r->scratch, address, 2, sizeof *address), 2);
    pointer->name = object.name;
    pointer->pointee = type;
    pointer->layout = layout;
    if (storage == SpvStorageClassRayPayloadKHR || storage == SpvStorageClassCallableDataKHR)
        LW_PUSH(r->scratch, r->payloads, r->result);

    if (spv_more(r) && r->block) {
        const spv_value *initial = spv_next_value(r);
        spv_store(r, pointer, initial->type, initial->scalars);
    } else if (spv_more(r) && lw_space_is_private(object.space)) {
        LW_PUSH(r->scratch, r->initialisers, (spv_move){r->result, spv_word(r)});
    } else if (spv_more(r) && object.space == LW_SPACE_SHARED) {
        spv_word(r); // it can only be zeros, which shared memory starts as
    } else if (spv_more(r)) {
        spv_word(r);
        spv_refuse_to_run(r, "the initial value of `%s`", object.name ? object.name : "a uniform");
    }
}
