__global__ void columns(float *v) {
    __shared__ float plain[32][32], padded[32][33];
    plain[threadIdx.y][threadIdx.x] = v[threadIdx.x]; // expect-not: shared-bank
    padded[threadIdx.y][threadIdx.x] = v[threadIdx.x + 1];
    __syncthreads();
    v[threadIdx.x] = plain[threadIdx.x][threadIdx.y]; // expect: shared-bank warning // says: `plain`
    v[threadIdx.x + 512] = padded[threadIdx.x][threadIdx.y]; // expect-not: shared-bank
}

__global__ void widths(float4 *v) {
    extern __shared__ float4 wide[];
    wide[threadIdx.x] = v[threadIdx.x]; // expect-not: shared-bank
    __syncthreads();
    v[threadIdx.x] = wide[threadIdx.x * 2]; // expect: shared-bank note // ways: 2
}

__global__ void swizzled(float *v) {
    __shared__ float tile[32 * 32];
    unsigned lane = threadIdx.x % 32, row = threadIdx.x / 32;
    tile[row * 32 + (lane ^ row)] = v[threadIdx.x]; // expect-not: shared-bank
    __syncthreads();
    v[threadIdx.x] = tile[lane * 32 + (row ^ lane)]; // expect-not: shared-bank
}

// The first warps never come here, and only their indices would conflict.
__global__ void __launch_bounds__(256) roles(float *v) {
    __shared__ float tile[1024];
    int consumer = threadIdx.x - 128;
    tile[threadIdx.x] = v[threadIdx.x];
    __syncthreads();
    if (__shfl_sync(~0u, threadIdx.x / 128, 0) == 1)
        v[threadIdx.x] = tile[consumer < 0 ? -8 * consumer - 8 : consumer]; // expect-not: shared-bank
    if (__shfl_sync(~0u, threadIdx.x / 128, 0) == 0)
        v[threadIdx.x + 256] = tile[threadIdx.x * 2]; // expect: shared-bank note // ways: 2
}
