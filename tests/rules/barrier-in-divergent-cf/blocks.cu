// A barrier does not wait for threads that have exited.
__global__ void after_a_guard(float *v, int count) {
    __shared__ float tile[256];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count)
        return;
    tile[threadIdx.x] = v[i];
    __syncthreads(); // expect-not: barrier
    v[i] = tile[threadIdx.x ^ 1];
}

__global__ void leaving_a_loop(float *v, int count) {
    __shared__ float tile[256];
    for (int i = threadIdx.x; i < count; i += 256) {
        tile[threadIdx.x] = v[i];
        __syncthreads(); // expect-not: barrier
        v[i] = tile[threadIdx.x ^ 1];
    }
}

__global__ void inside_the_tree(float *v) {
    __shared__ float tile[256];
    tile[threadIdx.x] = v[threadIdx.x];
    __syncthreads(); // expect-not: barrier
#pragma unroll 1
    for (int half = 128; half; half /= 2) {
        if (threadIdx.x < half) {
            tile[threadIdx.x] += tile[threadIdx.x + half];
            __syncthreads(); // expect: barrier error // says: `threadIdx.x < half`
        }
    }
    v[threadIdx.x] = tile[0];
}

__global__ void until_all_agree(int *v) {
    __shared__ int tile[256];
    int x = v[threadIdx.x];
    while (__syncthreads_or(x > 1)) { // expect-not: barrier
        tile[threadIdx.x] = x / 2;
        __syncthreads(); // expect-not: barrier
        x = tile[threadIdx.x ^ 1];
    }
    __syncthreads();
    v[threadIdx.x] = tile[0];
}

__global__ void skips_and_goes_on(float *v)
{
    if (threadIdx.x < 7)
        __syncthreads(); // expect: barrier error
    v[threadIdx.x] = 1;
}

__global__ void pads_and_leaves(float *v, int count)
{
    __shared__ float tile[256];
    float value = 0;
    if (threadIdx.x < count) {
        tile[threadIdx.x] = v[threadIdx.x];
        __syncthreads(); // expect-not: barrier
        value = tile[0];
    }
    v[threadIdx.x] = value;
}
