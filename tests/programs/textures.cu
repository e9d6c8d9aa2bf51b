// Texture objects, against the formulas of the CUDA Programming Guide worked by hand.
#include "expect.h"

__constant__ cudaTextureObject_t in_constant;

__global__ void fetch(float *out, cudaTextureObject_t t, int i) { *out = tex1Dfetch<float>(t, i); }
__global__ void line(float *out, cudaTextureObject_t t, float x) { *out = tex1D<float>(t, x); }
__global__ void plane(float *out, cudaTextureObject_t t, float x, float y) { *out = tex2D<float>(t, x, y); }
__global__ void held(float *out, float x, float y) { *out = tex2D<float>(in_constant, x, y); }
__global__ void volume(float *out, cudaTextureObject_t t, float x, float y, float z) { *out = tex3D<float>(t, x, y, z); }
__global__ void layer(float *out, cudaTextureObject_t t, float x, float y, int z) { *out = tex2DLayered<float>(t, x, y, z); }
__global__ void gather(float4 *out, cudaTextureObject_t t, float x, float y) { *out = tex2Dgather<float4>(t, x, y, 2); }
__global__ void bytes(int *out, cudaTextureObject_t t) { char4 v = tex2D<char4>(t, 1, 0); *out = v.y * 100 + v.w; }
__global__ void each(float *out, const cudaTextureObject_t *t, float x, float y)
{
    out[threadIdx.x] = tex2D<float>(t[threadIdx.x % 2], x, y);
}

static float *out;
#define READS(value, ...) (__VA_ARGS__, cudaDeviceSynchronize(), EXPECT(*out == (value)))

static cudaTextureObject_t make(cudaResourceDesc r, cudaTextureAddressMode mode, bool linear, bool unit = false,
                                cudaTextureReadMode read = cudaReadModeElementType, cudaError_t error = cudaSuccess)
{
    cudaTextureDesc d = {{mode, mode, mode}, linear ? cudaFilterModeLinear : cudaFilterModePoint, read};
    d.normalizedCoords = unit;
    d.borderColor[0] = -7;
    cudaTextureObject_t t = 0;
    GIVES(error, cudaCreateTextureObject(&t, &r, &d, nullptr));
    return t;
}

template <class T> static cudaResourceDesc array_of(const T *values, cudaExtent extent, unsigned flags = 0)
{
    cudaResourceDesc r = {cudaResourceTypeArray};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<T>();
    OK(cudaMalloc3DArray(&r.res.array.array, &format, extent, flags));
    cudaMemcpy3DParms box = {};
    box.extent = {extent.width, max(extent.height, size_t(1)), max(extent.depth, size_t(1))};
    box.srcPtr = make_cudaPitchedPtr((void *)values, extent.width * sizeof(T), extent.width, box.extent.height);
    box.dstArray = r.res.array.array;
    box.kind = cudaMemcpyHostToDevice;
    OK(cudaMemcpy3D(&box));
    return r;
}

int main()
{
    const float ramp[] = {0, 1, 2, 3, 10, 11, 12, 13, 100, 101, 102, 103, 110, 111, 112, 113};
    OK(cudaMallocManaged(&out, 256));
    cudaResourceDesc flat = {cudaResourceTypeLinear};
    OK(cudaMalloc(&flat.res.linear.devPtr, 1024));
    OK(cudaMemcpy(flat.res.linear.devPtr, ramp, sizeof ramp, cudaMemcpyHostToDevice));
    flat.res.linear.desc = cudaCreateChannelDesc<float>();
    flat.res.linear.sizeInBytes = sizeof ramp;
    cudaTextureObject_t t = make(flat, cudaAddressModeClamp, false);
    READS(11, fetch<<<1, 1>>>(out, t, 5));
    READS(0, fetch<<<1, 1>>>(out, t, 16));

    cudaResourceDesc pitched = flat, row = array_of(ramp, {4, 0, 0}), square = array_of(ramp, {4, 2, 0});
    pitched.resType = cudaResourceTypePitch2D;
    pitched.res.pitch2D.width = pitched.res.pitch2D.height = 2;
    pitched.res.pitch2D.pitchInBytes = 32;
    READS(101, plane<<<1, 1>>>(out, make(pitched, cudaAddressModeClamp, false), 9, 1));
    READS(1.25f, line<<<1, 1>>>(out, make(row, cudaAddressModeClamp, true), 1.75f));
    READS(1 + 26 / 256.f, line<<<1, 1>>>(out, make(row, cudaAddressModeClamp, true), 1.6f));
    READS(1, line<<<1, 1>>>(out, make(row, cudaAddressModeWrap, false, true), 1.3f));
    READS(2, line<<<1, 1>>>(out, make(row, cudaAddressModeMirror, false, true), 1.3f));
    READS(3, line<<<1, 1>>>(out, make(row, cudaAddressModeWrap, false), 5));
    READS(-7, line<<<1, 1>>>(out, make(row, cudaAddressModeBorder, false), -1));
    cudaTextureObject_t both[] = {make(square, cudaAddressModeClamp, true), make(square, cudaAddressModeClamp, false)}, *list;
    READS(5.5f, plane<<<1, 1>>>(out, both[0], 1, 1));
    OK(cudaMemcpyToSymbol(in_constant, both + 1, sizeof t));
    READS(12, held<<<1, 1>>>(out, 2, 1));
    OK(cudaMallocManaged(&list, sizeof both));
    memcpy(list, both, sizeof both);
    READS(5.5f, each<<<1, 32>>>(out, list, 1, 1));
    EXPECT(out[31] == 11);
    READS(56.5f, volume<<<1, 1>>>(out, make(array_of(ramp, {4, 2, 2}), cudaAddressModeClamp, true), 2, 1, 1));
    READS(106.5f, layer<<<1, 1>>>(out, make(array_of(ramp, {4, 2, 2}, cudaArrayLayered), cudaAddressModeClamp, true), 2, 1, 1));

    const float4 colours[] = {{0, 0, 1, 0}, {0, 0, 2, 0}, {0, 0, 3, 0}, {0, 0, 4, 0}};
    READS(3, gather<<<1, 1>>>((float4 *)out, make(array_of(colours, {2, 2, 0}, cudaArrayTextureGather), cudaAddressModeClamp, false), 1, 1));
    EXPECT(out[1] == 4 && out[2] == 2 && out[3] == 1);
    const char4 small[] = {{0, 0, 0, 0}, {1, -2, 3, -4}};
    const unsigned char greys[] = {0, 255};
    cudaResourceDesc integers = array_of(small, {2, 1, 0});
    bytes<<<1, 1>>>((int *)out, make(integers, cudaAddressModeClamp, false));
    OK(cudaDeviceSynchronize());
    EXPECT(*(int *)out == -204);
    READS(0.5f, line<<<1, 1>>>(out, make(array_of(greys, {2, 0, 0}), cudaAddressModeClamp, true, false, cudaReadModeNormalizedFloat), 1));

    make(integers, cudaAddressModeClamp, true, false, cudaReadModeElementType, cudaErrorInvalidFilterSetting);
    flat.res.linear.sizeInBytes = 4096;
    make(flat, cudaAddressModeClamp, false, false, cudaReadModeElementType, cudaErrorInvalidValue);
    cudaChannelFormatDesc three = {32, 32, 32, 0, cudaChannelFormatKindFloat};
    GIVES(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&row.res.array.array, &three, 4));
    OK(cudaDestroyTextureObject(t));
    GIVES(cudaErrorInvalidValue, cudaDestroyTextureObject(t));
    return finish();
}
