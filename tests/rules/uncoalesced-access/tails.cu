// The elements that are left over go to one thread, which has no neighbours to be far from.
__global__ void remaining(const char *in, char *out, size_t n)
{
    size_t first = (size_t)blockIdx.x * 4096 + threadIdx.x * 16;
    if (n - first >= 16)
        *(int4 *)(out + first) = *(const int4 *)(in + first);
    else
        for (size_t i = first; i < n; i++)
            out[i] = in[i]; // expect-not: uncoalesced
}

__global__ void past_the_end(float *out, int n)
{
    int first = (blockIdx.x * 256 + threadIdx.x) * 16;
    if (first + 15 < n)
        out[first / 16] = 1;
    else
        for (int i = first; i < n; i++)
            out[i] = 0; // expect-not: uncoalesced
}

// Sixteen threads are within this distance of the end.
__global__ void wide_tail(float *out, int n)
{
    int first = (blockIdx.x * 256 + threadIdx.x) * 16;
    if (first + 256 > n)
        for (int i = first; i < n; i++)
            out[i] = 0; // expect: uncoalesced warning
}

// A signed difference is also less than 16 in every thread that is past the end.
__global__ void beyond(float *out, long long n, int count)
{
    long long first = blockIdx.x * 4096LL + threadIdx.x * 16;
    if (n - first < 16)
        for (int i = 0; i < count; i++)
            out[first + i] = 0; // expect: uncoalesced warning
}
