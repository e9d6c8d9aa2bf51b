// The driver's interface. Each argument is a file with the kernel of tests/test_driver.py.
#include "expect.h"

#include <cuda.h>
#include <fstream>
#include <sstream>

#define RETURNS(wanted, call) EXPECT((call) == CUDA_##wanted)
#define DONE(call) RETURNS(SUCCESS, call)

static void contexts()
{
    int count, sms;
    CUcontext context, current;
    CUdeviceptr data;
    const char *name;
    RETURNS(ERROR_NOT_INITIALIZED, cuDeviceGetCount(&count));
    DONE(cuInit(0)), DONE(cuDeviceGetCount(&count)), EXPECT(count == 1);
    DONE(cuDeviceGetAttribute(&sms, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
    EXPECT(sms == 84);
    RETURNS(ERROR_INVALID_DEVICE, cuDeviceGet(&count, 1));
    RETURNS(ERROR_INVALID_CONTEXT, cuMemAlloc(&data, 4));
    DONE(cuCtxCreate(&context, nullptr, 0, 0));
    DONE(cuCtxPopCurrent(&current)), EXPECT(current == context);
    DONE(cuCtxGetCurrent(&current)), EXPECT(!current);
    OK(cudaFree(nullptr)); // the runtime makes the primary context current
    DONE(cuDevicePrimaryCtxRetain(&context, 0));
    DONE(cuCtxGetCurrent(&current)), EXPECT(current == context);
    RETURNS(ERROR_INVALID_VALUE, cuMemAlloc(&data, 0)), OK(cudaGetLastError());
    DONE(cuGetErrorName(CUDA_ERROR_NOT_FOUND, &name)), EXPECT(!strcmp(name, "CUDA_ERROR_NOT_FOUND"));
}

static void memory()
{
    CUdeviceptr data, start;
    size_t pitch, size;
    unsigned short rows[2][3] = {}, type[2];
    DONE(cuMemAllocPitch(&data, &pitch, 8, 3, 4));
    DONE(cuMemsetD2D16(data + pitch, pitch, 0x1234, 2, 2));
    CUDA_MEMCPY2D copy = {};
    copy.srcMemoryType = CU_MEMORYTYPE_DEVICE, copy.srcDevice = data, copy.srcPitch = pitch;
    copy.dstMemoryType = CU_MEMORYTYPE_HOST, copy.dstHost = rows, copy.dstPitch = 6;
    copy.srcXInBytes = 2, copy.WidthInBytes = 4, copy.Height = 2;
    DONE(cuMemcpy2D(&copy)), EXPECT(!rows[0][0] && rows[1][0] == 0x1234 && !rows[1][1]);
    DONE(cuMemGetAddressRange(&start, &size, data + 9)), EXPECT(start == data && size == 3 * pitch);
    DONE(cuPointerGetAttribute(type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, data));
    EXPECT(type[0] == CU_MEMORYTYPE_DEVICE);
    RETURNS(ERROR_INVALID_VALUE,
            cuPointerGetAttribute(type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)rows));
    RETURNS(ERROR_INVALID_VALUE, cuMemsetD32(data, 1, pitch));
    OK(cudaFree((void *)data)), RETURNS(ERROR_INVALID_VALUE, cuMemFree(data));
}

static void use(CUmodule module)
{
    CUfunction function;
    CUdeviceptr data, variable;
    size_t size;
    int ten = 10, got, grid, block;
    RETURNS(ERROR_NOT_FOUND, cuModuleGetFunction(&function, module, "absent"));
    DONE(cuModuleGetFunction(&function, module, "shift"));
    DONE(cuModuleGetGlobal(&variable, &size, module, "offset")), EXPECT(size == 4);
    DONE(cuFuncGetAttribute(&got, CU_FUNC_ATTRIBUTE_BINARY_VERSION, function)), EXPECT(got == 86);
    DONE(cuOccupancyMaxPotentialBlockSize(&grid, &block, function, nullptr, 0, 0));
    EXPECT(block == 768 && grid == 2 * 84);
    DONE(cuMemAlloc(&data, 128)), DONE(cuMemsetD32(data, 1, 32));
    struct {
        char scale;
        CUdeviceptr data;
    } packed = {2, data};
    size = sizeof packed;
    void *arguments[] = {&packed.scale, &data},
         *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    DONE(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
    DONE(cuMemcpyHtoD(variable, &ten, 4));
    DONE(cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, extra));
    DONE(cuMemcpyDtoH(&got, data + 124, 4)), EXPECT(got == 20);
    RETURNS(ERROR_INVALID_VALUE,
            cuLaunchKernel(function, 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr));
    DONE(cuModuleUnload(module));
    RETURNS(ERROR_INVALID_HANDLE,
            cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0, nullptr, arguments, nullptr));
}

static void lookup()
{
    void *found;
    CUdriverProcAddressQueryResult status;
    DONE(cuGetProcAddress("cuMemAlloc", &found, 13000, 0, &status)), EXPECT(found == cuMemAlloc);
    DONE(cuGetProcAddress("cuCtxSynchronize", &found, 12000, 0, &status));
    EXPECT(found == cuCtxSynchronize);
    OK(cudaGetDriverEntryPointByVersion("cuCtxSynchronize", &found, 13000, 0));
    EXPECT(found == cuCtxSynchronize_v2);
    DONE(cuGetProcAddress("cuAbsent", &found, 13000, 0, &status));
    EXPECT(!found && status == CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
}

int main(int count, char **paths)
{
    CUmodule module;
    contexts();
    memory();
    lookup();
    RETURNS(ERROR_FILE_NOT_FOUND, cuModuleLoad(&module, "absent.cubin"));
    for (int i = 1; i < count; i++) {
        std::stringstream image;
        image << std::ifstream(paths[i]).rdbuf();
        DONE(cuModuleLoadData(&module, image.str().c_str())), use(module);
        DONE(cuModuleLoad(&module, paths[i])), use(module);
    }
    return finish();
}
