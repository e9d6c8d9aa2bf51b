// Kernels that make the same memory accesses as some that bench/measured.csv has times for.
// Each has the name and the parameters that the table gives it.

__device__ int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

// The four streams differ in how many arrays they read and write.
#define STREAM(name)                                                                               \
    __global__ void name(double *out, const double *x, const double *y, const double *z,           \
                         size_t count, bool)

STREAM(init_kernel)
{
    if (thread_index() < count)
        out[thread_index()] = 1;
}

STREAM(read_kernel)
{
    if (thread_index() < count && x[thread_index()] == -1)
        out[thread_index()] = 1;
}

STREAM(scale_kernel)
{
    if (thread_index() < count)
        out[thread_index()] = 3 * x[thread_index()];
}

STREAM(triad_kernel)
{
    int i = thread_index();
    if (i < count)
        out[i] = x[i] * y[i] + z[i];
}

extern "C" __global__ void addConstDouble(int count, const double *in, double term, double *out)
{
    if (thread_index() < count)
        out[thread_index()] = in[thread_index()] + term;
}

extern "C" __global__ void addConstDouble3(int count, const double3 *in, double term, double3 *out)
{
    if (thread_index() < count) {
        double3 v = in[thread_index()];
        out[thread_index()] = {v.x + term, v.y + term, v.z + term};
    }
}

// A block of 32 x 8 threads moves a tile of 32 x 32 through shared memory.
template <int PITCH> __device__ void transpose(float *out, const float *in, int width, int height)
{
    __shared__ float tile[32][PITCH];
    int left = blockIdx.x * 32, top = blockIdx.y * 32, lane = threadIdx.x;
    for (int k = 0; k < 4; k++) {
        int row = threadIdx.y + 8 * k;
        tile[row][lane] = in[(top + row) * width + left + lane];
    }
    __syncthreads();
    for (int k = 0; k < 4; k++) {
        int row = threadIdx.y + 8 * k;
        out[(left + row) * height + top + lane] = tile[lane][row];
    }
}

extern "C" __global__ void transposeCoalesced(float *out, const float *in, int width, int height)
{
    transpose<32>(out, in, width, height);
}

extern "C" __global__ void transposeNoBankConflicts(float *out, const float *in, int width,
                                                    int height)
{
    transpose<33>(out, in, width, height);
}
