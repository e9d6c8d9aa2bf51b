// nvcc gives each of these barriers a predicate, so no branch goes around it.

__global__ void then_shared(float *values)
{
    __shared__ float tile[256];
    tile[threadIdx.x] = values[threadIdx.x];
    if (threadIdx.x < 5) __syncthreads(); // expect: barrier error
    values[threadIdx.x] = tile[255 - threadIdx.x];
}

__global__ void then_global(float *values)
{
    values[threadIdx.x] += 1;
    if (threadIdx.x < 5) __syncthreads(); // expect: barrier error
    values[threadIdx.x + 256] = values[255 - threadIdx.x];
}

__global__ void whole_block(float *values)
{
    values[threadIdx.x] += 1;
    if (blockIdx.x < 5) __syncthreads(); // expect-not: barrier
    values[threadIdx.x + 256] = values[255 - threadIdx.x];
}
