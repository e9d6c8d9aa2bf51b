// A conflict is no wider than its array, where the source gives the array's size.
#define ROWS 8
constexpr int COLUMNS = 32;
typedef float real;

__global__ void sized(float *values, unsigned rows)
{
    __shared__ real other[1024], tile[ROWS * COLUMNS];
    tile[threadIdx.x] = other[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < rows) {
        float x = tile[threadIdx.x * 32]; // expect: shared-bank warning // ways: 8
        float y = other[threadIdx.x * 32]; // expect: shared-bank warning // ways: 32
        values[threadIdx.x] = x + y;
    }
}

__global__ void unsized(float *values, unsigned rows)
{
    extern __shared__ float dynamic[];
    dynamic[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < rows)
        values[threadIdx.x] = dynamic[threadIdx.x * 32]; // expect: shared-bank warning // ways: 32
}

struct Pair {
    float first, second;
};

__global__ void of_structures(float *values, unsigned rows)
{
    __shared__ Pair pairs[64];
    __shared__ float other[1024];
    other[threadIdx.x] = values[threadIdx.x];
    if (threadIdx.x < rows)
        pairs[threadIdx.x * 16].first = 1; // expect: shared-bank warning // ways: 4
    __syncthreads();
    values[threadIdx.x] = other[rows] + pairs[rows].first;
}

// The source does not give this array's size, but the cubin gives the kernel's total.
template <int LENGTH> __global__ void of_template(float *values, unsigned rows, unsigned column)
{
    __shared__ float tile[LENGTH];
    extern __shared__ float dynamic[];
    tile[threadIdx.x] = dynamic[threadIdx.x] = values[threadIdx.x];
    __syncthreads();
    if (threadIdx.x < rows) {
        const float *alias = tile;
        float x = tile[threadIdx.x * 32 + column]; // expect: shared-bank warning // ways: 8
        float y = alias[threadIdx.x * 32]; // expect: shared-bank warning // ways: 8
        float z = dynamic[threadIdx.x * 32 - 1]; // expect: shared-bank warning // ways: 32
        values[threadIdx.x] = x + y + z;
    }
}

template __global__ void of_template<256>(float *, unsigned, unsigned);
