__global__ void too_short(int *data)
{
    __shared__ int tile[128];
    tile[threadIdx.x] = data[threadIdx.x]; // expect: out-of-bounds error
    __syncthreads();
    data[threadIdx.x] = tile[threadIdx.x % 128]; // expect-not: out-of-bounds
}

__global__ void sized_at_launch(int *data)
{
    __shared__ int first;
    extern __shared__ int rest[];
    if (!threadIdx.x)
        first = *data;
    rest[threadIdx.x] = data[threadIdx.x]; // expect-not: out-of-bounds
    __syncthreads();
    data[threadIdx.x] = rest[255 - threadIdx.x] + first;
}

void launch(int *data, int n)
{
    too_short<<<n, 256>>>(data);
    sized_at_launch<<<n, 256, 1024>>>(data);
}
