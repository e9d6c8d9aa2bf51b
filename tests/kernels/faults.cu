// Kernels that go wrong, each on the line that is marked with its name. See test_profile.py.

#include <cassert>

extern "C" {

__global__ void past_the_end(float *v) {
    v[blockIdx.x * 64 + threadIdx.x] = 1; // past_the_end
}

__global__ void before_the_start(float *v) {
    v[0] = v[40 - (int)threadIdx.x]; // before_the_start
}

__global__ void null_pointer(float **v) {
    *v[0] = 1; // null_pointer
}

__global__ void past_shared(float *v) {
    __shared__ volatile float tile[50];
    tile[threadIdx.x] = 1; // past_shared
}

__global__ void misaligned(float *v) {
    *(float4 *)(v + threadIdx.x) = {1, 2, 3, 4}; // misaligned
}

__global__ void deadlock(float *v) {
    if (threadIdx.x < 32)
        asm volatile("bar.sync 1, 64;"); // deadlock
    else
        asm volatile("bar.sync 2, 64;");
}

__global__ void endless(volatile float *v) {
    while (v[0] == 0) {} // endless
}

__global__ void asserts(float *v) {
    assert(threadIdx.x != 35); // asserts
}

__global__ void textured(float *v) {
    v[0] = tex1Dfetch<float>(v[1], threadIdx.x); // textured
}

__global__ void uncovered(float *v) {
    v[0] = surf1Dread<float>(v[1], threadIdx.x); // uncovered
}
}
