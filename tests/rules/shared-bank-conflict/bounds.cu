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
