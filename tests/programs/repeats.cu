// Launches that repeat, and launches that only seem to.
#include "expect.h"

enum { N = 4096 };
__constant__ int factor;

__global__ void scale(int *out, const int *in, const int *at)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[*at + i] * factor;
}

__global__ void bump(int *v) { v[blockIdx.x * blockDim.x + threadIdx.x]++; }

__global__ void speak() { printf("again\n"); }

int main()
{
    int *in, *out, *at, three = 3, five = 5;
    OK(cudaMallocManaged(&in, 8 * N));
    OK(cudaMallocManaged(&out, 4 * N));
    OK(cudaMallocManaged(&at, 4));
    for (int i = 0; i < 2 * N; i++)
        in[i] = i;
    *at = 0;
    OK(cudaMemcpyToSymbol(factor, &three, 4));
    // The second kernel changes the first one's output, so a replay has to write it again.
    auto rounds = [&](int wanted) {
        for (int i = 0; i < 8; i++) {
            scale<<<N / 64, 64>>>(out, in, at);
            bump<<<N / 64, 64>>>(out);
            OK(cudaDeviceSynchronize());
            EXPECT(out[N - 1] == wanted + 1);
        }
    };
    rounds(3 * (N - 1));
    in[N - 1] = 7;
    rounds(21);
    OK(cudaMemcpyToSymbol(factor, &five, 4));
    rounds(35);
    *at = N;
    rounds(5 * (2 * N - 1));
    in[2 * N - 1] = 2;
    rounds(10);
    for (int i = 0; i < 20; i++)
        bump<<<N / 64, 64>>>(out);
    OK(cudaDeviceSynchronize());
    EXPECT(out[N - 1] == 31);
    for (int i = 0; i < 5; i++)
        speak<<<1, 1>>>();
    OK(cudaDeviceSynchronize());
    return finish();
}
