// The runtime's calls, each with its right and its wrong uses.
#include "expect.h"

#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

__device__ int counter = 5;
__device__ int *to_counter = &counter;
__constant__ float weights[4] = {1, 2, 3, 4};
__constant__ int wide[12000];
__managed__ int tally = 7;

struct Pair { float *to; double factor; char last; };

__global__ void add(int *data, int amount) { data[blockIdx.x * blockDim.x + threadIdx.x] += amount; }
__global__ void weigh(Pair p) { p.to[threadIdx.x] = weights[threadIdx.x] * p.factor + p.last + *to_counter; }
__global__ void count() { atomicAdd(&counter, 1); tally += wide[11000] + wide[10000 + threadIdx.x]; }
__global__ void __launch_bounds__(64) bounded() {}
__global__ void reverse(int *data)
{
    extern __shared__ int kept[];
    kept[threadIdx.x * 100] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = kept[(blockDim.x - 1 - threadIdx.x) * 100];
}

static void device()
{
    int count = 0, value = 0;
    size_t free_bytes = 0, total = 0;
    cudaDeviceProp p;
    OK(cudaGetDeviceCount(&count));
    OK(cudaGetDeviceProperties(&p, 0));
    printf("%s: sm_%d%d, %d SMs, %zu GiB\n", p.name, p.major, p.minor, p.multiProcessorCount, p.totalGlobalMem >> 30);
    EXPECT(count == 1 && p.warpSize == 32 && p.maxThreadsDim[2] == 64 && p.cooperativeLaunch);
    OK(cudaDeviceGetAttribute(&value, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
    EXPECT(value == (int)p.sharedMemPerBlockOptin && value > 64000);
    OK(cudaMemGetInfo(&free_bytes, &total));
    EXPECT(total == p.totalGlobalMem && free_bytes <= total && free_bytes > 0);
    GIVES(cudaErrorInvalidDevice, cudaSetDevice(1));
    GIVES(cudaErrorInvalidValue, cudaDeviceGetAttribute(&value, (cudaDeviceAttr)9999, 0));
    // An error that is not sticky stays until it is read, whatever succeeds after it.
    OK(cudaDeviceSynchronize());
    GIVES(cudaErrorInvalidValue, cudaPeekAtLastError());
    std::thread([] { OK(cudaGetLastError()); }).join();
    GIVES(cudaErrorInvalidValue, cudaGetLastError());
    OK(cudaGetLastError());
    EXPECT(!strcmp(cudaGetErrorString(cudaErrorMemoryAllocation), "out of memory"));
    fflush(stdout);
    if (!fork())
        _exit(cudaFree(0));
    EXPECT(wait(&value) > 0 && WEXITSTATUS(value) == cudaErrorInitializationError);
}

static void memory()
{
    int *on_device, *pinned, *managed, *mapped, host[64] = {1, 2};
    void *nothing = host;
    OK(cudaMalloc(&on_device, sizeof host));
    OK(cudaMallocHost(&pinned, sizeof host));
    OK(cudaMallocManaged(&managed, sizeof host));
    OK(cudaMemcpy(on_device, host, sizeof host, cudaMemcpyHostToDevice));
    add<<<2, 32>>>(on_device, 10);
    OK(cudaMemcpy(pinned, on_device, sizeof host, cudaMemcpyDefault));
    add<<<2, 32>>>(pinned, 100);
    OK(cudaMemcpyAsync(managed, pinned, sizeof host, cudaMemcpyDefault));
    OK(cudaMemPrefetchAsync(managed, sizeof host, {cudaMemLocationTypeDevice, 0}, 0));
    add<<<2, 32>>>(managed, 1000);
    OK(cudaDeviceSynchronize());
    EXPECT(managed[0] == 1111 && managed[1] == 1112 && managed[63] == 1110);

    OK(cudaHostRegister(host, sizeof host, cudaHostRegisterMapped));
    GIVES(cudaErrorHostMemoryAlreadyRegistered, cudaHostRegister(host + 1, 4, 0));
    OK(cudaHostGetDevicePointer(&mapped, host + 1, 0));
    add<<<1, 1>>>(mapped, 5);
    OK(cudaDeviceSynchronize());
    EXPECT(host[0] == 1 && host[1] == 7);
    OK(cudaHostUnregister(host));
    GIVES(cudaErrorHostMemoryNotRegistered, cudaHostUnregister(host));

    void *pointers[] = {host, pinned + 3, on_device + 3, managed};
    for (int i = 0; i < 4; i++) {
        cudaPointerAttributes a;
        OK(cudaPointerGetAttributes(&a, pointers[i]));
        EXPECT(a.type == i && a.hostPointer == (i == 2 ? nullptr : pointers[i]));
    }
    OK(cudaMalloc(&nothing, 0));
    EXPECT(!nothing);
    GIVES(cudaErrorMemoryAllocation, cudaMalloc(&nothing, size_t(1) << 45));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(on_device + 1, host, sizeof host, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(host, on_device, 4, cudaMemcpyHostToDevice));
    GIVES(cudaErrorInvalidValue, cudaMemcpy(nullptr, on_device, 4, cudaMemcpyDeviceToHost));
    GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpy(host, on_device, 4, (cudaMemcpyKind)9));
    GIVES(cudaErrorInvalidValue, cudaMemset(host, 0, 4));
    GIVES(cudaErrorInvalidValue, cudaFree(on_device + 1));
    GIVES(cudaErrorInvalidValue, cudaFree(pinned));
    GIVES(cudaErrorInvalidValue, cudaFreeHost(on_device));
    OK(cudaFree(on_device));
    GIVES(cudaErrorInvalidValue, cudaFree(on_device));
    GIVES(cudaErrorInvalidValue, cudaMemset(on_device, 0, 4));
    OK(cudaFreeHost(pinned));
    OK(cudaFree(managed));
}

static void rows()
{
    char *pitched, from[3][5] = {"abcd", "efgh", "ijkl"}, back[3][4] = {};
    size_t pitch;
    OK(cudaMallocPitch(&pitched, &pitch, 5, 3));
    OK(cudaMemcpy2D(pitched, pitch, from, 5, 5, 3, cudaMemcpyHostToDevice));
    OK(cudaMemset2D(pitched + pitch + 2, pitch, '-', 1, 2));
    OK(cudaMemcpy2D(back, 4, pitched + 1, pitch, 3, 3, cudaMemcpyDeviceToHost));
    EXPECT(pitch >= 5 && !strcmp(back[0], "bcd") && !strcmp(back[2], "j-l"));
    GIVES(cudaErrorInvalidPitchValue, cudaMemcpy2D(back, 4, pitched, pitch, 5, 3, cudaMemcpyDeviceToHost));
    GIVES(cudaErrorInvalidValue, cudaMemcpy2D(pitched, pitch, from, 5, 5, 4, cudaMemcpyHostToDevice));

    cudaMemcpy3DParms box = {};
    OK(cudaMalloc3D(&box.dstPtr, make_cudaExtent(8, 2, 4)));
    box.srcPtr = make_cudaPitchedPtr(from, 5, 5, 1);
    box.dstPos = make_cudaPos(2, 1, 1);
    box.extent = make_cudaExtent(4, 1, 3);
    box.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&box));
    OK(cudaMemcpy(back, (char *)box.dstPtr.ptr + 7 * box.dstPtr.pitch + 2, 4, cudaMemcpyDeviceToHost));
    EXPECT(!memcmp(back, "ijkl", 4));
}

