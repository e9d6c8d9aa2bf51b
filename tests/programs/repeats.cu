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

__global__ void copy(int *out, const int *in) { out[threadIdx.x] = in[threadIdx.x]; }

__global__ void mark(int *v, int value) { v[threadIdx.x] = value; }

// Device memory changes between runs of replays: by a fill, a copy, a new launch and a replayed one.
static void on_the_device()
{
    int *in, *out, *seen, nine = 9;
    OK(cudaMalloc(&in, 128));
    OK(cudaMalloc(&out, 128));
    OK(cudaMallocManaged(&seen, 128));
    auto copies = [&](int wanted) {
        for (int i = 0; i < 40; i++) {
            copy<<<1, 32>>>(out, in);
            copy<<<1, 32>>>(seen, out);
        }
        OK(cudaDeviceSynchronize());
        EXPECT(seen[0] == wanted);
    };
    OK(cudaMemset(in, 0, 128));
    copies(0);
    OK(cudaMemset(in, 255, 128));
    copies(-1);
    OK(cudaMemcpy(in, &nine, 4, cudaMemcpyHostToDevice));
    copies(9);
    for (int i = 0; i < 8; i++) {
        mark<<<1, 32>>>(in, i % 2);
        copies(i % 2);
    }
}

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
    on_the_device();
    return finish();
}
