// Kernels for tests/test_hopper.py. Each `flaw` leaves out one thing that the kernel needs.
#include <stdint.h>

struct alignas(64) Map {
    uint64_t words[16];
};
#define MAP const __grid_constant__ Map
#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
#define SUMS(d) "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]), "+r"(d[7])

__device__ uint32_t address(const void *p)
{
    return __cvta_generic_to_shared(p);
}

struct Barrier {
    uint64_t state;
    __device__ void init(uint32_t count)
    {
        PTX("mbarrier.init.shared.b64 [%0], %1; fence.proxy.async;", "r"(address(this)), "r"(count));
    }
    __device__ void arrive()
    {
        PTX("mbarrier.arrive.shared.b64 _, [%0];", "r"(address(this)));
    }
    __device__ void expect(uint32_t bytes)
    {
        PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", "r"(address(this)), "r"(bytes));
    }
    __device__ void wait(uint32_t parity)
    {
        PTX("{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra again; }", "r"(address(this)), "r"(parity));
    }
};

__device__ void load(void *to, const Map &map, int x, int y, Barrier &barrier)
{
    PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];",
        "r"(address(to)), "l"(&map), "r"(x), "r"(y), "r"(address(&barrier)));
}

__device__ void sync_cluster()
{
    PTX("barrier.cluster.arrive; barrier.cluster.wait;");
}

// Shows how a box lies in shared memory, and then adds it to another tensor.
__global__ void box(MAP in, MAP sum, int *image, int x, int y, int bytes, int adds)
{
    __shared__ alignas(1024) int tile[256];
    __shared__ Barrier full;
    memset(tile, 0, sizeof tile);
    full.init(1);
    full.expect(bytes);
    load(tile, in, x, y, full);
    full.wait(0);
    for (int i = 0; i < 256; i++)
        image[i] = tile[i];
    if (adds)
        PTX("cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%0, {%2, %3}], [%1];"
            "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;", "l"(&sum), "r"(address(tile)), "r"(x), "r"(y));
}

// Copies the rows that `at` names through a map that the driver made, and then copies them back to `other`.
enum Mode { TILE, IM2COL, FOUR_ROWS };

__global__ void rows(Map *map, void *tensor, void *other, int *image, const int *at, int mode, int bytes)
{
    __shared__ alignas(1024) int tile[256];
    __shared__ Barrier full;
#define ROWS(load, store, coordinates, offsets) \
    map->words[0] = (uint64_t)tensor; \
    PTX("cp.async.bulk.tensor." load ".shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, " coordinates "], [%2]" offsets ";", ROW_OPERANDS); \
    full.wait(0); \
    map->words[0] = (uint64_t)other; \
    PTX("cp.async.bulk.tensor." store ".global.shared::cta.bulk_group [%1, " coordinates "], [%0];", ROW_OPERANDS)
#define ROW_OPERANDS "r"(address(tile)), "l"(map), "r"(address(&full)), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]), "r"(at[4]), "h"((short)at[4]), "h"((short)at[5])
    full.init(1);
    full.expect(bytes);
    if (mode == TILE) {
        ROWS("2d", "2d", "{%3, %4}", "");
    } else if (mode == IM2COL) {
        ROWS("4d.im2col", "4d.im2col_no_offs", "{%3, %4, %5, %6}", ", {%8, %9}");
    } else {
#if __CUDA_ARCH__ == 1000
        ROWS("2d.tile::gather4", "2d.tile::scatter4", "{%3, %4, %5, %6, %7}", "");
#endif
    }
    PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
    memcpy(image, tile, sizeof tile);
}

// The second block of a pair adds to the first one's numbers, and counts them up and down.
__global__ void reduce(uint32_t *out)
{
    __shared__ alignas(16) uint32_t numbers[12];
    __shared__ Barrier full;
    uint32_t to, told;
    for (int i = 0; i < 12; i++)
        numbers[i] = blockIdx.x ? 2 : i % 4;
    full.init(1);
    full.expect(sizeof numbers);
    sync_cluster();
    asm("mapa.shared::cluster.u32 %0, %2, 0; mapa.shared::cluster.u32 %1, %3, 0;" : "=r"(to), "=r"(told) : "r"(address(numbers)), "r"(address(&full)));
#define REDUCE(operation, at) \
    PTX("cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes." operation ".u32 [%0], [%1], 16, [%2];", "r"(to + at), "r"(address(numbers) + at), "r"(told))
    if (blockIdx.x) {
        REDUCE("add", 0);
        REDUCE("inc", 16);
        REDUCE("dec", 32);
    } else {
        full.wait(0);
        memcpy(out, numbers, sizeof numbers);
    }
    sync_cluster();
}

