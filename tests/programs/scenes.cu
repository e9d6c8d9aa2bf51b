// Short programs, of which the first argument names one.
#include "expect.h"

#include <cassert>
#include <cooperative_groups.h>
#include <csignal>
#include <cuda_profiler_api.h>
#include <string>
#include <unistd.h>

__constant__ float offsets[2];
__device__ const float factors[] = {2, 3};

struct Node { Node *next; float value; };

__global__ void scale(float *out, const float *in, const Node *list, int step)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = in[i * step] * factors[i % 2] + offsets[1] + list->next->value;
}

__global__ void spin(float *out, int turns)
{
    for (int i = 0; i < turns; i++)
        *out = *out * 0.5f + 1;
}

__global__ void talk(const char *word)
{
    printf("%d.%d %5.2f|%-4s|%c|%#x|%lld|%hd|%e|100%%\n", blockIdx.x, threadIdx.x, 1.5f, word, 'z', 255u, -(1LL << 40), (short)-3, 1e10);
}

__global__ void insist(int most) { assert(threadIdx.x < most); }
__global__ void poke(int *at) { *at = 1; }
__global__ void stop() { __trap(); }

__global__ void rotate(int *data, int rounds)
{
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    for (int i = 0; i < rounds; i++) {
        int value = data[(grid.thread_rank() + blockDim.x) % grid.size()];
        grid.sync();
        data[grid.thread_rank()] = value;
        grid.sync();
    }
}

static void tuning()
{
    float *in, *out, values[] = {0, 100};
    Node *first, *second;
    void *unrelated;
    OK(cudaMalloc(&unrelated, 1 << 24));
    OK(cudaMallocManaged(&in, 4 * 8192 * 8));
    OK(cudaMallocManaged(&out, 4 * 8192));
    OK(cudaMallocManaged(&first, sizeof *first));
    OK(cudaMallocManaged(&second, sizeof *second));
    *first = {second, 0}, *second = {nullptr, 1000};
    for (int i = 0; i < 8192 * 8; i++)
        in[i] = i;
    OK(cudaMemcpyToSymbol(offsets, values, sizeof values));
    for (int i = 0; i < 5; i++)
        scale<<<32, 256>>>(out, in, first, i == 4 ? 8 : 1);
    scale<<<16, 256>>>(out, in, first, 1);
    spin<<<1, 1>>>(in, 10000);
    spin<<<1, 1>>>(in, 30000);
    OK(cudaProfilerStop());
    poke<<<1, 1>>>((int *)in);
    OK(cudaDeviceSynchronize());
    EXPECT(out[3] == 1109 && out[8191] == 8191 * 8 * 3 + 1100);
}

static void cooperation()
{
    int *data, rounds = 3;
    void *arguments[] = {&data, &rounds};
    OK(cudaMallocManaged(&data, 4 * 640));
    for (int i = 0; i < 640; i++)
        data[i] = i;
    OK(cudaLaunchCooperativeKernel((void *)rotate, 10, 64, arguments));
    OK(cudaDeviceSynchronize());
    EXPECT(data[0] == 192 && data[639] == 191);
    GIVES(cudaErrorCooperativeLaunchTooLarge, cudaLaunchCooperativeKernel((void *)rotate, 100000, 64, arguments));
}

// The launch itself succeeds, and then nothing does.
static void expect_sticky(cudaError_t error)
{
    int count = 0;
    void *pointer;
    OK(cudaGetLastError());
    GIVES(error, cudaDeviceSynchronize());
    GIVES(error, cudaMalloc(&pointer, 4));
    GIVES(error, cudaGetLastError());
    GIVES(error, cudaGetLastError());
    OK(cudaGetDeviceCount(&count));
    OK(cudaDeviceReset());
    GIVES(error == cudaErrorAssert ? cudaSuccess : error, cudaMalloc(&pointer, 4));
}

int main(int argc, char **argv)
{
    std::string scene = argv[1];
    int *data = nullptr;
    cudaIpcMemHandle_t handle;
    if (scene == "silent")
        return 0;
    OK(cudaMallocHost(&data, 400));
    if (scene == "tuning")
        tuning();
    if (scene == "cooperation")
        cooperation();
    if (scene == "talk")
        printf("before\n"), talk<<<40, 2>>>(strcpy((char *)data, "ab")), printf("queued\n"), cudaDeviceSynchronize();
    if (scene == "bounds")
        poke<<<1, 1>>>(data + 100), expect_sticky(cudaErrorIllegalAddress);
    if (scene == "freed")
        cudaFreeHost(data), poke<<<1, 1>>>(data), expect_sticky(cudaErrorIllegalAddress);
    if (scene == "host")
        poke<<<1, 1>>>(&argc), expect_sticky(cudaErrorIllegalAddress);
    if (scene == "misaligned")
        poke<<<1, 1>>>((int *)((char *)data + 2)), expect_sticky(cudaErrorMisalignedAddress);
    if (scene == "assert")
        insist<<<1, 4>>>(2), expect_sticky(cudaErrorAssert);
    if (scene == "trap")
        stop<<<1, 1>>>(), expect_sticky(cudaErrorLaunchFailure);
    if (scene == "uncooperative")
        rotate<<<2, 32>>>(data, 1), expect_sticky(cudaErrorLaunchFailure);
    if (scene == "endless")
        spin<<<1, 1>>>((float *)data, 2000000000), cudaDeviceSynchronize();
    if (scene == "sharing")
        printf("before\n"), poke<<<1, 1>>>(data), cudaIpcGetMemHandle(&handle, data);
    if (scene == "status")
        return poke<<<1, 1>>>(data), fprintf(stderr, "own error\n"), atoi(argv[2]);
    if (scene == "crash")
        poke<<<1, 1>>>(data), cudaMalloc(&data, 4), *(volatile int *)data = 1;
    if (scene == "wait")
        poke<<<1, 1>>>(data), printf("%d\n", getpid()), fflush(stdout), signal(SIGINT, SIG_IGN), pause();
    return finish();
}
