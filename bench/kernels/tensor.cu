// c = a * b on the tensor cores, where b is given by columns. Each warp makes one tile of 16 by 16.

#include <mma.h>

using namespace nvcuda::wmma;

extern "C" __global__ void tensor_gemm(float *c, const half *a, const half *b, int n)
{
    int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16,
        column = (blockIdx.x * blockDim.x + threadIdx.x) / 32 * 16;
    fragment<matrix_a, 16, 16, 16, half, row_major> left;
    fragment<matrix_b, 16, 16, 16, half, col_major> right;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(sum, 0);
    for (int k = 0; k < n; k += 16) {
        load_matrix_sync(left, a + row * n + k, n);
        load_matrix_sync(right, b + column * n + k, n);
        mma_sync(sum, left, right, sum);
    }
    store_matrix_sync(c + row * n + column, sum, n, mem_row_major);
}
