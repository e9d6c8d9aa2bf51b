// Device functions that need the stack, the heap or the parameters' own addresses.
#include "expect.h"

#include <alloca.h>

typedef int (*Operation)(int);

struct Table {
    int scale;
    short values[30];
    double half;
};

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape() {}
};

struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
};

struct Strip : Shape {
    int length;
    __device__ Strip(int length) : length(length) {}
    __device__ int area() const override { return length; }
};

__device__ int twice(int value) { return 2 * value; }
__device__ int negate(int value) { return -value; }
__device__ Operation operations[] = {twice, negate};
__constant__ Operation constant_operations[] = {negate, twice};

__device__ __noinline__ int sum_of(const int *values, int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

__device__ __noinline__ int sum_of_squares(int count)
{
    int *squares = (int *)alloca(count * sizeof *squares);
    for (int i = 0; i < count; i++)
        squares[i] = i * i;
    return sum_of(squares, count);
}

__device__ __noinline__ int look_up(const Table &table, int i) { return table.scale * table.values[i % 30] + 2 * table.half; }

__device__ int depth_of(int n, volatile int *above)
{
    volatile int own = *above + 1;
    return n ? depth_of(n - 1, &own) + (own & 1) : 0;
}

__global__ void allocates_in_kernel(int *out, int extra)
{
    int count = threadIdx.x + extra, *values = (int *)alloca(count * sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = i;
    out[threadIdx.x] = values[out[threadIdx.x] % count] + values[count - 1];
}

__global__ void allocates_in_function(int *out) { out[threadIdx.x] = sum_of_squares(threadIdx.x) + sum_of_squares(3); }
__global__ void passes_parameter(int *out, const __grid_constant__ Table table) { out[threadIdx.x] = look_up(table, threadIdx.x); }
__global__ void passes_scalar(char, const __grid_constant__ int value, int *out) { out[threadIdx.x] = sum_of(&value, 1); }
__global__ void calls_given(int *out, Operation given) { out[threadIdx.x] = given(threadIdx.x) + constant_operations[threadIdx.x % 2](1); }
__global__ void creates(Shape **shapes) { shapes[threadIdx.x] = threadIdx.x % 2 ? (Shape *)new Square(threadIdx.x) : new Strip(threadIdx.x); }
__global__ void measures(int *out, Shape **shapes) { out[threadIdx.x] = shapes[threadIdx.x]->area(); }
__global__ void destroys(Shape **shapes) { delete shapes[threadIdx.x]; }

__device__ __noinline__ int space_of(const void *p) { return __isShared(p) + 2 * __isLocal(p) + 4 * __isGridConstant(p); }

__global__ void tells_spaces(int *out, const __grid_constant__ int value)
{
    __shared__ int shared;
    int local;
    const void *places[] = {out, &shared, &local, &value};
    out[threadIdx.x] = space_of(places[threadIdx.x % 4]);
}

__global__ void tells_warp(int *out)
{
    int slot;
    asm volatile("mov.u32 %0, %%warpid;" : "=r"(slot));
    if (threadIdx.x == 0)
        out[threadIdx.z * 4 + threadIdx.y] = slot;
}

__global__ void recurses(int *out, int n)
{
    volatile int first = 0;
    out[threadIdx.x] = depth_of(n, &first);
}

__global__ void borrows(int *out, size_t bytes)
{
    int *own = (int *)malloc(bytes);
    if (own)
        own[bytes / sizeof *own - 1] = 1;
    out[blockIdx.x] = own && (size_t)own % 16 == 0 ? sum_of(own + bytes / sizeof *own - 1, 1) : 0;
    free(own);
}

static int *out;

template <typename Rule> static bool follows(Rule rule)
{
    bool good = cudaDeviceSynchronize() == cudaSuccess;
    for (int t = 0; t < 32; t++)
        good &= out[t] == rule(t);
    return good;
}

int main()
{
    OK(cudaDeviceSetLimit(cudaLimitStackSize, 64 << 10));
    OK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 16 << 20));
    OK(cudaMallocManaged(&out, 32 * sizeof *out));
    OK(cudaMemset(out, 0, 32 * sizeof *out));
    allocates_in_kernel<<<1, 32>>>(out, 5000);
    EXPECT(follows([](int t) { return t + 4999; }));
    allocates_in_function<<<1, 32>>>(out);
    EXPECT(follows([](int t) { return (t - 1) * t * (2 * t - 1) / 6 + 5; }));
    recurses<<<1, 32>>>(out, 1000);
    EXPECT(follows([](int) { return 500; }));

    Table table = {3, {}, 0.5};
    for (int i = 0; i < 30; i++)
        table.values[i] = i - 9;
    passes_parameter<<<1, 32>>>(out, table);
    EXPECT(follows([](int t) { return 3 * (t % 30 - 9) + 1; }));
    passes_scalar<<<1, 32>>>(0, 77, out);
    EXPECT(follows([](int) { return 77; }));

    tells_spaces<<<1, 32>>>(out, 1);
    EXPECT(follows([](int t) { return (1 << t % 4) / 2; }));
    tells_warp<<<2, dim3(16, 4, 8)>>>(out);
    EXPECT(follows([](int t) { return t / 2; }));

    Operation second;
    OK(cudaMemcpyFromSymbol(&second, operations, sizeof second, sizeof second));
    calls_given<<<1, 32>>>(out, second);
    EXPECT(follows([](int t) { return -t + (t % 2 ? 2 : -1); }));

    // Objects outlive the kernel that made them.
    Shape **shapes;
    OK(cudaMalloc(&shapes, 32 * sizeof *shapes));
    creates<<<1, 32>>>(shapes);
    measures<<<1, 32>>>(out, shapes);
    destroys<<<1, 32>>>(shapes);
    EXPECT(follows([](int t) { return t % 2 ? t * t : t; }));
    borrows<<<32, 1>>>(out, 400000);
    EXPECT(follows([](int) { return 1; }));
    borrows<<<32, 1>>>(out, 17 << 20);
    EXPECT(follows([](int) { return 0; }));
    GIVES(cudaErrorInvalidValue, cudaDeviceSetLimit(cudaLimitMallocHeapSize, 32 << 20));
    return finish();
}
