// Each kernel has one thing to change. Where that is in the code, <true> is the mended kernel.
#include <cuda_fp16.h>

__device__ unsigned thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void blur_planes(const float *in, float *out, int planes)
{
    for (int plane = blockIdx.x; plane < planes; plane += gridDim.x) // more-blocks
        out[plane * 256 + threadIdx.x] = in[plane * 512 + threadIdx.x] + in[plane * 512 + 256 + threadIdx.x];
}

__global__ void iterate(float *out)
{
    float x = thread_index();
    for (int k = 0; k < 2000; k++)
        x = x * x + 1;
    out[thread_index()] = x;
}

__global__ void pick(const float *from, const int *where, float *to)
{
    to[thread_index()] = from[where[thread_index()]];
}

template <bool Fixed> __global__ void horner(float *out, const float *in)
{
    float x = in[thread_index()], y = 1;
#pragma unroll
    for (int k = 0; k < 16; k++)
        y = Fixed ? y * x + 0.1f : y * x + 0.1; // single-precision
    out[thread_index()] = y;
}

template <bool Fixed> __global__ void total(float *out, const float *in)
{
    float value = in[thread_index()];
    for (int distance = 16; Fixed && distance; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    if (Fixed) {
        __shared__ float sums[8];
        sums[threadIdx.x / 32] = __shfl_sync(~0u, value, 0);
        __syncthreads();
        if (threadIdx.x)
            return;
        for (int warp = 1; warp < 8; warp++)
            value += sums[warp];
    }
    atomicAdd(out, value); // aggregate-atomics
}

template <bool Fixed> __global__ void digits(unsigned *out, unsigned base)
{
    unsigned rest = thread_index(), sum = 0;
    base = Fixed ? 7 : base;
#pragma unroll
    for (int k = 0; k < 8; k++, base += 2) {
        sum += rest % base; // divide-by-constant
        rest = rest / base + sum;
    }
    out[thread_index()] = sum + rest;
}

template <bool Fixed> __global__ void brighten(unsigned char *out, const unsigned char *in)
{
    if (Fixed) {
        uchar4 v = ((const uchar4 *)in)[thread_index()];
        ((uchar4 *)out)[thread_index()] = make_uchar4(v.x + 9, v.y + 9, v.z + 9, v.w + 9);
    } else {
        out[thread_index()] = in[thread_index()] + 9; // vectorise
    }
}

struct Quad { float x, y, z, w; };

__global__ void move_records(Quad *out, const Quad *in) { out[thread_index()] = in[thread_index()]; }

template <bool Fixed> __global__ void centre(float *out, const float *in)
{
    constexpr int WIDTH = 2048;
    int first = thread_index() / 32 * WIDTH + threadIdx.x % 32;
    float kept[WIDTH / 32], sum = 0;
#pragma unroll(Fixed ? 64 : 8)
    for (int k = 0; k < WIDTH / 32; k++) {
        float value = in[first + 32 * k];
        sum += value;
        if (Fixed)
            kept[k] = value;
    }
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
#pragma unroll(Fixed ? 64 : 8)
    for (int k = 0; k < WIDTH / 32; k++)
        out[first + 32 * k] = (Fixed ? kept[k] : in[first + 32 * k]) - sum / WIDTH; // keep-on-chip
}

// The stores may be to the loads' addresses, so the compiler keeps them in order.
template <bool Fixed> __global__ void copy_eight(float *out, const float *in)
{
    float held[8];
#pragma unroll
    for (int k = 0; k < 8; k++)
        (Fixed ? held[k] : out[blockIdx.x * 4096 + k * 512 + threadIdx.x]) = in[blockIdx.x * 4096 + k * 512 + threadIdx.x]; // batch-loads
#pragma unroll
    for (int k = 0; Fixed && k < 8; k++)
        out[blockIdx.x * 4096 + k * 512 + threadIdx.x] = held[k];
}

#define BOTH(kernel, ...)                                                                          \
    template __global__ void kernel<false>(__VA_ARGS__);                                           \
    template __global__ void kernel<true>(__VA_ARGS__);
BOTH(horner, float *, const float *)
BOTH(total, float *, const float *)
BOTH(digits, unsigned *, unsigned)
BOTH(brighten, unsigned char *, const unsigned char *)
BOTH(centre, float *, const float *)
BOTH(copy_eight, float *, const float *)

// The rest have advice that could not be followed.

__global__ void triangle(float *out)
{
    float x = out[threadIdx.x];
#pragma unroll 1
    for (int step = 0; step < 32; step++)
        if (threadIdx.x > step)
#pragma unroll 1
            for (int k = 0; k <= step; k++)
                x = x * x + 1;
    out[threadIdx.x] = x;
}

__global__ void library_branches(double *data) { data[thread_index()] = tanh(data[thread_index()]); }

__global__ void __launch_bounds__(128) many_sums(float *out, const float *in, int trips)
{
    float sums[128] = {};
#pragma unroll 1
    for (int trip = 0, at = thread_index(); trip < trips; trip++) {
        float value = in[at];
        at += 65536 + __float_as_int(value);
#pragma unroll
        for (int k = 0; k < 128; k++)
            sums[k] += k % 16 == trip % 16 ? value : 0;
    }
    for (int k = 0; k < 128; k++)
        out[thread_index()] = fmaxf(out[thread_index()], sums[k] * k);
}

__global__ void fragments(unsigned *out)
{
    __shared__ __align__(16) half tile[32][64];
    for (int row = 0; row < 32; row++)
        tile[row][threadIdx.x] = row;
    __syncthreads();
    unsigned a, b, c, d, at = __cvta_generic_to_shared(&tile[threadIdx.x][0]);
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(at));
    out[threadIdx.x] = a ^ b ^ c ^ d;
}

// DRAM is at its limit on a matrix whose every byte is used, though in two pieces.
__global__ void row_products(const half *__restrict__ matrix, const float *__restrict__ x, float *out)
{
    float sum = 0;
    for (int c = 2 * threadIdx.x; c < 4096; c += 64)
        sum += (float)matrix[blockIdx.x * 4096 + c] * x[c] + (float)matrix[blockIdx.x * 4096 + c + 1] * x[c + 1];
    out[thread_index()] = sum;
}

template <bool mended> __global__ void block_sums(const float *in, float *out)
{
    __shared__ float parts[128];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float4 four = mended ? ((const float4 *)in)[i] : make_float4(in[i], 0, 0, 0); // vectorise
    parts[threadIdx.x] = mended ? four.x + four.y + four.z + four.w : four.x;
    for (int half = blockDim.x / 2; half; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
    }
    if (!threadIdx.x) out[blockIdx.x] = parts[0];
}

// Each row has one thread, or one warp.
template <bool mended> __global__ void scale_rows(const float *in, float *out)
{
    const int lanes = mended ? 32 : 1, width = 512;
    int i = blockIdx.x * blockDim.x + threadIdx.x, first = i / lanes * width + i % lanes;
    float sum = 0;
#pragma unroll 4
    for (int k = 0; k < width; k += lanes) sum += in[first + k]; // more-blocks block-shape
    for (int apart = lanes / 2; apart; apart /= 2) sum += __shfl_xor_sync(~0u, sum, apart);
#pragma unroll 4
    for (int k = 0; k < width; k += lanes) out[first + k] = in[first + k] * sum;
}
