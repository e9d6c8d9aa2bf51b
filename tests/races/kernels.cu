// Each racy kernel stands beside its near miss. See test_races.py for the marks.
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#define KERNEL extern "C" __global__ void
#define T threadIdx.x

KERNEL missing_barrier(int *data)
{
    __shared__ int tile[128];
    tile[T] = T;
    data[blockIdx.x * 128 + T] = tile[127 - T]; // caught: data-race error another warp
}

// The tiles hold the same values each time, and the race starts only once loads go unrecorded.
KERNEL late_overwrite(int *data)
{
    __shared__ int tile[128];
    int sum = 0;
#pragma unroll 1
    for (int i = 0; i < 9; i++) {
        tile[T] = data[512 + T];
        __syncthreads();
        sum += tile[127 - T]; // caught: data-race error
        if (i != data[1000] + 6)
            __syncthreads();
    }
    data[blockIdx.x * 128 + T] = sum;
}

KERNEL lanes(int *data)
{
    __shared__ int plain[128], synced[128], halves[128], shuffled[128];
    __shared__ volatile int in_step[128];
    int *own = data + blockIdx.x * 128 + T;
    plain[T] = T;
    *own = plain[T ^ 1]; // caught: data-race error another lane
    in_step[T] = *own;
    *own = in_step[T ^ 1]; // caught: data-race warning another lane
    synced[T] = *own;
    __syncwarp();
    *own = synced[T ^ 1];
    halves[T] = *own;
    if (T % 32 < 16) {
        __syncwarp(0xffff);
        *own = halves[T ^ 1];
        *own += halves[T ^ 16]; // caught: data-race error another lane
    }
    __syncwarp();
    shuffled[T] = *own;
    __syncwarp();
    *own = shuffled[T ^ 2];
    shuffled[T] = __shfl_xor_sync(~0u, *own, 2);
    __syncthreads();
    *own = shuffled[0];
}

KERNEL bytes(int *data)
{
    __shared__ unsigned char flags[128];
    flags[T] = T;
    __syncthreads();
    ((unsigned char *)data)[blockIdx.x * 128 + T] = flags[127 - T];
    ((short *)data)[1024 + T] = blockIdx.x; // caught: data-race error another block
}

KERNEL same_value(int *data)
{
    __shared__ int size;
    size = data[1000] + 5;
    asm volatile("" ::: "memory");
    data[blockIdx.x * 128 + T] = size;
    data[1001] = 1;
    data[1002] = T / 32; // caught: data-race error
}

KERNEL atomics(int *data)
{
    __shared__ float total;
    if (!T)
        total = 0;
    __syncthreads();
    atomicAdd(&total, 1.f);
    __syncthreads();
    atomicAdd(data, (int)total);
    atomicExch_block(data + 1 + blockIdx.x, T);
    atomicAdd_block(data + 9, 1); // caught: data-race error another block
    int seen = data[10], assumed;
    do
        seen = atomicCAS(data + 10, assumed = seen, seen * 3 + 1);
    while (seen != assumed);
    if (data[11] < (int)T) // caught: data-race warning an atomic
        atomicMax(data + 11, T);
}

KERNEL last_block(int *data)
{
    __shared__ bool is_last;
    if (!T) {
        data[8 + blockIdx.x] = 1;
        __threadfence();
        data[16 + blockIdx.x] = 1;
        is_last = atomicInc((unsigned *)data, gridDim.x) == gridDim.x - 1;
    }
    __syncthreads();
    if (is_last && T < gridDim.x) {
        data[32 + T] = data[8 + T];
        data[64 + T] = data[16 + T]; // caught: data-race error another block
        if (!T)
            *data = 0;
    }
}

// ptxas makes one lane do the atomic for its warp.
KERNEL last_thread(int *data)
{
    data[8 + blockIdx.x * 128 + T] = T;
    __threadfence();
    if (atomicAdd(data, 1) != 511)
        return;
    *data = 0;
    for (int i = 0; i < 512; i++)
        data[1] += data[8 + i];
}

KERNEL look_back(int *data)
{
    volatile int *ready = data, *sums = data + 8;
    int before = 0;
    if (T)
        return;
    if (blockIdx.x) {
        while (!ready[blockIdx.x - 1])
            continue;
        before = sums[blockIdx.x - 1];
    }
    sums[blockIdx.x] = before + 1;
    __threadfence();
    ready[blockIdx.x] = 1;
}

KERNEL shared_flag(int *data)
{
    __shared__ volatile int ready, largest[128];
    __shared__ int message;
    if (!T)
        ready = 0;
    __syncthreads();
    if (T == 127) {
        message = 7;
        __threadfence_block();
        ready = 1;
    } else if (!T) {
        while (!ready)
            continue;
        data[blockIdx.x] = message;
    }
    __syncthreads();
    largest[T] = T;
    if (largest[127 - T] == 5) // caught: data-race warning another warp
        data[8 + blockIdx.x] = T;
}

KERNEL locks(int *data)
{
    if (T % 32)
        return;
    while (atomicCAS(data, 0, 1))
        continue;
    __threadfence();
    data[8]++;
    __threadfence();
    atomicExch(data, 0);
}

