// Kernels whose time follows from one figure of the card, or whose advice could mislead.

extern "C" __global__ void stream(float *out, const float *in)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (in[i] < 0)
        out[i] = 1;
}

template <class T> __global__ void arithmetic(T *out, T x)
{
    T a = threadIdx.x, b = a + 1, c = a + 2, d = a + 3;
#pragma unroll 32
    for (int k = 0; k < 256; k++)
        a = a * x + 1, b = b * x + 1, c = c * x + 1, d = d * x + 1;
    out[threadIdx.x] = a + b + c + d;
}

template __global__ void arithmetic(float *, float);
template __global__ void arithmetic(double *, double);

// Each step goes `stride` words on, in a ring of `words`.
extern "C" __global__ void chase(unsigned *out, const unsigned *zeros, unsigned stride,
                                 unsigned words, int steps)
{
    unsigned at = 0;
#pragma unroll 1
    for (int k = 0; k < steps; k++)
        at = (at + stride + zeros[at]) & (words - 1);
    *out = at;
}

// Each load reads what the last iteration stored.
extern "C" __global__ void running_sum(float *out, const float *in)
{
    float *own = out + threadIdx.x;
#pragma unroll 1
    for (int row = 1; row < 32; row++)
        own[row * 32] += __ldcg(own + (row - 1) * 32);
}

extern "C" __global__ void one_long_block(float *out, int which)
{
    float x = threadIdx.x;
    if (blockIdx.x == which)
#pragma unroll 200
        for (int k = 0; k < 20000; k++)
            x = x * x + 1;
    out[threadIdx.x] = x;
}

// There is nothing to regroup with.
extern "C" __global__ void one_lane(float *out)
{
    float x = threadIdx.x;
    if (threadIdx.x == 7)
#pragma unroll 1
        for (int k = 0; k < 200; k++)
            x = x * x + 1;
    out[threadIdx.x] = x;
}

extern "C" __global__ void tally(unsigned *out)
{
    out[1 + atomicAdd(out, 1) % 7] = 1;
}

// L1 absorbs the stride, so DRAM moves no more than it must.
extern "C" __global__ void triples(float3 *out, const float3 *in)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float3 v = in[i];
    out[i] = make_float3(v.x + 1, v.y + 1, v.z + 1);
}

// Shared memory and the constant cache work side by side, and each is as slow as the other.
__constant__ float weights[32];
extern "C" __global__ void two_hazards(float *out)
{
    __shared__ float tile[32 * 32];
    for (int i = threadIdx.x; i < 32 * 32; i += blockDim.x)
        tile[i] = i;
    __syncthreads();
    float sum = 0;
#pragma unroll 1
    for (int k = 0; k < 32; k++) {
        sum += tile[threadIdx.x % 32 * 32 + k];
        sum *= weights[(threadIdx.x + k) % 16];
    }
    out[threadIdx.x] = sum;
}

// Each thread has 64 bytes in flight, which is enough to keep any card's DRAM busy.
extern "C" __global__ void wide_stream(float *out, const float4 *in)
{
    const float4 *own = in + blockIdx.x * blockDim.x * 4 + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < 4; k++) {
        float4 v = own[k * blockDim.x];
        sum += v.x + v.y + v.z + v.w;
    }
    if (sum < 0)
        *out = sum;
}
