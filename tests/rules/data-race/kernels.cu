__global__ void reverse(const float *in, float *out, int n)
{
    __shared__ float tile[256];
    int i = blockIdx.x * 256 + threadIdx.x;
    if (i >= n)
        return;
    tile[threadIdx.x] = in[i];
    out[i] = tile[255 - threadIdx.x]; // expect: data-race error
}

__global__ void base(unsigned *cursor, unsigned *slots)
{
    __shared__ unsigned first;
    if (threadIdx.x == 127)
        first = atomicAdd(cursor, 256);
    slots[threadIdx.x] = first; // expect: data-race error
}

__global__ void neighbours(int *data)
{
    __shared__ int tile[256];
    tile[threadIdx.x] = data[threadIdx.x];
    data[threadIdx.x] = tile[threadIdx.x ^ 1]; // expect: data-race error // says: another lane
}

__global__ void synced_neighbours(int *data)
{
    __shared__ int tile[256];
    tile[threadIdx.x] = data[threadIdx.x];
    __syncwarp();
    data[threadIdx.x] = tile[threadIdx.x ^ 1]; // expect-not: data-race
}

// No launch gives the block's shape.
__global__ void unlaunched(int *data)
{
    __shared__ int tile[256];
    tile[threadIdx.x] = data[threadIdx.x];
    __syncwarp();
    data[threadIdx.x] = tile[0]; // possible: data-race
}

void launch(float *a, unsigned *b, int *c, int n)
{
    reverse<<<n, 256>>>(a, a, n);
    base<<<n, 256>>>(b, b);
    neighbours<<<n, 256>>>(c);
    synced_neighbours<<<n, 256>>>(c);
}