// One thread fetches each piece and the whole block waits for it, with no other barrier in the loop.
__global__ void watch(const int *in)
{
    __shared__ alignas(16) int tile[4];
    __shared__ Barrier full;
    if (!threadIdx.x)
        full.init(1);
    __syncthreads();
    for (int i = 0; i < 6; i++) {
        if (!threadIdx.x) {
            full.expect(sizeof tile);
            PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 16, [%2];", "r"(address(tile)), "l"(in), "r"(address(&full)));
        }
        __syncwarp();
        full.wait(i & 1);
    }
}

// The second warp leaves after the first phase, and the first goes on alone.
__global__ void leave(int drops)
{
    __shared__ Barrier step;
    if (!threadIdx.x)
        step.init(64);
    __syncthreads();
    if (threadIdx.x >= 32 && drops)
        PTX("mbarrier.arrive_drop.shared.b64 _, [%0];", "r"(address(&step)));
    else if (threadIdx.x >= 32)
        step.arrive();
    for (int i = 0; threadIdx.x < 32 && i < 3; i++) {
        step.arrive();
        step.wait(i & 1);
    }
}

// Both blocks of a pair get the same numbers by multicast, and each reads the other's product.
__global__ void pair(const int *in, int *out, int flaw)
{
    __shared__ alignas(16) int tile[32], mine[32];
    __shared__ Barrier full;
    int rank = blockIdx.x % 2, *theirs;
    if (!threadIdx.x) {
        full.init(1);
        full.expect(sizeof tile);
    }
    sync_cluster();
    if (!threadIdx.x && !rank)
        PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 128, [%2], %3;",
            "r"(address(tile)), "l"(in + 16 * blockIdx.x), "r"(address(&full)), "h"((short)3));
    full.wait(0);
    mine[threadIdx.x] = tile[threadIdx.x] * (rank + 2);
    if (!flaw)
        sync_cluster();
    asm("mapa.u64 %0, %1, %2;" : "=l"(theirs) : "l"(mine), "r"(rank ^ 1));
    out[32 * blockIdx.x + threadIdx.x] = theirs[threadIdx.x];
    sync_cluster();
}

// A producer and its consumers multiply a[64][k] by the transpose of b[16][k], a row of `span` bytes at a time.
enum Type { F16, BF16_NEGATED, TF32, E4M3_E5M2, S8_U8 };
enum Flaw { NONE, NO_FULL_WAIT, NO_EMPTY_WAIT, NO_PRODUCT_WAIT, NO_RELEASE, NO_SUMS_WAIT };

struct Ring {
    alignas(1024) char a[4][64 * 128], b[4][16 * 128];
    Barrier full[4], empty[4]; // more than there are stages, so a flaw skips no phase
    __device__ void init(int consumers)
    {
        for (int i = 0; !threadIdx.x && i < 4; i++) {
            full[i].init(1);
            empty[i].init(consumers);
        }
        __syncthreads();
    }
    __device__ void produce(const Map &A, const Map &B, int span, int depth, int steps, int stages, int flaw)
    {
        for (int i = 0; i < steps; i++) {
            int s = i % stages;
            if (i >= stages && flaw != NO_EMPTY_WAIT)
                empty[(i - stages) % 4].wait((i - stages) / 4 & 1);
            full[i % 4].expect(80 * span);
            load(a[s], A, i * depth, 0, full[i % 4]);
            load(b[s], B, i * depth, 0, full[i % 4]);
        }
    }
};

__device__ uint64_t describe(const char *start, uint64_t span)
{
    uint64_t swizzle = span == 128 ? 1 : span == 64 ? 2 : 3;
    return (address(start) & 0x3ffff) >> 4 | 1 << 16 | span / 2 << 32 | swizzle << 62;
}

#if __CUDA_ARCH__ == 900
#define WGMMA(shape, rest) \
    asm volatile("wgmma.mma_async.sync.aligned.m64n16" shape " {%0, %1, %2, %3, %4, %5, %6, %7}, %8, %9, 1" rest ";" : SUMS(d) : "l"(x), "l"(y) : "memory")

