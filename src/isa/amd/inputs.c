// The memory that a function can name, and what its registers hold when it starts. For a kernel
// that follows from its descriptor, as "User Guide for AMDGPU Backend" lays out.

#include "isa/amd/reader.h"

#include <string.h>

enum {
    SHADER_INPUTS = 16, // VGPRs
    USER_SGPRS = 32,    // the most that a kernel can start with
};

amd_value amd_handle_of(uint32_t object)
{
    return (amd_value){
        .operand = lw_operand_of(LW_OBJECT, object), .tag = AMD_OBJECT, .number = object};
}

amd_value amd_object_of(amd_reader *r, amd_object which)
{
    static const struct {
        const char *name;
        lw_space space;
        lw_origin origin;
        uint32_t flags;
    } kinds[AMD_OBJECT_COUNT] = {
        [AMD_LOCAL_ID] = {"local_id", LW_SPACE_INPUT, LW_ORIGIN_LOCAL_ID, LW_READ_ONLY},
        [AMD_GROUP_ID] = {"group_id", LW_SPACE_INPUT, LW_ORIGIN_GROUP_ID, LW_READ_ONLY},
        [AMD_LANE_ID] = {"lane", LW_SPACE_INPUT, LW_ORIGIN_LANE_ID, LW_READ_ONLY},
        [AMD_VERTEX] = {"vertex", LW_SPACE_INPUT, LW_ORIGIN_VERTEX, LW_READ_ONLY},
        [AMD_PIXEL] = {"pixel", LW_SPACE_INPUT, LW_ORIGIN_PIXEL, LW_READ_ONLY},
        [AMD_FLAT_INPUT] = {"primitive", LW_SPACE_INPUT, LW_ORIGIN_FLAT, LW_READ_ONLY},
        [AMD_MACHINE] = {"hardware register", LW_SPACE_INPUT, LW_ORIGIN_MACHINE, 0},
        [AMD_PARAMETERS] = {"parameters", LW_SPACE_CONSTANT, LW_ORIGIN_NONE,
                            LW_READ_ONLY | LW_ARGUMENTS},
        [AMD_DISPATCH] = {"dispatch", LW_SPACE_CONSTANT, LW_ORIGIN_NONE, LW_INTERNAL},
        [AMD_DRIVERS] = {"(descriptors and push constants)", LW_SPACE_CONSTANT, LW_ORIGIN_NONE,
                         LW_PUSH_CONSTANTS},
        [AMD_GLOBAL] = {NULL, LW_SPACE_GLOBAL, LW_ORIGIN_NONE, 0},
        [AMD_SHARED] = {NULL, LW_SPACE_SHARED, LW_ORIGIN_NONE, 0},
        [AMD_GENERIC] = {NULL, LW_SPACE_GENERIC, LW_ORIGIN_NONE, 0},
        [AMD_STACK] = {NULL, LW_SPACE_PRIVATE, LW_ORIGIN_NONE, 0},
        [AMD_SPILLS] = {NULL, LW_SPACE_PRIVATE, LW_ORIGIN_NONE, LW_INTERNAL},
        [AMD_IMAGE] = {NULL, LW_SPACE_DESCRIPTOR, LW_ORIGIN_NONE, 0},
    };
    if (r->objects[which].kind != LW_UNDEFINED)
        return amd_handle_of(r->objects[which].id);
    lw_object object = lw_unbound_object(kinds[which].name, kinds[which].space, kinds[which].origin,
                                         kinds[which].flags);
    for (uint32_t i = 0; which == AMD_PARAMETERS && i < r->source->arguments.count; i++) {
        const lw_amd_argument *a = &r->source->arguments.items[i];
        if (!a->hidden)
            LW_PUSH(r->arena, object.fields,
                    (lw_field){.name = a->name,
                               .offset = a->offset,
                               .size = a->size,
                               .real = a->type && lw_is_one_of(a->type, "float double")});
    }
    r->objects[which] = lw_build_object(r->builder, object);
    return amd_handle_of(r->objects[which].id);
}

amd_value amd_object_at(amd_reader *r, const lw_amd_region *place)
{
    uint64_t key[] = {(uintptr_t)place->name, place->start};
    uint32_t id = lw_map_intern(&r->place_ids, key, sizeof key, r->module->objects.count);
    if (id == r->module->objects.count)
        lw_build_object(r->builder, (lw_object){.name = place->name,
                                                .space = place->space,
                                                .set = place->set,
                                                .binding = place->binding,
                                                .function = LW_NONE});
    return amd_handle_of(id);
}

amd_value amd_input(amd_reader *r, amd_object which, uint32_t offset)
{
    if (which == AMD_DISPATCH)
        return COMPUTE(r, WAVE_PICK, 32, (amd_value){.tag = AMD_UNKNOWN});
    return COMPUTE(r, LOAD, 32, amd_object_of(r, which), WORD(r, offset));
}

static uint32_t setting(const amd_reader *r, const char *key, uint32_t absent)
{
    return lw_amd_setting(r->listing, r->source, key, absent);
}

static void point(amd_reader *r, uint32_t id, amd_tag tag, uint32_t number)
{
    amd_put(r, id,
            (amd_value){
                .operand = amd_input(r, AMD_DISPATCH, 0).operand, .tag = tag, .number = number});
}

