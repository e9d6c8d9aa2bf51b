// targets: gfx900 gfx942 gfx1100
#include <hip/hip_runtime.h>

// Clang 19 puts a table that is not const in .bss, where it looks like any other array. Its
// listing also lacks the line of a call to a function from a header.
#if __clang_major__ < 22
__constant__ const float table[64] = {3, 1, 4, 1, 5};
#define fmaxf __builtin_fmaxf
#else
__constant__ float table[64];
#endif
__device__ float plain[64];

__global__ void lookup(float *v, int stride)
{
    __shared__ float staged[256];
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    staged[threadIdx.x] = v[i * stride];
    __syncthreads();
    float x = staged[255 - threadIdx.x] + __shfl_down(v[i], 1);
    x += table[i & 63];   // expect: divergent-buffer warning // says: `table`
    x += plain[i & 63];   // expect-not: divergent-buffer
    v[i] = fmaxf(x, 0.f); // becomes: minmax
}

int main()
{
    float *v;
    hipMalloc(&v, 1024);
    lookup<<<1, 256>>>(v, 1);
}