template <int type>
__global__ void gemm(MAP a, MAP b, uint32_t *c, int span, int depth, int steps, int stages, int flaw)
{
    __shared__ Ring ring;
    ring.init(128);
    if (threadIdx.x == 128)
        ring.produce(a, b, span, depth, steps, stages, flaw);
    if (threadIdx.x >= 128)
        return;
    uint32_t d[8] = {};
    for (int i = 0; i < steps; i++) {
        int s = i % stages;
        if (flaw != NO_FULL_WAIT)
            ring.full[i % 4].wait(i / 4 & 1);
        for (int k = 0; k < span; k += 32) {
            uint64_t x = describe(ring.a[s] + k, span), y = describe(ring.b[s] + k, span);
            PTX("wgmma.fence.sync.aligned;");
            if (type == F16)
                WGMMA("k16.f32.f16.f16", ", 1, 1, 0, 0");
            if (type == BF16_NEGATED)
                WGMMA("k16.f32.bf16.bf16", ", -1, 1, 0, 0");
            if (type == TF32)
                WGMMA("k8.f32.tf32.tf32", ", 1, 1");
            if (type == E4M3_E5M2)
                WGMMA("k32.f32.e4m3.e5m2", ", 1, 1");
            if (type == S8_U8)
                WGMMA("k32.s32.s8.u8", "");
            PTX("wgmma.commit_group.sync.aligned;");
            if (flaw == NO_PRODUCT_WAIT && k + 32 == span)
                ring.empty[i % 4].arrive();
            asm volatile("wgmma.wait_group.sync.aligned 0;" : SUMS(d)::"memory");
        }
        if (flaw != NO_RELEASE && flaw != NO_PRODUCT_WAIT)
            ring.empty[i % 4].arrive();
    }
    int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2;
    for (int i = 0; i < 8; i++)
        c[(row + (i & 2) * 4) * 16 + column + (i & 1) + (i & 4) * 2] = d[i];
}
#else
template <int type>
__global__ void gemm(MAP a, MAP b, uint32_t *c, int span, int depth, int steps, int stages, int flaw)
{
#if __CUDA_ARCH__ == 1000
    __shared__ Ring ring;
    __shared__ Barrier done;
    __shared__ uint32_t sums;
    if (threadIdx.x < 32)
        PTX("tcgen05.alloc.cta_group::1.sync.aligned.shared::cta.b32 [%0], 32;", "r"(address(&sums)));
    if (!threadIdx.x)
        done.init(1);
    ring.init(1);
    if (threadIdx.x == 128)
        ring.produce(a, b, span, depth, steps, stages, flaw);
    const uint32_t f32 = 1 << 4, kinds[] = {f32, f32 | 1 << 7 | 1 << 10 | 1 << 13, f32 | 2 << 7 | 2 << 10, f32 | 1 << 10, 2 << 4 | 1 << 7};
#define TCGEN(kind) \
    PTX("{ .reg .pred p; setp.ne.u32 p, %4, 0; tcgen05.mma.cta_group::1.kind::" kind " [%0], %1, %2, %3, p; }", \
        "r"(sums), "l"(x), "l"(y), "r"(kinds[type] | 16 / 8 << 17 | 64 / 16 << 24), "r"(i + k))
#define COMMIT(barrier) PTX("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];", "r"(address(&barrier)))
    for (int i = 0; !threadIdx.x && i < steps; i++) {
        int s = i % stages;
        if (flaw != NO_FULL_WAIT)
            ring.full[i % 4].wait(i / 4 & 1);
        for (int k = 0; k < span; k += 32) {
            uint64_t x = describe(ring.a[s] + k, span) | 1ull << 46, y = describe(ring.b[s] + k, span) | 1ull << 46;
            if (type == F16 || type == BF16_NEGATED)
                TCGEN("f16");
            if (type == TF32)
                TCGEN("tf32");
            if (type == E4M3_E5M2)
                TCGEN("f8f6f4");
            if (type == S8_U8)
                TCGEN("i8");
        }
        if (flaw == NO_PRODUCT_WAIT)
            ring.empty[i % 4].arrive();
        else if (flaw != NO_RELEASE)
            COMMIT(ring.empty[i % 4]);
    }
    if (!threadIdx.x)
        COMMIT(done);
    __syncwarp();
    if (threadIdx.x < 128) {
        if (flaw != NO_SUMS_WAIT)
            done.wait(0);
        uint32_t d[8] = {};
        asm volatile("tcgen05.ld.sync.aligned.16x256b.x2.b32 {%0, %1, %2, %3, %4, %5, %6, %7}, [%8]; tcgen05.wait::ld.sync.aligned;" : SUMS(d) : "r"(sums + (threadIdx.x / 32 << 21)) : "memory");
        int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4, column = threadIdx.x % 4 * 2;
        for (int i = 0; i < 8; i++)
            c[(row + (i & 2) * 4) * 16 + column + (i & 1) + (i & 4) * 2] = d[i];
    }
    __syncthreads();
    if (threadIdx.x < 32)
        PTX("tcgen05.dealloc.cta_group::1.sync.aligned.b32 %0, 32;", "r"(sums));
#endif
}
#endif

void *gemms[] = {(void *)gemm<F16>, (void *)gemm<BF16_NEGATED>, (void *)gemm<TF32>, (void *)gemm<E4M3_E5M2>, (void *)gemm<S8_U8>};
