// A structure that is passed by value is copied to the stack if it needs an address there.
struct Filter { float tap[16]; };
struct Table { float entry[600]; };

template <class T> __device__ __noinline__ float apply(const T &values, int at) {
    return ((const float *)&values)[at];
}

__global__ void escapes(const int *at, float *out, const Filter f) { // expect: scratch-memory warning // says: 64 bytes of the parameter `f`
    out[threadIdx.x] = apply(f, at[threadIdx.x]);
}

__global__ void long_copy(const int *at, float *out, const Table t) { // expect: scratch-memory warning // says: 2400 bytes of the parameter `t`
    out[threadIdx.x] = apply(t, at[threadIdx.x]);
}

__global__ void in_place(const int *at, float *out, const __grid_constant__ Filter f) { // expect-not: scratch-memory
    out[threadIdx.x] = apply(f, at[threadIdx.x]);
}

__global__ void only_read(float *out, int at, Filter f) { // expect-not: scratch-memory
    out[threadIdx.x] = f.tap[at];
}

// The array in the slow path of `sinf` is not the user's, even if the angle's magnitude is hoisted.
__global__ void ripples(float *sums, const int *kinds, int count)
{
    float angle = sums[threadIdx.x] * sums[threadIdx.x], sum = 0;
    for (int i = 0; i < count; i++)
        if (kinds[i])
            sum += sinf(angle) * i - cosf(angle); // expect-not: scratch-memory
    sums[threadIdx.x] = sum;
}