static void symbols()
{
    float *out, changed = 10;
    int *address, value = 0, one = 1;
    size_t size;
    OK(cudaMallocManaged(&out, 16));
    OK(cudaMemcpyToSymbol(weights, &changed, 4, 8));
    OK(cudaMemcpyToSymbol(wide, &one, 4, 4 * 11000));
    OK(cudaMemcpyToSymbol(wide, &one, 4, 4 * 10000));
    tally *= 2;
    count<<<1, 1>>>();
    weigh<<<1, 4>>>({out, 2, 1});
    OK(cudaMemcpyFromSymbol(&value, counter, 4));
    EXPECT(value == 6 && tally == 16 && out[0] == 9 && out[2] == 27);
    OK(cudaGetSymbolAddress((void **)&address, counter));
    OK(cudaMemset(address, 0, 4));
    OK(cudaMemcpyFromSymbol(&value, counter, 4));
    OK(cudaGetSymbolSize(&size, weights));
    EXPECT(value == 0 && size == 16);
    GIVES(cudaErrorInvalidSymbol, cudaMemcpyToSymbol(value, &one, 4));
    GIVES(cudaErrorInvalidValue, cudaMemcpyToSymbol(weights, out, 16, 4));
    GIVES(cudaErrorInvalidMemcpyDirection, cudaMemcpyToSymbol(weights, out, 4, 0, cudaMemcpyDeviceToHost));
}