// The block that lacks the fence is the one that runs first.
KERNEL lock_without_acquire(int *data)
{
    if (T)
        return;
    while (atomicCAS(data, 0, 1))
        continue;
    if (blockIdx.x)
        __threadfence();
    data[8]++; // caught: data-race error another block
    __threadfence();
    atomicExch(data, 0);
}

KERNEL named_barriers(int *data)
{
    __shared__ int tile[128];
    tile[T] = T;
    if (T < 32) {
        asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (T < 64) {
        asm volatile("bar.sync 1, 64;" ::: "memory");
        data[blockIdx.x * 128 + T] = tile[T - 32];
        data[blockIdx.x * 128 + T + 32] = tile[T + 32]; // caught: data-race error another warp
    }
}

KERNEL copies(int *data)
{
    __shared__ int first[128], second[128];
    int *own = data + 1024 + blockIdx.x * 128 + T;
    __pipeline_memcpy_async(first + T, data + T, 4);
    __pipeline_commit();
    __pipeline_memcpy_async(second + T, data + 128 + T, 4);
    __pipeline_commit();
    __pipeline_wait_prior(1);
    __syncthreads();
    *own = first[127 - T];
    *own += second[T]; // caught: data-race error in flight
    __pipeline_wait_prior(0);
    *own += *(volatile int *)&second[T];
    *own += second[T ^ 64]; // caught: data-race error
}

KERNEL mbarriers(int *data)
{
    __shared__ int before[128], after[128], copied[128];
    __shared__ long long barrier;
    unsigned at = __cvta_generic_to_shared(&barrier), done = 0;
    long long phase;
    if (!T)
        asm volatile("mbarrier.init.shared.b64 [%0], 128;" ::"r"(at) : "memory");
    __syncthreads();
    before[T] = T;
    __pipeline_memcpy_async(copied + T, data + T, 4);
    asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(at) : "memory");
    asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(phase) : "r"(at) : "memory");
    after[T] = T;
    while (!done)
        asm volatile("{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                     : "=r"(done) : "r"(at), "l"(phase) : "memory");
    int *own = data + 1024 + blockIdx.x * 128 + T;
    *own = before[127 - T] + copied[127 - T];
    *own += after[127 - T]; // caught: data-race error another warp
}

KERNEL whole_grid(int *data)
{
    int own = blockIdx.x * 128 + T, other = (own + 128) % 512;
    data[own] = own;
    cooperative_groups::this_grid().sync();
    data[512 + own] = data[other];
    data[1024 + own] = data[512 + other]; // caught: data-race error another block
    cooperative_groups::this_grid().sync();
}

KERNEL undefined(int *data)
{
    __shared__ int bins[128], unused[128], indices[128], flags[128];
    int *own = data + blockIdx.x * 128 + T;
    atomicAdd(&bins[T / 2], 1);
    if (T < 64)
        unused[T] = indices[T] = flags[T] = T;
    __syncthreads();
    *own = bins[T / 2]; // caught: undefined-value error is stored
    own[512] = *(volatile int *)&unused[T] * (T < 64 + data[2000]);
    own[1024] = data[2048 + indices[T] % 8u]; // caught: undefined-value error in an address
    if (*(volatile int *)&flags[T]) // caught: undefined-value error decides a branch
        atomicAdd(data + 3000, 1);
}

KERNEL unwritten_array(int *data)
{
    int own[100];
    for (int i = 0; i < 50 + data[2000]; i++)
        own[i] = i;
    data[blockIdx.x * 128 + T] = own[T % 50];
    data[512 + blockIdx.x * 128 + T] = own[T % 100]; // caught: undefined-value error is stored
}

KERNEL absent_lanes(int *data)
{
    int x = data[2048 + T], *own = data + blockIdx.x * 128 + T;
    if (T % 32 >= 20)
        return;
    int next = __shfl_down_sync(0xfffff, x, 1);
    *own = T % 32 < 19 ? next : 0;
    own[512] = __shfl_down_sync(0xfffff, x, 4); // caught: undefined-value error an absent lane
}

KERNEL masks(int *data)
{
    int x = data[2048 + T];
    x += __shfl_sync(31, x, 0); // caught: warp-mask-mismatch error leaves out lanes 5-31
    if (T % 32 < 8)
        x += __shfl_sync(0xff, x, 0);
    data[blockIdx.x * 128 + T] = x;
}

KERNEL waived(int *data)
{
    *data = T; // lanewise: allow(data-race)
}

int main()
{
    int *data;
    cudaMalloc(&data, 4096 * sizeof *data);
    for (auto kernel : {missing_barrier, late_overwrite, lanes, bytes, same_value, atomics,
                        last_block, last_thread, look_back, shared_flag, locks, lock_without_acquire, named_barriers, copies,
                        mbarriers, whole_grid, undefined, unwritten_array, absent_lanes, masks, waived}) {
        void *arguments[] = {&data};
        cudaMemset(data, 0, 4096 * sizeof *data);
        if (kernel == whole_grid)
            cudaLaunchCooperativeKernel((void *)kernel, 4, 128, arguments);
        else
            cudaLaunchKernel((void *)kernel, 4, 128, arguments);
    }
    return cudaDeviceSynchronize();
}
