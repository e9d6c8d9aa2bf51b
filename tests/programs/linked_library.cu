// The functions and variables that linked.cu uses from another file.
#include "linked.h"

#include <cassert>
#include <cstdio>
#include <new>

__device__ int total = 100;
__device__ int *total_address = &total;
__constant__ int primes[4] = {2, 3, 5, 7};
__managed__ int visits = 1;

static __device__ int twice(int value) { return 2 * value; }
static __device__ int negate(int value) { return -value; }
__device__ int bump(int value) { return value + 7; }
__device__ Operation operations[3] = {twice, negate, bump};

__device__ int is_odd(int value) { return value ? is_even(value - 1) : 0; }
__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

// The switch becomes a jump table, which is this function's own.
__device__ int pick(int which, int value)
{
    switch (which) {
    case 0: return value / (which + primes[1]);
    case 1: return fibonacci(value % 8);
    case 2: return bump(value) * 3;
    case 3: return value % primes[3];
    case 4: return is_odd(value);
    case 5: return __popc(value);
    case 6: return (int)sqrtf(value);
    default: return -1;
    }
}

__device__ int reverse(int value)
{
    __shared__ int row[32];
    row[threadIdx.x] = value;
    dynamic[threadIdx.x] = 1000;
    __syncthreads();
    return row[31 - threadIdx.x] + dynamic[0];
}

__device__ int sum_of(const int *values, int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

__device__ double wave(double x) { return sin(x) / (x + 1.25); }

__device__ void report(int value)
{
    assert(value >= 0);
    printf("reported %d\n", value);
}

struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
};

__device__ Shape *make_square(void *room, int side) { return new (room) Square(side); }

__global__ void far_kernel(int *out) { out[threadIdx.x] = bump(primes[threadIdx.x % 4]); }
