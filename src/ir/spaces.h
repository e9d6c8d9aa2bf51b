// Address spaces, shader stages, and the origins of the values that enter a shader. The order of
// these enums has no meaning.
#ifndef LW_IR_SPACES_H
#define LW_IR_SPACES_H

#include <stdbool.h>
#include <stdint.h>

typedef enum lw_origin {
#define LW_ORIGIN(name, ...) LW_ORIGIN_##name,
#include "ir/origins.def"
    LW_ORIGIN_COUNT
} lw_origin;

typedef enum lw_space {
    LW_SPACE_PRIVATE,
    LW_SPACE_OUTPUT, // private, and read by the next stage
    LW_SPACE_INPUT,
    LW_SPACE_CONSTANT,
    LW_SPACE_GLOBAL,
    LW_SPACE_SHARED,
    LW_SPACE_STAGE,      // outputs that a group writes together: patches, meshes, task payloads
    LW_SPACE_DESCRIPTOR, // images, samplers and heaps
    LW_SPACE_GENERIC,    // global, shared or private, as the address says at run time
    LW_SPACE_COUNT
} lw_space;

typedef enum lw_stage {
    LW_STAGE_COMPUTE,
    LW_STAGE_VERTEX,
    LW_STAGE_HULL,
    LW_STAGE_DOMAIN,
    LW_STAGE_GEOMETRY,
    LW_STAGE_PIXEL,
    LW_STAGE_TASK,
    LW_STAGE_MESH,
    LW_STAGE_RAY_GENERATION,
    LW_STAGE_INTERSECTION,
    LW_STAGE_ANY_HIT,
    LW_STAGE_CLOSEST_HIT,
    LW_STAGE_MISS,
    LW_STAGE_CALLABLE,
    LW_STAGE_COUNT
} lw_stage;

extern const char *const lw_origin_names[LW_ORIGIN_COUNT];
extern const char *const lw_space_names[LW_SPACE_COUNT];
extern const char *const lw_stage_names[LW_STAGE_COUNT];

/// Whether each lane has its own copy of the memory, and may write it.
static inline bool lw_space_is_private(uint32_t space)
{
    return space == LW_SPACE_PRIVATE || space == LW_SPACE_OUTPUT;
}

/// Whether each lane has its own copy of the memory, which includes its inputs.
static inline bool lw_space_is_per_lane(uint32_t space)
{
    return lw_space_is_private(space) || space == LW_SPACE_INPUT;
}

/// Whether the threads of the stage run in workgroups.
static inline bool lw_stage_has_groups(uint32_t stage)
{
    return stage == LW_STAGE_COMPUTE || stage == LW_STAGE_TASK || stage == LW_STAGE_MESH;
}

static inline bool lw_stage_traces_rays(uint32_t stage)
{
    switch (stage) {
    case LW_STAGE_RAY_GENERATION:
    case LW_STAGE_INTERSECTION:
    case LW_STAGE_ANY_HIT:
    case LW_STAGE_CLOSEST_HIT:
    case LW_STAGE_MISS:
    case LW_STAGE_CALLABLE:
        return true;
    default:
        return false;
    }
}

/// Whether it is an id that follows from a lane's place in its group.
static inline bool lw_origin_is_thread_id(uint32_t origin)
{
    switch (origin) {
    case LW_ORIGIN_WAVE_ID:
    case LW_ORIGIN_LANE_ID:
    case LW_ORIGIN_LOCAL_ID:
    case LW_ORIGIN_LOCAL_INDEX:
    case LW_ORIGIN_GLOBAL_ID:
        return true;
    default:
        return false;
    }
}

/// Whether it is a mask of the lanes whose index is equal to, above or below this one.
static inline bool lw_origin_is_lane_mask(uint32_t origin)
{
    switch (origin) {
    case LW_ORIGIN_LANES_EQ:
    case LW_ORIGIN_LANES_GE:
    case LW_ORIGIN_LANES_GT:
    case LW_ORIGIN_LANES_LE:
    case LW_ORIGIN_LANES_LT:
        return true;
    default:
        return false;
    }
}

#endif
