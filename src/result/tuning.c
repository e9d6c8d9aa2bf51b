#include "result/tuning.h"

#include <string.h>

lw_launch_shape lw_shape_of_profile(const lw_profile *profile)
{
    lw_launch_shape shape = {.dynamic_shared = profile->kernel.dynamic_shared};
    memcpy(shape.grid, profile->grid, sizeof shape.grid);
    memcpy(shape.block, profile->block, sizeof shape.block);
    return shape;
}

const char *lw_spell_extents(lw_arena *arena, const uint32_t extents[3])
{
    if (extents[2] > 1)
        return lw_format(arena, "%u,%u,%u", extents[0], extents[1], extents[2]);
    return extents[1] > 1 ? lw_format(arena, "%u,%u", extents[0], extents[1])
                          : lw_format(arena, "%u", extents[0]);
}