static void set_thread_ids(amd_reader *r, uint32_t axes)
{
    const lw_processor *p = r->options->processor;
    amd_value packed = amd_input(r, AMD_LOCAL_ID, 0);
    for (uint32_t axis = 1; axis < LW_MIN(axes, 3); axis++) {
        amd_value id = amd_input(r, AMD_LOCAL_ID, 4 * axis);
        if (p->features & LW_HAS_UNIFIED_FILE || p->generation >= LW_GFX11)
            packed = COMPUTE(r, IADD, 32, packed, COMPUTE(r, SHL, 32, id, WORD(r, 10 * axis)));
        else
            amd_put(r, AMD_VGPR + axis, id);
    }
    amd_put(r, AMD_VGPR, packed);
}

// From gfx12, the group's ids are in two of the trap handler's registers.
static void set_group_ids(amd_reader *r, uint32_t next)
{
    if (r->options->processor->generation >= LW_GFX12) {
        amd_put(r, AMD_TTMP + 9, amd_input(r, AMD_GROUP_ID, 0));
        amd_put(r, AMD_TTMP + 7,
                COMPUTE(r, OR, 32, amd_input(r, AMD_GROUP_ID, 4),
                        COMPUTE(r, SHL, 32, amd_input(r, AMD_GROUP_ID, 8), WORD(r, 16))));
        return;
    }
    for (uint32_t axis = 0; axis < 3 && next < AMD_VCC; axis++)
        if (setting(r, lw_format(r->scratch, "system_sgpr_workgroup_id_%c", "xyz"[axis]), !axis))
            amd_put(r, next++, amd_input(r, AMD_GROUP_ID, 4 * axis));
}

static void set_kernel_inputs(amd_reader *r)
{
    uint32_t next = 0;
    if (setting(r, "user_sgpr_private_segment_buffer", 0)) {
        point(r, next, AMD_SCRATCH, 0);
        next += 4;
    }
    if (setting(r, "user_sgpr_dispatch_ptr", 0)) {
        point(r, next, AMD_OBJECT, amd_object_of(r, AMD_DISPATCH).number);
        next += 2;
    }
    next += setting(r, "user_sgpr_queue_ptr", 0) ? 2 : 0;
    if (setting(r, "user_sgpr_kernarg_segment_ptr", 0)) {
        point(r, next, AMD_ARGUMENTS, 0);
        next += 2;
    }
    next += setting(r, "user_sgpr_dispatch_id", 0) ? 2 : 0;
    next += setting(r, "user_sgpr_flat_scratch_init", 0) ? 2 : 0;
    next += setting(r, "user_sgpr_private_segment_size", 0) ? 1 : 0;
    // The hardware can load the first arguments itself.
    amd_operand preloaded = {.kind = AMD_REGISTER, .first = next};
    preloaded.count = LW_MIN(setting(r, "user_sgpr_kernarg_preload_length", 0), USER_SGPRS);
    amd_load_arguments(r, 4 * setting(r, "user_sgpr_kernarg_preload_offset", 0), &preloaded);
    set_group_ids(r, LW_MIN(setting(r, "user_sgpr_count", next + preloaded.count), AMD_VCC));
    set_thread_ids(r, setting(r, "system_vgpr_workitem_id", 0) + 1);
}

static lw_stage guess_stage(const amd_reader *r)
{
    for (const amd_instruction *in = r->code; in < r->code + r->count; in++)
        if (lw_is_one_of(in->mnemonic, "exp export") && in->count)
            return lw_starts_with(in->operands[0].text, "mrt") ||
                           lw_equal(in->operands[0].text, "null")
                       ? LW_STAGE_PIXEL
                       : LW_STAGE_VERTEX;
    return LW_STAGE_COMPUTE;
}

// With no descriptor of the kernel to go by, scratch shows by how it is set up: before any branch,
// the wave's offset is added to the base of a buffer descriptor, in place.
static uint32_t find_scratch_descriptor(const amd_reader *r)
{
    for (const amd_instruction *in = r->code; in + 1 < r->code + r->count && in->flow == AMD_NEXT;
         in++) {
        if (!lw_equal(in->mnemonic, "s_add_u32") || in->count != 3)
            continue;
        uint32_t base = in->operands[0].first;
        if (base % 4 == 0 && in->operands[1].first == base && in->operands[2].count &&
            lw_equal(in[1].listed->text,
                     lw_format(r->scratch, "s_addc_u32 s%u, s%u, 0", base + 1, base + 1)))
            return base;
    }
    return LW_NONE;
}

// A function's arguments are in VGPRs, and so may differ between lanes.
void amd_lower_inputs(amd_reader *r)
{
    const lw_entry *shader = r->options->shader;
    lw_stage stage = shader ? shader->stage : guess_stage(r);
    bool described = setting(r, "user_sgpr_kernarg_segment_ptr", LW_NONE) != LW_NONE;
    r->scratch_descriptor = described || shader ? LW_NONE : find_scratch_descriptor(r);
    if (described) {
        set_kernel_inputs(r);
    } else if (r->source->symbol && !r->is_kernel) {
        if (!lw_has_flat_scratch(r->options->processor))
            point(r, 0, AMD_SCRATCH, 0);
    } else if (stage == LW_STAGE_COMPUTE) {
        set_thread_ids(r, shader ? 3 : setting(r, "COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT", 0) + 1);
        r->stats->guessed_inputs =
            !shader && setting(r, "COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT", LW_NONE) == LW_NONE;
    } else {
        for (uint32_t i = 0; i < SHADER_INPUTS; i++)
            amd_put(r, AMD_VGPR + i,
                    amd_input(r, stage == LW_STAGE_PIXEL ? AMD_PIXEL : AMD_VERTEX, 4 * i));
    }
    amd_commit(r);
}