static void launches()
{
    int *data, blocks = 0, grid = 0, block = 0;
    cudaFuncAttributes a;
    OK(cudaMallocManaged(&data, 4096));
    cudaGetLastError();
    add<<<1, 2048>>>(data, 1);
    GIVES(cudaErrorInvalidConfiguration, cudaGetLastError());
    add<<<0, 32>>>(data, 1);
    GIVES(cudaErrorInvalidConfiguration, cudaGetLastError());
    bounded<<<1, 128>>>();
    GIVES(cudaErrorLaunchOutOfResources, cudaGetLastError());
    reverse<<<1, 128, 60000>>>(data);
    GIVES(cudaErrorInvalidValue, cudaGetLastError());
    GIVES(cudaErrorInvalidDeviceFunction, cudaLaunchKernel((void *)finish, 1, 1, nullptr));
    GIVES(cudaErrorInvalidValue, cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
    OK(cudaFuncSetAttribute(reverse, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000));
    data[0] = 3;
    cudaLaunchConfig_t configuration = {1, 128, 60000};
    OK(cudaLaunchKernelEx(&configuration, reverse, data));
    OK(cudaDeviceSynchronize());
    EXPECT(data[127] == 3 && data[0] == 0);
    OK(cudaFuncGetAttributes(&a, bounded));
    EXPECT(a.maxThreadsPerBlock == 64 && a.numRegs > 0 && a.ptxVersion * 10 == __CUDA_ARCH_LIST__);
    cudaDeviceProp p;
    OK(cudaGetDeviceProperties(&p, 0));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, reverse, 32, 60000));
    EXPECT(blocks == (int)(p.sharedMemPerMultiprocessor / (60000 + p.reservedSharedMemPerBlock)));
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, add));
    EXPECT(grid * block == p.maxThreadsPerMultiProcessor * p.multiProcessorCount);
}

static void streams()
{
    cudaStream_t stream;
    cudaEvent_t start, end, untimed;
    float ms = 0;
    int *data, calls = 0;
    OK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
    OK(cudaEventCreate(&start));
    OK(cudaEventCreate(&end));
    OK(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    OK(cudaMallocAsync(&data, 1 << 20, stream));
    OK(cudaMemsetAsync(data, 0, 1 << 20, stream));
    GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&ms, start, end));
    OK(cudaEventRecord(start, stream));
    for (int i = 0; i < 10; i++)
        add<<<1024, 256, 0, stream>>>(data, 1);
    OK(cudaEventRecord(end, stream));
    OK(cudaEventRecord(untimed, cudaStreamPerThread));
    OK(cudaStreamWaitEvent(0, end));
    OK(cudaLaunchHostFunc(stream, [](void *n) { ++*(int *)n; }, &calls));
    OK(cudaEventSynchronize(end));
    OK(cudaStreamSynchronize(stream));
    OK(cudaEventElapsedTime(&ms, start, end));
    printf("elapsed %.9f\n", ms);
    EXPECT(calls == 1);
    GIVES(cudaErrorInvalidResourceHandle, cudaEventElapsedTime(&ms, start, untimed));
    OK(cudaFreeAsync(data, stream));
    OK(cudaStreamDestroy(stream));
    GIVES(cudaErrorInvalidResourceHandle, cudaStreamQuery(stream));
    OK(cudaEventDestroy(end));
    GIVES(cudaErrorInvalidResourceHandle, cudaEventRecord(end));
}

static void threads_and_reset()
{
    int *data, value = 0;
    OK(cudaMallocManaged(&data, 16));
    std::vector<std::thread> threads;
    for (int i = 0; i < 4; i++)
        threads.emplace_back([=] { for (int k = 0; k < 20; k++) add<<<1, 1>>>(data + i, i); });
    for (auto &thread : threads)
        thread.join();
    OK(cudaDeviceSynchronize());
    EXPECT(data[1] == 20 && data[3] == 60);
    size_t stack;
    tally = 1;
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 4096));
    OK(cudaDeviceReset());
    EXPECT(tally == 7);
    OK(cudaDeviceGetLimit(&stack, cudaLimitStackSize));
    EXPECT(stack == 1024);
    GIVES(cudaErrorInvalidValue, cudaFree(data));
    OK(cudaMemcpyFromSymbol(&value, counter, 4));
    EXPECT(value == 5);
}

