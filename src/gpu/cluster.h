// From sm_90, the blocks of a grid can be grouped in clusters, which run at once and can reach each
// other's shared memory. A block's place in its cluster, counting x fastest, is its rank.
#ifndef LW_GPU_CLUSTER_H
#define LW_GPU_CLUSTER_H

#include <stdint.h>

enum {
    LW_PORTABLE_CLUSTER = 8, // blocks that a cluster may have, unless the program opts in to more
    LW_LARGEST_CLUSTER = 16,
    LW_RANK_SHIFT = 24, // the top byte of a shared address is the rank of the block that owns it
    LW_SHARED_OFFSET_MASK = (1 << LW_RANK_SHIFT) - 1,
};

/// The blocks in a cluster. A shape of all zeros stands for a launch with no clusters, and gives 1.
static inline uint32_t lw_cluster_size(const uint32_t shape[3])
{
    return shape[0] ? shape[0] * shape[1] * shape[2] : 1;
}

/// The clusters along one axis of the grid.
static inline uint32_t lw_clusters_along(const uint32_t grid[3], const uint32_t shape[3], int axis)
{
    return shape[0] ? grid[axis] / shape[axis] : grid[axis];
}

/// The cluster that holds a block. Both are numbered through the grid with x fastest.
uint64_t lw_cluster_of_block(const uint32_t grid[3], const uint32_t shape[3], uint64_t block);
uint64_t lw_block_in_cluster(const uint32_t grid[3], const uint32_t shape[3], uint64_t cluster,
                             uint32_t rank);

#endif
