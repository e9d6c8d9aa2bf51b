// Relocatable device code, which is linked with linked_library.cu.
#include "expect.h"
#include "linked.h"

#include <cmath>
#include <new>

__constant__ int offsets[2] = {10, 20};

__device__ int is_even(int value) { return value ? is_odd(value - 1) : 1; }
__device__ __noinline__ int square(int value) { return value * value; }

struct Strip : Shape {
    int length;
    __device__ Strip(int length) : length(length) {}
    __device__ int area() const override { return length; }
};

__global__ void calls(int *out) { out[threadIdx.x] = bump(threadIdx.x) + square(threadIdx.x); }
__global__ void recurses(int *out) { out[threadIdx.x] = fibonacci(threadIdx.x % 10) * 2 + is_even(threadIdx.x); }
__global__ void switches(int *out) { out[threadIdx.x] = pick(threadIdx.x % 8, threadIdx.x); }
__global__ void prints(int value) { report(value); }
__global__ void waves(double *out) { out[threadIdx.x] = wave(threadIdx.x * 1e5) + cos(out[threadIdx.x]); }
__global__ void calls_given(int *out, Operation given) { out[threadIdx.x] = given(threadIdx.x); }

__global__ void points(int *out)
{
    Operation chosen = threadIdx.x % 4 == 3 ? square : operations[threadIdx.x % 4];
    out[threadIdx.x] = chosen(threadIdx.x);
}

__global__ void dispatches(int *out)
{
    alignas(8) char room[16];
    int t = threadIdx.x;
    out[t] = (t % 2 ? make_square(room, t) : new (room) Strip(t))->area();
}

__global__ void uses_variables(int *out)
{
    atomicAdd(&total, 1);
    atomicAdd(&visits, 2);
    __syncthreads();
    out[threadIdx.x] = *total_address + primes[threadIdx.x % 4] + offsets[threadIdx.x % 2] + primes[2];
}

__global__ void shares(int *out)
{
    __shared__ int own[32];
    own[threadIdx.x] = 2 * threadIdx.x;
    out[threadIdx.x] = reverse(threadIdx.x) + own[threadIdx.x ^ 1];
}

// The one function gets pointers to local, shared, constant and global memory.
__global__ void passes_pointers(int *out)
{
    __shared__ int ones[32];
    int t = threadIdx.x, own[3] = {t, t, t};
    ones[t] = 1;
    __syncthreads();
    out[t] = sum_of(own, 3) + sum_of(ones, 32) + sum_of(primes, 4) + sum_of(&total, 1);
}

static int *out;

template <typename Rule> static bool follows(Rule rule)
{
    bool good = cudaDeviceSynchronize() == cudaSuccess;
    for (int t = 0; t < 32; t++)
        good &= out[t] == rule(t);
    return good;
}

int main()
{
    static const int series[] = {0, 1, 1, 2, 3, 5, 8, 13, 21, 34}, known[] = {2, 3, 5, 7};
    double *reals;
    OK(cudaMallocManaged(&out, 32 * sizeof *out));
    OK(cudaMallocManaged(&reals, 32 * sizeof *reals));
    calls<<<1, 32>>>(out);
    EXPECT(follows([](int t) { return t + 7 + t * t; }));
    far_kernel<<<1, 32>>>(out);
    EXPECT(follows([](int t) { return known[t % 4] + 7; }));
    recurses<<<1, 32>>>(out);
    EXPECT(follows([](int t) { return series[t % 10] * 2 + !(t % 2); }));
    switches<<<1, 32>>>(out);
    EXPECT(follows([](int t) {
        int results[] = {t / 3, series[t % 8], (t + 7) * 3, t % 7, t % 2, __builtin_popcount(t), (int)sqrt(t), -1};
        return results[t % 8];
    }));
    points<<<1, 32>>>(out);
    EXPECT(follows([](int t) {
        int results[] = {2 * t, -t, t + 7, t * t};
        return results[t % 4];
    }));
    Operation second;
    OK(cudaMemcpyFromSymbol(&second, operations, sizeof second, sizeof second));
    calls_given<<<1, 32>>>(out, second);
    EXPECT(follows([](int t) { return -t; }));
    dispatches<<<1, 32>>>(out);
    EXPECT(follows([](int t) { return t % 2 ? t * t : t; }));
    uses_variables<<<1, 32>>>(out);
    EXPECT(follows([](int t) { return 132 + known[t % 4] + 10 * (1 + t % 2) + 5; }) && visits == 65);
    shares<<<1, 32, 128>>>(out);
    EXPECT(follows([](int t) { return 31 - t + 1000 + 2 * (t ^ 1); }));
    passes_pointers<<<1, 32>>>(out);
    EXPECT(follows([](int t) { return 3 * t + 32 + 17 + 132; }));
    memset(reals, 0, 32 * sizeof *reals);
    waves<<<1, 32>>>(reals);
    prints<<<1, 1>>>(42);
    OK(cudaDeviceSynchronize());
    for (int t = 0; t < 32; t++)
        EXPECT(fabs(reals[t] - sin(t * 1e5) / (t * 1e5 + 1.25) - 1) < 1e-14);
    return finish();
}
