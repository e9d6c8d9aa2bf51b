// Kernels that are each limited by one part of the card beyond the SM.

// Transposes with the access patterns of four that were measured on an RTX 4090.
__global__ void scatter(const float *__restrict__ from, float *to, unsigned n)
{
    unsigned x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    to[x * n + y] = from[y * n + x];
}

__global__ void tiled(const float *__restrict__ from, float *to, unsigned n)
{
    __shared__ float tile[16][34];
    unsigned x = blockIdx.x * 32, y = blockIdx.y * 16, flat = threadIdx.y * 32 + threadIdx.x;
    tile[threadIdx.y][threadIdx.x] = from[(y + threadIdx.y) * n + x + threadIdx.x];
    __syncthreads();
    to[(x + flat / 16) * n + y + flat % 16] = tile[flat % 16][flat / 16];
}

__global__ void tally(const unsigned char *__restrict__ bytes, int *counts, int size)
{
    for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < size; at += gridDim.x * blockDim.x)
        atomicAdd(counts + bytes[at], 1);
}

__global__ void tally_on_chip(const unsigned char *__restrict__ bytes, int *counts, int size)
{
    __shared__ int own[256];
    own[threadIdx.x] = 0;
    __syncthreads();
    for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < size; at += gridDim.x * blockDim.x)
        atomicAdd(own + bytes[at], 1);
    __syncthreads();
    counts[blockIdx.x * 256 + threadIdx.x] = own[threadIdx.x];
}

__global__ void halve(float *to, const float *from)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    to[at] = from[at] * 0.5f;
}

__global__ void fill_part(float *to, int stride)
{
    to[(blockIdx.x * blockDim.x + threadIdx.x) * stride] = 1;
}

// Like a sparse matrix's rows.
__global__ void rows(float *out, const int *lengths)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x;
    float x = at;
    for (int i = 0, length = lengths[blockIdx.x]; i < length; i++)
        x = x * 1.0001f + 1;
    out[at] = x;
}

// A loop of 32 KiB of code.
__global__ void long_loop(float *out, int trips)
{
    float x = threadIdx.x;
#pragma unroll 1
    for (int trip = 0; trip < trips; trip++)
#pragma unroll
        for (int i = 0; i < 2048; i++)
            x = x * x + 1;
    out[threadIdx.x] = x;
}