static void corners()
{
    char *managed;
    float host[4] = {1, 2, 3, 4}, back[4] = {};
    OK(cudaMallocManaged(&managed, 64));
    OK(cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachHost));
    GIVES(cudaErrorInvalidValue, cudaStreamAttachMemAsync(0, managed, 0, cudaMemAttachSingle));
    GIVES(cudaErrorInvalidValue, cudaStreamAttachMemAsync(0, managed, 8, cudaMemAttachHost));
    GIVES(cudaErrorNotSupported, cudaHostRegister(host, 16, cudaHostRegisterReadOnly));
    OK(cudaMemset3D({managed, 0, 0, 0}, 3, {64, 1, 1}));
    EXPECT(managed[63] == 3);

    cudaArray_t floats, bytes;
    cudaChannelFormatDesc wide = cudaCreateChannelDesc<float>(), narrow = cudaCreateChannelDesc<char>();
    GIVES(cudaErrorInvalidValue, cudaMallocArray(&floats, &wide, 1, 65537));
    OK(cudaMallocArray(&floats, &wide, 4, 1));
    OK(cudaMallocArray(&bytes, &narrow, 16, 1));
    cudaMemcpy3DParms box = {};
    box.srcPtr = {host, 16, 4, 1}, box.dstArray = floats, box.extent = {4, 1, 1};
    box.kind = cudaMemcpyHostToHost;
    OK(cudaMemcpy3D(&box));
    OK(cudaMemcpy2DFromArray(back, 16, floats, 0, 0, 16, 1, cudaMemcpyDeviceToHost));
    EXPECT(back[3] == 4);
    box.srcPtr = {}, box.srcArray = bytes;
    GIVES(cudaErrorInvalidValue, cudaMemcpy3D(&box));

    cudaMemPool_t pool;
    unsigned long long zero = 0, first, second;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    OK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &zero));
    OK(cudaStreamGetId(0, &first));
    OK(cudaStreamGetId(cudaStreamLegacy, &second));
    EXPECT(first == second);
    EXPECT(!strcmp(cudaGetErrorName(cudaErrorInvalidPtx), "cudaErrorInvalidPtx"));
    cudaGetLastError();
}

static void hints()
{
    void *none;
    int devices[] = {0, 1};
    cudaSharedMemConfig banks;
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    GIVES(cudaErrorInvalidValue, cudaMallocManaged(&none, 0));
    OK(cudaMalloc(&none, 0));
    OK(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
    OK(cudaDeviceGetSharedMemConfig(&banks));
    EXPECT(banks == cudaSharedMemBankSizeFourByte);
    OK(cudaSetValidDevices(devices, 1));
    GIVES(cudaErrorInvalidDevice, cudaSetValidDevices(devices, 2));
    GIVES(cudaErrorInvalidDevice, cudaDeviceEnablePeerAccess(1, 0));
    GIVES(cudaErrorInvalidValue, cudaDeviceSetLimit(cudaLimitStackSize, 1 << 20));
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    EXPECT(mode == cudaStreamCaptureModeGlobal);
    OK(cudaThreadExchangeStreamCaptureMode(&mode));
    EXPECT(mode == cudaStreamCaptureModeRelaxed);

    cudaArray_t from, to;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
    int values[] = {1, 2, 3, 4};
    OK(cudaMallocArray(&from, &format, 2, 2));
    OK(cudaMallocArray(&to, &format, 2, 2));
    OK(cudaMemcpy2DToArray(from, 0, 0, values, 8, 8, 2, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2DArrayToArray(to, 0, 0, from, 4, 0, 4, 2));
    OK(cudaMemcpy2DFromArray(values, 8, to, 0, 0, 4, 2, cudaMemcpyDeviceToHost));
    EXPECT(values[0] == 2 && values[2] == 4);
    cudaGetLastError();
}

int main()
{
    device();
    memory();
    rows();
    symbols();
    launches();
    streams();
    corners();
    hints();
    threads_and_reset();
    return finish();
}
