// A whole program, which checks its own result.
//   lanewise profile examples/saxpy.cu --
#include <cstdio>

__global__ void saxpy(float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] += a * x[i];
}

int main()
{
    const int count = 1 << 16;
    float *x, *y;
    cudaMallocManaged(&x, count * sizeof *x);
    cudaMallocManaged(&y, count * sizeof *y);
    for (int i = 0; i < count; i++)
        x[i] = i, y[i] = 1;
    saxpy<<<count / 256, 256>>>(2, x, y);
    bool right = cudaDeviceSynchronize() == cudaSuccess && y[count - 1] == 2 * count - 1;
    puts(right ? "right" : "wrong");
    return !right;
}
