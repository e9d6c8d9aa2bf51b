__global__ void masks(int *data, unsigned given)
{
    int x = data[threadIdx.x];
    x += __shfl_sync(31, x, 0); // expect: warp-mask-mismatch error // says: leaves out lanes 5-31
    x += __shfl_sync(~0u, x, 0); // expect-not: warp-mask-mismatch
    x += __ballot_sync(0xffff, x); // expect: warp-mask-mismatch error
    x += __shfl_sync(given, x, 0); // expect-not: warp-mask-mismatch
    if (threadIdx.x % 32 < 16)
        x += __shfl_xor_sync(0xffff, x, 1); // expect-not: warp-mask-mismatch
    if (x > 0)
        x += __shfl_xor_sync(0xff, x, 1); // expect-not: warp-mask-mismatch
    data[threadIdx.x] = x;
}

void launch(int *data, int n) { masks<<<n, 128>>>(data, ~0u); }
