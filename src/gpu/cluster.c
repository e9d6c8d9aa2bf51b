// Converts between the numbers of blocks and those of their clusters.

#include "gpu/cluster.h"

uint64_t lw_cluster_of_block(const uint32_t grid[3], const uint32_t shape[3], uint64_t block)
{
    if (!shape[0])
        return block;
    uint64_t cluster = 0, stride = 1;
    for (int axis = 0; axis < 3; axis++) {
        cluster += block % grid[axis] / shape[axis] * stride;
        stride *= lw_clusters_along(grid, shape, axis);
        block /= grid[axis];
    }
    return cluster;
}

uint64_t lw_block_in_cluster(const uint32_t grid[3], const uint32_t shape[3], uint64_t cluster,
                             uint32_t rank)
{
    if (!shape[0])
        return cluster;
    uint64_t block = 0, stride = 1;
    for (int axis = 0; axis < 3; axis++) {
        uint32_t clusters = lw_clusters_along(grid, shape, axis);
        block += (cluster % clusters * shape[axis] + rank % shape[axis]) * stride;
        stride *= grid[axis];
        cluster /= clusters;
        rank /= shape[axis];
    }
    return block;
}
